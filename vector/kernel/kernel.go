// Package kernel holds the leaf loops of the engine. Those that pay have an AVX2 form, generated
// by the programs under gen, and a Go twin that serves other CPUs and the purego build tag.
package kernel

//go:generate go run ./gen/values -out values_amd64.s -stubs values_amd64.go -pkg kernel

import "math/bits"

// Gather sets dst[i] to src[rows[i]] for every row.
func Gather[T any](dst, src []T, rows []uint32) {
	dst = dst[:len(rows)]
	i := 0
	for ; i <= len(rows)-8; i += 8 {
		d, r := (*[8]T)(dst[i:i+8]), (*[8]uint32)(rows[i:i+8])
		d[0], d[1], d[2], d[3] = src[r[0]], src[r[1]], src[r[2]], src[r[3]]
		d[4], d[5], d[6], d[7] = src[r[4]], src[r[5]], src[r[6]], src[r[7]]
	}
	for ; i < len(rows); i++ {
		dst[i] = src[rows[i]]
	}
}

// Fill sets every element of dst to x.
func Fill[T any](dst []T, x T) {
	n := min(len(dst), 32)
	for i := range dst[:n] {
		dst[i] = x
	}
	for n < len(dst) {
		n += copy(dst[n:], dst[:n])
	}
}

// SetBits writes the positions of the 1 bits of words to dst, in order, and returns how many there
// are. dst must have room for 64 positions a word.
func SetBits(dst []uint32, words []uint64) int {
	if useAVX2 {
		return setBitsAVX2(dst[:len(words)<<6], words)
	}
	return setBitsGo(dst, words)
}

func setBitsGo(dst []uint32, words []uint64) int {
	n := 0
	for w, word := range words {
		for ; word != 0; word &= word - 1 {
			dst[n] = uint32(w<<6 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}

// A Runner runs task(0) to task(n-1), perhaps side by side, and returns the first error.
type Runner func(n int, task func(i int) error) error
