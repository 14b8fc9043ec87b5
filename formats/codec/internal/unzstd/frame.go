// Package unzstd decompresses Zstandard (RFC 8878) that is wholly in memory, into a buffer of known size.
//
// It is made for the pages of columns, which have about one sequence for each value, so that their time
// goes to the loop over sequences. It takes only what is plainly right: a general decoder gives the
// result or the error for all else, and is its twin on CPUs without AVX2.
package unzstd

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/parquet-go/parquet-go/bloom/xxhash"

	"hq/vector/kernel"
)

const (
	magic     = 0xFD2FB528
	maxBlock  = 128 << 10
	readSlack = 32 // how far beyond the literals the kernels read
)

// The kinds of block, and of a block's literals.
const (
	raw = iota
	repeated
	compressed
	treeless // literals in the Huffman code of the block before
)

type decoder struct {
	machine
	huffman    *huff0.Scratch
	hasHuffman bool
	buffer     [maxBlock + readSlack]byte // of literals
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decompress puts the contents of the frames in src at the start of dst, and returns their size. It may
// change any of dst. It reports false if src is damaged, too long or needs a dictionary, or if the CPU
// lacks AVX2. It is safe for concurrent use.
func Decompress(dst, src []byte) (size int, ok bool) {
	if !kernel.Accelerated() {
		return 0, false
	}
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	for len(src) > 0 {
		if src, ok = d.frame(dst[size:], src); !ok {
			return 0, false
		}
		size += d.out
	}
	return size, ok
}

// number returns the size bytes at an offset of src, with zeros for any beyond its end.
func number(src []byte, at, size int) int {
	return int(kernel.LoadWord(src, at) & (1<<(8*size) - 1))
}

// frame decompresses the first frame of src, leaves its size in d.out, and returns what follows it.
func (d *decoder) frame(dst, src []byte) (rest []byte, ok bool) {
	const singleSegment, hasChecksum, reservedOrDictionary = 0x20, 0x04, 0x0B
	if len(src) < 6 || binary.LittleEndian.Uint32(src) != magic || src[4]&reservedOrDictionary != 0 {
		return nil, false
	}
	flags, at := src[4], 6 // after the size of the window, which is all of dst here
	sizeBytes := [4]int{0, 2, 4, 8}[flags>>6]
	if flags&singleSegment != 0 {
		at, sizeBytes = 5, max(1, sizeBytes)
	}
	size := number(src, at, sizeBytes)
	if at += sizeBytes; sizeBytes == 2 {
		size += 256
	}
	d.startFrame()
	for last := false; !last; {
		header := number(src, at, 3)
		if at, ok = d.block(dst, src, at+3, header>>1&3, header>>3); !ok {
			return nil, false
		}
		last = header&1 != 0
	}
	if flags&hasChecksum != 0 {
		if at += 4; at > len(src) || number(src, at-4, 4) != int(uint32(xxhash.Sum64(dst[:d.out]))) {
			return nil, false
		}
	}
	return src[at:], sizeBytes == 0 || size == d.out
}

func (d *decoder) startFrame() {
	d.out, d.repeats, d.hasHuffman = 0, [4]uint32{1, 4, 8}, false
	for i := range d.tables {
		d.tables[i].known = false
	}
}

// block decompresses the block whose contents start at an offset of src, and returns where they end.
func (d *decoder) block(dst, src []byte, at, kind, size int) (end int, ok bool) {
	if end = at + size; kind == repeated {
		end = at + 1
	}
	start := d.out
	switch {
	case end > len(src) || size > maxBlock || kind > compressed:
		return 0, false
	case kind == compressed:
		literals, used, ok := d.literals(src[at:end])
		return end, ok && d.sequences(dst, src[:end], at+used, literals) && d.out-start <= maxBlock
	case size > len(dst)-start:
		return 0, false
	case kind == raw:
		copy(dst[start:], src[at:end])
	default:
		kernel.Fill(dst[start:start+size], src[at])
	}
	d.out += size
	return end, true
}

// literals returns those of a block, with readSlack bytes of capacity after them, and the size of their section.
func (d *decoder) literals(block []byte) (literals []byte, used int, ok bool) {
	header := number(block, 0, 5)
	kind, form := header&3, header>>2&3
	if kind >= compressed {
		width := [4]int{10, 10, 14, 18}[form]
		size, stored, at := header>>4&(1<<width-1), header>>(4+width)&(1<<width-1), (4+2*width)/8
		if used = at + stored; used > len(block) || size > maxBlock {
			return nil, 0, false
		}
		return d.buffer[:size], used, d.unpack(size, block[at:used], kind == compressed, form != 0)
	}
	at := [4]int{1, 2, 1, 3}[form]
	size := number(block, 0, at) >> min(2+at, 4)
	if used = at + size; kind == repeated {
		used = at + 1
	}
	switch {
	case used > len(block) || size > maxBlock:
		return nil, 0, false
	case kind == repeated:
		kernel.Fill(d.buffer[:size], block[at])
	case used+readSlack <= len(block):
		return block[at:used], used, true
	default:
		copy(d.buffer[:size], block[at:used])
	}
	return d.buffer[:size], used, true
}

// unpack decodes Huffman-coded literals into d.buffer.
func (d *decoder) unpack(size int, src []byte, hasTree, fourStreams bool) bool {
	var err error
	if hasTree {
		d.huffman, src, err = huff0.ReadTable(src, d.huffman)
		d.hasHuffman = err == nil
	}
	if !d.hasHuffman || size == 0 {
		return false
	}
	decode := (*huff0.Decoder).Decompress1X
	if fourStreams {
		decode = (*huff0.Decoder).Decompress4X
	}
	literals, err := decode(d.huffman.Decoder(), d.buffer[:0:size], src)
	return err == nil && len(literals) == size && &literals[0] == &d.buffer[0]
}
