package avro

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"hq/vector"
)

// Values are found by their positions in a block. The functions of this file check all that they pass
// over, so that a value can then be decoded without checks. They give a negative position on failure.

var errRecords = errors.New("a block's records do not fit the file's schema")

// absent is the position of a NULL.
const absent = -1

// mostWeightless bounds the items in one block of an array whose items take no bytes.
const mostWeightless = 256

// readLong returns the integer at a position, and where it ends.
func readLong(data []byte, at int) (x int64, end int) {
	var zigzag uint64
	for shift := uint(0); uint(at) < uint(len(data)) && shift < 64; shift += 7 {
		c := data[at]
		zigzag |= uint64(c&0x7f) << shift
		if at++; c < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, -1
}

// readBytes returns the bytes or string at a position, which has been checked.
func readBytes(data []byte, at int) vector.Span {
	size, start := readLong(data, at)
	return vector.Span{Off: uint32(start), Len: uint32(size)}
}

func skipBytes(data []byte, at int, size int64) int {
	if at < 0 || uint64(size) > uint64(len(data)-at) {
		return -1
	}
	return at + int(size)
}

// skip returns the end of the value at a position.
func (s *schema) skip(data []byte, at int) int {
	if s.size >= 0 {
		return skipBytes(data, at, int64(s.size))
	}
	if s.kind == kindRecord {
		for i := 0; i < len(s.fields) && at >= 0; i++ {
			at = s.fields[i].skip(data, at)
		}
		return at
	}
	if s.kind == kindArray || s.kind == kindMap {
		return s.items(data, at, nil)
	}
	x, at := readLong(data, at)
	switch {
	case s.kind == kindBytes || s.kind == kindString:
		return skipBytes(data, at, x)
	case s.kind == kindUnion && uint64(x) < uint64(len(s.elems)):
		return s.elems[x].skip(data, at)
	case s.kind == kindUnion, s.kind == kindEnum && uint64(x) >= uint64(len(s.symbols)):
		return -1
	}
	return at
}

// items is skip for an array or map. Unless found is nil, it appends there where each item or entry starts.
func (s *schema) items(data []byte, at int, found *[]int32) int {
	for at >= 0 {
		var count int64
		if count, at = readLong(data, at); count == 0 {
			break
		}
		if count < 0 { // the block's size follows
			count = -count
			_, at = readLong(data, at)
		}
		if count < 0 || s.kind == kindArray && s.elems[0].size == 0 && count > mostWeightless {
			return -1
		}
		for ; count > 0 && at >= 0; count-- {
			if found != nil {
				*found = append(*found, int32(at))
			}
			if s.kind == kindMap {
				size, start := readLong(data, at)
				at = skipBytes(data, start, size)
			}
			at = s.elems[0].skip(data, at)
		}
	}
	return at
}

// A walker finds the fields of records.
type walker []step

// A step passes one field. It takes a union with null apart, since most fields are such.
type step struct {
	*schema       // of the value
	optional bool // a branch comes first
	branch   byte // that of the value, as it is written
	integer  bool
	sized    bool
	found    []int32 // where the value is in each record; nil if nobody asks
}

func newWalker(record *schema) walker {
	w := make(walker, len(record.fields))
	for i, field := range record.fields {
		s := step{schema: field.schema}
		if value, branch := field.optional(); value != nil {
			s = step{schema: value, optional: true, branch: byte(2 * branch)}
		}
		s.integer, s.sized = s.kind == kindInt || s.kind == kindLong, s.kind == kindBytes || s.kind == kindString
		w[i] = s
	}
	return w
}

func (w walker) resize(rows int) {
	for i := range w {
		if w[i].found != nil {
			w[i].found = vector.Resized(w[i].found, rows)
		}
	}
}

// walk notes the fields of the record at a position, and returns its end.
func (w walker) walk(data []byte, at, row int) int {
	for i := range w {
		s := &w[i]
		if s.optional {
			if uint(at) >= uint(len(data)) || data[at]&^2 != 0 {
				return -1
			}
			if at++; data[at-1] != s.branch {
				if s.found != nil {
					s.found[row] = absent
				}
				continue
			}
		}
		if s.found != nil {
			s.found[row] = int32(at)
		}
		var word uint64 = 1<<64 - 1 // which sends the last few bytes the slow way
		if at+8 <= len(data) {
			word = binary.LittleEndian.Uint64(data[at:])
		}
		switch ends := ^word & 0x8080808080808080; {
		case s.integer && ends != 0:
			at += bits.TrailingZeros64(ends)>>3 + 1
		case s.sized && word&0x81 == 0:
			at += int(word&0xff)>>1 + 1
		default:
			at = s.skip(data, at)
		}
		if uint(at) > uint(len(data)) {
			return -1
		}
	}
	return at
}
