package datepattern

import (
	"bytes"
	"time"

	"hq/vector/types"
)

// Parse returns the seconds from 1970 of the instant that text spells. Text that names no zone is in the given one.
func (p *Pattern) Parse(text []byte, zone *types.Zone) (int64, bool) {
	if p.layout != nil && p.layout.parses && p.dialect != Strict {
		if wall, ok := p.layout.parse(text); ok {
			return p.instant(wall, zone), true
		}
	}
	r := reader{rest: text, session: zone.Location}
	var wall types.Int128
	var ok bool
	if p.dialect == Simple {
		wall, ok = p.parseSimple(&r)
	} else {
		wall, ok = p.parseModern(&r)
	}
	if !ok || !types.HoldsSeconds(wall.Hi) {
		return 0, false
	}
	return p.place(wall, &r, zone), true
}

// ParseWithDefaults is Parse for a table's timestamp.formats, in a dialect other than Simple. It keeps
// the nanoseconds, and a field that the text lacks is that of 1970-01-01 00:00:00. Given UTC, it returns
// the TIMESTAMP that Hive reads.
func (p *Pattern) ParseWithDefaults(text []byte, zone *types.Zone) (types.Int128, bool) {
	r := reader{rest: text, session: zone.Location}
	if !r.readModern(p.tokens) || len(r.rest) > 0 {
		return types.Int128{}, false
	}
	if !r.has(yearOfEra) { // YYYY beside a month and a day can only mean the year
		r.put(year, r.or(year, r.or(weekYear, 1970)))
		r.known &^= 1 << weekYear
	}
	if !r.has(dayOfYear) {
		r.put(month, r.or(month, 1))
		r.put(day, r.or(day, 1))
	}
	if r.has(hourOfHalf) || r.has(clockHourOfHalf) {
		r.put(half, r.or(half, 0))
	} else if !r.has(clockHour) {
		r.put(hour, r.or(hour, 0))
	}
	r.put(minute, r.or(minute, 0))
	r.put(second, r.or(second, 0))
	resolver := resolver{values: &r.values, dialect: p.dialect, ok: true}
	wall := types.Midnight(resolver.date())
	seconds, _ := resolver.time()
	if wall.Hi += seconds; !resolver.ok || !types.HoldsSeconds(wall.Hi) {
		return types.Int128{}, false
	}
	return types.Time(p.place(wall, &r, zone), r.or(nano, 0)), true
}

// place returns the instant of a reading, in the zone that the text named or else the given one.
func (p *Pattern) place(wall types.Int128, r *reader, zone *types.Zone) int64 {
	switch {
	case r.has(offset):
		return wall.Hi - r.of[offset]
	case r.zone != nil:
		zone = types.NewZone(r.zone)
	}
	return p.instant(wall, zone)
}

func (p *Pattern) instant(wall types.Int128, zone *types.Zone) int64 {
	if p.dialect == Simple {
		return zone.LegacyInstant(wall).Hi
	}
	return zone.Instant(wall).Hi
}

// A reader holds the text that is left, and what the rest of it gave.
type reader struct {
	rest []byte
	values
	zone, session *time.Location
}

// skip passes a part of the text, and reports whether there was one.
func (r *reader) skip(length int) bool {
	r.rest = r.rest[length:]
	return length > 0
}

func (r *reader) take(c byte) bool { return len(r.rest) > 0 && r.rest[0] == c && r.skip(1) }

func (p *Pattern) parseModern(r *reader) (types.Int128, bool) {
	if !r.readModern(p.tokens) || len(r.rest) > 0 {
		return types.Int128{}, false
	}
	resolver := resolver{values: &r.values, dialect: p.dialect, ok: true}
	days := resolver.date()
	seconds, hasTime := resolver.time()
	if !hasTime { // Hive then takes the day's start in the session's zone
		r.known, r.zone = r.known&^(1<<offset), nil
	}
	return types.Int128{Hi: days*types.SecondsPerDay + seconds}, resolver.ok
}

func (r *reader) readModern(tokens []token) bool {
	for i := 0; i < len(tokens); i++ {
		t := &tokens[i]
		if t.kind == optionalToken {
			if before := *r; !r.readModern(tokens[i+1:][:t.count]) {
				*r = before
			}
			i += t.count
			continue
		}
		for n := 1; n < t.pad && r.take(' '); n++ {
		}
		if !r.readToken(t) {
			return false
		}
	}
	return true
}

