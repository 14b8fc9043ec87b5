// Package cast converts values from one type to another.
package cast

import (
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	funcs := []*udf.Func{{Name: expr.Cast, Hidden: true, Usage: "CAST(a AS type)", Bind: bindCast,
		Doc: "a in another type, or NULL if that type cannot hold it. Integers wrap."}}
	for _, short := range []struct {
		name string
		to   *types.Type
		want string
	}{
		{"udftoboolean", types.Boolean, "true"}, {"udftobyte", types.TinyInt, "44"}, {"udftoshort", types.SmallInt, "300"},
		{"udftointeger", types.Int, "300"}, {"udftolong", types.BigInt, "300"},
		{"udftofloat", types.Float, "300.0"}, {"udftodouble", types.Double, "300.0"},
	} {
		funcs = append(funcs, &udf.Func{Name: short.name, Usage: short.name + "(a)",
			Doc: "The same as CAST(a AS " + short.to.String() + ").", Examples: udf.Examples(short.name+"(300)", short.want),
			Bind: bindShorthand(short.to)})
	}
	// The name of a type also serves as a function, as in int('5').
	for _, to := range []*types.Type{
		types.Boolean, types.TinyInt, types.SmallInt, types.Int, types.BigInt, types.Float, types.Double, types.String,
		types.Binary, types.Date, types.Timestamp, types.IntervalYearMonth, types.IntervalDayTime,
	} {
		funcs = append(funcs, &udf.Func{Name: to.String(), Hidden: true, Usage: to.String() + "(a)",
			Doc: "The same as CAST(a AS " + to.String() + ").", Bind: bindShorthand(to)})
	}
	return funcs
}

func bindShorthand(to *types.Type) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 1); err != nil {
			return err
		}
		c.Instead = c.Registry.Fold(c.Args[0].To(to))
		return Check(c.Env, c.Args[0].Type, to)
	}
}

// Check returns an error if a query may not ask for a cast.
func Check(env *udf.Env, from, to *types.Type) error {
	if !types.Castable(from, to) {
		return fault.Errorf(fault.Semantic, "Cannot cast %s to %s", from, to)
	}
	crosses := from.IsNumeric() && to.IsDatetime() || from.IsDatetime() && to.IsNumeric()
	if crosses && conf.StrictTimestampConversion.Get(env.Settings) {
		return fault.Errorf(fault.Semantic, "Casting %s to %s is prohibited (%s)", from, to, conf.StrictTimestampConversion.Name())
	}
	return nil
}

func bindCast(c *udf.Call) error {
	if c.Type == nil || len(c.Args) != 1 {
		return c.Errorf("write CAST(a AS type)")
	}
	from, to := c.Args[0].Type, c.Type
	switch {
	case !types.Castable(from, to):
		return c.Errorf("cannot convert %s to %s", from, to)
	case from.Kind == types.KindVoid || from.Kind == types.KindDate && (to.IsNumeric() || to.Kind == types.KindBoolean):
		return udf.RowsWithNulls(c, func(_ []*vector.Vector, _ int, out *vector.Vector) error {
			out.AppendNull()
			return nil
		})
	case to.IsNested():
		return bindNested(c, from, to)
	case keepsValues(from, to):
		return bindRelabel(c)
	case to.Layout() == types.LayoutBytes:
		return bindToText(c, from, to)
	case from.IsText():
		return bindFromText(c, to)
	case to.IsDatetime():
		return bindToDatetime(c, from, to)
	case from.Kind == types.KindTimestamp:
		return bindFromTimestamp(c, to)
	}
	c.Total = true
	return bindNumber(c, from, to)
}

// keepsValues reports whether every value of one primitive type is held the same way in another.
func keepsValues(from, to *types.Type) bool {
	switch {
	case from.Equal(to):
		return true
	case to.IsInteger():
		return from.Kind == types.KindBoolean || from.IsInteger() && from.Kind < to.Kind
	case to.Kind == types.KindDecimal:
		return from.IsExact() && from.Scale == to.Scale && from.AsDecimal().Precision <= to.Precision
	case to.Kind == types.KindDouble:
		return from.Kind == types.KindFloat
	case to.Kind == types.KindString:
		return from.Layout() == types.LayoutBytes
	case to.Kind == types.KindBinary:
		return from.Kind != types.KindChar
	}
	return to.Kind == types.KindVarchar && from.Length > 0 && from.Length <= to.Length
}

func bindRelabel(c *udf.Call) error {
	c.Relabels, c.Total = true, true
	var rows []uint32
	var ints udf.Column[int64]
	scratch := vector.New(c.Args[0].Type)
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		if src := args[0]; src.Type.Layout() == types.LayoutInt {
			out.ResizeNarrow(n)
			copy(out.Ints, ints.Flat(src))
			udf.AddNulls(&out.Nulls, src)
			return nil
		}
		rows = vector.Sequence(rows, 0, n)
		out.Gather(args[0].Flatten(scratch), rows)
		return nil
	}
	return nil
}

// bindNested casts each child vector whole, and keeps the shape around them.
func bindNested(c *udf.Call, from, to *types.Type) error {
	parts := make([]*udf.Call, len(to.Elems))
	results, scratches := make([]*vector.Vector, len(parts)), make([]*vector.Vector, len(parts))
	for k, elem := range to.Elems {
		parts[k] = &udf.Call{Env: c.Env, Name: c.Name, Registry: c.Registry, Type: elem, Args: []*expr.Expr{expr.Column(1, "", from.Elems[k])}}
		if err := bindCast(parts[k]); err != nil {
			return err
		}
		results[k], scratches[k] = vector.New(elem), vector.New(elem)
	}
	var trimmer udf.Trimmer
	kids := make([]*vector.Vector, len(parts))
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		src := trimmer.Trim(args[0])
		for k, part := range parts {
			results[k].Reset()
			if err := part.Kernel(src.Kids[k:k+1], src.Kids[k].N, results[k]); err != nil {
				return err
			}
			kids[k] = results[k].Flatten(scratches[k])
		}
		out.Resize(n)
		copy(out.Spans, src.Spans)
		copy(out.Ints, src.Ints)
		out.Nulls.Or(src.Nulls)
		out.Borrow(nil, kids...)
		return nil
	}
	return nil
}
