package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
)

var errLevel = errors.New("a level is beyond the schema's")

// A leaf reads the chunks of one stored column. It counts in entries: a value, a NULL or an empty list.
// Pages are opened by their headers alone, and loaded only when one of their entries is wanted.
type leaf struct {
	field   *element
	convert *converter // nil if only the levels are wanted
	source  *columnar.Source
	chunk   chunk
	view    columnar.View

	page               page
	pageStart, pageEnd int64 // the entries of the open page
	loaded             bool
	position           int64 // the entry that the decoders of a loaded page give next
	buf                []byte
	reps, defs, codes  hybrid
	values             valueDecoder

	dictionary dictionary
	// What the last call of decode gave: codes into the dictionary, or else a vector.
	rowCodes []uint32
	plain    *vector.Vector

	nulls    vector.Bitmap
	dense    []uint32
	ordinals []uint32 // 0, 1, 2 and so on
	spread   *vector.Vector
}

// A dictionary holds the values of a dictionary page, in the table's type.
type dictionary struct {
	serial uint64 // names the page; zero if the chunk has shown none
	size   int    // also the code of NULL
	base   *vector.Vector
	id     uint64         // changes when base gains its NULL, which it has only if a row needs it
	narrow *vector.Vector // base in 64 bits, if it is a wide DECIMAL whose values all fit
	lookup *vector.Vector // narrow or base
}

func (d *dictionary) set(values *vector.Vector) {
	d.base.Reset()
	d.base.AppendRange(values, 0, values.N)
	d.size, d.id, d.lookup = values.N, vector.NewBaseID(), d.base
	d.serial = d.id
	if values.Enc == vector.Narrow {
		d.narrow.ResizeNarrow(values.N)
		copy(d.narrow.Ints, values.Ints)
		d.narrow.Nulls.Or(values.Nulls)
		d.lookup = d.narrow
	}
}

func (d *dictionary) addNull() {
	if d.base.N > d.size {
		return
	}
	d.base.AppendNull()
	d.id = vector.NewBaseID()
	if d.lookup == d.narrow {
		d.narrow.Nulls.Add(d.size)
		d.narrow.AppendInt(0)
	}
}

func newLeaf(field *element, convert *converter, s *columnar.Source) *leaf {
	l := &leaf{field: field, convert: convert, source: s}
	if convert == nil {
		return l
	}
	l.spread, l.dictionary.base, l.dictionary.narrow = vector.New(convert.to), vector.New(convert.to), vector.New(convert.to)
	if l.isBoolean() { // their bits serve as codes
		l.dictionary.set(convert.run(&stored{n: 2, data: []byte{0, 1}}))
	}
	return l
}

func (l *leaf) isBoolean() bool { return l.field.Type.V == format.Boolean }

// start moves to a row group, and reads nothing yet.
func (l *leaf) start(metadata []byte, rows int64) error {
	if err := l.chunk.parseFor(l.field, metadata, rows, l.source); err != nil {
		return err
	}
	formats.Expect(l.source.File, l.chunk.offset, l.chunk.size)
	l.view.Reset()
	l.page, l.pageStart, l.pageEnd, l.position, l.loaded = page{offset: l.chunk.offset, body: l.chunk.offset}, 0, 0, 0, false
	if !l.isBoolean() {
		l.dictionary.serial = 0
	}
	return nil
}

// parseFor is parse, and checks the chunk against its field and the rows of its group.
func (k *chunk) parseFor(field *element, metadata []byte, rows int64, s *columnar.Source) error {
	err := k.parse(metadata, s)
	switch {
	case err != nil:
	case k.physical != field.Type.V:
		err = fmt.Errorf("the schema says %v, and a row group %v", field.Type.V, k.physical)
	case k.values < rows || k.values > rows && field.rep == 0:
		err = fmt.Errorf("%d values for %d rows", k.values, rows)
	}
	if err != nil {
		return s.Blame(-1, fmt.Errorf("column %s: %w", field.path, err))
	}
	return nil
}

func (l *leaf) blame(err error) error {
	if err == nil {
		return nil
	}
	return l.source.Blame(l.page.offset, fmt.Errorf("column %s: %w", l.field.path, err))
}

