package xpath

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxPathBytes is the length of the longest path.
const maxPathBytes = 1 << 16

// A parser compiles XPath 1.0. After its first mistake it reads nothing.
type parser struct {
	rest    string
	depth   int
	invalid bool
	err     error // for a path that is valid, but beyond hq
}

// compile returns nil for a path that is not valid, which UDFXPathUtil takes to select nothing.
func compile(path string) (expression, error) {
	if len(path) > maxPathBytes {
		return nil, fmt.Errorf("the path is over %d bytes long", maxPathBytes)
	}
	p := parser{rest: path}
	whole := p.expression()
	if p.invalid || p.peek() != 0 {
		return nil, p.err
	}
	return whole, nil
}

func (p *parser) require(holds bool) {
	if !holds {
		p.invalid, p.rest = true, ""
	}
}

func (p *parser) refuse(format string, args ...any) {
	p.err = fmt.Errorf(format, args...)
	p.require(false)
}

// peek passes white space, and returns the next byte, or zero.
func (p *parser) peek() byte {
	if p.rest = strings.TrimLeft(p.rest, spaces); p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) accept(token string) bool {
	p.peek()
	rest, found := strings.CutPrefix(p.rest, token)
	if found && !(startsName(token[0]) && rest != "" && startsName(rest[0])) {
		p.rest = rest
		return true
	}
	return false
}

// name reads a name without a colon, or nothing.
func (p *parser) name() (name string) {
	size := 0
	for started := startsName(p.peek()); started && size < len(p.rest) && continuesName(p.rest[size]); {
		size++
	}
	name, p.rest = p.rest[:size], p.rest[size:]
	return name
}

func (p *parser) expression() expression {
	if p.depth++; p.depth > maxDepth {
		p.refuse("the path is nested over %d deep", maxDepth)
		return nil
	}
	defer func() { p.depth-- }()
	return p.operation([][]string{{"or"}, {"and"}, {"=", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "div", "mod"}})
}

// operation reads operands joined by operators, which are listed from the loosest to the tightest.
func (p *parser) operation(levels [][]string) expression {
	if len(levels) == 0 {
		return p.unary()
	}
	left := p.operation(levels[1:])
	for {
		i := slices.IndexFunc(levels[0], p.accept)
		if i < 0 {
			return left
		}
		left = binary(levels[0][i], left, p.operation(levels[1:]))
	}
}

func binary(operator string, left, right expression) expression {
	var arithmetic func(x, y float64) float64
	switch operator {
	case "or":
		return func(e *evaluator, f focus) value { return ofBoolean(left(e, f).truth() || right(e, f).truth()) }
	case "and":
		return func(e *evaluator, f focus) value { return ofBoolean(left(e, f).truth() && right(e, f).truth()) }
	case "|":
		return func(e *evaluator, f focus) value {
			a, b := e.nodesOf(left(e, f)), e.nodesOf(right(e, f))
			e.sets = append(append(e.sets, a...), b...)
			return e.setFrom(len(e.sets) - len(a) - len(b))
		}
	case "+":
		arithmetic = func(x, y float64) float64 { return x + y }
	case "-":
		arithmetic = func(x, y float64) float64 { return x - y }
	case "*":
		arithmetic = func(x, y float64) float64 { return x * y }
	case "div":
		arithmetic = func(x, y float64) float64 { return x / y }
	case "mod":
		arithmetic = math.Mod
	default:
		return func(e *evaluator, f focus) value { return ofBoolean(e.compare(operator, left(e, f), right(e, f))) }
	}
	return func(e *evaluator, f focus) value {
		return ofNumber(arithmetic(e.number(left(e, f)), e.number(right(e, f))))
	}
}

func constant(v value) expression { return func(*evaluator, focus) value { return v } }

func (p *parser) unary() expression {
	sign, signed := 1.0, false
	for p.accept("-") {
		sign, signed = -sign, true
	}
	operand := p.path()
	for p.accept("|") {
		operand = binary("|", operand, p.path())
	}
	if signed {
		return binary("*", constant(ofNumber(sign)), operand)
	}
	return operand
}

func only(e *evaluator, n int32) value {
	e.sets = append(e.sets, n)
	return value{nodes: e.sets[len(e.sets)-1:]}
}

func contextNode(e *evaluator, f focus) value { return only(e, f.node) }

