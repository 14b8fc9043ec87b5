package stats

import (
	"encoding/binary"
	"math"
	"math/bits"

	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	registerBits  = 14
	registerCount = 1 << registerBits
	// mostExact is how many distinct hashes a sketch keeps. Twice as many fill the space of the registers.
	mostExact = registerCount / 16
	// sketchSeed is fixed, so that every run gives the same estimate.
	sketchSeed = 0x243F6A8885A308D3
)

// A sketch counts distinct hashes: exactly while they are few, and then as HyperLogLog does. Its
// count depends only on the set of hashes, not on their order or on how sketches were merged.
type sketch struct {
	hashes    []uint64 // repeats are dropped only when it is full, so that most rows just append
	sifted    int      // how many of the first hashes are known to differ
	registers *[registerCount]uint8
}

func (s *sketch) size() int {
	if s.registers != nil {
		return registerCount
	}
	return 8 * cap(s.hashes)
}

// observe keeps, in the register that a hash's low bits choose, the latest place of a first set bit.
func observe(registers *[registerCount]uint8, hash uint64) {
	register := &registers[hash%registerCount]
	*register = max(*register, uint8(bits.LeadingZeros64(hash|(registerCount-1))+1))
}

// add takes a sketch that has room.
func (s *sketch) add(hash uint64) {
	if s.registers != nil {
		observe(s.registers, hash)
	} else {
		s.hashes = append(s.hashes, hash)
	}
}

// A sieve is the scratch table by which sketches drop their repeats. Zero is a free slot, and no hash.
type sieve [4 * mostExact]uint64

// settle drops the repeats, and turns to registers if too many hashes are left.
func (s *sketch) settle(scratch *sieve) {
	if s.sifted == len(s.hashes) {
		return
	}
	slots := scratch[:min(len(scratch), 4<<bits.Len(uint(len(s.hashes))))]
	clear(slots)
	kept, mask := s.hashes[:0], uint64(len(slots)-1)
	for _, hash := range s.hashes {
		at := hash & mask
		for slots[at] != 0 && slots[at] != hash {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at], kept = hash, append(kept, hash)
		}
	}
	if s.hashes, s.sifted = kept, len(kept); len(kept) > mostExact {
		s.useRegisters()
	}
}

func (s *sketch) useRegisters() {
	s.registers = new([registerCount]uint8)
	for _, hash := range s.hashes {
		observe(s.registers, hash)
	}
	s.hashes, s.sifted = nil, 0
}

// makeRoom settles a list that has no room for n more hashes, which are at most mostExact. It enlarges
// the list unless that freed half and enough. The sizes avoid powers of two, at which the ends of many
// lists would compete for a few lines of the cache.
func (s *sketch) makeRoom(n int, scratch *sieve) {
	s.settle(scratch)
	held, room := len(s.hashes), cap(s.hashes)
	if s.registers == nil && room < 2*mostExact && (2*held >= room || held+n > room) {
		s.hashes = append(make([]uint64, 0, min(max(4, 4*room+3, held+n), 2*mostExact)), s.hashes...)
	}
}

// appendState appends the registers, or else the hashes, which once settled take fewer bytes.
func (s *sketch) appendState(dst []byte) []byte {
	if s.registers != nil {
		return append(dst, s.registers[:]...)
	}
	dst = mem.Grow(dst, 8*len(s.hashes))
	for _, hash := range s.hashes {
		dst = binary.LittleEndian.AppendUint64(dst, hash)
	}
	return dst
}

// count takes a settled sketch. It uses Ertl's improved estimator, which needs no table of corrections.
func (s *sketch) count() int64 {
	if s.registers == nil {
		return int64(len(s.hashes))
	}
	var ofRank [64]int
	for _, rank := range s.registers {
		ofRank[rank]++
	}
	var sum float64
	for rank := len(ofRank) - 1; rank > 0; rank-- {
		sum = (sum + float64(ofRank[rank])) / 2
	}
	empty := float64(ofRank[0])
	sum += empty
	for share, weight := empty/registerCount, float64(registerCount); share > 0 && share < 1; weight *= 2 {
		share *= share
		sum += float64(share * weight)
	}
	return max(mostExact+1, int64(math.Round(registerCount*registerCount/(2*math.Ln2)/sum)))
}

// sketches is the accumulator of approx_distinct.
type sketches struct {
	of     []sketch
	bytes  int
	filter nullFilter
	input  *vector.Vector
	hashes []uint64
	sieve  sieve
}

func bindSketch(c *udf.Call) error {
	if err := c.Signature(types.BigInt, nil); err != nil {
		return err
	}
	t := c.Args[0].Type
	c.StateType = types.Binary
	c.NewAccumulator = func() udf.Accumulator { return &sketches{input: vector.New(t)} }
	return nil
}

func (a *sketches) Grow(n int)  { a.of = grown(a.of, n) }
func (a *sketches) Size() int64 { return int64(40*cap(a.of) + a.bytes + 8*len(a.sieve)) }

func (a *sketches) Update(groups []uint32, args []*vector.Vector) error {
	groups, v := a.filter.apply(groups, args[0])
	a.hashes = vector.Resized(a.hashes, len(groups))
	distinct.HashAll(a.hashes, sketchSeed, v.Flatten(a.input))
	for i, group := range groups {
		s, hash := &a.of[group], max(a.hashes[i], 1)
		if s.registers == nil && len(s.hashes) == cap(s.hashes) {
			a.makeRoom(s, 1)
		}
		s.add(hash)
	}
	return nil
}

func (a *sketches) makeRoom(s *sketch, n int) {
	a.bytes -= s.size()
	s.makeRoom(n, &a.sieve)
	a.bytes += s.size()
}

func (a *sketches) settled(group uint32) *sketch {
	s := &a.of[group]
	a.bytes -= s.size()
	s.settle(&a.sieve)
	a.bytes += s.size()
	return s
}

func (a *sketches) Partial(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		start := len(out.Data)
		out.Data = a.settled(group).appendState(out.Data)
		out.EndBytes(start)
	}
	return checkBytes(out)
}

func (a *sketches) Merge(groups []uint32, states *vector.Vector) error {
	for i, group := range groups {
		s, state := &a.of[group], states.Bytes(i)
		if len(state) < registerCount {
			a.mergeHashes(s, state)
			continue
		}
		if s.registers == nil {
			a.bytes += registerCount - s.size()
			s.useRegisters()
		}
		for r, rank := range state {
			s.registers[r] = max(s.registers[r], rank)
		}
	}
	return nil
}

// mergeHashes adds the state of a sketch that was settled, and so has no repeats.
func (a *sketches) mergeHashes(s *sketch, state []byte) {
	if n := len(state) / 8; s.registers == nil && len(s.hashes)+n > cap(s.hashes) {
		a.makeRoom(s, n)
	}
	wasEmpty := len(s.hashes) == 0
	for ; len(state) >= 8; state = state[8:] {
		s.add(binary.LittleEndian.Uint64(state))
	}
	if wasEmpty {
		s.sifted = len(s.hashes)
	}
}

func (a *sketches) Final(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		out.AppendInt(a.settled(group).count())
	}
	return nil
}
