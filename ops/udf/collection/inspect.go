package collection

import (
	"cmp"
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/ops/udf/internal/javatext"
	"hq/vector"
	"hq/vector/types"
)

// arrayArgument checks that there are from least to most arguments and that the first is an array,
// and returns its type.
func arrayArgument(c *udf.Call, least, most int) (*types.Type, error) {
	if err := c.Arity(least, most); err != nil {
		return nil, err
	}
	if c.Args[0].Type.Kind != types.KindArray {
		return nil, c.Mismatch(0, "an array")
	}
	return c.Args[0].Type, nil
}

// arrayAndElement checks for an array and a value of exactly its elements' type, as Hive demands.
func arrayAndElement(c *udf.Call) error {
	t, err := arrayArgument(c, 2, 2)
	if err == nil && !c.Args[1].Type.Equal(t.Elems[0]) {
		return c.Mismatch(1, t.Elems[0].String())
	}
	return err
}

func bindSize(c *udf.Call) error {
	isList := func(t *types.Type) bool { return t.Layout() == types.LayoutList }
	if err := cmp.Or(c.Require("an array or a map", isList), c.Signature(types.Int, nil)); err != nil {
		return err
	}
	scratch := vector.New(c.Args[0].Type)
	c.Total = true
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		v := args[0].Flatten(scratch)
		out.Resize(n)
		for i := range out.Ints {
			if out.Ints[i] = -1; !v.Nulls.Has(i) {
				out.Ints[i] = int64(v.Spans[i].Len)
			}
		}
		return nil
	}
	return nil
}

func bindMapSide(side int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 1); err != nil {
			return err
		}
		t := c.Args[0].Type
		if t.Kind != types.KindMap {
			return c.Mismatch(0, "a map")
		}
		c.Returns(types.Array(t.Elems[side]))
		scratch := vector.New(t)
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			v := args[0].Flatten(scratch)
			out.Resize(n)
			out.Borrow(nil, v.Kids[side:side+1]...)
			for i := range out.Spans {
				if !v.Nulls.Has(i) {
					out.Spans[i] = v.Spans[i]
				}
			}
			return nil
		}
		return nil
	}
}

// plainInts reports whether Ints alone says what the rows of a flat vector are.
func plainInts(v *vector.Vector) bool { return v.Type.Layout() == types.LayoutInt && len(v.Nulls) == 0 }

// find returns the position, from 1, of row i of x in row i of the array, or 0.
func find(array, x *vector.Vector, i int) int64 {
	from, to := array.Elems(i)
	if elems := array.Kids[0]; plainInts(elems) {
		return int64(slices.Index(elems.Ints[from:to], x.Ints[i]) + 1)
	} else if elems.Type.Layout() == types.LayoutBytes && len(elems.Nulls) == 0 {
		wanted := x.Bytes(i)
		for e, span := range elems.Spans[from:to] {
			if int(span.Len) == len(wanted) && string(elems.Data[span.Off:][:span.Len]) == string(wanted) {
				return int64(e + 1)
			}
		}
		return 0
	}
	for e := from; e < to; e++ {
		if distinct.Equal(array.Kids[0], e, x, i) {
			return int64(e - from + 1)
		}
	}
	return 0
}

func bindContains(c *udf.Call) error {
	if err := arrayAndElement(c); err != nil {
		return err
	}
	c.Returns(types.Boolean)
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		out.AppendInt(udf.Truth(!args[0].Nulls.Has(i) && !args[1].Nulls.Has(i) && find(args[0], args[1], i) > 0))
		return nil
	})
}

func bindPosition(c *udf.Call) error {
	if err := arrayAndElement(c); err != nil {
		return err
	}
	c.Returns(types.Int)
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		out.AppendInt(find(args[0], args[1], i))
		return nil
	})
}

// bindExtreme binds array_min if sign is -1, and array_max if it is 1.
func bindExtreme(sign int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		t, err := arrayArgument(c, 1, 1)
		if err != nil {
			return err
		}
		c.Returns(t.Elems[0])
		return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
			elems, best := args[0].Kids[0], -1
			from, to := args[0].Elems(i)
			if from < to && plainInts(elems) {
				out.AppendInt(extremeOf(elems.Ints[from:to], sign))
				return nil
			}
			for e := from; e < to; e++ {
				if !elems.Nulls.Has(e) && (best < 0 || sign*vector.Compare(elems, e, elems, best) > 0) {
					best = e
				}
			}
			if best < 0 {
				out.AppendNull()
			} else {
				out.AppendRow(elems, best)
			}
			return nil
		})
	}
}

func extremeOf(values []int64, sign int) int64 {
	if sign < 0 {
		return slices.Min(values)
	}
	return slices.Max(values)
}

func bindJoin(c *udf.Call) error {
	if _, err := arrayArgument(c, 2, 3); err != nil {
		return err
	}
	if err := cmp.Or(c.Pad(1), c.Pad(2), c.Optional(types.String, 2, nil, types.String, types.String)); err != nil {
		return err
	}
	c.Default(2, types.String, types.Null)
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if args[0].Nulls.Has(i) || args[1].Nulls.Has(i) || args[0].Spans[i].Len == 0 {
			out.AppendNull()
			return nil
		}
		elems, start, first := args[0].Kids[0], len(out.Data), true
		for e, to := args[0].Elems(i); e < to; e++ {
			v, row := elems, e
			if elems.Nulls.Has(e) {
				if v, row = args[2], i; v.Nulls.Has(i) {
					continue
				}
			}
			if !first {
				out.Data = append(out.Data, args[1].Bytes(i)...)
			}
			out.Data, first = javatext.Append(out.Data, v, row, c.Env.Zone), false
		}
		out.EndBytes(start)
		return nil
	})
}
