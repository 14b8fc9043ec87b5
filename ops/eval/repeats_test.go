package eval

import (
	"fmt"
	"strconv"
	"testing"

	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

func TestACostlyCallOnRepeatedStringsIsComputedForTheDistinctOnes(t *testing.T) {
	agent := expr.Column(1, "agent", types.String)
	version := call("regexp_extract", agent, literal(types.String, `/(\d+)`))
	program := must(NewProgram(env, []*expr.Expr{agent}, []*expr.Expr{version}))
	for round, distinct := range []int{7, 30, 500} {
		b := vector.NewBatch([]*types.Type{types.String})
		for ; b.N < 500; b.N++ {
			b.Cols[0].AppendValue(types.Value{Str: fmt.Sprint("a browser with a long name/", round+b.N%distinct), Null: b.N%11 == 0})
		}
		got := must(program.Run(b))[0]
		if (got.Enc == vector.Dictionary) != (distinct < 500) {
			t.Errorf("%d distinct values gave encoding %d", distinct, got.Enc)
		}
		for i := range b.N {
			want := types.Value{Str: strconv.Itoa(round + i%distinct)}
			if i%11 == 0 {
				want = types.Null
			}
			if !got.Value(i).Same(want) {
				t.Fatalf("row %d of round %d is %v, want %v", i, round, got.Value(i), want)
			}
		}
	}
}
