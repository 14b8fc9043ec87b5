package parquet

import (
	"bytes"
	"fmt"
	"time"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// The keys in which Hive's writer records how it wrote dates and times.
const (
	zoneKey        = "writer.time.zone"
	prolepticKey   = "writer.date.proleptic"
	legacyZonesKey = "writer.zone.conversion.legacy"
)

const (
	julianEpoch = 2440588     // the Julian day of 1970-01-01
	year1900    = -2208988800 // before which java.util.TimeZone knows no history
)

// timeSettings are what the session says of files that say nothing themselves.
type timeSettings struct {
	zone                      *time.Location
	skipConversion, proleptic bool

	lastName string // of the last zone that a footer named, which is costly to load
	lastZone *time.Location
}

func readTimeSettings(env formats.Env) timeSettings {
	return timeSettings{
		zone:           env.Zone,
		skipConversion: env.Enabled("hive.parquet.timestamp.skip.conversion"),
		proleptic:      env.Enabled("hive.parquet.date.proleptic.gregorian.default"),
	}
}

// timeRules say how to read the dates and times of one file.
type timeRules struct {
	session      *time.Location
	hybridDates  bool
	hybrid96     bool           // INT96 counts days in the hybrid calendar
	hybrid64     bool           // and so does INT64
	zone96       *time.Location // whose clock an INT96 is to show; nil if it is a clock time already
	legacyZone96 bool           // the writer took its offsets from java.util.TimeZone
}

// rulesOf follows ParquetRecordReaderBase and DataWritableReadSupport, except that it heeds Spark's
// calendar marks, and knows that only writers on Java ever used the hybrid calendar.
func (s *timeSettings) rulesOf(m *footer) (timeRules, error) {
	marks := &m.marks
	java := bytes.HasPrefix(m.createdBy, []byte("parquet-mr"))
	rules := timeRules{session: s.zone, hybridDates: java && !s.proleptic, hybrid96: java || marks.zone != nil}
	if version := string(marks.sparkVersion); version >= "3" {
		rules.hybridDates, rules.hybrid64 = marks.sparkHybrid, marks.sparkHybrid
		rules.hybrid96 = marks.sparkHybrid96 || version < "3.1"
	} else if version != "" {
		rules.hybrid64 = true
	}
	if marks.proleptic != nil {
		rules.hybridDates = !bytes.EqualFold(marks.proleptic, []byte("true"))
	}
	if !java && s.skipConversion {
		return rules, nil
	}
	rules.zone96 = s.zone
	rules.legacyZone96 = bytes.EqualFold(marks.legacyZones, []byte("true")) || marks.legacyZones == nil && marks.zone == nil && rules.hybrid96
	if len(marks.zone) > 0 {
		if string(marks.zone) != s.lastName {
			zone, err := types.LoadZone(string(marks.zone))
			if err != nil {
				return rules, fmt.Errorf("the footer's %s: %w", zoneKey, err)
			}
			s.lastName, s.lastZone = string(marks.zone), zone
		}
		rules.zone96 = s.lastZone
	}
	return rules, nil
}

// A clock turns stored times into those of a table.
type clock struct {
	hybrid    bool
	shown     *types.Zone // in which a stored instant is shown, or nil
	legacy    bool
	standard  int64       // the offset that a legacy writer used before 1900
	toInstant *types.Zone // in which the result is made an instant, or nil
}

// newClock returns a clock for times that are instants to be shown in zone, or else, if that is nil, clock times.
func newClock(zone *time.Location, hybrid, legacy bool, to *types.Type, session *time.Location) clock {
	c := clock{hybrid: hybrid}
	switch wantInstant := to.Kind == types.KindTimestampLocal; {
	case wantInstant && zone == nil:
		c.toInstant = types.NewZone(session)
	case !wantInstant && zone != nil && zone.String() != "UTC":
		c.shown, c.legacy = types.NewZone(zone), legacy
		// The standard offset is the lesser of those of January and July.
		c.standard = min(c.shown.Offset(types.Days(2037, 1, 1)*types.SecondsPerDay), c.shown.Offset(types.Days(2037, 7, 1)*types.SecondsPerDay))
	}
	return c
}

// monotone reports whether later times stay later, which a change of offset breaks.
func (c *clock) monotone() bool { return c.shown == nil && c.toInstant == nil && !c.hybrid }

// adjust converts stored times in place. One that is beyond a TIMESTAMP's years becomes NULL.
func (c *clock) adjust(v *vector.Vector) *vector.Vector {
	shifts := c.shown != nil || c.toInstant != nil
	for i, t := range v.Wides {
		switch {
		case !types.HoldsSeconds(t.Hi):
			v.Wides[i] = types.Int128{}
			v.Nulls.Add(i)
		case shifts || t.Hi < columnar.GregorianStart*types.SecondsPerDay:
			v.Wides[i] = c.convert(t)
		}
	}
	return v
}

func (c *clock) convert(t types.Int128) types.Int128 {
	switch {
	case c.legacy && t.Hi < year1900:
		return c.rebase(types.Int128{Hi: t.Hi + c.standard, Lo: t.Lo})
	case c.shown != nil:
		return c.shown.Wall(c.rebase(t))
	case c.toInstant != nil:
		return c.toInstant.Instant(c.rebase(t))
	}
	return c.rebase(t)
}

func (c *clock) rebase(t types.Int128) types.Int128 {
	if c.hybrid {
		return columnar.Proleptic(t)
	}
	return t
}
