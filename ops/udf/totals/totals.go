// Package totals holds the everyday aggregates: count, sum, avg, min and max.
package totals

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{
			Name: "count", Kind: udf.Aggregate, Usage: "count(*), count([DISTINCT] x, ...)", Bind: bindCount,
			Doc:      "The number of rows, or of those in which no argument is NULL.",
			Examples: []udf.Example{{Call: "count(*)", Result: "1"}, {Call: "count(NULL)", Result: "0"}},
		},
		{
			Name: "sum", Kind: udf.Aggregate, Usage: "sum(x)", Bind: bindSum,
			Doc:      "The sum. That of integers is a BIGINT, and wraps; that of decimals has ten more digits, and is NULL beyond them.",
			Examples: []udf.Example{{Call: "sum(2)", Result: "2"}, {Call: "sum('1.5')", Result: "1.5"}},
		},
		{
			Name: "avg", Kind: udf.Aggregate, Usage: "avg(x)", Bind: bindAverage,
			Doc:      "The mean: a DOUBLE, or for decimals a DECIMAL with four more places.",
			Examples: []udf.Example{{Call: "avg(2)", Result: "2.0"}, {Call: "avg(CAST(1.5 AS decimal(3,1)))", Result: "1.50000"}},
		},
		{
			Name: "min", Kind: udf.Aggregate, Usage: "min(x)", Bind: bindExtreme(-1),
			Doc: "The least value.", Examples: []udf.Example{{Call: "min('a')", Result: "a"}},
		},
		{
			Name: "max", Kind: udf.Aggregate, Usage: "max(x)", Bind: bindExtreme(1),
			Doc: "The greatest value.", Examples: []udf.Example{{Call: "max(7)", Result: "7"}},
		},
	}
}

func bindCount(c *udf.Call) error {
	c.Returns(types.BigInt)
	c.StateType, c.NewAccumulator = types.BigInt, func() udf.Accumulator { return new(counts) }
	return nil
}

// summand checks the argument of sum or avg, makes a DOUBLE of all but integers and decimals, and returns its type.
func summand(c *udf.Call) (*types.Type, error) {
	if err := c.Arity(1, 1); err != nil {
		return nil, err
	}
	switch t := c.Args[0].Type; {
	case t.IsInteger() || t.Kind == types.KindDecimal:
		return t, nil
	case t.IsFloating() || t.IsText() || t.Kind == types.KindTimestamp || t.Kind == types.KindVoid:
		c.Cast(0, types.Double)
		return types.Double, nil
	}
	return nil, c.Mismatch(0, "numeric or a string")
}

func bindSum(c *udf.Call) error {
	t, err := summand(c)
	switch {
	case err != nil:
		return err
	case t.IsFloating():
		sumFloats(c, func(s floatSum) float64 { return s.sum })
	case t.IsInteger():
		c.Returns(types.BigInt)
		sumExactly(c, func(s exactSum, out *vector.Vector, i int) bool {
			out.Ints[i] = int64(s.sum.Lo)
			return true
		})
	default:
		c.Returns(types.Decimal(min(t.Precision+10, types.MaxPrecision), t.Scale))
		sumExactly(c, func(s exactSum, out *vector.Vector, i int) bool {
			setDecimal(out, i, s.sum)
			return s.sum.Fits(c.Type.Precision)
		})
	}
	return nil
}

func bindAverage(c *udf.Call) error {
	t, err := summand(c)
	switch {
	case err != nil:
		return err
	case t.IsFloating():
		sumFloats(c, func(s floatSum) float64 { return s.sum / float64(s.count) })
	case t.IsInteger():
		c.Returns(types.Double)
		sumExactly(c, func(s exactSum, out *vector.Vector, i int) bool {
			out.Floats[i] = types.DecimalToDouble(s.sum, 0) / float64(s.count)
			return true
		})
	default:
		whole := t.Precision - t.Scale
		scale := min(t.Scale+4, types.MaxPrecision-whole)
		c.Returns(types.Decimal(whole+scale, scale))
		sumExactly(c, func(s exactSum, out *vector.Vector, i int) bool {
			if !s.sum.Fits(types.MaxPrecision) {
				return false
			}
			mean, ok := types.DivideDecimals(s.sum, t.Scale, types.Widen(s.count), 0, c.Type)
			setDecimal(out, i, mean)
			return ok
		})
	}
	return nil
}

// emptied returns s with no elements, and fit for grown.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// grown returns s, which is zero beyond its length, with n elements.
func grown[T any](s []T, n int) []T { return mem.Grow(s, n-len(s))[:max(n, len(s))] }
