package types

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// maxExactPow10 is the highest power of ten that a float64 holds exactly.
const maxExactPow10 = 22

// ParseDouble reads a DOUBLE as Java's Double.parseDouble does.
func ParseDouble(b []byte) (float64, bool) {
	if x, fractionDigits, negative, ok := scanPlain(b); ok && x <= 1<<53 {
		return withSign(float64(x)/float64(Pow10[fractionDigits]), negative), true
	}
	return parseAnyFloat(b, 64)
}

// ParseFloat reads a FLOAT as Java's Float.parseFloat does.
func ParseFloat(b []byte) (float64, bool) {
	if x, fractionDigits, negative, ok := scanPlain(b); ok && x <= 1<<24 && fractionDigits <= 10 {
		return withSign(float64(float32(x)/float32(Pow10[fractionDigits])), negative), true
	}
	return parseAnyFloat(b, 32)
}

func withSign(f float64, negative bool) float64 {
	if negative {
		return -f
	}
	return f
}

func parseAnyFloat(b []byte, bitSize int) (float64, bool) {
	b, negative := cutSign(TrimControl(b))
	switch {
	case string(b) == "NaN":
		return math.NaN(), true
	case string(b) == "Infinity":
		return withSign(math.Inf(1), negative), true
	case len(b) == 0, !isDigit(b[0]) && b[0] != '.', bytes.IndexByte(b, '_') >= 0:
		return 0, false
	}
	if suffix := b[len(b)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		b = b[:len(b)-1]
	}
	f, err := strconv.ParseFloat(string(b), bitSize)
	return withSign(f, negative), err == nil || errors.Is(err, strconv.ErrRange)
}

// AppendDouble appends f as Double.toString does in Java 17.
func AppendDouble(dst []byte, f float64) []byte { return appendJava(dst, f, 64) }

// AppendFloat appends f, a FLOAT, as Float.toString does in Java 17.
func AppendFloat(dst []byte, f float64) []byte { return appendJava(dst, f, 32) }

func appendJava(dst []byte, f float64, bitSize int) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case f > math.MaxFloat64:
		return append(dst, "Infinity"...)
	case f < 1e7 && f == float64(int64(f)):
		return append(AppendInt(dst, int64(f)), ".0"...)
	case f < 1e7 && f >= 1e-3:
		return appendFraction(dst, f, bitSize)
	}
	var buf [32]byte
	digits, exponent := javaDigits(buf[:0], f, bitSize)
	dst = append(append(dst, digits[0], '.'), bytes.TrimRight(digits[1:], "0")...)
	if dst[len(dst)-1] == '.' {
		dst = append(dst, '0')
	}
	return AppendInt(append(dst, 'E'), int64(exponent))
}

// appendFraction appends the fewest digits that identify f, which is below 10,000,000 and not whole.
func appendFraction(dst []byte, f float64, bitSize int) []byte {
	// Data mostly has few digits, and text of up to 15 that reads back as f is its only such text.
	const scale = 4
	if x := int64(f*1e4 + 0.5); bitSize == 64 && float64(x)/1e4 == f {
		dst = AppendNarrowDecimal(dst, x, scale)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
		return dst
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
}

// javaDigits returns the digits of f and the power of ten of the first. Before version 19, Java gives
// more digits than needed for large whole numbers and at the edges of rounding intervals.
func javaDigits(buf []byte, f float64, bitSize int) (digits []byte, exponent int) {
	significantBits, leastExponent := 53, -1074
	if bitSize == 32 {
		significantBits, leastExponent = 24, -149
	}
	fraction, binaryExponent := math.Frexp(f)
	unitExponent := max(binaryExponent-significantBits, leastExponent)
	switch {
	case f < 1<<63 && f == math.Trunc(f):
		dropped := max(0, int(float64(unitExponent-2)*(math.Ln2/math.Ln10)))
		digits = AppendInt(buf, DivideRounded(int64(f), Pow10[dropped]))
		return digits, len(digits) - 1 + dropped
	case f >= 1<<63, fraction == 0.5, unitExponent == leastExponent:
		return generateDigits(buf, uint64(math.Ldexp(f, -unitExponent)), unitExponent, f)
	}
	text := strconv.AppendFloat(buf, f, 'e', -1, bitSize)
	mark := bytes.IndexByte(text, 'e')
	power, _ := ParseInt(text[mark+1:])
	if mark > 1 {
		text[1] = text[0]
		return text[1:mark], int(power)
	}
	return text[:1], int(power)
}

// generateDigits is Steele and White's algorithm for f, which is units times 2 to the power of
// unitExponent, with the margins and the stopping rule of Java's FloatingDecimal.
func generateDigits(digits []byte, units uint64, unitExponent int, f float64) ([]byte, int) {
	fraction, binaryExponent := math.Frexp(f)
	exponent := int(math.Floor((2*fraction-1.5)*0.289529654 + 0.176091259 + float64(binaryExponent-1)*0.301029995663981))
	rest, margin, unit := new(big.Int).SetUint64(4*units), big.NewInt(2), big.NewInt(4)
	if bits.OnesCount64(units) == 1 {
		margin.SetInt64(1)
	}
	ten := big.NewInt(10)
	for _, x := range []*big.Int{rest, margin} {
		x.Lsh(x, uint(max(unitExponent, 0))).Mul(x, new(big.Int).Exp(ten, big.NewInt(int64(-exponent)), nil))
	}
	unit.Lsh(unit, uint(max(-unitExponent, 0))).Mul(unit, new(big.Int).Exp(ten, big.NewInt(int64(exponent)), nil))
	// With numbers that fit 64 bits, Java leaves the upper edge of the interval out, and may overflow.
	shared := int(min(margin.TrailingZeroBits(), unit.TrailingZeroBits()))
	inLong := unit.BitLen()+4-shared < 64
	overflows := func(x *big.Int) bool { return inLong && new(big.Int).Mul(x, ten).BitLen()-shared > 63 }
	var digit, sum big.Int
	var low, high bool
	for step := 0; !low && !high || step < 2; step++ {
		if step > 0 {
			rest.Mul(rest, ten)
			margin.Mul(margin, ten)
		}
		digit.QuoRem(rest, unit, rest)
		edge := sum.Add(rest, margin).Cmp(unit)
		low, high = rest.Cmp(margin) < 0, (edge > 0 || edge == 0 && !inLong) && (!overflows(&sum) || overflows(margin))
		if step == 0 && digit.Sign() == 0 && !high {
			exponent--
			continue
		}
		digits = append(digits, '0'+byte(digit.Int64()))
	}
	if half := sum.Lsh(rest, 1).Cmp(unit); high && (!low || half > 0 || half == 0 && digit.Bit(0) == 1) {
		return roundUp(digits, exponent)
	}
	return digits, exponent
}

func roundUp(digits []byte, exponent int) ([]byte, int) {
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i] != '9' {
			digits[i]++
			return digits[:i+1], exponent
		}
	}
	return append(digits[:0], '1'), exponent + 1
}
