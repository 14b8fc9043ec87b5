package strictmath

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestAnswersAreJavas(t *testing.T) {
	unary := map[string]func(float64) float64{
		"exp": Exp, "log": Log, "log10": Log10, "sin": Sin, "cos": Cos, "tan": Tan, "asin": Asin, "acos": Acos,
		"atan": Atan, "sinh": Sinh, "cosh": Cosh, "tanh": Tanh, "cbrt": Cbrt,
	}
	answers, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(answers)) {
		var name string
		var x, y, want float64
		if _, err := fmt.Sscan(strings.ReplaceAll(line, "Infinity", "Inf"), &name, &x, &y, &want); err != nil {
			t.Fatal(line, err)
		}
		got := Pow(x, y)
		if name != "pow" {
			got = unary[name](x)
		}
		if math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Errorf("%s(%v, %v) = %v, want %v", name, x, y, got, want)
		}
	}
}

// samples returns numbers of every size, whole and special ones, and some with an upper word at the edge of a range.
func samples(r *rand.Rand, n int) []float64 {
	edges := []int32{0x3e300000, 0x3fd62e42, 0x3fe00000, 0x3ff00000, 0x3ff0a2b2, 0x3ff3988e, 0x3ff6147a, 0x3ff6a09c, 0x3ff6b851, 0x3ffbb67a, 0x3ffffffe}
	special := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.Ln2 / 2, 1.5 * math.Ln2, 5e-324, math.MaxFloat64}
	xs := make([]float64, n)
	for i := range xs {
		edge := uint64(edges[r.IntN(len(edges))]+r.Int32N(3)-1)<<32 | uint64(r.Uint32()*r.Uint32N(2))
		xs[i] = []float64{math.Float64frombits(r.Uint64()), math.Float64frombits(edge), special[r.IntN(len(special))],
			float64(r.IntN(129)-64) / 16, r.NormFloat64(), r.ExpFloat64(), 10 * r.NormFloat64(), math.Ldexp(r.NormFloat64(), r.IntN(140)-70)}[r.IntN(8)]
	}
	return xs
}

func TestBatchesAgreeWithSingleValues(t *testing.T) {
	const n = 300_003
	r := rand.New(rand.NewPCG(1, 2))
	xs, ys, got := samples(r, n), samples(r, n), make([]float64, n)
	check := func(name string, single func(i int) float64) {
		for i := range got {
			if want := single(i); math.Float64bits(got[i]) != math.Float64bits(want) && !(math.IsNaN(got[i]) && math.IsNaN(want)) {
				t.Errorf("%s(%v, %v) = %v, want %v", name, xs[i], ys[i], got[i], want)
				return
			}
		}
	}
	for name, f := range map[string]struct {
		batch  func(dst, xs []float64)
		single func(float64) float64
	}{"exp": {Exps, Exp}, "log": {Logs, Log}, "atan": {Atans, Atan}, "sinh": {Sinhs, Sinh}, "cosh": {Coshs, Cosh}, "tanh": {Tanhs, Tanh}} {
		f.batch(got, xs)
		check(name, func(i int) float64 { return f.single(xs[i]) })
	}
	Powers(got, xs, ys)
	check("pow", func(i int) float64 { return Pow(xs[i], ys[i]) })
}
