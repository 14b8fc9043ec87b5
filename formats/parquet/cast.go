package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"hq/vector"
	"hq/vector/types"
)

// chooseCast finds the way from the natural type to the table's, and reports whether there is one.
// As in ETypeConverter, and unlike in CAST, a number that an integer type cannot hold exactly is NULL.
func (c *converter) chooseCast(e *element) bool {
	from, to := c.natural, c.to
	if holdsAsIs(from, to) {
		c.natural, c.verbatim = to, c.verbatim && to.Layout() != types.LayoutWide
		if to.Length > 0 { // what is cut or stripped is no longer what was stored
			c.ordered, c.verbatim = c.ordered && to.Kind != types.KindChar, false
		}
		return true
	}
	_, isText := e.annotation().(*format.StringType)
	_, isNull := e.annotation().(*format.NullType)
	c.total, c.verbatim = false, false
	switch {
	case from.IsExact() && to.IsExact():
		c.cast = castExact
	case from.IsNumeric() && to.IsFloating():
		c.cast = castToFloating
	case from.IsFloating() && to.IsExact():
		c.cast = castFloatingToExact
	case from.IsDatetime() && (to.Kind == types.KindDate || to.Kind == types.KindTimestamp):
		c.cast = castDatetime
	case to.IsText() || isText && to.Kind != types.KindVoid:
		c.cast, c.ordered = castThroughText, false
	case isNull:
		c.cast = func(dst, src *vector.Vector) { fillNulls(dst, src.N) }
	default:
		return false
	}
	return true
}

// holdsAsIs reports whether every value of one type is a value of another in the same representation.
func holdsAsIs(from, to *types.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger(), from.IsFloating() && to.IsFloating():
		return from.Kind <= to.Kind
	case from.IsExact() && to.Kind == types.KindDecimal:
		return from.Scale == to.Scale && from.AsDecimal().Precision <= to.Precision
	}
	return from.Kind == to.Kind || from.Layout() == types.LayoutBytes && to.Layout() == types.LayoutBytes
}

// eachValue resets dst, and for each row of src appends NULL or has add append a value.
func eachValue(dst, src *vector.Vector, add func(i int)) {
	dst.Reset()
	for i := range src.N {
		if src.Nulls.Has(i) {
			dst.AppendNull()
		} else {
			add(i)
		}
	}
}

func castExact(dst, src *vector.Vector) {
	eachValue(dst, src, func(i int) {
		x, to := src.Wide(i), dst.Type
		if to.Kind == types.KindDecimal {
			x, ok := types.Rescale(x, src.Type.Scale, to.Precision, to.Scale)
			appendWide(dst, x, ok)
			return
		}
		var fraction types.Int128
		if src.Type.Scale > 0 {
			x, fraction = types.Truncate(x, src.Type.Scale)
		}
		whole, fits := x.Narrow()
		appendWide(dst, x, fits && fraction.IsZero() && types.Wrap(to.Kind, whole) == whole)
	})
	narrowed(dst)
}

func castToFloating(dst, src *vector.Vector) {
	eachValue(dst, src, func(i int) {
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

func castFloatingToExact(dst, src *vector.Vector) {
	eachValue(dst, src, func(i int) {
		f, to := src.Floats[i], dst.Type
		if to.Kind == types.KindDecimal {
			x, ok := types.DoubleToDecimal(f, to.Precision, to.Scale)
			appendWide(dst, x, ok)
			return
		}
		exact := f == math.Trunc(f) && f >= -(1<<63) && f < 1<<63
		appendWide(dst, types.Widen(int64(f)), exact && types.Wrap(to.Kind, int64(f)) == int64(f))
	})
	narrowed(dst)
}

func castDatetime(dst, src *vector.Vector) {
	eachValue(dst, src, func(i int) {
		if dst.Type.Kind == types.KindDate {
			dst.AppendInt(types.DateOf(src.Wides[i]))
		} else {
			dst.AppendWide(types.Midnight(src.Ints[i]))
		}
	})
}

// castThroughText prints values into text, or parses text.
func castThroughText(dst, src *vector.Vector) {
	eachValue(dst, src, func(i int) {
		if dst.Type.IsText() {
			start := len(dst.Data)
			dst.Data = types.AppendValue(dst.Data, src.Type, src.Value(i))
			dst.Data = dst.Data[:start+len(types.FitText(dst.Type, dst.Data[start:]))]
			dst.EndBytes(start)
		} else if value, ok := types.ParseValue(dst.Type, string(src.Bytes(i))); ok {
			dst.AppendValue(value)
		} else {
			dst.AppendNull()
		}
	})
}
