package analyze

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A decorrelation turns a subquery that uses the columns of an outer row into the two sides of a join.
//
// Filters and projections at the subquery's top simply become the join's conditions. What is still
// correlated below them is flattened: computed at once for every value of the outer columns, which
// it then carries as keys (Neumann and Kemper, "Unnesting Arbitrary Queries").
type decorrelation struct {
	*analyzer
	at           parse.Node
	outer, inner *plan.Node
	outerColumns algebra.Set

	keys       []*expr.Expr // conditions that pair an outer row with the inner rows for its values
	conditions []*expr.Expr // over both sides
	value      *expr.Expr   // over both sides; may be nil
	// total is set if inner was an aggregate without keys, and gives its columns for a missing row.
	total algebra.Definitions

	correlated []*expr.Expr // the outer columns that flattening binds
	domain     *plan.Node   // their distinct values, if those were needed
}

// freeColumns returns the columns that n uses, and that come from outside it.
func (a *analyzer) freeColumns(n *plan.Node) []*expr.Expr {
	free, known := a.free[n]
	if known || len(n.In) == 0 {
		return free
	}
	bound := algebra.Set{}
	for _, in := range n.In {
		bound.Add(in.Out...)
		free = append(free, a.freeColumns(in)...)
	}
	_, own := algebra.Split(expr.Columns(algebra.Exprs(n.Op)...), bound.Has)
	a.free[n] = expr.Columns(append(free, own...)...)
	return a.free[n]
}

func (d *decorrelation) isCorrelated(n *plan.Node) bool {
	return slices.ContainsFunc(d.freeColumns(n), d.outerColumns.Has)
}

func (a *analyzer) decorrelate(outer *plan.Node, sub *subquery, value *expr.Expr) (*decorrelation, error) {
	d := &decorrelation{analyzer: a, at: sub.at, outer: outer, inner: sub.node, outerColumns: algebra.SetOf(outer.Out...), value: value}
	for d.isCorrelated(d.inner) && d.peel(sub.scalar) {
		d.inner = d.inner.In[0]
	}
	if !d.isCorrelated(d.inner) {
		return d, nil
	}
	d.correlated, _ = algebra.Split(d.freeColumns(d.inner), d.outerColumns.Has)
	var err error
	if isTotal(d.inner) {
		if d.total, err = d.missingTotal(d.inner); err != nil {
			return nil, err
		}
		d.inner, err = d.flattenSingle(d.inner)
	} else {
		d.inner, err = d.flatten(d.inner)
	}
	if err != nil {
		return nil, err
	}
	equal := expr.Equal
	if d.domain != nil {
		equal = expr.NullSafe
	}
	d.keys = pairwise(equal, d.correlated, d.keysOf(d.inner))
	return d, nil
}

// peel moves the operator at the top of the inner side into the join, if it can.
func (d *decorrelation) peel(scalar bool) bool {
	switch op := d.inner.Op.(type) {
	case *plan.Sort, *plan.Exchange:
		return true
	case *plan.Limit:
		return d.value == nil && len(d.conditions) == 0 && op.Offset == 0 && op.Count > 0
	case *plan.Project:
		return d.inline(algebra.Define(d.inner.Out, op.Exprs))
	case *plan.Aggregate:
		distinct := len(op.Keys) > 0 && len(op.Calls) == 0 && op.Always == nil
		return !scalar && distinct && d.inline(algebra.Define(d.inner.Out, op.Keys))
	case *plan.Filter:
		if builtin.Deterministic(op.Cond) {
			d.conditions = append(expr.Conjuncts(op.Cond), d.conditions...)
			return true
		}
	}
	return false
}

func (d *decorrelation) inline(definitions algebra.Definitions) bool {
	exprs := slices.Clone(d.conditions)
	if d.value != nil {
		exprs = append(exprs, d.value)
	}
	for i, e := range exprs {
		var ok bool
		if exprs[i], ok = definitions.Inline(e); !ok {
			return false
		}
	}
	if d.value != nil {
		d.value = exprs[len(d.conditions)]
	}
	d.conditions = exprs[:len(d.conditions)]
	return true
}

