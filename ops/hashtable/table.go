// Package hashtable numbers the distinct keys in batches of rows. Grouping, DISTINCT and joins stand on it.
package hashtable

import (
	"math"
	"math/bits"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/mem"
	"hq/vector/types"
)

// Absent is the number of a key that a table does not hold.
const Absent = math.MaxUint32

// A Table gives each distinct key a number, from zero in order of arrival. One goroutine may insert;
// once none does, any number may look up, each through its own Finder.
type Table struct {
	columns  []*types.Type
	nullable bool
	// Open addressing. A slot is the upper half of a hash, which also places it, and the key's number plus one.
	slots []uint64
	shift uint
	words []uint64 // by number
	keys  *vector.Batch

	inserter Finder
	fresh    []uint32 // the rows of the current batch that brought a new key
	direct   directIndex
}

// New returns an empty table. If nullable, NULL is a value like any other; if not, no key may hold one.
func New(columns []*types.Type, nullable bool) *Table {
	t := &Table{columns: columns, nullable: nullable, keys: vector.NewBatch(columns)}
	t.inserter = *t.NewFinder()
	t.Reserve(32)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.keys.N }

// Keys returns the keys, by number.
func (t *Table) Keys() *vector.Batch { return t.keys }

// Hash returns the hash of a key, which is the same in any table of these columns. Its low bits are
// of no use to the table, and so are fit to partition by.
func (t *Table) Hash(number int) uint64 {
	width := t.inserter.width
	return hashWords(t.words[number*width:(number+1)*width]) >> weakBits
}

// Size returns the bytes of memory held.
func (t *Table) Size() int64 {
	return int64(8*(cap(t.slots)+cap(t.words))+4*cap(t.direct.numbers)) + t.keys.Size()
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.words = t.words[:0]
	t.keys.Reset()
	t.direct.forget()
}

// Reserve makes room for n keys in all.
func (t *Table) Reserve(n int) {
	if 2*n <= len(t.slots) {
		return
	}
	old, size := t.slots, bits.Len(uint(2*n-1))
	t.slots, t.shift = mem.Make[uint64](1<<size), uint(64-size)
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			at := slot >> t.shift
			for t.slots[at] != 0 {
				at = (at + 1) & mask
			}
			t.slots[at] = slot
		}
	}
	t.words = mem.Grow(t.words, len(t.slots)/2*t.inserter.width-len(t.words))
}

// Insert sets numbers[i] to the number of the key in row i, and adds the keys that are new.
func (t *Table) Insert(keys []*vector.Vector, numbers []uint32) {
	if !t.direct.insert(t, keys, numbers) {
		t.insertHashed(keys, numbers)
	}
}

func (t *Table) insertHashed(keys []*vector.Vector, numbers []uint32) {
	t.Reserve(t.Len() + len(numbers))
	f := &t.inserter
	f.prepare(keys, numbers)
	t.fresh = t.fresh[:0]
	for i, hash := range f.hashes {
		if numbers[i] != Absent {
			continue
		}
		number, at := f.probe(i, hash)
		if number == Absent {
			number = uint32(t.Len() + len(t.fresh))
			t.slots[at] = hash>>32<<32 | uint64(number+1)
			t.words = append(t.words, f.words[i*f.width:(i+1)*f.width]...)
			t.fresh = append(t.fresh, uint32(i))
		}
		numbers[i] = number
	}
	t.keys.AppendRows(&vector.Batch{Cols: f.flat}, t.fresh)
}

// A Finder looks keys up in a table. It belongs to one worker.
type Finder struct {
	encoder
	table *Table
}

// NewFinder returns a Finder of t.
func (t *Table) NewFinder() *Finder {
	return &Finder{encoder: newEncoder(t.columns, t.nullable), table: t}
}

// Find sets numbers[i] to the number of the key in row i, or to Absent.
func (f *Finder) Find(keys []*vector.Vector, numbers []uint32) {
	f.prepare(keys, numbers)
	for i, hash := range f.hashes {
		if numbers[i] == Absent {
			numbers[i], _ = f.probe(i, hash)
		}
	}
}

// prepare encodes the keys, and finds those that lie in their first slot. Its loops have no branch
// that hangs on a load, so that the cache misses of many rows overlap.
func (f *Finder) prepare(keys []*vector.Vector, numbers []uint32) {
	f.encode(keys, len(numbers))
	t, width := f.table, f.width
	if t.Len() == 0 {
		kernel.Fill(numbers, Absent)
		return
	}
	for i, hash := range f.hashes {
		numbers[i] = max(uint32(t.slots[hash>>t.shift]), 1) - 1
	}
	for i, number := range numbers {
		var differ uint64
		stored := t.words[int(number)*width:][:width]
		for w, word := range f.words[i*width:][:width] {
			differ |= word ^ stored[w]
		}
		if differ != 0 {
			number = Absent
		}
		numbers[i] = number
	}
	if f.inexact {
		for i, number := range numbers {
			if number != Absent && !f.confirm(i, number) {
				numbers[i] = Absent
			}
		}
	}
}

// probe returns the number of the key in row i, or else Absent and the empty slot that it would take.
func (f *Finder) probe(i int, hash uint64) (number uint32, at uint64) {
	t, width := f.table, f.width
	for at = hash >> t.shift; t.slots[at] != 0; at = (at + 1) & uint64(len(t.slots)-1) {
		if (t.slots[at]^hash)>>32 != 0 {
			continue
		}
		number = uint32(t.slots[at]) - 1
		if slices.Equal(f.words[i*width:][:width], t.words[int(number)*width:][:width]) && (!f.inexact || f.confirm(i, number)) {
			return number, at
		}
	}
	return Absent, at
}

// confirm compares row i with a key whose words it shares.
func (f *Finder) confirm(i int, number uint32) bool {
	stored, row := f.table.keys.Cols, int(number)
	if row >= f.table.Len() {
		stored, row = f.flat, int(f.table.fresh[row-f.table.Len()])
	}
	for c, v := range f.flat {
		if v.Type.Layout() >= types.LayoutBytes && vector.Compare(v, i, stored[c], row) != 0 {
			return false
		}
	}
	return true
}
