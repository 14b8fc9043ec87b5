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
)

// CodeType is the type of codes.
var CodeType = types.Int

// A Codebook gives the strings of a column codes, from one, that all workers share. Once it is full it
// takes no more, so a value either always has its code or is always Unlisted.
type Codebook struct {
	mu     sync.RWMutex
	table  *Table
	memory *mem.Reservation
	full   bool
	id     uint64
}

// NewCodebook returns an empty codebook, which is also full when budget is crowded.
func NewCodebook(column *types.Type, budget *mem.Budget) *Codebook {
	return &Codebook{table: New([]*types.Type{column}), memory: budget.Reserve(), full: budget.Crowded(), id: vector.NewBaseID()}
}

// Decode makes out the values of the flat codes, as a dictionary. No Coder may be at work any more.
func (b *Codebook) Decode(codes, out *vector.Vector) {
	out.SetDictionary(b.table.stored[0], b.id, codes.N)
	for i, code := range codes.Ints {
		out.Codes[i] = uint32(code - 1)
	}
}

// A Coder looks values up in a codebook, and adds those that are new. It belongs to one worker.
type Coder struct {
	book    *Codebook
	finder  *Finder
	numbers []uint32
	out     *vector.Vector
	// Missed is set once a value was Unlisted.
	Missed bool

	// The codes of the last dictionary's entries, or zero for those that no row has used.
	base           *vector.Vector
	baseOf, baseID uint64
	unknown        int
	entries        []uint32
	values, codes  *vector.Vector
}

// NewCoder returns a Coder of b.
func (b *Codebook) NewCoder() *Coder {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return &Coder{
		book: b, finder: b.table.NewFinder(), values: vector.New(b.table.columns[0]),
		out: vector.New(CodeType), base: vector.New(CodeType), codes: vector.New(CodeType),
	}
}

// Code returns the codes of v in v's encoding, borrowed until the next call. The base of a dictionary
// holds only the entries that rows have used.
func (c *Coder) Code(v *vector.Vector) *vector.Vector {
	switch {
	case v.Enc == vector.Constant:
		c.values.Gather(v.Base, []uint32{0})
		c.lookUp(c.values, c.codes)
		c.out.SetConstant(c.codes, v.BaseID, v.N)
	case v.Enc == vector.Dictionary && v.BaseID != 0:
		c.learn(v)
		c.out.SetDictionary(c.base, c.baseID, v.N)
		copy(c.out.Codes, v.Codes)
	default:
		c.lookUp(v, c.out)
	}
	return c.out
}

// learn looks up the entries of v's dictionary that its rows use for the first time.
func (c *Coder) learn(v *vector.Vector) {
	used := v.Codes
	if v.BaseID != c.baseOf {
		c.baseOf, c.baseID, c.unknown = v.BaseID, vector.NewBaseID(), v.Base.N
		c.base.Resize(v.Base.N)
		clear(c.base.Ints)
		if v.Base.N+c.book.size() <= eagerCodes {
			used = vector.Sequence(nil, 0, v.Base.N)
		}
	}
	if c.unknown == 0 {
		return
	}
	known, entries := c.base.Ints, c.entries[:0]
	for _, entry := range used {
		if known[entry] == 0 {
			known[entry], entries = Unlisted, append(entries, entry)
		}
	}
	if c.entries, c.unknown = entries, c.unknown-len(entries); len(entries) == 0 {
		return
	}
	c.values.Gather(v.Base, entries)
	c.lookUp(c.values, c.codes)
	for i, entry := range entries {
		known[entry] = c.codes.Ints[i]
	}
}

func (b *Codebook) size() int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.table.Len()
}

// lookUp makes out the codes of values.
func (c *Coder) lookUp(values, out *vector.Vector) {
	keys := []*vector.Vector{values}
	c.numbers = vector.Resized(c.numbers, values.N)
	if full := c.find(keys); !full && slices.Contains(c.numbers, Absent) && !c.insert(keys) {
		c.find(keys) // another worker has just filled it
	}
	out.Resize(values.N)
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
