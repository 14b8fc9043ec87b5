// Package inflate decompresses DEFLATE (RFC 1951), bare or in the framing of zlib or gzip. Unlike a general
// decoder it reads its input a word at a time and writes straight to a flat buffer, in a kernel on AVX2.
package inflate

import (
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"math/bits"
	"sync"
)

// A Framing is what surrounds DEFLATE's blocks. With Zlib and Gzip any number of members may follow one
// another, as Hadoop's DecompressorStream allows. With Bare, what follows the last block is ignored.
type Framing uint8

// The framings.
const (
	Bare Framing = iota
	Zlib
	Gzip
)

// ErrTooLong says that the result does not fit. Input that ends too soon gives io.ErrUnexpectedEOF.
var ErrTooLong = errors.New("the result is too long")

var (
	errGzipHeader = errors.New("gzip: invalid header")
	errZlibHeader = errors.New("zlib: invalid header")
	errChecksum   = errors.New("the data does not match its checksum")
)

// A member is the part of the input that has one checksum.
type member struct {
	framing Framing
	sum     hash.Hash32
	summed  int    // how much of out is in sum
	length  uint32 // of all that is in sum
}

func (d *decoder) start(framing Framing) error {
	d.bit, d.size, d.member = 0, 0, member{framing: framing}
	return d.startMember()
}

func (d *decoder) startMember() error {
	d.stage, d.first, d.length = blockHeader, d.size, 0
	err := d.fill()
	switch {
	case err != nil:
	case d.framing == Gzip:
		d.sum, err = crc32.NewIEEE(), d.verdict(d.readGzipHeader())
	case d.framing == Zlib:
		const deflate, needsDictionary = 8, 0x20
		method, flags := d.take(8), d.take(8)
		if method&0x8F != deflate || (method<<8|flags)%31 != 0 || flags&needsDictionary != 0 {
			err = errZlibHeader
		}
		d.sum, err = adler32.New(), d.verdict(err)
	}
	return err
}

func (d *decoder) readGzipHeader() (err error) {
	const hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	sum := uint32(0)
	next := func() int {
		if err == nil {
			err = d.fill()
		}
		at := d.bit >> 3
		if err == nil && at >= len(d.in) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0
		}
		sum = crc32.Update(sum, crc32.IEEETable, d.in[at:at+1])
		return d.take(8)
	}
	skip := func(n int) {
		for range n {
			next()
		}
	}
	if (next() != 0x1F || next() != 0x8B || next() != 8) && err == nil {
		return errGzipHeader
	}
	flags := next()
	skip(6)
	if flags&hasExtra != 0 {
		skip(next() | next()<<8)
	}
	for _, text := range []int{hasName, hasComment} {
		for goesOn := flags&text != 0; goesOn; {
			goesOn = next() != 0
		}
	}
	if want := int(uint16(sum)); flags&hasChecksum != 0 && next()|next()<<8 != want && err == nil {
		return errGzipHeader
	}
	return err
}

func (d *decoder) addToSum() {
	if d.sum != nil {
		d.sum.Write(d.out[d.summed:d.size])
		d.summed, d.length = d.size, d.length+uint32(d.size-d.summed)
	}
}

func (d *decoder) endMember() error {
	if d.stage = finished; d.framing == Bare {
		return nil
	}
	d.addToSum()
	d.take(-d.bit & 7)
	stored := uint32(d.take(32))
	if d.framing == Zlib {
		stored = bits.ReverseBytes32(stored)
	}
	if d.framing == Gzip && uint32(d.take(32)) != d.length || stored != d.sum.Sum32() || d.bit > 8*len(d.in) {
		return d.verdict(errChecksum)
	}
	if d.bit == 8*len(d.in) { // with more to come, lookAhead bytes would be at hand
		return nil
	}
	return d.startMember()
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decompress puts the contents of src at the start of dst, and returns their size. It may change any
// of dst. It is safe for concurrent use.
func Decompress(dst, src []byte, framing Framing) (int, error) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.in, d.out = src, dst
	err := d.start(framing)
	if err == nil {
		err = d.decode(len(dst) + 1)
	}
	d.in, d.out = nil, nil
	return d.size, err
}

const (
	history    = 32 << 10
	inputSize  = 64 << 10
	outputSize = 192 << 10
)

// A Reader decompresses a stream. It needs a Reset before its first Read, and belongs to one goroutine.
type Reader struct {
	decoder
	given int   // how much of out has been read
	err   error // to be returned once all of it has
}

// Reset starts on src, and reads its header. The Reader may read beyond the end of the compressed data.
func (r *Reader) Reset(src io.Reader, framing Framing) error {
	if r.out == nil {
		r.in, r.out = make([]byte, inputSize), make([]byte, outputSize)
	}
	r.in, r.more, r.given = r.in[:0], src, 0
	r.err = r.start(framing)
	return r.err
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.given == r.size {
		if r.err != nil {
			return 0, r.err
		}
		r.addToSum()
		if dropped := r.size - history; dropped > 0 {
			r.size, r.first = copy(r.out, r.out[dropped:r.size]), max(0, r.first-dropped)
			r.given, r.summed = r.size, r.size
		}
		if r.err = r.decode(outputSize - writeSlack); r.err == nil && r.stage == finished {
			r.err = io.EOF
		}
	}
	n := copy(p, r.out[r.given:r.size])
	r.given += n
	return n, nil
}
