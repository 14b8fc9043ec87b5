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

// A Compiler keeps what was made from the texts of one argument, such as a pattern or a path, so that
// neither a constant nor a few recurring values are compiled twice. It belongs to one kernel.
type Compiler[T any] struct {
	call     *Call
	compile  func(string) (T, error)
	constant bool
	settled  bool // the constant is in last
	last     T
	known    map[string]T
	bytes    int // of the keys of known
}

// NewCompiler returns a Compiler for argument i.
func NewCompiler[T any](c *Call, i int, compile func(string) (T, error)) *Compiler[T] {
	_, constant := c.Constant(i)
	return &Compiler[T]{call: c, compile: compile, constant: constant}
}

// Get returns what text compiles to. If that fails, it tells [Call.Fail] and returns false.
func (m *Compiler[T]) Get(text []byte) (T, bool) {
	if m.settled {
		return m.last, true
	}
	return m.lookUp(text)
}

func (m *Compiler[T]) lookUp(text []byte) (T, bool) {
	const mostTexts, mostBytes = 256, 1 << 16
	value, found := m.known[string(text)]
	if found || m.call.failure != nil {
		return value, found
	}
	value, err := m.compile(string(text))
	if err != nil {
		m.call.Fail("%v", err)
		return value, false
	}
	if m.known == nil || len(m.known) == mostTexts || m.bytes > mostBytes {
		m.known, m.bytes = map[string]T{}, 0
	}
	m.known[string(text)], m.bytes = value, m.bytes+len(text)
	m.last, m.settled = value, m.constant
	return value, true
}

// Check compiles argument i now if it is a constant, so that a mistake in it fails the analysis.
func (m *Compiler[T]) Check(i int) error {
	value, constant := m.call.Constant(i)
	if !constant || value.Null {
		return nil
	}
	var err error
	if m.last, err = m.compile(value.Str); err != nil {
		return m.call.Errorf("%v", err)
	}
	m.settled = true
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
