package javaregex

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// A frame is a way back: a choice not yet tried, or the former value of a slot.
type frame struct {
	pc    int // of the opSplit or opRun that chose; or the complement of a slot
	pos   int
	bound int // of a greedy run, its shortest end; of a lazy one, how many more characters it may take
}

// A machine is the state of a search.
type machine struct {
	slots   []int
	stack   []frame
	memo    []uint64 // empty, or for each opSplit and position whether it was tried
	steps   int      // left; negative once the search has given up
	depth   int      // of nested programs
	lastEnd int      // of the match before
}

// run matches the code from pc against s from pos, and returns where the match ends, or -1.
func (m *machine) run(code []inst, s []byte, pc, pos int) int {
	base := len(m.stack)
	for {
		in := &code[pc]
		next := in.next
		switch in.op {
		case opMatch:
			return pos
		case opLiteral:
			pos = afterLiteral(in.text, s, pos)
		case opRun:
			pos = m.beginRun(in, s, pc, pos)
		case opSave:
			m.save(in.arg, pos)
		case opSplit:
			switch {
			case len(m.memo) > 0 && m.tried(in, len(s), pos), len(m.stack) > maxFrames && m.giveUp():
				pos = -1
			case in.follow.admits(s, pos):
				m.stack = append(m.stack, frame{pc: pc, pos: pos})
			default:
				next = in.other
			}
			m.steps--
		case opJump:
		case opLeaveIfEmpty:
			if m.slots[in.arg] == pos {
				next = in.other
			}
		case opAssert:
			if !m.isAt(place(in.arg), s, pos) {
				pos = -1
			}
		default:
			pos = m.rareStep(code, s, pc, pos)
		}
		if pc = next; pos < 0 {
			if len(m.stack) == base {
				return -1
			}
			if pc, pos = m.backtrack(code, s, base); pos < 0 {
				return -1
			}
		}
	}
}

func (m *machine) giveUp() bool {
	m.steps = -1
	return true
}

func afterLiteral(text, s []byte, pos int) int {
	if len(s)-pos < len(text) {
		return -1
	}
	for i, b := range text {
		if s[pos+i] != b {
			return -1
		}
	}
	return pos + len(text)
}

func (m *machine) save(slot, pos int) {
	if len(m.stack)+m.depth > 0 {
		m.stack = append(m.stack, frame{pc: ^slot, pos: m.slots[slot]})
	}
	m.slots[slot] = pos
}

// tried reports whether the search was at this choice and position before, and notes that it is.
func (m *machine) tried(in *inst, length, pos int) bool {
	if in.arg < 0 || in.mark > 0 && m.slots[in.mark] == pos {
		return false // what follows depends on more than the position
	}
	bit := in.arg*(length+1) + pos
	word, mask := &m.memo[bit>>6], uint64(1)<<(bit&63)
	before := *word&mask != 0
	*word |= mask
	return before
}

// beginRun takes the first choice of a run, and returns where it ends, or -1.
func (m *machine) beginRun(in *inst, s []byte, pc, start int) int {
	shortest := start
	for range in.min {
		size := in.class.step(s, shortest)
		if size == 0 {
			return -1
		}
		shortest += size
	}
	if in.mode == lazy {
		m.stack = append(m.stack, frame{pc, shortest, in.max - in.min})
		return shortest
	}
	end := shortest
	if in.max == unbounded {
		end = in.class.skip(s, end)
	} else if in.max > in.min {
		end, _ = in.class.take(s, end, in.max-in.min)
	}
	m.steps -= end - start
	if in.mode == greedy && end > shortest {
		m.stack = append(m.stack, frame{pc, end, shortest})
	}
	return end
}

// backtrack takes the latest choice above base that is left. Without one it returns a position of -1.
func (m *machine) backtrack(code []inst, s []byte, base int) (pc, pos int) {
	for top := len(m.stack) - 1; top >= base && m.steps >= 0; top-- {
		f := &m.stack[top]
		m.stack = m.stack[:top]
		if f.pc < 0 {
			m.slots[^f.pc] = f.pos
			continue
		}
		in := &code[f.pc]
		if m.steps--; in.op == opSplit {
			return in.other, f.pos
		}
		if in.mode == greedy && m.shorten(in, s, f) || in.mode == lazy && m.lengthen(in, s, f) {
			m.stack = m.stack[:top+1]
			return in.next, f.pos
		}
	}
	return 0, -1
}

// shorten moves the end of a greedy run back to where the rest of the pattern could start.
func (m *machine) shorten(in *inst, s []byte, f *frame) bool {
	for pos := f.pos; pos > f.bound; {
		pos -= lastRuneLen(s[f.bound:pos])
		if in.follow.has(s[pos]) {
			f.pos = pos
			return true
		}
	}
	return false
}