// missingTotal returns, for each column of an aggregate without keys that is not NULL over no rows,
// an expression that puts that value in place of NULL.
func (d *decorrelation) missingTotal(n *plan.Node) (algebra.Definitions, error) {
	definitions := algebra.Definitions{}
	for i, call := range n.Op.(*plan.Aggregate).Calls {
		bound, err := builtin.Bind(d.Call, call.Call)
		if err != nil {
			return nil, err
		}
		accumulator, result := bound.NewAccumulator(), vector.New(bound.Type)
		accumulator.Grow(1)
		if err := accumulator.Final([]uint32{0}, result); err != nil {
			return nil, err
		}
		if value := result.Value(0); !value.Null {
			definitions[n.Out[i].ID] = expr.Call(expr.Coalesce, bound.Type, n.Out[i], expr.Constant(bound.Type, value))
		}
	}
	return definitions, nil
}

// keysOf returns the columns in which a flattened node carries the outer values.
func (d *decorrelation) keysOf(n *plan.Node) []*expr.Expr {
	return slices.Clip(n.Out[:len(d.correlated)])
}

// flatten returns a node whose columns are keys and then those of n. For each value of the correlated
// columns, the rows that have it in their keys are the rows that n yields for it.
func (d *decorrelation) flatten(n *plan.Node) (*plan.Node, error) {
	if d.decorrelated++; d.decorrelated > maxDecorrelated {
		return nil, errorAt(d.at, "Correlated subqueries need more than %d operators", maxDecorrelated)
	}
	if !d.isCorrelated(n) {
		return algebra.Join(plan.Inner, d.domainCopy(), n), nil
	}
	switch op := n.Op.(type) {
	case *plan.Filter:
		if flat := d.flattenEqualities(n, op); flat != nil {
			return flat, nil
		}
	case *plan.Aggregate:
		if len(op.Keys) == 0 {
			return d.flattenTotal(n)
		}
	case *plan.Join:
		return d.flattenJoin(n, op)
	case *plan.Limit:
		return d.flattenLimit(n, op)
	case *plan.Union:
		inputs, err := mapErr(n.In, d.flatten)
		if err != nil {
			return nil, err
		}
		return algebra.Node(op, slices.Concat(algebra.Fresh(d.plan, d.correlated), n.Out), inputs...), nil
	}
	return d.flattenSingle(n)
}

// domainCopy returns the distinct values of the correlated columns, as new columns.
func (d *decorrelation) domainCopy() *plan.Node {
	if d.domain == nil {
		d.domain = algebra.Distinct(d.plan, d.outer, d.correlated)
	}
	return algebra.Compute(d.plan, d.domain, d.domain.Out)
}

// flattenSingle flattens an operator of one input, by keeping the rows of different keys apart.
func (d *decorrelation) flattenSingle(n *plan.Node) (*plan.Node, error) {
	in, err := d.flatten(n.In[0])
	if err != nil {
		return nil, err
	}
	keys := d.keysOf(in)
	flat := algebra.MapExprs(n.Op, algebra.Define(d.correlated, keys).Substitute)
	switch op := flat.(type) {
	case *plan.Project:
		op.Exprs = slices.Concat(keys, op.Exprs)
	case *plan.Expand:
		op.Rows = algebra.Map(op.Rows, func(row []*expr.Expr) []*expr.Expr { return slices.Concat(keys, row) })
	case *plan.Window:
		op.PartitionBy = slices.Concat(keys, op.PartitionBy)
	case *plan.Aggregate:
		if op.Always != nil {
			return nil, errorAt(d.at, "Unsupported SubQuery Expression: a correlated subquery cannot have an empty grouping set")
		}
		op.Keys, keys = slices.Concat(keys, op.Keys), algebra.Fresh(d.plan, keys)
	case *plan.Transform:
		return nil, errorAt(d.at, "Unsupported SubQuery Expression: a correlated subquery cannot run a script")
	}
	return algebra.Node(flat, slices.Concat(keys, n.Out), in), nil
}

// flattenEqualities serves a filter that equates every correlated column with an expression of its
// input. Those expressions are then the keys, and the outer rows are not needed. Otherwise it returns nil.
func (d *decorrelation) flattenEqualities(n *plan.Node, op *plan.Filter) *plan.Node {
	in := n.In[0]
	if d.isCorrelated(in) {
		return nil
	}
	own, keys := algebra.SetOf(in.Out...), algebra.Fresh(d.plan, d.correlated)
	values, conditions := make([]*expr.Expr, len(keys)), expr.Conjuncts(op.Cond)
	for i, cond := range conditions {
		if !cond.Is(expr.Equal) || !builtin.Deterministic(cond) || algebra.CanFail(cond) {
			continue
		}
		for side, column := range cond.Args {
			value := cond.Args[1-side]
			k := slices.IndexFunc(d.correlated, column.Same)
			if k >= 0 && values[k] == nil && own.Covers(value) && value.Type.Equal(column.Type) {
				values[k], conditions[i] = value, algebra.Test(expr.IsNotNull, column)
			}
		}
	}
	if slices.Contains(values, nil) {
		return nil
	}
	keyed := algebra.Node(&plan.Project{Exprs: slices.Concat(values, in.Out)}, slices.Concat(keys, in.Out), in)
	return algebra.Filter(keyed, algebra.Map(conditions, algebra.Define(d.correlated, keys).Substitute)...)
}

