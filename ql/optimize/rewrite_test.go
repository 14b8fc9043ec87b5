package optimize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hq/ql/plan"
	"hq/vector/expr"
)

// wantRewrites checks the shape of each query, and that it has the rows that it has without the optimizer.
func (w *warehouse) wantRewrites(cases [][2]string) {
	w.t.Helper()
	w.wantShapes(cases)
	for _, c := range cases {
		rows := func(optimizer string) []string {
			w.set("hq.optimizer", optimizer)
			return slices.Sorted(strings.Lines(w.run(c[0])))
		}
		if off, on := rows("off"), rows("on"); len(on) == 0 || !slices.Equal(on, off) {
			w.t.Errorf("%s\n rewritten %.200q\nas written %.200q", c[0], on, off)
		}
	}
}

func TestJoinOrderFollowsTheData(t *testing.T) {
	newStar(t).wantShapes([][2]string{
		// The range of v tells which filter leaves fewer rows.
		{"SELECT 1 FROM fact a JOIN fact b ON a.m = b.m WHERE a.v < 10 AND b.v < 4000", "inner1(fact<m>{(v < 4000)}, fact<m>{(v < 10)})"},
		{"SELECT 1 FROM fact a JOIN fact b ON a.m = b.m WHERE a.v > 10 AND b.v > 4990", "inner1(fact<m>{(v > 10)}, fact<m>{(v > 4990)})"},
		// So do the counts of distinct values.
		{"SELECT 1 FROM fact a JOIN fact b ON a.v = b.v WHERE a.m = 1 AND b.s = 1", "inner1(fact<v>{(s = 1)}, fact<v>{(m = 1)})"},
	})
}

func TestGroupingEarly(t *testing.T) {
	w := newStar(t)
	w.run(`CREATE TABLE huge AS SELECT s, CAST(if(s = 0, repeat('9', 37), '1') AS decimal(38, 0)) AS x FROM fact`)
	w.wantRewrites([][2]string{
		{"SELECT k, sum(if(id = 1, v, 0)), count(CASE WHEN id > 1 THEN v END), max(id) FROM fact JOIN mid ON m = id GROUP BY k",
			"aggregate(inner1(aggregate(fact<m, v>), mid<id, k>))"},
		{"SELECT id, count(*), count(v), sum(v) FROM mid LEFT JOIN fact ON id = s GROUP BY id", "aggregate(left1-swapped(aggregate(fact<s, v>), mid<id>))"},
		{"SELECT id, sum(coalesce(v, 1)) FROM mid LEFT JOIN fact ON id = s GROUP BY id", "aggregate(left1-swapped(fact<s, v>, mid<id>))"},
		{"SELECT count(*), sum(v) FROM fact JOIN mid ON s = k WHERE v % 2 = 2", "aggregate(inner1(aggregate(fact<s, v>{((v % 2) = 2)}), mid<k>))"},
		{"SELECT id % 2, sum(x) FROM huge JOIN mid ON s = k AND id < 40 GROUP BY id % 2", "aggregate(inner1(aggregate(huge<s, x>), mid<id, k>{(id < 40)}))"},
		{"SELECT k, count(DISTINCT m), sum(v), count(DISTINCT id) FROM fact LEFT JOIN small ON m = id GROUP BY k",
			"aggregate(left1(aggregate(fact<m, v>), small<id, k>))"},
		{"SELECT id, sum(v / 7) FROM fact JOIN mid ON s = k GROUP BY id", "aggregate(inner1(fact<s, v>, mid<id, k>))"},
		{"SELECT id, count(rand()) FROM fact JOIN mid ON s = k GROUP BY id", "aggregate(inner1(fact<s>, mid<id, k>))"},
		{"SELECT s % 2, sum(x) FROM huge GROUP BY ROLLUP(s % 2)", "union(aggregate(huge<s, x>), aggregate(same))"},
	})
}

