package orc

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"hq/vector"
	"hq/vector/kernel"
)

const (
	maxRun      = 512
	maxRunBytes = 8*maxRun + 512 // with a header and patches
	minRepeat   = 3
	maxLiterals = 128 // in a run of bytes, or of version 1
)

// The kinds of run in version 2, which are the top bits of its first byte.
const (
	shortRepeatRun = iota
	directRun
	patchedRun
	deltaRun
)

// widths has the bits of a value for each code in the header of a run.
var widths = [32]uint8{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// widthCode returns the code of the least width that has n bits, which are at most 64.
func widthCode(n int) int {
	code := max(0, min(n, 24)-1)
	for int(widths[code]) < n {
		code++
	}
	return code
}

// A runCoding is one of the run-length encodings.
type runCoding uint8

const (
	byteRuns runCoding = iota
	runsV1
	runsV2
)

var errPatch = errors.New("a patch lies outside its run")

// A runReader reads a stream of run-length encoded integers.
type runReader struct {
	stream
	coding runCoding
	signed bool

	// What remains of the last run is literals, or else an arithmetic series.
	literals     []int64
	value, delta int64
	left         int

	spare []int64 // for a run that does not fit its destination
}

// startInts starts on integers, in the version that a column's encoding names.
func (r *runReader) startInts(f *file, l *layout, kind int, signed bool) {
	r.startBytes(f, l.streams[kind])
	if r.coding, r.signed = runsV1, signed; l.encoding&withRunsV2 != 0 {
		r.coding = runsV2
	}
}

// startBytes starts on bytes, which it reads as signed.
func (r *runReader) startBytes(f *file, e extent) {
	r.start(f, e)
	r.coding, r.literals, r.left = byteRuns, nil, 0
}

func (r *runReader) seek(p *positions) error {
	r.literals, r.left = nil, 0
	if err := r.stream.seek(p); err != nil {
		return err
	}
	var passed [maxRun]int64
	for n := p.next(); n > 0; n -= maxRun {
		if err := r.read(passed[:min(n, maxRun)]); err != nil {
			return err
		}
	}
	return nil
}

// read fills dst.
func (r *runReader) read(dst []int64) error {
	for len(dst) > 0 {
		var n int
		switch {
		case r.left > 0:
			n = min(r.left, len(dst))
			value, delta := r.value, r.delta
			for i := range dst[:n] {
				dst[i] = value
				value += delta
			}
			r.value, r.left = value, r.left-n
		case len(r.literals) > 0:
			n = copy(dst, r.literals)
			r.literals = r.literals[n:]
		default:
			var err error
			if n, err = r.nextRun(dst); err != nil {
				return err
			}
		}
		dst = dst[n:]
	}
	return nil
}

// skipRepeats passes up to n values while they are in runs of the given one, and returns how many it passed.
func (r *runReader) skipRepeats(value int64, n int) (done int, err error) {
	for done < n && err == nil && len(r.literals) == 0 {
		if r.left == 0 {
			_, err = r.nextRun(nil)
			continue
		}
		if r.value != value || r.delta != 0 {
			break
		}
		count := min(r.left, n-done)
		r.left, done = r.left-count, done+count
	}
	return done, err
}

// nextRun decodes a run into dst and returns its length, or else leaves it in r and returns zero.
func (r *runReader) nextRun(dst []int64) (int, error) {
	data, err := r.peek(maxRunBytes)
	if err != nil {
		return 0, err
	}
	if len(data) < 2 {
		return 0, errShortStream
	}
	out := dst
	if len(dst) < maxRun {
		r.spare = vector.Resized(r.spare, maxRun)
		out = r.spare
	}
	var n, size int
	switch {
	case r.coding == byteRuns:
		n, size = r.byteRun(out, data)
	case r.coding == runsV1:
		n, size = r.runV1(out, data)
	case data[0]>>6 == shortRepeatRun:
		size = r.shortRepeat(data)
	case data[0]>>6 == directRun:
		n, size = runLength(data), 2+unpack(out, runLength(data), data[2:], runWidth(data), r.signed)
	case data[0]>>6 == deltaRun:
		n, size = r.deltas(out, data)
	default:
		n, size, err = patched(out, data)
	}
	if size > len(data) {
		return 0, errShortStream
	}
	if r.at += size; len(dst) < maxRun {
		r.literals, n = out[:n], 0
	}
	return n, err
}

// The decoders of runs return how many literals they gave, and the size of the run, which is beyond
// data if the run is cut short.

func (r *runReader) byteRun(out []int64, data []byte) (n, size int) {
	if data[0] < maxLiterals {
		r.value, r.delta, r.left = int64(int8(data[1])), 0, int(data[0])+minRepeat
		return 0, 2
	}
	n = 256 - int(data[0])
	for i, b := range data[1:min(1+n, len(data))] {
		out[i] = int64(int8(b))
	}
	return n, 1 + n
}

func (r *runReader) runV1(out []int64, data []byte) (n, size int) {
	if data[0] < maxLiterals {
		r.value, size = r.varint(data, 2)
		r.delta, r.left = int64(int8(data[1])), int(data[0])+minRepeat
		return 0, size
	}
	n, size = 256-int(data[0]), 1
	for i := range out[:n] {
		out[i], size = r.varint(data, size)
	}
	return n, size
}

func (r *runReader) varint(data []byte, at int) (int64, int) {
	x, end := uvarint(data, at)
	return r.withSign(x), end
}

func (r *runReader) withSign(x uint64) int64 {
	if r.signed {
		return kernel.Unzigzag(x)
	}
	return int64(x)
}

func runLength(header []byte) int { return int(header[0]&1)<<8 + int(header[1]) + 1 }
func runWidth(header []byte) int  { return int(widths[header[0]>>1&31]) }

// bigEndian returns the number in size bytes, from 1 to 8, at an offset of data.
func bigEndian(data []byte, at, size int) uint64 {
	return bits.ReverseBytes64(kernel.LoadWord(data, at)) >> (64 - 8*size)
}

// unpack sets n values of out, which has room for a multiple of eight, and returns their size.
func unpack(out []int64, n int, data []byte, width int, zigzag bool) int {
	kernel.UnpackBigEndian(out[:(n+7)&^7], data, width, zigzag)
	return (n*width + 7) >> 3
}

func (r *runReader) shortRepeat(data []byte) int {
	size := int(data[0]>>3) + 1
	r.value, r.delta, r.left = r.withSign(bigEndian(data, 1, size)), 0, int(data[0]&7)+minRepeat
	return 1 + size
}

func (r *runReader) deltas(out []int64, data []byte) (n, size int) {
	value, size := r.varint(data, 2)
	step, size := uvarint(data, size)
	n, delta := runLength(data), kernel.Unzigzag(step)
	if runWidth(data) == 1 || n <= 2 || size > len(data) { // the code of one bit here means none
		r.value, r.delta, r.left = value, delta, n
		return 0, size
	}
	size += unpack(out, n-2, data[size:], runWidth(data), false)
	// Each sum lands two places after its step.
	before, last, sign := value, value+delta, delta>>63|1
	for i, step := range out[:n-2] {
		out[i], before, last = before, last, last+sign*step
	}
	out[n-2], out[n-1] = before, last
	return n, size
}

// patched decodes offsets from a base, of which the few large ones have their high bits in a list.
func patched(out []int64, data []byte) (n, size int, err error) {
	if len(data) < 4 {
		return 0, 4, nil
	}
	n, width := runLength(data), runWidth(data)
	baseSize, patchWidth := int(data[2]>>5)+1, int(widths[data[2]&31])
	gapWidth, count := int(data[3]>>5)+1, int(data[3]&31)
	if gapWidth+patchWidth > 64 {
		return 0, 0, errPatch
	}
	magnitude, sign := bigEndian(data, 4, baseSize), uint64(1)<<(8*baseSize-1)
	base := int64(magnitude &^ sign)
	if magnitude&sign != 0 {
		base = -base
	}
	var patches [32]int64
	size = 4 + baseSize
	size += unpack(out, n, data[min(size, len(data)):], width, false)
	size += unpack(patches[:], count, data[min(size, len(data)):], int(widths[widthCode(gapWidth+patchWidth)]), false)
	at := uint64(0)
	for _, patch := range patches[:count] {
		if at += uint64(patch) >> patchWidth; at >= uint64(n) {
			return 0, size, errPatch
		}
		out[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range out[:n] {
		out[i] += base
	}
	return n, size, nil
}

// A bitReader reads a stream of booleans, which are packed from the highest bit of each byte on.
type bitReader struct {
	bytes  runReader
	last   byte // the last byte that was read
	unread int  // of its bits
	values []int64
	packed []byte
}

func (b *bitReader) start(f *file, e extent) {
	b.bytes.startBytes(f, e)
	b.unread = 0
}

func (b *bitReader) seek(p *positions) error {
	b.unread = 0
	if err := b.bytes.seek(p); err != nil {
		return err
	}
	n := p.next()
	if n > 8 {
		return errPosition
	}
	var passed vector.Bitmap
	return b.readZeros(&passed, int(n))
}

// readZeros sets zeros to those of the next n bits that are not set. It has a word for every row.
func (b *bitReader) readZeros(zeros *vector.Bitmap, n int) error {
	b.values = vector.Resized(b.values, (n-b.unread+7)>>3)
	if err := b.bytes.read(b.values); err != nil {
		return err
	}
	packed, shift := vector.Resized(b.packed, 1+len(b.values)+16), 8-b.unread
	packed[0] = b.last
	for i, x := range b.values {
		packed[1+i] = byte(x)
	}
	*zeros = vector.Resized(*zeros, vector.Words(n))
	for w := range *zeros {
		word := binary.BigEndian.Uint64(packed[8*w:])<<shift | uint64(packed[8*w+8])>>b.unread
		(*zeros)[w] = ^bits.Reverse64(word)
	}
	zeros.Trim(n)
	b.packed, b.last, b.unread = packed, packed[len(b.values)], b.unread+8*len(b.values)-n
	return nil
}
