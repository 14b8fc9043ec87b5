// Package inputformat scans a table: it decides which files count, cuts and pools them into splits,
// reads them through their formats, and adds partition and virtual columns.
package inputformat

import (
	"hq/formats"
	"hq/inputformat/acid"
	"hq/vector/expr"
	"hq/vector/types"
)

// A Spec says what a scan reads. It is plain data, and part of the plan.
type Spec struct {
	Columns    []Column
	Outputs    int               // how many of Columns, from the first, the scan emits; the rest serve only Filters
	Filters    []*expr.Expr      // over Columns; the scan emits only rows that pass all
	Parts      []Part            // the partitions that survived pruning, in order; or the unpartitioned table
	Properties map[string]string // of the table; they win over those of the SerDe
	Sample     Sample
	Snapshot   *acid.Snapshot // of a transactional table
	// Extremes says that the scan's user wants only to know, of each partition, whether it has rows and
	// the least and the greatest value of each column. The scan may give any rows that agree in those.
	Extremes bool
}

// An Origin is where the values of a column come from.
type Origin uint8

// The origins.
const (
	FromFile      Origin = iota // Index is its position in the table's, and each partition's, columns
	FromPartition               // Index is its position in Part.Values
	FileName                    // INPUT__FILE__NAME
	BlockOffset                 // BLOCK__OFFSET__INSIDE__FILE
)

// A Column is a column of a scan.
type Column struct {
	Ref    *expr.Expr // its ID, name and type in the table
	Origin Origin
	Index  int
	Field  []int // if not nil, it is that field within the column at Index: see ReadsFields and formats.ReadOptions
}

// A Part is a directory of files that share a layout and partition values.
type Part struct {
	Name     string // such as "dt=2024-01-01/city=bj"; empty for an unpartitioned table
	Location string
	Storage  *formats.Storage
	Values   []types.Value
	// Pieces, if there are any, are read as they are, and the directory is not listed. Their Part is ignored.
	Pieces []Piece
}

// A Sample is a TABLESAMPLE that takes a leading share of the data. At most one field is set.
// Sampling by bucket is a filter.
type Sample struct {
	Rows    int64 // of each file
	Bytes   int64
	Percent float64
}
