package optimize

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// A stepwise is the calls of an aggregate, restated so that groups can be computed from finer groups.
type stepwise struct {
	*optimizer
	calls   algebra.Index // of sum, count, min and max, over the rows
	states  []*expr.Expr  // a column for each of those
	counted map[int]int   // for a sum that may overflow, the count of its values
	results []*expr.Expr  // the value of each original call, over states
}

// inSteps returns nil unless every call is a plain sum, count, min, max or avg.
func (o *optimizer) inSteps(calls []plan.AggregateCall) *stepwise {
	s := &stepwise{optimizer: o, counted: map[int]int{}}
	for _, call := range calls {
		var result *expr.Expr
		switch name := call.Call.Name; {
		case call.Distinct || !safe(call.Call):
		case name == "avg":
			result = s.average(call.Call)
		case name == "sum" || name == "count" || name == "min" || name == "max":
			result = s.state(name, call.Call.Args...)
		}
		if result == nil || !result.Type.Equal(call.Call.Type) {
			return nil
		}
		s.results = append(s.results, result)
	}
	return s
}

// state returns the column for a call, or nil if there is no such call.
func (s *stepwise) state(name string, args ...*expr.Expr) *expr.Expr {
	call, err := builtin.Resolve(s.Call, name, args)
	if err != nil {
		return nil
	}
	i, added := s.calls.Add(call)
	if added {
		s.states = append(s.states, s.plan.NewColumn(name, call.Type))
	}
	if added && name == "sum" && call.Type.Precision == types.MaxPrecision {
		count := s.state("count", args...)
		s.counted[i] = slices.Index(s.states, count)
	}
	return s.states[i]
}

// spareDigits is how many more digits a quotient needs, for rounding it twice to be as rounding it once
// with any count of rows that there can be.
const spareDigits = 13

func (s *stepwise) average(call *expr.Expr) *expr.Expr {
	x := call.Args[0]
	if !x.Type.IsNumeric() {
		return nil
	}
	if x.Type.Kind == types.KindBigInt {
		x = x.To(types.Double) // their sum would wrap
	}
	sum, count := s.state("sum", x), s.state("count", x)
	if sum == nil {
		return nil
	}
	if sum.Type.IsInteger() {
		sum = sum.To(types.Double)
	}
	quotient, err := builtin.Resolve(s.Call, "/", []*expr.Expr{sum, count})
	if err != nil || quotient.Type.Kind == types.KindDecimal && quotient.Type.Scale < call.Type.Scale+spareDigits {
		return nil
	}
	return quotient.To(call.Type)
}

func aggregateOf(keys, calls []*expr.Expr) *plan.Aggregate {
	return &plan.Aggregate{Keys: keys, Calls: algebra.Map(calls, func(call *expr.Expr) plan.AggregateCall { return plan.AggregateCall{Call: call} })}
}

// first groups rows. Its columns, and those of next, are the keys and then the states.
func (s *stepwise) first(rows *plan.Node, keys []*expr.Expr) *plan.Node {
	return algebra.Node(aggregateOf(keys, s.calls.Exprs), algebra.Fresh(s.plan, slices.Concat(keys, s.states)), rows)
}

