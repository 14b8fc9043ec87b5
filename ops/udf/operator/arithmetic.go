package operator

import (
	"math"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

func arithmeticFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "+", Usage: "a + b", Bind: bindSum(false),
			Doc:      "Sum of numbers, or of a date or timestamp and an interval. Integers wrap on overflow; a DECIMAL becomes NULL.",
			Examples: udf.Examples("7 + 2", "9", "127Y + 1Y", "-128", "date '2020-01-31' + interval '1' month", "2020-02-29")},
		{Name: "-", Usage: "a - b", Bind: bindSum(true),
			Doc:      "Difference of numbers, of two dates or timestamps, or of one and an interval.",
			Examples: udf.Examples("7 - 2.5", "4.5", "date '2020-03-01' - date '2020-02-01'", "29 00:00:00.000000000")},
		{Name: "*", Usage: "a * b", Bind: bindProduct, Doc: "Product.", Examples: udf.Examples("1.1 * 2.2", "2.42")},
		{Name: "/", Usage: "a / b", Bind: bindQuotient,
			Doc:      "Quotient: a DECIMAL if one operand is and the other is exact, otherwise a DOUBLE. NULL if b is zero.",
			Examples: udf.Examples("7 / 2", "3.5", "2.0 / 3", "0.666667", "1.0 / 3 * 3", "1.000000", "1 / 0", "NULL")},
		{Name: "%", Aliases: []string{"mod"}, Usage: "a % b", Bind: bindRemainder,
			Doc: "Remainder, with the sign of a. NULL if b is zero.", Examples: udf.Examples("-7 % 3", "-1", "mod(7.5, 2)", "1.5")},
		{Name: "pmod", Usage: "pmod(a, b)", Bind: bindPositiveRemainder,
			Doc: "Remainder, with the sign of b. NULL if b is zero.", Examples: udf.Examples("pmod(-7, 3)", "2")},
		{Name: "div", Usage: "a DIV b", Doc: "Quotient of integers, rounded toward zero. The query fails if b is zero.",
			Examples: udf.Examples("-7 DIV 2", "-3"), Bind: bindIntegerQuotient},
		{Name: "negative", Usage: "negative(a)", Bind: bindNegative, Doc: "The same as -a.", Examples: udf.Examples("negative(2.5)", "-2.5")},
		{Name: "positive", Usage: "positive(a)", Bind: bindPositive, Doc: "The same as +a.", Examples: udf.Examples("positive(-2)", "-2")},
		{Name: "internal_interval", Usage: "INTERVAL (n) unit", Doc: "An interval of n years, months, days, hours, minutes or seconds.",
			Examples: udf.Examples("INTERVAL (1 + 1) DAY", "2 00:00:00.000000000"), Bind: bindIntervalProduct},
	}
}

// A precisionRule gives the type of an operation on decimals of two types.
type precisionRule func(a, b *types.Type) *types.Type

func wholeDigits(t *types.Type) int { return t.Precision - t.Scale }

// asDecimal returns the DECIMAL type that an exact operand has beside a decimal. An integer literal
// has only its own digits, whereas a constant that was computed, and so has a name, has its type's.
func asDecimal(e *expr.Expr) *types.Type {
	if isConstant(e) && e.Name == "" && e.Type.IsInteger() && !e.Value.Null {
		return digitsOf(e)
	}
	return e.Type.AsDecimal()
}

func digitsOf(integer *expr.Expr) *types.Type {
	return types.Decimal(types.Widen(integer.Value.Int).Digits(), 0)
}

// numericOperands sets the type of an operation on two numbers (GenericUDFBaseNumeric). It casts them to
// that type unless it is a DECIMAL, whose kernels take each exact operand as it is.
func numericOperands(c *udf.Call, rule precisionRule) error {
	if err := c.Arity(2, 2); err != nil {
		return err
	}
	a, b := asNumber(c.Args[0].Type), asNumber(c.Args[1].Type)
	if a == nil || b == nil {
		return operandError(c)
	}
	t := types.Common(a, b)
	switch {
	case t.Kind == types.KindDecimal && a.IsExact() && b.IsExact():
		c.Returns(rule(asDecimal(c.Args[0]), asDecimal(c.Args[1])))
		c.Args[0], c.Args[1] = Unrounded(c.Args[0]), Unrounded(c.Args[1])
	case t.Kind == types.KindDecimal:
		t = types.Double
		fallthrough
	default:
		c.Returns(t)
		c.Cast(0, c.Type)
		c.Cast(1, c.Type)
	}
	c.Total = true
	return nil
}

