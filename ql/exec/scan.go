package exec

import (
	"context"
	"slices"

	"hq/inputformat"
	"hq/ops/hashtable"
	"hq/ops/udf/keyset"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/mem"
	"hq/vector/types"
)

func (r *runner) scan(ctx context.Context, n *plan.Node, op *plan.Scan, c consumer) error {
	spec := op.Spec
	spec.Filters = slices.Clone(spec.Filters)
	for _, h := range c.hints {
		if at := slices.IndexFunc(n.Out, h.isFor); at >= 0 {
			spec.Filters = append(spec.Filters, h.conditions(n.Out[at])...)
		}
	}
	mem.CalmCollector()
	var scan *inputformat.Scan
	err := r.timed(n, func() (err error) {
		scan, err = inputformat.Open(ctx, r.Scan, &spec)
		return err
	})
	if err != nil {
		return err
	}
	defer func() {
		scan.Close()
		counters, state := scan.Counters(), r.nodes[n]
		state.count("partitions", counters.Partitions)
		state.count("files", counters.Files)
		state.count("splits", counters.Splits)
		state.count("bytes read", counters.Bytes)
		state.count("records read", counters.Records)
	}()
	return r.read(n, scan, c)
}

// A hint says that a join further on will drop every row whose column is not among its keys. It
// travels down the probe side as far as the column does, and a scan that it reaches drops them first.
type hint struct {
	column expr.ColumnID
	keys   *hashtable.IntSet
}

func (h hint) isFor(column *expr.Expr) bool { return column.ID == h.column }

// conditions returns the range, which a file's statistics can answer, and the test of membership.
func (h hint) conditions(column *expr.Expr) []*expr.Expr {
	bound := func(operator string, x int64) *expr.Expr {
		return expr.Call(operator, types.Boolean, column, expr.Constant(column.Type, types.Value{Int: x}))
	}
	conditions := []*expr.Expr{bound(expr.GreaterEqual, h.keys.Low), bound(expr.LessEqual, h.keys.High)}
	if int64(h.keys.Bits.Count()) <= h.keys.High-h.keys.Low {
		conditions = append(conditions, keyset.Contains(column, h.keys.Low, h.keys.Bits))
	}
	return conditions
}

// renamed returns the hints for those of columns that are copies of the parallel sources, as hints for the sources.
func renamed(hints []hint, columns, sources []*expr.Expr) (passed []hint) {
	for _, h := range hints {
		if at := slices.IndexFunc(columns[:len(sources)], h.isFor); at >= 0 && sources[at].Kind == expr.KindColumn {
			passed = append(passed, hint{sources[at].ID, h.keys})
		}
	}
	return passed
}
