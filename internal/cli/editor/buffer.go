package editor

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// A buffer is text and a cursor, which is an offset in it.
type buffer struct {
	text   string
	cursor int
	killed string // what C-y brings back
}

func (b *buffer) set(text string) { b.text, b.cursor = text, len(text) }

func (b *buffer) insert(text string) {
	b.text = b.text[:b.cursor] + text + b.text[b.cursor:]
	b.cursor += len(text)
}

// cutTo removes and returns the text between the cursor and an offset.
func (b *buffer) cutTo(offset int) string {
	from, to := min(b.cursor, offset), max(b.cursor, offset)
	cut := b.text[from:to]
	b.text, b.cursor = b.text[:from]+b.text[to:], from
	return cut
}

// edit obeys a key that only moves the cursor or changes the text, and ignores any other.
func (b *buffer) edit(key string) {
	switch key {
	case "Left", "C-b":
		b.cursor = b.previous()
	case "Right", "C-f":
		b.cursor = b.next()
	case "M-Left", "M-b":
		b.cursor = b.wordStart(isWordRune)
	case "M-Right", "M-f":
		b.cursor = b.wordEnd()
	case "Home", "C-a":
		b.cursor = b.lineStart(b.cursor)
	case "End", "C-e":
		b.cursor = b.lineEnd(b.cursor)
	case "Backspace":
		b.cutTo(b.previous())
	case "Delete":
		b.cutTo(b.next())
	case "C-k":
		b.killed = b.cutTo(max(b.lineEnd(b.cursor), b.next()))
	case "C-u":
		b.killed = b.cutTo(b.lineStart(b.cursor))
	case "C-w":
		b.killed = b.cutTo(b.wordStart(func(c rune) bool { return !unicode.IsSpace(c) }))
	case "M-Backspace":
		b.killed = b.cutTo(b.wordStart(isWordRune))
	case "M-d":
		b.killed = b.cutTo(b.wordEnd())
	case "C-y":
		b.insert(b.killed)
	case "M-Enter":
		b.insert("\n")
	}
}

func (b *buffer) lineStart(at int) int { return strings.LastIndexByte(b.text[:at], '\n') + 1 }

func (b *buffer) lineEnd(at int) int {
	line, _, _ := strings.Cut(b.text[at:], "\n")
	return at + len(line)
}

// after returns the end of the character, with its accents, that starts at an offset.
func (b *buffer) after(at int) int {
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(b.text[at:], -1)
	return at + len(cluster)
}

func (b *buffer) next() int { return b.after(b.cursor) }

func (b *buffer) previous() int {
	at := b.lineStart(max(b.cursor-1, 0))
	for next := b.after(at); next < b.cursor; next = b.after(at) {
		at = next
	}
	return at
}

func isWordRune(c rune) bool { return unicode.In(c, unicode.L, unicode.N, unicode.M) || c == '_' }

func (b *buffer) wordStart(inWord func(rune) bool) int {
	before := strings.TrimRightFunc(b.text[:b.cursor], func(c rune) bool { return !inWord(c) })
	return len(strings.TrimRightFunc(before, inWord))
}

func (b *buffer) wordEnd() int {
	rest := strings.TrimLeftFunc(b.text[b.cursor:], func(c rune) bool { return !isWordRune(c) })
	return len(b.text) - len(strings.TrimLeftFunc(rest, isWordRune))
}

// moveUp goes to the line above, and reports whether there is one.
func (b *buffer) moveUp() bool {
	start := b.lineStart(b.cursor)
	if start > 0 {
		b.moveToLine(b.lineStart(start - 1))
	}
	return start > 0
}

func (b *buffer) moveDown() bool {
	end := b.lineEnd(b.cursor)
	if end < len(b.text) {
		b.moveToLine(end + 1)
	}
	return end < len(b.text)
}

// moveToLine keeps the cursor in its column, as far as the line that starts at an offset allows.
func (b *buffer) moveToLine(start int) {
	column, end := uniseg.StringWidth(b.text[b.lineStart(b.cursor):b.cursor]), b.lineEnd(start)
	for b.cursor = start; b.cursor < end && column > 0; b.cursor = b.next() {
		column -= uniseg.StringWidth(b.text[b.cursor:b.next()])
	}
}
