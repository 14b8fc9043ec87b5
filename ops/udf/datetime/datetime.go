// Package datetime holds the functions of dates, timestamps and time zones.
package datetime

import (
	"slices"

	"hq/ops/udf"
	"hq/vector/expr"
	"hq/vector/types"
	"hq/vector/types/datepattern"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return slices.Concat(partFuncs(), floorFuncs(), calendarFuncs(), patternFuncs(), zoneFuncs(), []*udf.Func{
		{Name: "current_date", Usage: "current_date", Doc: "The day on which the query started, in the session's zone.",
			Examples: udf.Examples("current_date = to_date(current_timestamp)", "true"),
			Bind: func(c *udf.Call) error {
				c.Instead = expr.Constant(types.Date, types.Value{Int: types.DateOf(now(c))})
				return c.Arity(0, 0)
			}},
		{Name: "current_timestamp", Usage: "current_timestamp", Doc: "When the query started, in the session's zone.",
			Examples: udf.Examples("current_timestamp = current_timestamp", "true"),
			Bind: func(c *udf.Call) error {
				c.Instead = expr.Constant(types.Timestamp, types.Value{Wide: now(c)})
				return c.Arity(0, 0)
			}},
	})
}

// now returns the start of the query on the session's clock.
func now(c *udf.Call) types.Int128 {
	return types.NewZone(c.Env.Zone).Wall(types.Time(c.Env.Now.Unix(), int64(c.Env.Now.Nanosecond())))
}

func thisYear(c *udf.Call) int {
	year, _, _ := types.Civil(types.DateOf(now(c)))
	return year
}

// A part is a number that a date, a time or an interval has.
type part struct {
	ofDates    func(dst, dates []int64)
	ofTime     func(t types.Int128) int
	ofMonths   func(months int64) int64
	ofDuration func(seconds int64) int64
	// readsNumbers says that Hive takes a number for its text, which is no date, where others refuse it.
	readsNumbers bool
}

func partFuncs() []*udf.Func {
	const sample = "('2021-08-09 10:11:12')"
	entry := func(name, doc, result string, p part, aliases ...string) *udf.Func {
		return &udf.Func{Name: name, Aliases: aliases, Usage: name + "(x)", Doc: doc, Examples: udf.Examples(name+sample, result), Bind: p.bind}
	}
	return []*udf.Func{
		entry("year", "The year of a date, or the years of an interval.", "2021", part{
			ofDates:  years,
			ofMonths: func(months int64) int64 { return months / 12 }}),
		entry("quarter", "The quarter of a date, from 1 to 4.", "3", part{
			ofDates: quarters}),
		entry("month", "The month of a date, or the months of an interval beyond its years.", "8", part{
			ofDates:  monthsOfYear,
			ofMonths: func(months int64) int64 { return months % 12 }}),
		entry("day", "The day of the month of a date, or the days of an interval.", "9", part{
			ofDates:    daysOfMonth,
			ofDuration: func(seconds int64) int64 { return seconds / types.SecondsPerDay }}, "dayofmonth"),
		entry("dayofweek", "The day of the week, from 1 for Sunday.", "2", part{
			ofDates: daysOfWeek, readsNumbers: true}),
		entry("weekofyear", "The number of the week under ISO 8601.", "32", part{
			ofDates: weeksOfYear, readsNumbers: true}),
		entry("hour", "The hour of a time or an interval.", "10", part{
			ofTime:     func(t types.Int128) int { hour, _, _ := types.Clock(t); return hour },
			ofDuration: func(seconds int64) int64 { return seconds / 3600 % 24 }}),
		entry("minute", "The minute of a time or an interval.", "11", part{
			ofTime:     func(t types.Int128) int { _, minute, _ := types.Clock(t); return minute },
			ofDuration: func(seconds int64) int64 { return seconds / 60 % 60 }}),
		entry("second", "The whole second of a time or an interval.", "12", part{
			ofTime:     func(t types.Int128) int { _, _, second := types.Clock(t); return second },
			ofDuration: func(seconds int64) int64 { return seconds % 60 }}),
	}
}

func years(dst, dates []int64) {
	for i, date := range dates {
		year, _, _ := types.Civil(date)
		dst[i] = int64(max(year, 1-year))
	}
}

func quarters(dst, dates []int64) {
	for i, date := range dates {
		_, month, _ := types.Civil(date)
		dst[i] = int64(month+2) / 3
	}
}

func monthsOfYear(dst, dates []int64) {
	for i, date := range dates {
		_, month, _ := types.Civil(date)
		dst[i] = int64(month)
	}
}

func daysOfMonth(dst, dates []int64) {
	for i, date := range dates {
		_, _, day := types.Civil(date)
		dst[i] = int64(day)
	}
}

func daysOfWeek(dst, dates []int64) {
	for i, date := range dates {
		dst[i] = int64(types.Weekday(date)%7 + 1)
	}
}

func weeksOfYear(dst, dates []int64) {
	for i, date := range dates {
		_, week := datepattern.ISOWeek(date)
		dst[i] = int64(week)
	}
}

