package hashtable

import (
	"math/bits"

	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// An IntSet is a set of integers as a bitmap of their range.
type IntSet struct {
	Low, High int64
	Bits      vector.Bitmap // bit i stands for Low+i; the last word is empty
	before    []uint32      // the members in all earlier words
}

// NewIntSet returns the set of the values of the flat vector v, or nil if they are not integers, are
// none, or are too sparse.
func NewIntSet(v *vector.Vector) *IntSet {
	if v.Type.Layout() != types.LayoutInt {
		return nil
	}
	values := spanOf(v)
	low, high := values.low, values.high
	// A bitmap may take 32 bytes a value, and for few values from 512 KB up to 8 MB more.
	if low > high || uint64(high-low) > uint64(256*v.N+min(max(v.N, 32)<<17, 1<<26)) {
		return nil
	}
	s := &IntSet{Low: low, High: high, Bits: mem.Make[uint64](int(high-low)>>6 + 2)}
	for i, x := range v.Ints {
		if !v.Nulls.Has(i) {
			s.Bits[(x-low)>>6] |= 1 << ((x - low) & 63)
		}
	}
	return s
}

// rank prepares for find, and returns the number of members.
func (s *IntSet) rank() (members int) {
	s.before = make([]uint32, len(s.Bits))
	for w, word := range s.Bits {
		s.before[w] = uint32(members)
		members += bits.OnesCount64(word)
	}
	return members
}

// find sets ranks[i] to the number of members below values[i], or to Absent if that is no member.
func (s *IntSet) find(values []int64, ranks []uint32) {
	low, words, before := s.Low, s.Bits, s.before[:len(s.Bits)]
	last := uint64(len(words) - 1)
	if size := uint64(s.High-low) + 1; size == uint64(before[last]) {
		for i, x := range values[:len(ranks)] {
			ranks[i] = uint32(x-low) | -oneIf(uint64(x-low) >= size)
		}
		return
	}
	for i, x := range values[:len(ranks)] {
		at := uint64(x - low)
		w := min(at>>6, last)
		word := words[w] << (63 - at&63)
		ranks[i] = (before[w] + uint32(bits.OnesCount64(word)) - 1) | (uint32(word>>63) - 1)
	}
}
