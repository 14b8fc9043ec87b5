package orc

import (
	"errors"
	"fmt"
	"time"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

const (
	epoch2015     = 1420070400 // from which stored seconds count
	nanosPerMilli = 1_000_000
)

// timeRules say how to read the dates and times of the open file.
type timeRules struct {
	session *time.Location
	hybrid  bool // days before October 1582 count in the Julian calendar
	legacy  bool // the writer took its offsets from java.util.TimeZone
}

// set follows ReaderImpl, except that it knows that only the Java writer ever used the hybrid calendar unasked.
func (t *timeRules) set(f *file, prolepticByDefault bool) {
	t.legacy = f.writer == javaWriter
	t.hybrid = f.calendar == calendarHybrid || f.calendar != calendarProleptic && t.legacy && !prolepticByDefault
}

// borrowsSecond reports whether a stored instant has one second too many. Writers round toward zero
// when they divide milliseconds, so what falls in the last second before 1970 cannot be stored.
func borrowsSecond(seconds, nanos int64) bool { return seconds < 0 && nanos >= nanosPerMilli }

// A timestampDecoder reads times as TIMESTAMP or as instants. A stored TIMESTAMP is the instant at which
// clocks showed it in the zone of its stripe.
type timestampDecoder struct {
	rules     *timeRules
	isInstant bool

	zoneName      string
	zone, session *types.Zone // zone is nil for UTC
	epoch         int64

	seconds, nanos       runReader
	rowSeconds, rowNanos []int64
	out                  *vector.Vector
}

func (d *timestampDecoder) start(s *stripe, l *layout) error {
	d.seconds.startInts(s.file, l, dataStream, true)
	d.nanos.startInts(s.file, l, secondaryStream, false)
	if d.session == nil {
		d.session = types.NewZone(d.rules.session)
	}
	switch name := string(s.zone); {
	case d.isInstant || name == "UTC" || name == "GMT":
		d.zone, d.zoneName, d.epoch = nil, "", epoch2015
		return nil
	case name == "": // before Hive 1.2, the writer's zone was taken to be the reader's
		d.zone, d.zoneName = d.session, ""
	case name != d.zoneName:
		location := types.LegacyZone(name)
		if location == nil {
			return fmt.Errorf("the writer's time zone %q is unknown", name)
		}
		d.zone, d.zoneName = types.NewZone(location), name
	}
	d.epoch = d.zone.Instant(types.Int128{Hi: epoch2015}).Hi
	return nil
}

func (d *timestampDecoder) seek(p *positions) error {
	if err := d.seconds.seek(p); err != nil {
		return err
	}
	return d.nanos.seek(p)
}

func (d *timestampDecoder) read(n int) (*vector.Vector, error) {
	d.rowSeconds, d.rowNanos = vector.Resized(d.rowSeconds, n), vector.Resized(d.rowNanos, n)
	if err := errors.Join(d.seconds.read(d.rowSeconds), d.nanos.read(d.rowNanos)); err != nil {
		return nil, err
	}
	d.out.Resize(n)
	shifts := d.zone != nil || d.isInstant != (d.out.Type.Kind == types.KindTimestampLocal)
	for i, stored := range d.rowNanos {
		// The low bits count the zeros that were dropped, less one. Arrow writes negative fractions.
		seconds, nanos := d.rowSeconds[i]+d.epoch, stored>>3
		if zeros := stored & 7; zeros != 0 {
			nanos *= types.Pow10[zeros+1]
		}
		if borrowsSecond(seconds, nanos) {
			seconds--
		}
		if nanos < 0 {
			seconds, nanos = seconds-1, nanos+types.NanosPerSecond
		}
		t := types.Int128{Hi: seconds, Lo: uint64(nanos)}
		switch {
		case t.Lo >= types.NanosPerSecond:
			return nil, errors.New("the fraction of a timestamp is out of range")
		case !types.HoldsSeconds(seconds):
			t = types.Int128{}
			d.out.Nulls.Add(i)
		case shifts || seconds < columnar.GregorianStart*types.SecondsPerDay:
			t = d.convert(t)
		}
		d.out.Wides[i] = t
	}
	return d.out, nil
}

func (d *timestampDecoder) convert(t types.Int128) types.Int128 {
	switch {
	case d.zone != nil && d.rules.legacy:
		t = d.zone.LegacyWall(t)
	case d.zone != nil:
		t = d.zone.Wall(t)
	}
	if d.rules.hybrid {
		t = columnar.Proleptic(t)
	}
	switch wantInstant := d.out.Type.Kind == types.KindTimestampLocal; {
	case wantInstant && !d.isInstant:
		return d.session.Instant(t)
	case !wantInstant && d.isInstant:
		return d.session.Wall(t)
	}
	return t
}
