package ops

import (
	"context"

	"hq/ops/hashtable"
	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// A sort for a window needs only that the rows of a partition are together and in order. With many rows
// it scatters them by the hash of the partition's keys, and sorts each piece on its own, in cache, with
// numbers in the place of those keys.

// clusteredRows is how many rows a worker collects before it scatters them. With fewer, partitions come
// in order of key, as from Hive's one reducer.
const clusteredRows = 1 << 15

// cluster scatters what the worker holds, and all that comes to it later.
func (l *localSort) cluster() error {
	l.clustered.Store(true)
	l.scatterer = l.clusters.newScatterer(l.env, l.columns, struct{}{})
	l.hasher = hashtable.NewHasher(l.keyColumns(l.view).Types()[:l.together])
	parts := l.parts
	l.parts, l.rows, l.size = nil, 0, 0
	l.memory.Release()
	for _, part := range parts {
		if err := l.scatter(part); err != nil {
			return err
		}
	}
	return nil
}

func (l *localSort) scatter(b *vector.Batch) error {
	hashes := l.hasher.Hash(l.keyColumns(b).Cols[:l.together], b.N)
	if l.sample != nil {
		l.sample.note(hashes)
	}
	return l.scatterer.scatter(b, hashes, 0)
}

// clusteredResult is Result once a worker has scattered.
func (s *Sort) clusteredResult(ctx context.Context) (Source, error) {
	err := s.env.Parallel(len(s.held), func(i int) error {
		l := s.held[i]
		if l.scatterer == nil {
			if err := l.cluster(); err != nil {
				return err
			}
		}
		return l.scatterer.flush()
	})
	return Morsels(partitions, func() ReadMorsel {
		r := &clusterReader{
			Sort: s, ctx: ctx, cursor: s.env.Store.NewCursor(s.columns), memory: s.env.Budget.Reserve(),
			held: vector.NewBatch(s.columns), out: vector.NewBatch(s.columns), numbers: vector.New(types.Int),
		}
		r.table = hashtable.New(s.keyColumns(r.held).Types()[:s.together])
		return r.read
	}), err
}

// A clusterReader is one worker's means to sort pieces.
type clusterReader struct {
	*Sort
	ctx       context.Context
	cursor    *spill.Cursor
	memory    *mem.Reservation
	table     *hashtable.Table
	numbers   *vector.Vector
	sorter    order.Sorter
	held, out *vector.Batch
	rows      []uint32
}

func (r *clusterReader) read(piece int, push Push) error {
	r.held.Reset()
	r.numbers.Reset()
	r.table.Reset()
	pages := r.clusters.take(piece)
	for i, page := range pages {
		size := r.held.Size() + r.table.Size() + (8+sortBytesPerRow)*int64(r.held.N)
		if size > vector.MaxBytes/2 || !r.env.mayHold(r.memory, size) {
			return r.sortOutside(pages[i:], push)
		}
		b, err := r.cursor.Take(page.Page)
		if err != nil {
			return err
		}
		r.rows = vector.Resized(r.rows, b.N)
		r.table.InsertRare(r.keyColumns(b).Cols[:r.together], r.rows)
		r.numbers.Ints = mem.Grow(r.numbers.Ints, b.N)
		for _, number := range r.rows {
			r.numbers.AppendInt(int64(number))
		}
		r.held.AppendRange(b, 0, b.N)
	}
	numbered := &vector.Batch{Cols: append(r.held.Cols[:len(r.columns):len(r.columns)], r.numbers), N: r.held.N}
	r.rows = vector.Sequence(r.rows, 0, r.held.N)
	r.sorter.Sort(numbered, append([]order.Key{{Column: len(r.columns)}}, r.keys[r.together:]...), r.rows)
	return r.env.pushRows(r.held, r.rows, r.out, push)
}

// sortOutside sorts a piece that does not fit: the rows that are held, and the rest of its pages.
func (r *clusterReader) sortOutside(pages []labelledPage[struct{}], push Push) error {
	env := *r.env
	env.Workers, env.Budget = 1, r.env.Budget.Child(r.env.Budget.Limit()/int64(r.env.Workers))
	defer env.Budget.Close()
	whole := &Sort{env: &env, columns: r.columns, keys: r.keys}
	local := whole.newLocal()
	local.add(r.held)
	r.held, r.sorter = vector.NewBatch(r.columns), order.Sorter{}
	r.memory.Release()
	for _, page := range pages {
		b, err := r.cursor.Take(page.Page)
		if err == nil {
			err = local.collect(b.Clone())
		}
		if err != nil {
			return err
		}
	}
	whole.held = append(whole.held, local)
	sorted, err := whole.Result(r.ctx)
	if err != nil {
		return err
	}
	return drain(r.ctx, sorted, 1, push)
}
