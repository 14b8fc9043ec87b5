package window

import (
	"slices"

	"hq/ops/order"
	"hq/ops/udf"
	"hq/vector"
)

// A Long is a partition that is too long to hold. It sees each page of rows once, and keeps a summary.
// Then it computes some pages at a time, given those that lie around them as far as their frames end:
// where a frame is unbounded, the summaries stand for the pages beyond.
type Long struct {
	*Computer
	pages     []page
	rows      int64
	summaries []*vector.Vector // by call, with a row for each page; nil for a call that needs none
	last      *vector.Batch    // the last row so far
}

// A page says where some rows lie in their partition, and among their peers.
type page struct {
	start              int64
	peersFrom, peersTo int64 // where the peers of the first row start, and those of the last end
	ranks              int64 // how many sets of peers come before those of the first row
	firstChange        int64 // the first row that is no peer of the one before it, or zero
	lastChange         int64 // the last such row, in this page or before
	changes            int64 // how many there are, up to the page's end
}

// NewLong returns a partition with no rows yet.
func (c *Computer) NewLong() *Long {
	return &Long{Computer: c, summaries: make([]*vector.Vector, len(c.spec.Calls))}
}

// Holds reports whether a row belongs to the partition, which must have one.
func (l *Long) Holds(b *vector.Batch, row int) bool {
	return order.Compare(l.spec.PartitionBy, l.last, 0, b, row) == 0
}

// Size returns the bytes of memory held.
func (l *Long) Size() (size int64) {
	for _, summary := range l.summaries {
		if summary != nil {
			size += summary.Size()
		}
	}
	return size + 56*int64(cap(l.pages))
}

// Add takes the next page, which is flat.
func (l *Long) Add(b *vector.Batch) error {
	l.notePeers(b)
	for i, call := range l.spec.Calls {
		if !l.summarizes(i) {
			continue
		}
		summary, err := summarize(l.bound[i], call, b.Cols[call.FirstArg:][:len(call.Expr.Args)], b.N)
		if err != nil {
			return err
		}
		if l.summaries[i] == nil {
			l.summaries[i] = vector.New(summary.Type)
		}
		l.summaries[i].AppendRow(summary, 0)
	}
	l.rows, l.last = l.rows+int64(b.N), vector.NewBatch(b.Types())
	l.last.AppendRange(b, b.N-1, b.N)
	return nil
}

// summarizes reports whether summaries serve call i.
func (l *Long) summarizes(i int) bool {
	call, bound, frame := l.spec.Calls[i], l.bound[i], l.frameOf(i)
	return (frame.Start.Unbounded || frame.End.Unbounded) && !call.Distinct && (bound.WindowKernel == nil || bound.Sees == udf.EdgeOfFrame)
}

func (l *Long) notePeers(b *vector.Batch) {
	l.starts.Clear(b.N)
	for _, key := range l.spec.OrderBy {
		order.MarkChanges(b.Cols[key.Column], l.starts)
	}
	var p page
	if len(l.pages) > 0 {
		p = l.pages[len(l.pages)-1]
		if order.Compare(l.spec.OrderBy, l.last, 0, b, 0) != 0 {
			l.starts.Add(0)
		}
	}
	p.start, p.peersFrom, p.ranks, p.firstChange = l.rows, p.lastChange, p.changes, 0
	if l.starts.Has(0) {
		p.peersFrom, p.ranks = p.start, p.ranks+1
	}
	if changes := l.starts.Rows(nil); len(changes) > 0 {
		p.firstChange, p.lastChange = p.start+int64(changes[0]), p.start+int64(changes[len(changes)-1])
		p.changes += int64(len(changes))
	}
	l.pages = append(l.pages, p)
}

// End is called after the last page.
func (l *Long) End() {
	next := l.rows
	for i, p := range slices.Backward(l.pages) {
		if l.pages[i].peersTo = next; p.firstChange > 0 {
			next = p.firstChange
		}
	}
}

// Start returns the place in the partition of the first row of a page, or the number of rows after the last.
func (l *Long) Start(page int) int64 {
	if page == len(l.pages) {
		return l.rows
	}
	return l.pages[page].start
}

// A Stretch is the pages from First up to Last, among those from From up to To.
type Stretch struct{ From, First, Last, To int }

// Compute is Computer.Compute for b, which has all the pages of s. Only the results for those from
// First up to Last are right. If it needs more pages on either side, it returns only that.
func (l *Long) Compute(b *vector.Batch, s Stretch) (results []*vector.Vector, moreBefore, moreAfter bool, err error) {
	w, start, end := l.prepare(b), l.Start(s.From), l.Start(s.To)
	w.Outside = udf.Outside{
		Before: start, After: l.rows - end, Ranks: l.pages[s.From].ranks,
		PeersBefore: start - l.pages[s.From].peersFrom, PeersAfter: l.pages[s.To-1].peersTo - end,
	}
	first, last := int(l.Start(s.First)-start), int(l.Start(s.Last)-start)-1
	for i := range l.spec.Calls {
		before, after, err := l.reachesEdges(i, b, first, last)
		if err != nil {
			return nil, false, false, err
		}
		moreBefore, moreAfter = moreBefore || before && s.From > 0, moreAfter || after && s.To < len(l.pages)
	}
	if moreBefore || moreAfter {
		return nil, moreBefore, moreAfter, nil
	}
	for i := range l.spec.Calls {
		var outside beyond
		if frame := l.frameOf(i); l.summarizes(i) {
			outside = beyond{summaries: l.summaries[i]}
			if frame.Start.Unbounded {
				outside.before = vector.Sequence(nil, 0, s.From)
			}
			if frame.End.Unbounded {
				outside.after = vector.Sequence(nil, s.To, len(l.pages)-s.To)
			}
		}
		if err := l.compute(i, b, outside); err != nil {
			return nil, false, false, err
		}
	}
	return l.results.Cols, false, false, nil
}

// reachesEdges reports whether call i, for the rows from first to last, might see beyond either end of b.
func (l *Long) reachesEdges(i int, b *vector.Batch, first, last int) (before, after bool, err error) {
	call, bound := l.spec.Calls[i], l.bound[i]
	switch bound.Sees {
	case udf.OnlyPlaces:
		return false, false, nil
	case udf.Neighbour:
		present := func(from, to int) (n int64) {
			for ; from < to; from++ {
				n += udf.Truth(!call.IgnoreNulls || !b.Cols[call.FirstArg].Nulls.Has(from))
			}
			return n
		}
		return present(0, first) < -bound.Distance, present(last+1, b.N) < bound.Distance, nil
	}
	frame := l.frameOf(i)
	for past, limit := range []Bound{frame.Start, frame.End} {
		if limit.Unbounded && l.summarizes(i) {
			continue
		}
		edge, err := frame.edge(limit, uint32(past), &l.window, b, l.spec.OrderBy)
		if err != nil {
			return false, false, err
		}
		before, after = before || edge(first) == 0, after || int(edge(last)) == b.N
	}
	return before, after, nil
}
