package datepattern

import (
	"bytes"
	"time"

	"hq/vector/types"
)

// An offsetStyle is one way to spell a distance from UTC.
type offsetStyle struct {
	prefix, zero string // zero, if not empty, stands for no distance
	hourDigits   int
	colons       bool
	least, most  int // of the parts: hours, minutes, seconds
}

var gmtStyle = offsetStyle{prefix: "GMT", zero: "GMT", hourDigits: 2, colons: true, least: 2, most: 3}

func (t *token) offsetStyle() offsetStyle {
	n, style := t.count, offsetStyle{hourDigits: 2}
	switch {
	case t.letter == 'O' && n == 1:
		return offsetStyle{prefix: "GMT", zero: "GMT", hourDigits: 1, colons: true, least: 1, most: 3}
	case n == 4 && (t.letter == 'O' || t.letter == 'Z'):
		return gmtStyle
	case t.letter == 'Z' && n < 4:
		n = 2
	case t.letter != 'x':
		style.zero = "Z"
	}
	style.colons, style.least, style.most = n == 3 || n == 5, min(n, 2), 2+n/4
	if t.hoursOnly {
		style.most = 1
	}
	return style
}

func (t *token) appendOffset(dst []byte, seconds int64) []byte {
	return t.offsetStyle().append(dst, seconds)
}

func (s offsetStyle) append(dst []byte, seconds int64) []byte {
	if seconds == 0 && s.zero != "" {
		return append(dst, s.zero...)
	}
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = types.AppendPadded(append(append(dst, s.prefix...), sign), uint64(seconds/3600), s.hourDigits)
	for part, unit := 2, int64(60); part <= s.most && (part <= s.least || seconds%(60*unit) != 0); part, unit = part+1, 1 {
		if s.colons {
			dst = append(dst, ':')
		}
		dst = types.AppendPadded(dst, uint64(seconds/unit%60), 2)
	}
	return dst
}

// parse returns the distance that text starts with, and its length, which is zero if there is none.
func (s offsetStyle) parse(text []byte) (seconds int64, length int) {
	at := len(s.prefix)
	if !hasPrefixFold(text, s.prefix) || len(text) == at || text[at] != '+' && text[at] != '-' {
		if hasPrefixFold(text, s.zero) {
			length = len(s.zero)
		}
		return 0, length
	}
	hours, digits := leadingNumber(text[at+1:], 2)
	seconds, length = hours*3600, at+1+digits
	parts := 1
	for unit := int64(60); parts < s.most; parts, unit = parts+1, 1 {
		rest, colon := bytes.CutPrefix(text[length:], []byte(":"))
		x, n := leadingNumber(rest, 2)
		if colon != s.colons || n < 2 || x > 59 {
			break
		}
		seconds, length = seconds+x*unit, len(text)-len(rest)+2
	}
	if digits < s.hourDigits || parts < s.least || seconds > 18*3600 {
		return 0, 0
	}
	if text[at] == '-' {
		seconds = -seconds
	}
	return seconds, length
}

// zoneNames are the English names that hq knows. The first of an abbreviation is the one that is parsed.
var zoneNames = [...]struct {
	short, long string
	minutes     int64
}{
	{"UTC", "Coordinated Universal Time", 0}, {"GMT", "Greenwich Mean Time", 0}, {"BST", "British Summer Time", 60},
	{"EST", "Eastern Standard Time", -300}, {"EDT", "Eastern Daylight Time", -240},
	{"CST", "Central Standard Time", -360}, {"CDT", "Central Daylight Time", -300},
	{"MST", "Mountain Standard Time", -420}, {"MDT", "Mountain Daylight Time", -360},
	{"PST", "Pacific Standard Time", -480}, {"PDT", "Pacific Daylight Time", -420},
	{"AKST", "Alaska Standard Time", -540}, {"AKDT", "Alaska Daylight Time", -480},
	{"WET", "Western European Standard Time", 0}, {"WEST", "Western European Summer Time", 60},
	{"CET", "Central European Standard Time", 60}, {"CEST", "Central European Summer Time", 120},
	{"EET", "Eastern European Standard Time", 120}, {"EEST", "Eastern European Summer Time", 180},
	{"MSK", "Moscow Standard Time", 180}, {"IST", "India Standard Time", 330}, {"HKT", "Hong Kong Standard Time", 480},
	{"CST", "China Standard Time", 480}, {"CDT", "China Daylight Time", 540},
	{"JST", "Japan Standard Time", 540}, {"KST", "Korean Standard Time", 540},
	{"AEST", "Australian Eastern Standard Time", 600}, {"AEDT", "Australian Eastern Daylight Time", 660},
	{"NZST", "New Zealand Standard Time", 720}, {"NZDT", "New Zealand Daylight Time", 780},
}

// appendZone appends a zone's ID or name. One that has no name here is spelled by its distance from GMT.
func (t *token) appendZone(dst []byte, instant int64, location *time.Location) []byte {
	short, seconds := time.Unix(instant, 0).In(location).Zone()
	if t.letter == 'V' {
		return append(dst, location.String()...)
	}
	for _, name := range zoneNames {
		if t.count == 4 && name.short == short && 60*name.minutes == int64(seconds) {
			return append(dst, name.long...)
		}
	}
	if short == location.String() || t.count < 4 && short != "" && isLetter(short[0]) {
		return append(dst, short...)
	}
	return gmtStyle.append(dst, int64(seconds))
}

// parseZoneName returns the zone whose name text starts with, and the name's length. The session's own
// name for its zone wins.
func parseZoneName(text []byte, session *time.Location) (location *time.Location, length int) {
	for _, name := range zoneNames {
		for _, spelling := range [...]string{name.long, name.short} {
			if len(spelling) < length || !hasPrefixFold(text, spelling) {
				continue
			}
			short, seconds := time.Unix(0, 0).In(session).Zone()
			if len(spelling) > length || short == name.short && int64(seconds) == 60*name.minutes {
				location, length = time.FixedZone("", int(60*name.minutes)), len(spelling)
			}
		}
	}
	return location, length
}

// parseZoneID returns the zone whose ID text starts with, and the ID's length.
func parseZoneID(text []byte) (*time.Location, int) {
	const longestID = 40
	n := 0
	for n < min(len(text), longestID) && (isLetter(text[n]) || isDigit(text[n]) || bytes.IndexByte([]byte("/_+-:"), text[n]) >= 0) {
		n++
	}
	location := types.ZoneByID(string(text[:n]))
	if location == nil {
		return nil, 0
	}
	return location, n
}
