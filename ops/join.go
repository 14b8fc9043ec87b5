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
	env *Env

	mu      sync.Mutex
	chunks  []buildChunk
	matched []*vector.Bitmap // the build rows that each worker has matched

	keys  []*vector.Vector
	rows  *vector.Batch // the build side's Columns, and at the end a row of NULLs
	ids   []uint64      // a BaseID for each
	index *hashtable.Index
}

type buildChunk struct {
	morsel int
	rows   *vector.Batch
}

// NewJoin returns a join that has seen no row.
func NewJoin(env *Env, spec JoinSpec) *Join { return &Join{JoinSpec: spec, env: env} }

// Order implements Sink. A join restores the order by itself.
func (j *Join) Order() Order { return AnyOrder }

// NewLocal implements Sink.
func (j *Join) NewLocal(context.Context) (LocalSink, error) {
	return &localBuild{join: j, memory: j.env.Budget.Reserve()}, nil
}

const joinMemory = "the smaller side of a join"

type localBuild struct {
	join   *Join
	chunks []buildChunk
	size   int64
	memory *mem.Reservation
}

func (l *localBuild) Push(morsel int, b *vector.Batch) error {
	chunk := b.Clone()
	l.chunks = append(l.chunks, buildChunk{morsel, chunk})
	l.size += chunk.Size()
	return l.memory.Resize(l.size, joinMemory)
}

func (l *localBuild) Flush() error {
	l.memory.Release() // Seal reserves for all
	l.join.mu.Lock()
	defer l.join.mu.Unlock()
	l.join.chunks = append(l.join.chunks, l.chunks...)
	return nil
}

// Seal indexes the build side, once its sink is flushed.
func (j *Join) Seal() error {
	slices.SortStableFunc(j.chunks, func(a, b buildChunk) int { return cmp.Compare(a.morsel, b.morsel) })
	parts := make([]*vector.Batch, len(j.chunks))
	for i, chunk := range j.chunks {
		parts[i] = chunk.rows
	}
	j.chunks = nil
	all, err := concatenate(j.env.Workers, slices.Concat(j.Keys, expr.Types(j.Build.Columns)), parts)
	if err != nil {
		return err
	}
	j.keys, j.rows = all.Cols[:len(j.Keys)], &vector.Batch{Cols: all.Cols[len(j.Keys):], N: all.N}
	j.index = hashtable.NewIndex(j.keys, all.N, j.NullSafe)
	for _, col := range j.rows.Cols {
		if j.Probe.Alone == UnmatchedRows {
			col.AppendNull()
		}
		j.ids = append(j.ids, vector.NewBaseID())
	}
	return j.env.Budget.Reserve().Resize(all.Size()+j.index.Size(), joinMemory)
}

// IgnoresProbe reports whether the sealed join yields nothing, whatever its probe side holds.
func (j *Join) IgnoresProbe() bool { return j.rows.N == 0 && j.Probe.Alone <= MatchedRows }

// BuildKey returns the values of key k on the build side of the sealed join.
func (j *Join) BuildKey(k int) *vector.Vector { return j.keys[k] }

// Rest returns the rows of the build side that stand alone, once every probing row has passed.
func (j *Join) Rest() Source {
	var matched vector.Bitmap
	for _, marks := range j.matched {
		matched.Or(*marks)
	}
	morsels := slices.Collect(slices.Chunk(aloneRows(j.Build.Alone, matched, j.rows.N, nil), morselBatches*j.env.BatchRows))
	return Morsels(len(morsels), func() ReadMorsel {
		out := j.newPairs(j.Output)
		return func(morsel int, push Push) error {
			return j.env.inBatches(morsels[morsel], func(rows []uint32) error {
				return push(out.marked(out.gather(nil, nil, rows), matched, rows))
			})
		}
	})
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

// dictionaryRows is the largest build side whose strings leave a join as a dictionary, so that
// functions and grouping look at each only once.
const dictionaryRows = 1 << 14

// pairs assembles columns from the two sides of a join. It belongs to one worker.
type pairs struct {
	join         *Join
	build, probe []int // the position of each column on its side, or -1
	own          *vector.Batch
	nulls        []*vector.Vector
	view         vector.Batch
}

func (j *Join) newPairs(columns []*expr.Expr) *pairs {
	p := &pairs{join: j, own: vector.NewBatch(expr.Types(columns))}
	p.view.Cols = slices.Clone(p.own.Cols)
	build, probe := positionsOf(j.Build.Columns), positionsOf(j.Probe.Columns)
	find := func(side map[expr.ColumnID]int, column *expr.Expr) int {
		if position, ok := side[column.ID]; ok {
			return position
		}
		return -1
	}
	for _, column := range columns {
		p.build, p.probe = append(p.build, find(build, column)), append(p.probe, find(probe, column))
		p.nulls = append(p.nulls, vector.Of(column.Type, types.Null))
	}
	return p
}

// gather returns the given rows of each side, side by side. A side with no list is all NULL.
func (p *pairs) gather(probe *vector.Batch, probeRows, buildRows []uint32) *vector.Batch {
	j, n := p.join, max(len(probeRows), len(buildRows))
	whole := probe != nil && isSequence(probeRows, probe.N)
	for c, own := range p.own.Cols {
		p.view.Cols[c] = own
		switch {
		case p.probe[c] >= 0 && whole:
			p.view.Cols[c] = probe.Cols[len(j.Keys)+p.probe[c]]
		case p.probe[c] >= 0 && probeRows != nil:
			own.Gather(probe.Cols[len(j.Keys)+p.probe[c]], probeRows)
		case p.build[c] < 0 || buildRows == nil:
			own.SetConstant(p.nulls[c], 0, n)
		case own.Type.Layout() == types.LayoutBytes && j.rows.N <= dictionaryRows:
			own.SetDictionary(j.rows.Cols[p.build[c]], j.ids[p.build[c]], n)
			copy(own.Codes, buildRows)
		default:
			own.Gather(j.rows.Cols[p.build[c]], buildRows)
		}
	}
	p.view.N = n
	return &p.view
}

// marked fills the last column of out, if the join marks rows, with whether each of rows matched.
func (p *pairs) marked(out *vector.Batch, matched vector.Bitmap, rows []uint32) *vector.Batch {
	if p.join.Build.Alone != MarkedRows && p.join.Probe.Alone != MarkedRows {
		return out
	}
	marks := out.Cols[len(out.Cols)-1]
	marks.Resize(len(rows))
	for i, row := range rows {
		marks.Ints[i] = 0
		if matched.Has(int(row)) {
			marks.Ints[i] = 1
		}
	}
	return out
}

// isSequence reports whether rows lists each of n rows once, in order.
func isSequence(rows []uint32, n int) bool {
	if len(rows) != n {
		return false
	}
	for i, row := range rows {
		if row != uint32(i) {
			return false
		}
	}
	return true
}
