package optimize

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// rowsPerExtreme is how many rows a key must have, on average, for their extreme to be worth finding.
const rowsPerExtreme = 8

// compareExtremes serves a join that asks only whether some row of a key is above or below a value, as
// EXISTS does. The greatest or the least of them decides that, so one pair is tested for each row.
func compareExtremes(o *optimizer) error {
	s := newEstimator(o)
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Join)
		if !ok || algebra.YieldsRight(op.Kind) || op.Cond == nil || !allSafe(algebra.Exprs(op)) {
			continue
		}
		right := n.In[1]
		name, value := decidingExtreme(op.Cond, algebra.SetOf(right.Out...))
		keys := algebra.Map(op.Keys, func(key plan.JoinKey) *expr.Expr { return key.Right })
		if name == "" || s.rows(right) < rowsPerExtreme*s.groups(right, keys) {
			continue
		}
		extreme, err := builtin.Resolve(o.Call, name, []*expr.Expr{value})
		if err != nil {
			return err
		}
		out := algebra.Fresh(o.plan, append(keys, extreme))
		join, args := &plan.Join{Kind: op.Kind}, slices.Clone(op.Cond.Args)
		for k, key := range op.Keys {
			key.Right = out[k]
			join.Keys = append(join.Keys, key)
		}
		args[slices.Index(args, value)] = out[len(keys)]
		join.Cond = algebra.Test(op.Cond.Name, args...)
		grouped := algebra.Node(&plan.Aggregate{Keys: keys, Calls: []plan.AggregateCall{{Call: extreme}}}, out, right)
		join.BuildLeft = s.rows(n.In[0]) < s.rows(grouped)
		n.Op, n.In = join, []*plan.Node{n.In[0], grouped}
	}
	return nil
}

// decidingExtreme returns "max" or "min", and the argument to take it of, if cond orders a value of the
// right side and one of the left. Otherwise it returns "".
func decidingExtreme(cond *expr.Expr, onRight algebra.Set) (name string, value *expr.Expr) {
	switch low, high := cond.Inequality(); {
	case low == nil:
	case onRight.Covers(low) && !onRight.Touches(high):
		return "min", low
	case onRight.Covers(high) && !onRight.Touches(low):
		return "max", high
	}
	return "", nil
}
