package parse

import "strings"

func (p *parser) show(at At) Statement {
	show := &Show{At: at, Extended: p.accept("extended"), Sorted: p.accept("sorted")}
	switch p.expectAny("tables", "databases", "schemas", "views", "columns", "partitions", "tblproperties", "create",
		"table", "functions") {
	case "functions":
		return &ShowFunctions{At: at, Pattern: p.pattern()}
	case "databases", "schemas":
		show.Kind, show.Pattern = ShowDatabases, p.pattern()
	case "tables":
		show.Kind, show.Database, show.Pattern = ShowTables, p.inDatabase(), p.pattern()
		if p.at("where") {
			p.unsupported(p.here(), "SHOW TABLES WHERE")
		}
	case "views":
		show.Kind, show.Database, show.Pattern = ShowViews, p.inDatabase(), p.pattern()
	case "columns":
		p.expectAny("from", "in")
		show.Kind, show.Table = ShowColumns, p.tableName()
		if database := p.inDatabase(); database != "" {
			show.Table.Database = database
		}
		show.Pattern = p.pattern()
	case "partitions":
		p.showPartitions(show)
	case "tblproperties":
		show.Kind, show.Table = ShowProperties, p.tableName()
		if p.accept("(") {
			show.Pattern = new(p.string())
			p.expect(")")
		}
	case "create":
		if p.expectAny("table", "database", "schema") == "table" {
			show.Kind, show.Table = ShowCreateTable, p.tableName()
		} else {
			show.Kind, show.Database = ShowCreateDatabase, p.name()
		}
	case "table":
		p.expect("extended")
		show.Kind, show.Database = ShowTableExtended, p.inDatabase()
		if !p.at("like") {
			p.mismatched("LIKE")
		}
		show.Pattern, show.Partition = p.pattern(), p.partitionSpec()
	}
	return show
}

func (p *parser) showPartitions(show *Show) {
	show.Kind, show.Table, show.Partition = ShowPartitions, p.tableName(), p.partitionSpec()
	if p.accept("where") {
		show.Where = p.expr()
	}
	if p.clause("order", "by") {
		show.OrderBy = list(p, p.sortKey)
	}
	show.Limit = p.limit()
}

func (p *parser) inDatabase() string {
	if p.acceptAny("in", "from") == "" {
		return ""
	}
	return p.name()
}

// pattern parses [[LIKE] string | name].
func (p *parser) pattern() *string {
	like := p.accept("like")
	switch t := p.token(); {
	case isName(t):
		return new(p.name())
	case like || t.kind == stringToken:
		return new(p.string())
	}
	return nil
}

func (p *parser) describe(at At) Statement {
	// The words below may also be the name of a table, if nothing follows them.
	followed := func() bool { return p.peek(1).kind != endToken && p.peek(1).key != "." && p.peek(1).key != ";" }
	if followed() && p.acceptAny("database", "schema") != "" {
		return &DescribeDatabase{At: at, Extended: followed() && p.accept("extended"), Name: p.name()}
	}
	if followed() && p.accept("function") {
		return &DescribeFunction{At: at, Extended: p.accept("extended"), Name: p.functionName()}
	}
	d := &Describe{At: at, Formatted: followed() && p.accept("formatted"), Extended: followed() && p.accept("extended")}
	if d.Path = p.tablePath(); d.Path != nil {
		return d
	}
	d.Table, d.Partition = p.tableName(), p.partitionSpec()
	if isName(p.token()) {
		d.Column = []string{p.name()}
		for p.accept(".") {
			step := p.acceptAny("$elem$", "$key$", "$value$")
			if step == "" {
				step, _ = p.anyName()
			}
			d.Column = append(d.Column, step)
		}
	}
	return d
}

// functionName parses the name in DESCRIBE FUNCTION, which may be an operator or a string.
func (p *parser) functionName() string {
	switch t := p.token(); t.kind {
	case stringToken:
		return strings.ToLower(p.string())
	case symbolToken:
		p.advance()
		return p.source(t)
	}
	name, _ := p.anyName()
	if p.accept(".") {
		name += "." + p.name()
	}
	return name
}
