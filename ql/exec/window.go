package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/window"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

func (r *runner) window(ctx context.Context, n *plan.Node, op *plan.Window, c consumer) error {
	env, kept := &r.nodes[n].Env, n.Out[:len(n.Out)-len(op.Calls)]
	var partitionBy []plan.SortKey
	for _, e := range op.PartitionBy {
		partitionBy = append(partitionBy, plan.SortKey{Expr: e, NullsFirst: true})
	}
	if len(partitionBy) == 0 && op.Top > 0 { // only the top rows of a partition come with their ties
		partitionBy = []plan.SortKey{{Expr: expr.Bool(true)}}
	}
	input := sortInput{slices.Clone(kept)}
	spec := &window.Spec{PartitionBy: input.keys(partitionBy), OrderBy: input.keys(op.OrderBy)}
	for _, call := range op.Calls {
		spec.Calls = append(spec.Calls, window.Call{
			Expr: call.Call, FirstArg: len(input.columns), Distinct: call.Distinct, IgnoreNulls: call.IgnoreNulls, Frame: call.Frame,
		})
		input.columns = append(input.columns, call.Call.Args...)
	}
	hints := slices.DeleteFunc(slices.Clone(c.hints), func(h hint) bool {
		return !slices.ContainsFunc(op.PartitionBy, func(key *expr.Expr) bool { return key.Kind == expr.KindColumn && key.ID == h.column })
	})
	compute := runFunc(func(sorted ops.Source, operators []ops.Operator) error {
		return r.read(n, ops.Window(env, spec, len(kept), ops.Through(sorted, operators)), c)
	})
	if r.inOrder(n.In[0], op.PartitionBy, op.OrderBy) {
		return r.produce(ctx, n.In[0], consumer{flow: compute, hints: hints}.through(n, r.project(n.In[0].Out, input.columns)))
	}
	keys := slices.Concat(spec.PartitionBy, spec.OrderBy)
	if len(keys) == 0 {
		return compute(ops.Serial(func(push ops.Push) error {
			return r.fill(ctx, ops.Stream(push), n.In[0], consumer{}.through(n, r.project(n.In[0].Out, input.columns)))
		}), nil)
	}
	// A column that is a key and an argument too is sorted once.
	var sorted sortInput
	positions := algebra.Map(input.columns, sorted.add)
	for k := range keys {
		keys[k].Column = positions[keys[k].Column]
	}
	order := ops.SortSpec{Keys: keys, Together: len(partitionBy), Top: op.Top, Dense: op.Dense}
	rows, err := r.sorted(ctx, n, ops.NewSort(env, expr.Types(sorted.columns), order), sorted, hints)
	if err != nil {
		return err
	}
	if len(partitionBy) == 0 {
		rows = ops.OneMorsel(ctx, rows, env.Workers)
	}
	return compute(rows, []ops.Operator{ops.Pick(positions)})
}

type runFunc func(source ops.Source, operators []ops.Operator) error

func (f runFunc) Run(source ops.Source, operators []ops.Operator) error { return f(source, operators) }

// inOrder reports whether a window at or under n has already brought its rows into whole partitions
// and into the order that are asked for.
func (r *runner) inOrder(n *plan.Node, partitionBy []*expr.Expr, orderBy []plan.SortKey) bool {
	if r.parents[n] > 1 {
		return false
	}
	switch op := n.Op.(type) {
	case *plan.Filter:
		return r.inOrder(n.In[0], partitionBy, orderBy)
	case *plan.Project:
		partitionBy, orderBy = slices.Clone(partitionBy), slices.Clone(orderBy)
		for k, key := range partitionBy {
			partitionBy[k] = sourceOf(key, n.Out, op.Exprs)
		}
		for k, key := range orderBy {
			orderBy[k].Expr = sourceOf(key.Expr, n.Out, op.Exprs)
		}
		return r.inOrder(n.In[0], partitionBy, orderBy)
	case *plan.Window:
		return slices.EqualFunc(partitionBy, op.PartitionBy, algebra.SameColumn) && len(orderBy) <= len(op.OrderBy) &&
			slices.EqualFunc(orderBy, op.OrderBy[:len(orderBy)], func(a, b plan.SortKey) bool {
				return algebra.SameColumn(a.Expr, b.Expr) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
			})
	}
	return false
}

// sourceOf returns the one of sources that is parallel to e among columns, and otherwise e.
func sourceOf(e *expr.Expr, columns, sources []*expr.Expr) *expr.Expr {
	if at := slices.IndexFunc(columns, func(column *expr.Expr) bool { return algebra.SameColumn(column, e) }); at >= 0 {
		return sources[at]
	}
	return e
}
