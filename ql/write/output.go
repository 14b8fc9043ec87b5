package write

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"hq/formats"
	"hq/ops/spill"
	"hq/ql/catalog"
	"hq/vector"
)

const (
	// fileBytes is the size at which a file is ended, unless it is a bucket's.
	fileBytes = 256 << 20
	// cellsPerWriter is how many values an output takes before each further worker may open a file
	// of its own there. So a small output is one file, and a large one is written by all cores.
	cellsPerWriter = 4 << 20
)

// An output is the rows of one partition, or of one bucket of it. While it streams, workers write
// its files directly. Otherwise its rows wait as pages until the input ends.
type output struct {
	part   *partition
	bucket int // negative if the table has no buckets

	mu        sync.Mutex
	freed     sync.Cond
	streaming bool
	idle      []*file // open, and in no worker's hands
	open      int
	cells     int
	files     []*file // in order of creation
	pages     []spill.Page
}

// A file is one staged file. It belongs to the worker that has taken it from its output.
type file struct {
	loc, extension string
	bucket         int
	rows           int64
	stats          []catalog.ColumnStats // once closed

	raw      io.WriteCloser // nil once closed
	buffer   *bufio.Writer
	writer   formats.Writer
	tallies  []tally
	written  int64
	buffered int64 // as last charged to the job
}

func (f *file) Write(p []byte) (int, error) {
	f.written += int64(len(p))
	return f.raw.Write(p)
}

var fileBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// start makes the file.
func (f *file) start(ctx context.Context, t *target, l *layout) (err error) {
	if f.raw, err = t.job.env.Warehouse.FS.Create(ctx, f.loc); err != nil {
		return err
	}
	f.buffer = fileBuffers.Get().(*bufio.Writer)
	f.buffer.Reset(f)
	if t.gathersStats {
		f.tallies = make([]tally, len(l.options.Storage.Columns))
	}
	f.writer, err = l.format.NewWriter(f.buffer, l.options)
	return err
}

func (f *file) add(b *vector.Batch) error {
	f.rows += int64(b.N)
	for c := range f.tallies {
		f.tallies[c].add(b.Cols[c])
	}
	return f.writer.Write(b)
}

func (f *file) close(t *target) error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	err := errors.Join(f.buffer.Flush(), f.raw.Close())
	for c := range f.tallies {
		f.stats = append(f.stats, f.tallies[c].stats(t.columns[c]))
	}
	fileBuffers.Put(f.buffer)
	t.job.charge(-f.buffered)
	f.raw, f.buffer, f.writer, f.tallies, f.buffered = nil, nil, nil, nil, 0
	return err
}

// newFile names the output's next file. The caller holds o.mu, or is alone.
func (o *output) newFile(t *target) *file {
	f := &file{loc: t.nextFile(), extension: o.part.layout.extension, bucket: o.bucket}
	o.files, o.open = append(o.files, f), o.open+1
	return f
}

// take returns a file for the worker to write to, or nil if the output does not stream.
// If every file is in use and wait is false, it reports busy instead of waiting.
func (o *output) take(t *target, cells int, wait bool) (f *file, busy bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.streaming {
		switch {
		case len(o.idle) > 0:
			f, o.idle = o.idle[len(o.idle)-1], o.idle[:len(o.idle)-1]
		case o.open == 0 || wait && o.bucket < 0 && o.cells >= o.open*cellsPerWriter && t.job.hasSpareWorkers():
			f = o.newFile(t)
		case wait:
			o.freed.Wait()
			continue
		default:
			return nil, true
		}
		o.cells += cells
		return f, false
	}
	return nil, false
}

// giveBack returns a file to its output, and first ends it if it is full or memory is short.
// After a failure the file is of no more use, and is left for Abort to close.
func (o *output) giveBack(t *target, f *file, failure error) error {
	full, evicted := false, false
	if failure == nil {
		held := f.writer.Buffered()
		crowded := t.job.charge(held - f.buffered)
		f.buffered = held
		full = o.bucket < 0 && f.written >= fileBytes
		evicted = o.bucket < 0 && !full && crowded && t.job.holdsItsShare(held)
	}
	if full || evicted {
		failure = f.close(t)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.freed.Broadcast()
	if failure == nil && !full && !evicted {
		o.idle = append(o.idle, f)
		return nil
	}
	// An output that memory cannot carry waits for its turn at the end, and so gets few files.
	if o.open--; evicted && o.open == 0 && o.streaming && t.job.retireStream() {
		o.streaming = false
	}
	return failure
}

func (o *output) park(page spill.Page) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pages = append(o.pages, page)
}

// writePages writes the rows that have waited, in batches of full size.
func (o *output) writePages(ctx context.Context, t *target, cursor *spill.Cursor, whole *vector.Batch) error {
	var f *file
	flush := func() error {
		if f == nil {
			f = o.newFile(t)
			if err := f.start(ctx, t, o.part.layout); err != nil {
				return err
			}
		}
		err := errors.Join(f.add(whole), context.Cause(ctx))
		whole.Reset()
		if err == nil && o.bucket < 0 && (f.written >= fileBytes || f.writer.Buffered() > t.job.memoryLimit/int64(t.job.finishers)) {
			err, f = f.close(t), nil
		}
		return err
	}
	for _, page := range o.pages {
		b, err := cursor.Get(page)
		if err == nil && whole.N > 0 && whole.N+b.N > t.job.batchRows {
			err = flush()
		}
		if err != nil {
			return err
		}
		whole.AppendRange(b, 0, b.N)
	}
	o.pages = nil
	if err := flush(); err != nil || f == nil {
		return err
	}
	return f.close(t)
}
