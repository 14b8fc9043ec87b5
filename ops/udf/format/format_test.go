package format_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"hq/internal/fault"
	"hq/ops/udf/internal/udftest"
	"hq/vector"
	"hq/vector/types"
)

func TestFormatNumberRoundsTheExactValue(t *testing.T) {
	r, v := rand.New(rand.NewPCG(1, 2)), vector.New(types.Double)
	for range 20000 {
		v.AppendFloat(float64(r.IntN(2e6)-1e6) / math.Pow10(r.IntN(8)))
	}
	for places := range 5 {
		got := udftest.MustEval(t, "format_number", v, places)
		for i, x := range v.Floats {
			if want := strconv.FormatFloat(x, 'f', places, 64); strings.ReplaceAll(string(got.Bytes(i)), ",", "") != want {
				t.Fatalf("%v to %d places: got %s, want %s", x, places, got.Bytes(i), want)
			}
		}
	}
}

// FuzzPatterns checks that a pattern gives a string or an error of the query.
func FuzzPatterns(f *testing.F) {
	for _, pattern := range []string{"%1$+,012.3f %<g %<.2A %%", "'a''b'#,##0.0#E00%;(#)"} {
		f.Add(pattern, -1234.5)
	}
	f.Fuzz(func(t *testing.T, pattern string, x float64) {
		v := vector.Of(types.Double, types.Value{Float: x})
		for name, args := range map[string][]any{"printf": {pattern, v}, "format_number": {v, pattern}} {
			out, err := udftest.Eval(name, args...)
			if kind := fault.KindOf(err); err == nil && out.IsNull(0) || err != nil && kind != fault.Semantic && kind != fault.Runtime {
				t.Errorf("%s of %q and %v: %v", name, pattern, x, err)
			}
		}
	})
}
