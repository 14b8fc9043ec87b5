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

// mostCopied is how many nodes copyGrowing copies for one parent.
const mostCopied = 16

// copyGrowing gives each parent its own copy of a shared join that yields more rows than it reads.
// Those cost more to store than to make, and a copy is filtered by the keys of the joins above it.
func copyGrowing(o *optimizer) {
	if len(o.plan.Roots) > 1 {
		return
	}
	s := newEstimator(o)
	grows := map[*plan.Node]bool{}
	for _, n := range o.nodes() {
		for i, in := range n.In {
			if grows[in] {
				n.In[i] = copyTree(in)
			}
		}
		if !o.shared(n) {
			continue
		}
		if scans, ok := o.joinedScans(n); ok && len(scans) > 1 {
			var read float64
			for _, scan := range scans {
				read += s.rows(scan)
			}
			grows[n] = s.rows(n) > read
		}
	}
}

// joinedScans returns the scans of a small tree of joins and streams that shares none of its inputs, and
// reports whether n is one.
func (o *optimizer) joinedScans(n *plan.Node) (scans []*plan.Node, ok bool) {
	tree := []*plan.Node{n}
	for i := 0; i < len(tree); i++ {
		n := tree[i]
		if i == mostCopied || i > 0 && o.shared(n) || !streams(n) && (!isJoin(n) || !allSafe(algebra.Exprs(n.Op))) {
			return nil, false
		}
		if tree = append(tree, n.In...); len(n.In) == 0 {
			scans = append(scans, n)
		}
	}
	return scans, true
}

func copyTree(n *plan.Node) *plan.Node {
	return algebra.Node(n.Op, n.Out, algebra.Map(n.In, copyTree)...)
}

func streams(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Scan, *plan.Filter, *plan.Project, *plan.Union, *plan.Generate:
		return !slices.ContainsFunc(algebra.Exprs(n.Op), func(e *expr.Expr) bool { return !builtin.Deterministic(e) })
	}
	return false
}
