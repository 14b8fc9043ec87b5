package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// groupMayMatch asks the filters about the statistics of the open row group.
func (r *reader) groupMayMatch() bool {
	for _, s := range r.stages {
		for i, position := range s.columns {
			s.stats[i] = r.statistics(r.columns[position])
		}
		if !s.filter.MayMatch(s.stats) {
			return false
		}
	}
	return true
}

func (r *reader) statistics(c column) formats.Statistics {
	switch c := c.(type) {
	case *constantColumn:
		if c.isOffset {
			return formats.Statistics{HasRange: true, Min: c.base.Value(0), Max: c.base.Value(0), NoNulls: true}
		}
		return formats.Statistics{AllNull: true}
	case *scalarColumn:
		stored := &c.chunk.stats
		low, high := stored.min, stored.max
		if low == nil && c.convert.signed {
			low, high = stored.oldMin, stored.oldMax
		}
		stats := r.interpret(c, low, high, stored.nulls, c.chunk.values)
		if c.chunk.bloomOffset > 0 && c.convert.verbatim {
			stats.MayContain = c.mayContain
		}
		return stats
	}
	return formats.Statistics{}
}

// interpret returns what can be trusted of the bounds and the count of NULLs of some rows.
func (r *reader) interpret(c *scalarColumn, low, high []byte, nulls, rows int64) formats.Statistics {
	stats := formats.Statistics{
		AllNull: nulls == rows && low == nil,
		// Some writers that keep no statistics give a count of zero all the same.
		NoNulls: c.convert.total && (c.field.def == 0 || nulls == 0 && low != nil),
	}
	if low == nil || high == nil || !c.convert.ordered || !r.trustsOrder(c) {
		return stats
	}
	bounds := c.convert.bounds(low, high)
	if bounds == nil || bounds.Nulls.Any() || vector.Compare(bounds, 0, bounds, 1) > 0 {
		return stats
	}
	stats.Min, stats.Max = bounds.Value(0), bounds.Value(1)
	stats.HasRange = !math.IsNaN(stats.Min.Float) && !math.IsNaN(stats.Max.Float)
	return stats
}

// trustsOrder reports whether the writer compared a column's values as their type does. Before footers
// declared orders, everything was compared as signed; and parquet-cpp so compared the bytes of decimals until 4.0.
func (r *reader) trustsOrder(c *scalarColumn) bool {
	if c.convert.signed {
		return true
	}
	if c.convert.natural.Kind == types.KindDecimal && bytes.HasPrefix(r.footer.createdBy, []byte("parquet-cpp version")) {
		return false
	}
	return c.field.leaf < len(r.footer.typeOrder) && r.footer.typeOrder[c.field.leaf]
}

// A rowRange is the rows of a row group from from up to to.
type rowRange struct{ from, to int64 }

// excludePages finds the rows that the page indexes of the filters' columns rule out.
func (r *reader) excludePages() error {
	r.excluded = r.excluded[:0]
	if r.group.rows <= int64(r.options.BatchRows) {
		return nil
	}
	for _, s := range r.stages {
		for i, position := range s.columns {
			if c, ok := r.columns[position].(*scalarColumn); ok && c.chunk.columnIndex.size > 0 && c.chunk.offsetIndex.size > 0 {
				if err := r.excludeByIndex(s, &s.stats[i], c); err != nil {
					return r.source.Blame(c.chunk.columnIndex.offset, fmt.Errorf("page index of column %s: %w", c.field.path, err))
				}
			}
		}
	}
	slices.SortFunc(r.excluded, func(a, b rowRange) int { return cmp.Compare(a.from, b.from) })
	return nil
}

// excludeByIndex asks a filter about each page of one of its columns, whose statistics go in *stats.
func (r *reader) excludeByIndex(s *stage, stats *formats.Statistics, c *scalarColumn) error {
	var offsets format.OffsetIndex
	var index format.ColumnIndex
	if err := c.readIndex(c.chunk.offsetIndex, &offsets); err != nil {
		return err
	}
	if err := c.readIndex(c.chunk.columnIndex, &index); err != nil {
		return err
	}
	pages := offsets.PageLocations
	if n := len(pages); len(index.NullPages) != n || len(index.MinValues) != n || len(index.MaxValues) != n {
		return errors.New("its lists differ in length")
	}
	whole := *stats
	for p, location := range pages {
		rows := rowRange{from: location.FirstRowIndex, to: r.group.rows}
		if p+1 < len(pages) {
			rows.to = pages[p+1].FirstRowIndex
		}
		if rows.from < 0 || rows.from > rows.to {
			return errors.New("its pages are out of order")
		}
		low, high, nulls := index.MinValues[p], index.MaxValues[p], int64(-1)
		if len(index.NullCounts) == len(pages) {
			nulls = index.NullCounts[p]
		}
		if index.NullPages[p] { // parquet-mr also says so of pages for which it kept no statistics
			low, high = nil, nil
		}
		if *stats = r.interpret(c, low, high, nulls, rows.to-rows.from); !s.filter.MayMatch(s.stats) {
			r.excluded = append(r.excluded, rows)
		}
	}
	*stats = whole
	return nil
}

// readIndex decodes a structure that lies in the file. Its strings are valid until c's next read.
func (c *scalarColumn) readIndex(at extent, v any) error {
	data, err := c.view.Bytes(c.source, at.offset, at.size, 0)
	if err == nil {
		_, err = unmarshal(data[:at.size], v)
	}
	return err
}

const (
	bloomHeaderGuess = 256
	maxBloomFilter   = 16 << 20
)

// A bloomFilter is that of a column chunk, read when it is first asked.
type bloomFilter struct {
	tried  bool
	blocks bloom.SplitBlockFilter // empty if it could not be read, and so proves nothing
	key    []byte
}

func (c *scalarColumn) mayContain(value types.Value) bool {
	b := &c.bloom
	if !b.tried {
		b.tried, b.blocks = true, b.blocks[:0]
		c.loadBloomFilter()
	}
	switch {
	case len(b.blocks) == 0 || c.convert.rebases(value):
		return true
	case c.convert.to.Layout() == types.LayoutBytes:
		b.key = append(b.key[:0], value.Str...)
	default:
		b.key = binary.LittleEndian.AppendUint64(b.key[:0], uint64(value.Int))[:c.field.size()]
	}
	return b.blocks.Check(bloom.XXH64{}.Sum64(b.key))
}

func (c *scalarColumn) loadBloomFilter() {
	var header format.BloomFilterHeader
	offset := c.chunk.bloomOffset
	data, err := c.view.Bytes(c.source, offset, min(bloomHeaderGuess, c.source.Size-offset), 0)
	if err != nil {
		return
	}
	skip, err := unmarshal(data, &header)
	_, plain := header.Compression.Value.(*format.BloomFilterUncompressed)
	size := int(header.NumBytes)
	if err != nil || !plain || header.Algorithm.Value == nil || header.Hash.Value == nil || size%bloom.BlockSize != 0 || size > maxBloomFilter {
		return
	}
	if data, err = c.view.Bytes(c.source, offset+int64(skip), int64(size), 0); err == nil && size > 0 {
		c.bloom.blocks = vector.Resized(c.bloom.blocks, size/bloom.BlockSize)
		copy(c.bloom.blocks.Bytes(), data)
	}
}
