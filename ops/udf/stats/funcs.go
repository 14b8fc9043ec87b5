// Package stats holds the aggregates beyond the everyday ones: moments, collections, percentiles,
// histograms, n-grams and the ranks of a hypothetical row.
package stats

import (
	"math"

	"hq/ops/udf"
	"hq/vector/types"
)

// Funcs returns the family. Its examples are of one row.
func Funcs() []*udf.Func {
	funcs := []*udf.Func{
		{Name: "collect_list", Usage: "collect_list(x)", Doc: "An array of the values that are not NULL, in the order of the rows.",
			Examples: udf.Examples("collect_list('a')", `["a"]`), Bind: bindCollect(newCollector)},
		{Name: "collect_set", Usage: "collect_set(x)", Doc: "An array of the distinct values that are not NULL, in order of first appearance.",
			Examples: udf.Examples("collect_set(CAST(NULL AS INT))", "[]"), Bind: bindCollect(newSetCollector)},
		{Name: "approx_distinct", Usage: "approx_distinct(x)", Doc: "The number of distinct values that are not NULL. It is exact up to 1,024, and beyond that an estimate with a standard error under 1%.",
			Examples: udf.Examples("approx_distinct('a')", "1"), Bind: bindSketch},

		{Name: "var_pop", Aliases: []string{"variance"}, Usage: "var_pop(x)", Doc: "The variance of a population.",
			Examples: udf.Examples("var_pop(5)", "0.0"), Bind: bindSpread(0, unchanged)},
		{Name: "var_samp", Usage: "var_samp(x)", Doc: "The variance of a sample; NULL for one value.",
			Examples: udf.Examples("var_samp(5)", "NULL"), Bind: bindSpread(1, unchanged)},
		{Name: "stddev_pop", Aliases: []string{"stddev", "std"}, Usage: "stddev_pop(x)", Doc: "The standard deviation of a population.",
			Examples: udf.Examples("stddev_pop(5)", "0.0"), Bind: bindSpread(0, math.Sqrt)},
		{Name: "stddev_samp", Usage: "stddev_samp(x)", Doc: "The standard deviation of a sample; NULL for one value.",
			Examples: udf.Examples("stddev_samp(5)", "NULL"), Bind: bindSpread(1, math.Sqrt)},
		{Name: "covar_pop", Usage: "covar_pop(y, x)", Doc: "The covariance of a population. This and the next aggregates pass over a pair that holds a NULL.",
			Examples: udf.Examples("covar_pop(1, 2)", "0.0"), Bind: bindPairs(true, func(p *pairs) (float64, bool) { return p.xy / p.n, true })},
		{Name: "covar_samp", Usage: "covar_samp(y, x)", Doc: "The covariance of a sample; NULL for one pair.",
			Examples: udf.Examples("covar_samp(1, 2)", "NULL"), Bind: bindPairs(true, func(p *pairs) (float64, bool) { return p.xy / (p.n - 1), p.n > 1 })},
		{Name: "corr", Usage: "corr(y, x)", Doc: "Pearson's coefficient of correlation; NULL if x or y does not vary.",
			Examples: udf.Examples("corr(1, 2)", "NULL"), Bind: bindPairs(false, (*pairs).correlation)},
		{Name: "regr_slope", Usage: "regr_slope(y, x)", Doc: "The slope of the line of least squares; NULL if x does not vary.",
			Examples: udf.Examples("regr_slope(1, 2)", "NULL"), Bind: bindPairs(false, (*pairs).slope)},
		{Name: "regr_intercept", Usage: "regr_intercept(y, x)", Doc: "The value of that line where x is zero.",
			Examples: udf.Examples("regr_intercept(1, 2)", "NULL"), Bind: bindPairs(false, (*pairs).intercept)},
		{Name: "regr_r2", Usage: "regr_r2(y, x)", Doc: "The share of the variance of y that the line explains.",
			Examples: udf.Examples("regr_r2(1, 2)", "NULL"), Bind: bindPairs(false, (*pairs).determination)},
		{Name: "regr_sxx", Usage: "regr_sxx(y, x)", Doc: "The sum of the squared deviations of x.",
			Examples: udf.Examples("regr_sxx(1, 2)", "0.0"), Bind: bindPairs(false, func(p *pairs) (float64, bool) { return p.xx, true })},
		{Name: "regr_syy", Usage: "regr_syy(y, x)", Doc: "The sum of the squared deviations of y.",
			Examples: udf.Examples("regr_syy(1, 2)", "0.0"), Bind: bindPairs(false, func(p *pairs) (float64, bool) { return p.yy, true })},
		{Name: "regr_sxy", Usage: "regr_sxy(y, x)", Doc: "The sum of the products of the deviations.",
			Examples: udf.Examples("regr_sxy(1, 2)", "0.0"), Bind: bindPairs(false, func(p *pairs) (float64, bool) { return p.xy, true })},
		{Name: "regr_count", Usage: "regr_count(y, x)", Doc: "The number of pairs.",
			Examples: udf.Examples("regr_count(1, 2)", "1"), Bind: bindOverPairs("count", 0)},
		{Name: "regr_avgx", Usage: "regr_avgx(y, x)", Doc: "The mean of x.",
			Examples: udf.Examples("regr_avgx(1, 2)", "2.0"), Bind: bindOverPairs("avg", 1)},
		{Name: "regr_avgy", Usage: "regr_avgy(y, x)", Doc: "The mean of y.",
			Examples: udf.Examples("regr_avgy(1, 2)", "1.0"), Bind: bindOverPairs("avg", 0)},

		{Name: "percentile", Usage: "percentile(n, p)",
			Doc:      "The exact percentile of integers, interpolated. p is a constant from 0 to 1, or an array of them for an array of results.",
			Examples: udf.Examples("percentile(7, array(0.25, 0.5))", "[7.0,7.0]"), Bind: bindPercentile},
		{Name: "percentile_cont", Usage: "percentile_cont(p) WITHIN GROUP (ORDER BY x), percentile_cont(x, p)", Doc: "As percentile, for any numbers.",
			Examples: udf.Examples("percentile_cont(1.5, 0.5)", "1.5"), Bind: bindOrderedPercentile(interpolated)},
		{Name: "percentile_disc", Usage: "percentile_disc(p) WITHIN GROUP (ORDER BY x), percentile_disc(x, p)",
			Doc:      "As percentile_cont, but the later of the two values between which that interpolates.",
			Examples: udf.Examples("percentile_disc(1.5, 0.5)", "1.5"), Bind: bindOrderedPercentile(discrete)},
		{Name: "percentile_approx", Usage: "percentile_approx(x, p[, bins])",
			Doc:      "A percentile estimated from a histogram, by default of 10,000 bins. p lies strictly between 0 and 1, and may be an array.",
			Examples: udf.Examples("percentile_approx(2, 0.5)", "2.0"), Bind: bindApproximate},
		{Name: "histogram_numeric", Usage: "histogram_numeric(x, bins)", Doc: "The centre `x` and height `y` of each bin of a histogram whose bins adapt to the values.",
			Examples: udf.Examples("histogram_numeric(2, 3)", `[{"x":2.0,"y":1.0}]`), Bind: bindHistogram},

		{Name: "ngrams", Usage: "ngrams(words, n, k[, precision])",
			Doc:      "The k most frequent runs of n words, in an array of words or of sentences. The counts are exact, so precision has no effect.",
			Examples: udf.Examples("ngrams(split('a b a b', ' '), 2, 1)", `[{"ngram":["a","b"],"estfrequency":2.0}]`), Bind: bindNGrams},
		{Name: "context_ngrams", Usage: "context_ngrams(words, context, k[, precision])",
			Doc:      "As ngrams, for the words that fill the NULLs of a constant array.",
			Examples: udf.Examples("context_ngrams(split('a b a b c', ' '), array('a', NULL), 1)", `[{"ngram":["b"],"estfrequency":2.0}]`), Bind: bindContextNGrams},

		{Name: "hypothetical_rank", Hidden: true, Bind: bindRank(types.BigInt, func(r *ranks) float64 { return r.before + 1 })},
		{Name: "hypothetical_percent_rank", Hidden: true, Bind: bindRank(types.Double, func(r *ranks) float64 { return r.before / r.n })},
		{Name: "hypothetical_cume_dist", Hidden: true, Bind: bindRank(types.Double, func(r *ranks) float64 { return (r.before + r.peers + 1) / (r.n + 1) })},
		{Name: "hypothetical_dense_rank", Hidden: true, Bind: bindDenseRank},
	}
	for _, f := range funcs {
		f.Kind = udf.Aggregate
	}
	return funcs
}

func unchanged(x float64) float64 { return x }

// asDouble casts argument i, which must be a number or a TIMESTAMP, to DOUBLE.
func asDouble(c *udf.Call, i int) error {
	if err := c.Require("numeric", isNumber, i); err != nil {
		return err
	}
	c.Cast(i, types.Double)
	return nil
}

func isNumber(t *types.Type) bool { return t.IsNumeric() || t.Kind == types.KindTimestamp }

// count returns argument i, which must be a constant integer of at least least.
func count(c *udf.Call, i, least int) (int, error) {
	value, _ := c.Constant(i)
	if !c.Args[i].Type.IsInteger() || value.Null || value.Int < int64(least) || value.Int > math.MaxInt32 {
		return 0, c.Errorf("argument %d must be a constant INT of at least %d", i+1, least)
	}
	return int(value.Int), nil
}

// grown returns s with zero values added until it has n.
func grown[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }
