package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, and the magic
)

var errEncrypted = errors.New("encrypted Parquet files are not supported")

// A footer is an index of a file's metadata. Its parts stay encoded until they are needed, so a scan
// pays only for its own columns and row groups. It points into the source's tail.
type footer struct {
	schema    []byte // the SchemaElements, one after another
	createdBy []byte
	marks     marks
	typeOrder []bool // for each leaf, whether its statistics are declared to follow its type's order
	groups    []rowGroup
	chunks    [][]byte // the ColumnChunks of all the groups
}

// marks are the keys of a footer that say how to read dates and times.
type marks struct {
	zone, proleptic, legacyZones []byte // Hive's
	sparkVersion                 []byte
	sparkHybrid, sparkHybrid96   bool
}

type rowGroup struct {
	rows     int64
	from, to int // its ColumnChunks in footer.chunks
}

// read finds and indexes the footer of a file.
func (m *footer) read(s *columnar.Source) error {
	if s.Size < int64(len(magic)+trailerSize) {
		return errors.New("not a Parquet file: it is too short")
	}
	trailer := s.Tail[len(s.Tail)-trailerSize:]
	switch string(trailer[4:]) {
	case magic:
	case encryptedMagic:
		return errEncrypted
	default:
		return errors.New("not a Parquet file, or a truncated one: it does not end in PAR1")
	}
	size := int64(binary.LittleEndian.Uint32(trailer)) + trailerSize
	if size > s.Size-int64(len(magic)) {
		return fmt.Errorf("the footer claims %d bytes of a file of %d", size, s.Size)
	}
	if size > int64(len(s.Tail)) {
		if err := s.LoadTail(size); err != nil {
			return err
		}
	}
	return m.parse(s.Tail[len(s.Tail)-int(size) : len(s.Tail)-trailerSize])
}

func (m *footer) parse(data []byte) error {
	*m = footer{typeOrder: m.typeOrder[:0], groups: m.groups[:0], chunks: m.chunks[:0]}
	c := cursor{data: data}
	var declaredRows, rows int64
	hasGroups := false
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 2:
			n, start := c.structs(f), c.pos
			for ; n > 0; n-- {
				c.skipStruct()
			}
			m.schema = data[start:c.pos]
		case 3:
			declaredRows = c.int(f)
		case 4:
			hasGroups = f.kind == thriftList
			for n := c.structs(f); n > 0 && !c.bad; n-- {
				rows += m.parseGroup(&c)
			}
		case 5:
			for n := c.structs(f); n > 0; n-- {
				m.marks.parse(&c)
			}
		case 6:
			m.createdBy = c.bytes(f)
		case 7:
			for n := c.structs(f); n > 0 && !c.bad; n-- {
				m.typeOrder = append(m.typeOrder, bytes.HasPrefix(c.skipStruct(), []byte{1<<4 | thriftStruct}))
			}
		default:
			c.skip(f)
		}
	}
	switch {
	case c.bad || len(m.schema) == 0 || !hasGroups:
		return fmt.Errorf("footer: %w", errThrift)
	case declaredRows != rows && (declaredRows != 0 || rows < 0): // early parquet-rs left the total at zero
		return fmt.Errorf("the footer claims %d rows, and its row groups %d", declaredRows, rows)
	}
	return nil
}

func (m *footer) parseGroup(c *cursor) int64 {
	group := rowGroup{rows: -1, from: len(m.chunks)}
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			for n := c.structs(f); n > 0 && !c.bad; n-- {
				chunk := c.skipStruct()
				if len(chunk) == 1 {
					c.fail()
				}
				m.chunks = append(m.chunks, chunk)
			}
		case 3:
			group.rows = c.int(f)
		default:
			c.skip(f)
		}
	}
	if group.rows < 0 {
		c.fail()
	}
	group.to = len(m.chunks)
	m.groups = append(m.groups, group)
	return group.rows
}

func (m *marks) parse(c *cursor) {
	var key, value []byte
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			key = c.bytes(f)
		case 2:
			value = c.bytes(f)
		default:
			c.skip(f)
		}
	}
	switch string(key) {
	case zoneKey:
		m.zone = value
	case prolepticKey:
		m.proleptic = value
	case legacyZonesKey:
		m.legacyZones = value
	case "org.apache.spark.version":
		m.sparkVersion = value
	case "org.apache.spark.legacyDateTime":
		m.sparkHybrid = true
	case "org.apache.spark.legacyINT96":
		m.sparkHybrid96 = true
	}
}

// An extent is a stretch of a file.
type extent struct{ offset, size int64 }

// A chunk is what a scan uses of the metadata of one column in one row group.
type chunk struct {
	extent
	physical                 format.Type
	codec                    format.CompressionCodec
	values                   int64 // NULLs and empty lists too
	stats                    chunkStats
	bloomOffset              int64
	offsetIndex, columnIndex extent
}

// chunkStats keeps absence apart from zero: a bound is nil, and the count of NULLs negative.
type chunkStats struct {
	min, max       []byte
	oldMin, oldMax []byte // in signed order, whatever the type
	nulls          int64
}

// parse decodes a ColumnChunk.
func (k *chunk) parse(data []byte, s *columnar.Source) error {
	*k = chunk{stats: chunkStats{nulls: -1}}
	c := cursor{data: data}
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			if path := c.bytes(f); len(path) > 0 {
				return fmt.Errorf("a column that lies in another file, %q, is not supported", path)
			}
		case 3:
			if c.expect(f, thriftStruct) {
				k.parseMetadata(&c)
			}
		case 4:
			k.offsetIndex.offset = c.int(f)
		case 5:
			k.offsetIndex.size = c.int(f)
		case 6:
			k.columnIndex.offset = c.int(f)
		case 7:
			k.columnIndex.size = c.int(f)
		case 8, 9:
			return errEncrypted
		default:
			c.skip(f)
		}
	}
	if k.offset < int64(len(magic)) || !s.Holds(k.offset, k.size) {
		return fmt.Errorf("a column chunk of %d bytes at offset %d lies outside the file", k.size, k.offset)
	}
	return c.err()
}

func (k *chunk) parseMetadata(c *cursor) {
	var dictionaryOffset int64
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			k.physical = format.Type(c.int(f))
		case 4:
			k.codec = format.CompressionCodec(c.int(f))
		case 5:
			k.values = c.int(f)
		case 7:
			k.size = c.int(f)
		case 9:
			k.offset = c.int(f)
		case 11:
			dictionaryOffset = c.int(f)
		case 12:
			if c.expect(f, thriftStruct) {
				k.stats.parse(c)
			}
		case 14:
			k.bloomOffset = c.int(f)
		default:
			c.skip(f)
		}
	}
	// Some writers give zero for a dictionary that is absent, or for the data of an empty chunk.
	if dictionaryOffset > 0 && (dictionaryOffset < k.offset || k.offset == 0) {
		k.offset = dictionaryOffset
	}
}

func (s *chunkStats) parse(c *cursor) {
	for f := (field{}); c.next(&f); {
		switch f.id {
		case 1:
			s.oldMax = c.bytes(f)
		case 2:
			s.oldMin = c.bytes(f)
		case 3:
			s.nulls = c.int(f)
		case 5:
			s.max = c.bytes(f)
		case 6:
			s.min = c.bytes(f)
		default:
			c.skip(f)
		}
	}
}
