package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// Every order of up to exhaustive tables is tried. More are first joined greedily, until greedyParts are left.
const exhaustive, greedyParts = 11, 9

// orderJoins chooses the order of joins, and for each the side that goes in the hash table.
func orderJoins(o *optimizer) {
	s := newEstimator(o)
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
			*n, s.counts[n] = *ordered, best.rows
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
	words       float64 // of a row
	left, right *joinTree
	buildLeft   bool        // only if the right is attached
	attached    *graphTable // of a table alone that is attached
	oneRow      bool
	whole       bool // no filter drops rows in it, so its keys are likely to be all that another table has
	product     bool // nothing connects its inputs

	// The keys of a later join filter the scan of spine, the table whose rows stream through the
	// tree, and so spare a share of avoidable, which is part of the cost.
	spine     tableSet
	avoidable float64
}

func (g *joinGraph) search() *joinTree {
	parts := make([]*joinTree, len(g.tables))
	for i := range g.tables {
		t := &g.tables[i]
		parts[i] = &joinTree{tables: 1 << i, spine: 1 << i, rows: g.rows(t.node), oneRow: algebra.AtMostOneRow(t.node)}
		parts[i].avoidable, parts[i].whole = g.avoidable(t.node), isWhole(t.node)
		parts[i].cost, parts[i].words = parts[i].avoidable, words(t.node.Out)-1 // a key is seldom passed on
		if t.attached != nil {
			parts[i].attached = t
		}
	}
	for len(parts) > 1 {
		if len(parts) <= greedyParts || len(parts) == len(g.tables) && len(parts) <= exhaustive {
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

// joinSmallest joins the two parts that add the least cost, by a cross product only if it must.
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

// join weighs the cheaper way to join two trees, and reports whether there is any.
func (g *joinGraph) join(a, b *joinTree) (joinTree, bool) {
	if a.attached != nil || b.attached == nil && a.rows < b.rows {
		a, b = b, a
	}
	if a.attached != nil || b.attached != nil && !b.attached.needs.within(a.tables) {
		return joinTree{}, false
	}
	tree := joinTree{tables: a.tables | b.tables, left: a, right: b, words: a.words + b.words}
	m := matching{pairing: newPairing(a.rows, b.rows), sides: [2]*joinTree{a, b}, hints: [2]hints{{1, 1}, {1, 1}}}
	if t := b.attached; t != nil {
		m.attach(t)
		if tree.rows = m.rows(t.kind()); t.kind() != plan.Left {
			tree.words = a.words
		}
		tree.rows *= g.conditionShare(&tree, nil)
	} else {
		for i := range g.classes {
			if c := &g.classes[i]; c.tables.meets(a.tables) && c.tables.meets(b.tables) {
				m.add([2]*member{c.poorest(a.tables), c.poorest(b.tables)}, [2]*member{c.key(a), c.key(b)})
			}
		}
		m.residual = g.conditionShare(&tree, &m)
		tree.whole = a.whole && b.whole && !m.tested
		tree.rows, tree.product = m.matches(), m.keys == 0 && !m.tested && !a.oneRow && !b.oneRow
	}
	tree.rows = min(max(tree.rows, 1), mostRows)
	m.probeWith(0, &tree)
	swapped := tree
	if m.probeWith(1, &swapped); m.keys == 0 || tree.cost <= swapped.cost {
		return tree, true
	}
	if swapped.buildLeft = b.attached != nil; !swapped.buildLeft {
		swapped.left, swapped.right = b, a
	}
	return swapped, true
}

// conditionShare returns the share of rows that pass the conditions that t tests. It gives m, unless
// that is nil, those that can be its keys.
func (g *joinGraph) conditionShare(t *joinTree, m *matching) float64 {
	share := 1.0
	for i := range g.conditions {
		c := &g.conditions[i]
		if !t.tests(c) {
			continue
		}
		if m != nil {
			m.tested = true
			if sides, splits := c.splits(t.left.tables, t.right.tables); splits {
				m.add(sides, sides)
				continue
			}
		}
		share *= c.share
	}
	return share
}

// A matching is a pairing of two trees.
type matching struct {
	pairing
	sides  [2]*joinTree
	hints  [2]hints
	tested bool // a condition connects the sides
}

// hints is the share of a side's rows that would reach a join if it probed, and the share that its spine would yield.
type hints struct{ rows, spine float64 }

// add takes in an equality, given the members that tell each side's values and those that are its keys.
func (m *matching) add(values, keys [2]*member) {
	for side, found := range m.addKey(&values[0].profile, &values[1].profile, isInteger(keys[0].value)) {
		m.tableRows[side] = max(m.tableRows[side], keys[side].tableRows)
		if keys[side].hinted && !m.sides[1-side].whole {
			m.hints[side].rows *= found
			if keys[side].table == m.sides[side].spine {
				m.hints[side].spine *= found
			}
		}
	}
}

func (m *matching) attach(t *graphTable) {
	m.residual = t.residual
	for _, key := range t.keys {
		m.add(key, key)
	}
	if t.kind() != plan.Semi {
		m.hints[0] = hints{1, 1} // the rows without a match are wanted
	}
}

// probeWith sets the cost of the tree in which the given side probes.
func (m *matching) probeWith(side int, t *joinTree) {
	probe, build, hints := m.sides[side], m.sides[1-side], m.hints[side]
	perBuilt, perProbe := m.hashing(build.words)
	if m.keys == 0 {
		perProbe = build.rows * pairCost
	}
	spared := probe.avoidable * (1 - hints.spine) * hintTrust
	streaming := probe.rows*hints.rows*perProbe + t.rows*(pairCost+copyCost*t.words)
	if hints.rows < 1 {
		streaming += probe.rows * hintCost
	}
	t.cost = probe.cost - spared + build.cost + build.rows*perBuilt + streaming
	t.spine, t.avoidable = probe.spine, probe.avoidable-spared+streaming
}

// tests reports whether t is the lowest tree at which a condition can be tested.
func (t *joinTree) tests(c *graphCondition) bool {
	return t.offers(c.tables) && (t.left == nil || !t.left.offers(c.tables) && !t.right.offers(c.tables))
}

// offers reports whether the final values of the tables' columns are known in t.
func (t *joinTree) offers(tables tableSet) bool { return t.attached == nil && tables.within(t.tables) }

// splits returns the sides of an equality in the order of a and b, if one lies in each.
func (c *graphCondition) splits(a, b tableSet) ([2]*member, bool) {
	x, y := c.sides[0], c.sides[1]
	if x != nil && !x.table.within(a) {
		x, y = y, x
	}
	return [2]*member{x, y}, x != nil && x.table.within(a) && y.table.within(b)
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
		n.Op.(*plan.Join).BuildLeft = t.buildLeft
		if attached.kind() == plan.Mark {
			n.Out = append(n.Out, attached.mark())
		}
		n = algebra.Filter(n, conditions...)
		g.counts[n] = t.rows
		return n
	}
	var keys []*expr.Expr
	for i := range g.classes {
		if c := &g.classes[i]; c.tables.meets(t.left.tables) && c.tables.meets(t.right.tables) {
			keys = append(keys, algebra.Test(expr.Equal, c.key(t.left).value, c.key(t.right).value))
		}
	}
	n := algebra.Join(plan.Inner, left, right, append(keys, conditions...)...)
	g.counts[n] = t.rows
	return n
}
