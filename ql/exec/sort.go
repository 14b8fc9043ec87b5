package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/order"
	"hq/ops/window"
	"hq/ql/plan"
	"hq/vector/expr"
)

// sortInput is the columns that go into a sort.
type sortInput struct{ columns []*expr.Expr }

// keys adds the expressions of keys, but for the plain columns that are there already.
func (s *sortInput) keys(keys []plan.SortKey) (result []order.Key) {
	for _, key := range keys {
		at := slices.IndexFunc(s.columns, func(e *expr.Expr) bool { return e.Kind == expr.KindColumn && e.ID == key.Expr.ID })
		if at < 0 {
			at, s.columns = len(s.columns), append(s.columns, key.Expr)
		}
		result = append(result, order.Key{Column: at, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return result
}

// sorted sorts the input of n. Rows that tie in the first together keys come in one morsel.
func (r *runner) sorted(ctx context.Context, n *plan.Node, input sortInput, keys []order.Key, top int64, together int) (rows ops.Source, err error) {
	sort := ops.NewSort(&r.nodes[n].Env, expr.Types(input.columns), keys, top)
	if err := r.fill(ctx, sort, n.In[0], consumer{}.through(n, r.project(n.In[0].Out, input.columns))); err != nil {
		return nil, err
	}
	err = r.timed(n, func() (err error) {
		rows, err = sort.Result(together)
		return err
	})
	return rows, err
}

func (r *runner) sort(ctx context.Context, n *plan.Node, op *plan.Sort, c consumer) error {
	input := sortInput{slices.Clone(n.Out)}
	keys := input.keys(op.Keys)
	rows, err := r.sorted(ctx, n, input, keys, op.Top, 0)
	if err != nil {
		return err
	}
	return r.read(n, rows, c.through(n, ops.Pick(indexes(0, len(n.Out)))))
}

func (r *runner) window(ctx context.Context, n *plan.Node, op *plan.Window, c consumer) error {
	kept := n.Out[:len(n.Out)-len(op.Calls)]
	var partitionBy []plan.SortKey
	for _, e := range op.PartitionBy {
		partitionBy = append(partitionBy, plan.SortKey{Expr: e, NullsFirst: true})
	}
	if len(partitionBy) == 0 {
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
	rows, err := r.sorted(ctx, n, input, slices.Concat(spec.PartitionBy, spec.OrderBy), 0, len(partitionBy))
	if err != nil {
		return err
	}
	return r.read(n, ops.Window(&r.nodes[n].Env, spec, len(kept), rows), c)
}
