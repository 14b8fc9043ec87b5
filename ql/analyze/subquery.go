package analyze

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// A subquery is a query within an expression, which stands there as the column result until it is
// applied to the rows of its clause. One without a node is only its test, a value of any type.
type subquery struct {
	at     parse.Node
	node   *plan.Node
	result *expr.Expr
	scalar bool
	// Unless it is scalar, the result says whether any row passes test, which EXISTS leaves nil.
	test        *expr.Expr
	threeValued bool // NULL, not FALSE, if no row passes and the test is NULL for some
}

func (b *binder) subquery(q *parse.Query) (*plan.Node, error) {
	if b.rowless {
		return nil, errorAt(q, "Unsupported SubQuery Expression: a subquery cannot be in %s", b.clause)
	}
	s := b.site
	s.outer = b
	r, err := b.query(q, s)
	if err != nil {
		return nil, err
	}
	return r.node, nil
}

func (b *binder) pend(sub *subquery, t *types.Type) *expr.Expr {
	sub.result = b.plan.NewColumn("subquery", t)
	b.subqueries = append(b.subqueries, sub)
	return sub.result
}

// once returns e in a form that may be repeated: a volatile value becomes a column of the clause's rows.
func (b *binder) once(at parse.Node, e *expr.Expr) (*expr.Expr, error) {
	if b.rowless || builtin.Deterministic(e) {
		return e, nil
	}
	e, err := b.grouped(at, e)
	if err != nil {
		return nil, err
	}
	return b.pend(&subquery{at: at, test: e}, e.Type), nil
}

func (b *binder) scalarSubquery(e *parse.Subquery) (*expr.Expr, error) {
	node, err := b.subquery(e.Query)
	if err != nil {
		return nil, err
	}
	if len(node.Out) != 1 {
		return nil, errorAt(e, "Invalid SubQuery expression: a scalar subquery must have 1 item in its select list, not %d", len(node.Out))
	}
	return b.pend(&subquery{at: e, node: node, scalar: true}, node.Out[0].Type), nil
}

func (b *binder) exists(e *parse.Exists) (*expr.Expr, error) {
	node, err := b.subquery(e.Query)
	if err != nil {
		return nil, err
	}
	return b.pend(&subquery{at: e, node: node}, types.Boolean), nil
}

var opposites = map[string]string{
	expr.Equal: expr.NotEqual, expr.NotEqual: expr.Equal,
	expr.Less: expr.GreaterEqual, expr.GreaterEqual: expr.Less,
	expr.Greater: expr.LessEqual, expr.LessEqual: expr.Greater,
}

// quantified binds IN, ANY and ALL. x op ALL is NOT (x opposite ANY).
func (b *binder) quantified(e *parse.Quantified, nullIsFalse bool) (*expr.Expr, error) {
	node, err := b.subquery(e.Query)
	if err != nil {
		return nil, err
	}
	op := e.Op
	if e.All {
		op = opposites[op]
	}
	operands := []parse.Expr{e.X}
	if row, ok := e.X.(*parse.Call); ok && row.Name == "struct" && len(node.Out) > 1 && op == expr.Equal {
		operands = row.Args
	}
	if len(operands) != len(node.Out) {
		return nil, errorAt(e, "Invalid SubQuery expression: it must have %d item(s) in its select list, not %d", len(operands), len(node.Out))
	}
	tests := make([]*expr.Expr, len(operands))
	for i, operand := range operands {
		x, err := b.value(operand)
		if err == nil {
			x, err = b.once(operand, x)
		}
		if err != nil {
			return nil, err
		}
		if tests[i], err = b.resolve(e, op, x, node.Out[i]); err != nil {
			return nil, err
		}
	}
	result := b.pend(&subquery{at: e, node: node, test: expr.All(tests), threeValued: !nullIsFalse}, types.Boolean)
	if e.All {
		return algebra.Test(expr.Not, result), nil
	}
	return result, nil
}

// uses returns the columns that a subquery may need from outside.
func (a *analyzer) uses(sub *subquery) []*expr.Expr {
	switch {
	case sub.node == nil:
		return expr.Columns(sub.test)
	case sub.test == nil:
		return a.freeColumns(sub.node)
	}
	_, operands := algebra.Split(expr.Columns(sub.test), algebra.SetOf(sub.node.Out...).Has)
	return slices.Concat(a.freeColumns(sub.node), operands)
}

