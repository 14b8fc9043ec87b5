package ops

import (
	"cmp"
	"container/heap"

	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
)

// mergeWidth is the most runs that are merged at once, each with a batch in memory.
const mergeWidth = 64

// mergeRuns pushes the rows of all runs in order.
func (s *Sort) mergeRuns(push Push) error {
	runs := s.runs
	for len(runs) > mergeWidth {
		cursor := s.env.Store.NewCursor(s.columns)
		cursor.ToDisk = true
		var longer [][]spill.Page
		for ; len(runs) > 0; runs = runs[min(len(runs), mergeWidth):] {
			var run []spill.Page
			err := s.merge(runs[:min(len(runs), mergeWidth)], func(b *vector.Batch) error {
				page, err := cursor.Put(b)
				run = append(run, page)
				return err
			})
			if err != nil {
				return err
			}
			longer = append(longer, run)
		}
		runs = longer
	}
	return s.merge(runs, push)
}

func (s *Sort) merge(runs [][]spill.Page, push Push) error {
	readers := runHeap{keys: s.keys}
	for age, pages := range runs {
		reader := &runReader{age: age, pages: pages, cursor: s.env.Store.NewCursor(s.columns)}
		if more, err := reader.next(); err != nil {
			return err
		} else if more {
			heap.Push(&readers, reader)
		}
	}
	out := vector.NewBatch(s.columns)
	for len(readers.runs) > 0 {
		first := readers.runs[0]
		for c, col := range out.Cols {
			col.AppendRow(first.batch.Cols[c], first.row)
		}
		out.N++
		more, err := first.next()
		if more {
			heap.Fix(&readers, 0)
		} else {
			heap.Pop(&readers)
		}
		if err == nil && (out.N == s.env.BatchRows || len(readers.runs) == 0) {
			err = push(out)
			out.Reset()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A runReader stands on a row of a sorted run.
type runReader struct {
	age    int // of two runs that hold parts of one morsel, the earlier part is in the older
	pages  []spill.Page
	cursor *spill.Cursor
	batch  *vector.Batch
	row    int
}

func (r *runReader) next() (more bool, err error) {
	if r.row++; r.batch != nil && r.row < r.batch.N {
		return true, nil
	}
	if len(r.pages) == 0 {
		return false, nil
	}
	r.batch, err = r.cursor.Get(r.pages[0])
	r.pages, r.row = r.pages[1:], 0
	return err == nil, err
}

type runHeap struct {
	keys []order.Key
	runs []*runReader
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(x any)    { h.runs = append(h.runs, x.(*runReader)) }

func (h *runHeap) Pop() any {
	last := h.runs[len(h.runs)-1]
	h.runs = h.runs[:len(h.runs)-1]
	return last
}

func (h *runHeap) Less(i, j int) bool {
	a, b := h.runs[i], h.runs[j]
	return cmp.Or(order.Compare(h.keys, a.batch, a.row, b.batch, b.row), a.age-b.age) < 0
}
