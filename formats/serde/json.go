package serde

import (
	"hq/vector"
	"hq/vector/types"
)

// appendScalar appends row i of a flat or narrow vector, which is not NULL. BINARY is left as it is.
func appendScalar(dst []byte, v *vector.Vector, i int, zone *types.Zone) []byte {
	switch t := v.Type; t.Kind {
	case types.KindBoolean:
		return types.AppendBoolean(dst, v.Ints[i])
	case types.KindFloat:
		return types.AppendFloat(dst, v.Floats[i])
	case types.KindDouble:
		return types.AppendDouble(dst, v.Floats[i])
	case types.KindDecimal:
		return types.AppendDecimal(dst, v.Wide(i), t.Scale)
	case types.KindChar:
		return types.AppendChar(dst, v.Bytes(i), t.Length)
	case types.KindString, types.KindVarchar, types.KindBinary:
		return append(dst, v.Bytes(i)...)
	case types.KindDate:
		return types.AppendDate(dst, v.Ints[i])
	case types.KindTimestamp:
		return types.AppendTimestamp(dst, v.Wides[i])
	case types.KindTimestampLocal:
		return types.AppendInstant(dst, v.Wides[i], zone)
	case types.KindIntervalYearMonth:
		return types.AppendYearMonth(dst, v.Ints[i])
	case types.KindIntervalDayTime:
		return types.AppendDayTime(dst, v.Wides[i])
	}
	return types.AppendInt(dst, v.Ints[i])
}

// appendJSON appends a row of v, in any encoding, as Hive prints a nested value
// (SerDeUtils.getJSONString). It is not quite JSON: keys and BINARY need not be quoted.
func appendJSON(dst []byte, v *vector.Vector, i int, zone *types.Zone) []byte {
	v, i = v.At(i)
	switch t := v.Type; {
	case v.Nulls.Has(i):
		return append(dst, "null"...)
	case t.Kind == types.KindChar:
		dst = appendJSONText(append(dst, '"'), v.Bytes(i), lowerHex)
		padded := types.AppendChar(dst, v.Bytes(i), t.Length)
		return append(append(dst, padded[len(dst)+len(v.Bytes(i)):]...), '"')
	case t.IsText():
		return append(appendJSONText(append(dst, '"'), v.Bytes(i), lowerHex), '"')
	case t.IsDatetime():
		return append(appendScalar(append(dst, '"'), v, i, zone), '"')
	case t.Kind == types.KindDecimal:
		digits, scale := types.TrimZeros(v.Wide(i), t.Scale)
		return types.AppendDecimal(dst, digits, scale)
	case t.Layout() == types.LayoutList:
		return appendJSONList(dst, v, i, zone)
	case t.Kind == types.KindStruct:
		dst = append(dst, '{')
		for k, kid := range v.Kids {
			if k > 0 {
				dst = append(dst, ',')
			}
			dst = append(append(append(dst, '"'), t.Names[k]...), `":`...)
			dst = appendJSON(dst, kid, i, zone)
		}
		return append(dst, '}')
	case t.Kind == types.KindUnion:
		dst = append(types.AppendInt(append(dst, '{'), v.Ints[i]), ':')
		return append(appendJSON(dst, v.Kids[v.Ints[i]], i, zone), '}')
	}
	return appendScalar(dst, v, i, zone)
}

func appendJSONList(dst []byte, v *vector.Vector, i int, zone *types.Zone) []byte {
	brackets := "[]"
	if v.Type.Kind == types.KindMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	from, to := v.Elems(i)
	for e := from; e < to; e++ {
		if e > from {
			dst = append(dst, ',')
		}
		dst = appendJSON(dst, v.Kids[0], e, zone)
		if len(v.Kids) > 1 {
			dst = appendJSON(append(dst, ':'), v.Kids[1], e, zone)
		}
	}
	return append(dst, brackets[1])
}

const lowerHex = "0123456789abcdef"

func appendJSONText(dst, text []byte, hex string) []byte {
	const letters = "btn.fr" // from backspace to carriage return
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case '\b' <= c && c <= '\r' && c != '\v':
			dst = append(dst, '\\', letters[c-'\b'])
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return dst
}
