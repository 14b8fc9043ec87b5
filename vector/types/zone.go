package types

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a static binary may run where the system has no zones
)

// LoadZone returns the time zone of a name that Java's ZoneId takes, such as "Asia/Shanghai" or
// "GMT+8". "LOCAL" is that of the process. The String of the result is the name that Java prints.
func LoadZone(name string) (*time.Location, error) {
	if name = strings.TrimSpace(name); name == "" || strings.EqualFold(name, "local") {
		return processZone(), nil
	}
	if zone := ZoneByID(name); zone != nil {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %q", name)
}

// LegacyZone is ZoneByID that also takes the short names of java.util.TimeZone, such as "PST".
func LegacyZone(name string) *time.Location {
	for pair := range strings.FieldsSeq(shortZoneIDs) {
		if short, id, _ := strings.Cut(pair, "="); short == name {
			return ZoneByID(id)
		}
	}
	return ZoneByID(name)
}

//nolint:misspell // these are names of zones
const shortZoneIDs = `ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo
	AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns
	CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris IET=America/Indiana/Indianapolis
	IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi
	PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles SST=Pacific/Guadalcanal
	VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00`

var processZone = sync.OnceValue(func() *time.Location {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, id, found := strings.Cut(name, "zoneinfo/"); found {
		name = id
	}
	if zone := ZoneByID(strings.TrimPrefix(name, ":")); zone != nil {
		return zone
	}
	if abbreviation, _ := time.Now().Zone(); abbreviation == "UTC" {
		return time.UTC
	}
	return time.Local
})

// regions holds the zones that were loaded, since rows may name them.
var regions sync.Map

// ZoneByID is Java's ZoneId.of. It returns nil for an unknown name.
func ZoneByID(id string) *time.Location {
	for _, prefix := range [...]string{"", "UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(id, prefix); ok && rest != "" && (rest[0] == '+' || rest[0] == '-') {
			return offsetZone(prefix, rest)
		}
	}
	switch {
	case id == "Z" || id == "UT":
		return time.FixedZone(id, 0)
	case id == "" || id == "Local" || id[0] < 'A' || id[0] > 'Z':
		return nil
	}
	if zone, ok := regions.Load(id); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(id)
	if err != nil {
		return nil
	}
	regions.Store(id, zone)
	return zone
}

// offsetZone reads a sign and h, hh, h:mm, hh:mm, hhmm, hh:mm:ss or hhmmss.
func offsetZone(prefix, offset string) *time.Location {
	s := scanner{[]byte(offset[1:]), true}
	seconds := 3600 * s.number(1, 2, 18)
	for unit := int64(60); unit > 0 && len(s.rest) > 0; unit /= 60 {
		s.take(':')
		seconds += unit * s.number(2, 2, 59)
	}
	if !s.done() || seconds > 18*3600 {
		return nil
	}
	name := fmt.Sprintf("%s%c%02d:%02d", prefix, offset[0], seconds/3600, seconds/60%60)
	switch {
	case seconds == 0 && prefix == "":
		name = "Z"
	case seconds == 0:
		name = prefix
	case seconds%60 != 0:
		name += fmt.Sprintf(":%02d", seconds%60)
	}
	if offset[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone(name, int(seconds))
}

// A Zone converts between instants and wall clocks, and remembers the offsets that it has looked up.
// It belongs to one worker.
type Zone struct {
	Location *time.Location
	last     period
	periods  []period // by a slice of the instant's bits; nil until a second period is needed
}

// A period is a stretch of instants that have one offset.
type period struct{ from, to, offset int64 }

// NewZone returns a Zone for a location. Nil means UTC.
func NewZone(location *time.Location) *Zone {
	if location == nil {
		location = time.UTC
	}
	return &Zone{Location: location}
}

// Offset returns the seconds by which the zone is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.last.from <= instant && instant < z.last.to {
		return z.last.offset
	}
	return z.findOffset(instant)
}

func (z *Zone) findOffset(instant int64) int64 {
	const slots, slotBits = 2048, 21 // a slot covers 24 days
	if z.last == (period{}) {
		z.last = z.lookUp(instant)
		return z.last.offset
	}
	if z.periods == nil {
		z.periods = make([]period, slots)
	}
	p := &z.periods[instant>>slotBits&(slots-1)]
	if instant < p.from || instant >= p.to {
		*p = z.lookUp(instant)
	}
	z.last = *p
	return p.offset
}

func (z *Zone) lookUp(instant int64) period {
	t := time.Unix(instant, 0).In(z.Location)
	_, offset := t.Zone()
	p := period{math.MinInt64, math.MaxInt64, int64(offset)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.from = start.Unix()
	}
	if !end.IsZero() {
		p.to = end.Unix()
	}
	return p
}

// Wall returns the TIMESTAMP that clocks in the zone show at an instant.
func (z *Zone) Wall(instant Int128) Int128 {
	instant.Hi += z.Offset(instant.Hi)
	return instant
}

// Instant returns when clocks in the zone show a TIMESTAMP. As in java.time, a time that they skip
// or show twice takes the offset from before the change.
func (z *Zone) Instant(wall Int128) Int128 {
	offset := z.Offset(wall.Hi - SecondsPerDay)
	if z.Offset(wall.Hi-offset) != offset {
		if after := z.Offset(wall.Hi + SecondsPerDay); z.Offset(wall.Hi-after) == after {
			offset = after
		}
	}
	wall.Hi -= offset
	return wall
}

// legacyEpoch is 1900-01-01, before which java.util.TimeZone takes a zone to have had today's standard time.
const legacyEpoch = -2208988800

func (z *Zone) standardOffset() int64 {
	const january, july = 2114380800, 2130019200 // of 2037
	return min(z.Offset(january), z.Offset(july))
}

// LegacyWall is Wall as java.util.Calendar has it.
func (z *Zone) LegacyWall(instant Int128) Int128 {
	if instant.Hi >= legacyEpoch {
		return z.Wall(instant)
	}
	instant.Hi += z.standardOffset()
	return instant
}

// LegacyInstant is Instant as java.util.Calendar has it: a time shown twice is the later instant.
func (z *Zone) LegacyInstant(wall Int128) Int128 {
	if wall.Hi < legacyEpoch+SecondsPerDay && wall.Hi-z.standardOffset() < legacyEpoch {
		wall.Hi -= z.standardOffset()
		return wall
	}
	if after := z.Offset(wall.Hi + SecondsPerDay); z.Offset(wall.Hi-after) == after {
		wall.Hi -= after
		return wall
	}
	return z.Instant(wall)
}
