package parse

import (
	"math"

	"hq/internal/fault"
)

func (p *parser) create(at At) Statement {
	switch {
	case p.acceptAny("database", "schema") != "":
		return p.createDatabase(at)
	case p.clause("or", "replace", "view"):
		return p.createView(&CreateView{At: at, OrReplace: true})
	case p.accept("view"):
		return p.createView(&CreateView{At: at})
	case p.accept("function"):
		return p.createFunction(at, false)
	case p.accept("temporary", "function"):
		return p.createFunction(at, true)
	case p.accept("temporary", "macro"):
		return p.createMacro(at)
	}
	return p.createTable(at)
}

func (p *parser) createDatabase(at At) Statement {
	c := &CreateDatabase{At: at, IfNotExists: p.ifNotExists(), Name: p.name(), Comment: p.comment(), Location: p.location()}
	if p.accept("managedlocation") {
		c.ManagedLocation = p.path()
	}
	if p.clause("with", "dbproperties") {
		c.Properties = p.properties()
	}
	return c
}

func (p *parser) createView(v *CreateView) Statement {
	v.IfNotExists, v.Name = p.ifNotExists(), p.tableName()
	if v.OrReplace && v.IfNotExists {
		p.fail(fault.Semantic, v.At, "Can't combine IF NOT EXISTS and OR REPLACE")
	}
	if p.at("(") {
		v.Columns = parenthesized(p, func() ColumnDef { return ColumnDef{At: p.here(), Name: p.name(), Comment: p.comment()} })
	}
	v.Comment = p.comment()
	if p.at("partitioned") {
		p.unsupported(p.here(), "A partitioned view")
	}
	v.Properties = p.tableProperties()
	p.expect("as")
	return p.viewQuery(v)
}

func (p *parser) viewQuery(v *CreateView) Statement {
	first := p.i
	v.Query = p.query()
	v.Text = p.portableSource(first)
	return v
}

func (p *parser) createMacro(at At) Statement {
	macro := &CreateMacro{At: at, Name: p.name()}
	if !p.accept("(", ")") {
		macro.Params = parenthesized(p, p.column)
	}
	macro.Body = p.expr()
	return macro
}

func (p *parser) createTable(at At) Statement {
	c := &CreateTable{At: at, Temporary: p.accept("temporary"), Transactional: p.accept("transactional")}
	c.External = p.acceptAny("external", "managed") == "external"
	p.expect("table")
	c.IfNotExists, c.Name = p.ifNotExists(), p.tableName()
	if !p.accept("like") {
		p.tableLayout(c)
	} else if c.LikeFile = p.likeFile(); c.LikeFile == nil {
		c.Like = new(p.tableName())
	} else if !p.at("(") {
		p.tableLayout(c)
	}
	c.RowFormat, c.FileFormat, c.Location, c.Properties = p.rowFormat(), p.storedAs(), p.location(), p.tableProperties()
	if c.Like == nil && c.LikeFile == nil && p.accept("as") {
		c.Query = p.query()
	}
	p.checkTableForm(c)
	return c
}

func (p *parser) tableLayout(c *CreateTable) {
	if p.at("(") {
		c.Columns, c.Constraints = p.columnsAndConstraints()
	}
	c.Comment = p.comment()
	if p.clause("partitioned", "by") {
		if p.at("spec") {
			p.unsupported(p.here(), "PARTITIONED BY SPEC")
		}
		c.PartitionedBy = parenthesized(p, func() ColumnDef {
			if next := p.peek(1).key; next == "," || next == ")" {
				return ColumnDef{At: p.here(), Name: p.name()}
			}
			return p.constrainedColumn(&c.Constraints)
		})
	}
	c.Buckets, c.Skew = p.buckets(), p.skew()
}

func (p *parser) checkTableForm(c *CreateTable) {
	if c.Query != nil && c.Columns != nil {
		p.fail(fault.Semantic, c.Columns[0].At, "CREATE TABLE AS SELECT command cannot specify the list of columns for the target table")
	}
	for _, column := range c.PartitionedBy {
		if c.Query != nil && column.Type != nil {
			p.fail(fault.Semantic, column.At, "CREATE TABLE AS SELECT takes only the names of its partition columns")
		} else if c.Query == nil && column.Type == nil {
			p.fail(fault.Semantic, column.At, "Partition column %s needs a type", column.Name)
		}
	}
}

func (p *parser) column() ColumnDef {
	return ColumnDef{At: p.here(), Name: p.name(), Type: p.dataType(), Comment: p.comment()}
}

func (p *parser) buckets() *Buckets {
	at := p.here()
	if !p.clause("clustered", "by") {
		return nil
	}
	b := &Buckets{At: at, Columns: p.names()}
	if p.clause("sorted", "by") {
		b.SortedBy = parenthesized(p, func() SortColumn {
			return SortColumn{Name: p.name(), Desc: p.acceptAny("asc", "desc") == "desc"}
		})
	}
	b.Count = p.bucketCount()
	return b
}

func (p *parser) bucketCount() int {
	p.expect("into")
	count := p.countIn("Number of buckets", 1, math.MaxInt32)
	p.expect("buckets")
	return count
}

func (p *parser) skew() *Skew {
	at := p.here()
	if !p.clause("skewed", "by") {
		return nil
	}
	s := &Skew{At: at, Columns: p.names()}
	p.expect("on")
	value := func() string { return p.signedLiteral().Text }
	s.Values = parenthesized(p, func() []string {
		if p.at("(") {
			return parenthesized(p, value)
		}
		return []string{value()}
	})
	if p.at("stored", "as", "directories") {
		p.unsupported(p.here(), "STORED AS DIRECTORIES")
	}
	return s
}
