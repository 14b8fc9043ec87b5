package serde

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// CSV is OpenCSVSerde, for text files. It is a Quoter. It decodes columns of any scalar type; that
// Hive takes them all for STRING is the business of text.CSV.
type CSV struct{}

// Textual implements SerDe.
func (CSV) Textual() bool { return true }

// A Quoter is a SerDe whose records may hold line ends between quotes.
type Quoter interface {
	SerDe
	// Quoting returns the dialect of a table, or nil if quotes cannot be found in its raw bytes.
	Quoting(storage *formats.Storage) (*Quoting, error)
}

// MaxQuotedLines is the most bytes from an opening quote to the start of the last line that it spans.
// A reader that starts within a file must look this far to know that it is not between quotes.
const MaxQuotedLines = 2 << 20

// A Quoting is a dialect of CSV.
type Quoting struct {
	Separator, Quote, Escape byte
	// Lenient says that only a quote at the start of a field opens, and that any other is text.
	Lenient bool
}

// Quoting implements Quoter.
func (CSV) Quoting(storage *formats.Storage) (*Quoting, error) {
	syntax, quoting, err := newCSVSyntax(storage)
	if err != nil || syntax.charset.hidesASCII() {
		return nil, err
	}
	return &quoting, nil
}

// hidesASCII reports whether a byte of a longer character may look like a backslash.
func (c *charset) hidesASCII() bool {
	if c == nil {
		return false
	}
	_, oneByte := c.Encoding.(*charmap.Charmap)
	return !oneByte
}

func newCSVSyntax(storage *formats.Storage) (*syntax, Quoting, error) {
	q := Quoting{Separator: ',', Quote: '"', Escape: '"'}
	for name, c := range map[string]*byte{"separatorChar": &q.Separator, "quoteChar": &q.Quote, "escapeChar": &q.Escape} {
		text, ok := storage.Properties[name]
		if !ok {
			continue
		}
		if text == "" || text[0] >= utf8.RuneSelf || text[0] == '\n' || text[0] == '\r' {
			return nil, q, fault.Errorf(fault.Semantic, "%s is %q, and only an ASCII character that ends no line is supported", name, text)
		}
		*c = text[0]
	}
	if q.Escape == '"' { // Hive takes that for "not set"
		q.Escape = '\\'
	}
	if q.Separator == q.Quote || q.Separator == q.Escape || q.Quote == q.Escape && q.Quote != 0 {
		return nil, q, fault.Errorf(fault.Semantic, "separatorChar, quoteChar and escapeChar must differ, and are %s, %s and %s",
			showByte(q.Separator), showByte(q.Quote), showByte(q.Escape))
	}
	s, err := newScalarSyntax(storage, "OpenCSVSerde")
	if err != nil {
		return nil, q, err
	}
	s.separators[0], s.escape = q.Separator, q.Escape
	return s, q, nil
}

// A csvSource is a delimitedSource whose marks leave out the separators between quotes.
type csvSource struct {
	*delimitedSource
	Quoting
	plain   bool          // the batch has no quote and no escape
	special vector.Bitmap // the quotes and escapes of data
	escapes vector.Bitmap
	texts   [][]byte // parallel to columns: the values, when some differ from their bytes in data
}

// NewDecoder implements SerDe.
func (CSV) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	syntax, quoting, err := newCSVSyntax(options.Storage)
	if err != nil {
		return nil, err
	}
	source, err := newDelimitedSource(syntax, options)
	if err != nil {
		return nil, err
	}
	s := &csvSource{delimitedSource: source, Quoting: quoting, texts: make([][]byte, len(options.Columns))}
	return newDecoder(options, s, syntax.charset), nil
}

// begin marks at once, since quotes pair up rightly only while all records are alive.
func (s *csvSource) begin(data []byte, records []vector.Span) error {
	if err := s.delimitedSource.begin(data, records); err != nil || len(s.columns) == 0 {
		return err
	}
	s.marks = s.markByte(s.marks, s.Separator)
	escaped := s.holds(s.Escape)
	if s.plain = !escaped && !s.holds(s.Quote); s.plain {
		return nil
	}
	s.special = s.markByte(s.special, s.Quote)
	if escaped {
		s.unmarkEscaped(s.marks)
		s.unmarkEscaped(s.special)
	}
	start, end := s.extent()
	from, to := start>>6, vector.Words(end)
	s.special[from] &= ^uint64(0) << (s.live[0].Off & 63)
	unmarkQuoted(s.marks[from:to], s.special[from:to])
	if s.charset.hidesASCII() { // or else the container has paired the quotes
		if err := s.checkQuotes(); err != nil {
			return err
		}
	}
	if escaped {
		s.escapes = s.markByte(s.escapes, s.Escape)
		for w := from; w < to; w++ {
			s.special[w] |= s.escapes[w]
		}
	}
	return nil
}

