package sequencefile

import (
	"encoding/binary"
	"errors"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
)

var (
	errMarker  = errors.New("a sync marker is corrupt")
	errLengths = errors.New("the lengths in a record or block do not agree")
)

type reader struct {
	decoder   *serde.Decoder
	batchRows int

	file formats.File // whose header this is
	header
	in           serde.Input
	decompressor codec.Decompressor

	rows            serde.Rows // that wait for the decoder
	lengths, values []byte     // decompressed
}

// NewReader implements formats.Format.
func (f Format) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	decoder, err := f.SerDe.NewDecoder(options)
	if err != nil {
		return nil, err
	}
	return &reader{decoder: decoder, batchRows: options.BatchRows}, nil
}

func (*reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally { return r.decoder.Tally() }

func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.decoder.Start(f.Name())
	r.rows.Spans, r.rows.Offsets = r.rows.Spans[:0], r.rows.Offsets[:0]
	if start == 0 || f != r.file {
		stop := end
		if start > 0 {
			stop = 0 // only the header is wanted
		}
		r.in.Open(f, 0, stop)
		header, err := readHeader(&r.in)
		if err != nil {
			return fault.Corrupt(f.Name(), -1, "%w", err)
		}
		r.file, r.header = f, header
	}
	if start > 0 {
		r.in.Open(f, max(start, r.size), end)
		if !r.in.Find(r.marker[:], end) {
			return r.corrupt(r.in.Position(), r.in.Err)
		}
	}
	if r.blocks {
		return r.readBlocks(end, emit)
	}
	return r.readRecords(end, emit)
}

func (r *reader) corrupt(offset int64, err error) error {
	if err == nil {
		return nil
	}
	return fault.Corrupt(r.file.Name(), offset, "%w", err)
}

func (r *reader) flush(data []byte, emit func(*vector.Batch) error) error {
	rows := serde.Rows{Data: data, Spans: r.rows.Spans, Offsets: r.rows.Offsets}
	r.rows.Spans, r.rows.Offsets = rows.Spans[:0], rows.Offsets[:0]
	return r.decoder.Decode(rows, emit)
}

// add appends to rows the Text or BytesWritable that fills data from one position up to another.
func (r *reader) add(data []byte, from, to int, offset int64) error {
	value, length, prefix := data[from:to], int64(0), 0
	if r.textValues {
		length, prefix = serde.ReadVInt(value)
	} else if len(value) >= 4 {
		length, prefix = int64(binary.BigEndian.Uint32(value)), 4
	}
	if prefix == 0 || length != int64(len(value)-prefix) {
		return errLengths
	}
	r.rows.Spans = append(r.rows.Spans, vector.Span{Off: uint32(from + prefix), Len: uint32(length)})
	if r.decoder.WantsOffsets() {
		r.rows.Offsets = append(r.rows.Offsets, offset)
	}
	return nil
}

func (r *reader) takeMarker() error {
	if marker := r.in.Take(markerSize); r.in.Err == nil && string(marker) != string(r.marker[:]) {
		return errMarker
	}
	return r.in.Err
}

func (r *reader) readBlocks(end int64, emit func(*vector.Batch) error) error {
	for !r.in.AtEnd() {
		offset := r.in.Position()
		if err := r.takeMarker(); err != nil || offset >= end || r.in.AtEnd() {
			return r.corrupt(offset, err)
		}
		count, err := r.takeBlock()
		if err != nil {
			return r.corrupt(offset, err)
		}
		if err := r.emitBlock(count, offset, emit); err != nil {
			return err
		}
	}
	return nil
}

// takeBlock reads a count of records and four compressed buffers: the lengths of the keys, the keys,
// the lengths of the values, and the values.
func (r *reader) takeBlock() (count int64, err error) {
	count = r.in.VInt()
	r.in.Sized()
	r.in.Sized()
	if r.lengths, err = r.takeBuffer(r.lengths); err == nil {
		r.values, err = r.takeBuffer(r.values)
	}
	return count, err
}

func (r *reader) emitBlock(count, offset int64, emit func(*vector.Batch) error) error {
	at := 0
	for lengths := r.lengths; len(lengths) > 0; count-- {
		length, size := serde.ReadVInt(lengths)
		if size == 0 || uint64(length) > uint64(len(r.values)-at) {
			return r.corrupt(offset, errLengths)
		}
		if err := r.add(r.values, at, at+int(length), offset); err != nil {
			return r.corrupt(offset, err)
		}
		if lengths, at = lengths[size:], at+int(length); len(r.rows.Spans) < r.batchRows {
			continue
		}
		if err := r.flush(r.values, emit); err != nil {
			return err
		}
	}
	if count != 0 || at != len(r.values) {
		return r.corrupt(offset, errLengths)
	}
	return r.flush(r.values, emit)
}

func (r *reader) takeBuffer(buf []byte) ([]byte, error) {
	compressed := r.in.Sized()
	if r.in.Err != nil {
		return buf, r.in.Err
	}
	return r.decompressor.Append(r.codec, buf[:0], compressed, serde.MaxRecord)
}
