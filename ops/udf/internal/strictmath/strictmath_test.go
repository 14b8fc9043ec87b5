package strictmath

import (
	"fmt"
	"math"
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
