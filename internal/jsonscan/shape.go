package jsonscan

import (
	"bytes"
	"math/bits"
)

const (
	maxShapes = 15
	// ShapeSlots is the size of a table, indexed by [Document.Shape] modulo this, in which the shapes that a
	// Document knows do not collide.
	ShapeSlots = maxShapes + 1

	maxShapeBytes = 1 << 18
	learningPause = 64 // texts of no known shape, between one shape's being replaced and the next
)

// A shape is all of a text but its scalar values. The rows of a table were mostly written by one
// program, and have a few shapes; a text that fits one needs only its scalars read.
type shape struct {
	number uint64
	place  int    // in the Document's list
	text   []byte // a copy of the text that had it
	nodes  []node
	slots  []slot
	probes []probe // one for each slot
	tail   []byte  // what follows the last slot
	uses   int     // lately
	// shared has, for each other shape, how many slots from the first the two have in common.
	shared [maxShapes]int
}

// A slot is a scalar, and what leads up to it from the one before.
type slot struct {
	node *node
	lead []byte
	// The eight bytes that start a lead and the eight that end it, or its bytes at the top of a word.
	head, tail, mask uint64
	middle           uint64 // the second eight bytes of a lead of more than 16
}

func newSlot(n *node, lead []byte) slot {
	var padded [8]byte
	short := min(len(lead), 8)
	copy(padded[8-short:], lead[len(lead)-short:])
	s := slot{node: n, lead: lead, tail: le.Uint64(padded[:]), mask: ^uint64(0) << (64 - 8*short)}
	if len(lead) > 8 {
		s.head = le.Uint64(lead)
	}
	if len(lead) > 16 {
		s.middle = le.Uint64(lead[8:])
	}
	return s
}

// Shape returns a number, never zero, that is the same for two texts only if they differ in nothing but
// their scalars. A Value then has the same place in both.
func (d *Document) Shape() uint64 { return d.number }

// refill reads the scalars of d.text into the nodes of a known shape that it has. Where the text leaves
// one shape, it goes on in another that is the same up to there.
func (d *Document) refill() bool {
	done, at, tried := 0, 0, 0
	for s := d.usual; s != nil; {
		if done, at = s.fill(d.text, done, at); at >= 0 {
			if s.uses++; s.uses > d.usual.uses {
				d.usual = s
			}
			d.keyText, d.nodes, d.number, d.end = s.text, s.nodes, s.number, at
			return true
		}
		tried |= 1 << s.place
		left := s
		s, at = nil, 0
		for place, other := range d.shapes {
			if left.shared[place] == done && tried>>place&1 == 0 {
				s = other
				break
			}
		}
		for i := 0; i < done && s != nil; i++ {
			*s.slots[i].node = *left.slots[i].node
			at = int(left.slots[i].node.to)
		}
	}
	return false
}

// fill reads the slots from one on, whose lead starts at an offset. It returns how many slots now have
// their scalars, and where the text's value ends, or -1 if the text has another shape.
func (s *shape) fill(text []byte, first, at int) (done, end int) {
	for i := first; i < len(s.slots); i++ {
		if useAVX2 && at < len(text) {
			if i, at = s.fillPlain(text, i, at); i == len(s.slots) {
				break
			}
		}
		slot := &s.slots[i]
		start := at + len(slot.lead)
		switch size := len(slot.lead); {
		case start >= len(text):
			return i, -1
		case size > 24 || start < 8:
			if string(text[at:start]) != string(slot.lead) {
				return i, -1
			}
		case le.Uint64(text[start-8:])&slot.mask != slot.tail, size > 8 && le.Uint64(text[at:]) != slot.head,
			size > 16 && le.Uint64(text[at+8:]) != slot.middle:
			return i, -1
		}
		var tag uint8
		if at = -1; len(text) >= 8 {
			from := min(start+1, len(text)-8)
			if word := le.Uint64(text[from:]) >> uint(8*(start+1-from)); text[start] == '"' {
				if at, tag = shortString(start, word), uint8(String); at < 0 {
					at = plainString(text, start)
				}
			} else if text[start]-'1' < 9 || text[start] == '0' && byte(word) == '.' {
				if at, tag = shortInteger(start, word), uint8(Integer); at < 0 {
					at, tag = shortFraction(text, start+1+leadingDigits(word)), uint8(Fraction)
				}
			}
		}
		if at < 0 {
			if at, tag = scalar(text, start); at < 0 {
				return i, -1
			}
		}
		slot.node.from, slot.node.to, slot.node.tag = uint32(start), uint32(at), tag
	}
	if end = at + len(s.tail); end > len(text) {
		return len(s.slots), -1
	}
	for i, c := range s.tail { // which is mostly one or two bytes
		if text[at+i] != c {
			return len(s.slots), -1
		}
	}
	return len(s.slots), end
}

