package codec

import (
	"encoding/binary"
	"fmt"

	"hq/formats/codec/internal/inflate"
)

// A Block decompresses src, which must yield exactly len(dst) bytes, into dst. It is safe for
// concurrent use. The functions of this file are Blocks.
type Block func(dst, src []byte) error

func checkSize(got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("a block yields %d bytes instead of %d", got, want)
	}
	return err
}

// SnappyBlock is the Block of raw Snappy.
func SnappyBlock(dst, src []byte) error {
	n, err := SnappyChunk(dst, src)
	return checkSize(n, len(dst), err)
}

// LZ4Block is the Block of raw LZ4.
func LZ4Block(dst, src []byte) error {
	n, err := LZ4Chunk(dst, src)
	return checkSize(n, len(dst), err)
}

// HadoopLZ4Block is the Block of LZ4 in Hadoop's framing.
func HadoopLZ4Block(dst, src []byte) error {
	done, blockEnd := 0, 0
	for len(src) >= 4 {
		length := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		if done == blockEnd {
			if blockEnd += length; blockEnd > len(dst) {
				return errFraming
			}
			continue
		}
		if length > len(src) {
			return errFraming
		}
		n, err := LZ4Chunk(dst[done:blockEnd], src[:length])
		if err != nil {
			return err
		}
		done, src = done+n, src[length:]
	}
	if len(src) > 0 {
		return errFraming
	}
	return checkSize(done, len(dst), nil)
}

// ZstdBlock is the Block of one or more Zstandard frames.
func ZstdBlock(dst, src []byte) error {
	n, err := ZstdChunk(dst, src)
	return checkSize(n, len(dst), err)
}

// GzipBlock is the Block of one or more gzip members.
func GzipBlock(dst, src []byte) error {
	n, err := inflated(dst, src, inflate.Gzip)
	return checkSize(n, len(dst), err)
}
