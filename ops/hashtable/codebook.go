package hashtable

import (
	"slices"
	"sync"

	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	// Unlisted is the code of every value that came after its codebook was full.
	Unlisted = -1
	// maxCodes is the size at which a codebook is full: about what the cache holds.
	maxCodes = 1 << 18
	// eagerCodes is the size up to which a codebook takes a whole dictionary, used or not.
	eagerCodes = 1 << 10
	// keptDictionaries is how many a Coder remembers, since grouping sets take turns among a few.
	keptDictionaries = 4
)

// CodeType is the type of codes.
var CodeType = types.Int

// A Codebook gives the values of some columns, taken together, codes from one that all workers share.
// Once it is full it takes no more, so a value either always has its code or is always Unlisted.
type Codebook struct {
	mu     sync.RWMutex
	table  *Table
	memory *mem.Reservation
	full   bool

	decoding sync.Once
	values   []*vector.Vector // by code
	ids      []uint64
}

// NewCodebook returns an empty codebook. It is also full once it has had its share of budget.
func NewCodebook(columns []*types.Type, budget *mem.Budget) *Codebook {
	return &Codebook{table: New(columns), memory: budget.Reserve()}
}

// Decode makes out the values in one column of the flat codes, as a dictionary. No Coder may be at work any more.
func (b *Codebook) Decode(codes *vector.Vector, column int, out *vector.Vector) {
	b.decoding.Do(func() {
		b.values = vector.NewBatch(b.table.columns).Cols
		b.table.Keys(vector.Sequence(nil, 0, b.table.Len()), b.values)
		for range b.values {
			b.ids = append(b.ids, vector.NewBaseID())
		}
	})
	out.SetDictionary(b.values[column], b.ids[column], codes.N)
	for i, code := range codes.Ints {
		out.Codes[i] = uint32(code - 1)
	}
}

// Twins reports whether two vectors are dictionaries with the same codes, as the columns from one side of a join are.
func Twins(a, b *vector.Vector) bool {
	return a.Enc == vector.Dictionary && b.Enc == vector.Dictionary && a.Base.N == b.Base.N && slices.Equal(a.Codes, b.Codes)
}

// A Coder looks values up in a codebook, and adds those that are new. It belongs to one worker.
type Coder struct {
	// Missed is set once a value was Unlisted.
	Missed bool

	book       *Codebook
	finder     *Finder
	numbers    []uint32
	out, codes *vector.Vector

	recent  []*codedDictionary
	ids     []uint64
	entries []uint32
	values  *vector.Batch
}

// A codedDictionary has the codes of a dictionary's entries, or zero for those that no row has used.
type codedDictionary struct {
	of      []uint64 // the BaseID of each column
	id      uint64
	codes   *vector.Vector
	unknown int
}

// NewCoder returns a Coder of b.
func (b *Codebook) NewCoder() *Coder {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return &Coder{
		book: b, finder: b.table.NewFinder(), values: vector.NewBatch(b.table.columns),
		out: vector.New(CodeType), codes: vector.New(CodeType),
	}
}

// Code returns the codes of the rows of columns, borrowed until the next call. If the columns are twins
// or constants, so is the result, and its base holds only the entries that rows have used.
func (c *Coder) Code(columns []*vector.Vector) *vector.Vector {
	n, lead := columns[0].N, (*vector.Vector)(nil)
	c.ids = c.ids[:0]
	for _, v := range columns {
		if lead == nil && v.Enc == vector.Dictionary {
			lead = v
		}
		if c.ids = append(c.ids, v.BaseID); v.BaseID == 0 || v.Enc != vector.Constant && v != lead && (lead == nil || !Twins(lead, v)) {
			c.lookUp(columns, n, c.out)
			return c.out
		}
	}
	if lead == nil {
		d := c.dictionary(columns, 1, []uint32{0})
		c.out.SetConstant(d.codes, d.id, n)
		return c.out
	}
	d := c.dictionary(columns, lead.Base.N, lead.Codes)
	c.out.SetDictionary(d.codes, d.id, n)
	copy(c.out.Codes, lead.Codes)
	return c.out
}

// dictionary returns the codes of the columns' dictionary of the given size, with at least the used entries known.
func (c *Coder) dictionary(columns []*vector.Vector, size int, used []uint32) *codedDictionary {
	at := slices.IndexFunc(c.recent, func(d *codedDictionary) bool { return slices.Equal(d.of, c.ids) })
	if at < 0 {
		d := &codedDictionary{codes: vector.New(CodeType)}
		if len(c.recent) == keptDictionaries {
			d, c.recent = c.recent[0], c.recent[1:]
		}
		d.of, d.id, d.unknown = append(d.of[:0], c.ids...), vector.NewBaseID(), size
		d.codes.Resize(size)
		clear(d.codes.Ints)
		at, c.recent = len(c.recent), append(c.recent, d)
		if size+c.book.size() <= eagerCodes {
			used = vector.Sequence(nil, 0, size)
		}
	}
	d := c.recent[at]
	if d.unknown > 0 {
		c.learn(d, columns, used)
	}
	return d
}

// learn looks up those of the used entries that are not known yet.
func (c *Coder) learn(d *codedDictionary, columns []*vector.Vector, used []uint32) {
	known, entries := d.codes.Ints, c.entries[:0]
	for _, entry := range used {
		if known[entry] == 0 {
			known[entry], entries = Unlisted, append(entries, entry)
		}
	}
	if c.entries, d.unknown = entries, d.unknown-len(entries); len(entries) == 0 {
		return
	}
	for i, v := range columns {
		if v.Enc == vector.Constant {
			c.values.Cols[i].Gather(v, entries)
		} else {
			c.values.Cols[i].Gather(v.Base, entries)
		}
	}
	c.lookUp(c.values.Cols, len(entries), c.codes)
	for i, entry := range entries {
		known[entry] = c.codes.Ints[i]
	}
}

func (b *Codebook) size() int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.table.Len()
}

// lookUp makes out the codes of n rows.
func (c *Coder) lookUp(keys []*vector.Vector, n int, out *vector.Vector) {
	c.numbers = vector.Resized(c.numbers, n)
	if full := c.find(keys); !full && slices.Contains(c.numbers, Absent) && !c.insert(keys) {
		c.find(keys) // another worker has just filled it
	}
	out.Resize(n)
	for i, number := range c.numbers {
		if out.Ints[i] = int64(number) + 1; number == Absent {
			out.Ints[i], c.Missed = Unlisted, true
		}
	}
}

func (c *Coder) find(keys []*vector.Vector) (full bool) {
	c.book.mu.RLock()
	defer c.book.mu.RUnlock()
	c.finder.Find(keys, c.numbers)
	return c.book.full
}

// insert reports false if the codebook is full.
func (c *Coder) insert(keys []*vector.Vector) bool {
	b := c.book
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.full {
		return false
	}
	b.table.InsertRare(keys, c.numbers)
	b.full = b.table.Len() >= maxCodes || !b.memory.TryShare(b.table.Size())
	return true
}
