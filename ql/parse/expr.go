package parse

// The precedences of operators, from loosest to tightest, as in Hive 4.
const (
	noPrecedence = iota
	orPrecedence
	andPrecedence
	notPrecedence
	isPrecedence
	equalPrecedence
	comparePrecedence
	bitOrPrecedence
	bitAndPrecedence
	concatPrecedence
	addPrecedence
	multiplyPrecedence
	xorPrecedence
	signPrecedence
)

// precedenceAt returns the precedence of the operator that starts at t, when it follows an operand.
func precedenceAt(t, next *token) int {
	switch t.key {
	case "or":
		return orPrecedence
	case "and":
		return andPrecedence
	case "is":
		return isPrecedence
	case "=", "<>", "<=>":
		return equalPrecedence
	case "<", "<=", ">", ">=", "like", "rlike", "regexp", "in", "between":
		return comparePrecedence
	case "not":
		switch next.key {
		case "like", "rlike", "regexp", "in", "between":
			return comparePrecedence
		}
	case "|":
		return bitOrPrecedence
	case "&":
		return bitAndPrecedence
	case "||":
		return concatPrecedence
	case "+", "-":
		return addPrecedence
	case "*", "/", "%", "div":
		return multiplyPrecedence
	case "^":
		return xorPrecedence
	}
	return noPrecedence
}

func (p *parser) precedence() int {
	if p.token().key == "is" && (p.at("is", "distinct") || p.at("is", "not", "distinct")) {
		return equalPrecedence
	}
	return precedenceAt(p.token(), p.peek(1))
}

func call(at At, name string, args ...Expr) *Call { return &Call{At: at, Name: name, Args: args} }

func (p *parser) expr() Expr { return p.operators(orPrecedence) }

// operators parses an expression whose operators have at least the given precedence.
func (p *parser) operators(least int) Expr {
	defer p.leave(p.enter())
	x := p.prefixed(least)
	for precedence := p.precedence(); precedence >= least; precedence = p.precedence() {
		x = p.infix(x, precedence)
		p.grow()
	}
	return x
}

func (p *parser) prefixed(least int) Expr {
	var name string
	at, operand := p.here(), signPrecedence
	switch key := p.token().key; {
	case key == "not" && least <= notPrecedence:
		name, operand = "not", notPrecedence
	case key == "-":
		name = "negative"
	case key == "+":
		name = "positive"
	case key == "~":
		name = "~"
	default:
		return p.suffixed(p.operand())
	}
	p.advance()
	return call(at, name, p.operators(operand))
}

// suffixed parses the subscripts and fields that follow x.
func (p *parser) suffixed(x Expr) Expr {
	for {
		switch at := p.here(); {
		case p.accept("["):
			x = &Index{At: at, X: x, Index: p.expr()}
			p.expect("]")
		case p.accept("."):
			field := &Field{At: At{x.Position()}, X: x}
			field.Name, field.Quoted = p.anyName()
			x = field
		default:
			return x
		}
		p.grow()
	}
}

// infix parses the operator that follows x, with its other operands.
func (p *parser) infix(x Expr, precedence int) Expr {
	at, op := p.here(), p.token().key
	p.advance()
	switch op {
	case "and", "or", "||":
		chain := call(at, op, x, p.operators(precedence+1))
		for p.accept(op) {
			chain.Args = append(chain.Args, p.operators(precedence+1))
		}
		if op == "||" {
			chain.Name = "concat"
		}
		return chain
	case "not":
		return call(at, "not", p.infix(x, precedence))
	case "is":
		return p.is(at, x)
	case "in":
		if p.token().opensQuery {
			return &Quantified{At: at, X: x, Op: "=", Query: p.subquery()}
		}
		return call(at, "in", append([]Expr{x}, parenthesized(p, p.expr)...)...)
	case "between":
		low := p.operators(precedence + 1)
		p.expect("and")
		return call(at, "between", x, low, p.operators(precedence+1))
	case "like":
		if p.at("any", "(") || p.at("all", "(") {
			name := "like" + p.acceptAny("any", "all")
			return call(at, name, append([]Expr{x}, parenthesized(p, p.expr)...)...)
		}
	case "regexp":
		op = "rlike"
	case "=", "<>", "<", "<=", ">", ">=":
		if p.peek(1).opensQuery {
			if quantifier := p.acceptAny("any", "some", "all"); quantifier != "" {
				return &Quantified{At: at, X: x, Op: op, All: quantifier == "all", Query: p.subquery()}
			}
		}
	}
	return call(at, op, x, p.operators(precedence+1))
}

