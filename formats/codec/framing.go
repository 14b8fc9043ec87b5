package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop's BlockCompressorStream frames Snappy and LZ4. A block is its uncompressed length and then
// one or more chunks, each after its compressed length. Lengths are four bytes, big-endian.

const (
	// maxChunk is far above Hadoop's buffer of 256 KB, which bounds the chunks that it writes.
	maxChunk = 64 << 20
	// maxExpansion is the most that LZ4 can expand a byte. Snappy's is less.
	maxExpansion = 255
	// writtenBlock is small enough for any reader's buffer, even if the bytes do not compress.
	writtenBlock = 128 << 10
)

var errFraming = errors.New("the data is not in Hadoop's block framing")

type framedStream struct {
	decode      func(dst, src []byte) (int, error)
	src         source
	length      [4]byte
	chunk, raw  []byte
	unread      []byte // of raw
	leftInBlock int
}

func newSnappyStream() stream { return &framedStream{decode: SnappyChunk} }
func newLZ4Stream() stream    { return &framedStream{decode: LZ4Chunk} }

func (s *framedStream) reset(src source) error {
	s.src, s.unread, s.leftInBlock = src, nil, 0
	return nil
}

func (s *framedStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if err := s.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// advance reads the length of a block, or a chunk.
func (s *framedStream) advance() error {
	_, err := io.ReadFull(s.src, s.length[:])
	length := int(binary.BigEndian.Uint32(s.length[:]))
	switch {
	case s.leftInBlock == 0:
		if err == nil {
			s.leftInBlock = length
		}
		return err
	case err != nil:
		return truncated(err)
	case length == 0 || length > maxChunk:
		return errFraming
	}
	if err := s.readChunk(length); err != nil {
		return truncated(err)
	}
	room := min(s.leftInBlock, length*maxExpansion, maxChunk)
	s.raw = slices.Grow(s.raw[:0], room)
	n, err := s.decode(s.raw[:room], s.chunk)
	if err != nil {
		return err
	}
	s.unread, s.leftInBlock = s.raw[:n], s.leftInBlock-n
	return nil
}

// readChunk allocates only as the bytes arrive, since the length may be corrupt.
func (s *framedStream) readChunk(length int) error {
	for s.chunk = s.chunk[:0]; len(s.chunk) < length; {
		have := len(s.chunk)
		step := min(length-have, max(have, 256<<10))
		s.chunk = slices.Grow(s.chunk, step)[:have+step]
		if _, err := io.ReadFull(s.src, s.chunk[have:]); err != nil {
			return err
		}
	}
	return nil
}

type framedCompressor struct {
	bound      func(n int) int
	encode     func(dst, src []byte) (int, error)
	w          io.Writer
	raw, frame []byte
	wrote      bool
}

func newSnappyCompressor() (Compressor, error) {
	encode := func(dst, src []byte) (int, error) { return len(s2.EncodeSnappy(dst, src)), nil }
	return &framedCompressor{bound: s2.MaxEncodedLen, encode: encode}, nil
}

func newLZ4Compressor() (Compressor, error) {
	encode := func(dst, src []byte) (int, error) { return lz4.CompressBlock(src, dst, nil) }
	return &framedCompressor{bound: lz4.CompressBlockBound, encode: encode}, nil
}

func (c *framedCompressor) Reset(w io.Writer) { c.w, c.raw, c.wrote = w, c.raw[:0], false }

func (c *framedCompressor) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n := min(len(p)-done, writtenBlock-len(c.raw))
		c.raw = append(c.raw, p[done:done+n]...)
		done += n
		if len(c.raw) == writtenBlock {
			if err := c.flush(); err != nil {
				return done, err
			}
		}
	}
	return len(p), nil
}

func (c *framedCompressor) flush() error {
	c.frame = binary.BigEndian.AppendUint32(c.frame[:0], uint32(len(c.raw)))
	if len(c.raw) > 0 {
		const header = 8
		c.frame = slices.Grow(c.frame, header+c.bound(len(c.raw)))
		n, err := c.encode(c.frame[header:cap(c.frame)], c.raw)
		if err != nil {
			return err
		}
		c.frame = binary.BigEndian.AppendUint32(c.frame, uint32(n))[:header+n]
	}
	c.raw, c.wrote = c.raw[:0], true
	_, err := c.w.Write(c.frame)
	return err
}

// Close writes an empty stream as Hadoop does, as one block of no bytes.
func (c *framedCompressor) Close() error {
	if c.wrote && len(c.raw) == 0 {
		return nil
	}
	return c.flush()
}
