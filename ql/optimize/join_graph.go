package optimize

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A tableSet is a set of the tables of a joinGraph, one bit each.
type tableSet uint64

const maxGraphTables = 64

func (s tableSet) within(t tableSet) bool { return s&^t == 0 }
func (s tableSet) meets(t tableSet) bool  { return s&t != 0 }

// A joinGraph is a tree of joins, taken apart into what can be put together in another order.
type joinGraph struct {
	*estimator
	tables     []graphTable
	joins      int
	tableOf    map[expr.ColumnID]tableSet
	conditions []graphCondition
	classes    []class
}

// A graphTable is an input of the joins. One on the right of a Left, Semi, Anti or Mark join is
// attached: it stays there, but that join can come at any time after the tables that it needs.
type graphTable struct {
	node     *plan.Node
	attached *plan.Node // that join, or nil
	needs    tableSet
	keys     [][2]*member // of that join, on its left and on its right
	residual float64      // the share of pairs that pass its other conditions
}

// A graphCondition is a condition of the inner joins that is in no class.
type graphCondition struct {
	cond   *expr.Expr
	tables tableSet
	sides  [2]*member // of an equality
	share  float64
}

// A class is expressions, each over one table, that the conditions make equal.
type class struct {
	members []*member // once settled, the poorest first
	tables  tableSet
}

// A member is one side of an equality.
type member struct {
	profile
	value  *expr.Expr
	table  tableSet
	hinted bool
}

// reorderable reports whether n is a join that can be part of a graph, or a filter over one.
func (o *optimizer) reorderable(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Filter:
		return !o.shared(n.In[0]) && o.reorderable(n.In[0]) && safe(op.Cond)
	case *plan.Join:
		return op.Kind != plan.Full && op.Kind != plan.Single && op.Kind != plan.Right && (op.Cond == nil || safe(op.Cond))
	}
	return false
}

// gather adds the tables under a reorderable node, and returns the conditions of its inner joins.
func (g *joinGraph) gather(n *plan.Node) []*expr.Expr {
	if filter, ok := n.Op.(*plan.Filter); ok {
		return append(g.gather(n.In[0]), expr.Conjuncts(filter.Cond)...)
	}
	g.joins++
	op := n.Op.(*plan.Join)
	conditions := g.gatherInput(n.In[0])
	if op.Kind == plan.Inner {
		return slices.Concat(conditions, g.gatherInput(n.In[1]), expr.Conjuncts(op.Cond))
	}
	g.add(graphTable{node: n.In[1], attached: n})
	return conditions
}

func (g *joinGraph) gatherInput(n *plan.Node) []*expr.Expr {
	if g.joins+1 < maxGraphTables && !g.shared(n) && g.reorderable(n) {
		return g.gather(n)
	}
	g.add(graphTable{node: n})
	return nil
}

func (g *joinGraph) add(t graphTable) {
	bit := tableSet(1) << len(g.tables)
	g.tables = append(g.tables, t)
	if t.attached == nil || t.kind() == plan.Left {
		for _, column := range t.node.Out {
			g.tableOf[column.ID] = bit
		}
	} else if t.kind() == plan.Mark {
		g.tableOf[t.mark().ID] = bit
	}
}

func (t *graphTable) kind() plan.JoinKind { return t.attached.Op.(*plan.Join).Kind }
func (t *graphTable) mark() *expr.Expr    { return t.attached.Out[len(t.attached.Out)-1] }

func (t *graphTable) conditions() []*expr.Expr {
	return expr.Conjuncts(t.attached.Op.(*plan.Join).Cond)
}

func (g *joinGraph) tablesOf(exprs ...*expr.Expr) (tables tableSet) {
	for _, column := range expr.Columns(exprs...) {
		tables |= g.tableOf[column.ID]
	}
	return tables
}

// table returns the first table of a set.
func (g *joinGraph) table(s tableSet) *graphTable { return &g.tables[bits.TrailingZeros64(uint64(s))] }

// isPlain reports whether a set is one table, and not an attached one.
func (g *joinGraph) isPlain(s tableSet) bool {
	return bits.OnesCount64(uint64(s)) == 1 && g.table(s).attached == nil
}

