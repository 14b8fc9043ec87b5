package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A dataset is tables that can be had in any format. It starts as Snappy Parquet, and each other
// format is made from that when it is first wanted.
type dataset struct {
	name   string
	tables []table
	given  string // the directory of Parquet, if it is the user's
	// generate has DuckDB write a directory of Snappy Parquet for each table.
	generate func(w *worker, directory string) error
}

// files returns the directory that has a directory for each table in a format.
func (d *dataset) files(o *options, format string) (string, error) {
	name, f := filepath.Join(d.name, format), fileFormats[format]
	if format == baseFormat && d.given != "" {
		return d.given, nil
	} else if format == baseFormat {
		return cached(o, name, "DuckDB", d.generate)
	}
	source, err := d.files(o, baseFormat)
	if err != nil {
		return "", err
	}
	switch {
	case f.copyOptions != "":
		return cached(o, name, "DuckDB", func(w *worker, directory string) error {
			return d.eachFile(source, directory, func(from, to string) error { return w.exec(f.conversion(from, to)) })
		})
	case f.pyarrowCodec != "":
		return cached(o, name, pyarrowWorker, func(w *worker, directory string) error {
			return d.eachFile(source, directory, func(from, to string) error {
				_, err := w.do(request{Rewrite: &rewrite{Source: from, Target: to, Codec: f.pyarrowCodec}})
				return err
			})
		})
	}
	return cached(o, name, "hq", func(w *worker, directory string) error { return d.insertAll(w, source, format, directory) })
}

// conversion returns DuckDB's statement that copies a file of Parquet to the format.
func (f fileFormat) conversion(from, to string) string {
	rows := "(FROM read_parquet(" + duckString(from) + ", hive_partitioning = false))"
	if !f.gzip {
		return copyStatement(rows, to, f.copyOptions)
	}
	// No engine can split a gzip file, so a table of them has many.
	pieces := ", file_size_bytes '64MB', file_extension 'gz', overwrite_or_ignore, filename_pattern " + duckString(filepath.Base(to)+"_{i}")
	return copyStatement(rows, filepath.Dir(to), f.copyOptions+pieces)
}

// insertAll has hq write the tables in a format.
func (d *dataset) insertAll(w *worker, source, format, directory string) error {
	texts := []string{
		"SET orc.compress=SNAPPY", "SET hive.exec.dynamic.partition.mode=nonstrict",
		"SET hive.exec.max.dynamic.partitions=1000000", "SET hive.exec.max.dynamic.partitions.pernode=1000000",
	}
	for _, t := range d.tables {
		texts = append(texts, t.named(t.name+"_source").declareInHQ(baseFormat, filepath.Join(source, t.name))...)
		texts = append(texts, t.inHQ(format, filepath.Join(directory, t.name)), fmt.Sprintf("INSERT INTO `%s` SELECT * FROM `%[1]s_source`", t.name))
	}
	return w.exec(texts...)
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

// sharedType matches the types that every engine has.
var sharedType = regexp.MustCompile(`^(BOOLEAN|TINYINT|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DECIMAL\([\d,]+\)|VARCHAR|DATE|TIMESTAMP)$`)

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
			if !sharedType.MatchString(row[1].Text) {
				return fmt.Errorf("%s.%s has the type %s, so the script's set-up must declare the table instead", t.name, row[0].Text, row[1].Text)
			}
			t.columns = append(t.columns, column{name: row[0].Text, kind: row[1].Text})
		}
		d.tables = append(d.tables, t)
	}
	if len(d.tables) == 0 {
		return fmt.Errorf("%s has no directory of Parquet files", directory)
	}
	return nil
}

// formatsRead lists what the engines read while hq reads some formats.
func formatsRead(o *options, formats ...string) (read []string) {
	for _, format := range formats {
		for _, e := range o.engines() {
			read = append(read, engineKinds[e].formatFor(format))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(read)))
}

// runInFormats runs a suite on each of the chosen formats.
func (d *dataset) runInFormats(o *options, s suite) error {
	var failures []error
	for i, format := range o.formats {
		if err := d.prepare(o, &s, format); err != nil {
			return err
		}
		failures = append(failures, s.run(o))
		for _, read := range formatsRead(o, format) {
			if o.discard && read != baseFormat && !slices.Contains(formatsRead(o, o.formats[i+1:]...), read) {
				failures = append(failures, os.RemoveAll(filepath.Join(o.cache, d.name, read)))
			}
		}
	}
	return errors.Join(failures...)
}

// prepare makes the files of a format, and has the suite declare them.
func (d *dataset) prepare(o *options, s *suite, format string) error {
	s.format, s.declarations = format, [engineCount][]request{}
	for _, read := range formatsRead(o, format) {
		directory, err := d.files(o, read)
		if err == nil && !o.checkOnly {
			err = warm(directory)
		}
		if err != nil {
			return err
		}
		for _, e := range o.engines() {
			for _, t := range d.tables {
				if engineKinds[e].formatFor(format) == read {
					s.declarations[e] = append(s.declarations[e], t.declare(e, read, filepath.Join(directory, t.name))...)
				}
			}
		}
	}
	return nil
}

// warm reads files into the OS's cache, so that the first engine to want them does not pay for all.
func warm(directory string) error {
	paths, err := dataFiles(directory)
	if err != nil {
		return err
	}
	for _, path := range paths {
		file, err := os.Open(filepath.Join(directory, path))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
