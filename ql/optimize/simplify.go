package optimize

import (
	"slices"

	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/vector/expr"
)

func simplifyAll(o *optimizer) {
	for _, n := range o.nodes() {
		n.Op = algebra.MapExprs(n.Op, o.simplify)
	}
}

// simplify folds constants and tidies logic. The result has the same value as e, NULL included.
func (o *optimizer) simplify(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		switch {
		case e.Kind != expr.KindCall:
			return e
		case e.Name == expr.And:
			return connect(expr.And, e.Args)
		case e.Name == expr.Or:
			e = factor(connect(expr.Or, e.Args))
		case e.Name == expr.Not:
			e = negate(e.Args[0])
		case e.Name == expr.Case:
			e = dropBranches(e)
		case slices.ContainsFunc(nullSensitive(e), isNull):
			return algebra.Null(e.Type)
		}
		return builtin.FoldCall(o.Call, e)
	})
}

func isNull(e *expr.Expr) bool { return algebra.IsConstant(e) && e.Value.Null }

func isBool(e *expr.Expr, b bool) bool {
	return algebra.IsConstant(e) && !e.Value.Null && (e.Value.Int != 0) == b
}

// nullSensitive returns arguments of e that make it NULL by being NULL.
func nullSensitive(e *expr.Expr) []*expr.Expr {
	if e.Kind != expr.KindCall {
		return nil
	}
	switch e.Name {
	case expr.Equal, expr.NotEqual, expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual, expr.Not, expr.Cast,
		"+", "-", "*", "/", "%", "negative", "abs", "like", "rlike", "substr", "substring", "upper", "lower", "length":
		return e.Args
	case expr.In, expr.Field:
		return e.Args[:1]
	}
	return nil
}

// operands returns the parts of e that AND or OR joins.
func operands(name string, e *expr.Expr) []*expr.Expr {
	if e.Is(name) {
		return e.Args
	}
	return []*expr.Expr{e}
}

// connect joins simplified conditions with AND or OR, without repeats or needless constants.
func connect(name string, conditions []*expr.Expr) *expr.Expr {
	decisive := name == expr.Or
	var kept []*expr.Expr
	var seen algebra.Index
	for _, cond := range conditions {
		for _, part := range operands(name, cond) {
			if isBool(part, decisive) {
				return part
			}
			if _, added := seen.Add(part); !isBool(part, !decisive) && (added || !builtin.Deterministic(part)) {
				kept = append(kept, part)
			}
		}
	}
	switch len(kept) {
	case 0:
		return expr.Bool(!decisive)
	case 1:
		return kept[0]
	}
	return algebra.Test(name, kept...)
}

func negate(e *expr.Expr) *expr.Expr {
	switch {
	case isNull(e):
		return e
	case algebra.IsConstant(e):
		return expr.Bool(isBool(e, false))
	case e.Is(expr.Not):
		return e.Args[0]
	case e.Is(expr.IsNull):
		return algebra.Test(expr.IsNotNull, e.Args...)
	case e.Is(expr.IsNotNull):
		return algebra.Test(expr.IsNull, e.Args...)
	case e.Is(expr.Or):
		return connect(expr.And, algebra.Map(e.Args, negate))
	}
	return algebra.Test(expr.Not, e)
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), where a may be a join's condition.
func factor(e *expr.Expr) *expr.Expr {
	if !e.Is(expr.Or) {
		return e
	}
	common, _ := algebra.Split(operands(expr.And, e.Args[0]), safe)
	for _, branch := range e.Args[1:] {
		if len(common) == 0 {
			break
		}
		parts := algebra.IndexOf(operands(expr.And, branch))
		common = slices.DeleteFunc(common, func(part *expr.Expr) bool { return parts.Find(part) < 0 })
	}
	if len(common) == 0 {
		return asList(e)
	}
	factored := algebra.IndexOf(common)
	rests := algebra.Map(e.Args, func(branch *expr.Expr) *expr.Expr {
		rest, _ := algebra.Split(operands(expr.And, branch), func(part *expr.Expr) bool { return factored.Find(part) < 0 })
		return connect(expr.And, rest)
	})
	return connect(expr.And, append(common, asList(connect(expr.Or, rests))))
}

// asList turns x = 1 OR x = 2 OR x IN (3, 4) into one IN.
func asList(e *expr.Expr) *expr.Expr {
	if !e.Is(expr.Or) {
		return e
	}
	var args []*expr.Expr
	for _, branch := range e.Args {
		if !branch.Is(expr.Equal) && !branch.Is(expr.In) {
			return e
		}
		x, items := branch.Args[0], branch.Args[1:]
		if args == nil {
			args = append(args, x)
		}
		unfit := func(item *expr.Expr) bool { return !algebra.IsConstant(item) || !item.Type.Equal(x.Type) }
		if !x.Same(args[0]) || slices.ContainsFunc(items, unfit) {
			return e
		}
		args = append(args, items...)
	}
	if x := args[0]; x.Type.IsNested() || x.Type.IsFloating() || !builtin.Deterministic(x) {
		return e
	}
	return algebra.Test(expr.In, args...)
}

// dropBranches removes the branches of a CASE that no row can take.
func dropBranches(e *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		cond, result := e.Args[i], e.Args[i+1]
		if isBool(cond, true) {
			otherwise = result
			break
		}
		if !algebra.IsConstant(cond) {
			args = append(args, cond, result)
		}
	}
	if args == nil {
		return otherwise.To(e.Type)
	}
	return expr.Call(expr.Case, e.Type, append(args, otherwise)...)
}

// implied returns a condition that is true wherever e is, and whose parts all pass allowed; or nil.
// From (a AND x) OR (b AND y) it can make a OR b.
func implied(e *expr.Expr, allowed func(*expr.Expr) bool) *expr.Expr {
	if !e.Is(expr.And) && !e.Is(expr.Or) {
		if allowed(e) && safe(e) {
			return e
		}
		return nil
	}
	var parts []*expr.Expr
	for _, arg := range e.Args {
		if part := implied(arg, allowed); part != nil {
			parts = append(parts, part)
		} else if e.Is(expr.Or) {
			return nil
		}
	}
	if parts == nil {
		return nil
	}
	return asList(connect(e.Name, parts))
}

// rejectsNulls reports whether cond cannot be true for a row in which all the columns are NULL.
func rejectsNulls(cond *expr.Expr, columns func(*expr.Expr) bool) bool {
	rejects := func(e *expr.Expr) bool { return rejectsNulls(e, columns) }
	switch {
	case cond.Is(expr.And):
		return slices.ContainsFunc(cond.Args, rejects)
	case cond.Is(expr.Or):
		return !slices.ContainsFunc(cond.Args, func(e *expr.Expr) bool { return !rejects(e) })
	case cond.Is(expr.IsNotNull):
		cond = cond.Args[0]
	}
	return becomesNull(cond, columns)
}

func becomesNull(e *expr.Expr, columns func(*expr.Expr) bool) bool {
	return algebra.IsColumn(e) && columns(e) ||
		slices.ContainsFunc(nullSensitive(e), func(arg *expr.Expr) bool { return becomesNull(arg, columns) })
}
