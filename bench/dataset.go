package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A dataset is tables that can be had in any format. It starts as Snappy Parquet, and each other
// format is made from that when it is first wanted.
type dataset struct {
	name, suite string
	tables      []table
	// generate has DuckDB write a directory of Snappy Parquet for each table.
	generate func(w *worker, directory string) error
}

// files returns the directory that has a directory for each table in a format.
func (d *dataset) files(o *options, format string) (string, error) {
	name, f := filepath.Join(d.name, format), fileFormats[format]
	if format == baseFormat {
		return cached(o, name, "DuckDB", d.generate)
	}
	source, err := d.files(o, baseFormat)
	if err != nil {
		return "", err
	}
	if f.copyOptions == "" {
		return cached(o, name, "hq", func(w *worker, directory string) error { return d.insertAll(w, source, format, directory) })
	}
	return cached(o, name, "DuckDB", func(w *worker, directory string) error {
		return d.eachFile(source, directory, func(from, to string) error {
			return w.exec(copyStatement("(FROM read_parquet("+duckString(from)+", hive_partitioning = false))", to, f.copyOptions))
		})
	})
}

// insertAll has hq write the tables in a format.
func (d *dataset) insertAll(w *worker, source, format, directory string) error {
	statements := []string{"SET orc.compress=SNAPPY", "SET hive.exec.dynamic.partition.mode=nonstrict"}
	for _, t := range d.tables {
		statements = append(statements, t.named(t.name+"_source").declareInHQ(baseFormat, filepath.Join(source, t.name))...)
		statements = append(statements, t.inHQ(format, filepath.Join(directory, t.name)), fmt.Sprintf("INSERT INTO %s SELECT * FROM %[1]s_source", t.name))
	}
	return w.exec(statements...)
}

// eachFile visits the files of the tables under one directory, each with a path like its own under another.
func (d *dataset) eachFile(source, target string, visit func(from, to string) error) error {
	for _, t := range d.tables {
		files, err := dataFiles(filepath.Join(source, t.name))
		for _, file := range files {
			to := filepath.Join(target, t.name, strings.TrimSuffix(file, ".parquet"))
			if err == nil {
				err = os.MkdirAll(filepath.Dir(to), 0o755)
			}
			if err == nil {
				err = visit(filepath.Join(source, t.name, file), to)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dataFiles lists the files that Hive would read under a directory, by their paths within it.
func dataFiles(directory string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(directory), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case !strings.ContainsAny(entry.Name()[:1], "._"):
			if !entry.IsDir() {
				files = append(files, path)
			}
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return files, err
}

// discover takes the tables from the Snappy Parquet: their columns from a file, and their partition
// columns, as strings, from its path.
func (d *dataset) discover(o *options) error {
	directory, err := d.files(o, baseFormat)
	if err != nil {
		return err
	}
	files, err := dataFiles(directory)
	if err != nil {
		return err
	}
	w, err := startWorker("DuckDB", o)
	if err != nil {
		return err
	}
	defer w.close()
	for _, file := range files {
		parts := strings.Split(file, "/")
		if len(parts) < 2 || slices.ContainsFunc(d.tables, func(t table) bool { return t.name == parts[0] }) {
			continue
		}
		t := table{name: parts[0]}
		for _, part := range parts[1 : len(parts)-1] {
			key, _, _ := strings.Cut(part, "=")
			t.dividers = append(t.dividers, column{key, "VARCHAR"})
		}
		rows, err := w.query("DESCRIBE FROM read_parquet(" + duckString(filepath.Join(directory, file)) + ", hive_partitioning = false)")
		if err != nil {
			return err
		}
		for _, row := range rows {
			t.columns = append(t.columns, column{name: row[0].Text, kind: row[1].Text})
		}
		d.tables = append(d.tables, t)
	}
	return nil
}

// declare returns the statements that declare the tables in a format. In place of a format that
// DuckDB cannot read, it gets the nearest one.
func (d *dataset) declare(o *options, format string) (setup [engineCount][]string, err error) {
	theirFormat := format
	if nearest := fileFormats[format].nearest; nearest != "" {
		theirFormat = nearest
	}
	ours, err := d.files(o, format)
	if err != nil {
		return setup, err
	}
	theirs, err := d.files(o, theirFormat)
	for _, t := range d.tables {
		setup[hq] = append(setup[hq], t.declareInHQ(format, filepath.Join(ours, t.name))...)
		setup[duck] = append(setup[duck], t.inDuckDB(theirFormat, filepath.Join(theirs, t.name)))
	}
	return setup, err
}

// runInFormats runs a script on each of the chosen formats.
func (d *dataset) runInFormats(o *options, queries *script) error {
	var failures []error
	for _, format := range o.formats {
		s := suite{title: fmt.Sprintf("%s at scale %g, %s", d.suite, o.scale, format), cases: slices.Clone(queries.cases)}
		var err error
		if s.setup, err = d.declare(o, format); err != nil {
			return err
		}
		for e := range s.setup {
			s.setup[e] = append(s.setup[e], queries.setup[e]...)
		}
		failures = append(failures, s.run(o))
	}
	return errors.Join(failures...)
}
