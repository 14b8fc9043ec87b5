package udf

import (
	"slices"

	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// MaxText is the length of the longest string that a function may build from a count, such as repeat's.
const MaxText = 1 << 30

// Require checks that the arguments at the given positions, or all if none is given, are NULL or have
// a type that test accepts and want describes. A position beyond the last argument is ignored.
func (c *Call) Require(want string, test func(*types.Type) bool, positions ...int) error {
	for i, arg := range c.Args {
		checked := len(positions) == 0 || slices.Contains(positions, i)
		if checked && arg.Type.Kind != types.KindVoid && !test(arg.Type) {
			return c.Mismatch(i, want)
		}
	}
	return nil
}

// RequireText is Require for a function that, unlike most, converts no other type to a string.
func (c *Call) RequireText(positions ...int) error {
	return c.Require("a string", (*types.Type).IsText, positions...)
}

// TextOrBinary returns BINARY if that is the type of argument i, and otherwise STRING.
func (c *Call) TextOrBinary(i int) *types.Type {
	if i < len(c.Args) && c.Args[i].Type.Kind == types.KindBinary {
		return types.Binary
	}
	return types.String
}

// Part adapts a function whose result is a part of s, row i of its first argument, and so copies
// nothing. It must cut the part without limiting its capacity. The arguments that it sees are flat.
func Part(c *Call, f func(s []byte, args []*vector.Vector, i int) ([]byte, bool)) error {
	var flattener Flattener
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		args = flattener.Flatten(args)
		whole := args[0]
		out.Resize(n)
		out.Borrow(whole.Data)
		AddNulls(&out.Nulls, args...)
		for i, span := range whole.Spans[:n] {
			if out.Nulls.Has(i) {
				continue
			}
			s := whole.Bytes(i)
			if part, ok := f(s, args, i); ok {
				out.Spans[i] = vector.Span{Off: span.Off + uint32(cap(s)-cap(part)), Len: uint32(len(part))}
			} else {
				out.Nulls.Add(i)
			}
		}
		return c.Failure()
	}
	return nil
}

// Pad makes argument i, if it is a CHAR, the STRING that has its trailing spaces. A cast drops them,
// but the functions that read HiveChar.getValue do not.
func (c *Call) Pad(i int) (err error) {
	if i < len(c.Args) && c.Args[i].Type.Kind == types.KindChar {
		length := expr.Constant(types.Int, types.Value{Int: int64(c.Args[i].Type.Length)})
		c.Args[i], err = c.Registry.Resolve("rpad", c.Args[i], length, expr.Constant(types.String, types.Value{Str: " "}))
	}
	return err
}
