package plan

import (
	"hq/formats"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// Write stores its input, and has no Out. The input has the columns of the target's files, in order
// and in their types, and then a column for each dynamic partition key, in that key's type.
// Exactly one of Table and Directory is set.
type Write struct {
	Table     *catalog.Table
	Directory *Directory

	// Create says that Table does not exist yet, and comes into being with its rows.
	Create    bool
	Overwrite bool
	// IfNotExists makes the write do nothing if its partition, which is all static, exists.
	IfNotExists bool
	// Static holds the values of the leading partition keys, from catalog.Table.StaticValues.
	// The other keys are dynamic.
	Static []string
	// Ordered says that the files must keep the order of the input: it comes from ORDER BY, SORT BY
	// or CLUSTER BY, or the analyzer has sorted it by the table's SORTED BY columns.
	Ordered bool
}

// A Directory is the target of INSERT OVERWRITE [LOCAL] DIRECTORY.
type Directory struct {
	Path       string // as it was written
	Local      bool
	Columns    []formats.Column
	RowFormat  *parse.RowFormat  // may be nil
	FileFormat *parse.FileFormat // may be nil
}

// Target names where the rows go.
func (w *Write) Target() string {
	if w.Directory != nil {
		return w.Directory.Path
	}
	return w.Table.FullName()
}
