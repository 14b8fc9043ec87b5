package parse

import "hq/vector/types"

// CreateDatabase is CREATE DATABASE | SCHEMA.
type CreateDatabase struct {
	At
	Name                      string
	IfNotExists               bool
	Comment                   string
	Location, ManagedLocation string
	Properties                []Property
}

// DropDatabase is DROP DATABASE | SCHEMA.
type DropDatabase struct {
	At
	Name              string
	IfExists, Cascade bool
}

// AlterDatabase is ALTER DATABASE | SCHEMA ... SET. Exactly one of the changes is set.
type AlterDatabase struct {
	At
	Name                      string
	Properties                []Property
	Location, ManagedLocation string
	Owner                     *SetOwner
}

// A ColumnDef declares a column.
type ColumnDef struct {
	At
	Name    string
	Type    *types.Type // nil where only a name is allowed or given
	Comment string
}

// A ConstraintKind is a kind of constraint.
type ConstraintKind uint8

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = iota
	ForeignKey
	Unique
	NotNull
	Default
	Check
)

// A Constraint is declared on a table or, with that column in Columns, on a column.
type Constraint struct {
	At
	Name       string // may be ""
	Kind       ConstraintKind
	Columns    []string
	References TableName // of a ForeignKey
	RefColumns []string
	Expr       Expr   // of Default and Check
	Text       string // the source of Expr
	// Enabled is false after DISABLE or NOT ENFORCED, and true otherwise.
	Enabled        bool
	Validate, Rely bool
}

// Buckets is CLUSTERED BY (Columns) [SORTED BY (SortedBy)] INTO Count BUCKETS.
type Buckets struct {
	At
	Columns  []string
	SortedBy []SortColumn
	Count    int
}

// A SortColumn is one entry of SORTED BY.
type SortColumn struct {
	Name string
	Desc bool
}

// Skew is SKEWED BY (Columns) ON (Values). Each entry of Values has one text for each column.
type Skew struct {
	At
	Columns []string
	Values  [][]string
}

// CreateTable is CREATE TABLE in its four forms: with Columns, Like, LikeFile or Query.
// Pointers are nil for absent clauses.
type CreateTable struct {
	At
	Name                               TableName
	Temporary, External, Transactional bool
	IfNotExists                        bool
	LikeFile                           *LikeFile
	Columns                            []ColumnDef
	Constraints                        []Constraint
	Comment                            string
	PartitionedBy                      []ColumnDef // with a Query, these have only names
	Buckets                            *Buckets
	Skew                               *Skew
	RowFormat                          *RowFormat
	FileFormat                         *FileFormat
	Location                           string // the parser refuses an empty one, here and elsewhere
	Properties                         []Property
	Like                               *TableName
	Query                              *Query
}

// DropTable is DROP TABLE or DROP VIEW.
type DropTable struct {
	At
	Name                  TableName
	View, IfExists, Purge bool
	Materialized          bool // DROP MATERIALIZED VIEW, which dbt runs before it makes any table
}

// Truncate is TRUNCATE [TABLE] Table [PARTITION (...)] [FORCE].
type Truncate struct {
	At
	Table     TableName
	Partition PartitionSpec
	Force     bool
}

// CreateView is CREATE [OR REPLACE] VIEW, or with Alter set ALTER VIEW ... AS.
type CreateView struct {
	At
	Name                          TableName
	OrReplace, IfNotExists, Alter bool
	Columns                       []ColumnDef // without types
	Comment                       string
	Properties                    []Property
	Query                         *Query
	Text                          string // the source of Query, which ParseQuery reads back
}

// AlterTable is ALTER TABLE | VIEW Table [PARTITION (...)] Action.
type AlterTable struct {
	At
	Table     TableName
	View      bool
	Partition PartitionSpec // only before an action that can apply to a partition
	Action    AlterAction
}

// An AlterAction is one of the types from Rename to Touch.
type AlterAction interface{ alterNode() }

// The actions of ALTER TABLE.
type (
	// Rename is RENAME TO table.
	Rename struct{ To TableName }
	// RenamePartition is PARTITION (...) RENAME TO PARTITION (...).
	RenamePartition struct{ To PartitionSpec }
	// SetProperties is SET TBLPROPERTIES.
	SetProperties struct{ Properties []Property }
	// UnsetProperties is UNSET TBLPROPERTIES, or with SerDe set UNSET SERDEPROPERTIES.
	UnsetProperties struct {
		Keys            []string
		SerDe, IfExists bool
	}
	// SetSerDe is SET SERDE, or with an empty SerDe SET SERDEPROPERTIES.
	SetSerDe struct {
		SerDe      string
		Properties []Property
	}
	// SetFileFormat is SET FILEFORMAT. SerDe may accompany the two classes.
	SetFileFormat struct {
		Format FileFormat
		SerDe  string
	}
	// SetLocation is SET LOCATION.
	SetLocation struct{ Location string }
	// SetOwner is SET OWNER USER | ROLE | GROUP name.
	SetOwner struct {
		Kind string // "USER", "ROLE" or "GROUP"
		Name string
	}
	// SetBuckets is CLUSTERED BY ..., or with no columns INTO n BUCKETS; nil is NOT CLUSTERED.
	SetBuckets struct{ Buckets *Buckets }
	// NotSorted is NOT SORTED.
	NotSorted struct{}
	// SetSkew is SKEWED BY ...; nil is NOT SKEWED.
	SetSkew struct{ Skew *Skew }
	// AddColumns is ADD COLUMNS or REPLACE COLUMNS.
	AddColumns struct {
		Columns          []ColumnDef
		Constraints      []Constraint
		Replace, Cascade bool
	}
	// ChangeColumn is CHANGE [COLUMN] Old New [FIRST | AFTER After] [CASCADE].
	ChangeColumn struct {
		Old            string
		New            ColumnDef
		Constraints    []Constraint
		After          string
		First, Cascade bool
	}
	// DropColumn is DROP COLUMN [IF EXISTS] Name [CASCADE].
	DropColumn struct {
		Name              string
		IfExists, Cascade bool
	}
	// ChangePartitionColumn is PARTITION COLUMN (name type).
	ChangePartitionColumn struct{ Column ColumnDef }
	// AddPartitions is ADD [IF NOT EXISTS] PARTITION (...) [LOCATION '...'] ....
	AddPartitions struct {
		Partitions  []NewPartition
		IfNotExists bool
	}
	// DropPartitions is DROP [IF EXISTS] PARTITION (...), ... [PURGE].
	DropPartitions struct {
		Partitions      []PartitionSpec
		IfExists, Purge bool
	}
	// ExchangePartition is EXCHANGE PARTITION (...) WITH TABLE From.
	ExchangePartition struct {
		Partition PartitionSpec
		From      TableName
	}
	// AddConstraint is ADD CONSTRAINT.
	AddConstraint struct{ Constraint Constraint }
	// DropConstraint is DROP CONSTRAINT.
	DropConstraint struct{ Name string }
	// Touch is TOUCH; its partition is in AlterTable.Partition.
	Touch struct{}
)

