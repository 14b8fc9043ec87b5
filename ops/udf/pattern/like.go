package pattern

import (
	"bytes"
	"cmp"
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A piece of a LIKE pattern is some underscores and then some text.
type piece struct {
	skip int
	text []byte
}

// A segment is what lies between two percent signs. It has at least one piece.
type segment []piece

// A likePattern is the segments of a pattern, of which there is one more than of percent signs.
type likePattern struct {
	segments []segment
	texts    [][]byte // the segments, if there are several and none has an underscore
	needle   []byte   // the longest text that a match holds somewhere within it
}

func compileLike(pattern string) (*likePattern, error) {
	p := &likePattern{segments: []segment{{{}}}}
	for i := 0; i < len(pattern); i++ {
		seg := &p.segments[len(p.segments)-1]
		last := &(*seg)[len(*seg)-1]
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern) && (pattern[i+1] == '%' || pattern[i+1] == '_'):
			i++
			last.text = append(last.text, pattern[i])
		case c == '%':
			p.segments = append(p.segments, segment{{}})
		case c == '_' && len(last.text) == 0:
			last.skip++
		case c == '_':
			*seg = append(*seg, piece{skip: 1})
		default:
			last.text = append(last.text, c)
		}
	}
	for _, seg := range p.segments[1:max(1, len(p.segments)-1)] {
		for _, piece := range seg {
			if len(piece.text) > len(p.needle) {
				p.needle = piece.text
			}
		}
	}
	if len(p.segments) > 1 && !slices.ContainsFunc(p.segments, segment.hasUnderscore) {
		for _, seg := range p.segments {
			p.texts = append(p.texts, seg[0].text)
		}
	}
	return p, nil
}

func (seg segment) hasUnderscore() bool { return len(seg) > 1 || seg[0].skip > 0 }

// cutPrefix returns what follows the segment at the start of s.
func (seg segment) cutPrefix(s []byte) ([]byte, bool) {
	for _, p := range seg {
		size, ok := chars.Skip(s, p.skip)
		if !ok || !bytes.HasPrefix(s[size:], p.text) {
			return nil, false
		}
		s = s[size+len(p.text):]
	}
	return s, true
}

// cutSuffix returns what precedes the segment at the end of s.
func (seg segment) cutSuffix(s []byte) ([]byte, bool) {
	for _, p := range slices.Backward(seg) {
		if !bytes.HasSuffix(s, p.text) {
			return nil, false
		}
		at, ok := chars.Back(s[:len(s)-len(p.text)], p.skip)
		if s = s[:at]; !ok {
			return nil, false
		}
	}
	return s, true
}

// cutFirst returns what follows the first occurrence of the segment in s.
func (seg segment) cutFirst(s []byte) ([]byte, bool) {
	from, ok := chars.Skip(s, seg[0].skip)
	for ok && from <= len(s) {
		at := bytes.Index(s[from:], seg[0].text)
		if at < 0 {
			break
		}
		if rest, found := seg[1:].cutPrefix(s[from+at+len(seg[0].text):]); found {
			return rest, true
		}
		from += at + 1
	}
	return nil, false
}

func (p *likePattern) matches(s []byte) bool {
	s, ok := p.segments[0].cutPrefix(s)
	last := len(p.segments) - 1
	if !ok || last == 0 {
		return ok && len(s) == 0
	}
	s, ok = p.segments[last].cutSuffix(s)
	for i := 1; ok && i < last; i++ {
		s, ok = p.segments[i].cutFirst(s)
	}
	return ok
}

// matchAll adds to matched, which has a word for every row, the rows of a flat vector that match.
func (p *likePattern) matchAll(v *vector.Vector, matched vector.Bitmap) {
	matches := func(start, end int) bool { return p.matchesWithin(v.Data, start, end) }
	switch {
	case len(p.texts) == 3 && len(p.texts[0])+len(p.texts[2]) == 0 && len(p.needle) > 0:
		matchHolders(v, p.needle, matched, nil)
	case len(p.needle) > 0 && len(p.segments[0][0].text) == 0:
		matchHolders(v, p.needle, matched, matches)
	case len(p.texts) == 2:
		prefix, suffix := p.texts[0], p.texts[1]
		for i := range v.N {
			s := v.Bytes(i)
			if len(s) >= len(prefix)+len(suffix) && startsWith(s, prefix) && startsWith(s[len(s)-len(suffix):], suffix) {
				matched[i>>6] |= 1 << (i & 63)
			}
		}
	default:
		for i, s := range v.Spans[:v.N] {
			matched[i>>6] |= kernel.Bit(matches(int(s.Off), int(s.Off+s.Len))) << (i & 63)
		}
	}
}

// matchesWithin is matches for a string within data, and faster for a pattern that has texts.
func (p *likePattern) matchesWithin(data []byte, start, end int) bool {
	if len(p.texts) == 0 {
		return p.matches(data[start:end])
	}
	prefix, suffix := p.texts[0], p.texts[len(p.texts)-1]
	if end-start < len(prefix)+len(suffix) || !startsWith(data[start:], prefix) || !startsWith(data[end-len(suffix):], suffix) {
		return false
	}
	start, end = start+len(prefix), end-len(suffix)
	for _, text := range p.texts[1 : len(p.texts)-1] {
		if start = indexWithin(data, start, end, text) + len(text); start > end {
			return false
		}
	}
	return true
}

