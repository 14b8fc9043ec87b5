package hashtable

import (
	"bytes"
	"math/bits"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A Finder looks keys up in a table. It belongs to one worker.
type Finder struct {
	encoder
	table *Table
	slots []uint64
	left  []uint32
}

// NewFinder returns a Finder of t.
func (t *Table) NewFinder() *Finder {
	return &Finder{encoder: newEncoder(t.columns, t.layout), table: t}
}

// Find sets numbers[i] to the number of the key in row i, or to Absent.
func (f *Finder) Find(keys []*vector.Vector, numbers []uint32) {
	f.encode(keys, len(numbers))
	for _, i := range f.tryFirstSlots(numbers, false) {
		numbers[i], _ = f.probe(int(i))
	}
}

// tryFirstSlots numbers the encoded keys that lie in their first slot, and makes the others
// Absent. It returns the others; those whose first slot is empty only if withEmpty. Its loops have no
// branch that hangs on a load, so that the cache misses of many rows overlap.
func (f *Finder) tryFirstSlots(numbers []uint32, withEmpty bool) []uint32 {
	f.hash(len(numbers))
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

func oneIf(b bool) uint32 { return uint32(kernel.Bit(b)) }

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
	t, hash := f.table, f.hashes[i]
	for at = hash >> t.shift; t.slots[at] != 0; at = (at + 1) & uint64(len(t.slots)-1) {
		if (t.slots[at]^hash)>>32 != 0 {
			continue
		}
		if number = uint32(t.slots[at]) - 1; f.equals(i, number) {
			return number, at
		}
	}
	return Absent, at
}

// equals reports whether row i has the key of the given number.
func (f *Finder) equals(i int, number uint32) bool {
	width := f.width
	return slices.Equal(f.words[i*width:][:width], f.table.words[int(number)*width:][:width]) && (!f.doubtful.Has(i) || f.confirm(i, number))
}

// confirm compares the doubtful row i with a key whose words it shares.
func (f *Finder) confirm(i int, number uint32) bool {
	stored, row := f.table.stored, int(number)
	if row >= f.table.Len() {
		stored, row = f.flat, int(f.table.fresh[row-f.table.Len()])
	}
	for c, v := range f.flat {
		same := true
		switch kind := v.Type.Kind; {
		case f.fields[c].packed:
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
