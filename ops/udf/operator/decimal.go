package operator

import (
	"strings"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A decimalOperation is one of package types' operations on two decimals.
type decimalOperation func(a types.Int128, aScale int, b types.Int128, bScale int, t *types.Type) (types.Int128, bool)

// bindDecimalRows binds an operation on 128 bits, row by row.
func bindDecimalRows(c *udf.Call, operate decimalOperation) error {
	aScale, bScale, t := c.Args[0].Type.Scale, c.Args[1].Type.Scale, c.Type
	return udf.Binary(c, func(a, b types.Int128) (types.Int128, bool) { return operate(a, aScale, b, bScale, t) })
}

func bindDecimalSum(c *udf.Call, subtract bool) error {
	scale := max(c.Args[0].Type.Scale, c.Args[1].Type.Scale)
	for i, arg := range c.Args {
		// A constant is scaled here, once.
		t := asDecimal(arg)
		if precision := wholeDigits(t) + scale; isConstant(arg) && t.Scale < scale && precision <= types.MaxPrecision {
			c.Cast(i, types.Decimal(precision, scale))
		}
	}
	narrow := &narrowDecimals{operate: kernel.AddInts, scale: scale}
	wide := types.AddDecimals
	if subtract {
		narrow.operate = kernel.SubtractInts
		wide = func(a types.Int128, aScale int, b types.Int128, bScale int, t *types.Type) (types.Int128, bool) {
			return types.AddDecimals(a, aScale, b.Neg(), bScale, t)
		}
	}
	for i, arg := range c.Args {
		narrow.operands[i].shift = scale - arg.Type.Scale
	}
	return narrow.bind(c, wide)
}

func bindDecimalProduct(c *udf.Call) error {
	narrow := &narrowDecimals{operate: kernel.MultiplyInts, scale: c.Args[0].Type.Scale + c.Args[1].Type.Scale}
	return narrow.bind(c, types.MultiplyDecimals)
}

// narrowDecimals computes a batch in int64s, which serves as long as no value overflows them.
// Hive's precision rules leave room for any such result.
type narrowDecimals struct {
	operands [2]narrowOperand
	operate  intKernel
	scale    int // of what operate gives
}

func (d *narrowDecimals) bind(c *udf.Call, wide decimalOperation) error {
	if err := bindDecimalRows(c, wide); err != nil {
		return err
	}
	widened, dropped := c.Kernel, d.scale-c.Type.Scale
	if max(dropped, d.operands[0].shift, d.operands[1].shift) > types.NarrowPrecision || dropped < 0 {
		return nil
	}
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, aFits := d.operands[0].load(args[0])
		b, bFits := d.operands[1].load(args[1])
		out.ResizeNarrow(n)
		if !aFits || !bFits || !d.operate(out.Ints, a, b) {
			return widened(args, n, out)
		}
		if dropped > 0 {
			for i, x := range out.Ints {
				out.Ints[i] = types.DivideRounded(x, types.Pow10[dropped])
			}
		}
		udf.AddNulls(&out.Nulls, args...)
		return nil
	}
	return nil
}

// A narrowOperand loads an operand as int64s, times 10 to the power of shift.
type narrowOperand struct {
	shift           int
	narrower        udf.Narrower
	factors, scaled []int64
}

func (o *narrowOperand) load(v *vector.Vector) ([]int64, bool) {
	values, fits := o.narrower.Load(v)
	if !fits || o.shift == 0 {
		return values, fits
	}
	for len(o.factors) < v.N {
		o.factors = append(o.factors, types.Pow10[o.shift])
	}
	o.scaled = vector.Resized(o.scaled, v.N)
	return o.scaled, kernel.MultiplyInts(o.scaled, values, o.factors)
}

// constantQuotient folds a decimal constant divided by an integer constant, and is nil for any other call.
// Hive computes it to the digits that the divisor's type calls for, gives it the narrower type that the
// divisor's digits call for, and rounds only when it is stored or printed: 1.0/3 prints as 0.333333, but
// 1.0/3*3 as 1.000000. The constant's name keeps the longer digits for [Unrounded].
func constantQuotient(c *udf.Call) *expr.Expr {
	a, b := c.Args[0], c.Args[1]
	if !isConstant(a) || !isConstant(b) || !b.Type.IsInteger() || a.Value.Null || b.Value.Null {
		return nil
	}
	long := quotientType(a.Type, b.Type.AsDecimal())
	digits, ok := types.DivideDecimals(a.Value.Unscaled(a.Type), a.Type.Scale, types.Widen(b.Value.Int), 0, long)
	rounded, fits := types.Rescale(digits, long.Scale, c.Type.Precision, c.Type.Scale)
	if !ok || !fits || long.Scale <= c.Type.Scale {
		return nil
	}
	quotient := expr.Constant(c.Type, types.DecimalValue(c.Type, rounded))
	quotient.Name = string(types.AppendDecimal(nil, digits, long.Scale))
	return quotient
}

// Unrounded returns e with all the digits that arithmetic and casts see in it.
func Unrounded(e *expr.Expr) *expr.Expr {
	_, fraction, found := strings.Cut(e.Name, ".")
	if !isConstant(e) || e.Type.Kind != types.KindDecimal || !found || len(fraction) <= e.Type.Scale {
		return e
	}
	t := types.Decimal(min(wholeDigits(e.Type)+len(fraction), types.MaxPrecision), len(fraction))
	if value, ok := types.ParseValue(t, e.Name); ok {
		return expr.Constant(t, value)
	}
	return e
}
