package codec

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"hq/formats/codec/internal/inflate"
	"hq/vector/kernel"
)

func newGzipStream() stream  { return newInflater(inflate.Gzip) }
func newZlibStream() stream  { return newInflater(inflate.Zlib) }
func newFlateStream() stream { return newInflater(inflate.Bare) }

// newInflater returns the decoder that has a kernel, or else the library's, which is its twin.
func newInflater(framing inflate.Framing) stream {
	switch {
	case kernel.Accelerated():
		return &kernelStream{framing: framing}
	case framing == inflate.Gzip:
		return new(gzipStream)
	case framing == inflate.Zlib:
		return new(zlibStream)
	}
	return flateStream{flate.NewReader(nil)}
}

var spareInflaters [inflate.Gzip + 1]sync.Pool

// inflated is the Chunk of DEFLATE in a framing.
func inflated(dst, src []byte, framing inflate.Framing) (int, error) {
	if kernel.Accelerated() {
		n, err := inflate.Decompress(dst, src, framing)
		if errors.Is(err, inflate.ErrTooLong) {
			return 0, tooLong(dst)
		}
		return n, err
	}
	s, ok := spareInflaters[framing].Get().(stream)
	if !ok {
		s = newInflater(framing)
	}
	defer spareInflaters[framing].Put(s)
	if err := s.reset(bytes.NewReader(src)); err != nil {
		return 0, truncated(err)
	}
	return readToEnd(dst, s)
}

type kernelStream struct {
	inflate.Reader
	framing inflate.Framing
}

func (s *kernelStream) reset(src source) error { return s.Reset(src, s.framing) }

type gzipStream struct{ gzip.Reader }

func (s *gzipStream) reset(src source) error { return s.Reset(src) }

func newGzipCompressor() (Compressor, error) { return gzip.NewWriter(nil), nil }

// A zlibStream goes on from one member to the next, as Hadoop's DecompressorStream does.
type zlibStream struct {
	src    source
	member io.ReadCloser
}

func (s *zlibStream) reset(src source) (err error) {
	s.src = src
	if s.member != nil {
		return s.member.(zlib.Resetter).Reset(src, nil)
	}
	s.member, err = zlib.NewReader(src)
	return err
}

func (s *zlibStream) Read(p []byte) (int, error) {
	n, err := s.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if _, err := s.src.ReadByte(); err != nil {
		return n, err
	}
	if err := s.src.UnreadByte(); err != nil {
		return n, err
	}
	return n, truncated(s.reset(s.src))
}

func newZlibCompressor() (Compressor, error) { return zlib.NewWriter(nil), nil }

type flateStream struct{ io.ReadCloser }

func (s flateStream) reset(src source) error { return s.ReadCloser.(flate.Resetter).Reset(src, nil) }

func newFlateCompressor() (Compressor, error) { return flate.NewWriter(nil, flate.DefaultCompression) }
