package datetime

import (
	"bytes"
	"time"

	"hq/ops/udf"
	"hq/ops/udf/numeric"
	"hq/vector/types"
	"hq/vector/types/datepattern"
)

func calendarFuncs() []*udf.Func {
	shift := func(sign int64) func(*udf.Call) error {
		return udf.BindBinary(types.Date, types.Date, types.Int, func(date, days int64) (int64, bool) {
			return types.Wrap(types.KindInt, date+sign*days), true
		})
	}
	return []*udf.Func{
		{Name: "to_date", Usage: "to_date(x)", Doc: "The date of a timestamp or a string.",
			Examples: udf.Examples("to_date('2021-08-09 10:11:12')", "2021-08-09"), Bind: bindToDate},
		{Name: "date_add", Usage: "date_add(date, days)", Doc: "The date so many days later.",
			Examples: udf.Examples("date_add('2020-02-28', 1)", "2020-02-29"), Bind: shift(1)},
		{Name: "date_sub", Usage: "date_sub(date, days)", Doc: "The date so many days earlier.",
			Examples: udf.Examples("date_sub('2020-03-01', 1)", "2020-02-29"), Bind: shift(-1)},
		{Name: "datediff", Usage: "datediff(end, start)", Doc: "The days from one date to another. Times of day do not count.",
			Examples: udf.Examples("datediff('2020-03-01', '2020-02-01')", "29"),
			Bind: udf.BindBinary(types.Int, types.Date, types.Date, func(end, start int64) (int64, bool) {
				return types.Wrap(types.KindInt, end-start), true
			})},
		{Name: "add_months", Usage: "add_months(date, months[, pattern])", Bind: bindAddMonths,
			Doc:      "The date so many months later, as a string. The last day of a month gives the last day of the other.",
			Examples: udf.Examples("add_months('2021-02-28', 1)", "2021-03-31")},
		{Name: "months_between", Usage: "months_between(end, start[, rounded])", Bind: bindMonthsBetween,
			Doc:      "The months from one time to another, to 8 digits. A fraction counts 31 days to a month.",
			Examples: udf.Examples("months_between('2020-03-01', '2020-01-20')", "1.38709677")},
		{Name: "last_day", Usage: "last_day(date)", Doc: "The last day of the month, as a string.",
			Examples: udf.Examples("last_day('2000-02-01')", "2000-02-29"),
			Bind: udf.BindUnaryText(types.String, types.Date, func(dst []byte, date int64) ([]byte, bool) {
				year, month, _ := types.Civil(date)
				return types.AppendCivil(dst, year, month, types.DaysIn(year, month)), true
			})},
		{Name: "next_day", Usage: "next_day(date, weekday)", Bind: udf.BindBinaryText(types.String, types.Date, types.String, appendNextDay),
			Doc:      "The first later day that is the weekday, as a string. The weekday is an English name, or its first two or three letters.",
			Examples: udf.Examples("next_day('2021-08-09', 'MO')", "2021-08-16")},
		{Name: "trunc", Usage: "trunc(date, unit), trunc(x[, digits])", Bind: bindTrunc,
			Doc:      "The first day of a date's MONTH, MON or MM, QUARTER or Q, or YEAR, YYYY or YY, as a string. Or a number cut to so many digits.",
			Examples: udf.Examples("trunc('2021-08-09', 'MM')", "2021-08-01", "trunc(1234.567, 2)", "1234.56")},
		{Name: "datetime_legacy_hybrid_calendar", Usage: "datetime_legacy_hybrid_calendar(x)", Bind: bindHybrid,
			Doc:      "What the same day is called in the calendar that is Julian before 1582-10-15.",
			Examples: udf.Examples("datetime_legacy_hybrid_calendar(date '0601-03-07')", "0601-03-04")},
	}
}

func bindToDate(c *udf.Call) error {
	if len(c.Args) == 1 && c.Args[0].Type.IsText() {
		return udf.BindUnary(types.Date, types.String, types.ParseDate)(c)
	}
	err := c.Signature(types.Date, types.Date)
	if err == nil {
		c.Instead = c.Args[0]
	}
	return err
}

// addMonths is types.AddMonths, except that the last day of a month stays the last.
func addMonths(date, months int64) int64 {
	year, month, day := types.Civil(date)
	total := int64(12*year+month-1) + months
	toYear, toMonth := int(types.FloorDiv(total, 12)), int(types.FloorMod(total, 12))+1
	if day == types.DaysIn(year, month) {
		day = 31
	}
	return types.Days(toYear, toMonth, min(day, types.DaysIn(toYear, toMonth)))
}

