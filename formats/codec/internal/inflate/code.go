package inflate

import "math/bits"

const (
	maxCodeBits  = 15
	symbolBits   = 12 // that index the table of literals and lengths
	distanceBits = 10
	maxSymbols   = 288
	endSymbol    = 256
)

// An entry tells what a code means. From its low end, it has a byte for the bits of the code and of the
// extra bits after it, six bits for those of the code alone, two flags, 15 bits of value, and a flag.
type entry = uint32

const (
	endOfBlock entry = 1 << 14
	unknown    entry = 1 << 15 // the code is too long for the table, or means nothing
	literal    entry = 1 << 31
)

// A code is a canonical Huffman code, with a table for its short ones.
type code struct {
	table   [1 << symbolBits]entry
	counts  [maxCodeBits + 1]int // by length
	entries [maxSymbols]entry    // in the order of their codes
}

func symbolMeaning(symbol int) entry {
	const longest = 285
	switch n := symbol - endSymbol - 1; {
	case symbol < endSymbol:
		return literal | entry(symbol)<<16
	case symbol == endSymbol:
		return endOfBlock
	case symbol > longest:
		return unknown
	case symbol == longest:
		return maxMatch << 16
	case n < 8:
		return entry(3+n) << 16
	default:
		extra := n/4 - 1
		return entry(3+(4+n%4)<<extra)<<16 | entry(extra)
	}
}

func distanceMeaning(symbol int) entry {
	switch extra := symbol/2 - 1; {
	case symbol >= 30:
		return unknown
	case symbol < 4:
		return entry(1+symbol) << 16
	default:
		return entry(1+(2+symbol%2)<<extra)<<16 | entry(extra)
	}
}

// build sets the code from the length of each symbol's, and its table for codes of up to width bits.
// It reports whether the lengths make a code. As in zlib, only one of a single bit may be incomplete.
func (c *code) build(lengths []uint8, width int, meaning func(symbol int) entry) bool {
	c.counts = [maxCodeBits + 1]int{}
	for _, length := range lengths {
		c.counts[length%16]++
	}
	var next [maxCodeBits + 1]int
	used, free := 0, 1
	for length := 1; length <= maxCodeBits; length++ {
		next[length], used = used, used+c.counts[length]
		if free = 2*free - c.counts[length]; free < 0 {
			return false
		}
	}
	if free > 0 && used > c.counts[1] {
		return false
	}
	for symbol, length := range lengths {
		if length > 0 {
			c.entries[next[length%16]] = meaning(symbol) + entry(length)*0x101
			next[length%16]++
		}
	}
	c.table[0] = unknown
	value, entries := uint16(0), c.entries[:]
	for length := 1; length <= width; length++ {
		half := 1 << (length - 1)
		copy(c.table[half:2*half], c.table[:half])
		for _, e := range entries[:c.counts[length]] {
			c.table[bits.Reverse16(value)>>(16-length)] = e
			value++
		}
		value, entries = 2*value, entries[c.counts[length]:]
	}
	return true
}

// lookUp returns the entry of the code at the low end of word.
func (c *code) lookUp(word uint64, width int) entry {
	if e := c.table[word&(1<<width-1)%(1<<symbolBits)]; e&unknown == 0 {
		return e
	}
	return c.search(word)
}

// search reads a code a bit at a time.
func (c *code) search(word uint64) entry {
	rank, before := 0, 0 // of the bits so far, among the codes of their length; how many codes are shorter
	for _, count := range c.counts[1:] {
		if rank, word = 2*rank+int(word&1), word>>1; rank < count {
			return c.entries[before+rank]
		}
		rank, before = rank-count, before+count
	}
	return unknown
}

// valueOf returns an entry's value plus the extra bits that follow its code in word, and the bits of both.
func valueOf(e entry, word uint64) (value, size int) {
	size = int(e & 63)
	return int(e>>16) + int(word&(1<<size-1)>>(e>>8&63)), size
}
