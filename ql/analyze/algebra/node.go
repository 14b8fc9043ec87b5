// Package algebra builds and rewrites plan nodes and their expressions. The analyzer and the
// optimizer share it. Nothing here changes an operator or a slice that it is given.
package algebra

import (
	"slices"

	"hq/inputformat"
	"hq/ql/plan"
	"hq/vector/expr"
)

// Node returns a node.
func Node(op plan.Op, out []*expr.Expr, in ...*plan.Node) *plan.Node {
	return &plan.Node{Op: op, In: in, Out: out}
}

// OneRow returns the single row, of no columns, that a SELECT without FROM reads.
func OneRow() *plan.Node { return Node(&plan.Values{Rows: [][]*expr.Expr{{}}}, nil) }

// Empty returns a node with the given columns and no rows.
func Empty(out []*expr.Expr) *plan.Node { return Node(&plan.Values{}, out) }

// IsEmpty reports whether n came from Empty.
func IsEmpty(n *plan.Node) bool {
	values, ok := n.Op.(*plan.Values)
	return ok && len(values.Rows) == 0
}

// Filter returns the rows of in that pass all conditions. With none it returns in.
func Filter(in *plan.Node, conditions ...*expr.Expr) *plan.Node {
	if len(conditions) == 0 {
		return in
	}
	return Node(&plan.Filter{Cond: expr.All(conditions)}, in.Out, in)
}

// Keep returns a node that yields exactly the given columns of in, which is in itself if it does.
func Keep(in *plan.Node, out []*expr.Expr) *plan.Node {
	if slices.EqualFunc(in.Out, out, SameColumn) {
		return in
	}
	return Node(&plan.Project{Exprs: out}, out, in)
}

// Extend returns the columns of in, and then columns with the values of exprs.
func Extend(in *plan.Node, columns, exprs []*expr.Expr) *plan.Node {
	if len(columns) == 0 {
		return in
	}
	return Node(&plan.Project{Exprs: slices.Concat(in.Out, exprs)}, slices.Concat(in.Out, columns), in)
}

// Fresh returns a new column for each expression, with its type and name.
func Fresh(p *plan.Plan, exprs []*expr.Expr) []*expr.Expr {
	columns := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		columns[i] = p.NewColumn(NameOf(e), e.Type)
	}
	return columns
}

// Compute returns a node that yields exprs, each as a new column.
func Compute(p *plan.Plan, in *plan.Node, exprs []*expr.Expr) *plan.Node {
	return Node(&plan.Project{Exprs: exprs}, Fresh(p, exprs), in)
}

// Distinct returns the distinct values of keys, as new columns.
func Distinct(p *plan.Plan, in *plan.Node, keys []*expr.Expr) *plan.Node {
	return Node(&plan.Aggregate{Keys: keys}, Fresh(p, keys), in)
}

// Join returns a join with all the columns that its kind yields. The caller adds that of a Mark join.
func Join(kind plan.JoinKind, left, right *plan.Node, conditions ...*expr.Expr) *plan.Node {
	out := slices.Clip(left.Out)
	if YieldsRight(kind) {
		out = slices.Concat(left.Out, right.Out)
	}
	return Node(&plan.Join{Kind: kind, Cond: expr.All(conditions)}, out, left, right)
}

// YieldsRight reports whether a kind of join yields the columns of its right input.
func YieldsRight(kind plan.JoinKind) bool {
	return kind != plan.Semi && kind != plan.Anti && kind != plan.Mark
}

// AtMostOneRow reports whether the shape of n proves that it never yields two rows.
func AtMostOneRow(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Values:
		return len(op.Rows) <= 1
	case *plan.Aggregate:
		return len(op.Keys) == 0
	case *plan.Limit:
		return op.Count <= 1
	case *plan.Project, *plan.Filter, *plan.Sort:
		return AtMostOneRow(n.In[0])
	case *plan.Join:
		return op.Kind == plan.Single && AtMostOneRow(n.In[0])
	}
	return false
}

// Exprs returns the expressions that op evaluates.
func Exprs(op plan.Op) []*expr.Expr {
	var exprs []*expr.Expr
	MapExprs(op, func(e *expr.Expr) *expr.Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// MapExprs returns a copy of op in which each expression is what change returns for it.
func MapExprs(op plan.Op, change func(*expr.Expr) *expr.Expr) plan.Op {
	list := func(exprs []*expr.Expr) []*expr.Expr { return Map(exprs, change) }
	sortKey := func(key plan.SortKey) plan.SortKey {
		key.Expr = change(key.Expr)
		return key
	}
	switch op := op.(type) {
	case *plan.Scan:
		return edited(op, func(c *plan.Scan) {
			c.Spec.Filters = list(c.Spec.Filters)
			c.Spec.Columns = Map(c.Spec.Columns, func(column inputformat.Column) inputformat.Column {
				column.Ref = change(column.Ref)
				return column
			})
		})
	case *plan.Values:
		return &plan.Values{Rows: Map(op.Rows, list)}
	case *plan.Filter:
		return &plan.Filter{Cond: change(op.Cond)}
	case *plan.Project:
		return &plan.Project{Exprs: list(op.Exprs)}
	case *plan.Expand:
		return &plan.Expand{Rows: Map(op.Rows, list)}
	case *plan.Aggregate:
		return edited(op, func(c *plan.Aggregate) {
			c.Keys = list(c.Keys)
			c.Calls = Map(c.Calls, func(call plan.AggregateCall) plan.AggregateCall {
				call.Call = change(call.Call)
				return call
			})
		})
	case *plan.Join:
		return edited(op, func(c *plan.Join) {
			c.Keys = Map(c.Keys, func(key plan.JoinKey) plan.JoinKey {
				key.Left, key.Right = change(key.Left), change(key.Right)
				return key
			})
			if c.Cond != nil {
				c.Cond = change(c.Cond)
			}
		})
	case *plan.Sort:
		return edited(op, func(c *plan.Sort) { c.Keys = Map(c.Keys, sortKey) })
	case *plan.Exchange:
		return &plan.Exchange{Keys: list(op.Keys)}
	case *plan.Window:
		return edited(op, func(c *plan.Window) {
			c.PartitionBy, c.OrderBy = list(c.PartitionBy), Map(c.OrderBy, sortKey)
			c.Calls = Map(c.Calls, func(call plan.WindowCall) plan.WindowCall {
				call.Call = change(call.Call)
				return call
			})
		})
	case *plan.Generate:
		return edited(op, func(c *plan.Generate) { c.Call = change(c.Call) })
	case *plan.Transform:
		return edited(op, func(c *plan.Transform) { c.Args = list(c.Args) })
	}
	return op
}

func edited[T any](original *T, edit func(*T)) *T {
	c := *original
	edit(&c)
	return &c
}

// Map returns what change gives for each element.
func Map[T, U any](list []T, change func(T) U) []U {
	if len(list) == 0 {
		return nil
	}
	result := make([]U, len(list))
	for i, element := range list {
		result[i] = change(element)
	}
	return result
}

// Split returns the elements that pass a test and those that fail it, each in their order.
func Split[T any](list []T, test func(T) bool) (pass, fail []T) {
	for _, element := range list {
		if test(element) {
			pass = append(pass, element)
		} else {
			fail = append(fail, element)
		}
	}
	return pass, fail
}
