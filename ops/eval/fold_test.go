package eval

import (
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector/expr"
)

// fold replaces each part of e that is the same for every row by its value, and drops the branches
// that constants rule out. A part that fails stays, for the rows that reach it.
func fold(env *udf.Env, e *expr.Expr) (folded *expr.Expr, err error) {
	folded = e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if !branches(part) || !slices.ContainsFunc(part.Args, isConstant) {
			return builtin.FoldCall(env, part)
		}
		c, bindErr := builtin.Bind(env, part)
		switch {
		case bindErr != nil:
			err = bindErr
		case c.Instead != nil:
			return c.Instead
		case len(c.Args) < len(part.Args):
			return expr.Call(part.Name, part.Type, c.Args...)
		}
		return part
	})
	return folded, err
}
