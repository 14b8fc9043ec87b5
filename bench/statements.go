package main

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// statementScript has every kind of statement, and ends by dropping what it made.
//
//go:embed statements.sql
var statementScript string

// formatScript is run for each of storedFormats.
const formatScript = `
-- query write_${format}
CREATE TABLE rides_${format} ${clause} AS SELECT id, rider, city, km, fare, started, note FROM rides;
-- query scan_${format}
SELECT city, count(DISTINCT rider), sum(km), max(fare), min(started), max(note) FROM rides_${format} GROUP BY city;
-- query drop_${format}
DROP TABLE rides_${format};
`

var storedFormats = [][2]string{
	{"text", "STORED AS TEXTFILE"}, {"sequencefile", "STORED AS SEQUENCEFILE"}, {"rcfile", "STORED AS RCFILE"},
	{"parquet", "STORED AS PARQUET"}, {"orc", "STORED AS ORC"}, {"avro", "STORED AS AVRO"}, {"json", "STORED AS JSONFILE"},
	{"csv", "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"},
}

// statementCases returns the cases, for so many days of so many rides each.
func statementCases(o *options, data string, days, rides float64) ([]benchCase, error) {
	var formats strings.Builder
	for _, f := range storedFormats {
		formats.WriteString(strings.NewReplacer("${format}", f[0], "${clause}", f[1]).Replace(formatScript))
	}
	s, err := parseScript(strings.NewReplacer(
		"-- each format", formats.String(), "${data}", strings.Trim(hiveString(data), "'"), "${seed}", fmt.Sprint(o.seed),
		"${last_day}", strconv.Itoa(max(3, int(days))-1), "${last_ride}", strconv.Itoa(max(10, int(rides))-1),
	).Replace(statementScript))
	if err != nil {
		return nil, err
	}
	return s.cases, nil
}

// A passage is the fastest run of a statement through one entrance.
type passage struct {
	name string
	took time.Duration
	rows int
}

// runStatements times each statement through each entrance, and wants as many rows from all.
func runStatements(o *options) error {
	fmt.Fprintf(o.out, "\nstatements at scale %g, in ms\n%-22s", o.scale, "")
	var columns [][]passage
	for _, open := range entrances {
		dir, err := os.MkdirTemp(o.scratch, "")
		if err != nil {
			return err
		}
		e, err := open(o, dir)
		if err != nil {
			return err
		}
		column, err := passThrough(o, e)
		if err = errors.Join(err, e.close(), os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		columns = append(columns, column)
		fmt.Fprintf(o.out, " %9s", e.name)
	}
	fmt.Fprintf(o.out, " %9s\n", "rows")
	for i, first := range columns[0] {
		fmt.Fprintf(o.out, "%-22s", first.name)
		for _, column := range columns {
			if column[i].rows != first.rows {
				return fmt.Errorf("%s gave %d rows one way and %d another", first.name, first.rows, column[i].rows)
			}
			fmt.Fprintf(o.out, " %9s", millis(column[i].took))
		}
		fmt.Fprintf(o.out, " %9d\n", first.rows)
	}
	fmt.Fprintf(o.out, "%d statements pass\n", len(columns[0]))
	return nil
}

func passThrough(o *options, e *entrance) ([]passage, error) {
	data := filepath.Join(e.data, "files")
	side := math.Sqrt(o.scale) // a million rides at scale 1
	cases, err := statementCases(o, data, 100*side, 10_000*side)
	if err != nil {
		return nil, err
	}
	best := make([]passage, len(cases))
	for run := 0; run == 0 || run < o.runs && !o.checkOnly; run++ {
		for i, c := range cases {
			start := time.Now()
			rows, err := e.run(c.sql[hq])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			if took := time.Since(start); run == 0 || took < best[i].took {
				best[i] = passage{c.name, took, rows}
			}
		}
		if err := os.RemoveAll(data); err != nil {
			return nil, err
		}
	}
	return best, nil
}
