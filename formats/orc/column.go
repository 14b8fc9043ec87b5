package orc

import (
	"fmt"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// A column yields one column of the batches of a file. It reads only when it is asked for rows, and
// reaches them through the row index if that is shorter.
type column struct {
	name    string
	root    *node // nil for the offset of the stripe, or the number of the row
	numbers bool

	row     int64 // that root gives next; with no root, the stripe's first in the file
	decoded *vector.Vector
	at      int64 // the row at which decoded starts, or negative
	out     *vector.Vector

	constant *vector.Vector // the value of a column that is not read from the file
	id       uint64

	blooms bloomList
}

func newColumn(name string, root *node) *column {
	c := &column{name: name, root: root, out: vector.New(root.to)}
	if root.element == nil {
		c.constant, c.id = vector.Of(root.to, types.Null), vector.NewBaseID()
	}
	return c
}

func offsetColumn() *column {
	return &column{constant: vector.Of(types.BigInt, types.Value{}), out: vector.New(types.BigInt)}
}

func rowNumberColumn() *column {
	c := offsetColumn()
	c.numbers = true
	return c
}

func (c *column) start(s *stripe) error {
	if c.root == nil {
		c.constant.Ints[0], c.id, c.row = s.offset, vector.NewBaseID(), s.firstRow
	}
	if c.constant != nil {
		return nil
	}
	c.row, c.at = 0, -1
	if err := c.root.each(func(n *node) error { return n.start(s) }); err != nil {
		return c.blame(s, err)
	}
	c.blooms.start(c.root.leaf())
	return nil
}

func (c *column) blame(s *stripe, err error) error {
	if err == nil {
		return nil
	}
	return s.file.Blame(s.offset, fmt.Errorf("column %s: %w", c.name, err))
}

// read returns the kept rows of a window. Windows only move forward, and only lose rows.
func (c *column) read(w *columnar.Window) (*vector.Vector, error) {
	if c.numbers {
		c.out.Resize(w.Count)
		for i, row := range w.Rows() {
			c.out.Ints[i] = c.row + w.Start + int64(row)
		}
		return c.out, nil
	}
	if c.constant != nil {
		c.out.SetConstant(c.constant, c.id, w.Count)
		return c.out, nil
	}
	if err := c.decode(w); err != nil {
		return nil, err
	}
	return columnar.PickVector(c.out, c.decoded, w), nil
}

// decode leaves all the rows of a window in c.decoded.
func (c *column) decode(w *columnar.Window) error {
	if c.at == w.Start {
		return nil
	}
	err := c.moveTo(w.Start)
	if err == nil {
		c.decoded, err = c.root.read(w.N)
	}
	c.at, c.row = w.Start, w.Start+int64(w.N)
	return c.blame(c.root.stripe, err)
}

func (c *column) moveTo(row int64) error {
	if stride := c.root.stripe.file.stride; stride > 0 && row/stride > c.row/stride {
		if err := c.seek(row / stride); err != nil {
			return err
		}
	}
	for c.row < row {
		n := min(row-c.row, int64(c.root.stripe.batchRows))
		if _, err := c.root.read(int(n)); err != nil {
			return err
		}
		c.row += n
	}
	return nil
}

// seek moves to a row group, unless some part of the column has no index.
func (c *column) seek(group int64) error {
	s, indexed := c.root.stripe, true
	err := c.root.each(func(n *node) error {
		found, err := n.index.load(s)
		indexed = indexed && found
		return err
	})
	if err != nil || !indexed {
		return err
	}
	c.row = group * s.file.stride
	return c.root.each(func(n *node) error { return n.seek(int(group)) })
}

// dictionary returns the decoder of a column that the open stripe gives as codes, or nil.
func (c *column) dictionary() *stringDecoder {
	if c.constant != nil || c.root.cast != nil {
		return nil
	}
	if d, ok := c.root.values.(*stringDecoder); ok && d.coded {
		return d
	}
	return nil
}
