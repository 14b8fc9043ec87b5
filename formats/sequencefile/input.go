package sequencefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"hq/formats"
	"hq/formats/serde"
)

var errTruncated = errors.New("the file is truncated, or a length in it is corrupt")

// An input is a position in a file. After an error, which stays in err, its methods give zeros.
// What they return is valid until the next call.
type input struct {
	serde.Window
	at   int // in Data
	size int64
	err  error
}

func (in *input) seek(f formats.File, offset, stop int64) {
	in.ResetAt(f, f.Size(), offset, stop)
	in.at, in.size, in.err = 0, f.Size(), nil
}

func (in *input) position() int64 { return in.Offset + int64(in.at) }

func (in *input) atEnd() bool { return in.position() >= in.size }

// ensure reads until Data holds the next n bytes.
func (in *input) ensure(n int64) bool {
	switch {
	case in.err != nil:
	case n < 0 || n > in.size-in.position():
		in.err = errTruncated
	case n > serde.MaxRecord:
		in.err = fmt.Errorf("a record or block of %d bytes is over the limit of %d MB", n, serde.MaxRecord>>20)
	}
	for in.err == nil && int64(len(in.Data)-in.at) < n {
		if in.EOF {
			in.err = errTruncated
		} else {
			in.err, in.at = in.Slide(in.at), 0
		}
	}
	return in.err == nil
}

func (in *input) take(n int64) []byte {
	if !in.ensure(n) {
		return nil
	}
	in.at += int(n)
	return in.Data[in.at-int(n) : in.at]
}

func (in *input) uint32() uint32 {
	if b := in.take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (in *input) flag() bool {
	b := in.take(1)
	return b != nil && b[0] != 0
}

func (in *input) vint() int64 {
	if !in.ensure(1) {
		return 0
	}
	x, _ := serde.ReadVInt(in.take(int64(serde.VIntSize(in.Data[in.at]))))
	return x
}

// sized takes a variable-length integer and then that many bytes.
func (in *input) sized() []byte { return in.take(in.vint()) }

// find moves to the first copy of marker that starts before end, and reports whether there is one.
func (in *input) find(marker []byte, end int64) bool {
	for in.position() < min(end, in.size-int64(len(marker))+1) && in.ensure(int64(len(marker))) {
		if i := bytes.Index(in.Data[in.at:], marker); i >= 0 {
			in.at += i
			return in.position() < end
		}
		in.at = len(in.Data) - len(marker) + 1
	}
	return false
}
