package builtin

import (
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/cast"
	"hq/ops/udf/operator"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Resolve checks a call of a function of any kind, and returns it under its canonical name with its
// arguments cast. Operators go by their symbol. The result may be another expression of the same
// meaning; a scalar function of constants gives a constant.
func Resolve(env *udf.Env, name string, args []*expr.Expr) (*expr.Expr, error) {
	return registry{env}.Resolve(name, args...)
}

// Cast returns CAST(e AS to), or an error where Hive refuses it.
func Cast(env *udf.Env, e *expr.Expr, to *types.Type) (*expr.Expr, error) {
	if err := cast.Check(env, e.Type, to); err != nil {
		return nil, err
	}
	return registry{env}.Fold(e.To(to)), nil
}

// Bind binds the call e for one worker. If the result has Instead, that is what to evaluate; otherwise
// its Args are.
func Bind(env *udf.Env, e *expr.Expr) (*udf.Call, error) {
	return registry{env}.bind(e.Name, e.Type, e.Args)
}

// Deterministic reports whether e always gives the same value for the same row of one query.
func Deterministic(e *expr.Expr) bool { return !e.Any(Volatile) }

// Volatile reports whether e itself, whatever its arguments, is a call that may give a new value each time.
func Volatile(e *expr.Expr) bool {
	if e.Kind != expr.KindCall {
		return false
	}
	f := Lookup(e.Name)
	return f != nil && f.Volatile
}

// FoldCall returns the value of e if it is a deterministic scalar call on constants that succeeds,
// and otherwise e. A call that fails is left for the rows that reach it.
func FoldCall(env *udf.Env, e *expr.Expr) *expr.Expr { return registry{env}.Fold(e) }

// registry implements udf.Registry.
type registry struct{ env *udf.Env }

func (r registry) bind(name string, t *types.Type, args []*expr.Expr) (*udf.Call, error) {
	f := Lookup(name)
	if f == nil {
		return nil, Unknown(name)
	}
	c := &udf.Call{Env: r.env, Name: f.Name, Args: slices.Clone(args), Type: t, Registry: r}
	if err := f.Bind(c); err != nil {
		return nil, err
	}
	if t != nil {
		c.Type = t
		if c.Instead != nil {
			c.Instead = c.Instead.To(t)
		}
	}
	return c, nil
}

func (r registry) Resolve(name string, args ...*expr.Expr) (*expr.Expr, error) {
	c, err := r.bind(name, nil, args)
	switch {
	case err != nil:
		return nil, err
	case c.Instead != nil:
		return c.Instead, nil
	}
	e := expr.Call(c.Name, c.Type, c.Args...)
	if foldable(e) {
		return valueOf(c, e), nil
	}
	return e, nil
}

func (r registry) Deterministic(e *expr.Expr) bool { return Deterministic(e) }

func (r registry) Fold(e *expr.Expr) *expr.Expr {
	if !foldable(e) {
		return e
	}
	if e.Is(expr.Cast) {
		e = expr.Call(e.Name, e.Type, operator.Unrounded(e.Args[0]))
	}
	c, err := r.bind(e.Name, e.Type, e.Args)
	switch {
	case err != nil:
		return e
	case c.Instead != nil:
		return r.Fold(c.Instead)
	}
	return valueOf(c, e)
}

func foldable(e *expr.Expr) bool {
	if e.Kind != expr.KindCall || !allConstant(e.Args) {
		return false
	}
	f := Lookup(e.Name)
	return f != nil && f.Kind == udf.Scalar && !f.Volatile
}

func allConstant(args []*expr.Expr) bool {
	return !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Kind != expr.KindConstant })
}

// valueOf runs the call c of e on one row. It returns e if that fails.
func valueOf(c *udf.Call, e *expr.Expr) *expr.Expr {
	if c.Kernel == nil || !allConstant(c.Args) {
		return e
	}
	args := make([]*vector.Vector, len(c.Args))
	for i, arg := range c.Args {
		args[i] = vector.New(arg.Type)
		args[i].SetConstant(vector.Of(arg.Type, arg.Value), 0, 1)
	}
	out := vector.New(c.Type)
	if c.Kernel(args, 1, out) != nil {
		return e
	}
	constant := expr.Constant(c.Type, out.Value(0))
	// Hive takes a literal under a cast or a sign for a literal: only a constant that was computed has a name.
	if !(e.Is(expr.Cast) || e.Is("negative") || e.Is("positive")) || c.Args[0].Name != "" {
		constant.Name = e.Name
	}
	return constant
}
