package agg

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// fewGroups is the most groups for which a batch is totalled by SIMD before it meets the accumulators.
// With so few, adding row by row would wait on the same word of memory again and again.
const fewGroups = 8

// A counter is an accumulator that needs only the number of rows of each group, when none is NULL.
type counter interface{ AddCounts(counts []int64) }

// A summer is an accumulator that needs only that, and the sum of its one argument, of integers.
type summer interface{ AddSums(counts, sums []int64) }

// totals works out the counts and sums of one batch, once for all the accumulators that can use them.
type totals struct {
	numbers []uint32
	groups  int
	ones    []int64
	counted bool
	counts  [fewGroups]int64
	sums    []columnSums
}

type columnSums struct {
	of    *vector.Vector
	sums  [fewGroups]int64
	exact bool
}

func (t *totals) reset(numbers []uint32, groups int) {
	t.numbers, t.groups, t.counted, t.sums = numbers, groups, false, t.sums[:0]
}

// update adds the batch to an accumulator, or reports false if that needs its rows.
func (t *totals) update(accumulator udf.Accumulator, args []*vector.Vector) bool {
	if t.groups > fewGroups {
		return false
	}
	for _, arg := range args {
		if holder, _ := arg.At(0); len(holder.Nulls) > 0 {
			return false
		}
	}
	switch a := accumulator.(type) {
	case counter:
		a.AddCounts(t.countRows())
		return true
	case summer:
		v := args[0]
		if v.Enc == vector.Narrow || v.Enc == vector.Flat && v.Type.Layout() == types.LayoutInt {
			if column := t.sumColumn(v); column.exact {
				a.AddSums(t.countRows(), column.sums[:t.groups])
				return true
			}
		}
	}
	return false
}

func (t *totals) countRows() []int64 {
	switch {
	case t.groups == 1:
		t.counts[0] = int64(len(t.numbers))
	case !t.counted:
		for len(t.ones) < len(t.numbers) {
			t.ones = append(t.ones, 1)
		}
		t.counts, t.counted = t.sum(t.ones[:len(t.numbers)]).sums, true
	}
	return t.counts[:t.groups]
}

func (t *totals) sumColumn(v *vector.Vector) *columnSums {
	for i := range t.sums {
		if t.sums[i].of == v {
			return &t.sums[i]
		}
	}
	column := t.sum(v.Ints)
	column.of = v
	t.sums = append(t.sums, column)
	return &t.sums[len(t.sums)-1]
}

func (t *totals) sum(values []int64) (column columnSums) {
	for first := 0; first < t.groups; first += 4 {
		*(*[4]int64)(column.sums[first:]), column.exact = kernel.SumByGroup(values, t.numbers, uint32(first))
	}
	return column
}
