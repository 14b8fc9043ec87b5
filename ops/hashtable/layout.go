package hashtable

import (
	"math"
	"math/bits"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A layout says where each column lies in the words of a key. Integers take only the bits that their
// range needs, so most keys of integers are one word, from which their values can be had back.
type layout struct {
	fields []field
	width  int // words in a key
	shared int // how many of those, at the start, hold packed fields
}

// A field is the place of one column. A packed one holds zero for NULL, one for low, and so on. Its
// mask stands for every value that does not fit, and is in no stored key.
type field struct {
	word   int
	packed bool
	shift  uint
	mask   uint64
	low    int64
	seen   span // the values that it was sized for
}

// A span is a range of integers. An empty one has low above high.
type span struct{ low, high int64 }

var emptySpan = span{math.MaxInt64, math.MinInt64}

func (s span) union(other span) span { return span{min(s.low, other.low), max(s.high, other.high)} }

// distance returns high minus low, and zero for an empty span.
func (s span) distance() uint64 {
	if s.low > s.high {
		return 0
	}
	return uint64(s.high - s.low)
}

// spanOf returns the range of the integers of a flat vector that are not NULL.
func spanOf(v *vector.Vector) span {
	low, high := emptySpan.low, emptySpan.high
	if len(v.Nulls) == 0 {
		for _, x := range v.Ints {
			low, high = min(low, x), max(high, x)
		}
		return span{low, high}
	}
	for i, x := range v.Ints {
		if !v.Nulls.Has(i) {
			low, high = min(low, x), max(high, x)
		}
	}
	return span{low, high}
}

// newLayout packs integers, if asked to, for no values yet.
func newLayout(columns []*types.Type, pack bool) *layout {
	l := &layout{fields: make([]field, len(columns))}
	for c, t := range columns {
		l.fields[c] = field{packed: pack && t.Layout() == types.LayoutInt, seen: emptySpan}
	}
	l.arrange(columns)
	return l
}

// widen makes room for the values of flat columns too.
func (l *layout) widen(columns []*types.Type, values ...[]*vector.Vector) {
	for c := range l.fields {
		f := &l.fields[c]
		for _, v := range values {
			if f.packed {
				f.seen = f.seen.union(spanOf(v[c]))
			}
		}
		f.packed = f.packed && f.seen.distance() < 1<<60
	}
	l.arrange(columns)
}

// arrange gives each packed field at least twice the range that it has seen, and an equal share of the
// bits that its word has to spare, so that a table that grows is seldom laid out again.
func (l *layout) arrange(columns []*types.Type) {
	type word struct{ used, fields, next uint }
	var words []word
	need := func(f *field) uint { return uint(bits.Len64(f.seen.distance()+3)) + 1 }
	for c := range l.fields {
		if f := &l.fields[c]; f.packed {
			for f.word = 0; f.word < len(words) && words[f.word].used+need(f) > 64; {
				f.word++
			}
			if f.word == len(words) {
				words = append(words, word{})
			}
			words[f.word].used += need(f)
			words[f.word].fields++
		}
	}
	l.width, l.shared = len(words), len(words)
	for c := range l.fields {
		f := &l.fields[c]
		if !f.packed {
			f.word = l.width
			l.width += wordsOf(columns[c])
			continue
		}
		w := &words[f.word]
		size := min(need(f)+(64-w.used)/w.fields, 63)
		f.shift, f.mask, w.next = w.next, 1<<size-1, w.next+size
		if f.low = 0; f.seen != emptySpan {
			f.low = f.seen.low
		}
		f.low -= int64((f.mask - 2 - f.seen.distance()) / 2) // it may wrap, as differences from it then do too
	}
}

// pack adds the integers of flat v to words, one in every width, and reports whether they all fit.
func (f *field) pack(v *vector.Vector, words []uint64, width int) bool {
	low, limit, shift, top := f.low, f.mask-1, f.shift&63, uint64(0)
	switch {
	case len(v.Nulls) > 0:
		for i, x := range v.Ints {
			code := (min(uint64(x-low), limit) + 1) & (kernel.Bit(v.Nulls.Has(i)) - 1)
			top = max(top, code)
			words[i*width] |= code << shift
		}
	case width == 1:
		words = words[:len(v.Ints)]
		for i, x := range v.Ints {
			code := min(uint64(x-low), limit) + 1
			top = max(top, code)
			words[i] |= code << shift
		}
	default:
		for i, x := range v.Ints {
			code := min(uint64(x-low), limit) + 1
			top = max(top, code)
			words[i*width] |= code << shift
		}
	}
	return top != f.mask
}

// unpack sets out to the field's values in the given keys of words.
func (f *field) unpack(words []uint64, width int, numbers []uint32, out *vector.Vector) {
	out.Resize(len(numbers))
	values, base, mask, shift := out.Ints[:len(numbers)], f.low-1, f.mask, f.shift&63
	for i, number := range numbers {
		code := words[int(number)*width] >> shift & mask
		if values[i] = base + int64(code); code == 0 {
			values[i] = 0
			out.Nulls.Add(i)
		}
	}
}
