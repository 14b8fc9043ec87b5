package optimize

import (
	"fmt"
	"slices"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ppr"
	"hq/ql/analyze"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// filtersOverScans returns, for each scan whose only parent is a filter, that filter.
func (o *optimizer) filtersOverScans() map[*plan.Node]*plan.Node {
	filters := map[*plan.Node]*plan.Node{}
	for _, n := range o.nodes() {
		if _, ok := n.Op.(*plan.Filter); ok && !o.shared(n.In[0]) {
			if _, ok := n.In[0].Op.(*plan.Scan); ok {
				filters[n.In[0]] = n
			}
		}
	}
	return filters
}

// keepConditions makes a filter test only the given conditions.
func keepConditions(filter *plan.Node, conditions []*expr.Expr) {
	filter.Op = &plan.Project{Exprs: filter.Out}
	if len(conditions) > 0 {
		filter.Op = &plan.Filter{Cond: expr.All(conditions)}
	}
}

// A listing is a table with the names of its partitions.
type listing struct {
	table *catalog.Table
	names []string
}

// prunePartitions gives each scan of a partitioned table the partitions that its filter may want.
// It decides by their names, and fetches only those that remain.
func prunePartitions(o *optimizer) error {
	if o.Scan.Perf != nil {
		defer o.Scan.Perf("partition-retrieving")()
	}
	filters, listings := o.filtersOverScans(), map[[2]string]*listing{}
	for _, n := range o.nodes() {
		op, ok := n.Op.(*plan.Scan)
		if !ok || !op.Partitioned {
			continue
		}
		table, err := o.Catalog.Table(o.ctx, op.Database, op.Table)
		if err != nil {
			return err
		}
		table = narrowed(table, op, filters[n])
		name := [2]string{table.FullName(), fmt.Sprintf("%q", table.Wanted)}
		if listings[name] == nil {
			names, err := o.Catalog.PartitionNames(o.ctx, table)
			if err != nil {
				return err
			}
			listings[name] = &listing{table, names}
		}
		if err := o.pruneScan(n, *op, filters[n], listings[name]); err != nil {
			return err
		}
	}
	return nil
}

// narrowed tells a Metastore's table the values that a filter fixes for its STRING keys, which spares
// listing all its partitions. A key of another type has many spellings of one value.
func narrowed(t *catalog.Table, scan *plan.Scan, filter *plan.Node) *catalog.Table {
	if !t.InMetastore || filter == nil {
		return t
	}
	narrow := *t
	for _, cond := range expr.Conjuncts(filter.Op.(*plan.Filter).Cond) {
		if !cond.Is(expr.Equal) {
			continue
		}
		key, value := cond.Args[0], cond.Args[1]
		if key.Kind == expr.KindConstant {
			key, value = value, key
		}
		if key.Kind != expr.KindColumn || value.Kind != expr.KindConstant || key.Type.Kind != types.KindString {
			continue
		}
		for _, column := range scan.Spec.Columns {
			if column.Origin == inputformat.FromPartition && column.Ref.ID == key.ID {
				if narrow.Wanted == nil {
					narrow.Wanted = make([]string, len(t.PartitionKeys))
				}
				narrow.Wanted[column.Index] = value.Value.Str
			}
		}
	}
	return &narrow
}

func (o *optimizer) pruneScan(n *plan.Node, op plan.Scan, filter *plan.Node, all *listing) error {
	var keys, conditions []*expr.Expr
	for _, column := range op.Spec.Columns {
		if column.Origin == inputformat.FromPartition {
			keys = append(keys, column.Ref)
		}
	}
	if filter != nil {
		conditions = expr.Conjuncts(filter.Op.(*plan.Filter).Cond)
	}
	if analyze.Strict(conf.StrictPartitionFilter, o.Call.Settings) && (filter == nil || ppr.Implied(keys, expr.All(conditions)) == nil) {
		return fault.Errorf(fault.Semantic, "Queries against partitioned tables without a partition filter are disabled for safety reasons (%s). "+
			"No partition predicate for Alias %q Table %q", conf.StrictPartitionFilter.Name(), op.Alias, op.Table)
	}
	decided := func(cond *expr.Expr) bool { return ppr.Decides(keys, cond) }
	names, err := ppr.Prune(o.Call, keys, expr.All(conditions), all.names)
	if fault.KindOf(err) == fault.Runtime {
		// A condition failed on a partition that may have no row to reach it.
		harmless, _ := algebra.Split(conditions, safe)
		decided = func(cond *expr.Expr) bool { return safe(cond) && ppr.Decides(keys, cond) }
		names, err = ppr.Prune(o.Call, keys, expr.All(harmless), all.names)
	}
	if err != nil {
		return err
	}
	partitions, err := o.Catalog.Partitions(o.ctx, all.table, names)
	if err != nil {
		return err
	}
	keyTypes := expr.Types(keys)
	if op.AllPartitions = len(all.names); all.table.Wanted != nil {
		op.AllPartitions = plan.Uncounted
	}
	op.Spec.Parts = algebra.Map(partitions, func(p catalog.Partition) inputformat.Part {
		return inputformat.Part{Name: p.Name, Location: p.Location, Storage: p.Storage, Values: ppr.Values(keyTypes, p.Name, o.Call.Zone)}
	})
	n.Op = &op
	if filter != nil {
		keepConditions(filter, slices.DeleteFunc(conditions, decided))
	}
	return nil
}

// filterInScans hands conditions to the scans below them, which may test them in any order and skip
// data by them. A sample is taken before any filter.
func filterInScans(o *optimizer) {
	for n, filter := range o.filtersOverScans() {
		op := *n.Op.(*plan.Scan)
		if op.Spec.Sample != (inputformat.Sample{}) {
			continue
		}
		var rest []*expr.Expr
		op.Spec.Filters, rest = algebra.Split(expr.Conjuncts(filter.Op.(*plan.Filter).Cond), func(cond *expr.Expr) bool {
			return safe(cond) && cond.Any(algebra.IsColumn)
		})
		n.Op = &op
		keepConditions(filter, rest)
	}
}
