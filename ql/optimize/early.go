package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// groupEarly groups an input of the joins under an aggregate first, where that leaves the joins and the
// aggregate far fewer rows.
func groupEarly(o *optimizer) error {
	s := newEstimator(o)
	for _, n := range o.nodes() {
		if op, ok := n.Op.(*plan.Aggregate); ok && op.Always == nil {
			if err := s.groupEarly(n, op); err != nil {
				return err
			}
		}
	}
	return nil
}

// belowProjections returns the first node under n that is no projection, and op as if it took that as its input.
func (o *optimizer) belowProjections(n *plan.Node, op *plan.Aggregate) (*plan.Node, *plan.Aggregate) {
	below := n.In[0]
	for ; !o.shared(below); below = below.In[0] {
		project, ok := below.Op.(*plan.Project)
		if !ok {
			break
		}
		definitions := algebra.Define(below.Out, project.Exprs)
		if _, ok := compose(algebra.Exprs(op), definitions); !ok {
			break
		}
		op = algebra.MapExprs(op, definitions.Substitute).(*plan.Aggregate)
	}
	return below, op
}

// A site is a node under an aggregate whose rows could be grouped.
type site struct {
	node   *plan.Node
	above  *site        // the site of its parent; nil for the aggregate's input
	uses   []*expr.Expr // what the nodes above it evaluate, apart from the calls
	padded bool         // an outer join above may put NULLs in place of its rows
	perRow float64      // what a row of it costs above
	share  float64      // of its rows, those that its scans yield when the joins above filter them
	kept   float64      // the rows that reach the aggregate for each of those
}

// An earlyGrouping is the choice of a site.
type earlyGrouping struct {
	*estimator
	upper  *stepwise
	best   *site
	saving float64
}

// orderedRows is how many rows are added in order by a sum of floats, which grouping early would upset.
const orderedRows = 1 << 16

func (s *estimator) groupEarly(n *plan.Node, original *plan.Aggregate) error {
	below, op := s.belowProjections(n, original)
	if !s.passesGroups(below) || !slices.ContainsFunc(s.spine(below), isJoin) || !allSafe(op.Keys) {
		return nil
	}
	// A call that ignores repeats stays as it is, and its arguments are keys of the early groups.
	kept, divided := algebra.Split(op.Calls, ignoresRepeats)
	g := earlyGrouping{estimator: s, upper: s.inSteps(divided)}
	if g.upper == nil || s.rows(below) < 2*orderedRows && slices.ContainsFunc(g.upper.calls.Exprs, sumsFloats) {
		return nil
	}
	uses := algebra.Exprs(&plan.Aggregate{Keys: op.Keys, Calls: kept})
	g.search(&site{node: below, uses: uses, perRow: s.own(n) / s.rows(below), share: 1, kept: 1})
	if g.best == nil {
		return nil
	}
	lower, keys, states := g.divide(g.best)
	groups := lower.first(g.best.node, keys)
	joined := algebra.Node(&plan.Project{Exprs: groups.Out}, slices.Concat(keys, lower.states), groups)
	for at := g.best; at.above != nil; at = at.above {
		joined = withInput(at.above.node, at.node, joined, lower.states)
	}
	step, err := g.upper.next(joined, op.Keys, states, kept...)
	if err != nil {
		return err
	}
	exprs := g.upper.finish(step, step.Out[:len(op.Keys)]).Exprs
	counts := step.Out[len(op.Keys):]
	for i, call := range op.Calls {
		if ignoresRepeats(call) {
			exprs, counts = slices.Insert(exprs, len(op.Keys)+i, counts[0]), counts[1:]
		}
	}
	n.Op, n.In = &plan.Project{Exprs: exprs}, []*plan.Node{step}
	return nil
}

func ignoresRepeats(call plan.AggregateCall) bool {
	return call.Distinct && call.Call.Is("count") && safe(call.Call)
}

func sumsFloats(call *expr.Expr) bool { return call.Is("sum") && call.Type.IsFloating() }

func isJoin(n *plan.Node) bool {
	_, ok := n.Op.(*plan.Join)
	return ok
}

// passesGroups reports whether n may take, in place of equal rows of an input, one that stands for them all.
func (o *optimizer) passesGroups(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Join:
		if op.Kind != plan.Inner && op.Kind != plan.Left && op.Kind != plan.Semi && op.Kind != plan.Anti {
			return false
		}
	case *plan.Filter:
	default:
		if !onlyPasses(n) {
			return false
		}
	}
	return !o.shared(n) && allSafe(algebra.Exprs(n.Op))
}

// spine lists n and its first inputs, as far as they pass groups.
func (o *optimizer) spine(n *plan.Node) (nodes []*plan.Node) {
	for ; o.passesGroups(n); n = n.In[0] {
		nodes = append(nodes, n)
	}
	return nodes
}

