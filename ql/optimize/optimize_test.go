package optimize_test

import (
	"fmt"
	"strings"
	"testing"

	"hq/ql/optimize"
	"hq/ql/plan"
)

// newStar has a table of facts, two small tables, and a partitioned one.
func newStar(t *testing.T) *warehouse {
	w := newWarehouse(t)
	w.run(`
		CREATE TABLE fact AS SELECT n % 50 AS m, n % 5 AS s, n AS v FROM (SELECT posexplode(split(space(4999), ' ')) AS (n, x)) t;
		CREATE TABLE mid AS SELECT v AS id, v % 5 AS k FROM fact WHERE v < 50;
		CREATE TABLE small AS SELECT v AS id, v AS k FROM fact WHERE v < 5;
		CREATE TABLE p (v int) PARTITIONED BY (d int);
		INSERT INTO p VALUES (1, 1), (2, 2), (3, 3)`)
	return w
}

func (w *warehouse) wantShapes(cases [][2]string) {
	w.t.Helper()
	for _, c := range cases {
		p, err := w.tryPlan(c[0])
		if err != nil {
			w.t.Errorf("%s\n%v", c[0], err)
		} else if got := shape(p); got != c[1] {
			w.t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestFiltersReachScans(t *testing.T) {
	newStar(t).wantShapes([][2]string{
		{"SELECT v FROM fact WHERE m = 1 + 1 AND 1 = 1", "fact<v>{(m = 2)}"},
		{"SELECT v FROM fact WHERE m = 1 OR m = 2", "fact<v>{in(m, 1, 2)}"},
		{"SELECT v FROM fact WHERE 1 = 0", "values()"},
		{"SELECT y FROM (SELECT m + 1 AS x, v AS y FROM fact) t WHERE x = 2", "fact<v>{((m + 1) = 2)}"},
		{"SELECT id FROM (SELECT id, 1 AS side FROM mid UNION ALL SELECT id, 2 FROM small) t WHERE side = 2 AND id > 3", "small<id>{(id > 3)}"},
		{"SELECT m FROM fact GROUP BY m HAVING m = 1 AND max(v) > 2", "filter(aggregate(fact<m, v>{(m = 1)}), (max > 2))"},
		{"SELECT r FROM (SELECT m, v, rank() OVER (PARTITION BY m ORDER BY v) r FROM fact) t WHERE m = 1 AND v = 2", "filter(window(fact<m, v>{(m = 1)}), (v = 2))"},
		{"SELECT v FROM (SELECT v FROM fact LIMIT 3) t WHERE v = 1", "filter(limit(fact<v>), (v = 1))"},
		{"SELECT v FROM fact TABLESAMPLE (3 ROWS) WHERE v = 1", "filter(fact<v>, (v = 1))"},
		{"SELECT e FROM fact LATERAL VIEW explode(array(v)) t AS e WHERE m = 1 AND e = 2", "filter(generate(fact<v>{(m = 1)}), (e = 2))"},
		{"SELECT v FROM fact ORDER BY m LIMIT 2, 3", "limit(sort5(fact<m, v>))"},
		{"SELECT count(*) FROM (SELECT v, rank() OVER (ORDER BY m) r FROM fact) t", "aggregate(fact<>)"},
	})
}

func TestVolatileAndFailingExpressionsStayPut(t *testing.T) {
	w := newStar(t)
	w.wantShapes([][2]string{
		{"SELECT r FROM (SELECT rand() r FROM small) t WHERE r < 0.5D", "filter(small<>, (r < 0.5))"},
		{"SELECT 1 FROM fact JOIN small ON s = id WHERE rand() < 0.5D", "filter(inner1(fact<s>, small<id>), (rand() < 0.5))"},
		{"WITH w AS (SELECT rand() r FROM small) SELECT r FROM w UNION ALL SELECT r FROM w", "union(small<>, same)"},
		{"SELECT 1 FROM fact JOIN small ON if(s IS NULL, rand(), s) = id", "inner1(fact<s>, small<id>)"},
	})
	for query, want := range map[string]string{
		"SELECT count(*) FROM fact JOIN small ON v = id WHERE assert_true(v < 5) IS NULL":                      "5\n",
		"SELECT count(*) FROM (SELECT v FROM fact WHERE v < 5) t WHERE assert_true(v < 5) IS NULL":             "5\n",
		"SELECT count(*) FROM fact WHERE v IN (SELECT id FROM small) AND assert_true(v < 5) IS NULL":           "5\n",
		"SELECT count(*) FROM p WHERE v = 1 AND assert_true(d = 1) IS NULL":                                    "1\n",
		"SELECT count(CASE floor(rand() * 2) WHEN 0 THEN 0 WHEN 1 THEN 1 END) FROM fact":                       "5000\n",
		"CREATE TEMPORARY MACRO same(x double) x = x; SELECT count(*) FROM fact WHERE same(rand())":            "5000\n",
		"SELECT count(*) FROM fact WHERE if(rand() < 0.5, NULL, 1) NOT IN (SELECT id FROM small)":              "0\n",
		"SELECT count(*) FROM (SELECT rand() r FROM fact) t WHERE r = r":                                       "5000\n",
		"SELECT count(*) FROM small s WHERE id = 9 AND k = (SELECT v FROM fact f WHERE f.s = s.id AND v > -1)": "0\n",
	} {
		if got := w.run(query); got != want {
			t.Errorf("%s\n got %q\nwant %q", query, got, want)
		}
	}
}

func TestJoins(t *testing.T) {
	newStar(t).wantShapes([][2]string{
		{"SELECT v FROM small, mid, fact WHERE s = small.id AND m = mid.id AND small.k = 1", "inner1(inner1(fact<m, s, v>, small<id>{(k = 1)}), mid<id>)"},
		{"SELECT v FROM small LEFT JOIN fact ON s = id", "left1-swapped(fact<s, v>, small<id>)"},
		{"SELECT v FROM fact LEFT JOIN small ON s = id WHERE k > 1", "inner1(fact<s, v>, small<id>{(k > 1)})"},
		{"SELECT v FROM fact FULL JOIN small ON s = id WHERE v > 1", "left1(fact<s, v>{(v > 1)}, small<id>)"},
		{"SELECT v FROM fact LEFT JOIN small ON s = id AND v = 1 AND k = 2", "left1+(fact<s, v>, small<id>{(k = 2)})"},
		{"SELECT v FROM fact JOIN small ON s = id WHERE id = 3", "inner1(fact<s, v>{(s = 3)}, small<id>{(id = 3)})"},
		{"SELECT v FROM fact, small WHERE s = id AND k = 1 AND m = 2 OR s = id AND k = 3 AND m = 4", "inner1+(fact<m, s, v>{in(m, 2, 4)}, small<id, k>{in(k, 1, 3)})"},
		{"SELECT v FROM fact WHERE s IN (SELECT id FROM small)", "semi1(fact<s, v>, small<id>)"},
		{"SELECT v FROM fact WHERE NOT EXISTS (SELECT 1 FROM small WHERE id = s AND k <> m)", "anti1+(fact<m, s, v>, small<id, k>)"},
		{"SELECT (SELECT count(*) FROM fact WHERE s = id) FROM small", "left1-swapped(aggregate(fact<s>{isnotnull(s)}), small<id>)"},
		{"SELECT v FROM fact WHERE v > ALL (SELECT id FROM small)", "inner0+(fact<v>, aggregate(small<id>))"},
	})
}

func TestAggregatesInSteps(t *testing.T) {
	w := newStar(t)
	const calls = "count(*), count(nullif(v, 3)), sum(v * 0.5), min(v), avg(v), avg(CAST(v / 7 AS decimal(7, 2)))"
	w.wantRewrites([][2]string{
		{"SELECT m, s, grouping__id, " + calls + " FROM fact GROUP BY ROLLUP(m, s)", "union(aggregate(fact<m, s, v>), aggregate(same), aggregate(same))"},
		{"SELECT m, s, " + calls + " FROM fact WHERE v < 0 GROUP BY m, s GROUPING SETS (m, s, ())",
			"union(aggregate(aggregate(fact<m, s, v>{(v < 0)})), aggregate(same), aggregate(same))"},
		{"SELECT m, count(DISTINCT v) FROM fact GROUP BY ROLLUP(m)", "aggregate(expand(fact<m, v>))"},
		{"SELECT id, " + calls + " FROM fact JOIN mid ON s = k GROUP BY id", "aggregate(inner1(aggregate(fact<s, v>), mid<id, k>))"},
		{"SELECT id, sum(v + id) FROM fact JOIN mid ON s = k GROUP BY id", "aggregate(inner1(fact<s, v>, mid<id, k>))"},
	})
}

func TestSharing(t *testing.T) {
	newStar(t).wantShapes([][2]string{
		{"WITH w AS (SELECT * FROM fact) SELECT v FROM w WHERE m = 1 UNION ALL SELECT s FROM w", "union(fact<v>{(m = 1)}, fact<s>)"},
		{"WITH w AS (SELECT m, max(v) x FROM fact GROUP BY m) SELECT x FROM w WHERE m = 1 UNION ALL SELECT x FROM w WHERE m = 2",
			"union(filter(aggregate(fact<m, v>{in(m, 1, 2)}), (m = 1)), filter(same, (m = 2)))"},
		{"FROM p INSERT INTO small SELECT v, v WHERE d = 1 INSERT INTO mid SELECT v, v WHERE d = 3",
			"write(filter(p<v, d>[d=1 d=3], (d = 1))); write(filter(same, (d = 3)))"},
	})
}

func TestPartitionsArePrunedWithOrWithoutTheOptimizer(t *testing.T) {
	w := newStar(t)
	for _, optimizer := range []string{"on", "off"} {
		w.set("hq.optimizer", optimizer)
		for query, want := range map[string]string{
			"SELECT * FROM p":                                                         "[d=1 d=2 d=3]",
			"SELECT * FROM p WHERE d % 2 = 1":                                         "[d=1 d=3]",
			"SELECT * FROM p WHERE d = 1 AND v = 1 OR d = 2 AND v = 5":                "[d=1 d=2]",
			"SELECT * FROM p WHERE d = 1 OR v = 2":                                    "[d=1 d=2 d=3]",
			"SELECT * FROM (SELECT d + 1 AS e FROM p) t WHERE e = 3":                  "[d=2]",
			"SELECT * FROM small LEFT JOIN p ON v = id AND d = 3":                     "[d=3]",
			"SELECT d, count(*) FROM p GROUP BY d WITH ROLLUP HAVING d = 2":           "[d=2]",
			"SELECT * FROM (SELECT d FROM p UNION SELECT k FROM small) t WHERE d > 5": "[]",
		} {
			p, err := w.tryPlan(query)
			must(t, err)
			if got := shape(p); !strings.Contains(got, want) {
				t.Errorf("optimizer %s: %s\n got %s\nwant %s", optimizer, query, got, want)
			}
		}
	}
	w.set("hq.optimizer", "on")
	w.wantShapes([][2]string{
		{"SELECT b.v FROM (SELECT * FROM p WHERE d = 2) a LEFT JOIN p b ON a.d = b.d", "left1-swapped(p<v, d>[d=2], p<d>[d=2])"},
	})
}

// The rows are Hive 4.1's.
func TestInsertFillsAndChecksColumns(t *testing.T) {
	w := newWarehouse(t)
	got := w.run(`CREATE TABLE c (x int NOT NULL, y string DEFAULT 'd', z int CHECK (z > 0));
		INSERT INTO c (x) VALUES (1);
		INSERT INTO c VALUES (2, DEFAULT, 3);
		INSERT INTO c VALUES (3.9, 1.50, 1), (4, 2.25, 1);
		SELECT * FROM c ORDER BY x`)
	if want := "1\td\tNULL\n2\td\t3\n3\t1.50\t1\n4\t2.25\t1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, row := range []string{"(NULL, 'a', 3)", "(3, 'a', -3)"} {
		if _, err := w.try("INSERT INTO c VALUES " + row); !strings.Contains(fmt.Sprint(err), "constraint violated") {
			t.Errorf("%s: got %v", row, err)
		}
	}
}

func TestStrictMode(t *testing.T) {
	w := newStar(t)
	w.set("hive.mapred.mode", "strict")
	for query, want := range map[string]string{
		"SELECT * FROM p WHERE v = 1":                             "No partition predicate",
		"SELECT * FROM (SELECT * FROM p) t WHERE d = 1":           "",
		"SELECT 1 FROM mid, small":                                "Cartesian products are disabled",
		"SELECT 1 FROM mid, small WHERE mid.k = small.id":         "",
		"SELECT 1 FROM mid WHERE k > (SELECT max(id) FROM small)": "",
		"SELECT id FROM mid ORDER BY id":                          "Order by-s without limit",
	} {
		if _, err := w.tryPlan(query); want == "" && err != nil || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\n got %v\nwant %q", query, err, want)
		}
	}
}

func repeat(n int, separator, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#", fmt.Sprint(i), "@", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, separator)
}

// generated holds statements whose text grows in proportion to n.
var generated = map[string]func(n int) string{
	"IN":     func(n int) string { return "SELECT v FROM fact WHERE v IN (" + repeat(20*n, ",", "#") + ")" },
	"OR":     func(n int) string { return "SELECT v FROM fact WHERE " + repeat(4*n, " OR ", "(v = # AND m = @)") },
	"VALUES": func(n int) string { return "INSERT INTO small VALUES " + repeat(10*n, ",", "(#, '@')") },
	"UNION":  func(n int) string { return repeat(n, " UNION ALL ", "SELECT v, # FROM fact WHERE m = #") },
	"columns": func(n int) string {
		return "SELECT DISTINCT * FROM (SELECT " + repeat(4*n, ",", "v + # c#, sum(m + #) s#") + " FROM fact GROUP BY " +
			repeat(4*n, ",", "v + #") + ") t ORDER BY " + repeat(4*n, ",", "c#")
	},
	"doubling columns": func(n int) string {
		return "WITH w0 AS (SELECT v FROM fact), " + repeat(n, ",", "w@ AS (SELECT v + v AS v FROM w#)") + fmt.Sprintf(" SELECT v FROM w%d WHERE v > 0", n)
	},
	"doubling unions": func(n int) string {
		return "WITH w0 AS (SELECT v FROM fact), " + repeat(n/2, ",", "w@ AS (SELECT v FROM w# WHERE v > # UNION ALL SELECT v FROM w# WHERE v < -#)") +
			fmt.Sprintf(" SELECT v FROM w%d WHERE v <> 7", n/2)
	},
	"doubling filters": func(n int) string {
		return "WITH w0 AS (SELECT v FROM fact), " + repeat(n/2, ",", "w@ AS (SELECT v + 1 AS v FROM w# UNION ALL SELECT v * 2 FROM w#)") +
			fmt.Sprintf(" SELECT v FROM w%d WHERE v <> 7", n/2)
	},
	"doubling joins": func(n int) string {
		return "WITH w0 AS (SELECT v FROM fact), " + repeat(n/2, ",", "w@ AS (SELECT a.v FROM w# a JOIN w# b ON a.v = b.v)") +
			fmt.Sprintf(" SELECT v FROM w%d WHERE v <> 7", n/2)
	},
}

// Allocations stand in for time, which a test cannot measure.
func TestGeneratedStatementsPlanInLinearWork(t *testing.T) {
	w := newStar(t)
	for name, statement := range generated {
		work := func(n int) float64 {
			text := statement(n)
			return testing.AllocsPerRun(1, func() {
				p, err := w.analyze(text)
				must(t, err)
				must(t, optimize.Plan(t.Context(), w.env, p))
			})
		}
		if small, large := work(125), work(500); large > 6*small {
			t.Errorf("%s: four times the text takes %.0f allocations instead of %.0f", name, large, small)
		}
	}
}

func TestManyTablesJoinWithoutACrossProduct(t *testing.T) {
	w := newStar(t)
	p, err := w.tryPlan("SELECT 1 FROM " + repeat(60, ",", "small t#") + ", fact WHERE " + repeat(60, " AND ", "t#.id + # = v"))
	must(t, err)
	plan.Walk(p.Roots, func(n *plan.Node) {
		if join, ok := n.Op.(*plan.Join); ok && len(join.Keys) == 0 {
			t.Fatal("a join has no key")
		}
	})
}

func TestOnlyOptionalPassesCanBeSkipped(t *testing.T) {
	w := newWarehouse(t)
	for _, name := range []string{"order_join", "push_filters"} {
		w.set("hq.optimizer.skip", "simplify,"+name)
		if _, err := w.try("SELECT 1"); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
