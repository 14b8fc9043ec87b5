package ops

import (
	"context"
	"sync"
	"sync/atomic"

	"hq/vector"
)

const (
	// windowBytes is how much workers that are ahead of their turn may hold back before they wait.
	windowBytes = 32 << 20
	// orderedRows is how many rows OrderedAtFirst keeps in order.
	orderedRows = 1 << 16
)

// A gate puts the batches of several workers in the order of their morsels. The worker that has the
// first unfinished morsel, the head, pushes straight into the sink; the others hold back copies.
// All ordered rows go to the first worker's part of the sink.
type gate struct {
	left int         // rows until the gate opens, or negative; only the head's worker touches it
	open atomic.Bool // order no longer matters

	mu      sync.Mutex
	changed sync.Cond
	head    int
	held    map[int]*heldMorsel
	bytes   int64
	spare   []*vector.Batch
}

type heldMorsel struct {
	batches  []*vector.Batch
	finished bool
}

func newGate(order Order) *gate {
	g := &gate{left: -1, held: map[int]*heldMorsel{}}
	if order == OrderedAtFirst {
		g.left = orderedRows
	}
	g.changed.L = &g.mu
	return g
}

func (g *gate) wake() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.changed.Broadcast()
}

// await waits, with the lock held, for the worker's turn or until ready, and reports whether it has its turn.
func (g *gate) await(w *worker, ready func() bool) (turn bool, err error) {
	for g.head != w.morsel && !g.open.Load() {
		if w.ctx.Err() != nil {
			return false, context.Cause(w.ctx)
		}
		if ready() {
			return false, nil
		}
		g.changed.Wait()
	}
	return true, nil
}

func (g *gate) hasRoom() bool { return g.bytes < windowBytes }

func (g *gate) push(w *worker, b *vector.Batch) error {
	g.mu.Lock()
	turn, err := g.await(w, g.hasRoom)
	g.mu.Unlock()
	if err != nil {
		return err
	}
	if !turn {
		g.hold(w.morsel, b)
		return nil
	}
	if err := g.release(w, w.morsel); err != nil {
		return err
	}
	return g.pass(w, w.morsel, b)
}

// pass delivers a batch whose turn has come.
func (g *gate) pass(w *worker, morsel int, b *vector.Batch) error {
	if g.open.Load() {
		return w.deliver(w.id, morsel, b)
	}
	if err := w.deliver(0, morsel, b); err != nil || g.left < 0 {
		return err
	}
	if g.left = max(0, g.left-b.N); g.left > 0 {
		return nil
	}
	for _, morsel := range g.unlock() {
		if err := g.release(w, morsel); err != nil {
			return err
		}
	}
	return nil
}

// unlock opens the gate. It returns the held morsels whose workers have moved on, which fall to the caller.
func (g *gate) unlock() (orphans []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open.Store(true)
	g.changed.Broadcast()
	for morsel, m := range g.held {
		if m.finished {
			orphans = append(orphans, morsel)
		}
	}
	return orphans
}

func (g *gate) hold(morsel int, b *vector.Batch) {
	var kept *vector.Batch
	g.mu.Lock()
	if last := len(g.spare) - 1; last >= 0 {
		kept, g.spare = g.spare[last], g.spare[:last]
	}
	g.mu.Unlock()
	if kept == nil {
		kept = vector.NewBatch(b.Types())
	}
	kept.Reset()
	kept.AppendRange(b, 0, b.N)

	g.mu.Lock()
	defer g.mu.Unlock()
	m := g.morsel(morsel)
	m.batches = append(m.batches, kept)
	g.bytes += kept.Size()
}

func (g *gate) morsel(morsel int) *heldMorsel {
	if g.held[morsel] == nil {
		g.held[morsel] = &heldMorsel{}
	}
	return g.held[morsel]
}

// release delivers what was held back of a morsel whose turn has come.
func (g *gate) release(w *worker, morsel int) error {
	g.mu.Lock()
	m := g.held[morsel]
	delete(g.held, morsel)
	g.mu.Unlock()
	if m == nil {
		return nil
	}
	for _, b := range m.batches {
		if err := g.pass(w, morsel, b); err != nil {
			return err
		}
		g.mu.Lock()
		g.bytes -= b.Size()
		g.spare = append(g.spare, b)
		g.changed.Broadcast()
		g.mu.Unlock()
	}
	return nil
}

// finish ends a worker's morsel. A morsel that failed waits for its turn, so that an error beyond a
// LIMIT is never seen, and the rows before an error always are.
func (g *gate) finish(w *worker, failure error) error {
	g.mu.Lock()
	turn, err := g.await(w, func() bool { return failure == nil })
	if !turn {
		g.morsel(w.morsel).finished = true
	}
	g.mu.Unlock()
	for morsel := w.morsel; turn && err == nil; morsel++ {
		if err = g.release(w, morsel); failure != nil && err == nil {
			return failure
		}
		turn = err == nil && g.advance()
	}
	return err
}

// advance makes the next morsel the head, and reports whether that has finished and so falls to the caller.
func (g *gate) advance() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open.Load() {
		return false
	}
	g.head++
	g.changed.Broadcast()
	return g.held[g.head] != nil && g.held[g.head].finished
}
