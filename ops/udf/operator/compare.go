package operator

import (
	"slices"

	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

// Outcomes is the set of the ways in which two values may compare that make a comparison true.
type Outcomes uint8

// The outcomes.
const (
	Below Outcomes = 1 << iota
	Same
	Above
)

// OutcomesOf returns the outcomes of a comparison operator other than <=>, or none for any other name.
func OutcomesOf(name string) Outcomes {
	switch name {
	case expr.Equal:
		return Same
	case expr.NotEqual:
		return Below | Above
	case expr.Less:
		return Below
	case expr.LessEqual:
		return Below | Same
	case expr.Greater:
		return Above
	case expr.GreaterEqual:
		return Above | Same
	}
	return 0
}

// Mirrored returns the outcomes for the operands swapped.
func (o Outcomes) Mirrored() Outcomes { return o&Same | o&Below<<2 | o&Above>>2 }

// Negated returns the other outcomes.
func (o Outcomes) Negated() Outcomes { return o ^ (Below | Same | Above) }

// Has reports whether the result of a three-way comparison, -1, 0 or 1, is among the outcomes.
func (o Outcomes) Has(order int) bool { return o>>((order+1)&3)&1 != 0 }

func comparisonFuncs() []*udf.Func {
	comparison := func(name, doc, call, result string, aliases ...string) *udf.Func {
		return &udf.Func{Name: name, Aliases: aliases, Usage: "a " + name + " b", Doc: doc,
			Examples: udf.Examples(call, result), Bind: bindComparison}
	}
	return []*udf.Func{
		comparison(expr.Equal, "Whether a equals b. A string beside a number is read as a number. NaN equals itself.", "1 = '1.0'", "true", "=="),
		comparison(expr.NotEqual, "Whether a differs from b.", "1 <> 2", "true", "!="),
		comparison(expr.Less, "Whether a is below b. Strings are ordered by their bytes.", "'10' < '9'", "true"),
		comparison(expr.LessEqual, "Whether a is at most b.", "1 <= 1.0", "true"),
		comparison(expr.Greater, "Whether a is above b. NaN is above every other number.", "'0.5' > 0", "true"),
		comparison(expr.GreaterEqual, "Whether a is at least b.", "1 >= 2", "false"),
		{Name: expr.NullSafe, Aliases: []string{"is_not_distinct_from"}, Usage: "a <=> b", Bind: bindNullSafe,
			Doc: "Whether a equals b or both are NULL. Never NULL.", Examples: udf.Examples("NULL <=> NULL", "true", "1 <=> NULL", "false")},
		{Name: "between", Usage: "a BETWEEN low AND high", Bind: bindBetween,
			Doc: "The same as a >= low AND a <= high.", Examples: udf.Examples("2 BETWEEN 1 AND 3", "true")},
		{Name: expr.In, Usage: "a IN (b, ...)", Bind: bindIn,
			Doc: "Whether a equals any item; NULL if it equals none but one is NULL.", Examples: udf.Examples("1 IN (1, 2)", "true", "3 IN (1, NULL)", "NULL")},
	}
}

func comparableOperands(c *udf.Call) (err error) {
	if err := c.Arity(2, 2); err != nil {
		return err
	}
	a, b, err := alike(c, c.Args[0], c.Args[1])
	if err == nil {
		c.Args[0], c.Args[1], c.Total = a, b, !a.Type.IsNested()
	}
	return err
}

func bindComparison(c *udf.Call) error {
	if err := comparableOperands(c); err != nil {
		return err
	}
	outcomes := OutcomesOf(c.Name)
	if t := c.Args[0].Type; t.IsNested() && outcomes != outcomes.Mirrored() {
		return c.Errorf("values of %s have no order", t)
	}
	var comparer comparer
	return udf.Test(c, func(args []*vector.Vector, _ int, out *udf.Verdict) error {
		comparer.compare(args[0], args[1], outcomes, out)
		out.AddNulls(args...)
		return nil
	})
}

func bindNullSafe(c *udf.Call) error {
	if err := comparableOperands(c); err != nil {
		return err
	}
	var comparer comparer
	var aNulls, bNulls vector.Bitmap
	return udf.Test(c, func(args []*vector.Vector, _ int, out *udf.Verdict) error {
		comparer.compare(args[0], args[1], Same, out)
		aNulls, bNulls = aNulls[:0], bNulls[:0]
		udf.AddNulls(&aNulls, args[0])
		udf.AddNulls(&bNulls, args[1])
		out.True.AndNot(aNulls)
		out.True.AndNot(bNulls)
		aNulls.And(bNulls)
		out.True.Or(aNulls)
		return nil
	})
}

func bindBetween(c *udf.Call) error {
	if err := c.Arity(3, 3); err != nil {
		return err
	}
	// Beside a DATE and a TIMESTAMP, text is a TIMESTAMP in both comparisons.
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Type.Kind == types.KindTimestamp }) {
		for i, arg := range c.Args {
			if arg.Type.IsText() {
				c.Cast(i, types.Timestamp)
			}
		}
	}
	// Text is compared in one way with both bounds: as a number or a time, if either is one.
	for _, bounds := range [...][2]int{{1, 2}, {2, 1}} {
		value, bound, other := c.Args[0].Type, c.Args[bounds[0]].Type, c.Args[bounds[1]].Type
		if t := types.CommonForComparison(value, other); value.IsText() && bound.IsText() && t != nil && !t.IsText() {
			c.Cast(bounds[0], t)
		}
	}
	low, err := c.Registry.Resolve(expr.GreaterEqual, c.Args[0], c.Args[1])
	if err != nil {
		return err
	}
	high, err := c.Registry.Resolve(expr.LessEqual, c.Args[0], c.Args[2])
	if err != nil {
		return err
	}
	both, err := c.Registry.Resolve(expr.And, low, high)
	if err == nil {
		expand(c, both)
	}
	return err
}

