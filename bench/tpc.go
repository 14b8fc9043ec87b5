package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func runTPC(o *options, name string) error {
	b, err := loadBenchmark(o, name)
	if err != nil {
		return err
	}
	var failures []error
	for _, format := range o.formats {
		if _, known := fileFormats[format]; !known {
			return fmt.Errorf("there is no format %q", format)
		}
		s := suite{title: fmt.Sprintf("%s at scale %g, %s", name, o.scale, format), cases: slices.Clone(b.queries)}
		if s.setup, err = b.declare(o, format); err != nil {
			return err
		}
		failures = append(failures, s.run(o))
	}
	return errors.Join(failures...)
}

// A benchmark is TPC-H or TPC-DS at one scale, as DuckDB's extension of that name has it.
type benchmark struct {
	name      string
	directory string // holds a directory for each format, and within that one for each table
	tables    []table
	queries   []benchCase
}

func loadBenchmark(o *options, name string) (*benchmark, error) {
	generator := map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}[name]
	b := &benchmark{name: fmt.Sprintf("%s-%g", name, o.scale)}
	w, err := startWorker("DuckDB", o)
	if err != nil {
		return nil, err
	}
	defer w.close()
	if err := w.exec("CALL " + generator + "(sf = 0)"); err != nil {
		return nil, err
	}
	if err := b.describe(w, name); err != nil {
		return nil, err
	}
	b.directory, err = cached(o, b.name, "DuckDB", func(w *worker, directory string) error {
		database := filepath.Join(o.scratch, b.name+".duckdb") // on disk, so that any scale fits
		defer os.Remove(database)
		err := w.exec("ATTACH "+duckString(database)+" AS generated", "USE generated", fmt.Sprintf("CALL %s(sf = %g)", generator, o.scale))
		for _, t := range b.tables {
			for _, format := range []string{"text", "parquet"} {
				if err == nil {
					err = copyTo(w, t.name, format, filepath.Join(directory, format, t.name))
				}
			}
		}
		return err
	})
	return b, err
}

// describe takes the schema and the queries from a DuckDB that has the empty tables.
func (b *benchmark) describe(w *worker, extension string) error {
	rows, err := w.query("SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY table_name, ordinal_position")
	if err != nil {
		return err
	}
	for _, row := range rows {
		if n := len(b.tables); n == 0 || b.tables[n-1].name != row[0].Text {
			b.tables = append(b.tables, table{name: row[0].Text})
		}
		t := &b.tables[len(b.tables)-1]
		t.columns = append(t.columns, column{name: row[1].Text, kind: row[2].Text})
	}
	rows, err = w.query("SELECT query_nr, query FROM " + extension + "_queries() ORDER BY 1")
	for _, row := range rows {
		text := strings.TrimRight(row[1].Text, "; \n")
		b.queries = append(b.queries, benchCase{name: row[0].Text, sql: [2]string{hq: strings.ReplaceAll(text, `"`, "`"), duck: text}})
	}
	return err
}

// declare returns the statements that declare the tables in a format. In place of a format that
// DuckDB cannot read, it gets the files from which hq makes them.
func (b *benchmark) declare(o *options, format string) (setup [2][]string, err error) {
	ours, theirs, theirFormat := filepath.Join(b.directory, format), filepath.Join(b.directory, format), format
	if source := fileFormats[format].madeFrom; source != "" {
		theirs, theirFormat = filepath.Join(b.directory, source), source
		ours, err = cached(o, b.name+"-"+format, "hq", func(w *worker, directory string) error {
			statements := []string{"SET orc.compress=SNAPPY"} // as the Parquet files are
			for _, t := range b.tables {
				statements = append(statements,
					t.named(t.name+"_source").inHQ(source, filepath.Join(theirs, t.name)),
					t.inHQ(format, filepath.Join(directory, t.name)),
					fmt.Sprintf("INSERT INTO %s SELECT * FROM %[1]s_source", t.name))
			}
			return w.exec(statements...)
		})
	}
	if fileFormats[format].shared {
		theirs, theirFormat = ours, format
	}
	for _, t := range b.tables {
		if directory := filepath.Join(ours, t.name); format == "csv" { // whose columns are all strings
			casts := strings.ReplaceAll(spell("CAST(%[1]s AS %[2]s) AS %[1]s", t.columns), "VARCHAR", "STRING")
			setup[hq] = append(setup[hq], t.named(t.name+"_csv").inHQ(format, directory),
				fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %[1]s_csv", t.name, casts))
		} else {
			setup[hq] = append(setup[hq], t.inHQ(format, directory))
		}
		setup[duck] = append(setup[duck], t.inDuckDB(theirFormat, filepath.Join(theirs, t.name)))
	}
	return setup, err
}
