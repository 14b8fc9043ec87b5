package collection

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/types"
)

// A chooser appends to rows the rows of the first argument's elements that form result i.
type chooser func(rows []uint32, args []*vector.Vector, i int) []uint32

// choose adapts a function that picks or reorders the elements of its first argument, which it
// borrows. A NULL argument gives NULL.
func choose(c *udf.Call, f chooser) error {
	var flattener udf.Flattener
	var rows []uint32
	c.Returns(c.Args[0].Type)
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		args, rows = flattener.Flatten(args), rows[:0]
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		for i := range n {
			if first := len(rows); !out.Nulls.Has(i) {
				rows = f(rows, args, i)
				out.Spans[i] = vector.Span{Off: uint32(first), Len: uint32(len(rows) - first)}
			}
		}
		out.Kids[0].Gather(args[0].Kids[0], rows)
		return c.Failure()
	}
	return nil
}

func appendRange(rows []uint32, from, to int) []uint32 {
	for ; from < to; from++ {
		rows = append(rows, uint32(from))
	}
	return rows
}

func bindCompact(c *udf.Call) error {
	if _, err := arrayArgument(c, 1, 1); err != nil {
		return err
	}
	return choose(c, func(rows []uint32, args []*vector.Vector, i int) []uint32 {
		for e, to := args[0].Elems(i); e < to; e++ {
			if !args[0].Kids[0].Nulls.Has(e) {
				rows = append(rows, uint32(e))
			}
		}
		return rows
	})
}

func bindRemove(c *udf.Call) error {
	if err := arrayAndElement(c); err != nil {
		return err
	}
	return choose(c, func(rows []uint32, args []*vector.Vector, i int) []uint32 {
		for e, to := args[0].Elems(i); e < to; e++ {
			if !distinct.Equal(args[0].Kids[0], e, args[1], i) {
				rows = append(rows, uint32(e))
			}
		}
		return rows
	})
}

func bindSlice(c *udf.Call) error {
	if _, err := arrayArgument(c, 3, 3); err != nil {
		return err
	}
	if err := c.Signature(nil, nil, types.BigInt, types.BigInt); err != nil {
		return err
	}
	return choose(c, func(rows []uint32, args []*vector.Vector, i int) []uint32 {
		from, to := args[0].Elems(i)
		start, length := int(args[1].Ints[i]), int(args[2].Ints[i])
		switch {
		case from == to:
		case start < 0 || length < 0:
			c.Fail("the start and the length may not be negative, but are %d and %d", start, length)
		case length <= to-from-start:
			return appendRange(rows, from+start, from+start+length)
		}
		return rows
	})
}

// sameArrays checks for count arrays of one type.
func sameArrays(c *udf.Call, count int) error {
	t, err := arrayArgument(c, count, count)
	if err == nil && !c.Args[count-1].Type.Equal(t) {
		return c.Mismatch(count-1, t.String())
	}
	return err
}

// bindSift binds a function that keeps the distinct elements whose presence in a second array is as wanted.
func bindSift(wanted bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := sameArrays(c, 2); err != nil {
			return err
		}
		var others, kept distinct.Set
		return choose(c, func(rows []uint32, args []*vector.Vector, i int) []uint32 {
			others.Clear()
			kept.Clear()
			for e, to := args[1].Elems(i); e < to; e++ {
				others.Add(args[1].Kids[0], e)
			}
			elems := args[0].Kids[0]
			for e, to := args[0].Elems(i); e < to; e++ {
				if others.Has(elems, e) == wanted && kept.Add(elems, e) == e {
					rows = append(rows, uint32(e))
				}
			}
			return rows
		})
	}
}

func bindUnion(count int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := sameArrays(c, count); err != nil {
			return err
		}
		c.Returns(c.Args[0].Type)
		var kept distinct.Set
		return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
			kept.Clear()
			first := out.Kids[0].N
			for _, arg := range args {
				for e, to := arg.Elems(i); e < to; e++ {
					if kept.Add(arg.Kids[0], e); kept.Len() > out.Kids[0].N-first {
						out.Kids[0].AppendRow(arg.Kids[0], e)
					}
				}
			}
			out.EndList(first)
			return nil
		})
	}
}

// bindAppend also appends to an empty array, where GenericUDFArrayAppend drops the value.
func bindAppend(c *udf.Call) error {
	if err := arrayAndElement(c); err != nil {
		return err
	}
	c.Returns(c.Args[0].Type)
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if args[0].Nulls.Has(i) {
			out.AppendNull()
			return nil
		}
		first := out.Kids[0].N
		from, to := args[0].Elems(i)
		out.Kids[0].AppendRange(args[0].Kids[0], from, to)
		out.Kids[0].AppendRow(args[1], i)
		out.EndList(first)
		return nil
	})
}

// sortBy adapts a stable sort by an order of two rows of the elements.
func sortBy(c *udf.Call, order func(elems *vector.Vector, a, b int) int) error {
	return choose(c, func(rows []uint32, args []*vector.Vector, i int) []uint32 {
		from, to := args[0].Elems(i)
		rows = appendRange(rows, from, to)
		slices.SortFunc(rows[len(rows)-(to-from):], func(a, b uint32) int {
			if sign := order(args[0].Kids[0], int(a), int(b)); sign != 0 {
				return sign
			}
			return cmp.Compare(a, b)
		})
		return rows
	})
}

func bindSort(c *udf.Call) error {
	t, err := arrayArgument(c, 1, 1)
	if err != nil {
		return err
	}
	if t.Elems[0].Kind == types.KindUnion {
		return c.Mismatch(0, "an array of values that have an order")
	}
	isText := t.Elems[0].Layout() == types.LayoutBytes
	return sortBy(c, func(elems *vector.Vector, a, b int) int {
		if isText && len(elems.Nulls) == 0 {
			return bytes.Compare(elems.Bytes(a), elems.Bytes(b))
		}
		return vector.Compare(elems, a, elems, b)
	})
}

func bindSortBy(c *udf.Call) error {
	t, err := arrayArgument(c, 2, udf.Many)
	if err != nil {
		return err
	}
	if t.Elems[0].Kind != types.KindStruct {
		return c.Mismatch(0, "an array of structs")
	}
	var fields []int
	sign := 1
	for i := 1; i < len(c.Args); i++ {
		name, constantErr := c.RequireConstant(i)
		if err := cmp.Or(c.RequireText(i), constantErr); err != nil {
			return err
		}
		field := slices.IndexFunc(t.Elems[0].Names, func(known string) bool { return strings.EqualFold(known, name.Str) })
		switch word, last := strings.ToUpper(strings.TrimSpace(name.Str)), i > 1 && i == len(c.Args)-1; {
		case last && word == "ASC":
		case last && word == "DESC":
			sign = -1
		case field < 0:
			return c.Errorf("%s has no field %q", t.Elems[0], name.Str)
		default:
			fields = append(fields, field)
		}
	}
	return sortBy(c, func(elems *vector.Vector, a, b int) int {
		for _, field := range fields {
			if order := vector.Compare(elems.Kids[field], a, elems.Kids[field], b); order != 0 {
				return sign * order
			}
		}
		return 0
	})
}
