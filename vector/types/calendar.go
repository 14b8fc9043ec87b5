package types

// Lengths of time.
const (
	SecondsPerDay  = 86400
	NanosPerSecond = 1_000_000_000
)

// The first and last DATE that Hive documents: 0001-01-01 and 9999-12-31. Arithmetic may pass them.
const (
	MinDate = -719162
	MaxDate = 2932896
)

// gregorianStart is 1582-10-15, before which the hybrid calendar is Julian.
const gregorianStart = -141427

// The calendar is shifted by whole 400-year cycles, so that every year that Java's LocalDate holds is
// positive, and starts in March, so that a leap day comes last.
const (
	shiftCycles = 2_500_001
	shiftYears  = 400 * shiftCycles
	shiftDays   = 146097*shiftCycles + 719468
)

// Days returns the DATE of a day of the proleptic Gregorian calendar. The month is from 1 to 12; the day may be any.
func Days(year, month, day int) int64 {
	early := uint64(month-3) >> 63 // 1 for January and February; no branch, since dates come in any order
	y, m := uint64(int64(year)+shiftYears)-early, uint64(month)+12*early
	century := y / 100
	return int64(1461*y/4-century+century/4+(979*m-2919)/32) + int64(day) - 1 - shiftDays
}

// Civil is the inverse of Days, by the method of Neri and Schneider.
func Civil(days int64) (year, month, day int) {
	// From 1900-03-01 to 2100-02-28 every fourth year is a leap year, which saves finding the century.
	const plainStart, plainDays = -25508, 73049
	first, inCentury := int64(1900), 4*uint32(days-plainStart)+3
	if uint64(days-plainStart) >= plainDays {
		n := 4*uint64(days+shiftDays) + 3
		first, inCentury = 100*int64(n/146097)-shiftYears, uint32(n%146097)|3
	}
	scaled := 2939745 * uint64(inCentury) // over 1461, with 32 bits of fraction
	y, dayOfYear := first+int64(scaled>>32), uint32(scaled)/(4*2939745)
	packed := 2141*dayOfYear + 197913
	early := (305 - dayOfYear) >> 31
	return int(y) + int(early), int(packed>>16 - 12*early), int(packed&0xFFFF/2141) + 1
}

// IsLeap reports whether a year has a 29 February.
func IsLeap(year int) bool { return year&3 == 0 && (year%100 != 0 || year&15 == 0) }

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	const beyond28 = 0b11_10_11_10_11_11_10_11_10_11_00_11_00 // two bits for each month
	days := 28 + beyond28>>(2*month&63)&3
	if (month-2)|year&3 == 0 && IsLeap(year) {
		return 29
	}
	return days
}

// Weekday returns the day of the week of a DATE, from 1 for Monday to 7.
func Weekday(days int64) int { return int(FloorMod(days+3, 7)) + 1 }

// AddMonths moves a DATE by months. A day that the new month lacks becomes its last.
func AddMonths(days, months int64) int64 {
	year, month, day := Civil(days)
	total := int64(year)*12 + int64(month-1) + months
	year, month = int(FloorDiv(total, 12)), int(FloorMod(total, 12))+1
	return Days(year, month, min(day, DaysIn(year, month)))
}

// FloorDiv returns a/b rounded down, for a positive b.
func FloorDiv(a, b int64) int64 { return a/b + a%b>>63 }

// FloorMod returns what FloorDiv leaves over, which is never negative.
func FloorMod(a, b int64) int64 { return a%b + a%b>>63&b }

// HybridToProleptic converts a count of days in the hybrid Julian and Gregorian calendar of
// java.util.Date, in which older files are written, to the DATE of the same year, month and day.
func HybridToProleptic(days int64) int64 {
	if days >= gregorianStart {
		return days
	}
	n := 4*(days+julianEpoch) + 3
	year, dayOfYear := FloorDiv(n, 1461), FloorMod(n, 1461)/4
	return Days(int(year), 3, 1) + dayOfYear
}

// ProlepticToHybrid is the inverse of HybridToProleptic. The ten days that the hybrid calendar lacks become the ten after them.
func ProlepticToHybrid(days int64) int64 {
	if days >= gregorianStart {
		return days
	}
	year, month, _ := Civil(days)
	if month <= 2 {
		year--
	}
	return FloorDiv(1461*int64(year), 4) + days - Days(year, 3, 1) - julianEpoch
}

// julianEpoch is the count of days from 1 March of the Julian year 0 to 1970-01-01.
const julianEpoch = 719470

// Time returns a TIMESTAMP, an instant or an INTERVAL DAY TO SECOND. The nanoseconds may be any.
func Time(seconds, nanos int64) Int128 {
	if uint64(nanos) >= NanosPerSecond {
		seconds, nanos = seconds+FloorDiv(nanos, NanosPerSecond), FloorMod(nanos, NanosPerSecond)
	}
	return Int128{Hi: seconds, Lo: uint64(nanos)}
}

// Midnight returns the TIMESTAMP at which a DATE starts.
func Midnight(days int64) Int128 { return Int128{Hi: days * SecondsPerDay} }

// DateOf returns the DATE of a TIMESTAMP.
func DateOf(t Int128) int64 { return FloorDiv(t.Hi, SecondsPerDay) }

// Clock returns the time of day of a TIMESTAMP.
func Clock(t Int128) (hour, minute, second int) {
	s := uint32(FloorMod(t.Hi, SecondsPerDay))
	return int(s / 3600), int(s / 60 % 60), int(s % 60)
}

// AddTimes returns the sum of two times, of which one or both are intervals.
func AddTimes(a, b Int128) Int128 { return Time(a.Hi+b.Hi, int64(a.Lo+b.Lo)) }

// SubtractTimes returns a-b for two times.
func SubtractTimes(a, b Int128) Int128 { return Time(a.Hi-b.Hi, int64(a.Lo-b.Lo)) }

// HoldsSeconds reports whether a count of seconds from 1970 lies in the years that a TIMESTAMP can be printed for.
func HoldsSeconds(seconds int64) bool {
	const limit = 999_000_000 * 365 * SecondsPerDay
	return -limit < seconds && seconds < limit
}
