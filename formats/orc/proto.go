package orc

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errProtobuf = errors.New("the metadata is not valid Protocol Buffers")

// A field is one field of a Protocol Buffers message.
type field struct {
	number protowire.Number
	value  uint64 // of a varint or a fixed number
	bytes  []byte // nil unless the field has a length
}

func (f field) signed() int64 { return protowire.DecodeZigZag(f.value) }

// size returns the value as a count or offset. It caps one that is absurd, so that sums do not overflow.
func (f field) size() int64 { return int64(min(f.value, 1<<56)) }

// A parser reads messages, and remembers whether any was malformed.
type parser struct{ err error }

// fields yields the fields of a message.
func (p *parser) fields(message []byte) func(yield func(field) bool) {
	return func(yield func(field) bool) {
		for data := message; len(data) > 0; {
			f, n := nextField(data)
			if n < 0 {
				p.err = errProtobuf
				return
			}
			if data = data[n:]; !yield(f) {
				return
			}
		}
	}
}

// nextField returns the first field of data and its size, which is negative if it is malformed.
func nextField(data []byte) (field, int) {
	number, kind, tagSize := protowire.ConsumeTag(data)
	if tagSize < 0 {
		return field{}, tagSize
	}
	f, n := field{number: number}, -1
	switch data = data[tagSize:]; kind {
	case protowire.VarintType:
		f.value, n = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		f.value, n = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(data)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(data)
	}
	if n < 0 {
		return f, n
	}
	return f, tagSize + n
}

// appendSizes appends the numbers of a repeated field, packed or not.
func (p *parser) appendSizes(dst []int64, f field) []int64 {
	if f.bytes == nil {
		return append(dst, f.size())
	}
	for data := f.bytes; len(data) > 0; {
		value, n := protowire.ConsumeVarint(data)
		if n < 0 {
			p.err = errProtobuf
			break
		}
		dst, data = append(dst, field{value: value}.size()), data[n:]
	}
	return dst
}

// appendMessages appends each occurrence of one field of a message.
func (p *parser) appendMessages(dst [][]byte, message []byte, number protowire.Number) [][]byte {
	for f := range p.fields(message) {
		if f.number == number {
			dst = append(dst, f.bytes)
		}
	}
	return dst
}

// A message is a Protocol Buffers message that is being written.
type message []byte

func (m message) uint(number protowire.Number, x int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(x))
}

func (m message) signed(number protowire.Number, x int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), protowire.EncodeZigZag(x))
}

func (m message) fixed(number protowire.Number, x uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, number, protowire.Fixed64Type), x)
}

func (m message) bytes(number protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), b)
}

func (m message) packed(number protowire.Number, values ...int) message {
	var all []byte
	for _, x := range values {
		all = protowire.AppendVarint(all, uint64(x))
	}
	return m.bytes(number, all)
}
