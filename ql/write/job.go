package write

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ops/spill"
	"hq/ql/catalog"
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
	scans   []*plan.Scan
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
			j.scans = append(j.scans, scan)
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
	if err := j.checkApart(); err != nil {
		j.Abort()
		return nil, err
	}
	return j, nil
}

func newJob(ctx context.Context, env Env) *Job {
	env.Threads = max(1, env.Threads)
	j := &Job{ctx: ctx, env: &env, lease: &lease{env: &env}, budget: env.Memory.Child(0)}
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

// Commit publishes what the sinks were given. No change takes effect until all are ready; see concludeInTurn.
func (j *Job) Commit(ctx context.Context) error {
	defer j.Abort()
	publications, err := j.publications(ctx)
	if err != nil {
		return err
	}
	var txs []*Txn
	for _, p := range publications {
		if p.tx, err = lockWith(ctx, j.env, j.lease, p.target.subject, p.target.spec.Table); err != nil {
			return err
		}
		defer p.tx.Close(ctx)
		txs = append(txs, p.tx)
	}
	for i, p := range publications {
		if err := p.prepare(ctx); err != nil {
			return rollBack(ctx, err, txs[:i+1]...)
		}
		p.tx.takesInput = len(p.tx.record.Removed) > 0 && (p.readsTarget || j.readsNear(p.planned.Location))
	}
	return concludeInTurn(ctx, txs)
}

// publications completes the staged files, and returns what there is for each table or directory, in the order of locking.
func (j *Job) publications(ctx context.Context) (all []*publication, _ error) {
	deliveries := map[subject]map[string]*delivery{}
	for _, t := range j.targets {
		if deliveries[t.subject] == nil {
			deliveries[t.subject] = map[string]*delivery{}
			all = append(all, &publication{target: t, planned: t.table, readsTarget: j.reads(t.table)})
		}
		if err := t.finish(ctx); err != nil {
			return nil, err
		}
		if err := t.deliveries(ctx, deliveries[t.subject]); err != nil {
			return nil, err
		}
	}
	for _, p := range all {
		byName := deliveries[p.target.subject]
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			p.deliveries = append(p.deliveries, byName[name])
		}
	}
	slices.SortFunc(all, func(a, b *publication) int { return lockOrder(a.target.subject, b.target.subject) })
	return slices.DeleteFunc(all, func(p *publication) bool { return len(p.deliveries) == 0 && !p.target.spec.Create }), nil
}

func (j *Job) reads(t *catalog.Table) bool {
	return slices.ContainsFunc(j.scans, func(scan *plan.Scan) bool { return scan.Database == t.Database && scan.Table == t.Name })
}

// readsNear reports whether the statement reads within a directory, or one that holds it.
func (j *Job) readsNear(dir string) bool {
	near := func(part inputformat.Part) bool {
		return vfs.Contains(dir, part.Location) || vfs.Contains(part.Location, dir)
	}
	return slices.ContainsFunc(j.scans, func(scan *plan.Scan) bool { return slices.ContainsFunc(scan.Spec.Parts, near) })
}

// checkApart refuses to overwrite a directory together with one within it, whose new files would go with the old.
func (j *Job) checkApart() error {
	for _, outer := range j.targets {
		for _, inner := range j.targets {
			if dir := outer.table.Location; outer.spec.Directory != nil && dir != inner.table.Location && vfs.Contains(dir, inner.table.Location) {
				return refusal(dir, "holds "+inner.table.Location+", which the statement also writes")
			}
		}
	}
	return nil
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
