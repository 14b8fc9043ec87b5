// Package hashtable numbers the distinct keys in batches of rows. Grouping, DISTINCT and joins stand on it.
package hashtable

import (
	"bytes"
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

// sparseSlots is the size up to which a table is kept a quarter full, not half: it is in cache anyway,
// and more keys then lie in their first slot.
const sparseSlots = 1 << 16

// A Table gives each distinct key a number, from zero in order of arrival. NULL is a value like any
// other. One goroutine may insert; once none does, any number may look up, each through its own Finder.
type Table struct {
	columns []*types.Type
	// Open addressing. A slot is the upper half of a hash, which also places it, and the key's number plus one.
	slots []uint64
	shift uint
	words []uint64 // by number
	keys  *vector.Batch

	inserter Finder
	fresh    []uint32 // the rows of the current batch that brought a new key
	direct   directIndex
}

// New returns an empty table.
func New(columns []*types.Type) *Table {
	t := &Table{columns: columns, keys: vector.NewBatch(columns)}
	t.inserter = *t.NewFinder()
	t.Reserve(1)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.keys.N }

// Keys returns the keys, by number.
func (t *Table) Keys() *vector.Batch { return t.keys }

// Hashes returns what a Hasher gives for the n keys from number first on, borrowed until the table's next call.
func (t *Table) Hashes(first, n int) []uint64 {
	f := &t.inserter
	f.hashes = vector.Resized(f.hashes, n)
	hashKeys(f.hashes, t.words[first*f.width:], f.width)
	return dropWeakBits(f.hashes)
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
	t.words = mem.Grow(t.words, n*t.inserter.width-len(t.words))
	wanted := max(2*n, min(4*n, sparseSlots))
	if wanted <= len(t.slots) {
		return
	}
	old, size := t.slots, bits.Len(uint(wanted-1))
	t.slots, t.shift = mem.Make[uint64](1<<size), uint(64-size)
	filled := 0
	for _, slot := range old {
		if old[filled] = slot; slot != 0 {
			filled++
		}
	}
	for _, slot := range old[:filled] {
		at := slot >> t.shift
		for t.slots[at] != 0 {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		t.slots[at] = slot
	}
}

// Insert sets numbers[i] to the number of the key in row i, and adds the keys that are new.
func (t *Table) Insert(keys []*vector.Vector, numbers []uint32) {
	if !t.direct.insert(t, keys, numbers) {
		t.InsertRare(keys, numbers)
	}
}

// InsertRare is Insert for keys that seldom repeat, and so gain nothing from a direct index.
func (t *Table) InsertRare(keys []*vector.Vector, numbers []uint32) {
	t.Reserve(t.Len() + len(numbers))
	f := &t.inserter
	fresh, words, width := t.fresh[:0], t.words[:cap(t.words)], f.width
	t.fresh, t.words = vector.Resized(t.fresh, len(numbers)), words
	for _, i := range f.tryFirstSlots(keys, numbers, true) {
		hash := f.hashes[i]
		number, at := uint32(Absent), hash>>t.shift
		if t.slots[at] != 0 {
			number, at = f.probe(int(i))
		}
		if number == Absent {
			number = uint32(t.Len() + len(fresh))
			t.slots[at] = hash>>32<<32 | uint64(number+1)
			for w, word := range f.words[int(i)*width:][:width] {
				words[int(number)*width+w] = word
			}
			fresh = t.fresh[:len(fresh)+1]
			fresh[len(fresh)-1] = i
		}
		numbers[i] = number
	}
	t.keys.AppendRows(&vector.Batch{Cols: f.flat}, fresh)
	t.words = words[:t.Len()*width]
}

// A Finder looks keys up in a table. It belongs to one worker.
type Finder struct {
	encoder
	table *Table
	slots []uint64
	left  []uint32
}

// NewFinder returns a Finder of t.
func (t *Table) NewFinder() *Finder { return &Finder{encoder: newEncoder(t.columns), table: t} }

// Find sets numbers[i] to the number of the key in row i, or to Absent.
func (f *Finder) Find(keys []*vector.Vector, numbers []uint32) {
	for _, i := range f.tryFirstSlots(keys, numbers, false) {
		numbers[i], _ = f.probe(int(i))
	}
}

// tryFirstSlots encodes the keys, numbers those that lie in their first slot, and makes the others
// Absent. It returns the others; those whose first slot is empty only if withEmpty. Its loops have no
// branch that hangs on a load, so that the cache misses of many rows overlap.
func (f *Finder) tryFirstSlots(keys []*vector.Vector, numbers []uint32, withEmpty bool) []uint32 {
	f.encode(keys, len(numbers))
	t := f.table
	f.slots, f.left = vector.Resized(f.slots, len(numbers)), vector.Resized(f.left, len(numbers))
	for i, hash := range f.hashes {
		f.slots[i] = t.slots[hash>>(t.shift&63)]
	}
	if t.Len() == 0 {
		kernel.Fill(numbers, Absent)
	} else {
		f.compareFirst(numbers)
	}
	for w, word := range f.doubtful {
		for ; word != 0; word &= word - 1 {
			if i := w<<6 + bits.TrailingZeros64(word); numbers[i] != Absent && !f.confirm(i, numbers[i]) {
				numbers[i] = Absent
			}
		}
	}
	n, always := 0, oneIf(withEmpty)
	for i, number := range numbers {
		f.left[n] = uint32(i)
		n += int(oneIf(number == Absent) & (always | oneIf(f.slots[i] != 0)))
	}
	return f.left[:n]
}

func oneIf(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// compareFirst sets each number to that in the row's first slot if the words agree, and else to Absent.
// A slot of another hash stands for key zero, whose words are in cache.
func (f *Finder) compareFirst(numbers []uint32) {
	stored, width := f.table.words, f.width
	for i, slot := range f.slots {
		numbers[i] = (max(uint32(slot), 1) - 1) & -oneIf((slot^f.hashes[i])>>32 == 0)
	}
	switch width {
	case 1:
		for i, number := range numbers {
			numbers[i] = number | -oneIf(stored[number] != f.words[i])
		}
	case 2:
		for i, number := range numbers {
			a, b := (*[2]uint64)(stored[2*int(number):]), (*[2]uint64)(f.words[2*i:])
			numbers[i] = number | -oneIf((a[0]^b[0])|(a[1]^b[1]) != 0)
		}
	default:
		for i, number := range numbers {
			var differ uint64
			key := stored[int(number)*width:][:width]
			for w, word := range f.words[i*width:][:width] {
				differ |= word ^ key[w]
			}
			numbers[i] = number | -oneIf(differ != 0)
		}
	}
}

// probe returns the number of the key in row i, or else Absent and the empty slot that it would take.
func (f *Finder) probe(i int) (number uint32, at uint64) {
	t, width, hash := f.table, f.width, f.hashes[i]
	for at = hash >> t.shift; t.slots[at] != 0; at = (at + 1) & uint64(len(t.slots)-1) {
		if (t.slots[at]^hash)>>32 != 0 {
			continue
		}
		number = uint32(t.slots[at]) - 1
		if slices.Equal(f.words[i*width:][:width], t.words[int(number)*width:][:width]) && (!f.doubtful.Has(i) || f.confirm(i, number)) {
			return number, at
		}
	}
	return Absent, at
}

// confirm compares the doubtful row i with a key whose words it shares.
func (f *Finder) confirm(i int, number uint32) bool {
	stored, row := f.table.keys.Cols, int(number)
	if row >= f.table.Len() {
		stored, row = f.flat, int(f.table.fresh[row-f.table.Len()])
	}
	for c, v := range f.flat {
		same := true
		switch kind := v.Type.Kind; {
		case kind == types.KindBigInt:
			same = v.Nulls.Has(i) == stored[c].Nulls.Has(row)
		case kind >= types.KindArray:
			same = vector.Compare(v, i, stored[c], row) == 0
		case len(v.Spans) > 0 && v.Spans[i].Len > inlineBytes:
			same = v.Nulls.Has(i) || bytes.Equal(v.Bytes(i), stored[c].Bytes(row))
		}
		if !same {
			return false
		}
	}
	return true
}
