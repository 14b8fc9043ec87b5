// Package orc reads and writes Apache ORC files as Hive does.
//
// A reader decides on as little data as it can: on a stripe by its statistics and dictionaries, on a
// row group by its statistics and Bloom filters, and on a row by the filters' columns, before it decodes
// any other. docs/orc.md has the rules for types and times.
package orc

import (
	"bytes"
	"fmt"
	"slices"

	"hq/formats"
	"hq/formats/columnar"
	"hq/internal/conf"
	"hq/vector"
)

// Format is ORC. It is a formats.WritableFormat, and its readers filter exactly.
type Format struct{}

// ReadsFields implements formats.FieldFormat.
func (Format) ReadsFields() {}

// NewReader returns a reader for one worker.
func (Format) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	return newReader(options), nil
}

func newReader(options *formats.ReadOptions) *reader {
	r := &reader{options: options, proleptic: options.Enabled(conf.ORCProlepticDefault.Name())}
	r.times.session, r.stripe.batchRows = options.Zone, options.BatchRows
	r.out = columnar.NewOutput(len(options.Columns), &r.window, func(i int) (*vector.Vector, error) { return r.columns[i].read(&r.window) })
	for _, filter := range options.Filters {
		columns := filter.Columns()
		r.stages = append(r.stages, &stage{filter: filter, columns: columns, stats: make([]formats.Statistics, len(columns))})
	}
	return r
}

type reader struct {
	options       *formats.ReadOptions
	proleptic     bool // for files that name no calendar
	transactional bool
	stages        []*stage

	opened formats.File // the one that file describes
	file   file
	times  timeRules

	boundTypes [][]byte // the columns are bound anew only when a file differs from the last in these
	columns    []*column
	wrapped    *element // the struct in which events hold the rows, unless the table has no columns

	stripe     stripe
	statistics [][]byte // of the stripe, by column
	window     columnar.Window
	out        columnar.Output
	records    int64
}

// A stage is a filter, and what it has said of the stripe.
type stage struct {
	filter  formats.Filter
	columns []int
	stats   []formats.Statistics
	verdict columnar.Verdict // on the dictionary of its only column
}

