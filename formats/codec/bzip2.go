package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// A bzip2 stream is "BZh", a digit, blocks, and an end mark with a checksum. A block starts with a mark
// and its own checksum, at any bit, and needs nothing from the blocks before it.
const (
	blockMark, endMark = 0x314159265359, 0x177245385090
	markBits, sumBits  = 48, 32
	// longestBlock is above the 900,000 symbols of 20 bits that a block can hold.
	longestBlock = 4 << 20
)

var errNotBzip2 = errors.New("not a bzip2 file, or a corrupt one")

// A Bzip2Piece is an io.Reader of a bzip2 file from the first block that starts in a piece of it, to
// the end of the file. The zero value is ready for Reset. It is not safe for concurrent use.
type Bzip2Piece struct {
	file             io.ReaderAt
	size, start, end int64

	window []byte // of the file
	offset int64  // of window

	next    int64 // the bit where the next mark is, or one of the states below
	wrapped []byte
	source  bytes.Reader
	block   bzip2Stream
	inBlock bool

	given int64
	own   int64 // the bytes of the piece's own blocks, or -1 until that is known
}

const unsought, exhausted = -1, -2

// Reset starts on the bytes of a file from start up to end.
func (p *Bzip2Piece) Reset(file io.ReaderAt, size, start, end int64) {
	p.file, p.size, p.start, p.end, p.window, p.offset = file, size, start, end, p.window[:0], start
	p.next, p.inBlock, p.given, p.own = unsought, false, 0, -1
}

// Size returns how many bytes the blocks that start in the piece give. It is known before a later byte is read.
func (p *Bzip2Piece) Size() (size int64, known bool) { return p.own, p.own >= 0 }

// Read implements io.Reader. A piece without a block is empty, unless it starts the file.
func (p *Bzip2Piece) Read(dst []byte) (int, error) {
	for {
		if !p.inBlock {
			if err := p.openBlock(); err != nil {
				return 0, err
			}
		}
		n, err := p.block.Read(dst)
		if p.given += int64(n); errors.Is(err, io.EOF) {
			p.inBlock, err = false, nil
		}
		if n > 0 || err != nil {
			return n, err
		}
	}
}

// load makes the window reach up to a byte, which may not be beyond the file.
func (p *Bzip2Piece) load(end int64) error {
	if end > p.size {
		return io.ErrUnexpectedEOF
	}
	have := p.offset + int64(len(p.window))
	if end <= have {
		return nil
	}
	more := int(min(max(end-have, 64<<10), p.size-have))
	p.window = slices.Grow(p.window, more)[:len(p.window)+more]
	if n, err := p.file.ReadAt(p.window[len(p.window)-more:], have); n < more {
		return truncated(err)
	}
	return nil
}

// bits returns n bits of the file, at most 56.
func (p *Bzip2Piece) bits(at int64, n int) (uint64, error) {
	end := (at + int64(n) + 7) / 8
	if err := p.load(end); err != nil {
		return 0, err
	}
	var word uint64
	for _, c := range p.window[at/8-p.offset : end-p.offset] {
		word = word<<8 | uint64(c)
	}
	return word >> (8*end - at - int64(n)) & (1<<n - 1), nil
}

// findMark returns the first mark that starts from one bit up to another, or else exhausted.
func (p *Bzip2Piece) findMark(from, to int64) (int64, error) {
	var word uint64
	for at := from / 8; at < min(p.size, to/8+markBits/8+1); at++ {
		if at-p.offset >= int64(len(p.window)) {
			if err := p.load(at + 1); err != nil {
				return 0, err
			}
		}
		word = word<<8 | uint64(p.window[at-p.offset])
		for shift := int64(7); shift >= 0; shift-- {
			if mark := word >> shift & (1<<markBits - 1); mark == blockMark || mark == endMark {
				if bit := 8*(at+1) - shift - markBits; from <= bit && bit < to {
					return bit, nil
				}
			}
		}
	}
	return exhausted, nil
}

// enterStream moves past the header that must be at an offset, unless the file ends there.
func (p *Bzip2Piece) enterStream(offset int64) error {
	if p.next = exhausted; offset == p.size {
		return nil
	}
	header, err := p.bits(8*offset, 32)
	if err == nil && (header>>8 != 'B'<<16|'Z'<<8|'h' || byte(header)-'1' > 8) {
		return errNotBzip2
	}
	p.next = 8*offset + 32
	return err
}

// findBlock moves next to a block's mark, past the ends and starts of streams.
func (p *Bzip2Piece) findBlock() (err error) {
	switch {
	case p.next != unsought:
	case p.start == 0:
		err = p.enterStream(0)
	default:
		p.next, err = p.findMark(8*p.start, 8*min(p.end, p.start+longestBlock))
	}
	for err == nil && p.next != exhausted {
		var mark uint64
		switch mark, err = p.bits(p.next, markBits); {
		case err != nil || mark == blockMark:
			return err
		case mark != endMark:
			return errNotBzip2
		}
		err = p.enterStream((p.next + markBits + sumBits + 7) / 8)
	}
	return err
}

func (p *Bzip2Piece) openBlock() error {
	if err := p.findBlock(); err != nil {
		return err
	}
	if p.own < 0 && (p.next == exhausted || p.next/8 >= p.end) {
		p.own = p.given
	}
	if p.next == exhausted || p.own == 0 && p.start > 0 {
		return io.EOF
	}
	from := p.next
	p.window, p.offset = p.window[:copy(p.window, p.window[from/8-p.offset:])], from/8
	var err error
	if p.next, err = p.findMark(from+markBits+sumBits, from+8*longestBlock); err != nil {
		return err
	}
	if p.next == exhausted {
		return io.ErrUnexpectedEOF
	}
	return p.wrap(from, p.next)
}

// wrap makes a stream of the one block that fills the bits of the window from from up to to.
func (p *Bzip2Piece) wrap(from, to int64) error {
	sum, err := p.bits(from+markBits, sumBits)
	if err != nil {
		return err
	}
	out, shift := append(p.wrapped[:0], "BZh9"...), from%8
	for i := range (to - from + 7) / 8 { // the mark that follows keeps this within the window
		out = append(out, p.window[i]<<shift|p.window[i+1]>>(8-shift))
	}
	used := (to - from) % 8
	if used > 0 {
		out[len(out)-1] &= 0xff << (8 - used)
	}
	for _, field := range []struct{ value, bits uint64 }{{endMark, markBits}, {sum, sumBits}} {
		for bit := field.bits; bit > 0; bit, used = bit-1, (used+1)%8 {
			if used == 0 {
				out = append(out, 0)
			}
			out[len(out)-1] |= byte(field.value>>(bit-1)&1) << (7 - used)
		}
	}
	p.wrapped, p.inBlock = out, true
	p.source.Reset(out)
	return p.block.reset(&p.source)
}
