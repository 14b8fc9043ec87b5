package javaregex

import (
	"math"
	"unicode/utf8"
)

// unbounded is the most repetitions of * and +.
const unbounded = math.MaxInt32

type nodeKind uint8

const (
	nodeSequence nodeKind = iota
	nodeChoice
	nodeSet // one character
	nodeRepeat
	nodeCapture
	nodeAtomic
	nodeAhead
	nodeBehind
	nodeAssert
	nodeBackReference
)

// A repeatMode says which counts a repetition tries.
type repeatMode uint8

const (
	greedy repeatMode = iota
	lazy
	possessive
)

// A place is what an assertion requires of a position.
type place uint8

const (
	textStart place = iota
	textEnd
	lastLineEnd
	lineStart
	lineEnd
	unixLastLineEnd
	unixLineStart
	unixLineEnd
	wordEdge
	notWordEdge
	lastMatchEnd
)

// A node is a part of a parsed pattern. The flags that were in force have been applied to it.
type node struct {
	kind     nodeKind
	kids     []*node
	set      runeSet
	min, max int // of a repetition
	mode     repeatMode
	arg      int  // the number of a group, or a place
	negated  bool // of look-around
	fold     flags
}

func sequence(kids ...*node) *node { return &node{kind: nodeSequence, kids: kids} }
func assertion(p place) *node      { return &node{kind: nodeAssert, arg: int(p)} }
func oneOf(set runeSet) *node      { return &node{kind: nodeSet, set: set} }

func wrap(kind nodeKind, kid *node) *node { return &node{kind: kind, kids: []*node{kid}} }

// lengths returns the fewest and the most characters that n can match.
func (n *node) lengths() (least, most int) {
	switch n.kind {
	case nodeSet:
		return 1, 1
	case nodeSequence:
		for _, kid := range n.kids {
			a, b := kid.lengths()
			least, most = min(least+a, unbounded), min(most+b, unbounded)
		}
	case nodeChoice:
		least = unbounded
		for _, kid := range n.kids {
			a, b := kid.lengths()
			least, most = min(least, a), max(most, b)
		}
	case nodeRepeat:
		a, b := n.kids[0].lengths()
		return min(a*n.min, unbounded), min(b*n.max, unbounded)
	case nodeCapture, nodeAtomic:
		return n.kids[0].lengths()
	case nodeBackReference:
		return 0, unbounded
	}
	return least, most
}

// startsWithRun reports whether n begins, once and for certain, with a repeated set.
func (n *node) startsWithRun() bool {
	if (n.kind == nodeSequence || n.kind == nodeCapture) && len(n.kids) > 0 {
		return n.kids[0].startsWithRun()
	}
	return n.kind == nodeRepeat && n.kids[0].kind == nodeSet
}

// required returns the longest text that n is plainly seen to match wherever it matches.
func (n *node) required() (longest []byte) {
	if n.kind != nodeSequence && n.kind != nodeCapture && (n.kind != nodeRepeat || n.min == 0) {
		return nil
	}
	var text []byte
	for _, kid := range n.kids {
		c, single := kid.set.only()
		if single {
			text = utf8.AppendRune(text, c)
		} else {
			text = kid.required()
		}
		if len(text) > len(longest) {
			longest = text
		}
		if !single {
			text = nil
		}
	}
	return longest
}
