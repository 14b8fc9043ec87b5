package codec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
)

func newLZOStream() stream { return &framedStream{decode: LZOChunk} }

const lzopMagic = "\x89LZO\x00\r\n\x1a\n"

// The flags of an lzop header.
const (
	lzopRawAdler    = 0x1
	lzopPackedAdler = 0x2
	lzopExtraField  = 0x40
	lzopRawCRC      = 0x100
	lzopPackedCRC   = 0x200
	lzopFilter      = 0x800
	lzopHeaderCRC   = 0x1000
)

var (
	errNotLzop  = errors.New("not an lzop file, or a corrupt one")
	errChecksum = errors.New("a checksum does not match")
)

// An lzopStream reads the files of the lzop tool: a header, blocks, and a length of zero.
type lzopStream struct {
	framedStream
	flags   uint32
	inFile  bool
	scratch []byte // the fields that were taken since it was emptied
	err     error  // of taking them
}

func newLzopStream() stream { return new(lzopStream) }

func (s *lzopStream) reset(src source) error {
	s.src, s.unread, s.err = src, nil, nil
	return s.readHeader()
}

// take returns the next n bytes, or zeros after an error.
func (s *lzopStream) take(n int) []byte {
	start := len(s.scratch)
	if s.scratch = append(s.scratch, make([]byte, n)...); s.err == nil {
		_, err := io.ReadFull(s.src, s.scratch[start:])
		s.err = truncated(err)
	}
	return s.scratch[start:]
}

func (s *lzopStream) uint32() uint32 { return binary.BigEndian.Uint32(s.take(4)) }

func (s *lzopStream) readHeader() error {
	if s.scratch = s.scratch[:0]; string(s.take(len(lzopMagic))) != lzopMagic {
		return cmp.Or(s.err, errNotLzop)
	}
	versions := s.take(8) // of the tool, the library and the reader needed; the method; the level
	version, method := binary.BigEndian.Uint16(versions), versions[6]
	s.flags, s.inFile = s.uint32(), true
	if s.err == nil && (version < 0x0940 || method < 1 || method > 3 || s.flags&(lzopFilter|lzopExtraField) != 0) {
		return fmt.Errorf("lzop version %#x with method %d and flags %#x is not supported", version, method, s.flags)
	}
	s.take(12) // the mode and the time
	s.take(int(s.take(1)[0]))
	sum := adler32.Checksum(s.scratch[len(lzopMagic):])
	if s.flags&lzopHeaderCRC != 0 {
		sum = crc32.ChecksumIEEE(s.scratch[len(lzopMagic):])
	}
	if s.uint32() != sum && s.err == nil {
		return errChecksum
	}
	return s.err
}

func (s *lzopStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if err := s.readBlock(); err != nil {
			return 0, err
		}
	}
	return s.framedStream.Read(p)
}

// sum takes the checksum of a flag, if the file has that.
func (s *lzopStream) sum(flag uint32) uint32 {
	if s.flags&flag == 0 {
		return 0
	}
	return s.uint32()
}

func (s *lzopStream) readBlock() error {
	if !s.inFile { // another may follow
		if _, err := s.src.ReadByte(); err != nil {
			return err
		}
		return cmp.Or(s.src.UnreadByte(), s.readHeader())
	}
	s.scratch = s.scratch[:0]
	size := int(s.uint32())
	if s.inFile = size > 0; !s.inFile {
		return s.err
	}
	packed := int(s.uint32())
	adler, crc := s.sum(lzopRawAdler), s.sum(lzopRawCRC)
	if packed < size {
		s.sum(lzopPackedAdler)
		s.sum(lzopPackedCRC)
	}
	switch {
	case s.err != nil:
		return s.err
	case packed > size || size > min(maxChunk, (packed+1)*maxExpansion):
		return errNotLzop
	}
	if err := s.readChunk(packed); err != nil {
		return truncated(err)
	}
	block := s.chunk
	if packed < size {
		s.raw = slices.Grow(s.raw[:0], size)[:size]
		n, err := LZOChunk(s.raw, s.chunk)
		if block = s.raw; checkSize(n, size, err) != nil {
			return errNotLzop
		}
	}
	if s.flags&lzopRawAdler != 0 && adler32.Checksum(block) != adler || s.flags&lzopRawCRC != 0 && crc32.ChecksumIEEE(block) != crc {
		return errChecksum
	}
	s.unread = block
	return nil
}
