package infer

import (
	"maps"
	"slices"
	"strconv"

	"hq/formats"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/fault"
	"hq/vector"
)

// CSV is the format of inferred CSV. It finds the header of each file anew, and matches columns by its names.
type CSV struct{}

// JSON is the format of inferred JSON: lines, arrays of objects, or objects with any spacing.
type JSON struct{}

// CanCut implements formats.Cutter.
func (CSV) CanCut(file string) bool { return text.Format{}.CanCut(file) }

// CanCut implements formats.Cutter.
func (JSON) CanCut(file string) bool { return text.Format{}.CanCut(file) }

// NewReader implements formats.Format.
func (JSON) NewReader(read *formats.ReadOptions) (formats.Reader, error) {
	o, err := parseOptions(read.Storage.Properties)
	if err != nil {
		return nil, err
	}
	r := &jsonReader{options: o, document: document{batchRows: read.BatchRows}}
	r.lines, err = newLines(o.textFormat(serde.JSON{Strict: true}), read)
	return r, err
}

// A jsonReader reads each file as lines or as a document. A document is never cut.
type jsonReader struct {
	options
	lines    *text.Reader // whose decoder serves documents too
	document document

	opened     formats.File
	inLines    bool // that file is
	nulledLine int  // of a document's first value that was read as NULL, or zero
}

// FiltersExactly implements formats.ExactFilterer.
func (*jsonReader) FiltersExactly() bool { return true }

// Tally implements formats.Tallier.
func (r *jsonReader) Tally() formats.Tally {
	tally := r.lines.Tally()
	if r.nulledLine > 0 { // the scan takes a record for a line
		tally.FirstNulled.Record = int64(r.nulledLine - 1)
	}
	return tally
}

func (r *jsonReader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) (err error) {
	decoder := r.lines.Decoder()
	decoder.Start(f.Name())
	if r.nulledLine = 0; f != r.opened {
		r.opened = nil
		if r.inLines, err = r.document.isLines(f, r.options); err != nil {
			return err
		}
		r.opened = f
	}
	switch {
	case r.inLines:
		return r.lines.Read(f, start, end, emit)
	case start > 0:
		return nil
	}
	formats.Expect(f, 0, f.Size())
	return r.document.read(f, r.options, func(rows serde.Rows) error {
		err := decoder.Decode(rows, emit)
		if tally := decoder.Tally(); tally.Nulled > 0 && r.nulledLine == 0 {
			r.nulledLine = r.document.lineOf(int(tally.FirstNulled.Record))
		}
		return err
	})
}

// NewReader implements formats.Format.
func (CSV) NewReader(read *formats.ReadOptions) (formats.Reader, error) {
	o, err := parseOptions(read.Storage.Properties)
	if o.header == unset {
		o.header = 1
	}
	r := &csvReader{options: o, read: read, positions: map[string]int{}}
	for position, column := range read.Storage.Columns {
		r.positions[column.Name] = position
	}
	return r, err
}

// A csvReader reads each file as a table of that file's own columns, followed by those that it lacks.
type csvReader struct {
	options
	read      *formats.ReadOptions
	positions map[string]int // of the table's columns
	head      head

	opened  formats.File
	names   []string // of the fields of that file
	body    body
	columns []formats.Column
	lines   *text.Reader
}

// FiltersExactly implements formats.ExactFilterer.
func (*csvReader) FiltersExactly() bool { return true }

// Tally implements formats.Tallier.
func (r *csvReader) Tally() formats.Tally {
	if r.opened == nil {
		return formats.Tally{}
	}
	tally := r.lines.Tally()
	if tally.Nulled > 0 {
		tally.FirstNulled.Column = r.positions[r.columns[tally.FirstNulled.Column].Name]
	}
	return tally
}

func (r *csvReader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	if f != r.opened {
		r.opened = nil
		if err := r.open(f); err != nil {
			return err
		}
		r.opened = f
	}
	return r.lines.Read(f, start, end, emit)
}

func (r *csvReader) open(f formats.File) error {
	if err := r.head.load(f, r.options); err != nil {
		return err
	}
	l := r.head.findLayout(r.options)
	if len(l.rows) == 0 && !r.head.whole && r.header > 0 {
		return fault.Corrupt(r.head.file, -1, "its first %d lines hold no header; the option 'skip' gives the number of lines above it", countLines(r.head.text))
	}
	names, err := r.fieldNames(l)
	if err != nil {
		return err
	}
	body := r.head.findBody(l, r.options)
	if r.lines != nil && body == r.body && slices.Equal(names, r.names) {
		return nil
	}
	r.names, r.body = names, body
	return r.bind()
}

// fieldNames returns the names of a file's fields, but for the unnamed ones that end it and that the table lacks.
func (r *csvReader) fieldNames(l layout) (names []string, err error) {
	if r.header == 0 || len(l.rows) == 0 {
		for _, column := range r.read.Storage.Columns {
			names = append(names, column.Name)
		}
		return names, nil
	}
	header := l.rows[l.top]
	known := func(name string) bool {
		_, ok := r.positions[name]
		return ok
	}
	for names = namesOf(header); len(names) > header.extent && !known(names[len(names)-1]); {
		names = names[:len(names)-1]
	}
	if !slices.ContainsFunc(names, known) {
		return nil, fault.Corrupt(r.head.file, -1, "line %d, %.60q, names none of the table's columns: the file has no header, or is of another kind",
			r.head.line(header), r.head.source(header))
	}
	return names, nil
}

// bind makes the reader of files that have r.names and r.body.
func (r *csvReader) bind() (err error) {
	table := r.read.Storage
	places := slices.Repeat([]int{unset}, len(table.Columns)) // of each among the file's columns
	r.columns = make([]formats.Column, len(r.names))
	for c, name := range r.names {
		if position, ok := r.positions[name]; ok {
			r.columns[c], places[position] = table.Columns[position], c
		} else {
			formats.WarnOfColumn(r.read.Warn, table.Properties, name)
		}
	}
	read := *r.read
	read.Columns = slices.Clone(read.Columns)
	for i, position := range read.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		if places[position] == unset {
			places[position], r.columns = len(r.columns), append(r.columns, table.Columns[position])
		}
		read.Columns[i] = places[position]
	}
	read.Storage = &formats.Storage{Columns: r.columns, Properties: maps.Clone(table.Properties)}
	r.lines, err = r.newLines(&read, len(r.names), r.body)
	return err
}

// newLines returns a reader of the rows of a body. It adds to the properties of read.
func (o options) newLines(read *formats.ReadOptions, width int, b body) (*text.Reader, error) {
	if read.Storage.Properties == nil {
		read.Storage.Properties = map[string]string{}
	}
	read.Storage.Properties["skip.header.line.count"] = strconv.Itoa(b.above)
	read.Storage.Properties["skip.footer.line.count"] = strconv.Itoa(max(o.footer, 0))
	return newLines(o.textFormat(serde.Sheet{Dialect: o.dialect, Width: width, Trim: b.trims, Header: b.header}), read)
}

func (o options) textFormat(rows serde.SerDe) text.Format {
	return text.Format{SerDe: rows, Encoding: o.encoding, ByContent: true}
}

func newLines(format text.Format, read *formats.ReadOptions) (*text.Reader, error) {
	reader, err := format.NewReader(read)
	if err != nil {
		return nil, err
	}
	return reader.(*text.Reader), nil
}
