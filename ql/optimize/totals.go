package optimize

import (
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// rowsPerTotal is the smallest partition, on average, for which a join costs less than a sort.
const rowsPerTotal = 8

// joinTotals turns a window of aggregates over whole partitions into a grouping, joined to its own input.
// A small input stays a window, so that its rows come in Hive's order.
func joinTotals(o *optimizer) {
	s := newEstimator(o)
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Window)
		if !ok || !onlyTotals(op) || followsWindow(n) {
			continue
		}
		in := n.In[0]
		if rows := s.rows(in); rows < 2*orderedRows || rows < rowsPerTotal*s.groups(in, op.PartitionBy) {
			continue
		}
		_, by := algebra.Split(op.PartitionBy, algebra.IsConstant)
		keys := algebra.Fresh(o.plan, by)
		calls := algebra.Map(op.Calls, func(call plan.WindowCall) plan.AggregateCall {
			return plan.AggregateCall{Call: call.Call, Distinct: call.Distinct}
		})
		again := in
		if o.isCheap(in) {
			again = copyTree(in)
		}
		totals := algebra.Node(&plan.Aggregate{Keys: by, Calls: calls}, slices.Concat(keys, n.Out[len(n.Out)-len(calls):]), again)
		var same []*expr.Expr
		for k, key := range keys {
			same = append(same, algebra.Test(expr.NullSafe, by[k], key))
		}
		*n = *algebra.Node(&plan.Join{Cond: expr.All(same)}, n.Out, in, totals)
	}
}

func onlyTotals(op *plan.Window) bool {
	partial := func(call plan.WindowCall) bool {
		whole := call.Frame.Range || call.Frame.Start.Unbounded && call.Frame.End.Unbounded
		f := builtin.Lookup(call.Call.Name)
		return !whole || f == nil || f.Kind != udf.Aggregate
	}
	unjoinable := func(key *expr.Expr) bool { return key.Type.IsNested() || key.Type.IsFloating() }
	return op.OrderBy == nil && !slices.ContainsFunc(op.Calls, partial) && !slices.ContainsFunc(op.PartitionBy, unjoinable) && allSafe(algebra.Exprs(op))
}

// followsWindow reports whether the rows of n come from another window, which may have sorted them already.
func followsWindow(n *plan.Node) bool {
	for n = n.In[0]; streams(n) && len(n.In) == 1; {
		n = n.In[0]
	}
	_, ok := n.Op.(*plan.Window)
	return ok
}

// isCheap reports whether n only streams a columnar table, so that reading it twice beats storing its rows.
func (o *optimizer) isCheap(n *plan.Node) bool {
	for ; streams(n) && !o.shared(n) && len(n.In) == 1; n = n.In[0] {
	}
	scan, ok := n.Op.(*plan.Scan)
	return ok && !o.shared(n) && o.table(scan).Columnar
}
