package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
)

// functionCalls has a line for each function: its name, a call in hq, and DuckDB's nearest form if it
// has one, between tabs. "=" stands for hq's call, and a leading "~" says that the answers differ.
//
//go:embed functions.tsv
var functionCalls string

// sampleColumns are the arguments: name, Hive's type, and DuckDB's expression of the row number n.
// Each is NULL now and then, and the strings are too varied for a dictionary.
var sampleColumns = [][3]string{
	{"g", "INT", "(hash(n) % 1000)::INTEGER"},
	{"i", "INT", "(hash(n, 1) % 1000000)::INTEGER"},
	{"k", "INT", "(1 + hash(n, 2) % 9)::INTEGER"},
	{"l", "BIGINT", "(1500000000 + hash(n, 3) % 200000000)::BIGINT"},
	{"x", "DOUBLE", "(1 + hash(n, 4) % 100000000) / 1000"},
	{"u", "DOUBLE", "(1 + hash(n, 5) % 999998) / 1000000"},
	{"price", "DECIMAL(12,2)", "(hash(n, 6) % 10000000 / 100)::DECIMAL(12,2)"},
	{"b", "BOOLEAN", "hash(n, 7) % 2 = 0"},
	{"d", "DATE", "DATE '1990-01-01' + (hash(n, 8) % 14000)::INTEGER"},
	{"ts", "TIMESTAMP", "make_timestamp((1500000000 + hash(n, 9) % 200000000)::BIGINT * 1000000)"},
	{"word", "STRING", "'Word' || substr(md5(n::VARCHAR), 1, 4 + n % 7)"},
	{"s", "STRING", "' the ' || substr(md5(n::VARCHAR), 1, 6) || ' quick Fox ' || n || ' jumps over '"},
	{"csv", "STRING", "concat_ws(',', n, 'red', substr(md5(n::VARCHAR), 1, 5), n % 97, 'end')"},
	{"pairs", "STRING", "'a:' || n || ',b:' || n % 97 || ',c:end'"},
	{"digits", "STRING", "(hash(n, 10) % 100000000)::VARCHAR"},
	{"hexed", "STRING", "substr(md5(n::VARCHAR), 1, 16)"},
	{"clock", "STRING", "make_timestamp((1500000000 + hash(n, 11) % 200000000)::BIGINT * 1000000)::VARCHAR"},
	{"url", "STRING", "'https://host' || n % 50 || '.example.org/a/' || n || '?id=' || n % 1000 || '&q=x#top'"},
	{"doc", "STRING", `'{"id":' || n || ',"tags":["a","b"],"user":{"name":"u' || n % 5000 || '","age":' || n % 80 || '},"ok":true}'`},
	{"xml", "STRING", "'<a><b>' || n || '</b><c>x</c></a>'"},
	{"ints", "ARRAY<INT>", "[n % 10, n % 7, n % 1000, 3]::INTEGER[]"},
	{"words", "ARRAY<STRING>", "['a' || n % 100, 'b', 'c' || n]"},
	{"m", "MAP<STRING,INT>", "MAP {'a': n::INTEGER, 'b': (n % 7)::INTEGER}"},
	{"people", "ARRAY<STRUCT<id:INT,name:STRING>>", "[{id: (n % 100)::INTEGER, name: 'a'}, {id: 50, name: 'b' || n % 9}]"},
}

// runFunctions times every function of the registry on a million rows of Parquet.
func runFunctions(o *options) error {
	rows := max(1000, int(1e6*min(o.scale, 1)))
	var declared, generated []string
	for _, c := range sampleColumns {
		declared = append(declared, c[0]+" "+c[1])
		generated = append(generated, fmt.Sprintf("CASE WHEN n %% 100003 <> 99 THEN %s END AS %s", c[2], c[0]))
	}
	directory, err := cached(o, fmt.Sprint("functions-", rows), "DuckDB", func(w *worker, directory string) error {
		query := fmt.Sprintf("(SELECT %s FROM range(%d) t(n))", strings.Join(generated, ", "), rows)
		return copyTo(w, query, "parquet", filepath.Join(directory, "t"))
	})
	if err != nil {
		return err
	}
	directory = filepath.Join(directory, "t")
	s := suite{name: "functions"}
	s.setup[hq] = []string{fmt.Sprintf("CREATE EXTERNAL TABLE t (%s) STORED AS PARQUET LOCATION %s", strings.Join(declared, ", "), hiveString(directory))}
	s.setup[duck] = []string{table{name: "t"}.inDuckDB("parquet", directory)}
	if s.cases, err = functionCases(); err != nil {
		return err
	}
	return s.run(o)
}

// functionCases fails if the registry has a function that functions.tsv lacks, or the other way round.
func functionCases() ([]benchCase, error) {
	var cases []benchCase
	var missing, unknown []string
	timed := map[string]bool{}
	for line := range strings.Lines(functionCalls) {
		fields := append(strings.Split(strings.TrimSuffix(line, "\n"), "\t"), "")
		name, _, _ := strings.Cut(fields[0], "#") // a suffix tells apart several calls of one function
		f := builtin.Lookup(name)
		if f == nil {
			unknown = append(unknown, name)
			continue
		}
		timed[f.Name] = true
		c := benchCase{name: fields[0]}
		twin, differs := strings.CutPrefix(fields[2], "~")
		if twin == "=" {
			twin = fields[1]
		}
		if c.unchecked, c.sql[hq] = differs, functionQuery(f.Kind, fields[1], hq); twin != "" {
			c.sql[duck] = functionQuery(f.Kind, twin, duck)
		}
		cases = append(cases, c)
	}
	for _, f := range builtin.All() {
		if !f.Hidden && !timed[f.Name] {
			missing = append(missing, f.Name)
		}
	}
	if len(missing)+len(unknown) > 0 {
		return nil, fmt.Errorf("functions.tsv lacks the functions %v, and has the unknown ones %v", missing, unknown)
	}
	return cases, nil
}

// functionQuery returns a query that needs a call's result for every row, and gives one row.
// The call of a table function names a column v. A call may also be a whole query.
func functionQuery(kind udf.Kind, call string, engine int) string {
	switch {
	case strings.HasPrefix(call, "SELECT "):
		return call
	case kind == udf.Aggregate:
		return "SELECT min(v), max(v), count(v) FROM (SELECT " + call + " AS v FROM t GROUP BY g) r"
	case kind == udf.Window:
		return "SELECT max(v), count(v) FROM (SELECT " + call + " OVER (PARTITION BY g ORDER BY x, i) AS v FROM t) r"
	case kind == udf.Table && engine == hq:
		return "SELECT max(v), count(v) FROM t LATERAL VIEW " + call
	case kind == udf.Table:
		return "SELECT max(v), count(v) FROM (SELECT " + call + " FROM t) r"
	}
	return "SELECT max(v), count(v) FROM (SELECT " + call + " AS v FROM t) r"
}
