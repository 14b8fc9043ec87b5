package orc

import (
	"errors"
	"fmt"

	"hq/vector"
)

// The kinds of stream.
const (
	presentStream = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
	indexStream
	bloomStream
	utf8BloomStream
	streamKinds
)

// The encodings of a column are made of these bits.
const (
	withDictionary = 1 << iota
	withRunsV2
)

// The fields of a StripeFooter message.
const (
	stripeStreams = 1 + iota
	stripeEncodings
	stripeZone
)

// The fields of a Stream message.
const (
	streamKind = 1 + iota
	streamColumn
	streamSize
)

// The fields of a ColumnEncoding message.
const (
	encodingKind = 1 + iota
	encodingDictionarySize
	encodingBloom
)

// The fields of a RowIndexEntry message.
const (
	entryPositions = 1 + iota
	entryStatistics
)

// A layout is how one column is stored in a stripe.
type layout struct {
	streams        [streamKinds]extent
	encoding       uint64
	dictionarySize int64
	bloomEncoding  uint64
}

// A stripe is the stripe that is being read.
type stripe struct {
	stripeInfo
	file      *file
	layouts   []layout // by column
	zone      []byte   // the writer's
	batchRows int      // the most rows to decode at once
	buffer    stream
}

func (s *stripe) readFooter() error {
	encoded, err := s.buffer.readAll(s.file, s.footer)
	if err != nil {
		return err
	}
	s.zone, s.layouts = nil, vector.Resized(s.layouts, len(s.file.types))
	clear(s.layouts)
	var p parser
	offset, described := s.offset, 0
	for field := range p.fields(encoded) {
		switch field.number {
		case stripeStreams:
			if offset += s.addStream(&p, field.bytes, offset); offset > s.footer.offset {
				return errors.New("a stream lies outside its stripe")
			}
		case stripeEncodings:
			if described < len(s.layouts) {
				s.layouts[described].parseEncoding(&p, field.bytes)
			}
			described++
		case stripeZone:
			s.zone = field.bytes
		}
	}
	if p.err == nil && described < len(s.layouts) {
		return fmt.Errorf("it describes %d of %d columns", described, len(s.layouts))
	}
	return p.err
}

// addStream notes the stream at an offset, and returns its size.
func (s *stripe) addStream(p *parser, encoded []byte, offset int64) (size int64) {
	var kind, column uint64
	for field := range p.fields(encoded) {
		switch field.number {
		case streamKind:
			kind = field.value
		case streamColumn:
			column = field.value
		case streamSize:
			size = field.size()
		}
	}
	if kind < streamKinds && column < uint64(len(s.layouts)) {
		s.layouts[column].streams[kind] = extent{offset, size}
	}
	return size
}

func (l *layout) parseEncoding(p *parser, encoded []byte) {
	for field := range p.fields(encoded) {
		switch field.number {
		case encodingKind:
			l.encoding = field.value
		case encodingDictionarySize:
			l.dictionarySize = field.size()
		case encodingBloom:
			l.bloomEncoding = field.value
		}
	}
}

// groups returns the number of row groups, which is zero in a file that has no index.
func (s *stripe) groups() int {
	if s.file.stride == 0 {
		return 0
	}
	return int((s.rows + s.file.stride - 1) / s.file.stride)
}

// A groupList is a stream that has a message for each row group. It is read when it is first needed.
type groupList struct {
	where   extent
	loaded  bool
	entries [][]byte
	buffer  stream
}

func (g *groupList) start(where extent) { g.where, g.loaded = where, false }

// load reports whether the stripe has the list.
func (g *groupList) load(s *stripe) (bool, error) {
	if !g.loaded {
		encoded, err := g.buffer.readAll(s.file, g.where)
		if err != nil {
			return false, err
		}
		var p parser
		if g.entries = p.appendMessages(g.entries[:0], encoded, 1); p.err != nil {
			return false, p.err
		}
		g.loaded = true
	}
	return len(g.entries) > 0 && len(g.entries) == s.groups(), nil
}

var errPosition = errors.New("the row index points outside a stream")

// positions are the numbers that say where a row group starts in each stream of a column.
type positions struct {
	values []int64
	taken  int
}

// next returns the next number, or zero if there is none, which valid then reports.
func (p *positions) next() int64 {
	if p.taken++; !p.valid() {
		return 0
	}
	return p.values[p.taken-1]
}

func (p *positions) valid() bool { return p.taken <= len(p.values) }

func (p *positions) parse(entry []byte) error {
	var parser parser
	p.values, p.taken = p.values[:0], 0
	for field := range parser.fields(entry) {
		if field.number == entryPositions {
			p.values = parser.appendSizes(p.values, field)
		}
	}
	return parser.err
}
