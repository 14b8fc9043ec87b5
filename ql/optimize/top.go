package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// limitSorts tells a sort under a limit how many of its rows are needed.
func limitSorts(o *optimizer) {
	for _, n := range o.nodes() {
		limit, ok := n.Op.(*plan.Limit)
		if !ok {
			continue
		}
		below := n.In[0]
		for _, ok := below.Op.(*plan.Project); ok && !o.shared(below); _, ok = below.Op.(*plan.Project) {
			below = below.In[0]
		}
		if sort, ok := below.Op.(*plan.Sort); ok && !o.shared(below) && limit.Offset+limit.Count > 0 {
			below.Op = &plan.Sort{Keys: sort.Keys, Local: sort.Local, Top: limit.Offset + limit.Count}
		}
	}
}

// limitWindows tells a window of ranks, under a filter that bounds one, how many rows of each
// partition are needed. The filter stays.
func limitWindows(o *optimizer) {
	for _, n := range o.nodes() {
		filter, ok := n.Op.(*plan.Filter)
		if !ok || o.shared(n.In[0]) {
			continue
		}
		below := n.In[0]
		window, ok := below.Op.(*plan.Window)
		if !ok || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return !isRank(call.Call) }) {
			continue
		}
		ranks, limited := below.Out[len(below.Out)-len(window.Calls):], *window
		for _, cond := range expr.Conjuncts(filter.Cond) {
			column, top := upperBound(cond)
			at := slices.IndexFunc(ranks, func(rank *expr.Expr) bool { return top > 0 && rank.Same(column) })
			if at >= 0 && (limited.Top == 0 || top < limited.Top) {
				limited.Top, limited.Dense = top, window.Calls[at].Call.Is("dense_rank")
			}
		}
		below.Op = &limited
	}
}

func isRank(call *expr.Expr) bool {
	return call.Is("row_number") || call.Is("rank") || call.Is("dense_rank")
}

// upperBound returns the integer column that cond compares with a constant, and the highest value that
// passes. That is zero if there is none.
func upperBound(cond *expr.Expr) (column *expr.Expr, top int64) {
	operator, column, constant := comparison(cond)
	if constant == nil || !constant.Type.IsInteger() {
		return nil, 0
	}
	if column.Is(expr.Cast) && column.Args[0].Type.IsInteger() && column.Args[0].Type.Kind < column.Type.Kind {
		column = column.Args[0]
	}
	switch operator {
	case expr.Equal, expr.LessEqual:
		return column, max(constant.Value.Int, 0)
	case expr.Less:
		return column, max(constant.Value.Int, 1) - 1
	}
	return nil, 0
}

// comparison spells cond as x operator constant. The constant is nil if it cannot, and is never NULL.
func comparison(cond *expr.Expr) (operator string, x, constant *expr.Expr) {
	mirrored := cond.Name
	switch {
	case cond.Is(expr.Equal), cond.Is(expr.NotEqual):
	case cond.Is(expr.Less):
		mirrored = expr.Greater
	case cond.Is(expr.LessEqual):
		mirrored = expr.GreaterEqual
	case cond.Is(expr.Greater):
		mirrored = expr.Less
	case cond.Is(expr.GreaterEqual):
		mirrored = expr.LessEqual
	default:
		return "", nil, nil
	}
	operator, x, constant = cond.Name, cond.Args[0], cond.Args[1]
	if algebra.IsConstant(x) {
		operator, x, constant = mirrored, constant, x
	}
	if !algebra.IsConstant(constant) || isNull(constant) {
		return "", nil, nil
	}
	return operator, x, constant
}
