package analyze

import (
	"slices"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

const (
	groupingID       = "grouping__id"
	groupingFunction = "grouping"
)

// A grouping is the aggregation of a SELECT block, while its calls are being collected.
type grouping struct {
	rows    *binder     // of the keys and the calls' arguments
	input   algebra.Set // the columns that grouping hides
	keys    algebra.Index
	columns []*expr.Expr // parallel to the keys

	// sets holds the GROUPING__ID of each grouping set, in which the bit of a key that is left out
	// is 1 and the first key's is the highest. It is nil for a plain GROUP BY, and so is id.
	sets []uint64
	id   *expr.Expr

	seen    algebra.Index // parallel to calls and results
	calls   []plan.AggregateCall
	results []*expr.Expr
}

// aggregates reports whether a block groups its rows.
func (a *analyzer) aggregates(block *parse.Select, q *parse.Query) bool {
	found := block.GroupBy != nil
	visit := func(e parse.Expr) bool {
		if call, ok := e.(*parse.Call); ok && call.Over == nil {
			kind, err := a.kindOf(call)
			found = found || err == nil && kind == udf.Aggregate
		}
		return !found
	}
	keys := q.OrderBy
	for _, window := range block.Windows {
		keys = slices.Concat(keys, window.Window.OrderBy)
	}
	for _, it := range block.Items {
		parse.Inspect(it.Expr, visit)
	}
	for _, key := range keys {
		parse.Inspect(key.Expr, visit)
	}
	parse.Inspect(block.Having, visit)
	parse.Inspect(block.Qualify, visit)
	return found
}

// newGrouping binds a GROUP BY clause, which may be nil.
func (a *analyzer) newGrouping(by *parse.GroupBy, items []itemSource, r *relation, s site) (*grouping, error) {
	g := &grouping{rows: a.newBinder(r, s, "GROUP BY or another aggregate"), input: algebra.SetOf(r.node.Out...)}
	if by == nil {
		return g, nil
	}
	bindKey := func(e parse.Expr) (*expr.Expr, error) {
		position, err := listPosition(e, len(items), conf.GroupByPosition.Get(a.Call.Settings), "GROUP BY")
		if err != nil {
			return nil, err
		}
		if position < 0 {
			position = g.rows.aliasPosition(e, items)
		}
		if position < 0 {
			return g.rows.bind(e)
		}
		it, err := g.rows.item(items[position])
		return it.value, err
	}
	keys, err := mapErr(by.Keys, bindKey)
	if err != nil {
		return nil, err
	}
	sets, err := mapErr(by.Sets, func(set []parse.Expr) ([]*expr.Expr, error) { return mapErr(set, bindKey) })
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		keys = slices.Concat(sets...)
	}
	g.keys = *algebra.IndexOf(keys)
	g.columns = algebra.Fresh(a.plan, g.keys.Exprs)
	if by.Kind != parse.GroupPlain {
		g.id = a.plan.NewColumn(groupingID, types.BigInt)
		err = g.listSets(by, keys, sets)
	}
	return g, err
}

// aliasPosition returns the index of the item that e names, if e is a name that no column has; or -1.
func (b *binder) aliasPosition(e parse.Expr, items []itemSource) int {
	name, ok := e.(*parse.Ident)
	if !ok {
		return -1
	}
	if column, err := b.lookup(e, "", name.Name); column != nil || err != nil {
		return -1
	}
	return slices.IndexFunc(items, func(it itemSource) bool { return it.name == name.Name })
}

// listSets works out the grouping sets. The keys are as written, with any repeats.
func (g *grouping) listSets(by *parse.GroupBy, keys []*expr.Expr, sets [][]*expr.Expr) error {
	n := len(g.keys.Exprs)
	if n > maxGroupingKeys {
		return errorAt(by, "Grouping sets size cannot be greater than %d", maxGroupingKeys)
	}
	if len(sets) > maxGroupingSets || by.Kind == parse.GroupCube && 1<<min(n, 30) > maxGroupingSets {
		return errorAt(by, "GROUP BY has more than %d grouping sets", maxGroupingSets)
	}
	switch by.Kind {
	case parse.GroupRollup:
		for i := range len(keys) + 1 {
			sets = append(sets, keys[:len(keys)-i])
		}
	case parse.GroupCube:
		for id := range uint64(1) << n {
			g.sets = append(g.sets, id)
		}
	}
	for i, set := range sets {
		id := g.emptySet()
		for j, key := range set {
			k := g.keys.Find(key)
			if k < 0 {
				return errorAt(by.Sets[i][j], "Grouping sets expression is not in GROUP BY key")
			}
			id &^= g.bit(k)
		}
		if !slices.Contains(g.sets, id) { // Hive keeps one of each
			g.sets = append(g.sets, id)
		}
	}
	return nil
}

func (g *grouping) bit(key int) uint64 { return 1 << (len(g.columns) - 1 - key) }

func (g *grouping) emptySet() uint64 { return 1<<len(g.columns) - 1 }

