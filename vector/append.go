package vector

import (
	"math"
	"math/bits"

	"hq/vector/kernel"
	"hq/vector/mem"
	"hq/vector/types"
)

// The Append methods add rows to a flat vector that borrows nothing. They copy all that they add.

// MaxBytes is the most string data that one vector can address.
const MaxBytes = math.MaxUint32

// AppendInt adds a value of LayoutInt.
func (v *Vector) AppendInt(x int64) { v.Ints, v.N = append(v.Ints, x), v.N+1 }

// AppendFloat adds a value of LayoutFloat.
func (v *Vector) AppendFloat(x float64) { v.Floats, v.N = append(v.Floats, x), v.N+1 }

// AppendWide adds a value of LayoutWide, or a DECIMAL that fits the precision of any layout.
func (v *Vector) AppendWide(x types.Int128) {
	if v.Type.Layout() == types.LayoutInt {
		v.AppendInt(int64(x.Lo))
		return
	}
	v.Wides, v.N = append(v.Wides, x), v.N+1
}

// AppendBytes adds a value of LayoutBytes.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.EndBytes(len(v.Data) - len(b))
}

// EndBytes adds the value that the caller has appended to Data since its length was start.
func (v *Vector) EndBytes(start int) {
	v.Spans, v.N = append(v.Spans, Span{uint32(start), uint32(len(v.Data) - start)}), v.N+1
}

// EndList adds the array or map that the caller has appended to Kids since they had start rows.
func (v *Vector) EndList(start int) {
	v.Spans, v.N = append(v.Spans, Span{uint32(start), uint32(v.Kids[0].N - start)}), v.N+1
}

// EndStruct adds the struct of which the caller has appended a row to each of Kids.
func (v *Vector) EndStruct() { v.N++ }

// EndUnion adds the union whose value the caller has appended to Kids[tag].
func (v *Vector) EndUnion(tag int) {
	for k, kid := range v.Kids {
		if k != tag {
			kid.AppendNull()
		}
	}
	v.AppendInt(int64(tag))
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.Nulls.Add(v.N)
	switch v.Type.Layout() {
	case types.LayoutInt:
		v.AppendInt(0)
	case types.LayoutFloat:
		v.AppendFloat(0)
	case types.LayoutWide:
		v.AppendWide(types.Int128{})
	case types.LayoutBytes, types.LayoutList:
		v.Spans, v.N = append(v.Spans, Span{}), v.N+1
	case types.LayoutStruct:
		for _, kid := range v.Kids {
			kid.AppendNull()
		}
		v.EndStruct()
	case types.LayoutUnion:
		v.Kids[0].AppendNull()
		v.EndUnion(0)
	}
}

// AppendNulls adds n NULLs to a vector of numbers of any layout.
func (v *Vector) AppendNulls(n int) {
	switch v.Type.Layout() {
	case types.LayoutInt:
		v.Ints = mem.Grow(v.Ints, n)[:v.N+n]
	case types.LayoutFloat:
		v.Floats = mem.Grow(v.Floats, n)[:v.N+n]
	default:
		v.Wides = mem.Grow(v.Wides, n)[:v.N+n]
	}
	for end := v.N + n; v.N < end; v.N = min(end, v.N|63+1) {
		v.Nulls.Add(v.N)
		v.Nulls[v.N>>6] |= math.MaxUint64 << (v.N & 63)
	}
	v.Nulls.Trim(v.N)
}

// AppendRow adds row i of src, which has v's type and any encoding.
func (v *Vector) AppendRow(src *Vector, i int) {
	src, i = src.At(i)
	if src.Nulls.Has(i) {
		v.AppendNull()
		return
	}
	switch v.Type.Layout() {
	case types.LayoutInt:
		v.AppendInt(src.Ints[i])
	case types.LayoutFloat:
		v.AppendFloat(src.Floats[i])
	case types.LayoutWide:
		v.AppendWide(src.Wide(i))
	case types.LayoutBytes:
		v.AppendBytes(src.Bytes(i))
	case types.LayoutList:
		start := v.Kids[0].N
		from, to := src.Elems(i)
		for k, kid := range v.Kids {
			kid.AppendRange(src.Kids[k], from, to)
		}
		v.EndList(start)
	case types.LayoutStruct:
		for k, kid := range v.Kids {
			kid.AppendRow(src.Kids[k], i)
		}
		v.EndStruct()
	case types.LayoutUnion:
		tag := int(src.Ints[i])
		v.Kids[tag].AppendRow(src.Kids[tag], i)
		v.EndUnion(tag)
	}
}

