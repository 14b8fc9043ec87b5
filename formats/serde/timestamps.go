package serde

import (
	"hq/internal/fault"
	"hq/vector/types"
)

// A timestampParser tries the patterns of timestamp.formats, and then Hive's own form (TimestampParser).
type timestampParser struct{}

func newTimestampParser(patterns string) (*timestampParser, error) {
	if patterns != "" {
		return nil, fault.Errorf(fault.Semantic, "timestamp.formats is not supported")
	}
	return &timestampParser{}, nil
}

func (p *timestampParser) parse(text []byte) (types.Int128, bool) {
	if len(text) < shortestDate {
		return types.Int128{}, false
	}
	return types.ParseTimestamp(text)
}

func (p *timestampParser) parseInstant(text []byte, zone *types.Zone) (types.Int128, bool) {
	return types.ParseInstant(text, zone)
}
