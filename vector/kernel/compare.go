package kernel

import (
	"iter"
	"math"
)

// The kernels here set bit i of dst to a verdict on row i. dst has a word for every 64 rows or part
// of them, and the bits beyond the last row become zero.

// vectorWords returns how many words of verdicts on n rows the AVX2 kernels give. The Go twins give the rest.
func vectorWords(n int) int {
	if useAVX2 {
		return n >> 6
	}
	return 0
}

// words yields the index of each word of verdicts on x, and its rows.
func words[T any](x []T) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		for i := 0; i < len(x) && yield(i>>6, x[i:min(i+64, len(x))]); i += 64 {
		}
	}
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// IntsInRange tests whether x[i] is from low to high.
func IntsInRange(dst []uint64, x []int64, low, high int64) {
	if low > high {
		clear(dst)
		return
	}
	w := vectorWords(len(x))
	if high-low == -1 { // every value is in range, so there is no limit above them
		w = 0
	}
	if w > 0 {
		intsInRangeAVX2(dst[:w], x, math.MinInt64-low, high-low+math.MinInt64+1)
	}
	intsInRangeGo(dst[w:], x[w<<6:], low, high)
}

func intsInRangeGo(dst []uint64, x []int64, low, high int64) {
	for w, rows := range words(x) {
		var word uint64
		for i, value := range rows {
			word |= Bit(uint64(value-low) <= uint64(high-low)) << (i & 63)
		}
		dst[w] = word
	}
}

// FloatsInRange tests whether x[i] is from low to high. NaN is in no range.
func FloatsInRange(dst []uint64, x []float64, low, high float64) {
	w := vectorWords(len(x))
	if w > 0 {
		floatsInRangeAVX2(dst[:w], x, low, high)
	}
	floatsInRangeGo(dst[w:], x[w<<6:], low, high)
}

func floatsInRangeGo(dst []uint64, x []float64, low, high float64) {
	for w, rows := range words(x) {
		var word uint64
		for i, value := range rows {
			word |= Bit(low <= value) & Bit(value <= high) << (i & 63)
		}
		dst[w] = word
	}
}

// EqualInts tests whether a[i] equals b[i].
func EqualInts(dst []uint64, a, b []int64) {
	w := vectorWords(len(a))
	if w > 0 {
		equalIntsAVX2(dst[:w], a, b[:len(a)])
	}
	equalIntsGo(dst[w:], a[w<<6:], b[w<<6:])
}

func equalIntsGo(dst []uint64, a, b []int64) {
	for w, rows := range words(a) {
		var word uint64
		for i, other := range b[w<<6:][:len(rows)] {
			word |= Bit(rows[i] == other) << (i & 63)
		}
		dst[w] = word
	}
}

// GreaterInts tests whether a[i] exceeds b[i].
func GreaterInts(dst []uint64, a, b []int64) {
	w := vectorWords(len(a))
	if w > 0 {
		greaterIntsAVX2(dst[:w], a, b[:len(a)])
	}
	greaterIntsGo(dst[w:], a[w<<6:], b[w<<6:])
}

func greaterIntsGo(dst []uint64, a, b []int64) {
	for w, rows := range words(a) {
		var word uint64
		for i, other := range b[w<<6:][:len(rows)] {
			word |= Bit(rows[i] > other) << (i & 63)
		}
		dst[w] = word
	}
}

// LookUpBits gives row i bit codes[i] of table, which has a bit for every code.
func LookUpBits(dst []uint64, codes []uint32, table []uint64) {
	w := vectorWords(len(codes))
	if small := [4]uint64{}; w > 0 && len(table) <= len(small) {
		copy(small[:], table)
		lookUpSmallAVX2(dst[:w], codes, &small)
	} else if w > 0 {
		lookUpLargeAVX2(dst[:w], codes, table, uint32(2*len(table)-1))
	}
	lookUpBitsGo(dst[w:], codes[w<<6:], table)
}

func lookUpBitsGo(dst []uint64, codes []uint32, table []uint64) {
	for w, rows := range words(codes) {
		var word uint64
		for i, code := range rows {
			word |= table[code>>6] >> (code & 63) & 1 << (i & 63)
		}
		dst[w] = word
	}
}
