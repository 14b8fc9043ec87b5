package orc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"google.golang.org/protobuf/encoding/protowire"

	"hq/internal/fault"
	"hq/vector"
)

// A compressor returns the compressed form of src, reusing dst. It may be empty if there is no gain.
type compressor func(dst, src []byte) ([]byte, error)

func chooseCompressor(name string) (number int, compress compressor, err error) {
	switch strings.ToUpper(name) {
	case "NONE":
		return codecNone, nil, nil
	case "ZLIB":
		return codecZlib, compressDeflate, nil
	case "SNAPPY":
		return codecSnappy, func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }, nil
	case "LZ4":
		return codecLZ4, compressLZ4, nil
	case "ZSTD":
		return codecZstd, compressZstd, nil
	}
	return 0, nil, fault.Errorf(fault.Semantic, "orc.compress is %q; hq writes NONE, ZLIB, SNAPPY, LZ4 and ZSTD", name)
}

// All writers share the encoders, which are large.
var (
	deflaters  sync.Pool
	sharedZstd = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(defaultChunkSize))
	})
)

func compressDeflate(dst, src []byte) (_ []byte, err error) {
	w, ok := deflaters.Get().(*flate.Writer)
	if !ok {
		if w, err = flate.NewWriter(nil, flate.DefaultCompression); err != nil {
			return nil, err
		}
	}
	defer deflaters.Put(w)
	out := bytes.NewBuffer(dst[:0])
	w.Reset(out)
	if _, err = w.Write(src); err == nil {
		err = w.Close()
	}
	return out.Bytes(), err
}

func compressLZ4(dst, src []byte) ([]byte, error) {
	dst = vector.Resized(dst, lz4.CompressBlockBound(len(src)))
	n, err := lz4.CompressBlock(src, dst, nil)
	return dst[:n], err
}

func compressZstd(dst, src []byte) ([]byte, error) {
	encoder, err := sharedZstd()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, dst[:0]), nil
}

// A chunker cuts streams into compressed chunks.
type chunker struct {
	compress   compressor // nil if there is no compression
	size       int
	compressed []byte
	offsets    []int // of the chunks of the last stream, and of its end
	err        error
}

// append appends a stream as the file stores it. A chunk that shrinks by little stays as it is, which reads faster.
func (c *chunker) append(dst, stream []byte) []byte {
	if c.compress == nil {
		return append(dst, stream...)
	}
	start := len(dst)
	c.offsets = append(c.offsets[:0], 0)
	for chunk := range slices.Chunk(stream, c.size) {
		if c.err == nil {
			c.compressed, c.err = c.compress(c.compressed, chunk)
		}
		header := len(chunk)<<1 | 1
		if n := len(c.compressed); 0 < n && n < len(chunk)-len(chunk)/8 {
			chunk, header = c.compressed, n<<1
		}
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), chunk...)
		c.offsets = append(c.offsets, len(dst)-start)
	}
	return dst
}

// appendPosition appends the position of an offset in the last stream.
func (c *chunker) appendPosition(dst []int, offset int) []int {
	if c.compress == nil {
		return append(dst, offset)
	}
	return append(dst, c.offsets[offset/c.size], offset%c.size)
}

// A sinkForm is what a stream holds, and so what its positions are made of.
type sinkForm uint8

const (
	plainBytes sinkForm = iota
	inRuns              // none of which crosses a row group
	packedBits
	unindexed
)

// A sink gathers one stream of a stripe.
type sink struct {
	kind  int
	form  sinkForm
	data  []byte
	bits  int   // of packedBits
	marks []int // where each row group starts: in bits, or else in bytes
}

func (s *sink) reset() { s.data, s.bits, s.marks = s.data[:0], 0, s.marks[:0] }

func (s *sink) mark() {
	if s.form == packedBits {
		s.marks = append(s.marks, s.bits)
	} else {
		s.marks = append(s.marks, len(s.data))
	}
}

func (s *sink) addBit(bit int64) {
	if s.bits&7 == 0 {
		s.data = append(s.data, 0)
	}
	s.data[s.bits>>3] |= byte(bit) << (7 - s.bits&7)
	s.bits++
}

// addPresence adds a bit for each of n rows, which is set unless the row is NULL.
func (s *sink) addPresence(nulls vector.Bitmap, n int) {
	for i := 0; i < n; i++ {
		switch {
		case s.bits&7 == 0 && i >= 64*len(nulls) && n-i >= 8:
			s.data, s.bits, i = append(s.data, 0xff), s.bits+8, i+7
		case nulls.Has(i):
			s.addBit(0)
		default:
			s.addBit(1)
		}
	}
}

