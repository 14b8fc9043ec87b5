package rcfile

import (
	"cmp"
	"errors"
	"io"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
)

var (
	errMarker  = errors.New("a sync marker is corrupt")
	errLengths = errors.New("the lengths in a row group do not agree")
)

// A reader fetches a column of a group only when a row that has passed the filters so far needs it.
type reader struct {
	decoder   *serde.BatchDecoder
	batchRows int

	file formats.File // whose header this is
	header
	in           serde.Input
	decompressor codec.Decompressor
	key, packed  []byte

	chunks   []chunk // of the group, by column
	rows     int
	from, to int // the rows of the batch
}

// A chunk is one column of a group.
type chunk struct {
	offset       int64 // in the file
	stored, size int
	lengths      lengthReader

	loaded bool
	data   []byte
	cells  []vector.Span // those before lengths.row, of the latest batch that needed them
}

// NewReader implements formats.Format.
func (f Format) NewReader(options *formats.ReadOptions) (_ formats.Reader, err error) {
	r := &reader{batchRows: options.BatchRows}
	r.decoder, err = f.SerDe.NewCellDecoder(options, r.findCells)
	return r, err
}

func (*reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally { return r.decoder.Tally() }

func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.decoder.Start(f.Name())
	if f != r.file {
		r.in.Open(f, 0, 0)
		header, err := readHeader(&r.in)
		if err != nil {
			return fault.Corrupt(f.Name(), -1, "%w", err)
		}
		r.file, r.header = f, header
	}
	offset := r.size
	if start > 0 {
		if r.in.Open(f, max(start, r.size), end); !r.in.Find(r.marker[:], end) {
			return r.corrupt(r.in.Position(), r.in.Err)
		}
		offset = r.in.Position()
	}
	for offset < f.Size() {
		r.in.Open(f, offset, offset)
		if r.in.Ensure(int64(len(syncEscape))) && string(r.in.Data[:len(syncEscape)]) == syncEscape {
			if marker := r.in.Take(int64(markerSize)); r.in.Err == nil && string(marker) != string(r.marker[:]) {
				return r.corrupt(offset, errMarker)
			}
			if r.in.Err != nil || offset >= end || r.in.AtEnd() {
				return r.corrupt(offset, r.in.Err)
			}
		}
		next, err := r.readKey()
		if err != nil {
			return r.corrupt(offset, err)
		}
		for r.from = 0; r.from < r.rows; r.from = r.to {
			r.to = min(r.from+r.batchRows, r.rows)
			if err := r.decoder.Decode(r.to-r.from, offset, emit); err != nil {
				return err
			}
		}
		offset = next
	}
	return nil
}

func (r *reader) corrupt(offset int64, err error) error {
	if err == nil {
		return nil
	}
	return fault.Corrupt(r.file.Name(), offset, "%w", err)
}

// readKey starts on a group, and returns where it ends.
func (r *reader) readKey() (end int64, err error) {
	total, keySize := int64(r.in.Uint32()), int64(r.in.Uint32())
	stored := r.in.Take(int64(r.in.Uint32()))
	if end = r.in.Position() + total - keySize; r.in.Err != nil || end > r.file.Size() {
		return 0, cmp.Or(r.in.Err, serde.ErrTruncated)
	}
	if r.codec == nil {
		r.key = append(r.key[:0], stored...)
	} else if r.key, err = r.decompressor.Append(r.codec, r.key[:0], stored, int(min(keySize, serde.MaxRecord))); err != nil {
		return 0, err
	}
	if int64(len(r.key)) != keySize || r.columns > len(r.key) || !r.findChunks(r.in.Position(), end) {
		return 0, errLengths
	}
	first := r.chunks[0].lengths // a copy, so that even count(*) has a check of the number of rows
	if !first.skip(r.rows) || !first.endsAt(r.chunks[0].size) {
		return 0, errLengths
	}
	return end, nil
}

