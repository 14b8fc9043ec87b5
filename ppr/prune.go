// Package ppr spells and reads the names of partitions, and prunes them: it finds, from names alone,
// the partitions in which a condition can hold.
//
// Throughout, keys holds a reference to each partition column of a table, in order.
package ppr

import (
	"slices"
	"time"

	"hq/ops/eval"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Decides reports whether a partition's name gives the value of a condition for all of its rows, so
// that after Prune the condition need not be tested again.
func Decides(keys []*expr.Expr, condition *expr.Expr) bool {
	other := func(e *expr.Expr) bool {
		return e.Kind == expr.KindColumn && !slices.ContainsFunc(keys, e.Same)
	}
	return !condition.Any(other) && builtin.Deterministic(condition)
}

// Implied returns a condition that keys decide, and that is true wherever the given one is. It
// returns nil if the condition, which may be nil, rules out no partition.
func Implied(keys []*expr.Expr, condition *expr.Expr) *expr.Expr {
	if condition == nil {
		return nil
	}
	return implied(keys, condition, false)
}

// implied is Implied for e, or if negated for NOT e.
func implied(keys []*expr.Expr, e *expr.Expr, negated bool) *expr.Expr {
	switch {
	case e.Is(expr.Not):
		return implied(keys, e.Args[0], !negated)
	case e.Is(expr.And) || e.Is(expr.Or):
		var parts []*expr.Expr
		for _, arg := range e.Args {
			if part := implied(keys, arg, negated); part != nil {
				parts = append(parts, part)
			}
		}
		if e.Is(expr.And) != negated {
			return expr.All(parts)
		}
		if len(parts) < len(e.Args) {
			return nil // an unknown alternative may hold in any partition
		}
		return expr.Call(expr.Or, types.Boolean, parts...)
	case !Decides(keys, e):
		return nil
	case negated:
		return expr.Call(expr.Not, types.Boolean, e)
	}
	return e
}

// Prune returns, in order, the names of the partitions in which a condition can be true. The
// condition may be nil, and may use other columns.
func Prune(env *udf.Env, keys []*expr.Expr, condition *expr.Expr, names []string) ([]string, error) {
	if condition = Implied(keys, condition); condition == nil || len(names) == 0 {
		return names, nil
	}
	filter, err := eval.NewFilter(env, keys, condition)
	if err != nil {
		return nil, err
	}
	var (
		kept, texts []string
		passed      vector.Bitmap
	)
	batch := vector.NewBatch(expr.Types(keys))
	for chunk := range slices.Chunk(names, vector.BatchRows) {
		batch.Reset()
		batch.N = len(chunk)
		for _, name := range chunk {
			texts = AppendValues(texts[:0], name)
			for _, k := range filter.Columns() {
				batch.Cols[k].AppendValue(value(keys[k].Type, texts, k, env.Zone))
			}
		}
		if err := filter.Select(batch, &passed); err != nil {
			return nil, err
		}
		for i, name := range chunk {
			if passed.Has(i) {
				kept = append(kept, name)
			}
		}
	}
	return kept, nil
}

// FindDefault makes a test of a partition column for NULL take the default partition for NULL.
// That of a STRING column has the value DefaultPartition, which Hive's IS NOT NULL leaves out and
// its IS NULL does not find. Any other call is returned as it is.
func FindDefault(call *expr.Expr) *expr.Expr {
	if !call.Is(expr.IsNull) && !call.Is(expr.IsNotNull) || call.Args[0].Type.Kind != types.KindString {
		return call
	}
	join, compare := expr.Or, expr.Equal
	if call.Is(expr.IsNotNull) {
		join, compare = expr.And, expr.NotEqual
	}
	marker := expr.Constant(types.String, types.Value{Str: DefaultPartition})
	return expr.Call(join, types.Boolean, call, expr.Call(compare, types.Boolean, call.Args[0], marker))
}

// Values returns the values in a partition's name. One that does not suit its type is NULL, and so
// is DefaultPartition, except as a STRING.
func Values(keyTypes []*types.Type, name string, zone *time.Location) []types.Value {
	var buffer [8]string
	texts, values := AppendValues(buffer[:0], name), make([]types.Value, len(keyTypes))
	for k, t := range keyTypes {
		values[k] = value(t, texts, k, zone)
	}
	return values
}

func value(t *types.Type, texts []string, k int, zone *time.Location) types.Value {
	switch {
	case k < len(texts) && t.Kind == types.KindString:
		return types.Value{Str: texts[k]}
	case k >= len(texts) || texts[k] == DefaultPartition:
		return types.Null
	}
	if v, ok := types.ParseValueIn(t, texts[k], zone); ok {
		return v
	}
	return types.Null
}
