package ops

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/internal/conf"
	"hq/ops/agg"
	"hq/ops/order"
	"hq/ops/spill"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ops/window"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/mem"
	"hq/vector/types"
	"hq/vector/vectortest"
)

func newEnv(t *testing.T, batchRows int, limit int64) *Env {
	budget, dir := mem.NewBudget(limit), t.TempDir()
	env := &Env{
		Call: &udf.Env{Zone: time.UTC, Settings: conf.New()}, Workers: 4, BatchRows: batchRows,
		Budget: budget, Store: spill.NewStore(dir, budget),
	}
	t.Cleanup(func() {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("a spill file has a name: %v", left)
		}
		env.Store.Close()
	})
	return env
}

func randomBatches(random *vectortest.Source, columns []*types.Type, batches, rows int) (list []*vector.Batch) {
	for range batches {
		list = append(list, random.Batch(columns, 1+random.IntN(rows)))
	}
	return list
}

func sourceOf(batches []*vector.Batch) Source {
	return Morsels(len(batches), func() ReadMorsel {
		return func(morsel int, push Push) error { return push(batches[morsel]) }
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fill(t *testing.T, sink Sink, batches []*vector.Batch) {
	t.Helper()
	if err := runFlow(t.Context(), sourceOf(batches), sink); err != nil {
		t.Fatal(err)
	}
}

func collect(t *testing.T, source Source, operators ...Operator) (rows []types.Value) {
	t.Helper()
	err := runFlow(t.Context(), source, Stream(func(b *vector.Batch) error {
		rows = append(rows, vectortest.Rows(b)...)
		return nil
	}), operators...)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func wantRows(t *testing.T, what any, got, want []types.Value) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !got[i].Same(want[i]) {
			t.Fatalf("%v: row %d is %v, want %v", what, i, got[i].Elems, want[i].Elems)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%v: got %d rows, want %d", what, len(got), len(want))
	}
}

func row(values ...types.Value) types.Value { return types.Value{Elems: values} }

func TestSortIsStableInMemoryOnDiskAndForTheTop(t *testing.T) {
	columns := []*types.Type{types.Int, types.String, types.Array(types.Int)}
	keys := []order.Key{{Column: 0, Descending: true}, {Column: 1, NullsFirst: true}}
	batches := randomBatches(vectortest.New(1, 30), columns, 250, 300)
	all := must(concatenate(1, columns, slices.Collect(func(yield func(*vector.Batch) bool) {
		for _, b := range batches {
			yield(b.Clone())
		}
	})))
	rows, sorted := vector.Sequence(nil, 0, all.N), vector.NewBatch(columns)
	slices.SortStableFunc(rows, func(i, j uint32) int { return order.Compare(keys, all, int(i), all, int(j)) })
	sorted.Gather(all, rows)
	want := vectortest.Rows(sorted)

	for _, c := range []struct{ limit, top int64 }{{1 << 30, 0}, {1 << 30, 70}, {1 << 20, 0}, {1, 0}, {1, 70}} {
		env := newEnv(t, 100, c.limit)
		sort := NewSort(env, columns, SortSpec{Keys: keys, Top: c.top})
		fill(t, sort, batches)
		got := collect(t, must(sort.Result(t.Context())), Pick{0, 1, 2})
		if c.top > 0 {
			wantRows(t, c, got[:c.top], want[:c.top])
		} else {
			wantRows(t, c, got, want)
		}
		if spills, _ := env.Store.Spilled(); (spills > 0) != (c.limit < 1<<30) {
			t.Errorf("%v: %d spills", c, spills)
		}
	}
}

func TestAggregationAgreesWithAMap(t *testing.T) {
	columns := []*types.Type{types.Int, types.Int, types.String}
	x, s := expr.Column(1, "x", types.Int), expr.Column(2, "s", types.String)
	for _, c := range []struct {
		spread int
		limit  int64
	}{{3, 1 << 30}, {40000, 1 << 30}, {1 << 30, 1 << 30}, {40000, 3 << 20}, {40000, 512 << 10}} {
		env, batches := newEnv(t, 100, c.limit), randomBatches(vectortest.New(2, c.spread), columns, 300, 300+c.spread>>20)
		groups := map[string]types.Value{}
		for _, r := range vectortest.Rows(batches...) {
			key := fmt.Sprint(r.Elems[0])
			if groups[key].Elems == nil {
				groups[key] = row(r.Elems[0], types.Value{}, types.Null, types.Null)
			}
			g := groups[key].Elems
			g[1].Int++
			if !r.Elems[1].Null {
				g[2] = types.Value{Int: g[2].Int + r.Elems[1].Int}
			}
			if !r.Elems[2].Null && (g[3].Null || g[3].Str < r.Elems[2].Str) {
				g[3] = r.Elems[2]
			}
		}

		calls := []*expr.Expr{
			must(builtin.Resolve(env.Call, "count", nil)),
			must(builtin.Resolve(env.Call, "sum", []*expr.Expr{x})),
			must(builtin.Resolve(env.Call, "max", []*expr.Expr{s})),
		}
		aggregation := NewAggregation(env, must(agg.NewSpec(env.Call, columns[:1], calls)))
		fill(t, aggregation.Sink([]int{0, 1, 2}), batches)
		for _, got := range collect(t, must(aggregation.Result())) {
			key := fmt.Sprint(got.Elems[0])
			wantRows(t, c, []types.Value{got}, []types.Value{groups[key]})
			delete(groups, key)
		}
		if spills, _ := env.Store.Spilled(); len(groups) > 0 || (spills > 0) != (c.limit < 1<<30) {
			t.Errorf("%v: %d groups are missing; %d spills", c, len(groups), spills)
		}
	}
}

// nestedLoops joins rows of a key and a value, on equal keys and perhaps a smaller value on the build side.
func nestedLoops(spec JoinSpec, probe, build []types.Value) (rows []types.Value) {
	alone := func(side Alone, matched bool, probe, build types.Value) {
		if side == MarkedRows {
			rows = append(rows, row(probe, build, types.Value{Int: udf.Truth(matched)}))
		} else if side != NoRows && matched == (side == MatchedRows) {
			rows = append(rows, row(probe, build))
		}
	}
	buildMatched := make([]bool, len(build))
	for _, p := range probe {
		matched := false
		for j, b := range build {
			pk, pv, bk, bv := p.Elems[0], p.Elems[1], b.Elems[0], b.Elems[1]
			if pk.Null || !pk.Same(bk) || spec.Cond != nil && (pv.Null || bv.Null || bv.Str >= pv.Str) {
				continue
			}
			if matched, buildMatched[j] = true, true; spec.Pairs {
				rows = append(rows, row(pv, bv))
			}
		}
		alone(spec.Probe.Alone, matched, p.Elems[1], types.Null)
	}
	for j, b := range build {
		alone(spec.Build.Alone, buildMatched[j], types.Null, b.Elems[1])
	}
	return rows
}

func anyOrder(rows []types.Value) []types.Value {
	slices.SortFunc(rows, func(a, b types.Value) int {
		return slices.CompareFunc(a.Elems, b.Elems, func(x, y types.Value) int {
			return cmp.Or(strings.Compare(x.Str, y.Str), cmp.Compare(x.Int, y.Int), cmp.Compare(udf.Truth(x.Null), udf.Truth(y.Null)))
		})
	})
	return rows
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	p, b := expr.Column(1, "p", types.String), expr.Column(2, "b", types.String)
	kinds := []struct {
		pairs        bool
		probe, build Alone
	}{
		{true, NoRows, NoRows}, {true, UnmatchedRows, NoRows}, {true, NoRows, UnmatchedRows}, {true, UnmatchedRows, UnmatchedRows},
		{false, MatchedRows, NoRows}, {false, UnmatchedRows, NoRows}, {false, MarkedRows, NoRows},
		{false, NoRows, MatchedRows}, {false, NoRows, UnmatchedRows}, {false, NoRows, MarkedRows},
	}
	for seed := range uint64(120) {
		kind, random := kinds[seed%10], vectortest.New(seed, []int{4, 40, 400}[seed%3])
		columns := []*types.Type{[]*types.Type{types.BigInt, types.String}[random.IntN(2)], types.String}
		spec := JoinSpec{
			Keys: columns[:1], NullSafe: []bool{false}, Pairs: kind.pairs, Output: []*expr.Expr{p, b},
			Probe: JoinSide{[]*expr.Expr{p}, kind.probe}, Build: JoinSide{[]*expr.Expr{b}, kind.build},
		}
		if random.IntN(2) == 0 {
			spec.Cond = expr.Call(expr.Less, types.Boolean, b, p)
		}
		if max(kind.probe, kind.build) == MarkedRows {
			spec.Output = append(spec.Output, expr.Column(3, "matched", types.Boolean))
		}
		build, probe := randomBatches(random, columns, random.IntN(6), 20), randomBatches(random, columns, 8, 20)
		join := NewJoin(newEnv(t, 1+random.IntN(30), 1<<30), spec)
		fill(t, join, build)
		if err := join.Seal(); err != nil {
			t.Fatal(err)
		}
		got := collect(t, sourceOf(probe), join.Prober())
		got = append(got, collect(t, join.Rest())...)
		want := nestedLoops(spec, vectortest.Rows(probe...), vectortest.Rows(build...))
		wantRows(t, kind, got, want)

		join = NewJoin(newEnv(t, 1+random.IntN(30), 1), spec)
		if fill(t, join, build); join.Spilled() != (len(build) > 0) {
			t.Fatal("a join with no memory did not spill")
		} else if len(build) > 0 {
			sink, joined := join.ByPartition()
			fill(t, sink, probe)
			wantRows(t, kind, anyOrder(collect(t, joined)), anyOrder(want))
		}
	}
}

func TestWindowSumsAgreeWithLoops(t *testing.T) {
	for seed := range uint64(60) {
		random := vectortest.New(seed, 300)
		bound := func() window.Bound {
			return window.Bound{Unbounded: random.IntN(5) == 0, Offset: int64(random.IntN(1+300*random.IntN(2)) - random.IntN(200))}
		}
		frame := window.Frame{Range: random.IntN(2) == 0, Start: bound(), End: bound()}
		env, key := newEnv(t, 64, 1<<30), order.Key{Column: 1, Descending: random.IntN(2) == 0}
		input := vector.NewBatch([]*types.Type{types.Int, types.Int, types.Int})
		for ; input.N < 1300; input.N++ {
			input.Cols[0].AppendInt(int64(max(0, random.IntN(30)-26)))
			input.Cols[1].AppendInt(int64(random.IntN(400)))
			input.Cols[2].AppendValue(random.Value(types.Int))
		}
		spec := &window.Spec{PartitionBy: []order.Key{{}}, OrderBy: []order.Key{key}, Calls: []window.Call{{
			Expr: must(builtin.Resolve(env.Call, "sum", []*expr.Expr{expr.Column(1, "x", types.Int)})), FirstArg: 2, Frame: frame,
		}}}
		sort := NewSort(env, input.Types(), SortSpec{Keys: []order.Key{{}, key}, Together: 1})
		crowd := env.Budget.Reserve()
		crowd.TryResize(int64(seed%2) * 600 << 20) // which makes every other sort spill
		fill(t, sort, []*vector.Batch{input})
		rows := collect(t, Window(env, spec, 3, must(sort.Result(t.Context()))))
		if len(rows) != input.N {
			t.Fatalf("got %d rows", len(rows))
		}
		for i, r := range rows {
			want := types.Null
			for j, other := range rows {
				distance := int64(j - i)
				if frame.Range {
					if distance = other.Elems[1].Int - r.Elems[1].Int; key.Descending {
						distance = -distance
					}
				}
				inside := (frame.Start.Unbounded || distance >= frame.Start.Offset) && (frame.End.Unbounded || distance <= frame.End.Offset)
				if inside && other.Elems[0].Int == r.Elems[0].Int && !other.Elems[2].Null {
					want = types.Value{Int: want.Int + other.Elems[2].Int}
				}
			}
			if !r.Elems[3].Same(want) {
				t.Fatalf("%+v: row %d has %v, want %v", frame, i, r.Elems[3], want)
			}
		}
	}
}

func TestABufferGivesItsRowsInOrderMoreThanOnce(t *testing.T) {
	batches := randomBatches(vectortest.New(1, 9), vectortest.Types(), 100, 50)
	buffer := NewBuffer(newEnv(t, 100, 256<<10), vectortest.Types())
	fill(t, buffer, batches)
	for range 2 {
		wantRows(t, "buffer", collect(t, buffer.Rows()), vectortest.Rows(batches...))
	}
}

func TestSplitCommand(t *testing.T) {
	for command, want := range map[string][]string{
		`cut  -d | -f 1`:            {"cut", "-d", "|", "-f", "1"},
		`awk '{ print "$1" }' x`:    {"awk", `{ print "$1" }`, "x"},
		`sh -c "echo 'a b'"tail ''`: {"sh", "-c", "echo 'a b'", "tail"},
	} {
		if got := splitCommand(command); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
