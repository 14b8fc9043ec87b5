package text

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/types"
)

// A caser changes the case of strings by Unicode's full rules, under which they may grow.
type caser struct {
	upper bool
	full  transform.Transformer // made when first needed
}

func bindCase(upper bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		t := types.String
		if len(c.Args) == 1 && c.Args[0].Type.IsText() {
			t = c.Args[0].Type
		}
		if err := c.Signature(t, t); err != nil {
			return err
		}
		k := caser{upper: upper}
		err := udf.UnaryText(c, func(dst, s []byte) ([]byte, bool) {
			start := len(dst)
			if dst = k.append(dst, s); t.Length > 0 {
				size, _ := chars.Skip(dst[start:], t.Length)
				dst = dst[:start+size]
			}
			return dst, true
		})
		byRow := c.Kernel
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			if args[0].Enc == vector.Flat && k.changeWhole(args[0], out) {
				return nil
			}
			return byRow(args, n, out)
		}
		return err
	}
}

// changeWhole converts all the strings of v in one pass, if they are ASCII and lie close together.
func (k *caser) changeWhole(v, out *vector.Vector) bool {
	e := chars.ExtentOf(v)
	data := v.Data[e.From:e.To]
	if !e.Within(24, v.N) || !chars.ASCII(data) {
		return false
	}
	out.Resize(v.N)
	out.Nulls.Or(v.Nulls)
	out.Data = k.appendASCII(out.Data, data)
	for i, s := range v.Spans {
		if s.Len > 0 {
			out.Spans[i] = vector.Span{Off: s.Off - uint32(e.From), Len: s.Len}
		}
	}
	return true
}

func (k *caser) append(dst, s []byte) []byte {
	if chars.ASCII(s) {
		return k.appendASCII(dst, s)
	}
	if k.full == nil {
		if k.full = cases.Lower(language.Und); k.upper {
			k.full = cases.Upper(language.Und)
		}
	}
	const mostGrowth = 3
	k.full.Reset()
	dst, _, _ = transform.Append(k.full, slices.Grow(dst, mostGrowth*len(s)), s) // fails on no input
	return dst
}

func (k *caser) appendASCII(dst, s []byte) []byte {
	const ones = chars.HighBits >> 7
	first := uint64('A')
	if k.upper {
		first = 'a'
	}
	// Adding these sets the top bit of each byte that is at least the first letter, or beyond the last.
	fromFirst, beyondLast := (0x80-first)*ones, (0x80-26-first)*ones
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		letters := (word + fromFirst) &^ (word + beyondLast) & chars.HighBits
		dst = binary.LittleEndian.AppendUint64(dst, word^letters>>2)
	}
	for _, b := range s {
		if b-byte(first) < 26 {
			b ^= 0x20
		}
		dst = append(dst, b)
	}
	return dst
}

func dividesWords(r rune) bool { return r <= ' ' && (r >= 0x1C || '\t' <= r && r <= '\r') }

func initcap(dst, s []byte) ([]byte, bool) {
	wordStarts := true
	if chars.ASCII(s) {
		dst = (&caser{}).appendASCII(dst, s)
		for i, c := range dst[len(dst)-len(s):] {
			if wordStarts && c-'a' < 26 {
				dst[len(dst)-len(s)+i] = c ^ 0x20
			}
			wordStarts = dividesWords(rune(c))
		}
		return dst, true
	}
	for r := range chars.All(s) {
		dotted := r == 'İ' // Java lowers the text first, and that makes the dot a character of its own
		if r = unicode.ToLower(r); wordStarts {
			r = unicode.ToTitle(r)
		}
		if dst = utf8.AppendRune(dst, r); dotted {
			dst = utf8.AppendRune(dst, '\u0307')
		}
		wordStarts = dividesWords(r)
	}
	return dst, true
}
