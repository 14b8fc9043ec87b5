// Package udftest lets the tests of a family call its functions on vectors, without a query.
package udftest

import (
	"testing"
	"time"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Strings returns a flat vector of the texts.
func Strings(texts ...string) *vector.Vector {
	v := vector.New(types.String)
	for _, text := range texts {
		v.AppendBytes([]byte(text))
	}
	return v
}

// A Call is a bound function and its arguments.
type Call struct {
	*udf.Call
	Vectors []*vector.Vector
	N       int
}

// Bind binds a function. An argument is a vector of exactly the type that the function takes, or a
// constant: a string, an int or a float64. At least one is a vector.
func Bind(name string, args ...any) (*Call, error) {
	call := &Call{Vectors: make([]*vector.Vector, len(args))}
	exprs := make([]*expr.Expr, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			exprs[i] = expr.Constant(types.String, types.Value{Str: arg})
		case int:
			exprs[i] = expr.Constant(types.Int, types.Value{Int: int64(arg)})
		case float64:
			exprs[i] = expr.Constant(types.Double, types.Value{Float: arg})
		case *vector.Vector:
			exprs[i], call.Vectors[i], call.N = expr.Column(expr.ColumnID(i+1), "x", arg.Type), arg, arg.N
		}
	}
	env := &udf.Env{Zone: time.UTC, Settings: conf.New()}
	resolved, err := builtin.Resolve(env, name, exprs)
	if err != nil {
		return nil, err
	}
	if call.Call, err = builtin.Bind(env, resolved); err != nil {
		return nil, err
	}
	call.Vectors = append(call.Vectors, make([]*vector.Vector, len(call.Args)-len(args))...)
	for i, arg := range call.Args {
		if arg.Kind == expr.KindConstant {
			call.Vectors[i] = vector.New(arg.Type)
			call.Vectors[i].SetConstant(vector.Of(arg.Type, arg.Value), 0, call.N)
		}
	}
	return call, nil
}

// MustBind is Bind, but ends the test on an error.
func MustBind(t testing.TB, name string, args ...any) *Call {
	t.Helper()
	call, err := Bind(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return call
}

// Eval returns the results of a scalar function, whose arguments are as for Bind.
func Eval(name string, args ...any) (*vector.Vector, error) {
	call, err := Bind(name, args...)
	if err != nil {
		return nil, err
	}
	out := vector.New(call.Type)
	return out, call.Kernel(call.Vectors, call.N, out)
}

// MustEval is Eval, but ends the test on an error.
func MustEval(t testing.TB, name string, args ...any) *vector.Vector {
	t.Helper()
	out, err := Eval(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}