func TestWorkIsReused(t *testing.T) {
	w := newStar(t)
	w.run("CREATE TABLE wide AS SELECT m, s, v, space(300) AS padding FROM fact")
	const totals = "(SELECT m, sum(v) x FROM fact GROUP BY m)"
	w.wantRewrites([][2]string{
		{"SELECT a.m FROM " + totals + " a JOIN " + totals + " b ON a.m = b.m + 1 WHERE a.x > b.x", "inner1+(aggregate(fact<m, v>), same)"},
		{"SELECT (SELECT count(*) FROM wide WHERE s = 1), (SELECT max(v) FROM wide WHERE s = 9), (SELECT count(v) FROM wide WHERE s = 8)",
			"inner0(inner0(inner0(values(), aggregate(wide<s, v>{in(s, 8, 9, 1)})), same), same)"},
		{"SELECT v FROM wide WHERE m = 1 UNION ALL SELECT s FROM wide WHERE m = 2", "union(filter(wide<m, v, s>{in(m, 1, 2)}, (m = 1)), filter(same, (m = 2)))"},
		// A scan that may end early is not worth finishing.
		{"SELECT v FROM (SELECT v FROM wide UNION ALL SELECT v FROM wide) t LIMIT 1", "limit(union(wide<v>, wide<v>))"},
		{"SELECT count(*) FROM (SELECT sum(rand()) x FROM small) a JOIN (SELECT sum(rand()) x FROM small) b WHERE a.x = b.x",
			"aggregate(inner1(aggregate(small<>), aggregate(same)))"},
		{"WITH w AS (SELECT a.v FROM mid JOIN fact a ON k = s) SELECT count(*) FROM w WHERE v IN (SELECT id FROM small) UNION ALL SELECT max(v) FROM w",
			"union(aggregate(inner1(aggregate(mid<k>), semi1(fact<s, v>, small<id>))), aggregate(inner1(fact<s, v>, aggregate(mid<k>))))"},
	})
}

func TestUnmatchedRowsOfAnOuterJoin(t *testing.T) {
	newStar(t).wantRewrites([][2]string{
		{"SELECT v, k FROM fact LEFT JOIN small ON m = id WHERE id IS NULL", "anti1(fact<m, v>, small<id>)"},
		{"SELECT v, k FROM small RIGHT JOIN fact ON m = id AND v > 9 WHERE id IS NULL", "anti1+(fact<m, v>, small<id>)"},
		{"SELECT v FROM fact LEFT JOIN small ON m = id WHERE k IS NULL", "filter(left1(fact<m, v>, small<id, k>), isnull(k))"},
		{"SELECT v FROM fact LEFT JOIN small ON m <=> id WHERE id IS NULL", "filter(left1(fact<m, v>, small<id>), isnull(id))"},
	})
}

func TestDeterminedKeysAreDropped(t *testing.T) {
	w := newStar(t)
	for _, c := range [][2]string{
		{"FROM fact GROUP BY m, m - 1, s, m * s, 'x'", "m, s"},
		{"FROM fact GROUP BY m - 1, m", "(m - 1), m"},
		{"FROM fact WHERE s = 1 GROUP BY s, m", "m"},
		{"FROM fact WHERE s = 9 AND m = 9 GROUP BY s, m", "m"},
		{"FROM fact JOIN mid ON m = id GROUP BY id, m, k", "id, k"},
		{"FROM fact LEFT JOIN small ON m = id AND k = 1 GROUP BY id, m, k", "id, m, k"},
		{"FROM fact GROUP BY v, v + rand()", "v, (CAST(v AS double) + rand())"},
	} {
		p, err := w.tryPlan("SELECT count(*) " + c[0])
		must(t, err)
		var keys string
		plan.Walk(p.Roots, func(n *plan.Node) {
			if op, ok := n.Op.(*plan.Aggregate); ok {
				keys = expr.List(op.Keys)
			}
		})
		if keys != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], keys, c[1])
		}
	}
	if got := w.run("SELECT s, m, m + 1, count(*) FROM fact WHERE s = 1 AND m < 9 GROUP BY s, m, m + 1; " +
		"SELECT s, m FROM fact WHERE s = 9 AND m = 9 GROUP BY s, m"); got != "1\t1\t2\t100\n1\t6\t7\t100\n" {
		t.Errorf("got %q", got)
	}
}

