package inputformat

import (
	"context"
	"sync"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// A listedFile is a file that counts, and is not empty.
type listedFile struct {
	part     int
	location string
	size     int64
	given    *Piece // the one piece of it to read, or nil
	modified int64  // in nanoseconds, if known
}

// A listing lists the parts of a scan in parallel, a bounded way ahead of its one consumer, and
// gives their files in order. It starts slowly, so that a LIMIT lists little.
type listing struct {
	ctx     context.Context
	cancel  context.CancelFunc
	scan    *Scan
	running sync.WaitGroup

	queue    []*listJob
	started  int // parts
	consumed int // jobs
}

// A listJob lists some parts in a row.
type listJob struct {
	fileFinder
	err  error
	done chan struct{}
}

const (
	// A local directory takes microseconds to list, so a job takes many.
	localJobParts = 32
	// remoteJobs is how many requests may be in flight to a remote file system.
	remoteJobs = 128
)

func newListing(ctx context.Context, scan *Scan) *listing {
	l := &listing{scan: scan}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// next returns the files of the next few parts, which may be none, or reports false at the end.
func (l *listing) next() ([]listedFile, bool, error) {
	l.startJobs()
	if len(l.queue) == 0 {
		return nil, false, nil
	}
	job := l.queue[0]
	if <-job.done; job.err != nil {
		return nil, false, job.err
	}
	l.queue[0], l.queue = nil, l.queue[1:]
	l.consumed++
	for _, warning := range job.warnings {
		l.scan.report.warn(warning)
	}
	return job.files, true, nil
}

func (l *listing) startJobs() {
	parts := l.scan.spec.Parts
	for l.started < len(parts) {
		size, ahead := 1, remoteJobs
		if vfs.IsLocal(parts[l.started].Location) {
			size, ahead = min(1+l.started/4, localJobParts), 2*max(l.scan.env.Threads, 1)
		}
		if len(l.queue) >= min(ahead, 2+2*l.consumed) {
			return
		}
		from, to := l.started, min(l.started+size, len(parts))
		job := &listJob{fileFinder: fileFinder{ctx: l.ctx, fs: l.scan.env.FS}, done: make(chan struct{})}
		l.queue, l.started = append(l.queue, job), to
		if len(parts) == 1 {
			job.run(l.scan, from, to)
		} else {
			l.running.Go(func() { job.run(l.scan, from, to) })
		}
	}
}

func (j *listJob) run(scan *Scan, from, to int) {
	defer close(j.done)
	defer fault.Recover(&j.err)
	for p := from; p < to && j.err == nil; p++ {
		part := &scan.spec.Parts[p]
		for i, piece := range part.Pieces {
			j.files = append(j.files, listedFile{part: p, location: piece.File, size: piece.Size, given: &part.Pieces[i]})
		}
		if len(part.Pieces) == 0 {
			j.err = j.addPart(p, part.Location, scan.layouts[p])
		}
	}
}

func (l *listing) close() {
	l.cancel()
	l.running.Wait()
}
