// Package eval evaluates expressions on batches. Programs, filters and constant folding all use it.
//
// Equal subexpressions are computed once. A branch of CASE, COALESCE, AND or OR sees only the rows
// that reach it, unless it is cheap and cannot fail. A function of one dictionary vector is computed
// once for each entry, and kept for as long as the dictionary lasts.
package eval

import (
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
)

// A Program computes some expressions. It belongs to one worker.
type Program struct {
	scope   *scope
	roots   []*node
	results []*vector.Vector
}

// NewProgram compiles exprs for batches whose columns input refers to, in order.
func NewProgram(env *udf.Env, input, exprs []*expr.Expr) (*Program, error) {
	compiler := newCompiler(env, input)
	p := &Program{scope: newScope(compiler, nil), results: make([]*vector.Vector, len(exprs))}
	for _, e := range exprs {
		t, err := compiler.term(e)
		if err != nil {
			return nil, err
		}
		p.roots = append(p.roots, p.scope.node(t))
	}
	return p, nil
}

// Run returns the value of each expression for the rows of b, in any encoding. The results may borrow
// from b, and last until the next Run.
func (p *Program) Run(b *vector.Batch) (results []*vector.Vector, err error) {
	p.scope.begin(b.Cols, b.N)
	for i, root := range p.roots {
		if p.results[i], err = root.values(); err != nil {
			return nil, err
		}
	}
	return p.results, nil
}

// Fold replaces each part of e that is the same for every row by its value, and drops the branches
// that constants rule out. A part that fails stays, for the rows that reach it.
func Fold(env *udf.Env, e *expr.Expr) (folded *expr.Expr, err error) {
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

func isConstant(e *expr.Expr) bool { return e.Kind == expr.KindConstant }

// branches reports whether e is a call that chooses which of its arguments to evaluate.
func branches(e *expr.Expr) bool {
	return e.Is(expr.And) || e.Is(expr.Or) || e.Is(expr.Case) || e.Is(expr.Coalesce)
}
