package totals

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

func stateOf(sum *types.Type) *types.Type {
	return types.Struct([]string{"sum", "count"}, []*types.Type{sum, types.BigInt})
}

// resizeStates gives out n rows of stateOf, and returns its fields.
func resizeStates(out *vector.Vector, n int) (sums, counts *vector.Vector) {
	out.Resize(n)
	out.Kids[0].Resize(n)
	out.Kids[1].Resize(n)
	return out.Kids[0], out.Kids[1]
}

// An exactSum is a sum of integers or unscaled decimals. Once it has overflowed, the top bit of count is set.
type exactSum struct {
	sum   types.Int128
	count int64
}

const overflowed = -1 << 63

func (s *exactSum) add(x types.Int128, count int64) {
	sum := s.sum.Add(x)
	lost := (sum.Hi^s.sum.Hi)&(sum.Hi^x.Hi) | s.count | count
	s.sum, s.count = sum, (s.count+count)&^overflowed|lost&overflowed
}

// An exactResult sets row i of out from a sum that has rows, or reports false for NULL.
type exactResult func(s exactSum, out *vector.Vector, i int) bool

// setDecimal sets row i of a flat vector of any precision.
func setDecimal(out *vector.Vector, i int, x types.Int128) {
	if len(out.Wides) > 0 {
		out.Wides[i] = x
	} else {
		out.Ints[i] = int64(x.Lo)
	}
}

// exactSums is the accumulator of sum and avg for integers and decimals.
type exactSums struct {
	sums   []exactSum
	result exactResult
	ints   udf.Column[int64]
	wides  udf.Column[types.Int128]
	nulls  vector.Bitmap
}

func sumExactly(c *udf.Call, result exactResult) {
	c.StateType = stateOf(types.Decimal(types.MaxPrecision, 0))
	c.NewAccumulator = func() udf.Accumulator { return &exactSums{result: result} }
}

func (a *exactSums) Grow(n int)  { a.sums = grown(a.sums, n) }
func (a *exactSums) Reset()      { a.sums = emptied(a.sums) }
func (a *exactSums) Size() int64 { return int64(24 * cap(a.sums)) }

func (a *exactSums) Update(groups []uint32, args []*vector.Vector) error {
	v := args[0]
	a.nulls = a.nulls[:0]
	udf.AddNulls(&a.nulls, v)
	if v.Enc != vector.Narrow && v.Type.Layout() == types.LayoutWide {
		for i, x := range a.wides.Flat(v) {
			if !a.nulls.Has(i) {
				a.sums[groups[i]].add(x, 1)
			}
		}
		return nil
	}
	// An int64 cannot carry a sum over the edge unless it is already far beyond 38 digits.
	sums, nulls := a.sums, a.nulls
	for i, x := range a.ints.Flat(v)[:len(groups)] {
		if !nulls.Has(i) {
			s := &sums[groups[i]]
			s.sum = s.sum.Add(types.Widen(x))
			s.count++
		}
	}
	return nil
}

// AddSums adds rows that hold no NULL to the first groups.
func (a *exactSums) AddSums(counts, sums []int64) {
	for g, sum := range sums {
		a.sums[g].add(types.Widen(sum), counts[g])
	}
}

func (a *exactSums) Merge(groups []uint32, states *vector.Vector) error {
	for i, g := range groups {
		a.sums[g].add(states.Kids[0].Wides[i], states.Kids[1].Ints[i])
	}
	return nil
}

func (a *exactSums) Partial(groups []uint32, out *vector.Vector) error {
	sums, counts := resizeStates(out, len(groups))
	for i, g := range groups {
		sums.Wides[i], counts.Ints[i] = a.sums[g].sum, a.sums[g].count
	}
	return nil
}

func (a *exactSums) Final(groups []uint32, out *vector.Vector) error {
	out.Resize(len(groups))
	for i, g := range groups {
		if s := a.sums[g]; s.count <= 0 || !a.result(s, out, i) {
			out.Nulls.Add(i)
		}
	}
	return nil
}

type floatSum struct {
	sum   float64
	count int64
}

// floatSums is the accumulator of sum and avg for doubles. It adds from first row to last, as Hive does.
type floatSums struct {
	sums   []floatSum
	result func(floatSum) float64
	floats udf.Column[float64]
	nulls  vector.Bitmap
}

func sumFloats(c *udf.Call, result func(floatSum) float64) {
	c.Returns(types.Double)
	c.StateType, c.OrderMatters = stateOf(types.Double), udf.OrderRounds
	c.NewAccumulator = func() udf.Accumulator { return &floatSums{result: result} }
}

func (a *floatSums) Grow(n int)  { a.sums = grown(a.sums, n) }
func (a *floatSums) Reset()      { a.sums = emptied(a.sums) }
func (a *floatSums) Size() int64 { return int64(16 * cap(a.sums)) }

func (a *floatSums) Update(groups []uint32, args []*vector.Vector) error {
	a.nulls = a.nulls[:0]
	udf.AddNulls(&a.nulls, args[0])
	sums, nulls := a.sums, a.nulls
	for i, x := range a.floats.Flat(args[0])[:len(groups)] {
		if !nulls.Has(i) {
			s := &sums[groups[i]]
			s.sum += x
			s.count++
		}
	}
	return nil
}

func (a *floatSums) Merge(groups []uint32, states *vector.Vector) error {
	for i, g := range groups {
		a.sums[g].sum += states.Kids[0].Floats[i]
		a.sums[g].count += states.Kids[1].Ints[i]
	}
	return nil
}

func (a *floatSums) Partial(groups []uint32, out *vector.Vector) error {
	sums, counts := resizeStates(out, len(groups))
	for i, g := range groups {
		sums.Floats[i], counts.Ints[i] = a.sums[g].sum, a.sums[g].count
	}
	return nil
}

func (a *floatSums) Final(groups []uint32, out *vector.Vector) error {
	for _, g := range groups {
		if s := a.sums[g]; s.count > 0 {
			out.AppendFloat(a.result(s))
		} else {
			out.AppendNull()
		}
	}
	return nil
}
