package jsonscan

import "math"

//go:generate go run ./gen -out probe_amd64.s -stubs probe_amd64.go -pkg jsonscan

const vectorBytes = 32

// A probe is a slot as the kernel has it, which knows this layout.
type probe struct {
	lead         [vectorBytes]byte
	mask, size   uint32 // a bit for each byte of the lead, and their number
	last, streak uint32 //nolint:unused // the kernel's: the length of the latest scalar, and of how many before it
	node         *node
}

func newProbe(s *slot) probe {
	if len(s.lead) > vectorBytes {
		return probe{size: math.MaxUint32} // which no text has room for
	}
	p := probe{mask: 1<<len(s.lead) - 1, size: uint32(len(s.lead)), node: s.node}
	copy(p.lead[:], s.lead)
	return p
}

// fillPlain is fill for as many slots as hold plain strings and numbers. It looks at bytes beyond the
// text, as far as its capacity allows, but they never count.
func (s *shape) fillPlain(text []byte, first, at int) (done, next int) {
	left, at := fillAVX2(&s.probes[first].lead[0], len(s.probes)-first, &text[0], len(text), cap(text)-vectorBytes, at)
	return len(s.probes) - left, at
}
