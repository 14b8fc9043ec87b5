package serde

import (
	"bytes"
	"time"

	"hq/internal/fault"
	"hq/vector/types"
	"hq/vector/types/datepattern"
)

// A timestampParser tries the patterns of timestamp.formats, and then Hive's own form (TimestampParser).
type timestampParser struct {
	millis, iso8601 bool
	patterns        []*datepattern.Pattern
	utc             *types.Zone
	spaced          []byte // scratch
}

func newTimestampParser(list string) (*timestampParser, error) {
	p := &timestampParser{utc: types.NewZone(time.UTC)}
	for _, text := range splitPatterns(list) {
		switch text {
		case "":
			continue
		case "millis":
			p.millis = true
			continue
		case "iso8601":
			p.iso8601 = true
			continue
		case "rfc1123":
			text = "[EEE, ]d MMM uuuu HH:mm[:ss] ['GMT'][xx]"
		}
		pattern, err := datepattern.Compile(text, datepattern.Smart, 0)
		if err != nil {
			return nil, fault.Errorf(fault.Semantic, "timestamp.formats has the bad pattern %q: %w", text, err)
		}
		p.patterns = append(p.patterns, pattern)
	}
	return p, nil
}

// splitPatterns cuts a list at the commas that follow no backslash.
func splitPatterns(list string) []string {
	var patterns []string
	var pattern []byte
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == ',':
			patterns, pattern = append(patterns, string(pattern)), nil
		case c == '\\' && i+1 < len(list):
			i++
			pattern = append(pattern, list[i])
		default:
			pattern = append(pattern, c)
		}
	}
	return append(patterns, string(pattern))
}

// parse reads a TIMESTAMP. Text that names a zone gives the time in UTC.
func (p *timestampParser) parse(text []byte) (types.Int128, bool) {
	if len(text) < shortestDate {
		return types.Int128{}, false
	}
	if p.millis {
		if millis, ok := types.ParseInt(text); ok {
			return types.Time(millis/1000, millis%1000*1e6), types.HoldsSeconds(millis / 1000)
		}
	}
	if t, ok := p.byPatterns(text, p.utc); ok {
		return t, true
	}
	return types.ParseTimestamp(text)
}

// parseInstant reads a TIMESTAMP WITH LOCAL TIME ZONE.
func (p *timestampParser) parseInstant(text []byte, zone *types.Zone) (types.Int128, bool) {
	if t, ok := p.byPatterns(text, zone); ok {
		return t, true
	}
	return types.ParseInstant(text, zone)
}

func (p *timestampParser) byPatterns(text []byte, zone *types.Zone) (types.Int128, bool) {
	for _, pattern := range p.patterns {
		if t, ok := pattern.ParseWithDefaults(text, zone); ok {
			return t, true
		}
	}
	if at := len(time.DateOnly); p.iso8601 && bytes.IndexByte(text, 'T') == at {
		p.spaced = append(p.spaced[:0], text...)
		p.spaced[at] = ' '
		return types.ParseInstant(p.spaced, zone)
	}
	return types.Int128{}, false
}
