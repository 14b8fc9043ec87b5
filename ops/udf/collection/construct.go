package collection

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// unifyEvery casts every step-th argument from first on to their common type. That of nothing, or of
// only NULLs, is STRING.
func unifyEvery(c *udf.Call, first, step int) (*types.Type, error) {
	var positions []int
	for i := first; i < len(c.Args); i += step {
		positions = append(positions, i)
	}
	t, err := c.Unify(positions...)
	if err == nil && t.Kind == types.KindVoid {
		t = types.String
		for _, i := range positions {
			c.Cast(i, t)
		}
	}
	return t, err
}

func bindArray(c *udf.Call) error {
	elem, err := unifyEvery(c, 0, 1)
	if err != nil {
		return err
	}
	c.Returns(types.Array(elem))
	all := vector.New(elem)
	var rows []uint32
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		out.Resize(n)
		all.Reset()
		rows = vector.Resized(rows, n*len(args))
		for k, arg := range args {
			all.AppendRange(arg, 0, n)
			for i := range n {
				rows[i*len(args)+k] = uint32(k*n + i)
			}
		}
		out.Kids[0].Gather(all, rows)
		for i := range out.Spans {
			out.Spans[i] = vector.Span{Off: uint32(i * len(args)), Len: uint32(len(args))}
		}
		return nil
	}
	return nil
}

func requirePairs(c *udf.Call) error {
	if len(c.Args)%2 != 0 {
		return c.Errorf("requires an even number of arguments, got %d", len(c.Args))
	}
	return nil
}

func bindMap(c *udf.Call) error {
	if err := requirePairs(c); err != nil {
		return err
	}
	key, keyErr := unifyEvery(c, 0, 2)
	value, valueErr := unifyEvery(c, 1, 2)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return err
	}
	if key.IsNested() {
		return c.Mismatch(0, "a primitive")
	}
	c.Returns(types.Map(key, value))
	keys := vector.New(key)
	var seen distinct.Set
	var winners []int // for each key that is the first of its kind, the entry that has its last value
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		keys.Reset()
		seen.Clear()
		winners = winners[:0]
		for entry := range len(args) / 2 {
			keys.AppendRow(args[2*entry], i)
			winners = append(winners, -1)
			winners[seen.Add(keys, entry)] = entry
		}
		first := out.Kids[0].N
		for entry, winner := range winners {
			if winner >= 0 {
				out.Kids[0].AppendRow(keys, entry)
				out.Kids[1].AppendRow(args[2*winner+1], i)
			}
		}
		out.EndList(first)
		return nil
	})
}

func bindStruct(c *udf.Call) error {
	names := make([]string, len(c.Args))
	for i := range names {
		names[i] = "col" + strconv.Itoa(i+1)
	}
	c.Returns(types.Struct(names, expr.Types(c.Args)))
	c.Kernel, c.Total = structOf(0, 1), true
	return nil
}

func bindNamedStruct(c *udf.Call) error {
	if err := requirePairs(c); err != nil {
		return err
	}
	var names []string
	var fields []*types.Type
	for i := 0; i < len(c.Args); i += 2 {
		if err := c.Convert(i, types.String); err != nil {
			return err
		}
		name, _ := c.Constant(i)
		if name.Null {
			return c.Errorf("argument %d must be a constant, the name of a field", i+1)
		}
		names, fields = append(names, strings.ToLower(name.Str)), append(fields, c.Args[i+1].Type)
	}
	c.Returns(types.Struct(names, fields))
	c.Kernel, c.Total = structOf(1, 2), true
	return nil
}

// structOf returns the kernel whose fields are every step-th argument from first on.
func structOf(first, step int) udf.Kernel {
	var flattener udf.Flattener
	var fields []*vector.Vector
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		fields = fields[:0]
		for i := first; i < len(args); i += step {
			fields = append(fields, args[i])
		}
		out.Resize(n)
		out.Borrow(nil, flattener.Flatten(fields)...)
		return nil
	}
}

func bindCreateUnion(c *udf.Call) error {
	if err := cmp.Or(c.Arity(2, udf.Many), c.Variadic(nil, 0, types.Int, nil)); err != nil {
		return err
	}
	c.Returns(types.Union(expr.Types(c.Args[1:])...))
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		switch tag := int(args[0].Ints[i]); {
		case args[0].Nulls.Has(i):
			out.AppendNull()
		case tag < 0 || tag >= len(out.Kids):
			c.Fail("the tag is %d, but there are %d values", tag, len(out.Kids))
			return c.Failure()
		default:
			out.Kids[tag].AppendRow(args[tag+1], i)
			out.EndUnion(tag)
		}
		return nil
	})
}

func bindExtractUnion(c *udf.Call) error {
	if err := c.Optional(nil, 1, nil, types.Int); err != nil {
		return err
	}
	t := c.Args[0].Type
	if len(c.Args) == 1 {
		if c.Returns(withoutUnions(t)); c.Type.Equal(t) {
			return c.Mismatch(0, "of a type that holds a union")
		}
		return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
			appendWithoutUnions(out, args[0], i)
			return nil
		})
	}
	if t.Kind != types.KindUnion {
		return c.Mismatch(0, "a union")
	}
	tag, _ := c.Constant(1)
	if tag.Null || tag.Int < 0 || tag.Int >= int64(len(t.Elems)) {
		return c.Errorf("the tag must be a constant from 0 to %d", len(t.Elems)-1)
	}
	c.Returns(t.Elems[tag.Int])
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		appendAlternative(out, args[0], int(tag.Int), i, (*vector.Vector).AppendRow)
		return nil
	})
}

func appendAlternative(out, union *vector.Vector, tag, i int, appendRow func(out, v *vector.Vector, i int)) {
	if union.Ints[i] == int64(tag) {
		appendRow(out, union.Kids[tag], i)
	} else {
		out.AppendNull()
	}
}

// withoutUnions returns t with a struct in the place of each union.
func withoutUnions(t *types.Type) *types.Type {
	u := *t
	u.Elems = slices.Clone(t.Elems)
	for k, elem := range t.Elems {
		if u.Elems[k] = withoutUnions(elem); t.Kind == types.KindUnion {
			u.Kind, u.Names = types.KindStruct, append(u.Names, "tag_"+strconv.Itoa(k))
		}
	}
	return &u
}

func appendWithoutUnions(out, v *vector.Vector, i int) {
	switch layout := v.Type.Layout(); {
	case v.Nulls.Has(i):
		out.AppendNull()
	case layout == types.LayoutList:
		first := out.Kids[0].N
		for from, to := v.Elems(i); from < to; from++ {
			for k, kid := range out.Kids {
				appendWithoutUnions(kid, v.Kids[k], from)
			}
		}
		out.EndList(first)
	case layout == types.LayoutStruct:
		for k, kid := range out.Kids {
			appendWithoutUnions(kid, v.Kids[k], i)
		}
		out.EndStruct()
	case layout == types.LayoutUnion:
		for k, kid := range out.Kids {
			appendAlternative(kid, v, k, i, appendWithoutUnions)
		}
		out.EndStruct()
	default:
		out.AppendRow(v, i)
	}
}
