package main

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	switch err := serveIfWorker(); {
	case errors.Is(err, errNotWorker):
		os.Exit(m.Run())
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// tinyRunner returns a function that runs the command at a tiny scale, and wants some texts in its output.
func tinyRunner(t *testing.T, cache string) func(args string, want ...string) {
	return func(args string, want ...string) {
		t.Run(strings.ReplaceAll(args, cache, ""), func(t *testing.T) {
			var out strings.Builder
			err := run(append([]string{"-cache", cache, "-scale", "0.01"}, strings.Fields(args)...), &out)
			wantAll(t, fmt.Sprint(&out, "error: ", err), want...)
			if err != nil && !slices.ContainsFunc(want, func(text string) bool { return strings.HasPrefix(text, "error: ") }) {
				t.Errorf("got %v after:\n%s", err, &out)
			}
		})
	}
}

func wantAll(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestEnginesAgreeAtTinyScale(t *testing.T) {
	cache := t.TempDir()
	f := tinyRunner(t, cache)
	f("-check tpch", "22 of 22 pass")
	f("-check -formats parquet-zstd,text,text-gzip,orc,sequencefile,rcfile,avro,json,csv -only 1,2,10 -discard tpch", "3 of 3 pass")
	if kept, _ := filepath.Glob(cache + "/tpch-0.01/*"); len(kept) != 1 {
		t.Errorf("-discard kept %v", kept)
	}
	f("-check tpcds", "99 of 99 pass")
	f("-check weblog", "42 of 42 pass")
	f("-check -formats text,orc -only one_user weblog", "1 of 1 pass")
	f("-runs 1 -only 18,sort,join,distinct,window limited", "5 of 5 pass", "agree, 7 rows", "hq-limited: 5 cases")
	f("-runs 1 partitions write", "3 of 3 pass", "4 of 4 pass", "geometric mean speed")
	f("-check functions", " pass")
	f("-check idioms", " pass")
	program := filepath.Join(cache, "hq")
	if printed, err := exec.Command("go", "build", "-C", "..", "-o", program, "./cmd/hq").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	f("-check -hq "+program+" statements", "scan_orc", " statements pass")

	script := filepath.Join(cache, "mine.sql")
	text := "-- query same\nSELECT count(*) FROM nation;\n-- query other\nSELECT 1;\n-- in duckdb\nSELECT 2;\n"
	if err := os.WriteFile(script, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	custom := fmt.Sprintf("-runs 1 -queries %s -tables %s/tpch-0.01/parquet ", script, cache)
	f(custom+"custom", "1 of 2 pass", "hq gives [1], and it [2]", "error: mine at scale")
	f(custom+"-only same -formats parquet,text -json "+cache+"/a.json custom", "1 of 1 pass")
	f("-merge "+cache+"/a.json", "| mine | 0.01 | text |", "over that on Snappy Parquet")
}

func TestPythonPeers(t *testing.T) {
	python := os.Getenv("HQ_TEST_PYTHON")
	if python == "" {
		t.Skip("set HQ_TEST_PYTHON to a Python that has pyarrow, and any of the peers")
	}
	f := tinyRunner(t, t.TempDir())
	f("-python "+python+" -check -peers installed -formats pyarrow,pyarrow-zstd -only 1,6 tpch", "rows\n2 of 2 pass")
}

func TestScripts(t *testing.T) {
	s, err := parseScript("-- A title\n-- setup\nSET a=1;\nSET b=';';\n-- in duckdb, spark\nc;\n-- query one\nx;\n-- in duckdb\ny;\n-- in polars\nz\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.setup[hq], s.setup[spark], s.setup[polars], s.cases[0].sql); got != "[SET a=1 SET b=';'] [c] [] [x y y y z x x x]" {
		t.Errorf("got %s", got)
	}
	for _, bad := range []string{"x;", "-- in duckdb\nx;", "-- query a\n", "-- query a\nx;\ny;", "-- query a\nx;\n-- in nobody\ny;"} {
		if _, err := parseScript(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestHiveNullOrder(t *testing.T) {
	got := withHiveNullOrder("SELECT * FROM (a ORDER BY b) t ORDER BY f(c, d) DESC, e, g NULLS FIRST LIMIT 3")
	if want := "SELECT * FROM (a ORDER BY b) t ORDER BY f(c, d) DESC NULLS FIRST, e NULLS LAST, g NULLS FIRST LIMIT 3"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSummaries(t *testing.T) {
	// Each run has two cases, in which hq takes the given times and DuckDB 8 ms.
	timed := func(scale float64, threads int, first, second float64) result {
		r := result{conditions: conditions{Suite: "a<b", Scale: scale, Format: "parquet", Threads: threads}}
		for i, ms := range []float64{first, second} {
			r.Cases = append(r.Cases, caseResult{Name: fmt.Sprint(i), Engines: map[string]measurement{
				"hq": {Millis: ms, PeakMB: 50}, "DuckDB": {Millis: 8, PeakMB: 100}, "Spark": {Problem: []string{"no such function", differs}[i]},
			}})
		}
		return r
	}
	results := []result{timed(1, 2, 99, 99), timed(1, 1, 2, 32), timed(10, 2, 10, 160), timed(1, 2, 1, 16)}
	wantAll(t, resultsAsMarkdown(results),
		"| a<b | 1 | parquet | 2 | DuckDB | 2 | 17 | 16 | 2.00x | 0.50x (1) | 1 | 0.50 |",
		"| Spark | 0; 1 more did not run; 1 more answered otherwise |",
		"| a<b | 1 | parquet | 2 | 2 | 2.00x |", "| a<b | 10 | parquet | 2 | 2 | 10.00x |")
	var chart struct {
		Dots []struct{} `xml:"circle"`
	}
	if err := xml.Unmarshal([]byte(resultsAsChart(results)), &chart); err != nil || len(chart.Dots) != 6 {
		t.Errorf("the chart has %d dots: %v", len(chart.Dots), err)
	}
}

func TestAgreement(t *testing.T) {
	// Rows are spelled with spaces between them and commas within. A float ends in "f".
	parse := func(text string) *answer {
		a := &answer{Columns: []string{"a", "b"}}
		for row := range strings.FieldsSeq(text) {
			var cells []cell
			for value := range strings.SplitSeq(row, ",") {
				_, fraction, _ := strings.Cut(value, ".")
				switch {
				case value == "NULL":
					cells = append(cells, cell{Kind: nullCell})
				case value[0] > '9':
					cells = append(cells, cell{Kind: textCell, Text: value})
				case strings.HasSuffix(value, "f"):
					cells = append(cells, cell{Kind: approximateCell, Text: strings.TrimSuffix(value, "f")})
				default:
					cells = append(cells, cell{Kind: exactCell, Text: value, Scale: len(fraction)})
				}
			}
			a.Rows = append(a.Rows, cells)
		}
		return a
	}
	f := func(clauses, ours, theirs string, want bool) {
		t.Helper()
		if err := agree("SELECT a, b FROM t "+clauses, parse(ours), parse(theirs)); (err == nil) != want {
			t.Errorf("%s: %s against %s: got %v", clauses, ours, theirs, err)
		}
	}
	f("", "0.333333", "0.3333333333f", true)
	f("", "0.333335", "0.3333333333f", false)
	f("", "0.58", "0.57f", true) // 0.575 is a little less as a float
	f("", "1.01", "1.02", false)
	f("", "1", "1.4f", false)
	f("", "9007199254740993", "9007199254740992", false)
	f("", "1000000.0000001f", "1000000f", true)
	f("", "0", "NULL", false)
	f("", "1 2", "1", false)
	f("", "1,x 2,y", "2,y 1,x", true)
	f("", "1,x 1,x 2,y", "1,x 2,y 2,y", false)
	f("ORDER BY a", "2,y 1,x", "1,x 2,y", false)
	f("ORDER BY t.a DESC NULLS LAST", "2,z 1,y 1,x", "2,z 1,x 1,y", true)
	f("ORDER BY 1, b", "1,y 1,x", "1,x 1,y", false)
	f("ORDER BY a LIMIT 3", "1,x 2,y 2,w", "1,x 2,y 2,z", true)
	f("ORDER BY a LIMIT 4", "1,x 2,y 2,w", "1,x 2,y 2,z", false)
	f("ORDER BY a LIMIT 3", "1,w 2,y 2,z", "1,x 2,y 2,z", false)
	f("ORDER BY a, f(b, 1) LIMIT 3", "1,x 2,y 2,w", "1,x 2,y 2,z", false)
	f("JOIN (SELECT c FROM u ORDER BY a) v", "2,y 1,x", "1,x 2,y", true)
}
