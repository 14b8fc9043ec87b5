package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// A converter turns the stored values of a leaf into values of a table's type: first into the Hive
// type that is natural to them, and from there, if need be, by a cast.
type converter struct {
	natural, to *types.Type
	size        int
	decode      func(c *converter, s *stored) *vector.Vector
	cast        func(dst, src *vector.Vector)

	signed   bool // the stored values order as signed numbers, as every writer has assumed
	ordered  bool // the conversion keeps order, so it can be applied to bounds
	total    bool // it never yields NULL
	verbatim bool // a value of the table is stored as it is, so it can be sought in a Bloom filter

	hybridDates bool
	unit        time.Duration // of an INT64 timestamp
	clock       clock

	inPlace     vector.Vector // borrows all that it holds
	own, result *vector.Vector
	pair        stored
}

func newConverter(e *element, to *types.Type, times timeRules) (*converter, error) {
	c := &converter{to: to, size: e.size(), ordered: true, total: true}
	if e.Type.V == format.FixedLenByteArray && c.size <= 0 {
		return nil, fmt.Errorf("column %s claims values of %d bytes", e.path, c.size)
	}
	if !c.choosePhysical(e, times) || !c.chooseLogical(e, times) || to.IsNested() || !c.chooseCast(e) {
		return nil, mismatch(e, to)
	}
	c.own, c.result = vector.New(c.natural), vector.New(to)
	c.inPlace.Type = c.natural
	return c, nil
}

func (c *converter) choosePhysical(e *element, times timeRules) bool {
	switch e.Type.V {
	case format.Boolean:
		c.natural, c.decode = types.Boolean, (*converter).booleans
	case format.Int32:
		c.natural, c.decode, c.signed, c.verbatim = types.Int, (*converter).int32s, true, true
	case format.Int64:
		c.natural, c.decode, c.signed, c.verbatim = types.BigInt, (*converter).int64s, true, true
	case format.Float:
		c.natural, c.decode, c.signed = types.Float, (*converter).floats, true
	case format.Double:
		c.natural, c.decode, c.signed = types.Double, (*converter).doubles, true
	case format.Int96:
		c.setTimestamp((*converter).int96s, newClock(times.zone96, times.hybrid96, times.legacyZone96, c.to, times.session))
		c.ordered = false // writers have compared INT96 in several ways
	case format.ByteArray, format.FixedLenByteArray:
		c.natural, c.decode, c.verbatim = types.String, (*converter).strings, true
	default:
		return false
	}
	return true
}

func (c *converter) setTimestamp(decode func(*converter, *stored) *vector.Vector, clock clock) {
	c.natural, c.decode, c.clock = types.Timestamp, decode, clock
	c.ordered, c.total, c.verbatim = clock.monotone(), false, false
	if c.to.Kind == types.KindTimestampLocal {
		c.natural = c.to
	}
}

// chooseLogical refines the choice by the field's annotation, and reports whether Hive has such a type.
// Dates and times under an integer column give their stored counts, as in Hive.
func (c *converter) chooseLogical(e *element, times timeRules) bool {
	physical := e.Type.V
	isInteger := physical == format.Int32 || physical == format.Int64
	switch annotation := e.annotation().(type) {
	case *format.IntType:
		if isInteger {
			c.chooseInteger(annotation, physical == format.Int64)
		}
	case *format.DecimalType:
		return c.chooseDecimal(int(annotation.Precision), int(annotation.Scale), isInteger)
	case *format.DateType:
		if physical == format.Int32 && !c.to.IsInteger() {
			c.natural, c.hybridDates = types.Date, times.hybridDates
		}
	case *format.TimestampType:
		if physical == format.Int64 && annotation.Unit.Value != nil && !c.to.IsInteger() {
			var zone *time.Location
			if annotation.IsAdjustedToUTC {
				zone = times.session
			}
			c.setTimestamp((*converter).timestamps, newClock(zone, times.hybrid64, false, c.to, times.session))
			c.unit = annotation.Unit.Value.Duration()
		}
	case *format.Float16Type:
		c.natural, c.decode, c.verbatim = types.Float, (*converter).halves, false
		return physical == format.FixedLenByteArray && c.size == 2
	case *format.TimeType:
		return c.to.IsInteger()
	case *format.UUIDType, *format.GeometryType, *format.GeographyType:
		c.ordered = false
		return c.to.Kind == types.KindBinary
	case nil:
		if e.is(deprecated.Interval) {
			c.ordered = false
			return c.to.Kind == types.KindBinary
		}
	}
	return true
}

func (c *converter) chooseInteger(annotation *format.IntType, is64 bool) {
	switch bits := annotation.BitWidth; {
	case !annotation.IsSigned && is64:
		c.natural, c.decode, c.signed, c.verbatim = types.Decimal(20, 0), (*converter).uint64s, false, false
	case !annotation.IsSigned:
		c.natural, c.decode, c.signed = types.BigInt, (*converter).uint32s, false
	case bits == 8:
		c.natural = types.TinyInt
	case bits == 16:
		c.natural = types.SmallInt
	}
}

func (c *converter) chooseDecimal(precision, scale int, isInteger bool) bool {
	if precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		return false
	}
	if isInteger {
		precision = min(precision, types.NarrowPrecision)
	} else if c.natural == types.String {
		c.decode, c.verbatim, c.total = (*converter).decimals, false, c.size > 0 && c.size <= 8
	} else {
		return false
	}
	c.natural = types.Decimal(max(precision, scale), scale)
	return !isInteger || scale <= types.NarrowPrecision
}

// run returns the values in the table's type, flat or narrow. They are valid until the next call.
func (c *converter) run(s *stored) *vector.Vector {
	v := c.decode(c, s)
	if c.cast == nil {
		return v
	}
	c.cast(c.result, v)
	return c.result
}

// bounds converts the two bounds of statistics, or returns nil if they are not values of the leaf.
func (c *converter) bounds(low, high []byte) *vector.Vector {
	if c.size > 0 && (len(low) != c.size || len(high) != c.size) {
		return nil
	}
	p := &c.pair
	p.n, p.data = 2, append(append(p.data[:0], low...), high...)
	p.spans = append(p.spans[:0], vector.Span{Len: uint32(len(low))}, vector.Span{Off: uint32(len(low)), Len: uint32(len(high))})
	return c.run(p)
}

// rebases reports whether a value of the table is stored as another, being an old date.
func (c *converter) rebases(value types.Value) bool {
	return c.hybridDates && value.Int < columnar.GregorianStart
}
