package analyze

import (
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/ppr"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/vector/expr"
	"hq/vector/types"
)

// A binder turns the expressions of one clause into typed ones. An aggregate, a window function or a
// subquery becomes a column, and the binder collects what must be built for that column to exist.
type binder struct {
	*analyzer
	site    site
	input   *relation
	clause  string // for messages
	rowless bool   // no operator can be added to compute a column for the expression

	grouping     *grouping // nil where aggregates are not allowed
	windows      *windows  // likewise
	aliases      map[string]*expr.Expr
	aliasesFirst bool
	subqueries   []*subquery
}

func (a *analyzer) newBinder(input *relation, s site, clause string) *binder {
	return &binder{analyzer: a, site: s, input: input, clause: clause}
}

// newRowlessBinder returns a binder for an expression that stands outside any query.
func (a *analyzer) newRowlessBinder(input *relation, clause string) *binder {
	return &binder{analyzer: a, input: input, clause: clause, rowless: true}
}

// value binds a whole expression, over the groups if there are any.
func (b *binder) value(e parse.Expr) (*expr.Expr, error) {
	bound, err := b.bind(e)
	if err != nil {
		return nil, err
	}
	return b.grouped(e, bound)
}

// condition is value for a clause that keeps the rows for which e is true. A nil e gives nil.
func (b *binder) condition(e parse.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	bound, err := b.truth(e)
	if err != nil {
		return nil, err
	}
	if bound, err = builtin.Cast(b.Call, bound, types.Boolean); err != nil {
		return nil, fault.Locate(e.Position(), err)
	}
	return b.grouped(e, bound)
}

// truth is bind for a place where NULL does what FALSE does, which makes IN (subquery) cheaper.
func (b *binder) truth(e parse.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *parse.Quantified:
		return b.quantified(e, !e.All)
	case *parse.Call:
		if (e.Name == expr.And || e.Name == expr.Or) && refuseModifiers(e) == nil {
			args, err := mapErr(e.Args, b.truth)
			if err != nil {
				return nil, err
			}
			return b.resolve(e, e.Name, args...)
		}
	}
	return b.bind(e)
}

// bind binds a part of an expression, over the input's columns.
func (b *binder) bind(e parse.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *parse.Literal:
		return b.literal(e)
	case *parse.Interval:
		return b.interval(e)
	case *parse.Ident:
		return b.ident(e)
	case *parse.Field:
		return b.field(e)
	case *parse.Index:
		return b.callOf(e, expr.Index, e.X, e.Index)
	case *parse.Call:
		return b.call(e)
	case *parse.Case:
		return b.caseOf(e)
	case *parse.Cast:
		return b.cast(e)
	case *parse.Subquery:
		return b.scalarSubquery(e)
	case *parse.Exists:
		return b.exists(e)
	case *parse.Quantified:
		return b.quantified(e, false)
	}
	return nil, errorAt(e, "A star is not supported in current context")
}

func (b *binder) callOf(at parse.Node, name string, args ...parse.Expr) (*expr.Expr, error) {
	bound, err := mapErr(args, b.bind)
	if err != nil {
		return nil, err
	}
	return b.resolve(at, name, bound...)
}

// resolve returns a checked call.
func (a *analyzer) resolve(at parse.Node, name string, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := builtin.Resolve(a.Call, a.registered(at, name), args)
	if err != nil {
		return nil, fault.Locate(at.Position(), err)
	}
	if len(e.Args) == 1 && a.partitionKeys.Has(e.Args[0]) {
		e = ppr.FindDefault(e)
	}
	return e, a.checkSize(at, e)
}

func (a *analyzer) checkSize(at parse.Node, e *expr.Expr) error {
	if a.size(e) > maxExprSize {
		return errorAt(at, "The expression has more than %d parts once it is expanded", maxExprSize)
	}
	return nil
}

// size counts the nodes of e as a tree. Macros, BETWEEN and CASE repeat an operand, so that nesting
// them doubles the count at each level.
func (a *analyzer) size(e *expr.Expr) int {
	if e.Kind != expr.KindCall {
		return 1
	}
	size := a.sizes[e]
	if size == 0 {
		size = 1
		for _, arg := range e.Args {
			size += a.size(arg)
		}
		a.sizes[e] = size
	}
	return size
}

func (b *binder) ident(e *parse.Ident) (*expr.Expr, error) {
	column, err := b.lookup(e, "", e.Name)
	b.spellColumn(e, 1, e.Name, column)
	if column != nil || err != nil {
		return column, err
	}
	if e.Name == groupingID && b.grouping != nil {
		return b.grouping.idColumn(e)
	}
	return nil, unknownColumn(e, "table alias or column reference", e.Name, b.input.fields)
}

