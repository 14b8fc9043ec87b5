package optimize

import (
	"errors"
	"fmt"
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// check returns what breaks the rules that package plan states for each operator.
func check(p *plan.Plan) (err error) {
	plan.Walk(p.Roots, func(n *plan.Node) {
		if fault := errors.Join(checkColumns(n), checkShape(n)); fault != nil && err == nil {
			err = fmt.Errorf("%T: %w", n.Op, fault)
		}
	})
	return err
}

// checkColumns checks that each column in use comes from exactly one place, and has one type.
func checkColumns(n *plan.Node) error {
	if len(algebra.SetOf(n.Out...)) != len(n.Out) {
		return errors.New("a column is repeated")
	}
	var inputs []*expr.Expr
	switch op := n.Op.(type) {
	case *plan.Union:
		return nil
	case *plan.Scan:
		for _, column := range op.Spec.Columns {
			inputs = append(inputs, column.Ref)
		}
	}
	for _, in := range n.In {
		inputs = append(inputs, in.Out...)
	}
	offered := algebra.Define(inputs, inputs)
	if len(offered) != len(inputs) {
		return errors.New("both inputs have one column")
	}
	used := algebra.Exprs(n.Op)
	if _, values := n.Op.(*plan.Values); passesColumns(n.Op) && !values {
		used = append(used, n.Out[:len(n.Out)-len(ownTypes(n))]...)
	}
	for _, column := range expr.Columns(used...) {
		if source := offered[column.ID]; source == nil || !source.Type.Equal(column.Type) {
			return fmt.Errorf("no input has %s #%d of type %s", column.Name, column.ID, column.Type)
		}
	}
	return nil
}

// ownTypes returns the types of the columns that n adds after those of its input.
func ownTypes(n *plan.Node) []*types.Type {
	switch op := n.Op.(type) {
	case *plan.Window:
		return algebra.Map(op.Calls, func(call plan.WindowCall) *types.Type { return call.Call.Type })
	case *plan.Generate:
		return op.Call.Type.Elems
	case *plan.Join:
		if op.Kind == plan.Mark {
			return []*types.Type{types.Boolean}
		}
	}
	return nil
}

func checkShape(n *plan.Node) error {
	own := ownTypes(n)
	if !slices.EqualFunc(expr.Types(n.Out[len(n.Out)-len(own):]), own, (*types.Type).Equal) {
		return errors.New("its own columns are not last")
	}
	var rows [][]*expr.Expr
	switch op := n.Op.(type) {
	case *plan.Scan:
		rows = append(rows, algebra.Exprs(op)[len(op.Spec.Filters):][:op.Spec.Outputs])
	case *plan.Values:
		rows = op.Rows
	case *plan.Expand:
		rows = op.Rows
	case *plan.Project, *plan.Aggregate:
		rows = append(rows, algebra.Exprs(op))
	case *plan.Union:
		rows = algebra.Map(n.In, func(in *plan.Node) []*expr.Expr { return in.Out })
	case *plan.Limit, *plan.Exchange:
		if !slices.EqualFunc(n.Out, n.In[0].Out, algebra.SameColumn) {
			return errors.New("its columns are not its input's")
		}
	case *plan.Join:
		return checkJoin(n, op)
	}
	for _, row := range rows {
		if !slices.EqualFunc(expr.Types(row), expr.Types(n.Out), (*types.Type).Equal) {
			return fmt.Errorf("it yields %v as %v", expr.Types(row), expr.Types(n.Out))
		}
	}
	return nil
}

func checkJoin(n *plan.Node, op *plan.Join) error {
	left, right := algebra.SetOf(n.In[0].Out...), algebra.SetOf(n.In[1].Out...)
	for _, key := range op.Keys {
		if !left.Covers(key.Left) || !right.Covers(key.Right) || !key.Left.Type.Equal(key.Right.Type) {
			return fmt.Errorf("bad key %s = %s", key.Left, key.Right)
		}
	}
	if !algebra.YieldsRight(op.Kind) && slices.ContainsFunc(n.Out, right.Has) {
		return errors.New("it yields a column of its right input")
	}
	if op.Kind == plan.Single && op.BuildLeft {
		return errors.New("a Single join builds its left input")
	}
	return nil
}
