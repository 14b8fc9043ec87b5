package serde

import (
	"bytes"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
)

// Sheet is CSV as spreadsheets write it (RFC 4180), with typed columns. It is a Quoter, and only reads.
// Rows without a value are left out. A value that does not fit, or that has no column, is an error.
type Sheet struct {
	Dialect Quoting // Lenient. A zero Quote or Escape is none
	Width   int     // the fields of a row; columns beyond them are NULL
	Trim    bool    // blanks around a string that has no quotes are dropped
	// Header, unless it is empty, is a line that is no row: files that were joined repeat their header.
	Header string
}

// Textual implements SerDe.
func (Sheet) Textual() bool { return true }

// NewEncoder implements SerDe.
func (Sheet) NewEncoder(*formats.WriteOptions, bool) (Encoder, error) {
	return nil, fault.Errorf(fault.Semantic, "inferred CSV can only be read")
}

// Quoting implements Quoter.
func (s Sheet) Quoting(*formats.Storage) (*Quoting, error) {
	if s.Dialect.Quote == 0 {
		return nil, nil
	}
	return &s.Dialect, nil
}

// QuoteAdvice follows an error in the quotes of a Sheet.
const QuoteAdvice = `The option 'quote'='' makes quotes plain text, and 'escape'='\\' reads \" as a quote`

// A sheetSource is a delimitedSource whose marks leave out the separators between quotes.
type sheetSource struct {
	*delimitedSource
	Sheet
	strict []*strictParser // parallel to columns, and nil for strings
	texts  [][]byte        // likewise: the values, when some differ from their bytes in data

	quoted, nested bool // the batch has quotes; and some within a quoted value
	quotes, edges  vector.Bitmap
	lineEnds       vector.Bitmap
	inQuotes       []bool // parallel to fields
}

// NewDecoder implements SerDe.
func (s Sheet) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	properties := options.Storage.Properties
	syntax := &syntax{separators: defaultSeparators(), null: `\N`}
	if null, ok := properties["null"]; ok {
		syntax.null = null
	}
	delimited, err := newDelimitedSource(syntax, options)
	if err != nil {
		return nil, err
	}
	n := len(options.Columns)
	source := &sheetSource{delimitedSource: delimited, Sheet: s, strict: make([]*strictParser, n), texts: make([][]byte, n)}
	for c, position := range options.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		if source.strict[c], err = newStrictParser(source.parsers[c], options.Storage.Columns[position].Name, properties); err != nil {
			return nil, err
		}
	}
	d := newDecoder(options, source, nil)
	d.ignores = source.isNoRow
	return d, nil
}

func (s *sheetSource) isNoRow(record []byte) bool {
	return s.isEmpty(record) || s.Header != "" && string(bytes.TrimPrefix(record, []byte(ByteOrderMark))) == s.Header
}

// isEmpty reports whether all the fields of a record are.
func (s *sheetSource) isEmpty(record []byte) bool {
	q := s.Dialect
	for at := 0; at < len(record); at++ {
		switch c := record[at]; {
		case c == ' ' || c == '\t' || c == q.Separator:
		// In a file of one column, "" is how a row with no value differs from an empty line.
		case c == q.Quote && c != 0 && s.Width > 1 && at+1 < len(record) && record[at+1] == c && q.endsField(record, at+2):
			at++
		default:
			return false
		}
	}
	return true
}

// begin checks the shape of every record, whatever columns are wanted.
func (s *sheetSource) begin(data []byte, records []vector.Span) error {
	if err := s.delimitedSource.begin(data, records); err != nil {
		return err
	}
	q := s.Dialect
	s.marks = s.markByte(s.marks, q.Separator)
	s.quoted, s.nested = q.Quote != 0 && s.holds(q.Quote), false
	if s.quoted && (q.Escape != 0 && s.holds(q.Escape) || !s.unmarkRegular()) {
		if err := s.markByFields(); err != nil {
			return err
		}
	}
	s.findFields(s.Width - 1)
	for i, last := range s.fields {
		record := records[i]
		if end, rowEnd := last.Off+last.Len, record.Off+record.Len; end != rowEnd && !isMissing(last) && !s.isEmpty(data[end:rowEnd]) {
			return errorAt(record, "the row has more than %d fields, so its values cannot be told apart: %.60q is left over. "+
				"A value that holds the separator needs quotes; else see the options 'separator', 'quote' and 'skip'", s.Width, data[end+1:rowEnd])
		}
	}
	return nil
}

