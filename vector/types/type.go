// Package types holds Hive's data types and the rules for their values: parsing, printing,
// arithmetic, comparison and hashing. Casts, SerDes, partition values and output all use them.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a type without its parameters.
type Kind uint8

// The kinds. Integers and floats are in order of width.
const (
	KindVoid Kind = iota // the type of a bare NULL
	KindBoolean
	KindTinyInt
	KindSmallInt
	KindInt
	KindBigInt
	KindFloat
	KindDouble
	KindDecimal
	KindString
	KindVarchar
	KindChar
	KindBinary
	KindDate
	KindTimestamp
	KindTimestampLocal
	KindIntervalYearMonth
	KindIntervalDayTime
	KindArray
	KindMap
	KindStruct
	KindUnion
)

var kindNames = [...]string{
	"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "string",
	"varchar", "char", "binary", "date", "timestamp", "timestamp with local time zone",
	"interval_year_month", "interval_day_time", "array", "map", "struct", "uniontype",
}

func (k Kind) String() string { return kindNames[k] }

// Digits of a DECIMAL: the most that Hive allows, and the most that always fit an int64.
const (
	MaxPrecision    = 38
	NarrowPrecision = 18
)

// A Type is a Hive data type. It is never changed once made, so it may be shared; compare with Equal.
type Type struct {
	Kind             Kind
	Precision, Scale int      // DECIMAL
	Length           int      // CHAR and VARCHAR, in characters
	Elems            []*Type  // ARRAY: element. MAP: key, value. STRUCT: fields. UNIONTYPE: alternatives.
	Names            []string // STRUCT: field names
}

// The types that have no parameters.
var (
	Void              = &Type{Kind: KindVoid}
	Boolean           = &Type{Kind: KindBoolean}
	TinyInt           = &Type{Kind: KindTinyInt}
	SmallInt          = &Type{Kind: KindSmallInt}
	Int               = &Type{Kind: KindInt}
	BigInt            = &Type{Kind: KindBigInt}
	Float             = &Type{Kind: KindFloat}
	Double            = &Type{Kind: KindDouble}
	String            = &Type{Kind: KindString}
	Binary            = &Type{Kind: KindBinary}
	Date              = &Type{Kind: KindDate}
	Timestamp         = &Type{Kind: KindTimestamp}
	TimestampLocal    = &Type{Kind: KindTimestampLocal}
	IntervalYearMonth = &Type{Kind: KindIntervalYearMonth}
	IntervalDayTime   = &Type{Kind: KindIntervalDayTime}
)

// Decimal returns DECIMAL(precision, scale).
func Decimal(precision, scale int) *Type {
	return &Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// Varchar returns VARCHAR(length).
func Varchar(length int) *Type { return &Type{Kind: KindVarchar, Length: length} }

// Char returns CHAR(length).
func Char(length int) *Type { return &Type{Kind: KindChar, Length: length} }

// Array returns ARRAY<elem>.
func Array(elem *Type) *Type { return &Type{Kind: KindArray, Elems: []*Type{elem}} }

// Map returns MAP<key, value>.
func Map(key, value *Type) *Type { return &Type{Kind: KindMap, Elems: []*Type{key, value}} }

// Struct returns a STRUCT of the named fields.
func Struct(names []string, fields []*Type) *Type {
	return &Type{Kind: KindStruct, Names: names, Elems: fields}
}

// Union returns a UNIONTYPE of the alternatives.
func Union(alternatives ...*Type) *Type { return &Type{Kind: KindUnion, Elems: alternatives} }

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t *Type) IsInteger() bool { return KindTinyInt <= t.Kind && t.Kind <= KindBigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t *Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is an integer, a float or a DECIMAL.
func (t *Type) IsNumeric() bool { return KindTinyInt <= t.Kind && t.Kind <= KindDecimal }

// IsText reports whether t is STRING, VARCHAR or CHAR.
func (t *Type) IsText() bool { return KindString <= t.Kind && t.Kind <= KindChar }

// IsNested reports whether t holds other types.
func (t *Type) IsNested() bool { return t.Kind >= KindArray }

// Equal reports whether t and u are the same type. Field names ignore case.
func (t *Type) Equal(u *Type) bool {
	return t == u || t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale &&
		t.Length == u.Length && slices.EqualFunc(t.Elems, u.Elems, (*Type).Equal) &&
		slices.EqualFunc(t.Names, u.Names, strings.EqualFold)
}

// String spells t as DESCRIBE does, such as "map<string,decimal(9,2)>".
func (t *Type) String() string {
	switch {
	case t.Kind == KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == KindVarchar || t.Kind == KindChar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case !t.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Elems))
	for i, elem := range t.Elems {
		parts[i] = elem.String()
		if t.Kind == KindStruct {
			parts[i] = t.Names[i] + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}