// indexWithin returns the offset of the first occurrence of needle in data from start on, or any offset
// beyond end if none lies within end. It lets the search run over, so that a short string fills the kernel's stride.
func indexWithin(data []byte, start, end int, needle []byte) int {
	const stride = 32
	places := (end - start - len(needle) + stride) &^ (stride - 1)
	if at := kernel.Index(data[start:min(len(data), max(end, start+places+len(needle)-1))], needle); at >= 0 {
		return start + at
	}
	return end + 1
}

// startsWith settles most rows on one byte. The prefix is no longer than s.
func startsWith(s, prefix []byte) bool {
	return len(prefix) == 0 || s[0] == prefix[0] && string(s[:len(prefix)]) == string(prefix)
}

// matchHolders is matchAll for a test that only a string that holds needle can pass, or that
// is nil if each does.
// Where the strings lie close together, one search runs on through many rows.
func matchHolders(v *vector.Vector, needle []byte, matched vector.Bitmap, matches func(start, end int) bool) {
	e := chars.ExtentOf(v)
	searchOn := e.Within(128, v.N)
	from, next := 0, -1 // the first occurrence since from is at next, or none is before it
	for i, span := range v.Spans[:v.N] {
		start, end := int(span.Off), int(span.Off+span.Len)
		if end-start < len(needle) {
			continue
		}
		if start < from {
			searchOn = false // rows out of order would be searched again and again
		}
		if start < from || start > next || !searchOn {
			limit := end
			if searchOn {
				limit = e.To
			}
			from, next = start, indexWithin(v.Data, start, limit, needle)
		}
		if next+len(needle) <= end && (matches == nil || matches(start, end)) {
			matched[i>>6] |= 1 << (i & 63)
		}
	}
}

// testStrings adapts a test of a constant pattern, which adds the rows of a flat vector that pass to an empty set.
func testStrings(c *udf.Call, all func(v *vector.Vector, matched vector.Bitmap) error) error {
	scratch := vector.New(types.String)
	return udf.Test(c, func(args []*vector.Vector, _ int, out *udf.Verdict) error {
		v := args[0].Flatten(scratch)
		clear(out.True)
		err := all(v, out.True)
		out.AddNulls(v)
		return err
	})
}

func bindLike(c *udf.Call) error {
	if err := c.Signature(types.Boolean, types.String, types.String); err != nil {
		return err
	}
	patterns := udf.NewCompiler(c, 1, compileLike)
	if text, constant := c.Constant(1); constant && !text.Null {
		p, _ := patterns.Get([]byte(text.Str))
		return testStrings(c, func(v *vector.Vector, matched vector.Bitmap) error {
			p.matchAll(v, matched)
			return nil
		})
	}
	var flattener udf.Flattener
	return udf.Test(c, func(args []*vector.Vector, n int, out *udf.Verdict) error {
		args = flattener.Flatten(args)
		data, spans, texts := args[0].Data, args[0].Spans, args[1]
		udf.AddNulls(&out.Nulls, args...)
		udf.Mark(out.True, n, func(i int) bool {
			if out.Nulls.Has(i) {
				return false
			}
			p, _ := patterns.Get(texts.Bytes(i))
			return p.matchesWithin(data, int(spans[i].Off), int(spans[i].Off+spans[i].Len))
		})
		return nil
	})
}

// bindLikeMany binds a test that the first pattern to give the decisive answer settles.
func bindLikeMany(decisive bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := cmp.Or(c.RequireText(), c.Variadic(types.Boolean, 2, types.String)); err != nil {
			return err
		}
		patterns := make([]*udf.Compiler[*likePattern], len(c.Args)-1)
		for k := range patterns {
			patterns[k] = udf.NewCompiler(c, k+1, compileLike)
		}
		if !slices.ContainsFunc(c.Args[1:], func(e *expr.Expr) bool { return e.Kind != expr.KindConstant || e.Value.Null }) {
			return testConstants(c, decisive)
		}
		return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
			answer := !decisive
			for k := 0; k < len(patterns) && answer != decisive; k++ {
				p, _ := patterns[k].Get(args[k+1].Bytes(i))
				answer = p.matches(args[0].Bytes(i))
			}
			out.AppendInt(udf.Truth(answer))
			return nil
		})
	}
}

func testConstants(c *udf.Call, anySuffices bool) error {
	var patterns []*likePattern
	for _, arg := range c.Args[1:] {
		p, _ := compileLike(arg.Value.Str)
		patterns = append(patterns, p)
	}
	var next vector.Bitmap
	return testStrings(c, func(v *vector.Vector, matched vector.Bitmap) error {
		patterns[0].matchAll(v, matched)
		for _, p := range patterns[1:] {
			next.Clear(v.N)
			if p.matchAll(v, next); anySuffices {
				matched.Or(next)
			} else {
				matched.And(next)
			}
		}
		return nil
	})
}
