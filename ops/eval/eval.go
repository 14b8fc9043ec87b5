// Package eval evaluates expressions on batches. Programs and filters both use it.
//
// Equal subexpressions are computed once. A branch of CASE, COALESCE, AND or OR sees only the rows
// that reach it, unless it is cheap and cannot fail. A function of one dictionary vector is computed
// once for each entry, and kept for as long as the dictionary lasts.
package eval

import (
	"hq/ops/udf"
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

func isConstant(e *expr.Expr) bool { return e.Kind == expr.KindConstant }

// branches reports whether e is a call that chooses which of its arguments to evaluate.
func branches(e *expr.Expr) bool {
	return e.Is(expr.And) || e.Is(expr.Or) || e.Is(expr.Case) || e.Is(expr.Coalesce)
}
