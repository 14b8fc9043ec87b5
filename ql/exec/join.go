package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ql/plan"
	"hq/vector/expr"
)

// alone gives, for each kind of join, the rows of the left and of the right input that it yields without a partner.
var alone = [...][2]ops.Alone{
	plan.Inner:  {},
	plan.Left:   {ops.UnmatchedRows},
	plan.Right:  {ops.NoRows, ops.UnmatchedRows},
	plan.Full:   {ops.UnmatchedRows, ops.UnmatchedRows},
	plan.Semi:   {ops.MatchedRows},
	plan.Anti:   {ops.UnmatchedRows},
	plan.Mark:   {ops.MarkedRows},
	plan.Single: {ops.UnmatchedRows},
}

// A joinInput is one side of a join.
type joinInput struct {
	ops.JoinSide
	node *plan.Node
	keys []*expr.Expr
	// mayBeMissed says that the join yields rows of the other side for lack of a partner on this.
	mayBeMissed bool
}

// hints returns those that can pass the join to this side.
func (side joinInput) hints(hints []hint) []hint {
	return slices.DeleteFunc(renamed(hints, side.Columns, side.Columns), func(h hint) bool { return h.top != nil && side.mayBeMissed })
}

// narrowedBy reports whether the other side's values of a key could be a hint for this side.
func (side joinInput) narrowedBy(key *expr.Expr) bool {
	return side.Alone <= ops.MatchedRows && key.Kind == expr.KindColumn
}

// build reads the build side of a join, and seals it.
func (r *runner) build(ctx context.Context, n *plan.Node, op *plan.Join, hints []hint) (*ops.Join, error) {
	build, probe := joinInputs(n, op)
	spec := ops.JoinSpec{
		Keys: expr.Types(build.keys), Build: build.JoinSide, Probe: probe.JoinSide, Cond: op.Cond, Output: n.Out,
		Pairs: op.Kind <= plan.Full || op.Kind == plan.Single, Single: op.Kind == plan.Single,
	}
	for _, key := range op.Keys {
		spec.NullSafe = append(spec.NullSafe, key.NullSafe)
	}
	join := ops.NewJoin(&r.nodes[n].Env, spec)
	if err := r.fill(ctx, join, build.node, consumer{hints: hints}.through(n, r.arrange(build))); err != nil {
		return nil, err
	}
	return join, r.timed(n, join.Seal)
}

func (r *runner) join(ctx context.Context, n *plan.Node, op *plan.Join, c consumer) error {
	build, probe := joinInputs(n, op)
	hints, buildHints := probe.hints(c.hints), build.hints(c.hints)
	defer r.buildAhead(ctx, probe.node, slices.Concat(hints, probe.awaitedHints()))()
	built := r.nodes[n].early
	if built == nil {
		built = func() (*ops.Join, error) { return r.build(ctx, n, op, buildHints) }
	}
	join, err := built()
	if err != nil || join.IgnoresProbe() {
		return err
	}
	if join.Spilled() {
		sink, joined := join.ByPartition()
		if err := r.fill(ctx, sink, probe.node, consumer{hints: hints}.through(n, r.arrange(probe))); err != nil {
			return err
		}
		return r.read(n, joined, c)
	}
	probing := c.through(n, r.arrange(probe), join.Prober())
	probing.hints = hints
	selective := narrows(build.node) || slices.ContainsFunc(buildHints, func(h hint) bool { return h.keys != nil && h.keys.selective })
	for k, key := range probe.keys {
		if probe.narrowedBy(key) && !op.Keys[k].NullSafe {
			probing.hints = append(probing.hints, hint{column: key.ID, keys: newKeySet(join.BuildKey(k), selective)})
		}
	}
	if err := r.produce(ctx, probe.node, probing); err != nil || build.Alone == ops.NoRows {
		return err
	}
	return r.read(n, join.Rest(), c)
}

func joinInputs(n *plan.Node, op *plan.Join) (build, probe joinInput) {
	used := map[expr.ColumnID]bool{}
	for _, column := range expr.Columns(append(expr.Conjuncts(op.Cond), n.Out...)...) {
		used[column.ID] = true
	}
	var sides [2]joinInput
	for s, in := range n.In {
		sides[s].node, sides[s].Alone, sides[s].mayBeMissed = in, alone[op.Kind][s], alone[op.Kind][1-s] > ops.MatchedRows
		sides[s].Columns = slices.DeleteFunc(slices.Clone(in.Out), func(column *expr.Expr) bool { return !used[column.ID] })
	}
	for _, key := range op.Keys {
		sides[0].keys, sides[1].keys = append(sides[0].keys, key.Left), append(sides[1].keys, key.Right)
	}
	if op.BuildLeft {
		return sides[0], sides[1]
	}
	return sides[1], sides[0]
}

// arrange returns the operator that puts a side's keys before its columns.
func (r *runner) arrange(side joinInput) ops.Operator {
	return r.project(side.node.Out, slices.Concat(side.keys, side.Columns))
}

// narrows reports whether anything under n drops rows. If not, n is likely a whole table of keys, all of which match.
func narrows(n *plan.Node) (found bool) {
	plan.Walk([]*plan.Node{n}, func(n *plan.Node) {
		switch op := n.Op.(type) {
		case *plan.Filter, *plan.Limit, *plan.Values, *plan.Join:
			found = true
		case *plan.Scan:
			found = found || len(op.Spec.Filters) > 0 || op.Partitioned && len(op.Spec.Parts) < op.AllPartitions
		}
	})
	return found
}
