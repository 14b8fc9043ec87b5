// Package parse turns HiveQL text into syntax trees. It splits scripts into statements,
// substitutes variables, and parses one statement at a time.
//
// The nodes are a closed set of plain structs, used through pointers. A tree is never changed once
// it is returned, so goroutines may share it. Names of databases, tables, columns, aliases and
// functions are in lower case and without quotes; strings have had their escapes decoded.
package parse

import "hq/internal/fault"

// A Node is any part of a syntax tree.
type Node interface {
	// Position returns where the node starts, or for an operator where its symbol is.
	Position() fault.Pos
}

// At is embedded in every node, and holds its place in the statement.
type At struct{ Pos fault.Pos }

// Position implements Node.
func (a At) Position() fault.Pos { return a.Pos }

// A Statement is a *Query, *Insert, *Explain, or a node of ast_ddl.go or ast_command.go.
type Statement interface {
	Node
	statementNode()
}

// A TableName names a table, view or function. Database is empty when it was not written.
type TableName struct {
	At
	Database, Name string
}

// String returns the name as it was qualified.
func (n TableName) String() string {
	if n.Database == "" {
		return n.Name
	}
	return n.Database + "." + n.Name
}

// A Property is one 'key'='value' pair. Both keep their case.
type Property struct{ Key, Value string }

// A PartitionSpec is the list in PARTITION (...). It is nil when the clause is absent.
type PartitionSpec []PartitionValue

// A PartitionValue is one entry of a PartitionSpec.
type PartitionValue struct {
	At
	Column string
	// Op is "=", or "" for a column without a value. DROP PARTITION and MSCK also
	// allow "<>", "<", "<=", ">", ">=" and "like".
	Op string
	// Value is nil for a column without a value. A number's Text may start with a minus sign.
	Value *Literal
}

// A RowFormat is a ROW FORMAT clause: SERDE when SerDe is set, else DELIMITED.
type RowFormat struct {
	At
	SerDe string
	// Properties are the SERDEPROPERTIES. The parts of DELIMITED are given under the names that
	// Hive stores: field.delim (and serialization.format with it), escape.delim, collection.delim,
	// mapkey.delim, line.delim and serialization.null.format.
	Properties []Property
}

// A FileFormat is a STORED AS clause: a Name, or the two classes.
type FileFormat struct {
	At
	Name                      string // in lower case, such as "parquet"; the parser does not check it
	InputFormat, OutputFormat string
}

// Explain is EXPLAIN [ANALYZE | EXTENDED] statement.
type Explain struct {
	At
	Analyze, Extended bool
	Statement         Statement
}

func (*Explain) statementNode() {}
