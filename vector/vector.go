// Package vector holds columns of values in batches, the unit in which all data moves through hq.
//
// Only the producer of a vector writes to it. A consumer borrows it until the producer's next
// batch, and copies what it keeps.
package vector

import (
	"sync/atomic"

	"hq/vector/kernel"
	"hq/vector/types"
)

// An Encoding is how a vector stores its rows. Code that has no faster way for an encoding calls
// Flatten, or reads single rows through At.
type Encoding uint8

// The encodings.
const (
	Flat       Encoding = iota // a value for each row, in the fields of the type's layout
	Constant                   // every row is row 0 of Base
	Dictionary                 // row i is row Codes[i] of Base, which holds the NULL too
	Narrow                     // a DECIMAL of over 18 digits whose rows all fit Ints; otherwise as Flat
)

// A Span is a stretch of a vector's bytes, or of its children's rows.
type Span struct{ Off, Len uint32 }

// A Vector is N values of one type. In a flat vector, the layout of the type says which fields hold
// them; the slot of a NULL holds any value, but a span there is still within bounds.
type Vector struct {
	Type  *types.Type
	Enc   Encoding
	N     int
	Nulls Bitmap // the rows that are NULL, in a flat or narrow vector

	Ints   []int64        // LayoutInt; the tags of LayoutUnion
	Floats []float64      // LayoutFloat
	Wides  []types.Int128 // LayoutWide
	Spans  []Span         // LayoutBytes: into Data, in any order. LayoutList: into Kids.
	Data   []byte
	// Kids are flat, and parallel to Type.Elems. Those of a struct or union have a row for each row.
	Kids []*Vector

	Codes []uint32
	Base  *Vector // flat
	// BaseID names the content of Base, so that what is computed from it can be kept from batch to
	// batch. It comes from NewBaseID. Zero promises nothing.
	BaseID uint64

	lent    bool // Data and Kids are another's, and ours wait in ownData and ownKids
	ownData []byte
	ownKids []*Vector
	elems   []uint32 // scratch
}

var lastBaseID atomic.Uint64

// NewBaseID returns a BaseID that was never used before.
func NewBaseID() uint64 { return lastBaseID.Add(1) }

// New returns an empty flat vector.
func New(t *types.Type) *Vector {
	v := &Vector{Type: t}
	for _, elem := range t.Elems {
		v.Kids = append(v.Kids, New(elem))
	}
	return v
}

// Of returns a flat vector of the values.
func Of(t *types.Type, values ...types.Value) *Vector {
	v := New(t)
	for _, value := range values {
		v.AppendValue(value)
	}
	return v
}

// Reset makes v flat and empty, and keeps its memory.
func (v *Vector) Reset() {
	if v.lent {
		v.Data, v.Kids, v.lent = v.ownData, v.ownKids, false
	}
	v.Enc, v.N, v.Base, v.BaseID = Flat, 0, nil, 0
	v.Nulls, v.Ints, v.Floats, v.Wides = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Wides[:0]
	v.Spans, v.Data, v.Codes = v.Spans[:0], v.Data[:0], v.Codes[:0]
	for _, kid := range v.Kids {
		kid.Reset()
	}
}

// Resize resets v and gives it n rows, none NULL, for the caller to set. Numbers hold anything, and
// spans are empty. Children stay empty.
func (v *Vector) Resize(n int) {
	v.resize(n)
	clear(v.Spans)
}

func (v *Vector) resize(n int) {
	v.Reset()
	v.N = n
	switch v.Type.Layout() {
	case types.LayoutInt, types.LayoutUnion:
		v.Ints = Resized(v.Ints, n)
	case types.LayoutFloat:
		v.Floats = Resized(v.Floats, n)
	case types.LayoutWide:
		v.Wides = Resized(v.Wides, n)
	case types.LayoutBytes, types.LayoutList:
		v.Spans = Resized(v.Spans, n)
	}
}

// ResizeNarrow is Resize for a DECIMAL of any precision whose rows the caller sets in Ints.
func (v *Vector) ResizeNarrow(n int) {
	v.Reset()
	v.N, v.Ints = n, Resized(v.Ints, n)
	if v.Type.Layout() == types.LayoutWide {
		v.Enc = Narrow
	}
}

// Borrow makes v's spans point into the bytes or children of another owner, until the next Reset.
// Nothing may be appended to v meanwhile.
func (v *Vector) Borrow(data []byte, kids ...*Vector) {
	if !v.lent {
		v.ownData, v.ownKids, v.lent = v.Data, v.Kids, true
	}
	v.Data, v.Kids = data, kids
}

// SetConstant makes v n copies of row 0 of base.
func (v *Vector) SetConstant(base *Vector, id uint64, n int) {
	v.Reset()
	v.Enc, v.N, v.Base, v.BaseID = Constant, n, base, id
}

