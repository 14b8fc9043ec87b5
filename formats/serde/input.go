package serde

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"hq/formats"
)

// ErrTruncated is the error of a length that reaches beyond the end of a file.
var ErrTruncated = errors.New("the file is truncated, or a length in it is corrupt")

// An Input is a position in a file. After an error, which stays in Err, its methods give zeros.
// What they return is valid until the next call.
type Input struct {
	Window
	At   int // in Data
	size int64
	Err  error
}

// Open moves to an offset of a file that is of little interest beyond stop.
func (in *Input) Open(f formats.File, offset, stop int64) {
	in.ResetAt(f, f.Size(), offset, stop)
	in.At, in.size, in.Err = 0, f.Size(), nil
}

// Position returns the offset in the file.
func (in *Input) Position() int64 { return in.Offset + int64(in.At) }

// AtEnd reports whether nothing is left of the file.
func (in *Input) AtEnd() bool { return in.Position() >= in.size }

// Ensure reads until Data holds the next n bytes.
func (in *Input) Ensure(n int64) bool {
	switch {
	case in.Err != nil:
	case n < 0 || n > in.size-in.Position():
		in.Err = ErrTruncated
	case n > MaxRecord:
		in.Err = fmt.Errorf("a record or block of %d bytes is over the limit of %d MB", n, MaxRecord>>20)
	}
	for in.Err == nil && int64(len(in.Data)-in.At) < n {
		if in.EOF {
			in.Err = ErrTruncated
		} else {
			in.Err, in.At = in.Slide(in.At), 0
		}
	}
	return in.Err == nil
}

// Take returns the next n bytes.
func (in *Input) Take(n int64) []byte {
	if !in.Ensure(n) {
		return nil
	}
	in.At += int(n)
	return in.Data[in.At-int(n) : in.At]
}

// Uint32 takes four big-endian bytes.
func (in *Input) Uint32() uint32 {
	if b := in.Take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// Flag takes a boolean.
func (in *Input) Flag() bool {
	b := in.Take(1)
	return b != nil && b[0] != 0
}

// VInt takes a variable-length integer.
func (in *Input) VInt() int64 {
	if !in.Ensure(1) {
		return 0
	}
	x, _ := ReadVInt(in.Take(int64(VIntSize(in.Data[in.At]))))
	return x
}

// Sized takes a variable-length integer and then that many bytes.
func (in *Input) Sized() []byte { return in.Take(in.VInt()) }

// Find moves to the first copy of marker that starts before end, and reports whether there is one.
func (in *Input) Find(marker []byte, end int64) bool {
	for in.Position() < min(end, in.size-int64(len(marker))+1) && in.Ensure(int64(len(marker))) {
		if i := bytes.Index(in.Data[in.At:], marker); i >= 0 {
			in.At += i
			return in.Position() < end
		}
		in.At = len(in.Data) - len(marker) + 1
	}
	return false
}
