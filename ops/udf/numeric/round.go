package numeric

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"hq/ops/udf"
	"hq/ops/udf/operator"
	"hq/vector/types"
)

// A mode says which way a number goes when it loses digits.
type mode uint8

const (
	halfUp mode = iota
	halfEven
	towardZero
	downward
	upward
)

func roundingFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "round", Usage: "round(x[, digits])", Bind: func(c *udf.Call) error { return bindRound(c, halfUp) },
			Doc:      "x with so many digits after the point, none by default. A half goes away from zero.",
			Examples: udf.Examples("round(2.5)", "3", "round(1.005D, 2)", "1.01", "round(1250, -2)", "1300", "round(1.0 / 3, 10)", "0.3333333333")},
		{Name: "bround", Usage: "bround(x[, digits])", Bind: func(c *udf.Call) error { return bindRound(c, halfEven) },
			Doc: "As round, but a half goes to the even neighbour.", Examples: udf.Examples("bround(2.5)", "2", "bround(8.35, 1)", "8.4")},
		{Name: "floor", Usage: "floor(x)", Bind: func(c *udf.Call) error { return bindWhole(c, downward, floors) },
			Doc: "The greatest whole number that is not above x.", Examples: udf.Examples("floor(-1.5)", "-2")},
		{Name: "ceil", Aliases: []string{"ceiling"}, Usage: "ceil(x)", Bind: func(c *udf.Call) error { return bindWhole(c, upward, ceilings) },
			Doc: "The least whole number that is not below x.", Examples: udf.Examples("ceil(1.2D)", "2")},
	}
}

// BindTruncate binds trunc(x[, digits]) on a number. The function also takes dates, so its entry is with those.
func BindTruncate(c *udf.Call) error { return bindRound(c, towardZero) }

// dropDigits divides a by 10 to the power of n, which is not negative.
func dropDigits(a types.Int128, n int, m mode) types.Int128 {
	if n > types.MaxPrecision { // only a mode that goes to the nearest, or to zero, drops so many
		return types.Int128{}
	}
	if x, narrow := a.Narrow(); narrow && m == halfUp && n <= types.NarrowPrecision {
		return types.Widen(types.DivideRounded(x, types.Pow10[n]))
	}
	whole, fraction := types.Truncate(a, n)
	var away bool
	switch rest := fraction.Abs(); m {
	case halfUp, halfEven:
		order := rest.Cmp(types.WidePow10(n).Sub(rest))
		away = order > 0 || order == 0 && (m == halfUp || whole.Lo&1 != 0)
	case downward:
		away = fraction.Sign() < 0
	case upward:
		away = fraction.Sign() > 0
	}
	if away {
		return whole.Add(types.Widen(int64(fraction.Sign())))
	}
	return whole
}

func floors(dst []int64, xs []float64) {
	for i, x := range xs {
		dst[i] = types.DoubleToBigInt(math.Floor(x))
	}
}

func ceilings(dst []int64, xs []float64) {
	for i, x := range xs {
		dst[i] = types.DoubleToBigInt(math.Ceil(x))
	}
}

func bindWhole(c *udf.Call, m mode, round func([]int64, []float64)) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	switch t := c.Args[0].Type; {
	case t.IsInteger(): // Hive goes through DOUBLE, and so spoils a long BIGINT
		c.Instead = c.Registry.Fold(c.Args[0].To(types.BigInt))
		return nil
	case t.Kind == types.KindDecimal:
		c.Returns(types.Decimal(min(t.Precision-t.Scale+1, types.MaxPrecision), 0))
		return udf.Unary(c, func(a types.Int128) (types.Int128, bool) { return dropDigits(a, t.Scale, m), true })
	}
	return udf.BindUnaryLoop(types.BigInt, types.Double, round)(c)
}

// mostDigits is beyond any count of digits that can matter.
const mostDigits = 400

func clampDigits(digits int64) int { return int(max(-mostDigits, min(digits, mostDigits))) }