// lookup returns the value of a name in the nearest query that has it, or nil. The table may be "".
func (b *binder) lookup(at parse.Node, table, name string) (*expr.Expr, error) {
	alias, isAlias := b.aliases[name]
	isAlias = isAlias && table == ""
	if !isAlias || !b.aliasesFirst {
		i, err := b.input.find(at, table, name)
		switch {
		case err != nil && !isAlias:
			return nil, err
		case err == nil && i >= 0 && (!isAlias || b.grouping == nil || b.grouping.isKey(b.input.fields[i].ref)):
			return b.input.fields[i].ref, nil
		}
	}
	switch {
	case isAlias && alias == nil:
		return nil, errorAt(at, "Ambiguous column reference '%s'", name)
	case isAlias:
		return alias, nil
	case b.site.outer == nil:
		return nil, nil
	}
	outer, err := b.site.outer.lookup(at, table, name)
	if outer == nil || err != nil {
		return nil, err
	}
	return b.site.outer.grouped(at, outer)
}

// field binds x.name, where x is a table if one of that name has such a column, and otherwise a struct.
func (b *binder) field(e *parse.Field) (*expr.Expr, error) {
	if table := b.qualifier(e.X); table != "" {
		column, err := b.lookup(e, table, e.Name)
		if first, ok := e.X.(*parse.Ident); ok {
			b.spellColumn(first, 2, e.Name, column)
		}
		if column != nil || err != nil {
			return column, err
		}
		if sameName, _ := b.lookup(e, "", table); sameName == nil {
			for scope := b; scope != nil; scope = scope.site.outer {
				if fields, err := scope.input.star(&parse.Star{Table: table}); err == nil {
					return nil, unknownColumn(e, "column reference", e.Name, fields)
				}
			}
		}
	}
	x, err := b.bind(e.X)
	if err != nil {
		return nil, err
	}
	record := x.Type
	if record.Kind == types.KindArray {
		record = record.Elems[0]
	}
	if record.Kind != types.KindStruct {
		return nil, errorAt(e, "The . operator is only supported on struct or list of struct types, not on %s", x.Type)
	}
	i := slices.IndexFunc(record.Names, func(name string) bool { return strings.EqualFold(name, e.Name) })
	if i < 0 {
		return nil, errorAt(e, "No such struct field '%s' in %s%s", e.Name, record, fault.DidYouMean(e.Name, record.Names))
	}
	t := record.Elems[i]
	if record != x.Type {
		t = types.Array(t)
	}
	return builtin.FoldCall(b.Call, expr.Call(expr.Field, t, x, algebra.Integer(types.Int, int64(i)))), nil
}

// qualifier returns the table that e could name, as t or as db.t, or "".
func (b *binder) qualifier(e parse.Expr) string {
	switch e := e.(type) {
	case *parse.Ident:
		return e.Name
	case *parse.Field:
		database, ok := e.X.(*parse.Ident)
		if ok && slices.ContainsFunc(b.input.fields, func(f field) bool { return f.table == e.Name && f.database == database.Name }) {
			return e.Name
		}
	}
	return ""
}

func (b *binder) caseOf(e *parse.Case) (*expr.Expr, error) {
	condition := b.truth
	if e.Operand != nil {
		operand, err := b.bind(e.Operand)
		if err == nil {
			operand, err = b.once(e.Operand, operand)
		}
		if err != nil {
			return nil, err
		}
		condition = func(candidate parse.Expr) (*expr.Expr, error) {
			bound, err := b.bind(candidate)
			if err != nil {
				return nil, err
			}
			return b.resolve(candidate, expr.Equal, operand, bound)
		}
	}
	args := make([]*expr.Expr, 0, 2*len(e.Whens)+1)
	for _, when := range e.Whens {
		cond, err := condition(when.Cond)
		if err != nil {
			return nil, err
		}
		result, err := b.bind(when.Result)
		if err != nil {
			return nil, err
		}
		args = append(args, cond, result)
	}
	otherwise := algebra.Null(types.Void)
	if e.Else != nil {
		var err error
		if otherwise, err = b.bind(e.Else); err != nil {
			return nil, err
		}
	}
	return b.resolve(e, expr.Case, append(args, otherwise)...)
}

func (b *binder) cast(e *parse.Cast) (*expr.Expr, error) {
	x, err := b.bind(e.X)
	if err != nil {
		return nil, err
	}
	if e.Format != nil {
		return b.resolve(e, "cast_format", x, algebra.Text(e.Format.Text), algebra.Null(e.Type))
	}
	x, err = builtin.Cast(b.Call, x, e.Type)
	return x, fault.Locate(e.Pos, err)
}
