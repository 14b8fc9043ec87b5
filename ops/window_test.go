package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hq/ops/order"
	"hq/ops/udf/builtin"
	"hq/ops/window"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
	"hq/vector/vectortest"
)

// windowInput returns batches of a partition, a key to order by, a value, and constants 3 and NULL.
func windowInput(random *vectortest.Source, rows, partitions, keys int) (batches []*vector.Batch) {
	for row := range rows {
		if row%100 == 0 {
			batches = append(batches, vector.NewBatch(slices.Repeat([]*types.Type{types.Int}, 5)))
		}
		b, key := batches[len(batches)-1], types.Value{Int: int64(random.IntN(keys)), Null: random.IntN(50) == 0}
		for c, value := range []types.Value{{Int: int64(random.IntN(partitions))}, key, random.Value(types.Int), {Int: 3}, types.Null} {
			b.Cols[c].AppendValue(value)
		}
		b.N++
	}
	return batches
}

func computeWindow(t *testing.T, env *Env, input []*vector.Batch, spec *window.Spec, sortSpec SortSpec) []types.Value {
	sortSpec.Keys, sortSpec.Together = slices.Concat(spec.PartitionBy, spec.OrderBy), 1
	sort := NewSort(env, input[0].Types(), sortSpec)
	fill(t, sort, input)
	rows := collect(t, Window(env, spec, 3, must(sort.Result(t.Context()))))
	slices.SortStableFunc(rows, func(a, b types.Value) int { return cmp.Compare(a.Elems[0].Int, b.Elems[0].Int) })
	return rows
}

func TestAPartitionThatDoesNotFitGivesWhatOneThatFitsDoes(t *testing.T) {
	x, three := expr.Column(1, "x", types.Int), expr.Constant(types.Int, types.Value{Int: 3})
	for seed := range uint64(60) {
		random := vectortest.New(seed, 6)
		bound := func() window.Bound {
			return window.Bound{Unbounded: random.IntN(3) == 0, Offset: int64(random.IntN(2) * (random.IntN(41) - 20))}
		}
		roomy, starved := newEnv(t, 3, 1<<30), newEnv(t, 3, 1<<30)
		starved.Starved = true
		spec := &window.Spec{PartitionBy: []order.Key{{}}, OrderBy: []order.Key{{Column: 1, Descending: seed%2 == 0}}[:min(1, seed%7)]}
		for _, name := range strings.Fields("sum count min avg first_value last_value lag lead row_number rank dense_rank percent_rank cume_dist ntile") {
			call, args := window.Call{FirstArg: 2, Frame: window.Frame{Range: random.IntN(2) == 0, Start: bound(), End: bound()}}, []*expr.Expr{x}
			switch name {
			case "lag", "lead":
				args = append(args, three)
			case "ntile":
				args[0] = three
			}
			call.Expr, call.IgnoreNulls, call.Distinct = must(builtin.Resolve(roomy.Call, name, args)), random.IntN(2) == 0, name == "count" && seed%4 == 0
			spec.Calls = append(spec.Calls, call)
		}
		for _, call := range spec.Calls[seed%2*7:][:7] { // each on its own, so that none fetches the pages that another needs
			input, one := windowInput(random, 500, 2, []int{5, 900}[seed%3%2]), *spec
			one.Calls = []window.Call{call}
			wantRows(t, fmt.Sprintf("%v %+v", call.Expr, call), computeWindow(t, starved, input, &one, SortSpec{}), computeWindow(t, roomy, input, &one, SortSpec{}))
		}
	}
}

func TestTheTopOfEachPartitionKeepsEveryRowOfThoseRanks(t *testing.T) {
	for seed, c := range []struct {
		partitions, keys int
		top              int64
		dense            bool
	}{{3, 50, 1, false}, {40, 1 << 20, 7, false}, {500, 30, 3, true}, {1 << 20, 9, 2, false}} {
		env, name := newEnv(t, 100, 1<<30), map[bool]string{false: "rank", true: "dense_rank"}[c.dense]
		env.Workers = 2
		input := windowInput(vectortest.New(uint64(seed), 6), 70000, c.partitions, c.keys)
		spec := &window.Spec{PartitionBy: []order.Key{{}}, OrderBy: []order.Key{{Column: 1, Descending: c.dense}}}
		spec.Calls = []window.Call{{Expr: must(builtin.Resolve(env.Call, name, nil))}}
		behind := func(row types.Value) bool { return row.Elems[3].Int > c.top }
		got := computeWindow(t, env, input, spec, SortSpec{Top: c.top, Dense: c.dense})
		if c.partitions < 1000 && len(got) > 20000 {
			t.Errorf("%v: %d rows were kept", c, len(got))
		}
		wantRows(t, c, slices.DeleteFunc(got, behind), slices.DeleteFunc(computeWindow(t, env, input, spec, SortSpec{}), behind))
	}
}

func TestLeadersAreTriedAgainWhenManyPartitionsAreLong(t *testing.T) {
	const partitions, rounds = trialGroups + 2*vector.BatchRows, 2 * rowsPerLeader
	columns := []*types.Type{types.BigInt, types.BigInt}
	sort := NewSort(newEnv(t, vector.BatchRows, 1<<30), columns, SortSpec{Keys: []order.Key{{}, {Column: 1}}, Together: 1, Top: 1})
	local, b := sort.newLocal(), vector.NewBatch(columns)
	for row := range int64(partitions * rounds) {
		b.Cols[0].AppendInt(row % partitions)
		b.Cols[1].AppendInt((row/partitions + row%partitions) % rounds) // each partition has its zero in another round
		if b.N++; b.N == vector.BatchRows {
			must(0, local.Push(0, b))
			b.Reset()
		}
	}
	must(0, local.Flush())
	var rows, zeros int
	must(0, runFlow(t.Context(), must(sort.Result(t.Context())), Stream(func(b *vector.Batch) error {
		for _, x := range b.Cols[1].Ints {
			rows, zeros = rows+1, zeros+1-int(min(x, 1))
		}
		return nil
	})))
	if zeros != partitions || rows < partitions*rounds/4 || rows > partitions*rounds*7/8 {
		t.Errorf("%d of %d rows were kept, and %d of %d leaders", rows, partitions*rounds, zeros, partitions)
	}
}