// SetDictionary makes v n rows of base, whose Codes the caller sets.
func (v *Vector) SetDictionary(base *Vector, id uint64, n int) {
	v.SetConstant(base, id, n)
	v.Enc, v.Codes = Dictionary, Resized(v.Codes, n)
}

// At returns the flat or narrow vector that holds row i of v, and its row there.
func (v *Vector) At(i int) (*Vector, int) {
	switch v.Enc {
	case Constant:
		return v.Base, 0
	case Dictionary:
		return v.Base, int(v.Codes[i])
	}
	return v, i
}

// Flatten returns v if it is flat, and otherwise fills and returns scratch, a vector of the same
// type, which then borrows from v.
func (v *Vector) Flatten(scratch *Vector) *Vector {
	switch v.Enc {
	case Flat:
		return v
	case Constant:
		rows := Resized(scratch.Codes, v.N)
		clear(rows)
		scratch.Gather(v.Base, rows)
		scratch.Codes = rows[:0]
	case Dictionary:
		scratch.Gather(v.Base, v.Codes)
	case Narrow:
		scratch.resize(v.N)
		for i, x := range v.Ints {
			scratch.Wides[i] = types.Widen(x)
		}
		scratch.Nulls.Or(v.Nulls)
	}
	return scratch
}

// Gather makes v the given rows of src, in src's encoding. It borrows bytes and elements from src.
func (v *Vector) Gather(src *Vector, rows []uint32) {
	switch src.Enc {
	case Constant:
		v.SetConstant(src.Base, src.BaseID, len(rows))
		return
	case Dictionary:
		v.SetDictionary(src.Base, src.BaseID, len(rows))
		kernel.Gather(v.Codes, src.Codes, rows)
		return
	case Narrow:
		v.ResizeNarrow(len(rows))
		kernel.Gather(v.Ints, src.Ints, rows)
	case Flat:
		v.resize(len(rows))
		v.gatherValues(src, rows)
	}
	v.gatherNulls(src, rows)
}

func (v *Vector) gatherValues(src *Vector, rows []uint32) {
	switch layout := v.Type.Layout(); layout {
	case types.LayoutInt:
		kernel.Gather(v.Ints, src.Ints, rows)
	case types.LayoutFloat:
		kernel.Gather(v.Floats, src.Floats, rows)
	case types.LayoutWide:
		kernel.Gather(v.Wides, src.Wides, rows)
	case types.LayoutBytes, types.LayoutList:
		kernel.Gather(v.Spans, src.Spans, rows)
		v.Borrow(src.Data, src.Kids...)
	case types.LayoutStruct, types.LayoutUnion:
		if layout == types.LayoutUnion {
			kernel.Gather(v.Ints, src.Ints, rows)
		}
		for k, kid := range v.Kids {
			kid.Gather(src.Kids[k], rows)
		}
	}
}

func (v *Vector) gatherNulls(src *Vector, rows []uint32) {
	nulls := src.Nulls
	if len(nulls) == 0 {
		return
	}
	v.Nulls.Clear(len(rows))
	if len(nulls) >= Words(src.N) {
		kernel.LookUpBits(v.Nulls, rows, nulls)
	} else {
		for i, row := range rows {
			v.Nulls[i>>6] |= kernel.Bit(nulls.Has(int(row))) << (i & 63)
		}
	}
	if !v.Nulls.Any() {
		v.Nulls = v.Nulls[:0]
	}
}

// IsNull reports whether row i is NULL, in any encoding.
func (v *Vector) IsNull(i int) bool {
	v, i = v.At(i)
	return v.Nulls.Has(i)
}

// Bytes returns row i of a flat vector of strings, without copying.
func (v *Vector) Bytes(i int) []byte {
	s := v.Spans[i]
	return v.Data[s.Off : s.Off+s.Len : s.Off+s.Len]
}

// SetBytes copies b into row i of a flat vector of strings.
func (v *Vector) SetBytes(i int, b []byte) {
	v.Spans[i] = Span{uint32(len(v.Data)), uint32(len(b))}
	v.Data = append(v.Data, b...)
}

// Wide returns row i of a flat or narrow vector as an Int128: any DECIMAL, or a type of LayoutWide.
func (v *Vector) Wide(i int) types.Int128 {
	if len(v.Wides) == 0 {
		return types.Widen(v.Ints[i])
	}
	return v.Wides[i]
}

// Elems returns the range of rows of Kids that row i of a flat array or map covers.
func (v *Vector) Elems(i int) (from, to int) {
	s := v.Spans[i]
	return int(s.Off), int(s.Off + s.Len)
}

// Size returns the bytes of memory that v owns.
func (v *Vector) Size() int64 {
	data, kids := v.Data, v.Kids
	if v.lent {
		data, kids = v.ownData, v.ownKids
	}
	size := int64(8*(cap(v.Nulls)+cap(v.Ints)+cap(v.Floats)+cap(v.Spans)) + 16*cap(v.Wides) + 4*cap(v.Codes) + cap(data))
	for _, kid := range kids {
		size += kid.Size()
	}
	return size
}
