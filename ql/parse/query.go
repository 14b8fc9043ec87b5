package parse

import "hq/internal/fault"

func (p *parser) query() *Query {
	at, with := p.here(), p.with()
	return p.queryAfter(at, with, nil)
}

func (p *parser) subquery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) with() []CTE {
	if !p.accept("with") {
		return nil
	}
	if p.at("recursive") && isName(p.peek(1)) {
		p.unsupported(p.here(), "WITH RECURSIVE")
	}
	defer p.leave(p.enter())
	return list(p, func() CTE {
		cte := CTE{At: p.here(), Name: p.name(), Columns: p.optionalNames()}
		p.expect("as")
		cte.Query = p.subquery()
		return cte
	})
}

// queryAfter parses the rest of a query whose WITH, and perhaps whose leading FROM, have been read.
func (p *parser) queryAfter(at At, with []CTE, from TableExpr) *Query {
	defer p.leave(p.enter())
	q := &Query{At: at, With: with}
	if from != nil {
		q.Body = p.setOperations(p.selectBlock(from))
	} else {
		q.Body = p.setOperations(p.queryTerm())
	}
	p.ordering(q)
	if at := p.here(); p.acceptAny("union", "intersect", "except", "minus") != "" {
		p.fail(fault.Parse, at, "ORDER BY, SORT BY, CLUSTER BY, DISTRIBUTE BY and LIMIT apply to a whole set "+
			"operation; put an input that has its own in parentheses")
	}
	if inner, ok := q.Body.(*Query); ok && !q.hasClauses() {
		return inner
	}
	return q
}

func (q *Query) hasClauses() bool {
	return len(q.With)+len(q.OrderBy)+len(q.ClusterBy)+len(q.DistributeBy)+len(q.SortBy) > 0 || q.Limit != nil
}

func (p *parser) setOperations(body QueryBody) QueryBody {
	var run *SetOp
	for {
		next := &SetOp{At: p.here()}
		switch p.acceptAny("union", "intersect", "except", "minus") {
		case "":
			return body
		case "intersect":
			next.Op = Intersect
		case "except", "minus":
			next.Op = Except
		}
		next.All = p.acceptAny("all", "distinct") == "all"
		if run == nil || run.Op != next.Op || run.All != next.All {
			next.Inputs = []QueryBody{body}
			run, body = next, next
			p.grow()
		}
		run.Inputs = append(run.Inputs, p.queryTerm())
	}
}

func (p *parser) queryTerm() QueryBody {
	switch {
	case p.at("("):
		q := p.subquery()
		if q.hasClauses() {
			return q
		}
		return q.Body
	case p.at("values"):
		return p.values()
	case p.accept("from"):
		return p.selectBlock(p.joins())
	}
	return p.selectBlock(nil)
}

func (p *parser) values() *Values {
	v := &Values{At: p.here()}
	p.expect("values")
	var first []Expr
	items := parenthesized(p, func() SelectItem { return SelectItem{Expr: p.expr(), Alias: p.alias()} })
	for i, item := range items {
		first = append(first, item.Expr)
		if item.Alias != "" {
			if v.Names == nil {
				v.Names = make([]string, len(items))
			}
			v.Names[i] = item.Alias
		}
	}
	v.Rows = append(v.Rows, first)
	for p.accept(",") {
		v.Rows = append(v.Rows, parenthesized(p, p.expr))
	}
	return v
}

func (p *parser) ordering(q *Query) {
	at := p.here()
	if p.clause("order", "by") {
		q.OrderBy = list(p, p.sortKey)
	}
	if p.clause("cluster", "by") {
		q.ClusterBy = keyList(p, p.expr)
	}
	if p.clause("distribute", "by") {
		q.DistributeBy = keyList(p, p.expr)
	}
	if p.clause("sort", "by") {
		q.SortBy = keyList(p, p.sortKey)
	}
	q.Limit = p.limit()
	switch {
	case q.OrderBy != nil && q.SortBy != nil:
		p.fail(fault.Semantic, at, "Cannot have both ORDER BY and SORT BY clauses")
	case q.ClusterBy != nil && len(q.OrderBy)+len(q.DistributeBy)+len(q.SortBy) > 0:
		p.fail(fault.Semantic, at, "Cannot have CLUSTER BY with ORDER BY, DISTRIBUTE BY or SORT BY")
	}
}

