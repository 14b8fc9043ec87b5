// Package catalog holds what is known of databases, tables, views and partitions, in the terms of
// Hive's Metastore. It never touches a table's files.
//
// Names are in lower case. What a catalog returns may be shared: change only a Clone.
package catalog

import (
	"context"
	"errors"
	"strings"

	"hq/internal/fault"
)

// DefaultDatabase always exists.
const DefaultDatabase = "default"

type readingKey struct{}

// ForReading marks the context of a statement that only reads, for which Table may leave Constraints out.
func ForReading(ctx context.Context) context.Context {
	return context.WithValue(ctx, readingKey{}, true)
}

// OnlyReads reports whether ctx comes from ForReading.
func OnlyReads(ctx context.Context) bool { return ctx.Value(readingKey{}) != nil }

// Causes that callers tell apart with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
)

// A Catalog is safe for concurrent use, also by several processes. Each call is atomic, except
// that a Metastore may make a part of a Change.
// Lists come sorted by name.
type Catalog interface {
	Functions

	Databases(ctx context.Context) ([]string, error)
	Database(ctx context.Context, name string) (*Database, error)
	CreateDatabase(ctx context.Context, db *Database) error
	AlterDatabase(ctx context.Context, db *Database) error
	// DropDatabase fails unless the database has no table. Drop its functions first.
	DropDatabase(ctx context.Context, name string) error

	// Tables lists the tables and views of a database.
	Tables(ctx context.Context, database string) ([]Listed, error)
	// Table returns a table or view. Its ErrNotFound suggests a near name.
	Table(ctx context.Context, database, name string) (*Table, error)
	// CreateTable adds a table together with the partitions and statistics in change.
	CreateTable(ctx context.Context, t *Table, change Change) error
	// Update applies a change to a table, which must still be the one that t was read from.
	Update(ctx context.Context, t *Table, change Change) error
	DropTable(ctx context.Context, t *Table) error

	// PartitionNames returns names such as "dt=2024-01-05/k=a%2Fb"; package ppr decodes them.
	PartitionNames(ctx context.Context, t *Table) ([]string, error)
	// Partitions returns those of the named partitions that exist. Partitions with equal storage
	// share one pointer, which is t.Storage if that is equal too.
	Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error)
	// ColumnStats returns what is recorded of a partition, or with "" of an unpartitioned table.
	ColumnStats(ctx context.Context, t *Table, partition string) ([]ColumnStats, error)

	// Claims returns the directory of every database and table, and of every partition that lies
	// outside its table's.
	Claims(ctx context.Context) ([]Claim, error)
}

// Listed is an entry of Catalog.Tables.
type Listed struct {
	Name string
	View bool
}

// A Claim says whose a directory is. Table is "" for a database's.
type Claim struct{ Location, Database, Table string }

// A Change is applied to a table as a whole, in the order of its fields.
type Change struct {
	Table *Table      // the new definition, perhaps under a new name; nil keeps the old
	Drop  []string    // names of partitions, which need not exist
	Put   []Partition // added, or replacing those of the same name
	// ColumnStats replaces those of the named partitions; "" names an unpartitioned table.
	ColumnStats map[string][]ColumnStats
}

// A lookupError matches ErrNotFound or ErrExists, and has Hive's wording.
type lookupError struct {
	cause error
	text  string
	table string // how text names a missing table
}

func (e *lookupError) Error() string { return e.text }
func (e *lookupError) Unwrap() error { return e.cause }

func lookupFailure(cause error, text string) error {
	return &fault.Error{Kind: fault.Semantic, Err: &lookupError{cause: cause, text: text}}
}

// DatabaseNotFound returns the ErrNotFound of a database, given those that exist.
func DatabaseNotFound(name string, known []string) error {
	return lookupFailure(ErrNotFound, "Database does not exist: "+name+fault.DidYouMean(name, known))
}

// DatabaseExists returns the ErrExists of a database whose name is taken.
func DatabaseExists(name string) error {
	return lookupFailure(ErrExists, "Database "+name+" already exists")
}

// TableNotFound returns the ErrNotFound of a table, given those that its database has.
func TableNotFound(database, name string, known []string) error {
	shown := name
	if database != DefaultDatabase {
		shown = database + "." + name
	}
	return tableNotFound(shown, fault.DidYouMean(name, known))
}

func tableNotFound(shown, hint string) error {
	return &fault.Error{Kind: fault.Semantic, Err: &lookupError{ErrNotFound, "Table not found " + shown + hint, shown}}
}

// AsWritten makes an error of TableNotFound name the table as the statement does, since that is what
// SQLAlchemy looks for. It leaves other errors alone.
func AsWritten(err error, name string) error {
	if missing, ok := errors.AsType[*lookupError](err); ok && missing.table != "" {
		return tableNotFound(name, strings.TrimPrefix(missing.text, "Table not found "+missing.table))
	}
	return err
}

// Replaced returns the ErrNotFound of a table whose name is no longer its own.
func Replaced(t *Table) error {
	return lookupFailure(ErrNotFound, "Table "+t.FullName()+" was dropped or renamed while the statement ran")
}

// AllPartitions returns every partition of a table.
func AllPartitions(ctx context.Context, c Catalog, t *Table) ([]Partition, error) {
	names, err := c.PartitionNames(ctx, t)
	if err != nil {
		return nil, err
	}
	return c.Partitions(ctx, t, names)
}
