package operator

import (
	"math"

	"hq/ops/udf"
	"hq/vector/types"
)

func isTemporal(t *types.Type) bool { return t.IsDatetime() || t.IsInterval() }

// bindTemporalSum binds + or - on dates, timestamps and intervals (GenericUDFOPDTIPlus and GenericUDFOPDTIMinus).
func bindTemporalSum(c *udf.Call, subtract bool) error {
	sign, combine := int64(1), types.AddTimes
	if subtract {
		sign, combine = -1, types.SubtractTimes
	} else if c.Args[0].Type.IsInterval() && c.Args[1].Type.IsDatetime() {
		c.Args[0], c.Args[1] = c.Args[1], c.Args[0]
	}
	a, b := c.Args[0].Type, c.Args[1].Type
	isWall := func(t *types.Type) bool { return t.Kind == types.KindDate || t.Kind == types.KindTimestamp }
	c.Total = true
	switch {
	case a.Kind == types.KindDate && b.Kind == types.KindInt:
		c.Returns(a)
		return udf.Binary(c, func(date, days int64) (int64, bool) { return date + sign*days, true })
	case b.Kind == types.KindIntervalYearMonth && (isWall(a) || a.Kind == b.Kind):
		return bindMonthSum(c, sign)
	case a.Kind == types.KindIntervalDayTime && b.Kind == a.Kind:
		c.Returns(a)
	case isWall(a) && b.Kind == types.KindIntervalDayTime:
		c.Cast(0, types.Timestamp)
		c.Returns(types.Timestamp)
	case isWall(a) && isWall(b) && subtract:
		c.Cast(0, types.Timestamp)
		c.Cast(1, types.Timestamp)
		c.Returns(types.IntervalDayTime)
	default:
		return operandError(c)
	}
	return udf.Binary(c, func(a, b types.Int128) (types.Int128, bool) { return combine(a, b), true })
}

func bindMonthSum(c *udf.Call, sign int64) error {
	c.Returns(c.Args[0].Type)
	switch c.Type.Kind {
	case types.KindDate:
		return udf.Binary(c, func(date, months int64) (int64, bool) { return types.AddMonths(date, sign*months), true })
	case types.KindTimestamp:
		return udf.Binary(c, func(t types.Int128, months int64) (types.Int128, bool) {
			date := types.DateOf(t)
			t.Hi += (types.AddMonths(date, sign*months) - date) * types.SecondsPerDay
			return t, true
		})
	}
	return udf.Binary(c, func(a, b int64) (int64, bool) { return fitInt(a + sign*b) })
}

func fitInt(x int64) (int64, bool) { return x, math.MinInt32 <= x && x <= math.MaxInt32 }

// bindIntervalProduct binds an interval of one unit times an INT, which is what INTERVAL (n) DAY means.
func bindIntervalProduct(c *udf.Call) error {
	if err := c.Signature(nil, nil, types.Int); err != nil {
		return err
	}
	if !c.Args[0].Type.IsInterval() {
		return c.Mismatch(0, "an interval")
	}
	c.Returns(c.Args[0].Type)
	if c.Type.Kind == types.KindIntervalYearMonth {
		return udf.Binary(c, func(months, n int64) (int64, bool) { return fitInt(months * n) })
	}
	return udf.Binary(c, func(t types.Int128, n int64) (types.Int128, bool) {
		seconds, fits := types.Product(t.Hi, n).Narrow()
		return types.Time(seconds, int64(t.Lo)*n), fits && types.HoldsSeconds(seconds)
	})
}
