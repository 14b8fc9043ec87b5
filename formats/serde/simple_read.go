package serde

import (
	"bytes"

	"hq/formats"
	"hq/vector"
	"hq/vector/kernel"
)

// A delimitedSource finds the fields of a batch in a bitmap of its delimiters. Each live record has
// a cursor, so that columns read from left to right cost one step each, and others are never visited.
type delimitedSource struct {
	*textContext
	columns    []int
	parsers    []*textParser // parallel to columns
	lastColumn int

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
	s, err := newDelimitedSource(syntax, options)
	if err != nil {
		return nil, err
	}
	return newDecoder(options, s, syntax.charset), nil
}

func newDelimitedSource(syntax *syntax, options *formats.ReadOptions) (s *delimitedSource, err error) {
	s = &delimitedSource{columns: options.Columns, lastColumn: len(options.Storage.Columns) - 1}
	if s.textContext, err = newTextContext(syntax, options); err == nil {
		s.parsers, err = s.newParsers(options)
	}
	return s, err
}

func (s *delimitedSource) begin(data []byte, records []vector.Span) error {
	s.data, s.live, s.marked, s.next = data, records, false, 0
	return nil
}

// extent returns the part of data that holds the live records, from the start of a word of marks.
func (s *delimitedSource) extent() (start, end int) {
	_, end = bounds(s.live[len(s.live)-1])
	return int(s.live[0].Off) &^ 63, end
}

// markByte returns a bitmap of data, reusing buf, that is right for the live records.
func (s *delimitedSource) markByte(buf vector.Bitmap, c byte) vector.Bitmap {
	start, end := s.extent()
	buf = vector.Resized(buf, len(s.data)>>6+2)
	kernel.MarkByte(buf[start>>6:], s.data[start:end], c)
	return buf
}

// holds reports false only if no live record has the byte.
func (s *delimitedSource) holds(c byte) bool {
	_, end := s.extent()
	return bytes.IndexByte(s.data[s.live[0].Off:end], c) >= 0
}

func (s *delimitedSource) mark() {
	s.marks, s.marked = s.markByte(s.marks, s.separators[0]), true
	s.hasEscapes = s.escaped && s.holds(s.escape)
	if s.hasEscapes && s.escape != s.separators[0] { // LazyStruct looks for the separator first
		s.unmarkEscaped(s.marks)
	}
}

func (s *delimitedSource) unmarkEscaped(marks vector.Bitmap) {
	for _, record := range s.live {
		for at, end := bounds(record); at < end; at += 2 {
			next := bytes.IndexByte(s.data[at:end], s.escape)
			if next < 0 {
				break
			}
			if at += next; at+1 < end {
				marks.Remove(at + 1)
			}
		}
	}
}

func (s *delimitedSource) decode(c int, out *vector.Vector, bad *badValues) error {
	if !s.marked {
		s.mark()
	}
	s.findFields(s.columns[c])
	s.bad = bad
	s.parsers[c].parse(out, s.data, s.fields)
	return nil
}

// findFields sets fields to a column of the live records.
func (s *delimitedSource) findFields(column int) {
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
}

func (s *delimitedSource) keep(rows []uint32) {
	s.kept = vector.Resized(s.kept, len(rows))
	kernel.Gather(s.kept, s.live, rows)
	s.live = s.kept
	if s.next > 0 {
		kernel.Gather(s.at, s.at, rows)
	}
}
