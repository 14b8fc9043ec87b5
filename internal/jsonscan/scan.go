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

// A node has four fields, which is the most that the compiler keeps in registers.
type node struct {
	// from and to bound a scalar's text, with any quotes. A container, whose node outlasts a change of
	// scalars, starts to bytes after the end of scalar from, or after the start of the text if that is zero.
	from, to uint32
	end      Value // the first value that is not part of this one
	tag      uint8 // a Kind, and the flags below
}

const (
	kindBits   = 0x0F
	hasEscapes = 0x10
	isKey      = 0x20
)

func (n *node) kind() Kind { return Kind(n.tag & kindBits) }

// A Document is the index of one text, which it borrows. It belongs to one goroutine.
type Document struct {
	// NonFinite makes a Fraction of NaN, Infinity and -Infinity, which Python writes.
	NonFinite bool

	text    []byte
	keyText []byte // in which the keys lie: text, or an earlier one of the same shape
	nodes   []node
	scratch []byte
	end     int   // of the root in text
	latest  Value // the last scalar that is no key, while indexing

	own     []node // what nodes is for a text of no known shape
	shapes  []*shape
	usual   *shape // the one to try first
	number  uint64 // of the text's shape
	unknown uint64 // how many texts had no known shape
}

// Parse indexes text in place of the one before, and reports whether it starts with a valid value.
func (d *Document) Parse(text []byte) bool {
	if d.text = text; d.refill() {
		return true
	}
	d.keyText, d.nodes, d.latest = text, d.own[:0], 0
	d.end = d.value(text, skipSpace(text, 0), 0)
	d.own = d.nodes
	d.learn(d.end)
	return d.end >= 0
}

// End returns where in a valid text its first value ends.
func (d *Document) End() int { return d.end }

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' && uint64(1<<' '|1<<'\n'|1<<'\r'|1<<'\t')>>text[at]&1 != 0 {
		at++
	}
	return at
}

func has(text []byte, at int, c byte) bool { return uint(at) < uint(len(text)) && text[at] == c }

// value and the functions below it read what starts at an offset, and return its end, or -1.
func (d *Document) value(text []byte, at, depth int) int {
	switch {
	case has(text, at, '{'):
		return d.container(text, at, depth+1, Object)
	case has(text, at, '['):
		return d.container(text, at, depth+1, Array)
	}
	end, tag := scalar(text, at)
	if end < 0 && d.NonFinite {
		end, tag = max(word(text, at, "NaN"), word(text, at, "Infinity"), word(text, at, "-Infinity")), uint8(Fraction)
	}
	d.latest = Value(len(d.nodes))
	d.add(at, end, tag)
	return end
}

func (d *Document) add(from, to int, tag uint8) {
	d.nodes = append(d.nodes, node{uint32(from), uint32(to), Value(len(d.nodes) + 1), tag})
}

func (d *Document) container(text []byte, at, depth int, kind Kind) int {
	if depth > MaxDepth {
		return -1
	}
	self, closer := len(d.nodes), text[at]+2
	d.add(int(d.latest), at-d.endOf(d.latest), uint8(kind))
	if at = skipSpace(text, at+1); has(text, at, closer) {
		return at + 1
	}
	for {
		if kind == Object {
			if !has(text, at, '"') {
				return -1
			}
			end, tag := quoted(text, at)
			if d.add(at, end, tag|isKey); end < 0 {
				return -1
			}
			if at = skipSpace(text, end); !has(text, at, ':') {
				return -1
			}
			at = skipSpace(text, at+1)
		}
		if at = d.value(text, at, depth); at < 0 {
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

func scalar(text []byte, at int) (end int, tag uint8) {
	if at >= len(text) {
		return -1, 0
	}
	switch text[at] {
	case '"':
		return quoted(text, at)
	case 't':
		return word(text, at, "true"), uint8(Boolean)
	case 'f':
		return word(text, at, "false"), uint8(Boolean)
	case 'n':
		return word(text, at, "null"), uint8(Null)
	}
	return number(text, at)
}

// The lowest and the highest bit of each of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

var le = binary.LittleEndian

// quotesAndEscapes returns a word whose lowest bit, if any, is in the first quote or backslash of eight bytes.
func quotesAndEscapes(word uint64) uint64 {
	quotes, backslashes := word^'"'*ones, word^'\\'*ones
	return ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs
}

func quoted(text []byte, open int) (end int, tag uint8) {
	tag = uint8(String)
	for at := open + 1; at < len(text); {
		if at+8 <= len(text) {
			found := quotesAndEscapes(le.Uint64(text[at:]))
			if at += bits.TrailingZeros64(found) >> 3; found == 0 {
				continue
			}
		}
		switch text[at] {
		case '"':
			return at + 1, tag
		case '\\':
			if has(text, at+1, 'u') && codeUnit(text[at:]) < 0 {
				return -1, tag
			}
			tag |= hasEscapes
			at++
		}
		at++
	}
	return -1, tag
}

func word(text []byte, at int, word string) int {
	end := at + len(word)
	if end > len(text) || string(text[at:end]) != word {
		return -1
	}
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

func number(text []byte, start int) (end int, tag uint8) {
	first, kind := start, Integer
	if text[start] == '-' {
		first++
	}
	at := skipDigits(text, first)
	if at > first+1 && text[first] == '0' {
		return -1, 0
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
	return at, uint8(kind)
}
