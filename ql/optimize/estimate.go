package optimize

import (
	"math"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// An estimator guesses how many rows nodes yield. All that it knows of the data is the size of each
// table, so it takes a join to follow a foreign key: a column has as many distinct values as the
// smallest table that it is equated with has rows.
type estimator struct {
	*optimizer
	tables  map[tableParts]float64
	known   map[*plan.Node]float64
	domains map[expr.ColumnID]domain
	listed  map[expr.ColumnID]float64 // how many constants a filter allows
}

// tableParts tells apart, well enough for an estimate, the data that scans read.
type tableParts struct {
	first string
	count int
}

// A domain is how many distinct values a column may have.
type domain struct {
	size  float64
	exact bool // size is an estimate of that number, not only a bound on it
}

// The shares of rows that are guessed to remain.
const (
	equalShare   = 0.08
	rangeShare   = 0.4
	unknownShare = 0.3
	groupShare   = 0.25 // of the input of an aggregate, as groups
	antiShare    = 0.7
	generated    = 5 // rows of a table function for each of its input
)

func newEstimator(o *optimizer) *estimator {
	return &estimator{
		optimizer: o, tables: map[tableParts]float64{}, known: map[*plan.Node]float64{},
		domains: map[expr.ColumnID]domain{}, listed: map[expr.ColumnID]float64{},
	}
}

func (s *estimator) rows(n *plan.Node) float64 {
	rows, ok := s.known[n]
	if !ok {
		rows = max(s.estimate(n), 1)
		s.known[n] = rows
	}
	return rows
}

func (s *estimator) estimate(n *plan.Node) float64 {
	inputs := algebra.Map(n.In, s.rows)
	switch op := n.Op.(type) {
	case *plan.Scan:
		return s.scan(op)
	case *plan.Values:
		return float64(len(op.Rows))
	case *plan.Filter:
		s.noteListed(op.Cond)
		return inputs[0] * s.share(op.Cond)
	case *plan.Project:
		s.derive(n.Out, op.Exprs, inputs[0])
	case *plan.Expand:
		return inputs[0] * float64(len(op.Rows))
	case *plan.Aggregate:
		return s.groups(n, op, inputs[0])
	case *plan.Limit:
		return min(inputs[0], float64(op.Count))
	case *plan.Generate:
		return inputs[0] * generated
	case *plan.Union:
		return s.union(n, inputs)
	case *plan.Join:
		if algebra.YieldsRight(op.Kind) && op.Kind != plan.Single {
			return max(inputs[0], inputs[1])
		}
	}
	return inputs[0]
}

func (s *estimator) scan(op *plan.Scan) float64 {
	spec := &op.Spec
	if len(spec.Parts) == 0 {
		return 0
	}
	key := tableParts{spec.Parts[0].Location, len(spec.Parts)}
	rows, ok := s.tables[key]
	if !ok {
		rows = max(s.Estimates.Of(s.ctx, s.Scan, spec).Rows, 1)
		s.tables[key] = rows
	}
	for _, column := range spec.Columns {
		s.domains[column.Ref.ID] = domain{size: rows}
		if column.Origin == inputformat.FromPartition {
			s.domains[column.Ref.ID] = domain{size: min(rows, float64(len(spec.Parts)))}
		}
	}
	return rows
}

// domainOf returns the domain of e over a node of the given size.
func (s *estimator) domainOf(e *expr.Expr, rows float64) domain {
	if d, ok := s.domains[e.ID]; ok && algebra.IsColumn(e) {
		return d
	} else if algebra.IsColumn(e) {
		return domain{size: rows}
	}
	d := domain{size: 1}
	for _, arg := range e.Args {
		d.size = max(d.size, s.domainOf(arg, rows).size)
	}
	return d
}

func (s *estimator) derive(columns, exprs []*expr.Expr, rows float64) {
	for i, e := range exprs {
		s.domains[columns[i].ID] = s.domainOf(e, rows)
	}
}

func (s *estimator) groups(n *plan.Node, op *plan.Aggregate, rows float64) float64 {
	s.derive(n.Out, op.Keys, rows)
	combinations := 1.0
	for _, key := range n.Out[:len(op.Keys)] {
		combinations *= s.domains[key.ID].size
	}
	groups := max(min(combinations, rows*groupShare), 1)
	if len(op.Keys) == 1 {
		s.domains[n.Out[0].ID] = domain{size: groups, exact: true}
	}
	return groups
}

func (s *estimator) union(n *plan.Node, inputs []float64) (rows float64) {
	for _, column := range n.Out {
		delete(s.domains, column.ID)
	}
	for i, in := range n.In {
		rows += inputs[i]
		for j, column := range n.Out {
			s.domains[column.ID] = domain{size: max(s.domains[column.ID].size, s.domainOf(in.Out[j], inputs[i]).size)}
		}
	}
	return rows
}

// share guesses the share of rows that pass a condition.
func (s *estimator) share(cond *expr.Expr) float64 {
	switch {
	case cond.Is(expr.And):
		// Conditions are seldom independent, so each counts for less than the one before.
		share, weight := 1.0, 1.0
		for _, arg := range cond.Args {
			if part := s.share(arg); part < 1 {
				share, weight = share*math.Pow(part, weight), weight*0.8
			}
		}
		return share
	case cond.Is(expr.Or):
		missed := 1.0
		for _, arg := range cond.Args {
			missed *= 1 - s.share(arg)
		}
		return 1 - missed
	case cond.Is(expr.Not):
		return max(1-s.share(cond.Args[0]), equalShare)
	case cond.Is(expr.Equal), cond.Is(expr.NullSafe), cond.Is(expr.IsNull), cond.Is("like"):
		return equalShare
	case cond.Is(expr.In):
		return min(equalShare*float64(len(cond.Args)-1), rangeShare)
	case cond.Is(expr.NotEqual):
		return 1 - equalShare
	case cond.Is(expr.IsNotNull):
		return 1
	case cond.Is(expr.Less), cond.Is(expr.LessEqual), cond.Is(expr.Greater), cond.Is(expr.GreaterEqual):
		return rangeShare
	}
	return unknownShare
}

// noteListed remembers the columns that a condition confines to a few constants.
func (s *estimator) noteListed(cond *expr.Expr) {
	for _, part := range expr.Conjuncts(cond) {
		if (part.Is(expr.Equal) || part.Is(expr.In)) && algebra.IsColumn(part.Args[0]) && len(expr.Columns(part)) == 1 {
			s.listed[part.Args[0].ID] = float64(len(part.Args) - 1)
		}
	}
}

// groupingPays reports whether to group the probe side of a join by keys first. The join must keep
// most rows, and the groups must surely be few; they may be many more if that spares the aggregate
// above from hashing several strings of the build side for every row.
func (s *estimator) groupingPays(join *plan.Node, keys, fromBuild []*expr.Expr) bool {
	rows, groups := s.rows(join.In[0]), 1.0
	for _, key := range keys {
		size := s.domainOf(key, rows).size
		if listed, ok := s.listed[key.ID]; ok {
			size = listed
		}
		for _, pair := range join.Op.(*plan.Join).Keys {
			if pair.Left.Same(key) {
				size = min(size, s.domainOf(pair.Right, s.rows(join.In[1])).size)
			}
		}
		groups *= size
	}
	texts, _ := algebra.Split(fromBuild, func(column *expr.Expr) bool { return column.Type.IsText() })
	const cachedGroups = 20_000
	return s.rows(join) >= rows/2 && (len(texts) > 1 && 2*groups <= rows || 20*groups <= rows && groups <= cachedGroups)
}
