package cast

import (
	"hq/internal/conf"
	"hq/ops/udf"
	"hq/vector/types"
)

const nanoDigits = 9

func bindToDatetime(c *udf.Call, from, to *types.Type) error {
	zone := types.NewZone(c.Env.Zone)
	c.Total = true
	switch {
	case !from.IsDatetime():
		return bindNumberToTimestamp(c, from)
	case from.Kind == types.KindDate && to.Kind == types.KindTimestamp:
		return udf.Unary(c, func(date int64) (types.Int128, bool) { return types.Midnight(date), true })
	case from.Kind == types.KindDate:
		return udf.Unary(c, func(date int64) (types.Int128, bool) { return zone.Instant(types.Midnight(date)), true })
	case from.Kind == types.KindTimestamp && to.Kind == types.KindDate:
		return udf.Unary(c, func(t types.Int128) (int64, bool) { return types.DateOf(t), true })
	case from.Kind == types.KindTimestamp:
		return udf.Unary(c, func(t types.Int128) (types.Int128, bool) { return zone.Instant(t), true })
	case to.Kind == types.KindDate:
		return udf.Unary(c, func(t types.Int128) (int64, bool) { return types.DateOf(zone.Wall(t)), true })
	}
	return udf.Unary(c, func(t types.Int128) (types.Int128, bool) { return zone.Wall(t), true })
}

// bindNumberToTimestamp counts from 1970 in UTC: seconds for a fractional type, milliseconds for an integer.
func bindNumberToTimestamp(c *udf.Call, from *types.Type) error {
	if from.IsFloating() {
		return udf.Unary(c, func(f float64) (types.Int128, bool) {
			const scale = 20
			a, ok := types.DoubleToDecimal(f, types.MaxPrecision, scale)
			t, fits := secondsToTimestamp(a, scale)
			return t, ok && fits
		})
	}
	scale := from.Scale
	if from.Kind != types.KindDecimal && !conf.IntTimestampInSeconds.Get(c.Env.Settings) {
		scale = 3
	}
	return udf.Unary(c, func(a types.Int128) (types.Int128, bool) { return secondsToTimestamp(a, scale) })
}

func secondsToTimestamp(a types.Int128, scale int) (types.Int128, bool) {
	whole, fraction := types.Truncate(a, scale)
	fraction, _ = types.Truncate(fraction, max(0, scale-nanoDigits))
	seconds, fits := whole.Narrow()
	return types.Time(seconds, int64(fraction.Lo)*types.Pow10[max(0, nanoDigits-scale)]), fits && types.HoldsSeconds(seconds)
}

// bindFromTimestamp gives seconds from 1970. Hive reads the clock in the session's zone, but for a DECIMAL in UTC.
func bindFromTimestamp(c *udf.Call, to *types.Type) error {
	zone := types.NewZone(c.Env.Zone)
	seconds := func(t types.Int128) float64 { return float64(t.Hi) + float64(t.Lo)/types.NanosPerSecond }
	switch to.Kind {
	case types.KindBoolean:
		return udf.Unary(c, func(t types.Int128) (int64, bool) { return udf.Truth(!zone.Instant(t).IsZero()), true })
	case types.KindFloat:
		return udf.Unary(c, func(t types.Int128) (float64, bool) { return float64(float32(seconds(zone.Instant(t)))), true })
	case types.KindDouble:
		return udf.Unary(c, func(t types.Int128) (float64, bool) { return seconds(zone.Instant(t)), true })
	case types.KindDecimal:
		return udf.Unary(c, func(t types.Int128) (types.Int128, bool) {
			return types.DoubleToDecimal(seconds(t), to.Precision, to.Scale)
		})
	}
	return udf.Unary(c, func(t types.Int128) (int64, bool) {
		x := zone.Instant(t).Hi
		return x, types.Wrap(to.Kind, x) == x
	})
}
