package ops

import (
	"context"

	"hq/ops/order"
	"hq/ops/window"
	"hq/vector"
	"hq/vector/mem"
)

// windowBytesPerRow is what computing a row needs beyond the row: its partition, peers and frame, and lists of rows.
const windowBytesPerRow = 3*8 + 4*4

const windowMemory = "a partition of a window"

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
	rows      []uint32
}

func (r *windowReader) Read(push Push) error {
	err := r.Reader.Read(func(b *vector.Batch) error {
		if r.held == nil {
			r.held = vector.NewBatch(b.Types())
		}
		start := r.lastPartition(b)
		if start >= 0 && r.held.N+start >= r.env.BatchRows {
			r.held.AppendRange(b, 0, start)
			if err := r.compute(push); err != nil {
				return err
			}
		} else {
			start = 0
		}
		r.held.AppendRange(b, start, b.N)
		return r.memory.Insist(r.held.Size()+windowBytesPerRow*int64(r.held.N), windowMemory)
	})
	if err != nil || r.held == nil || r.held.N == 0 {
		return err
	}
	return r.compute(push)
}

// lastPartition returns the row of b at which its last partition starts, or -1 if that started before b.
func (r *windowReader) lastPartition(b *vector.Batch) int {
	keys, start := r.spec.PartitionBy, b.N-1
	if r.held.N > 0 && order.Compare(keys, r.held, r.held.N-1, b, start) == 0 {
		return -1
	}
	for start > 0 && order.Compare(keys, b, start-1, b, start) == 0 {
		start--
	}
	return start
}

func (r *windowReader) compute(push Push) error {
	defer r.held.Reset()
	results, err := r.computer.Compute(r.held)
	if err != nil {
		return err
	}
	all := &vector.Batch{Cols: append(r.held.Cols[:r.kept:r.kept], results...), N: r.held.N}
	if r.out == nil {
		r.out = vector.NewBatch(all.Types())
	}
	r.rows = vector.Sequence(r.rows, 0, all.N)
	return r.env.pushRows(all, r.rows, r.out, push)
}
