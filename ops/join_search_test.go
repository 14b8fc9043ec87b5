package ops

import (
	"fmt"
	"slices"
	"testing"

	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
	"hq/vector/vectortest"
)

// holds evaluates comparisons of columns, by AND and OR, on the columns of one pair of rows by their IDs.
func holds(cond *expr.Expr, values []types.Value) bool {
	test := func(e *expr.Expr) bool { return holds(e, values) }
	switch {
	case cond.Is(expr.And):
		return !slices.ContainsFunc(cond.Args, func(e *expr.Expr) bool { return !test(e) })
	case cond.Is(expr.Or):
		return slices.ContainsFunc(cond.Args, test)
	}
	a, b := values[cond.Args[0].ID-1], values[cond.Args[1].ID-1]
	if a.Null || b.Null {
		return false
	}
	c := types.Compare(cond.Args[0].Type, a, b)
	return map[string]bool{expr.Equal: c == 0, expr.Less: c < 0, expr.LessEqual: c <= 0, expr.Greater: c > 0, expr.GreaterEqual: c >= 0}[cond.Name]
}

func TestSearchesFindEveryPair(t *testing.T) {
	is := func(name string, args ...*expr.Expr) *expr.Expr { return expr.Call(name, types.Boolean, args...) }
	scalars := slices.DeleteFunc(vectortest.Types(), (*types.Type).IsNested)
	for seed := range uint64(150) {
		random := vectortest.New(seed, []int{3, 30, 3000}[seed%3])
		typ := scalars[random.IntN(len(scalars))]
		p, q, a, b := expr.Column(1, "p", typ), expr.Column(2, "q", typ), expr.Column(3, "a", typ), expr.Column(4, "b", typ)
		cond := []*expr.Expr{
			is(expr.And, is(expr.GreaterEqual, p, a), is(expr.Less, p, b)),
			is(expr.And, is(expr.LessEqual, a, q), is(expr.Greater, a, p)),
			is(expr.And, is(expr.GreaterEqual, b, p), is(expr.LessEqual, a, q)),
			is(expr.Or, is(expr.Equal, p, a), is(expr.Equal, b, q)),
			is(expr.Or, is(expr.And, is(expr.Less, q, b), is(expr.Equal, p, a)), is(expr.Equal, p, b), is(expr.Equal, q, a)),
		}[seed%5]
		var keys []*types.Type
		if cond.Is(expr.And) && random.IntN(2) == 0 {
			keys = append(keys, types.Int)
		}
		spec := JoinSpec{
			Keys: keys, NullSafe: make([]bool, len(keys)), Cond: cond, Pairs: seed%4 > 0, Output: []*expr.Expr{p, q, a, b},
			Probe: JoinSide{[]*expr.Expr{p, q}, UnmatchedRows}, Build: JoinSide{Columns: []*expr.Expr{a, b}},
		}
		fewKeys := vectortest.New(seed, 3)
		batches := func(count, rows int) []*vector.Batch {
			list := randomBatches(random, []*types.Type{typ, typ}, count, rows)
			for _, b := range list {
				b.Cols = append(fewKeys.Batch(keys, b.N).Cols, b.Cols...)
			}
			return list
		}
		build, probe := batches(30, 20), batches(3, 20)

		var want []string
		buildRows := vectortest.Rows(build...)
		for _, left := range vectortest.Rows(probe...) {
			matched := false
			for _, right := range buildRows {
				pair := slices.Concat(left.Elems[len(keys):], right.Elems[len(keys):])
				if (len(keys) == 0 || !left.Elems[0].Null && left.Elems[0].Same(right.Elems[0])) && holds(cond, pair) {
					if matched = true; spec.Pairs {
						want = append(want, fmt.Sprint(pair))
					}
				}
			}
			if !matched {
				want = append(want, fmt.Sprint(append(left.Elems[len(keys):], types.Null, types.Null)))
			}
		}

		join := NewJoin(newEnv(t, 1+random.IntN(100), 1<<30), spec)
		fill(t, join, build)
		if err := join.Seal(); err != nil || join.search == nil {
			t.Fatalf("seed %d: %v, search %v", seed, err, join.search)
		}
		var got []string
		for _, r := range collect(t, sourceOf(probe), join.Prober()) {
			got = append(got, fmt.Sprint(r.Elems))
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("seed %d, %s of %s: got %d rows, want %d", seed, cond, typ, len(got), len(want))
		}
	}
}
