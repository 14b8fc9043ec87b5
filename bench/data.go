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

// cached returns the directory of some data, which an engine makes there if it is not complete yet.
func cached(o *options, name, engine string, build func(w *worker, directory string) error) (string, error) {
	directory := filepath.Join(o.cache, name)
	marker := filepath.Join(directory, "complete")
	if _, err := os.Stat(marker); !errors.Is(err, fs.ErrNotExist) {
		return directory, err
	}
	fmt.Fprintln(os.Stderr, "bench: making", directory)
	if err := errors.Join(os.RemoveAll(directory), os.MkdirAll(directory, 0o755)); err != nil {
		return "", err
	}
	w, err := startWorker(engine, o)
	if err != nil {
		return "", err
	}
	defer w.close()
	if err := build(w, directory); err != nil {
		return "", err
	}
	return directory, os.WriteFile(marker, nil, 0o644)
}

// A table is a schema that both engines declare. Its types are spelled as DuckDB spells them.
type table struct {
	name              string
	columns, dividers []column // in the files; of partitions
}

type column struct{ name, kind string }

// A fileFormat is how each engine declares files.
type fileFormat struct {
	hive        string
	copyOptions string // with which DuckDB writes them; if empty, hq does
	nearest     string // for a format that DuckDB cannot read, the one that it reads instead
}

const (
	baseFormat = "parquet"

	hiveDelimited = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
	hiveCSV       = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' WITH SERDEPROPERTIES ('applyQuotesToAll'='false')"
	duckDelimited = `delim '|', header false, quote '', escape '', nullstr '\N'`
)

var fileFormats = map[string]fileFormat{
	"text":         {hive: hiveDelimited + "STORED AS TEXTFILE", copyOptions: "format csv, " + duckDelimited},
	"parquet":      {hive: "STORED AS PARQUET", copyOptions: "format parquet, compression snappy"},
	"sequencefile": {hive: hiveDelimited + "STORED AS SEQUENCEFILE", nearest: "text"},
	"orc":          {hive: "STORED AS ORC", nearest: "parquet"},
	"rcfile":       {hive: "STORED AS RCFILE", nearest: "text"},
	"avro":         {hive: "STORED AS AVRO", nearest: "text"},
	"json":         {hive: "STORED AS JSONFILE"},
	"csv":          {hive: hiveCSV},
}

// spell joins columns, each in a form that takes its name and its type.
func spell(form string, columns []column) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(form, c.name, c.kind)
	}
	return strings.Join(parts, ", ")
}

func (t table) named(name string) table {
	t.name = name
	return t
}

// inHQ returns the statement that declares the table over a directory.
func (t table) inHQ(format, directory string) string {
	schema := "(" + spell("%s %s", t.columns) + ")"
	if len(t.dividers) > 0 {
		schema += " PARTITIONED BY (" + spell("%s %s", t.dividers) + ")"
	}
	schema = strings.ReplaceAll(schema, "VARCHAR", "STRING")
	return fmt.Sprintf("CREATE EXTERNAL TABLE %s %s %s LOCATION %s", t.name, schema, fileFormats[format].hive, hiveString(directory))
}

// declareInHQ returns the statements that make the table's files, partitions included, ready to query.
func (t table) declareInHQ(format, directory string) []string {
	stored := t
	var view []string
	if format == "csv" { // whose columns are all strings
		stored.name += "_csv"
		casts := strings.ReplaceAll(spell("CAST(%[1]s AS %[2]s) AS %[1]s", slices.Concat(t.columns, t.dividers)), "VARCHAR", "STRING")
		view = []string{fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s", t.name, casts, stored.name)}
	}
	statements := []string{stored.inHQ(format, directory)}
	if len(t.dividers) > 0 {
		statements = append(statements, "MSCK REPAIR TABLE "+stored.name)
	}
	return append(statements, view...)
}

// inDuckDB is inHQ for DuckDB, which is given the schema too, so that it sniffs nothing.
func (t table) inDuckDB(format, directory string) string {
	return fmt.Sprintf("CREATE VIEW %s AS SELECT %s FROM %s", t.name, spell("%[1]s", slices.Concat(t.columns, t.dividers)), t.reader(format, directory, "|"))
}

func (t table) reader(format, directory, delimiter string) string {
	files := duckString(directory + strings.Repeat("/*", 1+len(t.dividers)))
	if len(t.dividers) > 0 {
		files += ", hive_partitioning = true, hive_types = {" + spell("%s: '%s'", t.dividers) + "}"
	} else {
		files += ", hive_partitioning = false"
	}
	switch columns := spell("%s: '%s'", t.columns); format {
	case "parquet":
		return "read_parquet(" + files + ")"
	case "json":
		return fmt.Sprintf("read_json(%s, format = 'newline_delimited', columns = {%s})", files, columns)
	case "csv":
		return fmt.Sprintf(`read_csv(%s, auto_detect = false, header = false, quote = '"', escape = '"', columns = {%s})`, files, columns)
	}
	return fmt.Sprintf(`read_csv(%s, auto_detect = false, delim = '%s', header = false, quote = '', escape = '', nullstr = '\N', columns = {%s})`,
		files, delimiter, spell("%s: '%s'", t.columns))
}

// copyTo has DuckDB write the rows of a table or a query as the one file of a new directory.
func copyTo(w *worker, rows, format, directory string) error {
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	return w.exec(copyStatement(rows, filepath.Join(directory, "000000_0"), fileFormats[format].copyOptions))
}

func copyStatement(rows, target, options string) string {
	return fmt.Sprintf("COPY %s TO %s (%s)", rows, duckString(target), options)
}
