package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"hq/formats"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(name string, args ...*expr.Expr) *expr.Expr { return must(builtin.Resolve(env, name, args)) }

func literal(t *types.Type, text string) *expr.Expr {
	value, _ := types.ParseValue(t, text)
	return expr.Constant(t, value)
}

func spelled(e *expr.Expr) string {
	switch e.Kind {
	case expr.KindConstant:
		return fmt.Sprintf("%s:%s", types.AppendValue(nil, e.Type, e.Value), e.Type)
	case expr.KindColumn:
		return "$" + e.Name
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, spelled(arg))
	}
	return fmt.Sprintf("%s(%s):%s", e.Name, strings.Join(args, ", "), e.Type)
}

// onRow returns e with the values of one row in place of its columns.
func onRow(e *expr.Expr, b *vector.Batch, row int) *expr.Expr {
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if part.Kind == expr.KindColumn {
			return expr.Constant(part.Type, b.Cols[part.ID-1].Value(row))
		}
		return part
	})
}

// Folding has no scopes, dictionaries, shared nodes or SIMD, so it checks all of those.
func TestBatchesAgreeWithFoldingEachRow(t *testing.T) {
	g := newGenerator(1)
	for range 700 {
		favourite := g.IntN(len(g.columns))
		exprs := []*expr.Expr{g.expression(3, favourite), g.condition(3, favourite)}
		program, filter := must(NewProgram(env, g.columns, exprs)), must(NewFilter(env, g.columns, exprs[1]))
		var keep vector.Bitmap
		for _, n := range []int{3, 150, 0, 1, 70} {
			b := g.batch(n)
			results := must(program.Run(b))
			if err := filter.Select(b, &keep); err != nil || len(keep) != vector.Words(n) || slices.Max(append(keep.Rows(nil), 0)) > uint32(max(n-1, 0)) {
				t.Fatalf("%s keeps %x of %d rows: %v", spelled(exprs[1]), keep, n, err)
			}
			for row := g.IntN(2); row < n; row += 1 + g.IntN(n/2+1) {
				for i, e := range exprs {
					want, got := must(fold(env, onRow(e, b, row))), expr.Constant(results[i].Type, results[i].Value(row))
					if spelled(got) != spelled(want) || results[i].N != n || i == 1 && keep.Has(row) != want.Same(expr.Bool(true)) {
						t.Fatalf("%s\non %s\ngot %s, want %s", spelled(e), spelled(onRow(e, b, row)), spelled(got), spelled(want))
					}
				}
			}
		}
	}
}

func statisticsOf(v *vector.Vector) formats.Statistics {
	stats := formats.Statistics{NoNulls: true, AllNull: true}
	var values []types.Value
	for row := range v.N {
		x := v.Value(row)
		stats.NoNulls, stats.AllNull = stats.NoNulls && !x.Null, stats.AllNull && x.Null
		if !x.Null && !math.IsNaN(x.Float) && !v.Type.IsNested() {
			values = append(values, x)
		}
	}
	if len(values) > 0 {
		slices.SortFunc(values, func(a, b types.Value) int { return types.Compare(v.Type, a, b) })
		stats.HasRange, stats.Min, stats.Max = true, values[0], values[len(values)-1]
		stats.MayContain = func(x types.Value) bool { return slices.ContainsFunc(values, x.Same) }
	}
	return stats
}

func TestStatisticsNeverRuleOutAMatch(t *testing.T) {
	g, ruledOut := newGenerator(2), 0
	for range 5000 {
		condition := g.condition(1+g.IntN(2), g.IntN(len(g.columns)))
		filter, b := must(NewFilter(env, g.columns, condition)), g.batch(3)
		var stats []formats.Statistics
		for _, c := range filter.Columns() {
			stats = append(stats, statisticsOf(b.Cols[c]))
		}
		var keep vector.Bitmap
		if err := filter.Select(b, &keep); err != nil || keep.Any() && !filter.MayMatch(stats) {
			t.Fatalf("%s passes a row, yet is ruled out by %+v: %v", spelled(condition), stats, err)
		}
		if len(stats) > 0 && !filter.MayMatch(stats) {
			ruledOut++
		}
	}
	if ruledOut < 500 {
		t.Errorf("only %d conditions were ruled out", ruledOut)
	}
}

func TestConstantsMeetTheirColumnWithoutACast(t *testing.T) {
	for _, c := range []struct{ column, constant *expr.Expr }{
		{expr.Column(1, "x", types.Decimal(15, 2)), literal(types.Int, "24")},
		{expr.Column(1, "x", types.SmallInt), literal(types.Decimal(3, 1), "24.0")},
		{expr.Column(1, "x", types.BigInt), literal(types.String, "24")},
		{expr.Column(1, "x", types.Date), literal(types.Timestamp, "1998-09-02 00:00:00")},
		{expr.Column(1, "x", types.Date), literal(types.String, "1998-09-02")},
		{expr.Column(1, "x", types.Char(5)), literal(types.String, "a ")},
	} {
		for _, e := range []*expr.Expr{call("<", c.column, c.constant), call("in", c.column, c.constant, c.constant)} {
			if e.Args[0] != c.column || !isConstant(e.Args[1]) {
				t.Errorf("got %s", spelled(e))
			}
		}
	}
}

