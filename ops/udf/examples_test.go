package udf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql"
)

// checkAll runs each call in a SELECT.
func checkAll(t *testing.T, examples []udf.Example) {
	t.Helper()
	engine, err := ql.Open(map[string]string{
		"hive.metastore.warehouse.dir": t.TempDir(), "hive.log.dir": t.TempDir(), "hive.local.time.zone": "UTC",
	})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()
	for _, example := range examples {
		var got strings.Builder
		_, err := session.Execute(t.Context(), "SELECT "+example.Call, ql.Output{Text: func(lines []byte) error {
			got.Write(lines)
			return nil
		}})
		if err != nil || got.String() != example.Result+"\n" {
			t.Errorf("%s: got %q, %v; want %q", example.Call, got.String(), err, example.Result)
		}
	}
}

func TestExamples(t *testing.T) {
	var examples []udf.Example
	for _, f := range builtin.All() {
		examples = append(examples, f.Examples...)
	}
	checkAll(t, examples)
}

// Hive compares maps with FullMapEqualComparer, or with Java's Map.equals.
func TestTheOrderOfEntriesDoesNotMakeMapsDiffer(t *testing.T) {
	for _, size := range []int{3, 40} {
		var entries []string
		for k := range size {
			entries = append(entries, fmt.Sprintf("'k%d', %d", k, k))
		}
		spell := func() string { return "map(" + strings.Join(entries, ", ") + ")" }
		first := spell()
		slices.Reverse(entries[1:])
		same := spell()
		entries[size-1] = "'k1', -1"
		otherValue := spell()
		entries[size-1] = "'x', 1"
		names := strings.NewReplacer("$a", first, "$b", same, "$c", otherValue, "$d", spell())
		examples := udf.Examples(
			"$a = $b, $a = $c, $a = $d, struct($a) = struct($b)", "true\tfalse\tfalse\ttrue",
			"array_contains(array($a), $b), array_contains(array($c, $d), $a)", "true\tfalse",
			"size(array_distinct(array($a, $b, $c, $d))), size(array_except(array($a), array($b)))", "3\t0",
			"size(collect_set(m)), size(collect_set(array(m))) FROM (SELECT explode(array($a, $b, $c, $d)) m) t", "3\t3",
		)
		for i := range examples {
			examples[i].Call = names.Replace(examples[i].Call)
		}
		checkAll(t, examples)
	}
}

// The results are fdlibm's, which specifies StrictMath, and those that the documentation of Math.pow gives.
func TestReflectionHasJavasMathematics(t *testing.T) {
	checkAll(t, udf.Examples(
		"reflect('java.lang.StrictMath', 'exp', 1D)", "2.7182818284590455",
		"reflect('java.lang.Math', 'exp', 1D)", "2.718281828459045",
		"reflect('java.lang.Math', 'sin', pi())", "1.2246467991473532E-16",
		"reflect('java.lang.Math', 'pow', 1D, CAST('NaN' AS double))", "NaN",
		"reflect('java.lang.Math', 'atan2', -1D, -1D), reflect('java.lang.Math', 'atan2', 0D, -1D)", "-2.356194490192345\t3.141592653589793",
	))
}
