package javaregex

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

type runeRange struct{ lo, hi rune }

// A runeSet is ranges in order that do not touch. It is never changed once made.
type runeSet []runeRange

// ranges returns the set whose ranges have the given first and last characters, pair by pair.
func ranges(bounds ...rune) runeSet {
	var set runeSet
	for i := 0; i < len(bounds); i += 2 {
		set = append(set, runeRange{bounds[i], bounds[i+1]})
	}
	return union(set)
}

func fromTables(tables ...*unicode.RangeTable) runeSet {
	var set runeSet
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			set = append(set, runeRange{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			set = append(set, runeRange{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(set)
}

// union merges lists of ranges, which may be in any order.
func union(sets ...runeSet) runeSet {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && r.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s runeSet) complement() runeSet {
	var others runeSet
	next := rune(0)
	for _, r := range s {
		if next < r.lo {
			others = append(others, runeRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, runeRange{next, unicode.MaxRune})
	}
	return others
}

func (s runeSet) without(t runeSet) runeSet { return union(s.complement(), t).complement() }

func (s runeSet) has(c rune) bool {
	i, _ := slices.BinarySearchFunc(s, c, func(r runeRange, c rune) int { return cmp.Compare(r.hi, c) })
	return i < len(s) && s[i].lo <= c
}

// only returns the one character of s. The replacement character is never it, since it also stands
// for each byte that is not UTF-8.
func (s runeSet) only() (rune, bool) {
	if len(s) != 1 || s[0].lo != s[0].hi {
		return 0, false
	}
	return s[0].lo, s[0].lo != utf8.RuneError && utf8.ValidRune(s[0].lo)
}

// folded adds the other cases of each character, as the flags ask.
func (s runeSet) folded(f flags) runeSet {
	if f&ignoreCase == 0 {
		return s
	}
	limit := rune(unicode.MaxASCII)
	if f&unicodeCase != 0 {
		limit = rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	}
	var others runeSet
	for _, r := range s {
		for c := r.lo; c <= min(r.hi, limit); c++ {
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				if other <= limit {
					others = append(others, runeRange{other, other})
				}
			}
		}
	}
	return union(s, others)
}

// A byteSet is the bytes that something can start with.
type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }
func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }

func (s *byteSet) addAll(t *byteSet) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s *byteSet) meets(t *byteSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] != 0 }

// admits reports whether something with these first bytes could match text at pos.
func (s *byteSet) admits(text []byte, pos int) bool { return pos >= len(text) || s.has(text[pos]) }

// What a byte says of the character that it is part of.
const (
	outside uint8 = iota
	inside
	undecided
)

// A class is a runeSet made ready for matching.
type class struct {
	bytes [256]uint8
	first byteSet
	set   runeSet
	stop  int // the one byte that is not in the class, or -1
}

func newClass(set runeSet) *class {
	c := &class{set: set, stop: -1}
	high := undecided
	switch last := len(set) - 1; {
	case last < 0 || set[last].hi < utf8.RuneSelf:
		high = outside
	case set[last].lo <= utf8.RuneSelf && set[last].hi == unicode.MaxRune:
		high = inside
	}
	for _, r := range set {
		for b := r.lo; b <= min(r.hi, unicode.MaxASCII); b++ {
			c.bytes[b] = inside
		}
	}
	for b := range c.bytes {
		if b >= utf8.RuneSelf {
			c.bytes[b] = high
		}
		if c.bytes[b] != outside {
			c.first.add(byte(b))
		}
	}
	if r, ok := set.complement().only(); ok && r < utf8.RuneSelf {
		c.stop = int(r)
	}
	return c
}

// bytewise reports whether a run of up to most characters can be found without decoding any.
func (c *class) bytewise(most int) bool {
	high := c.bytes[utf8.RuneSelf]
	return most == unbounded && high != undecided || most == 1 && high == outside
}

// step returns the length of the character at pos if it is in the class, and otherwise zero.
func (c *class) step(s []byte, pos int) int {
	if pos >= len(s) {
		return 0
	}
	if b := s[pos]; b < utf8.RuneSelf {
		return int(c.bytes[b])
	}
	return c.stepWide(s[pos:])
}

func (c *class) stepWide(s []byte) int {
	if r, size := utf8.DecodeRune(s); c.set.has(r) {
		return size
	}
	return 0
}

// skip returns the end of the longest run of the class that starts at pos.
func (c *class) skip(s []byte, pos int) int {
	if c.stop >= 0 {
		if at := bytes.IndexByte(s[pos:], byte(c.stop)); at >= 0 {
			return pos + at
		}
		return len(s)
	}
	for {
		for pos < len(s) && c.bytes[s[pos]] == inside {
			pos++
		}
		if pos == len(s) || c.bytes[s[pos]] == outside {
			return pos
		}
		size := c.stepWide(s[pos:])
		if size == 0 {
			return pos
		}
		pos += size
	}
}

// take passes up to most characters of the class, and returns where it stopped and how many they were.
func (c *class) take(s []byte, pos, most int) (end, count int) {
	for ; count < most; count++ {
		size := c.step(s, pos)
		if size == 0 {
			break
		}
		pos += size
	}
	return pos, count
}
