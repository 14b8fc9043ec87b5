package vector

import (
	"math/bits"

	"hq/vector/kernel"
	"hq/vector/mem"
)

// A Bitmap is a set of rows. Row i is bit i%64 of word i/64. Words beyond its length count as zero,
// so the empty Bitmap is the empty set; bits beyond the last row are zero.
type Bitmap []uint64

// Words returns how many words hold n rows.
func Words(n int) int { return (n + 63) >> 6 }

// Has reports whether row i is in the set.
func (b Bitmap) Has(i int) bool { return i>>6 < len(b) && b[i>>6]>>(i&63)&1 != 0 }

// Add puts row i in the set.
func (b *Bitmap) Add(i int) {
	for len(*b) <= i>>6 {
		*b = append(*b, 0)
	}
	(*b)[i>>6] |= 1 << (i & 63)
}

// Remove takes row i out of the set.
func (b Bitmap) Remove(i int) {
	if i>>6 < len(b) {
		b[i>>6] &^= 1 << (i & 63)
	}
}

// Clear makes b the empty set, with a word for each of n rows.
func (b *Bitmap) Clear(n int) {
	*b = Resized(*b, Words(n))
	clear(*b)
}

// Fill makes b the set of all n rows.
func (b *Bitmap) Fill(n int) {
	*b = Resized(*b, Words(n))
	kernel.Fill(*b, ^uint64(0))
	b.Trim(n)
}

// Trim removes row n and all after it.
func (b *Bitmap) Trim(n int) {
	*b = (*b)[:min(len(*b), Words(n))]
	if n>>6 < len(*b) {
		(*b)[n>>6] &= 1<<(n&63) - 1
	}
}

// Or adds the rows of other.
func (b *Bitmap) Or(other Bitmap) {
	shared := min(len(*b), len(other))
	for i, word := range other[:shared] {
		(*b)[i] |= word
	}
	*b = append(*b, other[shared:]...)
}

// And keeps only the rows that are also in other.
func (b Bitmap) And(other Bitmap) {
	shared := min(len(b), len(other))
	for i, word := range other[:shared] {
		b[i] &= word
	}
	clear(b[shared:])
}

// AndNot removes the rows of other.
func (b Bitmap) AndNot(other Bitmap) {
	for i, word := range other[:min(len(b), len(other))] {
		b[i] &^= word
	}
}

// Any reports whether the set holds a row.
func (b Bitmap) Any() bool {
	for _, word := range b {
		if word != 0 {
			return true
		}
	}
	return false
}

// Count returns the number of rows in the set.
func (b Bitmap) Count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// Rows lists the rows of the set in order, reusing buf.
func (b Bitmap) Rows(buf []uint32) []uint32 {
	buf = Resized(buf, len(b)<<6)
	return buf[:kernel.SetBits(buf, b)]
}

// Resized returns a slice of n elements of any content, reusing the memory of s where it suffices.
func Resized[S ~[]E, E any](s S, n int) S {
	if n <= cap(s) {
		return s[:n]
	}
	return mem.Grow(s[:0], max(n, cap(s)+cap(s)/4))[:n]
}