func (p *parser) limit() *Limit {
	if !p.accept("limit") {
		return nil
	}
	limit := &Limit{Count: p.count()}
	if p.accept(",") {
		limit.Offset, limit.Count = limit.Count, p.count()
	} else if p.accept("offset") {
		limit.Offset = p.count()
	}
	return limit
}

// selectBlock parses SELECT, MAP or REDUCE up to the ordering. from is the FROM that came first, or nil.
func (p *parser) selectBlock(from TableExpr) *Select {
	defer p.leave(p.enter())
	s := &Select{At: p.here()}
	p.selectList(s)
	if from != nil {
		s.From = p.lateralViews(from)
	} else if p.accept("from") {
		s.From = p.joins()
	}
	if p.accept("where") {
		s.Where = p.expr()
	}
	if at := p.here(); p.clause("group", "by") {
		s.GroupBy = p.groupBy(at)
	}
	if p.accept("having") {
		s.Having = p.expr()
	}
	if p.accept("window") {
		s.Windows = list(p, p.namedWindow)
	}
	if p.accept("qualify") {
		s.Qualify = p.expr()
	}
	return s
}

func (p *parser) namedWindow() NamedWindow {
	name := p.name()
	p.expect("as")
	return NamedWindow{Name: name, Window: p.window()}
}

func (p *parser) selectList(s *Select) {
	scriptInput := func() SelectItem { return SelectItem{Expr: p.exprOrStar()} }
	switch {
	case p.accept("select", "transform"):
		s.Items = parenthesized(p, scriptInput)
		s.Transform = p.transform()
	case p.accept("select"):
		s.Distinct = p.acceptAny("distinct", "all") == "distinct"
		s.Items = list(p, p.selectItem)
	case p.acceptAny("map", "reduce") != "":
		s.Items = keyList(p, scriptInput)
		s.Transform = p.transform()
	default:
		p.unrecognized("select clause")
	}
}

func (p *parser) selectItem() SelectItem {
	item := SelectItem{Expr: p.exprOrStar()}
	if _, star := item.Expr.(*Star); star {
		return item
	}
	if p.at("as", "(") {
		p.advance()
		item.Aliases = p.names()
	} else {
		item.Alias = p.alias()
	}
	return item
}

func (p *parser) transform() *Transform {
	t := &Transform{At: p.here(), InFormat: p.scriptFormat("recordwriter")}
	p.expect("using")
	t.Script = p.rawString() // as in SemanticAnalyzer.genScriptPlan
	if p.accept("as") {
		t.Columns = keyList(p, p.scriptColumn)
	}
	t.OutFormat = p.scriptFormat("recordreader")
	return t
}

func (p *parser) scriptFormat(recordClause string) *RowFormat {
	format := p.rowFormat()
	if p.at(recordClause) {
		p.unsupported(p.here(), "A custom "+p.source(p.token()))
	}
	return format
}

func (p *parser) scriptColumn() ColumnDef {
	column := ColumnDef{At: p.here(), Name: p.name()}
	if t := p.token(); isName(t) && t.key != "recordreader" && (!p.atClause() || p.at("map", "<")) {
		column.Type = p.dataType()
	}
	return column
}

func (p *parser) groupBy(at At) *GroupBy {
	g := &GroupBy{At: at}
	switch {
	case p.accept("(", ")"):
		return g
	case p.at("rollup", "("), p.at("cube", "("):
		g.Kind = p.rollupOrCube()
		g.Keys = parenthesized(p, p.expr)
		return g
	case !p.at("grouping", "sets"):
		g.Keys = keyList(p, p.expr)
	}
	if p.accept("with") {
		g.Kind = p.rollupOrCube()
	} else if p.clause("grouping", "sets") {
		g.Kind, g.Sets = GroupSets, parenthesized(p, p.groupingSet)
	}
	return g
}

func (p *parser) rollupOrCube() GroupKind {
	if p.expectAny("rollup", "cube") == "cube" {
		return GroupCube
	}
	return GroupRollup
}

func (p *parser) groupingSet() []Expr {
	if p.accept("(", ")") {
		return nil
	}
	if p.at("(") {
		if after := p.afterParentheses().key; after == "," || after == ")" {
			return parenthesized(p, p.expr)
		}
	}
	return []Expr{p.expr()}
}
