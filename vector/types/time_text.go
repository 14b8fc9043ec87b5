package types

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
)

// A scanner reads the fields of a date or an interval. After one failure, ok stays false.
type scanner struct {
	rest []byte
	ok   bool
}

// take skips c if it is next.
func (s *scanner) take(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) { s.ok = s.take(c) && s.ok }

// number reads from least to most digits, whose value is at most limit.
func (s *scanner) number(least, most int, limit int64) int64 {
	n, x := 0, int64(0)
	for ; n < min(most, len(s.rest)) && isDigit(s.rest[n]); n++ {
		x = x*10 + int64(s.rest[n]-'0')
	}
	s.rest, s.ok = s.rest[n:], s.ok && n >= least && x <= limit
	return x
}

// nanos reads a point and up to 9 digits, if they are next. If lenient, it skips further digits.
func (s *scanner) nanos(lenient bool) int64 {
	if !s.take('.') {
		return 0
	}
	before := len(s.rest)
	nanos := s.number(1, 9, NanosPerSecond)
	nanos *= Pow10[9-(before-len(s.rest))]
	if lenient {
		_, s.rest = cutDigits(s.rest)
	}
	return nanos
}

func (s *scanner) date(yearDigits int) int64 {
	negative := s.take('-')
	year := int(s.number(1, yearDigits, 999_999_999))
	if negative {
		year = -year
	}
	s.expect('-')
	month := int(s.number(1, 2, 12))
	s.expect('-')
	day := int(s.number(1, 2, 31))
	s.ok = s.ok && month > 0 && day > 0 && day <= DaysIn(year, month)
	return Days(year, month, day)
}

// timestamp reads a date and perhaps a time. After a T, as in ISO 8601, the seconds are optional.
func (s *scanner) timestamp(lenient bool) Int128 {
	t := Midnight(s.date(10))
	iso := s.take('T') || s.take('t')
	if !iso && (len(s.rest) < 2 || !isDigit(s.rest[1]) || !s.take(' ')) {
		return t
	}
	least := 1
	if iso {
		least = 2
	}
	t.Hi += 3600 * s.number(least, 2, 23)
	s.expect(':')
	t.Hi += 60 * s.number(least, 2, 59)
	if iso && len(s.rest) == 0 {
		return t
	}
	s.expect(':')
	t.Hi += s.number(least, 2, 59)
	t.Lo = uint64(s.nanos(lenient))
	return t
}

func (s *scanner) done() bool { return s.ok && len(s.rest) == 0 }

// plainDate reads the first ten bytes of b as yyyy-MM-dd.
func plainDate(b []byte) (int64, bool) {
	head := binary.LittleEndian.Uint64(b)
	word := head&0xFFFFFFFF | head>>8&0xFFFF00000000 | uint64(binary.LittleEndian.Uint16(b[8:]))<<48
	if head&0xFF0000FF00000000 != '-'<<56|'-'<<32 || !allDigits(word) {
		return 0, false
	}
	pairs := (word & 0x0F0F0F0F0F0F0F0F) * (10<<8 + 1) >> 8
	year, month, day := int(pairs&0xFF)*100+int(pairs>>16&0xFF), int(pairs>>32&0xFF), int(pairs>>48&0xFF)
	return Days(year, month, day), uint(month-1) < 12 && (uint(day-1) < 28 || day > 0 && day <= DaysIn(year, month))
}

// plainClock reads the first eight bytes of b as HH:mm:ss, and returns seconds.
func plainClock(b []byte) (int64, bool) {
	const colons = 0xFF<<40 | 0xFF<<16
	word := binary.LittleEndian.Uint64(b) ^ ((':'^'0')<<40 | (':'^'0')<<16)
	pairs := (word & 0x0F0F0F0F0F0F0F0F) * (10<<8 + 1) >> 8
	hour, minute, second := int64(pairs&0xFF), int64(pairs>>24&0xFF), int64(pairs>>48&0xFF)
	ok := word&colons == zeroDigits&colons && allDigits(word) && hour < 24 && minute < 60 && second < 60
	return hour*3600 + minute*60 + second, ok
}

// ParseDate reads a DATE as Hive's Date.valueOf does: year-month-day, then anything but a digit.
func ParseDate(b []byte) (int64, bool) {
	if len(b) == 10 || len(b) > 10 && b[10] == ' ' {
		if days, ok := plainDate(b); ok {
			return days, true
		}
	}
	s := scanner{TrimControl(b), true}
	days := s.date(4)
	return days, s.ok && (len(s.rest) == 0 || !isDigit(s.rest[0]))
}

// ParseTimestamp reads a TIMESTAMP as Hive's Timestamp.valueOf does, and so as a text file holds it.
// A date alone is none.
func ParseTimestamp(b []byte) (Int128, bool) {
	if len(b) >= 19 && b[10] == ' ' {
		days, dateOK := plainDate(b)
		seconds, clockOK := plainClock(b[11:])
		s := scanner{b[19:], dateOK && clockOK}
		if nanos := s.nanos(false); s.done() {
			return Time(days*SecondsPerDay+seconds, nanos), true
		}
	}
	t, ok := parseDateOrTimestamp(b)
	return t, ok && bytes.IndexByte(b, ':') >= 0
}

func parseDateOrTimestamp(b []byte) (Int128, bool) {
	s := scanner{TrimControl(b), true}
	t := s.timestamp(false)
	return t, s.done()
}

