package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// Costs are in about nanoseconds of one core. A word is a number's worth of a row.
const (
	decodeCost = 3    // a word from a columnar file
	parseCost  = 7    // a word from a file of rows
	byteCost   = 0.25 // a byte of a file of rows, whatever is wanted of it
	callCost   = 1.5  // a function of one row
	storeCost  = 5    // a word that is kept in a table
	bufferCost = 8    // a word that is kept for several readers
	copyCost   = 1    // a word that is passed on

	// A row in a join's table, and a search of it, by one integer and by any other keys.
	plainBuildCost, buildCost = 25, 70
	plainProbeCost, probeCost = 3, 25
	pairCost                  = 3 // a row that a join yields
	hintCost                  = 1 // a row that a scan tests against the keys of a join

	// hintTrust is below one so that, of two orders that would tie, the one that drops rows first wins.
	hintTrust    = 0.9
	cachedGroups = 20_000
	wordBytes    = 8
)

func words(columns []*expr.Expr) (n float64) {
	for _, column := range columns {
		if n++; column.Type.Layout() == types.LayoutBytes || column.Type.IsNested() {
			n += 2
		}
	}
	return n
}

func callsIn(exprs []*expr.Expr) (n float64) {
	for _, e := range exprs {
		if e.Kind == expr.KindCall {
			n += 1 + callsIn(e.Args)
		}
	}
	return n
}

// groupingCost returns the cost of aggregating rows into groups.
func groupingCost(rows, groups float64, keys, calls []*expr.Expr) float64 {
	search := 1 + 3*words(keys)
	if groups > cachedGroups {
		search *= 2.5
	} else if groups < 100 {
		search /= 3
	}
	return rows*(search+callCost*callsIn(keys)+2*callCost*callsIn(calls)) + groups*2*storeCost*(words(keys)+words(calls))
}

// hashing returns the costs of a row on the build side, of so many words, and of one on the probe side.
func (p *pairing) hashing(words float64) (build, probe float64) {
	switch {
	case p.integers < p.keys:
	case p.keys == 1:
		return plainBuildCost + storeCost*words, plainProbeCost
	default: // they are packed into one, which is seldom dense
		return (plainBuildCost+buildCost)/2 + storeCost*words, (plainProbeCost + probeCost) / 2
	}
	return buildCost + storeCost*words, probeCost
}

// own returns the cost of n without its inputs. That of a join leaves out its build side.
func (s *estimator) own(n *plan.Node) float64 {
	switch op := n.Op.(type) {
	case *plan.Scan:
		if t := s.table(op); !t.Columnar {
			return t.Bytes*byteCost + t.Rows*words(n.Out)*parseCost
		}
		return s.rows(n) * words(n.Out) * decodeCost
	case *plan.Aggregate:
		rows := s.rows(n.In[0])
		cost := groupingCost(rows, s.rows(n), op.Keys, algebra.Exprs(op)[len(op.Keys):])
		for _, call := range op.Calls {
			if call.Distinct {
				keys := slices.Concat(op.Keys, call.Call.Args)
				cost += groupingCost(rows, s.groups(n.In[0], keys), keys, nil)
			}
		}
		return cost
	case *plan.Join:
		return s.rows(n) * (plainProbeCost + pairCost + copyCost*words(n.Out))
	case *plan.Filter:
		return s.rows(n.In[0]) * callCost * callsIn([]*expr.Expr{op.Cond})
	case *plan.Project:
		return s.rows(n) * callCost * callsIn(op.Exprs)
	}
	return 0
}

// work returns the cost of n and of the inputs that it does not share.
func (s *estimator) work(n *plan.Node) float64 {
	work, known := s.works[n]
	if !known {
		work = s.own(n)
		for _, in := range n.In {
			if !s.shared(in) {
				work += s.work(in)
			}
		}
		s.works[n] = work
	}
	return work
}

// avoidable returns the work under n that is spared for each row that its scans drop, summed over all rows.
func (s *estimator) avoidable(n *plan.Node) (work float64) {
	if s.shared(n) {
		return 0
	}
	switch n.Op.(type) {
	case *plan.Scan:
		return s.rows(n) * words(n.Out) * copyCost
	case *plan.Filter, *plan.Project, *plan.Union:
	case *plan.Aggregate, *plan.Join:
		work = s.own(n)
	default:
		return 0
	}
	for _, in := range n.In {
		work += s.avoidable(in)
	}
	return work
}

// hinted reports whether a join that has e as the key of its probe side n can make a scan drop the
// rows that will not match. It mirrors the way of a hint in ql/exec.
func (s *estimator) hinted(n *plan.Node, e *expr.Expr) bool {
	if !algebra.IsColumn(e) || !isInteger(e) {
		return false
	}
	for ; e != nil && !s.shared(n); n, e, _ = origin(n, e) {
		switch n.Op.(type) {
		case *plan.Scan, *plan.Union:
			return true
		case *plan.Sort, *plan.Limit, *plan.Window:
			return false
		}
	}
	return false
}

// isWhole reports whether nothing drops rows on their way from the tables to n.
func isWhole(n *plan.Node) bool {
	for len(n.In) == 1 {
		switch n.Op.(type) {
		case *plan.Filter, *plan.Limit:
			return false
		}
		n = n.In[0]
	}
	scan, ok := n.Op.(*plan.Scan)
	return ok && (!scan.Partitioned || len(scan.Spec.Parts) == scan.AllPartitions)
}
