package optimize

import (
	"math"
	"slices"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// A profile is a guess at the values of an expression in some rows. Distinct is at least one.
type profile struct {
	inputformat.ColumnEstimate
	guessed bool    // Distinct is only a bound
	domain  float64 // Distinct before any filter

	source     source  // zero if several make the value
	tableRows  float64 // that its node yields
	sourceRows float64 // how many of those can be left
}

// A source is the node that makes a value, such as a scan. Each reader of a shared node is a source of its own.
type source struct{ node, reader *plan.Node }

type nodeColumn struct {
	node *plan.Node
	id   expr.ColumnID
}

// unknown is the profile of a column of which only the rows are known.
func unknown(maker *plan.Node, rows float64) profile {
	p := profile{guessed: true, domain: rows, source: source{node: maker}, tableRows: rows, sourceRows: rows}
	p.Distinct = rows
	return p
}

func isInteger(e *expr.Expr) bool { return e.Type.Layout() == types.LayoutInt }

// column returns the profile of a column that n yields.
func (s *estimator) column(n *plan.Node, column *expr.Expr) profile {
	p, known := s.columns[nodeColumn{n, column.ID}]
	if !known {
		if p = s.trace(n, column); len(n.In) == 1 && s.shared(n.In[0]) {
			p.source.reader = n
		}
		p.Distinct, p.sourceRows = max(min(p.Distinct, s.rows(n)), 1), min(p.sourceRows, s.rows(n))
		s.columns[nodeColumn{n, column.ID}] = p
	}
	return p
}

func placeOf(n *plan.Node, column *expr.Expr) int {
	return slices.IndexFunc(n.Out, func(out *expr.Expr) bool { return out.ID == column.ID })
}

func (s *estimator) trace(n *plan.Node, column *expr.Expr) profile {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return s.stored(n, op, op.Spec.Columns[placeOf(n, column)])
	case *plan.Project:
		return s.over(n.In[0]).profile(op.Exprs[placeOf(n, column)])
	case *plan.Aggregate:
		if at := placeOf(n, column); at < len(op.Keys) {
			p := s.over(n.In[0]).profile(op.Keys[at])
			p.tableRows = s.rows(n)
			return p
		}
	case *plan.Filter:
		rows := s.over(n.In[0])
		for _, cond := range expr.Conjuncts(op.Cond) {
			if cond.Any(column.Same) {
				rows.assume(cond)
			}
		}
		return rows.profile(column)
	case *plan.Union:
		return s.united(n, placeOf(n, column))
	case *plan.Join:
		return s.joined(n, op, column)
	case *plan.Sort, *plan.Exchange, *plan.Limit, *plan.Window, *plan.Generate:
		return s.over(n.In[0]).profile(column)
	}
	return unknown(n, s.rows(n))
}

func (s *estimator) stored(n *plan.Node, op *plan.Scan, column inputformat.Column) profile {
	t, p := s.table(op), unknown(n, s.rows(n))
	if at, ok := t.places[columnOf(column)]; ok && at < len(t.Columns) {
		if p.ColumnEstimate = t.Columns[at]; p.Distinct > 0 {
			p.domain, p.guessed = max(p.Distinct, 1), false
		}
		p.Distinct = p.domain
	}
	return p
}

// united takes the inputs of a union to share their values, unless each has its own constant.
func (s *estimator) united(n *plan.Node, at int) profile {
	all, constants := unknown(nil, s.rows(n)), 0.0
	all.Distinct, all.domain, all.guessed = 1, 1, false
	for i, in := range n.In {
		p := s.column(in, in.Out[at])
		if p.domain == 1 {
			constants++
		}
		all.Distinct, all.domain, all.guessed = max(all.Distinct, p.Distinct, constants), max(all.domain, p.domain, constants), all.guessed || p.guessed
		if i == 0 {
			all.HasRange, all.Low, all.High = p.HasRange, p.Low, p.High
		}
		all.HasRange, all.Low, all.High = all.HasRange && p.HasRange, min(all.Low, p.Low), max(all.High, p.High)
	}
	return all
}

