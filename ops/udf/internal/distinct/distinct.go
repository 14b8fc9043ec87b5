// Package distinct finds equal values within one array or map. Package hashtable does that for
// whole batches, at a cost for each call that a few values would not repay.
package distinct

import (
	"hash/maphash"
	"math"
	"math/bits"

	"hq/vector"
	"hq/vector/types"
)

// mostUnhashed is the size up to which comparing with every member is quicker than hashing.
const mostUnhashed = 12

type member struct {
	v   *vector.Vector
	row int
}

// A Set holds rows of flat vectors of one type, which it borrows. NULL equals NULL.
// The zero Set is empty. It belongs to one goroutine.
type Set struct {
	members []member
	slots   []int32 // of a large set: one more than the index of a member, or zero
	seed    maphash.Seed
}

// Clear empties the set, and keeps its memory.
func (s *Set) Clear() { s.members, s.slots = s.members[:0], s.slots[:0] }

// Len returns the number of members.
func (s *Set) Len() int { return len(s.members) }

// Has reports whether a member equals row i of v.
func (s *Set) Has(v *vector.Vector, i int) bool {
	index, _ := s.find(v, i)
	return index >= 0
}

// Add returns the row of the member that equals row i of v. If none does, that row joins, and it returns i.
func (s *Set) Add(v *vector.Vector, i int) int {
	index, slot := s.find(v, i)
	if index >= 0 {
		return s.members[index].row
	}
	s.members = append(s.members, member{v, i})
	switch {
	case len(s.members) <= mostUnhashed:
	case 2*len(s.members) > len(s.slots):
		s.rehash()
	default:
		s.slots[slot] = int32(len(s.members))
	}
	return i
}

// find returns the index of the equal member, or -1 and the slot for it.
func (s *Set) find(v *vector.Vector, i int) (index, slot int) {
	if len(s.slots) == 0 {
		for index, m := range s.members {
			if Equal(m.v, m.row, v, i) {
				return index, 0
			}
		}
		return -1, 0
	}
	mask := len(s.slots) - 1
	for slot = int(hash(s.seed, v, i)) & mask; s.slots[slot] != 0; slot = (slot + 1) & mask {
		if m := s.members[s.slots[slot]-1]; Equal(m.v, m.row, v, i) {
			break
		}
	}
	return int(s.slots[slot]) - 1, slot
}

func (s *Set) rehash() {
	if s.seed == (maphash.Seed{}) {
		s.seed = maphash.MakeSeed()
	}
	s.slots = vector.Resized(s.slots, max(64, 4*len(s.slots)))
	clear(s.slots)
	for index, m := range s.members {
		_, slot := s.find(m.v, m.row)
		s.slots[slot] = int32(index + 1)
	}
}

// HashAll sets a hash for each row of a flat vector that has no NULL. It is the same for rows that are Equal.
func HashAll(hashes []uint64, seed maphash.Seed, v *vector.Vector) {
	switch v.Type.Layout() {
	case types.LayoutInt:
		for i := range hashes {
			high, low := bits.Mul64(uint64(v.Ints[i]), 0xA0761D6478BD642F)
			hashes[i] = high ^ low
		}
	case types.LayoutBytes:
		for i := range hashes {
			hashes[i] = maphash.Bytes(seed, v.Bytes(i))
		}
	default:
		for i := range hashes {
			hashes[i] = hash(seed, v, i)
		}
	}
}

func hash(seed maphash.Seed, v *vector.Vector, i int) uint64 {
	if v.Nulls.Has(i) {
		return 0
	}
	from, to := i, i+1
	switch v.Type.Layout() {
	case types.LayoutInt:
		return maphash.Comparable(seed, v.Ints[i])
	case types.LayoutFloat:
		if math.IsNaN(v.Floats[i]) {
			return 1
		}
		return maphash.Comparable(seed, v.Floats[i])
	case types.LayoutWide:
		return maphash.Comparable(seed, v.Wide(i))
	case types.LayoutBytes:
		return maphash.Bytes(seed, v.Bytes(i))
	case types.LayoutUnion:
		return hash(seed, v.Kids[v.Ints[i]], i)
	case types.LayoutList:
		from, to = v.Elems(i)
	}
	var sum uint64
	for e := from; e < to; e++ {
		for _, kid := range v.Kids {
			sum = 31*sum + hash(seed, kid, e)
		}
	}
	return sum
}

// Equal reports whether row i of a equals row j of b. Both are flat, and NULL equals NULL.
func Equal(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if aNull, bNull := a.Nulls.Has(i), b.Nulls.Has(j); aNull || bNull {
		return aNull == bNull
	}
	switch a.Type.Layout() {
	case types.LayoutInt:
		return a.Ints[i] == b.Ints[j]
	case types.LayoutBytes:
		return string(a.Bytes(i)) == string(b.Bytes(j))
	}
	return vector.Compare(a, i, b, j) == 0
}
