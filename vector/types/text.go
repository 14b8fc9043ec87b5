package types

import (
	"bytes"
	"time"
	"unicode/utf8"
)

// TrimControl removes spaces and control characters from both ends, as Java's String.trim does.
func TrimControl(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' {
		b = b[1:]
	}
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// FitText returns the start of b that a value of t holds: a VARCHAR or CHAR is cut to its length, and
// a CHAR loses its trailing spaces.
func FitText(t *Type, b []byte) []byte {
	if t.Length > 0 && len(b) > t.Length {
		end := 0
		for n := 0; n < t.Length && end < len(b); n++ {
			_, size := utf8.DecodeRune(b[end:])
			end += size
		}
		b = b[:end]
	}
	if t.Kind == KindChar {
		return bytes.TrimRight(b, " ")
	}
	return b
}

// AppendChar appends a CHAR, padded with spaces to its length.
func AppendChar(dst, b []byte, length int) []byte {
	dst = append(dst, b...)
	for range length - utf8.RuneCount(b) {
		dst = append(dst, ' ')
	}
	return dst
}

// AppendBoolean appends "true" or "false".
func AppendBoolean(dst []byte, x int64) []byte {
	if x != 0 {
		return append(dst, "true"...)
	}
	return append(dst, "false"...)
}

// ParseValue reads a primitive value as a text file holds it, except that BINARY is taken as it is
// and a TIMESTAMP may be a date alone. Its zone is UTC. It is for single values: bulk data goes to the parser of its type.
func ParseValue(t *Type, text string) (Value, bool) { return ParseValueIn(t, text, time.UTC) }

// ParseValueIn is ParseValue in a zone.
func ParseValueIn(t *Type, text string, zone *time.Location) (v Value, ok bool) {
	b := []byte(text)
	switch t.Kind {
	case KindBoolean:
		v.Int, ok = ParseBoolean(b, false)
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt:
		v.Int, ok = ParseInteger(t.Kind, b)
	case KindFloat:
		v.Float, ok = ParseFloat(b)
	case KindDouble:
		v.Float, ok = ParseDouble(b)
	case KindDecimal:
		var a Int128
		a, ok = ParseDecimal(b, t.Precision, t.Scale)
		v = DecimalValue(t, a)
	case KindString, KindVarchar, KindChar, KindBinary:
		v.Str, ok = text[:len(FitText(t, b))], true
	case KindDate:
		v.Int, ok = ParseDate(b)
	case KindTimestamp:
		v.Wide, ok = parseDateOrTimestamp(b)
	case KindTimestampLocal:
		v.Wide, ok = ParseInstant(b, NewZone(zone))
	case KindIntervalYearMonth:
		v.Int, ok = ParseYearMonth(b)
	case KindIntervalDayTime:
		v.Wide, ok = ParseDayTime(b)
	}
	if !ok {
		return Null, false
	}
	return v, true
}

// DecimalValue returns an unscaled number as a Value of t, which is exact.
func DecimalValue(t *Type, a Int128) Value {
	if t.Layout() == LayoutInt {
		return Value{Int: int64(a.Lo)}
	}
	return Value{Wide: a}
}

// Unscaled is the inverse of DecimalValue.
func (v Value) Unscaled(t *Type) Int128 {
	if t.Layout() == LayoutInt {
		return Widen(v.Int)
	}
	return v.Wide
}

// AppendValue appends a value as the command line prints a primitive, in UTC. The parts of a nested
// value follow each other in brackets, for people to read.
func AppendValue(dst []byte, t *Type, v Value) []byte { return AppendValueIn(dst, t, v, time.UTC) }

// AppendValueIn is AppendValue in a zone.
func AppendValueIn(dst []byte, t *Type, v Value, zone *time.Location) []byte {
	if v.Null {
		return append(dst, "NULL"...)
	}
	switch t.Kind {
	case KindBoolean:
		return AppendBoolean(dst, v.Int)
	case KindTinyInt, KindSmallInt, KindInt, KindBigInt:
		return AppendInt(dst, v.Int)
	case KindFloat:
		return AppendFloat(dst, v.Float)
	case KindDouble:
		return AppendDouble(dst, v.Float)
	case KindDecimal:
		return AppendDecimal(dst, v.Unscaled(t), t.Scale)
	case KindChar:
		return AppendChar(dst, []byte(v.Str), t.Length)
	case KindDate:
		return AppendDate(dst, v.Int)
	case KindTimestamp:
		return AppendTimestamp(dst, v.Wide)
	case KindTimestampLocal:
		return AppendInstant(dst, v.Wide, NewZone(zone))
	case KindIntervalYearMonth:
		return AppendYearMonth(dst, v.Int)
	case KindIntervalDayTime:
		return AppendDayTime(dst, v.Wide)
	case KindArray, KindMap, KindStruct, KindUnion:
		return appendNested(dst, t, v, zone)
	}
	return append(dst, v.Str...)
}

func appendNested(dst []byte, t *Type, v Value, zone *time.Location) []byte {
	dst = append(dst, '[')
	for i, elem := range v.Elems {
		if i > 0 {
			dst = append(dst, ',')
		}
		tag := int(v.Int) // zero but in a union
		dst = AppendValueIn(dst, t.Elems[(tag+i)%len(t.Elems)], elem, zone)
	}
	return append(dst, ']')
}
