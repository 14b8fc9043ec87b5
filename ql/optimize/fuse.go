package optimize

import (
	"slices"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A fusion is one node from which the rows of several can each be had by a filter and a projection.
type fusion struct {
	node  *plan.Node
	views []view
}

// A view gives the rows of one of those.
type view struct {
	conditions []*expr.Expr
	columns    algebra.Definitions
}

func (v view) filters() bool { return len(v.conditions) > 0 }

func (f *fusion) filters() bool { return slices.ContainsFunc(f.views, view.filters) }

// restate returns exprs over the fused node. It reports false if they would grow too much.
func (v view) restate(exprs []*expr.Expr) (restated []*expr.Expr, ok bool) {
	for _, e := range exprs {
		if e, ok = v.columns.Inline(e); !ok {
			return nil, false
		}
		restated = append(restated, e)
	}
	return restated, true
}

// isLayer reports whether n is a filter or a projection that a view can stand for.
func isLayer(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Filter:
		return safe(op.Cond)
	case *plan.Project:
		return allSafe(op.Exprs)
	}
	return false
}

// fuse returns the fusion of nodes that have one outline, or nil. It leaves them as they are.
func (o *optimizer) fuse(nodes []*plan.Node) *fusion {
	cores, layers := slices.Clone(nodes), make([][]*plan.Node, len(nodes))
	for i := range cores {
		for ; isLayer(cores[i]) && !o.shared(cores[i]); cores[i] = cores[i].In[0] {
			layers[i] = append(layers[i], cores[i])
		}
	}
	f := o.fuseCores(cores)
	if f == nil {
		return nil
	}
	filtered := false
	for i := range f.views {
		v := &f.views[i]
		for _, layer := range slices.Backward(layers[i]) {
			exprs, ok := v.restate(algebra.Exprs(layer.Op))
			if !ok {
				return nil
			}
			if _, filters := layer.Op.(*plan.Filter); filters {
				v.conditions, filtered = slices.Concat(v.conditions, expr.Conjuncts(exprs[0])), true
			} else {
				v.columns = algebra.Define(layer.Out, exprs)
			}
		}
	}
	if filtered {
		f.restrict()
	}
	return f
}

// restrict drops the rows that no view wants, and spares the views the conditions that all have.
func (f *fusion) restrict() {
	common := slices.Clone(f.views[0].conditions)
	for _, v := range f.views[1:] {
		own := algebra.IndexOf(v.conditions)
		common = slices.DeleteFunc(common, func(cond *expr.Expr) bool { return own.Find(cond) < 0 })
	}
	tested := algebra.IndexOf(common)
	either := make([]*expr.Expr, len(f.views))
	for i := range f.views {
		v := &f.views[i]
		v.conditions, _ = algebra.Split(v.conditions, func(cond *expr.Expr) bool { return tested.Find(cond) < 0 })
		either[i] = connect(expr.And, v.conditions)
	}
	conditions, _ := tidy(append(common, asList(connect(expr.Or, either))))
	f.node = algebra.Filter(f.node, conditions...)
}

func (o *optimizer) fuseCores(cores []*plan.Node) *fusion {
	if o.shared(cores[0]) { // and so all are this one
		out := algebra.Fresh(o.plan, cores[0].Out)
		same := view{columns: algebra.Define(cores[0].Out, out)}
		return &fusion{algebra.Node(&plan.Project{Exprs: cores[0].Out}, out, cores[0]), slices.Repeat([]view{same}, len(cores))}
	}
	switch op := cores[0].Op.(type) {
	case *plan.Scan:
		return o.fuseScans(cores, *op)
	case *plan.Join:
		return o.fuseJoins(cores, op.Kind)
	case *plan.Aggregate:
		return o.fuseAggregates(cores)
	}
	return nil
}

func (o *optimizer) fuseScans(scans []*plan.Node, fused plan.Scan) *fusion {
	f := &fusion{node: algebra.Node(&fused, nil)}
	refs := map[tableColumn]*expr.Expr{}
	fused.Spec.Columns = nil
	for _, n := range scans {
		spec, v := &n.Op.(*plan.Scan).Spec, view{columns: algebra.Definitions{}}
		if !slices.EqualFunc(spec.Parts, fused.Spec.Parts, func(a, b inputformat.Part) bool { return a.Name == b.Name && a.Location == b.Location }) {
			return nil
		}
		for _, column := range spec.Columns {
			id, key := column.Ref.ID, columnOf(column)
			if refs[key] == nil {
				column.Ref = o.plan.NewColumn(column.Ref.Name, column.Ref.Type)
				refs[key], fused.Spec.Columns, f.node.Out = column.Ref, append(fused.Spec.Columns, column), append(f.node.Out, column.Ref)
			}
			v.columns[id] = refs[key]
		}
		f.views = append(f.views, v)
	}
	fused.Spec.Outputs = len(fused.Spec.Columns)
	return f
}

