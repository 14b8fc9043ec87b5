package ops

import (
	"context"
	"sort"

	"hq/ops/order"
	"hq/ops/window"
	"hq/vector"
	"hq/vector/mem"
)

// windowBytesPerRow is what computing a row needs beyond the row: its partition, peers and frame, and lists of rows.
const windowBytesPerRow = 3*8 + 4*4

// Window returns a source of the first kept columns of sorted, and then the calls of spec.
// No partition may span two morsels of sorted.
func Window(env *Env, spec *window.Spec, kept int, sorted Source) Source {
	return &windowSource{env: env, spec: spec, kept: kept, sorted: sorted}
}

type windowSource struct {
	env    *Env
	spec   *window.Spec
	kept   int
	sorted Source
}

func (s *windowSource) NewReader(ctx context.Context) (Reader, error) {
	computer, err := s.spec.NewComputer(s.env.Call)
	if err != nil {
		return nil, err
	}
	reader, err := s.sorted.NewReader(ctx)
	return &windowReader{windowSource: s, Reader: reader, computer: computer, memory: s.env.Budget.Reserve()}, err
}

// A windowReader collects rows until a partition ends with a batch or more in hand.
type windowReader struct {
	*windowSource
	Reader
	computer *window.Computer
	memory   *mem.Reservation

	held, out *vector.Batch
	long      *longPartition // the current partition, if it did not fit
	rows      []uint32
}

func (r *windowReader) Read(push Push) error {
	err := r.Reader.Read(func(b *vector.Batch) error { return r.add(b, push) })
	switch {
	case err != nil:
		return err
	case r.long != nil:
		return r.computeLong(push)
	}
	return r.compute(push)
}

func (r *windowReader) add(b *vector.Batch, push Push) error {
	if r.held == nil {
		r.held = vector.NewBatch(b.Types())
	}
	from := 0
	if r.long != nil {
		from = sort.Search(b.N, func(row int) bool { return !r.long.Holds(b, row) })
		if err := r.addLong(b, 0, from); err != nil || from == b.N {
			return err
		}
		if err := r.computeLong(push); err != nil {
			return err
		}
	}
	if start := r.lastPartition(b); start >= from && r.held.N+start-from >= r.env.BatchRows && !r.continues(b) {
		r.held.AppendRange(b, from, start)
		if err := r.compute(push); err != nil {
			return err
		}
		from = start
	}
	r.held.AppendRange(b, from, b.N)
	if r.size() < vector.MaxBytes/2 && r.env.mayHold(r.memory, 2*r.size()) {
		return nil
	}
	return r.overflow(push)
}

func (r *windowReader) size() int64 { return r.held.Size() + windowBytesPerRow*int64(r.held.N) }

// continues reports whether all of b is in the last partition that is held.
func (r *windowReader) continues(b *vector.Batch) bool {
	return r.held.N > 0 && order.Compare(r.spec.PartitionBy, r.held, r.held.N-1, b, b.N-1) == 0
}

// lastPartition returns the first row of b that is in its last partition.
func (r *windowReader) lastPartition(b *vector.Batch) int {
	return sort.Search(b.N, func(row int) bool { return order.Compare(r.spec.PartitionBy, b, row, b, b.N-1) == 0 })
}

// overflow makes the last partition that is held a long one, and computes those before it.
func (r *windowReader) overflow(push Push) error {
	all, start := r.held, r.lastPartition(r.held)
	r.held = vector.NewBatch(all.Types())
	r.held.AppendRange(all, 0, start)
	if err := r.compute(push); err != nil {
		return err
	}
	return r.addLong(all, start, all.N)
}

func (r *windowReader) compute(push Push) error {
	if r.held == nil || r.held.N == 0 {
		return nil
	}
	defer r.held.Reset()
	results, err := r.computer.Compute(r.held)
	if err != nil {
		return err
	}
	return r.pushResults(results, 0, r.held.N, push)
}

// pushResults pushes n of the rows that are held, from first on, with their results.
func (r *windowReader) pushResults(results []*vector.Vector, first, n int, push Push) error {
	all := &vector.Batch{Cols: append(r.held.Cols[:r.kept:r.kept], results...), N: r.held.N}
	if r.out == nil {
		r.out = vector.NewBatch(all.Types())
	}
	r.rows = vector.Sequence(r.rows, first, n)
	return r.env.pushRows(all, r.rows, r.out, push)
}
