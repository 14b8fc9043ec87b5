package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/agg"
	"hq/ql/plan"
	"hq/vector/expr"
)

// receive pushes rows that come from another process.
func (r *runner) receive(ctx context.Context, n *plan.Node, c consumer) error {
	return r.Receive(ctx, n, func(source ops.Source) error { return r.read(n, source, c) })
}

// combine feeds only the plain calls, so the states of the DISTINCT ones stay empty.
func (r *runner) combine(ctx context.Context, n *plan.Node, op *plan.Aggregate, c consumer) error {
	keys := op.CombinedKeys()
	spec, err := agg.NewSpec(r.Scan.Call, expr.Types(keys), op.Bound())
	if err != nil {
		return err
	}
	plain, _ := splitCalls(op.Calls)
	input := consumer{hints: renamed(c.hints, n.Out, op.Keys)}.through(n, r.project(n.In[0].Out, slices.Concat(keys, plain.args)))
	return c.flow.Run(ops.Combine(&r.nodes[n].Env, spec, plain.calls, func(sink ops.Sink) error {
		return r.fill(ctx, sink, n.In[0], input)
	}), c.operators)
}

// merge is aggregate for the rows of a Combine.
func (r *runner) merge(ctx context.Context, n *plan.Node, op *plan.Aggregate, c consumer) error {
	env, in := &r.nodes[n].Env, n.In[0]
	spec, err := agg.NewSpec(r.Scan.Call, expr.Types(op.Keys), op.Bound())
	if err != nil {
		return err
	}
	groups, combined := ops.NewAggregation(env, spec), op.CombinedKeys()
	keys, states := in.Out[:len(op.Keys)], in.Out[len(combined):]
	sinks, columns := []ops.Sink{groups.MergeSink()}, [][]*expr.Expr{slices.Concat(keys, states)}
	_, distinct := splitCalls(op.Calls)
	for _, set := range distinct {
		values := slices.Clone(keys)
		for _, arg := range set.args {
			values = append(values, in.Out[slices.IndexFunc(combined, arg.Same)])
		}
		spec, err := agg.NewSpec(r.Scan.Call, expr.Types(values), nil)
		if err != nil {
			return err
		}
		set.values = ops.NewAggregation(env, spec)
		sinks, columns = append(sinks, set.values.Sink(nil)), append(columns, values)
	}
	if err := r.fill(ctx, ops.Divide(sinks, columns), in, consumer{}.through(n, r.project(in.Out, slices.Concat(columns...)))); err != nil {
		return err
	}
	for _, set := range distinct {
		if err := r.feedDistinct(ctx, n, groups, set, len(keys)); err != nil {
			return err
		}
	}
	if err := r.addGroups(ctx, groups, expr.Types(keys), op.Always); err != nil {
		return err
	}
	result, err := groups.Result()
	if err != nil {
		return err
	}
	return r.read(n, result, c)
}
