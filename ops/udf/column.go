package udf

import (
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// Fixed is a Go type that holds a value of fixed width: see [types.Layout]. An Int128 serves a
// DECIMAL of any precision, as an argument and as a result.
type Fixed interface {
	int64 | float64 | types.Int128
}

// Value is a Go type in which a row function takes an argument. Bytes are borrowed for that one row.
type Value interface {
	Fixed | []byte
}

// A Column presents a vector of any encoding as a slice. It belongs to one kernel.
type Column[T Value] struct {
	buf    []T
	filled []T    // copies of a constant
	id     uint64 // its BaseID
}

// Load returns the values of v, borrowed until the next Load. Row i is values[i&mask]: the mask of a
// constant is zero. The slot of a NULL holds any value.
func (col *Column[T]) Load(v *vector.Vector) (values []T, mask int) {
	switch v.Enc {
	case vector.Constant:
		return col.load(v.Base, 1, nil), 0
	case vector.Dictionary:
		return col.load(v.Base, v.N, v.Codes), -1
	}
	return col.load(v, v.N, nil), -1
}

// Flat is Load with a constant spelled out for every row.
func (col *Column[T]) Flat(v *vector.Vector) []T {
	values, mask := col.Load(v)
	if mask != 0 {
		return values
	}
	_, isBytes := any((*T)(nil)).(*[]byte) // borrowed, so not to be kept
	if isBytes || v.BaseID == 0 || v.BaseID != col.id || len(col.filled) < v.N {
		col.filled, col.id = vector.Resized(col.filled, v.N), v.BaseID
		kernel.Fill(col.filled, values[0])
	}
	return col.filled[:v.N]
}

// load returns the rows of the flat or narrow v that codes lists, or its first n if codes is nil.
func (col *Column[T]) load(v *vector.Vector, n int, codes []uint32) []T {
	if direct := slots[T](v); len(*direct) > 0 {
		if codes == nil {
			return (*direct)[:n]
		}
		col.buf = vector.Resized(col.buf, n)
		kernel.Gather(col.buf, *direct, codes)
		return col.buf
	}
	col.buf = vector.Resized(col.buf, n)
	switch buf := any(&col.buf).(type) {
	case *[][]byte:
		loadBytes(*buf, v, codes)
	case *[]types.Int128:
		loadWidened(*buf, v.Ints, codes)
	}
	return col.buf
}

// slots returns the field of v that is a []T. For bytes, which have none, it is an empty slice.
func slots[T Value](v *vector.Vector) *[]T {
	var field any
	switch any((*T)(nil)).(type) {
	case *int64:
		field = &v.Ints
	case *float64:
		field = &v.Floats
	case *types.Int128:
		field = &v.Wides
	default:
		field = &noSlots
	}
	return field.(*[]T)
}

var noSlots [][]byte

func loadBytes(dst [][]byte, v *vector.Vector, codes []uint32) {
	if v.Type.Kind == types.KindVoid {
		return
	}
	if codes == nil {
		for i := range dst {
			dst[i] = v.Bytes(i)
		}
	}
	for i, code := range codes {
		dst[i] = v.Bytes(int(code))
	}
}

func loadWidened(dst []types.Int128, src []int64, codes []uint32) {
	if codes == nil {
		for i := range dst {
			dst[i] = types.Widen(src[i])
		}
	}
	for i, code := range codes {
		dst[i] = types.Widen(src[code])
	}
}

// AddNulls adds to nulls the rows that are NULL in any of the vectors, which have any encodings.
func AddNulls(nulls *vector.Bitmap, vectors ...*vector.Vector) {
	for _, v := range vectors {
		switch {
		case v.Base == nil:
			nulls.Or(v.Nulls)
		case len(v.Base.Nulls) == 0:
		case v.Enc == vector.Constant:
			if v.Base.Nulls.Has(0) {
				nulls.Fill(v.N)
			}
		default:
			for i, code := range v.Codes {
				if v.Base.Nulls.Has(int(code)) {
					nulls.Add(i)
				}
			}
		}
	}
}

// A Flattener makes arguments flat. It belongs to one kernel.
type Flattener struct{ flat, scratch []*vector.Vector }

// Flatten returns the arguments as flat vectors, borrowed until the next call.
func (f *Flattener) Flatten(args []*vector.Vector) []*vector.Vector {
	for len(f.scratch) < len(args) {
		f.scratch = append(f.scratch, vector.New(args[len(f.scratch)].Type))
	}
	f.flat = f.flat[:0]
	for i, arg := range args {
		f.flat = append(f.flat, arg.Flatten(f.scratch[i]))
	}
	return f.flat
}

// A Trimmer makes an argument flat for a kernel that works on every row of its children. Arrays and maps
// that come from a join borrow the elements of all its rows, which would be gone over for each batch.
// It belongs to one kernel.
type Trimmer struct{ flat, trimmed *vector.Vector }

// Trim returns v, flat and with few elements that no row has. The result is borrowed until the next call.
func (t *Trimmer) Trim(v *vector.Vector) *vector.Vector {
	if t.flat == nil {
		t.flat, t.trimmed = vector.New(v.Type), vector.New(v.Type)
	}
	if v = v.Flatten(t.flat); v.Type.Layout() != types.LayoutList {
		return v
	}
	used := 0
	for _, span := range v.Spans {
		used += int(span.Len)
	}
	if v.Kids[0].N <= 2*used {
		return v
	}
	t.trimmed.Reset()
	t.trimmed.AppendRange(v, 0, v.N)
	return t.trimmed
}

// A Narrower presents decimals as int64s when they all fit. It belongs to one kernel.
type Narrower struct {
	ints  Column[int64]
	wides Column[types.Int128]
	buf   []int64
}

// Load returns a value for each row of v, an integer or a DECIMAL in any encoding, and whether they
// all fit. The values are borrowed until the next Load.
func (w *Narrower) Load(v *vector.Vector) ([]int64, bool) {
	if v.Enc == vector.Narrow || v.Type.Layout() == types.LayoutInt {
		return w.ints.Flat(v), true
	}
	w.buf = vector.Resized(w.buf, v.N)
	var lost int64
	for i, x := range w.wides.Flat(v) {
		w.buf[i] = int64(x.Lo)
		lost |= x.Hi ^ int64(x.Lo)>>63
	}
	return w.buf, lost == 0
}

// Truth returns b as a BOOLEAN is held.
func Truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
