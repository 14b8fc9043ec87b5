package parquet

import (
	"math/bits"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
)

// A window is the rows of a row group that make one batch, and those of them that the filters have
// kept so far. Bitmaps narrow it first, and then lists.
type window struct {
	start    int64
	n, count int // all its rows, and those kept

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

func (w *window) reset(start int64, n int) {
	w.start, w.n, w.count, w.state = start, n, n, onlyBitmap
	w.keep.Fill(n)
}

func (w *window) whole() bool { return w.count == w.n }

// keepCodes keeps the rows whose codes are in a set. It comes before any use of narrow or rows.
func (w *window) keepCodes(codes []uint32, set vector.Bitmap) {
	w.hits = vector.Resized(w.hits, len(w.keep))
	kernel.LookUpBits(w.hits, codes, set)
	w.keep.And(w.hits)
	w.count = w.keep.Count()
}

// narrow keeps those of the kept rows whose ranks are in passed.
func (w *window) narrow(passed vector.Bitmap) {
	count := passed.Count()
	switch {
	case count == w.count:
	case w.whole():
		w.keep.And(passed)
		w.state = onlyBitmap
	default:
		list, n := w.rows(), 0
		for i, word := range passed {
			for ; word != 0; word &= word - 1 {
				list[n] = list[i<<6+bits.TrailingZeros64(word)]
				n++
			}
		}
		w.list = list[:n]
	}
	w.count = count
}

// rows lists the kept rows.
func (w *window) rows() []uint32 {
	if w.state != withList {
		w.list, w.state = w.keep.Rows(w.list), withList
	}
	return w.list
}

// keepsAny reports whether a row from from up to to is kept.
func (w *window) keepsAny(from, to int) bool {
	if w.whole() {
		return true
	}
	rows := w.rows()
	i, _ := slices.BinarySearch(rows, uint32(from))
	return i < len(rows) && int(rows[i]) < to
}

// dense reports whether the kept rows are best taken as w.runs.
func (w *window) dense() bool {
	if w.state != onlyBitmap || (w.n-w.count)*runLength > w.n {
		return w.state == withRuns
	}
	w.runs, w.state = w.runs[:0], withRuns
	from := 0
	for i, word := range w.keep {
		for gaps := ^word; gaps != 0 && from <= w.n; gaps &= gaps - 1 {
			gap := i<<6 + bits.TrailingZeros64(gaps)
			if gap > from {
				w.runs = append(w.runs, vector.Span{Off: uint32(from), Len: uint32(gap - from)})
			}
			from = gap + 1
		}
	}
	if from < w.n {
		w.runs = append(w.runs, vector.Span{Off: uint32(from), Len: uint32(w.n - from)})
	}
	return true
}

// pick returns the elements of src that belong to kept rows, reusing dst.
func pick[T any](dst, src []T, w *window) []T {
	dst = vector.Resized(dst, w.count)
	if !w.dense() {
		kernel.Gather(dst, src, w.rows())
		return dst
	}
	at := 0
	for _, run := range w.runs {
		at += copy(dst[at:], src[run.Off:run.Off+run.Len])
	}
	return dst
}

// pickVector returns the kept rows of src, which is flat or narrow, in scratch unless they are all.
func pickVector(scratch, src *vector.Vector, w *window) *vector.Vector {
	switch {
	case w.whole():
		return src
	case len(src.Nulls) > 0 || src.Type.IsNested():
		scratch.Gather(src, w.rows())
	case len(src.Ints) > 0:
		scratch.ResizeNarrow(w.count)
		scratch.Ints = pick(scratch.Ints, src.Ints, w)
	case len(src.Floats) > 0:
		scratch.Resize(w.count)
		scratch.Floats = pick(scratch.Floats, src.Floats, w)
	default:
		scratch.Gather(src, w.rows())
	}
	return scratch
}
