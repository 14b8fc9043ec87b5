package text

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/types"
)

// bindLength binds a function that counts bytes in the given kinds, and otherwise characters.
func bindLength(inBytes ...types.Kind) func(*udf.Call) error {
	return func(c *udf.Call) error {
		t := c.TextOrBinary(0)
		accepted := func(t *types.Type) bool { return t.Layout() == types.LayoutBytes }
		if err := cmp.Or(c.Require("a string or binary", accepted), c.Signature(types.Int, t)); err != nil {
			return err
		}
		scratch, countsBytes := vector.New(t), slices.Contains(inBytes, t.Kind)
		c.Total = true
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			v := args[0].Flatten(scratch)
			out.Resize(n)
			out.Nulls.Or(v.Nulls)
			if countsBytes || chars.SurelyASCII(v) {
				for i, s := range v.Spans[:n] {
					out.Ints[i] = int64(s.Len)
				}
				return nil
			}
			for i := range out.Ints {
				out.Ints[i] = int64(chars.Count(v.Bytes(i)))
			}
			return nil
		}
		return nil
	}
}

func bindSubstr(c *udf.Call) error {
	t := c.TextOrBinary(0)
	if err := c.Optional(t, 2, t, types.BigInt, types.BigInt); err != nil {
		return err
	}
	var starts, lengths udf.Column[int64]
	scratch, rest := vector.New(t), []int64{math.MaxInt32}
	c.Total = true
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		v := args[0].Flatten(scratch)
		start, startMask := starts.Load(args[1])
		length, lengthMask := rest, 0
		if len(args) == 3 {
			length, lengthMask = lengths.Load(args[2])
		}
		out.Resize(n)
		out.Borrow(v.Data)
		udf.AddNulls(&out.Nulls, args...)
		inBytes := t.Kind == types.KindBinary || chars.SurelyASCII(v)
		for i, s := range v.Spans[:n] {
			var from, to int
			switch start, length := start[i&startMask], length[i&lengthMask]; {
			case start != int64(int32(start)) || length != int64(int32(length)):
				out.Nulls.Add(i)
			case inBytes:
				from, to = cutBytes(int(s.Len), int(start), int(length))
			default:
				from, to = cutChars(v.Bytes(i), int(start), int(length))
			}
			out.Spans[i] = vector.Span{Off: s.Off + uint32(from), Len: uint32(to - from)}
		}
		return nil
	}
	return nil
}

func cutBytes(size, start, length int) (from, to int) {
	if from = max(start-1, 0); start < 0 {
		from = size + start
	}
	if from < 0 || from > size || length < 0 {
		return 0, 0
	}
	return from, min(from+length, size)
}

func cutChars(s []byte, start, length int) (from, to int) {
	from, ok := chars.Skip(s, start-1)
	if start < 0 {
		from, ok = chars.Back(s, -start)
	}
	switch {
	case !ok:
		return 0, 0
	case length >= len(s)-from:
		return from, len(s)
	}
	size, _ := chars.Skip(s[from:], length)
	return from, from + size
}

func bindSubstringIndex(c *udf.Call) error {
	if err := cmp.Or(c.RequireText(0, 1), c.Signature(types.String, types.String, types.String, types.Int)); err != nil {
		return err
	}
	return udf.Part(c, func(s []byte, args []*vector.Vector, i int) ([]byte, bool) {
		return substringIndex(s, args[1].Bytes(i), int(args[2].Ints[i])), true
	})
}

// substringIndex counts delimiters that overlap, and from the end it drops only the first character
// of the delimiter, as GenericUDFSubstringIndex does.
func substringIndex(s, delimiter []byte, n int) []byte {
	if len(delimiter) == 0 || n == 0 {
		return nil
	}
	if n > 0 {
		if at := nthIndex(s, delimiter, 0, n); at >= 0 {
			return s[:at]
		}
	} else if at := nthLastIndex(s, delimiter, len(s), -n); at >= 0 {
		size, _ := chars.Skip(delimiter, 1)
		return s[at+size:]
	}
	return s
}

func bindTrim(left, right bool) func(*udf.Call) error {
	return textOnly(func(c *udf.Call) error {
		if err := c.Optional(types.String, 1, types.String, types.String); err != nil {
			return err
		}
		if len(c.Args) == 1 {
			c.Kernel, c.Total = trimSpaces(left, right), true
			return nil
		}
		return udf.Part(c, func(s []byte, args []*vector.Vector, i int) ([]byte, bool) {
			unwanted := args[1].Bytes(i)
			for left && len(s) > 0 {
				r, size := utf8.DecodeRune(s)
				if !bytes.ContainsRune(unwanted, r) {
					break
				}
				s = s[size:]
			}
			for right && len(s) > 0 {
				r, size := utf8.DecodeLastRune(s)
				if !bytes.ContainsRune(unwanted, r) {
					break
				}
				s = s[:len(s)-size]
			}
			return s, true
		})
	})
}

func trimSpaces(left, right bool) udf.Kernel {
	scratch := vector.New(types.String)
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		v := args[0].Flatten(scratch)
		out.Resize(n)
		out.Borrow(v.Data)
		out.Nulls.Or(v.Nulls)
		for i, s := range v.Spans[:n] {
			for left && s.Len > 0 && v.Data[s.Off] == ' ' {
				s.Off, s.Len = s.Off+1, s.Len-1
			}
			for right && s.Len > 0 && v.Data[s.Off+s.Len-1] == ' ' {
				s.Len--
			}
			out.Spans[i] = s
		}
		return nil
	}
}
