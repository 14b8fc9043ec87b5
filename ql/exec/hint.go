package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"hq/inputformat"
	"hq/ops"
	"hq/ops/hashtable"
	"hq/ops/udf/keyset"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A hint says that an operator further on will drop some rows by the value of a column: a join those
// that are not among its keys, or a sort those that come after its top rows. It travels down as far as
// the column does, and a scan that it reaches drops them first.
type hint struct {
	column expr.ColumnID
	keys   *keySet
	top    *topRows
}

// topRows is a sort that needs only its first rows, and its first key.
type topRows struct {
	sort *ops.Sort
	key  plan.SortKey
}

// bound returns the condition that a column is not behind the sort's top rows.
func (t *topRows) bound(column *expr.Expr) inputformat.Bound {
	type known struct {
		worst     *types.Value
		condition *expr.Expr
	}
	var last atomic.Pointer[known]
	last.Store(new(known))
	return inputformat.Bound{Column: column, Condition: func() *expr.Expr {
		if worst := t.sort.Worst(); worst != last.Load().worst && !worst.Null {
			last.Store(&known{worst, t.condition(column, *worst)})
		}
		return last.Load().condition
	}}
}

func (t *topRows) condition(column *expr.Expr, worst types.Value) *expr.Expr {
	operator := expr.LessEqual
	if t.key.Descending {
		operator = expr.GreaterEqual
	}
	condition := expr.Call(operator, types.Boolean, column, expr.Constant(column.Type, worst))
	if t.key.NullsFirst {
		return expr.Call(expr.Or, types.Boolean, condition, expr.Call(expr.IsNull, types.Boolean, column))
	}
	return condition
}

// A keySet is the values of one key on the build side of a join.
type keySet struct {
	values    *vector.Vector
	selective bool // they are likely to be only some of those that the probe side has
	ints      func() *hashtable.IntSet
}

func newKeySet(values *vector.Vector, selective bool) *keySet {
	return &keySet{values, selective, sync.OnceValue(func() *hashtable.IntSet { return hashtable.NewIntSet(values) })}
}

// renamed returns the hints for those of columns that are copies of the parallel sources, as hints for the sources.
func renamed(hints []hint, columns, sources []*expr.Expr) (passed []hint) {
	for _, h := range hints {
		at := slices.IndexFunc(columns[:len(sources)], func(column *expr.Expr) bool { return column.ID == h.column })
		if at >= 0 && sources[at].Kind == expr.KindColumn {
			h.column = sources[at].ID
			passed = append(passed, h)
		}
	}
	return passed
}

// narrow gives a scan fewer partitions or more filters, or a bound. It changes none of the slices that spec has.
func (h hint) narrow(spec *inputformat.Spec, env *inputformat.Env) {
	at := slices.IndexFunc(spec.Columns, func(c inputformat.Column) bool { return c.Ref.ID == h.column })
	if at < 0 || spec.Sample != (inputformat.Sample{}) {
		return
	}
	switch column := spec.Columns[at]; {
	case h.top != nil:
		env.Bounds = append(slices.Clip(env.Bounds), h.top.bound(column.Ref))
	case column.Origin == inputformat.FromPartition:
		if len(spec.Parts) > 0 {
			spec.Parts = h.keys.partitions(spec.Parts, column.Index)
		}
	case !h.keys.selective:
	case h.keys.ints() != nil:
		spec.Filters = slices.Concat(spec.Filters, conditions(column.Ref, h.keys.ints()))
	case h.keys.values.N <= listedKeys && comparesAsItSorts(column.Ref):
		args := []*expr.Expr{column.Ref}
		for i := range h.keys.values.N {
			args = append(args, expr.Constant(column.Ref.Type, h.keys.values.Value(i)))
		}
		spec.Filters = append(slices.Clip(spec.Filters), expr.Call(expr.In, types.Boolean, args...))
	}
}

// listedKeys is the most keys that go to a scan as a list, if they are no dense integers.
const listedKeys = 256

// partitions returns the parts whose value of the given key is in the set.
func (s *keySet) partitions(parts []inputformat.Part, key int) (kept []inputformat.Part) {
	values, numbers := vector.New(s.values.Type), make([]uint32, len(parts))
	for _, part := range parts {
		values.AppendValue(part.Values[key])
	}
	table := hashtable.New([]*types.Type{values.Type})
	table.Insert([]*vector.Vector{values}, numbers)
	finder, some := table.NewFinder(), vector.New(values.Type)
	var wanted vector.Bitmap
	var rows []uint32
	for first := 0; first < s.values.N; first += len(rows) {
		rows = vector.Sequence(rows, first, min(s.values.N-first, vector.BatchRows))
		some.Gather(s.values, rows)
		finder.Find([]*vector.Vector{some}, rows)
		for i, number := range rows {
			if number != hashtable.Absent && !some.Nulls.Has(i) {
				wanted.Add(int(number))
			}
		}
	}
	for i, part := range parts {
		if wanted.Has(int(numbers[i])) {
			kept = append(kept, part)
		}
	}
	return kept
}

// conditions returns the set's range, which a file's statistics can answer, and the test of membership.
func conditions(column *expr.Expr, set *hashtable.IntSet) []*expr.Expr {
	bound := func(operator string, x int64) *expr.Expr {
		return expr.Call(operator, types.Boolean, column, expr.Constant(column.Type, types.Value{Int: x}))
	}
	conditions := []*expr.Expr{bound(expr.GreaterEqual, set.Low), bound(expr.LessEqual, set.High)}
	if int64(set.Bits.Count()) <= set.High-set.Low {
		conditions = append(conditions, keyset.Contains(column, set.Low, set.Bits))
	}
	return conditions
}
