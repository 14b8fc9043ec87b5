package optimize

import (
	"maps"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/vector/expr"
)

// The shares of rows that are guessed to pass when the data says nothing.
const (
	equalShare   = 0.02
	likeShare    = 0.08
	rangeShare   = 0.4
	unknownShare = 0.3
)

// assume guesses the share of the rows that pass a condition, and leaves only those in the set.
func (r *rowSet) assume(cond *expr.Expr) float64 {
	if operator, x, constant := comparison(cond); constant != nil {
		return r.compare(operator, x, constant)
	}
	switch {
	case cond.Is(expr.And):
		share := 1.0
		for _, arg := range cond.Args {
			share *= r.assume(arg)
		}
		return share
	case cond.Is(expr.Or):
		return r.assumeAny(cond.Args)
	case cond.Is(expr.Not):
		return max(1-r.fork().assume(cond.Args[0]), likeShare)
	case cond.Is(expr.In):
		return r.confine(cond.Args[0], float64(len(cond.Args)-1))
	case cond.Is(expr.IsNull):
		return max(r.profile(cond.Args[0]).NullShare, equalShare)
	case cond.Is(expr.IsNotNull):
		p := r.profile(cond.Args[0])
		return r.narrow(cond.Args[0], p, 1)
	case cond.Is(expr.Equal), cond.Is(expr.NullSafe):
		return max(1/max(r.profile(cond.Args[0]).Distinct, r.profile(cond.Args[1]).Distinct), equalShare)
	case cond.Is(expr.NotEqual):
		return 1 - likeShare
	case cond.Is("like"), cond.Is("rlike"):
		return likeShare
	}
	return unknownShare
}

func (r *rowSet) fork() *rowSet { return &rowSet{r.estimator, r.nodes, maps.Clone(r.narrowed)} }

// assumeAny is assume for OR. A column that every branch narrows keeps the values of them all.
func (r *rowSet) assumeAny(branches []*expr.Expr) float64 {
	missed, values := 1.0, map[expr.ColumnID]profile{}
	for i, branch := range branches {
		own := r.fork()
		missed *= 1 - own.assume(branch)
		if i == 0 {
			maps.Copy(values, own.narrowed)
			continue
		}
		for id, all := range values {
			if p, narrowed := own.narrowed[id]; narrowed {
				all.Distinct, all.Low, all.High = min(all.Distinct+p.Distinct, all.domain), min(all.Low, p.Low), max(all.High, p.High)
				values[id] = all
			} else {
				delete(values, id)
			}
		}
	}
	for id, p := range values {
		if before, narrowed := r.narrowed[id]; !narrowed || p.Distinct < before.Distinct {
			r.set(id, p)
		}
	}
	return 1 - missed
}

func (r *rowSet) set(id expr.ColumnID, p profile) {
	if r.narrowed == nil {
		r.narrowed = map[expr.ColumnID]profile{}
	}
	r.narrowed[id] = p
}

// narrow leaves a share of the values of x, which has the profile p, and no NULL. It returns the share of rows.
func (r *rowSet) narrow(x *expr.Expr, p profile, share float64) float64 {
	rows := share * (1 - p.NullShare)
	if column := uncast(x); algebra.IsColumn(column) {
		p.Distinct, p.NullShare = max(p.Distinct*share, 1), 0
		r.set(column.ID, p)
	}
	return rows
}

// confine assumes that x is one of so many constants.
func (r *rowSet) confine(x *expr.Expr, constants float64) float64 {
	p := r.profile(x)
	if p.guessed {
		p.Distinct, p.guessed = min(p.Distinct, max(1/equalShare, constants/rangeShare)), false
	}
	return r.narrow(x, p, min(constants/p.Distinct, 1))
}

func (r *rowSet) compare(operator string, x, constant *expr.Expr) float64 {
	p := r.profile(x)
	bound, measured := inputformat.Magnitude(constant.Type, constant.Value)
	switch {
	case operator == expr.Equal:
		return r.confine(x, 1)
	case operator == expr.NotEqual:
		return r.narrow(x, p, 1-1/max(p.Distinct, 2))
	case p.guessed && !p.HasRange: // such as a total under HAVING, which is there to pick out a few
		return r.narrow(x, p, rangeShare/2)
	case !measured || !p.HasRange:
		return r.narrow(x, p, rangeShare)
	}
	step := inputformat.Step(uncast(x).Type)
	whole := p.High - p.Low + step
	switch operator {
	case expr.Less:
		p.High = min(p.High, bound-step)
	case expr.LessEqual:
		p.High = min(p.High, bound)
	case expr.Greater:
		p.Low = max(p.Low, bound+step)
	default:
		p.Low = max(p.Low, bound)
	}
	// A range is only a guess, so some rows are taken to pass however it lies.
	const leastShare = 1e-4
	switch {
	case p.Low > p.High:
		p.HasRange = false
		return r.narrow(x, p, leastShare)
	case whole == 0:
		return r.narrow(x, p, 1)
	}
	return r.narrow(x, p, max((p.High-p.Low+step)/whole, leastShare))
}
