package expr

import (
	"testing"

	"hq/vector/types"
)

func TestRewriteCopiesOnlyWhatChanges(t *testing.T) {
	a, b := Column(1, "a", types.Int), Column(2, "b", types.String)
	left := Call(Less, types.Boolean, a.To(types.BigInt), Constant(types.BigInt, types.Value{Int: 5}))
	e := All([]*Expr{left, Call(IsNull, types.Boolean, b)})
	changed := e.Rewrite(func(node *Expr) *Expr {
		if node.Same(b) {
			return Constant(types.String, types.Value{Str: "x\ny"})
		}
		return node
	})
	if got, want := changed.String(), `((CAST(a AS bigint) < 5) and isnull('x\ny'))`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if Conjuncts(changed)[0] != left || List(Columns(e, e)) != "a, b" {
		t.Errorf("the tree is now %s", e)
	}
}
