package analyze_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ql/analyze"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

type fixture struct {
	analyze.Env
	t testing.TB
}

func newFixture(t testing.TB) *fixture {
	tables := catalog.NewEmbedded("", "file:/warehouse")
	t.Cleanup(func() { tables.Close() })
	f := &fixture{t: t, Env: analyze.Env{
		Call: &udf.Env{Zone: time.UTC, Database: "default", Settings: conf.New()}, Catalog: tables, Macros: map[string]*parse.CreateMacro{},
	}}
	columns := []formats.Column{{Name: "id", Type: types.Int}, {Name: "k", Type: types.Int}, {Name: "v", Type: types.String}}
	f.create(&catalog.Table{Name: "l", Storage: &formats.Storage{Columns: columns}})
	f.create(&catalog.Table{Name: "r", Storage: &formats.Storage{Columns: columns}})
	f.create(&catalog.Table{
		Name: "p", PartitionKeys: []formats.Column{{Name: "dt", Type: types.String}},
		Storage: &formats.Storage{Columns: []formats.Column{{Name: "a", Type: types.Array(types.BigInt)}}},
	})
	f.view("frozen", "SELECT * FROM l", "id", "v")
	f.view("broken", "SELECT gone FROM l", "gone")
	f.view("loop", "SELECT x FROM loop", "x")
	return f
}

func (f *fixture) create(table *catalog.Table) {
	table.Database, table.ID = "default", rand.Int64()
	if err := f.Catalog.CreateTable(f.t.Context(), table, catalog.Change{}); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) view(name, text string, names ...string) {
	columns := algebra.Map(names, func(name string) formats.Column { return formats.Column{Name: name, Type: types.Int} })
	f.create(&catalog.Table{
		Name: name, Type: catalog.View, ViewText: text, ViewDatabase: "default", ViewColumns: names, Storage: &formats.Storage{Columns: columns},
	})
}

func (f *fixture) macro(text string) {
	statement, err := parse.Parse("CREATE TEMPORARY MACRO "+text, parse.Options{})
	if err != nil {
		f.t.Fatal(err)
	}
	macro := statement.(*parse.CreateMacro)
	f.Macros[macro.Name] = macro
}

func (f *fixture) analyze(text string) (*plan.Plan, error) {
	statement, err := parse.Parse(text, parse.Options{})
	if err != nil {
		return nil, err
	}
	return analyze.Query(f.t.Context(), f.Env, statement)
}

