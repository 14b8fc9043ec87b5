package parse

import "hq/vector/types"

// An Expr is one of *Literal, *Interval, *Ident, *Field, *Index, *Star, *Call, *Case, *Cast,
// *Subquery, *Exists and *Quantified. Parentheses leave no node.
type Expr interface {
	Node
	exprNode()
}

// A LiteralKind tells how a constant was written.
type LiteralKind uint8

// The kinds of literal, each with an example and its Text.
const (
	NullLiteral        LiteralKind = iota // NULL: ""
	BooleanLiteral                        // TRUE: "true"
	StringLiteral                         // 'a' "b": "ab"
	IntegerLiteral                        // 007: "007"; its type depends on its size
	TinyIntLiteral                        // 1Y: "1"
	SmallIntLiteral                       // 1S: "1"
	BigIntLiteral                         // 1L: "1"
	DecimalLiteral                        // 1.50 and 15BD: "1.50", "15"
	DoubleLiteral                         // 1e3 and 1.5D: "1e3", "1.5"
	DateLiteral                           // DATE '2020-01-02': "2020-01-02", not yet checked
	TimestampLiteral                      // TIMESTAMP '...', not yet checked
	TimestampTZLiteral                    // TIMESTAMPLOCALTZ '...', not yet checked
	BinaryLiteral                         // only a parameter: its bytes
)

// A Literal is a constant. In an expression a sign is a Call of "negative" or "positive".
type Literal struct {
	At
	Kind LiteralKind
	Text string
}

// An Interval is INTERVAL '1-2' YEAR TO MONTH, INTERVAL (n) DAY, or the bare form 30 DAYS.
type Interval struct {
	At
	Value Expr
	// Unit is "year", "month", "day", "hour", "minute", "second", "year to month" or
	// "day to second".
	Unit string
}

// An Ident is an unqualified name. t.c and s.f are both a Field of an Ident.
type Ident struct {
	At
	Name string
	// Quoted is the text between the backticks with its case, or "" for a bare name.
	// It is a regular expression under hive.support.quoted.identifiers=none.
	Quoted string
}

// A Field is X.Name: a column of a table, or a field of a struct.
type Field struct {
	At
	X      Expr
	Name   string
	Quoted string // as in Ident
}

// An Index is X[Index].
type Index struct {
	At
	X, Index Expr
}

// A Star is *, t.* or db.t.*, as a select item or as an argument: count(*), hash(t.*).
type Star struct {
	At
	Database, Table string
}

// A Call applies a function. Operators and special forms are calls too, under Hive's names:
//
//	a+b a-b a*b a/b a%b a DIV b a&b a|b a^b ~a   "+" "-" "*" "/" "%" "div" "&" "|" "^" "~"
//	-a +a                                        "negative" "positive"
//	a||b||c                                      "concat" of all operands
//	= == <> != < <= > >= <=>                     "=" "=" "<>" "<>" "<" "<=" ">" ">=" "<=>"
//	a AND b AND c, a OR b OR c                   "and", "or" of all operands
//	NOT a, !a                                    "not"
//	a IS [NOT] NULL | UNKNOWN | TRUE | FALSE     "isnull" "isnotnull" "istrue" "isnottrue" "isfalse" "isnotfalse"
//	a IS NOT DISTINCT FROM b                     "<=>"
//	a LIKE b, a RLIKE b, a REGEXP b              "like" "rlike" "rlike"
//	a LIKE ANY (b, c), a LIKE ALL (b, c)         "likeany" "likeall" of a, b, c
//	a BETWEEN b AND c                            "between" of a, b, c
//	a IN (b, c)                                  "in" of a, b, c
//	(a, b)                                       "struct"
//	extract(YEAR FROM a)                         "year" "quarter" "month" "weekofyear" "day" "dayofweek" "hour" ...
//	floor(a TO DAY)                              "floor_day" ...
//	substring(a FROM b FOR c)                    "substring"
//	trim(LEADING b FROM a)                       "ltrim" of a, b; likewise "rtrim" and "trim"
//	CURRENT_DATE, CURRENT_TIMESTAMP              "current_date" "current_timestamp"
//
// NOT IN, NOT LIKE, NOT BETWEEN and IS DISTINCT FROM are "not" of the plain form.
type Call struct {
	At
	Name        string // "db.f" when qualified
	Args        []Expr
	Distinct    bool
	IgnoreNulls bool
	WithinGroup []SortKey
	Over        *Window
}

