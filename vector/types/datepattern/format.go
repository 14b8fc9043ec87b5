package datepattern

import (
	"slices"

	"hq/vector/types"
)

// Append appends an instant as the clocks of a zone show it. It fails if a value is too wide for its padding.
func (p *Pattern) Append(dst []byte, instant types.Int128, zone *types.Zone) ([]byte, bool) {
	wall := zone.Wall(instant)
	if p.dialect == Simple {
		wall = zone.LegacyWall(instant)
	}
	if p.layout != nil {
		if year, month, day := types.Civil(types.DateOf(wall)); serves(year) {
			return p.layout.append(dst, year, month, day, wall), true
		}
	}
	m := momentOf(wall)
	if p.dialect == Simple && !p.proleptic {
		m.year, m.month, m.day = types.Civil(types.HybridToProleptic(m.days))
	}
	for i := range p.tokens {
		t, start := &p.tokens[i], len(dst)
		switch t.kind {
		case offsetToken:
			dst = t.appendOffset(dst, wall.Hi-instant.Hi)
		case zoneToken:
			dst = t.appendZone(dst, instant.Hi, zone.Location)
		default:
			dst = p.appendField(dst, t, &m)
		}
		if t.pad > 0 && len(dst)-start > t.pad {
			return dst, false
		}
		for len(dst)-start < t.pad {
			dst = slices.Insert(dst, start, ' ')
		}
	}
	return dst, true
}

func (p *Pattern) appendField(dst []byte, t *token, m *moment) []byte {
	switch t.kind {
	case numberToken:
		x := m.get(t.field)
		if x < 0 {
			dst, x = append(dst, '-'), -x
		} else if p.dialect != Simple && t.signsExcess() && x >= types.Pow10[t.least] {
			dst = append(dst, '+')
		}
		return types.AppendPadded(dst, uint64(x), t.least)
	case twoDigitYearToken:
		x := m.get(t.field)
		return types.AppendPadded(dst, uint64(max(x, -x)%100), 2)
	case nameToken:
		return append(dst, t.names[m.get(t.field)]...)
	case fractionToken:
		return types.AppendPadded(dst, uint64(m.nanos/types.Pow10[9-t.count]), t.count)
	case dayPeriodToken:
		return append(dst, dayPeriod(m.seconds/60)...)
	}
	return append(dst, t.text...)
}

func (t *token) isYear() bool { return t.field == year || t.field == yearOfEra || t.field == weekYear }

// signsExcess reports whether t is a year that takes a plus sign when it has more digits than letters.
func (t *token) signsExcess() bool { return t.isYear() && t.count >= 4 }

func dayPeriod(minutes int64) string {
	switch hours := minutes / 60; {
	case minutes == 0:
		return "midnight"
	case minutes == 12*60:
		return "noon"
	case hours < 6 || hours >= 21:
		return "at night"
	case hours < 12:
		return "in the morning"
	case hours < 18:
		return "in the afternoon"
	}
	return "in the evening"
}
