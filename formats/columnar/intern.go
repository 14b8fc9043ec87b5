package columnar

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

const (
	unknownCode = math.MaxUint32
	spreadKey   = 0x9e3779b97f4a7c15 // odd, with well mixed bits
	cachedSlots = 16 << 10           // up to so many, a table is kept sparser, to spare mispredicted branches
	// A key with this bit is the hash of a string; one without is a short string itself, under its length.
	hashedString = 1 << 63
)

// An Interner numbers the distinct values of a column chunk, by open addressing. It belongs to one writer.
type Interner struct {
	slots  []uint32 // a code plus one, or zero
	keys   []uint64 // of each code
	batch  []uint64 // the keys of the rows in hand
	seed   maphash.Seed
	flat   *vector.Vector
	baseID uint64
	known  []uint32 // the code of each row of the dictionary with baseID, or unknownCode
}

// Size returns the bytes of memory that t holds.
func (t *Interner) Size() int64 {
	return int64(4*(cap(t.slots)+cap(t.known)) + 8*(cap(t.keys)+cap(t.batch)))
}

// Reset forgets all values.
func (t *Interner) Reset() {
	clear(t.slots)
	t.keys, t.baseID = t.keys[:0], 0
}

// AppendCodes appends the code of each row of v, which has no NULL, and adds new values to distinct.
func (t *Interner) AppendCodes(codes []uint32, v, distinct *vector.Vector) []uint32 {
	if t.flat == nil {
		t.flat, t.seed, t.slots = vector.New(v.Type), maphash.MakeSeed(), make([]uint32, 64)
	}
	at := len(codes)
	codes = slices.Grow(codes, v.N)[:at+v.N]
	remember := v.Enc == vector.Dictionary && v.BaseID != 0
	if remember && t.recall(codes[at:], v) {
		return codes
	}
	t.lookUp(codes[at:], v.Flatten(t.flat), distinct)
	if remember {
		for i, theirs := range v.Codes {
			t.known[theirs] = codes[at+i]
		}
	}
	return codes
}

// recall translates the codes of a dictionary vector, and reports whether all have been met before.
func (t *Interner) recall(codes []uint32, v *vector.Vector) bool {
	if v.BaseID != t.baseID {
		t.baseID, t.known = v.BaseID, vector.Resized(t.known, v.Base.N)
		kernel.Fill(t.known, unknownCode)
	}
	return kernel.Lookup(codes, t.known, v.Codes) != unknownCode
}

func (t *Interner) lookUp(codes []uint32, v, distinct *vector.Vector) {
	exact := t.computeKeys(v)
	for i := 0; i < len(codes); i++ {
		if exact {
			if i += t.findFirstTry(codes[i:], t.batch[i:]); i == len(codes) {
				return
			}
		}
		key, mask := t.batch[i], uint64(len(t.slots)-1)
		for s := key * spreadKey >> bits.LeadingZeros64(mask); ; s = (s + 1) & mask {
			code := t.slots[s] - 1
			if code == unknownCode {
				codes[i] = t.insert(s, key)
				distinct.AppendRow(v, i)
				break
			}
			if t.keys[code] == key && (exact || sameValue(v, i, distinct, int(code))) {
				codes[i] = code
				break
			}
		}
	}
}

// findFirstTry gives codes to the leading keys that lie in their own slots, and returns how many do.
// It makes no call, so that its state stays in registers.
func (t *Interner) findFirstTry(codes []uint32, batch []uint64) int {
	slots, keys, shift := t.slots, t.keys, bits.LeadingZeros64(uint64(len(t.slots)-1))&63
	codes = codes[:len(batch)]
	for i, key := range batch {
		code := slots[key*spreadKey>>shift] - 1
		if int(code) >= len(keys) || keys[code] != key {
			return i
		}
		codes[i] = code
	}
	return len(batch)
}

// computeKeys fills t.batch, and reports whether rows with the same key are surely the same.
func (t *Interner) computeKeys(v *vector.Vector) (exact bool) {
	t.batch = vector.Resized(t.batch, v.N)
	keys := t.batch
	switch v.Type.Layout() {
	case types.LayoutInt:
		for i, x := range v.Ints {
			keys[i] = uint64(x)
		}
	case types.LayoutFloat:
		for i, x := range v.Floats {
			keys[i] = math.Float64bits(x)
		}
	case types.LayoutWide:
		for i, x := range v.Wides {
			keys[i] = x.Lo ^ bits.RotateLeft64(uint64(x.Hi)*spreadKey, 32)
		}
		return false
	default:
		var all uint64
		for i, span := range v.Spans {
			if span.Len < 8 {
				keys[i] = kernel.LoadWord(v.Data, int(span.Off))&(1<<(8*span.Len)-1) | uint64(span.Len)<<56
			} else {
				keys[i] = maphash.Bytes(t.seed, v.Bytes(i)) | hashedString
			}
			all |= keys[i]
		}
		return all&hashedString == 0
	}
	return true
}

func sameValue(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if len(a.Wides) > 0 {
		return a.Wides[i] == b.Wides[j]
	}
	return bytes.Equal(a.Bytes(i), b.Bytes(j))
}

// insert gives a key the next code, in an empty slot.
func (t *Interner) insert(slot, key uint64) uint32 {
	t.keys = append(t.keys, key)
	t.slots[slot] = uint32(len(t.keys))
	if 8*len(t.keys) > len(t.slots) && len(t.slots) < cachedSlots || 4*len(t.keys) > len(t.slots) {
		t.slots = make([]uint32, 4*len(t.slots))
		shift := bits.LeadingZeros64(uint64(len(t.slots) - 1))
		for code, key := range t.keys {
			s := key * spreadKey >> shift
			for t.slots[s] != 0 {
				s = (s + 1) & uint64(len(t.slots)-1)
			}
			t.slots[s] = uint32(code + 1)
		}
	}
	return uint32(len(t.keys) - 1)
}
