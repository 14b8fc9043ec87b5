package sequencefile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"hq/formats/serde"
	"hq/vector"
)

// recordHead is the bytes before a record's key: the length of the key and value, and that of the key.
const recordHead = 8

// readRecords alternates between making sure of the next record and taking all that are in the window.
func (r *reader) readRecords(end int64, emit func(*vector.Batch) error) error {
	in := &r.in
	for !in.AtEnd() {
		offset := in.Position() // of a record after a marker too, as in Hive
		if in.Ensure(4) && binary.BigEndian.Uint32(in.Data[in.At:]) == syncEscape {
			if err := r.takeMarker(); err != nil || offset >= end || in.AtEnd() {
				return r.corrupt(offset, err)
			}
		}
		if !in.Ensure(recordHead) {
			return r.corrupt(offset, in.Err)
		}
		length := binary.BigEndian.Uint32(in.Data[in.At:])
		if length == syncEscape {
			continue
		}
		if !in.Ensure(recordHead + int64(length)) {
			return r.corrupt(offset, in.Err)
		}
		if err := r.takeRecords(offset, end); err != nil {
			return r.corrupt(in.Position(), err)
		}
		data := in.Data
		if r.codec != nil {
			data = r.values
		}
		if err := r.flush(data, emit); err != nil {
			return err
		}
	}
	return nil
}

// takeRecords adds up to a batch of the whole records in the window. offset is that of the first.
// It passes the markers within the piece, of which Hadoop 2 writes one every 2,000 bytes.
func (r *reader) takeRecords(offset, end int64) error {
	in := &r.in
	simple := r.codec == nil && r.textValues && !r.decoder.WantsOffsets()
	for r.values = r.values[:0]; len(r.rows.Spans) < r.batchRows && len(r.values) < serde.WindowBytes; offset = in.Position() {
		at := in.At
		if in.Position() < end && bytes.HasPrefix(in.Data[at:], r.marker[:]) {
			at += markerSize
		}
		left := len(in.Data) - at - recordHead
		if left < 0 || int(binary.BigEndian.Uint32(in.Data[at:])) > left {
			break
		}
		if err := r.takeRecord(at, offset); err != nil {
			return err
		}
		if simple {
			n := len(r.rows.Spans)
			spans := slices.Grow(r.rows.Spans, r.batchRows-n)
			added, at := shortTextRecords(spans[n:r.batchRows], in.Data, in.At)
			r.rows.Spans, in.At = spans[:n+added], at
		}
	}
	return nil
}

// takeRecord adds the record at a position, which is whole, and moves past it.
func (r *reader) takeRecord(at int, offset int64) (err error) {
	data := r.in.Data
	from := at + recordHead + int(binary.BigEndian.Uint32(data[at+4:]))
	to := at + recordHead + int(binary.BigEndian.Uint32(data[at:]))
	switch start := len(r.values); {
	case from > to:
		err = errLengths
	case r.codec == nil:
		err = r.add(data, from, to, offset)
	default:
		if r.values, err = r.decompressor.Append(r.codec, r.values, data[from:to], serde.MaxRecord); err == nil {
			err = r.add(r.values, start, len(r.values), offset)
		}
	}
	if err == nil {
		r.in.At = to
	}
	return err
}

// shortTextRecords is the loop for the usual record: a Text of under 256 bytes, whose length takes
// one byte or two. It fills spans until it meets anything else, and returns how many, and where it stopped.
func shortTextRecords(spans []vector.Span, data []byte, at int) (int, int) {
	const twoBytes = 0x8f // the first of them
	for i := range spans {
		if at+recordHead > len(data) {
			return i, at
		}
		head := binary.BigEndian.Uint64(data[at : at+recordHead])
		from, to := at+recordHead+int(uint32(head)), at+recordHead+int(head>>32)
		if to > len(data) || from+2 > to {
			return i, at
		}
		first := int(data[from])
		long := first >> 7 // lengths often lie on both sides of 128, so this is no branch
		from += long
		length := int(data[from])
		if (first^twoBytes)&-long != 0 || from+1+length != to {
			return i, at
		}
		spans[i], at = vector.Span{Off: uint32(from + 1), Len: uint32(length)}, to
	}
	return len(spans), at
}