// asNumber returns the type that an operand has in arithmetic, or nil.
func asNumber(t *types.Type) *types.Type {
	switch {
	case t.IsText():
		return types.Double
	case t.IsNumeric() || t.Kind == types.KindVoid:
		return t
	}
	return nil
}

func bindSum(subtract bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if len(c.Args) == 2 && (isTemporal(c.Args[0].Type) || isTemporal(c.Args[1].Type)) {
			return bindTemporalSum(c, subtract)
		}
		err := numericOperands(c, func(a, b *types.Type) *types.Type {
			scale := max(a.Scale, b.Scale)
			return types.BoundedDecimal(max(wholeDigits(a), wholeDigits(b))+scale+1, scale)
		})
		switch {
		case err != nil:
			return err
		case c.Type.Kind == types.KindDecimal:
			return bindDecimalSum(c, subtract)
		case subtract:
			return bindVectorized(c, kernel.SubtractInts, kernel.SubtractFloats)
		}
		return bindVectorized(c, kernel.AddInts, kernel.AddFloats)
	}
}

func bindProduct(c *udf.Call) error {
	err := numericOperands(c, func(a, b *types.Type) *types.Type {
		return types.BoundedDecimal(a.Precision+b.Precision+1, a.Scale+b.Scale)
	})
	switch {
	case err != nil:
		return err
	case c.Type.Kind == types.KindDecimal:
		return bindDecimalProduct(c)
	}
	return bindVectorized(c, kernel.MultiplyInts, kernel.MultiplyFloats)
}

// An intKernel is one of package kernel's operations on integers.
type intKernel func(dst, a, b []int64) (exact bool)

// bindVectorized binds an operation on two integers or floats of the call's type.
func bindVectorized(c *udf.Call, ints intKernel, floats func(dst, a, b []float64)) error {
	var leftInts, rightInts udf.Column[int64]
	var leftFloats, rightFloats udf.Column[float64]
	kind := c.Type.Kind
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		if c.Type.IsFloating() {
			floats(out.Floats, leftFloats.Flat(args[0]), rightFloats.Flat(args[1]))
		} else {
			ints(out.Ints, leftInts.Flat(args[0]), rightInts.Flat(args[1]))
		}
		switch kind {
		case types.KindFloat:
			for i, x := range out.Floats {
				out.Floats[i] = float64(float32(x))
			}
		case types.KindTinyInt, types.KindSmallInt, types.KindInt:
			unused := types.UnusedBits(kind)
			for i, x := range out.Ints {
				out.Ints[i] = x << unused >> unused
			}
		}
		return nil
	}
	return nil
}

func quotientType(a, b *types.Type) *types.Type {
	scale := max(6, a.Scale+b.Precision+1)
	return types.BoundedDecimal(wholeDigits(a)+b.Scale+scale, scale)
}

func bindQuotient(c *udf.Call) error {
	if len(c.Args) == 2 {
		a, b := c.Args[0].Type, c.Args[1].Type
		if !a.IsExact() || !b.IsExact() || a.IsInteger() && b.IsInteger() {
			c.Returns(types.Double)
		}
	}
	err := numericOperands(c, quotientType)
	switch {
	case err != nil:
		return err
	case c.Type.Kind == types.KindDecimal:
		c.Total, c.Instead = false, constantQuotient(c)
		return bindDecimalRows(c, types.DivideDecimals)
	}
	var left, right udf.Column[float64]
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		a, b := left.Flat(args[0]), right.Flat(args[1])
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		for i := range out.Floats {
			if out.Floats[i] = a[i] / b[i]; b[i] == 0 {
				out.Nulls.Add(i)
			}
		}
		return nil
	}
	return nil
}

func bindIntegerQuotient(c *udf.Call) error {
	return udf.BindBinary(types.BigInt, types.BigInt, types.BigInt, func(a, b int64) (int64, bool) {
		if b == 0 {
			c.Fail("division by zero")
			return 0, false
		}
		return a / b, true
	})(c)
}

func bindRemainder(c *udf.Call) error {
	err := numericOperands(c, func(a, b *types.Type) *types.Type {
		scale := max(a.Scale, b.Scale)
		return types.BoundedDecimal(min(wholeDigits(a), wholeDigits(b))+scale, scale)
	})
	switch {
	case err != nil:
		return err
	case c.Type.Kind == types.KindDecimal:
		return bindDecimalRows(c, types.RemainderOfDecimals)
	case c.Type.IsFloating():
		return udf.Binary(c, func(a, b float64) (float64, bool) { return remainder(a, b), b != 0 })
	}
	return udf.Binary(c, func(a, b int64) (int64, bool) {
		if b == 0 {
			return 0, false
		}
		return a % b, true
	})
}

