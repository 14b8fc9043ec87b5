package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
)

// plainDictionary is the name of dictionary coding in version 1 of the format, which is what Hive writes.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // deprecated, and still the most common

var (
	errDelta = errors.New("malformed delta encoding")
)

// A stored holds values that are not NULL as the plain encoding does: side by side in data if they
// have a fixed size, and otherwise where spans say.
type stored struct {
	n     int
	data  []byte
	spans []vector.Span
}

// A valueDecoder decodes the values of a page that is not dictionary-coded, a batch at a time.
type valueDecoder struct {
	encoding format.Encoding
	size     int // of a value; zero for byte arrays
	data     []byte
	done     int       // values of BYTE_STREAM_SPLIT
	more     io.Reader // what follows data in a huge plain page, or nil

	numbers, prefixes deltaDecoder // values or lengths; lengths of shared prefixes
	previous          []byte

	out     stored
	buf     []byte
	scratch []int64
}

func (d *valueDecoder) reset(encoding format.Encoding, physical format.Type, size int, data []byte) (err error) {
	d.encoding, d.size, d.data, d.done, d.more = encoding, size, data, 0, nil
	switch {
	case encoding == format.Plain:
	case encoding == format.ByteStreamSplit && size > 0:
		if len(data)%size != 0 {
			return errShortPage
		}
	case encoding == format.DeltaBinaryPacked && (physical == format.Int32 || physical == format.Int64):
		err = d.numbers.reset(data)
	case encoding == format.DeltaLengthByteArray && physical == format.ByteArray:
		d.data, err = d.numbers.resetBefore(data)
	case encoding == format.DeltaByteArray && (physical == format.ByteArray || physical == format.FixedLenByteArray):
		d.previous = d.previous[:0]
		if data, err = d.prefixes.resetBefore(data); err == nil {
			d.data, err = d.numbers.resetBefore(data)
		}
	default:
		return fmt.Errorf("the encoding %v (%d) is not supported for %v", encoding, int(encoding), physical)
	}
	return err
}

// read returns the next n values, which are valid until the next call.
func (d *valueDecoder) read(n int) (*stored, error) {
	d.out.n = n
	var err error
	switch d.encoding {
	case format.ByteStreamSplit:
		err = d.readStreams(n)
	case format.DeltaBinaryPacked:
		err = d.readDeltas(n)
	case format.DeltaLengthByteArray:
		err = d.readLengths(n)
	case format.DeltaByteArray:
		err = d.readPrefixed(n)
	default:
		for err = d.readPlain(n); d.more != nil && errors.Is(err, errShortPage); err = d.readPlain(n) {
			if d.buf, err = extend(d.buf, d.data, d.more); err != nil {
				break
			}
			d.data = d.buf
		}
	}
	return &d.out, err
}

func (d *valueDecoder) readPlain(n int) error {
	data := d.data
	if n > len(data)/cmp.Or(d.size, 4) {
		return errShortPage
	}
	end := n * d.size
	if d.size == 0 {
		d.out.spans = vector.Resized(d.out.spans, n)
		for i, spans := 0, d.out.spans; i < len(spans); i++ {
			if end+4 > len(data) {
				return errShortPage
			}
			length := binary.LittleEndian.Uint32(data[end:])
			spans[i] = vector.Span{Off: uint32(end + 4), Len: length}
			end += 4 + int(length)
		}
		if end > len(data) {
			return errShortPage
		}
	}
	d.out.data, d.data = data[:end], data[end:]
	return nil
}

func (d *valueDecoder) readStreams(n int) error {
	count := len(d.data) / d.size
	if n > count-d.done {
		return errShortPage
	}
	d.buf = vector.Resized(d.buf, n*d.size)
	for stream := 0; stream < d.size && n > 0; stream++ {
		for i, b := range d.data[stream*count+d.done:][:n] {
			d.buf[i*d.size+stream] = b
		}
	}
	d.out.data, d.done = d.buf, d.done+n
	return nil
}

func (d *valueDecoder) readDeltas(n int) error {
	d.scratch = vector.Resized(d.scratch, n)
	if err := d.numbers.read(d.scratch); err != nil {
		return err
	}
	d.buf = vector.Resized(d.buf, n*d.size+8)
	for i, x := range d.scratch {
		binary.LittleEndian.PutUint64(d.buf[i*d.size:], uint64(x))
	}
	d.out.data = d.buf[:n*d.size]
	return nil
}

