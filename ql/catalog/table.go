package catalog

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// A Database is a name space for tables, and their default parent directory.
type Database struct {
	Name, Comment             string
	Location, ManagedLocation string
	Owner, OwnerKind          string
	Properties                map[string]string
}

// A TableType is the kind of a table, spelt as the Metastore spells it.
type TableType string

// The types of table.
const (
	Managed  TableType = "MANAGED_TABLE"
	External TableType = "EXTERNAL_TABLE"
	View     TableType = "VIRTUAL_VIEW"
)

// Table properties that have a meaning here.
const (
	CommentProperty          = "comment"
	ExternalProperty         = "EXTERNAL"
	PurgeProperty            = "external.table.purge"
	TranslatedProperty       = "TRANSLATED_TO_EXTERNAL"
	BucketingVersionProperty = "bucketing_version"
	TransactionalProperty    = "transactional"
	// UnfinishedProperty marks a Metastore's table until CreateTable has added its partitions.
	UnfinishedProperty = "hq.unfinished"
)

// A Table is a table or a view.
type Table struct {
	ID             int64 // from NewID; it stays through a rename
	Database, Name string
	Type           TableType
	Temporary      bool
	Location       string           // "" for a view
	Storage        *formats.Storage // of a view, only the columns
	PartitionKeys  []formats.Column
	Properties     map[string]string
	Constraints    []Constraint
	Skew           *Skew

	// ViewText is a view's query as it was written. Its unqualified table names are in ViewDatabase.
	// Its columns are Storage.Columns: the query's own names for them are in ViewColumns, so that a
	// column added later to a table under a star does not shift them.
	ViewText, ViewDatabase string
	ViewColumns            []string
	// ViewExpanded is the query with every name in full. Of a Metastore's view, it is what runs.
	ViewExpanded string

	Owner, OwnerKind  string
	Created, Modified int64 // seconds since 1970
	Stats             Stats // of an unpartitioned table
	// Commit counts the changes that hq has made to the table's files. Raising it is what makes one take effect.
	Commit int64

	// InMetastore says that other engines share the table, and that the fields below may be set.
	InMetastore bool `json:",omitempty"`
	// CreatedAs is the ID that CreateTable was given: a Metastore's table has another, which a rename changes.
	CreatedAs int64 `json:",omitempty"`
	// Unreadable and Unwritable say why hq must leave the table's rows alone.
	Unreadable, Unwritable string `json:",omitempty"`
	// Wanted is for PartitionNames, which may leave out partitions whose keys have other values. "" stands for any.
	Wanted []string `json:"-"`
	// Found is where PartitionNames leaves the partitions, if it had to fetch them to learn their names, for
	// Partitions to return. So a table with Wanted is a copy that belongs to one caller, and to one moment.
	Found []Partition `json:"-"`
}

// NewID returns the ID for a new table, which no other table of any catalog will have.
func NewID() int64 { return rand.Int64() }

// A Partition is a directory of a table with its own place and layout.
type Partition struct {
	Name, Location    string
	Storage           *formats.Storage
	Created, Modified int64
	Stats             Stats
}

// Stats are for planning only: another engine may have changed the files since.
type Stats struct {
	HasFiles, HasRows bool
	Files, Bytes      int64
	Rows              int64
}

// ColumnStats describes one column of a table or partition, for planning only.
type ColumnStats struct {
	Name     string
	Nulls    int64  `json:",omitempty"`
	Values   int64  `json:",omitempty"` // that are not NULL
	Min, Max string `json:",omitempty"` // as text, for numbers, dates and timestamps
	Trues    int64  `json:",omitempty"`
	// Of strings, in bytes.
	TotalLength, MaxLength int64 `json:",omitempty"`
	// Distinct is zero unless ANALYZE has counted it. Rows added since may have raised it.
	Distinct int64 `json:",omitempty"`
}

// A Constraint is informational, unless it is an enabled NOT NULL, DEFAULT or CHECK.
type Constraint struct {
	Name       string
	Kind       ConstraintKind
	Columns    []string
	Expr       string // the source of a DEFAULT or CHECK
	RefTable   string // "database.table", of a foreign key
	RefColumns []string

	Enabled, Validate, Rely bool
}

// A ConstraintKind is spelt as in DDL.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "PRIMARY KEY"
	ForeignKey ConstraintKind = "FOREIGN KEY"
	Unique     ConstraintKind = "UNIQUE"
	NotNull    ConstraintKind = "NOT NULL"
	Default    ConstraintKind = "DEFAULT"
	Check      ConstraintKind = "CHECK"
)

// Skew is a SKEWED BY clause. It is recorded, and changes nothing.
type Skew struct {
	Columns []string
	Values  [][]string
}

// FullName returns "database.table".
func (t *Table) FullName() string { return t.Database + "." + t.Name }

// IsView reports whether t is a view.
func (t *Table) IsView() bool { return t.Type == View }

// Partitioned reports whether t has partition keys.
func (t *Table) Partitioned() bool { return len(t.PartitionKeys) > 0 }

