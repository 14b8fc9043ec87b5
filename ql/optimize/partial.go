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
	results []*expr.Expr  // the value of each original call, over states
}

// inSteps returns nil unless every call is a plain sum, count, min, max or avg.
func (o *optimizer) inSteps(calls []plan.AggregateCall) *stepwise {
	s := &stepwise{optimizer: o}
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

// state returns the column for a call, or nil for a sum that may overflow: that gives NULL, which the
// next step would skip.
func (s *stepwise) state(name string, args ...*expr.Expr) *expr.Expr {
	call, err := builtin.Resolve(s.Call, name, args)
	if err != nil || name == "sum" && call.Type.Precision == types.MaxPrecision {
		return nil
	}
	i, added := s.calls.Add(call)
	if added {
		s.states = append(s.states, s.plan.NewColumn(name, call.Type))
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

// next groups the groups of an earlier step, which have the given states.
func (s *stepwise) next(groups *plan.Node, keys, states []*expr.Expr) (*plan.Node, error) {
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
	merged := algebra.Node(aggregateOf(keys, calls), algebra.Fresh(s.plan, slices.Concat(keys, calls)), groups)
	values := slices.Clone(merged.Out)
	for i, state := range states {
		value := &values[len(keys)+i]
		if *value = (*value).To(state.Type); len(keys) == 0 && s.calls.Exprs[i].Name == "count" {
			*value = expr.Call(expr.Coalesce, state.Type, *value, algebra.Integer(state.Type, 0))
		}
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

// groupEarly groups the probe side of a join before the join, where the aggregate above it would
// otherwise meet the same build row many times.
func groupEarly(o *optimizer) error {
	if o.estimates == nil {
		return nil
	}
	for _, n := range o.nodes() {
		if op, ok := n.Op.(*plan.Aggregate); ok && len(op.Keys) > 0 && op.Always == nil {
			if err := o.groupBelowJoin(n, op); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *optimizer) groupBelowJoin(n *plan.Node, op *plan.Aggregate) error {
	below := n.In[0]
	for ; !o.shared(below); below = below.In[0] {
		project, ok := below.Op.(*plan.Project)
		if !ok {
			break
		}
		definitions := algebra.Define(below.Out, project.Exprs)
		if _, ok := compose(algebra.Exprs(op), definitions); !ok {
			return nil
		}
		op = algebra.MapExprs(op, definitions.Substitute).(*plan.Aggregate)
	}
	join, ok := below.Op.(*plan.Join)
	if !ok || o.shared(below) || join.Kind != plan.Inner || join.BuildLeft || len(join.Keys) == 0 {
		return nil
	}
	probe, build := below.In[0], below.In[1]
	onBuild := algebra.SetOf(build.Out...)
	uses := slices.Concat(op.Keys, algebra.Exprs(join))
	fromBuild, keys := algebra.Split(expr.Columns(uses...), onBuild.Has)
	inexact := func(key *expr.Expr) bool { return key.Type.IsFloating() || key.Type.IsNested() }
	if slices.ContainsFunc(algebra.Exprs(op)[len(op.Keys):], onBuild.Touches) || slices.ContainsFunc(keys, inexact) ||
		!safe(expr.All(uses)) || !o.estimates.groupingPays(below, keys, fromBuild) {
		return nil
	}
	s := o.inSteps(op.Calls)
	if s == nil {
		return nil
	}
	groups := s.first(probe, keys)
	overGroups := algebra.Define(keys, groups.Out).Substitute
	joined := algebra.Node(algebra.MapExprs(join, overGroups), slices.Concat(groups.Out, build.Out), groups, build)
	step, err := s.next(joined, algebra.Map(op.Keys, overGroups), s.statesOf(groups))
	if err != nil {
		return err
	}
	n.Op, n.In = s.finish(step, step.Out[:len(op.Keys)]), []*plan.Node{step}
	return nil
}
