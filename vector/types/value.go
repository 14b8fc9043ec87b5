package types

import (
	"cmp"
	"math"
	"slices"
)

// A Layout is how the values of a type are held, in a Value and in a vector.
// There are few, so that a loop is written for few.
type Layout uint8

// The layouts.
const (
	// LayoutInt is an int64: BOOLEAN (0 or 1), every integer, DATE (days from 1970-01-01, proleptic
	// Gregorian), INTERVAL YEAR TO MONTH (months), DECIMAL of up to 18 digits (unscaled), and void.
	LayoutInt Layout = iota
	// LayoutFloat is a float64: DOUBLE, and FLOAT, whose value is always exact as a float32.
	LayoutFloat
	// LayoutWide is an Int128: DECIMAL of over 18 digits (unscaled). TIMESTAMP (the wall clock, read as
	// UTC), TIMESTAMP WITH LOCAL TIME ZONE (the instant) and INTERVAL DAY TO SECOND have seconds,
	// rounded down, in Hi and nanoseconds from 0 to 999,999,999 in Lo, and so order as an Int128 does.
	LayoutWide
	// LayoutBytes is STRING, VARCHAR, BINARY, and CHAR without its trailing spaces.
	LayoutBytes
	// LayoutList is ARRAY and MAP.
	LayoutList
	// LayoutStruct is STRUCT.
	LayoutStruct
	// LayoutUnion is UNIONTYPE.
	LayoutUnion
)

// Layout returns how values of t are held.
func (t *Type) Layout() Layout {
	switch t.Kind {
	case KindFloat, KindDouble:
		return LayoutFloat
	case KindDecimal:
		if t.Precision > NarrowPrecision {
			return LayoutWide
		}
	case KindTimestamp, KindTimestampLocal, KindIntervalDayTime:
		return LayoutWide
	case KindString, KindVarchar, KindChar, KindBinary:
		return LayoutBytes
	case KindArray, KindMap:
		return LayoutList
	case KindStruct:
		return LayoutStruct
	case KindUnion:
		return LayoutUnion
	}
	return LayoutInt
}

// A Value is one value of a type that is known from elsewhere: a constant in a plan, a partition
// value, a statistic. Its type's Layout says which field is set. Rows in bulk are vectors, never Values.
type Value struct {
	Null  bool
	Int   int64 // also a UNIONTYPE's tag
	Float float64
	Wide  Int128
	Str   string
	Elems []Value // ARRAY: elements. MAP: key, value, key, value. STRUCT: fields. UNIONTYPE: its one value.
}

// Null is NULL of any type.
var Null = Value{Null: true}

// Same reports whether v and w, of one type, are the same bit for bit. NULL is the same as NULL.
func (v Value) Same(w Value) bool {
	return v.Null == w.Null && v.Int == w.Int && math.Float64bits(v.Float) == math.Float64bits(w.Float) &&
		v.Wide == w.Wide && v.Str == w.Str && slices.EqualFunc(v.Elems, w.Elems, Value.Same)
}

// Compare orders two primitive values of t that are not NULL.
func Compare(t *Type, a, b Value) int {
	switch t.Layout() {
	case LayoutFloat:
		return CompareFloats(a.Float, b.Float)
	case LayoutWide:
		return a.Wide.Cmp(b.Wide)
	case LayoutBytes:
		return cmp.Compare(a.Str, b.Str)
	}
	return cmp.Compare(a.Int, b.Int)
}

// CompareFloats orders floats as ORDER BY does: NaN equals itself and is above all else, and the two zeros are equal.
func CompareFloats(a, b float64) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	case a == b, math.IsNaN(a) && math.IsNaN(b):
		return 0
	case math.IsNaN(a):
		return 1
	}
	return -1
}
