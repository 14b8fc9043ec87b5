package collection_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"hq/ops/udf/internal/udftest"
	"hq/vector"
	"hq/vector/types"
)

// The arrays are of sizes on both sides of that at which sets begin to hash.
func TestSetFunctionsAgreeWithTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	a, b := vector.New(types.Array(types.Array(types.Int))), vector.New(types.Array(types.Array(types.Int)))
	for i := range 400 {
		var array types.Value
		for range r.IntN(200) {
			array.Elems = append(array.Elems, types.Value{Null: r.IntN(50) == 0})
			if last := &array.Elems[len(array.Elems)-1]; !last.Null {
				last.Elems = []types.Value{{Int: r.Int64N(150)}}
			}
		}
		[]*vector.Vector{a, b}[i%2].AppendValue(array)
	}
	for name, keeps := range map[string]func(inA, inB bool) bool{
		"array_union":     func(_, _ bool) bool { return true },
		"array_intersect": func(inA, inB bool) bool { return inA && inB },
		"array_except":    func(_, inB bool) bool { return !inB },
	} {
		got := udftest.MustEval(t, name, a, b)
		for i := range a.N {
			var want types.Value
			left, right := a.Value(i).Elems, b.Value(i).Elems
			for _, x := range slices.Concat(left, right) {
				if !slices.ContainsFunc(want.Elems, x.Same) && keeps(slices.ContainsFunc(left, x.Same), slices.ContainsFunc(right, x.Same)) {
					want.Elems = append(want.Elems, x)
				}
			}
			if !got.Value(i).Same(want) {
				t.Fatalf("%s, row %d: got %v, want %v", name, i, got.Value(i), want)
			}
		}
	}
}
