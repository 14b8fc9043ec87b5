package rpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is an encoded protocol buffer, whose fields are named by the numbers of Hadoop's .proto
// files. A field that is absent reads as zero. No method changes its receiver.
type Message []byte

// WithInt returns m with an integer, enum or flag added. For a field that does not repeat, the last value counts.
func (m Message) WithInt(number protowire.Number, value int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(slices.Clip(m), number, protowire.VarintType), uint64(value))
}

// With returns m with bytes or a message added.
func (m Message) With(number protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(slices.Clip(m), number, protowire.BytesType), value)
}

// WithText returns m with a string added.
func (m Message) WithText(number protowire.Number, value string) Message {
	return m.With(number, []byte(value))
}

// Without returns m with every value of a field left out.
func (m Message) Without(number protowire.Number) (rest Message) {
	for f := range m.fields() {
		if f.number != number {
			rest = append(rest, f.whole...)
		}
	}
	return rest
}

// Int returns an integer, enum or flag.
func (m Message) Int(number protowire.Number) int64 {
	var value uint64
	for f := range m.fields() {
		if f.number == number && f.kind == protowire.VarintType {
			value, _ = protowire.ConsumeVarint(f.value)
		}
	}
	return int64(value)
}

// All yields the values of a repeated field of bytes or messages.
func (m Message) All(number protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for f := range m.fields() {
			if f.number != number || f.kind != protowire.BytesType {
				continue
			}
			if value, _ := protowire.ConsumeBytes(f.value); !yield(value) {
				return
			}
		}
	}
}

// Get returns bytes or a message, and nil only if the field is absent.
func (m Message) Get(number protowire.Number) (last Message) {
	for value := range m.All(number) {
		last = value
	}
	return last
}

// Text returns a string.
func (m Message) Text(number protowire.Number) string { return string(m.Get(number)) }

type field struct {
	number       protowire.Number
	kind         protowire.Type
	whole, value []byte // with and without the tag
}

// fields ends at the first that is malformed.
func (m Message) fields() iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := m; ; {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			if !yield(field{number, kind, rest[:size], rest[tag:size]}) {
				return
			}
			rest = rest[size:]
		}
	}
}

// largestFrame is Hadoop's ipc.maximum.response.length.
const largestFrame = 128 << 20

var errNotRPC = errors.New("the server does not speak Hadoop's RPC; is this its web port?")

// Frame returns messages as they travel: each after its length, and all after theirs.
func Frame(messages ...Message) []byte {
	frame := make([]byte, 4, 256)
	for _, m := range messages {
		frame = protowire.AppendBytes(frame, m)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

// ReadFrame is the inverse of Frame. The result has at least three elements, the missing ones nil.
func ReadFrame(r io.Reader) ([]Message, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > largestFrame {
		return nil, fmt.Errorf("a reply of %d bytes: %w", size, errNotRPC)
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	messages := make([]Message, 3)
	for i := 0; len(frame) > 0; i++ {
		m, n := protowire.ConsumeBytes(frame)
		if n < 0 || i == len(messages) {
			return nil, errNotRPC
		}
		messages[i], frame = m, frame[n:]
	}
	return messages, nil
}
