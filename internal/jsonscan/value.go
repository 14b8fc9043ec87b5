package jsonscan

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Kind returns the type of v.
func (d *Document) Kind(v Value) Kind { return d.nodes[v].kind() }

// Text returns a scalar as it is written, but a string without quotes or escapes. It is borrowed until
// the next call of any method.
func (d *Document) Text(v Value) []byte {
	n, text := &d.nodes[v], d.text
	if n.tag&isKey != 0 {
		text = d.keyText
	}
	switch {
	case n.tag&hasEscapes != 0:
		return d.unescape(text[n.from+1 : n.to-1])
	case n.kind() == String:
		return text[n.from+1 : n.to-1]
	case n.kind() >= Array:
		return nil
	}
	return text[n.from:n.to]
}

// Bounds returns where a value that is no key lies in the text, with any quotes. An array or an
// object is given all the text from its start on, which Parse takes for the same value.
func (d *Document) Bounds(v Value) (from, to int) {
	n := &d.nodes[v]
	if n.kind() >= Array {
		return d.endOf(Value(n.from)) + int(n.to), len(d.text)
	}
	return int(n.from), int(n.to)
}

func (d *Document) endOf(scalar Value) int {
	if scalar == 0 {
		return 0
	}
	return int(d.nodes[scalar].to)
}

// Elements lists the elements of an array, and nothing for any other value.
func (d *Document) Elements(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if d.Kind(v) == Array {
			for e := v + 1; e < d.nodes[v].end && yield(e); {
				e = d.nodes[e].end
			}
		}
	}
}

// Keys lists the keys of an object, with any that repeat, and nothing for any other value.
func (d *Document) Keys(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if d.Kind(v) == Object {
			for key := v + 1; key < d.nodes[v].end && yield(key); {
				key = d.nodes[key+1].end
			}
		}
	}
}

// Member returns the last value of an object that has the name, or else zero and false.
func (d *Document) Member(v Value, name []byte) (member Value, found bool) {
	for key := range d.Keys(v) {
		if n := &d.nodes[key]; (n.tag&hasEscapes != 0 || int(n.to-n.from) == len(name)+2) && string(d.Text(key)) == string(name) {
			member, found = key+1, true
		}
	}
	return member, found
}

// codeUnit returns the value of the \u escape that starts s, or -1.
func codeUnit(s []byte) rune {
	var unit [2]byte
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(unit[:], s[2:6]); err != nil {
		return -1
	}
	return rune(unit[0])<<8 | rune(unit[1])
}

func (d *Document) unescape(s []byte) []byte {
	for dst := d.scratch[:0]; ; {
		at := bytes.IndexByte(s, '\\')
		if at < 0 {
			d.scratch = append(dst, s...)
			return d.scratch
		}
		dst, s = append(dst, s[:at]...), s[at:]
		if s[1] != 'u' {
			c := s[1]
			if i := strings.IndexByte("bfnrt", c); i >= 0 {
				c = "\b\f\n\r\t"[i]
			}
			dst, s = append(dst, c), s[2:]
			continue
		}
		r := codeUnit(s)
		if s = s[6:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(s)); r == utf8.RuneError {
				r = '?' // as Java encodes half a pair
			} else {
				s = s[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}
