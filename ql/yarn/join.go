package yarn

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// The sides of a join, as positions among its inputs.
const left, right, neither = 0, 1, -1

// mayCopy reports whether several tasks may each have the same row of a side: the join yields it only with a partner.
func mayCopy(kind plan.JoinKind, side int) bool {
	if side == left {
		return kind == plan.Inner || kind == plan.Right
	}
	return kind != plan.Right && kind != plan.Full
}

func keysOf(op *plan.Join, side int) []*expr.Expr {
	return algebra.Map(op.Keys, func(key plan.JoinKey) *expr.Expr { return [2]*expr.Expr{key.Left, key.Right}[side] })
}

// join takes a join, or a projection of one.
func (p *planner) join(n *plan.Node) *fragment {
	op, ok := n.Op.(*plan.Join)
	if !ok {
		return p.compute(n)
	}
	if side := p.broadcastSide(n, op); side != neither {
		return p.broadcastJoin(n, op, side)
	}
	return p.shuffleJoin(n, op)
}

// broadcastSide chooses the side that each task gets whole. A join without keys has no other way to use many tasks.
func (p *planner) broadcastSide(n *plan.Node, op *plan.Join) int {
	sides := []int{right, left}
	if op.BuildLeft {
		sides = []int{left, right}
	}
	sides = slices.DeleteFunc(sides, func(side int) bool {
		return !mayCopy(op.Kind, side) || len(op.Keys) > 0 && !p.small(n.In[side])
	})
	if len(sides) == 0 {
		return neither
	}
	first, last := p.sizeOf(n.In[sides[0]]), p.sizeOf(n.In[sides[len(sides)-1]])
	if last.hinted && !first.hinted || !p.small(n.In[sides[0]]) && last.yields < first.yields {
		return sides[len(sides)-1]
	}
	return sides[0]
}

func (p *planner) broadcastJoin(n *plan.Node, op *plan.Join, side int) *fragment {
	join, inputs := *op, make([]*plan.Node, 2)
	if !p.small(n.In[1-side]) {
		join.BuildLeft = side == left
	}
	inputs[side] = p.whole(n.In[side])
	f := p.fragment(n.In[1-side])
	inputs[1-side] = f.node
	if op.Kind == plan.Inner {
		others := keysOf(op, side)
		for k, key := range keysOf(op, 1-side) {
			for i, s := range f.slots {
				if at := slices.IndexFunc(s, func(m member) bool { return m.value.Same(key) }); at >= 0 && builtin.Deterministic(others[k]) {
					f.slots[i] = append(s, member{others[k], s[at].stray})
				}
			}
		}
	}
	f.add(&join, n.Out).node.In = inputs
	return f
}

func (p *planner) shuffleJoin(n *plan.Node, op *plan.Join) *fragment {
	sides, join := [2]*fragment{p.fragment(n.In[left]), p.fragment(n.In[right])}, *op
	join.Keys = algebra.Map(op.Keys, func(key plan.JoinKey) plan.JoinKey {
		key.Left, key.Right = p.pinner(sides[left])(key.Left), p.pinner(sides[right])(key.Right)
		return key
	})
	if len(op.Keys) == 0 || sides[left].single && sides[right].single {
		for side, f := range sides {
			if !f.reduces() || !f.single {
				sides[side] = p.send(f, nil)
			}
		}
		f := fuse(&join, sides, n.Out)
		f.single, f.slots, f.spreadable = true, nil, nil
		return f
	}
	ignoresNull := algebra.Map(op.Keys, func(key plan.JoinKey) bool { return !key.NullSafe })
	matched := [2][]int{sides[left].match(keysOf(&join, left), ignoresNull), sides[right].match(keysOf(&join, right), ignoresNull)}
	// The shuffle that a side has been through is kept; of two that differ, that of the larger side.
	positions := matched[left]
	if positions == nil || matched[right] != nil && p.sizeOf(n.In[right]).yields > p.sizeOf(n.In[left]).yields {
		positions = matched[right]
	}
	for side, f := range sides {
		keys := keysOf(&join, side)
		if positions != nil && slices.Equal(matched[side], positions) {
			continue
		} else if positions != nil {
			keys = algebra.Map(positions, func(k int) *expr.Expr { return keys[k] })
		}
		sides[side] = p.shuffle(f, keys)
		sides[side].spreadable = sides[side].mappers
	}
	return fuse(&join, sides, n.Out)
}

