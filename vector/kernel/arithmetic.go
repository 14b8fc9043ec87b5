package kernel

import "math/bits"

// The kernels here set dst[i] from a[i] and b[i], for all of dst, which overlaps neither. Those on
// integers wrap, and report whether every result is exact.

// vectorRows returns how many of n rows the AVX2 kernels compute. The Go twins compute the rest.
func vectorRows(n int) int {
	if useAVX2 {
		return n &^ 15
	}
	return 0
}

// AddInts adds.
func AddInts(dst, a, b []int64) (exact bool) {
	n := vectorRows(len(dst))
	exact = n == 0 || addIntsAVX2(dst[:n], a[:n], b[:n])
	return addIntsGo(dst[n:], a[n:], b[n:]) && exact
}

func addIntsGo(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var overflow int64
	for i := range dst {
		dst[i] = a[i] + b[i]
		overflow |= (a[i] ^ dst[i]) & (b[i] ^ dst[i])
	}
	return overflow >= 0
}

// SubtractInts subtracts b from a.
func SubtractInts(dst, a, b []int64) (exact bool) {
	n := vectorRows(len(dst))
	exact = n == 0 || subtractIntsAVX2(dst[:n], a[:n], b[:n])
	return subtractIntsGo(dst[n:], a[n:], b[n:]) && exact
}

func subtractIntsGo(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var overflow int64
	for i := range dst {
		dst[i] = a[i] - b[i]
		overflow |= (a[i] ^ dst[i]) & (a[i] ^ b[i])
	}
	return overflow >= 0
}

// MultiplyInts multiplies.
func MultiplyInts(dst, a, b []int64) (exact bool) {
	n := vectorRows(len(dst))
	if n > 0 && !multiplySmallIntsAVX2(dst[:n], a[:n], b[:n]) {
		n = 0
	}
	return multiplyIntsGo(dst[n:], a[n:], b[n:])
}

func multiplyIntsGo(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	var overflow int64
	for i := range dst {
		x, y := a[i], b[i]
		high, low := bits.Mul64(uint64(x), uint64(y))
		dst[i] = int64(low)
		overflow |= (int64(high) - x>>63&y - y>>63&x) ^ int64(low)>>63
	}
	return overflow == 0
}

// AddFloats adds.
func AddFloats(dst, a, b []float64) {
	n := vectorRows(len(dst))
	if n > 0 {
		addFloatsAVX2(dst[:n], a[:n], b[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

// SubtractFloats subtracts b from a.
func SubtractFloats(dst, a, b []float64) {
	n := vectorRows(len(dst))
	if n > 0 {
		subtractFloatsAVX2(dst[:n], a[:n], b[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

// MultiplyFloats multiplies.
func MultiplyFloats(dst, a, b []float64) {
	n := vectorRows(len(dst))
	if n > 0 {
		multiplyFloatsAVX2(dst[:n], a[:n], b[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}
