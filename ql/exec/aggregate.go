package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/agg"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// aggregate feeds the plain calls straight from the input. For the DISTINCT ones it groups the input
// by the keys and their arguments, once for each list of arguments, and feeds them those groups.
func (r *runner) aggregate(ctx context.Context, n *plan.Node, op *plan.Aggregate, c consumer) error {
	state, in := r.nodes[n], n.In[0]
	calls := make([]*expr.Expr, len(op.Calls))
	for i, call := range op.Calls {
		calls[i] = call.Call
	}
	spec, err := agg.NewSpec(r.Scan.Call, expr.Types(op.Keys), calls)
	if err != nil {
		return err
	}
	groups := ops.NewAggregation(&state.Env, spec)
	defer func() {
		state.count("partial aggregate input", groups.PartialInput.Load())
		state.count("partial aggregate output", groups.PartialOutput.Load())
		state.count("groups", groups.Groups.Load())
	}()

	var sinks []ops.Sink
	var columns [][]*expr.Expr
	plain, distinct := splitCalls(op.Calls)
	if len(plain.calls) > 0 || len(distinct) == 0 {
		sinks, columns = append(sinks, groups.Sink(plain.calls)), append(columns, slices.Concat(op.Keys, plain.args))
	}
	for _, set := range distinct {
		keys := slices.Concat(op.Keys, set.args)
		spec, err := agg.NewSpec(r.Scan.Call, expr.Types(keys), nil)
		if err != nil {
			return err
		}
		set.values = ops.NewAggregation(&state.Env, spec)
		sinks, columns = append(sinks, set.values.Sink(nil)), append(columns, keys)
	}
	input := consumer{}.through(n, r.project(in.Out, slices.Concat(columns...)))
	if len(op.Always) == 0 {
		input.hints = renamed(c.hints, n.Out, op.Keys)
	}
	if err := r.fill(ctx, ops.Divide(sinks, columns), in, input); err != nil {
		return err
	}
	for _, set := range distinct {
		if err := r.feedDistinct(ctx, n, groups, set, len(op.Keys)); err != nil {
			return err
		}
	}
	if err := r.addGroups(ctx, groups, expr.Types(op.Keys), op.Always); err != nil {
		return err
	}
	result, err := groups.Result()
	if err != nil {
		return err
	}
	return r.read(n, result, c)
}

// A callSet is calls that one sink feeds.
type callSet struct {
	calls  []int
	args   []*expr.Expr     // of each call in turn; or, if they are DISTINCT, those that all share
	values *ops.Aggregation // the distinct keys and arguments
}

func splitCalls(calls []plan.AggregateCall) (plain callSet, distinct []*callSet) {
	for i, call := range calls {
		args := call.Call.Args
		if !call.Distinct {
			plain.calls, plain.args = append(plain.calls, i), append(plain.args, args...)
			continue
		}
		at := slices.IndexFunc(distinct, func(set *callSet) bool { return slices.EqualFunc(set.args, args, (*expr.Expr).Same) })
		if at < 0 {
			at, distinct = len(distinct), append(distinct, &callSet{args: args})
		}
		distinct[at].calls = append(distinct[at].calls, i)
	}
	return plain, distinct
}

func (r *runner) feedDistinct(ctx context.Context, n *plan.Node, groups *ops.Aggregation, set *callSet, keys int) error {
	values, err := set.values.Result()
	if err != nil {
		return err
	}
	positions := indexes(0, keys)
	for range set.calls {
		positions = append(positions, indexes(keys, len(set.args))...)
	}
	flow := ops.NewFlow(ctx, groups.Sink(set.calls), r.Scan.Threads)
	if err := r.read(n, values, consumer{flow: flow, operators: []ops.Operator{ops.Pick(positions)}}); err != nil {
		return err
	}
	return flow.Close()
}

// addGroups makes groups that need no rows.
func (r *runner) addGroups(ctx context.Context, groups *ops.Aggregation, columns []*types.Type, keys [][]types.Value) error {
	if len(keys) == 0 {
		return nil
	}
	b := vector.NewBatch(columns)
	b.N = len(keys)
	for _, key := range keys {
		for c, value := range key {
			b.Cols[c].AppendValue(value)
		}
	}
	flow := ops.NewFlow(ctx, groups.Sink(nil), 1)
	if err := flow.Run(ops.Serial(func(push ops.Push) error { return push(b) }), nil); err != nil {
		return err
	}
	return flow.Close()
}

// indexes returns the n positions that start at from.
func indexes(from, n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}
