package types

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestEveryDayOfFourCenturies(t *testing.T) {
	for want := time.Date(1800, 1, 1, 0, 0, 0, 0, time.UTC); want.Year() <= 2200; want = want.AddDate(0, 0, 1) {
		days := want.Unix() / SecondsPerDay
		year, month, day := Civil(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || Days(year, month, day) != days ||
			(day == DaysIn(year, month)) != (want.AddDate(0, 0, 1).Day() == 1) {
			t.Fatalf("%v is taken for %d-%d-%d", want, year, month, day)
		}
	}
}

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for days := int64(MinDate); days <= MaxDate; days += 13 {
		want := time.Unix(days*SecondsPerDay+days%977*88, 0).UTC()
		stamp := Time(want.Unix(), 0)
		year, month, day := Civil(DateOf(stamp))
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || Days(year, month, day) != DateOf(stamp) ||
			Weekday(DateOf(stamp))%7 != int(want.Weekday()) {
			t.Fatalf("%v is taken for %d-%d-%d", want, year, month, day)
		}
		text := AppendTimestamp(nil, stamp)
		if parsed, ok := ParseTimestamp(text); string(text) != want.Format(time.DateTime) || !ok || parsed != stamp {
			t.Fatalf("%v prints as %s, which reads as %v", want, text, parsed)
		}
	}
}

func TestHybridCalendar(t *testing.T) {
	// Each pair is one day: by its Gregorian name, and by its Julian name.
	for gregorian, julian := range map[string]string{
		"1582-10-15": "1582-10-15", "1582-10-14": "1582-10-04", "0601-03-07": "0601-03-04", "0200-03-01": "0200-03-01",
		"0000-12-30": "0001-01-01", "1500-03-11": "1500-03-01", "1500-03-09": "1500-02-28",
	} {
		count, _ := ParseDate([]byte(gregorian))
		named, _ := ParseDate([]byte(julian))
		if HybridToProleptic(count) != named || ProlepticToHybrid(named) != count {
			t.Errorf("%s: got %s, and back %s", gregorian, AppendDate(nil, HybridToProleptic(count)), AppendDate(nil, ProlepticToHybrid(named)))
		}
	}
}

func TestZoneNames(t *testing.T) {
	for name, want := range map[string]string{
		"Asia/Shanghai": "Asia/Shanghai", "GMT+8": "GMT+08:00", "-0330": "-03:30", "UTC+0": "UTC", "+00:00": "Z",
		"PST": "", "+19": "", "../zoneinfo/UTC": "", "asia/shanghai": "",
	} {
		if zone, err := LoadZone(name); (err != nil) != (want == "") || err == nil && zone.String() != want {
			t.Errorf("LoadZone(%q) = %v, %v; want %q", name, zone, err, want)
		}
	}
}

func TestZoneConversions(t *testing.T) {
	location := LegacyZone("PST")
	zone, r := NewZone(location), rand.New(rand.NewPCG(3, 3))
	for range 20000 {
		instant := r.Int64N(1<<34) - 1<<33
		if _, want := time.Unix(instant, 0).In(location).Zone(); zone.Offset(instant) != int64(want) {
			t.Fatalf("offset at %d: got %d, want %d", instant, zone.Offset(instant), want)
		}
	}
	for _, c := range []struct{ wall, modern, legacy string }{
		{"2021-03-14 02:30:00", "2021-03-14 10:30:00", "2021-03-14 10:30:00"}, // skipped
		{"2021-11-07 01:30:00", "2021-11-07 08:30:00", "2021-11-07 09:30:00"}, // shown twice
		{"2021-11-07 02:00:00", "2021-11-07 10:00:00", "2021-11-07 10:00:00"},
	} {
		wall, _ := ParseTimestamp([]byte(c.wall))
		modern, legacy := AppendTimestamp(nil, zone.Instant(wall)), AppendTimestamp(nil, zone.LegacyInstant(wall))
		if string(modern) != c.modern || string(legacy) != c.legacy {
			t.Errorf("%s: got %s and %s", c.wall, modern, legacy)
		}
	}
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"2020-02-29", "2020-03-04 05:06:07.89", "1-2-3T04:05", "2020-03-04 05:06:07 +08:00", "-1 2:3:4.5", "1-11"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		// A leading blank sends the text down the general path.
		padded := append([]byte(" "), text...)
		date, ok := ParseDate(text)
		if slow, slowOK := ParseDate(padded); ok != slowOK || ok && date != slow {
			t.Errorf("ParseDate(%q) = %d, %v", text, date, ok)
		}
		stamp, ok := CastTimestamp(text)
		if slow, slowOK := CastTimestamp(padded); ok != slowOK || ok && stamp != slow {
			t.Errorf("CastTimestamp(%q) = %v, %v", text, stamp, ok)
		}
		if months, ok := ParseYearMonth(text); ok {
			if again, _ := ParseYearMonth(AppendYearMonth(nil, months)); again != months {
				t.Errorf("%q does not survive printing", text)
			}
		}
		if length, ok := ParseDayTime(text); ok {
			if again, ok := ParseDayTime(AppendDayTime(nil, length)); ok && again != length {
				t.Errorf("%q does not survive printing", text)
			}
		}
	})
}
