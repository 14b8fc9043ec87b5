package ops

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"hq/ops/hashtable"
	"hq/ops/order"
	"hq/ops/spill"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	// sortBytesPerRow is what sorting a row needs beyond the row: its place in a list, and two items.
	sortBytesPerRow = 4 + 2*16
	// maxRunBytes is the most that a worker sorts at once. Once it is writing runs anyway, it starts from
	// minRunBytes: gathering rows from more memory costs more than merging more runs does, until they are many.
	minRunBytes, maxRunBytes = 1 << 26, 1 << 29
	// rangeRows is the most rows that one worker sorts at once, if they can be divided.
	rangeRows = 1 << 20
	// placeBits is the room for a worker's count of rows, below the morsel, in a row's place.
	placeBits = 38
)

// A SortSpec says what order is needed.
type SortSpec struct {
	Keys []order.Key
	// Together is how many of the keys make the partitions of a window. A partition's rows then come in
	// one morsel, and with many rows the partitions come in any order.
	Together int
	// Top, if not zero, lets the sort drop the rows that have so many before them; with partitions, so
	// many in their own that are not ties.
	Top   int64
	Dense bool // in a partition, rows that tie count as one for Top
}

// A Sort is a sink that orders its rows, and keeps ties in the order of the source. Workers collect
// rows. If all fit the budget they are sorted at once; if not, workers write sorted runs to be merged.
type Sort struct {
	env      *Env
	columns  []*types.Type // and last the row's place in the source, which breaks ties
	keys     []order.Key
	together int
	top      int
	dense    bool
	worst    atomic.Pointer[types.Value]

	clustered atomic.Bool
	clusters  partitioned[struct{}]

	mu   sync.Mutex
	held []*localSort
	runs [][]spill.Page
	// fences has the keys of the first row of each page of each run, in turn.
	fences    *vector.Batch
	pageBytes int64 // about, in memory
}

// NewSort returns a sort that has seen no row.
func NewSort(env *Env, columns []*types.Type, spec SortSpec) *Sort {
	return &Sort{
		env:     env,
		columns: append(slices.Clip(columns), types.BigInt),
		keys:    append(slices.Clip(spec.Keys), order.Key{Column: len(columns)}),
		top:     int(min(spec.Top, math.MaxInt32)), together: spec.Together, dense: spec.Dense,
	}
}

// Worst returns nil, or a value of the first key such that no row that sorts after it is needed.
// It may be called while workers push.
func (s *Sort) Worst() *types.Value { return s.worst.Load() }

// Order implements Sink.
func (s *Sort) Order() Order { return AnyOrder }

// NewLocal implements Sink.
func (s *Sort) NewLocal(context.Context) (LocalSink, error) { return s.newLocal(), nil }

func (s *Sort) newLocal() *localSort {
	l := &localSort{
		Sort: s, memory: s.env.Budget.Reserve(), view: vector.NewBatch(s.columns), runBytes: maxRunBytes,
		worstRank: math.MaxUint64, firstKey: vector.New(s.columns[s.keys[0].Column]),
	}
	if s.top > 0 && s.together > 0 && s.together < len(s.keys)-1 {
		l.leaders, l.sample = s.newLeaders(), new(repeatSample)
	}
	return l
}

type localSort struct {
	*Sort
	view     *vector.Batch // the current batch, with its places
	parts    []*vector.Batch
	rows     int   // in parts
	size     int64 // of parts
	memory   *mem.Reservation
	sorter   order.Sorter
	count    int64 // of all rows so far
	runBytes int64 // the size of parts at which they become a run, whatever the budget says

	worstRank uint64 // no row of a higher rank is among the top ones
	surplus   int    // the rows beyond the top ones at which those are found again
	firstKey  *vector.Vector
	contender []uint32

	leaders   *leaders      // or nil
	sample    *repeatSample // of the partitions that are scattered, while leaders may get a second chance
	scatterer *scatterer[struct{}]
	hasher    *hashtable.Hasher
}

func (l *localSort) Push(morsel int, b *vector.Batch) error {
	places := l.view.Cols[copy(l.view.Cols, b.Cols)]
	places.Resize(b.N)
	for i := range places.Ints {
		places.Ints[i] = int64(morsel)<<placeBits | (l.count + int64(i))
	}
	l.view.N, l.count = b.N, l.count+int64(b.N)
	if l.leaders != nil {
		if size := l.leaders.size(b.N); size < vector.MaxBytes && l.memory.TryResize(size) && !l.env.Budget.Crowded() {
			if l.leaders.add(l.view) {
				return nil
			}
			return l.dropLeaders()
		}
		l.sample = nil
		if err := l.dropLeaders(); err != nil {
			return err
		}
	}
	switch {
	case l.scatterer != nil:
		defer l.retryLeaders()
		return l.scatter(l.view)
	case l.worstRank == math.MaxUint64:
		return l.collect(l.view.Clone())
	}
	rows := l.contenders(b)
	if len(rows) == 0 {
		return nil
	}
	part := vector.NewBatch(l.columns)
	part.AppendRows(l.view, rows)
	return l.collect(part)
}

