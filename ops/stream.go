package ops

import (
	"context"

	"hq/vector"
	"hq/vector/types"
)

// Stream returns the sink that hands every batch, in order, to push. Calls of push never overlap, and
// the query waits while push does.
func Stream(push Push) Sink { return stream(push) }

type stream Push

func (s stream) Order() Order                                { return Ordered }
func (s stream) NewLocal(context.Context) (LocalSink, error) { return s, nil }
func (s stream) Push(_ int, b *vector.Batch) error           { return s(b) }
func (s stream) Flush() error                                { return nil }

// An Encoder appends the bytes of a batch to dst. It belongs to one worker.
type Encoder func(dst []byte, b *vector.Batch) ([]byte, error)

// StreamEncoded is Stream for a client that wants bytes: all workers encode, each with an encoder of
// its own, and write gets the bytes of each batch, and its number of rows, in order.
func StreamEncoded(newEncoder func() (Encoder, error), write func(encoded []byte, rows int) error) Sink {
	return encodedStream{newEncoder: newEncoder, Sink: Stream(func(b *vector.Batch) error {
		return write(b.Cols[0].Bytes(0), int(b.Cols[1].Ints[0]))
	})}
}

type encodedStream struct {
	Sink
	newEncoder func() (Encoder, error)
}

func (s encodedStream) Start(next Push) (Push, error) {
	encode, err := s.newEncoder()
	out := vector.NewBatch([]*types.Type{types.Binary, types.BigInt})
	return func(b *vector.Batch) (err error) {
		out.Reset()
		encoded := out.Cols[0]
		if encoded.Data, err = encode(encoded.Data, b); err != nil {
			return err
		}
		encoded.EndBytes(0)
		out.Cols[1].AppendInt(int64(b.N))
		out.N = 1
		return next(out)
	}, err
}
