package ops

import (
	"slices"
	"sort"

	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
	"hq/vector/mem"
)

// A sort that does not fit writes sorted runs, and keeps the keys of the first row of each page. Those
// fences cut the order into ranges that do fit. A worker reads a range from every run, and sorts it.

// pageRows is the most rows in a page of a run. A page on the edge of a range is read twice.
const pageRows = 512

// keyColumns returns the columns of b that are keys, in the order of the keys.
func (s *Sort) keyColumns(b *vector.Batch) *vector.Batch {
	view := &vector.Batch{N: b.N}
	for _, key := range s.keys {
		view.Cols = append(view.Cols, b.Cols[key.Column])
	}
	return view
}

// writeRun moves the worker's rows, sorted, to disk.
func (l *localSort) writeRun() error {
	defer l.memory.Release()
	all, sorted, err := l.take()
	if l.sorter = (order.Sorter{}); len(sorted) == 0 {
		return err
	}
	cursor, out := l.env.Store.NewCursor(l.columns), vector.NewBatch(l.columns)
	cursor.ToDisk = true
	var run []spill.Page
	var firsts []uint32
	for rows := range slices.Chunk(sorted, pageRows) {
		out.Gather(all, rows)
		page, err := cursor.Put(out)
		if err != nil {
			return err
		}
		run, firsts = append(run, page), append(firsts, rows[0])
	}
	keys, pageBytes := l.keyColumns(all), all.Size()*pageRows/int64(max(all.N, pageRows))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fences == nil {
		l.fences = vector.NewBatch(keys.Types())
	}
	l.fences.AppendRows(keys, firsts)
	l.runs, l.pageBytes = append(l.runs, run), max(l.pageBytes, pageBytes)
	l.runBytes = min(maxRunBytes, l.pieceBytes())
	return nil
}

// pieceBytes returns a size for runs and ranges at which the pages that are read twice are few.
func (s *Sort) pieceBytes() int64 { return max(minRunBytes, 4*int64(len(s.runs))*s.pageBytes) }

// mergeRuns returns the rows of all runs in order.
func (s *Sort) mergeRuns() Source {
	keys := slices.Clone(s.keys)
	for k := range keys {
		keys[k].Column = k
	}
	fences := vector.Sequence(nil, 0, s.fences.N)
	new(order.Sorter).Sort(s.fences, keys, fences)
	share := min(s.env.Budget.Limit()/int64(4*s.env.Workers), s.pieceBytes(), vector.MaxBytes/4)
	pages := max(1, int(share/(s.pageBytes+pageRows*sortBytesPerRow)))
	bounds := []int{unbounded}
	for at := pages; at < len(fences); at += pages {
		fence, previous := int(fences[at]), bounds[len(bounds)-1]
		if previous == unbounded || order.Compare(keys, s.fences, previous, s.fences, fence) < 0 {
			bounds = append(bounds, fence)
		}
	}
	bounds = append(bounds, unbounded)
	return Morsels(len(bounds)-1, func() ReadMorsel {
		r := &rangeReader{
			Sort: s, fenceKeys: keys, cursor: s.env.Store.NewCursor(s.columns), memory: s.env.Budget.Reserve(),
			held: vector.NewBatch(s.columns), out: vector.NewBatch(s.columns),
		}
		return func(morsel int, push Push) error { return r.read(bounds[morsel], bounds[morsel+1], push) }
	})
}

// unbounded stands for a fence at either end of the order.
const unbounded = -1

// A rangeReader is one worker's means to read the rows between two fences.
type rangeReader struct {
	*Sort
	fenceKeys []order.Key
	cursor    *spill.Cursor
	memory    *mem.Reservation
	sorter    order.Sorter
	held, out *vector.Batch
	rows      []uint32
}

// between returns which of the n sorted rows of keys, from first on, are not before fence low and are before fence high.
func (r *rangeReader) between(keys *vector.Batch, first, n, low, high int) (from, to int) {
	place := func(fence int) int {
		return sort.Search(n, func(i int) bool { return order.Compare(r.fenceKeys, keys, first+i, r.fences, fence) >= 0 })
	}
	if low != unbounded {
		from = place(low)
	}
	if to = n; high != unbounded {
		to = place(high)
	}
	return from, to
}

func (r *rangeReader) read(low, high int, push Push) error {
	r.held.Reset()
	first := 0
	for _, run := range r.runs {
		from, to := r.between(r.fences, first, len(run), low, high)
		first += len(run)
		for _, page := range run[max(0, from-1):to] {
			b, err := r.cursor.Get(page)
			if err != nil {
				return err
			}
			from, to := r.between(r.keyColumns(b), 0, b.N, low, high)
			r.held.AppendRange(b, from, to)
		}
	}
	r.memory.TryResize(r.held.Size() + sortBytesPerRow*int64(r.held.N)) // a range is cut to fit
	r.rows = vector.Sequence(r.rows, 0, r.held.N)
	r.sorter.Sort(r.held, r.keys, r.rows)
	return r.env.pushRows(r.held, r.rows, r.out, push)
}
