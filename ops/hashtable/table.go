// Package hashtable numbers the distinct keys in batches of rows. Grouping, DISTINCT and joins stand on it.
package hashtable

import (
	"math"
	"math/bits"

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
	*layout
	// Open addressing. A slot is the upper half of a hash, which also places it, and the key's number plus one.
	slots  []uint64
	shift  uint
	n      int
	words  []uint64         // by number
	stored []*vector.Vector // likewise, but empty for a packed column

	inserter Finder
	fresh    []uint32 // the rows of the current batch that brought a new key
	direct   directIndex

	inRuns       bool // the last batch repeated its keys in adjacent rows
	runOf, heads []uint32
}

// New returns an empty table.
func New(columns []*types.Type) *Table {
	t := &Table{columns: columns, layout: newLayout(columns, true), stored: vector.NewBatch(columns).Cols}
	t.inserter = *t.NewFinder()
	t.reserve(1)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.n }

// Keys sets the first columns of out to the keys of the given numbers. They borrow from t.
func (t *Table) Keys(numbers []uint32, out []*vector.Vector) {
	for c, f := range t.fields {
		if f.packed {
			f.unpack(t.words[min(f.word, len(t.words)):], t.width, numbers, out[c])
		} else {
			out[c].Gather(t.stored[c], numbers)
		}
	}
}

// Size returns the bytes of memory held.
func (t *Table) Size() int64 {
	return int64(8*(cap(t.slots)+cap(t.words))+4*cap(t.direct.numbers)) + (&vector.Batch{Cols: t.stored}).Size()
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.n, t.words = 0, t.words[:0]
	(&vector.Batch{Cols: t.stored}).Reset()
	t.direct.forget()
}

// reserve makes room for n keys in all.
func (t *Table) reserve(n int) {
	t.words = mem.Grow(t.words, n*t.width-len(t.words))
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
	if t.inRuns || !t.direct.insert(t, keys, numbers) {
		t.InsertRare(keys, numbers)
	}
}

// InsertRare is Insert for keys that seldom repeat, and so gain nothing from a direct index.
func (t *Table) InsertRare(keys []*vector.Vector, numbers []uint32) {
	f := &t.inserter
	if !f.encode(keys, len(numbers)) {
		t.layOutAgain()
		f.encode(keys, len(numbers))
	}
	if t.inRuns = t.width == 1 && t.shared == 1 && mostlyRepeats(f.words); t.inRuns {
		t.insertRuns(numbers)
	} else {
		t.insertEncoded(numbers)
	}
}

// layOutAgain makes room in the fields for the keys that the inserter has just tried to encode.
func (t *Table) layOutAgain() {
	all, part := vector.NewBatch(t.columns), vector.NewBatch(t.columns)
	numbers := vector.Sequence(nil, 0, t.n)
	t.Keys(numbers, all.Cols)
	t.widen(t.columns, all.Cols, t.inserter.flat)
	clear(t.slots)
	t.n, t.words, t.stored = 0, t.words[:0], vector.NewBatch(t.columns).Cols
	for len(numbers) > 0 {
		some := numbers[:min(len(numbers), vector.BatchRows)]
		part.Gather(all, some)
		t.inserter.encode(part.Cols, len(some))
		t.insertEncoded(some)
		numbers = numbers[len(some):]
	}
}

// mostlyRepeats judges from the first words whether half of them equal the one before.
func mostlyRepeats(words []uint64) bool {
	const sample = 64
	repeats := uint32(0)
	for i := 1; i < min(len(words), sample); i++ {
		repeats += oneIf(words[i] == words[i-1])
	}
	return repeats >= sample/2
}

// insertRuns inserts only the first of adjacent keys that are equal. Each is one packed word.
func (t *Table) insertRuns(numbers []uint32) {
	t.runOf = vector.Resized(t.runOf, len(numbers))
	words, runOf, run := t.inserter.words, t.runOf, uint32(0)
	previous := words[0]
	for i, word := range words[:len(runOf)] {
		run += oneIf(word != previous)
		words[run], runOf[i], previous = word, run, word
	}
	t.heads = vector.Resized(t.heads, int(run)+1)
	t.insertEncoded(t.heads)
	kernel.Gather(numbers, t.heads, runOf)
}

func (t *Table) insertEncoded(numbers []uint32) {
	t.reserve(t.n + len(numbers))
	f := &t.inserter
	t.fresh, t.words = vector.Resized(t.fresh, len(numbers)), t.words[:cap(t.words)]
	slots, words, fresh, width, added := t.slots, t.words, t.fresh, t.width, 0
	for _, i := range f.tryFirstSlots(numbers, true) {
		hash := f.hashes[i]
		number, at := uint32(Absent), hash>>(t.shift&63)
		if slots[at] != 0 {
			number, at = f.probe(int(i))
		}
		if number == Absent {
			number = uint32(t.n + added)
			slots[at] = slotOf(hash, number)
			for w, word := range f.words[int(i)*width:][:width] {
				words[int(number)*width+w] = word
			}
			fresh[added] = i
			added++
		}
		numbers[i] = number
	}
	for c, v := range f.flat {
		if !t.fields[c].packed {
			t.stored[c].AppendRows(v, fresh[:added])
		}
	}
	t.n += added
	t.words = words[:t.n*width]
}

func slotOf(hash uint64, number uint32) uint64 { return hash>>32<<32 | uint64(number+1) }
