// Package javaregex matches the regular expressions of java.util.regex (Java 17) against UTF-8 text,
// without allocating.
//
// After a quick pass that narrows it down, a search backtracks, as Java's does, and so has Java's
// answers. One that takes more than a few steps for each byte starts again and remembers the states
// that failed, which makes its time linear.
//
// Look-around, atomic groups and back-references are beyond that memory: a search that they
// keep going for maxSteps fails with an error.
package javaregex

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"hq/internal/fault"
)

// Limits on a pattern and on a search.
const (
	maxNesting      = 500
	maxInstructions = 1 << 20
	maxSteps        = 1 << 29
	maxMemoBits     = 1 << 31
	maxFrames       = 1 << 23
)

// A Regexp is a compiled pattern and its latest match. It belongs to one goroutine.
type Regexp struct {
	pattern string
	tree    *node
	groups  int            // not counting the whole match
	names   map[string]int // of named groups
	refers  bool           // it has back-references

	literal  []byte // what every match starts with
	rare     int    // where literal has a byte that is less common than a small letter, or -1
	required []byte // what every match holds
	plain    bool   // every match is literal and no more
	anchored bool   // a match can only start the text
	starts   *[256]bool
	leadRun  *class // every match starts with an unbounded run of it
	scout    *scout // for a pattern that could start almost anywhere
	onlyRun  *inst  // the pattern is this run, of at least one byte, and single bytes decide it

	quick, careful *program // the second is compiled when first needed
	machine
	err error
}

// Compile parses a pattern that may match any part of a text.
func Compile(pattern string) (*Regexp, error) { return compile(pattern, false) }

// CompileWhole parses a pattern that must match all of a text, as Matcher.matches does.
func CompileWhole(pattern string) (*Regexp, error) { return compile(pattern, true) }

func compile(pattern string, whole bool) (*Regexp, error) {
	re := &Regexp{pattern: pattern}
	if err := re.parse(); err != nil {
		return nil, err
	}
	if whole {
		re.tree = sequence(assertion(textStart), re.tree, assertion(textEnd))
	}
	var err error
	if re.quick, err = re.assemble(false); err != nil {
		return nil, err
	}
	re.chooseShortcuts()
	return re, nil
}

