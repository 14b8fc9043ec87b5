package stats

import (
	"math/bits"
	"math/rand/v2"

	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// A set is a store of distinct values. It adds to a bag only an index of it, since a collection is
// mostly new values, and a table of package hashtable would take three times their memory.
type set struct {
	bag
	owners []uint32 // the group of each value
	// Open addressing. A slot is the upper half of a hash, which also places it, and a value's row plus one.
	slots []uint64
	shift uint
	seed  uint64

	input   *vector.Vector
	hashes  []uint64
	fresh   []uint32 // the rows of the input that are new, and not yet among the values
	numbers []uint32 // the rows of the values last added
}

func newSet(t *types.Type) *set {
	return &set{bag: bag{values: vector.New(t)}, seed: rand.Uint64(), input: vector.New(t)}
}

func (s *set) size() int64 { return s.bag.size() + int64(4*cap(s.owners)+8*cap(s.slots)) }

// reserve makes room for n values in all.
func (s *set) reserve(n int) {
	if 3*n <= 2*len(s.slots) {
		return
	}
	old, size := s.slots, bits.Len(uint(2*n))
	s.slots, s.shift = mem.Grow([]uint64(nil), 1<<size)[:1<<size], uint(64-size)
	s.owners = mem.Grow(s.owners, 2*len(s.slots)/3-len(s.owners))
	for _, slot := range old {
		if slot != 0 {
			at := int(slot >> s.shift)
			for s.slots[at] != 0 {
				at = (at + 1) & (len(s.slots) - 1)
			}
			s.slots[at] = slot
		}
	}
}

func (s *set) add(groups []uint32, v *vector.Vector) {
	const spread = 0x9E3779B97F4A7C15
	v = v.Flatten(s.input)
	s.reserve(s.values.N + len(groups))
	s.hashes, s.numbers = vector.Resized(s.hashes, len(groups)), vector.Resized(s.numbers, len(groups))
	distinct.HashAll(s.hashes, s.seed, v)
	for i, group := range groups {
		s.hashes[i] = (s.hashes[i] + uint64(group)) * spread
	}
	for i, hash := range s.hashes { // a loop of its own, so that the cache misses of many rows overlap
		s.numbers[i] = uint32(s.slots[hash>>s.shift]) - 1
	}
	s.fresh = s.fresh[:0]
	var ints []int64 // the values, if a glance can compare them
	if v.Type.Layout() == types.LayoutInt {
		ints = s.values.Ints
	}
	for i, group := range groups {
		if row := int(s.numbers[i]); row >= len(ints) || ints[row] != v.Ints[i] || s.owners[row] != group {
			s.numbers[i] = s.insert(group, v, i)
		}
	}
	s.values.AppendRows(v, s.fresh)
}

// insert returns the row of the group's value that equals row i of v, which it adds if need be.
func (s *set) insert(group uint32, v *vector.Vector, i int) uint32 {
	hash := s.hashes[i]
	at := int(hash >> s.shift)
	for ; s.slots[at] != 0; at = (at + 1) & (len(s.slots) - 1) {
		row := uint32(s.slots[at]) - 1
		if (s.slots[at]^hash)>>32 != 0 || s.owners[row] != group {
			continue
		}
		held, j := s.values, int(row)
		if j >= held.N {
			held, j = v, int(s.fresh[j-held.N])
		}
		if distinct.Equal(held, j, v, i) {
			return row
		}
	}
	row := uint32(len(s.owners))
	s.slots[at], s.owners = hash>>32<<32|uint64(row+1), append(s.owners, group)
	s.members.add(group, row)
	s.fresh = append(s.fresh, uint32(i))
	return row
}
