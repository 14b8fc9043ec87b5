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
	in           input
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
	for _, name := range []string{"skip.header.line.count", "skip.footer.line.count"} {
		if count, ok := options.Storage.Properties[name]; ok && count != "0" {
			options.Warn(name + " applies only to text files: no record of a SequenceFile is skipped")
		}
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
		r.in.seek(f, 0, stop)
		header, err := readHeader(&r.in)
		if err != nil {
			return fault.Corrupt(f.Name(), -1, "%w", err)
		}
		r.file, r.header = f, header
	}
	if start > 0 {
		r.in.seek(f, max(start, r.size), end)
		if !r.in.find(r.marker[:], end) {
			return r.corrupt(r.in.position(), r.in.err)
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

func (r *reader) takeMarker() error {
	if marker := r.in.take(markerSize); r.in.err == nil && string(marker) != string(r.marker[:]) {
		return errMarker
	}
	return r.in.err
}

// payload returns the bytes of the Text or BytesWritable that fills data from one position up to another.
func (r *reader) payload(data []byte, from, to int) (vector.Span, bool) {
	length, prefix := int64(-1), 4
	switch value := data[from:to]; {
	case !r.textValues:
		if len(value) >= 4 {
			length = int64(binary.BigEndian.Uint32(value))
		}
	case len(value) > 1 && (value[0] < 0x80 || value[0] == 0x8f):
		// A length below 256 takes one byte or two. Rows are often that long, so tell without a branch.
		prefix = 1 + int(value[0]>>7)
		length = int64(value[prefix-1])
	default:
		length, prefix = serde.ReadVInt(value)
	}
	return vector.Span{Off: uint32(from + prefix), Len: uint32(length)}, prefix > 0 && length >= 0 && length == int64(to-from-prefix)
}

// recordHead is the bytes before a record's key: the length of the key and value, and that of the key.
const recordHead = 8

// readRecords alternates between making sure of the next record and taking all that are in the window.
func (r *reader) readRecords(end int64, emit func(*vector.Batch) error) error {
	in := &r.in
	for !in.atEnd() {
		offset := in.position() // of a record after a marker too, as in Hive
		if in.ensure(4) && binary.BigEndian.Uint32(in.Data[in.at:]) == syncEscape {
			if err := r.takeMarker(); err != nil || offset >= end || in.atEnd() {
				return r.corrupt(offset, err)
			}
		}
		if !in.ensure(recordHead) {
			return r.corrupt(offset, in.err)
		}
		length := binary.BigEndian.Uint32(in.Data[in.at:])
		if length == syncEscape {
			continue
		}
		if !in.ensure(recordHead + int64(length)) {
			return r.corrupt(offset, in.err)
		}
		data, err := r.takeRecords(offset, end)
		if err != nil {
			return r.corrupt(in.position(), err)
		}
		if err := r.flush(data, emit); err != nil {
			return err
		}
	}
	return nil
}

// takeRecords adds up to a batch of the whole records in the window, and returns the data of their
// spans. offset is that of the first.
func (r *reader) takeRecords(offset, end int64) ([]byte, error) {
	data, at, spans := r.in.Data, r.in.at, r.rows.Spans
	wantsOffsets := r.decoder.WantsOffsets()
	r.values = r.values[:0]
	for len(spans) < r.batchRows && len(data)-at >= recordHead && len(r.values) < serde.WindowBytes {
		head := binary.BigEndian.Uint64(data[at:])
		length, keyLength := int(head>>32), int(uint32(head))
		if length > len(data)-at-recordHead {
			if skip := r.innerMarker(data[at:]); skip > 0 && r.in.Offset+int64(at) < end {
				at += skip
				continue
			}
			break
		}
		r.in.at = at
		if keyLength > length {
			return nil, errLengths
		}
		value, from, to := data, at+recordHead+keyLength, at+recordHead+length
		at = to
		if r.codec != nil {
			start := len(r.values)
			var err error
			if r.values, err = r.decompressor.Append(r.codec, r.values, data[from:to], serde.MaxRecord); err != nil {
				return nil, err
			}
			value, from, to = r.values, start, len(r.values)
		}
		span, ok := r.payload(value, from, to)
		if !ok {
			return nil, errLengths
		}
		if spans = append(spans, span); wantsOffsets {
			r.rows.Offsets = append(r.rows.Offsets, offset)
		}
		offset = r.in.Offset + int64(at)
	}
	r.in.at, r.rows.Spans = int(offset-r.in.Offset), spans
	if r.codec != nil {
		return r.values, nil
	}
	return data, nil
}

// innerMarker returns the size of the marker that data starts with, or zero. Passing such markers
// keeps batches full in files from Hadoop 2, which has one every 2,000 bytes.
func (r *reader) innerMarker(data []byte) int {
	if len(data) >= markerSize && string(data[:markerSize]) == string(r.marker[:]) {
		return markerSize
	}
	return 0
}

func (r *reader) readBlocks(end int64, emit func(*vector.Batch) error) error {
	for !r.in.atEnd() {
		offset := r.in.position()
		if err := r.takeMarker(); err != nil || offset >= end || r.in.atEnd() {
			return r.corrupt(offset, err)
		}
		if err := r.takeBlock(offset); err != nil {
			return r.corrupt(offset, err)
		}
		if err := r.flush(r.values, emit); err != nil {
			return err
		}
	}
	return nil
}

// takeBlock reads a count and four compressed buffers: the lengths of the keys, the keys, the lengths
// of the values, and the values.
func (r *reader) takeBlock(offset int64) (err error) {
	count := r.in.vint()
	r.in.sized()
	r.in.sized()
	if r.lengths, err = r.takeBuffer(r.lengths); err != nil {
		return err
	}
	if r.values, err = r.takeBuffer(r.values); err != nil {
		return err
	}
	at := 0
	for lengths := r.lengths; len(lengths) > 0; count-- {
		length, size := serde.ReadVInt(lengths)
		if size == 0 || uint64(length) > uint64(len(r.values)-at) || count <= 0 {
			return errLengths
		}
		span, ok := r.payload(r.values, at, at+int(length))
		if !ok {
			return errLengths
		}
		if r.rows.Spans = append(r.rows.Spans, span); r.decoder.WantsOffsets() {
			r.rows.Offsets = append(r.rows.Offsets, offset)
		}
		lengths, at = lengths[size:], at+int(length)
	}
	if count != 0 || at != len(r.values) {
		return errLengths
	}
	return nil
}

func (r *reader) takeBuffer(buf []byte) ([]byte, error) {
	compressed := r.in.sized()
	if r.in.err != nil {
		return buf, r.in.err
	}
	return r.decompressor.Append(r.codec, buf[:0], compressed, serde.MaxRecord)
}
