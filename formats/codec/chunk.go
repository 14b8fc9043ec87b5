package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"hq/formats/codec/internal/inflate"
	"hq/formats/codec/internal/unzstd"
	"hq/vector/kernel"
)

// A Chunk decompresses src, which may yield up to len(dst) bytes, into dst, and returns how many it
// yields. It is safe for concurrent use. The exported functions of this file are Chunks.
type Chunk func(dst, src []byte) (int, error)

func tooLong(dst []byte) error { return fmt.Errorf("a block yields more than %d bytes", len(dst)) }

// SnappyChunk is the Chunk of raw Snappy.
func SnappyChunk(dst, src []byte) (int, error) {
	n, err := s2.DecodedLen(src)
	if err != nil {
		return 0, err
	}
	if n > len(dst) {
		return 0, tooLong(dst)
	}
	if !kernel.Unsnappy(dst[:n:n], src) {
		_, err = s2.Decode(dst[:n:n], src)
	}
	return n, err
}

// LZ4Chunk is the Chunk of raw LZ4.
func LZ4Chunk(dst, src []byte) (int, error) {
	if len(dst) == 0 && len(src) <= 1 {
		return 0, nil
	}
	return lz4.UncompressBlock(src, dst[:len(dst):len(dst)])
}

// LZOChunk is the Chunk of raw LZO1X.
func LZOChunk(dst, src []byte) (int, error) {
	return lzo.Decompress(src[:len(src):len(src)], dst[:len(dst):len(dst)])
}

var sharedZstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// ZstdChunk is the Chunk of one or more Zstandard frames.
func ZstdChunk(dst, src []byte) (int, error) {
	if n, ok := unzstd.Decompress(dst, src); ok {
		return n, nil
	}
	decoder, err := sharedZstd()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	switch {
	case len(out) > len(dst):
		return 0, tooLong(dst)
	case len(out) > 0 && &out[0] != &dst[0]:
		copy(dst, out)
	}
	return len(out), err
}

// DeflateChunk is the Chunk of DEFLATE with no header.
func DeflateChunk(dst, src []byte) (int, error) { return inflated(dst, src, inflate.Bare) }

// BrotliChunk is the Chunk of Brotli.
func BrotliChunk(dst, src []byte) (int, error) {
	return readToEnd(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readToEnd reads all of a stream, which must fit dst.
func readToEnd(dst []byte, stream io.Reader) (done int, err error) {
	for err == nil {
		var n int
		if done < len(dst) {
			n, err = stream.Read(dst[done:])
		} else if n, err = stream.Read(make([]byte, 1)); n > 0 {
			return 0, tooLong(dst)
		}
		done += n
	}
	if errors.Is(err, io.EOF) {
		return done, nil
	}
	return done, err
}