func (g *earlyGrouping) search(at *site) {
	n := at.node
	if at.above != nil && isJoin(at.above.node) {
		g.weigh(at)
	}
	if !g.passesGroups(n) {
		return
	}
	join, joins := n.Op.(*plan.Join)
	for side, in := range n.In {
		below := *at
		below.node, below.above = in, at
		if !onlyPasses(n) {
			below.uses = slices.Concat(at.uses, algebra.Exprs(n.Op))
		}
		if joins && side == 1 && !algebra.YieldsRight(join.Kind) {
			continue
		}
		if joins {
			g.through(&below, join, side)
		} else {
			below.kept *= g.rows(n) / g.rows(in)
		}
		g.search(&below)
	}
}

// through adjusts a copy of a join's site to one of its inputs.
func (g *earlyGrouping) through(at *site, join *plan.Join, side int) {
	n := at.above.node
	passing := g.rows(n) / g.rows(at.node)
	pairing, probes := g.pairing(n, join), join.BuildLeft == (side == 1)
	built, probed := pairing.hashing(words(at.node.Out))
	at.padded = at.padded || join.Kind == plan.Left && side == 1
	hinted := probes && slices.ContainsFunc(join.Keys, func(key plan.JoinKey) bool {
		return g.hinted(at.node, [2]*expr.Expr{key.Left, key.Right}[side])
	})
	if hinted && passing < 1 && (side == 1 || join.Kind == plan.Inner || join.Kind == plan.Semi) {
		at.share *= passing
	} else {
		at.kept *= passing
	}
	if at.perRow += g.own(n) / g.rows(n); probes {
		at.perRow += probed
	} else {
		at.perRow += built
	}
}

func (g *earlyGrouping) weigh(at *site) {
	lower, keys, _ := g.divide(at)
	if lower == nil {
		return
	}
	rows, groups := g.rows(at.node)*at.share, g.groups(at.node, keys)*at.share
	cost := groupingCost(rows, groups, keys, lower.calls.Exprs)
	const margin = 1.2
	if saving := (rows-groups)*at.kept*at.perRow - margin*cost; saving > g.saving && 2*groups < rows {
		g.best, g.saving = at, saving
	}
}

// divide returns the calls and the keys by which to group a site, and over their results a value for
// each of the upper calls to take in. The calls are nil if there is no such way.
func (g *earlyGrouping) divide(at *site) (lower *stepwise, keys, states []*expr.Expr) {
	d := division{lower: g.inSteps(nil), own: algebra.SetOf(at.node.Out...), padded: at.padded}
	keys, _ = algebra.Split(expr.Columns(at.uses...), d.own.Has)
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key *expr.Expr) bool { return !isExact(key) }) {
		return nil, nil, nil
	}
	for _, call := range g.upper.calls.Exprs {
		state := d.state(call, call.Args)
		if state == nil || !state.Type.Equal(call.Type) {
			return nil, nil, nil
		}
		states = append(states, state)
	}
	return d.lower, keys, states
}

// isExact reports whether no expression can tell two equal values of e apart.
func isExact(e *expr.Expr) bool { return !e.Type.IsFloating() && !e.Type.IsNested() }

// A division splits calls into what can be computed from the rows of a site, and the rest.
type division struct {
	lower  *stepwise
	own    algebra.Set
	padded bool
}

// state returns what call would give, with the given arguments, for the rows that a group of the site
// stands for. It returns nil if the group cannot tell.
func (d *division) state(call *expr.Expr, args []*expr.Expr) *expr.Expr {
	if len(args) == 0 {
		count := d.lower.state(call.Name)
		return expr.Call(expr.Coalesce, count.Type, count, algebra.Integer(count.Type, 1)) // a padded row counts
	}
	switch x := args[0]; {
	case len(args) > 1:
	case isNull(x):
		return algebra.Null(call.Type)
	case (call.Is("min") || call.Is("max")) && !d.own.Touches(x):
		return x
	case d.own.Covers(x) && (!d.padded || becomesNull(x, d.own.Has)):
		return d.lower.state(call.Name, x)
	case x.Is(expr.Case):
		return d.branches(call, x)
	}
	return nil
}

// branches serves a CASE that the other tables decide: all the rows of a group take one branch.
func (d *division) branches(call, choice *expr.Expr) *expr.Expr {
	args := slices.Clone(choice.Args)
	for i, arg := range args {
		if i%2 == 0 && i < len(args)-1 {
			if d.own.Touches(arg) {
				return nil
			}
		} else if args[i] = d.state(call, []*expr.Expr{arg.To(choice.Type)}); args[i] == nil || !args[i].Type.Equal(call.Type) {
			return nil
		}
	}
	return expr.Call(expr.Case, call.Type, args...)
}

// withInput returns n with groups in place of one input. It yields their states instead of the columns that they lack.
func withInput(n, old, groups *plan.Node, states []*expr.Expr) *plan.Node {
	before, after := algebra.SetOf(old.Out...), algebra.SetOf(groups.Out...)
	out := slices.DeleteFunc(slices.Clone(n.Out), func(column *expr.Expr) bool { return before.Has(column) && !after.Has(column) })
	out = append(out, states...)
	if onlyPasses(n) {
		return algebra.Keep(groups, out)
	}
	inputs := slices.Clone(n.In)
	inputs[slices.Index(inputs, old)] = groups
	return algebra.Node(n.Op, out, inputs...)
}
