package optimize

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// maxWanted is how many calls there may be in what a parent asks of a shared node. The OR of those
// would otherwise double at each link of a chain of shared nodes.
const maxWanted = 64

// A pusher moves conditions towards the scans. Lists of conditions are in the order of evaluation.
// It builds new nodes, each with the columns of the one that it replaces.
type pusher struct {
	*optimizer
	// wanted holds, for a shared node, what each parent that was reached asks of its rows.
	wanted map[*plan.Node][]*expr.Expr
}

// pushFilters leaves each condition in a join, or in a filter as low as it can go. A shared node
// gets the OR of what its parents ask, and they keep their own.
func pushFilters(o *optimizer) {
	p := &pusher{optimizer: o, wanted: map[*plan.Node][]*expr.Expr{}}
	for _, n := range slices.Backward(o.nodes()) {
		var conditions []*expr.Expr
		if wanted := p.wanted[n]; wanted != nil {
			conditions = append(conditions, factor(connect(expr.Or, wanted)))
		} else if o.parents[n] > 0 {
			continue
		}
		original := *n
		result := p.push(&original, conditions)
		if o.shared(result) {
			result = algebra.Node(&plan.Project{Exprs: n.Out}, n.Out, result)
		}
		*n = *result
	}
}

// into returns the rows of an input that pass the conditions.
func (p *pusher) into(in *plan.Node, conditions []*expr.Expr) *plan.Node {
	if !p.shared(in) {
		return p.push(in, conditions)
	}
	conditions, possible := tidy(conditions)
	if !possible {
		return algebra.Empty(in.Out)
	}
	calls := 0
	asked, _ := algebra.Split(conditions, func(cond *expr.Expr) bool {
		return safe(cond) && !cond.Any(func(e *expr.Expr) bool {
			calls += min(len(e.Args), 1)
			return calls > maxWanted
		})
	})
	p.wanted[in] = append(p.wanted[in], connect(expr.And, asked))
	return algebra.Filter(in, conditions...)
}

// tidy splits conditions at AND, and drops TRUE. It also reports whether any row can pass.
func tidy(conditions []*expr.Expr) (parts []*expr.Expr, possible bool) {
	parts = make([]*expr.Expr, 0, len(conditions))
	for _, cond := range conditions {
		if cond.Is(expr.And) {
			parts = append(parts, expr.Conjuncts(cond)...)
		} else {
			parts = append(parts, cond)
		}
	}
	parts = slices.DeleteFunc(parts, func(part *expr.Expr) bool { return isBool(part, true) })
	return parts, !slices.ContainsFunc(parts, algebra.IsConstant)
}

// distinct drops the repeats among tidy conditions.
func distinct(conditions []*expr.Expr) []*expr.Expr {
	if len(conditions) < 2 {
		return conditions
	}
	return expr.Conjuncts(connect(expr.And, conditions))
}

func (p *pusher) push(n *plan.Node, conditions []*expr.Expr) *plan.Node {
	conditions, possible := tidy(conditions)
	if !possible {
		return algebra.Empty(n.Out)
	}
	var below, above []*expr.Expr
	switch op := n.Op.(type) {
	case *plan.Scan, *plan.Values:
		return algebra.Filter(n, distinct(conditions)...)
	case *plan.Filter:
		return algebra.Keep(p.into(n.In[0], append(expr.Conjuncts(op.Cond), conditions...)), n.Out)
	case *plan.Join:
		return p.join(n, op, distinct(conditions))
	case *plan.Union:
		return p.union(n, conditions)
	case *plan.Project:
		below, above = p.rewritten(conditions, n.Out, op.Exprs)
	case *plan.Aggregate:
		below, above = p.aggregate(n, op, conditions)
	case *plan.Expand:
		below, above = p.expand(n, op, conditions), conditions
	case *plan.Window:
		keys, _ := algebra.Split(op.PartitionBy, algebra.IsColumn)
		below, above = divide(conditions, algebra.SetOf(keys...).Covers)
	case *plan.Sort, *plan.Exchange, *plan.Generate:
		below, above = divide(conditions, algebra.SetOf(n.In[0].Out...).Covers)
	case *plan.Limit:
		if op.Count == 0 {
			return algebra.Empty(n.Out)
		}
		above = conditions
	default:
		above = conditions
	}
	in := p.into(n.In[0], below)
	if algebra.IsEmpty(in) && needsRows(n.Op) {
		return algebra.Empty(n.Out)
	}
	return algebra.Filter(algebra.Node(n.Op, n.Out, in), above...)
}

