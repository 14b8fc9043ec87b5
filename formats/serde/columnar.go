package serde

import (
	"bytes"
	"errors"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// A Columnar is a SerDe that gives each value a cell of its own, for RCFile. It is safe for concurrent use.
type Columnar interface {
	// NewCellDecoder returns a decoder of the cells that find gives.
	NewCellDecoder(options *formats.ReadOptions, find CellFinder) (*BatchDecoder, error)
	// NewCellEncoder returns the encoder of one of the columns.
	NewCellEncoder(options *formats.WriteOptions, column formats.Column) (CellEncoder, error)
}

// A CellFinder returns the cells of the current batch at a position of Storage.Columns, in ascending
// order, or none if the file lacks that column.
type CellFinder func(position int) (Rows, error)

// A CellEncoder returns the cells of a vector, in any order, which last until its next call.
type CellEncoder func(v *vector.Vector) (Rows, error)

// A cellSource narrows the cells of a batch to its live rows.
type cellSource struct {
	columns []int
	find    CellFinder
	fields  []vector.Span
}

func (s *cellSource) cells(c int, live []vector.Span) ([]byte, []vector.Span, error) {
	cells, err := s.find(s.columns[c])
	if len(cells.Spans) == 0 {
		s.fields = allMissing(s.fields, len(live))
		return nil, s.fields, err
	}
	s.fields = vector.Resized(s.fields, len(live))
	for i, row := range live {
		s.fields[i] = cells.Spans[row.Off]
	}
	return cells.Data, s.fields, err
}

// NewCellDecoder implements Columnar as ColumnarSerDe does.
func (Simple) NewCellDecoder(options *formats.ReadOptions, find CellFinder) (*BatchDecoder, error) {
	syntax, err := newSyntax(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	context, err := newTextContext(syntax, options)
	if err != nil {
		return nil, err
	}
	parsers, err := context.newParsers(options)
	source := &cellSource{columns: options.Columns, find: find}
	return newBatchDecoder(options, func(c int, live []vector.Span, out *vector.Vector, bad *badValues) error {
		data, fields, err := source.cells(c, live)
		if err != nil {
			return err
		}
		if context.hasEscapes = false; syntax.escaped && len(data) > 0 {
			_, end := bounds(fields[len(fields)-1])
			context.hasEscapes = bytes.IndexByte(data[fields[0].Off:end], syntax.escape) >= 0
		}
		parsers[c].parseCopy(out, data, fields, live, bad)
		return nil
	}), err
}

// NewCellEncoder implements Columnar as ColumnarSerDe does.
func (Simple) NewCellEncoder(options *formats.WriteOptions, column formats.Column) (CellEncoder, error) {
	style, err := newTextStyle(options, false)
	if err != nil {
		return nil, err
	}
	if err := style.checkNesting(column); err != nil {
		return nil, err
	}
	text := textColumn{speller: newSpeller(style, column.Type, 1, byteSet{}), flat: vector.New(column.Type)}
	return func(v *vector.Vector) (Rows, error) {
		switch err := text.spell(v); {
		case errors.Is(err, errTooLong):
			return Rows{}, batchTooLong(column.Name, longestColumn)
		case err != nil:
			return Rows{}, style.refuse(column.Name, err)
		}
		return Rows{Data: text.data, Spans: text.spans}, nil
	}, nil
}

func batchTooLong(column string, limit int) error {
	return fault.Errorf(fault.Runtime, "the values of column %s pass %d MB in one batch, which an RCFile cannot hold; lower hq.batch.rows", column, limit>>20)
}

// emptyString is the cell of an empty STRING in LazyBinaryColumnarSerDe, where an empty cell is NULL.
const emptyString = "\xbf"

// NewCellDecoder implements Columnar as LazyBinaryColumnarSerDe does.
func (Binary) NewCellDecoder(options *formats.ReadOptions, find CellFinder) (*BatchDecoder, error) {
	parsers := make([]*binaryParser, len(options.Columns))
	for c, position := range options.Columns {
		if position != formats.OffsetColumn {
			parsers[c] = newBinaryParser(options.Storage.Columns[position].Type)
		}
	}
	source := &cellSource{columns: options.Columns, find: find}
	return newBatchDecoder(options, func(c int, live []vector.Span, out *vector.Vector, _ *badValues) error {
		data, fields, err := source.cells(c, live)
		if err == nil {
			err = checkBinaryCells(parsers[c].t, data, fields)
		}
		if err != nil {
			return err
		}
		return parsers[c].parse(out, data, fields)
	}), nil
}

var errNotBinaryCell = errors.New("a value is corrupt, or is not of its column's type in LazyBinaryColumnarSerDe")

// checkBinaryCells makes cells what nextBinary would have found.
func checkBinaryCells(t *types.Type, data []byte, cells []vector.Span) error {
	sized := t.IsNested() || t.Layout() == types.LayoutBytes
	vint := t.Kind == types.KindInt || t.Kind == types.KindBigInt || t.Kind == types.KindDate
	for i, cell := range cells {
		switch {
		case cell.Len == 0 || isMissing(cell):
			cells[i] = missing
		case sized:
			if cell.Len == 1 && data[cell.Off] == emptyString[0] && t.Kind == types.KindString {
				cells[i].Len = 0
			}
		case vint && VIntSize(data[cell.Off]) == int(cell.Len):
		default:
			if _, size := binaryExtent(t, bytesOf(data, cell)); size != int64(cell.Len) {
				return errNotBinaryCell
			}
		}
	}
	return nil
}

// NewCellEncoder implements Columnar as LazyBinaryColumnarSerDe does. The encoder fails on an empty
// VARCHAR or BINARY, which the format cannot tell from NULL.
func (Binary) NewCellEncoder(_ *formats.WriteOptions, column formats.Column) (CellEncoder, error) {
	var cells Rows
	return func(v *vector.Vector) (Rows, error) {
		cells.Data, cells.Spans = cells.Data[:0], vector.Resized(cells.Spans, v.N)
		for row := range cells.Spans {
			start, ok := len(cells.Data), true
			if v, i := v.At(row); !v.Nulls.Has(i) {
				cells.Data, ok = appendBinaryCell(cells.Data, v, i)
			}
			switch {
			case !ok:
				return Rows{}, unreadable(column.Name, "is empty or the mark of an empty string in LazyBinaryColumnarSerDe")
			case len(cells.Data) > MaxRecord:
				return Rows{}, batchTooLong(column.Name, MaxRecord)
			}
			cells.Spans[row] = between(start, len(cells.Data))
		}
		return cells, nil
	}, nil
}

// appendBinaryCell is appendBinary without a length. It reports whether the cell means the value.
func appendBinaryCell(dst []byte, v *vector.Vector, i int) ([]byte, bool) {
	switch t := v.Type; {
	case t.IsNested():
		return appendBinaryNested(dst, v, i), true
	case t.Kind == types.KindChar:
		return types.AppendChar(dst, v.Bytes(i), t.Length), true
	case t.Kind == types.KindString && v.Spans[i].Len == 0:
		return append(dst, emptyString...), true
	case t.Kind == types.KindString:
		return append(dst, v.Bytes(i)...), string(v.Bytes(i)) != emptyString
	case t.Layout() == types.LayoutBytes:
		return append(dst, v.Bytes(i)...), v.Spans[i].Len > 0
	}
	return appendBinary(dst, v, i), true
}

// A BatchDecoder is a Decoder for a container that finds the values of each column itself.
type BatchDecoder struct {
	decoder *Decoder
	rows    Rows // whose spans start at the numbers of the rows
}

// NewBatchDecoder returns a decoder that calls decode to set out to some rows of the current batch,
// which ascend, in a position of options.Columns.
func NewBatchDecoder(options *formats.ReadOptions, decode func(c int, rows []uint32, out *vector.Vector) error) *BatchDecoder {
	var rows []uint32
	return newBatchDecoder(options, func(c int, live []vector.Span, out *vector.Vector, _ *badValues) error {
		rows = vector.Resized(rows, len(live))
		for i, row := range live {
			rows[i] = row.Off
		}
		return decode(c, rows, out)
	})
}

func newBatchDecoder(options *formats.ReadOptions, decode columnDecoder) *BatchDecoder {
	return &BatchDecoder{decoder: newDecoder(options, &batchSource{decodeLive: decode}, nil)}
}

// Start begins a piece of the named file, and its tally.
func (d *BatchDecoder) Start(file string) { d.decoder.Start(file) }

// Tally describes the rows since Start.
func (d *BatchDecoder) Tally() formats.Tally { return d.decoder.Tally() }

// Decode passes emit those of a batch of n rows, ReadOptions.BatchRows at most, that pass the filters.
// All have the given offset.
func (d *BatchDecoder) Decode(n int, offset int64, emit func(*vector.Batch) error) error {
	for len(d.rows.Spans) < n {
		d.rows.Spans = append(d.rows.Spans, vector.Span{Off: uint32(len(d.rows.Spans))})
	}
	if d.decoder.WantsOffsets() {
		d.rows.Offsets = vector.Resized(d.rows.Offsets, n)
		for i := range n {
			d.rows.Offsets[i] = offset
		}
	}
	return d.decoder.Decode(Rows{Spans: d.rows.Spans[:n], Offsets: d.rows.Offsets}, emit)
}

type columnDecoder func(c int, live []vector.Span, out *vector.Vector, bad *badValues) error

type batchSource struct {
	decodeLive columnDecoder
	live       [1][]vector.Span
}

func (s *batchSource) begin(_ []byte, rows []vector.Span) error {
	s.live[0] = append(s.live[0][:0], rows...)
	return nil
}

func (s *batchSource) decode(c int, out *vector.Vector, bad *badValues) error {
	return s.decodeLive(c, s.live[0], out, bad)
}

func (s *batchSource) keep(rows []uint32) { keepFields(s.live[:], rows) }