func bindAddMonths(c *udf.Call) error {
	if text, constant := c.Constant(2); len(c.Args) < 3 || len(c.Args) == 3 && constant && text.Null {
		c.Args = c.Args[:min(len(c.Args), 2)]
		return udf.BindBinaryText(types.String, types.Date, types.Int, func(dst []byte, date, months int64) ([]byte, bool) {
			return appendPlainDate(dst, addMonths(date, months)), true
		})(c)
	}
	if err := c.Signature(types.String, types.Timestamp, types.Int, types.String); err != nil {
		return err
	}
	text, err := c.RequireConstant(2)
	if err != nil {
		return err
	}
	pattern, err := datepattern.Compile(text.Str, datepattern.Simple, thisYear(c))
	if err != nil {
		return c.Errorf("%v", err)
	}
	pattern, utc := pattern.Proleptic(), types.NewZone(time.UTC)
	return udf.BinaryText(c, func(dst []byte, t types.Int128, months int64) ([]byte, bool) {
		from := types.DateOf(t)
		t.Hi += (addMonths(from, months) - from) * types.SecondsPerDay
		return pattern.Append(dst, t, utc)
	})
}

// appendPlainDate appends a date as SimpleDateFormat's yyyy-MM-dd does, with no sign before its year.
func appendPlainDate(dst []byte, date int64) []byte {
	if types.MinDate <= date && date <= types.MaxDate {
		return types.AppendDate(dst, date)
	}
	year, month, day := types.Civil(date)
	dst = append(types.AppendPadded(dst, uint64(max(year, 1-year)), 4), '-')
	return types.AppendPadded(append(types.AppendPadded(dst, uint64(month), 2), '-'), uint64(day), 2)
}

func bindMonthsBetween(c *udf.Call) error {
	c.Default(2, types.Boolean, types.Value{Int: 1})
	if err := c.Signature(types.Double, types.Timestamp, types.Timestamp, types.Boolean); err != nil {
		return err
	}
	const digits = 8
	if rounded, _ := c.Constant(2); rounded.Null || rounded.Int == 0 {
		return udf.Ternary(c, func(end, start types.Int128, rounded int64) (float64, bool) {
			months := monthsBetween(end, start)
			if rounded != 0 {
				months = numeric.Round(months, digits)
			}
			return months, true
		})
	}
	c.Args = c.Args[:2]
	return udf.BindBinaryLoop(nil, types.Timestamp, types.Timestamp, func(dst []float64, ends, starts []types.Int128) {
		for i, end := range ends {
			dst[i] = monthsBetween(end, starts[i])
		}
		for i, months := range dst { // a loop of its own, so that the divisions of several rows overlap
			dst[i] = numeric.Round(months, digits)
		}
	})(c)
}

func monthsBetween(end, start types.Int128) float64 {
	endDate, startDate := types.DateOf(end), types.DateOf(start)
	endYear, endMonth, endDay := types.Civil(endDate)
	startYear, startMonth, startDay := types.Civil(startDate)
	months := float64(12*(endYear-startYear) + endMonth - startMonth)
	if endDay == startDay || min(endDay, startDay) >= 28 && endDay == types.DaysIn(endYear, endMonth) && startDay == types.DaysIn(startYear, startMonth) {
		return months
	}
	seconds := end.Hi - start.Hi + (int64(endDay-startDay)-(endDate-startDate))*types.SecondsPerDay
	return months + float64(seconds)/(31*types.SecondsPerDay)
}

func appendNextDay(dst []byte, date int64, name []byte) ([]byte, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		full := weekday.String()
		if n := len(name); (n == 2 || n == 3 || n == len(full)) && bytes.EqualFold(name, []byte(full[:n])) {
			return types.AppendDate(dst, date+1+types.FloorMod(int64(int(weekday)-types.Weekday(date)-1), 7)), true
		}
	}
	return dst, false
}

func bindTrunc(c *udf.Call) error {
	if len(c.Args) < 2 || !c.Args[1].Type.IsText() {
		if len(c.Args) > 0 && c.Args[0].Type.IsText() {
			return c.Mismatch(0, "a number, or a date followed by its unit")
		}
		return numeric.BindTruncate(c)
	}
	return udf.BindBinaryText(types.String, types.Date, types.String, func(dst []byte, date int64, unit []byte) ([]byte, bool) {
		year, month, _ := types.Civil(date)
		switch string(unit) {
		case "MONTH", "MON", "MM":
			return types.AppendCivil(dst, year, month, 1), true
		case "QUARTER", "Q":
			return types.AppendCivil(dst, year, firstOfMonths(month, 3), 1), true
		case "YEAR", "YYYY", "YY":
			return types.AppendCivil(dst, year, 1, 1), true
		}
		return dst, false
	})(c)
}

func bindHybrid(c *udf.Call) error {
	if len(c.Args) == 1 && c.Args[0].Type.Kind == types.KindDate {
		return udf.BindUnary(types.Date, nil, func(date int64) (int64, bool) { return types.HybridToProleptic(date), true })(c)
	}
	return udf.BindUnary(types.Timestamp, types.Timestamp, func(t types.Int128) (types.Int128, bool) {
		date := types.DateOf(t)
		t.Hi += (types.HybridToProleptic(date) - date) * types.SecondsPerDay
		return t, true
	})(c)
}