func (p *parser) path() expression {
	var steps []step
	start := p.primary()
	switch {
	case start != nil:
		start = filtered(start, p.predicates())
	case p.peek() == '/':
		start = func(e *evaluator, _ focus) value { return only(e, 0) }
		if after := (parser{rest: p.rest[1:]}); !startsName(after.peek()) && !strings.ContainsRune("/.@*", rune(after.peek())) {
			p.rest = after.rest
		}
	default:
		start, steps = contextNode, []step{p.step()}
	}
	for p.peek() == '/' {
		if p.accept("//") {
			steps = append(steps, anyNodeOn("descendant-or-self"))
		} else {
			p.accept("/")
		}
		steps = append(steps, p.step())
	}
	return func(e *evaluator, f focus) value {
		v := start(e, f)
		for i := range steps {
			v = steps[i].apply(e, e.nodesOf(v))
		}
		return v
	}
}

func filtered(source expression, predicates []expression) expression {
	if len(predicates) == 0 {
		return source
	}
	return func(e *evaluator, f focus) value {
		nodes := e.nodesOf(source(e, f))
		start := len(e.sets)
		e.sets = append(e.sets, nodes...)
		e.filter(start, predicates)
		return e.setFrom(start)
	}
}

// primary returns nil if what follows is a location path.
func (p *parser) primary() expression {
	c := p.peek()
	numeral := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, ".0123456789"))]
	switch {
	case c == '"' || c == '\'':
		return constant(ofText([]byte(p.literal())))
	case strings.Trim(numeral, ".") != "":
		x, err := strconv.ParseFloat(numeral, 64)
		p.rest = p.rest[len(numeral):]
		p.require(err == nil)
		return constant(ofNumber(x))
	case p.accept("("):
		inner := p.expression()
		p.require(p.accept(")"))
		return inner
	}
	start := p.rest
	if name := p.name(); name != "" && !isNodeType(name) && p.accept("(") {
		return p.call(name)
	}
	p.rest = start
	return nil
}

func (p *parser) literal() string {
	content, rest, closed := strings.Cut(p.rest[1:], p.rest[:1])
	p.rest = rest
	p.require(closed)
	return content
}

func (p *parser) predicates() (all []expression) {
	for p.accept("[") {
		all = append(all, p.expression())
		p.require(p.accept("]"))
	}
	return all
}

func anyNodeOn(name string) step {
	a, _ := axisNamed(name)
	return step{axis: a, anyKind: true}
}

func isNodeType(name string) bool {
	return name == "node" || name == "text" || name == "comment" || name == "processing-instruction"
}

func (p *parser) step() step {
	axisName, start := "child", p.rest
	switch {
	case p.accept(".."):
		return anyNodeOn("parent")
	case p.accept("."):
		return anyNodeOn("self")
	case p.accept("@"):
		axisName = "attribute"
	default:
		if name := p.name(); p.accept("::") {
			axisName = name
		} else {
			p.rest = start
		}
	}
	if axisName == "namespace" {
		p.refuse("the namespace axis is not supported")
	}
	a, known := axisNamed(axisName)
	p.require(known)
	s := step{axis: a, kind: element}
	if axisName == "attribute" {
		s.kind = attribute
	}
	p.nodeTest(&s)
	s.predicates = p.predicates()
	return s
}

func (p *parser) nodeTest(s *step) {
	if p.accept("*") {
		return
	}
	s.name = p.name()
	p.require(s.name != "")
	if p.accept(":") {
		p.require(p.accept("*") || p.name() != "")
		s.name = ":" // no prefix is bound to a namespace, so this matches nothing
		return
	}
	if !isNodeType(s.name) || !p.accept("(") {
		return
	}
	s.kind = map[string]nodeKind{"text": textNode, "comment": comment, "processing-instruction": instruction}[s.name]
	s.anyKind, s.name = s.name == "node", ""
	if c := p.peek(); s.kind == instruction && (c == '"' || c == '\'') {
		s.name = p.literal()
	}
	p.require(p.accept(")"))
}

func (p *parser) call(name string) expression {
	var args []expression
	for !p.invalid && !p.accept(")") {
		p.require(len(args) == 0 || p.accept(","))
		args = append(args, p.expression())
	}
	f, known := library()[name]
	if name == "id" || name == "lang" {
		p.refuse("the function %s() is not supported", name)
	}
	if len(args) == 0 && f.least == 0 && f.most == 1 {
		args = append(args, contextNode)
	}
	p.require(known && f.least <= len(args) && len(args) <= f.most)
	return func(e *evaluator, at focus) value {
		start := len(e.args)
		for _, arg := range args {
			v := arg(e, at)
			e.args = append(e.args, v)
		}
		values := e.args[start:]
		e.args = e.args[:start]
		return f.apply(e, at, values)
	}
}
