package analyze

import (
	"regexp"
	"slices"
	"strconv"

	"hq/internal/conf"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
)

// An item is a column of a select list.
type item struct {
	at                 parse.Node
	label, name, title string // as in field
	value              *expr.Expr
}

// A selection is a SELECT block that is built up to, and without, its select list.
type selection struct {
	node     *plan.Node
	items    []item
	qualify  *expr.Expr // or nil
	ordering ordering
}

func (s *selection) values() []*expr.Expr {
	return algebra.Map(s.items, func(it item) *expr.Expr { return it.value })
}

// selectBlock analyzes a SELECT block together with the clauses of q that order and cut it.
func (a *analyzer) selectBlock(block *parse.Select, q *parse.Query, s site) (*relation, error) {
	var r *relation
	var err error
	switch call := a.soleTableFunction(block); {
	case block.Qualify != nil && (call != nil || block.Transform != nil):
		return nil, errorAt(block.Qualify, "QUALIFY is not supported with a UDTF or a script in the SELECT clause")
	case call != nil:
		r, err = a.selectTableFunction(block, call, s)
	case block.Transform != nil:
		r, err = a.selectTransform(block, s)
	default:
		selected, err := a.selectList(block, q, s)
		if err != nil {
			return nil, err
		}
		return a.finish(selected, block.Distinct, q)
	}
	if err != nil {
		return nil, err
	}
	if block.Distinct {
		r = r.withRefs(algebra.Distinct(a.plan, r.node, r.node.Out))
	}
	return a.arrange(r, q, s)
}

// selectList binds all that comes after WHERE, which tells what aggregates, subqueries and windows
// there are, and then builds those.
func (a *analyzer) selectList(block *parse.Select, q *parse.Query, s site) (*selection, error) {
	r, err := a.from(block.From, s)
	if err == nil && block.Where != nil {
		r, err = a.where(r, block.Where, s, "WHERE")
	}
	if err != nil {
		return nil, err
	}
	sources, err := a.expandItems(block.Items, r)
	if err != nil {
		return nil, err
	}
	b := a.newBinder(r, s, "SELECT")
	if b.windows, err = newWindows(block.Windows); err != nil {
		return nil, err
	}
	if a.aggregates(block, q) {
		if b.grouping, err = a.newGrouping(block.GroupBy, sources, r, s); err != nil {
			return nil, err
		}
	} else if block.Having != nil {
		return nil, errorAt(block.Having, "Having clause without any group-by")
	}
	selected := &selection{node: r.node}
	if selected.items, err = mapErr(sources, b.item); err != nil {
		return nil, err
	}
	b.windows.entitle(selected.items)
	b.aliases = aliasesOf(selected.items)
	having := a.newBinder(r, s, "HAVING")
	having.grouping, having.aliases = b.grouping, b.aliases
	var havingCond *expr.Expr
	if havingCond, err = having.condition(block.Having); err != nil {
		return nil, err
	}
	if selected.qualify, err = b.condition(block.Qualify); err != nil {
		return nil, err
	}
	if selected.ordering, err = b.ordering(q, selected.items); err != nil {
		return nil, err
	}

	if b.grouping != nil {
		if selected.node, err = b.grouping.build(selected.node); err != nil {
			return nil, err
		}
	}
	if selected.node, err = having.filter(selected.node, havingCond); err != nil {
		return nil, err
	}
	selected.node, err = b.applyWindows(selected.node)
	return selected, err
}

func (a *analyzer) where(r *relation, condition parse.Expr, s site, clause string) (*relation, error) {
	b := a.newBinder(r, s, clause)
	cond, err := b.condition(condition)
	if err != nil {
		return nil, err
	}
	node, err := b.filter(r.node, cond)
	return r.on(node), err
}

// An itemSource is an item before it is bound: an expression, or a column that a star or a pattern chose.
type itemSource struct {
	item
	source parse.Expr // nil if value is set
}

func (a *analyzer) expandItems(items []parse.SelectItem, r *relation) ([]itemSource, error) {
	var sources []itemSource
	for i, it := range items {
		fields, several, err := a.expand(it.Expr, r)
		switch {
		case err != nil:
			return nil, err
		case it.Aliases != nil:
			return nil, errorAt(it.Expr, "AS clause has an invalid number of aliases: only a table function alone in the select list takes several")
		case several && it.Alias != "":
			return nil, errorAt(it.Expr, "An alias cannot follow a star or a pattern of column names")
		case !several:
			sources = append(sources, itemSource{item: nameItem(it, i, r), source: it.Expr})
		}
		for _, f := range fields {
			sources = append(sources, itemSource{item: item{at: it.Expr, label: f.label, name: f.name, value: f.ref}})
		}
	}
	return sources, nil
}

// nameItem names the item at a position of the list as written, where a star counts as one.
func nameItem(it parse.SelectItem, position int, r *relation) item {
	result := item{at: it.Expr, name: "_c" + strconv.Itoa(position)}
	switch e := it.Expr.(type) {
	case *parse.Ident:
		result.name = e.Name
	case *parse.Field:
		result.name = e.Name
		if table, ok := e.X.(*parse.Ident); ok && r.hasTable(table.Name) {
			result.label = table.Name
		}
	}
	if it.Alias != "" {
		result.label, result.name = "", it.Alias
	}
	return result
}

