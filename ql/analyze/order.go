package analyze

import (
	"slices"
	"strconv"

	"hq/internal/conf"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// An ordering is ORDER BY, or else DISTRIBUTE BY and SORT BY.
type ordering struct {
	distribute, sort []orderKey
	local            bool
}

type orderKey struct {
	plan.SortKey
	at parse.Node
}

// arrange applies the clauses of q to rows that no SELECT block of its own yields.
func (a *analyzer) arrange(r *relation, q *parse.Query, s site) (*relation, error) {
	if q.OrderBy == nil && q.SortBy == nil && q.ClusterBy == nil && q.DistributeBy == nil && q.Limit == nil {
		return r, nil
	}
	selected := &selection{items: algebra.Map(r.fields, func(f field) item {
		return item{at: q, label: f.label, name: f.name, value: f.ref}
	})}
	b := a.newBinder(r, s, "ORDER BY")
	b.windows = &windows{}
	var err error
	if selected.ordering, err = b.ordering(q, selected.items); err != nil {
		return nil, err
	}
	if selected.node, err = b.applyWindows(r.node); err != nil {
		return nil, err
	}
	return a.finish(selected, false, q)
}

// ordering binds the clauses of q that order its rows. There an alias hides a column of its name.
func (b *binder) ordering(q *parse.Query, items []item) (o ordering, err error) {
	if q.OrderBy != nil && q.Limit == nil && b.nesting == 1 && Strict(conf.StrictOrderByLimit, b.Call.Settings) {
		return o, errorAt(q.OrderBy[0].Expr, "Order by-s without limit are disabled for safety reasons (%s)", conf.StrictOrderByLimit.Name())
	}
	b.aliasesFirst = true
	bind := func(key parse.SortKey) (orderKey, error) {
		position, err := listPosition(key.Expr, len(items), conf.OrderByPosition.Get(b.Call.Settings), "ORDER BY")
		if err != nil {
			return orderKey{}, err
		}
		if position >= 0 {
			return orderKey{b.direct(key, items[position].value), key.Expr}, nil
		}
		bound, err := b.sortKey(key)
		return orderKey{bound, key.Expr}, err
	}
	ascending := func(exprs []parse.Expr) []parse.SortKey {
		return algebra.Map(exprs, func(e parse.Expr) parse.SortKey { return parse.SortKey{Expr: e} })
	}
	o.local = q.OrderBy == nil
	if o.sort, err = mapErr(slices.Concat(q.OrderBy, q.SortBy, ascending(q.ClusterBy)), bind); err != nil {
		return o, err
	}
	o.distribute, err = mapErr(ascending(slices.Concat(q.DistributeBy, q.ClusterBy)), bind)
	return o, err
}

// listPosition returns the index in a select list that e stands for, or -1.
func listPosition(e parse.Expr, items int, enabled bool, clause string) (int, error) {
	literal, ok := e.(*parse.Literal)
	if !enabled || !ok || literal.Kind != parse.IntegerLiteral {
		return -1, nil
	}
	position, err := strconv.Atoi(literal.Text)
	if err != nil || position < 1 || position > items {
		return 0, errorAt(e, "Invalid position alias in %s: position %s is not from 1 to %d", clause, literal.Text, items)
	}
	return position - 1, nil
}

func (b *binder) sortKey(key parse.SortKey) (plan.SortKey, error) {
	value, err := b.value(key.Expr)
	return b.direct(key, value), err
}

// direct gives value the direction of key.
func (a *analyzer) direct(key parse.SortKey, value *expr.Expr) plan.SortKey {
	nullsFirst := key.Nulls == parse.NullsFirst
	if key.Nulls == parse.NullsDefault {
		nullsFirst = key.Desc == conf.NullsLast.Get(a.Call.Settings)
	}
	return plan.SortKey{Expr: value, Descending: key.Desc, NullsFirst: nullsFirst}
}

func (o ordering) mapped(change func(*expr.Expr) *expr.Expr) ordering {
	each := func(key orderKey) orderKey {
		key.Expr = change(key.Expr)
		return key
	}
	return ordering{distribute: algebra.Map(o.distribute, each), sort: algebra.Map(o.sort, each), local: o.local}
}

// check returns the expressions of o. Only ORDER BY, and not after DISTINCT, may use a column that the
// select list hides.
func (o ordering) check(hidden func(*expr.Expr) bool, distinct bool, visible []field) ([]*expr.Expr, error) {
	var exprs []*expr.Expr
	for _, key := range slices.Concat(o.sort, o.distribute) {
		if kind := key.Expr.Type.Kind; kind == types.KindUnion {
			return nil, errorAt(key.at, "Rows cannot be ordered by a value of type %s", key.Expr.Type)
		}
		for _, column := range expr.Columns(key.Expr) {
			if hidden(column) && (distinct || o.local) {
				return nil, unknownColumn(key.at, "table alias or column reference", column.Name, visible)
			}
		}
		exprs = append(exprs, key.Expr)
	}
	return exprs, nil
}

func (o ordering) build(n *plan.Node) *plan.Node {
	if len(o.distribute) > 0 {
		keys := algebra.Map(o.distribute, func(key orderKey) *expr.Expr { return key.Expr })
		n = algebra.Node(&plan.Exchange{Keys: keys}, n.Out, n)
	}
	varying, _ := algebra.Split(o.sort, func(key orderKey) bool { return !algebra.IsConstant(key.Expr) })
	if len(varying) > 0 {
		keys := algebra.Map(varying, func(key orderKey) plan.SortKey { return key.SortKey })
		n = algebra.Node(&plan.Sort{Keys: keys, Local: o.local}, n.Out, n)
	}
	return n
}

// Strict reports whether one of Hive's strict checks is on. hive.mapred.mode, if set, decides for all.
func Strict(check conf.Key[bool], settings *conf.Settings) bool {
	if mode := conf.MapredMode.Get(settings); mode != "" {
		return mode == "strict"
	}
	return check.Get(settings)
}
