package codec

import (
	"errors"
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"
)

// The adapters of this file give the libraries' readers and writers one shape.

type bzip2Stream struct {
	reader bzip2.Reader
	ended  bool
}

func newBzip2Stream() stream { return new(bzip2Stream) }

func (s *bzip2Stream) reset(src source) error {
	if !s.ended { // the library's Reset keeps the unread bytes of a block, and would give them next
		s.reader = bzip2.Reader{}
	}
	s.ended = false
	return s.reader.Reset(src)
}

func (s *bzip2Stream) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	s.ended = errors.Is(err, io.EOF)
	return n, err
}

type bzip2Compressor struct{ *bzip2.Writer }

func newBzip2Compressor() (Compressor, error) {
	w, err := bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: bzip2.BestCompression})
	return bzip2Compressor{w}, err
}

func (c bzip2Compressor) Reset(w io.Writer) { _ = c.Writer.Reset(w) } // it never fails

// maxZstdWindow is the largest window that the zstd tool decodes without being asked to.
const maxZstdWindow = 128 << 20

type zstdStream struct{ *zstd.Decoder }

func newZstdStream() stream { return new(zstdStream) }

func (s *zstdStream) reset(src source) (err error) {
	if s.Decoder != nil {
		return s.Reset(src)
	}
	// With a concurrency of one there is no goroutine, and so nothing to close.
	s.Decoder, err = zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return err
}

func newZstdCompressor() (Compressor, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
}
