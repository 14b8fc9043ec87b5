package numeric

import (
	"math"
	"math/big"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

func bindWidthBucket(c *udf.Call) error {
	if err := c.Arity(4, 4); err != nil {
		return err
	}
	for i, arg := range c.Args {
		if !arg.Type.IsNumeric() && arg.Type.Kind != types.KindVoid {
			return c.Mismatch(i, "a number")
		}
	}
	t, err := c.Unify(0, 1, 2)
	if err != nil {
		return err
	}
	c.Cast(3, types.Int)
	c.Returns(types.Int)
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		x, from, to, n := args[0], args[1], args[2], args[3].Ints[i]
		direction := vector.Compare(to, i, from, i)
		switch {
		case n <= 0:
			c.Fail("the number of buckets must be above 0")
			return c.Failure()
		case direction == 0:
			c.Fail("the two bounds must differ")
			return c.Failure()
		case vector.Compare(x, i, from, i) == -direction:
			out.AppendInt(0)
		case vector.Compare(x, i, to, i) != -direction:
			out.AppendInt(types.Wrap(types.KindInt, n+1))
		case t.Kind == types.KindFloat:
			start := float32(from.Floats[i])
			share := float32(n) * (float32(x.Floats[i]) - start) / (float32(to.Floats[i]) - start)
			out.AppendInt(types.DoubleToInteger(types.KindInt, math.Floor(float64(share+1))))
		case t.Kind == types.KindDouble:
			share := float64(n) * (x.Floats[i] - from.Floats[i]) / (to.Floats[i] - from.Floats[i])
			out.AppendInt(types.DoubleToInteger(types.KindInt, math.Floor(share+1)))
		default:
			out.AppendInt(exactShare(n, x.Wide(i), from.Wide(i), to.Wide(i)) + 1)
		}
		return nil
	})
}

// exactShare returns n*(x-from)/(to-from), rounded toward zero.
func exactShare(n int64, x, from, to types.Int128) int64 {
	const roomy = 27 // digits that leave room for the product
	if from.Fits(roomy) && to.Fits(roomy) {
		share, _ := x.Sub(from).Mul(types.Widen(n)).QuoRem(to.Sub(from))
		return int64(share.Lo)
	}
	beyond := func(a types.Int128) *big.Int {
		high := new(big.Int).Sub(big.NewInt(a.Hi), big.NewInt(from.Hi))
		low := new(big.Int).Sub(new(big.Int).SetUint64(a.Lo), new(big.Int).SetUint64(from.Lo))
		return low.Add(low, high.Lsh(high, 64))
	}
	share := beyond(x)
	return share.Quo(share.Mul(share, big.NewInt(n)), beyond(to)).Int64()
}
