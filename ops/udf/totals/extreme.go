package totals

import (
	"bytes"

	"hq/ops/udf"
	"hq/vector"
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
	for ; a.groups < n; a.groups++ {
		if !a.inPlace() {
			a.at = append(a.at, uint32(a.best.N))
		}
		a.best.AppendNull()
	}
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
		mergeFixed(a, groups, a.best.Floats, v.Floats, v.Nulls, types.CompareFloats)
	case types.LayoutWide:
		mergeFixed(a, groups, a.best.Wides, v.Wides, v.Nulls, types.Int128.Cmp)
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

func mergeFixed[T any](a *extremes, groups []uint32, best, values []T, nulls vector.Bitmap, compare func(x, y T) int) {
	for i, x := range values {
		if g := int(groups[i]); !nulls.Has(i) && (a.best.Nulls.Has(g) || compare(x, best[g]) == a.sign) {
			best[g] = x
			a.best.Nulls.Remove(g)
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
