package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

const (
	// A page ends with the batch that brings it to either size.
	pageRows  = 32 << 10
	pageBytes = 256 << 10

	// A dictionary that outgrows either size is given up, and not tried again for some row groups.
	dictionaryValues = groupRows / 5
	dictionaryBytes  = 1 << 20
	dictionaryRest   = 7
	spellOutBytes    = 4 << 20 // the values that it has coded by then become plain, unless they come to more
)

// A leafWriter gathers one column chunk at a time. While it is coding, the pages wait for the
// dictionary to be complete; otherwise each is encoded as soon as it is full.
type leafWriter struct {
	at       nesting
	physical format.Type
	width    int // of a stored value; zero for byte arrays

	defs, reps []uint8
	values     *vector.Vector // those that are not NULL; only the distinct ones while coding
	coding     bool
	codes      []uint32
	interner   columnar.Interner
	rest       int // row groups until a dictionary is tried again

	breaks    []pageBreak
	sinceRows int // the last break

	chunk    format.ColumnMetaData // its offsets count from its start
	pages    []byte                // those of the chunk that are encoded
	extremes *vector.Vector        // the least and the greatest value of each

	rows    []uint32
	present *vector.Vector
}

// A pageBreak is where a page ends.
type pageBreak struct{ entries, values, bytes int }

func newLeafWriter(t *types.Type, e *format.SchemaElement, at nesting) *leafWriter {
	l := &leafWriter{at: at, physical: e.Type.V, values: vector.New(t), present: vector.New(t), extremes: vector.New(t)}
	l.width, l.coding = (&element{SchemaElement: *e}).size(), l.physical != format.Boolean
	return l
}

func (l *leafWriter) size() int64 {
	return l.values.Size() + l.present.Size() + l.interner.Size() + int64(cap(l.pages)+cap(l.defs)+cap(l.reps)+4*(cap(l.codes)+cap(l.rows)))
}

// addColumn adds all the rows of a column that is not nested.
func (l *leafWriter) addColumn(v, scratch *vector.Vector) {
	at := len(l.defs)
	l.defs = appendOnes(l.defs, v.N)
	if v.Enc != vector.Dictionary || v.Base.Nulls.Any() {
		v = v.Flatten(scratch)
	}
	if v.Nulls.Any() {
		l.rows = l.rows[:0]
		for i := range v.N {
			if v.Nulls.Has(i) {
				l.defs[at+i] = 0
			} else {
				l.rows = append(l.rows, uint32(i))
			}
		}
		l.present.Gather(v, l.rows)
		v = l.present
	}
	l.addValues(v)
}

func appendOnes(dst []uint8, n int) []uint8 {
	at := len(dst)
	dst = slices.Grow(dst, n)[:at+n]
	if n > 0 {
		dst[at] = 1
	}
	for done := 1; done < n; done *= 2 {
		copy(dst[at+done:], dst[at:at+done])
	}
	return dst
}

func (l *leafWriter) addEntries(v *vector.Vector, entries []entry) {
	l.rows = l.rows[:0]
	for _, e := range entries {
		l.defs, l.reps = append(l.defs, e.def), append(l.reps, e.rep)
		if !e.ended {
			l.rows = append(l.rows, e.row)
		}
	}
	l.present.Gather(v, l.rows)
	l.addValues(l.present)
}

// addValues adds a flat or dictionary vector that has no NULL.
func (l *leafWriter) addValues(v *vector.Vector) {
	if !l.coding {
		l.values.AppendRange(v, 0, v.N)
		return
	}
	l.codes = l.interner.AppendCodes(l.codes, v, l.values)
}

// endCoding keeps the dictionary and encodes its pages, or else spells out its codes, if they come to
// no more than a given size. Later values of the chunk are plain either way.
func (l *leafWriter) endCoding(encoder *pageEncoder, spellOutUpTo int) error {
	spelled := cmp.Or(l.width, 4) * len(l.codes)
	if l.width == 0 {
		for _, code := range l.codes {
			spelled += int(l.values.Spans[code].Len)
		}
	}
	if spelled <= spellOutUpTo {
		distinct := l.values
		l.values, l.coding = vector.New(distinct.Type), false
		l.values.AppendRows(distinct, l.codes)
		l.codes = l.codes[:0]
		return nil
	}
	encoder.body = l.appendPlain(encoder.body[:0], l.values, 0, l.values.N)
	details := format.DictionaryPageHeader{NumValues: int32(l.values.N), Encoding: plainDictionary}
	err := l.addPage(encoder, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(details)})
	if l.chunk.DataPageOffset = int64(len(l.pages)); err == nil {
		err = l.encodePages(encoder)
	}
	l.coding = false
	return err
}

