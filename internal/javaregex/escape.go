package javaregex

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	switch c := p.nextRaw(); c {
	case 'A':
		return assertion(textStart)
	case 'z':
		return assertion(textEnd)
	case 'Z':
		return p.lineAssertion(lastLineEnd, unixLastLineEnd, lastLineEnd, unixLastLineEnd)
	case 'b':
		return assertion(wordEdge)
	case 'B':
		return assertion(notWordEdge)
	case 'G':
		return assertion(lastMatchEnd)
	case 'R':
		crlf := sequence(oneOf(ranges('\r', '\r')), oneOf(ranges('\n', '\n')))
		return &node{kind: nodeChoice, kids: []*node{crlf, oneOf(shorthand('v', 0))}}
	case 'k':
		if !p.accept('<') {
			p.fail(`\k is not followed by '<' for named capturing group`)
		}
		name := p.groupName()
		if p.re.names[name] == 0 {
			p.fail("named capturing group <%s> does not exist", name)
		}
		return p.backReference(p.re.names[name])
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		group := int(c - '0')
		for isDigit(p.peek()) && group*10+int(p.peek()-'0') <= p.re.groups {
			group = group*10 + int(p.next()-'0')
		}
		return p.backReference(group)
	default:
		if set, ok := p.setEscape(c); ok {
			return oneOf(set)
		}
		c = p.charEscape(c)
		return oneOf(ranges(c, c).folded(p.flags))
	}
}

func (p *parser) backReference(group int) *node {
	p.re.refers = true
	return &node{kind: nodeBackReference, arg: group, fold: p.flags}
}

// setEscape reads the escape that starts with c if it stands for a set.
func (p *parser) setEscape(c rune) (set runeSet, ok bool) {
	switch c {
	case 'd', 's', 'w', 'h', 'v', 'D', 'S', 'W', 'H', 'V':
		set = shorthand(unicode.ToLower(c), p.flags)
	case 'p', 'P':
		name := p.propertyName()
		if set = property(name, p.flags); set == nil {
			p.fail("Unknown or unsupported character property name {%s}", name)
		}
	default:
		return nil, false
	}
	if unicode.IsUpper(c) {
		set = set.complement()
	}
	return set, true
}

func (p *parser) propertyName() string {
	if !p.accept('{') {
		return string(p.next())
	}
	var name []rune
	for !p.accept('}') {
		if p.peek() == end {
			p.fail("Unclosed character family")
			break
		}
		name = append(name, p.next())
	}
	return string(name)
}

// charEscape reads the escape that starts with c and stands for one character.
func (p *parser) charEscape(c rune) rune {
	if i := strings.IndexRune("aefnrt", c); i >= 0 {
		return rune("\a\x1b\f\n\r\t"[i])
	}
	switch {
	case c == '0' && p.at(0) <= '3':
		return p.digits(8, 1, 3)
	case c == '0':
		return p.digits(8, 1, 2)
	case c == 'c' && p.at(0) != end:
		return p.nextRaw() ^ 64
	case c == 'u':
		return p.utf16Escape()
	case c == 'x' && p.accept('{'):
		if c = p.digits(16, 1, unbounded); !p.accept('}') {
			p.fail("Unclosed hexadecimal escape sequence")
		}
	case c == 'x':
		return p.digits(16, 2, 2)
	case c == end:
		p.fail("Unescaped trailing backslash")
		return 0
	case isLetter(c) || isDigit(c):
		p.fail(`Illegal/unsupported escape sequence \%c`, c)
	}
	return c
}

func (p *parser) utf16Escape() rune {
	c := p.digits(16, 4, 4)
	if utf16.IsSurrogate(c) && p.at(0) == '\\' && p.at(1) == 'u' {
		second := p.pos
		p.pos += 2
		if joined := utf16.DecodeRune(c, p.digits(16, 4, 4)); joined != unicode.ReplacementChar {
			return joined
		}
		p.pos = second
	}
	return c
}

// digits reads the number of a character.
func (p *parser) digits(base, fewest, most int) rune {
	value, count := 0, 0
	for ; count < most && value <= unicode.MaxRune; count++ {
		digit := strings.IndexRune("0123456789abcdef"[:base], unicode.ToLower(p.at(0)))
		if digit < 0 {
			break
		}
		value = value*base + digit
		p.pos++
	}
	if count < fewest || value > unicode.MaxRune {
		p.fail("Illegal numeric escape sequence")
		return 0
	}
	return rune(value)
}

// class reads what follows an opening bracket. Unions bind tighter than &&, and ^ negates it all.
func (p *parser) class() runeSet {
	p.nest()
	negated := p.at(0) == '^'
	if negated {
		p.pos++
	}
	var excluded, members runeSet // by the operands of && so far; of this operand
	for first, empty := true, true; ; first = false {
		closing := !first && p.accept(']')
		if p.peek() == end && !closing {
			p.fail("Unclosed character class")
			return nil
		}
		if !closing && (p.peek() != '&' || p.at(1) != '&') {
			members, empty = append(members, p.classItem()...), false
			continue
		}
		if !empty {
			excluded = union(excluded, union(members).complement())
		}
		if closing {
			break
		}
		members, empty = nil, true
		p.pos += 2
	}
	p.depth--
	if negated {
		return excluded
	}
	return excluded.complement()
}

func (p *parser) classItem() runeSet {
	lo := p.next()
	switch lo {
	case '[':
		return p.class()
	case '\\':
		c := p.nextRaw()
		if set, ok := p.setEscape(c); ok {
			return set
		}
		lo = p.charEscape(c)
	}
	hi := lo
	if p.peek() == '-' && p.at(1) != '[' && p.at(1) != ']' {
		p.pos++
		if hi = p.next(); hi == '\\' {
			hi = p.charEscape(p.nextRaw())
		}
		if hi < lo {
			p.fail("Illegal character range")
			return nil
		}
	}
	return ranges(lo, hi).folded(p.flags)
}
