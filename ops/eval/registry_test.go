package eval

import (
	"fmt"
	"slices"
	"testing"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector/expr"
	"hq/vector/types"
)

// Every scalar function meets arguments of every type and number. It may refuse them, but what it takes it
// must bind again, and compute alike for any encoding.
func TestEveryFunctionTakesAnyArguments(t *testing.T) {
	// Given the largest INT, these would build gigabytes.
	bulky := []string{"repeat", "space", "lpad", "rpad"}
	g := newGenerator(3)
	g.add(types.Void)
	for _, f := range builtin.All() {
		if f.Kind != udf.Scalar || f.Volatile || f.Hidden || slices.Contains(bulky, f.Name) {
			continue
		}
		for range 150 {
			args := make([]*expr.Expr, []int{0, 1, 1, 1, 2, 2, 2, 3, 3, 4}[g.IntN(10)])
			favourite := g.IntN(len(g.columns))
			for i := range args {
				args[i] = g.expression(0, favourite)
			}
			if err := g.checkCall(f.Name, args); err != nil {
				t.Errorf("%s: %v", spelled(expr.Call(f.Name, types.Void, args...)), err)
				break
			}
		}
	}
}

func (g *generator) checkCall(name string, args []*expr.Expr) (err error) {
	defer fault.Recover(&err)
	e, refusal := builtin.Resolve(env, name, args)
	if refusal != nil {
		return unlessFault(refusal, fault.Semantic)
	}
	program, err := NewProgram(env, g.columns, []*expr.Expr{e})
	if err != nil {
		return err
	}
	b := g.batch(9)
	results, err := program.Run(b)
	if err != nil {
		return unlessFault(err, fault.Runtime)
	}
	for row := range b.N {
		want, got := must(fold(env, onRow(e, b, row))), expr.Constant(results[0].Type, results[0].Value(row))
		if isConstant(want) && spelled(got) != spelled(want) {
			return fmt.Errorf("%s gives %s in a batch, but %s alone", spelled(onRow(e, b, row)), spelled(got), spelled(want))
		}
	}
	return nil
}

func unlessFault(err error, expected fault.Kind) error {
	if fault.KindOf(err) == expected {
		return nil
	}
	return err
}