func TestExtremes(t *testing.T) {
	for _, format := range []string{"PARQUET", "ORC", "TEXTFILE"} {
		w := newWarehouse(t)
		w.run(fmt.Sprintf(`CREATE TABLE e (v int, w bigint) PARTITIONED BY (d int) STORED AS %s;
			INSERT INTO e VALUES (5, NULL, 1), (-2, NULL, 1), (3, NULL, 1), (NULL, 7, 2), (9, 8, 2), (1, 1, NULL);
			INSERT INTO e VALUES (6, NULL, 1);
			ALTER TABLE e ADD PARTITION (d = 3)`, format))
		const parts = "[d=1 d=2 d=3 d=__HIVE_DEFAULT_PARTITION__]"
		w.wantRewrites([][2]string{
			{"SELECT min(v), max(v), max(w) FROM e", "aggregate(e<v, w>" + parts + "!)"},
			{"SELECT d, min(v), min(w) FROM e WHERE d < 9 GROUP BY d", "aggregate(e<v, w, d>[d=1 d=2 d=3]!)"},
			{"SELECT max(v) FROM e WHERE d = 3", "aggregate(e<v>[d=3]!)"},
			{"SELECT max(d), count(DISTINCT d % 2) FROM e", "aggregate(e<d>" + parts + "!)"},
			{"SELECT DISTINCT d FROM e", "aggregate(e<d>" + parts + "!)"},
			{"SELECT max(d), count(*) FROM e", "aggregate(e<d>" + parts + ")"},
			{"SELECT min(abs(v)) FROM e", "aggregate(e<v>" + parts + ")"},
			{"SELECT max(v) FROM e WHERE v < 6", "aggregate(e<v>" + parts + "{(v < 6)})"},
			{"SELECT w, max(v) FROM e GROUP BY w", "aggregate(e<v, w>" + parts + ")"},
		})
	}
}

func TestTotalsOfPartitionsAreJoined(t *testing.T) {
	w := newStar(t)
	w.run("CREATE TABLE big STORED AS PARQUET AS SELECT nullif(s, 0) AS s, v * 50 + id AS v FROM fact, mid WHERE id < 30")
	w.wantRewrites([][2]string{
		{"SELECT v, sum(v) OVER (PARTITION BY s, 1), count(DISTINCT v) OVER (PARTITION BY s, 1) FROM big", "inner1(big<s, v>, aggregate(big<s, v>))"},
		{"SELECT max(v) OVER () - v FROM big", "inner0(big<v>, aggregate(big<v>!))"},
		{"SELECT count(*) OVER (PARTITION BY v) FROM big WHERE s = 1", "window(big<v>{(s = 1)})"},
		{"SELECT max(n) FROM (SELECT count(*) OVER (PARTITION BY s ROWS 1 PRECEDING) n FROM big) t", "aggregate(window(big<s>))"},
		{"SELECT sum(v) OVER (PARTITION BY s) FROM fact", "window(fact<s, v>)"},
	})
}

func TestSidesOfAConditionAreComputedOnce(t *testing.T) {
	w := newStar(t)
	const query = "SELECT v, id FROM fact JOIN mid ON v * 2 BETWEEN id AND id + k"
	w.wantRewrites([][2]string{{query, "inner0+(fact<v>, mid<id, k>)"}})
	p, err := w.tryPlan(query)
	must(t, err)
	plan.Walk(p.Roots, func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Join); ok && op.Cond.Any(func(e *expr.Expr) bool { return e.Is("*") || e.Is("+") }) {
			t.Errorf("each pair computes %s", op.Cond)
		}
	})
}

func TestAnExtremeDecidesExists(t *testing.T) {
	const from = "SELECT id FROM mid WHERE "
	newStar(t).wantRewrites([][2]string{
		{from + "EXISTS (SELECT 1 FROM fact WHERE s = k AND v > id * 200)", "semi1+(mid<id, k>, aggregate(fact<s, v>))"},
		{from + "NOT EXISTS (SELECT 1 FROM fact WHERE s = k AND id >= v + 20)", "anti1+(mid<id, k>, aggregate(fact<s, v>))"},
		{from + "k = 0 OR EXISTS (SELECT 1 FROM fact WHERE 40 < id + k AND id + 4950 <= v)", "filter(mark0+(mid<id, k>, fact<v>), ((k = 0) or mark))"},
		{from + "EXISTS (SELECT 1 FROM fact WHERE id + 4970 <= nullif(v, 4999))", "semi0+(mid<id>, aggregate(fact<v>))"},
		{from + "EXISTS (SELECT 1 FROM fact WHERE s = k AND v - id > id)", "semi1-swapped+(fact<s, v>, mid<id, k>)"},
	})
}

func TestConditionsStopGrowingDownAChain(t *testing.T) {
	const links = 200
	query := "SELECT id FROM small"
	for range links {
		query = "SELECT id + 1 AS id FROM (" + query + ") t WHERE id > 0"
	}
	w := newStar(t)
	p, err := w.tryPlan(query)
	must(t, err)
	if size := len(shape(p)); size > 300*links {
		t.Errorf("the plan is spelt in %d bytes", size)
	}
	if got := w.run(query); got != "201\n202\n203\n204\n" {
		t.Errorf("got %q", got)
	}
}