func (p part) bind(c *udf.Call) error {
	if err := c.Signature(types.Int, nil); err != nil {
		return err
	}
	c.Total = true
	switch kind := c.Args[0].Type.Kind; {
	case kind == types.KindIntervalYearMonth && p.ofMonths != nil:
		return udf.Unary(c, func(months int64) (int64, bool) { return p.ofMonths(months), true })
	case kind == types.KindIntervalDayTime && p.ofDuration != nil:
		return udf.Unary(c, func(t types.Int128) (int64, bool) {
			return p.ofDuration(t.Hi + udf.Truth(t.Hi < 0 && t.Lo > 0)), true // whole seconds, toward zero
		})
	case c.Args[0].Type.IsNumeric() && p.readsNumbers:
		c.Cast(0, types.String)
	case p.ofTime != nil:
		return udf.BindUnary(nil, types.Timestamp, func(t types.Int128) (int64, bool) { return int64(p.ofTime(t)), true })(c)
	}
	return udf.BindUnaryLoop(nil, types.Date, p.ofDates)(c)
}

// firstOfMonths returns the first month of the year, quarter or month, given as 12, 3 or 1, that holds a month.
func firstOfMonths(month int, length uint8) int { return month - int(uint8(month-1)%length) }

// floorSeconds is small enough to be inlined, and so divides by a constant.
func floorSeconds(dst, times []types.Int128, length int64) {
	const monday = 4 * types.SecondsPerDay
	for i, t := range times {
		dst[i] = types.Int128{Hi: t.Hi - types.FloorMod(t.Hi-monday, length)}
	}
}

func floorMonths(dst, times []types.Int128, length uint8) {
	for i, t := range times {
		year, month, _ := types.Civil(types.DateOf(t))
		dst[i] = types.Midnight(types.Days(year, firstOfMonths(month, length), 1))
	}
}

func floorFuncs() []*udf.Func {
	entry := func(unit, result string, floor func(dst, times []types.Int128)) *udf.Func {
		return &udf.Func{Name: "floor_" + unit, Usage: "floor(t TO " + unit + ")", Doc: "The start of the " + unit + " that holds a timestamp.",
			Examples: udf.Examples("floor_"+unit+"(timestamp '2021-08-12 10:11:12.5')", result),
			Bind:     func(c *udf.Call) error { return bindFloor(c, floor) }}
	}
	return []*udf.Func{
		entry("year", "2021-01-01 00:00:00", func(dst, times []types.Int128) { floorMonths(dst, times, 12) }),
		entry("quarter", "2021-07-01 00:00:00", func(dst, times []types.Int128) { floorMonths(dst, times, 3) }),
		entry("month", "2021-08-01 00:00:00", func(dst, times []types.Int128) { floorMonths(dst, times, 1) }),
		entry("week", "2021-08-09 00:00:00", func(dst, times []types.Int128) { floorSeconds(dst, times, 7*types.SecondsPerDay) }),
		entry("day", "2021-08-12 00:00:00", func(dst, times []types.Int128) { floorSeconds(dst, times, types.SecondsPerDay) }),
		entry("hour", "2021-08-12 10:00:00", func(dst, times []types.Int128) { floorSeconds(dst, times, 3600) }),
		entry("minute", "2021-08-12 10:11:00", func(dst, times []types.Int128) { floorSeconds(dst, times, 60) }),
		entry("second", "2021-08-12 10:11:12", func(dst, times []types.Int128) { floorSeconds(dst, times, 1) }),
		{Name: "tumbling_window", Usage: "tumbling_window(t, interval[, origin])", Bind: bindTumblingWindow,
			Doc:      "The start of the window that holds t, among windows of equal length that start at origin, or at 1970.",
			Examples: udf.Examples("tumbling_window(timestamp '2021-08-12 10:11:12', interval '5' minute)", "2021-08-12 10:10:00")},
	}
}

func bindFloor(c *udf.Call, floor func(dst, times []types.Int128)) error {
	if len(c.Args) == 1 && c.Args[0].Type.Kind == types.KindTimestampLocal {
		zone, wall := types.NewZone(c.Env.Zone), make([]types.Int128, 1)
		c.Returns(types.TimestampLocal)
		return udf.Unary(c, func(t types.Int128) (types.Int128, bool) {
			wall[0] = zone.Wall(t)
			floor(wall, wall)
			return zone.Instant(wall[0]), true
		})
	}
	return udf.BindUnaryLoop(types.Timestamp, types.Timestamp, floor)(c)
}

func millis(t types.Int128) int64 { return t.Hi*1000 + int64(t.Lo/1e6) }

func bindTumblingWindow(c *udf.Call) error {
	c.Default(2, types.Timestamp, types.Value{})
	if err := c.Signature(types.Timestamp, types.Timestamp, types.IntervalDayTime, types.Timestamp); err != nil {
		return err
	}
	return udf.Ternary(c, func(t, length, origin types.Int128) (types.Int128, bool) {
		if millis(length) <= 0 {
			c.Fail("the window must last at least a millisecond")
			return t, false
		}
		start := millis(t) - types.FloorMod(millis(t)-millis(origin), millis(length))
		return types.Time(start/1000, start%1000*1e6), true
	})
}
