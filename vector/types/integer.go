package types

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// The parsers read short numbers eight bytes at a time, and so are fastest when the capacity of their
// argument reaches that far. Bytes beyond its length never affect a result.

const zeroDigits = 0x3030303030303030

// loadRight returns the 1 to 8 bytes of b, whose capacity is at least 8, at the end of a word that starts with '0's.
func loadRight(b []byte) uint64 {
	used := uint(8 * len(b))
	return (binary.LittleEndian.Uint64(b[:8])^zeroDigits)<<((64-used)&63) ^ zeroDigits
}

func allDigits(word uint64) bool {
	return ((word+0x4646464646464646)|(word-zeroDigits))&0x8080808080808080 == 0
}

// eightDigits returns the number that a word of digits spells, first byte first.
func eightDigits(word uint64) int64 {
	word = (word & 0x0F0F0F0F0F0F0F0F) * (10<<8 + 1) >> 8
	word = (word & 0x00FF00FF00FF00FF) * (100<<16 + 1) >> 16
	return int64((word & 0x0000FFFF0000FFFF) * (10000<<32 + 1) >> 32)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutSign(b []byte) (rest []byte, negative bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

// ParseInt reads a BIGINT as LazyLong does: a sign and digits, with no blanks. A fraction is cut off.
func ParseInt(b []byte) (int64, bool) {
	if uint(len(b)-1) < 8 && cap(b) >= 8 {
		if word := loadRight(b); allDigits(word) {
			return eightDigits(word), true
		}
	}
	return parseAnyInt(b)
}

func parseAnyInt(text []byte) (int64, bool) {
	b, negative := cutSign(text)
	if len(b) == 0 || string(b) == "." {
		return 0, false
	}
	var x uint64
	for x < 1e10 && len(b) >= 8 && allDigits(binary.LittleEndian.Uint64(b)) {
		x, b = x*1e8+uint64(eightDigits(binary.LittleEndian.Uint64(b))), b[8:]
	}
	for ; len(b) > 0 && isDigit(b[0]); b = b[1:] {
		if x > math.MaxInt64/10 {
			return 0, false
		}
		x = x*10 + uint64(b[0]-'0')
	}
	if len(b) > 0 && (b[0] != '.' || slices.ContainsFunc(b[1:], func(c byte) bool { return !isDigit(c) })) {
		return 0, false
	}
	if negative {
		return -int64(x), x <= 1<<63
	}
	return int64(x), x <= math.MaxInt64
}

// ParseInteger is ParseInt for an integer of any kind, whose range the value must be in.
func ParseInteger(kind Kind, b []byte) (int64, bool) {
	x, ok := ParseInt(b)
	return x, ok && Wrap(kind, x) == x
}

// UnusedBits returns by how many bits an integer of a kind is narrower than an int64.
func UnusedBits(kind Kind) uint { return (64 - 8<<(kind-KindTinyInt)) & 63 }

// Wrap returns the low bits of x that an integer of a kind holds, as a cast in Java does.
func Wrap(kind Kind, x int64) int64 {
	unused := UnusedBits(kind)
	return x << unused >> unused
}

// DoubleToInteger converts as Java does: NaN is zero, and other values stop at the ends of BIGINT or,
// for a narrower kind, of INT, and then wrap.
func DoubleToInteger(kind Kind, f float64) int64 {
	if kind == KindBigInt {
		return DoubleToBigInt(f)
	}
	return Wrap(kind, max(math.MinInt32, min(DoubleToBigInt(f), math.MaxInt32)))
}

// DoubleToBigInt is DoubleToInteger for a BIGINT.
func DoubleToBigInt(f float64) int64 {
	switch {
	case f >= 1<<63:
		return math.MaxInt64
	case f >= -1<<63:
		return int64(f)
	case f < 0:
		return math.MinInt64
	}
	return 0
}

// ParseBoolean reads "true" or "false" in any case, as LazyBoolean does; if extended, also 1, 0, t and f.
func ParseBoolean(b []byte, extended bool) (int64, bool) {
	switch {
	case equalFold(b, "true"), extended && (equalFold(b, "t") || string(b) == "1"):
		return 1, true
	case equalFold(b, "false"), extended && (equalFold(b, "f") || string(b) == "0"):
		return 0, true
	}
	return 0, false
}

// TextIsTrue converts as CAST does: all is true but the empty string, "0", "false", "no" and "off".
func TextIsTrue(b []byte) bool {
	return len(b) > 0 && string(b) != "0" && !equalFold(b, "false") && !equalFold(b, "no") && !equalFold(b, "off")
}

// equalFold reports whether b is, in any case, a word of lower-case ASCII letters.
func equalFold(b []byte, word string) bool {
	if len(b) != len(word) {
		return false
	}
	for i, c := range b {
		if c|0x20 != word[i] {
			return false
		}
	}
	return true
}

// spreadDigits returns the 8 digits of x, which is below 100,000,000, as a word of bytes from 0 to 9.
func spreadDigits(x uint64) uint64 {
	word := x/10000 | x%10000<<32
	hundreds := word * 10486 >> 20 & 0x0000007F0000007F
	word = hundreds | (word-hundreds*100)<<16
	tens := word * 103 >> 10 & 0x000F000F000F000F
	return tens | (word-tens*10)<<8
}

// DigitPair returns the two digits of x, from 0 to 99, as the lowest bytes of a word, the first lowest.
func DigitPair(x int) uint64 {
	tens := uint64(x) * 103 >> 10
	return uint64(x)<<8 - tens*(10<<8-1) + ('0'<<8 | '0')
}

// appendLast appends the last n, from 1 to 8, of the 8 bytes of a word.
func appendLast(dst []byte, word uint64, n int) []byte {
	if cap(dst)-len(dst) < 8 {
		dst = slices.Grow(dst, 8)
	}
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], word>>((64-8*n)&63))
	return dst[:len(dst)+n]
}

// AppendPadded appends x in at least width digits, with leading zeros. Like all the formatters, it may
// write over a few bytes of spare capacity beyond its result.
func AppendPadded(dst []byte, x uint64, width int) []byte {
	if x >= 1e8 || width > 8 {
		dst = AppendPadded(dst, x/1e8, width-8)
		return appendLast(dst, spreadDigits(x%1e8)|zeroDigits, 8)
	}
	word := spreadDigits(x)
	return appendLast(dst, word|zeroDigits, max(8-bits.TrailingZeros64(word)>>3, width, 1))
}

// AppendInt appends an integer of any kind.
func AppendInt(dst []byte, x int64) []byte {
	switch {
	case uint64(x) < 10:
		return append(dst, '0'+byte(x))
	case x < 0:
		return AppendPadded(append(dst, '-'), -uint64(x), 1)
	}
	return AppendPadded(dst, uint64(x), 1)
}
