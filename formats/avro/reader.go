package avro

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

var errMarker = errors.New("a sync marker is corrupt")

// mostWeightlessRows bounds the records of a block whose records take no bytes.
const mostWeightlessRows = 1 << 20

// A reader walks the records of a batch once, to find the wanted fields. It then decodes a column at
// a time, for the rows that have passed the filters so far.
type reader struct {
	options *formats.ReadOptions
	row     *schema // the table's
	decoder *serde.BatchDecoder

	file formats.File // whose header this is
	header
	compression
	bound   map[string]string // the metadata that walker and members were made for
	walker  walker
	members []*member // parallel to options.Columns

	in             serde.Input
	decompressor   codec.Decompressor
	data, unpacked []byte // data holds the records of the block
}

// NewReader implements formats.Format. The storage must be one that Resolve gave.
func (Format) NewReader(options *formats.ReadOptions) (_ formats.Reader, err error) {
	r := &reader{options: options, members: make([]*member, len(options.Columns))}
	if _, r.row, err = checkedSchema(options.Storage, (*types.Type).Equal); err != nil {
		return nil, err
	}
	r.decoder = serde.NewBatchDecoder(options, func(c int, rows []uint32, out *vector.Vector) error {
		return r.members[c].gather(out, r.data, rows)
	})
	return r, nil
}

func (*reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally { return r.decoder.Tally() }

func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) error {
	r.decoder.Start(f.Name())
	if f != r.file {
		r.file = nil
		if err := r.open(f); err != nil {
			return fault.Corrupt(f.Name(), -1, "%w", err)
		}
		r.file = f
	}
	in := &r.in
	if in.Open(f, max(start, r.size-markerSize), end); in.Find(r.marker[:], end) {
		in.Take(markerSize)
		for in.Position()-markerSize < end && !in.AtEnd() {
			if err := r.readBlock(emit); err != nil {
				return err
			}
		}
	}
	if in.Err != nil {
		return fault.Corrupt(f.Name(), in.Position(), "%w", in.Err)
	}
	return nil
}

func (r *reader) open(f formats.File) (err error) {
	r.in.Open(f, 0, 0)
	if r.header, err = readHeader(&r.in, f.Size()); err != nil {
		return err
	}
	if r.compression, err = findCompression(r.metadata[codecKey]); err != nil {
		return err
	}
	if r.bound != nil && maps.Equal(r.metadata, r.bound) {
		return nil
	}
	r.bound = nil
	if err = r.bind(); err == nil {
		r.bound = r.metadata
	}
	return err
}

func (r *reader) bind() error {
	written, err := parseSchema(r.metadata[schemaKey])
	if err != nil {
		return fmt.Errorf("its schema: %w", err)
	}
	clock, err := r.findClock()
	if err != nil {
		return err
	}
	b := &binder{clock}
	r.walker = newWalker(written)
	for c, position := range r.options.Columns {
		if position == formats.OffsetColumn {
			continue
		}
		column := r.options.Storage.Columns[position]
		if r.members[c], err = b.bindMember(r.walker, written, &r.row.fields[position], column.Type, column.Name); err != nil {
			return err
		}
	}
	return nil
}

// findClock follows AvroDeserializer, except that it heeds Spark's marks of its calendar.
func (r *reader) findClock() (c clock, err error) {
	location := r.options.Zone
	name, named := r.metadata[zoneKey]
	if named {
		if location, err = types.LoadZone(name); err != nil {
			return c, fmt.Errorf("its %s: %w", zoneKey, err)
		}
	} else if r.options.Enabled(conf.AvroSkipConversion.Name()) {
		location = nil
	}
	c = clock{zone: types.NewZone(location), legacyZone: !named, hybrid: !r.options.Enabled(conf.AvroProlepticDefault.Name())}
	if text, ok := r.metadata[legacyZonesKey]; ok {
		c.legacyZone = strings.EqualFold(text, "true")
	}
	if _, hybrid := r.metadata[sparkHybridKey]; r.metadata[sparkVersionKey] >= "3" {
		c.hybrid, c.legacyZone = hybrid, hybrid
	}
	if text, ok := r.metadata[prolepticKey]; ok {
		c.hybrid = !strings.EqualFold(text, "true")
	}
	return c, nil
}

func (r *reader) readBlock(emit func(*vector.Batch) error) error {
	offset := r.in.Position()
	count, err := r.takeBlock()
	if err != nil {
		return fault.Corrupt(r.file.Name(), offset, "%w", err)
	}
	for at := 0; count > 0 || at < len(r.data); {
		n := int(min(count, int64(r.options.BatchRows)))
		r.walker.resize(n)
		for row := 0; row < n && at >= 0; row++ {
			at = r.walker.walk(r.data, at, row)
		}
		if count -= int64(n); at < 0 || count == 0 && at < len(r.data) {
			return fault.Corrupt(r.file.Name(), offset, "%w", errRecords)
		}
		if err := r.decoder.Decode(n, offset, emit); err != nil {
			return err
		}
	}
	return nil
}

// takeBlock sets data to the records of the next block, passes its marker, and returns how many they are.
func (r *reader) takeBlock() (count int64, err error) {
	count = takeLong(&r.in, r.file.Size())
	size := takeLong(&r.in, r.file.Size())
	if size < 0 {
		return 0, serde.ErrTruncated
	}
	block := r.in.Take(size + markerSize)
	switch {
	case r.in.Err != nil:
		return 0, r.in.Err
	case string(block[size:]) != string(r.marker[:]):
		return 0, errMarker
	case r.snappy:
		r.unpacked, err = unpackSnappy(r.unpacked, block[:size])
		r.data = r.unpacked
	case r.stream != nil:
		r.unpacked, err = r.decompressor.Append(r.stream, r.unpacked[:0], block[:size], serde.MaxRecord)
		r.data = r.unpacked
	default:
		r.data = block[:size]
	}
	if err == nil && (count < 0 || count > int64(max(len(r.data), mostWeightlessRows))) {
		err = errRecords
	}
	return count, err
}