// AppendRange adds the rows of src from from up to to.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	switch layout := v.Type.Layout(); {
	case src.Enc == Dictionary:
		v.AppendRows(src.Base, src.Codes[from:to])
		return
	case src.Enc == Narrow:
		v.Wides = mem.Grow(v.Wides, to-from)
		for _, x := range src.Ints[from:to] {
			v.Wides = append(v.Wides, types.Widen(x))
		}
	case src.Enc == Constant:
		v.Codes = Resized(v.Codes, to-from)
		clear(v.Codes)
		v.AppendRows(src.Base, v.Codes)
		v.Codes = v.Codes[:0]
		return
	case layout == types.LayoutStruct:
		for k, kid := range v.Kids {
			kid.AppendRange(src.Kids[k], from, to)
		}
	case layout == types.LayoutList:
		v.Spans = append(mem.Grow(v.Spans, to-from), src.Spans[from:to]...)
	case layout == types.LayoutUnion:
		for i := from; i < to; i++ {
			v.AppendRow(src, i)
		}
		return
	case layout == types.LayoutInt:
		v.Ints = append(mem.Grow(v.Ints, to-from), src.Ints[from:to]...)
	case layout == types.LayoutFloat:
		v.Floats = append(mem.Grow(v.Floats, to-from), src.Floats[from:to]...)
	case layout == types.LayoutWide:
		v.Wides = append(mem.Grow(v.Wides, to-from), src.Wides[from:to]...)
	default:
		v.Spans = append(mem.Grow(v.Spans, to-from), src.Spans[from:to]...)
		v.copyBytes(src.Data)
	}
	for w := from >> 6; w < min(Words(to), len(src.Nulls)); w++ {
		for word := src.Nulls[w]; word != 0; word &= word - 1 {
			if i := w<<6 + bits.TrailingZeros64(word); from <= i && i < to {
				v.Nulls.Add(v.N + i - from)
			}
		}
	}
	v.copyElems(src.Kids)
	v.N += to - from
}

// AppendRows adds the given rows of src.
func (v *Vector) AppendRows(src *Vector, rows []uint32) {
	switch layout := v.Type.Layout(); {
	case src.Enc == Dictionary:
		v.Codes = Resized(v.Codes, len(rows))
		kernel.Gather(v.Codes, src.Codes, rows)
		v.AppendRows(src.Base, v.Codes)
		v.Codes = v.Codes[:0]
		return
	case src.Enc == Constant:
		v.AppendRange(src, 0, len(rows))
		return
	case src.Enc == Narrow:
		v.Wides = mem.Grow(v.Wides, len(rows))
		for _, row := range rows {
			v.Wides = append(v.Wides, types.Widen(src.Ints[row]))
		}
	case layout == types.LayoutStruct:
		for k, kid := range v.Kids {
			kid.AppendRows(src.Kids[k], rows)
		}
	case layout == types.LayoutList:
		v.Spans = appendGathered(v.Spans, src.Spans, rows)
	case layout == types.LayoutUnion:
		for _, row := range rows {
			v.AppendRow(src, int(row))
		}
		return
	case layout == types.LayoutInt:
		v.Ints = appendGathered(v.Ints, src.Ints, rows)
	case layout == types.LayoutFloat:
		v.Floats = appendGathered(v.Floats, src.Floats, rows)
	case layout == types.LayoutWide:
		v.Wides = appendGathered(v.Wides, src.Wides, rows)
	default:
		v.Spans = appendGathered(v.Spans, src.Spans, rows)
		v.copyBytes(src.Data)
	}
	if len(src.Nulls) > 0 {
		for i, row := range rows {
			if src.Nulls.Has(int(row)) {
				v.Nulls.Add(v.N + i)
			}
		}
	}
	v.copyElems(src.Kids)
	v.N += len(rows)
}

func appendGathered[T any](dst, src []T, rows []uint32) []T {
	n := len(dst)
	dst = mem.Grow(dst, len(rows))[:n+len(rows)]
	kernel.Gather(dst[n:], src, rows)
	return dst
}

// copyElems makes the spans of a list from row N on, which point into kids, point at copies in Kids.
func (v *Vector) copyElems(kids []*Vector) {
	if v.Type.Layout() != types.LayoutList {
		return
	}
	rows, at := v.elems[:0], uint32(v.Kids[0].N)
	for i := v.N; i < len(v.Spans); i++ {
		span := v.Spans[i]
		if v.Nulls.Has(i) {
			span.Len = 0
		}
		v.Spans[i] = Span{at + uint32(len(rows)), span.Len}
		for e := range span.Len {
			rows = append(rows, span.Off+e)
		}
	}
	for k, kid := range v.Kids {
		kid.AppendRows(kids[k], rows)
	}
	if cap(rows) <= 16*BatchRows { // a long list is not worth keeping
		v.elems = rows
	}
}

// ShortBytes is the length up to which a string is copied as one block of that size, with no call.
// Data needs that much room beyond the strings.
const ShortBytes = 32

// copyBytes makes the spans from row N on, which point into data, point at copies in Data.
func (v *Vector) copyBytes(data []byte) {
	spans, total, adjacent := v.Spans[v.N:], uint32(0), true
	if len(spans) == 0 {
		return
	}
	first, at := spans[0].Off, uint32(len(v.Data))
	for _, s := range spans {
		adjacent = adjacent && s.Off == first+total
		total += s.Len
	}
	own := mem.Grow(v.Data, int(total)+ShortBytes)[:int(at+total)+ShortBytes]
	v.Data = own[:at+total]
	if adjacent {
		copy(own[at:], data[first:first+total])
	}
	for i, s := range spans {
		switch from := data[s.Off:]; {
		case adjacent:
		case s.Len <= ShortBytes && len(from) >= ShortBytes:
			block := [ShortBytes]byte(from)
			*(*[ShortBytes]byte)(own[at:]) = block
		default:
			copy(own[at:], from[:s.Len])
		}
		spans[i].Off = at
		at += s.Len
	}
}
