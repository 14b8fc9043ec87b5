package exec

import (
	"context"
	"slices"

	"hq/ops"
	"hq/ops/order"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// sortInput is the columns that go into a sort.
type sortInput struct{ columns []*expr.Expr }

// add returns the position of e, which it adds unless it is a plain column that is there already.
func (s *sortInput) add(e *expr.Expr) int {
	at := slices.IndexFunc(s.columns, func(column *expr.Expr) bool { return algebra.SameColumn(column, e) })
	if at < 0 {
		at, s.columns = len(s.columns), append(s.columns, e)
	}
	return at
}

// keys adds the expressions of keys.
func (s *sortInput) keys(keys []plan.SortKey) (result []order.Key) {
	for _, key := range keys {
		result = append(result, order.Key{Column: s.add(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return result
}

// sorted fills a sort from the input of n.
func (r *runner) sorted(ctx context.Context, n *plan.Node, sort *ops.Sort, input sortInput, hints []hint) (rows ops.Source, err error) {
	if err := r.fill(ctx, sort, n.In[0], consumer{hints: hints}.through(n, r.project(n.In[0].Out, input.columns))); err != nil {
		return nil, err
	}
	err = r.timed(n, func() (err error) {
		rows, err = sort.Result(ctx)
		return err
	})
	return rows, err
}

func (r *runner) sort(ctx context.Context, n *plan.Node, op *plan.Sort, c consumer) error {
	input := sortInput{slices.Clone(n.Out)}
	keys := input.keys(op.Keys)
	sort := ops.NewSort(&r.nodes[n].Env, expr.Types(input.columns), ops.SortSpec{Keys: keys, Top: op.Top})
	var hints []hint
	if op.Top > 0 && len(op.Keys) > 0 && comparesAsItSorts(op.Keys[0].Expr) {
		hints = []hint{{column: op.Keys[0].Expr.ID, top: &topRows{sort, op.Keys[0]}}}
	}
	rows, err := r.sorted(ctx, n, sort, input, hints)
	if err != nil {
		return err
	}
	return r.read(n, rows, c.through(n, ops.Pick(indexes(0, len(n.Out)))))
}

// comparesAsItSorts reports whether e is a column whose comparisons agree with its order, as those of NaN do not.
func comparesAsItSorts(e *expr.Expr) bool {
	kind := e.Type.Kind
	return e.Kind == expr.KindColumn && (e.Type.IsInteger() ||
		kind == types.KindDecimal || kind == types.KindString || kind == types.KindDate || kind == types.KindTimestamp)
}
