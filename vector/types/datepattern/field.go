// Package datepattern formats and parses times by patterns: those of Java's DateTimeFormatter and
// SimpleDateFormat in the locale en_US, and those of SQL:2016. A compiled pattern is never changed.
package datepattern

import (
	"strings"

	"hq/vector/types"
)

// A field is a number that a time has.
type field uint8

const (
	era field = iota
	yearOfEra
	year
	quarter
	month
	dayOfYear
	day
	julianDay
	weekday      // from 1 for Monday
	localWeekday // from 1 for Sunday
	weekYear     // weeks start on Sunday, and the first holds 1 January
	weekOfYear
	weekOfMonth
	isoYear
	isoWeek
	alignedWeekOfYear // weeks start on the weekday of the 1st
	alignedWeekOfMonth
	alignedWeekday
	half            // 0 for AM, 1 for PM
	hour            // 0 to 23
	clockHour       // 1 to 24
	hourOfHalf      // 0 to 11
	clockHourOfHalf // 1 to 12
	minute
	second
	milli
	nano
	secondOfDay
	milliOfDay
	nanoOfDay
	offset // seconds ahead of UTC
	fieldCount
)

var (
	monthNames = []string{"", "January", "February", "March", "April", "May", "June", "July", "August", "September",
		"October", "November", "December"}
	weekdayNames = []string{"", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	halfNames    = []string{"AM", "PM"}
	eraNames     = []string{"BC", "AD"}
)

// shortened returns the first n letters of each name.
func shortened(names []string, n int) []string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = name[:min(n, len(name))]
	}
	return short
}

// A moment is a reading of a clock, taken apart.
type moment struct {
	days             int64 // from 1970; decides the weekday
	year, month, day int
	seconds, nanos   int64 // within the day
}

func momentOf(wall types.Int128) moment {
	m := moment{days: types.DateOf(wall), seconds: types.FloorMod(wall.Hi, types.SecondsPerDay), nanos: int64(wall.Lo)}
	m.year, m.month, m.day = types.Civil(m.days)
	return m
}

// sundayOffset returns how many days a DATE lies after a Sunday.
func sundayOffset(days int64) int64 { return int64(types.Weekday(days) % 7) }

// ISOWeek returns the year and the number of the ISO 8601 week of a DATE.
func ISOWeek(days int64) (year, week int) {
	thursday := days + 4 - int64(types.Weekday(days))
	year, _, _ = types.Civil(thursday)
	return year, int(thursday-types.Days(year, 1, 1))/7 + 1
}

func (m *moment) get(f field) int64 {
	switch f {
	case year:
		return int64(m.year)
	case yearOfEra:
		return int64(max(m.year, 1-m.year))
	case era:
		return int64(min(max(m.year, 0), 1))
	case quarter:
		return int64(m.month+2) / 3
	case month:
		return int64(m.month)
	case day:
		return int64(m.day)
	case dayOfYear:
		return types.Days(m.year, m.month, m.day) - types.Days(m.year, 1, 1) + 1
	case julianDay:
		return m.days + 40587
	}
	if f >= half {
		return m.timeField(f)
	}
	return m.weekField(f)
}

func (m *moment) weekField(f field) int64 {
	toSaturday := 6 - sundayOffset(m.days)
	spillsOver := m.month == 12 && int64(m.day)+toSaturday > 31
	switch f {
	case weekday:
		return int64(types.Weekday(m.days))
	case localWeekday:
		return sundayOffset(m.days) + 1
	case weekYear:
		if spillsOver {
			return int64(m.year + 1)
		}
		return int64(m.year)
	case weekOfYear:
		if spillsOver {
			return 1
		}
		return (m.get(dayOfYear) + toSaturday + 6) / 7
	case weekOfMonth:
		return (int64(m.day) + toSaturday + 6) / 7
	case alignedWeekOfYear:
		return (m.get(dayOfYear) + 6) / 7
	case alignedWeekOfMonth:
		return int64(m.day+6) / 7
	case alignedWeekday:
		return int64(m.day-1)%7 + 1
	}
	y, week := ISOWeek(m.days)
	if f == isoYear {
		return int64(y)
	}
	return int64(week)
}

func (m *moment) timeField(f field) int64 {
	h := m.seconds / 3600
	switch f {
	case half:
		return h / 12
	case hour:
		return h
	case clockHour:
		return (h+23)%24 + 1
	case hourOfHalf:
		return h % 12
	case clockHourOfHalf:
		return (h+11)%12 + 1
	case minute:
		return m.seconds / 60 % 60
	case second:
		return m.seconds % 60
	case milli:
		return m.nanos / 1e6
	case nano:
		return m.nanos
	case secondOfDay:
		return m.seconds
	case milliOfDay:
		return m.seconds*1000 + m.nanos/1e6
	}
	return m.seconds*types.NanosPerSecond + m.nanos
}

// values holds the fields that text gave.
type values struct {
	of    [fieldCount]int64
	known uint64
}

func (v *values) has(f field) bool { return v.known>>f&1 != 0 }

func (v *values) put(f field, x int64) { v.of[f], v.known = x, v.known|1<<f }

// or returns a field, or fallback if the text lacked it.
func (v *values) or(f field, fallback int64) int64 {
	if v.has(f) {
		return v.of[f]
	}
	return fallback
}

// agree puts a field, and reports whether it had no other value.
func (v *values) agree(f field, x int64) bool {
	ok := v.or(f, x) == x
	v.put(f, x)
	return ok
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// leadingNumber reads as many digits as there are, up to most.
func leadingNumber(text []byte, most int) (x int64, digits int) {
	for ; digits < min(len(text), most) && isDigit(text[digits]); digits++ {
		x = x*10 + int64(text[digits]-'0')
	}
	return x, digits
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(string(text[:len(prefix)]), prefix)
}

// leadingName returns the position and the length of the longest name that text starts with, in any case.
func leadingName(text []byte, names []string) (position int64, length int) {
	for i, name := range names {
		if len(name) > length && hasPrefixFold(text, name) {
			position, length = int64(i), len(name)
		}
	}
	return position, length
}
