package stats_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"hq/ops/udf"
	"hq/ops/udf/internal/udftest"
	"hq/vector"
	"hq/vector/types"
)

// aggregate returns the result for each of n groups. It accumulates the rows in pieces, whose states it merges.
func aggregate(t *testing.T, call *udftest.Call, groups []uint32, n, pieces int) *vector.Vector {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	fresh := func() udf.Accumulator {
		a := call.NewAccumulator()
		a.Grow(n)
		return a
	}
	all, total, out := vector.Sequence(nil, 0, n), fresh(), vector.New(call.Type)
	for piece := range pieces {
		from, to := piece*call.N/pieces, (piece+1)*call.N/pieces
		whole := vector.Batch{Cols: call.Vectors}
		part, partial, states := vector.NewBatch(whole.Types()), fresh(), vector.New(call.StateType)
		part.Gather(&whole, vector.Sequence(nil, from, to-from))
		check(partial.Update(groups[from:to], part.Cols))
		check(partial.Partial(all, states))
		check(total.Merge(all, states))
		out.Reset()
		check(total.Final(all, out)) // which must leave the groups fit for more
	}
	return out
}

func near(a, b types.Value) bool {
	return a.Null == b.Null && a.Int == b.Int && a.Str == b.Str && math.Abs(a.Float-b.Float) < 1e-9 && slices.EqualFunc(a.Elems, b.Elems, near)
}

func TestMergedStatesGiveTheResultOfOnePass(t *testing.T) {
	const n, rows = 40, 3000
	r := rand.New(rand.NewPCG(1, 2))
	x, y, texts, groups := vector.New(types.Double), vector.New(types.Double), vector.New(types.String), []uint32(nil)
	for range rows {
		x.AppendValue(types.Value{Null: r.IntN(9) == 0, Float: float64(r.IntN(50))})
		y.AppendFloat(r.NormFloat64())
		texts.AppendValue(types.Value{Null: r.IntN(9) == 0, Str: strconv.Itoa(r.IntN(200))})
		groups = append(groups, min(r.Uint32N(n-1), r.Uint32N(n-1))) // the last stays empty
	}
	digits := udftest.MustEval(t, "split", texts, "")
	for name, args := range map[string][]any{
		"collect_list": {texts}, "collect_set": {texts}, "var_samp": {x}, "corr": {y, x}, "regr_intercept": {y, x},
		"percentile_cont": {x, 0.3}, "percentile_approx": {x, 0.3}, "histogram_numeric": {x, 50}, "ngrams": {digits, 2, 3},
		"hypothetical_cume_dist": {20.0, x, 0, 1}, "hypothetical_dense_rank": {20.0, x, 1, 0},
	} {
		call := udftest.MustBind(t, name, args...)
		want, got := aggregate(t, call, groups, n, 1), aggregate(t, call, groups, n, 17)
		for group := range n {
			if !near(got.Value(group), want.Value(group)) {
				t.Errorf("%s, group %d: got %v, want %v", name, group, got.Value(group), want.Value(group))
			}
		}
	}
}

func TestCollectSetKeepsTheFirstOfEachValue(t *testing.T) {
	const n = 7
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []*types.Type{types.Int, types.String} {
		x, groups, want := vector.New(typ), []uint32(nil), make([]types.Value, n)
		for range 5000 {
			value, _ := types.ParseValue(typ, strconv.Itoa(r.IntN(500)))
			group := r.Uint32N(n)
			x.AppendValue(value)
			if groups = append(groups, group); !slices.ContainsFunc(want[group].Elems, value.Same) {
				want[group].Elems = append(want[group].Elems, value)
			}
		}
		got := aggregate(t, udftest.MustBind(t, "collect_set", x), groups, n, 9)
		for group := range want {
			if !got.Value(group).Same(want[group]) {
				t.Errorf("%s, group %d: got %v, want %v", typ, group, got.Value(group), want[group])
			}
		}
	}
}

func TestPercentileAgreesWithSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		x, distinct, p := vector.New(types.Double), 1+r.IntN(400), r.Float64()
		for range 1 + r.IntN(400) {
			x.AppendFloat([]float64{float64(r.IntN(distinct)), math.Inf(1)}[udf.Truth(r.IntN(distinct+1) == 0)])
		}
		got := aggregate(t, udftest.MustBind(t, "percentile_disc", x, p), make([]uint32, x.N), 1, 1).Floats[0]
		if want := slices.Sorted(slices.Values(x.Floats))[int(math.Ceil(p*float64(x.N-1)))]; got != want {
			t.Fatalf("%v of %v: got %v, want %v", p, x.Floats, got, want)
		}
	}
}

func TestApproximatePercentileOfManyValuesIsCloseSteadyAndSmall(t *testing.T) {
	const rows = 1 << 20
	r, x := rand.New(rand.NewPCG(1, 2)), vector.New(types.Double)
	for range rows {
		x.AppendFloat(r.ExpFloat64())
	}
	call, groups := udftest.MustBind(t, "percentile_approx", x, 0.9), make([]uint32, rows)
	got := aggregate(t, call, groups, 1, 3).Floats[0]
	if math.Abs(got-math.Ln10) > 0.01 {
		t.Errorf("got %v, want about %v", got, math.Ln10)
	}
	slices.Sort(x.Floats)
	if other := aggregate(t, call, groups, 1, 20).Floats[0]; other != got {
		t.Errorf("got %v, but %v in another order and other pieces", got, other)
	}
	a, states := call.NewAccumulator(), vector.New(call.StateType)
	a.Grow(1)
	if a.Update(groups, call.Vectors) != nil || a.Partial(groups[:1], states) != nil || states.Size() > x.Size()/2 {
		t.Errorf("the state has %d bytes", states.Size())
	}
}

func TestApproximateDistinctIsExactForFewAndCloseSteadyAndSmallForMany(t *testing.T) {
	for _, typ := range []*types.Type{types.BigInt, types.Double, types.String, types.Decimal(30, 2)} {
		for _, n := range []int{0, 1, 5, 1024, 1025, 5000, 40000, 200000} {
			x := vector.New(typ)
			x.AppendNull()
			for i := range n + n/2 {
				value, _ := types.ParseValue(typ, strconv.Itoa(i%n*1000))
				x.AppendValue(value)
			}
			call, groups := udftest.MustBind(t, "approx_distinct", x), make([]uint32, x.N)
			got := aggregate(t, call, groups, 1, 1).Ints[0]
			if miss := math.Abs(float64(got) - float64(n)); miss > 0.03*float64(n) || n <= 1024 && miss > 0 {
				t.Errorf("%s: got %d, want %d", typ, got, n)
			}
			if other := aggregate(t, call, groups, 1, 13).Ints[0]; other != got {
				t.Errorf("%s: got %d, but %d in pieces", typ, got, other)
			}
			a := call.NewAccumulator()
			if a.Grow(1); a.Update(groups, call.Vectors) != nil || a.Size() > 64<<10 {
				t.Errorf("%s: %d values take %d bytes", typ, n, a.Size())
			}
		}
	}
}

func BenchmarkApproximateDistinctOfManyGroups(b *testing.B) {
	const n, rows = 1000, 1_000_000
	r, x, groups := rand.New(rand.NewPCG(1, 2)), vector.New(types.BigInt), make([]uint32, rows)
	for i := range groups {
		x.AppendInt(r.Int64())
		groups[i] = uint32(i % n)
	}
	call := udftest.MustBind(b, "approx_distinct", x)
	all, piece, states, out := vector.Sequence(nil, 0, n), vector.New(x.Type), vector.New(call.StateType), vector.New(call.Type)
	for b.Loop() {
		partial, total := call.NewAccumulator(), call.NewAccumulator()
		partial.Grow(n)
		total.Grow(n)
		for from := 0; from < rows; from += vector.BatchRows {
			to := min(from+vector.BatchRows, rows)
			piece.N, piece.Ints = to-from, x.Ints[from:to]
			if err := partial.Update(groups[from:to], []*vector.Vector{piece}); err != nil {
				b.Fatal(err)
			}
		}
		states.Reset()
		out.Reset()
		if err := cmp.Or(partial.Partial(all, states), total.Merge(all, states), total.Final(all, out)); err != nil {
			b.Fatal(err)
		}
	}
}
