package yarn

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A fragment is an unfinished stage: a tree that its map tasks run, or after a shuffle its reducers.
type fragment struct {
	node   *plan.Node
	leaves []*plan.Node // before a shuffle: those whose splits make the tasks
	single bool         // one task has all the rows

	// After a shuffle.
	mappers    []*mapper
	receivers  []*plan.Node // parallel to mappers
	slots      []slot       // nil if nothing is known of which reducer has a row
	spreadable []*mapper    // see stage
}

func leaf(n *plan.Node) *fragment { return &fragment{node: n, leaves: []*plan.Node{n}} }

func (f *fragment) reduces() bool { return len(f.mappers) > 0 }

// add puts an operator on top of the tree.
func (f *fragment) add(op plan.Op, out []*expr.Expr) *fragment {
	f.slots = carry(f.slots, op, f.node.Out, out)
	f.node = algebra.Node(op, out, f.node)
	return f
}

// pinner returns a function that has f compute a volatile expression as a column, so that it has one
// value on both sides of a shuffle, and returns the column. It returns any other expression as it is.
func (p *planner) pinner(f *fragment) func(*expr.Expr) *expr.Expr {
	return func(e *expr.Expr) *expr.Expr {
		if builtin.Deterministic(e) {
			return e
		}
		column := p.columns.NewColumn(algebra.NameOf(e), e.Type)
		f.add(&plan.Project{Exprs: append(slices.Clip(f.node.Out), e)}, append(slices.Clip(f.node.Out), column))
		return column
	}
}

// mapped returns the rows of f in map tasks, which costs a job if they are in reducers.
func (p *planner) mapped(f *fragment) *fragment {
	if f.reduces() {
		return leaf(p.store(f))
	}
	return f
}

// shuffle returns reducers, of which one has all the rows of f that agree in keys.
func (p *planner) shuffle(f *fragment, keys []*expr.Expr) *fragment {
	keys = algebra.Map(keys, p.pinner(f))
	if !f.reduces() && !f.single && draws(f.node) {
		// Reducers may take their rows from different attempts at one map task, which must agree.
		f = leaf(p.store(f))
	}
	f = p.send(f, keys)
	for _, key := range keys {
		f.slots = append(f.slots, slot{{value: key}})
	}
	return f
}

// gather returns one task that has all the rows of f, in the order of f's tasks.
func (p *planner) gather(f *fragment) *fragment {
	if !f.single {
		f = p.send(f, nil)
		f.single = true
	}
	return f
}

func (p *planner) send(f *fragment, keys []*expr.Expr) *fragment {
	f = p.mapped(f)
	receiver := algebra.Node(&plan.Receive{}, f.node.Out)
	m := &mapper{root: algebra.Node(&plan.Send{Keys: keys}, nil, f.node), leaves: f.leaves}
	return &fragment{node: receiver, mappers: []*mapper{m}, receivers: []*plan.Node{receiver}}
}

// store ends f as a stage, and returns a new node that reads its rows.
func (p *planner) store(f *fragment) *plan.Node {
	if storedBy(f.node) > 0 {
		return f.node
	}
	number := len(p.stages) + 1
	p.finish(f, &plan.Store{Stage: number})
	return algebra.Node(&plan.Receive{Stage: number}, f.node.Out)
}

// finish ends f as a stage whose rows go to a Store or a Write.
func (p *planner) finish(f *fragment, last plan.Op) *stage {
	root := algebra.Node(last, nil, f.node)
	s := &stage{number: len(p.stages) + 1, mappers: []*mapper{{root: root, leaves: f.leaves}}}
	if f.reduces() {
		s.mappers, s.reducer, s.single, s.spreadable = nil, root, f.single, f.spreadable
		// Hadoop sorts a reducer's input by tag, so with tags in order of use nothing has to wait on disk.
		inOrderOfUse(root, func(n *plan.Node) {
			if at := slices.Index(f.receivers, n); at >= 0 {
				m := f.mappers[at]
				s.mappers = append(s.mappers, m)
				n.Op.(*plan.Receive).Tag, m.root.Op.(*plan.Send).Tag = len(s.mappers), len(s.mappers)
			}
		})
	}
	p.stages = append(p.stages, s)
	return s
}

func inOrderOfUse(n *plan.Node, visit func(*plan.Node)) {
	inputs := n.In
	if join, ok := n.Op.(*plan.Join); ok {
		build, probe := join.Sides(n)
		inputs = []*plan.Node{build, probe}
	}
	for _, in := range inputs {
		inOrderOfUse(in, visit)
	}
	visit(n)
}

// fetch returns the tree by which the client gets the rows of f. The client takes the place of a
// job that would only pass stored rows on, or pass them to one reducer.
func (p *planner) fetch(f *fragment) *plan.Node {
	switch {
	case !f.reduces() && onlyPassesOn(f.node):
	case f.reduces() && f.single && !slices.ContainsFunc(f.mappers, func(m *mapper) bool { return !onlyPassesOn(m.root.In[0]) }):
		for i, receiver := range f.receivers {
			*receiver = *f.mappers[i].root.In[0]
		}
	default:
		return p.store(f)
	}
	return f.node
}

func onlyPassesOn(tree *plan.Node) bool {
	return !slices.ContainsFunc(nodesOf(tree), func(n *plan.Node) bool {
		switch op := n.Op.(type) {
		case *plan.Receive, *plan.Union:
			return false
		case *plan.Project:
			return slices.ContainsFunc(op.Exprs, func(e *expr.Expr) bool { return e.Kind == expr.KindCall })
		}
		return true
	})
}

// draws reports whether a tree evaluates a volatile expression.
func draws(tree *plan.Node) bool { return slices.ContainsFunc(nodesOf(tree), isVolatile) }

func isVolatile(n *plan.Node) bool {
	op := n.Op
	if combine, ok := op.(*plan.Combine); ok {
		op = &combine.Aggregate
	}
	return slices.ContainsFunc(algebra.Exprs(op), func(e *expr.Expr) bool { return !builtin.Deterministic(e) })
}

// repeatable reports whether each task that runs a tree on the same rows gets the same from it.
func repeatable(tree *plan.Node) bool {
	return !slices.ContainsFunc(nodesOf(tree), func(n *plan.Node) bool {
		switch op := n.Op.(type) {
		case *plan.Transform, *plan.Window: // a window may number its ties in any order
			return true
		case *plan.Merge:
			return len(op.Aggregate.Always) > 0
		}
		return isVolatile(n)
	})
}
