package javaregex

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hq/internal/fault"
)

type flags uint8

// The inline flags, in the order of flagLetters.
const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

const flagLetters = "idmsuxU"

// end is what the parser reads beyond the pattern.
const end rune = -1

// A parser reads the syntax of java.util.regex.Pattern. After its first error it reads only end.
type parser struct {
	re    *Regexp
	src   []rune
	pos   int
	flags flags
	depth int
	err   error
}

func (re *Regexp) parse() error {
	p := parser{re: re, src: unquote([]rune(re.pattern))}
	re.tree = p.choice()
	if p.peek() != end {
		p.fail("Unmatched closing ')'")
	}
	return p.err
}

// unquote replaces each \Q...\E by escapes.
func unquote(src []rune) []rune {
	var plain []rune
	quoting := false
	for i := 0; i < len(src); i++ {
		escape := src[i] == '\\' && i+1 < len(src)
		switch {
		case escape && (quoting && src[i+1] == 'E' || !quoting && src[i+1] == 'Q'):
			quoting = !quoting
			i++
		case quoting:
			plain = append(plain, []rune(fmt.Sprintf(`\x{%x}`, src[i]))...)
		case escape:
			plain = append(plain, src[i], src[i+1])
			i++
		default:
			plain = append(plain, src[i])
		}
	}
	return plain
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fault.Errorf(fault.Runtime, "invalid regular expression %q: %s near index %d",
			p.re.pattern, fmt.Sprintf(format, args...), max(p.pos-1, 0))
	}
	p.pos = len(p.src)
}

// at returns the character that is ahead by the given distance, be it in a comment or not.
func (p *parser) at(ahead int) rune {
	if p.err != nil || p.pos+ahead >= len(p.src) {
		return end
	}
	return p.src[p.pos+ahead]
}

// peek returns the next character that counts.
func (p *parser) peek() rune {
	for inComment := false; p.flags&comments != 0 && p.at(0) != end; p.pos++ {
		c := p.at(0)
		inComment = c == '#' || inComment && c != '\n' && c != '\r'
		if !inComment && c != ' ' && (c < '\t' || c > '\r') {
			break
		}
	}
	return p.at(0)
}

func (p *parser) next() rune {
	p.peek()
	return p.nextRaw()
}

func (p *parser) nextRaw() rune {
	c := p.at(0)
	if c != end {
		p.pos++
	}
	return c
}

func (p *parser) accept(c rune) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

// nest counts a level of nesting, which the caller must undo.
func (p *parser) nest() {
	if p.depth++; p.depth > maxNesting {
		p.fail("more than %d levels of nesting", maxNesting)
	}
}

