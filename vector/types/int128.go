package types

import (
	"cmp"
	"encoding/binary"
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

// Sub returns a-b, which wraps on overflow.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Mul returns a*b, which wraps on overflow.
func (a Int128) Mul(b Int128) Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return Int128{Lo: lo, Hi: int64(hi) + a.Hi*int64(b.Lo) + int64(a.Lo)*b.Hi}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// IsZero reports whether a is zero.
func (a Int128) IsZero() bool { return a == Int128{} }

// Sign returns -1, 0 or 1 as a is negative, zero or positive.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// QuoRem returns a/b, rounded toward zero, and the remainder, which has a's sign. b is not zero.
func (a Int128) QuoRem(b Int128) (quotient, remainder Int128) {
	q, r := magnitude(a).quoRem(b.Abs())
	quotient = Int128{Lo: q[0], Hi: int64(q[1])}
	return quotient.negatedIf(a.Hi^b.Hi < 0), r.negatedIf(a.Hi < 0)
}

func (a Int128) negatedIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// AppendBigEndian appends a in the fewest bytes of two's complement, as Java's BigInteger.toByteArray does.
func (a Int128) AppendBigEndian(dst []byte) []byte {
	var buf [16]byte
	binary.BigEndian.PutUint64(buf[:], uint64(a.Hi))
	binary.BigEndian.PutUint64(buf[8:], a.Lo)
	b := buf[:]
	for len(b) > 1 && b[0] == byte(int8(b[1])>>7) {
		b = b[1:]
	}
	return append(dst, b...)
}

// FromBigEndian reads two's complement of any length, and reports whether it fits.
func FromBigEndian(b []byte) (Int128, bool) {
	var x Int128
	if len(b) > 0 {
		x = Widen(int64(int8(b[0])) >> 7)
	}
	for _, c := range b {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = Int128{Lo: x.Lo<<8 | uint64(c), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, true
}