// next groups the groups of an earlier step, which have the given states. The results of any other
// calls come between the keys and the states.
func (s *stepwise) next(groups *plan.Node, keys, states []*expr.Expr, others ...plan.AggregateCall) (*plan.Node, error) {
	calls := make([]*expr.Expr, len(states))
	for i, state := range states {
		name := s.calls.Exprs[i].Name
		if name == "count" {
			name = "sum"
		}
		var err error
		if calls[i], err = builtin.Resolve(s.Call, name, []*expr.Expr{state}); err != nil {
			return nil, err
		}
	}
	// A sum that overflows is NULL, which the next sum would skip.
	overflows, first := map[int]int{}, len(keys)+len(others)
	for i := range states {
		if count, may := s.counted[i]; may {
			lost := algebra.Test(expr.And, algebra.Test(expr.IsNull, states[i]), algebra.Test(expr.Greater, states[count], algebra.Integer(types.BigInt, 0)))
			overflows[i], calls = first+len(calls), append(calls, expr.Call("max", types.Boolean, lost))
		}
	}
	op := aggregateOf(keys, calls)
	op.Calls = slices.Concat(others, op.Calls)
	merged := algebra.Node(op, algebra.Fresh(s.plan, algebra.Exprs(op)), groups)
	values := slices.Clone(merged.Out[:first+len(states)])
	for i, state := range states {
		value := merged.Out[first+i].To(state.Type)
		if at, may := overflows[i]; may {
			value = expr.Call(expr.Case, state.Type, merged.Out[at], algebra.Null(state.Type), value)
		} else if s.calls.Exprs[i].Name == "count" {
			value = expr.Call(expr.Coalesce, state.Type, value, algebra.Integer(state.Type, 0))
		}
		values[first+i] = value
	}
	return algebra.Compute(s.plan, merged, values), nil
}

func (s *stepwise) statesOf(step *plan.Node) []*expr.Expr {
	return step.Out[len(step.Out)-len(s.states):]
}

// finish returns the projection of a step that gives keys and then the original calls' values.
func (s *stepwise) finish(step *plan.Node, keys []*expr.Expr) *plan.Project {
	return &plan.Project{Exprs: slices.Concat(keys, algebra.Map(s.results, algebra.Define(s.states, s.statesOf(step)).Substitute))}
}

// maxRolledUp is the most grouping sets that each get an aggregate of their own.
const maxRolledUp = 64

// rollUp computes each grouping set from the groups of a finer one, and not from a copy of every row.
func rollUp(o *optimizer) error {
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Aggregate)
		if !ok {
			continue
		}
		expand, ok := n.In[0].Op.(*plan.Expand)
		if !ok || o.shared(n.In[0]) || len(expand.Rows) > maxRolledUp {
			continue
		}
		// The calls' arguments pass through Expand as they are.
		if s := o.inSteps(op.Calls); s != nil {
			sets := algebra.Map(expand.Rows, func(row []*expr.Expr) []*expr.Expr {
				return algebra.Map(op.Keys, algebra.Define(n.In[0].Out, row).Substitute)
			})
			if err := s.rollUp(n, n.In[0].In[0], sets); err != nil {
				return err
			}
		}
	}
	return nil
}

// A level is a step whose keys are some columns of the rows.
type level struct {
	step *plan.Node
	keys algebra.Definitions // the step's column for each
}

// rollUp makes n the union of the sets, each of which gives every key as a column of rows or a constant.
func (s *stepwise) rollUp(n, rows *plan.Node, sets [][]*expr.Expr) error {
	slices.SortStableFunc(sets, func(a, b []*expr.Expr) int { return len(expr.Columns(b...)) - len(expr.Columns(a...)) })
	all := expr.Columns(slices.Concat(sets...)...)
	finest := s.first(rows, all)
	levels := []level{{finest, algebra.Define(all, finest.Out)}}
	inputs := make([]*plan.Node, len(sets))
	for i, set := range sets {
		columns := expr.Columns(set...)
		var from level
		for _, l := range levels {
			if !slices.ContainsFunc(columns, func(column *expr.Expr) bool { return l.keys[column.ID] == nil }) {
				from = l
			}
		}
		if len(columns) < len(from.keys) {
			step, err := s.next(from.step, algebra.Map(columns, from.keys.Substitute), s.statesOf(from.step))
			if err != nil {
				return err
			}
			from = level{step, algebra.Define(columns, step.Out)}
			levels = append(levels, from)
		}
		inputs[i] = algebra.Node(s.finish(from.step, algebra.Map(set, from.keys.Substitute)), algebra.Fresh(s.plan, n.Out), from.step)
	}
	n.Op, n.In = &plan.Union{}, inputs
	return nil
}
