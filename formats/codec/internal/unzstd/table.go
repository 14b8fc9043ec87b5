package unzstd

import "math/bits"

const (
	maxStates  = 512
	maxSymbols = 53
)

// The three numbers of a sequence, in the order in which a block describes their tables.
const (
	literalLength = iota
	offset
	matchLength
)

// A move tells how a state of a table reads its number, and finds the next state.
type move struct {
	allBits, stateBits, extraBits, _ uint8
	next                             uint32 // to which the state bits are added
}

// A table is the finite state machine for one of the numbers. The kernels know its layout.
type table struct {
	moves [maxStates]move
	bases [maxStates]uint32 // to which the extra bits are added
	log   int               // of the number of states
	long  int               // how many states give a number beyond narrowCopy
	known bool
}

// An alphabet is the symbols for one of the numbers. Each stands for a range that follows the one before.
type alphabet struct {
	first     uint32
	extraBits []uint8
	maxLog    int

	defaultLog    int
	defaultCounts []int16
}

var alphabets = [3]alphabet{
	literalLength: {
		first: 0, maxLog: 9, defaultLog: 6,
		extraBits:     []uint8{16: 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
		defaultCounts: []int16{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1},
	},
	offset: {
		first: 1, maxLog: 8, defaultLog: 5,
		extraBits:     []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30},
		defaultCounts: []int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1},
	},
	matchLength: {
		first: 3, maxLog: 9, defaultLog: 6,
		extraBits: []uint8{32: 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
		defaultCounts: []int16{
			1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
			1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
		},
	},
}

// read sets the table from a description in one of four modes, and returns the size of that.
func (t *table) read(a *alphabet, mode int, src []byte) (used int, ok bool) {
	const predefined, oneSymbol, described = 0, 1, 2
	var counts [maxSymbols]int16
	switch mode {
	case predefined:
		t.build(a, a.defaultCounts, a.defaultLog)
	case oneSymbol:
		if used = 1; len(src) == 0 || int(src[0]) >= len(a.extraBits) {
			return 0, false
		}
		counts[src[0]] = 1
		t.build(a, counts[:len(a.extraBits)], 0)
	case described:
		log := 5 + number(src, 0, 1)&15
		if log > a.maxLog {
			return 0, false
		}
		if used, ok = readCounts(counts[:len(a.extraBits)], log, src); !ok {
			return 0, false
		}
		t.build(a, counts[:len(a.extraBits)], log)
	}
	return used, t.known
}

// readCounts reads how many of the states each symbol has; -1 is one state, for a rare symbol.
func readCounts(counts []int16, log int, src []byte) (used int, ok bool) {
	bit := 4
	peek := func(width int) int { return number(src, bit>>3, 4) >> (bit & 7) & (1<<width - 1) }
	for symbol, left := 0, 1<<log; left > 0; symbol++ {
		if symbol >= len(counts) {
			return 0, false
		}
		// The value is at most left+1, so the smallest ones can do with a bit less.
		width := bits.Len(uint(left + 1))
		value, short := peek(width), 1<<width-2-left
		if low := peek(width - 1); low < short {
			value, width = low, width-1
		} else if value != low {
			value -= short
		}
		bit += width
		counts[symbol] = int16(value - 1)
		left -= max(value-1, 1-value)
		for more := value == 1; more; bit += 2 { // further symbols with no state
			zeros := peek(2)
			symbol, more = symbol+zeros, zeros == 3
		}
	}
	used = (bit + 7) >> 3
	return used, used <= len(src)
}

// build spreads the symbols over 1<<log states, which is what their counts add up to.
func (t *table) build(a *alphabet, counts []int16, log int) {
	var symbols [maxStates]uint8
	var ranks, bases [64]uint32
	size := 1 << log
	common, base, long := size, a.first, 0 // the rare symbols have the states from common on
	for symbol, count := range counts {
		if count < 0 {
			common, count = common-1, 1
			symbols[common] = uint8(symbol)
		}
		if base > narrowCopy {
			long += int(count)
		}
		ranks[symbol], bases[symbol] = uint32(count), base
		base += 1 << a.extraBits[symbol]
	}
	state, step := 0, size>>1+size>>3+3
	for symbol, count := range counts {
		for range count {
			symbols[state%maxStates] = uint8(symbol)
			for state = (state + step) & (size - 1); state >= common; {
				state = (state + step) & (size - 1)
			}
		}
	}
	for state, symbol := range symbols[:size] {
		rank, extra := ranks[symbol%64], a.extraBits[symbol]
		ranks[symbol%64]++
		width := uint8(log + 1 - bits.Len32(rank))
		t.moves[state] = move{allBits: width + extra, stateBits: width, extraBits: extra, next: rank<<(width%32) - uint32(size)}
		t.bases[state] = bases[symbol%64]
	}
	t.log, t.long, t.known = log, long, true
}
