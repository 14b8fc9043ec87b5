package orc

import (
	"encoding/binary"
	"math"
	"math/bits"

	"hq/formats/columnar"
	"hq/vector/kernel"
	"hq/vector/types"
)

// The fields of a BloomFilter message.
const (
	bloomHashes = 1 + iota
	bloomWords
	bloomBytes
)

const (
	utf8Encoding = 1 // the newest encoding of Bloom filters
	maxHashes    = 1024
	cppWriter    = 1
)

// A bloomList is the Bloom filters of a column in a stripe.
type bloomList struct {
	groupList
	node   *node
	usable bool
	group  int // the one that mayContain asks
	bits   []byte
}

func (b *bloomList) start(n *node) {
	where, from, f := n.layout.streams[utf8BloomStream], n.element.typ, n.stripe.file
	utf8 := where.size > 0
	if !utf8 {
		where = n.layout.streams[bloomStream]
	}
	b.groupList.start(where)
	b.node, b.usable = n, where.size > 0 && n.cast == nil && n.layout.bloomEncoding <= utf8Encoding
	switch {
	case from.Layout() == types.LayoutBytes:
		b.usable = b.usable && verbatim(from, n.to) && (utf8 || f.writerVersion >= utf8Blooms)
	case f.writer == cppWriter: // some of its versions hashed numbers wrongly (ORC-1024)
		b.usable = false
	case from.IsInteger():
		b.usable = b.usable && n.to.IsInteger()
	default:
		b.usable = b.usable && (from.IsFloating() || from.Kind == types.KindDate)
	}
}

// mayContain asks the filter of b.group. One that cannot be read proves nothing.
func (b *bloomList) mayContain(value types.Value) bool {
	t := b.node.to
	if t.Kind == types.KindDate && value.Int < columnar.GregorianStart || math.IsNaN(value.Float) {
		return true
	}
	if found, _ := b.load(b.node.stripe); !found {
		return true
	}
	var p parser
	var hashes uint64
	var set []byte
	b.bits = b.bits[:0]
	for f := range p.fields(b.entries[b.group]) {
		switch f.number {
		case bloomHashes:
			hashes = f.value
		case bloomWords: // packed or not
			if b.bits = append(b.bits, f.bytes...); f.bytes == nil {
				b.bits = binary.LittleEndian.AppendUint64(b.bits, f.value)
			}
			set = b.bits
		case bloomBytes:
			set = f.bytes
		}
	}
	if p.err != nil || len(set) == 0 || hashes > maxHashes {
		return true
	}
	hash := hashInt(value.Int)
	if t.IsFloating() {
		hash = hashInt(int64(math.Float64bits(value.Float)))
	} else if t.Layout() == types.LayoutBytes {
		hash = hashBytes([]byte(value.Str))
	}
	for i := range int(hashes) {
		if bit := bloomBit(hash, i, set); set[bit>>3]>>(bit&7)&1 == 0 {
			return false
		}
	}
	return true
}

// bloomBit returns the bit of a set that the i-th function gives a hash.
func bloomBit(hash uint64, i int, set []byte) int {
	combined := int32(hash) + int32(i+1)*int32(hash>>32)
	return int(combined^combined>>31) % (8 * len(set))
}

// hashInt is Thomas Wang's hash, with signed shifts as in ORC's BloomFilter.
func hashInt(key int64) uint64 {
	key = ^key + key<<21
	key = (key ^ key>>24) * 265
	key = (key ^ key>>14) * 21
	key ^= key >> 28
	return uint64(key + key<<31)
}

// hashBytes is ORC's Murmur3.hash64, which is one lane of the 128-bit Murmur3, and matches no library's.
func hashBytes(b []byte) uint64 {
	mixed := func(word uint64) uint64 { return bits.RotateLeft64(word*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f }
	hash, whole := uint64(104729), len(b)&^7
	for at := 0; at < whole; at += 8 {
		hash = bits.RotateLeft64(hash^mixed(binary.LittleEndian.Uint64(b[at:])), 27)*5 + 0x52dce729
	}
	hash ^= mixed(kernel.LoadWord(b, whole)) ^ uint64(len(b))
	hash = (hash ^ hash>>33) * 0xff51afd7ed558ccd
	hash = (hash ^ hash>>33) * 0xc4ceb9fe1a85ec53
	return hash ^ hash>>33
}
