package parse

import (
	"slices"
	"strconv"

	"hq/internal/fault"
)

// parameter parses a ?, and returns the next of the statement's parameters.
func (p *parser) parameter() *Literal {
	at := p.here()
	if p.used == len(p.parameters) {
		p.fail(fault.Semantic, at, "the parameter marker has no value: the statement was given %d", len(p.parameters))
		return &Literal{}
	}
	lit := p.parameters[p.used]
	lit.At = at
	p.used++
	p.advance()
	return &lit
}

// countParameter parses a ? where only a whole number that is not negative is allowed.
func (p *parser) countParameter() int64 {
	lit := p.parameter()
	n, err := strconv.ParseInt(lit.Text, 10, 64)
	if lit.Kind != IntegerLiteral || err != nil || n < 0 {
		p.fail(fault.Semantic, lit.At, "this parameter must be a whole number that is not negative")
	}
	return n
}

// refuseParameters fails if there is a ? among the tokens from first on, which are stored as text.
func (p *parser) refuseParameters(first int) {
	if at := slices.IndexFunc(p.tokens[first:p.i], func(t token) bool { return t.key == "?" }); at >= 0 {
		p.unsupported(At{p.tokens[first+at].pos()}, "A parameter marker in a view or a constraint")
	}
}