func TestAnErrorNeedsARowThatReachesIt(t *testing.T) {
	name, n := expr.Column(1, "zone", types.String), expr.Column(2, "n", types.Int)
	shifted := call("from_utc_timestamp", literal(types.Timestamp, "2020-01-01 00:00:00"), name)
	known := call("=", n, literal(types.Int, "0"))
	entries := vector.Of(types.String, types.Value{Str: "UTC"}, types.Value{Str: "Nowhere"})
	batch := func(codes ...uint32) *vector.Batch {
		b := vector.NewBatch([]*types.Type{types.String, types.Int})
		b.N = len(codes)
		b.Cols[0].SetDictionary(entries, vector.NewBaseID(), b.N)
		for i, code := range codes {
			b.Cols[0].Codes[i] = code
			b.Cols[1].AppendInt(int64(code))
		}
		return b
	}
	none := expr.Constant(types.Void, types.Null)
	for _, c := range []struct {
		e     *expr.Expr
		codes []uint32
		fails bool
	}{
		{shifted, []uint32{0, 0, 0}, false},
		{shifted, []uint32{0, 1, 0}, true},
		{call("if", known, shifted, none), []uint32{0, 1, 0}, false},
		{call("if", known, none, shifted), []uint32{0, 1, 0}, true},
		{call("and", known, call("isnull", shifted)), []uint32{0, 1, 0}, false},
		{call("or", call("not", known), call("isnull", shifted)), []uint32{0, 1, 0}, false},
		{call("coalesce", call("if", known, none, literal(types.Timestamp, "2020-01-01")), shifted), []uint32{0, 1, 0}, false},
	} {
		if _, err := must(NewProgram(env, []*expr.Expr{name, n}, []*expr.Expr{c.e})).Run(batch(c.codes...)); (err != nil) != c.fails {
			t.Errorf("%s on %v: got %v", spelled(c.e), c.codes, err)
		}
	}
}

func TestADictionaryIsWorkedOutOnce(t *testing.T) {
	x := expr.Column(1, "x", types.Int)
	program := must(NewProgram(env, []*expr.Expr{x}, []*expr.Expr{call("negative", x)}))
	entries, id := vector.Of(types.Int, types.Value{Int: 5}), vector.NewBaseID()
	b := vector.NewBatch([]*types.Type{types.Int})
	run := func(id uint64) int64 {
		b.N = 2
		b.Cols[0].SetDictionary(entries, id, b.N)
		clear(b.Cols[0].Codes)
		return must(program.Run(b))[0].Value(1).Int
	}
	first := run(id)
	entries.Ints[0] = 6 // breaks the promise of the ID, and so shows whether the entry is read again
	if got := []int64{first, run(id), run(vector.NewBaseID())}; !slices.Equal(got, []int64{-5, -5, -6}) {
		t.Errorf("got %v", got)
	}
}

func TestEqualCallsAreSharedUnlessVolatile(t *testing.T) {
	x := expr.Column(1, "x", types.Int)
	exprs := []*expr.Expr{x, call("abs", x), call("abs", x), call("rand"), call("rand")}
	b := &vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(types.Int, types.Value{Int: -1})}}
	got := must(must(NewProgram(env, []*expr.Expr{x}, exprs)).Run(b))
	if got[0] != b.Cols[0] || got[1] != got[2] || got[3].Floats[0] == got[4].Floats[0] {
		t.Errorf("got %v", got)
	}
}

// pricing returns the arithmetic and the conditions of a typical report, and a batch for them.
func pricing(dictionaries bool) (input, exprs []*expr.Expr, b *vector.Batch) {
	money := types.Decimal(15, 2)
	input = []*expr.Expr{expr.Column(1, "price", money), expr.Column(2, "discount", money), expr.Column(3, "tax", money), expr.Column(4, "day", types.Date)}
	one := literal(types.Int, "1")
	net := call("*", input[0], call("-", one, input[1]))
	exprs = []*expr.Expr{
		call("and", call("between", input[3], literal(types.String, "1971-01-01"), literal(types.String, "1972-01-01")), call("<", input[1], literal(money, "0.07"))),
		net, call("*", net, call("+", one, input[2])),
	}
	b = &vector.Batch{N: vector.BatchRows}
	for c, distinct := range []int{1 << 20, 11, 9, 2500} {
		entries, v := vector.New(input[c].Type), vector.New(input[c].Type)
		for i := range distinct {
			entries.AppendInt(int64(i))
		}
		v.SetDictionary(entries, vector.NewBaseID(), b.N)
		for i := range v.Codes {
			v.Codes[i] = uint32(i * 7919 % distinct)
		}
		if !dictionaries || c == 0 {
			v = v.Flatten(vector.New(v.Type))
		}
		b.Cols = append(b.Cols, v)
	}
	return input, exprs, b
}

func TestDecimalsStayNarrowAndNothingIsAllocated(t *testing.T) {
	for _, dictionaries := range []bool{false, true} {
		input, exprs, b := pricing(dictionaries)
		program := must(NewProgram(env, input, exprs))
		if enc := must(program.Run(b))[2].Enc; enc != vector.Narrow {
			t.Errorf("the product has encoding %d", enc)
		}
		if allocations := testing.AllocsPerRun(5, func() { must(program.Run(b)) }); allocations > 0 {
			t.Errorf("%v allocations a batch", allocations)
		}
	}
}

func BenchmarkPricing(b *testing.B) {
	for _, dictionaries := range []bool{false, true} {
		input, exprs, batch := pricing(dictionaries)
		filter, program := must(NewFilter(env, input, exprs[0])), must(NewProgram(env, input, exprs[1:]))
		var keep vector.Bitmap
		b.Run(fmt.Sprint("filter/dictionaries=", dictionaries), func(b *testing.B) {
			for b.Loop() {
				if err := filter.Select(batch, &keep); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("arithmetic/dictionaries=", dictionaries), func(b *testing.B) {
			for b.Loop() {
				must(program.Run(batch))
			}
		})
	}
}
