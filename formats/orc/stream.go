package orc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"hq/formats/columnar"
	"hq/vector"
)

const (
	chunkHeaderSize = 3
	plainPiece      = 128 << 10 // how much of a stream that is not compressed is read at a time
)

var (
	errShortStream = errors.New("a stream ends before its last value")
	errVarint      = errors.New("a number has too many bytes")
)

// A stream yields the decompressed bytes of an extent, and holds about one chunk of them.
type stream struct {
	file   *file
	extent extent
	view   columnar.View
	next   int64 // the offset of the first chunk that is not loaded

	buf []byte // what was left over, and then the last chunk
	at  int
	// The last chunk lies at chunkOffset in the file, or nowhere if that is negative, and from chunkAt in buf.
	chunkOffset int64
	chunkAt     int
}

func (s *stream) start(f *file, e extent) {
	s.file, s.extent = f, e
	s.view.Reset()
	s.restart(e.offset)
}

func (s *stream) restart(offset int64) {
	s.next, s.buf, s.at, s.chunkOffset = offset, s.buf[:0], 0, -1
}

// readAll returns a whole extent of metadata, which is valid until the stream's next use.
func (s *stream) readAll(f *file, e extent) ([]byte, error) {
	s.start(f, e)
	data, err := s.peek(maxMetadataSize)
	if len(data) >= maxMetadataSize {
		return nil, fmt.Errorf("the metadata passes the limit of %d MB", maxMetadataSize>>20)
	}
	return data, err
}

// peek returns the unread bytes that are at hand: at least n, unless the stream ends sooner.
func (s *stream) peek(n int) ([]byte, error) {
	for len(s.buf)-s.at < n && s.next < s.extent.end() {
		if err := s.load(); err != nil {
			return nil, err
		}
	}
	return s.buf[s.at:], nil
}

// take returns the next n bytes, which are valid until the next call.
func (s *stream) take(n int) ([]byte, error) {
	data, err := s.peek(n)
	switch {
	case err != nil:
		return nil, err
	case len(data) < n:
		return nil, errShortStream
	}
	s.at += n
	return data[:n], nil
}

// load appends the next chunk to the unread bytes.
func (s *stream) load() error {
	if s.at > 0 {
		s.buf, s.at = s.buf[:copy(s.buf, s.buf[s.at:])], 0
	}
	s.chunkOffset, s.chunkAt = s.next, len(s.buf)
	if s.file.decompress == nil {
		n := int(min(s.extent.end()-s.next, plainPiece))
		s.buf, s.next = slices.Grow(s.buf, n)[:s.chunkAt+n], s.next+int64(n)
		return s.file.Copy(s.buf[s.chunkAt:], s.chunkOffset)
	}
	header, err := s.stored(chunkHeaderSize)
	if err != nil {
		return err
	}
	verbatim := header[0]&1 != 0
	chunk, err := s.stored(int64(header[0])>>1 | int64(header[1])<<7 | int64(header[2])<<15)
	switch {
	case err != nil:
		return err
	case verbatim:
		s.buf = append(s.buf, chunk...)
		return nil
	}
	return s.appendDecompressed(chunk)
}

// stored returns the next n bytes as the file has them.
func (s *stream) stored(n int64) ([]byte, error) {
	if n > s.extent.end()-s.next {
		return nil, errors.New("a compressed chunk is longer than its stream")
	}
	data, err := s.view.Bytes(&s.file.Source, s.next, n, s.extent.end())
	if err != nil {
		return nil, err
	}
	s.next += n
	return data[:n], nil
}

// appendDecompressed lets buf grow only by what chunks do yield, as most streams of a wide table are short.
func (s *stream) appendDecompressed(chunk []byte) error {
	f, room := s.file, s.buf[len(s.buf):cap(s.buf)]
	inPlace := len(room) >= f.chunkSize
	if !inPlace {
		f.scratch = vector.Resized(f.scratch, f.chunkSize)
		room = f.scratch
	}
	n, err := f.decompress(room[:f.chunkSize], chunk)
	switch {
	case err != nil:
		return fmt.Errorf("a chunk does not decompress: %w", err)
	case inPlace:
		s.buf = s.buf[:len(s.buf)+n]
	default:
		s.buf = append(s.buf, room[:n]...)
	}
	return nil
}

// seek moves to the start of a row group.
func (s *stream) seek(p *positions) error {
	offset, within := s.extent.offset+p.next(), int64(0)
	if s.file.decompress != nil {
		within = p.next()
	} else if s.chunkOffset >= 0 && s.chunkOffset <= offset && offset < s.next {
		offset, within = s.chunkOffset, offset-s.chunkOffset
	}
	if offset > s.extent.end() || within > maxChunkSize {
		return errPosition
	}
	if offset == s.chunkOffset {
		s.at = s.chunkAt
	} else {
		s.restart(offset)
	}
	_, err := s.take(int(within))
	return err
}

// uvarint returns the varint at data[at:], and the offset after it, which is beyond data if there is none.
func uvarint(data []byte, at int) (uint64, int) {
	if at < len(data) {
		if x, n := binary.Uvarint(data[at:]); n > 0 {
			return x, at + n
		}
	}
	return 0, len(data) + 1
}