// flattenTotal gives an aggregate without keys its one row for every outer value.
func (d *decorrelation) flattenTotal(n *plan.Node) (*plan.Node, error) {
	missing, err := d.missingTotal(n)
	if err != nil {
		return nil, err
	}
	groups, err := d.flattenSingle(n)
	if err != nil {
		return nil, err
	}
	groups = algebra.Compute(d.plan, groups, groups.Out)
	renamed := algebra.Define(n.Out, groups.Out[len(d.correlated):])
	values := algebra.Map(n.Out, func(column *expr.Expr) *expr.Expr { return renamed.Substitute(missing.Substitute(column)) })
	domain := d.domainCopy()
	joined := algebra.Join(plan.Left, domain, groups, pairwise(expr.NullSafe, domain.Out, d.keysOf(groups))...)
	return algebra.Node(&plan.Project{Exprs: slices.Concat(domain.Out, values)}, slices.Concat(domain.Out, n.Out), joined), nil
}

// flattenLimit counts the rows of each key apart, in the order of a sort below if there is one.
func (d *decorrelation) flattenLimit(n *plan.Node, op *plan.Limit) (*plan.Node, error) {
	below := n.In[0]
	if project, ok := below.Op.(*plan.Project); ok && slices.Equal(project.Exprs, below.Out) {
		below = below.In[0]
	}
	in, err := d.flatten(below)
	if err != nil {
		return nil, err
	}
	var order []plan.SortKey
	if _, ok := below.Op.(*plan.Sort); ok {
		if sort, ok := in.Op.(*plan.Sort); ok {
			order, in = sort.Keys, in.In[0]
		} else {
			order = below.Op.(*plan.Sort).Keys
		}
	}
	numbered := d.numberRows(in, d.keysOf(in), order)
	number := numbered.Out[len(in.Out)].To(types.BigInt)
	past := expr.Call("-", types.BigInt, number, algebra.Integer(types.BigInt, op.Offset))
	kept := algebra.Filter(numbered,
		algebra.Test(expr.Greater, past, algebra.Integer(types.BigInt, 0)),
		algebra.Test(expr.LessEqual, past, algebra.Integer(types.BigInt, op.Count)))
	return algebra.Keep(kept, slices.Concat(d.keysOf(in), n.Out)), nil
}

// flattenJoin flattens each side that is correlated, or whose rows the join keeps without a match.
func (d *decorrelation) flattenJoin(n *plan.Node, op *plan.Join) (_ *plan.Node, err error) {
	left, right := n.In[0], n.In[1]
	flatRight := d.isCorrelated(right) || op.Kind == plan.Right || op.Kind == plan.Full
	flatLeft := d.isCorrelated(left) || !flatRight || op.Kind != plan.Inner && op.Kind != plan.Right
	var keys, conditions []*expr.Expr
	if flatRight {
		if right, err = d.flatten(right); err != nil {
			return nil, err
		}
		keys = d.keysOf(right)
	}
	if flatLeft {
		if left, err = d.flatten(left); err != nil {
			return nil, err
		}
		if flatRight {
			conditions = pairwise(expr.NullSafe, d.keysOf(left), keys)
		}
		if op.Kind != plan.Right {
			keys = d.keysOf(left)
		}
	}
	conditions = append(conditions, algebra.Map(expr.Conjuncts(op.Cond), algebra.Define(d.correlated, keys).Substitute)...)
	joined := algebra.Join(op.Kind, left, right, conditions...)
	if op.Kind == plan.Mark {
		joined.Out = append(joined.Out, n.Out[len(n.Out)-1])
	}
	if op.Kind != plan.Full {
		return algebra.Keep(joined, slices.Concat(keys, n.Out)), nil
	}
	either := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		either[i] = expr.Call(expr.Coalesce, key.Type, key, right.Out[i])
	}
	project := &plan.Project{Exprs: slices.Concat(either, n.Out)}
	return algebra.Node(project, slices.Concat(algebra.Fresh(d.plan, keys), n.Out), joined), nil
}
