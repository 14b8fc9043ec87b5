package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

const (
	// exhaustive is the most parts of which every order is tried. Above it, joins are chosen greedily.
	exhaustive = 9
	// The cost of a row in a hash table and of a row that a join yields, where a probe costs 1.
	buildCost, outputCost = 4, 1.5
)

// orderJoins chooses the order of joins, and for each the side that goes in the hash table.
func orderJoins(o *optimizer) {
	s := newEstimator(o)
	o.estimates = s
	visited := map[*plan.Node]bool{}
	var visit func(*plan.Node)
	visit = func(n *plan.Node) {
		if visited[n] {
			return
		}
		visited[n] = true
		if o.reorderable(n) {
			g := &joinGraph{estimator: s, tableOf: map[expr.ColumnID]tableSet{}}
			conditions := g.gather(n)
			for _, t := range g.tables {
				visit(t.node)
			}
			g.connect(conditions)
			best := g.search()
			ordered := algebra.Node(&plan.Project{Exprs: n.Out}, n.Out, g.build(best))
			*n, s.known[n] = *ordered, best.rows
			return
		}
		for _, in := range n.In {
			visit(in)
		}
		if join, ok := n.Op.(*plan.Join); ok && join.Kind != plan.Single {
			n.Op = &plan.Join{Kind: join.Kind, Cond: join.Cond, BuildLeft: s.rows(n.In[0]) < s.rows(n.In[1])}
		}
	}
	for _, root := range o.plan.Roots {
		visit(root)
	}
}

// A joinTree is one way to join some tables. A table alone has no inputs.
type joinTree struct {
	tables      tableSet
	rows, cost  float64
	left, right *joinTree
	attached    *graphTable // of a table alone that is attached
	oneRow      bool
	product     bool // nothing connects its inputs
}

func (g *joinGraph) search() *joinTree {
	parts := make([]*joinTree, len(g.tables))
	for i := range g.tables {
		t := &g.tables[i]
		parts[i] = &joinTree{tables: 1 << i, rows: g.rows(t.node), oneRow: algebra.AtMostOneRow(t.node)}
		if t.attached != nil {
			parts[i].attached = t
		}
	}
	for len(parts) > 1 {
		if len(parts) <= exhaustive {
			if best := g.cheapest(parts); best != nil {
				return best
			}
		}
		parts = g.joinSmallest(parts)
	}
	return parts[0]
}

// cheapest tries every order of the parts that has no cross product. It returns nil if there is none.
func (g *joinGraph) cheapest(parts []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(parts))
	for i, part := range parts {
		best[1<<i] = part
	}
	for set := range best {
		for some := (set - 1) & set; some > set^some; some = (some - 1) & set {
			if a, b := best[set^some], best[some]; a != nil && b != nil {
				if tree, ok := g.join(a, b); ok && !tree.product && (best[set] == nil || tree.cost < best[set].cost) {
					best[set] = new(tree)
				}
			}
		}
	}
	return best[len(best)-1]
}

// joinSmallest joins the two parts that give the fewest rows, by a cross product only if it must.
func (g *joinGraph) joinSmallest(parts []*joinTree) []*joinTree {
	work := func(t *joinTree) float64 { return t.cost - t.left.cost - t.right.cost }
	var best *joinTree
	for i, a := range parts {
		for _, b := range parts[i+1:] {
			tree, ok := g.join(a, b)
			if ok && (best == nil || best.product && !tree.product || best.product == tree.product && work(&tree) < work(best)) {
				best = new(tree)
			}
		}
	}
	return append(slices.DeleteFunc(parts, func(part *joinTree) bool { return part.tables.within(best.tables) }), best)
}

// join weighs the join of two trees, and reports whether it is allowed.
func (g *joinGraph) join(a, b *joinTree) (joinTree, bool) {
	if a.attached != nil || b.attached == nil && a.rows < b.rows {
		a, b = b, a
	}
	tree := joinTree{tables: a.tables | b.tables, left: a, right: b}
	var hashed bool
	switch t := b.attached; {
	case t == nil:
		tree.rows, hashed = g.matches(a, b)
		tree.product = !hashed && !a.oneRow && !b.oneRow
	case a.attached != nil || !t.needs.within(a.tables):
		return tree, false
	default:
		tree.rows, hashed = a.rows*t.growth, t.hashed
	}
	for i := range g.conditions {
		if c := &g.conditions[i]; tree.tests(c) {
			tree.rows, tree.product = tree.rows*c.share, false
			hashed = hashed || b.attached == nil && c.splits(a.tables, b.tables)
		}
	}
	tree.rows = max(tree.rows, 1)
	work := a.rows * b.rows
	if hashed {
		work = max(a.rows, b.rows) + buildCost*min(a.rows, b.rows)
	}
	tree.cost = a.cost + b.cost + work + outputCost*tree.rows
	return tree, true
}

// matches guesses the pairs of rows that agree in the classes, and reports whether any class joins them.
// The parts of a key of several columns are not independent: together they have no more values than
// either side's table has rows.
func (g *joinGraph) matches(a, b *joinTree) (rows float64, hashed bool) {
	combinations, single, boundA, boundB := 1.0, 1.0, 1.0, 1.0
	for i := range g.classes {
		if c := &g.classes[i]; c.tables.meets(a.tables) && c.tables.meets(b.tables) {
			hashed, combinations, single = true, combinations*c.distinct, max(single, c.distinct)
			boundA, boundB = max(boundA, c.widest(a.tables).domain.size), max(boundB, c.widest(b.tables).domain.size)
		}
	}
	return a.rows * b.rows / max(single, min(combinations, boundA, boundB)), hashed
}

// tests reports whether t is the lowest tree at which a condition can be tested.
func (t *joinTree) tests(c *graphCondition) bool {
	return t.offers(c.tables) && (t.left == nil || !t.left.offers(c.tables) && !t.right.offers(c.tables))
}

// offers reports whether the final values of the tables' columns are known in t.
func (t *joinTree) offers(tables tableSet) bool { return t.attached == nil && tables.within(t.tables) }

func (c *graphCondition) splits(a, b tableSet) bool {
	x, y := c.sides[0], c.sides[1]
	return x != 0 && (x.within(a) && y.within(b) || x.within(b) && y.within(a))
}

func (g *joinGraph) build(t *joinTree) *plan.Node {
	var conditions []*expr.Expr
	for i := range g.conditions {
		if c := &g.conditions[i]; t.tests(c) {
			conditions = append(conditions, c.cond)
		}
	}
	if t.left == nil {
		return algebra.Filter(g.table(t.tables).node, conditions...)
	}
	left, right := g.build(t.left), g.build(t.right)
	if attached := t.right.attached; attached != nil {
		n := algebra.Join(attached.kind(), left, right, attached.conditions()...)
		n.Op.(*plan.Join).BuildLeft = attached.hashed && t.left.rows < t.right.rows
		if attached.kind() == plan.Mark {
			n.Out = append(n.Out, attached.mark())
		}
		n = algebra.Filter(n, conditions...)
		g.known[n] = t.rows
		return n
	}
	var keys []*expr.Expr
	for i := range g.classes {
		if c := &g.classes[i]; c.tables.meets(t.left.tables) && c.tables.meets(t.right.tables) {
			keys = append(keys, algebra.Test(expr.Equal, c.widest(t.left.tables).value, c.widest(t.right.tables).value))
		}
	}
	n := algebra.Join(plan.Inner, left, right, append(keys, conditions...)...)
	g.known[n] = t.rows
	return n
}
