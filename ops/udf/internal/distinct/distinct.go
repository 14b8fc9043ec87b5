// Package distinct finds equal values within one array or map. Package hashtable does that for
// whole batches, at a cost for each call that a few values would not repay.
package distinct

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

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
	seed    uint64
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
	if s.seed == 0 {
		s.seed = rand.Uint64()
	}
	s.slots = vector.Resized(s.slots, max(64, 4*len(s.slots)))
	clear(s.slots)
	for index, m := range s.members {
		_, slot := s.find(m.v, m.row)
		s.slots[slot] = int32(index + 1)
	}
}

// HashAll sets a hash for each row of a flat vector that has no NULL. It is the same for rows that are Equal,
// and under one seed in every process.
func HashAll(hashes []uint64, seed uint64, v *vector.Vector) {
	switch v.Type.Layout() {
	case types.LayoutInt:
		for i := range hashes {
			hashes[i] = mix(seed, uint64(v.Ints[i]))
		}
	case types.LayoutBytes:
		for i := range hashes {
			hashes[i] = hashBytes(seed, v.Bytes(i))
		}
	default:
		for i := range hashes {
			hashes[i] = hash(seed, v, i)
		}
	}
}

// mix is the finalizer of SplitMix64, under which each bit of the result depends on every bit of the word.
func mix(state, word uint64) uint64 {
	x := state ^ word
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

func hashBytes(seed uint64, b []byte) uint64 {
	state := seed + uint64(len(b))*0x9E3779B97F4A7C15
	switch n := len(b); {
	case n == 0:
		return mix(state, 1<<63)
	case n < 4:
		return mix(state, uint64(b[0])|uint64(b[n/2])<<8|uint64(b[n-1])<<16)
	case n < 8:
		return mix(state, uint64(binary.LittleEndian.Uint32(b))<<32|uint64(binary.LittleEndian.Uint32(b[n-4:])))
	}
	for rest := b; len(rest) > 8; rest = rest[8:] {
		state = mix(state, binary.LittleEndian.Uint64(rest))
	}
	return mix(state, binary.LittleEndian.Uint64(b[len(b)-8:]))
}

func hash(seed uint64, v *vector.Vector, i int) uint64 {
	if v.Nulls.Has(i) {
		return seed
	}
	from, to := i, i+1
	switch v.Type.Layout() {
	case types.LayoutInt:
		return mix(seed, uint64(v.Ints[i]))
	case types.LayoutFloat:
		if math.IsNaN(v.Floats[i]) {
			return mix(seed, math.MaxUint64)
		}
		return mix(seed, math.Float64bits(v.Floats[i]+0)) // adding zero makes the two zeros one
	case types.LayoutWide:
		return mix(mix(seed, v.Wide(i).Lo), uint64(v.Wide(i).Hi))
	case types.LayoutBytes:
		return hashBytes(seed, v.Bytes(i))
	case types.LayoutUnion:
		return mix(hash(seed, v.Kids[v.Ints[i]], i), uint64(v.Ints[i]))
	case types.LayoutList:
		from, to = v.Elems(i)
	}
	sum := mix(seed, uint64(to-from))
	for e := from; e < to; e++ {
		if v.Type.Kind == types.KindMap { // whose entries may come in any order
			sum += mix(31*hash(seed, v.Kids[0], e), hash(seed, v.Kids[1], e))
			continue
		}
		for _, kid := range v.Kids {
			sum = mix(31*sum, hash(seed, kid, e))
		}
	}
	return sum
}

// Equal reports whether row i of a equals row j of b. Both are flat, NULL equals NULL, and as in Java
// the order of a map's entries does not count.
func Equal(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if aNull, bNull := a.Nulls.Has(i), b.Nulls.Has(j); aNull || bNull {
		return aNull == bNull
	}
	switch a.Type.Layout() {
	case types.LayoutInt:
		return a.Ints[i] == b.Ints[j]
	case types.LayoutBytes:
		return string(a.Bytes(i)) == string(b.Bytes(j))
	case types.LayoutList:
		return a.Spans[i].Len == b.Spans[j].Len && equalElements(a, i, b, j)
	case types.LayoutStruct:
		return equalKids(a, i, b, j)
	case types.LayoutUnion:
		tag := a.Ints[i]
		return tag == b.Ints[j] && Equal(a.Kids[tag], i, b.Kids[tag], j)
	}
	return vector.Compare(a, i, b, j) == 0
}

func equalKids(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	for k, kid := range a.Kids {
		if !Equal(kid, i, b.Kids[k], j) {
			return false
		}
	}
	return true
}

// equalElements compares two arrays or maps of one size.
func equalElements(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	mine, end := a.Elems(i)
	theirs, _ := b.Elems(j)
	for mine < end && equalKids(a, mine, b, theirs) {
		mine, theirs = mine+1, theirs+1
	}
	if mine == end || a.Type.Kind != types.KindMap || Equal(a.Kids[0], mine, b.Kids[0], theirs) {
		return mine == end
	}
	return equalEntries(a, mine, b, theirs, end-mine)
}

// equalEntries reports whether n entries of the map a, from one on, are n of b in any order.
func equalEntries(a *vector.Vector, mine int, b *vector.Vector, theirs, n int) bool {
	var keys Set // left empty for a few, so that nothing is allocated
	for e := theirs; n > mostUnhashed && e < theirs+n; e++ {
		keys.Add(b.Kids[0], e)
	}
	for e := mine; e < mine+n; e++ {
		match := theirs
		if index, _ := keys.find(a.Kids[0], e); index >= 0 {
			match = keys.members[index].row
		}
		for match < theirs+n && !Equal(a.Kids[0], e, b.Kids[0], match) {
			match++
		}
		if match == theirs+n || !Equal(a.Kids[1], e, b.Kids[1], match) {
			return false
		}
	}
	return true
}