// fuse joins two fragments that have been shuffled alike, in the reducers of one job.
func fuse(op *plan.Join, sides [2]*fragment, out []*expr.Expr) *fragment {
	f := &fragment{}
	for side, input := range sides {
		f.mappers, f.receivers = append(f.mappers, input.mappers...), append(f.receivers, input.receivers...)
		if mayCopy(op.Kind, 1-side) && repeatable(sides[1-side].node) {
			f.spreadable = append(f.spreadable, input.spreadable...)
		}
	}
	for i := range min(len(sides[left].slots), len(sides[right].slots)) {
		l, r := sides[left].slots[i], sides[right].slots[i]
		if op.Kind == plan.Right || op.Kind == plan.Full {
			l = l.padded()
		}
		if op.Kind != plan.Inner && op.Kind != plan.Right {
			r = r.padded()
		}
		f.slots = append(f.slots, slices.Concat(l, r))
	}
	f.node = sides[left].node
	f.add(op, out).node.In = []*plan.Node{sides[left].node, sides[right].node}
	return f
}

// orderByKey returns n with the chain of joins down its left side in an order that has those on the
// same key in a row, so that they share a shuffle.
func (p *planner) orderByKey(n *plan.Node) *plan.Node {
	if p.ordered[n] {
		return n
	}
	var chain []*plan.Node // from the bottom
	base := n
	for ; base == n || p.parents[base] < 2; base = base.In[0] {
		if commutes(base) {
			chain, p.ordered[base] = append(chain, base), true
		} else if project, ok := base.Op.(*plan.Project); !ok || !slices.EqualFunc(project.Exprs, base.Out, algebra.SameColumn) {
			break
		}
	}
	slices.Reverse(chain)
	order := p.keyOrder(base, slices.Clone(chain))
	if slices.Equal(order, chain) {
		return n
	}
	return algebra.Keep(p.rejoin(base, order, n.Out), n.Out)
}

// commutes reports whether n is a join that gives the same rows wherever it stands in a chain, once
// the columns that it uses are there: each left row decides alone what becomes of it.
func commutes(n *plan.Node) bool {
	op, ok := n.Op.(*plan.Join)
	unsafe := func(e *expr.Expr) bool { return !builtin.Deterministic(e) || algebra.CanFail(e) }
	return ok && mayCopy(op.Kind, right) && op.Kind != plan.Single && !slices.ContainsFunc(algebra.Exprs(op), unsafe)
}

// added returns the columns of a join that do not come from its left input.
func added(join *plan.Node) []*expr.Expr {
	_, columns := algebra.Split(join.Out, algebra.SetOf(join.In[left].Out...).Has)
	return columns
}

// keyOrder follows each join that needs a shuffle with those that can use it too.
func (p *planner) keyOrder(base *plan.Node, waiting []*plan.Node) (order []*plan.Node) {
	available := algebra.SetOf(base.Out...)
	var shuffled []*expr.Expr
	shares := func(n *plan.Node) bool {
		op := n.Op.(*plan.Join)
		keys, own := keysOf(op, left), algebra.SetOf(n.In[right].Out...)
		missing := func(column *expr.Expr) bool { return !available.Has(column) && !own.Has(column) }
		return len(shuffled) > 0 && !p.small(n.In[right]) && !slices.ContainsFunc(expr.Columns(algebra.Exprs(op)...), missing) &&
			!slices.ContainsFunc(shuffled, func(key *expr.Expr) bool { return !slices.ContainsFunc(keys, key.Same) })
	}
	for len(waiting) > 0 {
		at := slices.IndexFunc(waiting, shares)
		if at < 0 {
			if at = 0; !p.small(waiting[0].In[right]) {
				shuffled = keysOf(waiting[0].Op.(*plan.Join), left)
			}
		}
		available.Add(added(waiting[at])...)
		order = append(order, waiting[at])
		waiting = slices.Delete(waiting, at, at+1)
	}
	return order
}

// rejoin makes the joins anew, in the given order, each with only the columns that later ones or the result need.
func (p *planner) rejoin(base *plan.Node, order []*plan.Node, result []*expr.Expr) *plan.Node {
	lastUse := map[expr.ColumnID]int{}
	for i, n := range order {
		for _, column := range expr.Columns(algebra.Exprs(n.Op)...) {
			lastUse[column.ID] = i
		}
	}
	for _, column := range result {
		lastUse[column.ID] = len(order)
	}
	for i, n := range order {
		out, _ := algebra.Split(base.Out, func(column *expr.Expr) bool { return lastUse[column.ID] > i })
		base = algebra.Node(n.Op, append(out, added(n)...), base, n.In[right])
		p.ordered[base] = true
	}
	return base
}
