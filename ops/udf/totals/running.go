package totals

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// run is udf.Runner's Run for states that can be copied. add adds a row that is not NULL to a state.
func run[State any](states []State, frames []vector.Span, nulls vector.Bitmap, add func(s *State, row int)) {
	row := frames[0].Off
	for g, frame := range frames {
		if g > 0 && frame.Off == frames[g-1].Off {
			states[g] = states[g-1]
		} else {
			row = frame.Off
		}
		for ; row < frame.Off+frame.Len; row++ {
			if !nulls.Has(int(row)) {
				add(&states[g], int(row))
			}
		}
	}
}

func (a *counts) Run(frames []vector.Span, args []*vector.Vector) {
	a.nulls = a.nulls[:0]
	udf.AddNulls(&a.nulls, args...)
	run(a.n, frames, a.nulls, func(n *int64, _ int) { *n++ })
}

func (a *exactSums) Run(frames []vector.Span, args []*vector.Vector) {
	v := args[0]
	add := func(s *exactSum, row int) { s.add(types.Widen(v.Ints[row]), 1) }
	if v.Type.Layout() == types.LayoutWide {
		add = func(s *exactSum, row int) { s.add(v.Wides[row], 1) }
	}
	run(a.sums, frames, v.Nulls, add)
}

func (a *floatSums) Run(frames []vector.Span, args []*vector.Vector) {
	v := args[0]
	run(a.sums, frames, v.Nulls, func(s *floatSum, row int) { s.sum, s.count = s.sum+v.Floats[row], s.count+1 })
}
