package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func runTPC(o *options, name string) error {
	d, queries, err := loadTPC(o, name)
	if err != nil {
		return err
	}
	return d.runInFormats(o, suite{name: name, script: *queries})
}

// loadTPC returns TPC-H or TPC-DS, as DuckDB's extension of that name has it.
func loadTPC(o *options, name string) (*dataset, *script, error) {
	generator := map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}[name]
	d := &dataset{name: fmt.Sprintf("%s-%g", name, o.scale)}
	d.generate = func(w *worker, directory string) error {
		database := filepath.Join(o.scratch, d.name+".duckdb") // on disk, so that any scale fits
		defer os.Remove(database)
		err := w.exec("ATTACH "+duckString(database)+" AS generated", "USE generated", fmt.Sprintf("CALL %s(sf = %g)", generator, o.scale))
		if err != nil {
			return err
		}
		tables, err := w.query("SHOW TABLES")
		for _, row := range tables {
			if err == nil {
				err = copyTo(w, row[0].Text, baseFormat, filepath.Join(directory, row[0].Text))
			}
		}
		return err
	}
	if err := d.discover(o); err != nil {
		return nil, nil, err
	}
	w, err := startWorker("DuckDB", o)
	if err != nil {
		return nil, nil, err
	}
	defer w.close()
	rows, err := w.query("SELECT query_nr, query FROM " + name + "_queries() ORDER BY 1")
	queries := &script{}
	for _, row := range rows {
		c := benchCase{name: row[0].Text}
		c.sql[duck] = strings.TrimRight(row[1].Text, "; \n")
		c.sql[hq] = strings.ReplaceAll(c.sql[duck], `"`, "`")
		c.shareSpellings()
		queries.cases = append(queries.cases, c)
	}
	return d, queries, err
}
