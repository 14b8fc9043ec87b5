package ops

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/mem"
	"hq/vector/types"
)

// Alone says which rows of one side a join yields without a partner, and so with NULLs for the other side.
type Alone uint8

// The choices.
const (
	NoRows Alone = iota
	MatchedRows
	UnmatchedRows
	MarkedRows // all, with whether each matched in the last column
)

// A JoinSpec describes a hash join. The batches of each side have the keys, and then its Columns.
type JoinSpec struct {
	Keys         []*types.Type
	NullSafe     []bool
	Build, Probe JoinSide
	Cond         *expr.Expr // what else a match needs, or nil
	Pairs        bool       // yield each pair of rows that match
	Single       bool       // fail if a probing row has two matches
	Output       []*expr.Expr
}

// A JoinSide is an input of a join.
type JoinSide struct {
	Columns []*expr.Expr
	Alone   Alone
}

// A Join is a sink for the rows of its build side. After Seal, Prober joins those of its probe
// side, and keeps their order. Rest then has the build side's rows that stand alone.
type Join struct {
	JoinSpec
	env    *Env
	memory *mem.Reservation

	mu      sync.Mutex
	chunks  []buildChunk
	spilled *scattered       // the build side, if it did not fit
	matched []*vector.Bitmap // the build rows that each worker has matched

	keys  []*vector.Vector
	rows  *vector.Batch // the build side's Columns, and at the end a row of NULLs
	ids   []uint64      // a BaseID for each
	index *hashtable.Index

	search search // or nil
}

type buildChunk struct {
	morsel int
	rows   *vector.Batch
}

// NewJoin returns a join that has seen no row.
func NewJoin(env *Env, spec JoinSpec) *Join {
	return &Join{JoinSpec: spec, env: env, memory: env.Budget.Reserve()}
}

func (j *Join) columns(side JoinSide) []*types.Type {
	return slices.Concat(j.Keys, expr.Types(side.Columns))
}

// Order implements Sink. A join restores the order by itself.
func (j *Join) Order() Order { return AnyOrder }

// NewLocal implements Sink.
func (j *Join) NewLocal(context.Context) (LocalSink, error) {
	return &localBuild{join: j, memory: j.env.Budget.Reserve()}, nil
}

// joinBytesPerRow is about the most that the index needs for a row.
const joinBytesPerRow = 48

// footprint returns the memory that joining on the rows of b needs at its peak, when they are held twice.
func footprint(b *vector.Batch) int64 { return 2*b.Size() + joinBytesPerRow*int64(b.N) }

type localBuild struct {
	join    *Join
	chunks  []buildChunk
	size    int64
	memory  *mem.Reservation
	scatter LocalSink // once the rows do not fit
}

func (l *localBuild) Push(morsel int, b *vector.Batch) error {
	if l.scatter != nil {
		return l.scatter.Push(morsel, b)
	}
	chunk := b.Clone()
	l.chunks = append(l.chunks, buildChunk{morsel, chunk})
	l.size += footprint(chunk)
	if l.join.env.mayCollect(l.memory, l.size) {
		return nil
	}
	return l.spill()
}

func (l *localBuild) Flush() error {
	if l.scatter == nil && l.join.spilled != nil {
		if err := l.spill(); err != nil {
			return err
		}
	}
	if l.scatter != nil {
		return l.scatter.Flush()
	}
	l.memory.Release() // Seal reserves for all
	l.join.mu.Lock()
	defer l.join.mu.Unlock()
	l.join.chunks = append(l.join.chunks, l.chunks...)
	return nil
}

// Seal indexes the build side, once its sink is flushed, unless it has Spilled.
func (j *Join) Seal() error {
	if j.Spilled() {
		return nil
	}
	slices.SortStableFunc(j.chunks, func(a, b buildChunk) int { return cmp.Compare(a.morsel, b.morsel) })
	parts := make([]*vector.Batch, len(j.chunks))
	for i, chunk := range j.chunks {
		parts[i] = chunk.rows
	}
	j.chunks = nil
	all, err := concatenate(j.env.Workers, j.columns(j.Build), parts)
	if err != nil {
		return err
	}
	j.keys, j.rows = all.Cols[:len(j.Keys)], &vector.Batch{Cols: all.Cols[len(j.Keys):], N: all.N}
	if j.index, err = hashtable.NewIndex(j.keys, all.N, j.NullSafe, j.env.Parallel); err != nil {
		return err
	}
	if j.search, err = j.newSearch(); err != nil {
		return err
	}
	for _, col := range j.rows.Cols {
		if j.Probe.Alone == UnmatchedRows {
			col.AppendNull()
		}
		j.ids = append(j.ids, vector.NewBaseID())
	}
	// The memory is in use whatever the budget says, and is less than was reserved a moment ago.
	size := all.Size() + j.index.Size()
	if j.search != nil {
		size += j.search.size()
	}
	j.memory.TryResize(size)
	return nil
}

// IgnoresProbe reports whether the sealed join yields nothing, whatever its probe side holds.
func (j *Join) IgnoresProbe() bool {
	return !j.Spilled() && j.rows.N == 0 && j.Probe.Alone <= MatchedRows
}

// BuildKey returns the values of key k on the build side of the sealed join.
func (j *Join) BuildKey(k int) *vector.Vector { return j.keys[k] }

// Rest returns the rows of the build side that stand alone, once every probing row has passed.
func (j *Join) Rest() Source { return Morsels(j.rest()) }

func (j *Join) rest() (int, func() ReadMorsel) {
	var matched vector.Bitmap
	for _, marks := range j.matched {
		matched.Or(*marks)
	}
	morsels := slices.Collect(slices.Chunk(aloneRows(j.Build.Alone, matched, j.rows.N, nil), morselBatches*j.env.BatchRows))
	return len(morsels), func() ReadMorsel {
		out := j.newPairs(j.Output)
		return func(morsel int, push Push) error {
			return j.env.inBatches(morsels[morsel], func(rows []uint32) error {
				return push(out.marked(out.gather(nil, nil, rows), matched, rows))
			})
		}
	}
}

// aloneRows lists the rows, of n, that stand alone.
func aloneRows(alone Alone, matched vector.Bitmap, n int, buf []uint32) []uint32 {
	switch alone {
	case MatchedRows:
		return matched.Rows(buf)
	case UnmatchedRows:
		var unmatched vector.Bitmap
		unmatched.Fill(n)
		unmatched.AndNot(matched)
		return unmatched.Rows(buf)
	case MarkedRows:
		return vector.Sequence(buf, 0, n)
	}
	return nil
}
