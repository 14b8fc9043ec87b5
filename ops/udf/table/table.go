// Package table holds the table functions that turn collections and arguments into rows.
package table

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "explode", Kind: udf.Table, Usage: "explode(x)",
			Doc:      "A row for each element of an array (column `col`) or entry of a map (`key`, `value`).",
			Examples: udf.Examples("explode(map('a', 1))", "a\t1"), Bind: bindExplode},
		{Name: "posexplode", Kind: udf.Table, Usage: "posexplode(a)",
			Doc:      "A row for each element of an array: its position from 0 (`pos`), and itself (`val`).",
			Examples: udf.Examples("posexplode(array('a', 'b'))", "0\ta\n1\tb"), Bind: bindPosExplode},
		{Name: "inline", Kind: udf.Table, Usage: "inline(a)", Doc: "A row for each struct of an array, with a column for each field.",
			Examples: udf.Examples("inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"), Bind: bindInline},
		{Name: "stack", Kind: udf.Table, Usage: "stack(n, x1, x2, ...)", Doc: "The values laid out in n rows, filled up with NULLs.",
			Examples: udf.Examples("stack(2, 1, 'a', 2)", "1\ta\n2\tNULL"), Bind: bindStack},
		{Name: "replicate_rows", Kind: udf.Table, Usage: "replicate_rows(n, x1, ...)", Doc: "All the arguments as a row, n times. n is a BIGINT.",
			Examples: udf.Examples("replicate_rows(2L, 'a')", "2\ta\n2\ta"), Bind: bindReplicate},
	}
}

// An expander lists, piece by piece, the rows that a table function makes.
type expander struct {
	from  []uint32 // the row of the arguments
	inner []uint32 // which of its rows, counted from that row's first
}

// expand gives flush the n rows' output in pieces of at most limit. For a row, rows returns the first
// inner number and how many there are.
func (x *expander) expand(n, limit int, rows func(i int) (first uint32, count int64), flush func() error) error {
	x.from, x.inner = x.from[:0], x.inner[:0]
	for i := range n {
		for next, left := rows(i); left > 0; next, left = next+1, left-1 {
			if x.from, x.inner = append(x.from, uint32(i)), append(x.inner, next); len(x.from) < limit {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
			x.from, x.inner = x.from[:0], x.inner[:0]
		}
	}
	if len(x.from) == 0 {
		return nil
	}
	return flush()
}

// overElements makes c yield a row for each element of its one argument. For each piece of them, fill
// sets the columns from the flat list.
func overElements(c *udf.Call, result *types.Type, fill func(columns []*vector.Vector, list *vector.Vector, x *expander)) error {
	c.Returns(result)
	columns, scratch := vector.New(result).Kids, vector.New(c.Args[0].Type)
	var x expander
	c.Generator = func(args []*vector.Vector, n, limit int, emit func([]uint32, []*vector.Vector) error) error {
		list := args[0].Flatten(scratch)
		elements := func(i int) (uint32, int64) {
			if list.Nulls.Has(i) {
				return 0, 0
			}
			return list.Spans[i].Off, int64(list.Spans[i].Len)
		}
		return x.expand(n, limit, elements, func() error {
			fill(columns, list, &x)
			return emit(x.from, columns)
		})
	}
	return nil
}

func gatherAll(columns, sources []*vector.Vector, rows []uint32) {
	for k, column := range columns {
		column.Gather(sources[k], rows)
	}
}

func bindExplode(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	t, names := c.Args[0].Type, []string{"col"}
	if t.Kind == types.KindMap {
		names = []string{"key", "value"}
	} else if t.Kind != types.KindArray {
		return c.Mismatch(0, "an array or a map")
	}
	return overElements(c, types.Struct(names, t.Elems), func(columns []*vector.Vector, list *vector.Vector, x *expander) {
		gatherAll(columns, list.Kids, x.inner)
	})
}

func bindPosExplode(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	t := c.Args[0].Type
	if t.Kind != types.KindArray {
		return c.Mismatch(0, "an array")
	}
	result := types.Struct([]string{"pos", "val"}, []*types.Type{types.Int, t.Elems[0]})
	return overElements(c, result, func(columns []*vector.Vector, list *vector.Vector, x *expander) {
		columns[0].Resize(len(x.inner))
		for i, e := range x.inner {
			columns[0].Ints[i] = int64(e - list.Spans[x.from[i]].Off)
		}
		columns[1].Gather(list.Kids[0], x.inner)
	})
}

func bindInline(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	t := c.Args[0].Type
	if t.Kind != types.KindArray || t.Elems[0].Kind != types.KindStruct {
		return c.Mismatch(0, "an array of structs")
	}
	return overElements(c, t.Elems[0], func(columns []*vector.Vector, list *vector.Vector, x *expander) {
		structs := list.Kids[0]
		gatherAll(columns, structs.Kids, x.inner)
		for i, e := range x.inner {
			if structs.Nulls.Has(int(e)) {
				for _, column := range columns {
					column.Nulls.Add(i)
				}
			}
		}
	})
}

func bindStack(c *udf.Call) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	height, _ := c.Constant(0)
	if c.Args[0].Type.Kind != types.KindInt || height.Null || height.Int < 1 {
		return c.Errorf("argument 1 must be a constant INT of at least 1")
	}
	width := (len(c.Args)-2)/int(height.Int) + 1
	fields := make([]*types.Type, width)
	for k := range fields {
		var positions []int
		for i := 1 + k; i < len(c.Args); i += width {
			positions = append(positions, i)
		}
		var err error
		if fields[k], err = c.UnifyBy(sameKind, positions...); err != nil {
			return err
		}
	}
	c.Returns(udf.NumberedColumns("col", fields))
	columns := vector.New(c.Type).Kids
	var x expander
	c.Generator = func(args []*vector.Vector, n, limit int, emit func([]uint32, []*vector.Vector) error) error {
		return x.expand(n, limit, func(int) (uint32, int64) { return 0, height.Int }, func() error {
			for k, column := range columns {
				column.Reset()
				for i, row := range x.from {
					if source := 1 + k + width*int(x.inner[i]); source < len(args) {
						column.AppendRow(args[source], int(row))
					} else {
						column.AppendNull()
					}
				}
			}
			return emit(x.from, columns)
		})
	}
	return nil
}

// sameKind is the rule of GenericUDTFStack, which converts nothing.
func sameKind(a, b *types.Type) *types.Type {
	if a.Kind != b.Kind && a.Kind != types.KindVoid && b.Kind != types.KindVoid {
		return nil
	}
	return types.Common(a, b)
}

func bindReplicate(c *udf.Call) error {
	if err := c.Variadic(nil, 2, types.BigInt, nil); err != nil {
		return err
	}
	c.Returns(udf.NumberedColumns("col", expr.Types(c.Args)))
	columns, scratch := vector.New(c.Type).Kids, vector.New(types.BigInt)
	var x expander
	c.Generator = func(args []*vector.Vector, n, limit int, emit func([]uint32, []*vector.Vector) error) error {
		counts := args[0].Flatten(scratch)
		copies := func(i int) (uint32, int64) { return 0, counts.Ints[i] * udf.Truth(!counts.Nulls.Has(i)) }
		return x.expand(n, limit, copies, func() error {
			gatherAll(columns, args, x.from)
			return emit(x.from, columns)
		})
	}
	return nil
}
