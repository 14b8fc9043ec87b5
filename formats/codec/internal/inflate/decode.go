package inflate

import (
	"bytes"
	"errors"
	"io"

	"hq/vector/kernel"
)

//go:generate go run ./gen -out decode_amd64.s -stubs decode_amd64.go -pkg inflate

const (
	maxMatch = 258
	// The kernel reads this far beyond the limit of its input, and writes this far beyond that of its output.
	readSlack, writeSlack = 16, maxMatch + 32
	// lookAhead is more than the header of any block takes.
	lookAhead = 1024
)

var errCorrupt = errors.New("the DEFLATE data is corrupt")

// A stage is what comes next in the input.
type stage uint8

const (
	blockHeader stage = iota
	storedBytes
	codedSymbols
	trailer
	finished
)

// A decoder turns in into out.
type decoder struct {
	in   []byte
	bit  int       // the first of in that is not read
	more io.Reader // what follows in, or nil

	out   []byte
	size  int // of what out holds
	first int // where in out the member starts, or else zero

	stage              stage
	lastBlock          bool
	stored             int // bytes that are left in a stored block
	symbols, distances code
	member
}

// fill sees to it that lookAhead bytes are at hand, if the input has them.
func (d *decoder) fill() error {
	if d.more == nil || len(d.in)-d.bit>>3 >= lookAhead {
		return nil
	}
	d.in, d.bit = d.in[:copy(d.in, d.in[d.bit>>3:])], d.bit&7
	for len(d.in) < 2*lookAhead {
		n, err := d.more.Read(d.in[len(d.in):cap(d.in)])
		if d.in = d.in[:len(d.in)+n]; errors.Is(err, io.EOF) {
			d.more = nil
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// peek returns at least 57 bits, with zeros for any beyond the input.
func (d *decoder) peek() uint64 { return kernel.LoadWord(d.in, d.bit>>3) >> (d.bit & 7) }

func (d *decoder) take(width int) int {
	value := int(d.peek() & (1<<width - 1))
	d.bit += width
	return value
}

// verdict returns err, unless it is likelier that the input has been cut short.
func (d *decoder) verdict(err error) error {
	if d.bit > 8*len(d.in) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// decode goes on until out holds at least goal bytes, or the input is finished.
func (d *decoder) decode(goal int) (err error) {
	for d.size < goal && d.stage != finished && err == nil {
		if err = d.fill(); err != nil {
			break
		}
		switch d.stage {
		case blockHeader:
			err = d.verdict(d.readBlockHeader())
		case storedBytes:
			err = d.copyStored(goal)
		case codedSymbols:
			err = d.decodeSymbols(goal)
		default:
			err = d.endMember()
		}
	}
	return err
}

func (d *decoder) endBlock() {
	if d.stage = blockHeader; d.lastBlock {
		d.stage = trailer
	}
}

func (d *decoder) readBlockHeader() error {
	const stored, fixed, dynamic = 0, 1, 2
	d.lastBlock, d.stage = d.take(1) == 1, codedSymbols
	switch d.take(2) {
	case stored:
		d.take(-d.bit & 7)
		if d.stored, d.stage = d.take(16), storedBytes; d.stored^d.take(16) == 0xFFFF {
			return nil
		}
	case fixed:
		var lengths [maxSymbols]uint8
		kernel.Fill(lengths[:], 8)
		kernel.Fill(lengths[144:endSymbol], 9)
		kernel.Fill(lengths[endSymbol:280], 7)
		return d.setCodes(lengths[:], bytes.Repeat([]uint8{5}, 32))
	case dynamic:
		return d.readCodes()
	}
	return errCorrupt
}

func (d *decoder) setCodes(symbols, distances []uint8) error {
	if !d.symbols.build(symbols, symbolBits, symbolMeaning) || !d.distances.build(distances, distanceBits, distanceMeaning) {
		return errCorrupt
	}
	return nil
}

// readCodes reads the lengths of a block's two codes, which are themselves in a third.
func (d *decoder) readCodes() error {
	const thirdBits, repeatLast, fewZeros, manyZeros = 7, 16, 17, 18
	symbols, distances, thirds := 257+d.take(5), 1+d.take(5), 4+d.take(4)
	var third [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:thirds] {
		third[symbol] = uint8(d.take(3))
	}
	if symbols > 286 || distances > 30 || !d.distances.build(third[:], thirdBits, func(symbol int) entry { return entry(symbol) << 16 }) {
		return errCorrupt
	}
	var room [maxSymbols + 32]uint8
	lengths := room[:symbols+distances]
	for at := 0; at < len(lengths); {
		e := d.distances.lookUp(d.peek(), thirdBits)
		d.bit += int(e & 63)
		length, count := uint8(e>>16), 1
		switch {
		case e&unknown != 0 || length == repeatLast && at == 0:
			return errCorrupt
		case length == repeatLast:
			length, count = lengths[at-1], 3+d.take(2)
		case length == fewZeros:
			length, count = 0, 3+d.take(3)
		case length == manyZeros:
			length, count = 0, 11+d.take(7)
		}
		if count > len(lengths)-at {
			return errCorrupt
		}
		for ; count > 0; count, at = count-1, at+1 {
			lengths[at] = length
		}
	}
	return d.setCodes(lengths[:symbols], lengths[symbols:])
}

func (d *decoder) copyStored(goal int) error {
	rest := d.in[d.bit>>3:]
	n := min(d.stored, len(rest), goal-d.size)
	switch {
	case d.stored > 0 && len(rest) == 0:
		return io.ErrUnexpectedEOF
	case n > len(d.out)-d.size:
		return ErrTooLong
	}
	d.size += copy(d.out[d.size:], rest[:n])
	if d.bit, d.stored = d.bit+8*n, d.stored-n; d.stored == 0 {
		d.endBlock()
	}
	return nil
}

// decodeSymbols has the kernel decode what it can, and takes each symbol at which that stops. It returns
// at the end of the block, at the goal, or when it needs more input.
func (d *decoder) decodeSymbols(goal int) error {
	inLimit, outLimit := len(d.in)-readSlack, min(goal, len(d.out)-writeSlack)
	for d.stage == codedSymbols {
		if kernel.Accelerated() && d.bit>>3 < inLimit && d.size < outLimit {
			d.bit, d.size = decodeAVX2(&d.symbols.table[0], &d.distances.table[0], &d.in[0], d.bit, inLimit, &d.out[d.first], d.size-d.first, outLimit-d.first)
			d.size += d.first
		}
		if d.size >= goal || d.more != nil && d.bit>>3 >= inLimit {
			break
		}
		if err := d.decodeSymbol(); err != nil {
			return err
		}
	}
	return nil
}

// decodeSymbol decodes one symbol, with every check.
func (d *decoder) decodeSymbol() error {
	word := d.peek()
	e := d.symbols.lookUp(word, symbolBits)
	length, used := valueOf(e, word)
	distance := 0
	if d.bit += used; e&(literal|endOfBlock|unknown) == 0 {
		e = d.distances.lookUp(word>>used, distanceBits)
		distance, used = valueOf(e, word>>used)
		d.bit += used
	}
	switch {
	case d.bit > 8*len(d.in) || e&unknown != 0 || distance > d.size-d.first:
		return d.verdict(errCorrupt)
	case e&endOfBlock != 0:
		d.endBlock()
	case e&literal != 0 && d.size < len(d.out):
		d.out[d.size] = byte(e >> 16)
		d.size++
	case e&literal != 0 || length > len(d.out)-d.size:
		return ErrTooLong
	default:
		for from, end := d.size-distance, d.size+length; d.size < end; {
			d.size += copy(d.out[d.size:end], d.out[from:d.size])
		}
	}
	return nil
}
