package operator

import (
	"bytes"
	"math"
	"strings"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/vector/expr"
	"hq/vector/types"
)

// The hidden functions that bring two operands to one type where no cast could without loss.
const (
	numberKey  = "$number_key"
	decimalKey = "$decimal_key"
)

func keyFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: numberKey, Hidden: true, Usage: numberKey + "(x)", Bind: bindNumberKey,
			Doc: "Orders a BIGINT or a string as a DOUBLE, but keeps every two integers apart."},
		{Name: decimalKey, Hidden: true, Usage: decimalKey + "(x)", Bind: bindDecimalKey,
			Doc: "Raises the scale of a decimal. One that overflows goes just beyond all others."},
	}
}

// alike returns a and b in one type, in which they compare as Hive compares them, but exactly.
func alike(c *udf.Call, a, b *expr.Expr) (x, y *expr.Expr, err error) {
	if a.Type.Equal(b.Type) {
		return a, b, nil
	}
	if fitted := fitConstant(b, a); fitted != nil {
		return a, fitted, nil
	}
	if fitted := fitConstant(a, b); fitted != nil {
		return fitted, b, nil
	}
	t := types.CommonForComparison(a.Type, b.Type)
	if t == nil {
		return nil, nil, c.Errorf("cannot compare %s with %s", a.Type, b.Type)
	}
	if t.IsNumeric() && (a.Type.IsDatetime() || b.Type.IsDatetime()) && conf.StrictTimestampConversion.Get(c.Env.Settings) {
		return nil, nil, c.Errorf("comparing %s with %s is prohibited (%s)", a.Type, b.Type, conf.StrictTimestampConversion.Name())
	}
	convert := func(e *expr.Expr) *expr.Expr { return e.To(t) }
	switch scale := max(a.Type.Scale, b.Type.Scale); {
	case t.Kind == types.KindDecimal && t.Scale < scale:
		convert = func(e *expr.Expr) *expr.Expr {
			return expr.Call(decimalKey, types.Decimal(types.MaxPrecision, scale), e)
		}
	case a.Type.IsText() && exceedsDouble(b), b.Type.IsText() && exceedsDouble(a):
		convert = func(e *expr.Expr) *expr.Expr { return expr.Call(numberKey, types.Decimal(types.MaxPrecision, 0), e) }
	}
	return c.Registry.Fold(convert(a)), c.Registry.Fold(convert(b)), nil
}

// exceedsDouble reports whether e may be an integer that shares its DOUBLE with another.
func exceedsDouble(e *expr.Expr) bool {
	return e.Type.Kind == types.KindBigInt && (!isConstant(e) || math.Abs(float64(e.Value.Int)) >= 1<<53)
}

// fitConstant returns e in the type of other if it is a constant that loses nothing by that, or else
// nil. The other side then needs no cast, and file statistics can serve it.
func fitConstant(e, other *expr.Expr) *expr.Expr {
	if !isConstant(e) || isConstant(other) {
		return nil
	}
	from, to, v := e.Type, other.Type, e.Value
	fits := false
	switch {
	case v.Null:
		fits = types.CommonForComparison(from, to) != nil && to.Kind != types.KindVoid
	case from.IsExact() && to.IsExact():
		v, fits = fitExact(v.Unscaled(from), from.Scale, to)
	case from.IsText() && to.IsInteger():
		x, isInteger := parseWhole([]byte(v.Str))
		v, fits = types.Value{Int: x}, isInteger && types.Wrap(to.Kind, x) == x
	case from.IsText() && to.IsText():
		if to.Kind == types.KindChar {
			v.Str = strings.TrimRight(v.Str, " ")
		}
		fits = len(types.FitText(to, []byte(v.Str))) == len(v.Str)
	case from.Kind == types.KindDouble && to.Kind == types.KindFloat:
		fits = float64(float32(v.Float)) == v.Float
	case from.Kind == types.KindTimestamp && to.Kind == types.KindDate:
		date := types.DateOf(v.Wide)
		v, fits = types.Value{Int: date}, types.Midnight(date) == v.Wide
	}
	if !fits {
		return nil
	}
	return expr.Constant(to, v)
}

func fitExact(a types.Int128, scale int, to *types.Type) (types.Value, bool) {
	x, fits := types.Rescale(a, scale, to.AsDecimal().Precision, to.Scale)
	if to.IsInteger() {
		narrow, ok := x.Narrow()
		fits = fits && ok && types.Wrap(to.Kind, narrow) == narrow
	}
	return types.DecimalValue(to, x), fits && types.CompareDecimals(a, scale, x, to.Scale) == 0
}

// parseWhole reads text that spells a BIGINT, with no fraction but zeros.
func parseWhole(b []byte) (int64, bool) {
	b = types.TrimControl(b)
	x, ok := types.ParseInt(b)
	for i := len(b) - 1; ok && i >= 0 && b[i] != '.'; i-- {
		if b[i] != '0' {
			return x, bytes.IndexByte(b[:i], '.') < 0
		}
	}
	return x, ok
}

func bindNumberKey(c *udf.Call) error {
	if err := c.Signature(types.Decimal(types.MaxPrecision, 0), nil); err != nil {
		return err
	}
	if !c.Args[0].Type.IsText() {
		if err := c.Convert(0, types.BigInt); err != nil {
			return err
		}
		return udf.Unary(c, func(x int64) (types.Int128, bool) { return integerKey(x), true })
	}
	return udf.Unary(c, func(b []byte) (types.Int128, bool) {
		if x, ok := parseWhole(b); ok {
			return integerKey(x), true
		}
		f, ok := types.ParseDouble(b)
		return doubleKey(f), ok
	})
}

// doubleKey orders doubles, and leaves room between neighbours for the integers that round to each.
func doubleKey(f float64) types.Int128 {
	const room = 2048
	rank := int64(math.Float64bits(math.Abs(f)))
	if f < 0 {
		rank = -rank
	}
	return types.Product(rank, room)
}

func integerKey(x int64) types.Int128 {
	f := float64(x)
	half := int64(f / 2) // f itself may be just beyond an int64
	excess := x - half - half
	if math.Abs(f) < 1<<53 {
		excess = 0
	}
	return doubleKey(f).Add(types.Widen(excess))
}

func bindDecimalKey(c *udf.Call) error {
	if c.Type == nil || len(c.Args) != 1 {
		return c.Errorf("only comparisons call it")
	}
	from, to := c.Args[0].Type.Scale, c.Type.Scale
	return udf.Unary(c, func(a types.Int128) (types.Int128, bool) {
		if x, fits := types.Rescale(a, from, types.MaxPrecision, to); fits {
			return x, true
		}
		return types.WidePow10(types.MaxPrecision).Mul(types.Widen(int64(a.Sign()))), true
	})
}
