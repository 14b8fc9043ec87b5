// Package mem holds the memory budget, from which whatever grows with the input reserves.
package mem

import (
	"sync/atomic"

	"hq/internal/fault"
)

// A Budget counts reserved bytes against a limit, and against the limits of the budgets above it:
// an operator's under its query's, under the engine's. It is safe for concurrent use.
type Budget struct {
	parent     *Budget
	limit      int64 // zero is none of its own
	used, peak atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Child returns a budget that draws from b, with a limit of its own unless that is zero.
func (b *Budget) Child(limit int64) *Budget { return &Budget{parent: b, limit: limit} }

// Limit returns the tightest limit on b.
func (b *Budget) Limit() int64 {
	limit := b.limit
	for p := b.parent; p != nil; p = p.parent {
		if limit == 0 || p.limit != 0 && p.limit < limit {
			limit = p.limit
		}
	}
	return limit
}

// Crowded reports whether over half of a limit is in use. What can just as well lie on disk then goes
// there, to leave room for what cannot.
func (b *Budget) Crowded() bool {
	return b != nil && (b.limit > 0 && b.used.Load() > b.limit/2 || b.parent.Crowded())
}

// Peak returns the most bytes that were ever reserved at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Close gives back all that is still reserved. Nothing may use b or its children afterwards.
func (b *Budget) Close() { b.add(-b.used.Load()) }

// add changes the bytes in use by n, unless that passes a limit.
func (b *Budget) add(n int64) bool {
	if b == nil {
		return true
	}
	used := b.used.Add(n)
	if n > 0 && b.limit > 0 && used > b.limit || !b.parent.add(n) {
		b.used.Add(-n)
		return false
	}
	for peak := b.peak.Load(); used > peak && !b.peak.CompareAndSwap(peak, used); {
		peak = b.peak.Load()
	}
	return true
}

// step is the unit in which a Reservation draws, so that workers rarely touch the shared counters.
const step = 64 << 10

// A Reservation is one owner's share of a budget. It is not safe for concurrent use.
type Reservation struct {
	budget *Budget
	held   int64
}

// Reserve returns an empty reservation on b.
func (b *Budget) Reserve() *Reservation { return &Reservation{budget: b} }

// TryResize makes the reservation size bytes. It reports false, and changes nothing, if the budget
// refuses: the owner then spills, or gives up.
func (r *Reservation) TryResize(size int64) bool {
	size = (size + step - 1) / step * step
	if size != r.held && !r.budget.add(size-r.held) {
		return false
	}
	r.held = size
	return true
}

// TryShare is TryResize for an owner that can do without, and so takes at most a thirty-second of the limit.
func (r *Reservation) TryShare(size int64) bool {
	return r.TryResize(size) && size <= r.budget.Limit()/32
}

// Insist is TryResize for an owner that cannot spill, and so goes on while others hold the budget.
// It fails only if size alone is over the limit, and then says that what did not fit.
func (r *Reservation) Insist(size int64, what string) error {
	if r.TryResize(size) || size <= r.budget.Limit() {
		return nil
	}
	return fault.Errorf(fault.Environment, "%s needs more memory than hq.memory.limit allows (%d MB)", what, r.budget.Limit()>>20)
}

// Release gives everything back.
func (r *Reservation) Release() { r.TryResize(0) }
