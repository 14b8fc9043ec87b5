package ops

import (
	"context"
	"time"

	"hq/vector"
)

// A morsel may be long, as a gzip file or a large row group is. The worker that reads the last rows of
// a source relays batches to those that have nothing left to claim. No row follows its morsel, so each
// stretch that it cuts off takes a new number, and the order of the rows is kept.

// relayedTime is how long the operators must take over a batch for a copy of it to be worth making.
const relayedTime = 60 * time.Microsecond

// A standby is a worker that waits for a batch.
type standby struct {
	batch  *vector.Batch
	morsel chan int
}

// relays reports whether the worker may cut its morsel. A small one stays whole.
func (w *worker) relays() bool {
	return w.rows > orderedRows && w.relayFrom.Load() <= int64(w.morsel)
}

// pushOrRelay hands b to a worker on standby if that pays, and otherwise takes it through the operators.
func (w *worker) pushOrRelay(b *vector.Batch) error {
	if w.took > relayedTime {
		select {
		case other := <-w.standbys:
			return w.relay(other, b)
		default:
		}
	}
	start := time.Now()
	err := w.push(b)
	w.took = time.Since(start)
	return err
}

// relay ends the worker's morsel, gives the next, of just b, to another, and goes on in the one after that.
func (w *worker) relay(other *standby, b *vector.Batch) error {
	if other.batch == nil {
		other.batch = vector.NewBatch(b.Types())
	}
	other.batch.Reset()
	other.batch.AppendRange(b, 0, b.N)
	if err := w.finish(nil); err != nil {
		w.cancel(err) // the morsel is finished, so the error cannot wait for its turn
		return err
	}
	w.morsel, w.morsels = w.morsels+1, w.morsels+2
	select {
	case other.morsel <- w.morsel - 1:
		return nil
	case <-w.ctx.Done():
		return context.Cause(w.ctx)
	}
}

// standBy takes relayed batches until every morsel has been read.
func (w *worker) standBy() error {
	self := &standby{morsel: make(chan int)}
	for {
		w.standbys <- self
		select {
		case w.morsel = <-self.morsel:
		case <-w.allRead:
			return nil
		case <-w.ctx.Done():
			return nil
		}
		w.rows = 0
		w.startNext()
		if err := w.finish(w.enter(self.batch)); err != nil {
			return err
		}
	}
}
