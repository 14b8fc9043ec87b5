package window

import (
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
)

// The summary of some rows for an aggregate is its partial state. For a function that gives a value
// from an edge of its frame, it is that value.

// beyond is the summaries of the rows that every frame holds before and after those in hand.
type beyond struct {
	summaries     *vector.Vector
	before, after []uint32 // rows of summaries
}

// summarize returns the summary of n rows, in row zero.
func summarize(bound *udf.Call, call Call, args []*vector.Vector, n int) (*vector.Vector, error) {
	if bound.WindowKernel != nil {
		return edges(bound, call, args[0], []vector.Span{{Len: uint32(n)}})
	}
	accumulator, state := bound.NewAccumulator(), vector.New(bound.StateType)
	accumulator.Grow(1)
	if err := accumulator.Update(make([]uint32, n), args); err != nil {
		return nil, err
	}
	return state, accumulator.Partial([]uint32{0}, state)
}

// edges returns the value at the edge of each frame of values.
func edges(bound *udf.Call, call Call, values *vector.Vector, frames []vector.Span) (*vector.Vector, error) {
	out := vector.New(values.Type)
	w := &udf.WindowRows{N: values.N, Args: []*vector.Vector{values}, Frame: frames, IgnoreNulls: call.IgnoreNulls}
	return out, bound.WindowKernel(w, out)
}

// extendEdges makes the values at the edges of the frames in hand those of the whole frames.
func (o beyond) extendEdges(bound *udf.Call, call Call, out *vector.Vector) error {
	if len(o.before)+len(o.after) == 0 {
		return nil
	}
	var sides []vector.Span
	for _, rows := range [][]uint32{o.before, o.after} {
		if sides = append(sides, vector.Span{Len: uint32(len(rows))}); len(rows) > 0 {
			sides[len(sides)-1].Off = rows[0]
		}
	}
	outer, err := edges(bound, call, o.summaries, sides)
	if err != nil {
		return err
	}
	values, frames := vector.New(out.Type), make([]vector.Span, out.N)
	for i := range frames {
		start := values.N
		values.AppendRange(outer, 0, min(len(o.before), 1))
		values.AppendRow(out, i)
		values.AppendRange(outer, 1, 1+min(len(o.after), 1))
		frames[i] = vector.Span{Off: uint32(start), Len: uint32(values.N - start)}
	}
	whole, err := edges(bound, call, values, frames)
	*out = *whole
	return err
}

// mergeInto adds some of the summaries to each of the groups.
func (o beyond) mergeInto(bound *udf.Call, accumulator udf.Accumulator, rows, groups []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	total, states, state := bound.NewAccumulator(), vector.New(bound.StateType), vector.New(bound.StateType)
	total.Grow(1)
	states.Gather(o.summaries, rows)
	if err := total.Merge(make([]uint32, len(rows)), states); err != nil {
		return err
	}
	if err := total.Partial([]uint32{0}, state); err != nil {
		return err
	}
	zeros := slices.Clone(groups)
	kernel.Fill(zeros, 0)
	states.Reset()
	states.AppendRows(state, zeros)
	return accumulator.Merge(groups, states)
}