// shortString returns the end of a string that has no escape and closes in word, the eight bytes that
// follow start, with zeros for any beyond the text; otherwise -1.
func shortString(start int, word uint64) int {
	size := bits.TrailingZeros64(quotesAndEscapes(word)) >> 3
	if size == 8 || byte(word>>(8*size&63)) != '"' {
		return -1
	}
	return start + size + 2
}

// shortInteger is shortString for an integer whose first digit is at start.
func shortInteger(start int, word uint64) int {
	size := leadingDigits(word)
	if next := byte(word >> (8 * size & 63)); size == 8 || next == '.' || next|0x20 == 'e' {
		return -1
	}
	return start + size + 1
}

func leadingDigits(word uint64) int {
	word ^= '0' * ones
	return bits.TrailingZeros64((word|(word+(0x80-10)*ones))&highs) >> 3
}

// shortFraction returns the end of a number that has a point at an offset, under eight digits after it
// and no exponent; otherwise -1.
func shortFraction(text []byte, point int) int {
	if point+9 > len(text) || text[point] != '.' {
		return -1
	}
	size := leadingDigits(le.Uint64(text[point+1:]))
	if uint(size-1) >= 7 || text[point+1+size]|0x20 == 'e' {
		return -1
	}
	return point + 1 + size
}

// plainString returns the end of a string that has no escape and closes well before text ends; otherwise -1.
func plainString(text []byte, start int) int {
	for at := start + 1; at+8 <= len(text); at += 8 {
		if found := quotesAndEscapes(le.Uint64(text[at:])); found != 0 {
			if at += bits.TrailingZeros64(found) >> 3; text[at] == '"' {
				return at + 1
			}
			break
		}
	}
	return -1
}

// learn may take the shape of the text that was just indexed, which ends at end unless it was invalid.
func (d *Document) learn(end int) {
	d.unknown++
	d.number = d.unknown*ShapeSlots + maxShapes
	if end < 0 || end > maxShapeBytes || len(d.shapes) == maxShapes && d.unknown%learningPause != 0 {
		return
	}
	s := d.vacantShape()
	s.number, s.text, s.nodes = d.unknown*ShapeSlots+uint64(s.place), append(s.text[:0], d.text[:end]...), append(s.nodes[:0], d.nodes...)
	s.slots, d.number = s.slots[:0], s.number
	done := uint32(0)
	for i := range s.nodes {
		if n := &s.nodes[i]; n.tag&isKey == 0 && n.kind() < Array {
			s.slots, done = append(s.slots, newSlot(n, s.text[done:n.from])), n.to
		}
	}
	s.tail, s.probes = s.text[done:], s.probes[:0]
	for i := range s.slots {
		s.probes = append(s.probes, newProbe(&s.slots[i]))
	}
	for _, other := range d.shapes {
		n := 0
		for n < min(len(s.slots), len(other.slots)) && bytes.Equal(s.slots[n].lead, other.slots[n].lead) {
			n++
		}
		s.shared[other.place], other.shared[s.place] = n, n
	}
}

// vacantShape returns a new shape, or else the one that has been of least use lately.
func (d *Document) vacantShape() *shape {
	if len(d.shapes) < maxShapes {
		s := &shape{place: len(d.shapes)}
		if d.shapes = append(d.shapes, s); d.usual == nil {
			d.usual = s
		}
		return s
	}
	least := d.shapes[0]
	for _, s := range d.shapes {
		if s.uses /= 2; s.uses < least.uses {
			least = s
		}
	}
	least.uses = learningPause // so that the next to come does not replace it at once
	return least
}
