package optimize

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// An estimator guesses how many rows nodes yield, what values their columns have, and what they cost.
// It serves one pass, and remembers each answer: a node may only be replaced by one of the same rows.
type estimator struct {
	*optimizer
	counts  map[*plan.Node]float64
	columns map[nodeColumn]profile
	works   map[*plan.Node]float64
}

// generated is how many rows a table function is guessed to give for each of its input.
const generated = 5

func newEstimator(o *optimizer) *estimator {
	return &estimator{optimizer: o, counts: map[*plan.Node]float64{}, columns: map[nodeColumn]profile{}, works: map[*plan.Node]float64{}}
}

func (s *estimator) rows(n *plan.Node) float64 {
	rows, ok := s.counts[n]
	if !ok {
		if rows, ok = s.settled[n]; !ok {
			rows = min(max(s.count(n), 1), mostRows)
		}
		s.counts[n] = rows
	}
	return rows
}

// mostRows keeps the products of estimates finite.
const mostRows = 1e30

func (s *estimator) count(n *plan.Node) float64 {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return s.table(op).Rows
	case *plan.Values:
		return float64(len(op.Rows))
	case *plan.Filter:
		return s.rows(n.In[0]) * s.over(n.In[0]).assume(op.Cond)
	case *plan.Expand:
		return s.rows(n.In[0]) * float64(len(op.Rows))
	case *plan.Aggregate:
		return s.groups(n.In[0], op.Keys)
	case *plan.Limit:
		return min(s.rows(n.In[0]), float64(op.Count))
	case *plan.Generate:
		return s.rows(n.In[0]) * generated
	case *plan.Join:
		return s.pairing(n, op).rows(op.Kind)
	}
	var rows float64
	for _, in := range n.In {
		rows += s.rows(in)
	}
	return rows
}

// groups guesses the distinct values of keys in the rows of n. Keys that come from one table have no
// more combinations than it has rows.
func (s *estimator) groups(n *plan.Node, keys []*expr.Expr) float64 {
	var sources []profile
	for _, key := range keys {
		p := s.over(n).profile(key)
		if p.NullShare > 0 {
			p.Distinct++
		}
		if at := slices.IndexFunc(sources, func(other profile) bool { return other.source == p.source }); at >= 0 && p.source.node != nil {
			sources[at].Distinct *= p.Distinct
		} else {
			sources = append(sources, p)
		}
	}
	groups := 1.0
	for _, p := range sources {
		groups *= min(p.Distinct, p.sourceRows)
	}
	return min(groups, s.rows(n))
}

// A pairing is a guess at how the rows of two inputs match.
type pairing struct {
	left, right float64 // rows
	// The values that the keys draw from: those of the richest, and of all together. Keys are not
	// independent, and have no more combinations than the table of either side has rows.
	richest, combinations float64
	tableRows             [2]float64
	// found is the share of each side's rows whose keys the other side has.
	found    [2]float64
	residual float64 // the share of pairs that pass the other conditions
	keys     int
	integers int // of those
}

func newPairing(left, right float64) pairing {
	return pairing{left: left, right: right, richest: 1, combinations: 1, found: [2]float64{1, 1}, residual: 1}
}

// addKey takes in an equality. It returns the share of each side's rows whose value the other side has.
func (p *pairing) addKey(left, right *profile, integer bool) (found [2]float64) {
	distinct := [2]float64{min(left.Distinct, p.left), min(right.Distinct, p.right)}
	values := commonDomain(left, right, distinct[1])
	if left.domain > right.domain {
		values = commonDomain(right, left, distinct[0])
	}
	p.richest, p.combinations = max(p.richest, values), p.combinations*values
	p.tableRows = [2]float64{max(p.tableRows[0], left.tableRows), max(p.tableRows[1], right.tableRows)}
	found = [2]float64{min(distinct[1]/values, 1), min(distinct[0]/values, 1)}
	p.found = [2]float64{p.found[0] * found[0], p.found[1] * found[1]}
	if p.keys++; integer {
		p.integers++
	}
	return found
}

// commonDomain guesses how many values two equated columns draw from. The values of the poorer are taken
// to be among those of the richer. Those that filters leave of the richer, such as the days of one year
// in a calendar, are taken to lie in the range of the poorer, unless they are too many for that.
func commonDomain(poor, rich *profile, leftOfRich float64) float64 {
	reach := poor.domain
	if poor.HasRange {
		reach = max(reach, min(poor.High-poor.Low+1, rich.domain))
	}
	if leftOfRich > 2*reach {
		return rich.domain
	}
	return max(reach, leftOfRich)
}

func (p *pairing) matches() float64 {
	return p.left * p.right * p.residual / max(p.richest, min(p.combinations, p.tableRows[0], p.tableRows[1]))
}

// leastUnmatched is the share of rows that an anti join is guessed to keep at least.
const leastUnmatched = 0.5

func (p pairing) rows(kind plan.JoinKind) float64 {
	matches := p.matches()
	matched := min(p.left*p.found[0], matches)
	switch kind {
	case plan.Inner:
		return matches
	case plan.Left:
		return matches + p.left - matched
	case plan.Right, plan.Full:
		return max(matches, p.left, p.right)
	case plan.Semi:
		return matched
	case plan.Anti:
		return max(p.left-matched, p.left*leastUnmatched)
	}
	return p.left
}

// keysOf returns the equalities between the sides of a join, whether or not they are its Keys yet, and its other conditions.
func keysOf(n *plan.Node, op *plan.Join) (keys []plan.JoinKey, rest []*expr.Expr) {
	keys = slices.Clip(op.Keys)
	if op.Cond == nil {
		return keys, nil
	}
	onRight := algebra.SetOf(n.In[1].Out...)
	for _, cond := range expr.Conjuncts(op.Cond) {
		if key, ok := joinKey(cond, onRight); ok {
			keys = append(keys, key)
		} else {
			rest = append(rest, cond)
		}
	}
	return keys, rest
}

func (s *estimator) pairing(n *plan.Node, op *plan.Join) pairing {
	p := newPairing(s.rows(n.In[0]), s.rows(n.In[1]))
	keys, rest := keysOf(n, op)
	for _, key := range keys {
		p.addKey(new(s.over(n.In[0]).profile(key.Left)), new(s.over(n.In[1]).profile(key.Right)), isInteger(key.Left))
	}
	for _, cond := range rest {
		p.residual *= s.over(n.In...).assume(cond)
	}
	p.residual = max(p.residual, 1/mostRows)
	return p
}