func inputs(nodes []*plan.Node, side int) []*plan.Node {
	return algebra.Map(nodes, func(n *plan.Node) *plan.Node { return n.In[side] })
}

func (o *optimizer) fuseJoins(joins []*plan.Node, kind plan.JoinKind) *fusion {
	left := o.fuse(inputs(joins, 0))
	if left == nil {
		return nil
	}
	right := o.fuse(inputs(joins, 1))
	if right == nil || kind != plan.Inner && right.filters() {
		return nil
	}
	f := &fusion{}
	var first []*expr.Expr
	for i, n := range joins {
		v := view{slices.Concat(left.views[i].conditions, right.views[i].conditions), algebra.Definitions{}}
		for side, views := range [][]view{left.views, right.views} {
			for _, column := range n.In[side].Out {
				// An outer join pads a computed column with NULL, but what computes it above would not.
				if v.columns[column.ID] = views[i].columns[column.ID]; kind == plan.Left && side == 1 && !algebra.IsColumn(v.columns[column.ID]) {
					return nil
				}
			}
		}
		conditions, ok := v.restate(expr.Conjuncts(n.Op.(*plan.Join).Cond))
		if i == 0 {
			first = conditions
		}
		if !ok || !slices.EqualFunc(conditions, first, (*expr.Expr).Same) {
			return nil
		}
		f.views = append(f.views, v)
	}
	f.node = algebra.Join(kind, left.node, right.node, first...)
	return f
}

// fuseAggregates serves aggregates by the same keys of the same rows. Those without keys may differ in
// their rows, since each call can be given NULL for the rows that are not its own.
func (o *optimizer) fuseAggregates(aggregates []*plan.Node) *fusion {
	in := o.fuse(inputs(aggregates, 0))
	if in == nil {
		return nil
	}
	fused := &plan.Aggregate{}
	f := &fusion{node: algebra.Node(fused, nil, in.node)}
	var known [2]algebra.Index // the calls without DISTINCT, and with
	var results [2][]*expr.Expr
	for i, n := range aggregates {
		op := n.Op.(*plan.Aggregate)
		exprs, ok := in.views[i].restate(algebra.Exprs(op))
		if !ok {
			return nil
		}
		if i == 0 {
			fused.Keys = exprs[:len(op.Keys)]
			f.node.Out = algebra.Fresh(o.plan, n.Out[:len(op.Keys)])
		}
		if !slices.EqualFunc(exprs[:len(op.Keys)], fused.Keys, (*expr.Expr).Same) || len(op.Keys) > 0 && in.filters() {
			return nil
		}
		v := view{columns: algebra.Define(n.Out[:len(op.Keys)], f.node.Out)}
		for c, call := range op.Calls {
			column, kind := n.Out[len(op.Keys)+c], 0
			if call.Call = exprs[len(op.Keys)+c]; call.Distinct {
				kind = 1
			}
			if call.Call = onlyWhere(call, in.views[i].conditions); call.Call == nil {
				return nil
			}
			at, added := known[kind].Add(call.Call)
			if added {
				results[kind] = append(results[kind], o.plan.NewColumn(column.Name, column.Type))
				fused.Calls, f.node.Out = append(fused.Calls, call), append(f.node.Out, results[kind][at])
			}
			v.columns[column.ID] = results[kind][at]
		}
		f.views = append(f.views, v)
	}
	return f
}

// onlyWhere returns a call that skips the rows which fail the conditions, or nil if it cannot.
func onlyWhere(call plan.AggregateCall, conditions []*expr.Expr) *expr.Expr {
	if len(conditions) == 0 {
		return call.Call
	}
	name, args := call.Call.Name, call.Call.Args
	if call.Distinct || len(args) > 1 || !slices.Contains([]string{"count", "sum", "min", "max", "avg"}, name) {
		return nil
	}
	x := expr.Bool(true)
	if len(args) == 1 {
		x = args[0]
	}
	return expr.Call(name, call.Call.Type, expr.Call(expr.Case, x.Type, expr.All(conditions), x, algebra.Null(x.Type)))
}
