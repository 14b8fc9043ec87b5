package parse

import (
	"strings"

	"hq/internal/fault"
)

// isReserved reports whether a word needs backticks to be a name. Hive 4 reserves more, such as
// date, user and timestamp, but older versions did not, and scripts use them.
func isReserved(word string) bool {
	switch word {
	case "all", "and", "as", "between", "by", "case", "cast", "create", "cross", "distinct", "div", "else", "end",
		"exists", "false", "from", "full", "group", "having", "in", "inner", "insert", "intersect", "into",
		"is", "join", "lateral", "left", "like", "not", "null", "on", "or", "order", "outer", "over",
		"partition", "regexp", "right", "rlike", "select", "table", "tablesample", "then", "transform", "true",
		"union", "using", "when", "where", "window", "with":
		return true
	}
	return false
}

var keywordsAfterAlias = [...]string{
	"from", "where", "group", "having", "order", "limit", "join", "left", "right", "inner", "full", "cross",
	"lateral", "union", "select", "insert", "distribute", "cluster", "sort", "between", "like", "and",
}

func isName(t *token) bool {
	return t.kind == quotedToken || t.kind == wordToken && !isReserved(t.key)
}

// name parses an identifier.
func (p *parser) name() string {
	if !isName(p.token()) {
		p.mismatched("Identifier")
		return ""
	}
	name, _ := p.anyName()
	return name
}

// anyName parses an identifier where even a reserved word can be nothing else, as after a dot.
func (p *parser) anyName() (name, quoted string) {
	switch t := p.token(); {
	case t.kind == wordToken:
		name = t.key
	case t.kind == quotedToken && t.end-t.start > 2:
		quoted = strings.ReplaceAll(p.src[t.start+1:t.end-1], "``", "`")
		name = strings.ToLower(quoted)
	default:
		p.mismatched("Identifier")
	}
	p.advance()
	return name, quoted
}

func (p *parser) names() []string { return parenthesized(p, p.name) }

// optionalNames parses a list of names if a parenthesis that does not hold a query is next.
func (p *parser) optionalNames() []string {
	if !p.at("(") || p.token().opensQuery {
		return nil
	}
	return p.names()
}

// tableName parses [database.]name, which may also be inside one pair of backticks.
func (p *parser) tableName() TableName {
	n := TableName{At: p.here(), Name: p.name()}
	if p.accept(".") {
		n.Database = n.Name
		n.Name, _ = p.anyName()
	} else if database, name, ok := strings.Cut(n.Name, "."); ok {
		if database == "" || name == "" {
			p.fail(fault.Semantic, n.At, "Invalid table name %s", n.Name)
		}
		n.Database, n.Name = database, name
	}
	return n
}

// alias parses [[AS] name].
func (p *parser) alias() string {
	if p.accept("as") {
		return p.name()
	}
	if !isName(p.token()) || p.atClause() {
		return ""
	}
	p.afterAlias = p.i + 1
	return p.name()
}

// atClause reports whether a word that is not reserved starts a clause here, and so is no alias.
func (p *parser) atClause() bool {
	next := p.peek(1)
	switch p.token().key {
	case "sort", "cluster", "distribute":
		return next.key == "by"
	case "anti", "semi":
		return next.key == "join"
	case "natural":
		return next.key == "join" || next.key == "inner" || next.key == "left" || next.key == "right" || next.key == "full"
	case "limit":
		return next.kind == numberToken || next.key == "-" || next.key == "?"
	case "except", "minus":
		return next.key == "select" || next.key == "all" || next.key == "distinct" || next.key == "values" || next.key == "("
	case "qualify", "map", "reduce", "for":
		return next.kind != endToken && next.key != "," && next.key != ")" && next.key != "from"
	case "recordwriter":
		return next.kind == stringToken
	case "row":
		return next.key == "format"
	}
	return false
}
