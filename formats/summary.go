package formats

// A Summarizer is a Reader that can describe rows by a file's metadata, without decoding them.
type Summarizer interface {
	Reader
	// Summarize describes the rows that Read would give if there were no filters, a stretch at a time.
	// With dictionaries it may read a little more of the file, to count distinct values.
	Summarize(f File, start, end int64, dictionaries bool) ([]Summary, error)
}

// A Summary describes a stretch of rows, such as a row group. It is never empty.
type Summary struct {
	Rows    int64
	Columns []ColumnSummary // parallel to ReadOptions.Columns
}

// A ColumnSummary describes one column of a Summary. The zero value knows nothing.
type ColumnSummary struct {
	// Statistics has no Bloom filter. The bounds of integers and dates are values that occur.
	Statistics
	// Nulls and Distinct are estimates, and zero if unknown.
	Nulls, Distinct int64
}
