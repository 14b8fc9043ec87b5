package parse

// The statements in this file concern only the session, not the catalog.

// Set is SET, SET -v, SET Key or SET Key=Value. Key and Value are raw text, trimmed.
type Set struct {
	At
	Key, Value  string
	Assign, All bool // whether there is an "="; whether this is SET -v
}

// Reset is RESET [Keys].
type Reset struct {
	At
	Keys []string
}

// Resources is ADD, LIST or DELETE of FILE[S], JAR[S] or ARCHIVE[S].
type Resources struct {
	At
	Verb  string // "add", "list" or "delete"
	Kind  string // "file", "jar" or "archive"
	Paths []string
}

// DFS is a command of Hadoop's file system shell, such as dfs -ls /data.
type DFS struct {
	At
	Words []string
}

// CreateMacro is CREATE TEMPORARY MACRO Name (Params) Body.
type CreateMacro struct {
	At
	Name   string
	Params []ColumnDef
	Body   Expr
}

// DropMacro is DROP TEMPORARY MACRO.
type DropMacro struct {
	At
	Name     string
	IfExists bool
}

// ShowFunctions is SHOW FUNCTIONS [LIKE Pattern].
type ShowFunctions struct {
	At
	Pattern *string // nil when absent
}

// DescribeFunction is DESCRIBE FUNCTION [EXTENDED] Name.
type DescribeFunction struct {
	At
	Name     string
	Extended bool
}

func (*Set) statementNode()              {}
func (*Reset) statementNode()            {}
func (*Resources) statementNode()        {}
func (*DFS) statementNode()              {}
func (*CreateMacro) statementNode()      {}
func (*DropMacro) statementNode()        {}
func (*ShowFunctions) statementNode()    {}
func (*DescribeFunction) statementNode() {}
