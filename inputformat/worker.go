package inputformat

import (
	"context"
	"sync"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
)

// A worker is the ops.Reader of a scan.
type worker struct {
	ctx     context.Context
	scan    *Scan
	morsel  []stretch
	readers map[*layout]*layoutReader
	file    *file // stays open, since the next morsel is often of the same file
}

const (
	// mostReaders bounds the buffers of a worker when each partition has a layout of its own.
	mostReaders = 8
	// largestFetch is the largest remote file that is fetched whole, ahead of its turn.
	largestFetch = 1 << 20
)

// NewReader implements ops.Source.
func (s *Scan) NewReader(ctx context.Context) (ops.Reader, error) {
	return &worker{ctx: ctx, scan: s, readers: map[*layout]*layoutReader{}}, nil
}

func (w *worker) Claim() (_ bool, err error) {
	if err := w.ctx.Err(); err != nil {
		return false, err
	}
	w.morsel, err = w.scan.morsels.next(w.morsel[:0])
	return err == nil && len(w.morsel) > 0, err
}

func (w *worker) Close() {
	w.file.close()
	w.file = nil
}

func (w *worker) reader(l *layout) (*layoutReader, error) {
	if r := w.readers[l]; r != nil {
		return r, nil
	}
	if len(w.readers) == mostReaders {
		clear(w.readers)
	}
	r, err := newLayoutReader(w.scan, l)
	if err == nil {
		w.readers[l] = r
	}
	return r, err
}

func (w *worker) Read(push ops.Push) error {
	r, err := w.reader(w.scan.layouts[w.morsel[0].Part])
	if err != nil {
		return err
	}
	if w.morsel, err = r.admit(w.morsel); err != nil {
		return err
	}
	var fetches []fetch
	if len(w.morsel) > 1 && !vfs.IsLocal(w.morsel[0].File) {
		var stop func()
		fetches, stop = w.startFetches()
		defer stop()
	}
	for i, piece := range w.morsel {
		if w.scan.occupied != nil && w.scan.occupied[piece.Part].Load() {
			continue
		}
		if w.file == nil || w.file.name != piece.File {
			w.Close()
			switch {
			case fetches != nil && fetches[i].done != nil:
				<-fetches[i].done
				w.file, err = fetches[i].file, fetches[i].err
			case vfs.IsLocal(piece.File):
				w.file, err = openFile(w.ctx, w.scan.env.FS, piece.File, piece.Size)
			default:
				w.file, err = openAhead(w.ctx, w.scan.env.FS, piece.File, piece.Size)
			}
			if err != nil {
				return err
			}
		}
		if err := w.readStretch(r, piece, push); err != nil {
			return err
		}
	}
	return nil
}

// A fetch is a file on its way into memory.
type fetch struct {
	done chan struct{} // nil if the file is not fetched
	file *file
	err  error
}

// startFetches fetches all the small files of the morsel at once, so that their round trips overlap.
func (w *worker) startFetches() (fetches []fetch, stop func()) {
	ctx, cancel := context.WithCancel(w.ctx)
	var running sync.WaitGroup
	fetches = make([]fetch, len(w.morsel))
	for i, piece := range w.morsel {
		if piece.count != nil || piece.Size > largestFetch {
			continue
		}
		f := &fetches[i]
		f.done = make(chan struct{})
		running.Go(func() {
			defer close(f.done)
			defer fault.Recover(&f.err)
			f.file, f.err = fetchFile(ctx, w.scan.env.FS, piece.File, piece.Size)
		})
	}
	return fetches, func() {
		cancel()
		running.Wait()
		w.Close() // a fetched file has the cancelled context
	}
}

func (w *worker) readStretch(r *layoutReader, piece stretch, push ops.Push) error {
	if piece.End == piece.Size {
		piece.End = w.file.size // a file that is open for writing may be longer than it was listed
	}
	if piece.Start >= piece.End {
		return nil
	}
	if piece.Start == 0 {
		if err := r.checkInferred(w.file, w.scan.report.warn); err != nil {
			return w.file.explain(err)
		}
	}
	if w.file.ahead != nil {
		w.file.ahead.expectPiece(piece.Start, piece.End)
	}
	err := r.read(w.file, piece.Piece, push)
	tally := formats.Tally{Records: r.emitted}
	if tallier, ok := r.reader.(formats.Tallier); ok {
		tally = tallier.Tally()
	}
	w.scan.bytes.Add(w.file.bytes.Swap(0))
	w.scan.records.Add(tally.Records)
	if meter := w.scan.env.Meter; meter != nil {
		meter.Bytes.Add(piece.End - piece.Start)
		meter.Records.Add(tally.Records)
	}
	if piece.count != nil {
		piece.count.records, piece.count.known = tally.Records, err == nil
	}
	if tally.Nulled > 0 {
		w.scan.report.addNulled(piece, tally, r.storage)
	}
	return err
}
