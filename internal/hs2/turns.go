package hs2

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// turnLength is how long a statement runs before it must wait for another turn. Its first costs no wait.
const turnLength = 100 * time.Millisecond

// turns has long statements run a few at a time, so that Go's scheduler, which knows no priorities,
// always has a core near at hand for a short one. Users take turns, and so do the statements of each.
//
// A turn ends by the clock, whatever its statement is doing, so no statement can hold up the others by
// waiting for a lock, a server or its client.
type turns struct {
	mu      sync.Mutex
	free    int
	waiting []*ticket        // in the order in which they came
	served  map[string]int64 // by user, the number of its last turn; empty while nobody waits
	given   int64            // turns so far
}

func newTurns(atOnce int) *turns { return &turns{free: atOnce, served: map[string]int64{}} }

// A ticket is one statement's place. The lock of its turns guards all but until.
type ticket struct {
	user    string
	until   atomic.Pointer[time.Time] // the end of its latest turn; nil before its first
	granted chan struct{}             // not nil while it waits
	ends    *time.Timer               // not nil while it holds one of the free turns
}

// await returns once a statement may run on. All of its workers call it, for each batch.
func (t *turns) await(ctx context.Context, k *ticket) error {
	if k.until.Load() == nil {
		k.until.Store(new(time.Now().Add(turnLength)))
	}
	if time.Until(*k.until.Load()) > 0 {
		return nil
	}
	t.mu.Lock()
	if k.granted == nil && k.ends == nil {
		k.granted = make(chan struct{})
		t.waiting = append(t.waiting, k)
		t.grant()
	}
	granted := k.granted
	t.mu.Unlock()
	if granted == nil {
		return nil
	}
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// grant gives out the free turns, first to the user who has gone longest without one. The caller holds the lock.
func (t *turns) grant() {
	for t.free > 0 && len(t.waiting) > 0 {
		k := slices.MinFunc(t.waiting, func(a, b *ticket) int { return cmp.Compare(t.served[a.user], t.served[b.user]) })
		t.free--
		t.given++
		t.served[k.user] = t.given
		t.dequeue(k)
		k.until.Store(new(time.Now().Add(turnLength)))
		k.ends = time.AfterFunc(turnLength, func() { t.leave(k) })
	}
}

func (t *turns) dequeue(k *ticket) {
	if t.waiting = slices.DeleteFunc(t.waiting, func(other *ticket) bool { return other == k }); len(t.waiting) == 0 {
		clear(t.served)
	}
	close(k.granted)
	k.granted = nil
}

// leave ends the turn of a statement, or gives up its place.
func (t *turns) leave(k *ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if k.granted != nil {
		t.dequeue(k)
	}
	if k.ends != nil {
		k.ends.Stop()
		k.ends = nil
		t.free++
		t.grant()
	}
}

// isWaiting reports whether a statement waits for a turn.
func (t *turns) isWaiting(k *ticket) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return k.granted != nil
}
