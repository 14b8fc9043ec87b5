package analyze

import (
	"slices"
	"strconv"

	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// query analyzes a query. The fields of its result are parallel to the columns of its node.
func (a *analyzer) query(q *parse.Query, s site) (*relation, error) {
	defer a.leave()
	if err := a.enter(q); err != nil {
		return nil, err
	}
	s, err := s.declare(q.With)
	if err != nil {
		return nil, err
	}
	if block, ok := q.Body.(*parse.Select); ok {
		return a.selectBlock(block, q, s)
	}
	r, err := a.body(q.Body, s)
	if err != nil {
		return nil, err
	}
	return a.arrange(r, q, s)
}

func (a *analyzer) body(body parse.QueryBody, s site) (*relation, error) {
	switch body := body.(type) {
	case *parse.Query:
		return a.query(body, s)
	case *parse.SetOp:
		return a.setOp(body, s)
	case *parse.Values:
		return a.values(body, nil)
	}
	return a.query(&parse.Query{At: parse.At{Pos: body.Position()}, Body: body}, s)
}

func (a *analyzer) setOp(op *parse.SetOp, s site) (*relation, error) {
	defer a.leave()
	if err := a.enter(op); err != nil {
		return nil, err
	}
	inputs, err := mapErr(op.Inputs, func(body parse.QueryBody) (*relation, error) { return a.body(body, s) })
	if err != nil {
		return nil, err
	}
	common, err := setOpTypes(op, inputs)
	if err != nil {
		return nil, err
	}
	nodes := algebra.Map(inputs, func(r *relation) *plan.Node { return a.convert(r.node, common) })
	node := nodes[0]
	if op.Op == parse.Union {
		node = algebra.Node(&plan.Union{}, algebra.Fresh(a.plan, node.Out), nodes...)
	} else {
		for _, right := range nodes[1:] {
			node = a.match(op, node, right)
		}
	}
	if !op.All {
		node = algebra.Distinct(a.plan, node, node.Out)
	}
	return inputs[0].withRefs(node).as(op, "", nil)
}

func setOpTypes(op *parse.SetOp, inputs []*relation) ([]*types.Type, error) {
	common := expr.Types(inputs[0].node.Out)
	for i, r := range inputs {
		if len(r.fields) != len(common) {
			return nil, errorAt(op.Inputs[i], "Schema of both sides of union should match: %d columns against %d", len(common), len(r.fields))
		}
		for j, f := range r.fields {
			t := types.CommonForUnion(common[j], f.ref.Type)
			if t == nil {
				return nil, errorAt(op.Inputs[i], "Schema of both sides of union should match: Column %s is of type %s on first table and type %s on second table",
					inputs[0].fields[j].name, common[j], f.ref.Type)
			}
			common[j] = t
		}
	}
	return common, nil
}

// convert casts the columns of n to the given types.
func (a *analyzer) convert(n *plan.Node, to []*types.Type) *plan.Node {
	exprs := make([]*expr.Expr, len(to))
	for i, column := range n.Out {
		exprs[i] = column.To(to[i])
	}
	if slices.Equal(exprs, n.Out) {
		return n
	}
	return algebra.Compute(a.plan, n, exprs)
}

// match is one step of INTERSECT or EXCEPT. Under ALL, the copies of a row are numbered, so that each
// matches at most one.
func (a *analyzer) match(op *parse.SetOp, left, right *plan.Node) *plan.Node {
	out := left.Out
	if op.All {
		left, right = a.numberRows(left, left.Out, nil), a.numberRows(right, right.Out, nil)
	}
	kind := plan.Semi
	if op.Op == parse.Except {
		kind = plan.Anti
	}
	return algebra.Keep(algebra.Join(kind, left, right, pairwise(expr.NullSafe, left.Out, right.Out)...), out)
}

// pairwise compares two lists whose types agree.
func pairwise(op string, left, right []*expr.Expr) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = algebra.Test(op, left[i], right[i])
	}
	return conditions
}

// values analyzes VALUES. An INSERT gives its target, which then settles the type of each column.
func (a *analyzer) values(values *parse.Values, into *target) (*relation, error) {
	b := a.newRowlessBinder(&relation{}, "VALUES")
	width := len(values.Rows[0])
	common := slices.Repeat([]*types.Type{types.Void}, width)
	rows := make([][]*expr.Expr, len(values.Rows))
	for i, row := range values.Rows {
		if len(row) != width {
			return nil, errorAt(row[0], "Each row of VALUES must have %d values, but this one has %d", width, len(row))
		}
		rows[i] = make([]*expr.Expr, width)
		for j, item := range row {
			value, err := into.value(b, item, j)
			if err != nil {
				return nil, err
			}
			t := types.CommonForUnion(common[j], value.Type)
			if t == nil {
				return nil, errorAt(item, "Argument type mismatch: %s in VALUES, where earlier rows have %s", value.Type, common[j])
			}
			rows[i][j], common[j] = value, t
		}
	}
	out := make([]*expr.Expr, width)
	for j, t := range common {
		name := "col" + strconv.Itoa(j+1)
		if j < len(values.Names) && values.Names[j] != "" {
			name = values.Names[j]
		}
		out[j] = a.plan.NewColumn(name, t)
		for _, row := range rows {
			row[j] = row[j].To(t)
		}
	}
	return named(algebra.Node(&plan.Values{Rows: rows}, out)), nil
}
