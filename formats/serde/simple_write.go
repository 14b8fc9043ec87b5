package serde

import (
	"bytes"
	"errors"
	"slices"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// NewEncoder implements SerDe. The encoder fails on a value that would not read back as it was
// written, because it holds a separator that the table cannot escape.
func (Simple) NewEncoder(options *formats.WriteOptions, lines bool) (Encoder, error) {
	style, err := newTextStyle(options, lines)
	if err != nil {
		return nil, err
	}
	for _, column := range options.Storage.Columns {
		if err := style.checkNesting(column); err != nil {
			return nil, err
		}
	}
	return newTextEncoder(style, options.Storage.Columns), nil
}

// DelimitedJSON is DelimitedJSONSerDe, in which Hive feeds rows to a script: Simple, but with nested
// values as JSON and BINARY as it is. It refuses no value, and cannot decode.
type DelimitedJSON struct{}

// NewEncoder is that of a SerDe.
func (DelimitedJSON) NewEncoder(options *formats.WriteOptions, lines bool) (Encoder, error) {
	style, err := newTextStyle(options, lines)
	if err != nil {
		return nil, err
	}
	style.json, style.base64 = true, false
	return newTextEncoder(style, options.Storage.Columns), nil
}

// A textStyle is what the columns of one encoder share.
type textStyle struct {
	*syntax
	zone        *types.Zone
	lines       bool
	json        bool
	needsEscape byteSet
	unescaped   []byte // scratch
}

func newTextStyle(options *formats.WriteOptions, lines bool) (*textStyle, error) {
	syntax, err := newSyntax(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	return syntax.style(options.Env, lines), nil
}

func (s *syntax) style(env formats.Env, lines bool) *textStyle {
	style := &textStyle{syntax: s, zone: types.NewZone(env.Zone), lines: lines}
	style.needsEscape = style.needsEscape.with(s.escape).with(s.separators...)
	if lines || s.escapeCRLF { // Hive reads \r and \n back whether or not it would have written them
		style.needsEscape = style.needsEscape.with('\r', '\n')
	}
	return style
}

// A textEncoder spells each column of a batch, and then joins the pieces into records.
type textEncoder struct {
	*textStyle
	columns    []textColumn
	texts      []kernel.TextColumn // parallel to columns
	transcoder *transcoder         // nil for UTF-8
	sizes      []int               // of each record, with its line feed
	run        Rows
}

func newTextEncoder(style *textStyle, columns []formats.Column) *textEncoder {
	e := &textEncoder{textStyle: style, texts: make([]kernel.TextColumn, len(columns))}
	for c, column := range columns {
		var forbidden byteSet
		if style.lines {
			forbidden = forbidden.with('\r', '\n')
		}
		if !style.takesRest || c < len(columns)-1 {
			forbidden = forbidden.with(style.separators[0])
		}
		e.columns = append(e.columns, textColumn{
			name: column.Name, speller: newSpeller(style, column.Type, 1, forbidden), flat: vector.New(column.Type),
		})
	}
	if style.charset != nil {
		e.transcoder = &transcoder{transformer: style.charset.NewEncoder()}
	}
	return e
}

func (e *textEncoder) Size() int64 {
	size := int64(cap(e.run.Data) + 16*cap(e.sizes))
	for c := range e.columns {
		size += e.columns[c].size()
	}
	return size
}

func (e *textEncoder) Encode(b *vector.Batch, write func(Rows) error) error {
	e.sizes = vector.Resized(e.sizes, b.N)
	for i := range e.sizes {
		e.sizes[i] = max(len(e.columns), 1)
	}
	for c := range e.columns {
		column := &e.columns[c]
		switch err := column.spell(b.Cols[c]); {
		case errors.Is(err, errTooLong):
			return e.encodeEachRow(b, write)
		case err != nil:
			return e.refuse(column.name, err)
		}
		e.texts[c] = kernel.NewTextColumn(column.data, column.spans)
		sizes := e.sizes[:b.N]
		for i, span := range column.spans[:len(sizes)] {
			sizes[i] += int(span.Len)
		}
	}
	for from, to := 0, 0; from < b.N; from = to {
		size := 0
		for ; to < b.N && size < runBytes; to++ {
			size += e.sizes[to]
		}
		rows, err := e.records(from, to, size)
		if err != nil {
			return err
		}
		if err := write(rows); err != nil {
			return err
		}
	}
	return nil
}

func (e *textEncoder) encodeEachRow(b *vector.Batch, write func(Rows) error) error {
	row := vector.NewBatch(b.Types())
	for i := range b.N {
		row.Reset()
		row.AppendRange(b, i, i+1)
		if err := e.Encode(row, write); err != nil {
			return err
		}
	}
	return nil
}

// records returns the given rows, which take size bytes, checked and in the table's charset.
func (e *textEncoder) records(from, to, size int) (Rows, error) {
	e.join(from, to, size)
	if !e.json {
		if err := e.checkSeparators(from, to); err != nil {
			return Rows{}, err
		}
	}
	if e.transcoder == nil {
		return e.run, nil
	}
	rows, err := e.transcoder.convert(e.run.Data, e.run.Spans)
	if err == nil {
		return rows, nil
	}
	row := from + len(rows.Spans)
	c := slices.IndexFunc(e.columns, func(column textColumn) bool {
		_, err := e.transcoder.convert(column.data, column.spans[row:row+1])
		return err != nil
	})
	return Rows{}, fault.Errorf(fault.Runtime, "a value of column %s cannot be written in the table's encoding, %s",
		e.columns[max(c, 0)].name, e.charset.name)
}

func (e *textEncoder) join(from, to, size int) {
	e.run.Data = vector.Resized(e.run.Data, size+kernel.JoinSlack)[:size]
	if len(e.columns) == 0 {
		kernel.Fill(e.run.Data, '\n')
	} else {
		kernel.JoinFields(e.run.Data, size, e.texts, from, to, e.separators[0])
	}
	e.run.Spans = vector.Resized(e.run.Spans, to-from)
	at := 0
	for i, size := range e.sizes[from:to] {
		e.run.Spans[i] = between(at, at+size-1)
		at += size
	}
}

// checkSeparators looks at single values only if the records hold more separators than join put there.
func (e *textEncoder) checkSeparators(from, to int) error {
	data, n := e.run.Data, to-from
	clean := bytes.Count(data, e.separators[:1]) == n*(len(e.columns)-1)
	if clean && (!e.lines || bytes.Count(data, []byte{'\n'}) == n && bytes.IndexByte(data, '\r') < 0) {
		return nil
	}
	for c := range e.columns {
		column := &e.columns[c]
		if column.t.IsNested() || e.escaped && column.t.IsText() {
			continue // checked or escaped as it was spelt
		}
		for _, span := range column.spans[from:to] {
			if err := column.forbidden.check(column.data[span.Off : span.Off+span.Len]); err != nil {
				return e.refuse(column.name, err)
			}
		}
	}
	return nil
}

func (s *textStyle) refuse(column string, err error) error {
	remedy := `declare the table with ESCAPED BY '\\'`
	if s.escaped {
		remedy = "choose other delimiters"
	}
	return fault.Errorf(fault.Runtime, "a value of column %s %w, and would not read back from this text table: "+
		"%s, store it as Parquet, or replace the character", column, err, remedy)
}