// findChunks parses the key of a group whose cells lie from offset up to end, and reports whether it is sound.
func (r *reader) findChunks(offset, end int64) bool {
	key, sound := r.key, true
	number := func(most int) int {
		x, size := serde.ReadVInt(key)
		if key = key[size:]; size == 0 || x < 0 || x > int64(most) {
			sound = false
			return 0
		}
		return int(x)
	}
	r.rows = number(1<<31 - 1)
	for c := 0; c < r.columns && sound; c++ {
		if c == len(r.chunks) {
			r.chunks = append(r.chunks, chunk{})
		}
		chunk := &r.chunks[c]
		chunk.offset, chunk.stored, chunk.size, chunk.loaded = offset, number(serde.MaxRecord), number(serde.MaxRecord), false
		n := number(len(key) - 1)
		if n > len(key) || r.codec == nil && chunk.stored != chunk.size {
			return false
		}
		chunk.lengths, key, offset = lengthReader{rest: key[:n]}, key[n:], offset+int64(chunk.stored)
	}
	return sound && len(key) == 0 && offset == end
}

// findCells is the decoder's serde.CellFinder.
func (r *reader) findCells(position int) (serde.Rows, error) {
	if position >= r.columns {
		return serde.Rows{}, nil
	}
	c := &r.chunks[position]
	if !c.loaded {
		if err := r.load(c); err != nil {
			return serde.Rows{}, err
		}
	}
	if lengths := &c.lengths; lengths.row < r.to {
		c.cells = vector.Resized(c.cells, r.to-r.from)
		if !lengths.skip(r.from-lengths.row) || !lengths.read(c.cells) || lengths.at > c.size || r.to == r.rows && !lengths.endsAt(c.size) {
			return serde.Rows{}, errLengths
		}
	}
	return serde.Rows{Data: c.data, Spans: c.cells}, nil
}

func (r *reader) load(c *chunk) (err error) {
	stored := &c.data
	if r.codec != nil {
		stored = &r.packed
	}
	*stored = vector.Resized(*stored, c.stored)
	if n, err := r.file.ReadAt(*stored, c.offset); n < c.stored {
		return cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if r.codec != nil {
		if c.data = c.data[:0]; c.size > 0 {
			c.data, err = r.decompressor.Append(r.codec, c.data, r.packed, c.size)
		}
	}
	if err != nil || len(c.data) != c.size {
		return cmp.Or(err, errLengths)
	}
	c.loaded = true
	return nil
}

// A lengthReader reads the lengths of a column's cells: variable-length integers, of which a negative
// one is the complement of how often the last repeats.
type lengthReader struct {
	rest         []byte
	length, left int // of the current run
	row, at      int // the next cell, and where it starts
}

// refill starts a run, and reports whether there is one.
func (l *lengthReader) refill() bool {
	x, size := serde.ReadVInt(l.rest)
	if l.rest = l.rest[size:]; x >= 0 {
		l.length, l.left = int(x), 1
	} else {
		l.left = int(^x)
	}
	return size > 0 && l.length <= serde.MaxRecord
}

func (l *lengthReader) skip(n int) bool {
	for l.row += n; n > 0; {
		if l.left == 0 && !l.refill() {
			return false
		}
		step := min(n, l.left)
		l.at, l.left, n = l.at+step*l.length, l.left-step, n-step
	}
	return true
}

func (l *lengthReader) read(cells []vector.Span) bool {
	for l.row += len(cells); len(cells) > 0; {
		if l.left == 0 && !l.refill() {
			return false
		}
		step, at, length := min(len(cells), l.left), l.at, l.length
		for i := range cells[:step] {
			cells[i] = vector.Span{Off: uint32(at), Len: uint32(length)}
			at += length
		}
		l.at, l.left, cells = at, l.left-step, cells[step:]
	}
	return true
}

// endsAt reports whether all lengths are read, and add up to size.
func (l *lengthReader) endsAt(size int) bool { return l.at == size && l.left == 0 && len(l.rest) == 0 }
