// Package expr defines the typed expression tree, as plain data. An Expr is never changed once made,
// so subtrees may be shared.
package expr

import (
	"slices"

	"hq/vector/types"
)

// A ColumnID names a column throughout one plan, wherever the column lies in a batch. It is never zero.
type ColumnID int32

// A Kind is the form of an expression.
type Kind uint8

// The kinds.
const (
	KindConstant Kind = iota
	KindColumn
	KindCall
)

// The names of the calls that the planner knows. All are entries in the function registry.
const (
	And          = "and" // of two or more arguments
	Or           = "or"  // of two or more arguments
	Not          = "not"
	Equal        = "="
	NotEqual     = "<>"
	Less         = "<"
	LessEqual    = "<="
	Greater      = ">"
	GreaterEqual = ">="
	NullSafe     = "<=>"
	IsNull       = "isnull"
	IsNotNull    = "isnotnull"
	In           = "in"   // the value, then the items
	Case         = "when" // condition, result, condition, result ..., then ELSE's result, which is always there
	Coalesce     = "coalesce"
	Cast         = "cast"  // of one argument, to the call's type
	Index        = "index" // of an array or a map
	Field        = "."     // of a struct or an array of structs; the second argument is the field's position, a constant
)

// An Expr is a constant, a column or a call. The arguments of a call already have the types that
// the function takes: every cast is explicit.
type Expr struct {
	Kind  Kind
	Type  *types.Type
	Value types.Value // of a constant
	ID    ColumnID    // of a column
	Name  string      // of a function; or of a column, for people to read
	Args  []*Expr
}

// Constant returns a constant.
func Constant(t *types.Type, value types.Value) *Expr {
	return &Expr{Kind: KindConstant, Type: t, Value: value}
}

// Bool returns TRUE or FALSE.
func Bool(b bool) *Expr {
	if b {
		return Constant(types.Boolean, types.Value{Int: 1})
	}
	return Constant(types.Boolean, types.Value{})
}

// Column returns a reference to a column.
func Column(id ColumnID, name string, t *types.Type) *Expr {
	return &Expr{Kind: KindColumn, Type: t, ID: id, Name: name}
}

// Call returns a call whose arguments and type are known to suit the function.
func Call(name string, t *types.Type, args ...*Expr) *Expr {
	return &Expr{Kind: KindCall, Type: t, Name: name, Args: args}
}

// To returns e cast to t, or e itself if it has that type.
func (e *Expr) To(t *types.Type) *Expr {
	switch {
	case e.Type.Equal(t):
		return e
	case e.Kind == KindConstant && e.Value.Null:
		return Constant(t, types.Null)
	}
	return Call(Cast, t, e)
}

// Is reports whether e is a call of the named function.
func (e *Expr) Is(name string) bool { return e.Kind == KindCall && e.Name == name }

// Inequality returns the argument that e keeps below the other, or at most equal to it, and that other.
// Both are nil unless e is one of <, <=, > and >=.
func (e *Expr) Inequality() (low, high *Expr) {
	switch {
	case e.Is(Less), e.Is(LessEqual):
		return e.Args[0], e.Args[1]
	case e.Is(Greater), e.Is(GreaterEqual):
		return e.Args[1], e.Args[0]
	}
	return nil, nil
}

// Same reports whether e and f are the same tree.
func (e *Expr) Same(f *Expr) bool {
	switch {
	case e == f:
		return true
	case e.Kind != f.Kind || !e.Type.Equal(f.Type):
		return false
	case e.Kind == KindConstant:
		return e.Value.Same(f.Value)
	case e.Kind == KindColumn:
		return e.ID == f.ID
	}
	return e.Name == f.Name && slices.EqualFunc(e.Args, f.Args, (*Expr).Same)
}

// Any reports whether test holds for e or for anything within it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Rewrite returns e with each node, arguments first, replaced by what change returns for it.
func (e *Expr) Rewrite(change func(*Expr) *Expr) *Expr {
	var args []*Expr
	for i, arg := range e.Args {
		if changed := arg.Rewrite(change); changed != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = changed
		}
	}
	if args != nil {
		e = Call(e.Name, e.Type, args...)
	}
	return change(e)
}

// Columns returns the distinct columns that the expressions use, in order of first use.
func Columns(exprs ...*Expr) []*Expr {
	var columns []*Expr
	seen := map[ColumnID]bool{}
	for _, e := range exprs {
		e.Any(func(node *Expr) bool {
			if node.Kind == KindColumn && !seen[node.ID] {
				seen[node.ID] = true
				columns = append(columns, node)
			}
			return false
		})
	}
	return columns
}

// Types returns the type of each expression.
func Types(exprs []*Expr) []*types.Type {
	result := make([]*types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.Type
	}
	return result
}

// Conjuncts returns the parts of e that AND joins. A nil e has none.
func Conjuncts(e *Expr) []*Expr {
	if e == nil {
		return nil
	}
	if !e.Is(And) {
		return []*Expr{e}
	}
	var parts []*Expr
	for _, arg := range e.Args {
		parts = append(parts, Conjuncts(arg)...)
	}
	return parts
}

// All joins conditions with AND. It returns nil for none.
func All(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return Call(And, types.Boolean, conditions...)
}
