package optimize

import (
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ql/analyze"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// findJoinKeys turns each equality between the two sides of a join into a key.
func findJoinKeys(o *optimizer) error {
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Join)
		if !ok {
			continue
		}
		join := &plan.Join{Kind: op.Kind, BuildLeft: op.BuildLeft}
		onRight := algebra.SetOf(n.In[1].Out...)
		var rest []*expr.Expr
		for _, cond := range expr.Conjuncts(op.Cond) {
			// A key is computed for every row, so one that can fail must be the first condition.
			key, ok := joinKey(cond, onRight)
			if ok && (rest == nil && join.Keys == nil || !algebra.CanFail(cond)) {
				join.Keys = append(join.Keys, key)
			} else {
				rest = append(rest, cond)
			}
		}
		join.Cond = expr.All(rest)
		n.Op = join
		product := join.Keys == nil && !algebra.AtMostOneRow(n.In[0]) && !algebra.AtMostOneRow(n.In[1])
		if product && analyze.Strict(conf.StrictCartesianProduct, o.Call.Settings) {
			return fault.Errorf(fault.Semantic, "Cartesian products are disabled for safety reasons (%s)", conf.StrictCartesianProduct.Name())
		}
	}
	return nil
}

// joinKey returns cond as a key, if it equates an expression of the left side with one of the right.
func joinKey(cond *expr.Expr, onRight algebra.Set) (plan.JoinKey, bool) {
	if !cond.Is(expr.Equal) && !cond.Is(expr.NullSafe) {
		return plan.JoinKey{}, false
	}
	key := plan.JoinKey{Left: cond.Args[0], Right: cond.Args[1], NullSafe: cond.Is(expr.NullSafe)}
	if onRight.Touches(key.Left) {
		key.Left, key.Right = key.Right, key.Left
	}
	apart := !onRight.Touches(key.Left) && key.Left.Any(algebra.IsColumn) && onRight.Touches(key.Right) && onRight.Covers(key.Right)
	return key, apart && key.Left.Type.Equal(key.Right.Type)
}
