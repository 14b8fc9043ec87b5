package hashtable

import (
	"math/bits"
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/mem"
	"hq/vector/types"
)

// An Index finds the rows of a batch that have a given key. It is never changed once made.
type Index struct {
	nullSafe []bool
	// A key's number is its rank in a set of integers if that is dense enough, and else comes from a table.
	// With neither there are no keys, and every row matches.
	set   *IntSet
	table *Table

	first []uint32 // by number
	// Next gives the following row that has the same key, or Absent. It is nil if no two rows share a key.
	Next []uint32
}

// NewIndex indexes the n rows of flat keys. NULL matches NULL in the keys that are nullSafe, and otherwise nothing.
func NewIndex(keys []*vector.Vector, n int, nullSafe []bool) *Index {
	x := &Index{nullSafe: nullSafe}
	numbers, distinct := mem.Make[uint32](n), 1
	if len(keys) == 1 && !nullSafe[0] {
		x.set = NewIntSet(keys[0])
	}
	switch {
	case x.set != nil:
		distinct = x.set.rank()
		x.NewProber().number(keys, numbers)
	case len(keys) > 0:
		x.fillTable(&vector.Batch{Cols: keys, N: n}, numbers)
		distinct = x.table.Len()
	}
	x.first = mem.Make[uint32](distinct + 1) // and one for Absent
	kernel.Fill(x.first, Absent)
	shared := false
	for row, number := range slices.Backward(numbers) {
		if numbers[row] = Absent; number != Absent {
			shared = shared || x.first[number] != Absent
			numbers[row], x.first[number] = x.first[number], uint32(row)
		}
	}
	if shared {
		x.Next = numbers
	}
	return x
}

func (x *Index) fillTable(keys *vector.Batch, numbers []uint32) {
	x.table = New(keys.Types())
	part, prober := vector.NewBatch(keys.Types()), x.NewProber()
	var rows []uint32
	for first := 0; first < keys.N; first += len(rows) {
		rows = vector.Sequence(rows, first, min(keys.N-first, vector.BatchRows))
		part.Gather(keys, rows)
		x.table.InsertRare(part.Cols, numbers[first:][:len(rows)])
		prober.dropUnmatchable(part.Cols, numbers[first:])
		if first == 0 && x.table.Len() > len(rows)*9/10 {
			x.table.Reserve(keys.N)
		}
	}
}

// Size returns the bytes of memory held.
func (x *Index) Size() int64 {
	size := int64(4 * (len(x.first) + len(x.Next)))
	if x.set != nil {
		size += int64(12 * len(x.set.Bits))
	}
	if x.table != nil {
		size += x.table.Size()
	}
	return size
}

// A Prober looks keys up in an index. It belongs to one worker.
type Prober struct {
	index  *Index
	finder *Finder
	ints   udf.Column[int64]
	nulls  vector.Bitmap
	rows   []uint32
}

// NewProber returns a Prober of x.
func (x *Index) NewProber() *Prober {
	p := &Prober{index: x}
	if x.table != nil {
		p.finder = x.table.NewFinder()
	}
	return p
}

// First sets first[i] to the first row that has the key in row i of keys, or to Absent.
func (p *Prober) First(keys []*vector.Vector, first []uint32) {
	p.number(keys, first)
	byNumber := p.index.first
	for i, number := range first {
		first[i] = byNumber[min(number, uint32(len(byNumber)-1))]
	}
}

func (p *Prober) number(keys []*vector.Vector, numbers []uint32) {
	switch {
	case p.index.set != nil:
		p.index.set.find(p.ints.Flat(keys[0]), numbers)
	case p.finder != nil:
		p.finder.Find(keys, numbers)
	default:
		clear(numbers)
	}
	p.dropUnmatchable(keys, numbers)
}

// dropUnmatchable makes Absent the rows that hold a NULL which matches nothing.
func (p *Prober) dropUnmatchable(keys []*vector.Vector, numbers []uint32) {
	p.nulls = p.nulls[:0]
	for k, key := range keys {
		if !p.index.nullSafe[k] {
			udf.AddNulls(&p.nulls, key)
		}
	}
	p.rows = p.nulls.Rows(p.rows)
	for _, row := range p.rows {
		numbers[row] = Absent
	}
}

// An IntSet is a set of integers as a bitmap of their range.
type IntSet struct {
	Low, High int64
	Bits      vector.Bitmap // bit i stands for Low+i; the last word is empty
	before    []uint32      // the members in all earlier words
}

// NewIntSet returns the set of the values of the flat vector v, or nil if they are not integers, are
// none, or are too sparse.
func NewIntSet(v *vector.Vector) *IntSet {
	if v.Type.Layout() != types.LayoutInt {
		return nil
	}
	low, high := intRange(v)
	// A bitmap may take 32 bytes a value, and for few values up to 8 MB more.
	if low > high || uint64(high-low) > uint64(256*v.N+min(v.N<<17, 1<<26)) {
		return nil
	}
	s := &IntSet{Low: low, High: high, Bits: mem.Make[uint64](int(high-low)>>6 + 2)}
	for i, x := range v.Ints {
		if !v.Nulls.Has(i) {
			s.Bits[(x-low)>>6] |= 1 << ((x - low) & 63)
		}
	}
	return s
}

// rank prepares for find, and returns the number of members.
func (s *IntSet) rank() (members int) {
	s.before = make([]uint32, len(s.Bits))
	for w, word := range s.Bits {
		s.before[w] = uint32(members)
		members += bits.OnesCount64(word)
	}
	return members
}

// find sets ranks[i] to the number of members below values[i], or to Absent if that is no member.
func (s *IntSet) find(values []int64, ranks []uint32) {
	last := uint64(len(s.Bits) - 1)
	for i, x := range values[:len(ranks)] {
		at := uint64(x - s.Low)
		w := min(at>>6, last)
		word := s.Bits[w] << (63 - at&63)
		ranks[i] = (s.before[w] + uint32(bits.OnesCount64(word)) - 1) | (uint32(word>>63) - 1)
	}
}
