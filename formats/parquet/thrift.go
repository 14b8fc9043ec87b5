package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// The types of Thrift's compact protocol.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxThriftDepth = 32

var errThrift = errors.New("malformed or truncated metadata")

// A cursor walks Thrift's compact protocol without allocating. It serves the structures that a scan
// meets by the thousand, and bounds the lengths in all others before parquet-go allocates for them.
// After a fault it yields zeros.
type cursor struct {
	data []byte
	pos  int
	bad  bool
}

// A field is the header of a field of a struct.
type field struct{ id, kind int }

func (c *cursor) fail() {
	c.bad, c.pos = true, len(c.data)
}

func (c *cursor) err() error {
	if c.bad {
		return errThrift
	}
	return nil
}

func (c *cursor) byte() byte {
	if c.pos >= len(c.data) {
		c.bad = true
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)-c.pos) {
		c.fail()
		return nil
	}
	c.pos += int(n)
	return c.data[c.pos-int(n) : c.pos]
}

func (c *cursor) uvarint() uint64 {
	if c.pos < len(c.data) && c.data[c.pos] < 0x80 {
		c.pos++
		return uint64(c.data[c.pos-1])
	}
	x, n := binary.Uvarint(c.data[c.pos:])
	if n <= 0 {
		c.fail()
		return 0
	}
	c.pos += n
	return x
}

func (c *cursor) varint() int64 {
	x := c.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// next moves f on to the next field of the struct, and reports whether there is one.
func (c *cursor) next(f *field) bool {
	b := c.byte()
	if b == 0 {
		return false
	}
	f.kind, f.id = int(b&15), f.id+int(b>>4)
	if b>>4 == 0 {
		f.id = int(c.varint())
	}
	return true
}

// expect reports whether f has the given type, and skips it if not.
func (c *cursor) expect(f field, kind int) bool {
	if f.kind != kind {
		c.skip(f)
	}
	return f.kind == kind
}

// int reads a field that is an integer.
func (c *cursor) int(f field) int64 {
	if f.kind < thriftI16 || f.kind > thriftI64 {
		c.skip(f)
		return 0
	}
	return c.varint()
}

// bytes reads a field that is a string. The result is nil only if it is not.
func (c *cursor) bytes(f field) []byte {
	if !c.expect(f, thriftBinary) {
		return nil
	}
	return c.take(c.uvarint())
}

// structs reads the header of a field that is a list of structs, and returns their number.
func (c *cursor) structs(f field) int {
	if !c.expect(f, thriftList) {
		return 0
	}
	n, kind := c.list()
	if n > 0 && kind != thriftStruct {
		c.fail()
		return 0
	}
	return n
}

func (c *cursor) list() (n, kind int) {
	b := c.byte()
	size := uint64(b >> 4)
	if size == 15 {
		size = c.uvarint()
	}
	if size > uint64(len(c.data)-c.pos) {
		c.fail()
		return 0, 0
	}
	return int(size), int(b & 15)
}

// skip passes over the value of a field.
func (c *cursor) skip(f field) {
	if f.kind != thriftTrue && f.kind != thriftFalse {
		c.skipValue(f.kind, 0)
	}
}

// skipStruct passes over a struct, and returns its bytes.
func (c *cursor) skipStruct() []byte {
	start := c.pos
	c.skipValue(thriftStruct, 0)
	return c.data[start:c.pos]
}

func (c *cursor) skipValue(kind, depth int) {
	switch {
	case kind >= thriftI16 && kind <= thriftI64:
		c.uvarint()
	case kind == thriftBinary:
		c.take(c.uvarint())
	case kind >= thriftTrue && kind <= thriftByte:
		c.byte()
	case kind == thriftDouble:
		c.take(8)
	case depth > maxThriftDepth:
		c.fail()
	case kind == thriftStruct:
		for f := (field{}); c.next(&f); {
			if f.kind != thriftTrue && f.kind != thriftFalse {
				c.skipValue(f.kind, depth+1)
			}
		}
	case kind == thriftList || kind == thriftSet:
		for n, elem := c.list(); n > 0 && !c.bad; n-- {
			c.skipValue(elem, depth+1)
		}
	default: // Parquet's metadata holds no maps
		c.fail()
	}
}

// unmarshal has parquet-go decode the struct that starts data into v, and returns its size.
func unmarshal(data []byte, v any) (int, error) {
	c := cursor{data: data}
	data = c.skipStruct()
	if c.bad {
		return 0, errThrift
	}
	var protocol thrift.CompactProtocol
	return len(data), thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(v)
}
