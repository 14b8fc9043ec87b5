package inputformat

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"sync"

	"hq/internal/fault"
	"hq/internal/vfs"
)

const (
	// aheadBytes is about how much of a remote file one worker holds or has on its way.
	aheadBytes = 16 << 20
	// A request is for at most largestRequest. It is smaller when many columns share aheadBytes.
	largestRequest, smallRequest = 2 << 20, 128 << 10
	// largestGap is how much is read and thrown away to save a request.
	largestGap = 128 << 10
	// overrun is read beyond a piece of a file, in the hope of holding the rest of its last record.
	overrun = 64 << 10
)

// A readAhead reads the expected stretches of a remote file in requests that are large, run in
// parallel, and keep ahead of the decoder. Any other read goes straight to the file.
type readAhead struct {
	source  vfs.File
	running sync.WaitGroup

	mu       sync.Mutex
	expected []extent   // since the last read
	entries  []int64    // a read at one of these starts the requests
	requests []*request // in order, and not overlapping
	depth    int        // how many requests of a stretch are made before they are needed
}

type extent struct{ start, end int64 }

// A request fetches part of a long stretch, or several short ones.
type request struct {
	extent
	follows bool // the one before it, which is not needed once this one is
	dropped bool

	done chan struct{} // nil until it is made
	data []byte
	err  error
}

var requestBuffers = sync.Pool{New: func() any { return new([largestRequest]byte) }}

func (a *readAhead) expect(offset, size int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if 0 <= offset && offset < a.source.Size() && size > 0 {
		a.expected = append(a.expected, extent{offset, offset + min(size, a.source.Size()-offset)})
	}
}

// expectPiece is for a reader of records, which may start a byte early to see where a line ends.
func (a *readAhead) expectPiece(start, end int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expected = append(a.expected[:0], extent{max(start-1, 0), min(end+overrun, a.source.Size())})
	a.plan()
	a.entries = append(a.entries, start)
}

// plan replaces the requests with those of what is expected.
func (a *readAhead) plan() {
	for _, r := range a.requests {
		r.drop()
	}
	a.requests, a.entries = nil, a.entries[:0]
	slices.SortFunc(a.expected, func(x, y extent) int { return cmp.Compare(x.start, y.start) })
	share := aheadBytes / int64(len(a.expected))
	size := min(max(share/2, smallRequest), largestRequest)
	a.depth = int(max(share/size-1, 1))
	last, alone := new(request), false // alone: last is not part of a longer stretch
	for _, e := range a.expected {
		a.entries = append(a.entries, e.start)
		if alone && e.start-last.end <= largestGap && e.end-last.start <= largestRequest {
			last.end = max(last.end, e.end)
			continue
		}
		for start, follows := max(e.start, last.end), false; start < e.end; start, follows = last.end, true {
			last, alone = &request{extent: extent{start, min(start+size, e.end)}, follows: follows}, !follows
			a.requests = append(a.requests, last)
		}
	}
	a.expected = a.expected[:0]
}

func (a *readAhead) start(r *request) {
	if r.done != nil || r.dropped {
		return
	}
	if size := r.end - r.start; size > largestRequest/4 {
		r.data = requestBuffers.Get().(*[largestRequest]byte)[:size]
	} else {
		r.data = make([]byte, size)
	}
	r.done = make(chan struct{})
	data := r.data
	a.running.Go(func() {
		defer close(r.done)
		defer fault.Recover(&r.err)
		r.err = readFull(a.source, data, r.start)
	})
}

func readFull(source io.ReaderAt, p []byte, offset int64) error {
	n, err := source.ReadAt(p, offset)
	if n == len(p) {
		return nil
	}
	return cmp.Or(err, io.EOF)
}

func (r *request) drop() {
	select {
	case <-r.done:
		if cap(r.data) == largestRequest {
			requestBuffers.Put((*[largestRequest]byte)(r.data[:largestRequest]))
		}
	default: // its buffer is still being filled
	}
	r.data, r.dropped = nil, true
}

// ReadAt implements io.ReaderAt.
func (a *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.expected) > 0 {
		a.plan()
	}
	if slices.Contains(a.entries, offset) {
		a.entries = a.entries[:0]
		for _, r := range a.requests {
			if !r.follows {
				a.start(r)
			}
		}
	}
	return vfs.ReadWithin(p, offset, a.source.Size(), func(p []byte) error {
		for at := offset; len(p) > 0; {
			n, err := a.readSome(p, at)
			if err != nil {
				return err
			}
			p, at = p[n:], at+int64(n)
		}
		return nil
	})
}

// readSome reads as far as the end of the request that holds offset, or all of p if none does.
func (a *readAhead) readSome(p []byte, offset int64) (int, error) {
	i := sort.Search(len(a.requests), func(i int) bool { return a.requests[i].end > offset })
	if len(a.entries) > 0 || i == len(a.requests) || a.requests[i].start > offset || a.requests[i].dropped {
		return len(p), readFull(a.source, p, offset)
	}
	r := a.requests[i]
	for j := i; j > 0 && a.requests[j].follows && !a.requests[j-1].dropped; j-- {
		a.requests[j-1].drop()
	}
	a.start(r)
	for _, next := range a.requests[i+1 : min(i+1+a.depth, len(a.requests))] {
		if !next.follows {
			break
		}
		a.start(next)
	}
	if <-r.done; r.err != nil {
		return 0, r.err
	}
	return copy(p, r.data[offset-r.start:]), nil
}

// Close waits for the requests, so cancel the file's context first.
func (a *readAhead) Close() error {
	a.running.Wait()
	for _, r := range a.requests {
		r.drop()
	}
	return a.source.Close()
}
