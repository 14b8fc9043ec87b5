package vector

import "hq/vector/types"

// BatchRows is the usual most rows in a batch: enough to spread the cost of a call, and few enough to stay in cache.
const BatchRows = 2048

// A Batch is N rows of some columns, perhaps of none. Every row is live: a filter gathers the rows that pass.
type Batch struct {
	Cols []*Vector
	N    int
}

// NewBatch returns an empty batch of flat columns.
func NewBatch(columns []*types.Type) *Batch {
	b := &Batch{Cols: make([]*Vector, len(columns))}
	for c, t := range columns {
		b.Cols[c] = New(t)
	}
	return b
}

// Types returns the types of the columns.
func (b *Batch) Types() []*types.Type {
	columns := make([]*types.Type, len(b.Cols))
	for c, col := range b.Cols {
		columns[c] = col.Type
	}
	return columns
}

// Reset makes b empty, and keeps its memory.
func (b *Batch) Reset() {
	b.N = 0
	for _, col := range b.Cols {
		col.Reset()
	}
}

// Gather makes b the given rows of src, from which it borrows.
func (b *Batch) Gather(src *Batch, rows []uint32) {
	b.N = len(rows)
	for c, col := range b.Cols {
		col.Gather(src.Cols[c], rows)
	}
}

// AppendRange adds copies of the rows of src from from up to to.
func (b *Batch) AppendRange(src *Batch, from, to int) {
	b.N += to - from
	for c, col := range b.Cols {
		col.AppendRange(src.Cols[c], from, to)
	}
}

// AppendRows adds copies of the given rows of src.
func (b *Batch) AppendRows(src *Batch, rows []uint32) {
	b.N += len(rows)
	for c, col := range b.Cols {
		col.AppendRows(src.Cols[c], rows)
	}
}

// Clone returns a flat copy of b that borrows nothing.
func (b *Batch) Clone() *Batch {
	clone := NewBatch(b.Types())
	clone.AppendRange(b, 0, b.N)
	return clone
}

// Size returns the bytes of memory that b's columns own.
func (b *Batch) Size() int64 {
	var size int64
	for _, col := range b.Cols {
		size += col.Size()
	}
	return size
}

// Sequence returns the n rows that start at from, reusing buf.
func Sequence(buf []uint32, from, n int) []uint32 {
	buf = Resized(buf, n)
	for i := range buf {
		buf[i] = uint32(from + i)
	}
	return buf
}
