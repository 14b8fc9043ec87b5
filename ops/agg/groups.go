// Package agg holds groups of rows with the state of their aggregates, for one worker.
package agg

import (
	"hq/ops/hashtable"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A Spec says what to group by and what to compute. It is shared by all workers.
type Spec struct {
	env    *udf.Env
	keys   []*types.Type
	calls  []*expr.Expr
	states []*types.Type
	orders []udf.Order
}

// NewSpec checks the calls, which are of aggregate functions.
func NewSpec(env *udf.Env, keys []*types.Type, calls []*expr.Expr) (*Spec, error) {
	s := &Spec{env: env, keys: keys[:len(keys):len(keys)], calls: calls}
	for _, e := range calls {
		call, err := builtin.Bind(env, e)
		if err != nil {
			return nil, err
		}
		s.states, s.orders = append(s.states, call.StateType), append(s.orders, call.OrderMatters)
	}
	return s, nil
}

// WithKeys returns the spec for the same calls by keys of other types.
func (s *Spec) WithKeys(keys []*types.Type) *Spec {
	other := *s
	other.keys = keys[:len(keys):len(keys)]
	return &other
}

// Keys returns the number of key columns.
func (s *Spec) Keys() int { return len(s.keys) }

// KeyTypes returns their types.
func (s *Spec) KeyTypes() []*types.Type { return s.keys }

// Order returns how call c depends on the order of its rows.
func (s *Spec) Order(c int) udf.Order { return s.orders[c] }

// InputTypes returns the columns of rows for the given calls: the keys, then the arguments of each.
func (s *Spec) InputTypes(calls []int) []*types.Type {
	columns := s.keys
	for _, c := range calls {
		columns = append(columns, expr.Types(s.calls[c].Args)...)
	}
	return columns
}

// PartialTypes returns the columns of partial results: the keys, then a state for each call.
func (s *Spec) PartialTypes() []*types.Type { return append(s.keys, s.states...) }

// FinalTypes returns the columns of final results: the keys, then a value for each call.
func (s *Spec) FinalTypes() []*types.Type { return append(s.keys, expr.Types(s.calls)...) }

// Groups numbers groups from zero, in order of arrival. With no keys there is always exactly one.
type Groups struct {
	Rare bool // keys seldom repeat

	spec         *Spec
	table        *hashtable.Table // nil with no keys
	factories    []func() udf.Accumulator
	accumulators []udf.Accumulator
	numbers      []uint32
	totals       totals
}

// NewGroups returns groups that have seen no row.
func (s *Spec) NewGroups() (*Groups, error) {
	g := &Groups{spec: s, accumulators: make([]udf.Accumulator, len(s.calls))}
	if len(s.keys) > 0 {
		g.table = hashtable.New(s.keys)
	}
	for _, e := range s.calls {
		call, err := builtin.Bind(s.env, e)
		if err != nil {
			return nil, err
		}
		g.factories = append(g.factories, call.NewAccumulator)
	}
	g.Reset()
	return g, nil
}

// Reset forgets every row. An accumulator that has a Reset of its own keeps its memory.
func (g *Groups) Reset() {
	if g.table != nil {
		g.table.Reset()
	}
	for c, newAccumulator := range g.factories {
		if reusable, ok := g.accumulators[c].(interface{ Reset() }); ok {
			reusable.Reset()
		} else {
			g.accumulators[c] = newAccumulator()
		}
		g.accumulators[c].Grow(g.Len())
	}
}

// Len returns the number of groups.
func (g *Groups) Len() int {
	if g.table == nil {
		return 1
	}
	return g.table.Len()
}

// Size returns the bytes of memory held.
func (g *Groups) Size() (size int64) {
	if g.table != nil {
		size = g.table.Size()
	}
	for _, accumulator := range g.accumulators {
		size += accumulator.Size()
	}
	return size
}

// Keys sets the first columns of out to the keys of the groups. It borrows from g.
func (g *Groups) Keys(groups []uint32, out *vector.Batch) {
	out.Reset()
	if out.N = len(groups); g.table != nil {
		g.table.Keys(groups, out.Cols)
	}
}

// Returns counts the rows of the last batch that went to one of the first n groups.
func (g *Groups) Returns(n uint32) (rows int) {
	for _, number := range g.numbers {
		rows += int(udf.Truth(number < n))
	}
	return rows
}

// assign finds or makes the group of each row of b, whose first columns are the keys.
func (g *Groups) assign(b *vector.Batch) {
	g.numbers = vector.Resized(g.numbers, b.N)
	if g.table == nil {
		clear(g.numbers)
		return
	}
	before := g.Len()
	if g.Rare {
		g.table.InsertRare(b.Cols[:g.spec.Keys()], g.numbers)
	} else {
		g.table.Insert(b.Cols[:g.spec.Keys()], g.numbers)
	}
	if g.Len() > before {
		for _, accumulator := range g.accumulators {
			accumulator.Grow(g.Len())
		}
	}
}

// Update adds rows to the given calls. The columns of b are the keys, then the arguments of each of those calls.
func (g *Groups) Update(b *vector.Batch, calls []int) error {
	g.assign(b)
	g.totals.reset(g.numbers, g.Len())
	rest := b.Cols[g.spec.Keys():]
	for _, c := range calls {
		args := rest[:len(g.spec.calls[c].Args)]
		rest = rest[len(args):]
		if g.totals.update(g.accumulators[c], args) {
			continue
		}
		if err := g.accumulators[c].Update(g.numbers, args); err != nil {
			return err
		}
	}
	return nil
}

// Merge adds partial results.
func (g *Groups) Merge(partial *vector.Batch) error {
	g.assign(partial)
	for c, accumulator := range g.accumulators {
		if err := accumulator.Merge(g.numbers, partial.Cols[g.spec.Keys()+c]); err != nil {
			return err
		}
	}
	return nil
}

// Partial sets out to the partial results of the groups. It borrows from g.
func (g *Groups) Partial(groups []uint32, out *vector.Batch) error {
	return g.export(groups, out, udf.Accumulator.Partial)
}

// Final sets out to the final results of the groups. It borrows from g.
func (g *Groups) Final(groups []uint32, out *vector.Batch) error {
	return g.export(groups, out, udf.Accumulator.Final)
}

func (g *Groups) export(groups []uint32, out *vector.Batch, step func(udf.Accumulator, []uint32, *vector.Vector) error) error {
	g.Keys(groups, out)
	for c, accumulator := range g.accumulators {
		if err := step(accumulator, groups, out.Cols[g.spec.Keys()+c]); err != nil {
			return err
		}
	}
	return nil
}
