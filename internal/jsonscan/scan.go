// Package jsonscan checks a JSON text and indexes its values in place, without allocating. It accepts
// what Hive's Jackson parser does: control characters and any escape within strings, and anything at
// all after the first value.
package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// MaxDepth is the deepest nesting of a valid text, as in Jackson.
const MaxDepth = 1000

// A Kind is the type of a JSON value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Integer
	Fraction // a number with a point or an exponent
	String
	Array
	Object
)

// A Value is a value in a Document. The root is zero. In an object, a key's value is the key plus one.
type Value int32

type node struct {
	from, to uint32 // of a scalar's text, within any quotes
	end      Value  // the first value that is not part of this one
	kind     Kind
	escaped  bool
}

// A Document is the index of one text, which it borrows. It belongs to one goroutine.
type Document struct {
	text    []byte
	nodes   []node
	scratch []byte
}

// Parse indexes text in place of the one before, and reports whether it starts with a valid value.
func (d *Document) Parse(text []byte) bool {
	d.text, d.nodes = text, d.nodes[:0]
	return d.value(text, skipSpace(text, 0), 0) >= 0
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' && uint64(1<<' '|1<<'\n'|1<<'\r'|1<<'\t')>>text[at]&1 != 0 {
		at++
	}
	return at
}

func has(text []byte, at int, c byte) bool { return uint(at) < uint(len(text)) && text[at] == c }

// value and the methods below it index what starts at an offset, and return its end, or -1.
func (d *Document) value(text []byte, at, depth int) int {
	if at >= len(text) {
		return -1
	}
	switch text[at] {
	case '"':
		return d.quoted(text, at)
	case '{':
		return d.container(text, at, depth+1, Object)
	case '[':
		return d.container(text, at, depth+1, Array)
	case 't':
		return d.word(text, at, "true", Boolean)
	case 'f':
		return d.word(text, at, "false", Boolean)
	case 'n':
		return d.word(text, at, "null", Null)
	}
	return d.number(text, at)
}

func (d *Document) add(kind Kind, from, to int, escaped bool) {
	d.nodes = append(d.nodes, node{uint32(from), uint32(to), Value(len(d.nodes) + 1), kind, escaped})
}

func (d *Document) container(text []byte, at, depth int, kind Kind) int {
	if depth > MaxDepth {
		return -1
	}
	self, closer := len(d.nodes), text[at]+2
	d.add(kind, at, at, false)
	if at = skipSpace(text, at+1); has(text, at, closer) {
		return at + 1
	}
	for {
		if kind == Object {
			if !has(text, at, '"') {
				return -1
			}
			if at = d.quoted(text, at); at < 0 {
				return -1
			}
			if at = skipSpace(text, at); !has(text, at, ':') {
				return -1
			}
			at = skipSpace(text, at+1)
		}
		if has(text, at, '"') {
			at = d.quoted(text, at)
		} else {
			at = d.value(text, at, depth)
		}
		if at < 0 {
			return -1
		}
		if at = skipSpace(text, at); !has(text, at, ',') {
			break
		}
		at = skipSpace(text, at+1)
	}
	if !has(text, at, closer) {
		return -1
	}
	d.nodes[self].end = Value(len(d.nodes))
	return at + 1
}

func (d *Document) quoted(text []byte, open int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	escaped := false
	for at := open + 1; at < len(text); {
		if at+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[at:])
			quotes, backslashes := word^'"'*ones, word^'\\'*ones
			found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs
			if at += bits.TrailingZeros64(found) >> 3; found == 0 {
				continue
			}
		}
		switch text[at] {
		case '"':
			d.add(String, open+1, at, escaped)
			return at + 1
		case '\\':
			if has(text, at+1, 'u') && codeUnit(text[at:]) < 0 {
				return -1
			}
			escaped = true
			at++
		}
		at++
	}
	return -1
}

func (d *Document) word(text []byte, at int, word string, kind Kind) int {
	end := at + len(word)
	if end > len(text) || string(text[at:end]) != word {
		return -1
	}
	d.add(kind, at, end, false)
	return end
}

// skipDigits returns -1 if there are none.
func skipDigits(text []byte, from int) int {
	at := from
	for at < len(text) && text[at]-'0' < 10 {
		at++
	}
	if at == from {
		return -1
	}
	return at
}

func (d *Document) number(text []byte, start int) int {
	first, kind := start, Integer
	if text[start] == '-' {
		first++
	}
	at := skipDigits(text, first)
	if at > first+1 && text[first] == '0' {
		return -1
	}
	if has(text, at, '.') {
		at, kind = skipDigits(text, at+1), Fraction
	}
	if has(text, at, 'e') || has(text, at, 'E') {
		if has(text, at+1, '+') || has(text, at+1, '-') {
			at++
		}
		at, kind = skipDigits(text, at+1), Fraction
	}
	d.add(kind, start, at, false)
	return at
}
