package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// join pushes the conditions above a join, and its own. It leaves no Right join.
func (p *pusher) join(n *plan.Node, op *plan.Join, conditions []*expr.Expr) *plan.Node {
	kind, left, right := op.Kind, n.In[0], n.In[1]
	if p.thorough {
		if decided := decideMark(n, op, conditions); decided != nil {
			return p.push(decided, conditions)
		}
		kind = strengthen(kind, left, right, conditions)
	}
	if kind == plan.Right {
		kind, left, right = plan.Left, right, left
	}
	if kind == plan.Left && p.thorough {
		if unmatched := keepUnmatched(n, op, left, right, conditions); unmatched != nil {
			return p.push(unmatched, conditions)
		}
	}
	onRight, notOnLeft := algebra.SetOf(right.Out...), algebra.SetOf(right.Out...)
	if kind == plan.Mark {
		notOnLeft.Add(n.Out[len(n.Out)-1])
	}
	onLeft := func(e *expr.Expr) bool { return !notOnLeft.Touches(e) }

	var toLeft, toRight, above []*expr.Expr
	own := expr.Conjuncts(op.Cond)
	switch kind {
	case plan.Inner:
		var movable []*expr.Expr
		movable, above = algebra.Split(conditions, safe)
		toLeft, own = divide(append(own, movable...), onLeft)
		toRight, own = divide(own, onRight.Covers)
		if own == nil {
			own, above = above, nil // these see the same pairs either way, and may hold the only keys
		}
	case plan.Full:
		above = conditions
	default:
		toLeft, above = divide(conditions, onLeft)
		toRight, own = divide(own, onRight.Covers)
		if kind == plan.Semi {
			var more []*expr.Expr
			more, own = divide(own, onLeft)
			toLeft = append(toLeft, more...)
		}
	}

	var equalities []equality
	if p.thorough && kind != plan.Full {
		equalities = columnEqualities(own, onRight)
	}
	matchedOnly := kind == plan.Inner || kind == plan.Semi
	for _, e := range equalities {
		if matchedOnly {
			toLeft = slices.Concat(toLeft, carry(right, toRight, e.right, e.left), unpadded(left, e.left))
		}
		toRight = append(toRight, unpadded(right, e.right)...)
	}
	left = p.into(left, toLeft)
	for _, e := range equalities {
		toRight = append(toRight, carry(left, nil, e.left, e.right)...)
	}
	right = p.into(right, toRight)
	if kind != plan.Full && algebra.IsEmpty(left) || matchedOnly && algebra.IsEmpty(right) {
		return algebra.Empty(n.Out)
	}
	return algebra.Filter(algebra.Node(&plan.Join{Kind: kind, Cond: expr.All(own)}, n.Out, left, right), above...)
}

// decideMark returns a Mark join as a Semi or an Anti join, if the conditions keep only one value of
// the mark. Otherwise it returns nil.
func decideMark(n *plan.Node, op *plan.Join, conditions []*expr.Expr) *plan.Node {
	if op.Kind != plan.Mark {
		return nil
	}
	last := len(n.Out) - 1
	kind := plan.Semi
	if !slices.ContainsFunc(conditions, n.Out[last].Same) {
		if kind = plan.Anti; !slices.ContainsFunc(conditions, negate(n.Out[last]).Same) {
			return nil
		}
	}
	join := algebra.Node(&plan.Join{Kind: kind, Cond: op.Cond}, n.Out[:last], n.In...)
	return algebra.Extend(join, n.Out[last:], []*expr.Expr{expr.Bool(kind == plan.Semi)})
}

// keepUnmatched returns a Left join as an Anti join, if the conditions ask for NULL in a column that no
// match leaves NULL. Otherwise it returns nil.
func keepUnmatched(n *plan.Node, op *plan.Join, left, right *plan.Node, conditions []*expr.Expr) *plan.Node {
	padding := algebra.Definitions{}
	for _, column := range right.Out {
		padding[column.ID] = algebra.Null(column.Type)
	}
	for _, cond := range conditions {
		// One that can fail may be meant to, on a row that matches.
		if algebra.CanFail(cond) || op.Cond == nil {
			break
		}
		if cond.Is(expr.IsNull) && algebra.IsColumn(cond.Args[0]) && padding[cond.Args[0].ID] != nil && rejectsNulls(op.Cond, cond.Args[0].Same) {
			return algebra.Node(&plan.Project{Exprs: algebra.Map(n.Out, padding.Substitute)}, n.Out, algebra.Join(plan.Anti, left, right, op.Cond))
		}
	}
	return nil
}

