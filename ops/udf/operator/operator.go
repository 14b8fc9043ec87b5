// Package operator holds the operators of HiveQL, and the functions that choose among their arguments.
package operator

import (
	"slices"

	"hq/ops/udf"
	"hq/vector/expr"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return slices.Concat(arithmeticFuncs(), bitFuncs(), comparisonFuncs(), keyFuncs(), logicFuncs(), choiceFuncs(), accessFuncs())
}

func isConstant(e *expr.Expr) bool { return e.Kind == expr.KindConstant }

func isNull(e *expr.Expr) bool { return isConstant(e) && e.Value.Null }

func null(t *types.Type) *expr.Expr { return expr.Constant(t, types.Null) }

// expand makes the call stand for e, which uses some arguments more than once. If one of them is
// volatile the call stays until it is evaluated, lest the planner part the uses of one value.
func expand(c *udf.Call, e *expr.Expr) {
	if c.Type != nil || !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return !c.Registry.Deterministic(arg) }) {
		c.Instead = e
	}
	c.Returns(e.Type)
}

// operandError is the error for two operands that an operator does not take.
func operandError(c *udf.Call) error {
	return c.Errorf("no such operator for %s and %s", c.Args[0].Type, c.Args[1].Type)
}
