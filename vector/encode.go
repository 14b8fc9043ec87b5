package vector

import (
	"encoding/binary"
	"errors"
	"math"

	"hq/vector/types"
)

// The encoding of a batch serves spill files, and processes of one build that exchange rows. It has no
// version and names no types. A vector is its number of rows, then its null bitmap, the slices of its
// layout, each after its length, and its children.

// Encode appends b to dst. The columns of b must be flat, and should borrow nothing: see AppendRows.
func (b *Batch) Encode(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.N))
	for _, col := range b.Cols {
		dst = col.encode(dst)
	}
	return dst
}

func (v *Vector) encode(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(v.N))
	dst = encodeSlice(dst, v.Nulls)
	switch v.Type.Layout() {
	case types.LayoutInt, types.LayoutUnion:
		dst = encodeSlice(dst, v.Ints)
	case types.LayoutFloat:
		dst = encodeSlice(dst, v.Floats)
	case types.LayoutWide:
		dst = encodeSlice(dst, v.Wides)
	case types.LayoutBytes, types.LayoutList:
		dst = encodeSlice(encodeSlice(dst, v.Spans), v.Data)
	}
	for _, kid := range v.Kids {
		dst = kid.encode(dst)
	}
	return dst
}

func encodeSlice[S ~[]T, T fixed](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), rawBytes(s)...)
}

var errEncoding = errors.New("an encoded batch is damaged")

// Decode makes b a copy of the batch that Encode wrote from columns of the same types.
func (b *Batch) Decode(encoded []byte) error {
	d := decoder{rest: encoded}
	b.N = d.count()
	for _, col := range b.Cols {
		col.Reset()
		d.vector(col)
		d.require(col.N == b.N)
	}
	if d.failed || len(d.rest) > 0 {
		b.Reset()
		return errEncoding
	}
	return nil
}

type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) require(ok bool) bool {
	d.failed = d.failed || !ok
	return !d.failed
}

func (d *decoder) count() int {
	n, width := binary.Uvarint(d.rest)
	if !d.require(width > 0 && n <= math.MaxUint32) {
		return 0
	}
	d.rest = d.rest[width:]
	return int(n)
}

func decodeSlice[S ~[]T, T fixed](d *decoder, s *S) int {
	var one [1]T
	n := d.count()
	if !d.require(n*len(rawBytes(one[:])) <= len(d.rest)) {
		return 0
	}
	*s = Resized(*s, n)
	d.rest = d.rest[copy(rawBytes(*s), d.rest):]
	return n
}

func (d *decoder) vector(v *Vector) {
	v.N = d.count()
	d.require(decodeSlice(d, &v.Nulls) <= Words(v.N))
	layout := v.Type.Layout()
	switch layout {
	case types.LayoutInt, types.LayoutUnion:
		d.require(decodeSlice(d, &v.Ints) == v.N)
	case types.LayoutFloat:
		d.require(decodeSlice(d, &v.Floats) == v.N)
	case types.LayoutWide:
		d.require(decodeSlice(d, &v.Wides) == v.N)
	case types.LayoutBytes, types.LayoutList:
		d.require(decodeSlice(d, &v.Spans) == v.N)
		decodeSlice(d, &v.Data)
	}
	extent := len(v.Data)
	for _, kid := range v.Kids {
		d.vector(kid)
		extent = v.Kids[0].N
		d.require(kid.N == extent && (layout == types.LayoutList || extent == v.N))
	}
	for _, s := range v.Spans {
		d.require(int(s.Off)+int(s.Len) <= extent)
	}
	if layout == types.LayoutUnion {
		for _, tag := range v.Ints {
			d.require(uint64(tag) < uint64(len(v.Kids)))
		}
	}
}
