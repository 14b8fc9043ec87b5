// Package order sorts rows that are in memory.
//
// A key is cut into 64-bit words that compare as it does. Rows are radix-sorted by their first word,
// and only those that tie are looked at again, for the next.
package order

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A Key is a column to sort by, and its direction.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// flip returns what turns a word into one that compares in the key's direction.
func (k Key) flip() uint64 { return -kernel.Bit(k.Descending) }

// Compare orders row i of a and row j of b.
func Compare(keys []Key, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range keys {
		x, y := a.Cols[key.Column], b.Cols[key.Column]
		c := vector.Compare(x, i, y, j)
		if c == 0 {
			continue
		}
		reversed := key.Descending
		if x.IsNull(i) || y.IsNull(j) {
			reversed = !key.NullsFirst
		}
		if reversed {
			return -c
		}
		return c
	}
	return 0
}

// An item is a row and one word of its key.
type item struct {
	word uint64
	row  uint32
}

// A Sorter sorts rows of flat batches, and keeps its memory from one sort to the next.
type Sorter struct {
	batch        *vector.Batch
	keys         []Key
	items, spare []item
}

// Sort puts rows, which are rows of b, in the order of the keys. Ties stay in their order.
func (s *Sorter) Sort(b *vector.Batch, keys []Key, rows []uint32) {
	s.batch, s.keys = b, keys
	s.items, s.spare = vector.Resized(s.items, len(rows)), vector.Resized(s.spare, len(rows))
	for i, row := range rows {
		s.items[i].row = row
	}
	s.byKey(s.items, 0)
	for i, it := range s.items {
		rows[i] = it.row
	}
}

// byKey sorts items that tie in the keys before k.
func (s *Sorter) byKey(items []item, k int) {
	if len(items) < 2 || k == len(s.keys) {
		return
	}
	key := s.keys[k]
	v := s.batch.Cols[key.Column]
	if v.Type.IsNested() {
		s.byComparison(items, k)
		return
	}
	if len(v.Nulls) > 0 {
		var nulls []item
		items, nulls = s.splitNulls(items, v, key.NullsFirst)
		s.byKey(nulls, k+1)
	}
	s.byWord(items, k, 0)
}

func (s *Sorter) byComparison(items []item, k int) {
	slices.SortStableFunc(items, func(a, b item) int {
		return Compare(s.keys[k:], s.batch, int(a.row), s.batch, int(b.row))
	})
}

// splitNulls moves the NULLs to one end.
func (s *Sorter) splitNulls(items []item, v *vector.Vector, nullsFirst bool) (values, nulls []item) {
	front, back := items[:0], s.spare[:0]
	for _, it := range items {
		if v.Nulls.Has(int(it.row)) == nullsFirst {
			front = append(front, it)
		} else {
			back = append(back, it)
		}
	}
	copy(items[len(front):], back)
	if nullsFirst {
		return items[len(front):], front
	}
	return front, items[len(front):]
}

// maxDepth is how many words of a string are sorted by radix. It bounds the recursion.
const maxDepth = 32

// byWord sorts items that are not NULL in key k, and tie in its words before depth.
func (s *Sorter) byWord(items []item, k, depth int) {
	if depth == maxDepth {
		s.byComparison(items, k)
		return
	}
	key := s.keys[k]
	v := s.batch.Cols[key.Column]
	layout := v.Type.Layout()
	flip := key.flip()
	setWords(items, v, depth, flip)
	sortItems(items, s.spare)
	for len(items) > 1 {
		tied := 1
		for tied < len(items) && items[tied].word == items[0].word {
			tied++
		}
		switch {
		case tied == 1:
		case continues(layout, items[0].word^flip, depth):
			s.byWord(items[:tied], k, depth+1)
		default:
			s.byKey(items[:tied], k+1)
		}
		items = items[tied:]
	}
}

func setWords(items []item, v *vector.Vector, depth int, flip uint64) {
	layout := v.Type.Layout()
	if layout == types.LayoutInt {
		for i, it := range items {
			items[i].word = uint64(v.Ints[it.row]) ^ sign ^ flip
		}
		return
	}
	for i, it := range items {
		items[i].word = word(v, layout, int(it.row), depth) ^ flip
	}
}

// continues reports whether a value has another word after this one.
func continues(layout types.Layout, word uint64, depth int) bool {
	return layout == types.LayoutWide && depth == 0 || layout == types.LayoutBytes && byte(word) > wordBytes
}

const sign = 1 << 63

// wordBytes is how much of a string a word holds. Its last byte is the length that remains, up to wordBytes+1.
const wordBytes = 7

func word(v *vector.Vector, layout types.Layout, row, depth int) uint64 {
	switch layout {
	case types.LayoutInt:
		return uint64(v.Ints[row]) ^ sign
	case types.LayoutFloat:
		switch x := v.Floats[row]; {
		case math.IsNaN(x):
			return math.MaxUint64
		case x < 0:
			return ^math.Float64bits(x)
		default:
			return math.Float64bits(x) | sign
		}
	case types.LayoutWide:
		if depth == 0 {
			return uint64(v.Wides[row].Hi) ^ sign
		}
		return v.Wides[row].Lo
	}
	span, skip := v.Spans[row], uint32(depth*wordBytes)
	rest, length := v.Data[span.Off+skip:], min(span.Len-skip, wordBytes+1)
	if len(rest) < 8 {
		var padded [8]byte
		copy(padded[:], rest)
		rest = padded[:]
	}
	return binary.BigEndian.Uint64(rest)&^(math.MaxUint64>>(8*min(length, wordBytes))) | uint64(length)
}

// Rank returns a summary of the first key of a row of a flat vector: a row of a lower rank sorts first,
// and rows of one rank may be in any order.
func Rank(v *vector.Vector, key Key, row int) uint64 {
	switch layout := v.Type.Layout(); {
	case v.Nulls.Has(row) && key.NullsFirst:
		return 0
	case v.Nulls.Has(row):
		return math.MaxUint64
	case v.Type.IsNested():
		return 1
	case key.Descending:
		return ^coarseWord(v, layout, row)
	default:
		return coarseWord(v, layout, row)
	}
}

// coarseWord is the first word, except that a decimal's is nearly always its sign alone.
func coarseWord(v *vector.Vector, layout types.Layout, row int) uint64 {
	if layout != types.LayoutWide || v.Type.Kind != types.KindDecimal {
		return word(v, layout, row, 0)
	}
	x, fits := v.Wides[row].Narrow()
	if !fits {
		x = math.MaxInt64 ^ v.Wides[row].Hi>>63
	}
	return uint64(x) ^ 1<<63
}

func compareItems(a, b item) int { return cmp.Compare(a.word, b.word) }
