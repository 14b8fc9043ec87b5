package text

import (
	"bytes"
	"errors"
	"io"
	"math"
	"sort"
	"strings"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
)

// A Reader reads text files or streams. It is a formats.ExactFilterer and a formats.Tallier.
// A line belongs to the piece that holds its first byte.
type Reader struct {
	layout
	decoder      *serde.Decoder
	format       Format
	scanner      lineScanner
	decompressor codec.Decompressor
	joiner       joiner
	ahead        serde.Window
	blocks       codec.Bzip2Piece
	inBlocks     bool // the scanner reads blocks
	offsets      []int64
	name         string
	opened       formats.File
	packing      packing // of that file
}

// NewReader implements formats.Format.
func (f Format) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	layout, err := newLayout(options.Env, options.Storage.Properties)
	if err != nil {
		return nil, err
	}
	return f.newReader(options, layout)
}

// NewStreamReader returns a reader for ReadStream, such as of a script's output, which has no header or footer.
func (f Format) NewStreamReader(options *formats.ReadOptions) (*Reader, error) {
	return f.newReader(options, layout{})
}

func (f Format) newReader(options *formats.ReadOptions, layout layout) (*Reader, error) {
	decoder, err := f.SerDe.NewDecoder(options)
	if err != nil {
		return nil, err
	}
	r := &Reader{layout: layout, decoder: decoder, format: f, scanner: newLineScanner(layout.terminator, options.BatchRows)}
	if quoter, ok := f.SerDe.(serde.Quoter); ok {
		r.joiner.Quoting, err = quoter.Quoting(options.Storage)
	}
	return r, err
}

// FiltersExactly implements formats.ExactFilterer.
func (*Reader) FiltersExactly() bool { return true }

// Tally implements formats.Tallier.
func (r *Reader) Tally() formats.Tally {
	tally := r.decoder.Tally()
	tally.Headers = int64(r.headers)
	return tally
}

// Decoder returns the reader's decoder, for records that the caller finds itself. Tally covers those too.
func (r *Reader) Decoder() *serde.Decoder { return r.decoder }

func (r *Reader) start(name string) {
	r.name, r.inBlocks = name, false
	r.decoder.Start(name)
}

// ReadStream passes emit the rows of all the lines of src, which errors call by name.
func (r *Reader) ReadStream(name string, src io.Reader, emit func(*vector.Batch) error) error {
	r.start(name)
	r.scanner.Reset(src, 0, math.MaxInt64)
	return r.readFromStart(math.MaxInt64, emit)
}

// Read implements formats.Reader.
func (r *Reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) (err error) {
	r.start(f.Name())
	if strings.HasSuffix(r.name, ".lzo.index") { // which tells Hadoop where to cut a file
		return nil
	}
	if f != r.opened {
		r.opened = nil
		if r.packing, err = r.format.packingOf(f); err != nil {
			return err
		}
		r.opened = f
	}
	switch p := r.packing; {
	case p.isPlain():
		err = r.readPlain(f, start, end, emit)
	case p.encoding == nil && p.compression.Cuttable() && end-start < f.Size() && r.needsNoStart():
		return r.readBlocks(f, start, end, emit)
	case start == 0:
		if end < f.Size() { // its name did not say that it cannot be cut
			formats.Expect(f, 0, f.Size())
		}
		if err = r.openWhole(f); err == nil {
			err = r.readFromStart(math.MaxInt64, emit)
		}
	}
	if inLine, ok := errors.AsType[lineError](err); ok {
		return r.locate(f, inLine)
	}
	return err
}

// needsNoStart reports whether lines can be read without knowing how far into the file they are.
func (r *Reader) needsNoStart() bool {
	return r.headers == 0 && r.joiner.Quoting == nil && !r.decoder.WantsOffsets()
}

func (r *Reader) openWhole(f formats.File) error {
	src, err := r.packing.open(f, &r.decompressor)
	r.scanner.Reset(src, 0, math.MaxInt64)
	return err
}

// locate reads the file again, to count the lines up to a faulty one.
func (r *Reader) locate(f formats.File, cause lineError) error {
	s, line := &r.scanner, 0
	err := r.openWhole(f)
	for s.restart(); err == nil && !s.finished() && r.next() <= cause.offset; {
		err = r.scan()
		line += s.drop(r.linesBefore(cause.offset+1, len(s.lines)))
	}
	if err != nil {
		return err
	}
	return fault.Corrupt(r.name, -1, "line %d: %w", line, cause.error)
}

