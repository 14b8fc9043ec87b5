package exec

import (
	"context"
	"slices"
	"sync"

	"hq/internal/fault"
	"hq/ops"
	"hq/ql/plan"
)

// The build side of a join is often a small table that one worker reads while the others wait. So a
// join starts the builds of those further down its probe side too, unless its keys might narrow them.

// buildAhead starts the builds from n down that none of the hints would reach. The hints have no keys
// yet. stop ends those that were not needed, and waits for them.
func (r *runner) buildAhead(ctx context.Context, n *plan.Node, hints []hint) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var builds sync.WaitGroup
	for n != nil && r.parents[n] < 2 && r.Scan.Threads > 1 {
		next := n.In
		switch op := n.Op.(type) {
		case *plan.Filter:
		case *plan.Project:
			hints = renamed(hints, n.Out, op.Exprs)
		case *plan.Aggregate:
			hints = renamed(hints, n.Out, op.Keys)
		case *plan.Join:
			build, probe := joinInputs(n, op)
			if r.nodes[n].early == nil && len(build.hints(hints)) == 0 && r.standsAlone(build.node) {
				r.startBuild(ctx, n, op, &builds)
			}
			hints, next = slices.Concat(probe.hints(hints), probe.awaitedHints()), []*plan.Node{probe.node}
		default:
			next = []*plan.Node{nil}
		}
		n = next[0]
	}
	return func() {
		cancel()
		builds.Wait()
	}
}

func (r *runner) startBuild(ctx context.Context, n *plan.Node, op *plan.Join, builds *sync.WaitGroup) {
	built := sync.OnceValues(func() (join *ops.Join, err error) {
		defer fault.Recover(&err)
		return r.build(ctx, n, op, nil)
	})
	r.nodes[n].early = built
	builds.Go(func() { _, _ = built() }) // whoever needs the join gets the error
}

// awaitedHints returns the hints that the probe side will get once the other is built, without their keys.
func (side joinInput) awaitedHints() (hints []hint) {
	for _, key := range side.keys {
		if side.narrowedBy(key) {
			hints = append(hints, hint{column: key.ID})
		}
	}
	return hints
}

// standsAlone reports whether n can be computed beside the rest of the plan: it shares no node, and runs no program.
func (r *runner) standsAlone(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Scan, *plan.Values, *plan.Filter, *plan.Project, *plan.Join, *plan.Aggregate, *plan.Union:
		return r.parents[n] < 2 && !slices.ContainsFunc(n.In, func(in *plan.Node) bool { return !r.standsAlone(in) })
	}
	return false
}