func (g *grouping) isKey(e *expr.Expr) bool { return g.keys.Find(e) >= 0 }

func (g *grouping) idColumn(at parse.Node) (*expr.Expr, error) {
	if g.id == nil {
		return nil, errorAt(at, "Expression not in GROUP BY key '%s': it needs ROLLUP, CUBE or GROUPING SETS", groupingID)
	}
	return g.id, nil
}

// grouped rewrites e over the keys of the groups, if there are groups.
func (b *binder) grouped(at parse.Node, e *expr.Expr) (*expr.Expr, error) {
	g := b.grouping
	if g == nil {
		return e, nil
	}
	var stray *expr.Expr
	var overKeys func(*expr.Expr) *expr.Expr
	overKeys = func(part *expr.Expr) *expr.Expr {
		if algebra.IsConstant(part) {
			return part
		}
		if i := g.keys.Find(part); i >= 0 {
			return g.columns[i]
		}
		if shorter := g.overLeadingKey(part); shorter != nil {
			return algebra.Replace(shorter, overKeys)
		}
		if stray == nil && g.input.Has(part) {
			stray = part
		}
		return nil
	}
	if e = algebra.Replace(e, overKeys); stray != nil {
		return nil, errorAt(mention(at, stray.Name), "Expression not in GROUP BY key '%s'", stray.Name)
	}
	return e, nil
}

// overLeadingKey returns a || b || c as key || c if a || b is a key, and otherwise nil. The parser makes
// one call of the whole chain.
func (g *grouping) overLeadingKey(e *expr.Expr) *expr.Expr {
	const concat = "concat"
	if !e.Is(concat) {
		return nil
	}
	for i, key := range g.keys.Exprs {
		if n := len(key.Args); key.Is(concat) && 1 < n && n < len(e.Args) && slices.EqualFunc(key.Args, e.Args[:n], (*expr.Expr).Same) {
			return expr.Call(concat, e.Type, slices.Concat(g.columns[i:i+1], e.Args[n:])...)
		}
	}
	return nil
}

// mention returns the first place within at that names a column, or else at.
func mention(at parse.Node, name string) parse.Node {
	found := at
	root, _ := at.(parse.Expr)
	parse.Inspect(root, func(e parse.Expr) bool {
		ident, isIdent := e.(*parse.Ident)
		qualified, isField := e.(*parse.Field)
		if found == at && (isIdent && ident.Name == name || isField && qualified.Name == name) {
			found = e
		}
		return found == at
	})
	return found
}

// groupingBits binds grouping(keys...), which has a bit for each key that the row's set leaves out.
func (b *binder) groupingBits(call *parse.Call, args []*expr.Expr) (*expr.Expr, error) {
	g := b.grouping
	if g == nil || len(args) == 0 {
		return nil, errorAt(call, "The grouping function needs GROUP BY, and one or more of its keys")
	}
	keys := make([]int, len(args))
	for i, arg := range args {
		if keys[i] = max(g.keys.Find(arg), slices.Index(g.columns, arg)); keys[i] < 0 {
			return nil, errorAt(call, "Expression in GROUPING function not present in GROUP BY")
		}
	}
	number := func(n uint64) *expr.Expr { return algebra.Integer(types.BigInt, int64(n)) }
	if g.id == nil {
		return number(0), nil
	}
	var result *expr.Expr
	for i, key := range keys {
		absent := algebra.Test(expr.NotEqual, expr.Call("&", types.BigInt, g.id, number(g.bit(key))), number(0))
		bit := expr.Call(expr.Case, types.BigInt, absent, number(1<<(len(keys)-1-i)), number(0))
		if result != nil {
			bit = expr.Call("|", types.BigInt, result, bit)
		}
		result = bit
	}
	return result, nil
}

// aggregate returns the column that will hold a call's result. One in the WHERE of a subquery belongs
// to the query around it.
func (b *binder) aggregate(call *parse.Call) (*expr.Expr, error) {
	g := b.grouping
	if outer := b.site.outer; g == nil && b.clause == "WHERE" && outer != nil && outer.grouping != nil && !b.mentionsInput(call) {
		g = outer.grouping
	}
	switch {
	case g == nil:
		return nil, errorAt(call, "Not yet supported place for UDAF '%s': an aggregate cannot be in %s", call.Name, b.clause)
	case call.IgnoreNulls:
		return nil, errorAt(call, "IGNORE NULLS is not supported by '%s'", call.Name)
	}
	bound, err := g.rows.aggregateCall(call, g.rows.arguments)
	if err != nil {
		return nil, err
	}
	identity := bound
	if call.Distinct {
		identity = expr.Call("distinct", bound.Type, bound)
	}
	i, added := g.seen.Add(identity)
	if added {
		g.calls = append(g.calls, plan.AggregateCall{Call: bound, Distinct: call.Distinct})
		g.results = append(g.results, b.plan.NewColumn(bound.Name, bound.Type))
	}
	return g.results[i], nil
}

