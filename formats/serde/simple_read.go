package serde

import (
	"bytes"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A delimitedSource finds the fields of a batch in a bitmap of its delimiters. Each live record has
// a cursor, so that columns read from left to right cost one step each, and others are never visited.
type delimitedSource struct {
	*textContext
	columns    []int
	parsers    []*textParser // parallel to columns
	lastColumn int
	transcoder *transcoder // nil for UTF-8

	data   []byte
	live   []vector.Span
	marks  vector.Bitmap // of data
	marked bool
	at     []uint32 // where column next starts in each live record
	next   int      // or zero, when at is not set

	kept, fields []vector.Span
}

// NewDecoder implements SerDe.
func (Simple) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	syntax, err := newSyntax(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	timestamps, err := newTimestampParser(options.Storage.Properties["timestamp.formats"])
	if err != nil {
		return nil, err
	}
	s := &delimitedSource{
		textContext: &textContext{
			syntax:           syntax,
			zone:             types.NewZone(options.Zone),
			extendedBooleans: options.Enabled(conf.ExtendedBooleans.Name()),
			nullHasDigits:    strings.ContainsAny(syntax.null, "0123456789"),
			timestamps:       timestamps,
		},
		columns:    options.Columns,
		parsers:    make([]*textParser, len(options.Columns)),
		lastColumn: len(options.Storage.Columns) - 1,
	}
	if syntax.charset != nil {
		s.transcoder = &transcoder{transformer: syntax.charset.NewDecoder()}
	}
	for c, position := range options.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		column := options.Storage.Columns[position]
		if err := syntax.checkNesting(column); err != nil {
			return nil, err
		}
		s.parsers[c] = newTextParser(s.textContext, column.Type, 1)
	}
	return newDecoder(options, s), nil
}

func (s *delimitedSource) begin(data []byte, records []vector.Span) ([]vector.Span, error) {
	if s.transcoder != nil { // before splitting, since the second byte of a character may equal a delimiter
		rows, err := s.transcoder.convert(data, records)
		if err != nil {
			return nil, err
		}
		data, records = rows.Data, rows.Spans
	}
	s.data, s.live, s.marked, s.next = data, records, false, 0
	return records, nil
}

func (s *delimitedSource) mark() {
	_, end := bounds(s.live[len(s.live)-1])
	start := int(s.live[0].Off) &^ 63
	s.marks = vector.Resized(s.marks, len(s.data)>>6+2)
	kernel.MarkByte(s.marks[start>>6:], s.data[start:end], s.separators[0])
	s.marked = true
	if s.hasEscapes = s.escaped && bytes.IndexByte(s.data[start:end], s.escape) >= 0; s.hasEscapes {
		s.unmarkEscaped()
	}
}

func (s *delimitedSource) unmarkEscaped() {
	if s.escape == s.separators[0] {
		return // LazyStruct looks for the separator first
	}
	for _, record := range s.live {
		for at, end := bounds(record); at < end; at += 2 {
			next := bytes.IndexByte(s.data[at:end], s.escape)
			if next < 0 {
				break
			}
			if at += next; at+1 < end {
				s.marks.Remove(at + 1)
			}
		}
	}
}

func (s *delimitedSource) decode(c int, out *vector.Vector, bad *badValues) error {
	if !s.marked {
		s.mark()
	}
	column := s.columns[c]
	if s.next == 0 || column < s.next {
		s.at, s.next = vector.Resized(s.at, len(s.live)), 0
		at := s.at[:len(s.live)]
		for i, record := range s.live {
			at[i] = record.Off
		}
	}
	s.fields = vector.Resized(s.fields, len(s.live))
	kernel.NextFields(s.fields, s.at, s.live, s.marks, column-s.next)
	s.next = column + 1
	if s.takesRest && column == s.lastColumn {
		for i, record := range s.live {
			if !isMissing(s.fields[i]) {
				s.fields[i].Len = record.Off + record.Len - s.fields[i].Off
			}
		}
	}
	s.bad = bad
	s.parsers[c].parse(out, s.data, s.fields)
	return nil
}

func (s *delimitedSource) keep(rows []uint32) {
	s.kept = vector.Resized(s.kept, len(rows))
	kernel.Gather(s.kept, s.live, rows)
	s.live = s.kept
	if s.next > 0 {
		kernel.Gather(s.at, s.at, rows)
	}
}
