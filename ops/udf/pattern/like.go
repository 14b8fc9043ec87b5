package pattern

import (
	"bytes"
	"cmp"
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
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
	needle   []byte // the longest text that a match holds somewhere within it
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
	return p, nil
}

// plain reports whether the segment has no underscore.
func (seg segment) plain() bool { return len(seg) == 1 && seg[0].skip == 0 }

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
	first, last := p.segments[0], p.segments[len(p.segments)-1]
	switch {
	case len(p.segments) == 2 && first.plain() && last.plain():
		prefix, suffix := first[0].text, last[0].text
		for i := range v.N {
			s := v.Bytes(i)
			if len(s) >= len(prefix)+len(suffix) && startsWith(s, prefix) && startsWith(s[len(s)-len(suffix):], suffix) {
				matched[i>>6] |= 1 << (i & 63)
			}
		}
	case len(p.needle) > 0 && len(first[0].text) == 0:
		matchHolders(v, p.needle, matched, p.matches)
	default:
		udf.Mark(matched, v.N, func(i int) bool { return p.matches(v.Bytes(i)) })
	}
}

// startsWith settles most rows on one byte. The prefix is no longer than s.
func startsWith(s, prefix []byte) bool {
	return len(prefix) == 0 || s[0] == prefix[0] && string(s[:len(prefix)]) == string(prefix)
}

// matchHolders is matchAll for a test that only a string that holds needle can pass.
// Where the strings lie close together, one search runs on through many rows.
func matchHolders(v *vector.Vector, needle []byte, matched vector.Bitmap, matches func([]byte) bool) {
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
			from, next = start, limit
			if at := kernel.Index(v.Data[start:limit], needle); at >= 0 {
				next = start + at
			}
		}
		if next+len(needle) <= end && matches(v.Data[start:end]) {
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
	return udf.Binary(c, func(s, text []byte) (int64, bool) {
		p, _ := patterns.Get(text)
		return udf.Truth(p.matches(s)), true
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
