package types

import (
	"cmp"
	"math/bits"
)

// An Int128 is a signed 128-bit integer in two's complement.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Widen returns x as an Int128.
func Widen(x int64) Int128 { return Int128{Lo: uint64(x), Hi: x >> 63} }

// Narrow returns a as an int64, and whether it fits.
func (a Int128) Narrow() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Add returns a+b, which wraps on overflow.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Cmp returns -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}
