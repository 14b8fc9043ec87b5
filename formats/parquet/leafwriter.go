package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hq/vector"
	"hq/vector/types"
)

const (
	// A page ends with the batch that brings it to either size.
	pageRows  = 32 << 10
	pageBytes = 256 << 10

	// A dictionary that outgrows either size is given up, and not tried again for some row groups.
	dictionaryValues = groupRows / 4
	dictionaryBytes  = 1 << 20
	dictionaryRest   = 7

	maxBoundSize = 64 // longer strings are cut for statistics
)

// A leafWriter gathers one column chunk at a time.
type leafWriter struct {
	at       nesting
	physical format.Type
	width    int // of a stored value; zero for byte arrays

	defs, reps []uint8
	values     *vector.Vector // those that are not NULL; only the distinct ones while coding
	coding     bool
	codes      []uint32
	interner   interner
	rest       int // row groups until a dictionary is tried again

	breaks    []pageBreak
	sinceRows int // the last break

	rows    []uint32
	present *vector.Vector
}

// A pageBreak is where a page ends.
type pageBreak struct{ entries, values, bytes int }

func newLeafWriter(t *types.Type, e *format.SchemaElement, at nesting) *leafWriter {
	l := &leafWriter{at: at, physical: e.Type.V, values: vector.New(t), present: vector.New(t)}
	l.width, l.coding = (&element{SchemaElement: *e}).size(), l.physical != format.Boolean
	return l
}

func (l *leafWriter) size() int64 {
	return l.values.Size() + l.present.Size() + l.interner.size() + int64(cap(l.defs)+cap(l.reps)+4*(cap(l.codes)+cap(l.rows)))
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
	l.codes = l.interner.appendCodes(l.codes, v, l.values)
	if l.values.N > dictionaryValues || len(l.values.Data) > dictionaryBytes {
		l.stopCoding()
		l.rest = dictionaryRest
	}
}

func (l *leafWriter) stopCoding() {
	distinct := l.values
	l.values, l.coding = vector.New(distinct.Type), false
	l.values.AppendRows(distinct, l.codes)
	l.codes = l.codes[:0]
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

// endBatch perhaps ends a page, and returns about how many bytes wait to be written.
func (l *leafWriter) endBatch(rows int) int {
	now, last := l.position(), pageBreak{}
	if len(l.breaks) > 0 {
		last = l.breaks[len(l.breaks)-1]
	}
	if l.sinceRows += rows; l.sinceRows >= pageRows || now.bytes-last.bytes >= pageBytes {
		l.breaks, l.sinceRows = append(l.breaks, now), 0
	}
	return len(l.defs) + len(l.reps) + 4*len(l.codes) + 8*l.values.N + len(l.values.Data)
}

// codeWidth is never zero, which some readers mishandle.
func (l *leafWriter) codeWidth() int { return max(1, bits.Len(uint(l.values.N-1))) }

// flush writes the chunk, and starts the next.
func (l *leafWriter) flush(out *pageWriter) (format.ColumnMetaData, error) {
	if l.coding && (l.values.N == 0 || l.plainSize()+len(l.codes)*l.codeWidth()/8 >= l.plainSize()/l.values.N*len(l.codes)) {
		l.stopCoding()
	}
	end := l.position()
	chunk := format.ColumnMetaData{
		Type: l.physical, PathInSchema: l.at.path, Codec: out.codec, NumValues: int64(end.entries),
		Encoding: []format.Encoding{format.RLE, format.Plain}, Statistics: l.statistics(),
	}
	chunk.Statistics.NullCount = int64(end.entries - end.values)
	if l.coding {
		chunk.Encoding[1], chunk.DictionaryPageOffset = format.PlainDictionary, out.offset
		out.body = l.appendPlain(out.body[:0], l.values, 0, l.values.N)
		details := format.DictionaryPageHeader{NumValues: int32(l.values.N), Encoding: format.PlainDictionary}
		if err := out.writePage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(details)}, &chunk); err != nil {
			return chunk, err
		}
	}
	chunk.DataPageOffset = out.offset
	var from pageBreak
	for _, to := range append(l.breaks, end) {
		if to.entries > from.entries {
			if err := l.writeDataPage(out, from, to, &chunk); err != nil {
				return chunk, err
			}
		}
		from = to
	}
	l.defs, l.reps, l.codes, l.breaks, l.sinceRows = l.defs[:0], l.reps[:0], l.codes[:0], l.breaks[:0], 0
	l.values.Reset()
	l.interner.reset()
	l.coding, l.rest = l.rest == 0 && l.physical != format.Boolean, max(0, l.rest-1)
	return chunk, nil
}

