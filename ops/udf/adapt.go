package udf

import (
	"hq/vector"
	"hq/vector/types"
)

// The adapters make a kernel from the logic of one row, and set it in the call. A row with a NULL
// argument is NULL without a call of that logic; so is one for which it returns false. It reports an
// error through [Call.Fail]. Its parameters take the call's first arguments, and must have the Go
// types of their layouts. The adapters return nil, so that Bind can end with one.

// A result is where a kernel writes values of fixed width.
type result[R Fixed] struct{ wide []types.Int128 }

// begin sizes out, marks the rows where an argument is NULL, and returns the slots of the values.
func (r *result[R]) begin(args []*vector.Vector, n int, out *vector.Vector) []R {
	out.Resize(n)
	AddNulls(&out.Nulls, args...)
	if wide, ok := any(&r.wide).(*[]R); ok && out.Type.Layout() == types.LayoutInt {
		r.wide = vector.Resized(r.wide, n)
		return *wide
	}
	return *slots[R](out)
}

func (r *result[R]) end(c *Call, out *vector.Vector) error {
	for i, x := range r.wide {
		out.Ints[i] = int64(x.Lo)
	}
	return c.Failure()
}

// Unary adapts a function of one argument.
func Unary[A Value, R Fixed](c *Call, f func(A) (R, bool)) error {
	if ofBytes, ok := any(f).(func([]byte) (R, bool)); ok {
		return unaryOfBytes(c, ofBytes)
	}
	var first Column[A]
	var res result[R]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, dst := first.Flat(args[0]), res.begin(args, n, out)
		for i := range dst {
			if out.Nulls.Has(i) {
				continue
			}
			var ok bool
			if dst[i], ok = f(a[i]); !ok {
				out.Nulls.Add(i)
			}
		}
		return res.end(c, out)
	}
	return nil
}

// unaryOfBytes reads strings in place, with the spare capacity that lets the parsers load whole words.
func unaryOfBytes[R Fixed](c *Call, f func([]byte) (R, bool)) error {
	var flattener Flattener
	var res result[R]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		src, dst := flattener.Flatten(args[:1])[0], res.begin(args, n, out)
		for i := range dst {
			if out.Nulls.Has(i) {
				continue
			}
			var ok bool
			span := src.Spans[i]
			if dst[i], ok = f(src.Data[span.Off : span.Off+span.Len]); !ok {
				out.Nulls.Add(i)
			}
		}
		return res.end(c, out)
	}
	return nil
}

// Binary adapts a function of two arguments.
func Binary[A, B Value, R Fixed](c *Call, f func(A, B) (R, bool)) error {
	var first Column[A]
	var second Column[B]
	var res result[R]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, aMask := first.Load(args[0])
		b, bMask := second.Load(args[1])
		dst := res.begin(args, n, out)
		for i := range dst {
			if out.Nulls.Has(i) {
				continue
			}
			var ok bool
			if dst[i], ok = f(a[i&aMask], b[i&bMask]); !ok {
				out.Nulls.Add(i)
			}
		}
		return res.end(c, out)
	}
	return nil
}

// Ternary adapts a function of three arguments.
func Ternary[A, B, C Value, R Fixed](c *Call, f func(A, B, C) (R, bool)) error {
	var first Column[A]
	var second Column[B]
	var third Column[C]
	var res result[R]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, aMask := first.Load(args[0])
		b, bMask := second.Load(args[1])
		x, xMask := third.Load(args[2])
		dst := res.begin(args, n, out)
		for i := range dst {
			if out.Nulls.Has(i) {
				continue
			}
			var ok bool
			if dst[i], ok = f(a[i&aMask], b[i&bMask], x[i&xMask]); !ok {
				out.Nulls.Add(i)
			}
		}
		return res.end(c, out)
	}
	return nil
}

// BindUnaryLoop is BindUnary for logic so short that a call for each row would outweigh it. The loop
// sets every slot of dst. It also sees the slots of NULLs, which hold any value.
func BindUnaryLoop[A, R Fixed](t, a *types.Type, loop func(dst []R, a []A)) func(*Call) error {
	return bind(func(c *Call) error {
		var first Column[A]
		var res result[R]
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			loop(res.begin(args, n, out), first.Flat(args[0])[:n])
			return res.end(c, out)
		}
		return nil
	}, t, a)
}

// BindBinaryLoop is BindUnaryLoop for two arguments.
func BindBinaryLoop[A, B, R Fixed](t, a, b *types.Type, loop func(dst []R, a []A, b []B)) func(*Call) error {
	return bind(func(c *Call) error {
		var first Column[A]
		var second Column[B]
		var res result[R]
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			loop(res.begin(args, n, out), first.Flat(args[0])[:n], second.Flat(args[1])[:n])
			return res.end(c, out)
		}
		return nil
	}, t, a, b)
}

// UnaryText adapts a function of one argument that appends its result, a string, to dst.
// The bytes already in dst are other rows'. With false, it may return any slice.
func UnaryText[A Value](c *Call, f func(dst []byte, a A) ([]byte, bool)) error {
	var first Column[A]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a := first.Flat(args[0])
		out.Resize(n)
		AddNulls(&out.Nulls, args...)
		for i := range n {
			if out.Nulls.Has(i) {
				continue
			}
			if data, ok := f(out.Data, a[i]); !setText(out, i, data, ok) {
				return c.TooMuchText()
			}
		}
		return c.Failure()
	}
	return nil
}

