package javaregex

import (
	"slices"
	"unicode/utf8"

	"hq/internal/fault"
)

type opcode uint8

const (
	opMatch         opcode = iota // the end of the program, or of a nested one
	opLiteral                     // text
	opRun                         // from min to max characters of class
	opSplit                       // try next, and then other
	opJump                        // to next
	opSave                        // the position, in slot arg
	opClose                       // group arg, which began at the position in slot mark
	opLeaveIfEmpty                // go to other if the position is still that in slot arg
	opAssert                      // place arg
	opBackReference               // to group arg
	opAtomic                      // run the program that follows once, and go on at next
	opAhead                       // likewise, but stay in place
	opBehind                      // likewise, from min to max characters back; slot arg holds the position
	opArrive                      // at the position in slot arg
)

type inst struct {
	op          opcode
	mode        repeatMode
	negated     bool
	fold        flags
	next, other int
	arg         int // for opSplit, its row in the memo, or -1
	mark        int // for opSplit, the slot of the innermost loop that may match nothing, or 0
	min, max    int
	text        []byte
	class       *class
	follow      byteSet // what next can start with
}

type program struct {
	code     []inst
	slots    int // two for each group, then those of marks
	memoRows int
}

// An assembler turns a tree into a program.
type assembler struct {
	program
	re      *Regexp
	careful bool // every unbounded choice is an opSplit, which the memo can see
	nested  int  // depth in look-around and atomic groups
	mark    int
	work    int
	classes map[*node]*class
	marks   map[*node]int
}

func (re *Regexp) assemble(careful bool) (*program, error) {
	a := assembler{re: re, careful: careful, classes: map[*node]*class{}, marks: map[*node]int{}}
	a.slots = 2*re.groups + 2
	a.node(re.tree)
	a.emit(inst{op: opMatch})
	if a.full() {
		return nil, fault.Errorf(fault.Runtime, "regular expression %q is too large: it expands to over %d parts", re.pattern, maxInstructions)
	}
	for pc := range a.code {
		if in := &a.code[pc]; in.op == opRun || in.op == opSplit {
			in.follow, _ = a.firstBytes(in.next)
			if in.op == opRun && (in.min == in.max || !in.follow.meets(&in.class.first)) {
				in.mode = possessive // nothing can follow a shorter run
			}
		}
	}
	re.slots = append(re.slots, make([]int, max(0, a.slots-len(re.slots)))...)
	return &a.program, nil
}

func (a *assembler) full() bool { return a.work > maxInstructions }

func (a *assembler) emit(in inst) int {
	in.next = len(a.code) + 1
	a.code = append(a.code, in)
	return len(a.code) - 1
}

// slot returns the slot in which n notes a position.
func (a *assembler) slot(n *node) int {
	if a.marks[n] == 0 {
		a.marks[n] = a.slots
		a.slots++
	}
	return a.marks[n]
}

func (a *assembler) node(n *node) {
	if a.work++; a.full() {
		return
	}
	switch n.kind {
	case nodeSequence:
		a.sequence(n.kids)
	case nodeSet:
		a.sequence([]*node{n})
	case nodeChoice:
		a.choice(n.kids)
	case nodeRepeat:
		a.repeat(n)
	case nodeCapture:
		a.capture(n)
	case nodeAssert:
		a.emit(inst{op: opAssert, arg: n.arg})
	case nodeBackReference:
		if n.arg > a.re.groups {
			a.node(oneOf(nil))
			return
		}
		a.emit(inst{op: opBackReference, arg: n.arg, fold: n.fold})
	case nodeAtomic:
		a.inner(inst{op: opAtomic}, n.kids[0])
	case nodeAhead:
		a.inner(inst{op: opAhead, negated: n.negated}, n.kids[0])
	case nodeBehind:
		least, most := n.kids[0].lengths()
		a.inner(inst{op: opBehind, negated: n.negated, min: least, max: most, arg: a.slot(n)}, n.kids[0])
	}
}

func (a *assembler) sequence(items []*node) {
	literal := -1 // the instruction that the next character can join
	for _, item := range items {
		c, single := item.set.only()
		switch {
		case single && literal < 0:
			literal = a.emit(inst{op: opLiteral, text: utf8.AppendRune(nil, c)})
		case single:
			a.code[literal].text = utf8.AppendRune(a.code[literal].text, c)
		case item.kind == nodeSet:
			a.run(item, 1, 1, possessive)
			literal = -1
		default:
			a.node(item)
			literal = -1
		}
		if a.work++; a.full() {
			return
		}
	}
}

func (a *assembler) capture(n *node) {
	if !a.re.refers {
		a.emit(inst{op: opSave, arg: 2 * n.arg})
		a.node(n.kids[0])
		a.emit(inst{op: opSave, arg: 2*n.arg + 1})
		return
	}
	// A reference within the group must still see its last whole match.
	a.emit(inst{op: opSave, arg: a.slot(n)})
	a.node(n.kids[0])
	a.emit(inst{op: opClose, arg: n.arg, mark: a.slot(n)})
}

