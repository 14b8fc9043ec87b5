// Package screen makes any text safe to show on a terminal, and measures it.
package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Width returns how many columns of a terminal some visible text takes.
func Width(text []byte) (width int) {
	if isPlain(text) {
		return len(text)
	}
	for state := -1; len(text) > 0; {
		var cells int
		_, text, cells, state = uniseg.FirstGraphemeCluster(text, state)
		width += cells
	}
	return width
}

func isPlain(text []byte) bool {
	for _, c := range text {
		if c-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// AppendVisible appends text, with an escape such as \n or \x1b for each control character and each
// byte that is not UTF-8. What it appends cannot move the cursor, or reorder the line.
func AppendVisible(dst, text []byte) []byte {
	if isPlain(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		switch named := strings.IndexRune("\t\n\r", c); {
		case named >= 0:
			dst = append(dst, '\\', "tnr"[named])
		case size == 1 && (c < ' ' || c > '~'):
			const hex = "0123456789abcdef"
			dst = append(dst, '\\', 'x', hex[text[0]>>4], hex[text[0]&15])
		case size > 1 && (unicode.IsControl(c) || unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)):
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}

// Visible is AppendVisible for a string.
func Visible(text string) string { return string(AppendVisible(nil, []byte(text))) }

// VisibleLines is Visible for text whose line breaks and tabs should stay.
func VisibleLines(text string) string {
	var out []byte
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return string(AppendVisible(out, []byte(text)))
		}
		out = append(AppendVisible(out, []byte(text[:end])), text[end])
		text = text[end+1:]
	}
}
