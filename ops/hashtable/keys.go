package hashtable

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"hq/vector"
	"hq/vector/types"
)

// A key is held as a fixed number of words: one for an integer or a float, two for anything else, and
// a bit for each column that may be NULL. Strings of up to 15 bytes fit their words. Longer ones, and
// nested values, leave only a digest there, so equal words must be confirmed by the values.

const (
	inlineBytes = 15
	digestMark  = 0xff << 56 // in the place of an inline string's length
)

// seed is the same for all tables of a process, so that their hashes can partition one another's keys.
var seed = maphash.MakeSeed()

func wordsOf(t *types.Type) int {
	if t.Layout() <= types.LayoutFloat {
		return 1
	}
	return 2
}

// An encoder turns a batch of keys into words and hashes.
type encoder struct {
	width   int // words in a key
	masks   int // of which, at the end, for NULLs
	scratch []*vector.Vector

	flat    []*vector.Vector
	words   []uint64
	hashes  []uint64
	inexact bool // some key holds a digest
}

func newEncoder(columns []*types.Type, nullable bool) encoder {
	e := encoder{scratch: vector.NewBatch(columns).Cols, flat: make([]*vector.Vector, len(columns))}
	if nullable {
		e.masks = vector.Words(len(columns))
	}
	e.width = e.masks
	for _, t := range columns {
		e.width += wordsOf(t)
	}
	return e
}

func (e *encoder) encode(keys []*vector.Vector, n int) {
	e.words, e.hashes, e.inexact = vector.Resized(e.words, n*e.width), vector.Resized(e.hashes, n), false
	if e.masks > 0 {
		clear(e.words)
	}
	at := 0
	for c, key := range keys {
		v := key.Flatten(e.scratch[c])
		e.flat[c] = v
		e.encodeColumn(v, e.words[at:])
		if e.masks > 0 {
			e.markNulls(v, c, at)
		}
		at += wordsOf(v.Type)
	}
	for i := range e.hashes {
		e.hashes[i] = hashWords(e.words[i*e.width : (i+1)*e.width])
	}
}

// A Hasher hashes keys as Table.Hash does, without a table. It belongs to one worker.
type Hasher struct{ encoder }

// NewHasher returns a Hasher for keys that may be NULL.
func NewHasher(columns []*types.Type) *Hasher { return &Hasher{newEncoder(columns, true)} }

// Hash returns the hash of each of n keys, borrowed until the next call.
func (h *Hasher) Hash(keys []*vector.Vector, n int) []uint64 {
	h.encode(keys, n)
	for i := range h.hashes {
		h.hashes[i] >>= weakBits
	}
	return h.hashes
}

// weakBits is how many low bits of a hash are poorly mixed.
const weakBits = 8

func (e *encoder) encodeColumn(v *vector.Vector, words []uint64) {
	width := e.width
	switch v.Type.Layout() {
	case types.LayoutInt:
		for i, x := range v.Ints {
			words[i*width] = uint64(x)
		}
	case types.LayoutFloat:
		for i, x := range v.Floats {
			words[i*width] = floatWord(x)
		}
	case types.LayoutWide:
		for i, x := range v.Wides {
			words[i*width], words[i*width+1] = x.Lo, uint64(x.Hi)
		}
	case types.LayoutBytes:
		for i, s := range v.Spans {
			if s.Len <= inlineBytes {
				words[i*width], words[i*width+1] = inline(v.Data[s.Off:], uint(s.Len))
			} else {
				words[i*width], words[i*width+1], e.inexact = maphash.Bytes(seed, v.Bytes(i)), digestMark, true
			}
		}
	default:
		for i := range v.N {
			words[i*width], words[i*width+1], e.inexact = digest(v, i), digestMark, true
		}
	}
}

// markNulls gives the NULLs of column c, whose words start at at, zero words and their bit.
func (e *encoder) markNulls(v *vector.Vector, c, at int) {
	for w, word := range v.Nulls {
		for ; word != 0; word &= word - 1 {
			key := e.words[(w<<6+bits.TrailingZeros64(word))*e.width:]
			clear(key[at : at+wordsOf(v.Type)])
			key[e.width-e.masks+c>>6] |= 1 << (c & 63)
		}
	}
}

// inline returns the words of the first n bytes of data.
func inline(data []byte, n uint) (lo, hi uint64) {
	if len(data) < 16 {
		var padded [16]byte
		copy(padded[:], data[:n])
		data = padded[:]
	}
	lo = binary.LittleEndian.Uint64(data) & (1<<(8*n) - 1)
	hi = binary.LittleEndian.Uint64(data[8:]) & (1<<(8*(max(n, 8)-8)) - 1)
	return lo, hi | uint64(n)<<56
}

// floatWord is the same for the two zeros, and for every NaN.
func floatWord(x float64) uint64 {
	switch {
	case x == 0:
		return 0
	case math.IsNaN(x):
		return math.MaxUint64
	}
	return math.Float64bits(x)
}

func mix(h, word uint64) uint64 {
	hi, lo := bits.Mul64(h^word, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func hashWords(key []uint64) uint64 {
	h := uint64(0x243f6a8885a308d3)
	for _, word := range key {
		h = mix(h, word)
	}
	return h * 0xd6e8feb86659fd93
}

// digest hashes row i of a flat vector of any type.
func digest(v *vector.Vector, i int) uint64 {
	if v.Nulls.Has(i) {
		return 1
	}
	h, from, to := uint64(2), i, i+1
	switch v.Type.Layout() {
	case types.LayoutInt:
		return uint64(v.Ints[i])
	case types.LayoutFloat:
		return floatWord(v.Floats[i])
	case types.LayoutWide:
		return mix(mix(h, v.Wides[i].Lo), uint64(v.Wides[i].Hi))
	case types.LayoutBytes:
		return maphash.Bytes(seed, v.Bytes(i))
	case types.LayoutUnion:
		return mix(mix(h, uint64(v.Ints[i])), digest(v.Kids[v.Ints[i]], i))
	case types.LayoutList:
		from, to = v.Elems(i)
	}
	for row := from; row < to; row++ {
		for _, kid := range v.Kids {
			h = mix(h+1, digest(kid, row))
		}
	}
	return h
}
