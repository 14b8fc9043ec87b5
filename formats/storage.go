package formats

import "hq/vector/types"

// A Column is a column as a table or partition declares it.
type Column struct {
	Name    string // in lower case
	Type    *types.Type
	Comment string
}

// Storage says how the files of a table or partition are laid out, in Hive's terms. It is plain data,
// never changed once made, and shared between partitions that agree.
type Storage struct {
	InputFormat, OutputFormat, SerDe string            // Java class names
	Properties                       map[string]string // of the SerDe; a scan or a write overlays the table's
	Columns                          []Column          // those in the files, so no partition columns

	Buckets  int // zero if not bucketed
	BucketBy []string
	SortBy   []SortColumn
}

// A SortColumn is an item of SORTED BY.
type SortColumn struct {
	Name       string
	Descending bool
}
