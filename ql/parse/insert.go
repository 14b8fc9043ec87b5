package parse

import "hq/internal/fault"

// queryOrInsert parses the statements that WITH or FROM can start.
func (p *parser) queryOrInsert() Statement {
	at, with := p.here(), p.with()
	var from TableExpr
	if p.accept("from") {
		from = p.joins()
	}
	if !p.at("insert") {
		return p.queryAfter(at, with, from)
	}
	insert := &Insert{At: at, With: with, From: from, Branches: []InsertBranch{p.insertBranch(from)}}
	for from != nil && p.at("insert") {
		insert.Branches = append(insert.Branches, p.insertBranch(from))
	}
	return insert
}

func (p *parser) insertBranch(from TableExpr) InsertBranch {
	branch := InsertBranch{At: p.here()}
	p.expect("insert")
	branch.Overwrite = p.expectAny("into", "overwrite") == "overwrite"
	if branch.Overwrite && (p.at("local") || p.at("directory")) {
		branch.Directory = p.directoryTarget()
	} else {
		branch.Table = p.tableTarget(branch.Overwrite)
	}
	switch at := p.here(); {
	case p.at("with"):
		p.fail(fault.Parse, at, "WITH goes before INSERT, not after it")
	case from == nil:
		branch.Query = p.queryAfter(at, nil, nil)
	default:
		branch.Query = &Query{At: at, Body: p.selectBlock(from)}
		p.ordering(branch.Query)
	}
	return branch
}

func (p *parser) directoryTarget() *DirectoryTarget {
	target := &DirectoryTarget{Local: p.accept("local")}
	p.expect("directory")
	target.Path, target.RowFormat, target.FileFormat = p.path(), p.rowFormat(), p.storedAs()
	return target
}

func (p *parser) tableTarget(overwrite bool) *TableTarget {
	if overwrite {
		p.expect("table")
	} else {
		p.accept("table")
	}
	target := &TableTarget{Name: p.tableName(), Partition: p.partitionSpec()}
	if overwrite {
		target.IfNotExists = p.ifNotExists()
	} else {
		target.Columns = p.optionalNames()
	}
	return target
}

func (p *parser) load(at At) Statement {
	p.expect("data")
	load := &Load{At: at, Local: p.accept("local")}
	p.expect("inpath")
	load.Path, load.Overwrite = p.path(), p.accept("overwrite")
	p.expect("into", "table")
	load.Table, load.Partition = p.tableName(), p.partitionSpec()
	if p.at("inputformat") {
		p.unsupported(p.here(), "LOAD DATA with INPUTFORMAT")
	}
	return load
}
