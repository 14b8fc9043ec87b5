package optimize

import (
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
		name, at := decidingExtreme(op.Cond, algebra.SetOf(right.Out...))
		keys := algebra.Map(op.Keys, func(key plan.JoinKey) *expr.Expr { return key.Right })
		if name == "" || s.rows(right) < rowsPerExtreme*s.groups(right, keys) {
			continue
		}
		extreme, err := builtin.Resolve(o.Call, name, op.Cond.Args[at:at+1])
		if err != nil {
			return err
		}
		out := algebra.Fresh(o.plan, append(keys, extreme))
		join, args := &plan.Join{Kind: op.Kind}, [2]*expr.Expr(op.Cond.Args)
		for k, key := range op.Keys {
			key.Right = out[k]
			join.Keys = append(join.Keys, key)
		}
		args[at] = out[len(keys)]
		join.Cond = algebra.Test(op.Cond.Name, args[:]...)
		grouped := algebra.Node(&plan.Aggregate{Keys: keys, Calls: []plan.AggregateCall{{Call: extreme}}}, out, right)
		join.BuildLeft = s.rows(n.In[0]) < s.rows(grouped)
		n.Op, n.In = join, []*plan.Node{n.In[0], grouped}
	}
	return nil
}

// decidingExtreme returns "max" or "min", and the position of the argument to take it of, if cond orders
// a value of the right side and one of the left. Otherwise it returns "".
func decidingExtreme(cond *expr.Expr, onRight algebra.Set) (name string, at int) {
	less := cond.Is(expr.Less) || cond.Is(expr.LessEqual)
	if !less && !cond.Is(expr.Greater) && !cond.Is(expr.GreaterEqual) {
		return "", 0
	}
	if !onRight.Touches(cond.Args[0]) {
		at = 1
	}
	switch {
	case !onRight.Covers(cond.Args[at]) || onRight.Touches(cond.Args[1-at]):
		return "", 0
	case less == (at == 0):
		return "min", at
	}
	return "max", at
}
