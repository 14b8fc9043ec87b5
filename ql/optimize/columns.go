package optimize

import (
	"slices"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// pruneColumns removes the columns that no parent uses, and the work of computing them.
func pruneColumns(o *optimizer) {
	nodes := o.nodes()
	needed := make(map[*plan.Node]algebra.Set, len(nodes))
	for _, n := range nodes {
		needed[n] = algebra.Set{}
	}
	for _, root := range o.plan.Roots {
		needed[root].Add(root.Out...)
	}
	positions := map[*plan.Node][][]*expr.Expr{} // what each input of a Union must yield
	for _, n := range slices.Backward(nodes) {
		keep := algebra.Map(n.Out, needed[n].Has)
		switch n.Op.(type) {
		case *plan.Write:
			needed[n.In[0]].Add(n.In[0].Out...)
		case *plan.Union:
			for _, in := range n.In {
				positions[n] = append(positions[n], picked(in.Out, keep))
				needed[in].Add(picked(in.Out, keep)...)
			}
			n.Out = picked(n.Out, keep)
		default:
			narrow(n, keep)
			exprs := algebra.Exprs(n.Op)
			if passesColumns(n.Op) {
				exprs = append(exprs, n.Out...)
			}
			needFrom(n.In, exprs, needed)
		}
	}
	// An input may yield more than was asked of it, if it is shared or cannot drop a column.
	for _, n := range nodes {
		switch n.Op.(type) {
		case *plan.Limit, *plan.Exchange:
			n.Out = n.In[0].Out
		case *plan.Union:
			for i, columns := range positions[n] {
				n.In[i] = algebra.Keep(n.In[i], columns)
			}
		}
	}
}

// needFrom notes the columns of exprs against the inputs that yield them.
func needFrom(inputs []*plan.Node, exprs []*expr.Expr, needed map[*plan.Node]algebra.Set) {
	switch len(inputs) {
	case 1:
		needed[inputs[0]].Add(exprs...)
	case 2:
		used := algebra.SetOf(exprs...)
		for _, in := range inputs {
			for _, column := range in.Out {
				if used.Has(column) {
					needed[in].Add(column)
				}
			}
		}
	}
}

// passesColumns reports whether an operator's Out may name columns of its inputs.
func passesColumns(op plan.Op) bool {
	switch op.(type) {
	case *plan.Project, *plan.Expand, *plan.Aggregate, *plan.Transform:
		return false
	}
	return true
}

func picked[T any](list []T, keep []bool) []T {
	kept := make([]T, 0, len(list))
	for i, element := range list {
		if keep[i] {
			kept = append(kept, element)
		}
	}
	return kept
}

// narrow makes n yield only the columns marked in keep, and those that its operator always yields.
func narrow(n *plan.Node, keep []bool) {
	always := func(columns []bool) {
		for i := range columns {
			columns[i] = true
		}
	}
	pick := func(row []*expr.Expr) []*expr.Expr { return picked(row, keep) }
	switch op := n.Op.(type) {
	case *plan.Scan:
		n.Op = narrowScan(*op, keep)
	case *plan.Values:
		n.Op = &plan.Values{Rows: algebra.Map(op.Rows, pick)}
	case *plan.Project:
		n.Op = &plan.Project{Exprs: pick(op.Exprs)}
	case *plan.Expand:
		n.Op = &plan.Expand{Rows: algebra.Map(op.Rows, pick)}
	case *plan.Aggregate:
		always(keep[:len(op.Keys)])
		n.Op = &plan.Aggregate{Keys: op.Keys, Calls: picked(op.Calls, keep[len(op.Keys):]), Always: op.Always}
	case *plan.Window:
		calls := picked(op.Calls, keep[len(keep)-len(op.Calls):])
		n.Op = &plan.Window{PartitionBy: op.PartitionBy, OrderBy: op.OrderBy, Calls: calls}
		if len(calls) == 0 {
			n.Op = &plan.Project{Exprs: pick(n.Out)}
		}
	case *plan.Generate:
		always(keep[len(keep)-len(op.Call.Type.Elems):])
	case *plan.Transform:
		always(keep)
	case *plan.Join:
		if op.Kind == plan.Mark {
			always(keep[len(keep)-1:])
		}
	}
	n.Out = pick(n.Out)
}

func narrowScan(op plan.Scan, keep []bool) *plan.Scan {
	filtered := algebra.SetOf(op.Spec.Filters...)
	var outputs, others []inputformat.Column
	for i, column := range op.Spec.Columns {
		if i < len(keep) && keep[i] {
			outputs = append(outputs, column)
		} else if filtered.Has(column.Ref) {
			others = append(others, column)
		}
	}
	op.Spec.Columns, op.Spec.Outputs = append(outputs, others...), len(outputs)
	return &op
}

// mergeProjections makes one projection of two in a row, and removes those that only pass columns on.
func mergeProjections(o *optimizer) {
	for _, n := range o.nodes() {
		for i, in := range n.In {
			if !onlyPasses(in) || !accepts(n.Op, in.In[0].Out, in.Out) {
				continue
			}
			if n.In[i] = in.In[0]; o.shared(in) {
				o.parents[n.In[i]]++
			}
		}
		if outer, ok := n.Op.(*plan.Project); ok && !o.shared(n.In[0]) {
			if inner, ok := n.In[0].Op.(*plan.Project); ok {
				if exprs, ok := compose(outer.Exprs, algebra.Define(n.In[0].Out, inner.Exprs)); ok {
					n.Op, n.In = &plan.Project{Exprs: exprs}, n.In[0].In
				}
			}
		}
	}
}

func onlyPasses(n *plan.Node) bool {
	project, ok := n.Op.(*plan.Project)
	return ok && slices.EqualFunc(project.Exprs, n.Out, algebra.SameColumn)
}

// accepts reports whether an operator can take an input with all the columns in place of some of them.
func accepts(op plan.Op, all, some []*expr.Expr) bool {
	switch op.(type) {
	case *plan.Union, *plan.Write, *plan.Limit, *plan.Exchange:
		return slices.EqualFunc(all, some, algebra.SameColumn)
	case *plan.Join:
		return len(all) == len(some) // the other side may have the rest too, if the two share a node
	}
	return true
}

// compose returns exprs over the inputs of the definitions, unless that would compute one twice.
func compose(exprs []*expr.Expr, definitions algebra.Definitions) ([]*expr.Expr, bool) {
	used := algebra.Set{}
	repeats := func(e *expr.Expr) bool {
		if !algebra.IsColumn(e) || definitions[e.ID].Kind != expr.KindCall {
			return false
		}
		defer used.Add(e)
		return used.Has(e)
	}
	composed := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		ok := !e.Any(repeats)
		if ok && algebra.IsColumn(e) {
			composed[i] = definitions[e.ID]
		} else if ok {
			composed[i], ok = definitions.Inline(e)
		}
		if !ok {
			return nil, false
		}
	}
	return composed, true
}
