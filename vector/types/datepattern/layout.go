package datepattern

import (
	"encoding/binary"
	"slices"

	"hq/vector/types"
)

// A layout is the fast form of a pattern such as "yyyy-MM-dd HH:mm", which is all literals and pairs of
// digits at fixed places. It serves the years from 1583 to 9999, for which all dialects agree.
type layout struct {
	template []byte
	pairs    []pair
	literals []int // the places in template that are no digits
	parses   bool  // it gives a date, and the first few of hour, minute and second, each once
}

// A pair is two digits of one part: century, year within it, month, day, hour, minute or second.
type pair struct{ at, part int }

const partCount = 7

func layoutOf(tokens []token) *layout {
	l := &layout{}
	for _, t := range tokens {
		part := slices.Index([]field{month, day, hour, minute, second}, t.field)
		switch at := len(l.template); {
		case t.kind == literalToken && !slices.ContainsFunc([]byte(t.text), isDigit):
			for i := range len(t.text) {
				l.literals = append(l.literals, at+i)
			}
			l.template = append(l.template, t.text...)
		case t.kind != numberToken || t.pad > 0:
			return nil
		case t.count == 4 && (t.field == year || t.field == yearOfEra):
			l.pairs, l.template = append(l.pairs, pair{at, 0}, pair{at + 2, 1}), append(l.template, "0000"...)
		case t.count == 2 && part >= 0:
			l.pairs, l.template = append(l.pairs, pair{at, 2 + part}), append(l.template, "00"...)
		default:
			return nil
		}
	}
	seen := 0
	for _, p := range l.pairs {
		seen |= 1 << p.part
	}
	l.parses = len(l.pairs) >= 4 && seen == 1<<len(l.pairs)-1
	return l
}

func serves(year int) bool { return 1583 <= year && year <= 9999 }

func (l *layout) append(dst []byte, year, month, day int, wall types.Int128) []byte {
	hour, minute, second := types.Clock(wall)
	parts := [partCount + 1]int{int(uint(year) / 100), int(uint(year) % 100), month, day, hour, minute, second}
	dst = append(dst, l.template...)
	text := dst[len(dst)-len(l.template):]
	for _, p := range l.pairs {
		binary.LittleEndian.PutUint16(text[p.at:], uint16(types.DigitPair(parts[p.part&partCount])))
	}
	return dst
}

// parse returns the reading of a clock that text spells, if it is plainly valid.
func (l *layout) parse(text []byte) (types.Int128, bool) {
	if len(text) != len(l.template) {
		return types.Int128{}, false
	}
	var parts [partCount + 1]int
	var wrong byte
	for _, at := range l.literals {
		wrong |= text[at] ^ l.template[at]
	}
	for _, p := range l.pairs {
		tens, ones := text[p.at]-'0', text[p.at+1]-'0'
		wrong |= (tens | ones | (tens + 6) | (ones + 6)) & 0xF0
		parts[p.part&partCount] = int(tens)*10 + int(ones)
	}
	y, m, d := parts[0]*100+parts[1], parts[2], parts[3]
	ok := wrong == 0 && serves(y) && 1 <= m && m <= 12 && 1 <= d && d <= types.DaysIn(y, m) &&
		parts[4] < 24 && parts[5] < 60 && parts[6] < 60
	return types.Int128{Hi: types.Days(y, m, d)*types.SecondsPerDay + int64(parts[4]*3600+parts[5]*60+parts[6])}, ok
}