// strengthen returns the kind of an outer join without the unmatched rows that the conditions would drop.
func strengthen(kind plan.JoinKind, left, right *plan.Node, conditions []*expr.Expr) plan.JoinKind {
	if kind != plan.Left && kind != plan.Right && kind != plan.Full || len(conditions) == 0 {
		return kind
	}
	all := expr.All(conditions)
	keepsLeft := kind != plan.Right && !rejectsNulls(all, algebra.SetOf(right.Out...).Has)
	keepsRight := kind != plan.Left && !rejectsNulls(all, algebra.SetOf(left.Out...).Has)
	switch {
	case keepsLeft && keepsRight:
		return plan.Full
	case keepsLeft:
		return plan.Left
	case keepsRight:
		return plan.Right
	}
	return plan.Inner
}

// unpadded returns, for a join key that comes from an outer join, the condition that makes that inner.
func unpadded(n *plan.Node, key *expr.Expr) []*expr.Expr {
	for column := key; column != nil; {
		join, isJoin := n.Op.(*plan.Join)
		in, source, _ := origin(n, column)
		if isJoin && (join.Kind == plan.Full || join.Kind == plan.Left && in == n.In[1] || join.Kind == plan.Right && in == n.In[0]) {
			return []*expr.Expr{algebra.Test(expr.IsNotNull, key)}
		}
		n, column = in, source
	}
	return nil
}

// An equality holds between a column of each side of a join, in every pair that matches.
type equality struct{ left, right *expr.Expr }

// columnEqualities leaves out floats, of which two can be equal and yet be told apart.
func columnEqualities(conditions []*expr.Expr, onRight algebra.Set) []equality {
	var equalities []equality
	for _, cond := range conditions {
		key, ok := joinKey(cond, onRight)
		if ok && !key.NullSafe && algebra.IsColumn(key.Left) && algebra.IsColumn(key.Right) &&
			!key.Left.Type.IsFloating() && !key.Left.Type.IsNested() {
			equalities = append(equalities, equality{key.Left, key.Right})
		}
	}
	return equalities
}

// carry returns as conditions on the column to what is known of the column from, which is equal to it.
// That is known from the given conditions, and from the filters within n.
func carry(n *plan.Node, conditions []*expr.Expr, from, to *expr.Expr) []*expr.Expr {
	var carried []*expr.Expr
	for ; from != nil; n, from, conditions = origin(n, from) {
		alone, rename := algebra.SetOf(from), algebra.Definitions{from.ID: to}
		for _, cond := range conditions {
			if !cond.Is(expr.IsNotNull) && alone.Covers(cond) && safe(cond) {
				carried = append(carried, rename.Substitute(cond))
			}
		}
	}
	return carried
}

// origin returns the input of n, and its column, whose values n passes on as the given column, unless
// it makes them NULL. It also returns the conditions that n tests. The column is nil if there is none.
func origin(n *plan.Node, column *expr.Expr) (*plan.Node, *expr.Expr, []*expr.Expr) {
	through := func(exprs []*expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(n.Out[:len(exprs)], column.Same); i >= 0 && algebra.IsColumn(exprs[i]) {
			return exprs[i]
		}
		return nil
	}
	switch op := n.Op.(type) {
	case *plan.Filter:
		return n.In[0], column, expr.Conjuncts(op.Cond)
	case *plan.Project:
		return n.In[0], through(op.Exprs), nil
	case *plan.Aggregate:
		if op.Always == nil {
			return n.In[0], through(op.Keys), nil
		}
	case *plan.Join:
		if algebra.YieldsRight(op.Kind) && slices.ContainsFunc(n.In[1].Out, column.Same) {
			return n.In[1], column, nil
		}
		return n.In[0], column, nil
	case *plan.Sort, *plan.Exchange, *plan.Limit, *plan.Window, *plan.Generate:
		return n.In[0], column, nil
	}
	return nil, nil, nil
}
