package vector

import (
	"bytes"
	"cmp"

	"hq/vector/types"
)

// Value returns a copy of row i, in any encoding. It is for constants and tests, not for bulk data.
func (v *Vector) Value(i int) types.Value {
	v, i = v.At(i)
	if v.Nulls.Has(i) {
		return types.Null
	}
	var x types.Value
	switch v.Type.Layout() {
	case types.LayoutInt:
		x.Int = v.Ints[i]
	case types.LayoutFloat:
		x.Float = v.Floats[i]
	case types.LayoutWide:
		x.Wide = v.Wide(i)
	case types.LayoutBytes:
		x.Str = string(v.Bytes(i))
	case types.LayoutList:
		for from, to := v.Elems(i); from < to; from++ {
			for _, kid := range v.Kids {
				x.Elems = append(x.Elems, kid.Value(from))
			}
		}
	case types.LayoutStruct:
		for _, kid := range v.Kids {
			x.Elems = append(x.Elems, kid.Value(i))
		}
	case types.LayoutUnion:
		x.Int = v.Ints[i]
		x.Elems = []types.Value{v.Kids[x.Int].Value(i)}
	}
	return x
}

// AppendValue adds x, which has v's type.
func (v *Vector) AppendValue(x types.Value) {
	if x.Null {
		v.AppendNull()
		return
	}
	switch v.Type.Layout() {
	case types.LayoutInt:
		v.AppendInt(x.Int)
	case types.LayoutFloat:
		v.AppendFloat(x.Float)
	case types.LayoutWide:
		v.AppendWide(x.Wide)
	case types.LayoutBytes:
		v.Data = append(v.Data, x.Str...)
		v.EndBytes(len(v.Data) - len(x.Str))
	case types.LayoutList:
		start := v.Kids[0].N
		for e, elem := range x.Elems {
			v.Kids[e%len(v.Kids)].AppendValue(elem)
		}
		v.EndList(start)
	case types.LayoutStruct:
		for k, kid := range v.Kids {
			kid.AppendValue(x.Elems[k])
		}
		v.EndStruct()
	case types.LayoutUnion:
		v.Kids[x.Int].AppendValue(x.Elems[0])
		v.EndUnion(int(x.Int))
	}
}

// Compare orders row i of a and row j of b, which have one type and any encodings.
// NULL equals NULL and is below every value.
func Compare(a *Vector, i int, b *Vector, j int) int {
	a, i = a.At(i)
	b, j = b.At(j)
	switch aNull, bNull := a.Nulls.Has(i), b.Nulls.Has(j); {
	case aNull && bNull:
		return 0
	case aNull:
		return -1
	case bNull:
		return 1
	}
	switch a.Type.Layout() {
	case types.LayoutInt:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case types.LayoutFloat:
		return types.CompareFloats(a.Floats[i], b.Floats[j])
	case types.LayoutWide:
		return a.Wide(i).Cmp(b.Wide(j))
	case types.LayoutBytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case types.LayoutList:
		x, y := a.Spans[i], b.Spans[j]
		for e := range min(x.Len, y.Len) {
			if c := compareKids(a, int(x.Off+e), b, int(y.Off+e)); c != 0 {
				return c
			}
		}
		return cmp.Compare(x.Len, y.Len)
	case types.LayoutUnion:
		if a.Ints[i] != b.Ints[j] {
			return cmp.Compare(a.Ints[i], b.Ints[j])
		}
		return Compare(a.Kids[a.Ints[i]], i, b.Kids[a.Ints[i]], j)
	}
	return compareKids(a, i, b, j)
}

func compareKids(a *Vector, i int, b *Vector, j int) int {
	for k, kid := range a.Kids {
		if c := Compare(kid, i, b.Kids[k], j); c != 0 {
			return c
		}
	}
	return 0
}
