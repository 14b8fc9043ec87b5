package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats/codec"
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
)

const (
	// A plain page beyond this size is decompressed a piece at a time. DuckDB gives a column chunk a
	// single page of up to 100 MB.
	hugePage    = 16 << 20
	streamPiece = 256 << 10
)

// A section reads a stretch of a source.
type section struct {
	source      *columnar.Source
	offset, end int64
}

func (s *section) Read(p []byte) (int, error) {
	if s.offset == s.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.end-s.offset)]
	if err := s.source.Copy(p, s.offset); err != nil {
		return 0, err
	}
	s.offset += int64(len(p))
	return len(p), nil
}

// streams reports whether a data page is to be read through stream.
func (p *page) streams(k *chunk) bool {
	return p.size-p.defSize-p.repSize > hugePage && p.encoding == format.Plain && k.physical != format.Boolean && k.codec != format.Lz4 && k.codec != format.Lz4Raw
}

// stream is contents for a huge page.
func (p *page) stream(s *columnar.Source, k *chunk) (levels []byte, rest io.Reader, err error) {
	split := p.defSize + p.repSize
	if !s.Holds(p.body, p.storedSize) || split > p.storedSize {
		return nil, nil, errShortPage
	}
	if p.hasCRC {
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, &section{s, p.body, p.end()}); err != nil {
			return nil, nil, err
		}
		if sum.Sum32() != p.crc {
			return nil, nil, errChecksum
		}
	}
	levels = make([]byte, split)
	if err := s.Copy(levels, p.body); err != nil {
		return nil, nil, err
	}
	stored, size := section{s, p.body + split, p.end()}, p.size-split
	switch {
	case k.codec == format.Uncompressed || p.uncompressed:
		rest = &stored
	case k.codec == format.Snappy:
		rest = &snappyStream{whole: stored, in: stored, size: int(size)}
	default:
		rest, err = openStream(k.codec, &stored)
	}
	return levels, io.LimitReader(rest, size+1), err // one more, so that a codec reaches its own checksum
}

// openStream returns the decompressed bytes of src, for the codecs that have a streaming form.
func openStream(compression format.CompressionCodec, src io.Reader) (io.Reader, error) {
	if compression == format.Brotli {
		return brotli.NewReader(src), nil
	}
	name, ok := map[format.CompressionCodec]string{format.Gzip: "page.gz", format.Zstd: "page.zst"}[compression]
	if !ok {
		return nil, errCodec
	}
	c, err := codec.ByExtension(name)
	if err != nil {
		return nil, err
	}
	return new(codec.Decompressor).Open(c, src)
}

// extend returns held, moved to the front of buf, and at least as much again from r if that has it.
// It gives errShortPage if r has nothing more.
func extend(buf, held []byte, r io.Reader) ([]byte, error) {
	size := max(streamPiece, 2*len(held))
	buf = slices.Grow(append(buf[:0], held...), size-len(held))[:size]
	n, err := io.ReadFull(r, buf[len(held):])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		if err = nil; n == 0 {
			err = errShortPage
		}
	}
	return buf[:len(held)+n], err
}

// snappyHistory is how far back a Snappy copy can reach, unless it has the rare form with four bytes of offset.
const snappyHistory = 1 << 16

// A snappyStream decompresses one large Snappy block in pieces. It cuts the block between its elements,
// and makes each piece a block of its own by putting the history in front of it as a literal.
type snappyStream struct {
	whole, in  section
	size, done int // of the result

	input, held []byte // held is the part of input that is not decompressed yet
	block       []byte
	out, unread []byte
}

func (z *snappyStream) Read(p []byte) (int, error) {
	for len(z.unread) == 0 {
		if z.done >= z.size {
			return 0, io.EOF
		}
		if err := z.decompressPiece(); err != nil {
			return 0, err
		}
	}
	n := copy(p, z.unread)
	z.unread = z.unread[n:]
	return n, nil
}

func (z *snappyStream) decompressPiece() (err error) {
	first := z.in.offset == z.whole.offset
	if z.input, err = extend(z.input, z.held, &z.in); err != nil {
		return err
	}
	if z.held = z.input; first {
		size, n := binary.Uvarint(z.held)
		if n <= 0 || size != uint64(z.size) {
			return errShortPage
		}
		z.held = z.held[n:]
	}
	end, size, reachesFar := wholeElements(z.held)
	if reachesFar {
		return z.decompressAll()
	}
	if size > z.size-z.done {
		return errShortPage
	}
	history := z.out[max(0, len(z.out)-snappyHistory):]
	z.block = binary.AppendUvarint(z.block[:0], uint64(len(history)+size))
	if len(history) > 0 {
		const literalWithTwoByteLength = 61 << 2
		z.block = append(binary.LittleEndian.AppendUint16(append(z.block, literalWithTwoByteLength), uint16(len(history)-1)), history...)
	}
	z.block, z.held = append(z.block, z.held[:end]...), z.held[end:]
	z.out = vector.Resized(z.out, len(history)+size)
	z.unread, z.done = z.out[len(history):], z.done+size
	return codec.SnappyBlock(z.out, z.block)
}

// decompressAll gives up on pieces.
func (z *snappyStream) decompressAll() error {
	var stored bytes.Buffer
	stored.Grow(int(z.whole.end-z.whole.offset) + bytes.MinRead)
	if _, err := stored.ReadFrom(&z.whole); err != nil {
		return err
	}
	all, err := decompress(format.Snappy, nil, stored.Bytes(), z.size)
	if err == nil {
		z.unread, z.done = all[z.done:], z.size
	}
	return err
}

// wholeElements returns where the last Snappy element that lies wholly in src ends, and the size that
// those up to there come to. It stops at one that can reach beyond snappyHistory.
func wholeElements(src []byte) (end, size int, reachesFar bool) {
	for end < len(src) {
		tag := int(src[end])
		length := 1 + tag>>2
		next := end + 1 + length
		switch tag & 3 {
		case 0:
			if extra := length - 60; extra > 0 { // a long literal, whose length follows
				length = 1 + int(kernel.LoadWord(src, end+1)&(1<<(8*extra)-1))
				next = end + 1 + extra + length
			}
		case 1:
			length, next = 4+tag>>2&7, end+2
		case 2:
			next = end + 3
		default:
			return end, size, true
		}
		if next > len(src) {
			break
		}
		end, size = next, size+length
	}
	return end, size, false
}
