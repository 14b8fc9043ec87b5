package algebra

import (
	"hash/maphash"
	"math"
	"slices"

	"hq/ops/udf/builtin"
	"hq/vector/expr"
	"hq/vector/types"
)

// IsColumn reports whether e is a bare column.
func IsColumn(e *expr.Expr) bool { return e.Kind == expr.KindColumn }

// IsConstant reports whether e is a constant.
func IsConstant(e *expr.Expr) bool { return e.Kind == expr.KindConstant }

// SameColumn reports whether e and f are one bare column.
func SameColumn(e, f *expr.Expr) bool { return IsColumn(e) && IsColumn(f) && e.ID == f.ID }

// NameOf returns a name for a column that holds e, for people to read.
func NameOf(e *expr.Expr) string {
	if IsColumn(e) || e.Name != "" && 'a' <= e.Name[0] && e.Name[0] <= 'z' {
		return e.Name
	}
	return "expr"
}

// Null returns NULL of a type.
func Null(t *types.Type) *expr.Expr { return expr.Constant(t, types.Null) }

// Integer returns a constant of an integer type.
func Integer(t *types.Type, n int64) *expr.Expr { return expr.Constant(t, types.Value{Int: n}) }

// Text returns a STRING constant.
func Text(s string) *expr.Expr { return expr.Constant(types.String, types.Value{Str: s}) }

// Test returns a call of a function that gives a BOOLEAN, on arguments that are known to suit it.
func Test(name string, args ...*expr.Expr) *expr.Expr {
	return expr.Call(name, types.Boolean, args...)
}

// A Set is a set of columns.
type Set map[expr.ColumnID]bool

// SetOf returns the columns that the expressions use.
func SetOf(exprs ...*expr.Expr) Set {
	s := make(Set, len(exprs))
	s.Add(exprs...)
	return s
}

// Add adds the columns that the expressions use.
func (s Set) Add(exprs ...*expr.Expr) {
	for _, e := range exprs {
		if IsColumn(e) {
			s[e.ID] = true
		}
		s.Add(e.Args...)
	}
}

// Has reports whether e is a bare column in s.
func (s Set) Has(e *expr.Expr) bool { return IsColumn(e) && s[e.ID] }

// Covers reports whether e uses no column outside s.
func (s Set) Covers(e *expr.Expr) bool {
	return !e.Any(func(part *expr.Expr) bool { return IsColumn(part) && !s[part.ID] })
}

// Touches reports whether e uses a column in s.
func (s Set) Touches(e *expr.Expr) bool { return e.Any(s.Has) }

// Definitions gives the expression that stands for each of some columns.
type Definitions map[expr.ColumnID]*expr.Expr

// Define pairs columns with expressions.
func Define(columns, exprs []*expr.Expr) Definitions {
	d := make(Definitions, len(columns))
	for i, column := range columns {
		d[column.ID] = exprs[i]
	}
	return d
}

// Substitute returns e with each defined column replaced.
func (d Definitions) Substitute(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if IsColumn(part) && d[part.ID] != nil {
			return d[part.ID]
		}
		return part
	})
}

// maxGrowth is how many nodes Inline may add to an expression. Without a bound, a stack of
// projections that each use a column twice would double it at every step.
const maxGrowth = 256

// maxDepth is the nesting beyond which Inline adds nothing. Down a chain of projections, each condition
// would otherwise grow at every link, and planning take cubic time.
const maxDepth = 32

func deeperThan(e *expr.Expr, depth int) bool {
	return depth < 0 || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return deeperThan(arg, depth-1) })
}

// Inline is Substitute, unless that would copy a volatile expression or add much to the size of e.
func (d Definitions) Inline(e *expr.Expr) (*expr.Expr, bool) {
	growth := 0
	refused := e.Any(func(part *expr.Expr) bool {
		if !IsColumn(part) || d[part.ID] == nil || d[part.ID].Kind != expr.KindCall {
			return false
		}
		return d[part.ID].Any(func(added *expr.Expr) bool {
			growth++
			return growth > maxGrowth || builtin.Volatile(added)
		})
	})
	if refused || growth > 0 && deeperThan(e, maxDepth) {
		return nil, false
	}
	return d.Substitute(e), true
}

// An Index numbers distinct expressions in order of arrival, and finds one in time that does not
// depend on their number. The zero Index is empty.
type Index struct {
	Exprs   []*expr.Expr
	buckets map[uint64][]int
	hashes  map[*expr.Expr]uint64 // of calls, so that a search for every subtree stays linear
}

// IndexOf returns an index of the distinct expressions among exprs.
func IndexOf(exprs []*expr.Expr) *Index {
	x := &Index{}
	for _, e := range exprs {
		x.Add(e)
	}
	return x
}

// Find returns the number of the expression that is the same as e, or -1.
func (x *Index) Find(e *expr.Expr) int {
	if len(x.Exprs) == 0 {
		return -1
	}
	for _, i := range x.buckets[x.hash(e)] {
		if x.Exprs[i].Same(e) {
			return i
		}
	}
	return -1
}

// Add returns the number of e, and whether it is new.
func (x *Index) Add(e *expr.Expr) (int, bool) {
	if i := x.Find(e); i >= 0 {
		return i, false
	}
	if x.buckets == nil {
		x.buckets, x.hashes = map[uint64][]int{}, map[*expr.Expr]uint64{}
	}
	i, hash := len(x.Exprs), x.hash(e)
	x.Exprs, x.buckets[hash] = append(x.Exprs, e), append(x.buckets[hash], i)
	return i, true
}

var seed = maphash.MakeSeed()

func (x *Index) hash(e *expr.Expr) uint64 {
	switch e.Kind {
	case expr.KindColumn:
		return uint64(e.ID)
	case expr.KindConstant:
		return hashValue(e.Value)
	}
	hash, known := x.hashes[e]
	if !known {
		hash = maphash.String(seed, e.Name)
		for _, arg := range e.Args {
			hash = mix(hash, x.hash(arg))
		}
		x.hashes[e] = hash
	}
	return hash
}

func hashValue(v types.Value) uint64 {
	hash := mix(maphash.String(seed, v.Str), uint64(v.Int)^math.Float64bits(v.Float)^v.Wide.Lo)
	for _, elem := range v.Elems {
		hash = mix(hash, hashValue(elem))
	}
	return mix(hash, uint64(v.Wide.Hi))
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

// Replace returns e with each largest part for which find returns an expression replaced by that.
func Replace(e *expr.Expr, find func(*expr.Expr) *expr.Expr) *expr.Expr {
	if found := find(e); found != nil {
		return found
	}
	args := Map(e.Args, func(arg *expr.Expr) *expr.Expr { return Replace(arg, find) })
	if slices.Equal(args, e.Args) {
		return e
	}
	return expr.Call(e.Name, e.Type, args...)
}
