package types

import "math/bits"

// A uint256 holds the exact intermediate results of decimal arithmetic. The lowest word is first.
type uint256 [4]uint64

func magnitude(a Int128) uint256 {
	a = a.Abs()
	return uint256{a.Lo, uint64(a.Hi)}
}

func (x uint256) add(y uint256) uint256 {
	var carry uint64
	for i := range x {
		x[i], carry = bits.Add64(x[i], y[i], carry)
	}
	return x
}

// distance returns the magnitude of x-y, and whether y is the greater.
func (x uint256) distance(y uint256) (uint256, bool) {
	var difference uint256
	var borrow uint64
	for i := range x {
		difference[i], borrow = bits.Sub64(x[i], y[i], borrow)
	}
	if borrow != 0 {
		difference, _ = y.distance(x)
	}
	return difference, borrow != 0
}

// mulWord returns x*m, and whether it fits.
func (x uint256) mulWord(m uint64) (uint256, bool) {
	var carry uint64
	for i := range x {
		hi, lo := bits.Mul64(x[i], m)
		x[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	return x, carry == 0
}

// product returns the magnitude of a*b.
func product(a, b Int128) uint256 {
	x, y := magnitude(a), magnitude(b)
	low, _ := x.mulWord(y[0])
	high, _ := x.mulWord(y[1])
	return low.add(uint256{0, high[0], high[1], high[2]})
}

// scaleUp returns x times 10 to the power of digits, and whether it fits.
func (x uint256) scaleUp(digits int) (uint256, bool) {
	fits := true
	for ; digits > 0 && fits; digits -= NarrowPrecision {
		x, fits = x.mulWord(uint64(Pow10[min(digits, NarrowPrecision)]))
	}
	return x, fits
}

// scaleDown returns x divided by 10 to the power of digits, with a half rounded up.
func (x uint256) scaleDown(digits int) uint256 {
	if digits <= 0 {
		return x
	}
	for ; digits > NarrowPrecision; digits -= NarrowPrecision {
		x, _ = x.quoRemWord(uint64(Pow10[NarrowPrecision]))
	}
	divisor := uint64(Pow10[digits])
	x, remainder := x.quoRemWord(divisor)
	if remainder >= divisor/2 {
		return x.add(uint256{1})
	}
	return x
}

func (x uint256) quoRemWord(divisor uint64) (uint256, uint64) {
	var remainder uint64
	for i := len(x) - 1; i >= 0; i-- {
		if x[i]|remainder != 0 {
			x[i], remainder = bits.Div64(remainder, x[i], divisor)
		}
	}
	return x, remainder
}

// quoRem divides by a positive divisor, by Knuth's algorithm D.
func (x uint256) quoRem(divisor Int128) (uint256, Int128) {
	if divisor.Hi == 0 {
		quotient, remainder := x.quoRemWord(divisor.Lo)
		return quotient, Int128{Lo: remainder}
	}
	shift := uint(bits.LeadingZeros64(uint64(divisor.Hi)))
	d1, d0 := uint64(divisor.Hi)<<shift|divisor.Lo>>(64-shift), divisor.Lo<<shift
	r1, r0 := x[3]>>(64-shift), x[3]<<shift|x[2]>>(64-shift)
	var quotient uint256
	quotient[2], r1, r0 = divideStep(r1, r0, x[2]<<shift|x[1]>>(64-shift), d1, d0)
	quotient[1], r1, r0 = divideStep(r1, r0, x[1]<<shift|x[0]>>(64-shift), d1, d0)
	quotient[0], r1, r0 = divideStep(r1, r0, x[0]<<shift, d1, d0)
	return quotient, Int128{Lo: r0>>shift | r1<<(64-shift), Hi: int64(r1 >> shift)}
}

// divideStep divides three words by two whose top bit is set. The quotient must fit one word.
func divideStep(u2, u1, u0, d1, d0 uint64) (q, r1, r0 uint64) {
	q = ^uint64(0)
	if u2 < d1 {
		q, _ = bits.Div64(u2, u1, d1)
	}
	taken, _ := uint256{d0, d1}.mulWord(q)
	r0, borrow := bits.Sub64(u0, taken[0], 0)
	r1, borrow = bits.Sub64(u1, taken[1], borrow)
	r2 := u2 - taken[2] - borrow
	for r2 != 0 { // the estimate is at most two too high
		var carry uint64
		r0, carry = bits.Add64(r0, d0, 0)
		r1, carry = bits.Add64(r1, d1, carry)
		r2 += carry
		q--
	}
	return q, r1, r0
}

// decimal returns x with a sign, and whether it has at most precision digits.
func (x uint256) decimal(negative bool, precision int) (Int128, bool) {
	a := Int128{Lo: x[0], Hi: int64(x[1])}
	return a.negatedIf(negative), x[2]|x[3] == 0 && a.Hi >= 0 && a.Cmp(widePow10[precision]) < 0
}