// A NewPartition is one entry of AddPartitions.
type NewPartition struct {
	Spec     PartitionSpec
	Location string // may be ""
}

// Msck is MSCK [REPAIR] TABLE Table [ADD | DROP | SYNC PARTITIONS [(Filter)]], and
// ALTER TABLE ... RECOVER PARTITIONS. Without the last clause only Add is set.
type Msck struct {
	At
	Table             TableName
	Repair, Add, Drop bool
	Filter            PartitionSpec
}

// Analyze is ANALYZE TABLE ... COMPUTE STATISTICS [NOSCAN | FOR COLUMNS [Columns]].
type Analyze struct {
	At
	Table              TableName
	Partition          PartitionSpec
	NoScan, ForColumns bool
	Columns            []string
}

// Load is LOAD DATA [LOCAL] INPATH 'Path' [OVERWRITE] INTO TABLE Table [PARTITION (...)].
type Load struct {
	At
	Path             string
	Local, Overwrite bool
	Table            TableName
	Partition        PartitionSpec
}

// Use is USE Database.
type Use struct {
	At
	Database string
}

// A ShowKind is what a Show lists.
type ShowKind uint8

// The forms of SHOW, each with the fields of Show that it uses.
const (
	ShowDatabases      ShowKind = iota // Pattern
	ShowTables                         // Database, Pattern, Extended
	ShowViews                          // Database, Pattern
	ShowColumns                        // Table, Pattern, Sorted
	ShowPartitions                     // Table, Partition, Where, OrderBy, Limit
	ShowProperties                     // Table, and in Pattern the one key to show
	ShowCreateTable                    // Table
	ShowCreateDatabase                 // Database
	ShowTableExtended                  // Database, Pattern, Partition
)

// Show is a SHOW statement about the catalog.
type Show struct {
	At
	Kind             ShowKind
	Database         string // may be ""
	Table            TableName
	Pattern          *string // nil when absent
	Partition        PartitionSpec
	Where            Expr
	OrderBy          []SortKey
	Limit            *Limit
	Extended, Sorted bool
}

// Describe is DESCRIBE [FORMATTED | EXTENDED] Table [PARTITION (...)] [Column].
type Describe struct {
	At
	Table               TableName
	Path                *Path // in place of Table
	Partition           PartitionSpec
	Column              []string // a column, then struct fields, "$elem$", "$key$" or "$value$"
	Formatted, Extended bool
}

// DescribeDatabase is DESCRIBE DATABASE | SCHEMA [EXTENDED] Name.
type DescribeDatabase struct {
	At
	Name     string
	Extended bool
}

func (*CreateDatabase) statementNode()   {}
func (*DropDatabase) statementNode()     {}
func (*AlterDatabase) statementNode()    {}
func (*CreateTable) statementNode()      {}
func (*DropTable) statementNode()        {}
func (*Truncate) statementNode()         {}
func (*CreateView) statementNode()       {}
func (*AlterTable) statementNode()       {}
func (*Msck) statementNode()             {}
func (*Analyze) statementNode()          {}
func (*Load) statementNode()             {}
func (*Use) statementNode()              {}
func (*Show) statementNode()             {}
func (*Describe) statementNode()         {}
func (*DescribeDatabase) statementNode() {}

func (*Rename) alterNode()                {}
func (*RenamePartition) alterNode()       {}
func (*SetProperties) alterNode()         {}
func (*UnsetProperties) alterNode()       {}
func (*SetSerDe) alterNode()              {}
func (*SetFileFormat) alterNode()         {}
func (*SetLocation) alterNode()           {}
func (*SetOwner) alterNode()              {}
func (*SetBuckets) alterNode()            {}
func (*NotSorted) alterNode()             {}
func (*SetSkew) alterNode()               {}
func (*AddColumns) alterNode()            {}
func (*ChangeColumn) alterNode()          {}
func (*DropColumn) alterNode()            {}
func (*ChangePartitionColumn) alterNode() {}
func (*AddPartitions) alterNode()         {}
func (*DropPartitions) alterNode()        {}
func (*ExchangePartition) alterNode()     {}
func (*AddConstraint) alterNode()         {}
func (*DropConstraint) alterNode()        {}
func (*Touch) alterNode()                 {}