// A comparer compares two vectors of one type. It belongs to one kernel.
type comparer struct {
	ints    [2]udf.Narrower
	floats  [2]udf.Column[float64]
	wides   [2]udf.Column[types.Int128]
	scratch udf.Flattener
}

// compare sets out.True, to anything for a row where a or b is NULL. out.Nulls is empty.
func (m *comparer) compare(a, b *vector.Vector, outcomes Outcomes, out *udf.Verdict) {
	if a.Enc == vector.Constant {
		a, b, outcomes = b, a, outcomes.Mirrored()
	}
	// Each kernel then needs only some of the outcomes: Below, Same, and the two together.
	negate := outcomes&Above != 0
	if negate {
		outcomes = outcomes.Negated()
	}
	switch t := a.Type; {
	case t.Layout() == types.LayoutFloat:
		m.compareFloats(a, b, outcomes, out.True)
	case t.Layout() == types.LayoutBytes:
		m.compareBytes(a, b, outcomes, out.True)
	case t.IsNested():
		udf.Mark(out.True, a.N, func(i int) bool {
			left, leftRow := a.At(i)
			right, rightRow := b.At(i)
			return distinct.Equal(left, leftRow, right, rightRow)
		})
	case (t.Layout() == types.LayoutInt || t.Kind == types.KindDecimal) && m.compareInts(a, b, outcomes, out):
	default:
		m.compareWides(a, b, outcomes, out.True)
	}
	if negate {
		out.Negate(a.N)
	}
}

// compareInts reports whether the values fit int64s, and so were compared.
func (m *comparer) compareInts(a, b *vector.Vector, outcomes Outcomes, out *udf.Verdict) bool {
	x, fits := m.ints[0].Load(a)
	if !fits {
		return false
	}
	if b.Enc == vector.Constant {
		limit, fits := b.Base.Wide(0).Narrow()
		switch outcomes {
		case Same:
			kernel.IntsInRange(out.True, x, limit, limit)
		case Below:
			kernel.IntsInRange(out.True, x, limit, math.MaxInt64)
			out.Negate(a.N)
		default:
			kernel.IntsInRange(out.True, x, math.MinInt64, limit)
		}
		return fits
	}
	y, fits := m.ints[1].Load(b)
	switch {
	case !fits:
	case outcomes == Same:
		kernel.EqualInts(out.True, x, y)
	case outcomes == Below:
		kernel.GreaterInts(out.True, y, x)
	default:
		kernel.GreaterInts(out.True, x, y)
		out.Negate(a.N)
	}
	return fits
}

