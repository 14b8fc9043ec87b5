// Package javatext writes values as toString does for the Java objects in which Hive holds them.
package javatext

import (
	"bytes"
	"time"
	"unicode/utf16"

	"hq/ops/udf/internal/javanumber"
	"hq/vector"
	"hq/vector/types"
)

// Append appends row i of the flat vector v.
func Append(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	switch t := v.Type; {
	case v.Nulls.Has(i):
		return append(dst, "null"...)
	case t.Kind == types.KindChar:
		return types.AppendChar(dst, v.Bytes(i), t.Length)
	case t.Layout() == types.LayoutBytes:
		return append(dst, v.Bytes(i)...)
	case t.Kind == types.KindDecimal:
		trimmed, scale := types.TrimZeros(v.Wide(i), t.Scale)
		return types.AppendDecimal(dst, trimmed, scale)
	case t.Kind == types.KindUnion:
		return Append(append(types.AppendInt(dst, v.Ints[i]), ':'), v.Kids[v.Ints[i]], i, zone)
	case t.Kind == types.KindStruct:
		dst = append(dst, '[')
		for k, kid := range v.Kids {
			dst = Append(appendComma(dst, k), kid, i, zone)
		}
		return append(dst, ']')
	case t.Layout() == types.LayoutList:
		return appendList(dst, v, i, zone)
	}
	return types.AppendValueIn(dst, v.Type, v.Value(i), zone)
}

func appendList(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	brackets, isMap := "[]", v.Type.Kind == types.KindMap
	if isMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	from, to := v.Elems(i)
	for e := from; e < to; e++ {
		if dst = Append(appendComma(dst, e-from), v.Kids[0], e, zone); isMap {
			dst = Append(append(dst, '='), v.Kids[1], e, zone)
		}
	}
	return append(dst, brackets[1])
}

func appendComma(dst []byte, before int) []byte {
	if before > 0 {
		return append(dst, ", "...)
	}
	return dst
}

// HashCode returns the hashCode of row i, which is not NULL, if it is a BOOLEAN, an integer, a
// floating-point number or a STRING.
func HashCode(v *vector.Vector, i int) (hash int32, ok bool) {
	switch kind := v.Type.Kind; kind {
	case types.KindBoolean:
		return 1237 - 6*int32(v.Ints[i]), true
	case types.KindTinyInt, types.KindSmallInt, types.KindInt:
		return int32(v.Ints[i]), true
	case types.KindBigInt:
		return javanumber.HashLong(v.Ints[i]), true
	case types.KindFloat:
		return javanumber.FloatBits(v.Floats[i]), true
	case types.KindDouble:
		return javanumber.HashLong(javanumber.DoubleBits(v.Floats[i])), true
	case types.KindString:
		for _, unit := range utf16.Encode(bytes.Runes(v.Bytes(i))) {
			hash = 31*hash + int32(unit)
		}
		return hash, true
	}
	return 0, false
}
