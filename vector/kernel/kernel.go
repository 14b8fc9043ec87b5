// Package kernel holds the leaf loops of the engine. Those that pay have an AVX2 form, generated
// by the programs under gen, and a Go twin that serves other CPUs and the purego build tag.
package kernel

import "math/bits"

// Gather sets dst[i] to src[rows[i]] for every row.
func Gather[T any](dst, src []T, rows []uint32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Fill sets every element of dst to x.
func Fill[T any](dst []T, x T) {
	for i := range dst {
		dst[i] = x
	}
}

// SetBits writes the positions of the 1 bits of words to dst, in order, and returns how many there
// are. dst must have room for 64 positions a word.
func SetBits(dst []uint32, words []uint64) int {
	n := 0
	for w, word := range words {
		for ; word != 0; word &= word - 1 {
			dst[n] = uint32(w<<6 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}