func (m *comparer) compareWides(a, b *vector.Vector, outcomes Outcomes, out vector.Bitmap) {
	x := m.wides[0].Flat(a)
	y, mask := m.wides[1].Load(b)
	below, same := kernel.Bit(outcomes&Below != 0), kernel.Bit(outcomes&Same != 0)
	for w := range out {
		var word uint64
		for i := w << 6; i < min(len(x), w<<6+64); i++ {
			left, right := x[i], y[i&mask]
			lo, borrow := bits.Sub64(left.Lo, right.Lo, 0)
			hi, borrow := bits.Sub64(uint64(left.Hi)^1<<63, uint64(right.Hi)^1<<63, borrow)
			word |= (borrow&below | kernel.Bit(lo|hi == 0)&same) << (i & 63)
		}
		out[w] = word
	}
}

func (m *comparer) compareFloats(a, b *vector.Vector, outcomes Outcomes, out vector.Bitmap) {
	x := m.floats[0].Flat(a)
	y, mask := m.floats[1].Load(b)
	if mask != 0 || math.IsNaN(y[0]) || math.IsInf(y[0], 0) {
		udf.Mark(out, a.N, func(i int) bool { return outcomes.Has(types.CompareFloats(x[i], y[i&mask])) })
		return
	}
	low, high := y[0], y[0]
	if outcomes&Below != 0 {
		low = math.Inf(-1)
	}
	if outcomes&Same == 0 {
		high = math.Nextafter(high, low)
	}
	kernel.FloatsInRange(out, x, low, high)
}

func (m *comparer) compareBytes(a, b *vector.Vector, outcomes Outcomes, out vector.Bitmap) {
	if b.Enc != vector.Constant {
		flat := m.scratch.Flatten([]*vector.Vector{a, b})
		a, b = flat[0], flat[1]
		udf.Mark(out, a.N, func(i int) bool { return outcomes.Has(bytes.Compare(a.Bytes(i), b.Bytes(i))) })
		return
	}
	a, constant := m.scratch.Flatten([]*vector.Vector{a})[0], b.Base.Bytes(0)
	if outcomes != Same {
		udf.Mark(out, a.N, func(i int) bool { return outcomes.Has(bytes.Compare(a.Bytes(i), constant)) })
		return
	}
	clear(out)
	markEqual(a, constant, out)
}

// markEqual adds to found the rows of the flat v that equal text. It sifts them by their length and their
// last 8 bytes without a branch, which settles it for short text.
func markEqual(v *vector.Vector, text []byte, found vector.Bitmap) {
	var last [8]byte
	tail := min(len(text), len(last))
	copy(last[len(last)-tail:], text[len(text)-tail:])
	want, mask := binary.LittleEndian.Uint64(last[:]), ^uint64(0)<<(64-8*tail)
	for w := range found {
		var word, unsure uint64
		for i, span := range v.Spans[w<<6 : min(v.N, w<<6+64)] {
			if end := int(span.Off) + int(span.Len); end >= len(last) {
				differs := binary.LittleEndian.Uint64(v.Data[end-len(last):end])&mask ^ want | uint64(int(span.Len)^len(text))
				word |= kernel.Bit(differs == 0) << (i & 63)
			} else {
				unsure |= 1 << (i & 63)
			}
		}
		if len(text) > len(last) {
			word, unsure = 0, word|unsure
		}
		for ; unsure != 0; unsure &= unsure - 1 {
			i := bits.TrailingZeros64(unsure)
			word |= kernel.Bit(bytes.Equal(v.Bytes(w<<6+i), text)) << i
		}
		found[w] |= word
	}
}