// Columns returns the columns of SELECT *: those in the files, then the partition keys.
func (t *Table) Columns() []formats.Column { return slices.Concat(t.Storage.Columns, t.PartitionKeys) }

// Flag reports whether a property is "true", in any case.
func (t *Table) Flag(property string) bool { return strings.EqualFold(t.Properties[property], "true") }

// OwnsData reports whether dropping t, or a partition of it, deletes files. Like the Metastore it
// goes by the property EXTERNAL, not by the type.
func (t *Table) OwnsData() bool {
	return !t.IsView() && (!t.Flag(ExternalProperty) || t.Flag(PurgeProperty))
}

// BucketingVersion returns which of Hive's two hashes places t's rows in buckets.
func (t *Table) BucketingVersion() int {
	if t.Properties[BucketingVersionProperty] == "2" {
		return 2
	}
	return 1
}

// NewPartition returns a partition in its default place, laid out as the table is now.
// With the name "" it stands for an unpartitioned table.
func (t *Table) NewPartition(name string, now int64) Partition {
	return Partition{Name: name, Location: vfs.Join(t.Location, name), Storage: t.Storage, Created: now, Modified: now}
}

// Clone returns a copy whose properties, constraints, keys and storage may be changed.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Storage = CloneStorage(t.Storage)
	clone.Properties = cloneMap(t.Properties)
	clone.PartitionKeys = slices.Clone(t.PartitionKeys)
	clone.Constraints = slices.Clone(t.Constraints)
	return &clone
}

// CloneStorage returns a copy that may be changed until it is first shared.
func CloneStorage(s *formats.Storage) *formats.Storage {
	clone := *s
	clone.Properties = cloneMap(s.Properties)
	clone.Columns = slices.Clone(s.Columns)
	clone.BucketBy = slices.Clone(s.BucketBy)
	clone.SortBy = slices.Clone(s.SortBy)
	return &clone
}

func cloneMap(m map[string]string) map[string]string {
	clone := make(map[string]string, len(m))
	maps.Copy(clone, m)
	return clone
}

// SameStorage reports whether two descriptors say the same.
func SameStorage(a, b *formats.Storage) bool {
	sameColumn := func(x, y formats.Column) bool {
		return x.Name == y.Name && x.Type.Equal(y.Type) && x.Comment == y.Comment
	}
	return a == b || a.InputFormat == b.InputFormat && a.OutputFormat == b.OutputFormat && a.SerDe == b.SerDe &&
		maps.Equal(a.Properties, b.Properties) && slices.EqualFunc(a.Columns, b.Columns, sameColumn) &&
		a.Buckets == b.Buckets && slices.Equal(a.BucketBy, b.BucketBy) && slices.Equal(a.SortBy, b.SortBy)
}

// Names returns the names of columns.
func Names(columns []formats.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// IndexOf returns the position of the named column, or -1.
func IndexOf(columns []formats.Column, name string) int {
	return slices.IndexFunc(columns, func(column formats.Column) bool { return column.Name == name })
}

// CheckPlain refuses a table or view that hq cannot read.
func (t *Table) CheckPlain() error {
	if err := t.CheckKind(); err != nil || t.Unreadable == "" {
		return err
	}
	return fault.Errorf(fault.Semantic, "%s cannot be read: %s", t.FullName(), t.Unreadable)
}

// CheckWritable refuses a table whose files hq cannot change.
func (t *Table) CheckWritable() error {
	if t.IsView() {
		return fault.Errorf(fault.Semantic, "A view cannot be used as target table for LOAD or INSERT: %s", t.FullName())
	}
	if err := t.CheckPlain(); err != nil || t.Unwritable == "" {
		return err
	}
	return fault.Errorf(fault.Semantic, "%s cannot be written: %s", t.FullName(), t.Unwritable)
}

// CheckKind refuses a table whose directory is not simply its rows: old versions lie beside the
// live files of these kinds, so a scan would return deleted rows, and a write would corrupt them.
func (t *Table) CheckKind() error {
	if t.Flag(TransactionalProperty) {
		return fault.Errorf(fault.Semantic, "%s is a transactional (ACID) table, which hq can only query, and only through a Metastore", t.FullName())
	}
	marks := strings.ToLower(t.Properties["table_type"] + " " + t.Properties["spark.sql.sources.provider"] + " " +
		t.Properties["storage_handler"] + " " + strings.Replace(t.Storage.InputFormat, "hoodie", "hudi", 1))
	for _, kind := range []string{"Iceberg", "Hudi", "Delta", "HBase"} {
		if strings.Contains(marks, strings.ToLower(kind)) {
			return fault.Errorf(fault.Semantic, "%s is a table of %s, which is not supported", t.FullName(), kind)
		}
	}
	if handler := t.Properties["storage_handler"]; handler != "" {
		return fault.Errorf(fault.Semantic, "%s has the storage handler %s, which is not supported", t.FullName(), handler)
	}
	return nil
}

// TableLocation returns the default directory of a table in db.
func (db *Database) TableLocation(name string, external bool) string {
	if external {
		return vfs.Join(db.Location, name)
	}
	return vfs.Join(cmp.Or(db.ManagedLocation, db.Location), name)
}
