package hashtable

import (
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// maxDirect is the most entries in a direct index.
const maxDirect = 1 << 19

// A directIndex stands before the hash table when each column of the key has few possible values: the
// codes of a dictionary, a short range of integers, or flags of one byte. It remembers the number of
// each combination in an array, so that only a combination's first row is hashed.
type directIndex struct {
	domains []domain
	numbers []uint32 // by combination; empty until the domains are known
	// After a batch that did not suit, the next few are not examined: ever more, if none does.
	skip, backoff int
	filled, rows  int // all the entries that were ever set up, and all the rows

	combinations []uint32
	missed       []uint32
	missedKeys   *vector.Batch
	missedFound  []uint32
}

// A domain maps the values of a column to the codes from zero up to size.
type domain struct {
	enc    vector.Encoding
	baseID uint64
	low    int64 // of integers; the last code is NULL's
	size   uint64
	twin   int // if not zero, one more than the earlier column whose codes this one repeats
}

func (d *directIndex) forget() { d.domains, d.numbers = d.domains[:0], d.numbers[:0] }

// insert is Table.Insert, and reports false if the keys do not suit.
func (d *directIndex) insert(t *Table, keys []*vector.Vector, numbers []uint32) bool {
	if d.rows += len(numbers); d.skip > 0 {
		d.skip--
		return false
	}
	if !d.adapt(keys) {
		d.forget()
		d.backoff = min(2*d.backoff+1, 255)
		d.skip = d.backoff
		return false
	}
	d.backoff /= 2
	d.combinations = vector.Resized(d.combinations, len(numbers))
	clear(d.combinations)
	for c, v := range keys {
		d.domains[c].combine(d.combinations, v)
	}
	if kernel.Lookup(numbers, d.numbers, d.combinations) == Absent {
		d.learn(t, keys, numbers)
	}
	return true
}

// learn hashes the rows whose combination is new.
func (d *directIndex) learn(t *Table, keys []*vector.Vector, numbers []uint32) {
	d.missed = d.missed[:0]
	for i, combination := range d.combinations {
		if d.numbers[combination] == Absent {
			d.numbers[combination] = 0 // for now, so that each is listed once
			d.missed = append(d.missed, uint32(i))
		}
	}
	if d.missedKeys == nil {
		d.missedKeys = vector.NewBatch(t.columns)
	}
	d.missedKeys.Gather(&vector.Batch{Cols: keys}, d.missed)
	d.missedFound = vector.Resized(d.missedFound, len(d.missed))
	t.InsertRare(d.missedKeys.Cols, d.missedFound)
	for m, row := range d.missed {
		d.numbers[d.combinations[row]] = d.missedFound[m]
	}
	kernel.Lookup(numbers, d.numbers, d.combinations)
}

// adapt makes the domains cover the keys, and reports whether they are small enough.
func (d *directIndex) adapt(keys []*vector.Vector) bool {
	changed, total := len(d.domains) == 0, uint64(1)
	if changed {
		d.domains = append(d.domains, make([]domain, len(keys))...)
	}
	for c, v := range keys {
		covering, ok := d.domains[c].covering(v)
		if twin := twinOf(keys, c); twin >= 0 {
			covering.size, covering.twin = 1, twin+1
		}
		if total *= covering.size; !ok || total > maxDirect {
			return false
		}
		changed = changed || covering != d.domains[c] || v.Enc != vector.Flat && v.BaseID == 0
		d.domains[c] = covering
	}
	if changed {
		if d.filled > 2*maxDirect+8*d.rows {
			return false // the domains change too often to pay for themselves
		}
		d.filled += int(total)
		d.numbers = vector.Resized(d.numbers, int(total))
		kernel.Fill(d.numbers, Absent)
	}
	return true
}

// twinOf returns the first column that is a twin of column c, or else -1. Column c then adds nothing to a combination.
func twinOf(keys []*vector.Vector, c int) int {
	return slices.IndexFunc(keys[:c], func(v *vector.Vector) bool { return Twins(v, keys[c]) })
}

// covering returns the domain, d if that serves, that has a code for each row of v.
func (d domain) covering(v *vector.Vector) (domain, bool) {
	switch layout := v.Type.Layout(); {
	case v.Enc == vector.Constant:
		return domain{enc: v.Enc, baseID: v.BaseID, size: 1}, true
	case v.Enc == vector.Dictionary:
		return domain{enc: v.Enc, baseID: v.BaseID, size: uint64(v.Base.N)}, true
	case layout == types.LayoutBytes:
		return domain{size: 256 + 2}, !slices.ContainsFunc(v.Spans, func(s vector.Span) bool { return s.Len > 1 })
	case layout != types.LayoutInt:
		return d, false
	}
	values := spanOf(v)
	low, high := values.low, values.high
	if d.enc == vector.Flat && d.size > 0 {
		top := d.low + int64(d.size) - 2
		if low > high || d.low <= low && high <= top {
			return d, true
		}
		low, high = min(low, d.low), max(high, top)
	}
	if low > high {
		low, high = 0, 0
	}
	distance := uint64(high - low)
	if distance >= maxDirect || low < -1<<62 || high > 1<<62 {
		return d, false
	}
	slack := distance / 4 // so that a range that creeps outwards changes the domain only a few times
	return domain{low: low - int64(slack), size: distance + 2*slack + 2}, true
}

// combine makes each row's code the next digit of its combination.
func (d domain) combine(combinations []uint32, v *vector.Vector) {
	size := uint32(d.size)
	switch {
	case size == 1:
	case v.Enc == vector.Dictionary:
		kernel.MultiplyAdd(combinations, size, v.Codes)
	case v.Type.Layout() == types.LayoutInt:
		for i, x := range v.Ints {
			code := uint32(x - d.low)
			if v.Nulls.Has(i) {
				code = size - 1
			}
			combinations[i] = combinations[i]*size + code
		}
	default:
		for i, s := range v.Spans {
			code := uint32(256)
			if v.Nulls.Has(i) {
				code = 257
			} else if s.Len > 0 {
				code = uint32(v.Data[s.Off])
			}
			combinations[i] = combinations[i]*size + code
		}
	}
}
