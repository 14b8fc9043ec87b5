package serde

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A columnSource decodes the columns of one batch of records, one at a time.
type columnSource interface {
	// begin starts on a batch, all of whose records are alive.
	begin(data []byte, records []vector.Span) error
	// decode sets out to a column of the live records. c is a position in ReadOptions.Columns.
	decode(c int, out *vector.Vector, bad *badValues) error
	// keep leaves only the given ones of the live records alive.
	keep(rows []uint32)
}

// badValues counts the values in a batch that do not suit their type, and holds the first.
type badValues struct {
	count  int64
	at     uint32 // in the batch's data
	text   []byte
	column int // of the first
	now    int // the column being decoded
}

func (b *badValues) add(data []byte, field vector.Span) {
	if b.count++; b.count == 1 || field.Off < b.at {
		b.at, b.text, b.column = field.Off, data[field.Off:field.Off+field.Len], b.now
	}
}

// A stage decodes some columns and then applies a filter. Columns are positions in the batch.
type stage struct {
	decode   []int
	filter   formats.Filter // nil in the last stage
	carry    []int          // the decoded columns that are used later
	gathered []*vector.Vector
}

// A Decoder turns records into batches. It applies the filters of its options exactly, and decodes
// a column only for the records that passed the filters before its first use. It belongs to one worker.
type Decoder struct {
	source    columnSource
	columns   []int
	stages    []stage
	offsets   []int // the positions of formats.OffsetColumn
	batchRows int
	// transcoder is nil for UTF-8. It works before the source, since the second byte of a character may equal a delimiter.
	transcoder *transcoder
	// ignores, if it is not nil, tells the records that are no rows.
	ignores func(record []byte) bool

	records []vector.Span // of the batch
	first   int           // the place of those in Rows.Spans
	decoded []*vector.Vector
	batch   vector.Batch
	passed  vector.Bitmap
	rows    []uint32

	file  string
	bad   badValues
	tally formats.Tally
}

func newDecoder(options *formats.ReadOptions, source columnSource, charset *charset) *Decoder {
	d := &Decoder{source: source, columns: options.Columns, batchRows: options.BatchRows}
	if charset != nil {
		d.transcoder = &transcoder{transformer: charset.NewDecoder()}
	}
	for c, column := range options.Columns {
		t := types.BigInt
		if column == formats.OffsetColumn {
			d.offsets = append(d.offsets, c)
		} else {
			t = options.Storage.Columns[column].Type
		}
		d.decoded = append(d.decoded, vector.New(t))
	}
	d.batch.Cols = slices.Clone(d.decoded)
	d.planStages(options)
	return d
}

func (d *Decoder) planStages(options *formats.ReadOptions) {
	const never = -1
	firstUse, lastUse := slices.Repeat([]int{never}, len(d.columns)), make([]int, len(d.columns))
	for _, c := range d.offsets {
		firstUse[c] = 0
	}
	use := func(c, s int) {
		if lastUse[c] = s; firstUse[c] == never {
			firstUse[c] = s
			d.stages[s].decode = append(d.stages[s].decode, c)
		}
	}
	d.stages = make([]stage, len(options.Filters)+1)
	for s, filter := range options.Filters {
		d.stages[s].filter = filter
		for _, c := range filter.Columns() {
			use(c, s)
		}
	}
	for c := range options.Outputs {
		use(c, len(options.Filters))
	}
	for s := range d.stages {
		stage := &d.stages[s]
		slices.SortFunc(stage.decode, func(a, b int) int { return cmp.Compare(d.columns[a], d.columns[b]) })
		for c, col := range d.decoded {
			if firstUse[c] != never && firstUse[c] <= s && s < lastUse[c] {
				stage.carry, stage.gathered = append(stage.carry, c), append(stage.gathered, vector.New(col.Type))
			}
		}
	}
}

// WantsOffsets reports whether Decode needs Rows.Offsets.
func (d *Decoder) WantsOffsets() bool { return len(d.offsets) > 0 }

// Start begins a piece of the named file, and its tally.
func (d *Decoder) Start(file string) { d.file, d.tally = file, formats.Tally{} }

// Tally describes the records since Start.
func (d *Decoder) Tally() formats.Tally { return d.tally }

// Decode passes emit the rows that pass the filters, in batches that may point into rows.Data.
func (d *Decoder) Decode(rows Rows, emit func(*vector.Batch) error) error {
	for from := 0; from < len(rows.Spans); from += d.batchRows {
		to := min(from+d.batchRows, len(rows.Spans))
		if err := d.begin(rows.Data, rows.Spans[from:to], from); err != nil {
			return d.corrupt(err)
		}
		d.batch.N = to - from
		thinned := d.ignores != nil && d.thin(rows.Data)
		for _, c := range d.offsets {
			d.batch.Cols[c] = d.decoded[c]
			if d.decoded[c].Resize(d.batch.N); thinned {
				kernel.Gather(d.decoded[c].Ints, rows.Offsets[from:to], d.rows)
			} else {
				copy(d.decoded[c].Ints, rows.Offsets[from:to])
			}
		}
		if err := d.runStages(); err != nil {
			return err
		}
		d.count()
		if d.batch.N == 0 {
			continue
		}
		if err := emit(&d.batch); err != nil {
			return err
		}
	}
	return nil
}

