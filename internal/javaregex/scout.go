package javaregex

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A scout reads ASCII text at one table look-up a byte, to rule a match out or to find how late it
// can start. It is Glushkov's automaton of the pattern, whose states are built as they are met.
// What that cannot express, such as look-around, it takes to hold.
type scout struct {
	// A position is a character of the pattern, or a $ or \z. A word is a set of them.
	follow []uint64 // by position, what can come next
	whole  reach
	takes  [utf8.RuneSelf]uint64 // by character
	ends   uint64                // the positions that take the end of the text
	loose  bool                  // it may find what the pattern does not match
	failed bool                  // the pattern is beyond it

	states  []uint64 // the positions just taken; the first is none
	accepts []bool   // by state, whether the text may end there
	moves   []uint16 // by state and byte: the next state, times 256, plus flags
}

// The flags of a move. One that is zero has not been worked out.
const (
	moveOn    = 1 << iota // there is more to read
	moveFresh             // no match that started before this byte can succeed
	moveFound             // a match ends with this byte
	moveLost              // the scout cannot tell
)

// A reach is the positions with which a part of a pattern can start and end.
type reach struct {
	first, last uint64
	empty       bool
}

// newScout returns nil if a scout could tell nothing of the pattern.
func newScout(tree *node) *scout {
	s := &scout{}
	if s.whole = s.add(tree); s.failed || s.whole.empty {
		return nil
	}
	s.state(0)
	return s
}

func (s *scout) position() reach {
	if len(s.follow) == 64 {
		s.failed = true
		return reach{}
	}
	s.follow = append(s.follow, 0)
	bit := uint64(1) << (len(s.follow) - 1)
	return reach{first: bit, last: bit}
}

// then links two parts, and returns the reach of one after the other.
func (s *scout) then(a, b reach) reach {
	for last := a.last; last != 0; last &= last - 1 {
		s.follow[bits.TrailingZeros64(last)] |= b.first
	}
	both := reach{a.first, b.last, a.empty && b.empty}
	if a.empty {
		both.first |= b.first
	}
	if b.empty {
		both.last |= a.last
	}
	return both
}

func (s *scout) add(n *node) reach {
	r := reach{empty: true}
	switch {
	case s.failed, n.kind == nodeBackReference:
		s.failed = true
	case n.kind == nodeSet:
		r = s.position()
		for _, span := range n.set {
			for c := span.lo; c <= span.hi && c < utf8.RuneSelf; c++ {
				s.takes[c] |= r.first
			}
		}
	case n.kind == nodeAssert && (place(n.arg) == textEnd || place(n.arg) == lastLineEnd):
		r = s.position()
		s.ends |= r.first
	case n.kind == nodeChoice:
		r.empty = false
		for _, kid := range n.kids {
			branch := s.add(kid)
			r = reach{r.first | branch.first, r.last | branch.last, r.empty || branch.empty}
		}
	case n.kind == nodeRepeat:
		r = s.addRepeat(n)
	case n.kind == nodeSequence || n.kind == nodeCapture || n.kind == nodeAtomic:
		s.loose = s.loose || n.kind == nodeAtomic
		for _, kid := range n.kids {
			r = s.then(r, s.add(kid))
		}
	default:
		s.loose = true
	}
	return r
}

func (s *scout) addRepeat(n *node) reach {
	s.loose = s.loose || n.mode == possessive
	r, rounds := reach{empty: true}, n.max
	if n.max == unbounded {
		rounds = max(n.min, 1)
	}
	for i := 0; i < rounds && !s.failed; i++ {
		round := s.add(n.kids[0])
		if round.first == 0 {
			break
		}
		if n.max == unbounded && i == rounds-1 {
			s.then(round, round)
		}
		round.empty = round.empty || i >= n.min
		r = s.then(r, round)
	}
	return r
}

func (s *scout) after(taken uint64) (next uint64) {
	for ; taken != 0; taken &= taken - 1 {
		next |= s.follow[bits.TrailingZeros64(taken)]
	}
	return next
}

// state returns the number of the state, or -1 if there is no room for it.
func (s *scout) state(taken uint64) int {
	if known := slices.Index(s.states, taken); known >= 0 || len(s.states) == 256 {
		return known
	}
	atEnd := taken
	for before := ^atEnd; atEnd != before; {
		before, atEnd = atEnd, atEnd|(s.after(atEnd)|s.whole.first)&s.ends
	}
	s.states, s.accepts = append(s.states, taken), append(s.accepts, atEnd&s.whole.last != 0)
	s.moves = append(s.moves, make([]uint16, 256)...)
	return len(s.states) - 1
}

func (s *scout) workOut(state int, c byte) (move uint16) {
	if c >= utf8.RuneSelf || s.ends != 0 && isTerminator(rune(c)) {
		return moveLost
	}
	continued := s.after(s.states[state]) & s.takes[c]
	if continued == 0 {
		move = moveFresh
	}
	taken := continued | s.whole.first&s.takes[c]
	if taken&s.whole.last != 0 {
		return move | moveFound
	}
	next := s.state(taken)
	if next < 0 {
		return moveLost
	}
	return move | moveOn | uint16(next)<<8
}

// A finding is what a scout can say of a text.
type finding uint8

const (
	noMatch finding = iota
	maybeMatch
	match
)

// scan reads text from a position on. No match starts before the position that it returns.
func (s *scout) scan(text []byte, from int) (start int, _ finding) {
	start, at, move := from, from, uint16(0)
	for {
		var next uint16
		for moves := s.moves; at < len(text); at++ {
			if next = moves[move&0xFF00|uint16(text[at])]; next&moveFresh != 0 {
				start = at
			}
			if next&moveOn == 0 {
				break
			}
			move = next
		}
		switch {
		case at == len(text) && !s.accepts[move>>8]:
			return start, noMatch
		case at < len(text) && next == 0:
			next = s.workOut(int(move>>8), text[at])
			s.moves[move&0xFF00|uint16(text[at])] = next
		case s.loose || next&moveLost != 0:
			return start, maybeMatch
		default:
			return start, match
		}
	}
}
