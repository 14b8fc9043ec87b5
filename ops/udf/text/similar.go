package text

import (
	"unicode"
	"unicode/utf8"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/types"
)

// An editor finds edit distances in memory that it keeps.
type editor struct {
	where [utf8.RuneSelf]uint64 // for each character, its positions in the shorter string
	runes []rune
	row   []int
}

func bindLevenshtein(c *udf.Call) error {
	if err := c.Signature(types.Int, types.String, types.String); err != nil {
		return err
	}
	var e editor
	return udf.Binary(c, func(a, b []byte) (int64, bool) {
		if len(a) > len(b) {
			a, b = b, a
		}
		if 0 < len(a) && len(a) <= 64 && chars.ASCII(a) {
			return int64(e.distanceByBits(a, b)), true
		}
		return int64(e.distanceByRows(a, b)), true
	})
}

// distanceByBits is Myers's algorithm, which holds the differences down a column of the table in two words.
func (e *editor) distanceByBits(a, b []byte) int {
	for i, c := range a {
		e.where[c] |= 1 << i
	}
	distance, last := len(a), uint(len(a)-1)
	rises, falls := ^uint64(0), uint64(0)
	for r := range chars.All(b) {
		same := falls
		if r < utf8.RuneSelf {
			same |= e.where[r]
		}
		same |= (same&rises + rises) ^ rises
		risesAcross, fallsAcross := falls|^(same|rises), rises&same
		distance += int(risesAcross>>last&1) - int(fallsAcross>>last&1)
		risesAcross = risesAcross<<1 | 1
		rises, falls = fallsAcross<<1|^(same|risesAcross), risesAcross&same
	}
	for _, c := range a {
		e.where[c] = 0
	}
	return distance
}

func (e *editor) distanceByRows(a, b []byte) int {
	e.runes = e.runes[:0]
	for r := range chars.All(a) {
		e.runes = append(e.runes, r)
	}
	e.row = vector.Resized(e.row, len(e.runes)+1)
	for i := range e.row {
		e.row[i] = i
	}
	for r := range chars.All(b) {
		diagonal := e.row[0]
		e.row[0]++
		for i, other := range e.runes {
			changed := diagonal + int(udf.Truth(r != other))
			diagonal = e.row[i+1]
			e.row[i+1] = min(changed, diagonal+1, e.row[i]+1)
		}
	}
	return e.row[len(e.runes)]
}

// soundex follows Commons Codec, which stops reading at the fourth character of the code.
func soundex(dst, s []byte) ([]byte, bool) {
	const digits, size = "01230120022455012623010202", 4
	start, last := len(dst), byte(0)
	for r := range chars.All(s) {
		if r == 'ß' {
			r = 'S' // as its upper case, SS, is coded
		}
		switch r = unicode.ToUpper(r); {
		case len(dst) == start+size:
			return dst, true
		case !unicode.IsLetter(r):
		case r > 'Z':
			return nil, false
		case len(dst) == start:
			dst, last = append(dst, byte(r)), digits[r-'A']
		case r != 'H' && r != 'W':
			if digit := digits[r-'A']; digit != '0' && digit != last {
				dst = append(dst, digit)
			}
			last = digits[r-'A']
		}
	}
	for start < len(dst) && len(dst) < start+size {
		dst = append(dst, '0')
	}
	return dst, true
}
