// Package plan defines the query plan: a graph of plain data that can be printed, serialized, cut into
// stages and run in another process.
package plan

import (
	"hq/inputformat"
	"hq/ops/window"
	"hq/vector/expr"
	"hq/vector/types"
)

// A Plan is an analyzed statement that yields or stores rows.
type Plan struct {
	Context Context
	// Roots is the one node whose rows are the result, or a Write node for each target of an insert.
	Roots []*Node
	Names []string // of the result's columns, as a header shows them
	// LastID is the highest ColumnID in use.
	LastID expr.ColumnID
}

// NewColumn returns a reference to a column with a fresh ID.
func (p *Plan) NewColumn(name string, t *types.Type) *expr.Expr {
	p.LastID++
	return expr.Column(p.LastID, name, t)
}

// A Node is an operator with its inputs. A node with several parents is computed once.
type Node struct {
	Op Op
	In []*Node
	// Out is a reference to each column that the node yields, in order and without repeats.
	// Expressions find the columns of a node's inputs by ID, never by position.
	Out []*expr.Expr
}

// An Op is one of the operator types of this package, by pointer.
type Op interface{ op() }

// Scan reads a table. Out is the references of the first Spec.Outputs columns.
type Scan struct {
	Database, Table, Alias string
	Spec                   inputformat.Spec
	Partitioned            bool
	AllPartitions          int // how many there were before pruning, or Uncounted
}

// Values yields rows of expressions that use no column. A SELECT without FROM reads one row of no columns.
type Values struct{ Rows [][]*expr.Expr }

// Filter keeps the rows for which Cond is true. Out is any of the input's columns.
type Filter struct{ Cond *expr.Expr }

// Project yields Exprs, which are parallel to Out. A column that passes through may keep its ID.
type Project struct{ Exprs []*expr.Expr }

// Uncounted is the AllPartitions of a scan for which a Metastore listed only some.
const Uncounted = 1<<31 - 1

// Expand yields a row for each of Rows, parallel to Out, for each row of its input. It serves grouping sets.
type Expand struct{ Rows [][]*expr.Expr }

// Aggregate groups by Keys. Out is the keys and then the calls. With no keys there is always one row.
type Aggregate struct {
	Keys  []*expr.Expr
	Calls []AggregateCall
	// Always lists the keys of groups that exist even with no input: those of empty grouping sets.
	Always [][]types.Value
}

// An AggregateCall is a bound call of an aggregate function. count(*) has no arguments.
type AggregateCall struct {
	Call     *expr.Expr
	Distinct bool
}

// A JoinKind says which rows a join yields.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	Semi   // each left row that has a match
	Anti   // each left row that has none
	Mark   // each left row, and in the last column of Out whether it has a match: TRUE or FALSE
	Single // as Left, but a second match is an error: a scalar subquery
)

// Join joins two inputs, the left and the right. Out is any of the columns of either that its kind yields.
type Join struct {
	Kind JoinKind
	Keys []JoinKey  // with none, every pair is tried
	Cond *expr.Expr // what else a match needs, or nil
	// BuildLeft puts the left input in the hash table instead of the right. It suits any kind but Single.
	BuildLeft bool
}

// A JoinKey is an equality between an expression over each side. Both have one type.
type JoinKey struct {
	Left, Right *expr.Expr
	NullSafe    bool
}

// A SortKey is an item of ORDER BY.
type SortKey struct {
	Expr                   *expr.Expr
	Descending, NullsFirst bool
}

// Sort orders its input, and keeps ties in the input's order. Out is any of the input's columns.
type Sort struct {
	Keys []SortKey
	Top  int64 // if not zero, only this many leading rows are needed
	// Local marks SORT BY, which promises order only within each part of an Exchange.
	// One process is one part, as Hive with one reducer.
	Local bool
}

// Exchange is DISTRIBUTE BY: rows with equal keys go to one part. One process is one part, so there it
// changes nothing. Out is the input's columns.
type Exchange struct{ Keys []*expr.Expr }

// Limit skips Offset rows and yields the next Count. Out is the input's columns.
type Limit struct{ Offset, Count int64 }

// Union yields the rows of each input in turn. Their columns match Out by position and type.
type Union struct{}

// Window computes Calls over one partitioning and order. Out is any of the input's columns, and then the calls.
type Window struct {
	PartitionBy []*expr.Expr
	OrderBy     []SortKey
	Calls       []WindowCall
	// Top, if not zero, says that a filter above drops every row whose rank() in its partition is over
	// Top, or whose dense_rank() is if Dense, so those rows need not be yielded. The calls are then all
	// row_number, rank or dense_rank, which do not depend on later rows.
	Top   int64
	Dense bool
}

// A WindowCall is a bound call of a window function or an aggregate.
type WindowCall struct {
	Call                  *expr.Expr
	Distinct, IgnoreNulls bool
	Frame                 Frame
}

// A Frame is the rows that a window call sees, from one Bound to another.
type (
	Frame = window.Frame
	Bound = window.Bound
)

// Generate joins each row to the rows that a table function gives for it. Call's type is a struct of
// the function's columns. Out is any of the input's columns, and then all of those.
type Generate struct {
	Call  *expr.Expr
	Outer bool // a row that gives none is kept, with NULLs
}

// Transform pipes Args through a program. Out is the columns that it reads back.
type Transform struct {
	Command string
	Args    []*expr.Expr
	// The properties of LazySimpleSerDe for the rows to and from the command, delimiters included.
	ToScript, FromScript map[string]string
}

func (*Scan) op()      {}
func (*Values) op()    {}
func (*Filter) op()    {}
func (*Project) op()   {}
func (*Expand) op()    {}
func (*Aggregate) op() {}
func (*Join) op()      {}
func (*Sort) op()      {}
func (*Exchange) op()  {}
func (*Limit) op()     {}
func (*Union) op()     {}
func (*Window) op()    {}
func (*Generate) op()  {}
func (*Transform) op() {}
func (*Write) op()     {}

// Walk calls visit once for each node that the roots reach, inputs before their parents.
func Walk(roots []*Node, visit func(*Node)) {
	seen := map[*Node]bool{}
	var walk func(*Node)
	walk = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, in := range n.In {
			walk(in)
		}
		visit(n)
	}
	for _, root := range roots {
		walk(root)
	}
}

// Parents returns how many times each node is an input.
func Parents(roots []*Node) map[*Node]int {
	parents := map[*Node]int{}
	Walk(roots, func(n *Node) {
		for _, in := range n.In {
			parents[in]++
		}
	})
	return parents
}
