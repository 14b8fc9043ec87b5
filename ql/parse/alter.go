package parse

import (
	"strings"

	"hq/internal/fault"
)

func (p *parser) alter(at At) Statement {
	kind := p.expectAny("table", "view", "database", "schema")
	if kind == "database" || kind == "schema" {
		return p.alterDatabase(at)
	}
	alter := &AlterTable{At: at, View: kind == "view", Table: p.tableName()}
	switch {
	case alter.View && (p.accept("as") || p.at("select") || p.at("with")):
		return p.viewQuery(&CreateView{At: at, Name: alter.Table, Alter: true})
	case p.clause("recover", "partitions"):
		return &Msck{At: at, Table: alter.Table, Repair: true, Add: true}
	case p.accept("partition", "column"):
		p.expect("(")
		alter.Action = &ChangePartitionColumn{Column: p.column()}
		p.expect(")")
	case p.accept("touch"):
		alter.Action, alter.Partition = &Touch{}, p.partitionSpec()
	default:
		alter.Partition = p.partitionSpec()
		at := p.here()
		alter.Action = p.alterAction(alter.Partition != nil)
		if alter.Partition != nil && !appliesToPartition(alter.Action) {
			p.fail(fault.Parse, at, "this change applies to a whole table, and takes no PARTITION before it")
		}
	}
	return alter
}

func appliesToPartition(action AlterAction) bool {
	switch action := action.(type) {
	case *RenamePartition, *SetSerDe, *SetFileFormat, *SetLocation, *AddColumns, *ChangeColumn, *DropColumn, *SetBuckets, *NotSorted:
		return true
	case *UnsetProperties:
		return action.SerDe
	}
	return false
}

func (p *parser) alterDatabase(at At) Statement {
	alter := &AlterDatabase{At: at, Name: p.name()}
	p.expect("set")
	switch p.expectAny("dbproperties", "location", "managedlocation", "owner") {
	case "dbproperties":
		alter.Properties = p.properties()
	case "location":
		alter.Location = p.path()
	case "managedlocation":
		alter.ManagedLocation = p.path()
	case "owner":
		alter.Owner = p.owner()
	}
	return alter
}

func (p *parser) owner() *SetOwner {
	owner := &SetOwner{Kind: strings.ToUpper(p.expectAny("user", "role", "group"))}
	written := p.source(p.token())
	if _, owner.Name = p.anyName(); owner.Name == "" {
		owner.Name = written
	}
	return owner
}

func (p *parser) alterAction(ofPartition bool) AlterAction {
	switch at := p.here(); {
	case p.clause("rename", "to"):
		if ofPartition {
			return &RenamePartition{To: p.requiredPartitionSpec()}
		}
		return &Rename{To: p.tableName()}
	case p.accept("set"):
		return p.alterSet()
	case p.accept("unset"):
		serde := p.expectAny("tblproperties", "serdeproperties") == "serdeproperties"
		return &UnsetProperties{SerDe: serde, IfExists: p.ifExists(), Keys: parenthesized(p, p.string)}
	case p.accept("add"):
		return p.alterAdd()
	case p.accept("drop"):
		return p.alterDrop()
	case p.clause("replace", "columns"):
		return p.addColumns(true)
	case p.accept("change"):
		return p.changeColumn()
	case p.accept("exchange"):
		partition := p.requiredPartitionSpec()
		p.expect("with", "table")
		return &ExchangePartition{Partition: partition, From: p.tableName()}
	case p.at("clustered"):
		return &SetBuckets{Buckets: p.buckets()}
	case p.at("into"):
		return &SetBuckets{Buckets: &Buckets{At: at, Count: p.bucketCount()}}
	case p.at("skewed"):
		return &SetSkew{Skew: p.skew()}
	case p.accept("not", "clustered"):
		return &SetBuckets{}
	case p.accept("not", "skewed"):
		return &SetSkew{}
	case p.accept("not", "sorted"):
		return &NotSorted{}
	case p.acceptAny("concatenate", "compact", "archive", "unarchive", "update", "execute", "convert", "create",
		"enable", "disable") != "":
		p.unsupported(at, "ALTER TABLE ... "+strings.ToUpper(p.previous().key))
	}
	p.unrecognized("alter table statement")
	return nil
}

func (p *parser) alterSet() AlterAction {
	if p.at("skewed") || p.at("partition", "spec") {
		p.unsupported(p.here(), "ALTER TABLE ... SET "+strings.ToUpper(p.token().key+" "+p.peek(1).key))
	}
	switch p.expectAny("tblproperties", "serde", "serdeproperties", "fileformat", "location", "owner") {
	case "tblproperties":
		return &SetProperties{Properties: p.properties()}
	case "serde":
		return &SetSerDe{SerDe: p.className(), Properties: p.serdeProperties()}
	case "serdeproperties":
		return &SetSerDe{Properties: p.properties()}
	case "fileformat":
		set := &SetFileFormat{Format: p.fileFormat()}
		if set.Format.Name == "" && p.accept("serde") {
			set.SerDe = p.className()
		}
		return set
	case "location":
		return &SetLocation{Location: p.path()}
	}
	return p.owner()
}

func (p *parser) alterAdd() AlterAction {
	if p.accept("columns") {
		return p.addColumns(false)
	}
	if p.atTableConstraint() {
		return &AddConstraint{Constraint: p.tableConstraint()}
	}
	add := &AddPartitions{IfNotExists: p.ifNotExists()}
	for more := true; more; more = p.at("partition") {
		add.Partitions = append(add.Partitions, NewPartition{Spec: p.requiredPartitionSpec(), Location: p.location()})
	}
	return add
}

func (p *parser) addColumns(replace bool) AlterAction {
	add := &AddColumns{Replace: replace}
	add.Columns, add.Constraints = p.columnsAndConstraints()
	add.Cascade = p.cascade()
	return add
}

func (p *parser) alterDrop() AlterAction {
	if p.accept("constraint") {
		return &DropConstraint{Name: p.name()}
	}
	if p.accept("column") {
		return &DropColumn{IfExists: p.ifExists(), Name: p.name(), Cascade: p.cascade()}
	}
	drop := &DropPartitions{IfExists: p.ifExists()}
	drop.Partitions = list(p, func() PartitionSpec {
		p.expect("partition")
		return parenthesized(p, p.partitionComparison)
	})
	p.accept("ignore", "protection")
	drop.Purge = p.accept("purge")
	return drop
}

func (p *parser) changeColumn() AlterAction {
	p.accept("column")
	change := &ChangeColumn{Old: p.name()}
	change.New = p.constrainedColumn(&change.Constraints)
	if change.First = p.accept("first"); !change.First && p.accept("after") {
		change.After = p.name()
	}
	change.Cascade = p.cascade()
	return change
}
