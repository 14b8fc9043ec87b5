package analyze

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/vector/expr"
	"hq/vector/types"
)

func integerLiteral(at parse.At, n int64) *parse.Literal {
	return &parse.Literal{At: at, Kind: parse.IntegerLiteral, Text: strconv.FormatInt(n, 10)}
}

func (a *analyzer) literal(e *parse.Literal) (*expr.Expr, error) {
	switch e.Kind {
	case parse.BooleanLiteral:
		return expr.Bool(e.Text == "true"), nil
	case parse.StringLiteral:
		return algebra.Text(e.Text), nil
	case parse.IntegerLiteral:
		n, err := strconv.ParseInt(e.Text, 10, 64)
		switch {
		case err != nil:
			return a.decimalLiteral(e)
		case n > math.MaxInt32:
			return algebra.Integer(types.BigInt, n), nil
		}
		return algebra.Integer(types.Int, n), nil
	case parse.TinyIntLiteral:
		return sizedInteger(e, types.TinyInt, 8)
	case parse.SmallIntLiteral:
		return sizedInteger(e, types.SmallInt, 16)
	case parse.BigIntLiteral:
		return sizedInteger(e, types.BigInt, 64)
	case parse.DecimalLiteral:
		return a.decimalLiteral(e)
	case parse.DoubleLiteral:
		return a.parsed(e, types.Double, e.Text)
	case parse.BinaryLiteral:
		return expr.Constant(types.Binary, types.Value{Str: e.Text}), nil
	case parse.DateLiteral:
		return a.parsed(e, types.Date, e.Text)
	case parse.TimestampLiteral:
		return a.parsed(e, types.Timestamp, e.Text)
	case parse.TimestampTZLiteral:
		return a.parsed(e, types.TimestampLocal, e.Text)
	}
	return algebra.Null(types.Void), nil
}

// parsed returns text as a constant of a type, or an error where a cast would give NULL.
func (a *analyzer) parsed(at parse.Node, t *types.Type, text string) (*expr.Expr, error) {
	constant := builtin.FoldCall(a.Call, algebra.Text(text).To(t))
	if !algebra.IsConstant(constant) || constant.Value.Null {
		return nil, errorAt(at, "Unable to convert the literal '%s' to %s", text, t)
	}
	return constant, nil
}

func sizedInteger(e *parse.Literal, t *types.Type, bits int) (*expr.Expr, error) {
	n, err := strconv.ParseInt(e.Text, 10, bits)
	if err != nil {
		return nil, errorAt(e, "Invalid numerical constant '%s': it does not fit %s", e.Text, t)
	}
	return algebra.Integer(t, n), nil
}

// decimalLiteral gives a number the narrowest DECIMAL that holds it. Trailing zeros do not count, a
// long fraction is rounded, and a whole part of over 38 digits makes it a DOUBLE.
func (a *analyzer) decimalLiteral(e *parse.Literal) (*expr.Expr, error) {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(e.Text), "e")
	exponent, _ := strconv.ParseInt(exponentText, 10, 32) // zero if there is none, and clamped if huge
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	wholeDigits := len(digits) - len(fraction) + int(exponent)
	scale := max(len(strings.TrimRight(digits, "0"))-wholeDigits, 0)
	wholeDigits = max(wholeDigits, 0)
	switch {
	case digits == "":
		return expr.Constant(types.Decimal(1, 0), types.Value{}), nil
	case wholeDigits > types.MaxPrecision:
		return a.parsed(e, types.Double, e.Text)
	}
	scale = min(scale, types.MaxPrecision-wholeDigits)
	return a.parsed(e, types.Decimal(wholeDigits+scale, scale), e.Text)
}

// intervalUnits holds one of each unit, as text.
var intervalUnits = map[string]string{
	"year": "1-0", "month": "0-1", "day": "1 0:0:0", "hour": "0 1:0:0", "minute": "0 0:1:0", "second": "0 0:0:1",
}

func (b *binder) interval(e *parse.Interval) (*expr.Expr, error) {
	value, err := b.bind(e.Value)
	if err != nil {
		return nil, err
	}
	t := types.IntervalDayTime
	if strings.HasSuffix(e.Unit, "month") || e.Unit == "year" {
		t = types.IntervalYearMonth
	}
	unit, counted := intervalUnits[e.Unit]
	known := algebra.IsConstant(value) && !value.Value.Null
	text := builtin.FoldCall(b.Call, value.To(types.String)).Value.Str
	switch {
	case !value.Type.IsText() && !value.Type.IsNumeric() && value.Type.Kind != types.KindVoid:
		return nil, errorAt(e, "An INTERVAL is made from a number or a string, not from %s", value.Type)
	case !counted && known:
		return b.parsed(e, t, text)
	case !counted:
		value, err = builtin.Cast(b.Call, value, t)
		return value, fault.Locate(e.Pos, err)
	case known && e.Unit == "second":
		return secondsInterval(e, text)
	case known:
		if _, err := strconv.ParseInt(text, 10, 32); err != nil {
			return nil, errorAt(e, "Error parsing interval '%s': expected a whole number of %ss", text, e.Unit)
		}
	}
	one, err := b.parsed(e, t, unit)
	if err != nil {
		return nil, err
	}
	return b.resolve(e, "internal_interval", one, builtin.FoldCall(b.Call, value.To(types.Int)))
}

// secondsInterval reads a count of seconds, which alone among the units may have a fraction.
func secondsInterval(at parse.Node, text string) (*expr.Expr, error) {
	if _, err := strconv.ParseFloat(text, 32); err == nil && !strings.ContainsAny(text, "eEpPxX") {
		if seconds, ok := new(big.Rat).SetString(text); ok {
			billion := big.NewInt(1e9)
			nanos := new(big.Int).Quo(new(big.Int).Mul(seconds.Num(), billion), seconds.Denom())
			if whole, fraction := new(big.Int).DivMod(nanos, billion, new(big.Int)); whole.IsInt64() {
				return expr.Constant(types.IntervalDayTime, types.Value{Wide: types.Int128{Hi: whole.Int64(), Lo: fraction.Uint64()}}), nil
			}
		}
	}
	return nil, errorAt(at, "Error parsing interval '%s': expected a number of seconds", text)
}
