// Package numeric holds the mathematical functions.
package numeric

import (
	"math"
	"math/rand/v2"
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/internal/javanumber"
	"hq/ops/udf/internal/strictmath"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/kernel"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func { return slices.Concat(realFuncs(), roundingFuncs(), integerFuncs()) }

// A gap is the values, with both ends, for which a function is NULL.
type gap struct{ low, high float64 }

// ofDouble returns a function from DOUBLE to DOUBLE.
func ofDouble(name, doc string, loop func(dst, xs []float64), undefined []gap, examples ...string) *udf.Func {
	bind := func(c *udf.Call) error {
		var column udf.Column[float64]
		var outside vector.Bitmap
		var tamed []float64
		var rows []uint32
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			xs := column.Flat(args[0])[:n]
			out.Resize(n)
			udf.AddNulls(&out.Nulls, args...)
			if out.Nulls.Any() { // the slot of a NULL may hold a value that is slow to reduce
				tamed = append(tamed[:0], xs...)
				xs, rows = tamed, out.Nulls.Rows(rows[:0])
				for _, row := range rows {
					xs[row] = 0.5
				}
			}
			for _, g := range undefined {
				outside.Clear(n)
				if kernel.FloatsInRange(outside, xs, g.low, g.high); outside.Any() {
					out.Nulls.Or(outside)
				}
			}
			loop(out.Floats, xs)
			return nil
		}
		return c.Signature(types.Double, types.Double)
	}
	return &udf.Func{Name: name, Usage: name + "(x)", Doc: doc, Examples: udf.Examples(examples...), Bind: bind}
}

// each returns the loop of a function of one value.
func each(f func(float64) float64) func(dst, xs []float64) {
	return func(dst, xs []float64) {
		for i, x := range xs {
			dst[i] = f(x)
		}
	}
}

func binaryLogs(dst, xs []float64) {
	strictmath.Logs(dst, xs)
	for i := range dst {
		dst[i] /= math.Ln2
	}
}

func constant(name, doc string, x float64, spelled string) *udf.Func {
	return &udf.Func{Name: name, Usage: name + "()", Doc: doc, Examples: udf.Examples(name+"()", spelled),
		Bind: func(c *udf.Call) error {
			c.Instead = expr.Constant(types.Double, types.Value{Float: x})
			return c.Arity(0, 0)
		}}
}

