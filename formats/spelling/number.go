// Package spelling reads numbers, dates and times as people and spreadsheets write them. Inference and
// reading both go through it, so a value that suggested a type is always read as that type.
package spelling

import (
	"bytes"
	"math"
	"strings"

	"hq/vector/types"
)

// A Number is a number that has been checked and spelt anew.
type Number struct {
	// Text has a minus sign or none, digits, and perhaps a point and an exponent.
	Text []byte
	// Whole and Scale count the digits before the point, but for leading zeros, and those after it.
	Whole, Scale      int
	Exponent, Grouped bool
	// Code says that it is written like a postcode or a telephone number, so that its value is not all
	// that it means: with a leading zero, or as a long integer with a plus sign.
	Code bool
}

const shortestPhoneNumber = 7

// ReadNumber reads text, and builds the result's Text in buffer. decimal is the decimal mark, '.' or
// ','; the other then parts thousands. With zero, the mark is a point and no comma is allowed.
func ReadNumber(buffer, text []byte, decimal byte) (n Number, ok bool) {
	text, sign, accounting := cutSign(text)
	if n.Text = buffer[:0]; sign == '-' {
		n.Text = append(n.Text, '-')
	}
	start := len(n.Text)
	text, spaced, ok := n.readWhole(text, decimal)
	if !ok {
		return n, false
	}
	whole := n.Text[start:]
	n.Whole = len(bytes.TrimLeft(whole, "0"))
	if len(text) > 0 && (text[0] == decimal || text[0] == '.' && decimal == 0) {
		if n.Scale = countDigits(text[1:]); n.Scale == 0 {
			return n, false
		}
		n.Text, text = append(append(n.Text, '.'), text[1:1+n.Scale]...), text[1+n.Scale:]
	}
	if n.Exponent = isExponent(text); n.Exponent {
		n.Text, text = append(n.Text, text...), nil
	}
	integer := n.Scale == 0
	if n.Exponent || n.Whole > types.MaxPrecision {
		if value, _ := types.ParseDouble(n.Text); math.IsInf(value, 0) {
			return n, false
		}
	}
	n.Code = len(whole) > 1 && whole[0] == '0' || integer && sign == '+' && len(whole) >= shortestPhoneNumber ||
		integer && n.Exponent && !bytes.ContainsAny(n.Text[start:], "+-") && len(whole) > 1 // such as the hash 12e345
	// (12) and 030 123 456 are more likely a note and a telephone number.
	doubtful := integer && (spaced || accounting && !n.Grouped)
	return n, len(text) == 0 && len(whole)+n.Scale > 0 && !doubtful
}

// cutSign also knows the typographic minus, and the two ways in which accountants write a debit.
func cutSign(text []byte) (rest []byte, sign byte, accounting bool) {
	last := len(text) - 1
	switch {
	case last < 1:
	case text[0] == '-' || text[0] == '+':
		return text[1:], text[0], false
	case text[0] == '(' && text[last] == ')':
		return text[1:last], '-', true
	case text[last] == '-':
		return text[:last], '-', true
	case bytes.HasPrefix(text, []byte("−")):
		return text[len("−"):], '-', false
	}
	return text, 0, false
}

// readWhole takes the digits before the decimal mark. spaced says that plain spaces part them.
func (n *Number) readWhole(text []byte, decimal byte) (rest []byte, spaced, ok bool) {
	size := countDigits(text)
	mayGroup := 0 < size && size <= 3 && text[0] != '0'
	n.Text, text = append(n.Text, text[:size]...), text[size:]
	mark := groupMark(text, decimal)
	for mark != "" && bytes.HasPrefix(text, []byte(mark)) {
		text = text[len(mark):]
		size = countDigits(text)
		lakhs := size == 2 && decimal == '.' && bytes.HasPrefix(text[size:], []byte(",")) // 12,34,567
		if !mayGroup || size != 3 && !lakhs {
			return nil, false, false
		}
		n.Text, text, n.Grouped = append(n.Text, text[:size]...), text[size:], true
	}
	return text, mark == " ", true
}

func groupMark(text []byte, decimal byte) string {
	switch {
	case len(text) == 0 || text[0] == decimal:
		return ""
	case text[0] == ',' && decimal == '.':
		return ","
	case text[0] == '.' && decimal == ',':
		return "."
	case text[0] == '.':
		return ""
	}
	for _, mark := range [...]string{" ", "'", "\u00a0", "\u202f", "’"} {
		if bytes.HasPrefix(text, []byte(mark)) {
			return mark
		}
	}
	return ""
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	if text = text[1:]; text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	const longest = 3
	return 0 < len(text) && len(text) <= longest && countDigits(text) == len(text)
}

func countDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// ReadNonFinite reads the names of NaN and the infinities, and returns them as Java spells them.
func ReadNonFinite(text []byte) (string, bool) {
	switch {
	case isAny(text, "nan"):
		return "NaN", true
	case isAny(text, "inf", "+inf", "infinity", "+infinity"):
		return "Infinity", true
	case isAny(text, "-inf", "-infinity"):
		return "-Infinity", true
	}
	return "", false
}

// IsNull reports whether text can only mean NULL in a column that is not of strings.
func IsNull(text []byte) bool { return len(text) == 0 || isAny(text, `\N`, "null") }

// IsPlaceholder reports whether text is what people and spreadsheets put where they have no value.
func IsPlaceholder(text []byte) bool {
	return isAny(text, "na", "n/a", "n.a.", "none", "nil", "nat", "-", "--", "?", "–", "—",
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
}

func isAny(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && strings.EqualFold(string(text), word) {
			return true
		}
	}
	return false
}

// Trim removes the spaces and tabs around text.
func Trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}
