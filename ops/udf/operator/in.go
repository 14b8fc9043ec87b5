package operator

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

// bindIn keeps as IN only a primitive value with constant items of its own type. Any other list
// becomes an OR of such lists and of comparisons, since each item brings its own coercion.
func bindIn(c *udf.Call) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	value := c.Args[0]
	var lists [][]*expr.Expr // each a value and its items
	var others []*expr.Expr
	for _, item := range c.Args[1:] {
		if !isConstant(item) || value.Type.IsNested() {
			test, err := rowEquality(c, value, item)
			if err != nil {
				return err
			}
			others = append(others, test)
			continue
		}
		left, right, err := alike(c, value, item)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(lists, func(list []*expr.Expr) bool { return list[0].Same(left) })
		if at < 0 {
			at, lists = len(lists), append(lists, []*expr.Expr{left})
		}
		lists[at] = append(lists[at], right)
	}
	if len(lists) == 1 && len(others) == 0 {
		c.Args = lists[0]
		return bindConstantList(c)
	}
	for _, list := range lists {
		others = append(others, c.Registry.Fold(expr.Call(expr.In, types.Boolean, list...)))
	}
	either, err := c.Registry.Resolve(expr.Or, append(others, expr.Bool(false))...)
	if err == nil {
		expand(c, either)
	}
	return err
}

// rowEquality compares two structs field by field, so that a NULL field makes the result unknown.
func rowEquality(c *udf.Call, a, b *expr.Expr) (*expr.Expr, error) {
	if a.Type.Kind != types.KindStruct || b.Type.Kind != types.KindStruct || len(a.Type.Elems) != len(b.Type.Elems) {
		return c.Registry.Resolve(expr.Equal, a, b)
	}
	tests := []*expr.Expr{expr.Bool(true)}
	for i := range a.Type.Elems {
		test, err := rowEquality(c, fieldOf(c, a, i), fieldOf(c, b, i))
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return c.Registry.Resolve(expr.And, append(tests, expr.Bool(true))...)
}

func fieldOf(c *udf.Call, e *expr.Expr, i int) *expr.Expr {
	if e.Is("struct") {
		return e.Args[i]
	}
	return c.Registry.Fold(expr.Call(expr.Field, e.Type.Elems[i], e, expr.Constant(types.Int, types.Value{Int: int64(i)})))
}

func bindConstantList(c *udf.Call) error {
	items, hasNull := vector.New(c.Args[0].Type), false
	for _, item := range c.Args[1:] {
		if item.Value.Null {
			hasNull = true
		} else {
			items.AppendValue(item.Value)
		}
	}
	find := finder(items)
	c.Total = true
	return udf.Test(c, func(args []*vector.Vector, n int, out *udf.Verdict) error {
		find(args[0], out.True)
		out.AddNulls(args[0])
		if hasNull {
			out.Nulls.Fill(n)
			out.Nulls.AndNot(out.True)
		}
		return nil
	})
}

// finder returns a function that marks the rows of a vector that are among the items.
func finder(items *vector.Vector) func(v *vector.Vector, found vector.Bitmap) {
	const mix = 0x9E3779B97F4A7C15
	switch items.Type.Layout() {
	case types.LayoutFloat:
		return hashedFinder(items, func(a, b float64) bool { return types.CompareFloats(a, b) == 0 }, func(x float64) uint64 {
			if math.IsNaN(x) || x == 0 {
				return 0
			}
			return bits.Reverse64(math.Float64bits(x)) * mix
		})
	case types.LayoutWide:
		return hashedFinder(items, func(a, b types.Int128) bool { return a == b },
			func(x types.Int128) uint64 { return (x.Lo + uint64(x.Hi)*(1<<32+1)) * mix })
	case types.LayoutBytes:
		if items.N <= 4 {
			return scanningTextFinder(items)
		}
		seed := maphash.MakeSeed()
		return hashedFinder(items, func(a, b []byte) bool { return string(a) == string(b) },
			func(b []byte) uint64 { return maphash.Bytes(seed, b) })
	}
	if items.N <= 12 {
		return scanningFinder(items.Ints)
	}
	return hashedFinder(items, func(a, b int64) bool { return a == b }, func(x int64) uint64 { return uint64(x) * mix })
}

// scanningFinder makes one pass for each item, which beats hashing for a few.
func scanningFinder(items []int64) func(*vector.Vector, vector.Bitmap) {
	var column udf.Column[int64]
	var matches vector.Bitmap
	return func(v *vector.Vector, found vector.Bitmap) {
		values := column.Flat(v)
		clear(found)
		matches = vector.Resized(matches, len(found))
		for _, item := range items {
			kernel.IntsInRange(matches, values, item, item)
			found.Or(matches)
		}
	}
}

func scanningTextFinder(items *vector.Vector) func(*vector.Vector, vector.Bitmap) {
	scratch := vector.New(items.Type)
	return func(v *vector.Vector, found vector.Bitmap) {
		v = v.Flatten(scratch)
		clear(found)
		for i := range items.N {
			markEqual(v, items.Bytes(i), found)
		}
	}
}

// hashedFinder looks rows up in a table with open addressing, by the top bits of their hashes.
func hashedFinder[T udf.Value](items *vector.Vector, equal func(a, b T) bool, hash func(T) uint64) func(*vector.Vector, vector.Bitmap) {
	var itemColumn, column udf.Column[T]
	keys := itemColumn.Flat(items)
	size := bits.Len(uint(4*len(keys) + 63))
	slots := make([]int32, 1<<size) // the position of a key, plus one
	probe := func(x T) *int32 {
		at := int(hash(x) >> (64 - size))
		for slots[at] != 0 && !equal(keys[slots[at]-1], x) {
			at = (at + 1) & (len(slots) - 1)
		}
		return &slots[at]
	}
	for k, key := range keys {
		*probe(key) = int32(k + 1)
	}
	return func(v *vector.Vector, found vector.Bitmap) {
		values := column.Flat(v)
		udf.Mark(found, v.N, func(i int) bool { return *probe(values[i]) != 0 })
	}
}