func (p *parser) choice() *node {
	branches := []*node{p.sequence()}
	for p.accept('|') {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	if slices.ContainsFunc(branches, func(n *node) bool { return n.kind != nodeSet }) {
		return &node{kind: nodeChoice, kids: branches}
	}
	var members runeSet
	for _, branch := range branches {
		members = append(members, branch.set...)
	}
	return oneOf(union(members))
}

func (p *parser) sequence() *node {
	var items []*node
	for c := p.peek(); c != end && c != '|' && c != ')'; c = p.peek() {
		if item := p.atom(); item != nil {
			items = append(items, p.repetition(item))
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return sequence(items...)
}

// atom returns nil for a group that only sets flags.
func (p *parser) atom() *node {
	if p.peek() == '{' {
		return sequence() // Java repeats the empty text
	}
	switch c := p.next(); c {
	case '(':
		return p.group()
	case '[':
		return oneOf(p.class())
	case '\\':
		return p.escape()
	case '.':
		return oneOf(p.terminators().complement())
	case '^':
		return p.lineAssertion(textStart, textStart, lineStart, unixLineStart)
	case '$':
		return p.lineAssertion(lastLineEnd, unixLastLineEnd, lineEnd, unixLineEnd)
	case '*', '+', '?':
		p.fail("Dangling meta character '%c'", c)
		return nil
	default:
		return oneOf(ranges(c, c).folded(p.flags))
	}
}

// terminators returns the characters that a dot does not match.
func (p *parser) terminators() runeSet {
	switch {
	case p.flags&dotAll != 0:
		return nil
	case p.flags&unixLines != 0:
		return ranges('\n', '\n')
	}
	return ranges('\n', '\n', '\r', '\r', 0x85, 0x85, 0x2028, 0x2029)
}

func (p *parser) lineAssertion(plain, unix, eachLine, eachUnixLine place) *node {
	switch p.flags & (multiline | unixLines) {
	case unixLines:
		return assertion(unix)
	case multiline:
		return assertion(eachLine)
	case multiline | unixLines:
		return assertion(eachUnixLine)
	}
	return assertion(plain)
}

func (p *parser) repetition(item *node) *node {
	n := wrap(nodeRepeat, item)
	switch {
	case p.accept('*'):
		n.max = unbounded
	case p.accept('+'):
		n.min, n.max = 1, unbounded
	case p.accept('?'):
		n.max = 1
	case p.accept('{'):
		n.min, n.max = p.counts()
	default:
		return item
	}
	if p.accept('?') {
		n.mode = lazy
	} else if p.accept('+') {
		n.mode = possessive
	}
	return n
}

func (p *parser) counts() (least, most int) {
	if !isDigit(p.at(0)) {
		p.fail("Illegal repetition")
	}
	least = p.number()
	most = least
	if p.accept(',') {
		if most = unbounded; p.peek() != '}' {
			most = p.number()
		}
	}
	if !p.accept('}') {
		p.fail("Unclosed counted closure")
	}
	if most < least || most > unbounded {
		p.fail("Illegal repetition range")
	}
	return least, most
}

func (p *parser) number() int {
	n := 0
	for isDigit(p.peek()) {
		n = min(n*10+int(p.next()-'0'), unbounded+1)
	}
	return n
}

func isDigit(c rune) bool  { return '0' <= c && c <= '9' }
func isLetter(c rune) bool { return c >= 0 && c <= unicode.MaxASCII && unicode.IsLetter(c) }

func (p *parser) group() *node {
	outer := p.flags
	n := p.groupHead()
	if n == nil {
		return nil
	}
	p.nest()
	n.kids = []*node{p.choice()}
	p.depth--
	if !p.accept(')') {
		p.fail("Unclosed group")
	}
	p.flags = outer
	if n.kind == nodeSequence {
		return n.kids[0]
	}
	return n
}

// groupHead reads what follows a parenthesis, and returns a node that lacks its content.
func (p *parser) groupHead() *node {
	switch {
	case !p.accept('?'):
		return p.capture()
	case p.accept('>'):
		return &node{kind: nodeAtomic}
	case p.peek() == '=' || p.peek() == '!':
		return &node{kind: nodeAhead, negated: p.next() == '!'}
	case !p.accept('<'):
		return p.flagGroup()
	case p.peek() == '=' || p.peek() == '!':
		return &node{kind: nodeBehind, negated: p.next() == '!'}
	}
	name, n := p.groupName(), p.capture()
	if p.re.names[name] != 0 {
		p.fail("Named capturing group <%s> is already defined", name)
	}
	if p.re.names == nil {
		p.re.names = map[string]int{}
	}
	p.re.names[name] = n.arg
	return n
}

func (p *parser) capture() *node {
	p.re.groups++
	return &node{kind: nodeCapture, arg: p.re.groups}
}

func (p *parser) groupName() string {
	if !isLetter(p.peek()) {
		p.fail("capturing group name does not start with a Latin letter")
	}
	var name []rune
	for isLetter(p.peek()) || isDigit(p.peek()) {
		name = append(name, p.next())
	}
	if !p.accept('>') {
		p.fail("named capturing group is missing trailing '>'")
	}
	return string(name)
}

func (p *parser) flagGroup() *node {
	for clearing := false; ; {
		c := p.next()
		switch bit := strings.IndexRune(flagLetters, c); {
		case c == ':':
			return sequence()
		case c == ')':
			return nil
		case c == '-' && !clearing:
			clearing = true
		case bit < 0:
			p.fail("Unknown inline modifier")
			return nil
		default:
			named := flags(1) << bit
			if named == unicodeClasses {
				named |= unicodeCase
			}
			if p.flags |= named; clearing {
				p.flags &^= named
			}
		}
	}
}