func (l *leafWriter) writeDataPage(out *pageWriter, from, to pageBreak, chunk *format.ColumnMetaData) error {
	body := out.body[:0]
	if l.at.rep > 0 {
		body = appendLevels(body, l.reps[from.entries:to.entries], l.at.rep)
	}
	body = appendLevels(body, l.defs[from.entries:to.entries], l.at.def)
	if l.coding {
		body = appendHybrid(append(body, byte(l.codeWidth())), l.codes[from.values:to.values], l.codeWidth())
	} else {
		body = l.appendPlain(body, l.values, from.values, to.values)
	}
	out.body = body
	details := format.DataPageHeader{
		NumValues: int32(to.entries - from.entries), Encoding: chunk.Encoding[1],
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(to.entries - from.entries - (to.values - from.values))},
	}
	return out.writePage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(details)}, chunk)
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

// statistics returns the bounds of the chunk. INT96 has no agreed order, and readers mistake bounds that leave out a NaN.
func (l *leafWriter) statistics() format.Statistics {
	v := l.values
	if v.N == 0 || l.physical == format.Int96 {
		return format.Statistics{}
	}
	bounds := vector.New(v.Type)
	switch v.Type.Layout() {
	case types.LayoutInt:
		bounds.Ints = []int64{slices.Min(v.Ints), slices.Max(v.Ints)}
	case types.LayoutFloat:
		low, high := slices.Min(v.Floats), slices.Max(v.Floats)
		if math.IsNaN(low) {
			return format.Statistics{}
		}
		if low == 0 { // the format wants a zero negative below, and positive above
			low = math.Copysign(0, -1)
		}
		if high == 0 {
			high = 0
		}
		bounds.Floats = []float64{low, high}
	case types.LayoutWide:
		bounds.Wides = []types.Int128{slices.MinFunc(v.Wides, types.Int128.Cmp), slices.MaxFunc(v.Wides, types.Int128.Cmp)}
	default:
		return stringBounds(v)
	}
	return format.Statistics{MinValue: l.appendPlain(nil, bounds, 0, 1), MaxValue: l.appendPlain(nil, bounds, 1, 2)}
}

func stringBounds(v *vector.Vector) format.Statistics {
	low, high := v.Bytes(0), v.Bytes(0)
	for i := range v.Spans {
		b := v.Bytes(i)
		if len(b) > 0 && len(low) > 0 && len(high) > 0 && low[0] < b[0] && b[0] < high[0] {
			continue
		}
		if bytes.Compare(b, low) < 0 {
			low = b
		} else if bytes.Compare(b, high) > 0 {
			high = b
		}
	}
	stats := format.Statistics{MinValue: append([]byte{}, cutText(low)...), MaxValue: append([]byte{}, cutText(high)...)}
	if len(high) <= maxBoundSize {
		return stats
	}
	// A cut maximum must be raised, and stay valid UTF-8.
	for i, b := range slices.Backward(stats.MaxValue) {
		if b < utf8.RuneSelf-1 {
			stats.MaxValue = append(stats.MaxValue[:i], b+1)
			return stats
		}
	}
	return format.Statistics{}
}

func cutText(b []byte) []byte {
	n := min(len(b), maxBoundSize)
	for n > 0 && n < len(b) && !utf8.RuneStart(b[n]) {
		n--
	}
	return b[:n]
}