// rowsOf returns the combinations of the rows of some tables.
func (g *joinGraph) rowsOf(tables tableSet) *rowSet {
	var nodes []*plan.Node
	for ; tables != 0; tables &= tables - 1 {
		nodes = append(nodes, g.table(tables).node)
	}
	return g.over(nodes...)
}

func (g *joinGraph) newMember(e *expr.Expr, tables tableSet) *member {
	return &member{g.rowsOf(tables).profile(e), e, tables, g.hinted(g.table(tables).node, e)}
}

// connect sorts the conditions into classes and the rest, and weighs them and the attached tables.
func (g *joinGraph) connect(conditions []*expr.Expr) {
	for _, cond := range conditions {
		c := graphCondition{cond: cond, tables: g.tablesOf(cond)}
		if c.tables == 0 {
			c.tables = math.MaxUint64 >> (maxGraphTables - len(g.tables))
		}
		if cond.Is(expr.Equal) || cond.Is(expr.NullSafe) {
			x, y := cond.Args[0], cond.Args[1]
			if a, b := g.tablesOf(x), g.tablesOf(y); a != 0 && b != 0 && !a.meets(b) && x.Type.Equal(y.Type) {
				if c.sides = [2]*member{g.newMember(x, a), g.newMember(y, b)}; cond.Is(expr.Equal) && g.isPlain(a) && g.isPlain(b) {
					g.equate(c.sides[:]...)
					continue
				}
			}
		}
		c.share = g.rowsOf(c.tables).assume(cond)
		g.conditions = append(g.conditions, c)
	}
	for i := range g.classes {
		g.settle(&g.classes[i])
	}
	for i := range g.tables {
		if g.tables[i].attached != nil {
			g.weighAttached(&g.tables[i], 1<<i)
		}
	}
}

// equate puts two members into one class.
func (g *joinGraph) equate(pair ...*member) {
	var merged class
	for _, m := range pair {
		has := func(c class) bool {
			return c.tables.meets(m.table) && slices.ContainsFunc(c.members, func(other *member) bool { return other.value.Same(m.value) })
		}
		if i := slices.IndexFunc(g.classes, has); i >= 0 {
			merged.members, merged.tables = append(merged.members, g.classes[i].members...), merged.tables|g.classes[i].tables
			g.classes = slices.Delete(g.classes, i, i+1)
		} else if !has(merged) {
			merged.members, merged.tables = append(merged.members, m), merged.tables|m.table
		}
	}
	g.classes = append(g.classes, merged)
}

// settle orders a class. Two members over one table become a condition on that table,
// since a join equates only one member from each side.
func (g *joinGraph) settle(c *class) {
	slices.SortStableFunc(c.members, func(a, b *member) int { return cmp.Compare(a.Distinct, b.Distinct) })
	first := map[tableSet]*expr.Expr{}
	for _, m := range c.members {
		if other := first[m.table]; other != nil {
			g.conditions = append(g.conditions, graphCondition{cond: algebra.Test(expr.Equal, other, m.value), tables: m.table, share: equalShare})
		} else {
			first[m.table] = m.value
		}
	}
}

func (g *joinGraph) weighAttached(t *graphTable, self tableSet) {
	onRight := algebra.SetOf(t.node.Out...)
	_, outside := algebra.Split(expr.Columns(t.conditions()...), onRight.Has)
	t.needs, t.residual = g.tablesOf(outside...)&^self, 1
	for _, cond := range t.conditions() {
		if key, ok := joinKey(cond, onRight); ok && g.tablesOf(key.Left) != 0 {
			t.keys = append(t.keys, [2]*member{g.newMember(key.Left, g.tablesOf(key.Left)), g.newMember(key.Right, self)})
		} else {
			t.residual *= g.rowsOf(t.needs | self).assume(cond)
		}
	}
}

// poorest returns the member among the tables that has the fewest values. The others have only those, once joined to it.
func (c *class) poorest(tables tableSet) *member {
	for _, m := range c.members {
		if m.table.within(tables) {
			return m
		}
	}
	return nil
}

// key returns the member to join a tree by: that of the table whose rows stream through it, or else
// that of the largest. The join can then filter that table's scan.
func (c *class) key(t *joinTree) (best *member) {
	for _, m := range c.members {
		if m.table == t.spine {
			return m
		}
		if m.table.within(t.tables) && (best == nil || m.tableRows > best.tableRows) {
			best = m
		}
	}
	return best
}
