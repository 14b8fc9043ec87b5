package optimize_test

import (
	"fmt"
	"testing"

	"hq/inputformat"
	"hq/ql/optimize"
)

// BenchmarkPlan parses, analyzes and optimizes a report of the size of a large TPC-DS query: three
// stars of six tables under a rollup. A cold engine has not yet looked into the files.
func BenchmarkPlan(b *testing.B) {
	const star = `SELECT '#' channel, d1.name, d2.name region, sum(f.v * f.m) total, count(*) sales
		FROM sales# f, dim0 d0, dim1 d1, dim2 d2, dim3 d3, dim4 d4
		WHERE f.k0 = d0.id AND f.k1 = d1.id AND f.k2 = d2.id AND f.k3 = d3.id AND d3.parent = d4.id
			AND d0.id BETWEEN 100 AND 130 AND d1.parent IN (1, 2, 3) AND (d4.name LIKE 'n1%' OR f.v > 10)
		GROUP BY d1.name, d2.name`
	query := "SELECT channel, name, sum(total), sum(sales) FROM (" + repeat(3, " UNION ALL ", star) + ") t GROUP BY ROLLUP (channel, name) ORDER BY 1, 2 LIMIT 100"
	for _, format := range []string{"PARQUET", "TEXTFILE"} {
		w := newWarehouse(b)
		numbers := func(n int) string {
			return fmt.Sprintf(" FROM (SELECT posexplode(split(space(%d), ' ')) AS (n, x)) t;", n)
		}
		w.run(repeat(3, "", "CREATE TABLE sales# STORED AS "+format+" AS SELECT n % 999 k0, n % 777 k1, n % 55 k2, n % 333 k3, n % 7 m, n v"+numbers(100_000)))
		w.run(repeat(5, "", "CREATE TABLE dim# STORED AS "+format+" AS SELECT n id, n % 20 parent, concat('n', n) name"+numbers(1000)))
		for _, engine := range []string{"warm", "cold"} {
			b.Run(format+"/"+engine, func(b *testing.B) {
				for b.Loop() {
					if engine == "cold" {
						w.env.Estimates = &inputformat.Estimates{}
					}
					p, err := w.analyze(query)
					must(b, err)
					must(b, optimize.Plan(b.Context(), w.env, p))
				}
			})
		}
	}
}