// is parses what follows IS.
func (p *parser) is(at At, x Expr) Expr {
	negated := p.accept("not")
	what := p.expectAny("null", "true", "false", "unknown", "distinct")
	switch what {
	case "distinct":
		p.expect("from")
		same := call(at, "<=>", x, p.operators(equalPrecedence+1))
		if negated {
			return same
		}
		return call(at, "not", same)
	case "unknown":
		what = "null"
	}
	if negated {
		return call(at, "isnot"+what, x)
	}
	return call(at, "is"+what, x)
}

func (p *parser) operand() Expr {
	at, t := p.here(), p.token()
	if lit := p.literal(); lit != nil {
		return p.maybeInterval(lit)
	}
	switch {
	case t.opensQuery:
		return &Subquery{At: at, Query: p.subquery()}
	case t.key == "(":
		items := parenthesized(p, p.expr)
		if len(items) > 1 {
			return call(at, "struct", items...)
		}
		return p.maybeInterval(items[0])
	case p.accept("case"):
		return p.caseExpr(at)
	case p.accept("cast"):
		return p.cast(at)
	case p.accept("exists"):
		return &Exists{At: at, Query: p.subquery()}
	case p.atInterval():
		return p.interval()
	case p.atCall():
		return p.call()
	case t.key == "current_date", t.key == "current_timestamp":
		p.advance()
		return call(at, t.key)
	case isName(t):
		ident := &Ident{At: at}
		ident.Name, ident.Quoted = p.anyName()
		return ident
	}
	p.unrecognized("expression specification")
	return &Literal{}
}

func (p *parser) caseExpr(at At) Expr {
	c := &Case{At: at}
	if !p.at("when") {
		c.Operand = p.expr()
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		cond := p.expr()
		p.expect("then")
		c.Whens = append(c.Whens, When{Cond: cond, Result: p.expr()})
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end")
	return c
}

func (p *parser) cast(at At) Expr {
	p.expect("(")
	c := &Cast{At: at, X: p.expr()}
	p.expect("as")
	c.Type = p.dataType()
	if p.accept("format") {
		c.Format = &Literal{At: p.here(), Kind: StringLiteral, Text: p.string()}
	}
	p.expect(")")
	return c
}

// timeUnit returns the singular of a unit of intervals, or "".
func timeUnit(t *token) string {
	switch t.key {
	case "year", "month", "day", "hour", "minute", "second":
		return t.key
	case "years", "months", "days", "hours", "minutes", "seconds":
		return t.key[:len(t.key)-1]
	}
	return ""
}

// atInterval tells the keyword INTERVAL from a column of that name.
func (p *parser) atInterval() bool {
	next := p.peek(1)
	return p.at("interval") && (next.kind == stringToken || next.kind == numberToken || next.key == "(" || next.key == "?")
}

func (p *parser) interval() Expr {
	interval := &Interval{At: p.here()}
	p.expect("interval")
	if p.accept("(") {
		interval.Value = p.expr()
		p.expect(")")
	} else {
		interval.Value = p.signedLiteral()
	}
	interval.Unit = p.intervalUnit()
	return interval
}

// maybeInterval makes an interval of a number or string that a unit follows, as in + 30 days.
func (p *parser) maybeInterval(x Expr) Expr {
	lit, ok := x.(*Literal)
	if !ok || timeUnit(p.token()) == "" {
		return x
	}
	if lit.Kind != StringLiteral && lit.Kind != IntegerLiteral && lit.Kind != DecimalLiteral {
		return x
	}
	return &Interval{At: lit.At, Value: lit, Unit: p.intervalUnit()}
}

func (p *parser) intervalUnit() string {
	unit := timeUnit(p.token())
	if unit == "" {
		p.unrecognized("interval qualifier")
	}
	p.advance()
	if !p.at("to") || unit != "year" && unit != "day" {
		return unit
	}
	p.advance()
	unit += " to " + timeUnit(p.token())
	if unit != "year to month" && unit != "day to second" {
		p.unrecognized("interval qualifier")
	}
	p.advance()
	return unit
}