// unmarkRegular clears the marks between quotes a word at a time. It reports false, and leaves the marks
// undefined, unless each quote stands at an end of a field or beside another.
func (s *sheetSource) unmarkRegular() bool {
	s.quotes, s.edges, s.lineEnds = s.markByte(s.quotes, s.Dialect.Quote), s.markByte(s.edges, '\n'), s.markByte(s.lineEnds, '\r')
	start, end := s.extent()
	from, to := start>>6, vector.Words(end)
	first := s.live[0].Off
	s.quotes[from] &= ^uint64(0) << (first & 63)
	for w := from; w < to; w++ {
		s.edges[w] |= s.lineEnds[w] | s.marks[w] | s.quotes[w]
	}
	s.edges[to] = 0
	s.edges[end>>6] |= 1 << (end & 63)
	var carry, irregular, doubled, edgeBefore, quoteBefore uint64
	edgeBefore = 1 << (first & 63)
	for w := from; w < to; w++ {
		quotes, edges := s.quotes[w], s.edges[w]
		inside := oddPrefixes(quotes) ^ carry
		opening, closing := quotes&inside, quotes&^inside
		irregular |= opening&^(edges<<1|edgeBefore) | closing&^(edges>>1|s.edges[w+1]<<63)
		doubled |= opening & (quotes<<1 | quoteBefore)
		s.marks[w] &^= inside
		carry, edgeBefore, quoteBefore = uint64(int64(inside)>>63), edges>>63, quotes>>63
	}
	s.nested = doubled != 0
	return irregular == 0
}

// markByFields sets the marks by walking through every field.
func (s *sheetSource) markByFields() error {
	start, end := s.extent()
	clear(s.marks[start>>6 : vector.Words(end)])
	s.nested = true
	for _, record := range s.live {
		for at, rowEnd := bounds(record); at < rowEnd; at++ {
			fieldEnd, wellFormed := s.Dialect.FieldEnd(s.data[:rowEnd], at)
			if !wellFormed {
				return errorAt(record, "text follows the closing quote in %.60q. %s", s.data[at:fieldEnd], QuoteAdvice)
			}
			if at = fieldEnd; at < rowEnd {
				s.marks[at>>6] |= 1 << (at & 63)
			}
		}
	}
	return nil
}

func (s *sheetSource) decode(c int, out *vector.Vector, bad *badValues) error {
	if s.columns[c] < s.Width {
		s.findFields(s.columns[c])
	} else {
		s.fields = allMissing(s.fields, len(s.live))
	}
	if p := s.strict[c]; p != nil {
		if s.quoted {
			s.strip()
		}
		return p.parse(out, s.data, s.fields, s.data, s.fields, bad)
	}
	data := s.data
	if s.strip(); s.nested && s.needsCopy() {
		s.texts[c] = s.copyValues(s.texts[c][:0])
		data = s.texts[c]
	}
	s.parsers[c].parse(out, data, s.fields)
	return nil
}

// strip narrows the fields to what lies within their quotes or blanks. An empty one becomes missing.
func (s *sheetSource) strip() {
	s.inQuotes = vector.Resized(s.inQuotes, len(s.fields))
	clear(s.inQuotes)
	data, quote := s.data, s.Dialect.Quote
	for i, field := range s.fields {
		if field.Len == 0 || isMissing(field) {
			s.fields[i] = missing
			continue
		}
		from, to := bounds(field)
		if data[from] > ' ' && data[to-1] > ' ' && data[from] != quote {
			continue
		}
		if opening := s.Dialect.skipSpaces(data[:to], from); s.quoted && opening < to && data[opening] == quote {
			for data[to-1] != quote {
				to--
			}
			from, to, s.inQuotes[i] = opening+1, to-1, true
		} else if s.Trim {
			from, to = trimBounds(data, from, to)
		}
		if s.fields[i] = between(from, to); from >= to {
			s.fields[i] = missing
		}
	}
}

func trimBounds(data []byte, from, to int) (int, int) {
	for from < to && (data[from] == ' ' || data[from] == '\t') {
		from++
	}
	for from < to && (data[to-1] == ' ' || data[to-1] == '\t') {
		to--
	}
	return from, to
}

func (s *sheetSource) needsCopy() bool {
	q := s.Dialect
	for i, field := range s.fields {
		if !s.inQuotes[i] || isMissing(field) {
			continue
		}
		if text := bytesOf(s.data, field); bytes.IndexByte(text, q.Quote) >= 0 || q.Escape != 0 && bytes.IndexByte(text, q.Escape) >= 0 {
			return true
		}
	}
	return false
}

// copyValues moves the values of all fields to dst.
func (s *sheetSource) copyValues(dst []byte) []byte {
	for i, field := range s.fields {
		if isMissing(field) {
			continue
		}
		start := len(dst)
		if s.inQuotes[i] {
			dst = s.Dialect.AppendQuoted(dst, bytesOf(s.data, field))
		} else {
			dst = append(dst, bytesOf(s.data, field)...)
		}
		s.fields[i] = between(start, len(dst))
	}
	return dst
}
