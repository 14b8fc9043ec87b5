package ops

import (
	"hq/ops/spill"
	"hq/ops/window"
	"hq/vector"
)

// A longPartition is a partition of a window that did not fit, and lies in pages.
type longPartition struct {
	*window.Long
	cursor *spill.Cursor
	page   *vector.Batch
	pages  []spill.Page
}

// stretchPages is how many pages of a long partition are computed at once, unless their frames need more around them.
const stretchPages = 32

// addLong moves some rows of b to the long partition.
func (r *windowReader) addLong(b *vector.Batch, from, to int) error {
	if r.long == nil {
		r.long = &longPartition{Long: r.computer.NewLong(), cursor: r.env.Store.NewCursor(b.Types()), page: vector.NewBatch(b.Types())}
	}
	for l := r.long; from < to; from += l.page.N {
		l.page.Reset()
		l.page.AppendRange(b, from, min(to, from+r.env.BatchRows))
		page, err := l.cursor.Put(l.page)
		if err == nil {
			err = l.Add(l.page)
		}
		if l.pages = append(l.pages, page); err != nil {
			return err
		}
	}
	return r.memory.Insist(r.long.Size(), "an aggregate over a window")
}

// computeLong pushes the rows of the long partition, which has ended.
func (r *windowReader) computeLong(push Push) error {
	l := r.long
	r.long = nil
	l.End()
	defer r.held.Reset()
	before, after := 1, 1
	for s := (window.Stretch{}); s.First < len(l.pages); {
		s.Last = min(len(l.pages), s.First+max(stretchPages, before+after))
		s.From, s.To = max(0, s.First-before), min(len(l.pages), s.Last+after)
		if err := r.load(l, s); err != nil {
			return err
		}
		results, moreBefore, moreAfter, err := l.Compute(r.held, s)
		switch {
		case moreBefore:
			before *= 2
		case moreAfter:
			after *= 2
		case err == nil:
			err = r.pushResults(results, int(l.Start(s.First)-l.Start(s.From)), int(l.Start(s.Last)-l.Start(s.First)), push)
			s.First = s.Last
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *windowReader) load(l *longPartition, s window.Stretch) error {
	r.held.Reset()
	for _, page := range l.pages[s.From:s.To] {
		b, err := l.cursor.Get(page)
		if err != nil {
			return err
		}
		r.held.AppendRange(b, 0, b.N)
		if err := r.memory.Insist(l.Size()+r.size(), "a frame of a window"); err != nil {
			return err
		}
	}
	return nil
}