// A Case is CASE [Operand] WHEN ... THEN ... [ELSE Else] END.
type Case struct {
	At
	Operand Expr // may be nil
	Whens   []When
	Else    Expr // may be nil
}

// A When is one branch of a Case.
type When struct{ Cond, Result Expr }

// A Cast is CAST(X AS Type [FORMAT 'pattern']).
type Cast struct {
	At
	X      Expr
	Type   *types.Type
	Format *Literal // may be nil
}

// A Subquery is a query used as a single value.
type Subquery struct {
	At
	Query *Query
}

// Exists is EXISTS (Query).
type Exists struct {
	At
	Query *Query
}

// Quantified is X Op ANY | SOME | ALL (Query). X IN (Query) is X = ANY (Query), and NOT IN is
// "not" of that. X is a Call of "struct" in (a, b) IN (Query).
type Quantified struct {
	At
	X     Expr
	Op    string // "=", "<>", "<", "<=", ">" or ">="
	All   bool
	Query *Query
}

// A Window is what follows OVER, or AS in a WINDOW clause. DISTRIBUTE BY, SORT BY and CLUSTER BY
// are given as PartitionBy and OrderBy.
type Window struct {
	At
	Base        string // the named window that this one refers to or extends, or ""
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame // may be nil
}

// A Frame is ROWS or RANGE. The short form has CurrentRow as its End.
type Frame struct {
	At
	Range      bool
	Start, End Bound
}

// A BoundKind is a kind of frame boundary.
type BoundKind uint8

// The frame boundaries, from first to last.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// A Bound is one end of a Frame.
type Bound struct {
	Kind   BoundKind
	Offset int64 // of Preceding and Following
}

// A NullOrder says where NULLs were asked to sort.
type NullOrder uint8

// The places of NULL.
const (
	NullsDefault NullOrder = iota
	NullsFirst
	NullsLast
)

// A SortKey is one entry of ORDER BY or SORT BY.
type SortKey struct {
	Expr  Expr
	Desc  bool
	Nulls NullOrder
}

func (*Literal) exprNode()    {}
func (*Interval) exprNode()   {}
func (*Ident) exprNode()      {}
func (*Field) exprNode()      {}
func (*Index) exprNode()      {}
func (*Star) exprNode()       {}
func (*Call) exprNode()       {}
func (*Case) exprNode()       {}
func (*Cast) exprNode()       {}
func (*Subquery) exprNode()   {}
func (*Exists) exprNode()     {}
func (*Quantified) exprNode() {}

// Inspect calls visit on e and, if that returns true, inspects the operands of e in the order of
// the text. It enters a call's own window, but not a subquery. A nil e is skipped.
func Inspect(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Interval:
		Inspect(e.Value, visit)
	case *Field:
		Inspect(e.X, visit)
	case *Index:
		Inspect(e.X, visit)
		Inspect(e.Index, visit)
	case *Call:
		inspectLists(e.Args, e.WithinGroup, visit)
		if e.Over != nil {
			inspectLists(e.Over.PartitionBy, e.Over.OrderBy, visit)
		}
	case *Case:
		Inspect(e.Operand, visit)
		for _, when := range e.Whens {
			Inspect(when.Cond, visit)
			Inspect(when.Result, visit)
		}
		Inspect(e.Else, visit)
	case *Cast:
		Inspect(e.X, visit)
	case *Quantified:
		Inspect(e.X, visit)
	}
}

func inspectLists(list []Expr, keys []SortKey, visit func(Expr) bool) {
	for _, e := range list {
		Inspect(e, visit)
	}
	for _, key := range keys {
		Inspect(key.Expr, visit)
	}
}