func (l *leafWriter) position() pageBreak {
	if l.coding {
		return pageBreak{entries: len(l.defs), values: len(l.codes), bytes: 2 * len(l.codes)}
	}
	return pageBreak{entries: len(l.defs), values: l.values.N, bytes: l.plainSize()}
}

// plainSize returns the size of l.values in the plain encoding.
func (l *leafWriter) plainSize() int {
	if l.width == 0 {
		return 4*l.values.N + len(l.values.Data)
	}
	return l.width * l.values.N
}

// endBatch perhaps ends a page.
func (l *leafWriter) endBatch(rows int, encoder *pageEncoder) error {
	if l.coding && (l.values.N > dictionaryValues || len(l.values.Data) > dictionaryBytes) {
		l.rest = dictionaryRest
		if err := l.endCoding(encoder, spellOutBytes); err != nil {
			return err
		}
	}
	now, last := l.position(), pageBreak{}
	if len(l.breaks) > 0 {
		last = l.breaks[len(l.breaks)-1]
	}
	if l.sinceRows += rows; l.sinceRows < pageRows && now.bytes-last.bytes < pageBytes {
		return nil
	}
	if l.coding {
		l.breaks, l.sinceRows = append(l.breaks, now), 0
		return nil
	}
	return l.encodePages(encoder)
}

// waiting returns about how many bytes wait to be written.
func (l *leafWriter) waiting() int {
	return len(l.pages) + len(l.defs) + len(l.reps) + 4*len(l.codes) + 8*l.values.N + len(l.values.Data)
}

// codeWidth is never zero, which some readers mishandle.
func (l *leafWriter) codeWidth() int { return max(1, bits.Len(uint(l.values.N-1))) }

// finish returns the chunk that is to lie at an offset, and starts the next. The bytes are valid until rows are added.
func (l *leafWriter) finish(encoder *pageEncoder, offset int64) (format.ColumnMetaData, []byte, error) {
	var err error
	if l.coding {
		err = l.endCoding(encoder, l.plainSize()+len(l.codes)*l.codeWidth()/8)
	}
	if err == nil {
		err = l.encodePages(encoder)
	}
	chunk, pages := l.chunk, l.pages
	chunk.Type, chunk.PathInSchema, chunk.Codec, chunk.TotalCompressedSize = l.physical, l.at.path, encoder.codec, int64(len(pages))
	if chunk.Encoding = append(chunk.Encoding, format.RLE); chunk.DataPageOffset > 0 {
		chunk.DictionaryPageOffset = offset
	}
	chunk.DataPageOffset += offset
	chunk.Statistics.MinValue, chunk.Statistics.MaxValue = l.bounds()

	l.chunk, l.pages = format.ColumnMetaData{}, l.pages[:0]
	l.extremes.Reset()
	l.interner.Reset()
	l.coding, l.rest = l.rest == 0 && l.physical != format.Boolean, max(0, l.rest-1)
	return chunk, pages, err
}

func (l *leafWriter) encoding() format.Encoding {
	if l.coding {
		return plainDictionary
	}
	return format.Plain
}

// encodePages turns all that waits into data pages.
func (l *leafWriter) encodePages(encoder *pageEncoder) error {
	var from pageBreak
	for _, to := range append(l.breaks, l.position()) {
		if to.entries > from.entries {
			if err := l.encodePage(encoder, from, to); err != nil {
				return err
			}
		}
		from = to
	}
	columnar.AppendExtremes(l.extremes, l.values)
	l.defs, l.reps, l.codes, l.breaks, l.sinceRows = l.defs[:0], l.reps[:0], l.codes[:0], l.breaks[:0], 0
	l.values.Reset()
	return nil
}

