package inputformat

import (
	"slices"

	"hq/formats"
	"hq/ops/eval"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
)

// A Bound is a condition on one column that tightens while a scan runs, such as that of ORDER BY with
// LIMIT. The scan may drop the rows that fail it, and need not.
type Bound struct {
	Column *expr.Expr
	// Condition returns nil while there is none, and the same expression until it changes. Workers call it at once.
	Condition func() *expr.Expr
}

// A boundFilter presents a Bound to a format. It belongs to one worker.
type boundFilter struct {
	bound    Bound
	env      *udf.Env
	refs     []*expr.Expr
	position int

	condition *expr.Expr
	filter    *eval.Filter
}

// newBoundFilter returns nil unless the format yields the bound's column as it is.
func newBoundFilter(env *udf.Env, refs []*expr.Expr, bound Bound) *boundFilter {
	at := slices.IndexFunc(refs, func(ref *expr.Expr) bool { return ref.ID == bound.Column.ID && ref.Type.Equal(bound.Column.Type) })
	if at < 0 {
		return nil
	}
	return &boundFilter{bound: bound, env: env, refs: refs, position: at}
}

func (f *boundFilter) refresh() (err error) {
	if condition := f.bound.Condition(); condition != f.condition {
		if f.filter, err = eval.NewFilter(f.env, f.refs, condition); err == nil {
			f.condition = condition
		}
	}
	return err
}

func (f *boundFilter) Columns() []int { return []int{f.position} }

func (f *boundFilter) MayMatch(stats []formats.Statistics) bool {
	return f.refresh() != nil || f.filter == nil || f.filter.MayMatch(stats)
}

func (f *boundFilter) Select(b *vector.Batch, keep *vector.Bitmap) error {
	if err := f.refresh(); err != nil || f.filter == nil {
		keep.Fill(b.N)
		return err
	}
	return f.filter.Select(b, keep)
}