// chooseShortcuts finds what lets a search pass over text without running the program.
func (re *Regexp) chooseShortcuts() {
	code := re.quick.code
	pc := 0
	for code[pc].op == opSave {
		pc++
	}
	head, alone := &code[pc], len(code) == 2
	switch {
	case head.op == opLiteral:
		re.literal, re.plain = head.text, alone
		re.rare = slices.IndexFunc(head.text, func(b byte) bool { return b != ' ' && b-'a' >= 26 && b < utf8.RuneSelf })
	case head.op == opAssert && head.arg == int(textStart):
		re.anchored = true
	case head.op == opRun && alone && head.class.bytewise(head.max) && head.min == 1 && head.mode != lazy:
		re.onlyRun = head
	case head.op == opRun && head.max == unbounded && !re.refers && re.tree.startsWithRun():
		re.leadRun = head.class
	}
	if !re.anchored && re.literal == nil && re.onlyRun == nil {
		re.scout = newScout(re.tree)
	}
	if !re.anchored {
		re.required = re.tree.required()
	}
	if first, known := re.quick.firstBytes(0); known {
		re.starts = new([256]bool)
		for b := range re.starts {
			re.starts[b] = first.has(byte(b))
		}
	}
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Literal returns the one text that the pattern matches, or nil if it is not so simple.
func (re *Regexp) Literal() []byte {
	if re.plain {
		return re.literal
	}
	return nil
}

// Required returns some text that every match holds, if a search for it could save time.
func (re *Regexp) Required() []byte { return re.required }

// Group returns where group g lies in the latest match; zero is the whole of it. A group that took
// no part starts at -1.
func (re *Regexp) Group(g int) (start, end int) { return re.slots[2*g], re.slots[2*g+1] }

// Err returns the failure of a search that went beyond the limits, and so reported no match.
func (re *Regexp) Err() error { return re.err }

// Find looks for the first match in s.
func (re *Regexp) Find(s []byte) bool { return re.find(s, 0, 0) }

// Contains is Find for a caller that will not ask where the match lies.
func (re *Regexp) Contains(s []byte) bool {
	if re.scout == nil {
		return re.find(s, 0, 0)
	}
	start, found := re.scout.scan(s, 0)
	return found == match || found == maybeMatch && re.backtrackFrom(s, start, 0)
}

// Next looks for the match that follows the latest one, which was in s.
func (re *Regexp) Next(s []byte) bool {
	start, end := re.slots[0], re.slots[1]
	if start < end {
		return re.find(s, end, end)
	}
	return end < len(s) && re.find(s, end+runeLen(s[end:]), end)
}

func (re *Regexp) find(s []byte, from, lastEnd int) bool {
	switch {
	case re.plain:
		at := re.indexLiteral(s[from:])
		re.slots[0], re.slots[1] = from+at, from+at+len(re.literal)
		return at >= 0
	case re.onlyRun != nil:
		return re.findRun(s, from)
	case re.scout != nil:
		start, found := re.scout.scan(s, from)
		return found != noMatch && re.backtrackFrom(s, start, lastEnd)
	}
	return re.backtrackFrom(s, from, lastEnd)
}

func (re *Regexp) backtrackFrom(s []byte, from, lastEnd int) bool {
	re.lastEnd, re.memo = lastEnd, re.memo[:0]
	re.steps = 256 + 32*(len(s)-from)
	found := re.search(re.quick, s, from)
	if re.steps < 0 {
		return re.findCarefully(s, from)
	}
	return found
}

// indexLiteral first tries the next place of the rare byte, which the library finds faster than a string.
func (re *Regexp) indexLiteral(s []byte) int {
	if re.rare < 0 || len(s) < len(re.literal) {
		return bytes.Index(s, re.literal)
	}
	first := bytes.IndexByte(s[re.rare:], re.literal[re.rare])
	if first < 0 || afterLiteral(re.literal, s, first) >= 0 {
		return first
	}
	if at := bytes.Index(s[first+1:], re.literal); at >= 0 {
		return first + 1 + at
	}
	return -1
}

func (re *Regexp) findRun(s []byte, start int) bool {
	members := &re.onlyRun.class.bytes
	for start < len(s) && members[s[start]] != inside {
		start++
	}
	if start == len(s) {
		return false
	}
	end := start + 1
	for re.onlyRun.max > 1 && end < len(s) && members[s[end]] == inside {
		end++
	}
	re.slots[0], re.slots[1] = start, end
	return true
}

// findCarefully searches again, trying no state twice.
func (re *Regexp) findCarefully(s []byte, from int) bool {
	if re.careful == nil && re.err == nil {
		re.careful, re.err = re.assemble(true)
	}
	if re.err != nil {
		return false
	}
	if bits := re.careful.memoRows * (len(s) + 1); !re.refers && bits <= maxMemoBits {
		re.memo = append(re.memo, make([]uint64, bits/64+1)...)
	}
	re.steps = maxSteps
	found := re.search(re.careful, s, from)
	if re.steps < 0 {
		re.err = fault.Errorf(fault.Runtime, "regular expression %q backtracks too much on a text of %d bytes; use fewer back-references and less look-around", re.pattern, len(s))
		return false
	}
	return found
}

// search runs the program at each place from start on where a match could begin.
func (re *Regexp) search(p *program, s []byte, start int) bool {
	for !re.anchored || start == 0 {
		switch {
		case re.literal != nil:
			at := re.indexLiteral(s[start:])
			if at < 0 {
				return false
			}
			start += at
		case re.starts != nil && !re.anchored:
			for starts := re.starts; start < len(s) && !starts[s[start]]; {
				start++
			}
		}
		for i := 2; i < 2*re.groups+2; i += 2 {
			re.slots[i] = -1
		}
		re.stack = re.stack[:0]
		if end := re.run(p.code, s, 0, start); end >= 0 {
			re.slots[0], re.slots[1] = start, end
			return true
		}
		if re.leadRun != nil {
			// A later start within the run could only end it at places that were just tried.
			start = re.leadRun.skip(s, start)
		}
		if start == len(s) || re.steps < 0 {
			return false
		}
		start += runeLen(s[start:])
	}
	return false
}

// runeLen returns the length of the first character of s, which is not empty.
func runeLen(s []byte) int {
	if s[0] < utf8.RuneSelf {
		return 1
	}
	_, size := utf8.DecodeRune(s)
	return size
}

// lastRuneLen returns the length of the last character of s, which is not empty.
func lastRuneLen(s []byte) int {
	if s[len(s)-1] < utf8.RuneSelf {
		return 1
	}
	_, size := utf8.DecodeLastRune(s)
	return size
}