// BinaryText is UnaryText for two arguments.
func BinaryText[A, B Value](c *Call, f func(dst []byte, a A, b B) ([]byte, bool)) error {
	var first Column[A]
	var second Column[B]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, aMask := first.Load(args[0])
		b, bMask := second.Load(args[1])
		out.Resize(n)
		AddNulls(&out.Nulls, args...)
		for i := range n {
			if out.Nulls.Has(i) {
				continue
			}
			if data, ok := f(out.Data, a[i&aMask], b[i&bMask]); !setText(out, i, data, ok) {
				return c.TooMuchText()
			}
		}
		return c.Failure()
	}
	return nil
}

// TernaryText is UnaryText for three arguments.
func TernaryText[A, B, C Value](c *Call, f func(dst []byte, a A, b B, c C) ([]byte, bool)) error {
	var first Column[A]
	var second Column[B]
	var third Column[C]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, aMask := first.Load(args[0])
		b, bMask := second.Load(args[1])
		x, xMask := third.Load(args[2])
		out.Resize(n)
		AddNulls(&out.Nulls, args...)
		for i := range n {
			if out.Nulls.Has(i) {
				continue
			}
			if data, ok := f(out.Data, a[i&aMask], b[i&bMask], x[i&xMask]); !setText(out, i, data, ok) {
				return c.TooMuchText()
			}
		}
		return c.Failure()
	}
	return nil
}

// setText makes row i the bytes by which data is longer than out.Data, and reports whether they fit.
func setText(out *vector.Vector, i int, data []byte, ok bool) bool {
	if !ok {
		out.Nulls.Add(i)
		return true
	}
	out.Spans[i] = vector.Span{Off: uint32(len(out.Data)), Len: uint32(len(data) - len(out.Data))}
	out.Data = data
	return uint64(len(data)) <= vector.MaxBytes
}

// TooMuchText returns the error for results that one vector cannot address.
func (c *Call) TooMuchText() error {
	c.Fail("the results for one batch of rows exceed 4 GB; lower hq.batch.rows")
	return c.Failure()
}

// A RowFunc appends to out the result for row i of the arguments, which are flat.
type RowFunc func(args []*vector.Vector, i int, out *vector.Vector) error

// Rows adapts a function of any arguments and any result, nested ones too.
func Rows(c *Call, f RowFunc) error { return rows(c, f, true) }

// RowsWithNulls is Rows for a function that also sees the rows where an argument is NULL.
func RowsWithNulls(c *Call, f RowFunc) error { return rows(c, f, false) }

func rows(c *Call, f RowFunc, skipNulls bool) error {
	var flattener Flattener
	var nulls vector.Bitmap
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		args, nulls = flattener.Flatten(args), nulls[:0]
		if skipNulls {
			AddNulls(&nulls, args...)
		}
		for i := range n {
			if nulls.Has(i) {
				out.AppendNull()
			} else if err := f(args, i, out); err != nil {
				return err
			}
			if uint64(len(out.Data)) > vector.MaxBytes {
				return c.TooMuchText()
			}
		}
		return c.Failure()
	}
	return nil
}

// BindUnary returns the Bind of a function with one signature and no state.
func BindUnary[A Value, R Fixed](result, a *types.Type, f func(A) (R, bool)) func(*Call) error {
	return bind(func(c *Call) error { return Unary(c, f) }, result, a)
}

// BindBinary is BindUnary for two arguments.
func BindBinary[A, B Value, R Fixed](result, a, b *types.Type, f func(A, B) (R, bool)) func(*Call) error {
	return bind(func(c *Call) error { return Binary(c, f) }, result, a, b)
}

// BindUnaryText is BindUnary for a result that is a string.
func BindUnaryText[A Value](result, a *types.Type, f func([]byte, A) ([]byte, bool)) func(*Call) error {
	return bind(func(c *Call) error { return UnaryText(c, f) }, result, a)
}

// BindBinaryText is BindUnaryText for two arguments.
func BindBinaryText[A, B Value](result, a, b *types.Type, f func([]byte, A, B) ([]byte, bool)) func(*Call) error {
	return bind(func(c *Call) error { return BinaryText(c, f) }, result, a, b)
}

// BindTernaryText is BindUnaryText for three arguments.
func BindTernaryText[A, B, C Value](result, a, b, x *types.Type, f func([]byte, A, B, C) ([]byte, bool)) func(*Call) error {
	return bind(func(c *Call) error { return TernaryText(c, f) }, result, a, b, x)
}

func bind(adapt func(*Call) error, result *types.Type, params ...*types.Type) func(*Call) error {
	return func(c *Call) error {
		if err := c.Signature(result, params...); err != nil {
			return err
		}
		return adapt(c)
	}
}

// Examples pairs calls with their results: call, result, call, result.
func Examples(pairs ...string) []Example {
	examples := make([]Example, len(pairs)/2)
	for i := range examples {
		examples[i] = Example{Call: pairs[2*i], Result: pairs[2*i+1]}
	}
	return examples
}
