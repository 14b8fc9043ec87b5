package main

import (
	"errors"
	"fmt"
	"os"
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

func TestEnginesAgreeAtTinyScale(t *testing.T) {
	cache := t.TempDir()
	f := func(args string, want ...string) {
		t.Run(args, func(t *testing.T) {
			var out strings.Builder
			err := run(append([]string{"-cache", cache, "-scale", "0.01"}, strings.Fields(args)...), &out)
			for _, text := range want {
				if err != nil || !strings.Contains(out.String(), text) {
					t.Fatalf("got %v, and want %q in:\n%s", err, text, &out)
				}
			}
		})
	}
	f("-check -formats text,parquet,orc,sequencefile,rcfile,avro,json,csv tpch", "22 of 22 pass")
	f("-check tpcds", "99 of 99 pass")
	f("-check weblog", "42 of 42 pass")
	f("-runs 1 partitions write", "6 of 6 pass", "4 of 4 pass", "geometric mean speed")
	f("-check functions", " pass")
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