// remainder is math.Mod, which is slow, with a short cut for a quotient that a float64 holds.
func remainder(a, b float64) float64 {
	x, y := math.Abs(a), math.Abs(b)
	if quotient := math.Floor(x / y); quotient < 1<<52 {
		if rest := math.FMA(-quotient, y, x); 0 <= rest && rest < y {
			return math.Copysign(rest, a)
		}
	}
	return math.Mod(a, b)
}

// bindPositiveRemainder computes (a%b + b) % b. Hive's sum may wrap, and then gives a wrong remainder; this one does not.
func bindPositiveRemainder(c *udf.Call) error {
	err := numericOperands(c, func(a, b *types.Type) *types.Type {
		scale := max(a.Scale, b.Scale)
		return types.Decimal(min(types.MaxPrecision, max(wholeDigits(a), wholeDigits(b))+scale), scale)
	})
	switch {
	case err != nil:
		return err
	case c.Type.Kind == types.KindDecimal:
		return bindDecimalRows(c, func(a types.Int128, aScale int, b types.Int128, bScale int, t *types.Type) (types.Int128, bool) {
			rest, ok := types.RemainderOfDecimals(a, aScale, b, bScale, t)
			if !ok || rest.Sign() != -b.Sign() {
				return rest, ok
			}
			return types.AddDecimals(rest, t.Scale, b, bScale, t)
		})
	case c.Type.Kind == types.KindFloat:
		return udf.Binary(c, func(a, b float64) (float64, bool) { return remainder(float64(float32(remainder(a, b)+b)), b), b != 0 })
	case c.Type.Kind == types.KindDouble:
		return udf.Binary(c, func(a, b float64) (float64, bool) { return remainder(remainder(a, b)+b, b), b != 0 })
	}
	return udf.Binary(c, func(a, b int64) (int64, bool) {
		if b == 0 {
			return 0, false
		}
		if a %= b; a != 0 && a^b < 0 {
			a += b
		}
		return a, true
	})
}

func signedOperand(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	t := c.Args[0].Type
	if !t.IsInterval() {
		t = asNumber(t)
	}
	if t == nil {
		return c.Mismatch(0, "a number or an interval")
	}
	c.Cast(0, t)
	c.Returns(t)
	return nil
}

func bindPositive(c *udf.Call) error {
	err := signedOperand(c)
	if err == nil {
		c.Instead = c.Args[0]
	}
	return err
}

func bindNegative(c *udf.Call) error {
	if err := signedOperand(c); err != nil {
		return err
	}
	c.Total = true
	switch t := c.Type; {
	case t.IsFloating():
		return udf.Unary(c, func(x float64) (float64, bool) { return -x, true })
	case t.IsInteger():
		return udf.Unary(c, func(x int64) (int64, bool) { return types.Wrap(t.Kind, -x), true })
	case t.Kind == types.KindIntervalDayTime:
		return udf.Unary(c, func(x types.Int128) (types.Int128, bool) { return types.SubtractTimes(types.Int128{}, x), true })
	}
	return udf.Unary(c, func(x types.Int128) (types.Int128, bool) { return x.Neg(), true })
}

func bitFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "&", Usage: "a & b", Doc: "Bitwise AND of integers.", Examples: udf.Examples("5 & 3", "1"),
			Bind: bindBitwise(func(a, b int64) (int64, bool) { return a & b, true })},
		{Name: "|", Usage: "a | b", Doc: "Bitwise OR of integers.", Examples: udf.Examples("5 | 3", "7"),
			Bind: bindBitwise(func(a, b int64) (int64, bool) { return a | b, true })},
		{Name: "^", Usage: "a ^ b", Doc: "Bitwise exclusive OR of integers.", Examples: udf.Examples("5 ^ 3", "6"),
			Bind: bindBitwise(func(a, b int64) (int64, bool) { return a ^ b, true })},
		{Name: "~", Usage: "~a", Doc: "Bitwise NOT of an integer.", Examples: udf.Examples("~5", "-6"),
			Bind: func(c *udf.Call) error {
				if err := integerOperands(c, 1); err != nil {
					return err
				}
				return udf.Unary(c, func(a int64) (int64, bool) { return ^a, true })
			}},
	}
}

func bindBitwise(f func(a, b int64) (int64, bool)) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := integerOperands(c, 2); err != nil {
			return err
		}
		return udf.Binary(c, f)
	}
}

// integerOperands gives the call, and its n operands, the type of the widest.
func integerOperands(c *udf.Call, n int) error {
	widest := types.TinyInt
	for _, arg := range c.Args {
		if arg.Type.IsInteger() && arg.Type.Kind > widest.Kind {
			widest = arg.Type
		}
	}
	c.Total = true
	return c.Signature(widest, []*types.Type{widest, widest}[:n]...)
}
