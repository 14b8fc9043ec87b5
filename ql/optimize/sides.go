package optimize

import (
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// computeSides moves the parts of a join's condition that use one side below the join, where that side
// has fewer rows than there are pairs to test. The condition then compares bare columns, by which a
// join can search.
func computeSides(o *optimizer) {
	s := newEstimator(o)
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Join)
		if !ok || op.Cond == nil {
			continue
		}
		pairing := s.pairing(n, op)
		pairing.residual = 1
		join, inputs := *op, [2]*plan.Node(n.In)
		for side, in := range inputs {
			if pairing.rows(plan.Inner) > 1.5*s.rows(in) {
				inputs[side], join.Cond = o.computeBelow(in, join.Cond)
			}
		}
		n.Op, n.In = &join, inputs[:]
	}
}

// computeBelow returns in with a column for each largest call of cond that uses only its columns, and cond with those.
func (o *optimizer) computeBelow(in *plan.Node, cond *expr.Expr) (*plan.Node, *expr.Expr) {
	own := algebra.SetOf(in.Out...)
	var calls algebra.Index
	var columns []*expr.Expr
	cond = algebra.Replace(cond, func(e *expr.Expr) *expr.Expr {
		if e.Kind != expr.KindCall || !own.Covers(e) || !own.Touches(e) || !safe(e) {
			return nil
		}
		at, added := calls.Add(e)
		if added {
			columns = append(columns, o.plan.NewColumn(algebra.NameOf(e), e.Type))
		}
		return columns[at]
	})
	if columns == nil {
		return in, cond
	}
	return algebra.Extend(in, columns, calls.Exprs), cond
}
