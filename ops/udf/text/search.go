package text

import (
	"bytes"
	"cmp"
	"os"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/vector"
	"hq/vector/types"
)

// nthIndex returns the offset of the nth occurrence of part that starts at from or later, or -1.
// Occurrences may overlap.
func nthIndex(s, part []byte, from, n int) int {
	for ; from < len(s); n-- {
		at := bytes.Index(s[from:], part)
		if at < 0 {
			break
		}
		if from += at; n == 1 {
			return from
		}
		size, _ := chars.Skip(s[from:], 1)
		from += size
	}
	return -1
}

// nthLastIndex is nthIndex backwards, for occurrences that start at from or earlier.
func nthLastIndex(s, part []byte, from, n int) int {
	for ; ; n-- {
		at := bytes.LastIndex(s[:min(from+len(part), len(s))], part)
		if at < 0 || n == 1 {
			return at
		}
		var more bool
		if from, more = chars.Back(s[:at], 1); !more {
			return -1
		}
	}
}

// position turns an offset in s, or -1, into a position from 1, or 0.
func position(s []byte, offset int) int64 {
	if offset < 0 {
		return 0
	}
	return int64(chars.Count(s[:offset]) + 1)
}

// bindSearch gives a function two strings and then up to most arguments in all, which are INTs.
func bindSearch(c *udf.Call, most int) error {
	if err := c.Arity(2, most); err != nil {
		return err
	}
	for i := 2; i < len(c.Args); i++ {
		if err := c.Coerce(i, types.Int); err != nil {
			return err
		}
	}
	return c.Variadic(types.Int, 2, types.String, types.String, types.Int)
}

func bindInstr(c *udf.Call) error {
	if err := bindSearch(c, 4); err != nil {
		return err
	}
	if len(c.Args) == 2 {
		return udf.Binary(c, func(s, part []byte) (int64, bool) { return position(s, nthIndex(s, part, 0, 1)), true })
	}
	c.Default(3, types.Int, types.Value{Int: 1})
	if n, constant := c.Constant(3); constant && !n.Null && n.Int <= 0 {
		return c.Errorf("the occurrence must be positive, not %d", n.Int)
	}
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		s, part, start, n := args[0].Bytes(i), args[1].Bytes(i), int(args[2].Ints[i]), int(args[3].Ints[i])
		at := -1
		switch {
		case start == 0:
		case n <= 0:
			out.AppendNull()
			return nil
		case start > 0:
			from, _ := chars.Skip(s, start-1)
			at = nthIndex(s, part, from, n)
		default:
			if from, ok := chars.Back(s, -start); ok {
				at = nthLastIndex(s, part, from, n)
			}
		}
		out.AppendInt(position(s, at))
		return nil
	})
}

func bindLocate(c *udf.Call) error {
	if err := bindSearch(c, 3); err != nil {
		return err
	}
	if len(c.Args) == 2 {
		return udf.Binary(c, func(part, s []byte) (int64, bool) { return locate(part, s, 1), true })
	}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		switch {
		case args[0].Nulls.Has(i) || args[1].Nulls.Has(i):
			out.AppendNull()
		case args[2].Nulls.Has(i):
			out.AppendInt(0)
		default:
			out.AppendInt(locate(args[0].Bytes(i), args[1].Bytes(i), int(args[2].Ints[i])))
		}
		return nil
	})
}

func locate(part, s []byte, start int) int64 {
	switch {
	case start < 1 || start-1 > len(s):
		return 0
	case len(part) == 0:
		return 1
	}
	from, _ := chars.Skip(s, start-1)
	return position(s, nthIndex(s, part, from, 1))
}

func findInSet(s, list []byte) (int64, bool) {
	for n, more := int64(1), true; more; n++ {
		var item []byte
		if item, list, more = bytes.Cut(list, []byte{','}); bytes.Equal(item, s) {
			return n, true
		}
	}
	return 0, true
}

func bindField(c *udf.Call) error {
	primitive := func(t *types.Type) bool { return !t.IsNested() }
	if err := cmp.Or(c.Arity(2, udf.Many), c.Require("a primitive", primitive)); err != nil {
		return err
	}
	var alike []int
	for i, arg := range c.Args {
		if arg.Type.Kind == c.Args[0].Type.Kind {
			alike = append(alike, i)
		}
	}
	if _, err := c.Unify(alike...); err != nil {
		return err
	}
	c.Returns(types.Int)
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		for _, k := range alike[1:] {
			if !args[k].Nulls.Has(i) && vector.Compare(args[0], i, args[k], i) == 0 {
				out.AppendInt(int64(k))
				return nil
			}
		}
		out.AppendInt(0)
		return nil
	})
}

func bindInFile(c *udf.Call) error {
	if err := c.Env.Settings.Permit("in_file"); err != nil {
		return err
	}
	if err := c.Signature(types.Boolean, types.String, types.String); err != nil {
		return err
	}
	if _, err := c.RequireConstant(1); err != nil {
		return err
	}
	files := udf.NewCompiler(c, 1, readLines)
	return udf.Binary(c, func(s, path []byte) (int64, bool) {
		lines, ok := files.Get(path)
		return udf.Truth(lines[string(s)]), ok
	})
}

func readLines(path string) (map[string]bool, error) {
	data, err := os.ReadFile(path)
	lines := map[string]bool{}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		lines[strings.TrimSuffix(line, "\n")] = true
	}
	return lines, err
}
