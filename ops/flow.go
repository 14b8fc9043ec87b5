package ops

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hq/internal/fault"
	"hq/vector"
)

// A Flow runs pipelines into one sink, one after another: the branches of a union, or a join and then
// its unmatched rows. The rows of each pipeline are ordered after those of the one before.
// Workers are goroutines, so Go's scheduler shares the cores between queries, and a worker that waits
// for a file or a client holds none.
type Flow struct {
	ctx     context.Context
	sink    Sink
	locals  []LocalSink // by worker, made on first use
	morsels int         // claimed so far
	gate    *gate       // nil if the sink takes any order
}

// NewFlow returns a flow of at most the given number of workers.
func NewFlow(ctx context.Context, sink Sink, workers int) *Flow {
	f := &Flow{ctx: ctx, sink: sink, locals: make([]LocalSink, workers)}
	if order := sink.Order(); order != AnyOrder {
		f.gate = newGate(order)
	}
	return f
}

// Run pushes every row of source through the operators into the sink. After an error the flow is of no more use.
func (f *Flow) Run(source Source, operators []Operator) error {
	if op, ok := f.sink.(Operator); ok {
		operators = append(slices.Clip(operators), op)
	}
	r := &run{Flow: f, source: source, operators: operators, standbys: make(chan *standby, len(f.locals)), allRead: make(chan struct{})}
	r.relayFrom.Store(math.MaxInt64)
	r.ctx, r.cancel = context.WithCancelCause(f.ctx)
	defer r.cancel(nil)
	r.proceed = Proceeder(r.ctx)
	if f.gate != nil {
		defer context.AfterFunc(r.ctx, f.gate.wake)()
	}
	r.work(0)
	r.others.Wait()
	return context.Cause(r.ctx)
}

// Close flushes each worker's part of the sink, in parallel.
func (f *Flow) Close() error {
	locals := slices.DeleteFunc(f.locals, func(local LocalSink) bool { return local == nil })
	return Parallel(len(locals), len(locals), func(i int) error { return locals[i].Flush() })
}

// deliver pushes a batch into a worker's part of the sink.
func (f *Flow) deliver(worker, morsel int, b *vector.Batch) (err error) {
	if f.locals[worker] == nil {
		if f.locals[worker], err = f.sink.NewLocal(f.ctx); err != nil {
			return err
		}
	}
	return f.locals[worker].Push(morsel, b)
}

// A run is one pipeline of a flow. Its first error cancels it.
type run struct {
	*Flow
	ctx       context.Context
	cancel    context.CancelCauseFunc
	proceed   func() error
	source    Source
	operators []Operator
	others    sync.WaitGroup

	claiming sync.Mutex
	drained  bool
	reading  int // how many workers have a morsel of the source
	yielded  int // the last morsel that has ended and had rows

	relayFrom atomic.Int64 // yielded, once a single morsel is still being read
	standbys  chan *standby
	allRead   chan struct{}
}

func (r *run) work(id int) {
	w := &worker{run: r, id: id}
	if err := w.loop(); err != nil {
		r.cancel(err)
	}
}

// A worker reads morsels until there are none.
type worker struct {
	*run
	id     int
	morsel int
	push   Push // into the first operator, once a batch has come

	hasNext bool          // it has started the next worker
	rows    int           // since it claimed a morsel
	took    time.Duration // over a batch, lately
}

func (w *worker) loop() (err error) {
	defer fault.Recover(&err)
	reader, err := w.source.NewReader(w.ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	enter := w.enter
	for held := false; ; held = true {
		if err := w.proceed(); err != nil {
			return err
		}
		claimed, err := w.claim(reader, held)
		if !claimed {
			return w.standBy()
		}
		if err == nil {
			w.startNext()
			err = reader.Read(enter)
		}
		if err = w.finish(err); err != nil {
			return err
		}
	}
}

// startNext starts the next worker once this one has work, so a small input starts few.
func (w *worker) startNext() {
	if !w.hasNext && w.id+1 < len(w.locals) {
		w.hasNext = true
		w.others.Go(func() { w.work(w.id + 1) })
	}
}

// finish ends the worker's morsel, perhaps with a failure.
func (w *worker) finish(failure error) error {
	if w.gate == nil || w.ctx.Err() != nil {
		return failure
	}
	return w.gate.finish(w, failure)
}

// claim gives up the worker's morsel, if it held one, and takes the next. A failure counts as a morsel,
// so that it keeps its place in the order.
func (w *worker) claim(reader Reader, held bool) (claimed bool, err error) {
	w.claiming.Lock()
	defer w.claiming.Unlock()
	if held {
		w.reading--
	}
	if w.rows > 0 {
		w.yielded = max(w.yielded, w.morsel)
	}
	draining := !w.drained
	if draining {
		claimed, err = reader.Claim()
		w.drained = !claimed || err != nil
	}
	if claimed || err != nil {
		w.morsel, w.rows = w.morsels, 0
		w.morsels++
		w.reading++
		return true, err
	}
	switch {
	case w.reading == 1:
		w.relayFrom.Store(int64(w.yielded))
	case w.reading == 0 && (held || draining):
		close(w.allRead)
	}
	return false, nil
}

// enter takes a batch from the source.
func (w *worker) enter(b *vector.Batch) error {
	if err := w.proceed(); err != nil {
		return err
	}
	if w.push == nil {
		var err error
		if w.push, err = startAll(w.withPacers(), w.leave); err != nil {
			return err
		}
	}
	if w.rows += b.N; w.relays() {
		return w.pushOrRelay(b)
	}
	return w.push(b)
}

// startAll returns the push into the first of a line of operators.
func startAll(operators []Operator, push Push) (_ Push, err error) {
	for _, op := range slices.Backward(operators) {
		if push, err = op.Start(push); err != nil {
			return nil, err
		}
	}
	return push, nil
}

// leave takes a batch from the last operator.
func (w *worker) leave(b *vector.Batch) error {
	if err := w.proceed(); err != nil {
		return err
	}
	if w.gate != nil {
		return w.gate.push(w, b)
	}
	return w.deliver(w.id, w.morsel, b)
}
