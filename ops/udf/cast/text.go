package cast

import (
	"time"

	"hq/ops/udf"
	"hq/vector/types"
)

func bindToText(c *udf.Call, from, to *types.Type) error {
	switch from.Kind {
	case types.KindBoolean:
		return spell(c, func(dst []byte, x int64) []byte { return append(dst, [2]string{"FALSE", "TRUE"}[x&1]...) })
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return spell(c, types.AppendInt)
	case types.KindFloat:
		return spell(c, types.AppendFloat)
	case types.KindDouble:
		return spell(c, types.AppendDouble)
	case types.KindDecimal:
		return spell(c, func(dst []byte, a types.Int128) []byte { return types.AppendDecimal(dst, a, from.Scale) })
	case types.KindDate:
		return spell(c, types.AppendDate)
	case types.KindTimestamp:
		return spell(c, types.AppendTimestamp)
	case types.KindTimestampLocal:
		zone := types.NewZone(c.Env.Zone)
		return spell(c, func(dst []byte, t types.Int128) []byte { return types.AppendInstant(dst, t, zone) })
	case types.KindIntervalYearMonth:
		return spell(c, types.AppendYearMonth)
	case types.KindIntervalDayTime:
		return spell(c, types.AppendDayTime)
	}
	if to.Kind == types.KindBinary { // from CHAR, which keeps its padding only here
		return spell(c, func(dst, b []byte) []byte { return types.AppendChar(dst, b, from.Length) })
	}
	return spell(c, func(dst, b []byte) []byte { return append(dst, b...) })
}

// spell binds a formatter, whose text is cut to fit the call's type.
func spell[A udf.Value](c *udf.Call, format func(dst []byte, a A) []byte) error {
	if c.Type.Length == 0 {
		return udf.UnaryText(c, func(dst []byte, a A) ([]byte, bool) { return format(dst, a), true })
	}
	return udf.UnaryText(c, func(dst []byte, a A) ([]byte, bool) {
		whole := format(dst, a)
		return whole[:len(dst)+len(types.FitText(c.Type, whole[len(dst):]))], true
	})
}

func bindFromText(c *udf.Call, to *types.Type) error {
	switch to.Kind {
	case types.KindBoolean:
		return udf.Unary(c, func(b []byte) (int64, bool) { return udf.Truth(types.TextIsTrue(b)), true })
	case types.KindFloat:
		return udf.Unary(c, types.ParseFloat)
	case types.KindDouble:
		return udf.Unary(c, types.ParseDouble)
	case types.KindDecimal:
		return udf.Unary(c, func(b []byte) (types.Int128, bool) { return types.ParseDecimal(b, to.Precision, to.Scale) })
	case types.KindDate:
		return udf.Unary(c, func(b []byte) (int64, bool) {
			if date, ok := types.ParseDate(b); ok {
				return date, true
			}
			t, ok := parseTimestamp(c, b)
			return types.DateOf(t), ok
		})
	case types.KindTimestamp:
		return udf.Unary(c, func(b []byte) (types.Int128, bool) { return parseTimestamp(c, b) })
	case types.KindTimestampLocal:
		zone := types.NewZone(c.Env.Zone)
		return udf.Unary(c, func(b []byte) (types.Int128, bool) { return types.ParseInstant(b, zone) })
	case types.KindIntervalYearMonth:
		return udf.Unary(c, types.ParseYearMonth)
	case types.KindIntervalDayTime:
		return udf.Unary(c, types.ParseDayTime)
	}
	return udf.Unary(c, func(b []byte) (int64, bool) {
		if x, ok := types.ParseInteger(to.Kind, b); ok {
			return x, true
		}
		return types.ParseInteger(to.Kind, types.TrimControl(b))
	})
}

// parseTimestamp also takes a bare time of day, which Hive puts on today's date.
func parseTimestamp(c *udf.Call, b []byte) (types.Int128, bool) {
	t, ok := types.CastTimestamp(b)
	if b = types.TrimControl(b); ok || len(b) < 5 || b[2] != ':' {
		return t, ok
	}
	today := c.Env.Now.In(types.NewZone(c.Env.Zone).Location).Format(time.DateOnly + "T")
	return types.ParseTimestamp(append([]byte(today), b...))
}
