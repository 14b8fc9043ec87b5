// Package vectortest makes random vectors for property tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strings"

	"hq/vector"
	"hq/vector/types"
)

// Types has a type of each layout, and some that nest.
func Types() []*types.Type {
	point := types.Struct([]string{"x", "tags"}, []*types.Type{types.Double, types.Array(types.String)})
	return []*types.Type{
		types.BigInt, types.Double, types.Decimal(30, 2), types.Timestamp, types.String,
		types.Array(types.Int), types.Map(types.String, point), point, types.Union(types.Int, types.String),
	}
}

// A Source makes values that often tie, are NULL, or lie at an edge.
type Source struct {
	*rand.Rand
	Spread int // about how many different values a scalar takes
}

// New returns a source that gives the same values for the same seed.
func New(seed uint64, spread int) *Source {
	return &Source{Rand: rand.New(rand.NewPCG(seed, 0)), Spread: spread}
}

// Value returns a value of t.
func (s *Source) Value(t *types.Type) (v types.Value) {
	if s.IntN(8) == 0 {
		return types.Null
	}
	x := int64(s.IntN(s.Spread) - s.Spread/3)
	switch t.Layout() {
	case types.LayoutInt:
		if v.Int = x; t.Kind == types.KindBigInt && s.Spread > 100 {
			v.Int *= 0x1234567891
		}
	case types.LayoutFloat:
		v.Float = []float64{float64(x) / 4, float64(x), math.NaN(), math.Copysign(0, -1), math.Inf(-1)}[max(0, s.IntN(24)-19)]
	case types.LayoutWide:
		if v.Wide = types.Widen(x); t.Kind != types.KindDecimal {
			v.Wide = types.Time(x/2, x&1)
		}
	case types.LayoutBytes:
		v.Str = strings.Repeat("long\x00", int(x&3)*int(x>>2&3)) + string(types.AppendInt(nil, x))[1:]
	case types.LayoutUnion:
		v.Int = int64(s.IntN(len(t.Elems)))
		v.Elems = []types.Value{s.Value(t.Elems[v.Int])}
	default:
		rows := 1
		if t.Layout() == types.LayoutList {
			rows = s.IntN(3)
		}
		for i := range rows * len(t.Elems) {
			v.Elems = append(v.Elems, s.Value(t.Elems[i%len(t.Elems)]))
		}
	}
	return v
}

// Flat returns a flat vector of n values.
func (s *Source) Flat(t *types.Type, n int) *vector.Vector {
	v := vector.New(t)
	for range n {
		v.AppendValue(s.Value(t))
	}
	return v
}

// Vector returns n values in any encoding.
func (s *Source) Vector(t *types.Type, n int) *vector.Vector {
	v := vector.New(t)
	switch choice := s.IntN(6); {
	case choice == 0:
		v.SetConstant(s.Flat(t, 1), vector.NewBaseID(), n)
	case choice == 1:
		v.SetDictionary(s.Flat(t, 1+s.IntN(20)), vector.NewBaseID(), n)
		for i := range v.Codes {
			v.Codes[i] = s.Uint32N(uint32(v.Base.N))
		}
	case choice == 2 && t.Kind == types.KindDecimal:
		flat := s.Flat(t, n)
		v.ResizeNarrow(n)
		for i := range v.Ints {
			v.Ints[i], _ = flat.Wide(i).Narrow()
		}
		v.Nulls.Or(flat.Nulls)
	default:
		return s.Flat(t, n)
	}
	return v
}

// Batch returns n rows in any encodings.
func (s *Source) Batch(columns []*types.Type, n int) *vector.Batch {
	b := &vector.Batch{N: n}
	for _, t := range columns {
		b.Cols = append(b.Cols, s.Vector(t, n))
	}
	return b
}

// Row returns row i of b.
func Row(b *vector.Batch, i int) types.Value {
	var row types.Value
	for _, col := range b.Cols {
		row.Elems = append(row.Elems, col.Value(i))
	}
	return row
}

// Rows returns every row of the batches, each as the Elems of a value.
func Rows(batches ...*vector.Batch) (rows []types.Value) {
	for _, b := range batches {
		for i := range b.N {
			rows = append(rows, Row(b, i))
		}
	}
	return rows
}
