package udf

import (
	"fmt"
	"math"

	"hq/internal/fault"
	"hq/vector/expr"
	"hq/vector/types"
)

// Many is the most arguments of a function that takes any number.
const Many = math.MaxInt

// Errorf returns an error in the way that the function is called.
func (c *Call) Errorf(format string, args ...any) error {
	return fault.Errorf(fault.Semantic, "%s: %s", c.Name, fmt.Sprintf(format, args...))
}

// Fail records that a row's value is wrong. The adapter that runs the row then returns the first such error.
func (c *Call) Fail(format string, args ...any) {
	if c.failure == nil {
		c.failure = fault.Errorf(fault.Runtime, "%s: %s", c.Name, fmt.Sprintf(format, args...))
	}
}

// Failure returns, and forgets, what Fail recorded. Only a kernel that uses no adapter calls it.
func (c *Call) Failure() error {
	err := c.failure
	c.failure = nil
	return err
}

// Arity checks that there are from least to most arguments.
func (c *Call) Arity(least, most int) error {
	n := len(c.Args)
	switch {
	case least <= n && n <= most:
		return nil
	case least == most:
		return c.Errorf("requires %d argument(s), got %d", least, n)
	case most == Many:
		return c.Errorf("requires at least %d argument(s), got %d", least, n)
	}
	return c.Errorf("requires %d to %d arguments, got %d", least, most, n)
}

// Mismatch returns the error for argument i, which should be what want describes.
func (c *Call) Mismatch(i int, want string) error {
	return c.Errorf("argument %d must be %s, not %s", i+1, want, c.Args[i].Type)
}

// Returns sets the type of the result, unless an earlier Bind settled it.
func (c *Call) Returns(t *types.Type) {
	if c.Type == nil {
		c.Type = t
	}
}

// Cast casts argument i to t without a check. A constant stays a constant.
func (c *Call) Cast(i int, t *types.Type) { c.Args[i] = c.Registry.Fold(c.Args[i].To(t)) }

// Convert casts argument i to t if Hive does so unasked: see [types.Implicit]. Any primitive converts
// to STRING, and text to BINARY, DATE and TIMESTAMP. A nil t takes any type as it is.
func (c *Call) Convert(i int, t *types.Type) error {
	if t == nil {
		return nil
	}
	from := c.Args[i].Type
	fits := types.Implicit(from, t) || t.Kind == types.KindString && !from.IsNested() ||
		t.Kind == types.KindBinary && from.IsText() || t.IsDatetime() && (from.IsText() || from.IsDatetime())
	if !fits {
		return c.Mismatch(i, t.String())
	}
	c.Cast(i, t)
	return nil
}

// Coerce casts argument i to t if it has any primitive type, as Hive's object inspector converters do.
func (c *Call) Coerce(i int, t *types.Type) error {
	if from := c.Args[i].Type; from.IsNested() || !types.Castable(from, t) {
		return c.Mismatch(i, t.String())
	}
	c.Cast(i, t)
	return nil
}

// Signature converts the arguments to the parameters' types, one for each, and sets the result's type.
func (c *Call) Signature(result *types.Type, params ...*types.Type) error {
	return c.signature(result, len(params), len(params), params)
}

// Optional is Signature for a function that needs only the first few of its parameters.
func (c *Call) Optional(result *types.Type, required int, params ...*types.Type) error {
	return c.signature(result, required, len(params), params)
}

// Variadic is Signature for a function whose last parameter repeats.
func (c *Call) Variadic(result *types.Type, required int, params ...*types.Type) error {
	return c.signature(result, required, Many, params)
}

func (c *Call) signature(result *types.Type, least, most int, params []*types.Type) error {
	if err := c.Arity(least, most); err != nil {
		return err
	}
	for i := range c.Args {
		if err := c.Convert(i, params[min(i, len(params)-1)]); err != nil {
			return err
		}
	}
	c.Returns(result)
	return nil
}

// Default adds argument i, a constant, if the call stops just before it.
func (c *Call) Default(i int, t *types.Type, value types.Value) {
	if len(c.Args) == i {
		c.Args = append(c.Args, expr.Constant(t, value))
	}
}

// Constant returns the value of argument i, which may be NULL, if it is there and is a constant.
func (c *Call) Constant(i int) (types.Value, bool) {
	if i >= len(c.Args) || c.Args[i].Kind != expr.KindConstant {
		return types.Null, false
	}
	return c.Args[i].Value, true
}

// RequireConstant returns the value of argument i, or an error if it is not a constant.
func (c *Call) RequireConstant(i int) (types.Value, error) {
	value, ok := c.Constant(i)
	if !ok {
		return value, c.Errorf("argument %d must be a constant", i+1)
	}
	return value, nil
}

// Unify casts the arguments at the given positions, or all if none is given, to the type that
// [types.Common] finds for them, and returns it.
func (c *Call) Unify(positions ...int) (*types.Type, error) {
	return c.UnifyBy(types.Common, positions...)
}

// UnifyBy is Unify under another rule, which returns nil for two types that have nothing in common.
func (c *Call) UnifyBy(rule func(a, b *types.Type) *types.Type, positions ...int) (*types.Type, error) {
	if len(positions) == 0 {
		for i := range c.Args {
			positions = append(positions, i)
		}
	}
	common := types.Void
	for _, i := range positions {
		next := rule(common, c.Args[i].Type)
		if next == nil {
			return nil, c.Mismatch(i, "of a type that agrees with "+common.String())
		}
		common = next
	}
	for _, i := range positions {
		c.Cast(i, common)
	}
	return common, nil
}

// Become makes the call stand for a call of another function.
func (c *Call) Become(name string, args ...*expr.Expr) (err error) {
	c.Instead, err = c.Registry.Resolve(name, args...)
	return err
}
