package serde

import (
	"bytes"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/javaregex"
	"hq/vector"
	"hq/vector/types"
)

// Regex is RegexSerDe: the groups of input.regex are the columns. It cannot encode.
type Regex struct{}

// Textual implements SerDe.
func (Regex) Textual() bool { return true }

// NewEncoder implements SerDe.
func (Regex) NewEncoder(*formats.WriteOptions, bool) (Encoder, error) {
	return nil, fault.Errorf(fault.Semantic, "a table of RegexSerDe can only be read")
}

type regexSource struct {
	*textContext
	pattern *javaregex.Regexp
	columns []int
	parsers []*textParser   // parallel to columns
	fields  [][]vector.Span // likewise

	data      []byte
	unmatched []vector.Span // that are yet to be reported
}

// NewDecoder implements SerDe.
func (Regex) NewDecoder(options *formats.ReadOptions) (_ *Decoder, err error) {
	s := &regexSource{columns: options.Columns, fields: make([][]vector.Span, len(options.Columns))}
	if s.pattern, err = rowPattern(options.Storage); err != nil {
		return nil, err
	}
	syntax, err := newScalarSyntax(options.Storage, "RegexSerDe")
	if err != nil {
		return nil, err
	}
	if s.textContext, err = newTextContext(syntax, options); err != nil {
		return nil, err
	}
	s.parsers, err = s.newParsers(options)
	return newDecoder(options, s, syntax.charset), err
}

// newScalarSyntax is that of a SerDe with no nested values and no text for NULL.
func newScalarSyntax(storage *formats.Storage, class string) (*syntax, error) {
	for _, column := range storage.Columns {
		if column.Type.IsNested() {
			return nil, fault.Errorf(fault.Semantic, "%s does not allow column %s of type %s", class, column.Name, column.Type)
		}
	}
	charset, err := findCharset(storage.Properties["serialization.encoding"])
	return &syntax{separators: []byte{0}, neverNull: true, charset: charset}, err
}

func rowPattern(storage *formats.Storage) (*javaregex.Regexp, error) {
	text, ok := storage.Properties["input.regex"]
	if !ok {
		return nil, fault.Errorf(fault.Semantic, "a table of RegexSerDe needs the SerDe property input.regex")
	}
	flags := "(?s)"
	if strings.EqualFold(storage.Properties["input.regex.case.insensitive"], "true") {
		flags = "(?si)"
	}
	pattern, err := javaregex.CompileWhole(flags + text)
	if err != nil {
		return nil, fault.Errorf(fault.Semantic, "input.regex: %w", err)
	}
	if pattern.Groups() != len(storage.Columns) {
		return nil, fault.Errorf(fault.Semantic, "input.regex has %d groups, but the table has %d columns", pattern.Groups(), len(storage.Columns))
	}
	return pattern, nil
}

func (s *regexSource) begin(data []byte, records []vector.Span) error {
	s.data, s.unmatched = data, s.unmatched[:0]
	if len(s.columns) == 0 {
		return nil // a line is a row whether or not it matches
	}
	for c := range s.fields {
		s.fields[c] = allMissing(s.fields[c], len(records))
	}
	for i, record := range records {
		if !s.pattern.Find(bytesOf(data, record)) {
			if err := s.pattern.Err(); err != nil {
				return errorAt(record, "input.regex: %w", err)
			}
			s.unmatched = append(s.unmatched, record)
			continue
		}
		for c, position := range s.columns {
			if from, to := s.pattern.Group(position + 1); from >= 0 {
				s.fields[c][i] = between(int(record.Off)+from, int(record.Off)+to)
			}
		}
	}
	return nil
}

func (s *regexSource) decode(c int, out *vector.Vector, bad *badValues) error {
	for _, record := range s.unmatched {
		if record.Len > 0 {
			bad.add(s.data, record)
		}
	}
	s.bad, s.unmatched = bad, s.unmatched[:0]
	parser, fields := s.parsers[c], s.fields[c]
	if parser.t.Kind == types.KindBoolean { // as Boolean.valueOf, which takes all other text for false
		out.Resize(len(fields))
		parseEach(parser, out, out.Ints, s.data, fields, func(text []byte) (int64, bool) {
			value, ok := types.ParseBoolean(text, false)
			if !ok {
				return 0, true
			}
			return value, true
		})
		return nil
	}
	parser.parse(out, s.data, fields)
	if parser.t.IsInteger() { // Integer.valueOf takes no fraction
		for i, field := range fields {
			if !out.Nulls.Has(i) && bytes.IndexByte(bytesOf(s.data, field), '.') >= 0 {
				parser.reject(out, i, s.data, field)
			}
		}
	}
	return nil
}

func (s *regexSource) keep(rows []uint32) { keepFields(s.fields, rows) }
