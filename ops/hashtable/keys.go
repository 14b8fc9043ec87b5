package hashtable

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A key is held as a fixed number of words. A column that is not packed takes one for an integer or a
// float, and two for anything else. Strings of up to 15 bytes fit their words. Longer ones, and nested
// values, leave only a digest, and NULL shares its word with the least BIGINT. Such keys are doubtful:
// equal words do not prove them equal.

const (
	inlineBytes = 15
	digestMark  = 0xff << 56 // in the place of an inline string's length
	// nullWord is every word of a NULL. It is no string's length, no high half of a decimal or a
	// time, and as a float the negative zero, which is held as the positive one.
	nullWord = 1 << 63
	// weakBits is how many low bits of a hash are poorly mixed.
	weakBits = 8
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
	*layout
	scratch []*vector.Vector

	flat     []*vector.Vector
	words    []uint64
	hashes   []uint64
	doubtful vector.Bitmap
}

func newEncoder(columns []*types.Type, l *layout) encoder {
	return encoder{layout: l, scratch: vector.NewBatch(columns).Cols, flat: make([]*vector.Vector, len(columns))}
}

// encode sets the words of n keys, and reports whether every value fits its field.
func (e *encoder) encode(keys []*vector.Vector, n int) (fits bool) {
	fits, e.words = true, vector.Resized(e.words, n*e.width)
	if e.doubtful.Clear(n); e.shared > 0 {
		clear(e.words)
	}
	for c, key := range keys {
		v, f := key.Flatten(e.scratch[c]), &e.fields[c]
		e.flat[c] = v
		if words := e.words[min(f.word, len(e.words)):]; f.packed {
			fits = f.pack(v, words, e.width) && fits
		} else {
			e.encodeColumn(v, words)
			e.markNulls(v, words)
		}
	}
	return fits
}

func (e *encoder) encodeColumn(v *vector.Vector, words []uint64) {
	width, doubtful := e.width, e.doubtful
	switch v.Type.Layout() {
	case types.LayoutInt:
		for i, x := range v.Ints {
			if words[i*width] = uint64(x); x == math.MinInt64 {
				doubtful[i>>6] |= 1 << (i & 63)
			}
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
		e.encodeStrings(v, words)
	default:
		for i := range v.N {
			words[i*width], words[i*width+1] = digest(v, i), digestMark
		}
		e.doubtful.Fill(v.N)
	}
}

func (e *encoder) encodeStrings(v *vector.Vector, words []uint64) {
	for i, s := range v.Spans {
		key, data := (*[2]uint64)(words[i*e.width:]), v.Data[s.Off:]
		if s.Len > inlineBytes {
			key[0], key[1] = maphash.Bytes(seed, data[:s.Len]), digestMark
			e.doubtful[i>>6] |= 1 << (i & 63)
			continue
		}
		if len(data) <= inlineBytes {
			var padded [inlineBytes + 1]byte
			copy(padded[:], data)
			data = padded[:]
		}
		key[0] = binary.LittleEndian.Uint64(data) & (1<<(8*s.Len) - 1)
		key[1] = binary.LittleEndian.Uint64(data[8:])&(1<<(8*(max(s.Len, 8)-8))-1) | uint64(s.Len)<<56
	}
}

func (e *encoder) markNulls(v *vector.Vector, words []uint64) {
	size := wordsOf(v.Type)
	for w, word := range v.Nulls {
		for ; word != 0; word &= word - 1 {
			kernel.Fill(words[(w<<6+bits.TrailingZeros64(word))*e.width:][:size], nullWord)
		}
	}
	if v.Type.Kind == types.KindBigInt {
		e.doubtful.Or(v.Nulls)
	}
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

// hash sets the hashes of the first n keys. It takes a word of every key at a time, so that the
// multiplications of many keys overlap.
func (e *encoder) hash(n int) {
	const start, spread = 0x243f6a8885a308d3, 0xd6e8feb86659fd93
	e.hashes = vector.Resized(e.hashes, n)
	hashes, words, width := e.hashes, e.words, e.width
	if width == 1 {
		for i, word := range words[:len(hashes)] {
			hashes[i] = mix(start, word) * spread
		}
		return
	}
	kernel.Fill(hashes, start)
	for w := range width {
		for i, h := range hashes {
			hashes[i] = mix(h, words[i*width+w]) * spread
		}
	}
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

// A Hasher hashes keys so that they can be partitioned. It belongs to one worker.
type Hasher struct{ encoder }

// NewHasher returns a Hasher for keys of the given columns.
func NewHasher(columns []*types.Type) *Hasher {
	return &Hasher{newEncoder(columns, newLayout(columns, false))}
}

// Hash returns the hash of each of n keys, borrowed until the next call. It is the same throughout a
// process. Its low bits are of no use to a table, and so are fit to partition by.
func (h *Hasher) Hash(keys []*vector.Vector, n int) []uint64 {
	h.encode(keys, n)
	h.hash(n)
	for i := range h.hashes {
		h.hashes[i] >>= weakBits
	}
	return h.hashes
}
