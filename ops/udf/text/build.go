package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// fits reports whether a result may have so many bytes, and fails the call if not.
func fits(c *udf.Call, size int64) bool {
	if size > udf.MaxText {
		c.Fail("the result would have %d bytes; the limit is %d", size, udf.MaxText)
	}
	return size <= udf.MaxText
}

// appendRepeated appends size bytes of s repeated without end.
func appendRepeated(dst, s []byte, size int) []byte {
	start := len(dst)
	dst = slices.Grow(dst, size)[:start+size]
	for done := copy(dst[start:], s); done < size; {
		done += copy(dst[start+done:], dst[start:start+done])
	}
	return dst
}

func bindPad(left bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Signature(types.String, types.String, types.Int, types.String); err != nil {
			return err
		}
		return udf.TernaryText(c, func(dst, s []byte, length int64, pad []byte) ([]byte, bool) {
			padLength, missing := chars.Count(pad), int(length)-chars.Count(s)
			switch {
			case padLength == 0:
				return nil, false
			case length < 0:
				c.Fail("the length %d is negative", length)
				return nil, false
			case missing <= 0:
				size, _ := chars.Skip(s, int(length))
				return append(dst, s[:size]...), true
			}
			size := missing
			if padLength != len(pad) {
				size, _ = chars.Skip(pad, missing%padLength)
				size += missing / padLength * len(pad)
			}
			switch {
			case !fits(c, int64(size)):
				return nil, false
			case left:
				return append(appendRepeated(dst, pad, size), s...), true
			}
			return appendRepeated(append(dst, s...), pad, size), true
		})
	}
}

func bindRepeat(c *udf.Call) error {
	if err := c.Signature(types.String, types.String, types.Int); err != nil {
		return err
	}
	return udf.BinaryText(c, func(dst, s []byte, n int64) ([]byte, bool) {
		size := max(n, 0) * int64(len(s))
		if !fits(c, size) {
			return nil, false
		}
		return appendRepeated(dst, s, int(size)), true
	})
}

func bindSpace(c *udf.Call) error {
	if err := c.Signature(types.String, types.Int); err != nil {
		return err
	}
	return c.Become("repeat", expr.Constant(types.String, types.Value{Str: " "}), c.Args[0])
}

func reverse(dst, s []byte) ([]byte, bool) {
	if chars.ASCII(s) {
		for ; len(s) >= 8; s = s[:len(s)-8] {
			dst = binary.BigEndian.AppendUint64(dst, binary.LittleEndian.Uint64(s[len(s)-8:]))
		}
		for _, c := range slices.Backward(s) {
			dst = append(dst, c)
		}
		return dst, true
	}
	for len(s) > 0 {
		last, _ := chars.Back(s, 1)
		dst, s = append(dst, s[last:]...), s[:last]
	}
	return dst, true
}

func bindReplace(c *udf.Call) error {
	if err := c.Signature(types.String, types.String, types.String, types.String); err != nil {
		return err
	}
	return udf.TernaryText(c, func(dst, s, old, with []byte) ([]byte, bool) {
		if len(with) > len(old) && len(s)*len(with) > udf.MaxText &&
			!fits(c, int64(len(s)+bytes.Count(s, old)*(len(with)-len(old)))) {
			return nil, false
		}
		return appendReplaced(dst, s, old, with), true
	})
}

func appendReplaced(dst, s, old, with []byte) []byte {
	if len(old) == 0 {
		for dst = append(dst, with...); len(s) > 0; {
			size, _ := chars.Skip(s, 1)
			dst, s = append(append(dst, s[:size]...), with...), s[size:]
		}
		return dst
	}
	for {
		at := bytes.Index(s, old)
		if at < 0 {
			return append(dst, s...)
		}
		dst, s = append(append(dst, s[:at]...), with...), s[at+len(old):]
	}
}

func quote(dst, s []byte) ([]byte, bool) {
	return append(appendReplaced(append(dst, '\''), s, []byte(`'`), []byte(`\'`)), '\''), true
}

// A translation maps characters to others, or to removed.
type translation struct {
	from, to []byte
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

const removed = -1

func (t *translation) set(from, to []byte) {
	if t.others != nil && bytes.Equal(from, t.from) && bytes.Equal(to, t.to) {
		return
	}
	t.from, t.to, t.others = append(t.from[:0], from...), append(t.to[:0], to...), map[rune]rune{}
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	sources, targets := bytes.Runes(from), bytes.Runes(to)
	for i, source := range slices.Backward(sources) { // the first mention of a character wins
		target := rune(removed)
		if i < len(targets) {
			target = targets[i]
		}
		if source < utf8.RuneSelf {
			t.ascii[source] = target
		} else {
			t.others[source] = target
		}
	}
}

func bindTranslate(c *udf.Call) error {
	if err := c.Signature(types.String, types.String, types.String, types.String); err != nil {
		return err
	}
	var t translation
	return udf.TernaryText(c, func(dst, s, from, to []byte) ([]byte, bool) {
		t.set(from, to)
		for r := range chars.All(s) {
			if r < utf8.RuneSelf {
				r = t.ascii[r]
			} else if target, found := t.others[r]; found {
				r = target
			}
			if r != removed {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst, true
	})
}

func bindElt(c *udf.Call) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	if err := c.Coerce(0, types.Int); err != nil {
		return err
	}
	if err := c.Variadic(types.String, 2, types.Int, types.String); err != nil {
		return err
	}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if n := args[0].Ints[i]; !args[0].Nulls.Has(i) && 0 < n && n < int64(len(args)) {
			out.AppendRow(args[n], i)
		} else {
			out.AppendNull()
		}
		return nil
	})
}

func ascii(s []byte) (int64, bool) {
	if len(s) == 0 {
		return 0, true
	}
	return int64(int8(s[0])), true
}

func bindChr(c *udf.Call) error {
	if len(c.Args) == 1 && c.Args[0].Type.IsInteger() {
		return udf.BindUnaryText(types.String, types.BigInt, chr)(c)
	}
	return udf.BindUnaryText(types.String, types.Double, func(dst []byte, x float64) ([]byte, bool) {
		if math.IsNaN(x) {
			x = 0
		}
		return chr(dst, int64(math.Floor(max(min(x, math.MaxInt32), -1))))
	})(c)
}

// chr narrows n to a short first, as UDFChr does.
func chr(dst []byte, n int64) ([]byte, bool) {
	if n < 0 || int16(n) < 0 {
		return dst, true
	}
	return utf8.AppendRune(dst, rune(n&0xFF)), true
}
