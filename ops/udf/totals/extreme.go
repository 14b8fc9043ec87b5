package totals

import (
	"bytes"
	"math"
	"math/bits"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/mem"
	"hq/vector/types"
)

// bindExtreme binds max (sign 1) or min (sign -1). The state is the value so far.
func bindExtreme(sign int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 1); err != nil {
			return err
		}
		t := c.Args[0].Type
		if t.Kind == types.KindMap {
			return c.Mismatch(0, "comparable")
		}
		c.Returns(t)
		c.StateType = t
		c.NewAccumulator = func() udf.Accumulator { return &extremes{sign: sign, best: vector.New(t), flat: vector.New(t)} }
		return nil
	}
}

// extremes is the accumulator of min and max. Row g of best is group g's value. Values of fixed width
// are replaced in place. Others are appended, with at telling where each group's is, and the dead ones
// are dropped when they outnumber the living.
type extremes struct {
	sign   int
	groups int
	best   *vector.Vector
	at     []uint32
	flat   *vector.Vector
	rows   []uint32
}

func (a *extremes) inPlace() bool { return a.best.Type.Layout() < types.LayoutBytes }

func (a *extremes) Grow(n int) {
	if n <= a.groups {
		return
	}
	if a.inPlace() {
		a.best.AppendNulls(n - a.groups)
	} else {
		a.best.AppendNull()
		a.at = mem.Grow(a.at, n-a.groups)[:n]
		kernel.Fill(a.at[a.groups:], uint32(a.best.N-1))
	}
	a.groups = n
}

func (a *extremes) Reset() {
	a.best.Reset()
	a.groups, a.at = 0, a.at[:0]
}

func (a *extremes) Size() int64 { return a.best.Size() + int64(4*cap(a.at)) }

func (a *extremes) Update(groups []uint32, args []*vector.Vector) error {
	return a.Merge(groups, args[0].Flatten(a.flat))
}

func (a *extremes) Merge(groups []uint32, v *vector.Vector) error {
	switch v.Type.Layout() {
	case types.LayoutInt:
		a.mergeInts(groups, v)
	case types.LayoutFloat:
		a.mergeFloats(groups, v)
	case types.LayoutWide:
		a.mergeWides(groups, v)
	default:
		a.mergeAppending(groups, v)
	}
	return nil
}

func (a *extremes) mergeInts(groups []uint32, v *vector.Vector) {
	best, empty := a.best.Ints, a.best.Nulls
	flip := int64(a.sign >> 1) // all ones for min, which is the max of the complements
	if a.groups == 1 && len(v.Nulls) == 0 && !empty.Has(0) {
		top := best[0] ^ flip
		for _, x := range v.Ints {
			top = max(top, x^flip)
		}
		best[0] = top ^ flip
		return
	}
	for i, x := range v.Ints {
		switch g := int(groups[i]); {
		case v.Nulls.Has(i):
		case empty.Has(g):
			best[g] = x
			empty.Remove(g)
		default:
			best[g] = max(best[g]^flip, x^flip) ^ flip
		}
	}
}

func (a *extremes) mergeFloats(groups []uint32, v *vector.Vector) {
	best, empty := a.best.Floats, a.best.Nulls
	for i, x := range v.Floats {
		if g := int(groups[i]); !v.Nulls.Has(i) && (empty.Has(g) || types.CompareFloats(x, best[g]) == a.sign) {
			best[g] = x
			empty.Remove(g)
		}
	}
}

func (a *extremes) mergeWides(groups []uint32, v *vector.Vector) {
	best, empty, flip := a.best.Wides, a.best.Nulls, int64(a.sign>>1)
	for i, x := range v.Wides {
		g := int(groups[i])
		_, borrow := bits.Sub64(best[g].Lo^uint64(flip), x.Lo^uint64(flip), 0)
		_, beaten := bits.Sub64(uint64(best[g].Hi^flip^math.MinInt64), uint64(x.Hi^flip^math.MinInt64), borrow)
		if !v.Nulls.Has(i) && (empty.Has(g) || beaten != 0) {
			best[g] = x
			empty.Remove(g)
		}
	}
}

func (a *extremes) mergeAppending(groups []uint32, v *vector.Vector) {
	text := !v.Type.IsNested()
	for i, g := range groups {
		switch at := int(a.at[g]); {
		case v.Nulls.Has(i):
			continue
		case a.best.Nulls.Has(at):
		case text && bytes.Compare(v.Bytes(i), a.best.Bytes(at)) != a.sign:
			continue
		case !text && vector.Compare(v, i, a.best, at) != a.sign:
			continue
		}
		a.at[g] = uint32(a.best.N)
		a.best.AppendRow(v, i)
	}
	if a.best.N > 2*a.groups+vector.BatchRows {
		living := vector.New(a.best.Type)
		living.AppendRows(a.best, a.at)
		a.best, a.at = living, vector.Sequence(a.at, 0, a.groups)
	}
}

func (a *extremes) Partial(groups []uint32, out *vector.Vector) error { return a.Final(groups, out) }

func (a *extremes) Final(groups []uint32, out *vector.Vector) error {
	if !a.inPlace() {
		a.rows = vector.Resized(a.rows, len(groups))
		for i, g := range groups {
			a.rows[i] = a.at[g]
		}
		groups = a.rows
	}
	out.Gather(a.best, groups)
	return nil
}
