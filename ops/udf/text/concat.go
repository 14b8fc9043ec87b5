package text

import (
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

func bindConcat(c *udf.Call) error {
	binary, fixed, varying, length := len(c.Args) > 0, len(c.Args) > 0, false, 0
	for _, arg := range c.Args {
		binary = binary && arg.Type.Kind == types.KindBinary
		fixed = fixed && arg.Type.Length > 0
		varying = varying || arg.Type.Kind == types.KindVarchar
		length += arg.Type.Length
		fixed = fixed && length <= types.MaxVarcharLength && (varying || length <= types.MaxCharLength)
	}
	result, param := types.String, types.String
	switch {
	case binary:
		result, param = types.Binary, types.Binary
	case fixed && varying:
		result = types.Varchar(length)
	case fixed:
		result = types.Char(length)
	}
	if err := c.Variadic(result, 0, param); err != nil {
		return err
	}
	var flattener udf.Flattener
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		return join(c, flattener.Flatten(args), out)
	}
	return nil
}

func bindConcatWS(c *udf.Call) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	arrays := false
	for i, arg := range c.Args {
		t, param := arg.Type, types.String
		if i > 0 && t.Kind == types.KindArray {
			t, param, arrays = t.Elems[0], types.Array(types.String), true
		}
		if !t.IsText() && t.Kind != types.KindVoid {
			return c.Mismatch(i, "a string or an array of strings")
		}
		c.Cast(i, param)
	}
	c.Returns(types.String)
	if err := udf.RowsWithNulls(c, concatWS); err != nil || arrays {
		return err
	}
	byRow := c.Kernel
	var flattener udf.Flattener
	var parts []*vector.Vector
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		flat := flattener.Flatten(args)
		if slices.ContainsFunc(flat, func(v *vector.Vector) bool { return v.Nulls.Any() }) {
			return byRow(flat, n, out)
		}
		parts = parts[:0]
		for _, arg := range flat[1:] {
			parts = append(parts, flat[0], arg)
		}
		out.Resize(n)
		return join(c, parts[1:], out)
	}
	return nil
}

func concatWS(args []*vector.Vector, i int, out *vector.Vector) error {
	if args[0].Nulls.Has(i) {
		out.AppendNull()
		return nil
	}
	separator, data, first := args[0].Bytes(i), out.Data, true
	for _, arg := range args[1:] {
		if arg.Nulls.Has(i) {
			continue
		}
		if !first {
			data = append(data, separator...)
		}
		if first = false; len(arg.Kids) == 0 {
			data = append(data, arg.Bytes(i)...)
			continue
		}
		from, to := arg.Elems(i)
		for e := from; e < to; e++ {
			if e > from {
				data = append(data, separator...)
			}
			if arg.Kids[0].Nulls.Has(e) {
				data = append(data, "null"...) // GenericUDFConcatWS appends the Java object
			} else {
				data = append(data, arg.Kids[0].Bytes(e)...)
			}
		}
	}
	start := len(out.Data)
	out.Data = data
	out.EndBytes(start)
	return nil
}

// join sets each row of out, which has its size, to the same row of all the flat parts.
func join(c *udf.Call, parts []*vector.Vector, out *vector.Vector) error {
	const stride = 16 // a short string is copied as this many bytes, of which the next overwrites the spare
	var total uint64
	for _, part := range parts {
		for _, s := range part.Spans {
			total += uint64(s.Len)
		}
	}
	if total > vector.MaxBytes {
		return c.TooMuchText()
	}
	data, at := vector.Resized(out.Data, int(total)+stride), 0
	for i := range out.Spans {
		start := at
		for _, part := range parts {
			s := part.Spans[i]
			src := part.Data[s.Off:]
			switch {
			case s.Len <= stride && len(src) >= stride:
				*(*[stride]byte)(data[at:]) = [stride]byte(src)
			case s.Len == 1:
				data[at] = src[0]
			default:
				copy(data[at:], src[:s.Len])
			}
			at += int(s.Len)
		}
		out.Spans[i] = vector.Span{Off: uint32(start), Len: uint32(at - start)}
	}
	out.Data = data[:at]
	return nil
}
