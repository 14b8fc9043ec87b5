package columnar

import (
	"math/bits"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
)

// A Window is the rows of a row group or stripe that make one batch, and those of them that the filters have
// kept so far. Bitmaps narrow it first, and then lists. It belongs to one worker.
type Window struct {
	Start    int64
	N, Count int // all its rows, and those kept

	keep  vector.Bitmap // valid unless the last step was a list
	hits  vector.Bitmap
	list  []uint32
	runs  []vector.Span
	state windowState
}

type windowState uint8

const (
	onlyBitmap windowState = iota
	withList
	withRuns // nearly all rows are kept, so that copying stretches beats gathering
)

// runLength is the least mean length of stretches at which they are copied.
const runLength = 24

// Reset keeps all of n rows.
func (w *Window) Reset(start int64, n int) {
	w.Start, w.N, w.Count, w.state = start, n, n, onlyBitmap
	w.keep.Fill(n)
}

// Whole reports whether every row is kept.
func (w *Window) Whole() bool { return w.Count == w.N }

// KeepCodes keeps the rows whose codes are in a set. It comes before any use of Narrow or Rows.
func (w *Window) KeepCodes(codes []uint32, set vector.Bitmap) {
	w.hits = vector.Resized(w.hits, len(w.keep))
	kernel.LookUpBits(w.hits, codes, set)
	w.keep.And(w.hits)
	w.Count = w.keep.Count()
}

// Narrow keeps those of the kept rows whose ranks are in passed.
func (w *Window) Narrow(passed vector.Bitmap) {
	count := passed.Count()
	switch {
	case count == w.Count:
	case w.Whole():
		w.keep.And(passed)
		w.state = onlyBitmap
	default:
		list, n := w.Rows(), 0
		for i, word := range passed {
			for ; word != 0; word &= word - 1 {
				list[n] = list[i<<6+bits.TrailingZeros64(word)]
				n++
			}
		}
		w.list = list[:n]
	}
	w.Count = count
}

// Rows lists the kept rows.
func (w *Window) Rows() []uint32 {
	if w.state != withList {
		w.list, w.state = w.keep.Rows(w.list), withList
	}
	return w.list
}

// KeepsAny reports whether a row from from up to to is kept.
func (w *Window) KeepsAny(from, to int) bool {
	if w.Whole() {
		return true
	}
	rows := w.Rows()
	i, _ := slices.BinarySearch(rows, uint32(from))
	return i < len(rows) && int(rows[i]) < to
}

// dense reports whether the kept rows are best taken as w.runs.
func (w *Window) dense() bool {
	if w.state != onlyBitmap || (w.N-w.Count)*runLength > w.N {
		return w.state == withRuns
	}
	w.runs, w.state = w.runs[:0], withRuns
	from := 0
	for i, word := range w.keep {
		for gaps := ^word; gaps != 0 && from <= w.N; gaps &= gaps - 1 {
			gap := i<<6 + bits.TrailingZeros64(gaps)
			if gap > from {
				w.runs = append(w.runs, vector.Span{Off: uint32(from), Len: uint32(gap - from)})
			}
			from = gap + 1
		}
	}
	if from < w.N {
		w.runs = append(w.runs, vector.Span{Off: uint32(from), Len: uint32(w.N - from)})
	}
	return true
}

// Pick returns the elements of src that belong to kept rows, reusing dst.
func Pick[T any](dst, src []T, w *Window) []T {
	dst = vector.Resized(dst, w.Count)
	if !w.dense() {
		kernel.Gather(dst, src, w.Rows())
		return dst
	}
	at := 0
	for _, run := range w.runs {
		at += copy(dst[at:], src[run.Off:run.Off+run.Len])
	}
	return dst
}

// PickVector returns the kept rows of src, which is not constant, in scratch unless they are all.
func PickVector(scratch, src *vector.Vector, w *Window) *vector.Vector {
	switch {
	case w.Whole():
		return src
	case src.Enc == vector.Dictionary:
		scratch.SetDictionary(src.Base, src.BaseID, w.Count)
		scratch.Codes = Pick(scratch.Codes, src.Codes, w)
	case len(src.Nulls) > 0 || src.Type.IsNested():
		scratch.Gather(src, w.Rows())
	case len(src.Ints) > 0:
		scratch.ResizeNarrow(w.Count)
		scratch.Ints = Pick(scratch.Ints, src.Ints, w)
	case len(src.Floats) > 0:
		scratch.Resize(w.Count)
		scratch.Floats = Pick(scratch.Floats, src.Floats, w)
	default:
		scratch.Gather(src, w.Rows())
	}
	return scratch
}
