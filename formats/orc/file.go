package orc

import (
	"errors"
	"fmt"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/columnar"
)

const (
	magic            = "ORC"
	defaultChunkSize = 256 << 10
	maxChunkSize     = 1 << 23 // the header of a chunk has 23 bits for its length
	maxMetadataSize  = 256 << 20
	maxStripeRows    = 1 << 32
)

// The fields of a PostScript message.
const (
	scriptFooterSize = 1 + iota
	scriptCompression
	scriptChunkSize
	scriptVersion
	scriptMetadataSize
	scriptWriterVersion
	scriptMagic = 8000
)

// The fields of a Footer message.
const (
	footerHeaderSize = 1 + iota
	footerContentSize
	footerStripes
	footerTypes
	_
	footerRows
	footerStatistics
	footerStride
	footerWriter
	footerEncryption
	footerCalendar
	footerSoftware
)

// The fields of a StripeInformation message.
const (
	stripeOffset = 1 + iota
	stripeIndexSize
	stripeDataSize
	stripeFooterSize
	stripeRows
)

// The numbers of the codecs.
const (
	codecNone = iota
	codecZlib
	codecSnappy
	codecLZO
	codecLZ4
	codecZstd
	codecBrotli
)

var decompressors = [...]codec.Chunk{
	codecZlib: codec.DeflateChunk, codecSnappy: codec.SnappyChunk, codecLZO: codec.LZOChunk,
	codecLZ4: codec.LZ4Chunk, codecZstd: codec.ZstdChunk, codecBrotli: codec.BrotliChunk,
}

const (
	javaWriter        = 0
	calendarHybrid    = 1
	calendarProleptic = 2
)

// The versions of the Java writer that ended a fault (OrcFile.WriterVersion). Other writers start at utcStatistics.
const (
	orderedStatistics = 1 // HIVE-8732: the bounds of strings and of stripes were wrong
	utf8Blooms        = 3 // HIVE-12055: strings were hashed in the JVM's charset
	utcStatistics     = 6 // ORC-135; in this version alone, the bounds of short decimals are wrong (ORC-517)
)

var errNotORC = errors.New("it is not an ORC file, or its end is missing")

// An extent is a stretch of a file.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

// A stripeInfo is where a stripe lies.
type stripeInfo struct {
	offset, rows int64
	firstRow     int64 // of the file
	footer       extent
}

// A file is the open file, and what its tail says.
type file struct {
	columnar.Source
	decompress codec.Chunk // nil if it is not compressed
	chunkSize  int
	scratch    []byte // for a chunk whose stream has no room for the largest

	draft2                bool // it is of the draft of version 2, which stores short decimals as integers
	writer, writerVersion uint64
	calendar              uint64
	stride                int64 // the rows of a row group, or zero
	types                 [][]byte
	stripes               []stripeInfo

	footer       stream // holds what types point into
	metadata     extent
	metadataRead bool
	statistics   stream
	byStripe     [][]byte
}

func (f *file) open(opened formats.File) error {
	if err := f.Open(opened); err != nil {
		return err
	}
	footer, err := f.readPostScript()
	if err != nil {
		return err
	}
	encoded, err := f.footer.readAll(f, footer)
	if err == nil {
		err = f.parseFooter(encoded)
	}
	if err != nil {
		return fmt.Errorf("ORC footer: %w", err)
	}
	return nil
}