var plainName = regexp.MustCompile(`^\w*$`)

// expand returns the fields that e selects, if it is a star or a pattern of column names.
func (a *analyzer) expand(e parse.Expr, r *relation) (fields []field, several bool, err error) {
	star, pattern := &parse.Star{At: parse.At{Pos: e.Position()}}, ""
	switch e := e.(type) {
	case *parse.Star:
		fields, err = r.star(e)
		a.spellStar(e, fields)
		return fields, true, err
	case *parse.Ident:
		pattern = e.Quoted
	case *parse.Field:
		if table, ok := e.X.(*parse.Ident); ok && e.Quoted != "" && r.hasTable(table.Name) {
			star.Table, pattern = table.Name, e.Quoted
		}
	}
	if pattern == "" || plainName.MatchString(pattern) || conf.QuotedIdentifiers.Get(a.Call.Settings) != "none" {
		return nil, false, nil
	}
	all, err := r.star(star)
	if err != nil {
		return nil, false, err
	}
	for _, f := range all {
		matches, err := a.resolve(e, "rlike", algebra.Text(f.name), algebra.Text("^(?i:"+pattern+")$"))
		if err != nil {
			return nil, false, err
		}
		if !algebra.IsConstant(matches) {
			return nil, false, errorAt(e, "Invalid pattern of column names '%s'", pattern)
		}
		if matches.Value.Int == 1 {
			fields = append(fields, f)
		}
	}
	if len(fields) == 0 {
		return nil, false, unknownColumn(e, "column reference", pattern, all)
	}
	return fields, true, nil
}

func (b *binder) item(source itemSource) (it item, err error) {
	it = source.item
	if source.source != nil {
		if it.value, err = b.bind(source.source); err != nil {
			return it, err
		}
	}
	it.value, err = b.grouped(it.at, it.value)
	return it, err
}

// aliasesOf returns the values of items by name. A name that stands for two values has nil.
func aliasesOf(items []item) map[string]*expr.Expr {
	aliases := make(map[string]*expr.Expr, len(items))
	for _, it := range items {
		if earlier, repeated := aliases[it.name]; !repeated {
			aliases[it.name] = it.value
		} else if earlier != nil && !earlier.Same(it.value) {
			aliases[it.name] = nil
		}
	}
	return aliases
}

// finish builds the select list and all that follows it.
func (a *analyzer) finish(selected *selection, distinct bool, q *parse.Query) (*relation, error) {
	values, input := selected.values(), algebra.SetOf(selected.node.Out...)
	unused := algebra.SetOf(selected.node.Out...)
	result := &relation{fields: make([]field, len(values))}
	for i, it := range selected.items {
		column := it.value
		if !unused.Has(column) {
			column = a.plan.NewColumn(it.name, column.Type)
		}
		delete(unused, column.ID)
		result.fields[i] = field{label: it.label, name: it.name, title: it.title, ref: column}
	}
	out := result.refs()

	// The later clauses take what they can from the select list, and need the rest carried along.
	toOutput := outputMapper(values, out)
	order, qualify := selected.ordering.mapped(toOutput), selected.qualify
	listed := algebra.SetOf(out...)
	hidden := func(column *expr.Expr) bool { return input.Has(column) && !listed.Has(column) }
	later, err := order.check(hidden, distinct, result.fields)
	if err != nil {
		return nil, err
	}
	var conditions []*expr.Expr
	if qualify != nil {
		conditions = append(conditions, toOutput(qualify))
	}
	carried, _ := algebra.Split(expr.Columns(slices.Concat(later, conditions)...), hidden)
	node := algebra.Node(&plan.Project{Exprs: slices.Concat(values, carried)}, slices.Concat(out, carried), selected.node)
	node = algebra.Filter(node, conditions...)
	if distinct {
		node = algebra.Distinct(a.plan, node, out)
		order = order.mapped(algebra.Define(out, node.Out).Substitute)
		out = node.Out
	}
	node = algebra.Keep(order.build(node), out)
	if q.Limit != nil {
		node = algebra.Node(&plan.Limit{Offset: q.Limit.Offset, Count: q.Limit.Count}, out, node)
	}
	return result.withRefs(node), nil
}

// outputMapper returns a function that puts the columns out in place of their values. An alias gives
// its item's very pointer, which tells one rand() from another.
func outputMapper(values, out []*expr.Expr) func(*expr.Expr) *expr.Expr {
	var index algebra.Index
	var distinct []*expr.Expr
	var byPointer map[*expr.Expr]*expr.Expr
	return func(e *expr.Expr) *expr.Expr {
		if byPointer == nil {
			byPointer = make(map[*expr.Expr]*expr.Expr, len(values))
			for i, value := range values {
				if _, added := index.Add(value); added {
					distinct = append(distinct, out[i])
				}
				byPointer[value] = out[i]
			}
		}
		return algebra.Replace(e, func(part *expr.Expr) *expr.Expr {
			if algebra.IsConstant(part) {
				return part
			}
			if column := byPointer[part]; column != nil {
				return column
			}
			if i := index.Find(part); i >= 0 {
				return distinct[i]
			}
			return nil
		})
	}
}
