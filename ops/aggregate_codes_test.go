package ops

import (
	"fmt"
	"testing"

	"hq/ops/agg"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
	"hq/vector/vectortest"
)

// With the smaller budgets the codebooks fill up, one after the other, and keys take several forms.
func TestGroupingByCodesAgreesWithAMap(t *testing.T) {
	columns := []*types.Type{types.String, types.Int, types.String, types.Int}
	for _, test := range []struct {
		limit  int64
		second int // how many entries of its dictionary the third key uses
		form   keyForm
	}{{1 << 30, 3000, 0}, {6 << 20, 20, 1}, {2 << 20, 3000, plainForm}} {
		random, env := vectortest.New(1, 3000), newEnv(t, 100, test.limit)
		dimension := random.Batch(columns, 5000).Clone()
		ids := []uint64{vector.NewBaseID(), vector.NewBaseID(), vector.NewBaseID()}
		var batches []*vector.Batch
		for n := range 400 {
			b := random.Batch(columns, 100)
			for c, id := range ids {
				if n%5 == 4 && random.IntN(2) == 0 {
					continue // in any encoding
				}
				b.Cols[c] = vector.New(columns[c])
				b.Cols[c].SetDictionary(dimension.Cols[c], id, b.N)
				for i := range b.N {
					b.Cols[c].Codes[i] = uint32((n*b.N + i) * (1 + c/2*6) % []int{dimension.N, test.second}[c/2])
				}
			}
			batches = append(batches, b)
		}
		want := map[string]int64{}
		for _, r := range vectortest.Rows(batches...) {
			want[fmt.Sprint(r.Elems[:3])]++
		}
		for _, b := range batches {
			b.Cols = b.Cols[:3]
		}
		aggregation := NewAggregation(env, must(agg.NewSpec(env.Call, columns[:3], []*expr.Expr{must(builtin.Resolve(env.Call, "count", nil))})))
		fill(t, aggregation.Sink([]int{0}), batches[:1])
		fill(t, aggregation.Sink([]int{0}), batches[1:])
		for _, got := range collect(t, must(aggregation.Result())) {
			key := fmt.Sprint(got.Elems[:3])
			if got.Elems[3].Int != want[key] {
				t.Fatalf("%s has %d rows, want %d", key, got.Elems[3].Int, want[key])
			}
			delete(want, key)
		}
		if len(want) > 0 || len(aggregation.codes) != 2 || aggregation.groupings[test.form] == nil {
			t.Errorf("%v: %d groups are missing; %d codebooks; forms %v", test, len(want), len(aggregation.codes), aggregation.groupings)
		}
	}
}
