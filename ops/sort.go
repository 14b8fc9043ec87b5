package ops

import (
	"context"
	"math"
	"slices"
	"sync"

	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	// sortBytesPerRow is what sorting a row needs beyond the row: its place in a list, and two items.
	sortBytesPerRow = 4 + 2*16
	// placeBits is the room for a worker's count of rows, below the morsel, in a row's place.
	placeBits = 38
)

// A Sort is a sink that orders its rows, and keeps ties in the order of the source. Workers collect
// rows. If all fit the budget they are sorted at once; if not, workers write sorted runs to be merged.
type Sort struct {
	env     *Env
	columns []*types.Type // and last the row's place in the source, which breaks ties
	keys    []order.Key
	top     int

	mu   sync.Mutex
	held []*localSort
	runs [][]spill.Page
	// fences has the keys of the first row of each page of each run, in turn.
	fences    *vector.Batch
	pageBytes int64 // about, in memory
}

// NewSort returns a sort. If top is not zero, it may drop all but that many leading rows.
func NewSort(env *Env, columns []*types.Type, keys []order.Key, top int64) *Sort {
	return &Sort{
		env:     env,
		columns: append(slices.Clip(columns), types.BigInt),
		keys:    append(slices.Clip(keys), order.Key{Column: len(columns)}),
		top:     int(min(top, math.MaxInt32)),
	}
}

// Order implements Sink.
func (s *Sort) Order() Order { return AnyOrder }

// NewLocal implements Sink.
func (s *Sort) NewLocal(context.Context) (LocalSink, error) {
	return &localSort{
		Sort: s, memory: s.env.Budget.Reserve(),
		worst: math.MaxUint64, firstKey: vector.New(s.columns[s.keys[0].Column]),
	}, nil
}

type localSort struct {
	*Sort
	parts  []*vector.Batch
	rows   int   // in parts
	size   int64 // of parts
	memory *mem.Reservation
	sorter order.Sorter
	count  int64 // of all rows so far

	worst     uint64 // no row of a higher rank is among the top ones
	firstKey  *vector.Vector
	contender []uint32
}

func (l *localSort) Push(morsel int, b *vector.Batch) error {
	var part *vector.Batch
	if l.worst == math.MaxUint64 {
		part = b.Clone()
	} else if rows := l.contenders(b); len(rows) > 0 {
		part = vector.NewBatch(b.Types())
		part.AppendRows(b, rows)
	} else {
		return nil
	}
	places := vector.New(types.BigInt)
	places.Resize(part.N)
	for i := range places.Ints {
		places.Ints[i] = int64(morsel)<<placeBits | (l.count + int64(i))
	}
	l.count, part.Cols = l.count+int64(part.N), append(part.Cols, places)
	l.add(part)
	if l.top > 0 && l.rows >= 2*l.top+l.env.BatchRows {
		if err := l.keepTop(); err != nil {
			return err
		}
	}
	// Joining the parts takes as much again.
	if l.env.mayCollect(l.memory, 2*l.size+sortBytesPerRow*int64(l.rows)) {
		return nil
	}
	return l.writeRun()
}

func (l *localSort) add(part *vector.Batch) {
	l.parts, l.rows, l.size = append(l.parts, part), l.rows+part.N, l.size+part.Size()
}

func (l *localSort) contenders(b *vector.Batch) []uint32 {
	key := l.keys[0]
	v := b.Cols[key.Column].Flatten(l.firstKey)
	l.contender = l.contender[:0]
	for i := range b.N {
		if order.Rank(v, key, i) <= l.worst {
			l.contender = append(l.contender, uint32(i))
		}
	}
	return l.contender
}

// take empties the worker, and returns its rows and the order of those that are needed.
func (l *localSort) take() (all *vector.Batch, rows []uint32, err error) {
	all, err = concatenate(1, l.columns, l.parts)
	if l.parts, l.rows, l.size = nil, 0, 0; err != nil {
		return nil, nil, err
	}
	rows = vector.Sequence(nil, 0, all.N)
	l.sorter.Sort(all, l.keys, rows)
	return all, l.leading(rows), nil
}

func (s *Sort) leading(rows []uint32) []uint32 {
	if s.top > 0 && s.top < len(rows) {
		return rows[:s.top]
	}
	return rows
}

func (l *localSort) keepTop() error {
	all, rows, err := l.take()
	if err != nil {
		return err
	}
	kept := vector.NewBatch(l.columns)
	kept.AppendRows(all, rows)
	l.add(kept)
	l.worst = order.Rank(kept.Cols[l.keys[0].Column], l.keys[0], kept.N-1)
	return nil
}

func (l *localSort) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, l)
	return nil
}

// Result returns the rows in order, once the sink is flushed. After the sink's columns they have one
// more, of no use to the caller. Rows that tie in the first together keys come in one morsel.
func (s *Sort) Result(together int) (Source, error) {
	if s.fences != nil {
		if err := s.env.Parallel(len(s.held), func(i int) error { return s.held[i].writeRun() }); err != nil {
			return nil, err
		}
		return s.mergeRuns(together), nil
	}
	var parts []*vector.Batch
	for _, local := range s.held {
		parts, local.parts = append(parts, local.parts...), nil
	}
	all, err := concatenate(s.env.Workers, s.columns, parts)
	if err != nil {
		return nil, err
	}
	rows, err := s.sortInMemory(all)
	morsels := s.cut(all, s.leading(rows), together)
	return s.env.gathered(all, morsels), err
}

// sortInMemory divides the rows into ranges of the first key, and sorts each on its own.
func (s *Sort) sortInMemory(all *vector.Batch) ([]uint32, error) {
	pieces := 1
	if all.N >= parallelRows {
		pieces = 32 * s.env.Workers
	}
	rows, ranges := order.Divide(all, s.keys[0], pieces)
	sorters := sync.Pool{New: func() any { return new(order.Sorter) }}
	return rows, s.env.Parallel(len(ranges), func(i int) error {
		sorter := sorters.Get().(*order.Sorter)
		defer sorters.Put(sorter)
		sorter.Sort(all, s.keys, ranges[i])
		return nil
	})
}

// cut cuts sorted rows into morsels, never between two that tie in the first together keys, if any.
func (s *Sort) cut(all *vector.Batch, rows []uint32, together int) (morsels [][]uint32) {
	for len(rows) > 0 {
		n := min(len(rows), morselBatches*s.env.BatchRows)
		if together > 0 {
			more, _ := slices.BinarySearchFunc(rows[n:], rows[n-1], func(row, last uint32) int {
				return 2*order.Compare(s.keys[:together], all, int(row), all, int(last)) - 1
			})
			n += more
		}
		morsels, rows = append(morsels, rows[:n]), rows[n:]
	}
	return morsels
}
