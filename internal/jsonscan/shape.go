package jsonscan

import "math/bits"

// A shape is all of a text but its scalar values. The rows of a table were mostly written by one
// program, and have one shape; a text that fits it needs only its scalars read.
type shape struct {
	number uint64 // changes whenever the nodes may
	known  bool
	text   []byte // a copy of the text that had it
	slots  []slot
	tail   []byte // what follows the last slot

	// While shapes are not met again, ever more texts go by before the next is learnt.
	reused        bool
	wait, backoff int
}

// A slot is a scalar, and what leads up to it from the one before.
type slot struct {
	node *node
	lead []byte
	// The eight bytes that start a lead and the eight that end it, or its bytes at the top of a word.
	head, tail, mask uint64
}

func newSlot(n *node, lead []byte) slot {
	var padded [8]byte
	short := min(len(lead), 8)
	copy(padded[8-short:], lead[len(lead)-short:])
	s := slot{node: n, lead: lead, tail: le.Uint64(padded[:]), mask: ^uint64(0) << (64 - 8*short)}
	if len(lead) > 8 {
		s.head = le.Uint64(lead)
	}
	return s
}

// Shape returns a number, never zero, that stays the same from one text to the next only if they
// differ in nothing but their scalars. A Value then has the same place in both.
func (d *Document) Shape() uint64 { return d.shape.number }

// refill reads the scalars of d.text into the nodes, if it has the known shape.
func (d *Document) refill() bool {
	s, text, at := &d.shape, d.text, 0
	if !s.known {
		return false
	}
	for i := range s.slots {
		slot := &s.slots[i]
		start := at + len(slot.lead)
		switch size := len(slot.lead); {
		case start >= len(text):
			return false
		case size > 16 || start < 8:
			if string(text[at:start]) != string(slot.lead) {
				return false
			}
		case le.Uint64(text[start-8:])&slot.mask != slot.tail, size > 8 && le.Uint64(text[at:]) != slot.head:
			return false
		}
		var tag uint8
		if at = -1; start+9 <= len(text) {
			if word := le.Uint64(text[start+1:]); text[start] == '"' {
				at, tag = shortString(text, start, word), uint8(String)
			} else {
				at, tag = shortInteger(text, start, word), uint8(Integer)
			}
		}
		if at < 0 {
			if at, tag = scalar(text, start); at < 0 {
				return false
			}
		}
		slot.node.from, slot.node.to, slot.node.tag = uint32(start), uint32(at), tag
	}
	if d.end = at + len(s.tail); d.end > len(text) || string(text[at:d.end]) != string(s.tail) {
		return false
	}
	d.keyText, s.reused = s.text, true
	return true
}

// shortString returns the end of a string that has no escape and closes in word, the eight bytes that
// follow start; otherwise -1.
func shortString(text []byte, start int, word uint64) int {
	size := bits.TrailingZeros64(quotesAndEscapes(word)) >> 3
	if size == 8 || text[start+1+size] != '"' {
		return -1
	}
	return start + size + 2
}

// shortInteger is shortString for a positive integer.
func shortInteger(text []byte, start int, word uint64) int {
	word ^= '0' * ones
	size := bits.TrailingZeros64((word|(word+(0x80-10)*ones))&highs) >> 3
	if size == 8 || text[start]-'1' >= 9 || text[start+1+size] == '.' || text[start+1+size]|0x20 == 'e' {
		return -1
	}
	return start + size + 1
}

// learn may take the shape of the text that was just indexed, which ends at end unless it was invalid.
func (d *Document) learn(end int) {
	const mostBackoff = 63
	s := &d.shape
	if s.number++; s.known {
		if s.backoff = min(2*s.backoff+1, mostBackoff); s.reused {
			s.backoff = 0
		}
		s.wait, s.known = s.backoff, false
	}
	if s.wait--; s.wait >= 0 || end < 0 {
		return
	}
	s.text, s.slots, s.known, s.reused = append(s.text[:0], d.text[:end]...), s.slots[:0], true, false
	done := uint32(0)
	for i := range d.nodes {
		if n := &d.nodes[i]; n.tag&isKey == 0 && n.kind() < Array {
			s.slots, done = append(s.slots, newSlot(n, s.text[done:n.from])), n.to
		}
	}
	s.tail = s.text[done:]
}
