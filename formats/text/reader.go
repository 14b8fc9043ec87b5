package text

import (
	"bytes"
	"io"
	"math"
	"sort"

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
	scanner      lineScanner
	decompressor codec.Decompressor
	offsets      []int64
	name         string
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
	return &Reader{layout: layout, decoder: decoder, scanner: newLineScanner(layout.terminator, options.BatchRows)}, nil
}

// FiltersExactly implements formats.ExactFilterer.
func (*Reader) FiltersExactly() bool { return true }

// Tally implements formats.Tallier.
func (r *Reader) Tally() formats.Tally {
	tally := r.decoder.Tally()
	tally.Headers = int64(r.headers)
	return tally
}

func (r *Reader) start(name string) {
	r.name = name
	r.decoder.Start(name)
}

// ReadStream passes emit the rows of all the lines of src, which errors call by name.
func (r *Reader) ReadStream(name string, src io.Reader, emit func(*vector.Batch) error) error {
	r.start(name)
	r.scanner.Reset(src, 0, math.MaxInt64)
	return r.readFromStart(math.MaxInt64, emit)
}

// Read implements formats.Reader.
func (r *Reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.start(f.Name())
	compression, err := codec.ByExtension(r.name)
	switch {
	case err != nil || compression != nil && start > 0:
		return err
	case compression != nil:
		src, err := r.decompressor.Open(compression, io.NewSectionReader(f, 0, f.Size()))
		if err != nil {
			return fault.Corrupt(r.name, -1, "%w", err)
		}
		return r.ReadStream(r.name, src, emit)
	case start == 0:
		r.scanner.ResetAt(f, f.Size(), 0, end)
		return r.readFromStart(end, emit)
	}
	if r.headers > 0 {
		r.scanner.ResetAt(f, f.Size(), 0, 0)
		if err := r.skipLines(r.headers, end); err != nil {
			return err
		}
		start = max(start, r.next())
	}
	if start >= end {
		return nil
	}
	r.scanner.ResetAt(f, f.Size(), start-1, end)
	if err := r.skipLines(1, end); err != nil { // that which holds the byte before the piece
		return err
	}
	return r.readLines(end, emit)
}

func (r *Reader) readFromStart(end int64, emit func(*vector.Batch) error) error {
	if err := r.skipLines(r.headers, end); err != nil {
		return err
	}
	return r.readLines(end, emit)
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
		if s.Offset+int64(s.scanned) >= end {
			s.lineStart = s.scanned
			break
		}
		if err := r.scan(); err != nil {
			return err
		}
	}
	return nil
}

// readLines emits the lines that start before end. It holds each back until it knows that it is no footer.
func (r *Reader) readLines(end int64, emit func(*vector.Batch) error) error {
	s := &r.scanner
	for {
		n := sort.Search(len(s.lines)-r.footers, func(i int) bool { return s.Offset+int64(s.lines[i].Off) >= end })
		if n > 0 {
			if err := r.decode(s.lines[:n], emit); err != nil {
				return err
			}
			s.drop(n)
		}
		if s.finished() || r.next() >= end {
			return nil
		}
		if err := r.scan(); err != nil {
			return err
		}
	}
}

const byteOrderMark = "\xef\xbb\xbf"

func (r *Reader) decode(lines []vector.Span, emit func(*vector.Batch) error) error {
	s := &r.scanner
	if r.decoder.WantsOffsets() {
		r.offsets = vector.Resized(r.offsets, len(lines))
		for i, line := range lines {
			r.offsets[i] = s.Offset + int64(line.Off)
		}
	}
	if first := &lines[0]; s.Offset+int64(first.Off) == 0 && bytes.HasPrefix(s.Data[:first.Len], []byte(byteOrderMark)) {
		*first = vector.Span{Off: uint32(len(byteOrderMark)), Len: first.Len - uint32(len(byteOrderMark))}
	}
	return r.decoder.Decode(serde.Rows{Data: s.Data, Spans: lines, Offsets: r.offsets}, emit)
}