// readPostScript returns where the footer lies.
func (f *file) readPostScript() (footer extent, err error) {
	last := len(f.Tail) - 1
	if last < len(magic) || int(f.Tail[last]) > last {
		return footer, errNotORC
	}
	var p parser
	var compression uint64
	var version []int64
	marked, size := false, int(f.Tail[last])
	f.chunkSize, f.metadata, f.metadataRead, f.writerVersion = defaultChunkSize, extent{}, false, 0
	for field := range p.fields(f.Tail[last-size : last]) {
		switch field.number {
		case scriptFooterSize:
			footer.size = field.size()
		case scriptCompression:
			compression = field.value
		case scriptChunkSize:
			f.chunkSize = int(min(field.size(), maxChunkSize))
		case scriptVersion:
			version = p.appendSizes(version, field)
		case scriptMetadataSize:
			f.metadata.size = field.size()
		case scriptWriterVersion:
			f.writerVersion = field.value
		case scriptMagic:
			marked = string(field.bytes) == magic
		}
	}
	footer.offset = f.Size - 1 - int64(size) - footer.size
	f.metadata.offset = footer.offset - f.metadata.size
	f.draft2 = len(version) == 2 && version[0] == 1 && version[1] == 9999
	switch {
	case p.err != nil || footer.size == 0 || f.metadata.offset < 0:
		return footer, errNotORC
	case compression >= uint64(len(decompressors)):
		return footer, fmt.Errorf("the ORC codec number %d is not supported", compression)
	case len(version) > 0 && version[0] > 0 && !f.draft2:
		return footer, fmt.Errorf("version %d of ORC is not supported", version[0])
	}
	if f.decompress = decompressors[compression]; marked {
		return footer, nil
	}
	return footer, f.checkHeader()
}

// checkHeader looks for the magic at the start, which is the only place where Hive 0.11 wrote it.
func (f *file) checkHeader() error {
	var header [len(magic)]byte
	err := f.Copy(header[:], 0)
	if err == nil && string(header[:]) != magic {
		return errNotORC
	}
	return err
}

func (f *file) parseFooter(encoded []byte) error {
	var p parser
	rows := int64(-1) // unless it says
	f.types, f.stripes, f.stride, f.writer, f.calendar = f.types[:0], f.stripes[:0], 0, javaWriter, 0
	for field := range p.fields(encoded) {
		switch field.number {
		case footerStripes:
			f.stripes = append(f.stripes, parseStripeInfo(&p, field.bytes))
		case footerTypes:
			f.types = append(f.types, field.bytes)
		case footerRows:
			rows = field.size()
		case footerStride:
			f.stride = field.size()
		case footerWriter:
			f.writer = field.value
		case footerEncryption:
			return errors.New("column encryption is not supported")
		case footerCalendar:
			f.calendar = field.value
		}
	}
	if p.err != nil {
		return p.err
	}
	return f.checkStripes(rows)
}

func parseStripeInfo(p *parser, encoded []byte) (s stripeInfo) {
	var index, data int64
	for field := range p.fields(encoded) {
		switch field.number {
		case stripeOffset:
			s.offset = field.size()
		case stripeIndexSize:
			index = field.size()
		case stripeDataSize:
			data = field.size()
		case stripeFooterSize:
			s.footer.size = field.size()
		case stripeRows:
			s.rows = field.size()
		}
	}
	s.footer.offset = s.offset + index + data
	return s
}

func (f *file) checkStripes(rows int64) error {
	var end, sum int64
	for i, s := range f.stripes {
		switch {
		case s.offset < end || s.footer.end() > f.metadata.offset:
			return fmt.Errorf("stripe %d overlaps another, or lies outside the file", i)
		case s.rows > maxStripeRows:
			return fmt.Errorf("stripe %d claims %d rows", i, s.rows)
		}
		f.stripes[i].firstRow = sum
		end, sum = s.footer.end(), sum+s.rows
	}
	if rows >= 0 && sum != rows {
		return fmt.Errorf("it claims %d rows, and its stripes %d", rows, sum)
	}
	return nil
}

// stripeStatistics appends the encoded statistics of each column of a stripe, if any can be trusted.
func (f *file) stripeStatistics(dst [][]byte, stripe int) ([][]byte, error) {
	if f.writerVersion < orderedStatistics {
		return dst, nil
	}
	var p parser
	if !f.metadataRead {
		encoded, err := f.statistics.readAll(f, f.metadata)
		if err != nil {
			return dst, err
		}
		f.byStripe = p.appendMessages(f.byStripe[:0], encoded, 1)
		f.metadataRead = p.err == nil
	}
	if len(f.byStripe) == len(f.stripes) {
		dst = p.appendMessages(dst, f.byStripe[stripe], 1)
	}
	return dst, p.err
}
