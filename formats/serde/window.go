package serde

import (
	"errors"
	"io"
	"slices"
)

// WindowBytes is how much a Window reads at a time: with the vectors made from it, it fits a core's cache.
const WindowBytes = 192 << 10

// overrun is how far beyond its stop a Window reads at first, in the hope of ending a record there.
const overrun = 4 << 10

// A Window is a buffer that slides over a stream, in which a container finds its records.
// The zero value is ready for Reset.
type Window struct {
	Data   []byte
	Offset int64 // of Data in the stream
	EOF    bool  // the stream ends with Data

	src     io.Reader
	stop    int64
	section io.SectionReader
}

// Reset makes the window empty, at an offset of a stream that is of little interest beyond stop.
func (w *Window) Reset(src io.Reader, offset, stop int64) {
	w.Data, w.Offset, w.EOF, w.src, w.stop = w.Data[:0], offset, false, src, stop
}

// ResetAt is Reset for a file of the given size.
func (w *Window) ResetAt(f io.ReaderAt, size, offset, stop int64) {
	w.section = *io.NewSectionReader(f, offset, size-offset)
	w.Reset(&w.section, offset, min(stop, size))
}

// Slide drops the first n bytes of Data and reads more: at least as many as it kept, so that a long
// record costs linear time.
func (w *Window) Slide(n int) error {
	w.Data, w.Offset = w.Data[:copy(w.Data, w.Data[n:])], w.Offset+int64(n)
	wanted := w.stop - w.Offset - int64(len(w.Data))
	step := max(int(min(max(wanted, -wanted), WindowBytes-overrun))+overrun, len(w.Data))
	size := len(w.Data) + step
	if size > cap(w.Data) {
		w.Data = slices.Grow(w.Data, step+overrun)
	}
	for len(w.Data) < size && !w.EOF {
		got, err := w.src.Read(w.Data[len(w.Data):size])
		w.Data = w.Data[:len(w.Data)+got]
		if w.EOF = errors.Is(err, io.EOF); err != nil && !w.EOF {
			return err
		}
	}
	return nil
}
