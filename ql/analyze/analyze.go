// Package analyze turns the syntax tree of a query or an INSERT into a plan. It resolves names, settles
// types, makes every cast explicit, and turns subqueries into joins.
//
// The plan follows the text: joins have conditions but no keys, and scans have all columns and no
// partitions. Package optimize must run before it is executed.
package analyze

import (
	"context"
	"strconv"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/pathtable"
	"hq/ql/plan"
	"hq/vector/expr"
)

// The limits on a statement, once its views, common table expressions and macros are expanded.
const (
	maxNesting      = 2000      // queries and macros within each other
	maxExprSize     = 1_000_000 // operators and operands of one expression
	maxJoinedTables = 1000      // in one FROM clause
	maxGroupingKeys = 64        // of grouping sets: the bits of GROUPING__ID
	maxGroupingSets = 4096
	maxDecorrelated = 100_000 // operators rewritten for correlated subqueries
)

// Env is what analysis may know of the session. It is only read.
type Env struct {
	Call         *udf.Env
	Catalog      catalog.Catalog
	Paths        *pathtable.Catalog // if it is nil, paths are refused. The optimizer must be given it as its catalog
	Macros       map[string]*parse.CreateMacro
	FindFunction FindFunction // nil if there are only built-in functions
	// Resolve is that of inputformat.Env. If it is nil, every table has the columns that it declares.
	Resolve func(ctx context.Context, s *formats.Storage, table map[string]string) (*formats.Storage, error)
}

// Query analyzes a *parse.Query or a *parse.Insert. The columns of a query's root carry the plain
// names that a table made from it would have.
func Query(ctx context.Context, env Env, statement parse.Statement) (*plan.Plan, error) {
	a := newAnalyzer(ctx, env)
	var err error
	switch statement := statement.(type) {
	case *parse.Query:
		err = a.result(statement)
	case *parse.Insert:
		err = a.insert(statement)
	default:
		err = errorAt(statement, "Expected a query or an INSERT")
	}
	if err != nil {
		return nil, err
	}
	return a.plan, nil
}

// An analyzer holds the state of one statement. It never changes a node that it has made.
type analyzer struct {
	Env
	ctx       context.Context
	plan      *plan.Plan
	tables    map[string]*catalog.Table
	views     map[string]*definition
	macros    map[string]*macroBody
	sources   map[parse.TableExpr]*relation // the FROM clause that the branches of an INSERT share
	functions map[*parse.Call]*udf.Func     // of the calls that have been looked up; nil for a built-in one
	sizes     map[*expr.Expr]int
	free      map[*plan.Node][]*expr.Expr

	partitionKeys algebra.Set // the columns that hold a table's partition values
	// spellings is what Expand gathers. It is nil otherwise, and within the text of a view.
	spellings map[fault.Pos]parse.Spelling

	viewDatabase string // of the view whose text is being analyzed
	nesting      int
	decorrelated int
}

func newAnalyzer(ctx context.Context, env Env) *analyzer {
	return &analyzer{
		Env: env, ctx: ctx, plan: &plan.Plan{Context: plan.NewContext(env.Call)},
		tables: map[string]*catalog.Table{}, views: map[string]*definition{}, sources: map[parse.TableExpr]*relation{},
		macros: map[string]*macroBody{}, sizes: map[*expr.Expr]int{}, free: map[*plan.Node][]*expr.Expr{},
		partitionKeys: algebra.Set{}, functions: map[*parse.Call]*udf.Func{},
	}
}

func (a *analyzer) result(q *parse.Query) error {
	r, err := a.query(q, site{database: a.Call.Database})
	if err != nil {
		return err
	}
	out := make([]*expr.Expr, len(r.fields))
	for i, f := range r.fields {
		out[i] = a.plan.NewColumn(f.resultName(), f.ref.Type)
	}
	a.plan.Roots = []*plan.Node{algebra.Node(&plan.Project{Exprs: r.refs()}, out, r.node)}
	a.plan.Names = headers(r.fields, conf.UniqueColumnNames.Get(a.Call.Settings))
	return nil
}

// headers names the columns of a result. A repeat gets a number: id, id_1, id_2.
func headers(fields []field, qualified bool) []string {
	names := make([]string, len(fields))
	taken, repeats := map[string]bool{}, map[string]int{}
	for i, f := range fields {
		name := f.resultName()
		if qualified && f.label != "" {
			name = f.label + "." + name
		}
		for names[i] = name; taken[names[i]]; names[i] = name + "_" + strconv.Itoa(repeats[name]) {
			repeats[name]++
		}
		taken[names[i]] = true
	}
	return names
}

// enter counts one more level of nesting, which leave ends.
func (a *analyzer) enter(at parse.Node) error {
	if a.nesting++; a.nesting > maxNesting {
		return errorAt(at, "Queries, views and macros are nested more than %d deep", maxNesting)
	}
	return a.ctx.Err()
}

func (a *analyzer) leave() { a.nesting-- }

func errorAt(at parse.Node, format string, args ...any) error {
	return fault.At(fault.Semantic, at.Position(), format, args...)
}

// mapErr returns what change gives for each element, or its first error.
func mapErr[T, U any](list []T, change func(T) (U, error)) ([]U, error) {
	result := make([]U, len(list))
	for i, element := range list {
		var err error
		if result[i], err = change(element); err != nil {
			return nil, err
		}
	}
	return result, nil
}
