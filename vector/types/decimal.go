package types

import (
	"math"
	"math/bits"
)

// A DECIMAL is held unscaled. Each operation here rounds a half away from zero, and reports whether
// the result fits the precision; Hive gives NULL where it does not.

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = [NarrowPrecision + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var widePow10 = [MaxPrecision + 1]Int128{
	{0x1, 0x0}, {0xa, 0x0}, {0x64, 0x0},
	{0x3e8, 0x0}, {0x2710, 0x0}, {0x186a0, 0x0},
	{0xf4240, 0x0}, {0x989680, 0x0}, {0x5f5e100, 0x0},
	{0x3b9aca00, 0x0}, {0x2540be400, 0x0}, {0x174876e800, 0x0},
	{0xe8d4a51000, 0x0}, {0x9184e72a000, 0x0}, {0x5af3107a4000, 0x0},
	{0x38d7ea4c68000, 0x0}, {0x2386f26fc10000, 0x0}, {0x16345785d8a0000, 0x0},
	{0xde0b6b3a7640000, 0x0}, {0x8ac7230489e80000, 0x0}, {0x6bc75e2d63100000, 0x5},
	{0x35c9adc5dea00000, 0x36}, {0x19e0c9bab2400000, 0x21e}, {0x2c7e14af6800000, 0x152d},
	{0x1bcecceda1000000, 0xd3c2}, {0x161401484a000000, 0x84595}, {0xdcc80cd2e4000000, 0x52b7d2},
	{0x9fd0803ce8000000, 0x33b2e3c}, {0x3e25026110000000, 0x204fce5e}, {0x6d7217caa0000000, 0x1431e0fae},
	{0x4674edea40000000, 0xc9f2c9cd0}, {0xc0914b2680000000, 0x7e37be2022}, {0x85acef8100000000, 0x4ee2d6d415b},
	{0x38c15b0a00000000, 0x314dc6448d93}, {0x378d8e6400000000, 0x1ed09bead87c0}, {0x2b878fe800000000, 0x13426172c74d82},
	{0xb34b9f1000000000, 0xc097ce7bc90715}, {0xf436a000000000, 0x785ee10d5da46d9}, {0x98a224000000000, 0x4b3b4ca85a86c47a},
}

// WidePow10 returns 10 to the power of n, from 0 to 38.
func WidePow10(n int) Int128 { return widePow10[n] }

// Fits reports whether a has at most precision digits.
func (a Int128) Fits(precision int) bool {
	a = a.Abs()
	return a.Hi >= 0 && a.Cmp(widePow10[precision]) < 0
}

// Digits returns how many decimal digits a has. Zero has one.
func (a Int128) Digits() int {
	n := 1
	for n <= MaxPrecision && !a.Fits(n) {
		n++
	}
	return n
}

// Rescale converts a from one scale to DECIMAL(precision, to).
func Rescale(a Int128, from, precision, to int) (Int128, bool) {
	if x, narrow := a.Narrow(); narrow && to < from && from-to <= NarrowPrecision {
		a = Widen(DivideRounded(x, Pow10[from-to]))
		return a, a.Fits(precision)
	}
	if up := to - from; 0 <= up && up <= precision {
		return a.Mul(widePow10[up]), a.Fits(precision - up)
	}
	return magnitude(a).rescale(a.Hi < 0, from, precision, to)
}

func (x uint256) rescale(negative bool, from, precision, to int) (Int128, bool) {
	x, ok := x.scaleDown(from - to).scaleUp(to - from)
	a, fits := x.decimal(negative, precision)
	return a, ok && fits
}

// DivideRounded returns a/divisor, for a positive divisor.
func DivideRounded(a, divisor int64) int64 {
	sign := a >> 63 // all ones if negative; no branch, since the signs and the halves of data are random
	size := (uint64(a^sign-sign) + uint64(divisor)/2) / uint64(divisor)
	return int64(size) ^ sign - sign
}

// AddDecimals returns a+b in the type t.
func AddDecimals(a Int128, aScale int, b Int128, bScale int, t *Type) (Int128, bool) {
	if aScale == bScale && aScale == t.Scale {
		sum := a.Add(b) // two values of 38 digits that wrap end up beyond 38 digits
		return sum, sum.Fits(t.Precision)
	}
	scale := max(aScale, bScale)
	x, _ := magnitude(a).scaleUp(scale - aScale)
	y, _ := magnitude(b).scaleUp(scale - bScale)
	if a.Hi^b.Hi >= 0 {
		return x.add(y).rescale(a.Hi < 0, scale, t.Precision, t.Scale)
	}
	difference, flipped := x.distance(y)
	return difference.rescale((a.Hi < 0) != flipped, scale, t.Precision, t.Scale)
}

// CompareDecimals returns -1, 0 or 1 as a is below, equal to or above b.
func CompareDecimals(a Int128, aScale int, b Int128, bScale int) int {
	if aScale == bScale || a.Sign() != b.Sign() || a.IsZero() {
		return a.Cmp(b)
	}
	x, _ := magnitude(a).scaleUp(bScale - aScale)
	y, _ := magnitude(b).scaleUp(aScale - bScale)
	if x == y {
		return 0
	}
	if _, smaller := x.distance(y); smaller {
		return -a.Sign()
	}
	return a.Sign()
}

// MultiplyDecimals returns a*b in the type t.
func MultiplyDecimals(a Int128, aScale int, b Int128, bScale int, t *Type) (Int128, bool) {
	_, aNarrow := a.Narrow()
	_, bNarrow := b.Narrow()
	if aNarrow && bNarrow {
		return Rescale(a.Mul(b), aScale+bScale, t.Precision, t.Scale)
	}
	return product(a, b).rescale(a.Hi^b.Hi < 0, aScale+bScale, t.Precision, t.Scale)
}

// DivideDecimals returns a/b in the type t. It fails if b is zero.
func DivideDecimals(a Int128, aScale int, b Int128, bScale int, t *Type) (Int128, bool) {
	shift := t.Scale - aScale + bScale
	dividend, divisor := a.Abs(), b.Abs()
	if b.IsZero() {
		return Int128{}, false
	}
	if divisor.Hi == 0 && 0 <= shift && shift <= MaxPrecision && dividend.Fits(MaxPrecision-shift) {
		dividend = dividend.Mul(widePow10[shift])
		hi, lo := uint64(dividend.Hi), dividend.Lo
		var quotient Int128
		if hi >= divisor.Lo {
			quotient.Hi, hi = int64(hi/divisor.Lo), hi%divisor.Lo
		}
		var remainder uint64
		quotient.Lo, remainder = bits.Div64(hi, lo, divisor.Lo)
		_, below := bits.Sub64(remainder, divisor.Lo-remainder, 0)
		quotient = quotient.Add(Int128{Lo: 1 - below})
		return quotient.negatedIf(a.Hi^b.Hi < 0), quotient.Fits(t.Precision)
	}
	x, ok := magnitude(a).scaleUp(shift)
	if !ok {
		return Int128{}, false
	}
	quotient, remainder := x.quoRem(divisor)
	if shift >= 0 && remainder.Cmp(divisor.Sub(remainder)) >= 0 {
		quotient = quotient.add(uint256{1})
	}
	return quotient.scaleDown(-shift).decimal(a.Hi^b.Hi < 0, t.Precision)
}

// RemainderOfDecimals returns a%b, with a's sign, in the type t. It fails if b is zero.
func RemainderOfDecimals(a Int128, aScale int, b Int128, bScale int, t *Type) (Int128, bool) {
	if b.IsZero() {
		return Int128{}, false
	}
	scale := max(aScale, bScale)
	divisor, fits := Rescale(b.Abs(), bScale, MaxPrecision, scale)
	if dividend, small := Rescale(a, aScale, NarrowPrecision, scale); small && fits && divisor.Fits(NarrowPrecision) {
		return Rescale(Widen(int64(dividend.Lo)%int64(divisor.Lo)), scale, t.Precision, t.Scale)
	}
	x, _ := magnitude(a).scaleUp(scale - aScale)
	if fits { // a divisor that outgrows 38 digits by scaling exceeds a, which then was not scaled
		_, remainder := x.quoRem(divisor)
		x = magnitude(remainder)
	}
	return x.rescale(a.Hi < 0, scale, t.Precision, t.Scale)
}

// Truncate returns the whole part of a, and its fraction, both with a's sign.
func Truncate(a Int128, scale int) (whole, fraction Int128) {
	if x, narrow := a.Narrow(); narrow && scale <= NarrowPrecision {
		return Widen(x / Pow10[scale]), Widen(x % Pow10[scale])
	}
	return a.QuoRem(widePow10[scale])
}

// TrimZeros returns a at the least scale that holds it, which is how HiveDecimal keeps every value.
func TrimZeros(a Int128, scale int) (Int128, int) {
	for ; scale > 0; scale-- {
		whole, fraction := Truncate(a, 1)
		if !fraction.IsZero() {
			break
		}
		a = whole
	}
	return a, scale
}

// DecimalToDouble returns the DOUBLE nearest to a.
func DecimalToDouble(a Int128, scale int) float64 {
	if x, narrow := a.Narrow(); narrow && -1<<53 <= x && x <= 1<<53 && scale <= maxExactPow10 {
		return float64(x) / math.Pow10(scale)
	}
	var buf [48]byte
	f, _ := ParseDouble(AppendDecimal(buf[:0], a, scale))
	return f
}

// DecimalToFloat returns the FLOAT nearest to a.
func DecimalToFloat(a Int128, scale int) float64 {
	var buf [48]byte
	f, _ := ParseFloat(AppendDecimal(buf[:0], a, scale))
	return f
}

// DoubleToDecimal rounds the digits that f prints as, not its exact binary value, as Hive does.
func DoubleToDecimal(f float64, precision, scale int) (Int128, bool) {
	if scale <= NarrowPrecision {
		// Away from a half, the error of the product cannot change the rounding.
		scaled := f * float64(Pow10[scale])
		if nearest := math.Floor(scaled + 0.5); math.Abs(scaled) < 1e13 && math.Abs(scaled-nearest) < 0.49 {
			a := Widen(int64(nearest))
			return a, a.Fits(precision)
		}
	}
	var buf [32]byte
	return ParseDecimal(AppendDouble(buf[:0], f), precision, scale)
}

// FloatToDecimal is DoubleToDecimal for a FLOAT.
func FloatToDecimal(f float64, precision, scale int) (Int128, bool) {
	var buf [32]byte
	return ParseDecimal(AppendFloat(buf[:0], f), precision, scale)
}

// Product returns a*b exactly.
func Product(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// BoundedDecimal returns the type of an arithmetic result that would need any precision and scale. Beyond
// 38 digits, the scale gives way down to 6 (GenericUDFBaseNumeric.adjustPrecScale).
func BoundedDecimal(precision, scale int) *Type {
	if precision <= MaxPrecision {
		return Decimal(precision, scale)
	}
	return Decimal(MaxPrecision, max(MaxPrecision-(precision-scale), min(scale, 6)))
}
