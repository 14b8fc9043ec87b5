package optimize

import (
	"slices"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// dropKeys computes after an aggregate the keys that constants and earlier keys determine. Later keys
// do not count, so the order of the groups stays.
func dropKeys(o *optimizer) {
	for _, n := range o.nodes() {
		original, ok := n.Op.(*plan.Aggregate)
		if !ok || len(original.Keys) < 2 || original.Always != nil {
			continue
		}
		below, op := o.belowProjections(n, original)
		facts := o.factsOf(below)
		var keys, out []*expr.Expr
		values, known := slices.Clone(n.Out), algebra.Definitions{}
		for i, key := range op.Keys {
			// One key stays, since an aggregate without any has a row even when its input has none.
			if value := facts.determine(key, known); value != nil && (keys != nil || i < len(op.Keys)-1) {
				values[i] = value
				continue
			}
			keys, out = append(keys, original.Keys[i]), append(out, n.Out[i])
			if algebra.IsColumn(key) && isExact(key) {
				known[key.ID] = n.Out[i]
			}
		}
		if len(keys) < len(op.Keys) {
			groups := algebra.Node(&plan.Aggregate{Keys: keys, Calls: original.Calls}, append(out, n.Out[len(op.Keys):]...), n.In...)
			n.Op, n.In = &plan.Project{Exprs: values}, []*plan.Node{groups}
		}
	}
}

// facts gives, for some columns, the columns and constants that equal them in every row.
type facts map[expr.ColumnID][]*expr.Expr

// factsOf gathers the equalities that the filters and joins at the top of n have tested.
func (o *optimizer) factsOf(n *plan.Node) facts {
	f := facts{}
	for queue := []*plan.Node{n}; len(queue) > 0; {
		if n, queue = queue[0], queue[1:]; o.shared(n) {
			continue
		}
		switch op := n.Op.(type) {
		case *plan.Filter:
			f.note(op.Cond)
			queue = append(queue, n.In[0])
		case *plan.Join:
			if op.Kind == plan.Inner {
				f.note(op.Cond)
				queue = append(queue, n.In...)
			} else if op.Kind != plan.Right && op.Kind != plan.Full {
				queue = append(queue, n.In[0])
			}
		case *plan.Project:
			if onlyPasses(n) {
				queue = append(queue, n.In[0])
			}
		}
	}
	return f
}

func (f facts) note(cond *expr.Expr) {
	for _, part := range expr.Conjuncts(cond) {
		if !part.Is(expr.Equal) || !part.Args[0].Type.Equal(part.Args[1].Type) || !isExact(part.Args[0]) || part.Args[0].Type.Kind == types.KindChar {
			continue
		}
		for side, x := range part.Args {
			if y := part.Args[1-side]; algebra.IsColumn(x) && y.Kind != expr.KindCall {
				f[x.ID] = append(f[x.ID], y)
			}
		}
	}
}

// determine returns the value of a key over the known columns, or nil.
func (f facts) determine(key *expr.Expr, known algebra.Definitions) *expr.Expr {
	values := algebra.Definitions{}
	for _, column := range expr.Columns(key) {
		values[column.ID] = known[column.ID]
		for _, equal := range f[column.ID] {
			if algebra.IsConstant(equal) {
				values[column.ID] = equal
			} else if known[equal.ID] != nil {
				values[column.ID] = known[equal.ID]
			}
		}
		if values[column.ID] == nil {
			return nil
		}
	}
	if !safe(key) {
		return nil
	}
	return values.Substitute(key)
}

// askExtremes tells a scan when the aggregate above it needs only the least and greatest values of each
// partition. Footers may have those, and one row proves that a partition has any.
func askExtremes(o *optimizer) {
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Aggregate)
		if !ok {
			continue
		}
		below, op := o.belowProjections(n, op)
		scan, ok := below.Op.(*plan.Scan)
		if !ok || o.shared(below) || len(scan.Spec.Filters) > 0 || !allSafe(algebra.Exprs(op)) {
			continue
		}
		partitioning := algebra.Set{}
		for _, column := range scan.Spec.Columns {
			if column.Origin == inputformat.FromPartition {
				partitioning.Add(column.Ref)
			}
		}
		needsRows := func(call plan.AggregateCall) bool {
			if call.Call.Is("min") || call.Call.Is("max") {
				return !algebra.IsColumn(call.Call.Args[0]) && !partitioning.Covers(call.Call)
			}
			return !call.Distinct || !partitioning.Covers(call.Call)
		}
		if _, others := algebra.Split(op.Keys, partitioning.Covers); others == nil && !slices.ContainsFunc(op.Calls, needsRows) {
			asked := *scan
			asked.Spec.Extremes = true
			below.Op = &asked
		}
	}
}
