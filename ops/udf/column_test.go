package udf_test

import (
	"strconv"
	"testing"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// The rows of a join borrow the elements of its whole build side.
func TestACastOfArraysConvertsOnlyTheElementsOfItsRows(t *testing.T) {
	from, to := types.Array(types.Int), types.Array(types.String)
	all, some, out := vector.New(from), vector.New(from), vector.New(to)
	for i := range int64(1000) {
		all.AppendValue(types.Value{Null: i == 7, Elems: []types.Value{{Int: i}, types.Null}})
	}
	call, err := builtin.Bind(&udf.Env{}, expr.Column(1, "a", from).To(to))
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range [][]uint32{{900, 7, 3, 900}, {7}, vector.Sequence(nil, 0, all.N), {5}} {
		some.Gather(all, rows)
		out.Reset()
		if err := call.Kernel([]*vector.Vector{some}, some.N, out); err != nil || out.Kids[0].N > 2*len(rows) {
			t.Fatalf("%d rows have %d elements: %v", len(rows), out.Kids[0].N, err)
		}
		for i, row := range rows {
			want := types.Null
			if row != 7 {
				want = types.Value{Elems: []types.Value{{Str: strconv.Itoa(int(row))}, types.Null}}
			}
			if got := out.Value(i); !got.Same(want) {
				t.Errorf("row %d: got %v, want %v", row, got, want)
			}
		}
	}
}
