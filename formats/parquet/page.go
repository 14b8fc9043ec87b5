package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/codec"
	"hq/formats/columnar"
	"hq/vector"
)

const maxPageHeader = 16 << 20 // old writers put whole values in it, as statistics

var (
	errChecksum = errors.New("the page does not match its checksum")
	errCodec    = errors.New("this codec is not supported; hq reads Snappy, gzip, Zstandard, Brotli and LZ4")
)

// A page is the header of a page, and its place.
type page struct {
	offset, body           int64 // of the header, and of what follows it
	kind                   format.PageType
	size, storedSize       int64
	crc                    uint32
	hasCRC, uncompressed   bool
	values                 int64 // NULLs and empty lists too
	encoding               format.Encoding
	defCoding, repCoding   format.Encoding // version 1
	rows, defSize, repSize int64           // version 2
}

func (p *page) end() int64 { return p.body + p.storedSize }

// read reads the header at an offset of a column chunk that ends at limit.
func (p *page) read(s *columnar.Source, v *columnar.View, offset, limit int64) error {
	if offset >= limit {
		return errors.New("the column chunk ends before its last value")
	}
	for need := int64(1); ; {
		data, err := v.Bytes(s, offset, need, limit)
		if err != nil {
			return err
		}
		c := cursor{data: data}
		*p = page{offset: offset, kind: -1, storedSize: -1}
		p.parse(&c)
		if p.body = offset + int64(c.pos); !c.bad {
			break
		}
		if need = min(2*int64(len(data)), s.Size-offset); need <= int64(len(data)) || need > maxPageHeader {
			return fmt.Errorf("page header: %w", errThrift)
		}
	}
	for _, n := range [...]int64{int64(p.kind), p.size, p.storedSize, p.values, p.rows, p.defSize, p.repSize} {
		if n < 0 || n > math.MaxInt32 {
			return fmt.Errorf("page header: %w", errThrift)
		}
	}
	return nil
}

func (p *page) parse(c *cursor) {
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			p.kind = format.PageType(c.int(f))
		case 2:
			p.size = c.int(f)
		case 3:
			p.storedSize = c.int(f)
		case 4:
			p.crc, p.hasCRC = uint32(c.int(f)), true
		case 5, 7, 8:
			if c.expect(f, thriftStruct) {
				p.parseDetails(c, f.id == 8)
			}
		default:
			c.skip(f)
		}
	}
}

// parseDetails reads the header of a dictionary page, or of a data page of either version.
func (p *page) parseDetails(c *cursor, v2 bool) {
	for f := (field{}); c.next(&f); {
		switch {
		case f.id == 1:
			p.values = c.int(f)
		case f.id == 2 && !v2, f.id == 4 && v2:
			p.encoding = format.Encoding(c.int(f))
		case f.id == 3 && !v2:
			p.defCoding = format.Encoding(c.int(f))
		case f.id == 4:
			p.repCoding = format.Encoding(c.int(f))
		case f.id == 3:
			p.rows = c.int(f)
		case f.id == 5 && v2:
			p.defSize = c.int(f)
		case f.id == 6 && v2:
			p.repSize = c.int(f)
		case f.id == 7 && v2:
			p.uncompressed = f.kind == thriftFalse
		default:
			c.skip(f)
		}
	}
}

// contents returns the levels of a version 2 page, and the rest of any page decompressed. They lie in
// v or in *buf.
func (p *page) contents(s *columnar.Source, v *columnar.View, k *chunk, buf *[]byte) (levels, data []byte, err error) {
	split, limit := p.defSize+p.repSize, k.offset+k.size
	compressed := k.codec != format.Uncompressed && !p.uncompressed
	if compressed && split == 0 && p.storedSize > columnar.SmallExtent {
		v, limit = &s.Passing, 0
	}
	if data, err = v.Bytes(s, p.body, p.storedSize, limit); err != nil {
		return nil, nil, err
	}
	data = data[:p.storedSize]
	if p.hasCRC && crc32.ChecksumIEEE(data) != p.crc {
		return nil, nil, errChecksum
	}
	if split > min(p.storedSize, p.size) {
		return nil, nil, errShortPage
	}
	levels, data = data[:split], data[split:]
	if !compressed || len(data) == 0 {
		return levels, data, nil
	}
	if *buf, err = decompress(k.codec, *buf, data, int(p.size-split)); err != nil {
		return nil, nil, fmt.Errorf("%v page: %w", k.codec, err)
	}
	return levels, *buf, nil
}

// A page may claim to be this many times its stored size, and so many bytes more, before the claim
// is put to the test of decompressing it without keeping the result. Only codecs with entropy coding
// can go beyond it.
const trustedRatio, trustedSlack = 256, 4 << 20

// decompress returns the size bytes that src holds, reusing dst.
func decompress(compression format.CompressionCodec, dst, src []byte, size int) ([]byte, error) {
	var block codec.Block
	switch compression {
	case format.Snappy:
		block = codec.SnappyBlock
	case format.Gzip:
		block = codec.GzipBlock
	case format.Zstd:
		block = codec.ZstdBlock
	case format.Lz4Raw:
		block = codec.LZ4Block
	case format.Lz4:
		block = eitherLZ4Block
	case format.Brotli:
		block = brotliBlock
	default:
		return dst, errCodec
	}
	if size > cap(dst) {
		if size > trustedRatio*len(src)+trustedSlack && !expandsTo(compression, src, size) {
			return dst, fmt.Errorf("%d bytes do not hold the %d that their header claims", len(src), size)
		}
		dst = nil // growing would copy what is not needed
	}
	dst = vector.Resized(dst, size)
	return dst, block(dst, src)
}

// expandsTo reports whether src decompresses to at least size bytes.
func expandsTo(compression format.CompressionCodec, src []byte, size int) bool {
	stream, err := openStream(compression, bytes.NewReader(src))
	if err == nil {
		_, err = io.CopyN(io.Discard, stream, int64(size))
	}
	return err == nil
}

// eitherLZ4Block serves the codec that parquet-mr wrote in Hadoop's framing, and parquet-cpp without.
func eitherLZ4Block(dst, src []byte) error {
	if codec.HadoopLZ4Block(dst, src) == nil {
		return nil
	}
	return codec.LZ4Block(dst, src)
}

func brotliBlock(dst, src []byte) error {
	n, err := codec.BrotliChunk(dst, src)
	if err == nil && n < len(dst) {
		return errShortPage
	}
	return err
}
