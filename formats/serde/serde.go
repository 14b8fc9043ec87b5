// Package serde turns the records of a container, such as the lines of a text file, into batches and
// back, as Hive's SerDes do. It also prints rows as the Hive CLI does.
package serde

import (
	"hq/formats"
	"hq/vector"
)

// A SerDe is a way to encode rows as records. It is safe for concurrent use.
type SerDe interface {
	NewDecoder(options *formats.ReadOptions) (*Decoder, error)
	// NewEncoder returns an encoder. If lines is set, a record may not hold a line end.
	NewEncoder(options *formats.WriteOptions, lines bool) (Encoder, error)
	// Textual reports whether Hive stores the records as Text, and not as BytesWritable.
	Textual() bool
}

// Rows is a run of records in one buffer.
type Rows struct {
	Data  []byte
	Spans []vector.Span // in ascending order, and not overlapping
	// Offsets are parallel to Spans, for a Decoder that WantsOffsets.
	Offsets []int64
}

// MaxRecord is the most bytes in a record, or in a block of records that is compressed as one.
const MaxRecord = 512 << 20

// An Encoder encodes rows. It is not safe for concurrent use.
type Encoder interface {
	// Encode passes write the records of b, a run at a time, which is overwritten after write returns.
	// In the Data of a textual SerDe each record is followed by a line feed, and by nothing else.
	Encode(b *vector.Batch, write func(Rows) error) error
	// Size returns about how many bytes of memory the encoder holds.
	Size() int64
}

// runBytes is about how much an Encoder gathers before it writes, so that the bytes stay in cache.
const runBytes = 256 << 10