// lengthen moves the end of a lazy run on to where the rest of the pattern could start.
func (m *machine) lengthen(in *inst, s []byte, f *frame) bool {
	for pos, left := f.pos, f.bound; left > 0; {
		size := in.class.step(s, pos)
		if size == 0 {
			break
		}
		pos, left = pos+size, left-1
		if m.steps--; in.follow.admits(s, pos) {
			f.pos, f.bound = pos, left
			return true
		}
	}
	return false
}

// rareStep runs an instruction that few patterns have, and returns the next position or -1.
func (m *machine) rareStep(code []inst, s []byte, pc, pos int) int {
	in, found := &code[pc], false
	switch in.op {
	case opClose:
		m.save(2*in.arg, m.slots[in.mark])
		m.save(2*in.arg+1, pos)
		return pos
	case opBackReference:
		return m.afterReference(in, s, pos)
	case opAtomic:
		return m.runNested(code, s, pc+1, pos)
	case opArrive:
		found = m.slots[in.arg] == pos
	case opAhead:
		found = m.runNested(code, s, pc+1, pos) >= 0
	case opBehind:
		m.save(in.arg, pos)
		for start, length := pos, 0; length <= in.max && m.steps >= 0; length++ {
			if found = length >= in.min && m.runNested(code, s, pc+1, start) >= 0; found || start == 0 {
				break
			}
			start -= lastRuneLen(s[:start])
			m.steps--
		}
	}
	if found == in.negated || m.steps < 0 {
		return -1
	}
	return pos
}

// runNested is run, but forgets the choices that a match leaves.
func (m *machine) runNested(code []inst, s []byte, pc, pos int) int {
	base := len(m.stack)
	m.depth++
	end := m.run(code, s, pc, pos)
	m.depth--
	kept := m.stack[:base]
	for _, f := range m.stack[base:] {
		if f.pc < 0 {
			kept = append(kept, f)
		}
	}
	m.stack = kept
	return end
}

func (m *machine) afterReference(in *inst, s []byte, pos int) int {
	if m.slots[2*in.arg] < 0 {
		return -1
	}
	text := s[m.slots[2*in.arg]:m.slots[2*in.arg+1]]
	m.steps -= len(text)
	if in.fold&ignoreCase == 0 {
		return afterLiteral(text, s, pos)
	}
	for len(text) > 0 {
		want, wantSize := utf8.DecodeRune(text)
		got, size := utf8.DecodeRune(s[pos:])
		folds := in.fold&unicodeCase != 0 || max(want, got) < utf8.RuneSelf
		if size == 0 || want != got && !(folds && bytes.EqualFold(text[:wantSize], s[pos:pos+size])) {
			return -1
		}
		text, pos = text[wantSize:], pos+size
	}
	return pos
}

func (m *machine) isAt(p place, s []byte, pos int) bool {
	switch p {
	case textStart:
		return pos == 0
	case textEnd:
		return pos == len(s)
	case lastLineEnd:
		return pos == len(s) || pos+terminatorLen(s, pos) == len(s)
	case lineEnd:
		return pos == len(s) || terminatorLen(s, pos) > 0
	case lineStart:
		before, _ := utf8.DecodeLastRune(s[:pos])
		return pos < len(s) && (pos == 0 || isTerminator(before) && (before != '\r' || s[pos] != '\n'))
	case unixLastLineEnd:
		return pos == len(s) || pos == len(s)-1 && s[pos] == '\n'
	case unixLineEnd:
		return pos == len(s) || s[pos] == '\n'
	case unixLineStart:
		return pos < len(s) && (pos == 0 || s[pos-1] == '\n')
	case lastMatchEnd:
		return pos == m.lastEnd
	}
	before, _ := utf8.DecodeLastRune(s[:pos])
	after, _ := utf8.DecodeRune(s[pos:])
	return (isWord(before) != isWord(after)) == (p == wordEdge)
}

func isTerminator(c rune) bool { return c == '\n' || c == '\r' || c == 0x85 || c|1 == 0x2029 }

// terminatorLen returns the length of the line terminator that starts at pos, or zero.
func terminatorLen(s []byte, pos int) int {
	c, size := utf8.DecodeRune(s[pos:])
	switch {
	case !isTerminator(c), c == '\n' && pos > 0 && s[pos-1] == '\r':
		return 0
	case c == '\r' && pos+1 < len(s) && s[pos+1] == '\n':
		return 2
	}
	return size
}

// isWord is for \b, which in Java 17 knows the letters of every script, although \w does not.
func isWord(c rune) bool {
	return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) || c > unicode.MaxLatin1 && unicode.Is(unicode.Mn, c)
}