// unmarkQuoted clears the marks that follow an odd number of quotes.
func unmarkQuoted(marks, quotes []uint64) {
	var carry uint64
	for w, word := range quotes[:len(marks)] {
		inside := oddPrefixes(word) ^ carry
		marks[w] &^= inside
		carry = uint64(int64(inside) >> 63)
	}
}

// oddPrefixes sets each bit up to which a word has an odd number of bits.
func oddPrefixes(word uint64) uint64 {
	word ^= word << 1
	word ^= word << 2
	word ^= word << 4
	word ^= word << 8
	word ^= word << 16
	return word ^ word<<32
}

func (s *csvSource) checkQuotes() error {
	for _, record := range s.live {
		if s.Scan(bytesOf(s.data, record)).Odd {
			return errorAt(record, "a quote does not close on its line, as it must in the encoding %s", s.charset.name)
		}
	}
	return nil
}

func (s *csvSource) decode(c int, out *vector.Vector, bad *badValues) error {
	if s.findFields(s.columns[c]); s.columns[c] == 0 {
		for i, record := range s.live {
			if record.Len == 0 {
				s.fields[i] = missing
			}
		}
	}
	s.bad = bad
	if s.plain {
		s.parsers[c].parse(out, s.data, s.fields)
		return nil
	}
	stripped := s.strip()
	if stripped == len(s.fields) {
		s.parsers[c].parse(out, s.data, s.fields)
		return nil
	}
	s.texts[c] = s.unquoteFrom(stripped, s.texts[c][:0])
	s.parsers[c].parseCopy(out, s.texts[c], s.fields, s.live, bad)
	return nil
}

// inner returns a field without the quotes around it, and whether that is its value.
func (s *csvSource) inner(field vector.Span) (vector.Span, bool) {
	if field.Len >= 2 && s.data[field.Off] == s.Quote && s.data[field.Off+field.Len-1] == s.Quote {
		field = vector.Span{Off: field.Off + 1, Len: field.Len - 2}
	}
	for at, end := field.Off, field.Off+field.Len; at < end; at = at&^63 + 64 {
		if word := s.special[at>>6] >> (at & 63); word<<(64-min(end-at, 64)) != 0 {
			return field, false
		}
	}
	return field, true
}

// strip takes the quotes off the fields until it meets one that needs more, and returns how many it did.
func (s *csvSource) strip() int {
	for i, field := range s.fields {
		if isMissing(field) {
			continue
		}
		value, ok := s.inner(field)
		if !ok {
			return i
		}
		s.fields[i] = value
	}
	return len(s.fields)
}

// unquoteFrom moves the values of all fields to dst. Those before a row are stripped already.
func (s *csvSource) unquoteFrom(row int, dst []byte) []byte {
	for i, field := range s.fields {
		if isMissing(field) {
			continue
		}
		start := len(dst)
		if i < row {
			dst = append(dst, bytesOf(s.data, field)...)
		} else if value, ok := s.inner(field); ok {
			dst = append(dst, bytesOf(s.data, value)...)
		} else {
			from := int(field.Off - s.live[i].Off)
			dst = s.appendUnquoted(dst, bytesOf(s.data, s.live[i]), from, from+int(field.Len))
		}
		s.fields[i] = between(start, len(dst))
	}
	return dst
}

// appendUnquoted appends the value of a field of a line as opencsv's CSVParser has it. That drops an
// escape which escapes nothing, and keeps a quote in the middle of a field unless only blanks precede it.
func (q Quoting) appendUnquoted(dst, line []byte, from, to int) []byte {
	start, inQuotes, inField := len(dst), false, false
	for at := from; at < to; at++ {
		c, more := line[at], at+1 < to
		switch {
		case c == q.Escape:
			if inField = true; more && (line[at+1] == q.Quote || line[at+1] == q.Escape || line[at+1] == q.Separator) {
				at++
				dst = append(dst, line[at])
			}
		case c != q.Quote:
			dst, inField = append(dst, c), true
		case more && line[at+1] == q.Quote && (inQuotes || inField):
			dst, inField = append(dst, c), !inField
			at++
		default:
			inQuotes, inField = !inQuotes, !inField
			if !more || !hasThreeChars(line[:at]) || line[at-1] == q.Separator || line[at+1] == q.Separator {
				break
			}
			if len(dst) > start && len(bytes.TrimSpace(dst[start:])) == 0 {
				dst = dst[:start]
			} else {
				dst = append(dst, c)
			}
		}
	}
	return dst
}

