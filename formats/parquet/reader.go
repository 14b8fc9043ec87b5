// Package parquet reads and writes Apache Parquet files as Hive does.
//
// A reader decides on as little data as it can: on a row group by its statistics and Bloom filters, on
// a page by the page index or the dictionary, and on a row by the filters' columns, before it decodes
// any other. docs/parquet.md has the rules for types and times.
package parquet

import (
	"bytes"
	"fmt"
	"strings"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// Format is Parquet. It is a formats.WritableFormat, and its readers filter exactly.
type Format struct{}

// ReadsFields implements formats.FieldFormat.
func (Format) ReadsFields() {}

// NewReader returns a reader for one worker.
func (Format) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	r := &reader{options: options, settings: readTimeSettings(options.Env)}
	r.byPosition = options.Storage.Properties[formats.InferredProperty] == "" &&
		strings.EqualFold(columnar.Option(options.Env, options.Storage, "parquet.column.index.access"), "true")
	r.out = columnar.NewOutput(len(options.Columns), &r.window, func(i int) (*vector.Vector, error) { return r.columns[i].read(&r.window) })
	for i, position := range options.Columns {
		t := types.BigInt
		if position != formats.OffsetColumn {
			t = options.Storage.Columns[position].Type
		}
		for _, field := range options.Field(i) {
			t = t.Elems[field]
		}
		r.out.Batch.Cols[i] = vector.New(t)
	}
	for _, filter := range options.Filters {
		columns := filter.Columns()
		r.stages = append(r.stages, &stage{filter: filter, columns: columns, stats: make([]formats.Statistics, len(columns))})
	}
	return r, nil
}

type reader struct {
	options    *formats.ReadOptions
	byPosition bool
	settings   timeSettings
	stages     []*stage

	source columnar.Source
	opened formats.File // the file that footer and starts describe
	footer footer
	starts []int64 // the offset of each row group

	// The columns are bound anew only when a file differs from the last in these.
	boundSchema []byte
	boundTimes  timeRules
	schema      *schema
	columns     []column

	group    openGroup
	excluded []rowRange // by the page index, in order
	window   columnar.Window
	out      columnar.Output
	records  int64
}

func (r *reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally { return formats.Tally{Records: r.records} }

// moveTo opens a file, unless it is the one that is open.
func (r *reader) moveTo(f formats.File) error {
	if f == r.opened {
		return nil
	}
	r.opened = nil
	if err := r.open(f); err != nil {
		return r.source.Blame(-1, err)
	}
	r.opened = f
	return nil
}

// Read reads the row groups whose first bytes lie from start up to end.
func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.records = 0
	if err := r.moveTo(f); err != nil {
		return err
	}
	for i, group := range r.footer.groups {
		if offset := r.starts[i]; group.rows > 0 && start <= offset && offset < end {
			r.group = openGroup{offset: offset, rows: group.rows, chunks: r.footer.chunks[group.from:group.to]}
			if err := r.readGroup(emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) open(f formats.File) error {
	if err := r.source.Open(f); err != nil {
		return err
	}
	if err := r.footer.read(&r.source); err != nil {
		return err
	}
	times, err := r.settings.rulesOf(&r.footer)
	if err != nil {
		return err
	}
	if times != r.boundTimes || !bytes.Equal(r.footer.schema, r.boundSchema) {
		if err := r.bind(times); err != nil {
			return err
		}
	}
	r.starts = r.starts[:0]
	for _, group := range r.footer.groups {
		if n := group.to - group.from; n != len(r.schema.leaves) {
			return fmt.Errorf("a row group has %d columns, and the schema %d", n, len(r.schema.leaves))
		}
		var first chunk
		if group.rows > 0 && group.to > group.from {
			if err := first.parseFor(r.schema.leaves[0], r.footer.chunks[group.from], group.rows, &r.source); err != nil {
				return err
			}
		}
		r.starts = append(r.starts, first.offset)
	}
	return nil
}

func (r *reader) bind(times timeRules) error {
	encoded := bytes.Clone(r.footer.schema) // the schema's names point into it
	r.boundSchema = nil
	schema, err := parseSchema(encoded)
	if err != nil {
		return err
	}
	b := binder{schema: schema, source: &r.source, times: times, byPosition: r.byPosition}
	r.columns = make([]column, len(r.options.Columns))
	for i, position := range r.options.Columns {
		if position == formats.OffsetColumn {
			r.columns[i] = offsetColumn()
			continue
		}
		declared := r.options.Storage.Columns[position]
		stored := schema.root.field(declared.Name, position, r.byPosition)
		if r.columns[i], err = b.column(stored, declared.Type, r.options.Field(i)); err != nil {
			return err
		}
	}
	for _, s := range r.stages {
		s.bind(r.columns)
	}
	r.schema, r.boundSchema, r.boundTimes = schema, encoded, times
	return nil
}

func (r *reader) readGroup(emit func(*vector.Batch) error) error {
	for _, c := range r.columns {
		if err := c.start(&r.group); err != nil {
			return err
		}
	}
	if !r.groupMayMatch() {
		return nil
	}
	if err := r.excludePages(); err != nil {
		return err
	}
	r.records += r.group.rows
	from := int64(0)
	for _, gap := range append(r.excluded, rowRange{from: r.group.rows, to: r.group.rows}) {
		for from < gap.from {
			var err error
			if from, err = r.readWindow(from, gap.from, emit); err != nil {
				return err
			}
		}
		from = max(from, gap.to)
	}
	return nil
}

// readWindow emits the rows that pass in some stretch that starts at row, and returns where it ends.
func (r *reader) readWindow(row, limit int64, emit func(*vector.Batch) error) (int64, error) {
	for _, s := range r.stages {
		if next, err := s.consultDictionary(row, &r.out.Batch); err != nil || next > row {
			return next, err
		}
	}
	n := int(min(limit-row, int64(r.options.BatchRows)))
	for _, c := range r.columns {
		n = c.limit(row, n)
	}
	w, end := &r.window, row+int64(n)
	w.Reset(row, n)
	r.out.Forget()
	if err := r.filter(); err != nil || w.Count == 0 {
		return end, err
	}
	return end, r.out.Emit(r.options.Outputs, emit)
}

// filter narrows the window to the rows that pass. The filters that a dictionary has settled come
// first: they are the cheapest, and cannot fail.
func (r *reader) filter() error {
	w := &r.window
	for _, s := range r.stages {
		if s.settled && s.verdict.Passing != columnar.PassAll && w.Count > 0 {
			if err := s.scalar.decodeWindow(w); err != nil {
				return err
			}
			w.KeepCodes(s.scalar.rowCodes, s.verdict.Codes)
		}
	}
	for _, s := range r.stages {
		if s.settled || w.Count == 0 {
			continue
		}
		if err := r.out.Apply(s.filter, s.columns); err != nil {
			return err
		}
	}
	return nil
}