// applyAll adds to n the results of the subqueries that b has met.
func (b *binder) applyAll(n *plan.Node) (_ *plan.Node, err error) {
	for _, sub := range b.subqueries {
		if n, err = b.apply(n, sub); err != nil {
			return nil, err
		}
	}
	b.subqueries = nil
	return n, nil
}

// filter keeps the rows of n that pass cond, which may be nil. Each part of cond is tested as soon as
// its subqueries are applied, so that later ones see fewer rows.
func (b *binder) filter(n *plan.Node, cond *expr.Expr) (_ *plan.Node, err error) {
	stages := make([][]*expr.Expr, len(b.subqueries)+1)
	stageOf := make(map[expr.ColumnID]int, len(b.subqueries))
	for i, sub := range b.subqueries {
		stageOf[sub.result.ID] = i + 1
	}
	latest := 0
	for _, part := range expr.Conjuncts(cond) {
		stage := 0
		for _, column := range expr.Columns(part) {
			stage = max(stage, stageOf[column.ID])
		}
		if latest = max(latest, stage); stage < latest && algebra.CanFail(part) {
			stage = latest
		}
		stages[stage] = append(stages[stage], part)
	}
	out := n.Out
	n = algebra.Filter(n, stages[0]...)
	for i, sub := range b.subqueries {
		if n, err = b.apply(n, sub); err != nil {
			return nil, err
		}
		n = algebra.Filter(n, stages[i+1]...)
	}
	return algebra.Keep(n, out), nil
}

// apply returns the rows of outer with one more column, the subquery's result.
func (a *analyzer) apply(outer *plan.Node, sub *subquery) (*plan.Node, error) {
	value := sub.test
	if sub.node == nil {
		return algebra.Extend(outer, []*expr.Expr{sub.result}, []*expr.Expr{value}), nil
	} else if sub.scalar {
		value = sub.node.Out[0]
	}
	d, err := a.decorrelate(outer, sub, value)
	if err != nil {
		return nil, err
	}
	var n *plan.Node
	switch {
	case d.total != nil:
		n, value = d.withTotal(sub)
	case sub.scalar:
		n, value = d.scalar()
	default:
		n, value = d.anyRow(sub.threeValued)
	}
	out, exprs := append(slices.Clip(outer.Out), sub.result), append(slices.Clip(outer.Out), value)
	return algebra.Node(&plan.Project{Exprs: exprs}, out, n), nil
}

// scalar joins each outer row to its one inner row, if it has one.
func (d *decorrelation) scalar() (*plan.Node, *expr.Expr) {
	conditions := slices.Concat(d.keys, d.conditions)
	inner, value := d.inner, d.value
	if !algebra.SetOf(inner.Out...).Has(value) {
		found := d.plan.NewColumn("found", types.Boolean)
		inner = algebra.Extend(inner, []*expr.Expr{found}, []*expr.Expr{expr.Bool(true)})
		value = onlyIf(found, value)
	}
	if len(conditions) > 0 {
		return algebra.Join(plan.Single, d.outer, inner, conditions...), value
	}
	// Exactly one row can take any place in the order of joins.
	if !exactlyOneRow(inner) {
		inner = algebra.Join(plan.Single, algebra.OneRow(), inner)
	}
	return algebra.Join(plan.Inner, d.outer, inner), value
}

func exactlyOneRow(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Project:
		return exactlyOneRow(n.In[0])
	case *plan.Values:
		return len(op.Rows) == 1
	}
	return isTotal(n)
}

// isTotal reports whether n is an aggregate without keys.
func isTotal(n *plan.Node) bool {
	op, ok := n.Op.(*plan.Aggregate)
	return ok && len(op.Keys) == 0
}

// onlyIf returns value where cond is true, and NULL elsewhere.
func onlyIf(cond, value *expr.Expr) *expr.Expr {
	return expr.Call(expr.Case, value.Type, cond, value, algebra.Null(value.Type))
}

