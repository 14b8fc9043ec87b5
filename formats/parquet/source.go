package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
)

const (
	smallFile   = 256 << 10 // a file of up to this size is read whole, in one call
	tailGuess   = 64 << 10  // what is read of the end of a larger one in the hope of holding its footer
	readAhead   = 32 << 10  // what is read beyond a page in the hope of holding the next header
	smallExtent = 256 << 10 // so much of the rest of a column chunk is read in one go
)

// A source is the open file, and its last bytes: all of them if it is small.
type source struct {
	file    formats.File
	size    int64
	tail    []byte
	tailAt  int64
	passing view // shared by all columns, for large pages on their way to being decompressed
}

// A readError is a failure of the file system, as opposed to a fault in the file.
type readError struct{ error }

func (s *source) open(f formats.File) error {
	s.file, s.size = f, f.Size()
	s.passing.reset()
	if s.size <= smallFile {
		return s.loadTail(s.size)
	}
	return s.loadTail(tailGuess)
}

func (s *source) loadTail(n int64) error {
	s.tail, s.tailAt = vector.Resized(s.tail, int(n)), s.size-n
	return s.readFull(s.tail, s.tailAt)
}

func (s *source) readFull(p []byte, offset int64) error {
	n, err := s.file.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return errors.New("the file is shorter than its listed size")
	}
	return readError{err}
}

func (s *source) holds(offset, n int64) bool {
	return offset >= 0 && n >= 0 && offset <= s.size && n <= s.size-offset
}

// blame names the file, and an offset unless that is negative, in an error.
func (s *source) blame(offset int64, err error) error {
	if err == nil || fault.KindOf(err) == fault.Data {
		return err
	}
	if failure, ok := errors.AsType[readError](err); ok {
		return fmt.Errorf("%s: %w", s.file.Name(), failure.error)
	}
	return fault.Corrupt(s.file.Name(), offset, "%w", err)
}

// A view holds a stretch of a source.
type view struct {
	buf []byte
	at  int64
}

func (v *view) reset() { v.buf = v.buf[:0] }

// bytes returns at least n bytes from offset on, and whatever follows them that is at hand. If it
// must read, it reads ahead, though not beyond limit. The result is valid until the next call.
func (v *view) bytes(s *source, offset, n, limit int64) ([]byte, error) {
	if !s.holds(offset, n) {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside the file", n, offset)
	}
	if offset >= s.tailAt {
		return s.tail[offset-s.tailAt:], nil
	}
	var held []byte
	if skip := offset - v.at; skip >= 0 && skip <= int64(len(v.buf)) {
		held = v.buf[skip:]
	}
	if int64(len(held)) >= n {
		return held, nil
	}
	end := offset + n
	if limit-end > smallExtent {
		limit = end + readAhead
	}
	size := int(min(max(end, limit), s.size) - offset)
	v.buf = v.buf[:copy(v.buf, held)]
	v.buf, v.at = slices.Grow(v.buf, size-len(held))[:size], offset
	if err := s.readFull(v.buf[len(held):], offset+int64(len(held))); err != nil {
		v.reset()
		return nil, err
	}
	return v.buf, nil
}
