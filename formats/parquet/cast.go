package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/types"
)

// chooseCast finds the way from the natural type to the table's, and reports whether there is one.
// As in ETypeConverter, and unlike in CAST, a number that an integer type cannot hold exactly is NULL.
func (c *converter) chooseCast(e *element) bool {
	from, to := c.natural, c.to
	if columnar.HoldsAsIs(from, to) {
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
		c.cast = columnar.CastToFloating
	case from.IsFloating() && to.IsExact():
		c.cast = castFloatingToExact
	case from.IsDatetime() && (to.Kind == types.KindDate || to.Kind == types.KindTimestamp):
		c.cast = columnar.CastDatetime
	case to.IsText() || isText && to.Kind != types.KindVoid:
		c.cast, c.ordered = castThroughText, false
	case isNull:
		c.cast = func(dst, src *vector.Vector) { columnar.FillNulls(dst, src.N) }
	default:
		return false
	}
	return true
}

func castExact(dst, src *vector.Vector) {
	columnar.EachValue(dst, src, func(i int) {
		x, to := src.Wide(i), dst.Type
		if to.Kind == types.KindDecimal {
			x, ok := types.Rescale(x, src.Type.Scale, to.Precision, to.Scale)
			columnar.AppendWide(dst, x, ok)
			return
		}
		var fraction types.Int128
		if src.Type.Scale > 0 {
			x, fraction = types.Truncate(x, src.Type.Scale)
		}
		whole, fits := x.Narrow()
		columnar.AppendWide(dst, x, fits && fraction.IsZero() && types.Wrap(to.Kind, whole) == whole)
	})
	columnar.Narrowed(dst)
}

func castFloatingToExact(dst, src *vector.Vector) {
	columnar.EachValue(dst, src, func(i int) {
		f, to := src.Floats[i], dst.Type
		if to.Kind == types.KindDecimal {
			x, ok := types.DoubleToDecimal(f, to.Precision, to.Scale)
			columnar.AppendWide(dst, x, ok)
			return
		}
		exact := f == math.Trunc(f) && f >= -(1<<63) && f < 1<<63
		columnar.AppendWide(dst, types.Widen(int64(f)), exact && types.Wrap(to.Kind, int64(f)) == int64(f))
	})
	columnar.Narrowed(dst)
}

// castThroughText prints values into text, or parses text.
func castThroughText(dst, src *vector.Vector) {
	columnar.EachValue(dst, src, func(i int) {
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