// finish appends the stored stream to dst, and its position at each row group to that group's.
func (s *sink) finish(dst []byte, c *chunker, positions [][]int) []byte {
	data, offsets := s.data, s.marks
	if s.form == packedBits { // a byte may have bits of two row groups, so runs wait until now
		data, offsets = nil, nil
		for g, mark := range s.marks {
			end := len(s.data)
			if g+1 < len(s.marks) {
				end = s.marks[g+1] >> 3
			}
			offsets = append(offsets, len(data))
			data = appendByteRuns(data, s.data[mark>>3:end])
		}
	}
	if dst = c.append(dst, data); s.form == unindexed {
		return dst
	}
	for g, offset := range offsets {
		positions[g] = c.appendPosition(positions[g], offset)
		switch s.form {
		case inRuns:
			positions[g] = append(positions[g], 0)
		case packedBits:
			positions[g] = append(positions[g], 0, s.marks[g]&7)
		}
	}
	return dst
}

// nextRepeat returns the first stretch of at least least equal values, cut to most, that starts within
// limit values. If there is none, the stretch is empty, and lies at the limit or the end.
func nextRepeat[T comparable](values []T, limit, least, most int) (from, to int) {
	limit = min(limit, len(values))
	for ; from < limit; from = to {
		for to = from + 1; to < len(values) && to-from < most && values[to] == values[from]; {
			to++
		}
		if to-from >= least {
			return from, to
		}
	}
	return limit, limit
}

func appendByteRuns(dst, values []byte) []byte {
	for len(values) > 0 {
		from, to := nextRepeat(values, maxLiterals, minRepeat, maxLiterals-1+minRepeat)
		if from > 0 {
			dst = append(append(dst, byte(-from)), values[:from]...)
		}
		if to > from {
			dst = append(dst, byte(to-from-minRepeat), values[from])
		}
		values = values[to:]
	}
	return dst
}

// worthARun is the least number of equal integers that get a run of their own. Shorter runs save little, and read slowly.
const worthARun = 32

// appendIntRuns appends integers in version 2 of the run-length encoding.
func appendIntRuns(dst []byte, values []int64, signed bool) []byte {
	for len(values) > 0 {
		from, to := nextRepeat(values, maxRun, worthARun, maxRun)
		if from > 0 {
			dst = appendLiterals(dst, values[:from], signed)
		}
		if to > from {
			dst = appendSeries(appendRunHeader(dst, deltaRun, 0, to-from), values[from], 0, signed)
		}
		values = values[to:]
	}
	return dst
}

func appendRunHeader(dst []byte, kind, code, n int) []byte {
	return append(dst, byte(kind<<6|code<<1|(n-1)>>8), byte(n-1))
}

func appendSeries(dst []byte, first, delta int64, signed bool) []byte {
	if signed {
		return binary.AppendVarint(binary.AppendVarint(dst, first), delta)
	}
	return binary.AppendVarint(binary.AppendUvarint(dst, uint64(first)), delta)
}

// appendLiterals appends one run: of deltas if the values never fall, and otherwise of the values themselves.
func appendLiterals(dst []byte, values []int64, signed bool) []byte {
	var room [maxRun]uint64
	n, stored := len(values), room[:0]
	if n > 2 && slices.IsSorted(values) && values[n-1]-values[0] >= 0 {
		for i := 2; i < n; i++ {
			stored = append(stored, uint64(values[i]-values[i-1]))
		}
		delta, largest, code := values[1]-values[0], slices.Max(stored), 0
		if largest == uint64(delta) && slices.Min(stored) == largest {
			stored = nil
		} else {
			code = alignedWidthCode(largest | 2) // the code of one bit means that there are no deltas
		}
		dst = appendSeries(appendRunHeader(dst, deltaRun, code, n), values[0], delta, signed)
		return appendPacked(dst, stored, int(widths[code]))
	}
	var all uint64
	stored = room[:n]
	for i, x := range values {
		if stored[i] = uint64(x); signed {
			stored[i] = protowire.EncodeZigZag(x)
		}
		all |= stored[i]
	}
	code := alignedWidthCode(all)
	return appendPacked(appendRunHeader(dst, directRun, code, n), stored, int(widths[code]))
}

// alignedWidthCode returns the code of a width that holds x and keeps to bytes, as in Hive's default strategy.
func alignedWidthCode(x uint64) int {
	n := bits.Len64(x | 1)
	if n < 8 {
		return widthCode(1 << bits.Len(uint(n-1)))
	}
	return widthCode((n + 7) &^ 7)
}

// appendPacked appends values in a width that divides eight, or that eight divides.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	start, size := len(dst), (len(values)*width+7)>>3
	dst = slices.Grow(dst, size+8)
	out := dst[start : start+size+8]
	if width >= 8 {
		for i, x := range values {
			binary.BigEndian.PutUint64(out[i*width>>3:], x<<(64-width))
		}
		return dst[:start+size]
	}
	clear(out)
	for i, x := range values {
		out[i*width>>3] |= byte(x) << (8 - width - i*width&7)
	}
	return dst[:start+size]
}