// hasThreeChars counts as Java does.
func hasThreeChars(text []byte) bool {
	chars := 0
	for len(text) > 0 && chars < 3 {
		r, size := utf8.DecodeRune(text)
		text, chars = text[size:], chars+utf16.RuneLen(r)
	}
	return chars >= 3
}

// Quotes describes the quotes of a line that are neither escaped nor one of an adjacent pair.
type Quotes struct {
	Any, Odd bool
	Closes   bool // the first stands at the end of a field
	Opens    bool // the last stands at the start of a field
	Last     int  // where that is
	// Settles says that the line ends between quotes just if Odd is set, wherever it starts.
	Settles bool
}

// Scan describes a line.
func (q Quoting) Scan(line []byte) (found Quotes) {
	if q.Lenient {
		return q.scanLenient(line)
	}
	isEdge := func(c byte) bool { return c == q.Separator || c == ' ' || c == '\t' }
	for at := 0; at < len(line); at++ {
		if line[at] == q.Escape {
			at++
			continue
		}
		if line[at] != q.Quote {
			continue
		}
		start := at
		for at+1 < len(line) && line[at+1] == q.Quote {
			at++
		}
		if (at-start)%2 == 1 {
			continue
		}
		if !found.Any {
			found.Closes = at+1 == len(line) || isEdge(line[at+1])
		}
		found.Any, found.Odd, found.Last = true, !found.Odd, start
		found.Opens = start == 0 || isEdge(line[start-1]) || string(line[:start]) == ByteOrderMark
	}
	return found
}

// ByteOrderMark may start a file of UTF-8, and is not part of its first line.
const ByteOrderMark = "\xef\xbb\xbf"

type csvWriter struct {
	Quoting
	columns     []formats.Column
	zone        *types.Zone
	quotesAll   bool
	quoteEscape byte // what precedes a quote within a value
	longestSpan int  // of a value that holds a line end
	text        []byte
	special     byteSet
}

// NewEncoder implements SerDe. Unlike Hive's, the encoder escapes the backslash that a reader would drop.
func (CSV) NewEncoder(options *formats.WriteOptions, _ bool) (Encoder, error) {
	syntax, q, err := newCSVSyntax(options.Storage)
	if err != nil {
		return nil, err
	}
	w := &csvWriter{
		Quoting: q, columns: options.Storage.Columns, zone: types.NewZone(options.Zone), quotesAll: true,
		quoteEscape: q.Quote, longestSpan: MaxQuotedLines, special: byteSet{}.with(q.Separator, q.Quote, q.Escape, '\r', '\n'),
	}
	if text, ok := options.Storage.Properties["applyQuotesToAll"]; ok {
		w.quotesAll = strings.EqualFold(text, "true")
	}
	if text := options.Storage.Properties["escapeChar"]; text != "" && text[0] != '"' && q.Escape != 0 {
		w.quoteEscape = q.Escape
	}
	if syntax.charset.hidesASCII() {
		w.longestSpan = 0
	}
	return &rowEncoder{appendRow: w.appendRow, textual: true, charset: syntax.charset}, nil
}

func (w *csvWriter) appendRow(dst []byte, b *vector.Batch, row int) ([]byte, error) {
	for c, column := range b.Cols {
		if c > 0 {
			dst = append(dst, w.Separator)
		}
		v, i := column.At(row)
		if v.Nulls.Has(i) {
			continue
		}
		w.text = appendScalar(w.text[:0], v, i, w.zone)
		start := len(dst)
		switch special := w.special.index(w.text) >= 0; {
		case w.Quote == 0 && special:
			return nil, unreadable(w.columns[c].Name, "needs the quotes that quoteChar turns off")
		case special:
			dst = w.appendEscaped(dst, w.text)
		case w.Quote != 0 && (w.quotesAll || len(w.text) == 0 && len(b.Cols) == 1): // an empty line is NULL
			dst = append(append(append(dst, w.Quote), w.text...), w.Quote)
		default:
			dst = append(dst, w.text...)
		}
		if len(dst)-start > w.longestSpan && bytes.ContainsAny(w.text, "\r\n") {
			return nil, unreadable(w.columns[c].Name, fmt.Sprintf("holds a line end and is over %d bytes long", w.longestSpan))
		}
	}
	return dst, nil
}

func (w *csvWriter) appendEscaped(dst, text []byte) []byte {
	dst = append(dst, w.Quote)
	for _, c := range text {
		switch c {
		case w.Quote:
			dst = append(dst, w.quoteEscape)
		case w.Escape:
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, w.Quote)
}