func bindRound(c *udf.Call, m mode) error {
	c.Default(1, types.Int, types.Value{})
	if err := c.Optional(nil, 2, nil, types.BigInt); err != nil {
		return err
	}
	t := c.Args[0].Type
	switch {
	case t.Kind == types.KindVoid:
		c.Instead = c.Args[0]
		return nil
	case t.Kind == types.KindDecimal:
		return bindRoundDecimal(c, m)
	case t.IsInteger():
		c.Returns(t)
		return udf.Binary(c, func(x, digits int64) (int64, bool) {
			n := max(0, -clampDigits(digits))
			rounded := dropDigits(types.Widen(x), n, m).Mul(types.WidePow10(min(n, types.MaxPrecision)))
			return types.Wrap(t.Kind, int64(rounded.Lo)), true
		})
	case t.Kind == types.KindFloat:
		c.Returns(t)
		return udf.Binary(c, func(x float64, digits int64) (float64, bool) {
			return float64(float32(roundPrinted(x, clampDigits(digits), m))), true
		})
	case m == towardZero:
		return udf.BindBinary(types.Double, types.Double, nil, func(x float64, digits int64) (float64, bool) {
			return truncateExactly(x, clampDigits(digits)), true
		})(c)
	}
	return udf.BindBinary(types.Double, types.Double, nil, func(x float64, digits int64) (float64, bool) {
		return roundPrinted(x, clampDigits(digits), m), true
	})(c)
}

func bindRoundDecimal(c *udf.Call, m mode) error {
	c.Args[0] = operator.Unrounded(c.Args[0])
	from := c.Args[0].Type
	constant, isConstant := c.Constant(1)
	if !isConstant && m != towardZero {
		return c.Errorf("the digits of a DECIMAL must be a constant")
	}
	digits, whole := clampDigits(constant.Int), from.Precision-from.Scale
	if digits < from.Scale && m != towardZero {
		whole++
	}
	scale := max(0, min(digits, types.MaxPrecision))
	if !isConstant { // Hive would round the result to a whole number
		scale = from.Scale
	}
	c.Returns(types.Decimal(max(1, min(whole+scale, types.MaxPrecision)), scale))
	return udf.Binary(c, func(a types.Int128, digits int64) (types.Int128, bool) {
		kept := min(clampDigits(digits), from.Scale)
		return types.Rescale(dropDigits(a, from.Scale-kept, m), kept, c.Type.Precision, c.Type.Scale)
	})
}

// Round returns round(x, digits).
func Round(x float64, digits int) float64 { return roundPrinted(x, digits, halfUp) }

// roundPrinted rounds the digits that x prints as, as BigDecimal.valueOf sees it. There is no negative zero.
func roundPrinted(x float64, digits int, m mode) float64 {
	if 0 <= digits && digits <= types.NarrowPrecision && m != towardZero {
		// A half of so few digits is what the DOUBLE nearest to it prints as, so x can be compared with that.
		size, unit := math.Abs(x), float64(types.Pow10[digits])
		if size*unit < 1e13 {
			whole := int64(size * unit)
			half := (float64(whole) + 0.5) / unit
			whole += udf.Truth(size > half) | udf.Truth(size == half)&(udf.Truth(m == halfUp)|whole)
			return math.Copysign(float64(whole)/unit, x) + 0
		}
	}
	return roundDigits(x, digits, m)
}

// roundDigits is roundPrinted by way of the text.
func roundDigits(x float64, digits int, m mode) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	var buf [40]byte
	mantissa, exponentText, _ := bytes.Cut(strconv.AppendFloat(buf[:0], x, 'e', -1, 64), []byte("e"))
	const scale = 17 // holds every digit of the mantissa
	a, _ := types.ParseDecimal(mantissa, types.NarrowPrecision, scale)
	exponent, _ := types.ParseInt(exponentText)
	dropped := scale - int(exponent) - digits
	if dropped <= 0 && x != 0 {
		return x
	}
	text := types.AppendDecimal(buf[:0], dropDigits(a, max(dropped, 0), m), 0)
	rounded, _ := types.ParseDouble(types.AppendInt(append(text, 'e'), int64(-digits)))
	return rounded
}

// truncateExactly cuts the binary value of x, as GenericUDFTrunc does for a DOUBLE alone.
func truncateExactly(x float64, digits int) float64 {
	size, unit := math.Abs(x), math.Pow10(max(digits, -digits))
	var whole, excess float64
	if digits >= 0 {
		whole = math.Floor(size * unit)
		excess = math.FMA(size, unit, -whole)
	} else {
		whole = math.Floor(size / unit)
		excess = math.FMA(-whole, unit, size)
	}
	if excess < 0 {
		whole--
	}
	switch {
	case !(whole < 1<<63): // too little is cut to change it
		return x
	case whole >= 1<<53:
		exact, scale := new(big.Rat).SetFloat64(x), new(big.Rat)
		scale.SetString("1e" + strconv.Itoa(digits))
		exact.Mul(exact, scale)
		x, _ = exact.Quo(exact.SetInt(new(big.Int).Quo(exact.Num(), exact.Denom())), scale).Float64()
		return x
	case whole == 0:
		return 0
	case digits >= 0:
		return math.Copysign(whole/unit, x)
	}
	return math.Copysign(whole*unit, x)
}