// mentionsInput reports whether e names a column of the binder's own input.
func (b *binder) mentionsInput(e parse.Expr) bool {
	found := false
	parse.Inspect(e, func(e parse.Expr) bool {
		switch e := e.(type) {
		case *parse.Ident:
			i, err := b.input.find(e, "", e.Name)
			found = found || err != nil || i >= 0
		case *parse.Field:
			found = found || b.qualifier(e.X) != "" && b.input.hasTable(b.qualifier(e.X))
		}
		return !found
	})
	return found
}

// aggregateCall resolves a call of an aggregate or a window function, whose arguments bind gives.
func (b *binder) aggregateCall(call *parse.Call, bind func([]parse.Expr) ([]*expr.Expr, error)) (*expr.Expr, error) {
	name, written := call.Name, call.Args
	if len(written) == 1 && name == "count" {
		if star, ok := written[0].(*parse.Star); ok {
			if call.Distinct || star.Table != "" {
				return nil, errorAt(star, "A star is not supported in current context: only count(*) takes one")
			}
			return b.resolve(call, name)
		}
	}
	if len(written) == 0 && (name == "count" || call.Distinct) {
		return nil, errorAt(call, "%s: requires at least 1 argument", name)
	}
	args, err := bind(written)
	if err != nil {
		return nil, err
	}
	if call.WithinGroup != nil {
		if name, args, err = b.withinGroup(call, args, bind); err != nil {
			return nil, err
		}
	}
	bound, err := b.resolve(call, name, args...)
	if err == nil && name == "count" && len(args) > 1 && !call.Distinct {
		err = errorAt(call, "count: DISTINCT keyword must be specified with several arguments")
	}
	return bound, err
}

// withinGroup passes WITHIN GROUP as Hive does: each argument is followed by a sort key, whether that
// ascends, and whether its NULLs come last.
func (b *binder) withinGroup(call *parse.Call, args []*expr.Expr, bind func([]parse.Expr) ([]*expr.Expr, error)) (string, []*expr.Expr, error) {
	name := call.Name
	if f := builtin.Lookup(name); f != nil && f.Kind == udf.Window {
		name = "hypothetical_" + name
	} else if name != "percentile_cont" && name != "percentile_disc" {
		name = ""
	}
	if builtin.Lookup(name) == nil {
		return "", nil, errorAt(call, "WITHIN GROUP is not supported by '%s'", call.Name)
	}
	keys, err := bind(algebra.Map(call.WithinGroup, func(key parse.SortKey) parse.Expr { return key.Expr }))
	if err != nil {
		return "", nil, err
	}
	if len(keys) != len(args) || len(keys) != len(call.WithinGroup) {
		return "", nil, errorAt(call, "%s: WITHIN GROUP needs as many sort keys as there are arguments", call.Name)
	}
	flag := func(on bool) *expr.Expr { return expr.Constant(types.Int, expr.Bool(on).Value) }
	var all []*expr.Expr
	for i, arg := range args {
		key := b.direct(call.WithinGroup[i], keys[i])
		all = append(all, arg, key.Expr, flag(!key.Descending), flag(!key.NullsFirst))
	}
	return name, all, nil
}

// build returns the aggregation of n.
func (g *grouping) build(n *plan.Node) (*plan.Node, error) {
	n, err := g.rows.applyAll(n)
	if err != nil {
		return nil, err
	}
	op := &plan.Aggregate{Keys: g.keys.Exprs, Calls: g.calls}
	if g.id == nil {
		return algebra.Node(op, slices.Concat(g.columns, g.results), n), nil
	}
	n, op.Keys = g.expand(n)
	if slices.Contains(g.sets, g.emptySet()) {
		total := append(slices.Repeat([]types.Value{types.Null}, len(g.columns)), types.Value{Int: int64(g.emptySet())})
		op.Always = [][]types.Value{total}
	}
	return algebra.Node(op, slices.Concat(g.columns, []*expr.Expr{g.id}, g.results), n), nil
}

// expand repeats each row of n for each grouping set. It also returns the columns to group by.
func (g *grouping) expand(n *plan.Node) (*plan.Node, []*expr.Expr) {
	p := g.rows.plan
	values := algebra.Fresh(p, g.keys.Exprs)
	args, _ := algebra.Split(expr.Columns(algebra.Exprs(&plan.Aggregate{Calls: g.calls})...), algebra.SetOf(n.Out...).Has)
	rows := algebra.Map(g.sets, func(id uint64) []*expr.Expr {
		row := slices.Concat(values, []*expr.Expr{algebra.Integer(types.BigInt, int64(id))}, args)
		for i, value := range values {
			if id&g.bit(i) != 0 {
				row[i] = algebra.Null(value.Type)
			}
		}
		return row
	})
	keys := append(algebra.Fresh(p, values), p.NewColumn(groupingID, types.BigInt))
	return algebra.Node(&plan.Expand{Rows: rows}, slices.Concat(keys, args), algebra.Extend(n, values, g.keys.Exprs)), keys
}
