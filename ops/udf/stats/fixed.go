package stats

import (
	"reflect"
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// A summary is a state of a few numbers, of which all zeros mean no rows.
type summary[S any] interface {
	*S
	// fields appends the address of each number, in an order that is the same for every state.
	fields([]*float64) []*float64
	merge(other *S)
}

// summaries is the accumulator of a summary.
type summaries[S any, P summary[S]] struct {
	states []S
	update func(states []S, groups []uint32, args []*vector.Vector)
	result func(*S) (float64, bool)
}

// summarize makes c an aggregate of the state S. newUpdate gives each accumulator its own scratch space.
func summarize[S any, P summary[S]](c *udf.Call, newUpdate func() func([]S, []uint32, []*vector.Vector), result func(*S) (float64, bool)) error {
	width := len(P(new(S)).fields(nil))
	c.StateType = udf.NumberedColumns("n", slices.Repeat([]*types.Type{types.Double}, width))
	c.NewAccumulator = func() udf.Accumulator { return &summaries[S, P]{update: newUpdate(), result: result} }
	return nil
}

func (a *summaries[S, P]) Grow(n int) { a.states = grown(a.states, n) }

func (a *summaries[S, P]) Update(groups []uint32, args []*vector.Vector) error {
	a.update(a.states, groups, args)
	return nil
}

func (a *summaries[S, P]) Partial(groups []uint32, out *vector.Vector) error {
	var state S
	fields := P(&state).fields(nil)
	for _, group := range groups {
		state = a.states[group]
		for k, field := range fields {
			out.Kids[k].AppendFloat(*field)
		}
		out.EndStruct()
	}
	return nil
}

func (a *summaries[S, P]) Merge(groups []uint32, states *vector.Vector) error {
	var state S
	fields := P(&state).fields(nil)
	for i, group := range groups {
		for k, field := range fields {
			*field = states.Kids[k].Floats[i]
		}
		P(&a.states[group]).merge(&state)
	}
	return nil
}

func (a *summaries[S, P]) Final(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		switch x, ok := a.result(&a.states[group]); {
		case !ok:
			out.AppendNull()
		case out.Type.IsInteger():
			out.AppendInt(int64(x))
		default:
			out.AppendFloat(x)
		}
	}
	return nil
}

func (a *summaries[S, P]) Size() int64 {
	return int64(cap(a.states)) * int64(reflect.TypeFor[S]().Size())
}
