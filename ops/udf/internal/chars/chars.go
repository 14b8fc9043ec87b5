// Package chars counts and finds the characters of UTF-8 text as Hive does: each byte that does not
// continue a sequence starts one, so text that is not UTF-8 is never an error.
package chars

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"unicode/utf8"

	"hq/vector"
)

// HighBits has the top bit of each of eight bytes.
const HighBits = 0x8080808080808080

// ASCII reports whether each byte of s is a character.
func ASCII(s []byte) bool {
	le := binary.LittleEndian
	for ; len(s) >= 32; s = s[32:] {
		if (le.Uint64(s)|le.Uint64(s[8:])|le.Uint64(s[16:])|le.Uint64(s[24:]))&HighBits != 0 {
			return false
		}
	}
	var seen uint64
	for ; len(s) >= 8; s = s[8:] {
		seen |= le.Uint64(s)
	}
	for _, b := range s {
		seen |= uint64(b)
	}
	return seen&HighBits == 0
}

// Count returns the number of characters in s.
func Count(s []byte) int {
	count := len(s)
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		count -= bits.OnesCount64(word &^ (word << 1) & HighBits)
	}
	for _, b := range s {
		if !utf8.RuneStart(b) {
			count--
		}
	}
	return count
}

// Skip returns the length of the first n characters of s, and whether it has so many.
func Skip(s []byte, n int) (int, bool) {
	at := 0
	for n >= 8 && len(s)-at > 8 && binary.LittleEndian.Uint64(s[at:])&HighBits == 0 {
		at, n = at+8, n-8
	}
	for ; n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at, n <= 0
}

// Back returns where the last n characters of s start, and whether it has so many.
func Back(s []byte, n int) (int, bool) {
	at := len(s)
	for ; n > 0 && at > 0; n-- {
		for at--; at > 0 && !utf8.RuneStart(s[at]); {
			at--
		}
	}
	return at, n <= 0
}

// An Extent is the stretch of a vector's bytes that holds all its strings.
type Extent struct {
	From, To int
	Used     int // the sum of the strings' lengths
}

// ExtentOf returns the extent of a flat vector of strings.
func ExtentOf(v *vector.Vector) Extent {
	from, to, used := uint32(math.MaxUint32), uint32(0), 0
	for _, s := range v.Spans {
		if s.Len > 0 {
			from, to, used = min(from, s.Off), max(to, s.Off+s.Len), used+int(s.Len)
		}
	}
	return Extent{From: int(min(from, to)), To: int(to), Used: used}
}

// Within reports whether the extent is at most the given number of bytes for each row longer than
// twice the strings, and so whether one pass over it all beats a pass over each string.
func (e Extent) Within(slack, rows int) bool { return e.To-e.From <= 2*e.Used+slack*rows }

// SurelyASCII reports whether a quick look shows every string of a flat vector to be ASCII.
func SurelyASCII(v *vector.Vector) bool {
	e := ExtentOf(v)
	return e.Within(64, v.N) && ASCII(v.Data[e.From:e.To])
}

// All lists the characters of s, with U+FFFD for each byte that is not UTF-8. Ranging over string(s) would copy s.
func All(s []byte) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for at := 0; at < len(s); {
			r, size := rune(s[at]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRune(s[at:])
			}
			if at += size; !yield(r) {
				return
			}
		}
	}
}