// open opens the data page that holds an entry, which is not before the open page.
func (l *leaf) open(entry int64) error {
	for entry >= l.pageEnd {
		if err := l.page.read(l.source, &l.view, l.page.end(), l.chunk.offset+l.chunk.size); err != nil {
			return err
		}
		l.loaded = false
		switch l.page.kind {
		case format.DataPage, format.DataPageV2:
			l.pageStart, l.pageEnd = l.pageEnd, l.pageEnd+l.page.values
			if l.pageEnd > l.chunk.values {
				return errors.New("the pages hold more values than their column chunk")
			}
		case format.DictionaryPage:
			if err := l.loadDictionary(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *leaf) loadDictionary() error {
	switch {
	case l.convert == nil:
		return nil
	case l.isBoolean():
		return errors.New("a dictionary of booleans is not supported")
	case l.page.encoding != format.Plain && l.page.encoding != plainDictionary:
		return fmt.Errorf("a dictionary in the encoding %v is not supported", l.page.encoding)
	}
	_, data, err := l.page.contents(l.source, &l.view, &l.chunk, &l.buf)
	if err == nil {
		err = l.values.reset(format.Plain, l.field.Type.V, l.field.size(), data)
	}
	if err != nil {
		return err
	}
	values, err := l.values.read(int(l.page.values))
	if err == nil {
		l.dictionary.set(l.convert.run(values))
	}
	return err
}

// coded reports whether the values of the open page are codes into the dictionary.
func (l *leaf) coded() bool {
	encoding := l.page.encoding
	return l.dictionary.serial != 0 && (encoding == format.RLEDictionary || encoding == plainDictionary || l.isBoolean())
}

// load decompresses the open page, and starts its decoders.
func (l *leaf) load() error {
	l.loaded, l.position = true, l.pageStart
	if l.page.streams(&l.chunk) {
		return l.loadHuge()
	}
	levels, data, err := l.page.contents(l.source, &l.view, &l.chunk, &l.buf)
	if err != nil {
		return err
	}
	return l.startDecoders(levels, data)
}

// loadHuge decompresses little more of the open page than its levels, and leaves the rest to l.values.
func (l *leaf) loadHuge() error {
	levels, rest, err := l.page.stream(l.source, &l.chunk)
	for l.buf = l.buf[:0]; err == nil; {
		if l.buf, err = extend(l.buf, l.buf, rest); err != nil {
			break
		}
		if err := l.startDecoders(levels, l.buf); !errors.Is(err, errShortPage) {
			l.values.more = rest
			return err
		}
	}
	return err
}

func (l *leaf) startDecoders(levels, data []byte) (err error) {
	if l.page.kind == format.DataPageV2 {
		l.reps.reset(levels[:l.page.repSize], levelWidth(l.field.rep))
		l.defs.reset(levels[l.page.repSize:], levelWidth(l.field.def))
	} else {
		if data, err = l.startLevels(&l.reps, data, l.field.rep, l.page.repCoding); err != nil {
			return err
		}
		if data, err = l.startLevels(&l.defs, data, l.field.def, l.page.defCoding); err != nil {
			return err
		}
	}
	if l.convert == nil {
		return nil
	}
	return l.startValues(data)
}

// startLevels starts h on the levels at the front of a version 1 page, and returns the rest.
func (l *leaf) startLevels(h *hybrid, data []byte, top uint32, encoding format.Encoding) ([]byte, error) {
	width := levelWidth(top)
	switch {
	case top == 0:
		return data, nil
	case encoding == format.RLE:
		return startSized(h, data, width)
	case encoding == format.BitPacked:
		size := (int(l.page.values)*width + 7) >> 3
		if size > len(data) {
			return nil, errShortPage
		}
		h.resetPacked(reorderLevels(data[:size], int(l.page.values), width), width)
		return data[size:], nil
	}
	return nil, fmt.Errorf("levels in the encoding %v are not supported", encoding)
}

// startSized starts h on runs that follow their length, and returns the rest of data.
func startSized(h *hybrid, data []byte, width int) ([]byte, error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	h.reset(data[4:end], width)
	return data[end:], nil
}

func (l *leaf) startValues(data []byte) (err error) {
	switch encoding := l.page.encoding; {
	case len(data) == 0: // a page of NULLs
		l.codes.reset(nil, 0)
		err = l.values.reset(format.Plain, l.field.Type.V, l.field.size(), nil)
	case l.isBoolean() && encoding == format.Plain:
		l.codes.resetPacked(data, 1)
	case l.isBoolean() && encoding == format.RLE:
		_, err = startSized(&l.codes, data, 1)
	case l.isBoolean():
		err = fmt.Errorf("booleans in the encoding %v are not supported", encoding)
	case encoding != format.RLEDictionary && encoding != plainDictionary:
		err = l.values.reset(encoding, l.field.Type.V, l.field.size(), data)
	case !l.coded():
		err = errors.New("a page holds codes, but its column chunk has no dictionary")
	case data[0] > 32:
		err = fmt.Errorf("codes claim %d bits", data[0])
	default:
		l.codes.reset(data[1:], int(data[0]))
	}
	return err
}

// readRows decodes n rows, from the given one on, that lie in the open page of a leaf that does not repeat.
func (l *leaf) readRows(row int64, n int) error {
	if !l.loaded {
		if err := l.load(); err != nil {
			return err
		}
	}
	for l.position < row {
		count := int(min(row-l.position, 4*vector.BatchRows))
		if err := l.readNulls(count); err != nil {
			return err
		}
		if err := l.skipValues(count - l.nulls.Count()); err != nil {
			return err
		}
	}
	if err := l.readNulls(n); err != nil {
		return err
	}
	return l.decode(n)
}

func (l *leaf) readNulls(n int) error {
	l.nulls, l.position = l.nulls[:0], l.position+int64(n)
	switch {
	case l.field.def == 0:
		return nil
	case l.defs.repeats(l.field.def, n):
		return l.defs.skip(n)
	case l.field.def == 1:
		return l.defs.readZeros(&l.nulls, n)
	}
	l.dense = vector.Resized(l.dense, n) // a field is NULL at any level below its own
	err := readLevels(&l.defs, l.dense, l.field.def)
	l.markNulls(l.dense, 0)
	return err
}

func (l *leaf) skipValues(n int) error {
	if l.coded() {
		return l.codes.skip(n)
	}
	_, err := l.values.read(n)
	return err
}

// decode decodes the next values into n rows, of which those in l.nulls take none.
func (l *leaf) decode(n int) error {
	present := n - l.nulls.Count()
	if l.coded() {
		return l.decodeCodes(n, present)
	}
	values, err := l.values.read(present)
	switch {
	case err != nil:
		return err
	case present == n:
		l.plain = l.convert.run(values)
		return nil
	case present == 0:
		columnar.FillNulls(l.spread, n)
	default:
		if len(l.ordinals) < n {
			l.ordinals = vector.Sequence(l.ordinals, 0, n)
		}
		l.dense = vector.Resized(l.dense, n)
		kernel.Spread(l.dense, l.ordinals, l.nulls, 0)
		l.spread.Gather(l.convert.run(values), l.dense)
		l.spread.Nulls.Or(l.nulls)
	}
	l.plain = l.spread
	return nil
}

func (l *leaf) decodeCodes(n, present int) error {
	l.plain, l.rowCodes = nil, vector.Resized(l.rowCodes, n)
	codes := l.rowCodes
	if present < n {
		l.dense = vector.Resized(l.dense, n)
		codes = l.dense[:present]
	}
	largest, err := l.codes.read(codes)
	switch {
	case err != nil:
		return err
	case present > 0 && int(largest) >= l.dictionary.size:
		return fmt.Errorf("code %d is beyond a dictionary of %d values", largest, l.dictionary.size)
	case present < n:
		l.dictionary.addNull()
		kernel.Spread(l.rowCodes, l.dense, l.nulls, uint32(l.dictionary.size))
	}
	return nil
}

// appendDecoded appends copies of the rows that decode gave.
func (l *leaf) appendDecoded(dst *vector.Vector) error {
	switch room := columnar.MaxBatchBytes - len(dst.Data); {
	case l.plain == nil && !l.dictionary.exceeds(l.rowCodes, room):
		dst.AppendRows(l.dictionary.base, l.rowCodes)
	case l.plain != nil && len(l.plain.Data) <= room:
		dst.AppendRange(l.plain, 0, l.plain.N)
	default:
		return columnar.ErrBatchSize
	}
	return nil
}

// exceeds reports whether the strings of some codes have more than so many bytes in all.
func (d *dictionary) exceeds(codes []uint32, room int) bool {
	if len(d.base.Data)*len(codes) <= room {
		return false
	}
	for _, code := range codes {
		room -= int(d.base.Spans[code].Len)
	}
	return room < 0
}
