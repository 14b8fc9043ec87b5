package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/window"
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
	order := ops.SortSpec{Keys: slices.Concat(spec.PartitionBy, spec.OrderBy), Together: len(partitionBy), Top: op.Top, Dense: op.Dense}
	rows, err := r.sorted(ctx, n, ops.NewSort(env, expr.Types(input.columns), order), input, hints)
	if err != nil {
		return err
	}
	if len(partitionBy) == 0 {
		rows = ops.OneMorsel(ctx, rows, env.Workers)
	}
	return compute(rows, nil)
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
		return slices.EqualFunc(partitionBy, op.PartitionBy, sameColumn) && len(orderBy) <= len(op.OrderBy) &&
			slices.EqualFunc(orderBy, op.OrderBy[:len(orderBy)], func(a, b plan.SortKey) bool {
				return sameColumn(a.Expr, b.Expr) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
			})
	}
	return false
}

func sameColumn(a, b *expr.Expr) bool {
	return a.Kind == expr.KindColumn && b.Kind == expr.KindColumn && a.ID == b.ID
}

// sourceOf returns the one of sources that is parallel to e among columns, and otherwise e.
func sourceOf(e *expr.Expr, columns, sources []*expr.Expr) *expr.Expr {
	if at := slices.IndexFunc(columns, func(column *expr.Expr) bool { return sameColumn(column, e) }); at >= 0 {
		return sources[at]
	}
	return e
}
