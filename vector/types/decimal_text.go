package types

import (
	"bytes"
	"math/bits"
)

// ParseNarrowDecimal is ParseDecimal for a precision of at most 18.
func ParseNarrowDecimal(b []byte, precision, scale int) (int64, bool) {
	// The usual text has just as many digits after its point as the scale.
	if point := len(b) - 1 - scale; point > 0 && len(b) <= 8 && cap(b) >= 8 && b[point] == '.' {
		if word := dropPoint(loadRight(b), scale); allDigits(word) {
			x := eightDigits(word)
			return x, x < Pow10[precision]
		}
	}
	if x, fractionDigits, negative, ok := scanPlain(b); ok && fractionDigits <= scale {
		up := scale - fractionDigits
		if ok = x < Pow10[precision-up]; negative {
			x = -x
		}
		return x * Pow10[up], ok
	}
	a, ok := ParseDecimal(b, precision, scale)
	return int64(a.Lo), ok
}

// ParseDecimal reads a DECIMAL(precision, scale) as HiveDecimal does: blanks, a sign, digits with a
// point, and an exponent of two digits at most. Extra digits of the fraction are rounded.
func ParseDecimal(b []byte, precision, scale int) (Int128, bool) {
	if x, fractionDigits, negative, ok := scanPlain(b); ok {
		return Rescale(Widen(x).negatedIf(negative), fractionDigits, precision, scale)
	}
	a, from, ok := parseAnyDecimal(b)
	if !ok {
		return a, false
	}
	return Rescale(a, from, precision, scale)
}

// dropPoint closes the gap of the byte that comes before the last few of a word.
func dropPoint(word uint64, fractionDigits int) uint64 {
	fraction := ^(^uint64(0) >> (uint(8*fractionDigits) & 63))
	return word&fraction | word<<8&^fraction | '0'
}

// scanPlain reads a sign and 1 to 18 digits, with perhaps a point among them.
func scanPlain(b []byte) (digits int64, fractionDigits int, negative, ok bool) {
	b, negative = cutSign(b)
	if uint(len(b)-2) < 7 && cap(b) >= 8 {
		word := loadRight(b)
		if others := ^word & 0x1010101010101010; others != 0 { // every digit has that bit, and a point does not
			fractionDigits = bits.LeadingZeros64(others) >> 3
			if b[len(b)-1-fractionDigits] != '.' {
				return 0, 0, false, false
			}
			word = dropPoint(word, fractionDigits)
		}
		return eightDigits(word), fractionDigits, negative, allDigits(word)
	}
	point := -1
	for i, c := range b {
		switch {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, 0, false, false
		}
	}
	count := len(b)
	if point >= 0 {
		count, fractionDigits = count-1, count-1-point
	}
	return digits, fractionDigits, negative, 0 < count && count <= NarrowPrecision
}

// parseAnyDecimal returns the first 38 digits of b, rounded, and their scale, which may be out of range.
func parseAnyDecimal(b []byte) (a Int128, scale int, ok bool) {
	b, negative := cutSign(bytes.Trim(b, " \t\n\v\f\r\x00"))
	whole, b := cutDigits(b)
	var fraction []byte
	if len(b) > 0 && b[0] == '.' {
		fraction, b = cutDigits(b[1:])
	}
	exponent, ok := parseExponent(b)
	if !ok || len(whole)+len(fraction) == 0 {
		return a, 0, false
	}
	if whole = bytes.TrimLeft(whole, "0"); len(whole) > MaxPrecision {
		return a, 0, false
	}
	scale = min(len(fraction), MaxPrecision-len(whole))
	for _, part := range [...][]byte{whole, fraction[:scale]} {
		for _, c := range part {
			a = a.Mul(Widen(10)).Add(Widen(int64(c - '0')))
		}
	}
	if scale < len(fraction) && fraction[scale] >= '5' {
		a = a.Add(Widen(1))
	}
	return a.negatedIf(negative), scale - exponent, true
}

func cutDigits(b []byte) (digits, rest []byte) {
	n := 0
	for n < len(b) && isDigit(b[n]) {
		n++
	}
	return b[:n], b[n:]
}

func parseExponent(b []byte) (int, bool) {
	if len(b) == 0 {
		return 0, true
	}
	text, negative := cutSign(b[1:])
	digits, rest := cutDigits(text)
	exponent, ok := ParseInt(digits)
	if b[0]|0x20 != 'e' || len(rest) > 0 || !ok || exponent > 99 {
		return 0, false
	}
	if negative {
		exponent = -exponent
	}
	return int(exponent), true
}

// AppendNarrowDecimal is AppendDecimal for a value that fits an int64.
func AppendNarrowDecimal(dst []byte, x int64, scale int) []byte {
	digits := uint64(x)
	if x < 0 {
		dst, digits = append(dst, '-'), -digits
	}
	if digits >= 1e8 || scale == 0 || scale > 7 {
		return insertPoint(AppendPadded(dst, digits, scale+1), scale)
	}
	word := spreadDigits(digits)
	whole := max(8-scale-bits.TrailingZeros64(word)>>3, 1)
	word |= zeroDigits
	return appendLast(append(appendLast(dst, word<<(8*scale&63), whole), '.'), word, scale)
}

// AppendDecimal appends a with exactly scale digits after its point.
func AppendDecimal(dst []byte, a Int128, scale int) []byte {
	if x, narrow := a.Narrow(); narrow {
		return AppendNarrowDecimal(dst, x, scale)
	}
	if a.Hi < 0 {
		dst = append(dst, '-')
	}
	const lowDigits, lowLimit = 19, 1e19
	high, low := magnitude(a).quoRemWord(lowLimit)
	if high[0] != 0 || scale >= lowDigits {
		dst = AppendPadded(dst, high[0], scale+1-lowDigits)
	}
	return insertPoint(AppendPadded(dst, low, lowDigits), scale)
}

// insertPoint puts a point before the last scale bytes of dst.
func insertPoint(dst []byte, scale int) []byte {
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for i := len(dst) - 1; scale > 0; i, scale = i-1, scale-1 {
		dst[i], dst[i-1] = dst[i-1], '.'
	}
	return dst
}
