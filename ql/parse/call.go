package parse

import "strings"

func (p *parser) atCall() bool {
	if !isName(p.token()) {
		return false
	}
	return p.peek(1).key == "(" || p.peek(1).key == "." && isName(p.peek(2)) && p.peek(3).key == "("
}

// call parses a function call with what may follow it.
func (p *parser) call() *Call {
	c := call(p.here(), p.name())
	if p.accept(".") {
		c.Name += "." + p.name()
	}
	p.expect("(")
	switch {
	case c.Name == "extract" && p.peek(1).key == "from":
		p.extractArguments(c)
	case c.Name == "trim":
		p.trimArguments(c)
	case !p.at(")"):
		c.Distinct = p.acceptAny("distinct", "all") == "distinct"
		c.Args = list(p, p.exprOrStar)
		p.keywordArguments(c)
	}
	p.nullTreatment(c)
	p.expect(")")
	if p.accept("within", "group") {
		p.expect("(", "order", "by")
		c.WithinGroup = list(p, p.sortKey)
		p.expect(")")
	}
	p.nullTreatment(c)
	if p.at("filter", "(", "where") {
		p.unsupported(p.here(), "FILTER (WHERE ...)")
	}
	if p.accept("over") {
		c.Over = p.window()
	}
	return c
}

func (p *parser) nullTreatment(c *Call) {
	if p.accept("ignore", "nulls") {
		c.IgnoreNulls = true
	} else {
		p.accept("respect", "nulls")
	}
}

// dateField parses a field of extract or floor.
func (p *parser) dateField(others ...string) string {
	if unit := timeUnit(p.token()); unit != "" {
		p.advance()
		return unit
	}
	return strings.TrimSuffix(p.expectAny(append(others, "quarter", "week", "weeks")...), "s")
}

func (p *parser) extractArguments(c *Call) {
	if c.Name = p.dateField("dayofweek"); c.Name == "week" {
		c.Name = "weekofyear"
	}
	p.expect("from")
	c.Args = []Expr{p.expr()}
}

// trimArguments parses both trim(s, ...) and trim([LEADING | TRAILING | BOTH] [characters] FROM s).
func (p *parser) trimArguments(c *Call) {
	side := ""
	if next := p.peek(1).key; next != ")" && next != "," {
		side = p.acceptAny("leading", "trailing", "both")
	}
	if !p.at("from") && !p.at(")") {
		c.Args = list(p, p.expr)
	}
	if side == "" && !p.at("from") {
		return
	}
	p.expect("from")
	c.Args = append([]Expr{p.expr()}, c.Args...)
	switch side {
	case "leading":
		c.Name = "ltrim"
	case "trailing":
		c.Name = "rtrim"
	}
}

// keywordArguments parses the tails of substring(s FROM a FOR b) and floor(t TO unit).
func (p *parser) keywordArguments(c *Call) {
	switch {
	case len(c.Args) != 1:
	case (c.Name == "substring" || c.Name == "substr") && p.accept("from"):
		c.Args = append(c.Args, p.expr())
		if p.accept("for") {
			c.Args = append(c.Args, p.expr())
		}
	case c.Name == "floor" && p.accept("to"):
		c.Name = "floor_" + p.dateField()
	}
}

// exprOrStar parses a select item's expression or an argument.
func (p *parser) exprOrStar() Expr {
	qualifiers := 0
	for qualifiers < 2 && isName(p.peek(2*qualifiers)) && p.peek(2*qualifiers+1).key == "." {
		qualifiers++
	}
	if p.peek(2*qualifiers).key != "*" {
		return p.expr()
	}
	star := &Star{At: p.here()}
	for range qualifiers {
		star.Database, star.Table = star.Table, p.name()
		p.expect(".")
	}
	p.expect("*")
	return star
}

func (p *parser) window() *Window {
	w := &Window{At: p.here()}
	if !p.accept("(") {
		w.Base = p.name()
		return w
	}
	if isName(p.token()) && !p.atClause() && !p.at("rows") && !p.at("range") {
		w.Base = p.name()
	}
	if p.clause("cluster", "by") {
		w.PartitionBy = keyList(p, p.expr)
		for _, key := range w.PartitionBy {
			w.OrderBy = append(w.OrderBy, SortKey{Expr: key})
		}
	} else {
		if p.clause("partition", "by") || p.clause("distribute", "by") {
			w.PartitionBy = keyList(p, p.expr)
		}
		if p.clause("order", "by") || p.clause("sort", "by") {
			w.OrderBy = keyList(p, p.sortKey)
		}
	}
	if p.at("rows") || p.at("range") {
		w.Frame = p.frame()
	}
	p.expect(")")
	return w
}

func (p *parser) frame() *Frame {
	f := &Frame{At: p.here(), Range: p.expectAny("rows", "range") == "range", End: Bound{Kind: CurrentRow}}
	between := p.accept("between")
	f.Start = p.bound()
	if between {
		p.expect("and")
		f.End = p.bound()
	}
	return f
}

func (p *parser) bound() Bound {
	if p.clause("current", "row") {
		return Bound{Kind: CurrentRow}
	}
	before, after := Bound{Kind: UnboundedPreceding}, Bound{Kind: UnboundedFollowing}
	if !p.accept("unbounded") {
		offset := p.count()
		before, after = Bound{Preceding, offset}, Bound{Following, offset}
	}
	if p.expectAny("preceding", "following") == "preceding" {
		return before
	}
	return after
}

func (p *parser) sortKey() SortKey {
	key := SortKey{Expr: p.expr(), Desc: p.acceptAny("asc", "desc") == "desc"}
	if p.accept("nulls") {
		key.Nulls = NullsLast
		if p.expectAny("first", "last") == "first" {
			key.Nulls = NullsFirst
		}
	}
	return key
}

// keyList parses the keys after BY, which may all be inside one pair of parentheses.
func keyList[T any](p *parser, key func() T) []T {
	if !p.at("(") || p.token().opensQuery {
		return list(p, key)
	}
	after := p.afterParentheses()
	switch after.key {
	case ",", ".", "[", "not", "asc", "desc", "nulls":
		return list(p, key)
	}
	if precedenceAt(after, after) != noPrecedence {
		return list(p, key)
	}
	return parenthesized(p, key)
}
