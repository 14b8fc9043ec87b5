package ops

import (
	"slices"

	"hq/ops/hashtable"
	"hq/ops/order"
	"hq/vector"
	"hq/vector/kernel"
)

// leaders is one worker's rows that may be among the first top of their partition, with all their ties.
// Each partition has a heap of its best rows so far, with the worst of them at the root, which a new
// row must match.
type leaders struct {
	*Sort
	by    []order.Key // within a partition, without the place
	table *hashtable.Table
	heaps []leader // top for each partition

	seen    int  // rows
	patient bool // the partitions are known to be long

	held    *vector.Batch
	groupOf []uint32 // by row of held
	kept    int      // the rows of held after the last pruning

	flat, scratch *vector.Batch
	groups, rows  []uint32
}

// A leader is a row of held and its order.Rank, or else vacant.
type leader struct {
	rank uint64
	row  uint32
}

var vacant = leader{1<<64 - 1, hashtable.Absent}

const (
	// prunedRows is the fewest rows that are worth pruning.
	prunedRows = 1 << 15
	// rowsPerLeader is how many rows it takes to make up for a leader, once they are too many for the cache.
	rowsPerLeader = 8
)

func (s *Sort) newLeaders() *leaders {
	l := &leaders{
		Sort: s, by: s.keys[s.together : len(s.keys)-1],
		held: vector.NewBatch(s.columns), flat: vector.NewBatch(s.columns), scratch: vector.NewBatch(s.columns),
	}
	l.table = hashtable.New(s.keyColumns(l.held).Types()[:s.together])
	return l
}

// size returns the bytes of memory that l needs at most once it has taken n more rows.
func (l *leaders) size(n int) int64 {
	return 2*l.held.Size() + l.table.Size() + 2*16*int64(l.top)*int64(l.table.Len()+n)
}

// compare orders row i of b, of the given rank, and a leader.
func (l *leaders) compare(b *vector.Batch, i int, rank uint64, other leader) int {
	switch {
	case other.row == hashtable.Absent || rank < other.rank:
		return -1
	case rank > other.rank:
		return 1
	}
	return order.Compare(l.by, b, i, l.held, int(other.row))
}

func (l *leaders) rank(b *vector.Batch, i int) uint64 {
	return order.Rank(b.Cols[l.by[0].Column], l.by[0], i)
}

// contenders lists in rows those of b that are not behind the leaders of their groups.
func (l *leaders) contenders(b *vector.Batch, groups []uint32) {
	l.rows = l.rows[:0]
	for i, group := range groups {
		if l.compare(b, i, l.rank(b, i), l.heaps[int(group)*l.top]) <= 0 {
			l.rows = append(l.rows, uint32(i))
		}
	}
}

// add takes a batch, and reports whether keeping only leaders still pays.
func (l *leaders) add(b *vector.Batch) bool {
	l.groups, l.seen = vector.Resized(l.groups, b.N), l.seen+b.N
	l.table.Insert(l.keyColumns(b).Cols[:l.together], l.groups)
	for len(l.heaps) < l.table.Len()*l.top {
		l.heaps = append(l.heaps, vacant)
	}
	l.flat.N = b.N
	for _, key := range l.by {
		l.flat.Cols[key.Column] = b.Cols[key.Column].Flatten(l.scratch.Cols[key.Column])
	}
	l.contenders(l.flat, l.groups)
	l.held.AppendRows(b, l.rows)
	for _, row := range l.rows {
		l.groupOf = append(l.groupOf, l.groups[row])
	}
	for row := l.held.N - 1; row >= l.held.N-len(l.rows); row-- { // backwards, as the latest rows are most often the wanted ones
		l.offer(row)
	}
	if !l.patient && len(l.heaps) > trialGroups && l.seen < rowsPerLeader*len(l.heaps) {
		return false
	}
	if l.held.N < 2*max(l.kept, prunedRows) {
		return true
	}
	before := l.held.N
	l.prune()
	return l.kept < before-before/16 || before < 16*prunedRows
}

// offer puts a row of held in the heap of its group, if it is ahead of the root.
func (l *leaders) offer(row int) {
	heap, rank := l.heaps[int(l.groupOf[row])*l.top:][:l.top], l.rank(l.held, row)
	if l.compare(l.held, row, rank, heap[0]) >= 0 {
		return
	}
	if l.dense && slices.ContainsFunc(heap, func(other leader) bool { return l.compare(l.held, row, rank, other) == 0 }) {
		return
	}
	behind := func(a, b leader) bool {
		return a.row == hashtable.Absent || l.compare(l.held, int(a.row), a.rank, b) > 0
	}
	at := 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && behind(heap[child+1], heap[child]) {
			child++
		}
		if l.compare(l.held, row, rank, heap[child]) >= 0 {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = leader{rank, uint32(row)}
}

// prune drops the rows that have fallen behind.
func (l *leaders) prune() {
	l.contenders(l.held, l.groupOf)
	moved := make([]uint32, l.held.N)
	for to, from := range l.rows {
		moved[from] = uint32(to)
	}
	for i, entry := range l.heaps {
		if entry.row != hashtable.Absent {
			l.heaps[i].row = moved[entry.row]
		}
	}
	kept := vector.NewBatch(l.columns)
	kept.AppendRows(l.held, l.rows)
	kernel.Gather(l.groupOf, l.groupOf, l.rows)
	l.held, l.groupOf, l.kept = kept, l.groupOf[:kept.N], kept.N
}