func (a *assembler) inner(head inst, body *node) {
	at := a.emit(head)
	a.nested++
	a.node(body)
	a.nested--
	if head.op == opBehind {
		a.emit(inst{op: opArrive, arg: head.arg})
	}
	a.emit(inst{op: opMatch})
	a.code[at].next = len(a.code)
}

func (a *assembler) split() int {
	row := -1
	if a.nested == 0 {
		row = a.memoRows
		a.memoRows++
	}
	return a.emit(inst{op: opSplit, arg: row, mark: a.mark})
}

func (a *assembler) choice(branches []*node) {
	var exits []int
	for _, branch := range branches[:len(branches)-1] {
		split := a.split()
		a.node(branch)
		exits = append(exits, a.emit(inst{op: opJump}))
		a.code[split].other = len(a.code)
	}
	a.node(branches[len(branches)-1])
	for _, exit := range exits {
		a.code[exit].next = len(a.code)
	}
}

func (a *assembler) run(set *node, least, most int, mode repeatMode) {
	if a.classes[set] == nil {
		a.classes[set] = newClass(set.set)
	}
	a.emit(inst{op: opRun, class: a.classes[set], min: least, max: most, mode: mode})
}

func (a *assembler) repeat(n *node) {
	body := n.kids[0]
	switch {
	case body.kind == nodeSet && (!a.careful || a.nested > 0 || n.mode == possessive):
		a.run(body, n.min, n.max, n.mode)
	case body.kind == nodeSet && n.max < unbounded:
		a.run(body, n.min, n.max, n.mode)
		if n.min < n.max {
			a.choice([]*node{sequence(), oneOf(nil)}) // of one way, so that the memo sees where the run ended
		}
	case body.kind == nodeSet:
		a.run(body, n.min, n.min, possessive)
		a.optionalRounds(n)
	case n.mode == possessive:
		loop := *n
		loop.mode = greedy
		a.inner(inst{op: opAtomic}, &loop)
	default:
		for i := 0; i < n.min && !a.full(); i++ {
			a.node(body)
		}
		a.optionalRounds(n)
	}
}

// optionalRounds emits the rounds of a repetition that are beyond its minimum.
// As in Java, a round that matches nothing counts, and is the last.
func (a *assembler) optionalRounds(n *node) {
	rounds, outerMark := n.max-n.min, a.mark
	if n.max == unbounded {
		rounds = 1
	}
	least, _ := n.kids[0].lengths()
	var exits []int
	for i := 0; i < rounds && !a.full(); i++ {
		exits = append(exits, a.split())
		if least > 0 || n.max == 1 {
			a.node(n.kids[0])
			continue
		}
		a.mark = a.slot(n)
		a.emit(inst{op: opSave, arg: a.mark})
		a.node(n.kids[0])
		exits = append(exits, a.emit(inst{op: opLeaveIfEmpty, arg: a.mark}))
		a.mark = outerMark
	}
	if n.max == unbounded && len(exits) > 0 {
		back := a.emit(inst{op: opJump})
		a.code[back].next = exits[0]
	}
	for _, exit := range exits {
		in := &a.code[exit]
		if in.other = len(a.code); in.op == opSplit && n.mode == lazy {
			in.next, in.other = in.other, in.next
		}
	}
}

// firstBytes returns the bytes at which the code from pc on can succeed; the end of the text is
// always possible. Where it cannot tell in a few steps it returns every byte, and false.
func (p *program) firstBytes(pc int) (first byteSet, known bool) {
	const most = 64
	every := byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
	queue := append(make([]int, 0, most), pc)
	visit := func(pc int) {
		if !slices.Contains(queue, pc) {
			queue = append(queue, pc)
		}
	}
	for i := 0; i < len(queue); i++ {
		switch in := &p.code[queue[i]]; {
		case i == most, in.op == opMatch, in.op == opBackReference:
			return every, false
		case in.op == opLiteral:
			first.add(in.text[0])
		case in.op == opRun:
			if first.addAll(&in.class.first); in.min == 0 {
				visit(in.next)
			}
		case in.op == opAtomic:
			visit(queue[i] + 1)
		case in.op == opAssert && place(in.arg) == textEnd:
		case in.op == opAssert && (place(in.arg) == lastLineEnd || place(in.arg) == lineEnd):
			for _, b := range []byte("\n\r\xc2\xe2") {
				first.add(b)
			}
		case in.op == opSplit, in.op == opLeaveIfEmpty:
			visit(in.other)
			visit(in.next)
		default:
			visit(in.next)
		}
	}
	return first, true
}
