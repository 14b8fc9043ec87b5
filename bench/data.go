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
	hive    string
	layout  string // what a reader must know; formats that differ in codec or writer share one
	nearest string // the format for a peer that cannot read this one
	gzip    bool

	// Who writes the files: DuckDB with these options, or pyarrow with this codec, or else hq.
	copyOptions, pyarrowCodec string
}

const (
	baseFormat = "parquet"

	hiveDelimited = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' "
	hiveCSV       = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' WITH SERDEPROPERTIES ('applyQuotesToAll'='false')"
	duckDelimited = `delim '|', header false, quote '', escape '', nullstr '\N'`
)

var fileFormats = map[string]fileFormat{
	"parquet":      {hive: "STORED AS PARQUET", layout: "parquet", copyOptions: "format parquet, compression snappy"},
	"parquet-zstd": {hive: "STORED AS PARQUET", layout: "parquet", copyOptions: "format parquet, compression zstd"},
	"pyarrow":      {hive: "STORED AS PARQUET", layout: "parquet", pyarrowCodec: "snappy"},
	"pyarrow-zstd": {hive: "STORED AS PARQUET", layout: "parquet", pyarrowCodec: "zstd"},
	"text":         {hive: hiveDelimited + "STORED AS TEXTFILE", layout: "text", copyOptions: "format csv, " + duckDelimited},
	"text-gzip":    {hive: hiveDelimited + "STORED AS TEXTFILE", layout: "text", gzip: true, copyOptions: "format csv, compression gzip, " + duckDelimited},
	"sequencefile": {hive: hiveDelimited + "STORED AS SEQUENCEFILE", layout: "sequencefile", nearest: "text"},
	"orc":          {hive: "STORED AS ORC", layout: "orc", nearest: "parquet"},
	"rcfile":       {hive: "STORED AS RCFILE", layout: "rcfile", nearest: "text"},
	"avro":         {hive: "STORED AS AVRO", layout: "avro", nearest: "text"},
	"json":         {hive: "STORED AS JSONFILE", layout: "json"},
	"csv":          {hive: hiveCSV, layout: "csv"},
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

// inHiveTypes returns columns with their types as Hive spells them.
func inHiveTypes(columns []column) []column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.kind == "VARCHAR" {
			columns[i].kind = "STRING"
		}
	}
	return columns
}

// inHQ returns the statement that declares the table over a directory.
func (t table) inHQ(format, directory string) string {
	schema := "(" + spell("`%s` %s", inHiveTypes(t.columns)) + ")"
	if len(t.dividers) > 0 {
		schema += " PARTITIONED BY (" + spell("`%s` %s", inHiveTypes(t.dividers)) + ")"
	}
	return fmt.Sprintf("CREATE EXTERNAL TABLE `%s` %s %s LOCATION %s", t.name, schema, fileFormats[format].hive, hiveString(directory))
}

// declareInHQ returns the statements that make the table's files, partitions included, ready to query.
func (t table) declareInHQ(format, directory string) []string {
	stored := t
	var view []string
	if format == "csv" { // whose columns are all strings
		stored.name += "_csv"
		casts := spell("CAST(`%[1]s` AS %[2]s) AS `%[1]s`", inHiveTypes(slices.Concat(t.columns, t.dividers)))
		view = []string{fmt.Sprintf("CREATE VIEW `%s` AS SELECT %s FROM `%s`", t.name, casts, stored.name)}
	}
	texts := []string{stored.inHQ(format, directory)}
	if len(t.dividers) > 0 {
		texts = append(texts, "MSCK REPAIR TABLE `"+stored.name+"`")
	}
	return append(texts, view...)
}

// inDuckDB is inHQ for DuckDB, which is given the schema too, so that it sniffs nothing.
func (t table) inDuckDB(format, directory string) string {
	columns := "*"
	if len(t.dividers) > 0 { // which DuckDB would put in order of name
		columns = spell(`"%[1]s"`, slices.Concat(t.columns, t.dividers))
	}
	return fmt.Sprintf(`CREATE VIEW "%s" AS SELECT %s FROM %s`, t.name, columns, t.reader(format, directory, "|"))
}

func (t table) reader(format, directory, delimiter string) string {
	files := duckString(directory + strings.Repeat("/[!._]*", 1+len(t.dividers)))
	if len(t.dividers) > 0 {
		files += ", hive_partitioning = true, hive_types = {" + spell(`"%s": '%s'`, t.dividers) + "}"
	} else {
		files += ", hive_partitioning = false"
	}
	columns := spell(`"%s": '%s'`, t.columns)
	switch fileFormats[format].layout {
	case "parquet":
		return "read_parquet(" + files + ")"
	case "json":
		return fmt.Sprintf("read_json(%s, format = 'newline_delimited', columns = {%s})", files, columns)
	case "csv":
		return fmt.Sprintf(`read_csv(%s, auto_detect = false, header = false, quote = '"', escape = '"', columns = {%s})`, files, columns)
	}
	return fmt.Sprintf(`read_csv(%s, auto_detect = false, delim = '%s', header = false, quote = '', escape = '', nullstr = '\N', columns = {%s})`,
		files, delimiter, columns)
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
