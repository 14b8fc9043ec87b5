package stats

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// These aggregates are rank(x, ...) WITHIN GROUP (ORDER BY key, ...) and its kin. They take four
// arguments for each key: x, the key, whether it ascends, and whether NULLs come last.
const perKey = 4

// A keyOrder is 1 or -1 for the direction of the values, and likewise for NULLs coming first.
type keyOrder struct{ values, nulls int }

func rankOrder(c *udf.Call) ([]keyOrder, error) {
	if len(c.Args) == 0 || len(c.Args)%perKey != 0 {
		return nil, c.Errorf("requires one argument for each key of WITHIN GROUP")
	}
	var orders []keyOrder
	for i := 0; i < len(c.Args); i += perKey {
		if _, err := c.UnifyBy(types.CommonForComparison, i, i+1); err != nil {
			return nil, err
		}
		ascends, _ := c.Constant(i + 2)
		nullsLast, _ := c.Constant(i + 3)
		orders = append(orders, keyOrder{values: 2*int(ascends.Int) - 1, nulls: 1 - 2*int(nullsLast.Int)})
	}
	return orders, nil
}

// place returns -1, 0 or 1 as row i comes before, with or after the hypothetical row.
func place(orders []keyOrder, args []*vector.Vector, i int) int {
	for k, order := range orders {
		x, key := args[perKey*k], args[perKey*k+1]
		switch sign := vector.Compare(key, i, x, i); {
		case sign == 0:
		case key.IsNull(i) || x.IsNull(i):
			return sign * order.nulls
		default:
			return sign * order.values
		}
	}
	return 0
}

// ranks counts all rows, those before the hypothetical row, and those that tie with it.
type ranks struct{ n, before, peers float64 }

func (r *ranks) fields(all []*float64) []*float64 { return append(all, &r.n, &r.before, &r.peers) }

func (r *ranks) merge(other *ranks) {
	r.n, r.before, r.peers = r.n+other.n, r.before+other.before, r.peers+other.peers
}

func bindRank(t *types.Type, result func(*ranks) float64) func(*udf.Call) error {
	return func(c *udf.Call) error {
		orders, err := rankOrder(c)
		if err != nil {
			return err
		}
		c.Returns(t)
		update := func(states []ranks, groups []uint32, args []*vector.Vector) {
			for i, group := range groups {
				sign := place(orders, args, i)
				states[group].merge(&ranks{1, float64(udf.Truth(sign < 0)), float64(udf.Truth(sign == 0))})
			}
		}
		return summarize(c, func() func([]ranks, []uint32, []*vector.Vector) { return update },
			func(r *ranks) (float64, bool) { return result(r), true })
	}
}

// A denseRanker collects the distinct keys that come before the hypothetical row.
type denseRanker struct {
	*collector
	orders []keyOrder
	keys   *vector.Vector
}

func bindDenseRank(c *udf.Call) error {
	orders, err := rankOrder(c)
	if err != nil {
		return err
	}
	var fields []*types.Type
	for k := range orders {
		fields = append(fields, c.Args[perKey*k].Type)
	}
	key := udf.NumberedColumns("key", fields)
	c.Returns(types.BigInt)
	c.StateType = types.Array(key)
	c.NewAccumulator = func() udf.Accumulator {
		return &denseRanker{newSetCollector(key), orders, vector.New(key)}
	}
	return nil
}

func (a *denseRanker) Final(groups []uint32, out *vector.Vector) error {
	_, members := a.contents()
	for _, group := range groups {
		out.AppendInt(int64(1 + len(members[group])))
	}
	return nil
}

func (a *denseRanker) Update(groups []uint32, args []*vector.Vector) error {
	a.keys.Reset()
	for i := range groups {
		if place(a.orders, args, i) >= 0 {
			a.keys.AppendNull()
			continue
		}
		for k, kid := range a.keys.Kids {
			kid.AppendRow(args[perKey*k+1], i)
		}
		a.keys.EndStruct()
	}
	return a.collector.Update(groups, []*vector.Vector{a.keys})
}
