package datepattern

import "hq/vector/types"

// A resolver makes a date and a time of fields, as java.time does. After one fault, ok stays false.
type resolver struct {
	*values
	dialect Dialect
	ok      bool
}

// within returns a field, which must be in a range unless the dialect is lenient.
func (r *resolver) within(f field, least, most int64) int64 {
	x := r.or(f, least)
	if r.dialect == Lenient {
		least, most = -1<<31, 1<<31
	}
	r.ok = r.ok && least <= x && x <= most
	return x
}

func (r *resolver) require(condition bool) { r.ok = r.ok && condition }

// rolledDate returns the DATE of a month and a day that may be out of range.
func rolledDate(year, month, day int64) int64 {
	return types.Days(int(year+types.FloorDiv(month-1, 12)), int(types.FloorMod(month-1, 12))+1, 1) + day - 1
}

// dayOfWeekAfter returns the day that lies some weeks after the week of first, which starts on Sunday.
func dayOfWeekAfter(first, weeks, isoWeekday int64) int64 {
	return first - sundayOffset(first) + 7*weeks + types.FloorMod(isoWeekday, 7)
}

func (r *resolver) date() int64 {
	const mostYears = 999_999_999
	if r.has(yearOfEra) && (r.has(era) || r.dialect != Strict) {
		y := r.within(yearOfEra, 1, mostYears)
		if r.or(era, 1) == 0 {
			y = 1 - y
		}
		r.require(r.agree(year, y))
	}
	if r.has(localWeekday) {
		r.require(1 <= r.of[localWeekday] && r.of[localWeekday] <= 7 && r.agree(weekday, (r.of[localWeekday]+5)%7+1))
	}
	y, used := r.within(year, -mostYears, mostYears), uint64(1<<year|1<<yearOfEra)
	var days int64
	switch {
	case r.has(year) && r.has(month) && r.has(day):
		m, d := r.within(month, 1, 12), r.within(day, 1, 31)
		if last := int64(types.DaysIn(int(y), int(m))); d > last && r.dialect != Lenient {
			r.require(r.dialect == Smart)
			d = last
		}
		days, used = rolledDate(y, m, d), used|1<<month|1<<day
	case r.has(year) && r.has(dayOfYear):
		length := types.Days(int(y)+1, 1, 1) - types.Days(int(y), 1, 1)
		days, used = rolledDate(y, 1, r.within(dayOfYear, 1, length)), used|1<<dayOfYear
	case r.has(weekYear) && r.has(weekOfYear) && r.has(weekday):
		y = r.within(weekYear, -mostYears, mostYears)
		days, used = dayOfWeekAfter(rolledDate(y, 1, 1), r.within(weekOfYear, 1, 53)-1, r.of[weekday]), 1<<weekOfYear|1<<weekYear
		if r.dialect == Smart && days >= dayOfWeekAfter(rolledDate(y+1, 1, 1), 0, 0) {
			days -= 7
		}
	case r.has(julianDay):
		days = r.within(julianDay, -1<<31, 1<<31) - 40587
	default:
		r.ok = false
	}
	m := momentOf(types.Midnight(days))
	for f := era; f < half && r.ok; f++ {
		r.require(!r.has(f) || used>>f&1 != 0 || m.get(f) == r.of[f])
	}
	return days
}

// time returns the seconds into the day, if the fields give a time.
func (r *resolver) time() (int64, bool) {
	leastClockHour := int64(0)
	if r.dialect == Strict {
		leastClockHour = 1
	}
	if r.has(clockHour) {
		r.require(r.agree(hour, zeroAt(r.within(clockHour, leastClockHour, 24), 24)))
	}
	if r.has(clockHourOfHalf) {
		r.require(r.agree(hourOfHalf, zeroAt(r.within(clockHourOfHalf, leastClockHour, 12), 12)))
	}
	if r.has(hourOfHalf) && r.has(half) {
		r.require(r.agree(hour, 12*r.of[half]+r.within(hourOfHalf, 0, 11)))
	} else if r.has(hour) && r.has(half) {
		r.require(r.of[hour]%24/12 == r.of[half])
	}
	minutes, seconds := r.within(minute, 0, 59), r.within(second, 0, 59)
	switch {
	case r.has(nanoOfDay):
		return r.within(nanoOfDay, 0, types.SecondsPerDay*types.NanosPerSecond-1) / types.NanosPerSecond, true
	case r.has(milliOfDay):
		return r.within(milliOfDay, 0, types.SecondsPerDay*1000-1) / 1000, true
	case !r.has(hour), r.has(second) && !r.has(minute), r.has(nano) && !r.has(second), r.dialect == Strict && !r.has(second):
		return 0, false
	case r.dialect == Smart && r.of[hour] == 24 && minutes|seconds|r.or(nano, 0) == 0:
		return types.SecondsPerDay, true
	}
	return 3600*r.within(hour, 0, 23) + 60*minutes + seconds, true
}

// resolveSimple makes a clock's reading of fields as a lenient GregorianCalendar does.
func resolveSimple(v *values) types.Int128 {
	y := v.or(yearOfEra, 1970)
	if v.or(era, 1) == 0 {
		y = 1 - y
	}
	first := func(y, month int64) int64 { return types.ProlepticToHybrid(rolledDate(y, month, 1)) }
	m, dayOfWeek := v.or(month, 1), v.or(weekday, 7)
	var days int64
	switch {
	case v.has(weekYear) && !v.has(yearOfEra):
		days = dayOfWeekAfter(first(v.of[weekYear], 1), v.or(weekOfYear, 1)-1, dayOfWeek)
	case v.has(dayOfYear) && !v.has(day):
		days = first(y, 1) + v.of[dayOfYear] - 1
	case v.has(day):
		if days = rolledDate(y, m, v.of[day]); types.ProlepticToHybrid(days) != days {
			days = first(y, m) + v.of[day] - 1
		}
	case v.has(weekOfYear):
		days = dayOfWeekAfter(first(y, 1), v.of[weekOfYear]-1, dayOfWeek)
	case v.has(weekOfMonth):
		days = dayOfWeekAfter(first(y, m), v.of[weekOfMonth]-1, dayOfWeek)
	case v.has(weekday) || v.has(alignedWeekOfMonth):
		days = first(y, m)
		days += types.FloorMod(dayOfWeek-int64(types.Weekday(days)), 7) + 7*(v.or(alignedWeekOfMonth, 1)-1)
	default:
		days = first(y, m)
	}
	h := 12*v.or(half, 0) + v.or(hourOfHalf, zeroAt(v.or(clockHourOfHalf, 0), 12))
	if v.has(hour) || v.has(clockHour) {
		h = v.or(hour, zeroAt(v.of[clockHour], 24))
	}
	return types.Time(days*types.SecondsPerDay+3600*h+60*v.or(minute, 0)+v.or(second, 0), 1e6*v.or(milli, 0))
}

// zeroAt returns the hour that a clock face shows as h, where top stands for zero.
func zeroAt(h, top int64) int64 {
	if h == top {
		return 0
	}
	return h
}
