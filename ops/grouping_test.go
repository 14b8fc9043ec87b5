package ops

import (
	"slices"
	"testing"

	"hq/ops/agg"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A worker turns from grouping to scattering rows when keys are new, and back. A list must not show that.
func TestListsKeepTheirOrderAmongManyGroups(t *testing.T) {
	const groups, rounds = 70 * 1024, 3
	columns := []*types.Type{types.BigInt, types.BigInt}
	var batches []*vector.Batch
	for row := range int64(groups * rounds) {
		if row%1024 == 0 {
			batches = append(batches, vector.NewBatch(columns))
		}
		b := batches[len(batches)-1]
		b.Cols[0].AppendInt(row % groups * 1_000_003)
		b.Cols[1].AppendInt(row / groups)
		b.N++
	}
	for _, workers := range []int{1, 4} {
		env := newEnv(t, vector.BatchRows, 1<<30)
		env.Workers = workers
		call := must(builtin.Resolve(env.Call, "collect_list", []*expr.Expr{expr.Column(1, "round", types.BigInt)}))
		aggregation := NewAggregation(env, must(agg.NewSpec(env.Call, columns[:1], []*expr.Expr{call})))
		fill(t, aggregation.Sink([]int{0}), batches)
		rows := collect(t, must(aggregation.Result()))
		want := row(types.Value{Int: 0}, types.Value{Int: 1}, types.Value{Int: 2})
		if at := slices.IndexFunc(rows, func(r types.Value) bool { return !r.Elems[1].Same(want) }); at >= 0 || len(rows) != groups {
			t.Errorf("%d workers: %d groups, of which number %d is out of order", workers, len(rows), at)
		}
	}
}
