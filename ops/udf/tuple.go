package udf

import (
	"cmp"
	"slices"
	"strconv"

	"hq/vector"
	"hq/vector/types"
)

// NumberedColumns returns the type of a table function whose columns are named prefix0, prefix1 and so on.
func NumberedColumns(prefix string, columns []*types.Type) *types.Type {
	names := make([]string, len(columns))
	for k := range names {
		names[k] = prefix + strconv.Itoa(k)
	}
	return types.Struct(names, columns)
}

// Tuple binds a table function that takes a string and some keys, and yields one row with a string for
// each key. For each row, read is given the string; if it returns true, find is then asked to append
// the result for each key. Whatever is missing is NULL.
func Tuple(c *Call, read func(s []byte) bool, find func(dst []byte, column int, key []byte) ([]byte, bool)) error {
	if err := cmp.Or(c.RequireText(), c.Variadic(nil, 2, types.String)); err != nil {
		return err
	}
	c.Returns(NumberedColumns("c", slices.Repeat([]*types.Type{types.String}, len(c.Args)-1)))
	columns := vector.New(c.Type).Kids
	var flattener Flattener
	var from []uint32
	c.Generator = func(args []*vector.Vector, n, limit int, emit func([]uint32, []*vector.Vector) error) error {
		args = flattener.Flatten(args)
		for start := 0; start < n; start += limit {
			from = vector.Sequence(from, start, min(limit, n-start))
			for _, column := range columns {
				column.Resize(len(from))
			}
			for i := range from {
				valid := !args[0].Nulls.Has(start+i) && read(args[0].Bytes(start+i))
				for k, column := range columns {
					if key := args[k+1]; !valid || key.Nulls.Has(start+i) {
						column.Nulls.Add(i)
					} else if data, ok := find(column.Data, k, key.Bytes(start+i)); !setText(column, i, data, ok) {
						return c.TooMuchText()
					}
				}
			}
			if err := c.Failure(); err != nil {
				return err
			}
			if err := emit(from, columns); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}
