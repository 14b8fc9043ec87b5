package orc

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// The conversions of this file are those of ConvertTreeReaderFactory, which differ from CAST.

const nanoDigits = 9

// chooseCast returns the type in which to decode a stored one, and the way from there to the table's,
// which is nil if they are the same.
func chooseCast(from, to *types.Type) (natural *types.Type, cast func(dst, src *vector.Vector), ok bool) {
	isTime := func(t *types.Type) bool { return t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampLocal }
	switch {
	case from.IsNested() || to.IsNested() || from.Kind == types.KindVoid:
		return nil, nil, false
	case from.Kind == types.KindBinary && to.IsText():
		return from, castToText, true
	case columnar.HoldsAsIs(from, to), isTime(from) && isTime(to), from.Kind == types.KindDecimal && to.Kind == types.KindDecimal:
		return to, nil, true
	case isTime(from):
		from = types.Timestamp
	case from.IsText():
		from = types.String
	}
	isNumber := from.IsNumeric() || from.Kind == types.KindBoolean
	switch {
	case to.IsText():
		cast = castToText
	case from.IsText() && (to.IsNumeric() || to.IsDatetime() || to.Kind == types.KindBoolean):
		cast = castFromText
	case from.IsDatetime() && to.IsDatetime() && to.Kind != types.KindTimestampLocal:
		cast = columnar.CastDatetime
	case isNumber && to.Kind == types.KindTimestamp:
		cast = castToTimestamp
	case (isNumber || isTime(from)) && (to.IsNumeric() || to.Kind == types.KindBoolean):
		cast = castToNumber
	}
	return from, cast, cast != nil
}

func castToText(dst, src *vector.Vector) {
	columnar.EachValue(dst, src, func(i int) {
		start := len(dst.Data)
		switch src.Type.Kind {
		case types.KindBoolean:
			dst.Data = append(dst.Data, [...]string{"FALSE", "TRUE"}[src.Ints[i]]...)
		case types.KindFloat:
			dst.Data = types.AppendDouble(dst.Data, src.Floats[i])
		case types.KindDecimal:
			x, scale := types.TrimZeros(src.Wide(i), src.Type.Scale)
			dst.Data = types.AppendDecimal(dst.Data, x, scale)
		case types.KindBinary:
			dst.Data = fmt.Appendf(dst.Data, "% x", src.Bytes(i))
		default:
			dst.Data = types.AppendValue(dst.Data, src.Type, src.Value(i))
		}
		dst.Data = dst.Data[:start+len(types.FitText(dst.Type, dst.Data[start:]))]
		dst.EndBytes(start)
	})
}

func castFromText(dst, src *vector.Vector) {
	to := dst.Type
	columnar.EachValue(dst, src, func(i int) {
		text := src.Bytes(i)
		if to.IsInteger() || to.Kind == types.KindBoolean {
			x, err := strconv.ParseInt(string(text), 10, 64)
			appendInteger(dst, x, err == nil)
		} else if value, ok := types.ParseValue(to, string(text)); ok && (to.Kind != types.KindTimestamp || bytes.ContainsRune(text, ':')) {
			dst.AppendValue(value)
		} else {
			dst.AppendNull()
		}
	})
}

// appendInteger appends x to integers or booleans, or NULL if it is not ok or does not fit.
func appendInteger(dst *vector.Vector, x int64, ok bool) {
	switch kind := dst.Type.Kind; {
	case ok && kind == types.KindBoolean:
		dst.AppendInt(int64(types.Widen(x).Abs().Sign()))
	case ok && types.Wrap(kind, x) == x:
		dst.AppendInt(x)
	default:
		dst.AppendNull()
	}
}

// exactOf returns a boolean, an exact number or the seconds of a timestamp as a decimal.
func exactOf(v *vector.Vector, i int) (x types.Int128, scale int) {
	if v.Type.Kind == types.KindTimestamp {
		return types.Product(v.Wides[i].Hi, types.NanosPerSecond).Add(types.Widen(int64(v.Wides[i].Lo))), nanoDigits
	}
	return v.Wide(i), v.Type.Scale
}

func castToNumber(dst, src *vector.Vector) {
	to := dst.Type
	columnar.EachValue(dst, src, func(i int) {
		if src.Type.IsFloating() {
			appendFloating(dst, src.Floats[i])
			return
		}
		switch x, scale := exactOf(src, i); {
		case to.Kind == types.KindDecimal:
			x, ok := types.Rescale(x, scale, to.Precision, to.Scale)
			columnar.AppendWide(dst, x, ok)
		case to.Kind == types.KindDouble:
			dst.AppendFloat(types.DecimalToDouble(x, scale))
		case to.Kind == types.KindFloat:
			dst.AppendFloat(types.DecimalToFloat(x, scale))
		case src.Type.Kind == types.KindTimestamp:
			appendInteger(dst, src.Wides[i].Hi, true)
		case to.Kind == types.KindBoolean:
			appendInteger(dst, int64(x.Sign()), true)
		default:
			whole, _ := types.Truncate(x, scale)
			narrow, ok := whole.Narrow()
			appendInteger(dst, narrow, ok)
		}
	})
}

func appendFloating(dst *vector.Vector, f float64) {
	switch to := dst.Type; to.Kind {
	case types.KindDecimal:
		x, ok := types.DoubleToDecimal(f, to.Precision, to.Scale)
		columnar.AppendWide(dst, x, ok)
	case types.KindFloat:
		dst.AppendFloat(float64(float32(f)))
	default:
		appendInteger(dst, int64(f), f >= math.MinInt64 && f < math.MaxInt64)
	}
}

// castToTimestamp takes numbers for seconds, and keeps only the milliseconds of a floating one.
func castToTimestamp(dst, src *vector.Vector) {
	columnar.EachValue(dst, src, func(i int) {
		var x types.Int128
		scale, ok := 3, true
		if src.Type.IsFloating() {
			x, ok = types.DoubleToDecimal(src.Floats[i], types.MaxPrecision, scale)
		} else {
			x, scale = exactOf(src, i)
		}
		x, fits := types.Rescale(x, scale, types.NarrowPrecision+nanoDigits, nanoDigits)
		whole, fraction := types.Truncate(x, nanoDigits)
		t := types.Time(int64(whole.Lo), int64(fraction.Lo))
		columnar.AppendWide(dst, t, ok && fits && types.HoldsSeconds(t.Hi))
	})
}
