package avro

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"

	"hq/formats/codec"
	"hq/formats/serde"
	"hq/vector"
)

const (
	magic      = "Obj\x01"
	markerSize = 16

	schemaKey, codecKey = "avro.schema", "avro.codec"
	// The keys in which Hive's writer records how it wrote dates and times.
	zoneKey, prolepticKey, legacyZonesKey = "writer.time.zone", "writer.proleptic", "writer.zone.conversion.legacy"
	// And Spark's.
	sparkVersionKey, sparkHybridKey = "org.apache.spark.version", "org.apache.spark.legacyDateTime"
)

type header struct {
	metadata map[string]string
	marker   [markerSize]byte
	size     int64
}

func takeLong(in *serde.Input, fileSize int64) int64 {
	if !in.Ensure(min(binary.MaxVarintLen64, fileSize-in.Position())) {
		return 0
	}
	x, end := readLong(in.Data, in.At)
	if end < 0 {
		in.Err = serde.ErrTruncated
		return 0
	}
	in.At = end
	return x
}

// readHeader reads from the start of the file.
func readHeader(in *serde.Input, fileSize int64) (h header, err error) {
	if string(in.Take(int64(len(magic)))) != magic {
		return h, cmp.Or(in.Err, errors.New("not an Avro container file"))
	}
	h.metadata = map[string]string{}
	for count := takeLong(in, fileSize); count != 0; count = takeLong(in, fileSize) {
		if count < 0 { // the block's size follows
			count = -count
			takeLong(in, fileSize)
		}
		for ; count > 0 && in.Err == nil; count-- {
			key := string(in.Take(takeLong(in, fileSize)))
			h.metadata[key] = string(in.Take(takeLong(in, fileSize)))
		}
	}
	copy(h.marker[:], in.Take(markerSize))
	h.size = in.Position()
	return h, in.Err
}

// A compression is one of Avro's codecs. The zero value is none.
type compression struct {
	snappy bool // raw, and followed by a checksum
	stream *codec.Codec
}

func findCompression(name string) (c compression, err error) {
	switch name {
	case "", "null":
	case "snappy":
		c.snappy = true
	case "deflate":
		c.stream = &codec.RawDeflate
	case "bzip2":
		c.stream, err = codec.ByExtension(".bz2")
	case "zstandard":
		c.stream, err = codec.ByExtension(".zst")
	default:
		err = fmt.Errorf("the Avro codec %.40q is not supported; hq has null, deflate, snappy, bzip2 and zstandard", name)
	}
	return c, err
}

// unpackSnappy decompresses a block, reusing buf.
func unpackSnappy(buf, stored []byte) ([]byte, error) {
	const mostExpansion = 64
	if len(stored) < crc32.Size {
		return buf, serde.ErrTruncated
	}
	packed, sum := stored[:len(stored)-crc32.Size], stored[len(stored)-crc32.Size:]
	size, err := s2.DecodedLen(packed)
	if err != nil || size > min(serde.MaxRecord, mostExpansion*len(packed)) {
		return buf, s2.ErrCorrupt
	}
	buf = vector.Resized(buf, size)
	if err := codec.SnappyBlock(buf, packed); err != nil {
		return buf, err
	}
	if crc32.ChecksumIEEE(buf) != binary.BigEndian.Uint32(sum) {
		return buf, errors.New("a checksum does not match")
	}
	return buf, nil
}

// packSnappy compresses a block, reusing buf.
func packSnappy(buf, data []byte) []byte {
	return binary.BigEndian.AppendUint32(s2.EncodeSnappy(buf[:cap(buf)], data), crc32.ChecksumIEEE(data))
}
