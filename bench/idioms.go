package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
)

// idiomQueries is a script, as parseScript reads it.
//
//go:embed idioms.sql
var idiomQueries string

// runIdioms times queries on the first two tables of the statements suite.
func runIdioms(o *options) error {
	cases, err := statementCases(o, "", 30, 100_000*o.scale)
	if err != nil {
		return err
	}
	statements := map[string]string{}
	for _, c := range cases {
		statements[c.name] = c.sql[hq]
	}
	rides := func(directory string) string {
		return statements["create_table"] + " LOCATION " + hiveString(filepath.Join(directory, "rides"))
	}
	riders := func(directory string) string {
		return "CREATE TABLE riders (rider INT, rides BIGINT, spent DECIMAL(19,2), home STRING) STORED AS PARQUET LOCATION " +
			hiveString(filepath.Join(directory, "riders"))
	}
	directory, err := cached(o, fmt.Sprintf("rides-%g-seed%d", o.scale, o.seed), "hq", func(w *worker, directory string) error {
		_, totals, _ := strings.Cut(statements["create_as_select"], " AS ORC AS ")
		return w.exec(rides(directory), riders(directory), statements["insert_dynamic"], "INSERT INTO riders "+totals)
	})
	if err != nil {
		return err
	}
	s, err := parseScript(idiomQueries)
	if err != nil {
		return err
	}
	s.setup[hq] = []string{rides(directory), riders(directory), "MSCK REPAIR TABLE rides"}
	s.setup[duck] = []string{
		"CREATE VIEW rides AS FROM read_parquet(" + duckString(filepath.Join(directory, "rides", "*", "*")) + ", hive_types = {dt: VARCHAR})",
		"CREATE VIEW riders AS FROM read_parquet(" + duckString(filepath.Join(directory, "riders", "*")) + ")",
	}
	return (&suite{name: "idioms", script: *s}).run(o)
}