// Ignores reports whether a record is no row.
func (d *Decoder) Ignores(record []byte) bool { return d.ignores != nil && d.ignores(record) }

// thin drops the records that are no rows. If there are any, it leaves the others in d.rows.
func (d *Decoder) thin(data []byte) bool {
	d.rows = d.rows[:0]
	for i, record := range d.records {
		if !d.ignores(bytesOf(data, record)) {
			d.rows = append(d.rows, uint32(i))
		}
	}
	if len(d.rows) == d.batch.N {
		return false
	}
	d.batch.N = len(d.rows)
	d.source.keep(d.rows)
	return true
}

func (d *Decoder) begin(data []byte, records []vector.Span, first int) error {
	if d.transcoder != nil {
		rows, err := d.transcoder.convert(data, records)
		if err != nil {
			return err
		}
		data, records = rows.Data, rows.Spans
	}
	d.records, d.first = records, first
	return d.source.begin(data, records)
}

// A RecordError is the cause of an error of Decode that lies in one record.
type RecordError struct {
	Record int // in Rows.Spans
	Err    error

	at uint32 // in the batch's data
}

func (e *RecordError) Error() string { return e.Err.Error() }

// errorAt returns the error of the record that holds a field.
func errorAt(field vector.Span, format string, args ...any) error {
	return &RecordError{Err: fmt.Errorf(format, args...), at: field.Off}
}

func (d *Decoder) corrupt(err error) error {
	if inRecord, ok := errors.AsType[*RecordError](err); ok {
		inRecord.Record = d.first + spanAt(d.records, inRecord.at)
	}
	return fault.Corrupt(d.file, -1, "%w", err)
}

// spanAt returns the last of ascending spans that starts at or before a position.
func spanAt(spans []vector.Span, at uint32) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].Off > at }) - 1
}

// runStages leaves in the batch the rows that pass.
func (d *Decoder) runStages() error {
	for s := 0; s < len(d.stages) && d.batch.N > 0; s++ {
		stage := &d.stages[s]
		for _, c := range stage.decode {
			d.batch.Cols[c], d.bad.now = d.decoded[c], d.columns[c]
			if err := d.source.decode(c, d.decoded[c], &d.bad); err != nil {
				return d.corrupt(err)
			}
		}
		if stage.filter == nil {
			break
		}
		if err := stage.filter.Select(&d.batch, &d.passed); err != nil {
			return err
		}
		n := d.passed.Count()
		if n == d.batch.N {
			continue
		}
		if d.batch.N = n; n == 0 {
			break
		}
		d.rows = d.passed.Rows(d.rows)
		d.source.keep(d.rows)
		for i, c := range stage.carry {
			stage.gathered[i].Gather(d.batch.Cols[c], d.rows)
			d.batch.Cols[c] = stage.gathered[i]
		}
	}
	return nil
}

// count adds a batch to the tally.
func (d *Decoder) count() {
	if d.bad.count > 0 && d.tally.Nulled == 0 {
		const shown = 40
		row := spanAt(d.records, d.bad.at)
		d.tally.FirstNulled = formats.BadValue{
			Record: d.tally.Records + int64(row), Column: d.bad.column, Text: string(d.bad.text[:min(len(d.bad.text), shown)]),
		}
	}
	d.tally.Records += int64(len(d.records))
	d.tally.Nulled += d.bad.count
	d.bad.count = 0
}

// missing is the span of a field that a record lacks.
var missing = vector.Span{Len: kernel.MissingField}

func isMissing(field vector.Span) bool { return field.Len == kernel.MissingField }

// between returns the span from one position up to another.
func between(from, to int) vector.Span { return vector.Span{Off: uint32(from), Len: uint32(to - from)} }

// bounds is the inverse of between.
func bounds(s vector.Span) (from, to int) { return int(s.Off), int(s.Off) + int(s.Len) }

func bytesOf(data []byte, s vector.Span) []byte { return data[s.Off : s.Off+s.Len] }

// keepFields leaves only the given rows in each list of fields that is in use.
func keepFields(lists [][]vector.Span, rows []uint32) {
	for k, fields := range lists {
		if len(fields) > 0 {
			kernel.Gather(fields, fields, rows)
			lists[k] = fields[:len(rows)]
		}
	}
}
