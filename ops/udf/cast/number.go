package cast

import (
	"math"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// bindNumber converts among numbers and BOOLEAN.
func bindNumber(c *udf.Call, from, to *types.Type) error {
	switch {
	case from.IsFloating():
		return bindFromFloat(c, from, to)
	case to.Kind == types.KindBoolean:
		return udf.Unary(c, func(a types.Int128) (int64, bool) { return udf.Truth(!a.IsZero()), true })
	case to.Kind == types.KindDouble:
		return bindToDouble(c, from)
	case to.Kind == types.KindDecimal:
		return bindRescale(c, from, to)
	case from.Kind == types.KindDecimal && to.Kind == types.KindFloat:
		return udf.Unary(c, func(a types.Int128) (float64, bool) { return types.DecimalToFloat(a, from.Scale), true })
	case from.Kind == types.KindDecimal:
		return udf.Unary(c, func(a types.Int128) (int64, bool) {
			whole, _ := types.Truncate(a, from.Scale)
			x, fits := whole.Narrow()
			return x, fits && types.Wrap(to.Kind, x) == x
		})
	case to.Kind == types.KindFloat:
		return udf.Unary(c, func(x int64) (float64, bool) { return float64(float32(x)), true })
	}
	return udf.Unary(c, func(x int64) (int64, bool) { return types.Wrap(to.Kind, x), true })
}

func bindFromFloat(c *udf.Call, from, to *types.Type) error {
	switch {
	case to.Kind == types.KindBoolean:
		return udf.Unary(c, func(f float64) (int64, bool) { return udf.Truth(f != 0), true })
	case to.Kind == types.KindFloat:
		return udf.Unary(c, func(f float64) (float64, bool) { return float64(float32(f)), true })
	case to.IsInteger():
		return udf.Unary(c, func(f float64) (int64, bool) { return types.DoubleToInteger(to.Kind, f), true })
	}
	convert := types.DoubleToDecimal
	if from.Kind == types.KindFloat {
		convert = types.FloatToDecimal
	}
	c.Total = false
	return udf.Unary(c, func(f float64) (types.Int128, bool) { return convert(f, to.Precision, to.Scale) })
}

// withNarrowForm lets fast compute the batches whose values all fit int64s, for as long as it reports
// success. The call's kernel computes the others.
func withNarrowForm(c *udf.Call, fast func(values []int64, out *vector.Vector) bool) {
	var narrower udf.Narrower
	general := c.Kernel
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		if values, fits := narrower.Load(args[0]); !fits || !fast(values, out) {
			return general(args, n, out)
		}
		udf.AddNulls(&out.Nulls, args[0])
		return nil
	}
}

// magnitudeBound returns a number, at most twice too high, that no value exceeds in magnitude.
func magnitudeBound(values []int64) uint64 {
	var seen int64
	for _, x := range values {
		seen |= x ^ x>>63
	}
	return uint64(seen) + 1
}

func bindToDouble(c *udf.Call, from *types.Type) error {
	err := udf.Unary(c, func(a types.Int128) (float64, bool) { return types.DecimalToDouble(a, from.Scale), true })
	if from.Scale > types.NarrowPrecision {
		return err
	}
	unit := float64(types.Pow10[from.Scale])
	withNarrowForm(c, func(values []int64, out *vector.Vector) bool {
		out.Resize(len(values))
		for i, x := range values {
			out.Floats[i] = float64(x) / unit
		}
		return from.Scale == 0 || magnitudeBound(values) <= 1<<53 // so that only the division rounds
	})
	return err
}

func bindRescale(c *udf.Call, from, to *types.Type) error {
	err := udf.Unary(c, func(a types.Int128) (types.Int128, bool) { return types.Rescale(a, from.Scale, to.Precision, to.Scale) })
	up := to.Scale - from.Scale
	if up < 0 || up > types.NarrowPrecision {
		return err
	}
	factor, limit := types.Pow10[up], int64(math.MaxInt64)
	if to.Precision <= types.NarrowPrecision {
		limit = types.Pow10[to.Precision] - 1
	}
	withNarrowForm(c, func(values []int64, out *vector.Vector) bool {
		out.ResizeNarrow(len(values))
		for i, x := range values {
			out.Ints[i] = x * factor
		}
		return magnitudeBound(values) <= uint64(limit/factor)
	})
	return err
}
