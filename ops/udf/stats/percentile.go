package stats

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// fractions reads argument i, a constant fraction or an array of them, and sets the type of the result to suit.
func fractions(c *udf.Call, i int, endsAllowed bool) ([]float64, error) {
	t, elem := types.Double, c.Args[i].Type
	if elem.Kind == types.KindArray {
		t, elem = types.Array(t), elem.Elems[0]
	}
	if !types.Implicit(elem, types.Double) {
		return nil, c.Mismatch(i, "a number or an array of numbers")
	}
	c.Cast(i, t)
	c.Returns(t)
	value, err := c.RequireConstant(i)
	if err != nil {
		return nil, err
	}
	if t.Kind != types.KindArray || value.Null {
		value.Elems = []types.Value{value}
	}
	var all []float64
	for _, p := range value.Elems {
		if p.Null || !(0 < p.Float && p.Float < 1 || endsAllowed && (p.Float == 0 || p.Float == 1)) {
			return nil, c.Errorf("the percentile %s is not between 0 and 1", types.AppendValue(nil, types.Double, p))
		}
		all = append(all, p.Float)
	}
	return all, nil
}

// appendEach appends the result for the one fraction, or an array of those for each.
func appendEach(out *vector.Vector, fractions []float64, result func(p float64) float64) {
	if !out.Type.IsNested() {
		out.AppendFloat(result(fractions[0]))
		return
	}
	first := out.Kids[0].N
	for _, p := range fractions {
		out.Kids[0].AppendFloat(result(p))
	}
	out.EndList(first)
}

// A blend gives the value at a position that lies between two values, of which it is not the first.
type blend func(position, lower, upper float64) float64

func discrete(_, _, upper float64) float64 { return upper }

func interpolated(position, lower, upper float64) float64 {
	if lower == upper {
		return lower
	}
	return float64((math.Ceil(position)-position)*lower) + float64((position-math.Floor(position))*upper)
}

func bindPercentile(c *udf.Call) error {
	isInteger := func(t *types.Type) bool { return t.IsInteger() || c.Type != nil } // it is a DOUBLE once bound
	if err := cmp.Or(c.Arity(2, 2), c.Require("an integer", isInteger, 0)); err != nil {
		return err
	}
	return bindExact(c, 0, 1, false, interpolated)
}

// bindOrderedPercentile takes a value and a fraction or, from WITHIN GROUP, a fraction, a value,
// whether it ascends and whether NULLs come last.
func bindOrderedPercentile(between blend) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if len(c.Args) == 4 {
			ascends, _ := c.Constant(2)
			return bindExact(c, 1, 0, ascends.Int == 0, between)
		}
		if err := c.Arity(2, 2); err != nil {
			return err
		}
		return bindExact(c, 0, 1, false, between)
	}
}

func bindExact(c *udf.Call, value, fraction int, descending bool, between blend) error {
	ps, err := fractions(c, fraction, true)
	if err := cmp.Or(c.Require("numeric", (*types.Type).IsNumeric, value), err); err != nil {
		return err
	}
	c.Cast(value, types.Double)
	finish := func(d *distribution, group uint32, out *vector.Vector) {
		values, bins := d.waiting.of[group], []bin(nil)
		n := len(values)
		if len(d.binsOf(group)) > 0 || len(ps) > 8 || slices.ContainsFunc(values, math.IsNaN) {
			bins = d.allBins(group)
			n = int(totalWeight(bins))
		}
		// neighbours returns the values of a rank and of the same or the next.
		neighbours := func(low, high int) (float64, float64) {
			if bins != nil {
				return bins[binAt(bins, float64(low))].x, bins[binAt(bins, float64(high))].x
			}
			x := selectNth(values, low)
			if high == low {
				return x, x
			}
			return x, slices.Min(values[high:])
		}
		appendEach(out, ps, func(p float64) float64 {
			position := float64(n-1) * p
			low, high := int(position), int(math.Ceil(position))
			var lower, upper float64
			if descending {
				upper, lower = neighbours(n-1-high, n-1-low)
			} else {
				lower, upper = neighbours(low, high)
			}
			if low == high {
				return lower
			}
			return between(position, lower, upper)
		})
	}
	c.StateType = distributionState()
	c.NewAccumulator = func() udf.Accumulator {
		return &distribution{argument: value, foldAt: 1 << 23, finish: finish, input: vector.New(types.Double)}
	}
	return nil
}

// binAt returns the bin that holds the value of a rank, from zero.
func binAt(bins []bin, rank float64) (i int) {
	for ; rank >= bins[i].weight; i++ {
		rank -= bins[i].weight
	}
	return i
}

// selectNth returns the value of a rank among values, of which none is NaN, and moves the
// greater ones after that place.
func selectNth(values []float64, rank int) float64 {
	for tries := 2 * bits.Len(uint(len(values))); len(values) > 12 && tries > 0; tries-- {
		a, b, c := values[len(values)/4], values[len(values)/2], values[len(values)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(values, pivot)
		if rank < below {
			values = values[:below]
			continue
		}
		if below == 0 { // the pivot is the least, and perhaps common
			if below = partition(values, math.Nextafter(pivot, math.Inf(1))); rank < below || below == 0 {
				return pivot
			}
		}
		values, rank = values[below:], rank-below
	}
	slices.Sort(values)
	return values[rank]
}

// partition moves the values below pivot to the front, without a branch on them, and counts them.
func partition(values []float64, pivot float64) (below int) {
	for i, x := range values {
		values[i], values[below] = values[below], x
		below += int(udf.Truth(x < pivot))
	}
	return below
}

func bindApproximate(c *udf.Call) error {
	if err := c.Arity(2, 3); err != nil {
		return err
	}
	c.Default(2, types.Int, types.Value{Int: 10000})
	ps, fractionErr := fractions(c, 1, false)
	size, sizeErr := count(c, 2, 1)
	if err := cmp.Or(asDouble(c, 0), fractionErr, sizeErr); err != nil {
		return err
	}
	estimate := func(bins []bin, out *vector.Vector) {
		appendEach(out, ps, func(p float64) float64 { return quantile(bins, p) })
	}
	// Hive's histogram costs a pass over its bins for each value. It serves while that is cheap;
	// a larger one is matched as long as the distinct values fit it, and beyond that is bettered.
	const mostStreamed = 128
	if size <= mostStreamed {
		return accumulateHistograms(c, size, estimate)
	}
	finish := func(d *distribution, group uint32, out *vector.Vector) { estimate(d.allBins(group), out) }
	c.StateType = distributionState()
	c.NewAccumulator = func() udf.Accumulator {
		return &distribution{mostBins: 4 * size, foldAt: 1 << 18, finish: finish, input: vector.New(types.Double)}
	}
	return nil
}

// quantile is NumericHistogram's: it interpolates from the bin before the one that reaches p.
func quantile(bins []bin, p float64) float64 {
	total, before, i := totalWeight(bins), 0.0, 0
	for ; i < len(bins)-1 && (before+bins[i].weight)/total < p; i++ {
		before += bins[i].weight
	}
	if i == 0 {
		return bins[0].x
	}
	return bins[i-1].x + (float64(p*total)-before)*(bins[i].x-bins[i-1].x)/bins[i].weight
}
