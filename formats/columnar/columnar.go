// Package columnar holds what the readers and writers of Parquet and ORC share: the selection of rows
// by filters, access to a file by its footer, dictionaries, bounds and conversions.
package columnar

import (
	"fmt"
	"math"
	"strings"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// MaxBatchBytes bounds the strings of one column in a batch, which a small file can spell at great length.
const MaxBatchBytes = 1 << 30

// ErrBatchSize is the error of passing MaxBatchBytes.
var ErrBatchSize = fmt.Errorf("the strings of one batch pass %d MB; lower hq.batch.rows", MaxBatchBytes>>20)

// GregorianStart is the DATE 1582-10-15, from which the hybrid and proleptic calendars agree.
const GregorianStart = -141427

// Proleptic converts a TIMESTAMP from the hybrid calendar.
func Proleptic(t types.Int128) types.Int128 {
	if t.Hi < GregorianStart*types.SecondsPerDay {
		days := types.DateOf(t)
		t.Hi += (types.HybridToProleptic(days) - days) * types.SecondsPerDay
	}
	return t
}

// Option returns a property of the table, or else the setting of that name.
func Option(env formats.Env, storage *formats.Storage, name string) string {
	if value, ok := storage.Properties[name]; ok {
		return strings.TrimSpace(value)
	}
	return strings.TrimSpace(env.Setting(name))
}

// FillNulls makes v n NULLs.
func FillNulls(v *vector.Vector, n int) {
	v.Reset()
	for range n {
		v.AppendNull()
	}
}

// HoldsAsIs reports whether every value of one type is a value of another in the same representation.
func HoldsAsIs(from, to *types.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger(), from.IsFloating() && to.IsFloating():
		return from.Kind <= to.Kind
	case from.IsExact() && to.Kind == types.KindDecimal:
		return from.Scale == to.Scale && from.AsDecimal().Precision <= to.Precision
	}
	return from.Kind == to.Kind || from.Layout() == types.LayoutBytes && to.Layout() == types.LayoutBytes
}

// EachValue resets dst, and for each row of src appends NULL or has add append a value.
func EachValue(dst, src *vector.Vector, add func(i int)) {
	dst.Reset()
	for i := range src.N {
		if src.Nulls.Has(i) {
			dst.AppendNull()
		} else {
			add(i)
		}
	}
}

// AppendWide appends x if it is ok, and otherwise NULL.
func AppendWide(v *vector.Vector, x types.Int128, ok bool) {
	if ok {
		v.AppendWide(x)
	} else {
		v.AppendNull()
	}
}

// Narrowed makes a flat DECIMAL narrow if it is wide and all its values allow.
func Narrowed(v *vector.Vector) *vector.Vector {
	if v.Type.Kind != types.KindDecimal || len(v.Wides) == 0 {
		return v
	}
	ints := vector.Resized(v.Ints, v.N)
	for i, x := range v.Wides {
		var fits bool
		if ints[i], fits = x.Narrow(); !fits {
			v.Ints = ints[:0]
			return v
		}
	}
	v.Enc, v.Ints, v.Wides = vector.Narrow, ints, v.Wides[:0]
	return v
}

// CastToFloating makes dst the numbers of src as FLOAT or DOUBLE. One that a FLOAT cannot hold is NULL.
func CastToFloating(dst, src *vector.Vector) {
	EachValue(dst, src, func(i int) {
		switch {
		case dst.Type.Kind == types.KindDouble:
			dst.AppendFloat(types.DecimalToDouble(src.Wide(i), src.Type.Scale))
		case src.Type.IsExact():
			dst.AppendFloat(types.DecimalToFloat(src.Wide(i), src.Type.Scale))
		case math.Abs(src.Floats[i]) > math.MaxFloat32 && !math.IsInf(src.Floats[i], 0):
			dst.AppendNull()
		default:
			dst.AppendFloat(float64(float32(src.Floats[i])))
		}
	})
}

// CastDatetime makes dst the dates of timestamps, or the timestamps of dates.
func CastDatetime(dst, src *vector.Vector) {
	EachValue(dst, src, func(i int) {
		if dst.Type.Kind == types.KindDate {
			dst.AppendInt(types.DateOf(src.Wides[i]))
		} else {
			dst.AppendWide(types.Midnight(src.Ints[i]))
		}
	})
}
