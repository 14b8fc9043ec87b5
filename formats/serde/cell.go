package serde

import (
	"hq/vector"
	"hq/vector/types"
)

// AppendCell appends row i of v, which has any encoding and is not NULL, as a Printer spells it. The
// bytes of a string are left as they are.
func AppendCell(dst []byte, v *vector.Vector, i int, zone *types.Zone) []byte {
	if v, i = v.At(i); v.Type.IsNested() {
		return appendJSON(dst, v, i, zone)
	}
	return appendScalar(dst, v, i, zone)
}

// AppendJSONString appends text, which is UTF-8, as a string of JSON.
func AppendJSONString(dst, text []byte) []byte {
	return append(appendJSONText(append(dst, '"'), text, lowerHex), '"')
}
