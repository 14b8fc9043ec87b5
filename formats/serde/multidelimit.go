package serde

import (
	"bytes"
	"fmt"
	"maps"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
)

// MultiDelimit is MultiDelimitSerDe: Simple, but any text parts the columns, and nothing escapes that.
type MultiDelimit struct{}

// Textual implements SerDe.
func (MultiDelimit) Textual() bool { return true }

func newMultiSyntax(env formats.Env, properties map[string]string) (_ *syntax, delimiter []byte, err error) {
	if delimiter = []byte(properties["field.delim"]); len(delimiter) == 0 {
		return nil, nil, fault.Errorf(fault.Semantic, "a table of MultiDelimitSerDe needs the SerDe property field.delim")
	}
	properties = maps.Clone(properties)
	properties["field.delim"] = "1"
	delete(properties, "serialization.last.column.takes.rest")
	s, err := newSyntax(env, properties)
	return s, delimiter, err
}

// A multiSource marks the last byte of each delimiter, and takes the others off the fields.
type multiSource struct {
	*delimitedSource
	delimiter []byte
}

// NewDecoder implements SerDe.
func (MultiDelimit) NewDecoder(options *formats.ReadOptions) (*Decoder, error) {
	syntax, delimiter, err := newMultiSyntax(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	source, err := newDelimitedSource(syntax, options)
	if err != nil {
		return nil, err
	}
	return newDecoder(options, multiSource{source, delimiter}, syntax.charset), nil
}

func (s multiSource) mark() {
	s.marks.Clear(len(s.data) + 128)
	for _, record := range s.live {
		for at, end := bounds(record); ; {
			next := bytes.Index(s.data[at:end], s.delimiter)
			if next < 0 {
				break
			}
			at += next + len(s.delimiter)
			s.marks.Add(at - 1)
		}
	}
	s.marked, s.hasEscapes = true, s.escaped && s.holds(s.escape)
}

func (s multiSource) decode(c int, out *vector.Vector, bad *badValues) error {
	if !s.marked {
		s.mark()
	}
	s.findFields(s.columns[c])
	for i, record := range s.live {
		if field := &s.fields[i]; !isMissing(*field) && field.Off+field.Len < record.Off+record.Len {
			field.Len -= uint32(len(s.delimiter) - 1)
		}
	}
	s.bad = bad
	s.parsers[c].parse(out, s.data, s.fields)
	return nil
}

type multiWriter struct {
	*textStyle
	delimiter []byte
	columns   []formats.Column
	spellers  []*speller
}

// NewEncoder implements SerDe. The encoder fails on a value that would not read back as it was written.
func (MultiDelimit) NewEncoder(options *formats.WriteOptions, lines bool) (Encoder, error) {
	syntax, delimiter, err := newMultiSyntax(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	w := &multiWriter{textStyle: syntax.style(options.Env, lines), delimiter: delimiter, columns: options.Storage.Columns}
	var forbidden byteSet
	if lines {
		forbidden = forbidden.with('\r', '\n')
	}
	if err := forbidden.check(delimiter); err != nil {
		return nil, fault.Errorf(fault.Semantic, "field.delim %w", err)
	}
	for _, column := range w.columns {
		if err := syntax.checkNesting(column); err != nil {
			return nil, err
		}
		w.spellers = append(w.spellers, newSpeller(w.textStyle, column.Type, 1, forbidden))
	}
	return &rowEncoder{appendRow: w.appendRow, textual: true, charset: syntax.charset}, nil
}

func (w *multiWriter) appendRow(dst []byte, b *vector.Batch, row int) (_ []byte, err error) {
	for c, speller := range w.spellers {
		start := len(dst)
		v, i := b.Cols[c].At(row)
		if dst, err = speller.value(dst, v, i); err != nil {
			return nil, w.refuse(w.columns[c].Name, err)
		}
		size := len(dst) - start
		if c < len(w.spellers)-1 {
			dst = append(dst, w.delimiter...)
		}
		if at := bytes.Index(dst[start:], w.delimiter); 0 <= at && at < size {
			return nil, unreadable(w.columns[c].Name, fmt.Sprintf("holds or runs into the delimiter %q", w.delimiter))
		}
	}
	return dst, nil
}

// unreadable refuses to write a value that would be read back as another.
func unreadable(column, reason string) error {
	return fault.Errorf(fault.Runtime, "a value of column %s %s, and would not read back from this table: "+
		"store it as Parquet, or change the value", column, reason)
}
