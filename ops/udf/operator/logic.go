package operator

import (
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// AND, OR, CASE and COALESCE have no kernel: the evaluator runs each argument only on the rows that
// reach it. Their Bind drops the arguments that constants decide, and so also folds them.

func logicFuncs() []*udf.Func {
	truthTest := func(name, spelling, doc, result string, want, negate bool) *udf.Func {
		return &udf.Func{Name: name, Usage: "a " + spelling, Doc: doc, Examples: udf.Examples("NULL "+spelling, result),
			Bind: func(c *udf.Call) error { return bindTruthTest(c, want, negate) }}
	}
	return []*udf.Func{
		{Name: expr.And, Usage: "a AND b", Doc: "False if either is false, otherwise NULL if either is NULL, otherwise true.",
			Examples: udf.Examples("false AND NULL", "false"), Bind: func(c *udf.Call) error { return bindConnective(c, false) }},
		{Name: expr.Or, Usage: "a OR b", Doc: "True if either is true, otherwise NULL if either is NULL, otherwise false.",
			Examples: udf.Examples("false OR NULL", "NULL"), Bind: func(c *udf.Call) error { return bindConnective(c, true) }},
		{Name: expr.Not, Aliases: []string{"!"}, Usage: "NOT a", Doc: "The opposite of a; NULL stays NULL.",
			Examples: udf.Examples("NOT true", "false"), Bind: bindNot},
		{Name: expr.IsNull, Usage: "a IS NULL", Doc: "Whether a is NULL.", Examples: udf.Examples("'' IS NULL", "false"), Bind: bindNullTest},
		{Name: expr.IsNotNull, Usage: "a IS NOT NULL", Doc: "Whether a is not NULL.", Examples: udf.Examples("isnotnull(0)", "true"), Bind: bindNullTest},
		truthTest("istrue", "IS TRUE", "Whether a is true. Never NULL.", "false", true, false),
		truthTest("isnottrue", "IS NOT TRUE", "Whether a is false or NULL.", "true", true, true),
		truthTest("isfalse", "IS FALSE", "Whether a is false. Never NULL.", "false", false, false),
		truthTest("isnotfalse", "IS NOT FALSE", "Whether a is true or NULL.", "true", false, true),
	}
}

// booleanOperands casts every argument to BOOLEAN, which Hive does for any primitive.
func booleanOperands(c *udf.Call, least, most int) error {
	if err := c.Arity(least, most); err != nil {
		return err
	}
	for i := range c.Args {
		if err := c.Coerce(i, types.Boolean); err != nil {
			return err
		}
	}
	c.Returns(types.Boolean)
	c.Total = true
	return nil
}

// bindConnective binds AND or OR, which one argument of the decisive value settles.
func bindConnective(c *udf.Call, decisive bool) error {
	if err := booleanOperands(c, 1, udf.Many); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Args, expr.Bool(decisive).Same) {
		c.Instead = expr.Bool(decisive)
		return nil
	}
	c.Args = slices.DeleteFunc(c.Args, expr.Bool(!decisive).Same)
	switch {
	case len(c.Args) == 0:
		c.Instead = expr.Bool(!decisive)
	case len(c.Args) == 1 || !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return !isNull(arg) }):
		c.Instead = c.Args[0]
	}
	return nil
}

func bindNot(c *udf.Call) error {
	if err := booleanOperands(c, 1, 1); err != nil {
		return err
	}
	return udf.Unary(c, func(x int64) (int64, bool) { return x ^ 1, true })
}

func bindNullTest(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	c.Total = true
	return udf.Test(c, func(args []*vector.Vector, n int, out *udf.Verdict) error {
		clear(out.True)
		udf.AddNulls(&out.True, args[0])
		if c.Name == expr.IsNotNull {
			out.Negate(n)
		}
		return nil
	})
}

func bindTruthTest(c *udf.Call, want, negate bool) error {
	if err := booleanOperands(c, 1, 1); err != nil {
		return err
	}
	var column udf.Column[int64]
	return udf.Test(c, func(args []*vector.Vector, n int, out *udf.Verdict) error {
		if out.Read(args[0], &column); !want {
			out.Negate(n)
		}
		if out.Nulls = out.Nulls[:0]; negate {
			out.Negate(n)
		}
		return nil
	})
}

func choiceFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: expr.Case, Usage: "CASE [x] WHEN a THEN b ... [ELSE c] END", Bind: bindCase,
			Doc:      "The result of the first condition that is true, or else c, or else NULL. Only that result is evaluated.",
			Examples: udf.Examples("CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END", "b")},
		{Name: "if", Usage: "if(condition, a, b)", Doc: "a if the condition is true, otherwise b.", Examples: udf.Examples("if(NULL, 1, 2)", "2"),
			Bind: func(c *udf.Call) error {
				if err := c.Signature(nil, types.Boolean, nil, nil); err != nil {
					return err
				}
				if err := unifyResults(c, 1, 2); err != nil {
					return err
				}
				return c.Become(expr.Case, c.Args...)
			}},
		{Name: expr.Coalesce, Aliases: []string{"nvl"}, Usage: "coalesce(a, ...)", Bind: bindCoalesce,
			Doc: "The first argument that is not NULL.", Examples: udf.Examples("coalesce(NULL, 1, 2.5D)", "1.0", "nvl(NULL, 3)", "3")},
		{Name: "nullif", Usage: "nullif(a, b)", Bind: bindNullIf, Doc: "NULL if a equals b, otherwise a.",
			Examples: udf.Examples("nullif(1, 1)", "NULL", "nullif(1, 2)", "1")},
		{Name: "greatest", Usage: "greatest(a, b, ...)", Doc: "The greatest argument, or NULL if any is NULL.",
			Examples: udf.Examples("greatest(1, 5, 3)", "5"), Bind: func(c *udf.Call) error { return bindExtreme(c, 1) }},
		{Name: "least", Usage: "least(a, b, ...)", Doc: "The least argument, or NULL if any is NULL.",
			Examples: udf.Examples("least(1, NULL)", "NULL"), Bind: func(c *udf.Call) error { return bindExtreme(c, -1) }},
	}
}

func bindCase(c *udf.Call) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	if len(c.Args)%2 == 0 {
		c.Args = append(c.Args, null(types.Void))
	}
	last := len(c.Args) - 1
	var results []int
	for i := 0; i < last; i += 2 {
		if err := c.Convert(i, types.Boolean); err != nil {
			return err
		}
		results = append(results, i+1)
	}
	if err := unifyResults(c, append(results, last)...); err != nil {
		return err
	}
	otherwise, kept := c.Args[last], []*expr.Expr(nil)
	for pair := range slices.Chunk(c.Args[:last], 2) {
		if !isConstant(pair[0]) {
			kept = append(kept, pair...)
		} else if pair[0].Same(expr.Bool(true)) {
			otherwise = pair[1]
			break
		}
	}
	if c.Args = append(kept, otherwise); len(kept) == 0 {
		c.Instead = otherwise
	}
	return nil
}

// unifyResults gives the arguments at the positions, or all, the type of the call. Beside a decimal, a
// constant INT has only its own digits, as Hive's optimizer has it.
func unifyResults(c *udf.Call, positions ...int) error {
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Type.Kind == types.KindDecimal }) {
		for i, arg := range c.Args {
			if isConstant(arg) && arg.Type.Kind == types.KindInt {
				c.Cast(i, digitsOf(arg))
			}
		}
	}
	t, err := c.Unify(positions...)
	c.Returns(t)
	c.Total = true
	return err
}

func bindCoalesce(c *udf.Call) error {
	if err := c.Arity(1, udf.Many); err != nil {
		return err
	}
	if err := unifyResults(c); err != nil {
		return err
	}
	c.Args = slices.DeleteFunc(c.Args, isNull)
	if settled := slices.IndexFunc(c.Args, isConstant); settled >= 0 {
		c.Args = c.Args[:settled+1]
	}
	if len(c.Args) <= 1 {
		c.Instead = append(c.Args, null(c.Type))[0]
	}
	return nil
}

func bindNullIf(c *udf.Call) error {
	if err := c.Arity(2, 2); err != nil {
		return err
	}
	equal, err := c.Registry.Resolve(expr.Equal, c.Args...)
	if err != nil {
		return err
	}
	choice, err := c.Registry.Resolve(expr.Case, equal, null(c.Args[0].Type), c.Args[0])
	if err == nil {
		expand(c, choice)
	}
	return err
}

// bindExtreme binds greatest or least: a later argument wins if it compares to the best so far as sign.
func bindExtreme(c *udf.Call, sign int) error {
	if err := c.Arity(2, udf.Many); err != nil {
		return err
	}
	t, err := c.UnifyBy(types.CommonForComparison)
	if err != nil {
		return err
	}
	if t.IsNested() {
		return c.Mismatch(0, "primitive")
	}
	c.Returns(t)
	if t.Layout() == types.LayoutInt {
		return bindExtremeInt(c, sign)
	}
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		best := args[0]
		for _, arg := range args[1:] {
			if vector.Compare(arg, i, best, i) == sign {
				best = arg
			}
		}
		out.AppendRow(best, i)
		return nil
	})
}

func bindExtremeInt(c *udf.Call, sign int) error {
	columns := make([]udf.Column[int64], len(c.Args))
	flip := int64(sign) >> 1 // complementing both sides reverses their order
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		copy(out.Ints, columns[0].Flat(args[0]))
		for k := 1; k < len(args); k++ {
			for i, x := range columns[k].Flat(args[k]) {
				out.Ints[i] = max(out.Ints[i]^flip, x^flip) ^ flip
			}
		}
		return nil
	}
	return nil
}