func (r *reader) readToken(t *token) bool {
	switch t.kind {
	case literalToken:
		return t.text == "" || hasPrefixFold(r.rest, t.text) && r.skip(len(t.text))
	case nameToken:
		x, length := leadingName(r.rest, t.names)
		return r.skip(length) && r.agree(t.field, x)
	case offsetToken:
		seconds, length := t.offsetStyle().parse(r.rest)
		return r.skip(length) && r.agree(offset, seconds)
	case zoneToken:
		zone, length := parseZoneID(r.rest)
		if named, nameLength := parseZoneName(r.rest, r.session); t.letter == 'z' && nameLength >= length {
			zone, length = named, nameLength
		}
		r.zone = zone
		return r.skip(length)
	case dayPeriodToken:
		x, length := leadingName(r.rest, []string{"in the morning", "in the afternoon", "midnight", "noon", "at night", "in the evening"})
		if h := r.or(clockHourOfHalf, r.or(hourOfHalf, 0)) % 12; x == 4 && h >= 9 {
			x++
		}
		return r.skip(length) && r.agree(half, x&1)
	}
	return r.readNumber(t)
}

func (r *reader) readNumber(t *token) bool {
	signed := t.least < t.most && (t.isYear() || t.count == 1)
	negative := signed && r.take('-')
	plus := !negative && t.signsExcess() && r.take('+')
	_, available := leadingNumber(r.rest, t.most+t.reserved)
	x, digits := leadingNumber(r.rest, min(t.most, max(t.least, available-t.reserved)))
	if digits < t.least || negative && x == 0 || t.signsExcess() && !negative && plus != (digits > t.least) {
		return false
	}
	switch {
	case negative:
		x = -x
	case t.kind == twoDigitYearToken:
		x += 2000
	case t.kind == fractionToken:
		x *= types.Pow10[9-digits]
	}
	return r.skip(digits) && r.agree(t.field, x)
}

// parseSimple follows a lenient SimpleDateFormat: it skips blanks before a field and whatever follows
// the last, and rolls a field that is out of range into the next.
func (p *Pattern) parseSimple(r *reader) (types.Int128, bool) {
	ambiguous := false
	for i := range p.tokens {
		t := &p.tokens[i]
		if t.kind == literalToken {
			if !bytes.HasPrefix(r.rest, []byte(t.text)) {
				return types.Int128{}, false
			}
			r.skip(len(t.text))
			continue
		}
		before := len(r.rest)
		r.rest = bytes.TrimLeft(r.rest, " \t")
		if blanks := before - len(r.rest); !t.isNumeric() && !r.readSimpleWord(t) || t.isNumeric() && !r.readSimpleNumber(t, blanks, &ambiguous) {
			return types.Int128{}, false
		}
	}
	if ambiguous { // the year is within the 80 before now and the 20 after
		first := int64(p.thisYear - 80)
		for _, f := range [...]field{yearOfEra, weekYear} {
			r.of[f] = first + types.FloorMod(r.of[f]-first, 100)
		}
	}
	return resolveSimple(&r.values), true
}

func (r *reader) readSimpleNumber(t *token, blanks int, ambiguous *bool) bool {
	most := t.most
	if most < manyDigits { // the blanks count toward a fixed width
		if most -= blanks; most > len(r.rest) {
			return false
		}
	}
	negative := r.take('-')
	if negative {
		most--
	}
	x, digits := leadingNumber(r.rest, most)
	if t.isYear() {
		*ambiguous = t.count <= 2 && digits == 2 && !negative
	}
	if negative {
		x = -x
	}
	r.put(t.field, int64(int32(x)))
	return r.skip(digits)
}

func (r *reader) readSimpleWord(t *token) bool {
	if t.kind == nameToken {
		x, length := leadingName(r.rest, t.names)
		if y, longer := leadingName(r.rest, t.otherNames); longer > length {
			x, length = y, longer
		}
		r.put(t.field, x)
		return r.skip(length)
	}
	styles := []offsetStyle{{hourDigits: 2, least: 2, most: 2}, {prefix: "GMT", zero: "GMT", hourDigits: 1, colons: true, least: 2, most: 2}}
	if t.letter == 'X' {
		styles = []offsetStyle{t.offsetStyle()}
	}
	for _, style := range styles {
		if seconds, length := style.parse(r.rest); r.skip(length) {
			r.put(offset, seconds)
			return true
		}
	}
	zone, length := parseZoneName(r.rest, r.session)
	r.zone = zone
	return t.letter != 'X' && r.skip(length)
}
