package columnar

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
	smallFile = 256 << 10 // a file of up to this size is read whole, in one call
	tailGuess = 64 << 10  // what is read of the end of a larger one in the hope of holding its footer
	readAhead = 32 << 10  // what is read beyond a page in the hope of holding the next header
)

// SmallExtent is how much of the rest of a column a View reads in one go.
const SmallExtent = 256 << 10

// A Source is the open file, and its last bytes: all of them if it is small. It belongs to one worker.
type Source struct {
	File    formats.File
	Size    int64
	Tail    []byte
	tailAt  int64
	Passing View // shared by all columns, for large pages on their way to being decompressed
}

// A readError is a failure of the file system, as opposed to a fault in the file.
type readError struct{ error }

// Open moves to a file, and loads its end.
func (s *Source) Open(f formats.File) error {
	s.File, s.Size = f, f.Size()
	s.Passing.Reset()
	if s.Size <= smallFile {
		return s.LoadTail(s.Size)
	}
	return s.LoadTail(tailGuess)
}

// LoadTail makes Tail the last n bytes.
func (s *Source) LoadTail(n int64) error {
	s.Tail, s.tailAt = vector.Resized(s.Tail, int(n)), s.Size-n
	return s.readFull(s.Tail, s.tailAt)
}

// Copy fills p with the bytes at an offset, which the caller has checked with Holds.
func (s *Source) Copy(p []byte, offset int64) error {
	if offset < s.tailAt {
		return s.readFull(p, offset)
	}
	copy(p, s.Tail[offset-s.tailAt:])
	return nil
}

func (s *Source) readFull(p []byte, offset int64) error {
	n, err := s.File.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return errors.New("the file is shorter than its listed size")
	}
	return readError{err}
}

// Holds reports whether n bytes at an offset lie within the file.
func (s *Source) Holds(offset, n int64) bool {
	return offset >= 0 && n >= 0 && offset <= s.Size && n <= s.Size-offset
}

// Blame names the file, and an offset unless that is negative, in an error.
func (s *Source) Blame(offset int64, err error) error {
	if err == nil || fault.KindOf(err) == fault.Data {
		return err
	}
	if failure, ok := errors.AsType[readError](err); ok {
		return fmt.Errorf("%s: %w", s.File.Name(), failure.error)
	}
	return fault.Corrupt(s.File.Name(), offset, "%w", err)
}

// A View holds a stretch of a Source.
type View struct {
	buf []byte
	at  int64
}

// Reset forgets the stretch.
func (v *View) Reset() { v.buf = v.buf[:0] }

// Bytes returns at least n bytes from offset on, and whatever follows them that is at hand. If it
// must read, it reads ahead, though not beyond limit. The result is valid until the next call.
func (v *View) Bytes(s *Source, offset, n, limit int64) ([]byte, error) {
	if !s.Holds(offset, n) {
		return nil, fmt.Errorf("%d bytes at offset %d lie outside the file", n, offset)
	}
	if offset >= s.tailAt {
		return s.Tail[offset-s.tailAt:], nil
	}
	var held []byte
	if skip := offset - v.at; skip >= 0 && skip <= int64(len(v.buf)) {
		held = v.buf[skip:]
	}
	if int64(len(held)) >= n {
		return held, nil
	}
	end := offset + n
	if limit-end > SmallExtent {
		limit = end + readAhead
	}
	size := int(min(max(end, limit), s.Size) - offset)
	v.buf = v.buf[:copy(v.buf, held)]
	v.buf, v.at = slices.Grow(v.buf, size-len(held))[:size], offset
	if err := s.readFull(v.buf[len(held):], offset+int64(len(held))); err != nil {
		v.Reset()
		return nil, err
	}
	return v.buf, nil
}
