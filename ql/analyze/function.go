package analyze

import (
	"cmp"
	"context"

	"hq/internal/jvm"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ops/udf/java"
	"hq/ql/parse"
)

// A FindFunction returns the user's own function that a name means in a database, or nil if there is none.
// The result's Name has the database, unless the function is temporary.
type FindFunction func(ctx context.Context, database, name string) (*jvm.Function, error)

// function returns the function that a call names, or nil.
func (a *analyzer) function(call *parse.Call) (*udf.Func, error) {
	if f, known := a.functions[call]; known || a.FindFunction == nil {
		return cmp.Or(f, builtin.Lookup(call.Name)), nil
	}
	f, err := a.FindFunction(a.ctx, cmp.Or(a.viewDatabase, a.Call.Database), call.Name)
	if err != nil {
		return nil, err
	}
	if f == nil {
		a.functions[call] = nil
		return builtin.Lookup(call.Name), nil
	}
	if f.Kind == jvm.Grouped && call.Over != nil {
		f.Kind = jvm.Windowed
	}
	a.spell(call, 2, parse.QuoteName(f.Name))
	a.functions[call] = builtin.Lookup(java.Name(*f))
	return a.functions[call], nil
}

// registered returns the registry's name for a function that is about to be resolved at a node.
func (a *analyzer) registered(at parse.Node, name string) string {
	if call, ok := at.(*parse.Call); ok && call.Name == name && a.functions[call] != nil {
		return a.functions[call].Name
	}
	return name
}
