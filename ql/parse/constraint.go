package parse

import "strings"

func (p *parser) columnsAndConstraints() (columns []ColumnDef, constraints []Constraint) {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if p.atTableConstraint() {
			constraints = append(constraints, p.tableConstraint())
		} else {
			columns = append(columns, p.constrainedColumn(&constraints))
		}
	}
	p.expect(")")
	return columns, constraints
}

func (p *parser) atTableConstraint() bool {
	n := 0
	if p.at("constraint") && isName(p.peek(1)) {
		n = 2
	}
	switch next := p.peek(n + 1).key; p.peek(n).key {
	case "primary", "foreign":
		return next == "key"
	case "unique", "check":
		return next == "("
	}
	return false
}

// constraintName parses [CONSTRAINT name].
func (p *parser) constraintName() Constraint {
	c := Constraint{At: p.here()}
	if p.accept("constraint") {
		c.Name = p.name()
	}
	return c
}

func (p *parser) tableConstraint() Constraint {
	c := p.constraintName()
	switch p.expectAny("primary", "foreign", "unique", "check") {
	case "primary":
		p.expect("key")
		c.Kind, c.Columns = PrimaryKey, p.names()
	case "foreign":
		p.expect("key")
		c.Columns = p.names()
		p.expect("references")
		p.references(&c)
	case "unique":
		c.Kind, c.Columns = Unique, p.names()
	case "check":
		p.constraintExpr(&c, Check)
	}
	p.constraintOptions(&c)
	return c
}

// constrainedColumn parses a column, and appends its constraints to constraints.
func (p *parser) constrainedColumn(constraints *[]Constraint) ColumnDef {
	column := p.column()
	for {
		c := p.constraintName()
		c.Columns = []string{column.Name}
		switch {
		case p.clause("primary", "key"):
			c.Kind = PrimaryKey
		case p.accept("unique"):
			c.Kind = Unique
		case p.clause("not", "null"):
			c.Kind = NotNull
		case p.accept("references"):
			p.references(&c)
		case p.accept("default"):
			p.constraintExpr(&c, Default)
		case p.accept("check"):
			p.constraintExpr(&c, Check)
		case c.Name != "":
			p.unrecognized("column constraint")
		default:
			if column.Comment == "" {
				column.Comment = p.comment()
			}
			return column
		}
		p.constraintOptions(&c)
		*constraints = append(*constraints, c)
	}
}

func (p *parser) references(c *Constraint) {
	c.Kind, c.References, c.RefColumns = ForeignKey, p.tableName(), p.names()
}

func (p *parser) constraintExpr(c *Constraint, kind ConstraintKind) {
	first := p.i
	c.Kind, c.Expr = kind, p.expr()
	c.Text = p.portableSource(first)
}

func (p *parser) constraintOptions(c *Constraint) {
	c.Enabled = !p.accept("not", "enforced") && p.acceptAny("enable", "enforced", "disable") != "disable"
	c.Validate = p.acceptAny("validate", "novalidate") == "validate"
	c.Rely = p.acceptAny("rely", "norely") == "rely"
}

// portableSource is sourceFrom with names in double quotes put in backticks, so that text which is
// stored in the catalog reads the same under any setting.
func (p *parser) portableSource(first int) string {
	source, base := p.sourceFrom(first), p.tokens[first].start
	var text strings.Builder
	copied := int32(0)
	for _, t := range p.tokens[first:p.i] {
		if t.kind == quotedToken && p.src[t.start] == '"' {
			text.WriteString(source[copied : t.start-base])
			text.WriteString("`" + strings.ReplaceAll(p.src[t.start+1:t.end-1], "`", "``") + "`")
			copied = t.end - base
		}
	}
	return text.String() + source[copied:]
}