func (d *valueDecoder) readLengths(n int) error {
	d.scratch, d.out.spans = vector.Resized(d.scratch, n), vector.Resized(d.out.spans, n)
	if err := d.numbers.read(d.scratch); err != nil {
		return err
	}
	end := 0
	for i, length := range d.scratch {
		d.out.spans[i] = vector.Span{Off: uint32(end), Len: uint32(length)}
		if end += int(uint32(length)); end > len(d.data) {
			return errShortPage
		}
	}
	d.out.data, d.data = d.data[:end], d.data[end:]
	return nil
}

func (d *valueDecoder) readPrefixed(n int) error {
	if err := d.readLengths(n); err != nil {
		return err
	}
	if err := d.prefixes.read(d.scratch); err != nil {
		return err
	}
	buf, previous := d.buf[:0], d.previous
	for i, suffix := range d.out.spans {
		start, shared := len(buf), int(uint32(d.scratch[i]))
		if shared > len(previous) || d.size > 0 && shared+int(suffix.Len) != d.size {
			return errDelta
		}
		if start > columnar.MaxBatchBytes {
			return columnar.ErrBatchSize
		}
		buf = append(append(buf, previous[:shared]...), d.out.data[suffix.Off:suffix.Off+suffix.Len]...)
		previous = buf[start:]
		d.out.spans[i] = vector.Span{Off: uint32(start), Len: uint32(len(previous))}
	}
	d.buf, d.out.data, d.previous = buf, buf, append(d.previous[:0], previous...)
	return nil
}

// A deltaDecoder decodes DELTA_BINARY_PACKED. Sums wrap, so it serves 32-bit values too.
type deltaDecoder struct {
	in               cursor
	miniblocks, size int // in a block; values in a miniblock
	left             int // values, with the first
	last             int64
	started          bool // the first value, which the header holds, has been read

	base   int64  // the least delta of the block
	widths []byte // of its miniblocks that are still to come
	packed []byte // the current miniblock
	width  int
	next   int
}

func (d *deltaDecoder) reset(data []byte) error {
	*d = deltaDecoder{in: cursor{data: data}}
	if len(data) == 0 { // a page of NULLs
		return nil
	}
	block, miniblocks, total := d.in.uvarint(), d.in.uvarint(), d.in.uvarint()
	d.last = d.in.varint()
	if d.in.bad || block >= 1<<31 || total >= 1<<31 || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0 {
		return errDelta
	}
	d.miniblocks, d.size, d.left = int(miniblocks), int(block/miniblocks), int(total)
	d.next = d.size
	return nil
}

// resetBefore is reset, and also returns what follows the numbers in data.
func (d *deltaDecoder) resetBefore(data []byte) ([]byte, error) {
	err := d.reset(data)
	scout := *d
	for left := d.left - 1; left > 0 && err == nil; left -= d.size {
		err = scout.startMiniblock(left)
	}
	return data[scout.in.pos:], err
}

// startMiniblock moves on to a miniblock, when the given number of deltas remain.
func (d *deltaDecoder) startMiniblock(remain int) error {
	if len(d.widths) == 0 {
		d.base, d.widths = d.in.varint(), d.in.take(uint64(d.miniblocks))
	}
	if d.in.bad || d.widths[0] > 64 {
		return errDelta
	}
	d.width, d.widths, d.next = int(d.widths[0]), d.widths[1:], 0
	d.packed = d.in.data[d.in.pos:]
	if (min(remain, d.size)*d.width+7)>>3 > len(d.packed) {
		return errShortPage
	}
	d.in.pos += min(d.size*d.width>>3, len(d.packed))
	return nil
}

func (d *deltaDecoder) read(dst []int64) error {
	if len(dst) > d.left {
		return errShortPage
	}
	if len(dst) > 0 && !d.started {
		dst[0], dst, d.started = d.last, dst[1:], true
		d.left--
	}
	for len(dst) > 0 {
		if d.next == d.size {
			if err := d.startMiniblock(d.left); err != nil {
				return err
			}
		}
		n := min(len(dst), d.size-d.next)
		last, mask := d.last, uint64(1)<<d.width-1
		for i := range dst[:n] {
			bit := (d.next + i) * d.width
			delta := kernel.LoadWord(d.packed, bit>>3) >> (bit & 7)
			if d.width > 56 {
				delta |= kernel.LoadWord(d.packed, bit>>3+8) << (64 - bit&7)
			}
			last += d.base + int64(delta&mask)
			dst[i] = last
		}
		dst, d.last, d.next, d.left = dst[n:], last, d.next+n, d.left-n
	}
	return nil
}
