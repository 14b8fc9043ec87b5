package hashtable

import (
	"slices"
	"sync/atomic"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/mem"
)

// An Index finds the rows of a batch that have a given key. It is never changed once made.
type Index struct {
	nullSafe []bool
	// A key's number is its rank in a set of integers if that is dense enough, and else the row under
	// which a table has it. With neither there are no keys, and every row matches.
	set   *IntSet
	table *Table

	first []uint32 // by number; nil if each row's number is the row
	// Next gives the following row that has the same key, or Absent. It is nil if no two rows share a key.
	Next []uint32
}

// taskRows is how many rows one task indexes.
const taskRows = 1 << 15

// NewIndex indexes the n rows of flat keys, which it goes on borrowing. NULL matches NULL in the keys
// that are nullSafe, and otherwise nothing.
func NewIndex(keys []*vector.Vector, n int, nullSafe []bool, run kernel.Runner) (*Index, error) {
	x, all, numbers := &Index{nullSafe: nullSafe}, &vector.Batch{Cols: keys, N: n}, 1
	if len(keys) == 1 && !nullSafe[0] {
		x.set = NewIntSet(keys[0])
	}
	switch {
	case x.set != nil:
		if numbers = x.set.rank(); numbers == n && slices.IsSorted(keys[0].Ints) {
			return x, nil
		}
	case len(keys) > 0:
		x.table, numbers = newRowTable(all), n
	}
	numberOf := mem.Make[uint32](n)
	err := run((n+taskRows-1)/taskRows, func(task int) error {
		x.numberRows(all, task*taskRows, numberOf[task*taskRows:min(n, (task+1)*taskRows)])
		return nil
	})
	if err == nil && (x.table == nil || !ownRows(numberOf)) {
		x.chain(numberOf, numbers)
	}
	return x, err
}

// newRowTable returns a table with room for each row of keys under its own number, and none in its slots yet.
func newRowTable(keys *vector.Batch) *Table {
	t := New(keys.Types())
	t.widen(t.columns, keys.Cols)
	t.reserve(keys.N)
	t.n, t.words, t.stored = keys.N, t.words[:keys.N*t.width], keys.Cols
	return t
}

// numberRows finds the numbers of some rows from first on. Other workers do the same meanwhile.
func (x *Index) numberRows(all *vector.Batch, first int, numbers []uint32) {
	part, p := vector.NewBatch(all.Types()), x.NewProber()
	var rows []uint32
	for some := range slices.Chunk(numbers, vector.BatchRows) {
		rows = vector.Sequence(rows, first, len(some))
		if part.Gather(all, rows); x.table == nil {
			p.number(part.Cols, some)
		} else {
			copy(some, rows)
			p.dropUnmatchable(part.Cols, some)
			p.finder.claimSlots(part.Cols, first, some)
		}
		first += len(some)
	}
}

// claimSlots enters the rows from first on into a table of rows, but for those whose number is Absent.
// A row whose key has a slot already takes the number in that.
func (f *Finder) claimSlots(keys []*vector.Vector, first int, numbers []uint32) {
	t := f.table
	f.encode(keys, len(numbers))
	f.hash(len(numbers))
	copy(t.words[first*t.width:], f.words)
	f.slots = vector.Resized(f.slots, len(numbers))
	for i, hash := range f.hashes { // on their own, these cache misses overlap
		f.slots[i] = atomic.LoadUint64(&t.slots[hash>>(t.shift&63)])
	}
	for i, hash := range f.hashes {
		for at, slot := hash>>t.shift, f.slots[i]; numbers[i] != Absent; slot = atomic.LoadUint64(&t.slots[at]) {
			if slot == 0 {
				if atomic.CompareAndSwapUint64(&t.slots[at], 0, slotOf(hash, numbers[i])) {
					break
				}
				continue
			}
			if (slot^hash)>>32 == 0 && f.equals(i, uint32(slot)-1) {
				numbers[i] = uint32(slot) - 1
				break
			}
			at = (at + 1) & uint64(len(t.slots)-1)
		}
	}
}

// ownRows reports whether each row that has a number has its own place for that.
func ownRows(numberOf []uint32) bool {
	for row, number := range numberOf {
		if number != uint32(row) && number != Absent {
			return false
		}
	}
	return true
}

// chain links the rows of each of the given count of numbers, in order. It overwrites numberOf.
func (x *Index) chain(numberOf []uint32, numbers int) {
	x.first = mem.Make[uint32](numbers + 1) // and one for Absent
	kernel.Fill(x.first, Absent)
	shared := false
	for row, number := range slices.Backward(numberOf) {
		if number != Absent {
			shared = shared || x.first[number] != Absent
			numberOf[row], x.first[number] = x.first[number], uint32(row)
		}
	}
	if shared {
		x.Next = numberOf
	}
}

// Size returns the bytes of memory held beyond the keys.
func (x *Index) Size() int64 {
	size := int64(4 * (len(x.first) + len(x.Next)))
	if x.set != nil {
		size += int64(12 * len(x.set.Bits))
	}
	if x.table != nil {
		size += int64(8 * (cap(x.table.slots) + cap(x.table.words)))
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

	// The first rows for the values of a dictionary that has served for more rows than it has values.
	baseID   uint64
	baseRows int
	byCode   []uint32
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
	switch {
	case len(keys) != 1 || !p.knowsCodes(keys[0]):
		p.lookUp(keys, first)
	case keys[0].Enc == vector.Constant:
		kernel.Fill(first, p.byCode[0])
	default:
		kernel.Gather(first, p.byCode, keys[0].Codes)
	}
}

// knowsCodes reports whether byCode serves a key, and fills it once that pays.
func (p *Prober) knowsCodes(key *vector.Vector) bool {
	if key.BaseID == 0 || key.Base == nil {
		return false
	}
	if key.BaseID != p.baseID {
		p.baseID, p.baseRows, p.byCode = key.BaseID, 0, p.byCode[:0]
	}
	if p.baseRows += key.N; len(p.byCode) == 0 && p.baseRows >= key.Base.N {
		p.byCode = vector.Resized(p.byCode, key.Base.N)
		p.lookUp([]*vector.Vector{key.Base}, p.byCode)
	}
	return len(p.byCode) > 0
}

func (p *Prober) lookUp(keys []*vector.Vector, first []uint32) {
	p.number(keys, first)
	byNumber := p.index.first
	if byNumber == nil {
		return
	}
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
