package optimize

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// copyBudget is how many nodes copyCheap may add to a plan.
const copyBudget = 1000

// copyCheap gives each parent its own copy of a shared node that only streams a table. Reading the
// table again, with that parent's filters and columns, beats storing its rows. The branches of an
// INSERT always share.
func copyCheap(o *optimizer) {
	if len(o.plan.Roots) > 1 {
		return
	}
	budget := copyBudget
	sizes := map[*plan.Node]int{} // of the trees that may be copied
	var copyTree func(*plan.Node) *plan.Node
	copyTree = func(n *plan.Node) *plan.Node { return algebra.Node(n.Op, n.Out, algebra.Map(n.In, copyTree)...) }
	for _, n := range o.nodes() {
		size, cheap := 1, streams(n)
		for i, in := range n.In {
			size, cheap = size+sizes[in], cheap && sizes[in] > 0
			if o.shared(in) && sizes[in] > 0 {
				n.In[i] = copyTree(in)
			}
		}
		if !cheap {
			continue
		}
		if !o.shared(n) {
			sizes[n] = size
		} else if cost := size * o.parents[n]; cost <= budget {
			sizes[n], budget = size, budget-cost
		}
	}
}

func streams(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Scan, *plan.Filter, *plan.Project, *plan.Union, *plan.Generate:
		return !slices.ContainsFunc(algebra.Exprs(n.Op), func(e *expr.Expr) bool { return !builtin.Deterministic(e) })
	}
	return false
}
