package parse

// A Query is a body with the clauses that order and cut its result. FROM t SELECT ... is given as
// SELECT ... FROM t. The parser refuses ORDER BY beside SORT BY, and CLUSTER BY beside any other
// of the four.
type Query struct {
	At
	With         []CTE
	Body         QueryBody
	OrderBy      []SortKey
	ClusterBy    []Expr
	DistributeBy []Expr
	SortBy       []SortKey
	Limit        *Limit // may be nil
}

// A QueryBody is a *Select, *SetOp or *Values, or a parenthesized *Query that has clauses of its own.
type QueryBody interface {
	Node
	bodyNode()
}

// A CTE is Name [(Columns)] AS (Query).
type CTE struct {
	At
	Name    string
	Columns []string
	Query   *Query
}

// A Limit is LIMIT [Offset,] Count or LIMIT Count OFFSET Offset.
type Limit struct{ Offset, Count int64 }

// A SetOpKind is UNION, INTERSECT or EXCEPT.
type SetOpKind uint8

// The set operators. MINUS is Except.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

// A SetOp combines two or more inputs, from the left. As in Hive, all set operators have one
// precedence. A run of the same operator is one node.
type SetOp struct {
	At
	Op     SetOpKind
	All    bool
	Inputs []QueryBody
}

// Values is VALUES (...), (...). Names holds the aliases in the first row, VALUES (1 AS a), with ""
// where there is none; it is nil if there are none at all.
type Values struct {
	At
	Rows  [][]Expr
	Names []string
}

// A Select is one SELECT block. Any clause may be nil. Hints are comments, and leave no node.
type Select struct {
	At
	Distinct bool
	Items    []SelectItem // with a Transform, the script's input
	// Transform is set by SELECT TRANSFORM (...), MAP ... and REDUCE ....
	Transform *Transform
	From      TableExpr
	Where     Expr
	GroupBy   *GroupBy
	Having    Expr
	Windows   []NamedWindow
	Qualify   Expr
}

// A SelectItem is Expr [[AS] Alias], or for a table function Expr AS (Aliases).
type SelectItem struct {
	Expr    Expr
	Alias   string
	Aliases []string
}

// A Transform is the USING clause of a script and what surrounds it.
type Transform struct {
	At
	Script              string     // with its escapes as they were written
	InFormat, OutFormat *RowFormat // may be nil
	// Columns is the AS list, or nil without one. Type is nil for a column that has only a name.
	Columns []ColumnDef
}

// A GroupKind is a form of GROUP BY.
type GroupKind uint8

// The forms of GROUP BY. ROLLUP (a, b) and a, b WITH ROLLUP are the same.
const (
	GroupPlain GroupKind = iota
	GroupRollup
	GroupCube
	GroupSets
)

// A GroupBy is a GROUP BY clause.
type GroupBy struct {
	At
	Kind GroupKind
	// Keys is empty for GROUP BY (), and for GROUP BY GROUPING SETS (...), whose keys are the
	// distinct expressions of Sets.
	Keys []Expr
	Sets [][]Expr // of GroupSets
}

// A NamedWindow is one entry of a WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// A TableExpr is a *Table, *Derived, *Join or *LateralView.
type TableExpr interface {
	Node
	tableNode()
}

// A Table is a table, view, CTE or path in FROM.
type Table struct {
	At
	Name       TableName
	Path       *Path      // in place of Name
	Alias      string     // may be ""
	Sample     *Sample    // may be nil
	Properties []Property // t('key'='value')
}

// A SampleKind is a form of TABLESAMPLE.
type SampleKind uint8

// The forms of TABLESAMPLE.
const (
	SampleBucket  SampleKind = iota // (BUCKET Bucket OUT OF Buckets [ON On])
	SamplePercent                   // (Percent PERCENT)
	SampleRows                      // (Count ROWS)
	SampleBytes                     // (100M), with Count in bytes
)

// A Sample is a TABLESAMPLE clause.
type Sample struct {
	At
	Kind            SampleKind
	Bucket, Buckets int64
	On              []Expr
	Percent         float64
	Count           int64
}

// A Derived is (Query) Alias [(Columns)]. TABLE (VALUES ...) Alias (Columns) is one too.
type Derived struct {
	At
	Query   *Query
	Alias   string
	Columns []string
}

// A JoinKind is a type of join.
type JoinKind uint8

// The types of join. A comma is CrossJoin, with the same precedence as the others.
const (
	InnerJoin JoinKind = iota
	CrossJoin
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	AntiJoin
)

// A Join has On, Using or neither, whatever its kind.
type Join struct {
	At
	Kind        JoinKind
	Left, Right TableExpr
	On          Expr
	Using       []string
}

// A LateralView is Source LATERAL VIEW [OUTER] Call Alias [AS Columns].
type LateralView struct {
	At
	Source  TableExpr
	Outer   bool
	Call    *Call
	Alias   string
	Columns []string
}

// An Insert stores the results of one or more queries.
type Insert struct {
	At
	With []CTE // in scope in From and in every branch
	// From is the source of the FROM-first form, else nil. The Select of each branch then has this
	// same pointer as its From, beneath any lateral views of the branch's own.
	From     TableExpr
	Branches []InsertBranch
}

// An InsertBranch is one INSERT clause with its query. VALUES is a Query whose Body is *Values.
type InsertBranch struct {
	At
	Overwrite bool
	Table     *TableTarget // exactly one of Table and Directory is set
	Directory *DirectoryTarget
	Query     *Query
}

// A TableTarget is TABLE Name [PARTITION (...)] [IF NOT EXISTS] [(Columns)].
type TableTarget struct {
	Name        TableName
	Partition   PartitionSpec
	IfNotExists bool
	Columns     []string
}

// A DirectoryTarget is [LOCAL] DIRECTORY 'Path' [ROW FORMAT ...] [STORED AS ...].
type DirectoryTarget struct {
	Local      bool
	Path       string
	RowFormat  *RowFormat  // may be nil
	FileFormat *FileFormat // may be nil
}

func (*Query) statementNode()  {}
func (*Insert) statementNode() {}

func (*Query) bodyNode()  {}
func (*Select) bodyNode() {}
func (*SetOp) bodyNode()  {}
func (*Values) bodyNode() {}

func (*Table) tableNode()       {}
func (*Derived) tableNode()     {}
func (*Join) tableNode()        {}
func (*LateralView) tableNode() {}
