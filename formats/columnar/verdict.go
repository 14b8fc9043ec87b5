package columnar

import (
	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// Passing is how many of a dictionary's values pass a filter, NULL among them.
type Passing uint8

// The degrees of Passing.
const (
	PassUnknown Passing = iota // the filter failed on a value, which perhaps no kept row has
	PassNone
	PassSome
	PassAll
)

// A Verdict is what one filter of one column has said of a dictionary. It belongs to one worker.
type Verdict struct {
	Passing Passing
	Codes   vector.Bitmap // those that pass

	null       *vector.Vector
	nullPasses vector.Bitmap
}

// Judge puts each value of a dictionary to the filter, with b as scratch. The code of NULL is size.
func (v *Verdict) Judge(filter formats.Filter, values *vector.Vector, size int, mayBeNull bool, b *vector.Batch) {
	passes := func(values *vector.Vector, result *vector.Bitmap) bool {
		b.Cols[filter.Columns()[0]], b.N, *result = values, values.N, (*result)[:0]
		return values.N == 0 || filter.Select(b, result) == nil
	}
	v.Passing = PassUnknown
	if v.null == nil {
		null := vector.Of(values.Type, types.Null)
		if !passes(null, &v.nullPasses) {
			return
		}
		v.null = null
	}
	if !passes(values, &v.Codes) {
		return
	}
	v.Codes.Add(size) // also makes the set cover every code
	if !mayBeNull || !v.nullPasses.Has(0) {
		v.Codes.Remove(size)
	}
	switch count := v.Codes.Count(); {
	case count == 0:
		v.Passing = PassNone
	case count > size || count == size && !mayBeNull:
		v.Passing = PassAll
	default:
		v.Passing = PassSome
	}
}
