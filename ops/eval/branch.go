package eval

import (
	"math/bits"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
)

// A branch is an argument that only some rows of a scope reach.
type branch struct {
	root    *node
	inner   *scope // the rows that reach it; nil if it runs on all
	verdict udf.Verdict
}

// branch compiles t. It runs on every row if all reach it, or if that costs little and cannot fail.
func (s *scope) branch(t *term, reachedByAll bool) *branch {
	if reachedByAll || t.total || s.nodes[t] != nil {
		return &branch{root: s.node(t)}
	}
	inner := newScope(s.compiler, s)
	return &branch{root: inner.node(t), inner: inner}
}

func (b *branch) enter(reached vector.Bitmap) {
	if b.inner != nil {
		b.inner.rows = reached.Rows(b.inner.rows)
		b.inner.begin(nil, len(b.inner.rows))
	}
}

// test returns a verdict on all rows of the outer scope, which is right for those reached.
func (b *branch) test(reached vector.Bitmap) (*udf.Verdict, error) {
	b.enter(reached)
	verdict, err := b.root.test()
	if err != nil || b.inner == nil || b.inner.n == b.inner.parent.n {
		return verdict, err
	}
	b.verdict.True.Clear(b.inner.parent.n)
	b.verdict.Nulls = b.verdict.Nulls[:0]
	b.scatter(&b.verdict.True, verdict.True)
	b.scatter(&b.verdict.Nulls, verdict.Nulls)
	return &b.verdict, nil
}

// scatter adds to outer the rows of the inner scope that are in set.
func (b *branch) scatter(outer *vector.Bitmap, set vector.Bitmap) {
	for w, word := range set {
		for ; word != 0; word &= word - 1 {
			outer.Add(int(b.inner.rows[w<<6+bits.TrailingZeros64(word)]))
		}
	}
}

// connective compiles AND or OR. A row stays open until an argument is false for AND, or true for OR.
func (s *scope) connective(t *term) *node {
	arms := make([]*branch, len(t.args))
	for i, arg := range t.args {
		arms[i] = s.branch(arg, i == 0)
	}
	isAnd := t.expr.Name == expr.And
	var survivors vector.Bitmap
	n := s.newNode(t.expr.Type)
	n.decide = func(out *udf.Verdict) error {
		open := &out.True
		open.Fill(s.n)
		for i := 0; i < len(arms) && open.Any(); i++ {
			verdict, err := arms[i].test(*open)
			if err != nil {
				return err
			}
			out.Nulls.Or(verdict.Nulls)
			if isAnd {
				survivors = append(survivors[:0], verdict.True...)
				survivors.Or(verdict.Nulls)
				open.And(survivors)
			} else {
				open.AndNot(verdict.True)
			}
		}
		out.Nulls.And(*open)
		if isAnd {
			out.True.AndNot(out.Nulls)
		} else {
			out.Negate(s.n)
		}
		return nil
	}
	return n
}

func (s *scope) negation(t *term) *node {
	arg, n := s.node(t.args[0]), s.newNode(t.expr.Type)
	n.decide = func(out *udf.Verdict) error {
		verdict, err := arg.test()
		if err == nil {
			copy(out.True, verdict.True)
			out.Nulls.Or(verdict.Nulls)
			out.Negate(s.n)
		}
		return err
	}
	return n
}
