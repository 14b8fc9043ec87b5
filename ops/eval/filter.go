package eval

import (
	"math"
	"slices"

	"hq/formats"
	"hq/ops/udf"
	"hq/ops/udf/operator"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A Filter selects the rows for which a condition is true. It implements [formats.Filter], and belongs to one worker.
type Filter struct {
	scope     *scope
	condition *term
	root      *node
	columns   []int
}

// NewFilter compiles a condition for batches whose columns input refers to, in order.
func NewFilter(env *udf.Env, input []*expr.Expr, condition *expr.Expr) (*Filter, error) {
	compiler := newCompiler(env, input)
	t, err := compiler.term(condition.To(types.Boolean))
	if err != nil {
		return nil, err
	}
	f := &Filter{scope: newScope(compiler, nil), condition: t}
	f.root = f.scope.node(t)
	for _, column := range expr.Columns(condition) {
		if position, ok := compiler.positions[column.ID]; ok {
			f.columns = append(f.columns, position)
		}
	}
	return f, nil
}

// Columns returns the positions in the batch of the columns that the condition uses.
func (f *Filter) Columns() []int { return f.columns }

// Select sets keep, with a word for every row, to the rows of b that pass.
func (f *Filter) Select(b *vector.Batch, keep *vector.Bitmap) error {
	f.scope.begin(b.Cols, b.N)
	verdict, err := f.root.test()
	if err == nil {
		*keep = append((*keep)[:0], verdict.True...)
	}
	return err
}

// MayMatch reports whether any row could pass, given statistics parallel to Columns.
func (f *Filter) MayMatch(stats []formats.Statistics) bool {
	return evidence{f.columns, stats}.mayBe(f.condition, true)
}

// evidence is what is known of the columns in a stretch of rows.
type evidence struct {
	columns []int
	stats   []formats.Statistics
}

// of returns the statistics of t if it is a column.
func (e evidence) of(t *term) (*formats.Statistics, bool) {
	if t.expr.Kind != expr.KindColumn {
		return nil, false
	}
	return &e.stats[slices.Index(e.columns, t.position)], true
}

// mayBe reports whether the BOOLEAN t could have a value, true or false, for some row.
func (e evidence) mayBe(t *term, want bool) bool {
	name := t.expr.Name
	switch {
	case isConstant(t.expr):
		return t.expr.Same(expr.Bool(want))
	case t.expr.Kind == expr.KindColumn:
		return e.mayCompare(t, operator.Same, expr.Bool(want).Value)
	case name == expr.Not:
		return e.mayBe(t.args[0], !want)
	case name == expr.And && want, name == expr.Or && !want:
		return !slices.ContainsFunc(t.args, func(arg *term) bool { return !e.mayBe(arg, want) })
	case name == expr.And, name == expr.Or:
		return slices.ContainsFunc(t.args, func(arg *term) bool { return e.mayBe(arg, want) })
	case name == expr.IsNull, name == expr.IsNotNull:
		stats, known := e.of(t.args[0])
		if want == (name == expr.IsNull) {
			return !known || !stats.NoNulls
		}
		return !known || !stats.AllNull
	case name == expr.In && want:
		return slices.ContainsFunc(t.args[1:], func(item *term) bool { return e.mayCompare(t.args[0], operator.Same, item.expr.Value) })
	}
	outcomes := operator.OutcomesOf(name)
	if outcomes == 0 {
		return true
	}
	if !want {
		outcomes = outcomes.Negated()
	}
	a, b := t.args[0], t.args[1]
	if isConstant(a.expr) {
		a, b, outcomes = b, a, outcomes.Mirrored()
	}
	return !isConstant(b.expr) || e.mayCompare(a, outcomes, b.expr.Value)
}

// mayCompare reports whether some row of t could compare to a constant with one of the outcomes.
func (e evidence) mayCompare(t *term, outcomes operator.Outcomes, constant types.Value) bool {
	stats, known := e.of(t)
	typ := t.expr.Type
	switch {
	case constant.Null || known && stats.AllNull:
		return false
	case !known || typ.IsNested():
		return true
	case typ.IsFloating() && (outcomes&operator.Above != 0 || math.IsNaN(constant.Float)):
		return true // statistics say nothing of NaN, which is above all else
	}
	possible := operator.Below | operator.Same | operator.Above
	if stats.HasRange && !math.IsNaN(stats.Min.Float) && !math.IsNaN(stats.Max.Float) {
		least, most := types.Compare(typ, stats.Min, constant), types.Compare(typ, stats.Max, constant)
		if least >= 0 {
			possible &^= operator.Below
		}
		if most <= 0 {
			possible &^= operator.Above
		}
		if least > 0 || most < 0 {
			possible &^= operator.Same
		}
	}
	// The two zeros are equal, but a Bloom filter tells them apart.
	if possible&outcomes == operator.Same && stats.MayContain != nil && (!typ.IsFloating() || constant.Float != 0) {
		return stats.MayContain(constant)
	}
	return possible&outcomes != 0
}
