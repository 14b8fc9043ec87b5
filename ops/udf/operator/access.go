package operator

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

func accessFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: expr.Index, Usage: "a[i]", Bind: bindIndex,
			Doc:      "The element of an array at a position from 0, or the value of a map for a key. NULL if there is none.",
			Examples: udf.Examples("array(5, 6)[1]", "6", "map('a', 1)['b']", "NULL")},
		{Name: expr.Field, Hidden: true, Usage: "a.field", Bind: bindField, Doc: "A field of a struct, or of each struct of an array."},
	}
}

func bindIndex(c *udf.Call) error {
	if err := c.Arity(2, 2); err != nil {
		return err
	}
	t := c.Args[0].Type
	if t.Layout() != types.LayoutList {
		return c.Mismatch(0, "an array or a map")
	}
	var positions udf.Column[int64]
	keyType, locate := types.Int, func(list, keys *vector.Vector, rows []uint32, missing *vector.Bitmap) {
		for i, position := range positions.Flat(keys) {
			if span := list.Spans[i]; uint64(position) < uint64(span.Len) {
				rows[i] = span.Off + uint32(position)
			} else {
				missing.Add(i)
			}
		}
	}
	if t.Kind == types.KindMap {
		keyType, locate = t.Elems[0], locateKeys
	}
	if keyType.Kind == types.KindVoid { // the map can hold no key
		c.Instead = null(t.Elems[1])
		return nil
	}
	if err := c.Convert(1, keyType); err != nil {
		return err
	}
	c.Returns(t.Elems[len(t.Elems)-1])
	scratch := vector.New(t)
	var rows []uint32
	var missing vector.Bitmap
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		list := args[0].Flatten(scratch)
		rows, missing = vector.Resized(rows, n), missing[:0]
		clear(rows)
		locate(list, args[1], rows, &missing)
		udf.AddNulls(&missing, args...)
		gatherOrNull(out, list.Kids[len(list.Kids)-1], rows, missing)
		return nil
	}
	return nil
}

func locateKeys(m, keys *vector.Vector, rows []uint32, missing *vector.Bitmap) {
	for i := range rows {
		if entry := findKey(m, keys, i); entry >= 0 {
			rows[i] = uint32(entry)
		} else {
			missing.Add(i)
		}
	}
}

// findKey returns the first entry of row i of the flat map m whose key is row i of keys, or -1.
func findKey(m, keys *vector.Vector, i int) int {
	from, to := m.Elems(i)
	own := m.Kids[0]
	keys, k := keys.At(i)
	if own.Type.Layout() == types.LayoutBytes && len(own.Nulls) == 0 && !keys.Nulls.Has(k) {
		key := keys.Bytes(k)
		for ; from < to; from++ {
			if string(own.Bytes(from)) == string(key) {
				return from
			}
		}
	}
	for ; from < to; from++ {
		if vector.Compare(own, from, keys, k) == 0 {
			return from
		}
	}
	return -1
}

// gatherOrNull makes out the given rows of the flat src, which may be empty if all are to be NULL.
func gatherOrNull(out, src *vector.Vector, rows []uint32, nulls vector.Bitmap) {
	if src.N == 0 {
		for range rows {
			out.AppendNull()
		}
		return
	}
	out.Gather(src, rows)
	out.Nulls.Or(nulls)
}

func bindField(c *udf.Call) error {
	if err := c.Optional(nil, 2, nil, types.Int); err != nil {
		return err
	}
	t := c.Args[0].Type
	inArray := t.Kind == types.KindArray
	if inArray {
		t = t.Elems[0]
	}
	position, constant := c.Constant(1)
	if t.Kind != types.KindStruct || !constant || position.Null || uint64(position.Int) >= uint64(len(t.Elems)) {
		return c.Mismatch(0, "a struct with such a field")
	}
	field := int(position.Int)
	if inArray {
		c.Returns(types.Array(t.Elems[field]))
		c.Kernel = fieldsKernel(c.Args[0].Type, field)
		return nil
	}
	c.Returns(t.Elems[field])
	c.Total = true
	scratch := vector.New(t)
	var rows []uint32
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		structs := args[0].Flatten(scratch)
		rows = vector.Sequence(rows, 0, n)
		gatherOrNull(out, structs.Kids[field], rows, structs.Nulls)
		return nil
	}
	return nil
}

// fieldsKernel gives, for an array of structs, the array of one field.
func fieldsKernel(t *types.Type, field int) udf.Kernel {
	values := vector.New(t.Elems[0].Elems[field])
	var trimmer udf.Trimmer
	var rows []uint32
	return func(args []*vector.Vector, n int, out *vector.Vector) error {
		list := trimmer.Trim(args[0])
		structs := list.Kids[0]
		elements := structs.Kids[field]
		if structs.Nulls.Any() {
			rows = vector.Sequence(rows, 0, structs.N)
			gatherOrNull(values, elements, rows, structs.Nulls)
			elements = values
		}
		out.Resize(n)
		copy(out.Spans, list.Spans)
		out.Nulls.Or(list.Nulls)
		out.Borrow(nil, elements)
		return nil
	}
}