// dropLeaders goes on with the leaders as ordinary rows.
func (l *localSort) dropLeaders() error {
	leaders := l.leaders
	l.leaders = nil
	leaders.prune()
	if l.scatterer != nil {
		l.memory.Release()
		return l.scatter(leaders.held)
	}
	return l.collect(leaders.held)
}

// retryLeaders keeps leaders again, once, if the partitions turn out to be long as well as many.
func (l *localSort) retryLeaders() {
	if l.sample == nil {
		return
	}
	if partitions, known := l.sample.keys(); known && l.count > rowsPerLeader*int64(l.top)*int64(partitions) {
		l.leaders, l.sample = l.newLeaders(), nil
		l.leaders.patient = true
	}
}

// collect takes over a flat batch that borrows nothing.
func (l *localSort) collect(part *vector.Batch) error {
	l.add(part)
	if l.together == 0 && l.top > 0 && l.rows >= l.top+l.surplus {
		if err := l.keepTop(); err != nil {
			return err
		}
	}
	// Joining the parts takes as much again.
	switch fits := l.env.mayCollect(l.memory, 2*l.size+sortBytesPerRow*int64(l.rows)); {
	case l.together > 0 && (!fits || l.rows > clusteredRows):
		return l.cluster()
	case fits && l.size < l.runBytes:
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
		if order.Rank(v, key, i) <= l.worstRank {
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
	if s.together == 0 && s.top > 0 && s.top < len(rows) {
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
	first := kept.Cols[l.keys[0].Column]
	l.surplus = l.top + l.env.BatchRows/8
	l.worstRank = order.Rank(first, l.keys[0], kept.N-1)
	l.tighten(first.Value(kept.N - 1))
	return nil
}

// tighten makes value the worst, if it sorts before that.
func (s *Sort) tighten(value types.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if worst := s.worst.Load(); worst != nil {
		key := s.keys[0]
		both := &vector.Batch{Cols: []*vector.Vector{vector.Of(s.columns[key.Column], value, *worst)}}
		if key.Column = 0; order.Compare([]order.Key{key}, both, 0, both, 1) >= 0 {
			return
		}
	}
	s.worst.Store(&value)
}

func (l *localSort) Flush() error {
	if l.leaders != nil {
		if err := l.dropLeaders(); err != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, l)
	return nil
}

// Result returns the rows in order, once the sink is flushed. After the sink's columns they have one
// more, of no use to the caller.
func (s *Sort) Result(ctx context.Context) (Source, error) {
	if s.clustered.Load() {
		return s.clusteredResult(ctx)
	}
	if s.fences != nil {
		if err := s.env.Parallel(len(s.held), func(i int) error { return s.held[i].writeRun() }); err != nil {
			return nil, err
		}
		return s.mergeRuns(), nil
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
	morsels := s.cut(all, s.leading(rows))
	return s.env.gathered(all, morsels), err
}

// sortInMemory divides the rows into ranges, and sorts each on its own.
func (s *Sort) sortInMemory(all *vector.Batch) ([]uint32, error) {
	size := min(all.N/(16*s.env.Workers), rangeRows)
	if all.N < parallelRows {
		size = all.N
	}
	rows, ranges, err := order.Divide(all, s.keys, max(size, parallelRows/16), s.env.Parallel)
	if err != nil {
		return nil, err
	}
	sorters := sync.Pool{New: func() any { return new(order.Sorter) }}
	return rows, s.env.Parallel(len(ranges), func(i int) error {
		sorter := sorters.Get().(*order.Sorter)
		defer sorters.Put(sorter)
		sorter.Sort(all, s.keys[ranges[i].Key:], ranges[i].Rows)
		return nil
	})
}

// cut cuts sorted rows into morsels, never within a partition.
func (s *Sort) cut(all *vector.Batch, rows []uint32) (morsels [][]uint32) {
	for len(rows) > 0 {
		n := min(len(rows), morselBatches*s.env.BatchRows)
		if s.together > 0 {
			more, _ := slices.BinarySearchFunc(rows[n:], rows[n-1], func(row, last uint32) int {
				return 2*order.Compare(s.keys[:s.together], all, int(row), all, int(last)) - 1
			})
			n += more
		}
		morsels, rows = append(morsels, rows[:n]), rows[n:]
	}
	return morsels
}
