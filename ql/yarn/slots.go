package yarn

import (
	"slices"

	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A slot is one key of a shuffle, as all the expressions that are known to have its value.
type slot []member

type member struct {
	value *expr.Expr
	// stray says that an outer join may have made the value NULL, in a row that is then in any reducer.
	stray bool
}

// match returns, for each key of f's shuffle, which of keys has its value; or nil if one has none.
// Rows that agree in keys are then in one reducer. ignoresNull, unless nil, says for each of keys
// that it does not matter where its NULLs are.
func (f *fragment) match(keys []*expr.Expr, ignoresNull []bool) (positions []int) {
	for _, s := range f.slots {
		at := -1
		for k, key := range slices.Backward(keys) {
			tolerant := ignoresNull != nil && ignoresNull[k]
			if slices.ContainsFunc(s, func(m member) bool { return m.value.Same(key) && (tolerant || !m.stray) }) {
				at = k
			}
		}
		if at < 0 {
			return nil
		}
		positions = append(positions, at)
	}
	return positions
}

// carry returns what remains of slots above an operator with the given input and output.
func carry(slots []slot, op plan.Op, in, out []*expr.Expr) []slot {
	if slots == nil {
		return nil
	}
	sources := out // parallel to out, as far as its columns come from the input
	switch op := op.(type) {
	case *plan.Filter, *plan.Limit, *plan.Sort, *plan.Window, *plan.Generate, *plan.Join:
	case *plan.Project:
		sources = op.Exprs
	case *plan.Aggregate:
		sources = op.Keys
	case *plan.Merge:
		sources = in[:len(op.Aggregate.Keys)]
	case *plan.Expand:
		sources = slices.Clone(op.Rows[0])
		for _, row := range op.Rows {
			for c, e := range row {
				if !e.Same(op.Rows[0][c]) {
					sources[c] = out[c]
				}
			}
		}
	default:
		sources = nil
	}
	return algebra.Map(slots, func(s slot) slot { return s.renamed(sources, out) })
}

// renamed returns the members that can be told from columns, of which the first have the values of sources.
func (s slot) renamed(sources, columns []*expr.Expr) (result slot) {
	for _, m := range s {
		lost := false
		value := algebra.Replace(m.value, func(e *expr.Expr) *expr.Expr {
			if at := slices.IndexFunc(sources, e.Same); at >= 0 && !algebra.IsConstant(e) {
				return columns[at]
			}
			lost = lost || algebra.IsColumn(e)
			return nil
		})
		if !lost {
			result = append(result, member{value, m.stray})
		}
	}
	return result
}

// padded returns the members that survive an outer join's filling their side with NULLs.
func (s slot) padded() (result slot) {
	for _, m := range s {
		if algebra.IsColumn(m.value) || m.value.Is(expr.Cast) && algebra.IsColumn(m.value.Args[0]) {
			result = append(result, member{m.value, true})
		}
	}
	return result
}
