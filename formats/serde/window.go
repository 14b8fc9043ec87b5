package serde

import (
	"errors"
	"io"
)

// WindowBytes is how much a Window reads at a time: with the vectors made from it, it fits a core's cache.
const WindowBytes = 192 << 10

const (
	// A Window reads a page beyond its stop at first, in the hope of ending a record there.
	page = 4 << 10
	// leastAligned is a size from which Go starts an allocation at a page.
	leastAligned = 40 << 10
)

// A Window is a buffer that slides over a stream, in which a container finds its records.
// The zero value is ready for Reset.
type Window struct {
	Data   []byte
	Offset int64 // of Data in the stream
	EOF    bool  // the stream ends with Data

	buffer  []byte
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
	kept := w.Data[n:]
	w.Offset += int64(n)
	wanted := w.stop - w.Offset - int64(len(kept))
	size := len(kept) + max(int(min(max(wanted, -wanted), WindowBytes-page))+page, len(kept))
	if size+page > len(w.buffer) {
		w.buffer = make([]byte, max(size+2*page, leastAligned))
	}
	// Each byte lies as far into a page as it does in the file. The kernel's copy is several times
	// slower on some AMD processors when the two differ by a few bytes.
	w.Data = w.buffer[w.Offset%page:]
	w.Data = w.Data[:copy(w.Data, kept)]
	for len(w.Data) < size && !w.EOF {
		got, err := w.src.Read(w.Data[len(w.Data):size])
		w.Data = w.Data[:len(w.Data)+got]
		if w.EOF = errors.Is(err, io.EOF); err != nil && !w.EOF {
			return err
		}
	}
	return nil
}
