package datepattern

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hq/vector/types"
)

const thisYear = 2025

func TestPatternsWorkAsInJava(t *testing.T) {
	answers, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(answers)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "|")
		dialect := Dialect(slices.Index([]string{"SMART", "STRICT", "LENIENT", "SIMPLE"}, fields[0]))
		zone := types.NewZone(types.ZoneByID(fields[1]))
		millis, _ := strconv.ParseInt(fields[3], 10, 64)
		text, parsed := "NULL", "NULL"
		if p, err := Compile(fields[2], dialect, thisYear); err == nil {
			if formatted, ok := p.Append(nil, types.Time(millis/1000, millis%1000*1e6), zone); ok {
				text = string(formatted)
			}
			if seconds, ok := p.Parse([]byte(fields[5]), zone); ok {
				parsed = strconv.FormatInt(seconds, 10)
			}
		}
		if text != fields[4] || parsed != fields[6] {
			t.Errorf("%s: got %s and %s", strings.TrimSpace(line), text, parsed)
		}
	}
}

func TestMissingFieldsHaveDefaults(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyy-MM", "2020-03", "2020-03-01 00:00:00"},
		{"HH:mm:ss.SSS", "01:02:03.450", "1970-01-01 01:02:03.45"},
		{"yyyy-MM-dd'T'HH:mmXXX", "2020-03-04T05:06+08:00", "2020-03-03 21:06:00"},
		{"MMM d yyyy h a", "Mar 4 2020 5 PM", "2020-03-04 17:00:00"},
	} {
		p, err := Compile(c[0], Smart, thisYear)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := p.ParseWithDefaults([]byte(c[1]), types.NewZone(time.UTC)); !ok || string(types.AppendTimestamp(nil, got)) != c[2] {
			t.Errorf("%v: got %s, %v", c, types.AppendTimestamp(nil, got), ok)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("yyyy-MM-dd HH:mm:ss", "2020-03-04 05:06:07", int64(0), uint8(0))
	f.Add("EEE, d MMM yy[ h a] z", "Wed, 4 Mar 20 5 PM PST", int64(-1e11), uint8(2))
	f.Add(`FXyyyy "x" Mon-ddThh12 a.m. ff3 tzh`, "2020 x Mar-04T05 p.m. 120 -03", int64(1e12), uint8(3))
	zone := types.NewZone(types.ZoneByID("America/New_York"))
	f.Fuzz(func(t *testing.T, pattern, text string, seconds int64, dialect uint8) {
		instant := types.Time(seconds%1e15, 123e6)
		if p, err := CompileSQL(pattern, true, thisYear); err == nil {
			p.Parse([]byte(text))
		}
		if p, err := CompileSQL(pattern, false, thisYear); err == nil {
			p.Append(nil, instant)
		}
		p, err := Compile(pattern, Dialect(dialect%4), thisYear)
		if err != nil {
			return
		}
		general := *p
		general.layout = nil
		got, ok := p.Parse([]byte(text), zone)
		if want, wantOK := general.Parse([]byte(text), zone); got != want || ok != wantOK {
			t.Errorf("%q by %q: the layout gives %d, %v; the tokens %d, %v", text, pattern, got, ok, want, wantOK)
		}
		printed, _ := p.Append(nil, instant, zone)
		if want, _ := general.Append(nil, instant, zone); string(printed) != string(want) {
			t.Errorf("%q: the layout gives %q; the tokens %q", pattern, printed, want)
		}
	})
}