func (f *fixture) want(describe func(*plan.Plan) string, cases map[string]string) {
	f.t.Helper()
	for query, want := range cases {
		if p, err := f.analyze(query); err != nil {
			f.t.Errorf("%s\n%v", query, err)
		} else if got := describe(p); got != want {
			f.t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

func (f *fixture) wantErrors(cases map[string]string) {
	f.t.Helper()
	for query, want := range cases {
		_, err := f.analyze(query)
		if err == nil || fault.KindOf(err) != fault.Semantic || !strings.Contains(err.Error(), want) {
			f.t.Errorf("%.200s\n got %v\nwant %s", query, err, want)
		}
	}
}

func header(p *plan.Plan) string { return strings.Join(p.Names, " ") }

// The names are those that Hive 4.1 prints.
func TestHeaders(t *testing.T) {
	f := newFixture(t)
	f.want(header, map[string]string{
		"SELECT id, l.k, k + 1, (v), named_struct('a', 1).a, input__file__name FROM l": "id l.k _c2 v a input__file__name",
		"SELECT * FROM l x ORDER BY id":                            "x.id x.k x.v",
		"SELECT *, id + 1 FROM l":                                  "l.id l.k l.v _c1",
		"SELECT rank() OVER (ORDER BY id), sum(id) OVER () FROM l": "_c0 sum_window_1",
		"SELECT id, id, id AS id, k AS id_1 FROM l":                "id id_1 id_2 id_1_1",
		"SELECT * FROM l JOIN r USING (k)":                         "l.k l.id l.v r.id r.v",
		"SELECT * FROM l FULL JOIN r USING (k, id)":                "l.k l.id l.v r.v",
		"SELECT l.id FROM l UNION ALL SELECT k FROM r":             "id",
		"SELECT * FROM l LATERAL VIEW explode(array(1)) t AS e":    "l.id l.k l.v t.e",
		"SELECT TRANSFORM(id) USING 'cat' FROM l":                  "key value",
		"SELECT * FROM (VALUES (1, 2)) t":                          "t.col1 t.col2",
		"SELECT * FROM frozen":                                     "frozen.id frozen.v",
		"WITH l AS (SELECT id FROM l) SELECT * FROM l, l AS copy":  "l.id copy.id",
	})
	if err := errors.Join(f.Call.Settings.Set("hive.support.quoted.identifiers", "none"),
		f.Call.Settings.Set("hive.resultset.use.unique.column.names", "false")); err != nil {
		t.Fatal(err)
	}
	f.want(header, map[string]string{"SELECT `(id)?+.+` FROM l": "k v", "SELECT r.`[IK].*` FROM l, r": "id k"})
}

// The types are those that Hive 4.1's typeof gives.
func TestTypes(t *testing.T) {
	newFixture(t).want(func(p *plan.Plan) string { return fmt.Sprint(expr.Types(p.Roots[0].Out)) }, map[string]string{
		"SELECT 1.50, 0.05, 100.0, 10BD, 0.000, 1.5e2BD":                               "[decimal(2,1) decimal(2,2) decimal(3,0) decimal(2,0) decimal(1,0) decimal(3,0)]",
		"SELECT 1e0, -2147483648, 99999999999999999999, " + strings.Repeat("1234", 10): "[double bigint decimal(20,0) double]",
		"SELECT INTERVAL (id) DAY, INTERVAL '1' YEAR FROM l":                           "[interval_day_time interval_year_month]",
		"SELECT grouping__id, grouping(id) FROM l GROUP BY id WITH ROLLUP":             "[bigint bigint]",
		"SELECT v || 'a' || 'b' FROM l GROUP BY v || 'a'":                              "[string]",
		"SELECT 1.5 UNION ALL SELECT 10.255":                                           "[decimal(5,3)]",
	})
}

func TestErrors(t *testing.T) {
	f := newFixture(t)
	f.macro("again(x int) again(x)")
	f.wantErrors(map[string]string{
		"SELECT * FROM frozn":                                             "line 1:14 Table not found",
		"SELECT\n  idd FROM l":                                            "line 2:2 Invalid table alias or column reference 'idd': (possible column names are: id, k, v). Did you mean 'id'?",
		"SELECT l.nosuch FROM l":                                          "Invalid column reference 'nosuch'",
		"SELECT id FROM l, r":                                             "Column id Found in more than One Tables/Subqueries",
		"SELECT id FROM (SELECT id, k AS id FROM l) t":                    "Ambiguous column reference",
		"SELECT 1 FROM l JOIN l":                                          "Ambiguous table alias 'l'",
		"SELECT r.id FROM l LEFT SEMI JOIN r ON l.k = r.k":                "Invalid table alias or column reference 'r'",
		"SELECT k + id FROM l GROUP BY k":                                 "line 1:11 Expression not in GROUP BY key 'id'",
		"SELECT (SELECT 1 FROM r WHERE r.k = l.id) FROM l GROUP BY k":     "Expression not in GROUP BY key 'id'",
		"SELECT id FROM l WHERE count(*) > 1":                             "Not yet supported place for UDAF 'count'",
		"SELECT sum(count(*)) FROM l":                                     "Not yet supported place for UDAF 'count'",
		"SELECT k FROM l GROUP BY k GROUPING SETS (id)":                   "Grouping sets expression is not in GROUP BY key",
		"SELECT id FROM l HAVING id > 1":                                  "Having clause without any group-by",
		"SELECT DISTINCT k FROM l ORDER BY id":                            "Invalid table alias or column reference 'id'",
		"SELECT k FROM l SORT BY id":                                      "Invalid table alias or column reference 'id'",
		"SELECT k FROM l ORDER BY 2":                                      "Invalid position alias in ORDER BY",
		"SELECT rank() FROM l":                                            "Missing over clause",
		"SELECT upper(v) OVER () FROM l":                                  "with OVER",
		"SELECT sum(k) OVER w FROM l WINDOW w AS w2, w2 AS w":             "Cycle in Window references",
		"SELECT sum(k) OVER (RANGE 1 PRECEDING) FROM l":                   "requires at least one ORDER BY column",
		"SELECT id, explode(array(1)) FROM l":                             "UDTF's are not supported outside the SELECT clause",
		"SELECT explode(array(1)) AS (a, b)":                              "expected 1 aliases but got 2",
		"SELECT 1, 2 UNION SELECT 1":                                      "Schema of both sides of union should match",
		"SELECT 1 IN (SELECT id, k FROM l)":                               "Invalid SubQuery expression",
		"SELECT 1 FROM l LEFT JOIN r ON l.k + r.k IN (SELECT 1)":          "refers to both sides",
		"WITH a AS (SELECT * FROM a) SELECT * FROM a":                     "Recursive cte a detected",
		"SELECT * FROM broken":                                            "line 1:14 in definition of VIEW default.broken: line 1:7 Invalid table alias",
		"SELECT * FROM loop":                                              "Recursive definition of 'loop'",
		"SELECT again(1)":                                                 "Recursive definition of macro 'again'",
		"SELECT 128Y":                                                     "Invalid numerical constant",
		"SELECT DATE '2020-13-01'":                                        "Unable to convert the literal",
		"SELECT INTERVAL '1.5' DAY":                                       "Error parsing interval",
		"SELECT * FROM l TABLESAMPLE (BUCKET 1 OUT OF 2)":                 "Sampling expression needed",
		"FROM l INSERT OVERWRITE TABLE r SELECT * INSERT INTO r SELECT *": "The same output cannot be present multiple times",
		"VALUES ((SELECT 1))":                                             "a subquery cannot be in VALUES",
		"INSERT INTO l SELECT 1":                                          "column number/types are different",
		"INSERT INTO l (idd) VALUES (1)":                                  "Did you mean 'id'?",
		"INSERT INTO p SELECT array(1), 'x'":                              "from array<int> to array<bigint>",
		"INSERT INTO p (a) SELECT array(1L)":                              "lacks the dynamic partition column 'dt'",
		"INSERT INTO frozen VALUES (1, 2)":                                "A view cannot be used as target",
	})
}

func TestLimits(t *testing.T) {
	f := newFixture(t)
	f.macro("twice(x int) x + x")
	chain, keys := "WITH w0 AS (SELECT 1)", "id"
	for i := range 2000 {
		chain += fmt.Sprintf(", w%d AS (SELECT * FROM w%d)", i+1, i)
	}
	for i := range 12 {
		keys += fmt.Sprint(", id + ", i)
	}
	f.wantErrors(map[string]string{
		"SELECT " + strings.Repeat("twice(", 60) + "id" + strings.Repeat(")", 60) + " FROM l": "more than 1000000 parts",
		chain + " SELECT * FROM w2000":                "nested more than 2000 deep",
		"SELECT 1 FROM l GROUP BY CUBE(" + keys + ")": "more than 4096 grouping sets",
	})
}

// FuzzQuery checks that no statement makes the analyzer panic.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		"SELECT k, grouping(k), sum(DISTINCT id), rank() OVER (ORDER BY max(v)) r FROM l GROUP BY ROLLUP(k) HAVING count(*) IN (SELECT id FROM r) QUALIFY r = 1 ORDER BY 1",
		"WITH w (a) AS (VALUES (1.5)) SELECT (SELECT a FROM w WHERE a > l.k ORDER BY 1 LIMIT 1), e FROM l LATERAL VIEW explode(array(id)) t AS e",
		"FROM l JOIN r USING (k) INSERT INTO p PARTITION (dt) SELECT NULL, k + 1 DAYS INSERT OVERWRITE DIRECTORY '/x' SELECT TRANSFORM(l.*) USING 'cat'",
		"SELECT * FROM l WHERE k > ALL (SELECT count(*) FROM r WHERE r.v < l.v) EXCEPT ALL SELECT * FROM r TABLESAMPLE (BUCKET 1 OUT OF 2 ON k)",
	} {
		f.Add(seed)
	}
	tables := newFixture(f)
	f.Fuzz(func(t *testing.T, text string) {
		session := fixture{Env: tables.Env, t: t}
		if _, err := session.analyze(text); err != nil && fault.KindOf(err) == fault.Internal {
			t.Fatal(err)
		}
	})
}
