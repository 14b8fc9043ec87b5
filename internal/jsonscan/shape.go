package jsonscan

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
	lead []byte
	node *node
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
		if start >= len(text) || string(text[at:start]) != string(slot.lead) {
			return false
		}
		if text[start] == '"' {
			at, slot.node.tag = quoted(text, start)
		} else {
			at, slot.node.tag = scalar(text, start)
		}
		if slot.node.from, slot.node.to = uint32(start), uint32(at); at < 0 {
			return false
		}
	}
	if end := at + len(s.tail); end > len(text) || string(text[at:end]) != string(s.tail) {
		return false
	}
	d.keyText, s.reused = s.text, true
	return true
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
			s.slots, done = append(s.slots, slot{s.text[done:n.from], n}), n.to
		}
	}
	s.tail = s.text[done:]
}