func realFuncs() []*udf.Func {
	negative := []gap{{math.Inf(-1), -math.SmallestNonzeroFloat64}}
	notPositive := []gap{{math.Inf(-1), 0}}
	beyondOne := []gap{{math.Inf(-1), math.Nextafter(-1, -2)}, {math.Nextafter(1, 2), math.Inf(1)}}
	return []*udf.Func{
		constant("pi", "The number π.", math.Pi, "3.141592653589793"),
		constant("e", "The base of natural logarithms.", math.E, "2.718281828459045"),
		ofDouble("sqrt", "Square root; NULL below zero.", each(math.Sqrt), negative, "sqrt(16)", "4.0", "sqrt(-1)", "NULL"),
		ofDouble("cbrt", "Cube root.", each(strictmath.Cbrt), nil, "cbrt(-8)", "-2.0"),
		ofDouble("exp", "e to the power of x.", strictmath.Exps, nil, "exp(1)", "2.7182818284590455"),
		ofDouble("ln", "Natural logarithm; NULL unless x is positive.", strictmath.Logs, notPositive, "ln(1)", "0.0", "ln(0)", "NULL"),
		ofDouble("log10", "Decimal logarithm; NULL unless x is positive.", each(strictmath.Log10), notPositive, "log10(1000)", "3.0"),
		ofDouble("log2", "Binary logarithm; NULL unless x is positive.", binaryLogs, notPositive, "log2(8)", "3.0"),
		ofDouble("sin", "Sine of x radians.", each(strictmath.Sin), nil, "sin(1)", "0.8414709848078965"),
		ofDouble("cos", "Cosine of x radians.", each(strictmath.Cos), nil, "cos(0)", "1.0"),
		ofDouble("tan", "Tangent of x radians.", each(strictmath.Tan), nil, "tan(1)", "1.5574077246549023"),
		ofDouble("asin", "Arcsine; NULL outside -1 to 1.", each(strictmath.Asin), beyondOne, "asin(1)", "1.5707963267948966"),
		ofDouble("acos", "Arccosine; NULL outside -1 to 1.", each(strictmath.Acos), beyondOne, "acos(1)", "0.0"),
		ofDouble("atan", "Arctangent.", strictmath.Atans, nil, "atan(1)", "0.7853981633974483"),
		ofDouble("sinh", "Hyperbolic sine.", strictmath.Sinhs, nil, "sinh(1)", "1.1752011936438014"),
		ofDouble("cosh", "Hyperbolic cosine.", strictmath.Coshs, nil, "cosh(0)", "1.0"),
		ofDouble("tanh", "Hyperbolic tangent.", strictmath.Tanhs, nil, "tanh(1)", "0.7615941559557649"),
		ofDouble("degrees", "x radians in degrees.", each(func(x float64) float64 { return x * (180 / math.Pi) }), nil, "degrees(pi())", "180.0"),
		ofDouble("radians", "x degrees in radians.", each(func(x float64) float64 { return x * (math.Pi / 180) }), nil, "radians(180)", "3.141592653589793"),
		{Name: "log", Usage: "log([base,] x)", Doc: "Logarithm, natural by default. NULL unless x is positive and base is above 1.",
			Examples: udf.Examples("log(2, 1024)", "10.0"), Bind: bindLog},
		{Name: "power", Aliases: []string{"pow"}, Usage: "power(x, y)", Doc: "x to the power of y.", Examples: udf.Examples("pow(2, 10)", "1024.0"),
			Bind: udf.BindBinaryLoop(types.Double, types.Double, types.Double, strictmath.Powers)},
		{Name: "abs", Usage: "abs(x)", Doc: "Magnitude.", Examples: udf.Examples("abs(-2.5)", "2.5"), Bind: bindAbs},
		{Name: "sign", Usage: "sign(x)", Doc: "-1, 0 or 1: an INT for a DECIMAL, otherwise a DOUBLE.",
			Examples: udf.Examples("sign(-5)", "-1.0", "sign(0.01)", "1"), Bind: bindSign},
		{Name: "rand", Usage: "rand([seed])", Volatile: true, Bind: bindRand, Examples: udf.Examples("rand(1)", "0.7308781907032909"),
			Doc: "A random number from 0 up to 1. With a seed, each worker draws the sequence of java.util.Random."},
		{Name: "width_bucket", Usage: "width_bucket(x, from, to, n)", Bind: bindWidthBucket,
			Doc:      "Which of n equal buckets between from and to holds x, counted from 1; 0 before them, n+1 after.",
			Examples: udf.Examples("width_bucket(5.35, 0.024, 10.06, 5)", "3")},
	}
}

func bindLog(c *udf.Call) error {
	if len(c.Args) == 1 {
		return c.Become("ln", c.Args...)
	}
	return udf.BindBinary(types.Double, types.Double, types.Double, func(base, x float64) (float64, bool) {
		return strictmath.Log(x) / strictmath.Log(base), !(base <= 1 || x <= 0)
	})(c)
}

func bindAbs(c *udf.Call) error {
	if err := c.Arity(1, 1); err != nil {
		return err
	}
	c.Total = true
	switch t := c.Args[0].Type; {
	case t.Kind == types.KindDecimal:
		return udf.BindUnary(t, t, func(a types.Int128) (types.Int128, bool) { return a.Abs(), true })(c)
	case t.IsInteger():
		t = types.Common(t, types.Int)
		return udf.BindUnary(t, t, func(x int64) (int64, bool) { return types.Wrap(t.Kind, max(x, -x)), true })(c)
	}
	return udf.BindUnary(types.Double, types.Double, func(x float64) (float64, bool) { return math.Abs(x), true })(c)
}

func bindSign(c *udf.Call) error {
	if len(c.Args) == 1 && c.Args[0].Type.Kind == types.KindDecimal {
		return udf.BindUnary(types.Int, nil, func(a types.Int128) (int64, bool) { return int64(a.Sign()), true })(c)
	}
	return udf.BindUnary(types.Double, types.Double, func(x float64) (float64, bool) {
		return float64(2*udf.Truth(x > 0) - udf.Truth(x != 0)), true // NaN gives -1, as in UDFSign
	})(c)
}

func bindRand(c *udf.Call) error {
	if err := c.Optional(types.Double, 0, types.BigInt); err != nil {
		return err
	}
	generator, seeded := javanumber.NewRandom(rand.Int64()), len(c.Args) == 0
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		if !seeded && n > 0 { // only the first row's seed counts
			generator, seeded = javanumber.NewRandom(args[0].Value(0).Int), true
		}
		out.Resize(n)
		for i := range out.Floats {
			out.Floats[i] = generator.Double()
		}
		return nil
	}
	return nil
}