func (l *leafWriter) encodePage(encoder *pageEncoder, from, to pageBreak) error {
	body := encoder.body[:0]
	if l.at.rep > 0 {
		body = appendLevels(body, l.reps[from.entries:to.entries], l.at.rep)
	}
	body = appendLevels(body, l.defs[from.entries:to.entries], l.at.def)
	if l.coding {
		body = appendHybrid(append(body, byte(l.codeWidth())), l.codes[from.values:to.values], l.codeWidth())
	} else {
		body = l.appendPlain(body, l.values, from.values, to.values)
	}
	encoder.body = body
	entries := to.entries - from.entries
	details := format.DataPageHeader{
		NumValues: int32(entries), Encoding: l.encoding(), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(entries - (to.values - from.values))},
	}
	if !slices.Contains(l.chunk.Encoding, details.Encoding) {
		l.chunk.Encoding = append(l.chunk.Encoding, details.Encoding)
	}
	l.chunk.NumValues += int64(entries)
	l.chunk.Statistics.NullCount += details.Statistics.NullCount
	return l.addPage(encoder, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(details)})
}

func (l *leafWriter) addPage(encoder *pageEncoder, header format.PageHeader) error {
	if len(encoder.body) > columnar.MaxBatchBytes {
		return fault.Errorf(fault.Runtime, "column %s: %w", l.at.path[0], columnar.ErrBatchSize)
	}
	encoded, stored, err := encoder.encode(header)
	l.pages = append(append(l.pages, encoded...), stored...)
	l.chunk.TotalUncompressedSize += int64(len(encoded) + len(encoder.body))
	return err
}

func appendLevels(dst, levels []uint8, top uint8) []byte {
	at, width := len(dst), levelWidth(uint32(top))
	dst = append(dst, 0, 0, 0, 0)
	if bytes.Count(levels, []byte{top}) == len(levels) {
		dst = appendRepeated(dst, uint32(top), len(levels), width)
	} else {
		dst = appendHybrid(dst, levels, width)
	}
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}

// appendPlain appends the rows of v from from up to to in the plain encoding.
func (l *leafWriter) appendPlain(dst []byte, v *vector.Vector, from, to int) []byte {
	switch l.physical {
	case format.Boolean:
		return appendPacked(dst, v.Ints[from:to], 1)
	case format.ByteArray:
		for _, span := range v.Spans[from:to] {
			dst = append(binary.LittleEndian.AppendUint32(dst, span.Len), v.Data[span.Off:span.Off+span.Len]...)
		}
		return dst
	}
	// Each value is stored as a whole word, whose excess the next overwrites.
	at, size := len(dst), l.width*(to-from)
	dst = slices.Grow(dst, size+8)[:at+size+8]
	out := dst[at:]
	switch width := l.width; {
	case l.physical == format.Int32 || l.physical == format.Int64:
		for i, x := range v.Ints[from:to] {
			binary.LittleEndian.PutUint64(out[i*width:], uint64(x))
		}
	case l.physical == format.Float:
		for i, x := range v.Floats[from:to] {
			binary.LittleEndian.PutUint32(out[4*i:], math.Float32bits(float32(x)))
		}
	case l.physical == format.Double:
		for i, x := range v.Floats[from:to] {
			binary.LittleEndian.PutUint64(out[8*i:], math.Float64bits(x))
		}
	case l.physical == format.Int96: // Hive reads its days in the hybrid calendar, whatever the footer says
		for i, t := range v.Wides[from:to] {
			days := types.DateOf(t)
			binary.LittleEndian.PutUint64(out[12*i:], uint64(t.Hi-days*types.SecondsPerDay)*types.NanosPerSecond+t.Lo)
			binary.LittleEndian.PutUint32(out[12*i+8:], uint32(types.ProlepticToHybrid(days)+julianEpoch))
		}
	case width <= 8:
		for i, x := range v.Ints[from:to] {
			binary.BigEndian.PutUint64(out[i*width:], uint64(x)<<((64-8*width)&63))
		}
	default:
		for i, x := range v.Wides[from:to] {
			binary.BigEndian.PutUint64(out[i*width:], uint64(x.Hi)<<((128-8*width)&63))
			binary.BigEndian.PutUint64(out[(i+1)*width-8:], x.Lo)
		}
	}
	return dst[:at+size]
}