// needsRows reports whether an operator of one input yields nothing, and does nothing, without rows.
func needsRows(op plan.Op) bool {
	switch op := op.(type) {
	case *plan.Aggregate:
		return len(op.Keys) > 0 && op.Always == nil
	case *plan.Transform, *plan.Write:
		return false
	}
	return true
}

// divide moves below the safe conditions that are allowed there. Of one that stays above, it copies
// below as much as is allowed.
func divide(conditions []*expr.Expr, allowed func(*expr.Expr) bool) (below, above []*expr.Expr) {
	for _, cond := range conditions {
		if allowed(cond) && safe(cond) {
			below = append(below, cond)
			continue
		}
		above = append(above, cond)
		if part := implied(cond, allowed); part != nil {
			below = append(below, part)
		}
	}
	return below, above
}

// rewritten moves conditions on columns below the expressions that define those. One that can fail
// moves only if all before it did.
func (p *pusher) rewritten(conditions, columns, exprs []*expr.Expr) (below, above []*expr.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	definitions := algebra.Define(columns, exprs)
	for _, cond := range conditions {
		moved, ok := definitions.Inline(cond)
		switch {
		case !ok || !builtin.Deterministic(cond) || above != nil && algebra.CanFail(moved):
			above = append(above, cond)
		case p.thorough && moved != cond:
			below = append(below, p.simplify(moved))
		default:
			below = append(below, moved)
		}
	}
	return below, above
}

func (p *pusher) aggregate(n *plan.Node, op *plan.Aggregate, conditions []*expr.Expr) (below, above []*expr.Expr) {
	if len(op.Keys) == 0 {
		return nil, conditions
	}
	keys := n.Out[:len(op.Keys)]
	onKeys, above := divide(conditions, algebra.SetOf(keys...).Covers)
	below, stuck := p.rewritten(onKeys, keys, op.Keys)
	if op.Always != nil {
		return below, conditions // a total comes into being even if its rows are gone
	}
	return below, append(stuck, above...)
}

// expand returns a condition for the input rows of which at least one copy passes.
func (p *pusher) expand(n *plan.Node, op *plan.Expand, conditions []*expr.Expr) []*expr.Expr {
	movable, _ := algebra.Split(conditions, safe)
	if movable == nil {
		return nil
	}
	var either []*expr.Expr
	for _, row := range op.Rows {
		if cond := p.simplify(algebra.Define(n.Out, row).Substitute(expr.All(movable))); !slices.ContainsFunc(operands(expr.And, cond), isNull) {
			either = append(either, cond)
		}
	}
	return []*expr.Expr{factor(connect(expr.Or, either))}
}

func (p *pusher) union(n *plan.Node, conditions []*expr.Expr) *plan.Node {
	var inputs []*plan.Node
	for _, in := range n.In {
		var own []*expr.Expr
		if len(conditions) > 0 {
			own = algebra.Map(conditions, algebra.Define(n.Out, in.Out).Substitute)
		}
		if in = p.into(in, own); !algebra.IsEmpty(in) {
			inputs = append(inputs, in)
		}
	}
	switch len(inputs) {
	case 0:
		return algebra.Empty(n.Out)
	case 1:
		return algebra.Node(&plan.Project{Exprs: inputs[0].Out}, n.Out, inputs[0])
	}
	return algebra.Node(n.Op, n.Out, inputs...)
}
