package spelling

import (
	"bytes"
	"strings"
	"time"

	"hq/vector/types"
)

// An Order says how to read a date such as 01/02/2024.
type Order uint8

// The orders. Without one, such a date is not read. A date with points always has the day first.
const (
	NoOrder Order = iota
	DayFirst
	MonthFirst
)

// A Time is a date, perhaps with a time of day.
type Time struct {
	Value     types.Int128 // a TIMESTAMP; in UTC if the text has an offset
	HasClock  bool
	ShortYear bool // it had two digits, and was taken to lie from 1969 to 2068
	Ordered   bool // the Order was needed
}

// ReadTime reads 2024-01-31, 2024/1/31, 31.01.2024, 31/01/2024, 1/31/2024, 31 Jan 2024 or January 31, 2024,
// and then perhaps a time such as 14:05, 2:05:09 PM or T14:05:09.123+01:00.
func ReadTime(text []byte, order Order) (t Time, ok bool) {
	s := scanner{rest: text, ok: true}
	year, month, day := s.date(order, &t)
	if !s.ok || year == 0 || month < 1 || month > 12 || day < 1 || day > types.DaysIn(year, month) {
		return t, false
	}
	var seconds, nanos int64
	if t.HasClock = len(s.rest) > 0; t.HasClock {
		s.require(s.take("T") || s.take(", ") || s.take(" "))
		seconds, nanos = s.clock()
		seconds -= s.offset()
	}
	t.Value = types.Time(types.Days(year, month, day)*types.SecondsPerDay+seconds, nanos)
	return t, s.ok && len(s.rest) == 0
}

// A scanner takes parts from the front of a text. Once ok is false, what it returns means nothing.
type scanner struct {
	rest []byte
	ok   bool
}

func (s *scanner) require(condition bool) { s.ok = s.ok && condition }

func (s *scanner) take(prefix string) bool {
	if len(s.rest) < len(prefix) || s.rest[0] != prefix[0] || string(s.rest[:len(prefix)]) != prefix {
		return false
	}
	s.rest = s.rest[len(prefix):]
	return true
}

// digits takes from least to most digits.
func (s *scanner) digits(least, most int) (value, size int) {
	for size < min(most, len(s.rest)) && s.rest[size]-'0' <= 9 {
		value = value*10 + int(s.rest[size]-'0')
		size++
	}
	s.rest = s.rest[size:]
	s.require(size >= least)
	return value, size
}

func (s *scanner) number(least, most int) int {
	value, _ := s.digits(least, most)
	return value
}

func (s *scanner) atLetter() bool { return len(s.rest) > 0 && s.rest[0]|0x20-'a' < 26 }

func (s *scanner) mark() string {
	for _, mark := range [...]string{"-", "/", ".", " "} {
		if s.take(mark) {
			return mark
		}
	}
	s.ok = false
	return " "
}

func (s *scanner) date(order Order, t *Time) (year, month, day int) {
	if s.atLetter() {
		month = s.monthName()
		s.require(s.take(" ") || s.take(". "))
		day = s.number(1, 2)
		s.require(s.take(", ") || s.take(" "))
		return s.number(4, 4), month, day
	}
	first, size := s.digits(1, 4)
	mark := s.mark()
	named := s.atLetter()
	if named {
		month = s.monthName()
	} else {
		month = s.number(1, 2)
	}
	s.require(s.take(mark) && (named || mark != " ") && size != 3)
	if size == 4 {
		return first, month, s.number(1, 2)
	}
	day, year = first, s.year(t)
	if t.Ordered = !named && mark != "."; t.Ordered {
		s.require(order != NoOrder)
	}
	if t.Ordered && order == MonthFirst {
		day, month = month, day
	}
	return year, month, day
}

func (s *scanner) year(t *Time) int {
	year, size := s.digits(2, 4)
	s.require(size != 3)
	if t.ShortYear = size == 2; t.ShortYear {
		const firstYear = 1969 // as in POSIX
		return firstYear + (year+100-firstYear%100)%100
	}
	return year
}

// monthName takes the English name of a month, or three or more of its first letters.
func (s *scanner) monthName() int {
	start := s.rest
	for s.atLetter() {
		s.rest = s.rest[1:]
	}
	word := start[:len(start)-len(s.rest)]
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)]) {
			return int(month)
		}
	}
	s.ok = false
	return 0
}

func (s *scanner) clock() (seconds, nanos int64) {
	hour := s.number(1, 2)
	s.require(s.take(":"))
	minute, second := s.number(2, 2), 0
	if s.take(":") {
		if second = s.number(2, 2); s.take(".") || s.take(",") {
			fraction, size := s.digits(1, 9)
			nanos = int64(fraction) * types.Pow10[9-size]
		}
	}
	if len(s.rest) >= len("AM") {
		hour = s.halfDay(hour)
	}
	s.require(hour < 24 && minute < 60 && second < 60)
	return int64(hour*3600 + minute*60 + second), nanos
}

// halfDay takes AM or PM, if that follows.
func (s *scanner) halfDay(hour int) int {
	rest := bytes.TrimPrefix(bytes.TrimPrefix(s.rest, []byte(" ")), []byte("\u202f"))
	if len(rest) < 2 || !isAny(rest[:2], "am", "pm") {
		return hour
	}
	s.rest = rest[2:]
	s.require(1 <= hour && hour <= 12)
	if rest[0]|0x20 == 'p' {
		return hour%12 + 12
	}
	return hour % 12
}

// offset takes the seconds by which the time is ahead of UTC, if they are given.
func (s *scanner) offset() int64 {
	if len(s.rest) == 0 {
		return 0
	}
	if s.take(" "); s.take("Z") || s.take("UTC") || s.take("GMT") {
		return 0
	}
	behind := s.take("-")
	s.require(behind || s.take("+"))
	hours, minutes := s.number(2, 2), 0
	if s.take(":") || len(s.rest) > 0 {
		minutes = s.number(2, 2)
	}
	s.require(hours <= 18 && minutes < 60)
	seconds := int64(hours*3600 + minutes*60)
	if behind {
		return -seconds
	}
	return seconds
}
