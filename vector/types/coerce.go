package types

import (
	"slices"
	"strings"
)

// The longest CHAR and VARCHAR.
const (
	MaxCharLength    = 255
	MaxVarcharLength = 65535
)

// IsDatetime reports whether t is DATE, TIMESTAMP or TIMESTAMP WITH LOCAL TIME ZONE.
func (t *Type) IsDatetime() bool { return KindDate <= t.Kind && t.Kind <= KindTimestampLocal }

// IsInterval reports whether t is one of the two kinds of interval.
func (t *Type) IsInterval() bool {
	return t.Kind == KindIntervalYearMonth || t.Kind == KindIntervalDayTime
}

// IsExact reports whether t is an integer or a DECIMAL.
func (t *Type) IsExact() bool { return t.IsInteger() || t.Kind == KindDecimal }

// AsDecimal returns the narrowest DECIMAL that holds every value of t, which is exact or void.
func (t *Type) AsDecimal() *Type {
	switch t.Kind {
	case KindDecimal:
		return t
	case KindTinyInt:
		return Decimal(3, 0)
	case KindSmallInt:
		return Decimal(5, 0)
	case KindInt:
		return Decimal(10, 0)
	case KindBigInt:
		return Decimal(19, 0)
	}
	return Decimal(1, 0)
}

// numericRank orders the numbers by which converts to which: DECIMAL lies between BIGINT and FLOAT.
func numericRank(t *Type) int {
	if t.Kind == KindDecimal {
		return 2*int(KindBigInt) + 1
	}
	return 2 * int(t.Kind)
}

// Implicit reports whether Hive converts from one type to another unasked (TypeInfoUtils.implicitConvertible).
func Implicit(from, to *Type) bool {
	switch {
	case from.Kind == KindVoid:
		return true
	case from.IsNested() || to.IsNested():
		return from.Equal(to)
	case to.IsText():
		return from.IsText() || from.IsNumeric() || from.IsDatetime()
	case from.IsText():
		return to.Kind == KindDouble
	case from.IsNumeric() && to.IsNumeric():
		return numericRank(from) <= numericRank(to)
	}
	return from.Kind == to.Kind
}

// Castable reports whether there is a cast from one type to another. Settings may forbid some of these.
func Castable(from, to *Type) bool {
	switch {
	case from.Kind == KindVoid:
		return true
	case from.IsNested() || to.IsNested():
		return from.Kind == to.Kind && slices.EqualFunc(from.Elems, to.Elems, Castable)
	case from.Kind == to.Kind, to.IsText(), from.IsText() && to.Kind != KindVoid:
		return true
	case to.IsNumeric(), to.Kind == KindBoolean:
		return from.IsNumeric() || from.Kind == KindBoolean || from.Kind == KindTimestamp || from.Kind == KindDate
	case to.Kind == KindTimestamp:
		return from.IsNumeric() || from.Kind == KindBoolean || from.IsDatetime()
	}
	return to.IsDatetime() && from.IsDatetime()
}

// Common returns the type of a CASE whose results have two types, or nil if there is none
// (FunctionRegistry.getCommonClass).
func Common(a, b *Type) *Type {
	if t, settled := commonOfAlike(a, b, Common); settled {
		return t
	}
	if b.IsText() {
		a, b = b, a
	}
	if a.IsText() && (b.IsNumeric() || b.IsDatetime() || b.Kind == KindBoolean) {
		return String
	}
	return nil
}

// CommonForUnion returns the type of a column of UNION whose branches have two types, or nil if there
// is none. It also joins text with a number or a date, as Hive did before version 2.2.
func CommonForUnion(a, b *Type) *Type { return Common(a, b) }

// CommonForComparison returns the type in which values of two types are compared, or nil if there is
// none (FunctionRegistry.getCommonClassForComparison).
func CommonForComparison(a, b *Type) *Type {
	if t, settled := commonOfAlike(a, b, CommonForComparison); settled {
		return t
	}
	countable := func(t *Type) bool {
		return t.IsText() || t.IsNumeric() || t.Kind == KindBoolean || t.Kind == KindTimestamp
	}
	switch {
	case a.IsText() && (b.IsDatetime() || b.IsInterval()):
		return b
	case b.IsText() && (a.IsDatetime() || a.IsInterval()):
		return a
	case a.Layout() == LayoutBytes && b.Layout() == LayoutBytes:
		return String
	case countable(a) && countable(b):
		return Double
	}
	return nil
}

// commonOfAlike settles the cases on which all rules agree: NULL, nested types, and types of one group.
func commonOfAlike(a, b *Type, rule func(a, b *Type) *Type) (common *Type, settled bool) {
	switch {
	case b.Kind == KindVoid || a.Equal(b):
		return a, true
	case a.Kind == KindVoid:
		return b, true
	case a.IsNested() || b.IsNested():
		return commonNested(a, b, rule), true
	case a.IsNumeric() && b.IsNumeric():
		return commonNumeric(a, b), true
	case a.IsText() && b.IsText() && a.Kind != b.Kind:
		return String, true
	case a.IsText() && b.IsText():
		return &Type{Kind: a.Kind, Length: max(a.Length, b.Length)}, true
	case a.IsDatetime() && b.IsDatetime() && a.Kind > b.Kind:
		return a, true
	case a.IsDatetime() && b.IsDatetime():
		return b, true
	}
	return nil, false
}

func commonNumeric(a, b *Type) *Type {
	if numericRank(a) < numericRank(b) {
		a, b = b, a
	}
	if a.Kind != KindDecimal {
		return a
	}
	b = b.AsDecimal()
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), MaxPrecision-whole)
	return Decimal(whole+scale, scale)
}

func commonNested(a, b *Type, rule func(a, b *Type) *Type) *Type {
	if a.Kind != b.Kind || len(a.Elems) != len(b.Elems) || !slices.EqualFunc(a.Names, b.Names, strings.EqualFold) {
		return nil
	}
	common := &Type{Kind: a.Kind, Names: a.Names, Elems: make([]*Type, len(a.Elems))}
	for i := range a.Elems {
		if common.Elems[i] = rule(a.Elems[i], b.Elems[i]); common.Elems[i] == nil {
			return nil
		}
	}
	return common
}
