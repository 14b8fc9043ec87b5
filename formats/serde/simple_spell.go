package serde

import (
	"encoding/base64"
	"fmt"

	"hq/vector"
	"hq/vector/types"
)

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s byteSet) with(members ...byte) byteSet {
	for _, c := range members {
		s[c>>6] |= 1 << (c & 63)
	}
	return s
}

// check fails if text holds a member of s, a set of separators.
func (s *byteSet) check(text []byte) error {
	if at := s.index(text); at >= 0 {
		return fmt.Errorf("holds the separator %s", showByte(text[at]))
	}
	return nil
}

// index returns where text first holds a member of s, or -1.
func (s *byteSet) index(text []byte) int {
	for at, c := range text {
		if s.has(c) {
			return at
		}
	}
	return -1
}

// A speller spells values of one type, at one level of nesting.
type speller struct {
	*textStyle
	t         *types.Type
	level     int
	forbidden byteSet // the separators that would end the value
	kids      []*speller
}

func newSpeller(style *textStyle, t *types.Type, level int, forbidden byteSet) *speller {
	s := &speller{textStyle: style, t: t, level: level, forbidden: forbidden}
	if style.json {
		return s
	}
	for k, elem := range t.Elems {
		inner := forbidden.with(style.separators[level])
		switch {
		case t.Kind == types.KindMap && k == 0:
			inner = inner.with(style.separators[level+1])
		case t.Kind == types.KindUnion, t.Kind == types.KindStruct && style.takesRest && k == len(t.Elems)-1:
			inner = forbidden // a reader looks for no further separator
		}
		s.kids = append(s.kids, newSpeller(style, elem, level+ownLevels(t), inner))
	}
	return s
}

// scalar appends a value that is not NULL, and is not nested unless the style is JSON.
func (s *speller) scalar(dst []byte, v *vector.Vector, i int) []byte {
	start := len(dst)
	switch {
	case s.t.Kind == types.KindBinary && s.base64:
		return base64.RawStdEncoding.AppendEncode(dst, v.Bytes(i))
	case s.t.IsNested():
		dst = appendJSON(dst, v, i, s.zone)
	default:
		dst = appendScalar(dst, v, i, s.zone)
	}
	if s.escaped && (s.t.IsText() || s.t.IsNested()) {
		return s.escapeFrom(dst, start)
	}
	return dst
}

// escapeFrom escapes the end of dst, from start on.
func (s *textStyle) escapeFrom(dst []byte, start int) []byte {
	for start < len(dst) && !s.needsEscape.has(dst[start]) {
		start++
	}
	s.unescaped, dst = append(s.unescaped[:0], dst[start:]...), dst[:start]
	for _, c := range s.unescaped {
		switch {
		case !s.needsEscape.has(c):
			dst = append(dst, c)
		case c == '\r':
			dst = append(dst, s.escape, 'r')
		case c == '\n':
			dst = append(dst, s.escape, 'n')
		default:
			dst = append(dst, s.escape, c)
		}
	}
	return dst
}

// value appends any row of a flat vector, and checks it for separators.
func (s *speller) value(dst []byte, v *vector.Vector, i int) ([]byte, error) {
	start := len(dst)
	switch {
	case v.Nulls.Has(i):
		dst = append(dst, s.null...)
	case s.t.Layout() == types.LayoutList:
		return s.list(dst, v, i)
	case s.t.Kind == types.KindStruct:
		var err error
		for k := 0; k < len(s.kids) && err == nil; k++ {
			dst, err = s.part(dst, k > 0, s.level, k, v, i)
		}
		return dst, err
	case s.t.Kind == types.KindUnion:
		return s.part(types.AppendInt(dst, v.Ints[i]), true, s.level, int(v.Ints[i]), v, i)
	case s.escaped && s.t.IsText():
		return s.scalar(dst, v, i), nil
	default:
		dst = s.scalar(dst, v, i)
	}
	return dst, s.forbidden.check(dst[start:])
}

func (s *speller) list(dst []byte, v *vector.Vector, i int) (_ []byte, err error) {
	from, to := v.Elems(i)
	for e := from; e < to && err == nil; e++ {
		dst, err = s.part(dst, e > from, s.level, 0, v, e)
		if err == nil && len(s.kids) > 1 {
			dst, err = s.part(dst, true, s.level+1, 1, v, e)
		}
	}
	return dst, err
}

// part appends a row of child k of v, perhaps after the separator of a level.
func (s *speller) part(dst []byte, separated bool, level, k int, v *vector.Vector, row int) ([]byte, error) {
	if separated {
		if err := s.forbidden.check(s.separators[level : level+1]); err != nil {
			return dst, err // the table has one byte for two levels
		}
		dst = append(dst, s.separators[level])
	}
	return s.kids[k].value(dst, v.Kids[k], row)
}
