package ppr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/internal/conf"
	"hq/ops/eval"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

var (
	env        = &udf.Env{Zone: time.UTC, Settings: conf.New()}
	day, hour  = expr.Column(1, "dt", types.String), expr.Column(2, "hour", types.Int)
	keys, data = []*expr.Expr{day, hour}, expr.Column(3, "n", types.Int)
)

func call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := builtin.Resolve(env, name, args)
	if err != nil {
		panic(err)
	}
	return e
}

func integer(x int) *expr.Expr { return expr.Constant(types.Int, types.Value{Int: int64(x)}) }

func TestPrune(t *testing.T) {
	names := []string{"dt=20240105/hour=06", "dt=20240105/hour=7", "dt=a%2Fb/hour=" + DefaultPartition, "dt=" + DefaultPartition + "/hour=x"}
	six, other := call("=", hour, integer(6)), call(">", data, integer(0))
	for _, c := range []struct {
		condition *expr.Expr
		want      string // the positions of the names that are kept
		decided   bool
	}{
		{six, "0", true},
		{call("=", day, integer(20240105)), "01", true},
		{call("=", day, expr.Constant(types.String, types.Value{Str: "a/b"})), "2", true},
		{call("isnull", hour), "23", true},
		{FindDefault(call("isnull", day)), "3", true},
		{FindDefault(call("isnotnull", day)), "012", true},
		{call("=", day, expr.Constant(types.String, types.Value{Str: DefaultPartition})), "3", true},
		{call("=", call("%", hour, integer(2)), integer(1)), "1", true},
		{expr.Bool(false), "", true},
		{call("and", six, other), "0", false},
		{call("or", six, other), "0123", false},
		{call("or", call("and", six, other), call("isnull", hour)), "023", false},
		{call("not", call("or", six, other)), "1", false},
		{call("not", call("and", six, other)), "0123", false},
		{call("<", hour, call("rand")), "0123", false},
	} {
		kept, err := Prune(env, keys, c.condition, names)
		var got strings.Builder
		for _, name := range kept {
			fmt.Fprint(&got, slices.Index(names, name))
		}
		if err != nil || got.String() != c.want || Decides(keys, c.condition) != c.decided {
			t.Errorf("%s: kept %q, want %q; %v", c.condition.Name, got.String(), c.want, err)
		}
	}
}

func randomCondition(r *rand.Rand, depth int) *expr.Expr {
	switch choice := r.IntN(4); {
	case depth == 0 || choice == 0:
		return call([]string{"=", "<"}[r.IntN(2)], []*expr.Expr{hour, data}[r.IntN(2)], integer(r.IntN(3)))
	case choice == 1:
		return call("not", randomCondition(r, depth-1))
	}
	return call([]string{"and", "or"}[r.IntN(2)], randomCondition(r, depth-1), randomCondition(r, depth-1))
}

func TestNoPartitionWithAMatchingRowIsPruned(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	rows, hours := vector.NewBatch([]*types.Type{types.Int, types.Int}), []string{"0", "1", "2", DefaultPartition}
	var names []string
	for _, h := range hours {
		for _, n := range hours {
			names = append(names, "dt=d/hour="+h)
			rows.Cols[0].AppendValue(Values(expr.Types(keys), "dt=d/hour="+h, time.UTC)[1])
			rows.Cols[1].AppendValue(Values(expr.Types(keys), "dt=d/hour="+n, time.UTC)[1])
			rows.N++
		}
	}
	pruned := 0
	for range 1000 {
		condition := randomCondition(r, 4)
		kept, err := Prune(env, keys, condition, names)
		filter, _ := eval.NewFilter(env, []*expr.Expr{hour, data}, condition)
		var passed vector.Bitmap
		if err != nil || filter.Select(rows, &passed) != nil {
			t.Fatal(err)
		}
		for _, row := range passed.Rows(nil) {
			if !slices.Contains(kept, names[row]) {
				t.Fatalf("%s was pruned, but row %d matches", names[row], row)
			}
		}
		pruned += len(names) - len(kept)
	}
	if pruned == 0 {
		t.Error("nothing was ever pruned")
	}
}

func TestManyNames(t *testing.T) {
	var names []string
	for i := range 3*vector.BatchRows + 1 {
		names = append(names, fmt.Sprintf("dt=d/hour=%d", i))
	}
	kept, err := Prune(env, keys, call("=", call("%", hour, integer(3072)), integer(0)), names)
	if want := []string{names[0], names[3072], names[6144]}; err != nil || !slices.Equal(kept, want) {
		t.Error(kept, err)
	}
}