// withTotal serves a correlated aggregate without keys. It has a row for every outer row, also for one
// that matches no group: the count is then 0, not NULL.
func (d *decorrelation) withTotal(sub *subquery) (*plan.Node, *expr.Expr) {
	n := algebra.Join(plan.Left, d.outer, d.inner, d.keys...)
	if d.value == nil {
		d.value = expr.Bool(true)
	}
	value := d.total.Substitute(d.value)
	if len(d.conditions) == 0 {
		return n, value
	}
	having := d.total.Substitute(expr.All(d.conditions))
	if sub.scalar {
		return n, onlyIf(having, value)
	}
	return n, expr.Call(expr.Case, types.Boolean, having, value, expr.Bool(false))
}

// anyRow works out whether any inner row passes the test.
func (d *decorrelation) anyRow(threeValued bool) (*plan.Node, *expr.Expr) {
	conditions, test := slices.Concat(d.keys, d.conditions), d.value
	if test == nil {
		if len(conditions) == 0 {
			d.inner = algebra.Node(&plan.Limit{Count: 1}, d.inner.Out, d.inner)
		}
		return d.mark(d.outer, d.inner, conditions)
	}
	var n *plan.Node
	var found, unknown *expr.Expr
	switch x, y := d.sides(test); {
	case len(conditions) > 0 || x == nil || test.Is(expr.Equal) && !threeValued:
		n, found = d.mark(d.outer, d.inner, append(slices.Clip(conditions), test))
		if threeValued {
			n, unknown = d.mark(n, d.inner, append(conditions, algebra.Test(expr.IsNull, test)))
		}
	default:
		n, found, unknown = d.bySummary(test.Name, x, y)
	}
	if !threeValued {
		return n, found
	}
	return n, algebra.Test(expr.Or, found, algebra.Test(expr.And, unknown, algebra.Null(types.Boolean)))
}

func (d *decorrelation) mark(outer, inner *plan.Node, conditions []*expr.Expr) (*plan.Node, *expr.Expr) {
	n, mark := algebra.Join(plan.Mark, outer, inner, conditions...), d.plan.NewColumn("mark", types.Boolean)
	n.Out = append(n.Out, mark)
	return n, mark
}

// sides returns the operands of a test that compares an outer value with an inner one, or nil.
func (d *decorrelation) sides(test *expr.Expr) (x, y *expr.Expr) {
	if opposites[test.Name] == "" || test.Kind != expr.KindCall {
		return nil, nil
	}
	x, y = test.Args[0], test.Args[1]
	inner := algebra.SetOf(d.inner.Out...)
	if inner.Touches(x) || !inner.Covers(y) || !x.Type.Equal(y.Type) || x.Type.IsNested() {
		return nil, nil
	}
	return x, y
}

// bySummary decides x op ANY y for an uncorrelated subquery without trying each pair: the counts tell
// of NULLs, and the least and greatest y settle any comparison but equality.
func (d *decorrelation) bySummary(op string, x, y *expr.Expr) (n *plan.Node, found, unknown *expr.Expr) {
	calls := []*expr.Expr{expr.Call("count", types.BigInt), expr.Call("count", types.BigInt, y)}
	if op != expr.Equal {
		calls = append(calls, expr.Call("min", y.Type, y), expr.Call("max", y.Type, y))
	}
	aggregate := &plan.Aggregate{Calls: algebra.Map(calls, func(call *expr.Expr) plan.AggregateCall { return plan.AggregateCall{Call: call} })}
	summary := algebra.Node(aggregate, algebra.Fresh(d.plan, calls), d.inner)
	rows, values := summary.Out[0], summary.Out[1]
	unknown = algebra.Test(expr.Or,
		algebra.Test(expr.Greater, rows, values),
		algebra.Test(expr.And, algebra.Test(expr.IsNull, x), algebra.Test(expr.Greater, rows, algebra.Integer(types.BigInt, 0))))
	n = algebra.Join(plan.Inner, d.outer, summary)
	if op == expr.Equal {
		n, found = d.mark(n, d.inner, []*expr.Expr{algebra.Test(op, x, y)})
		return n, found, unknown
	}
	either := algebra.Test(expr.Or, algebra.Test(op, x, summary.Out[2]), algebra.Test(op, x, summary.Out[3]))
	return n, expr.Call(expr.Coalesce, types.Boolean, either, expr.Bool(false)), unknown
}