// CastTimestamp reads a TIMESTAMP as CAST does (TimestampUtils.stringToTimestamp). It ignores a zone and
// digits beyond nanoseconds, and takes any other text that starts with a date for that day's start.
func CastTimestamp(b []byte) (Int128, bool) {
	if len(b) > len(time.DateOnly) {
		if t, ok := ParseTimestamp(b); ok {
			return t, true
		}
		if t, _, ok := parseZoned(b); ok {
			return t, true
		}
	}
	days, ok := ParseDate(b)
	return Midnight(days), ok
}

// parseZoned reads a TIMESTAMP that a zone may follow.
func parseZoned(b []byte) (t Int128, zone *time.Location, ok bool) {
	b = TrimControl(b)
	s := scanner{b, true}
	t = s.timestamp(true)
	if !s.ok || len(s.rest) == 0 {
		return t, nil, s.ok
	}
	if bytes.IndexByte(b[:len(b)-len(s.rest)], 'T') >= 0 {
		return t, nil, false
	}
	s.take(' ')
	zone = ZoneByID(string(s.rest))
	return t, zone, zone != nil
}

// ParseInstant reads a TIMESTAMP WITH LOCAL TIME ZONE. Text that names no zone is in the given one.
func ParseInstant(b []byte, zone *Zone) (Int128, bool) {
	t, named, ok := parseZoned(b)
	if named != nil {
		zone = &Zone{Location: named}
	}
	return zone.Instant(t), ok
}

// AppendDate appends a DATE.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	return AppendCivil(dst, year, month, day)
}

// AppendCivil is AppendDate for the parts of a DATE.
func AppendCivil(dst []byte, year, month, day int) []byte {
	if uint(year) > 9999 {
		sign := byte('+')
		if year < 0 {
			sign, year = '-', -year
		}
		dst = append(AppendPadded(append(dst, sign), uint64(year), 4), '-')
		return AppendPadded(append(AppendPadded(dst, uint64(month), 2), '-'), uint64(day), 2)
	}
	word := DigitPair(int(uint32(year)/100)) | DigitPair(int(uint32(year)%100))<<16 | '-'<<32 | DigitPair(month)<<40 | '-'<<56
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(dst, word), uint16(DigitPair(day)))
}

// appendClock appends a space and HH:mm:ss.
func appendClock(dst []byte, t Int128) []byte {
	hour, minute, second := Clock(t)
	word := DigitPair(hour) | ':'<<16 | DigitPair(minute)<<24 | ':'<<40 | DigitPair(second)<<48
	return binary.LittleEndian.AppendUint64(append(dst, ' '), word)
}

// AppendTimestamp appends a TIMESTAMP, with no more of a fraction than it has.
func AppendTimestamp(dst []byte, t Int128) []byte {
	dst = appendClock(AppendDate(dst, DateOf(t)), t)
	if t.Lo == 0 {
		return dst
	}
	dst = AppendPadded(append(dst, '.'), t.Lo, 9)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendInstant appends a TIMESTAMP WITH LOCAL TIME ZONE as it is in a zone, and that zone's name.
func AppendInstant(dst []byte, t Int128, zone *Zone) []byte {
	dst = AppendTimestamp(dst, zone.Wall(t))
	if t.Lo == 0 {
		dst = append(dst, ".0"...)
	}
	return append(append(dst, ' '), zone.Location.String()...)
}

// ParseYearMonth reads an INTERVAL YEAR TO MONTH, such as "-1-6".
func ParseYearMonth(b []byte) (int64, bool) {
	b, negative := cutSign(b)
	s := scanner{b, true}
	months := 12 * s.number(1, NarrowPrecision, math.MaxInt32/12)
	s.expect('-')
	months += s.number(1, NarrowPrecision, 11)
	if negative {
		months = -months
	}
	return months, s.done()
}

// AppendYearMonth appends an INTERVAL YEAR TO MONTH.
func AppendYearMonth(dst []byte, months int64) []byte {
	if months < 0 {
		dst, months = append(dst, '-'), -months
	}
	return AppendInt(append(AppendInt(dst, months/12), '-'), months%12)
}

// ParseDayTime reads an INTERVAL DAY TO SECOND, such as "-1 02:03:04.5".
func ParseDayTime(b []byte) (Int128, bool) {
	b, negative := cutSign(b)
	s := scanner{b, true}
	seconds := SecondsPerDay * s.number(1, NarrowPrecision, math.MaxInt32)
	s.expect(' ')
	seconds += 3600 * s.number(1, NarrowPrecision, 23)
	s.expect(':')
	seconds += 60 * s.number(1, NarrowPrecision, 59)
	s.expect(':')
	seconds += s.number(1, NarrowPrecision, math.MaxInt32)
	t := Time(seconds, s.nanos(true))
	if negative {
		t = SubtractTimes(Int128{}, t)
	}
	return t, s.done()
}

// AppendDayTime appends an INTERVAL DAY TO SECOND.
func AppendDayTime(dst []byte, t Int128) []byte {
	if t.Hi < 0 {
		dst, t = append(dst, '-'), SubtractTimes(Int128{}, t)
	}
	dst = appendClock(AppendInt(dst, t.Hi/SecondsPerDay), t)
	return AppendPadded(append(dst, '.'), t.Lo, 9)
}
