package eval

import (
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// An arm is one result of CASE or COALESCE.
type arm struct {
	condition *branch // nil for the last arm, and in COALESCE
	result    *branch

	// For the current rows: which of them it gives, from which rows of what.
	to, from []uint32
	values   *vector.Vector
}

// A chooser computes CASE or COALESCE.
type chooser struct {
	node *node
	arms []*arm
	used []*arm

	open, taken, nulls vector.Bitmap
	constants          *vector.Vector // a row for each arm, if all results are constants
	constantsID        uint64
	picks              []uint32
	sources            []*vector.Vector
	narrower           udf.Narrower
	floats             udf.Column[float64]
	wides              udf.Column[types.Int128]
}

func (s *scope) choice(t *term) *node {
	c := &chooser{node: s.newNode(t.expr.Type)}
	var results []*term
	for i := 0; i < len(t.args); i++ {
		a := &arm{}
		if t.expr.Name == expr.Case && i+1 < len(t.args) {
			a.condition = s.branch(t.args[i], i == 0)
			i++
		}
		a.result = s.branch(t.args[i], i == 0)
		c.arms, results = append(c.arms, a), append(results, t.args[i])
	}
	if !slices.ContainsFunc(results, func(result *term) bool { return !isConstant(result.expr) }) {
		c.constants, c.constantsID = vector.New(t.expr.Type), vector.NewBaseID()
		for _, result := range results {
			c.constants.AppendValue(result.expr.Value)
		}
	}
	c.node.compute = c.compute
	return c.node
}

func (c *chooser) compute() (*vector.Vector, error) {
	n, out := c.node.scope.n, c.node.fresh()
	if c.constants != nil {
		out.SetDictionary(c.constants, c.constantsID, n)
	}
	c.open.Fill(n)
	c.used = c.used[:0]
	for i := 0; i < len(c.arms) && c.open.Any(); i++ {
		a := c.arms[i]
		if err := c.run(a, i == len(c.arms)-1); err != nil {
			return nil, err
		}
		switch {
		case c.constants != nil:
			for _, row := range a.to {
				out.Codes[row] = uint32(i)
			}
		case len(a.to) == n:
			return a.values, nil
		case len(a.to) > 0:
			c.used = append(c.used, a)
		}
	}
	if c.constants == nil {
		c.merge(out, n)
	}
	return out, nil
}

// run computes the rows that a gives, and closes them.
func (c *chooser) run(a *arm, last bool) (err error) {
	c.taken, a.to = append(c.taken[:0], c.open...), a.to[:0]
	if a.condition != nil {
		verdict, err := a.condition.test(c.open)
		if err != nil {
			return err
		}
		if c.taken.And(verdict.True); !c.taken.Any() {
			return nil
		}
	}
	a.result.enter(c.taken)
	if a.values, err = a.result.root.values(); err != nil {
		return err
	}
	inner := a.result.inner
	c.nulls = c.nulls[:0]
	if a.condition == nil && !last {
		udf.AddNulls(&c.nulls, a.values)
	}
	if inner == nil {
		c.taken.AndNot(c.nulls)
		a.to = c.taken.Rows(a.to)
		a.from = append(a.from[:0], a.to...)
	} else {
		a.from = a.from[:0]
		for i, row := range inner.rows {
			if c.nulls.Has(i) {
				c.taken.Remove(int(row))
			} else {
				a.to, a.from = append(a.to, row), append(a.from, uint32(i))
			}
		}
	}
	c.open.AndNot(c.taken)
	return nil
}

// merge fills out from the arms that gave rows.
func (c *chooser) merge(out *vector.Vector, n int) {
	switch t := out.Type; {
	case t.IsNested():
		c.mergeNested(out, n)
		return
	case (t.Layout() == types.LayoutInt || t.Kind == types.KindDecimal) && c.mergeInts(out, n):
	default:
		out.Resize(n)
		for _, a := range c.used {
			c.mergeArm(out, a)
		}
	}
	for _, a := range c.used {
		c.nulls = c.nulls[:0]
		if udf.AddNulls(&c.nulls, a.values); c.nulls.Any() {
			for i, row := range a.from {
				if c.nulls.Has(int(row)) {
					out.Nulls.Add(int(a.to[i]))
				}
			}
		}
	}
}

// mergeInts reports whether the values fit int64s, and so were merged.
func (c *chooser) mergeInts(out *vector.Vector, n int) bool {
	out.ResizeNarrow(n)
	for _, a := range c.used {
		values, fits := c.narrower.Load(a.values)
		if !fits {
			return false
		}
		move(out.Ints, values, a)
	}
	return true
}

func (c *chooser) mergeArm(out *vector.Vector, a *arm) {
	switch out.Type.Layout() {
	case types.LayoutFloat:
		move(out.Floats, c.floats.Flat(a.values), a)
	case types.LayoutWide:
		move(out.Wides, c.wides.Flat(a.values), a)
	default:
		for i, row := range a.to {
			if a.values.Enc == vector.Constant && i > 0 {
				out.Spans[row] = out.Spans[a.to[0]]
				continue
			}
			src, at := a.values.At(int(a.from[i]))
			out.SetBytes(int(row), src.Bytes(at))
		}
	}
}

func move[T any](dst, src []T, a *arm) {
	for i, row := range a.to {
		dst[row] = src[a.from[i]]
	}
}

func (c *chooser) mergeNested(out *vector.Vector, n int) {
	c.sources, c.picks = vector.Resized(c.sources, n), vector.Resized(c.picks, n)
	for _, a := range c.used {
		for i, row := range a.to {
			c.sources[row], c.picks[row] = a.values, a.from[i]
		}
	}
	for row, src := range c.sources {
		out.AppendRow(src, int(c.picks[row]))
	}
}