// joined confines a key of a join that keeps only matches to the values of the other side.
func (s *estimator) joined(n *plan.Node, op *plan.Join, column *expr.Expr) profile {
	p := s.over(n.In...).profile(column)
	if op.Kind != plan.Inner && op.Kind != plan.Semi {
		return p
	}
	keys, _ := keysOf(n, op)
	for _, key := range keys {
		other, in := key.Right, n.In[1]
		if key.Right.Same(column) {
			other, in = key.Left, n.In[0]
		} else if !key.Left.Same(column) {
			continue
		}
		q := s.over(in).profile(other)
		p.Distinct, p.domain = min(p.Distinct, q.Distinct), min(p.domain, q.domain)
		if !key.NullSafe {
			p.NullShare = 0
		}
	}
	return p
}

// A rowSet is the rows, or the combinations of rows, of some nodes, less those that fail the conditions assumed so far.
type rowSet struct {
	*estimator
	nodes    []*plan.Node
	narrowed map[expr.ColumnID]profile
}

func (s *estimator) over(nodes ...*plan.Node) *rowSet { return &rowSet{estimator: s, nodes: nodes} }

func (r *rowSet) profile(e *expr.Expr) profile {
	switch e.Kind {
	case expr.KindConstant:
		p := unknown(nil, 1)
		p.guessed = false
		p.Low, p.HasRange = inputformat.Magnitude(e.Type, e.Value)
		p.High = p.Low
		return p
	case expr.KindCall:
		return r.computed(e)
	}
	if p, ok := r.narrowed[e.ID]; ok {
		return p
	}
	var rows float64
	for _, n := range r.nodes {
		if _, known := r.columns[nodeColumn{n, e.ID}]; known || placeOf(n, e) >= 0 {
			return r.column(n, e)
		}
		rows = max(rows, r.rows(n))
	}
	return unknown(nil, rows)
}

// computed takes a function to keep its arguments apart, unless it is known to have few results.
func (r *rowSet) computed(call *expr.Expr) profile {
	if column := uncast(call); column != call {
		return r.profile(column)
	}
	p, args := unknown(nil, 1), algebra.Map(call.Args, r.profile)
	for i, arg := range args {
		if algebra.IsConstant(call.Args[i]) {
			continue
		}
		if p.sourceRows == 1 {
			p.source = arg.source
		} else if p.source != arg.source {
			p.source = source{}
		}
		p.Distinct, p.domain = min(p.Distinct*arg.Distinct, mostRows), min(p.domain*arg.domain, mostRows)
		p.tableRows, p.sourceRows = max(p.tableRows, arg.tableRows), max(p.sourceRows, arg.sourceRows)
	}
	p.Distinct, p.domain = min(p.Distinct, p.sourceRows), min(p.domain, p.tableRows)
	if most := mostResults(call, args); most < p.domain {
		p.Distinct, p.domain, p.guessed = min(p.Distinct, most), most, false
	}
	return p
}

// uncast returns e without the casts that keep its magnitude.
func uncast(e *expr.Expr) *expr.Expr {
	for e.Is(expr.Cast) && (e.Type.IsNumeric() && e.Args[0].Type.IsNumeric() || e.Type.IsText() && e.Args[0].Type.IsText()) {
		e = e.Args[0]
	}
	return e
}

func mostResults(call *expr.Expr, args []profile) float64 {
	switch call.Name {
	case "year":
		if days := args[0].High - args[0].Low; args[0].HasRange && call.Args[0].Type.Kind == types.KindDate {
			return math.Ceil(days/365) + 1
		}
		return 30
	case "quarter", "dayofweek", "month":
		return 12
	case "day", "dayofmonth", "hour":
		return 31
	case "minute", "second", "weekofyear":
		return 60
	case "%", "pmod":
		if args[1].HasRange && call.Type.IsInteger() {
			return max(math.Abs(args[1].High), 1)
		}
	case expr.Case:
		results := args[len(args)-1].Distinct
		for i := 1; i < len(args); i += 2 {
			results += args[i].Distinct
		}
		return results
	}
	if call.Type.Kind == types.KindBoolean {
		return 2
	}
	return mostRows
}
