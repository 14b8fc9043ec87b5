package yarn

import (
	"hash/crc32"
	"math"
	"math/bits"

	"hq/vector"
	"hq/vector/types"
)

// A hasher hashes keys alike in every process and on every CPU, which ops/hashtable does not promise.
// Keys that a join or a grouping takes for equal have one hash. It belongs to one goroutine.
type hasher struct {
	scratch []*vector.Vector
	hashes  []uint64
}

func newHasher(keys []*types.Type) *hasher { return &hasher{scratch: vector.NewBatch(keys).Cols} }

// hash returns the hash of each of n keys, borrowed until the next call.
func (h *hasher) hash(keys []*vector.Vector, n int) []uint64 {
	h.hashes = vector.Resized(h.hashes, n)
	clear(h.hashes)
	for c, key := range keys {
		v := key.Flatten(h.scratch[c])
		if v.Type.Layout() == types.LayoutInt && len(v.Nulls) == 0 {
			for i, x := range v.Ints[:n] {
				h.hashes[i] = mix(h.hashes[i], uint64(x))
			}
			continue
		}
		for i := range n {
			h.hashes[i] = mix(h.hashes[i], word(v, i))
		}
	}
	return h.hashes
}

// mix is a step of SplitMix64.
func mix(h, word uint64) uint64 {
	h += word + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// word condenses row i of a flat vector.
func word(v *vector.Vector, i int) (w uint64) {
	const null, nan = 0x6e756c6c6e756c6c, 0x7ff8000000000000
	if v.Nulls.Has(i) {
		return null
	}
	from, to := i, i+1
	switch v.Type.Layout() {
	case types.LayoutInt:
		return uint64(v.Ints[i])
	case types.LayoutFloat:
		if x := v.Floats[i]; math.IsNaN(x) {
			return nan
		} else if x != 0 {
			return math.Float64bits(x)
		}
		return 0
	case types.LayoutWide:
		return mix(v.Wides[i].Lo, 0) + uint64(v.Wides[i].Hi)
	case types.LayoutBytes:
		return uint64(crc32.ChecksumIEEE(v.Bytes(i)))
	case types.LayoutUnion:
		return word(v.Kids[v.Ints[i]], i)
	case types.LayoutList:
		from, to = v.Elems(i)
	}
	for row := from; row < to; row++ {
		for _, kid := range v.Kids {
			w = mix(w, word(kid, row))
		}
	}
	return w
}

// reducerOf returns the reducer, of so many, that has the rows of a hash.
func reducerOf(hash uint64, reducers int) int {
	reducer, _ := bits.Mul64(hash, uint64(reducers))
	return int(reducer)
}
