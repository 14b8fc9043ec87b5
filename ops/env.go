package ops

import (
	"hq/ops/spill"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/mem"
)

// Env is what an operator may use of its query.
type Env struct {
	Call      *udf.Env
	Workers   int
	BatchRows int
	Budget    *mem.Budget  // the operator's own
	Store     *spill.Store // likewise
	// Proceed, unless nil, comes from Proceeder. An operator calls it while it works long without pushing a batch.
	Proceed func() error
	Starved bool // spill as if the budget refused everything
}

// Parallel runs task(0) to task(n-1) on the query's workers, and returns the first error.
func (e *Env) Parallel(n int, task func(i int) error) error { return Parallel(e.Workers, n, task) }

// floor is what a worker may hold whatever others do, so that it never spills in crumbs.
func (e *Env) floor() int64 { return e.Budget.Limit() / int64(32*e.Workers) }

// mayHold makes a reservation size bytes, and reports false if its owner must spill instead.
func (e *Env) mayHold(r *mem.Reservation, size int64) bool {
	return !e.Starved && (r.TryResize(size) || size <= e.floor())
}

// mayCollect is mayHold for rows that are kept until their input ends, which leave room for others.
func (e *Env) mayCollect(r *mem.Reservation, size int64) bool {
	return !e.Starved && size*int64(e.Workers) < vector.MaxBytes && (r.TryResize(size) && !e.Budget.Crowded() || size <= e.floor())
}

// inBatches calls f for each stretch of rows that makes a batch.
func (e *Env) inBatches(rows []uint32, f func(rows []uint32) error) error {
	for len(rows) > 0 {
		n := min(len(rows), e.BatchRows)
		if err := f(rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// morselBatches is how many batches make a morsel of rows that are in memory.
const morselBatches = 16

// gathered returns a source whose morsels are the given rows of b.
func (e *Env) gathered(b *vector.Batch, morsels [][]uint32) Source {
	return Morsels(len(morsels), func() ReadMorsel {
		out := vector.NewBatch(b.Types())
		return func(morsel int, push Push) error { return e.pushRows(b, morsels[morsel], out, push) }
	})
}

// pushRows pushes the given rows of b, by way of out.
func (e *Env) pushRows(b *vector.Batch, rows []uint32, out *vector.Batch, push Push) error {
	return e.inBatches(rows, func(rows []uint32) error {
		out.Gather(b, rows)
		return push(out)
	})
}