func (r *Reader) readPlain(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	if start == 0 {
		r.scanner.ResetAt(f, f.Size(), 0, end)
		return r.readFromStart(end, emit)
	}
	var body int64
	if r.headers > 0 {
		r.scanner.ResetAt(f, f.Size(), 0, 0)
		if err := r.skipLines(r.headers, end); err != nil {
			return err
		}
		body = r.next()
	}
	if start = max(start, body); start >= end {
		return nil
	}
	r.scanner.ResetAt(f, f.Size(), start-1, end)
	if err := r.skipLines(1, end); err != nil || r.next() >= end { // that which holds the byte before the piece
		return err
	}
	if r.joiner.Quoting != nil {
		if err := r.seekRecord(f, body, start, end); err != nil {
			return err
		}
	}
	return r.readLines(start, end, emit)
}

// readBlocks reads the lines that start just after a byte of the piece's blocks, or start the file.
func (r *Reader) readBlocks(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.blocks.Reset(f, f.Size(), start, end)
	r.scanner.Reset(&r.blocks, 0, math.MaxInt64)
	r.inBlocks = true
	if err := r.skipLines(int(min(start, 1)), math.MaxInt64); err != nil {
		return err
	}
	return r.readLines(0, math.MaxInt64, emit)
}

// limit returns end, or an earlier one that is known only once the blocks of a piece are decompressed.
func (r *Reader) limit(end int64) int64 {
	if size, known := r.blocks.Size(); r.inBlocks && known {
		return size + 1
	}
	return end
}

func (r *Reader) readFromStart(end int64, emit func(*vector.Batch) error) error {
	if err := r.skipLines(r.headers, end); err != nil {
		return err
	}
	return r.readLines(0, end, emit)
}

// next returns the offset of the first line that is neither skipped nor emitted.
func (r *Reader) next() int64 { return r.scanner.Offset + int64(r.scanner.first()) }

func (r *Reader) scan() error {
	if err := r.scanner.scan(); err != nil {
		return fault.Corrupt(r.name, -1, "%w", err)
	}
	return nil
}

// skipLines restarts the scanner and drops its first n lines. It gives up at end, so that the many
// pieces of one long line do not each read all of it.
func (r *Reader) skipLines(n int, end int64) error {
	s := &r.scanner
	for s.restart(); n > 0 && !s.finished(); n -= s.drop(n) {
		if s.Offset+int64(s.scanned) >= r.limit(end) {
			s.lineStart = s.scanned
			break
		}
		if err := r.scan(); err != nil {
			return err
		}
	}
	return nil
}

// linesBefore counts those of the scanner's first n lines that start before an offset.
func (r *Reader) linesBefore(offset int64, n int) int {
	s := &r.scanner
	return sort.Search(n, func(i int) bool { return s.Offset+int64(s.lines[i].Off) >= offset })
}

// beforeFooters counts those of the scanner's first n lines that cannot be footers. Lines that are no
// rows, such as empty ones below the last footer, are not counted as footers.
func (r *Reader) beforeFooters(n int) int {
	s, floor := &r.scanner, max(0, n-r.footers-mostFooters)
	for left := r.footers; left > 0 && n > floor; n-- {
		if line := s.lines[n-1]; !r.decoder.Ignores(s.Data[line.Off : line.Off+line.Len]) {
			left--
		}
	}
	return n
}

// readLines emits the records that start from start up to end. It holds each back until it knows that it is no footer.
func (r *Reader) readLines(start, end int64, emit func(*vector.Batch) error) error {
	s, j := &r.scanner, &r.joiner
	for j.whole, j.open = 0, false; r.next() < r.limit(end); {
		if err := j.join(s); err != nil {
			return err
		}
		n := r.linesBefore(r.limit(end), r.beforeFooters(j.whole))
		if from := r.linesBefore(start, n); from < n {
			if err := r.decode(s.lines[from:n], emit); err != nil {
				return err
			}
		}
		if j.whole -= s.drop(n); s.finished() || r.next() >= r.limit(end) {
			break
		}
		if err := r.scan(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) decode(lines []vector.Span, emit func(*vector.Batch) error) error {
	s := &r.scanner
	if r.decoder.WantsOffsets() {
		r.offsets = vector.Resized(r.offsets, len(lines))
		for i, line := range lines {
			r.offsets[i] = s.Offset + int64(line.Off)
		}
	}
	if first := &lines[0]; s.Offset+int64(first.Off) == 0 && bytes.HasPrefix(s.Data[:first.Len], []byte(serde.ByteOrderMark)) {
		*first = vector.Span{Off: uint32(len(serde.ByteOrderMark)), Len: first.Len - uint32(len(serde.ByteOrderMark))}
	}
	err := r.decoder.Decode(serde.Rows{Data: s.Data, Spans: lines, Offsets: r.offsets}, emit)
	if inRecord, ok := errors.AsType[*serde.RecordError](err); ok && !r.inBlocks {
		return lineError{s.Offset + int64(lines[inRecord.Record].Off), inRecord.Err}
	}
	return err
}
