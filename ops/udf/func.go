// Package udf defines what a function is. The families of functions are its subpackages, and
// package builtin is the one registry of them.
package udf

import (
	"time"

	"hq/internal/conf"
	"hq/internal/jvm"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A Kind is the place that a function can take in a query.
type Kind uint8

// The kinds. An aggregate can also be used over a window.
const (
	Scalar Kind = iota
	Aggregate
	Table
	Window
)

// A Func is one entry of the registry: a function's logic, signature, manual text and examples.
type Func struct {
	Name     string
	Aliases  []string
	Kind     Kind
	Usage    string // such as "sqrt(x)"
	Doc      string
	Examples []Example
	Volatile bool // two calls with equal arguments may differ
	Hidden   bool // only the planner writes it, so the manual and SHOW FUNCTIONS leave it out
	// Bind checks c.Args, casts them to the types that the function takes, and sets c.Type and the
	// implementation for its Kind. It runs when a query is analyzed, and again for each worker on the
	// arguments that it left (by then perhaps folded to constants), which it must leave as they are.
	// So the implementation belongs to one worker, and may keep scratch space.
	Bind func(c *Call) error
}

// An Example is printed in the manual and run as a test.
type Example struct{ Call, Result string }

// Env is what a function may know of its query. It is never changed once made.
type Env struct {
	Now            time.Time
	Zone           *time.Location
	Database, User string
	Settings       *conf.Settings
	Java           *jvm.Statement // nil where Java cannot be called
}

// A Call is a use of a function, being bound.
type Call struct {
	Env  *Env
	Name string
	Args []*expr.Expr
	// Type is the type of the result; for a table function, a struct of its columns.
	// It is already set, and stays, on any Bind after the first, and always for a cast.
	Type *types.Type

	Kernel         Kernel             // of a scalar function
	NewAccumulator func() Accumulator // of an aggregate
	StateType      *types.Type        // of an aggregate's partial state
	OrderMatters   Order              // to an aggregate
	Generator      Generator          // of a table function
	WindowKernel   WindowKernel       // of a window function
	Sees           Sight              // likewise
	Distance       int64              // to the Neighbour that it sees, which is negative for one before

	// Instead, if Bind sets it, is an expression that takes the place of the call, which then needs
	// neither a type nor a kernel.
	Instead *expr.Expr
	// Predicate is a faster form that a BOOLEAN function may have beside its Kernel: see [Test].
	Predicate Predicate
	// Relabels says that the result holds the same numbers or bytes as the first argument, so that
	// the evaluator may skip the kernel.
	Relabels bool
	// EachRow says that the kernel must see every row, and not just the distinct values of a dictionary.
	EachRow bool
	// Finish, of a table function that must see all of its input in order, gives its last rows, as from row 0.
	Finish func(limit int, emit Emit) error
	// Total says that the kernel is cheap and never fails, so that it may run on rows that do not reach it.
	Total bool
	// Costly says that the kernel takes much longer for a row than finding an equal string among the other rows.
	Costly bool

	Registry Registry
	failure  error
}

// A Registry lets a function that is being bound build on others.
type Registry interface {
	// Resolve returns a checked call of the named function.
	Resolve(name string, args ...*expr.Expr) (*expr.Expr, error)
	// Fold returns the value of e if it is a call on constants that succeeds, and otherwise e.
	Fold(e *expr.Expr) *expr.Expr
	// Deterministic reports whether e always gives the same value for the same row.
	Deterministic(e *expr.Expr) bool
}

// A Kernel computes n rows into out, which is empty and may borrow from the arguments.
// Each argument has n rows in any encoding; n may exceed a batch, for it may be a dictionary's size.
type Kernel func(args []*vector.Vector, n int, out *vector.Vector) error

// Order says how the result of an aggregate depends on the order of its rows.
type Order uint8

// The degrees, from least to most.
const (
	OrderIrrelevant Order = iota
	OrderRounds           // only in the rounding of floats
	OrderShows            // as in collect_list
)

// An Accumulator holds the state of one aggregate for each of many groups, numbered from zero.
// It belongs to one worker. Vectors passed to it are borrowed, and in any encoding; out is empty.
type Accumulator interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Update adds row i of the arguments to group groups[i].
	Update(groups []uint32, args []*vector.Vector) error
	// Partial sets out to the states of the groups, flat and in the call's StateType.
	Partial(groups []uint32, out *vector.Vector) error
	// Merge adds state i of the flat vector states to group groups[i].
	Merge(groups []uint32, states *vector.Vector) error
	// Final sets out to the results of the groups. It leaves them fit for more rows.
	Final(groups []uint32, out *vector.Vector) error
	// Size returns the bytes of memory held, in constant time.
	Size() int64
}

// A Generator computes a table function for n rows of arguments. It calls emit any number of times
// with at most limit rows of its columns and, for each, the row of the arguments that gave it, in
// ascending order. It stops at, and returns, the first error of emit.
type Generator func(args []*vector.Vector, n, limit int, emit Emit) error

// Emit takes rows of a table function.
type Emit = func(from []uint32, columns []*vector.Vector) error

// A WindowKernel computes a window function for all rows of w into out, which is empty.
type WindowKernel func(w *WindowRows, out *vector.Vector) error

// A Sight is which rows a window function looks at, and so must be in memory.
type Sight uint8

// The sights.
const (
	WholeFrame  Sight = iota
	EdgeOfFrame       // it gives a value of its first argument, and the same from the values that it gives for parts of the frame
	Neighbour         // a row at a Distance
	OnlyPlaces        // none: it needs the places of the row and its peers
)

// Outside counts the rows of a partition that are not in hand. It is all zeros if partitions are whole.
type Outside struct {
	Before, After           int64
	PeersBefore, PeersAfter int64 // of the first row in hand, and of the last
	Ranks                   int64 // the sets of peers before those of the first row
}

// A Runner is an Accumulator that can compute running totals at once.
type Runner interface {
	Accumulator
	// Run adds the rows of frames[g] to group g. Frames that start at one row are adjacent, and grow.
	// Group zero may have had rows before, which count for all the frames that start as its own does.
	Run(frames []vector.Span, args []*vector.Vector)
}

// WindowRows is one or more whole partitions of a window, sorted, or else a stretch of one.
type WindowRows struct {
	N    int
	Args []*vector.Vector // flat
	// For each row: the rows of its partition, of its peers in the order, and of its frame.
	Partition, Peers, Frame []vector.Span
	IgnoreNulls             bool
	Outside                 Outside
}