func (r *reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally { return formats.Tally{Records: r.records} }

// Read reads the stripes whose first bytes lie from start up to end.
func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.records = 0
	if err := r.moveTo(f); err != nil {
		return err
	}
	for i, s := range r.file.stripes {
		if s.rows > 0 && start <= s.offset && s.offset < end {
			if err := r.readStripe(i, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) moveTo(f formats.File) error {
	if f != r.opened {
		r.opened = nil
		if err := r.open(f); err != nil {
			return r.file.Blame(-1, err)
		}
		r.opened = f
	}
	return nil
}

func (r *reader) open(f formats.File) error {
	// A file that Hive 1 made for an empty bucket may be just the magic.
	if r.file.stripes = r.file.stripes[:0]; f.Size() == int64(len(magic)) {
		if err := r.file.Open(f); err != nil {
			return err
		}
		return r.file.checkHeader()
	}
	if err := r.file.open(f); err != nil {
		return err
	}
	r.times.set(&r.file, r.proleptic)
	if len(r.file.stripes) == 0 || r.boundTypes != nil && slices.EqualFunc(r.file.types, r.boundTypes, bytes.Equal) {
		return nil
	}
	return r.bind()
}

func (r *reader) bind() error {
	r.boundTypes, r.columns, r.wrapped = nil, r.columns[:0], nil
	root, err := parseSchema(r.file.types)
	if err != nil {
		return err
	}
	var events *element
	if r.transactional && holdsEvents(root) {
		if events, root = root, root.kids[rowField]; len(r.options.Storage.Columns) > 0 {
			r.wrapped = root
		}
	}
	elements, err := matchColumns(root, r.options.Storage)
	if err != nil {
		return err
	}
	for i, position := range r.options.Columns {
		c, err := r.bindColumn(position, r.options.Field(i), elements, events)
		if err != nil {
			return err
		}
		r.out.Batch.Cols[len(r.columns)], r.columns = c.out, append(r.columns, c)
	}
	for _, encoded := range r.file.types {
		r.boundTypes = append(r.boundTypes, bytes.Clone(encoded))
	}
	return nil
}

func (r *reader) bindColumn(position int, field []int, elements []*element, events *element) (*column, error) {
	switch {
	case position == formats.OffsetColumn:
		return offsetColumn(), nil
	case position < 0:
		return r.eventColumn(events, position)
	}
	declared := r.options.Storage.Columns[position]
	n, err := bindField(elements[position], declared.Type, field, &r.times)
	if err != nil {
		return nil, fmt.Errorf("column %s: %w", declared.Name, err)
	}
	return newColumn(declared.Name, n), nil
}

func (r *reader) readStripe(i int, emit func(*vector.Batch) error) error {
	s, info := &r.stripe, r.file.stripes[i]
	if may, err := r.stripeMayMatch(i); !may {
		return err
	}
	s.stripeInfo, s.file = info, &r.file
	// Rows are counted by the file's footer alone.
	if slices.ContainsFunc(r.columns, func(c *column) bool { return c.constant == nil }) {
		if err := s.readFooter(); err != nil {
			return r.file.Blame(info.footer.offset, fmt.Errorf("stripe footer: %w", err))
		}
		if r.wrapped != nil && s.layouts[r.wrapped.id].streams[presentStream].size > 0 {
			return r.file.Blame(info.offset, errLegacyEvents)
		}
	}
	for _, c := range r.columns {
		if err := c.start(s); err != nil {
			return err
		}
	}
	r.records += s.rows
	for row, judged := int64(0), false; row < s.rows; {
		from, to, err := r.nextStretch(row)
		if err != nil || from == to {
			return err
		}
		if !judged {
			if judged, err = r.judgeDictionaries(); !judged {
				return err
			}
		}
		for row = from; row < to; row += int64(r.window.N) {
			r.window.Reset(row, int(min(to-row, int64(r.options.BatchRows))))
			if err := r.readWindow(emit); err != nil {
				return err
			}
		}
	}
	return nil
}

// judgeDictionaries puts the stripe's dictionaries to the filters, and reports whether any row may pass.
func (r *reader) judgeDictionaries() (bool, error) {
	for _, s := range r.stages {
		if s.verdict.Passing = columnar.PassUnknown; len(s.columns) != 1 {
			continue
		}
		c := r.columns[s.columns[0]]
		d := c.dictionary()
		if d == nil {
			continue
		}
		if err := d.loadDictionary(); err != nil {
			return false, c.blame(&r.stripe, err)
		}
		if s.verdict.Judge(s.filter, d.dictionary, int(d.size), c.root.nullable, &r.out.Batch); s.verdict.Passing == columnar.PassNone {
			return false, nil
		}
	}
	return true, nil
}

// readWindow emits the rows of the window that pass.
func (r *reader) readWindow(emit func(*vector.Batch) error) error {
	r.out.Forget()
	if err := r.filter(); err != nil || r.window.Count == 0 {
		return err
	}
	return r.out.Emit(r.options.Outputs, emit)
}

// filter narrows the window to the rows that pass. The filters that a dictionary has settled come
// first: they are the cheapest, and cannot fail.
func (r *reader) filter() error {
	w := &r.window
	for _, s := range r.stages {
		if s.verdict.Passing != columnar.PassSome || w.Count == 0 {
			continue
		}
		c := r.columns[s.columns[0]]
		if err := c.decode(w); err != nil {
			return err
		}
		if c.decoded.Enc == vector.Dictionary {
			w.KeepCodes(c.decoded.Codes, s.verdict.Codes)
		} else if !s.verdict.Codes.Has(int(c.dictionary().size)) { // every row is NULL
			w.Narrow(nil)
		}
	}
	for _, s := range r.stages {
		if s.verdict.Passing != columnar.PassUnknown || w.Count == 0 {
			continue
		}
		if err := r.out.Apply(s.filter, s.columns); err != nil {
			return err
		}
	}
	return nil
}
