package write

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"hq/internal/conf"
	"hq/ops"
	"hq/ops/spill"
	"hq/ql/plan"
	"hq/vector/mem"
)

const (
	// maxStreams is how many outputs have files open while rows arrive. maxBucketStreams is the same
	// for buckets, whose files cannot be ended early to free memory.
	maxStreams       = 64
	maxBucketStreams = 4
	// maxWriterBytes is what the open files of a job may hold in memory, and maxPageBytes what its
	// waiting rows may. Both are far below a usual budget, so that memory is level as data grows.
	maxWriterBytes = 512 << 20
	maxPageBytes   = 64 << 20
	maxBufferBytes = 32 << 20 // of one worker
)

// A Job is the writing of one statement: its sinks stage files, and Commit publishes them.
// Its methods belong to one goroutine; its sinks are for the statement's workers.
type Job struct {
	ctx     context.Context // outlives the pipelines, as open files must
	env     *Env
	lease   *lease
	targets []*target
	scanned map[string]bool // the full names of the tables that the statement reads
	ended   bool

	budget      *mem.Budget
	pages       *spill.Store
	batchRows   int
	finishers   int
	memoryLimit int64 // for open files
	bufferLimit int64

	mu                     sync.Mutex
	memory                 *mem.Reservation
	charged                int64
	streams, bucketStreams int
	retired                int
}

// Begin prepares to write the targets of a plan, whose roots are all Write nodes.
// The caller must call Abort, which does nothing after Commit.
func Begin(ctx context.Context, env Env, p *plan.Plan) (*Job, error) {
	env.sweep(ctx)
	j := newJob(ctx, env)
	plan.Walk(p.Roots, func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok {
			j.scanned[scan.Database+"."+scan.Table] = true
		}
	})
	for _, root := range p.Roots {
		t, err := newTarget(ctx, j, root.Op.(*plan.Write))
		if err != nil {
			j.Abort()
			return nil, err
		}
		j.targets = append(j.targets, t)
	}
	return j, nil
}

func newJob(ctx context.Context, env Env) *Job {
	env.Threads = max(1, env.Threads)
	j := &Job{ctx: ctx, env: &env, lease: &lease{env: &env}, scanned: map[string]bool{}, budget: env.Memory.Child(0)}
	limit, settings := cmp.Or(j.budget.Limit(), 1<<40), env.Call.Settings
	j.memory, j.batchRows = j.budget.Reserve(), conf.BatchRows.Get(settings)
	j.pages = spill.NewStore(conf.ScratchDir.Get(settings), j.budget.Child(min(maxPageBytes, limit/8)))
	j.memoryLimit, j.bufferLimit = min(maxWriterBytes, limit/2), min(maxBufferBytes, limit/8/int64(env.Threads))
	j.finishers = min(env.Threads, maxStreams)
	return j
}

// Sinks returns a sink for each root of the plan.
func (j *Job) Sinks() []ops.Sink {
	sinks := make([]ops.Sink, len(j.targets))
	for i, t := range j.targets {
		sinks[i] = t
	}
	return sinks
}

// Commit publishes what the sinks were given. All the changes to one table take effect together;
// different tables are committed one after another, once all their files are complete.
func (j *Job) Commit(ctx context.Context) error {
	defer j.Abort()
	for _, t := range j.targets {
		if err := t.finish(ctx); err != nil {
			return err
		}
	}
	done := map[subject]bool{}
	for _, t := range j.targets {
		if !done[t.subject] {
			done[t.subject] = true
			if err := j.commit(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// commit publishes the files of first, and of the other targets in the same table.
func (j *Job) commit(ctx context.Context, first *target) error {
	byName := map[string]*delivery{}
	for _, t := range j.targets {
		if t.subject == first.subject {
			if err := t.deliveries(ctx, byName); err != nil {
				return err
			}
		}
	}
	if len(byName) == 0 && !first.spec.Create {
		return nil
	}
	tx, err := lockWith(ctx, j.env, j.lease, first.subject, first.spec.Table)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	p := publication{tx: tx, planned: first.table, readsTarget: j.scanned[first.table.FullName()]}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p.deliveries = append(p.deliveries, byName[name])
	}
	return p.run(ctx)
}

// Abort discards whatever has not been committed. No sink may be in use.
func (j *Job) Abort() {
	if j.ended {
		return
	}
	j.ended = true
	for _, t := range j.targets {
		t.abort()
	}
	j.pages.Close()
	j.budget.Close()
	j.lease.finish(context.WithoutCancel(j.ctx))
}

// admitStream reports whether a new output may have files open while rows arrive.
func (j *Job) admitStream(bucket bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.streams >= maxStreams || j.retired > 0 || bucket && j.bucketStreams >= maxBucketStreams {
		return false
	}
	if j.streams++; bucket {
		j.bucketStreams++
	}
	return true
}

// retireStream reports whether an output may stop streaming. The last one goes on.
func (j *Job) retireStream() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.streams == 1 {
		return false
	}
	j.streams--
	j.retired++
	return true
}

// hasSpareWorkers reports whether there are too few outputs to keep the workers apart.
func (j *Job) hasSpareWorkers() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.streams < 2*j.env.Threads
}

// charge changes the memory that open files hold, and reports whether that is now too much.
func (j *Job) charge(bytes int64) (crowded bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.charged += bytes
	return !j.memory.TryResize(j.charged) || j.charged > j.memoryLimit
}

// holdsItsShare reports whether ending a file that holds the given memory is worth a further file.
func (j *Job) holdsItsShare(bytes int64) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return bytes >= max(2<<20, j.charged/int64(j.streams+j.env.Threads))
}
