// Package formats is the interface between the engine and a file format. A program outside hq can
// implement it to add a format.
package formats

import (
	"io"
	"strings"
	"time"

	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
)

// A Format reads one kind of file. It is safe for concurrent use.
type Format interface {
	// NewReader returns a reader for one worker, which uses it for many files in turn.
	NewReader(options *ReadOptions) (Reader, error)
}

// A WritableFormat is a Format that can also write.
type WritableFormat interface {
	Format
	// Extension returns what the name of a file written with the options ends in, such as ".gz" or "".
	Extension(options *WriteOptions) (string, error)
	// NewWriter starts a file on w.
	NewWriter(w io.Writer, options *WriteOptions) (Writer, error)
}

// A Cutter is a Format that can tell by a file's name that cutting it would give empty pieces.
type Cutter interface {
	Format
	CanCut(file string) bool
}

// A FieldFormat is a Format whose readers obey ReadOptions.Fields.
type FieldFormat interface {
	Format
	ReadsFields()
}

// A Resolver is a Format whose SerDe has the last word on the columns of a table.
type Resolver interface {
	Format
	// Resolve returns the storage that queries, readers and writers are to see, and leaves s alone. The
	// properties of s include the table's. load reads a file that one of them names.
	Resolve(s *Storage, load func(location string) ([]byte, error)) (*Storage, error)
}

// A File is an open file that is not empty. ReadAt is safe for concurrent use. A Reader that gets
// pieces of one file in a row gets the same File each time, and so may keep what it learnt of it.
type File interface {
	io.ReaderAt
	Name() string // its URI, as INPUT__FILE__NAME gives it
	Size() int64
}

// Env is what a format may know of the session.
type Env struct {
	Zone      *time.Location
	BatchRows int                      // the most rows in a batch
	Setting   func(name string) string // the value in force, or ""
	Warn      func(message string)     // tells the user; safe for concurrent use
}

// NewEnv returns the Env of a statement.
func NewEnv(settings *conf.Settings, zone *time.Location, warn func(message string)) Env {
	setting := func(name string) string {
		value, _ := settings.Lookup(name)
		return value
	}
	return Env{Zone: zone, BatchRows: conf.BatchRows.Get(settings), Setting: setting, Warn: warn}
}

// Enabled reports whether a boolean setting is on.
func (e Env) Enabled(name string) bool {
	value := strings.TrimSpace(e.Setting(name))
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "on")
}

// OffsetColumn asks, in ReadOptions.Columns, for BLOCK__OFFSET__INSIDE__FILE as a BIGINT: the start of
// the row's line (in uncompressed bytes), record, block or row group.
const OffsetColumn = -1

// ReadOptions says what to read.
type ReadOptions struct {
	Env
	Storage *Storage
	// Columns are the positions in Storage.Columns of the columns of each batch. There may be none.
	Columns []int
	// Fields narrows the first of Columns, each to a field of its struct, a field of that, and so on, by
	// their positions. The batch then has the field alone. Only a FieldFormat gets any but nil.
	Fields [][]int
	// Outputs is how many of Columns, from the first, the caller uses if the reader applies every
	// filter. The rest serve only the filters, and such a reader may leave them unfilled.
	Outputs int
	// Filters belong to this reader alone. The caller applies them unless the reader is an ExactFilterer.
	Filters []Filter
}

// Field returns the positions to which column i of each batch is narrowed, or nil.
func (o *ReadOptions) Field(i int) []int {
	if i < len(o.Fields) {
		return o.Fields[i]
	}
	return nil
}

// A Reader reads pieces of files. It belongs to one worker, and keeps its buffers from file to file.
type Reader interface {
	// Read passes emit, in file order, the rows that belong to the bytes of f from start up to end.
	// However a file is cut, each row belongs to exactly one piece; in a file that cannot be cut, all
	// belong to the piece that starts at zero. A batch is overwritten after emit returns, and is never
	// empty. Read stops at, and returns, the first error of emit.
	Read(f File, start, end int64, emit func(*vector.Batch) error) error
}

// An ExactFilterer is a Reader that emits only rows that pass all of ReadOptions.Filters.
type ExactFilterer interface {
	Reader
	FiltersExactly() bool
}

// A Tallier is a Reader that says what its last Read met. The records of other readers are counted
// by the rows that they emit.
type Tallier interface {
	Reader
	Tally() Tally
}

// A Tally describes one piece of a file.
type Tally struct {
	Records int64 // rows that were read, whether or not they passed the filters
	Headers int64 // lines that are skipped at the start of the file
	// Nulled counts the values that were read as NULL because they do not suit their column's type.
	Nulled      int64
	FirstNulled BadValue
}

// A BadValue is a value in a file that does not suit its column's type.
type BadValue struct {
	Record int64 // of the piece, from zero
	Column int   // in Storage.Columns
	Text   string
}

// A Filter is a condition on the columns of a reader's batches. It belongs to one worker.
type Filter interface {
	// Columns returns the positions in the batch of the columns that it uses.
	Columns() []int
	// MayMatch reports whether any row could pass, given statistics parallel to Columns.
	MayMatch(stats []Statistics) bool
	// Select sets keep to the rows of b that pass. It touches only its own columns of b, in any
	// encoding, and works out a dictionary with a BaseID only once.
	Select(b *vector.Batch, keep *vector.Bitmap) error
}

// Statistics is what is known of one column in a stretch of rows. The zero value knows nothing.
type Statistics struct {
	// HasRange says that every value that is not NULL lies from Min to Max, in the column's type.
	// Floats may hold NaN all the same.
	HasRange bool
	Min, Max types.Value
	NoNulls  bool
	AllNull  bool
	// MayContain, if not nil, returns false only for a value that is absent: a Bloom filter.
	MayContain func(types.Value) bool
}

// WriteOptions says how to write. The codec comes from Storage.Properties and the settings.
type WriteOptions struct {
	Env
	Storage *Storage
}

// A Writer writes one file. It is not safe for concurrent use.
type Writer interface {
	// Write adds rows that have the types of Storage.Columns, in any encoding. It keeps no part of b.
	Write(b *vector.Batch) error
	// Buffered returns the bytes of memory that the writer holds.
	Buffered() int64
	// Close ends the file. It does not close the io.Writer.
	Close() error
}
