package order

import (
	"bytes"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// MarkChanges adds to marks, which has a word for every row, the rows of flat v that differ from the one before.
func MarkChanges(v *vector.Vector, marks vector.Bitmap) {
	switch layout := v.Type.Layout(); {
	case len(v.Nulls) == 0 && layout == types.LayoutInt:
		markUnequal(v.Ints, marks)
	case len(v.Nulls) == 0 && layout == types.LayoutWide:
		markUnequal(v.Wides, marks)
	case len(v.Nulls) == 0 && layout == types.LayoutBytes:
		for i := 1; i < v.N; i++ {
			marks[i>>6] |= kernel.Bit(marks.Has(i) || !bytes.Equal(v.Bytes(i-1), v.Bytes(i))) << (i & 63)
		}
	default:
		for i := 1; i < v.N; i++ {
			marks[i>>6] |= kernel.Bit(marks.Has(i) || vector.Compare(v, i-1, v, i) != 0) << (i & 63)
		}
	}
}

func markUnequal[T comparable](values []T, marks vector.Bitmap) {
	for i := 1; i < len(values); i++ {
		marks[i>>6] |= kernel.Bit(values[i-1] != values[i]) << (i & 63)
	}
}
