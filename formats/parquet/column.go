package parquet

import (
	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// A column yields one column of the batches of a file.
type column interface {
	// start moves to a row group, given the metadata of its chunks.
	start(group *openGroup) error
	// limit returns how many of n rows, from the given one on, had best go in one window. It reads nothing.
	limit(row int64, n int) int
	// read returns the kept rows of a window. Windows only move forward, and only lose rows.
	read(w *columnar.Window) (*vector.Vector, error)
}

// An openGroup is the row group that is being read.
type openGroup struct {
	offset, rows int64
	chunks       [][]byte
}

// A constantColumn is a column that the file lacks, or the offset of the row group.
type constantColumn struct {
	isOffset  bool
	base, out *vector.Vector
	id        uint64
}

func absentColumn(t *types.Type) *constantColumn {
	return &constantColumn{base: vector.Of(t, types.Null), out: vector.New(t), id: vector.NewBaseID()}
}

func offsetColumn() *constantColumn {
	return &constantColumn{isOffset: true, base: vector.Of(types.BigInt, types.Value{}), out: vector.New(types.BigInt)}
}

func (c *constantColumn) start(group *openGroup) error {
	if c.isOffset {
		c.base.Ints[0], c.id = group.offset, vector.NewBaseID()
	}
	return nil
}

func (c *constantColumn) limit(_ int64, n int) int { return n }

func (c *constantColumn) read(w *columnar.Window) (*vector.Vector, error) {
	c.out.SetConstant(c.base, c.id, w.Count)
	return c.out, nil
}

// A scalarColumn is a column that is not nested. Windows seldom cross the end of its pages, so it
// can hand out what a page holds in place.
type scalarColumn struct {
	*leaf
	decodedAt int64 // the start of the window that is decoded, or negative
	picked    []uint32
	asCodes   vector.Vector // borrows all that it holds
	out       *vector.Vector
	joined    *vector.Vector
	bloom     bloomFilter
}

func newScalarColumn(l *leaf) *scalarColumn {
	return &scalarColumn{leaf: l, out: vector.New(l.convert.to), joined: vector.New(l.convert.to)}
}

func (c *scalarColumn) start(group *openGroup) error {
	c.decodedAt, c.bloom.tried = -1, false
	return c.leaf.start(group.chunks[c.field.leaf], group.rows)
}

func (c *scalarColumn) limit(row int64, n int) int {
	if row < c.pageEnd {
		return int(min(int64(n), c.pageEnd-row))
	}
	return n
}

func (c *scalarColumn) read(w *columnar.Window) (*vector.Vector, error) {
	if err := c.decodeWindow(w); err != nil {
		return nil, err
	}
	if c.plain != nil {
		return columnar.PickVector(c.out, c.plain, w), nil
	}
	codes := c.rowCodes
	if !w.Whole() {
		c.picked = columnar.Pick(c.picked, codes, w)
		codes = c.picked
	}
	d := &c.dictionary
	if d.base.Type.Layout() != types.LayoutBytes {
		c.out.Gather(d.lookup, codes)
		return c.out, nil
	}
	v := &c.asCodes
	v.Type, v.Enc, v.N, v.Codes, v.Base, v.BaseID = d.base.Type, vector.Dictionary, len(codes), codes, d.base, d.id
	return v, nil
}

// decodeWindow leaves all the rows of a window in c.plain or c.rowCodes.
func (c *scalarColumn) decodeWindow(w *columnar.Window) error {
	if c.decodedAt == w.Start {
		return nil
	}
	c.decodedAt = w.Start
	if err := c.open(w.Start); err != nil {
		return c.blame(err)
	}
	if w.Start+int64(w.N) <= c.pageEnd {
		return c.blame(c.readRows(w.Start, w.N))
	}
	return c.blame(c.joinPages(w))
}

// joinPages decodes a window that spans pages. NULLs stand in for the pages that have no kept row.
func (c *scalarColumn) joinPages(w *columnar.Window) error {
	c.joined.Reset()
	for c.joined.N < w.N {
		done := c.joined.N
		row := w.Start + int64(done)
		if err := c.open(row); err != nil {
			return err
		}
		n := c.limit(row, w.N-done)
		if !w.KeepsAny(done, done+n) {
			for range n {
				c.joined.AppendNull()
			}
			continue
		}
		if err := c.readRows(row, n); err != nil {
			return err
		}
		if err := c.appendDecoded(c.joined); err != nil {
			return err
		}
	}
	c.plain = c.joined
	return nil
}
