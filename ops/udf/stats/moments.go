package stats

import (
	"cmp"
	"math"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// The formulas here are those of Hive's evaluators, operation for operation. A conversion to float64
// keeps the compiler from fusing a product with a sum, which would round otherwise on some CPUs.

// A spread is the count, the sum and the sum of squared deviations of some numbers.
type spread struct{ n, sum, squares float64 }

func (s *spread) fields(all []*float64) []*float64 { return append(all, &s.n, &s.sum, &s.squares) }

func (s *spread) add(x float64) {
	s.n, s.sum = s.n+1, s.sum+x
	if s.n > 1 {
		t := float64(s.n*x) - s.sum
		s.squares += t * t / (s.n * (s.n - 1))
	}
}

func (s *spread) merge(other *spread) {
	if s.n > 0 && other.n > 0 {
		t := float64(other.n/s.n*s.sum) - other.sum
		s.squares += other.squares + float64(s.n/other.n/(s.n+other.n)*t*t)
	} else {
		s.squares += other.squares
	}
	s.n, s.sum = s.n+other.n, s.sum+other.sum
}

// bindSpread binds a function of the variance, for which so many degrees of freedom are lost.
func bindSpread(lost float64, finish func(float64) float64) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 1); err != nil {
			return err
		}
		if c.Args[0].Type.IsText() {
			c.Cast(0, types.Double)
		}
		if err := asDouble(c, 0); err != nil {
			return err
		}
		c.Returns(types.Double)
		c.OrderMatters = udf.OrderRounds
		return summarize(c, newSpreadUpdate, func(s *spread) (float64, bool) { return finish(s.squares / (s.n - lost)), s.n > lost })
	}
}

func newSpreadUpdate() func([]spread, []uint32, []*vector.Vector) {
	scratch := vector.New(types.Double)
	return func(states []spread, groups []uint32, args []*vector.Vector) {
		v := args[0].Flatten(scratch)
		for i, group := range groups {
			if !v.Nulls.Has(i) {
				states[group].add(v.Floats[i])
			}
		}
	}
}

// pairs is the count, the means and the sums of products of deviations of some pairs.
type pairs struct{ n, x, y, xx, yy, xy float64 }

func (p *pairs) fields(all []*float64) []*float64 {
	return append(all, &p.n, &p.x, &p.y, &p.xx, &p.yy, &p.xy)
}

func (p *pairs) add(y, x float64) {
	dx, dy := x-p.x, y-p.y
	p.n++
	p.x, p.y = p.x+dx/p.n, p.y+dy/p.n
	if p.n > 1 {
		p.xy += float64(dx * (y - p.y))
		p.xx += float64(dx * (x - p.x))
		p.yy += float64(dy * (y - p.y))
	}
}

func (p *pairs) merge(other *pairs) {
	if p.n == 0 {
		*p = *other
	} else if other.n > 0 {
		dx, dy, n := p.x-other.x, p.y-other.y, p.n+other.n
		p.xx += other.xx + dx*dx*p.n*other.n/n
		p.yy += other.yy + dy*dy*p.n*other.n/n
		p.xy += other.xy + float64(dx*dy*(p.n*other.n/n))
		p.x = (float64(p.x*p.n) + float64(other.x*other.n)) / n
		p.y = (float64(p.y*p.n) + float64(other.y*other.n)) / n
		p.n = n
	}
}

func (p *pairs) correlation() (float64, bool) {
	return p.xy / math.Sqrt(p.yy) / math.Sqrt(p.xx), p.xx != 0 && p.yy != 0
}

func (p *pairs) slope() (float64, bool) { return p.xy / p.xx, p.xx != 0 }

func (p *pairs) intercept() (float64, bool) { return p.y - float64(p.xy/p.xx*p.x), p.xx != 0 }

func (p *pairs) determination() (float64, bool) {
	if p.yy == 0 {
		return 1, p.xx != 0
	}
	return p.xy * p.xy / p.xx / p.yy, p.xx != 0
}

// bindPairs binds a function of y and x or, as GenericUDAFCovariance has it, of x and y.
func bindPairs(xFirst bool, result func(*pairs) (float64, bool)) func(*udf.Call) error {
	newUpdate := func() func([]pairs, []uint32, []*vector.Vector) {
		var flattener udf.Flattener
		return func(states []pairs, groups []uint32, args []*vector.Vector) {
			args = flattener.Flatten(args)
			y, x := args[udf.Truth(xFirst)], args[udf.Truth(!xFirst)]
			for i, group := range groups {
				if !y.Nulls.Has(i) && !x.Nulls.Has(i) {
					states[group].add(y.Floats[i], x.Floats[i])
				}
			}
		}
	}
	return func(c *udf.Call) error {
		if err := c.Arity(2, 2); err != nil {
			return err
		}
		if err := cmp.Or(asDouble(c, 0), asDouble(c, 1)); err != nil {
			return err
		}
		c.Returns(types.Double)
		c.OrderMatters = udf.OrderRounds
		return summarize(c, newUpdate, func(p *pairs) (float64, bool) {
			x, ok := result(p)
			return x, ok && p.n > 0
		})
	}
}

// bindOverPairs binds another aggregate of one argument, over the rows where the other is not NULL.
func bindOverPairs(name string, argument int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := cmp.Or(c.Arity(2, 2), c.Require("numeric", isNumber)); err != nil {
			return err
		}
		x := c.Args[argument]
		paired := expr.Call(expr.IsNotNull, types.Boolean, c.Args[1-argument])
		return c.Become(name, expr.Call(expr.Case, x.Type, paired, x, expr.Constant(x.Type, types.Null)))
	}
}
