package exec

import (
	"slices"

	"hq/internal/jvm"
	"hq/ops/udf/java"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// callsJavaInOrder reports whether a Java function of p may count on one object seeing every row, as
// in a Hive task: it says that it has state, or the query has sorted or distributed the rows for it.
func callsJavaInOrder(p *plan.Plan) (found bool) {
	plan.Walk(p.Roots, func(n *plan.Node) {
		found = found || slices.ContainsFunc(algebra.Exprs(n.Op), func(e *expr.Expr) bool {
			return e.Any(func(e *expr.Expr) bool {
				f, ok := java.Parse(e.Name)
				return ok && (f.Kind == jvm.Stateful || f.Kind != jvm.Grouped && f.Kind != jvm.Windowed && arranged(n))
			})
		})
	})
	return found
}

// arranged reports whether rows reach n as a SORT BY or DISTRIBUTE BY left them.
func arranged(n *plan.Node) bool {
	for len(n.In) == 1 {
		switch n = n.In[0]; n.Op.(type) {
		case *plan.Sort, *plan.Exchange, *plan.Receive:
			return true
		case *plan.Aggregate:
			return false
		}
	}
	return false
}

func closes(call *expr.Expr) bool {
	f, _ := java.Parse(call.Name)
	return f.Kind == jvm.Closing
}
