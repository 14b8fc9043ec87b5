package totals

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
)

// counts is the accumulator of count.
type counts struct {
	n     []int64
	nulls vector.Bitmap
}

func (a *counts) Grow(n int)  { a.n = grown(a.n, n) }
func (a *counts) Reset()      { a.n = emptied(a.n) }
func (a *counts) Size() int64 { return int64(8 * cap(a.n)) }

func (a *counts) Update(groups []uint32, args []*vector.Vector) error {
	a.nulls = a.nulls[:0]
	udf.AddNulls(&a.nulls, args...)
	for i, g := range groups {
		if !a.nulls.Has(i) {
			a.n[g]++
		}
	}
	return nil
}

// AddCounts adds rows that hold no NULL to the first groups.
func (a *counts) AddCounts(counts []int64) {
	for g, n := range counts {
		a.n[g] += n
	}
}

func (a *counts) Merge(groups []uint32, states *vector.Vector) error {
	for i, g := range groups {
		a.n[g] += states.Ints[i]
	}
	return nil
}

func (a *counts) Partial(groups []uint32, out *vector.Vector) error { return a.Final(groups, out) }

func (a *counts) Final(groups []uint32, out *vector.Vector) error {
	out.Resize(len(groups))
	kernel.Gather(out.Ints, a.n, groups)
	return nil
}
