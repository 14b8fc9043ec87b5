package main

import (
	"fmt"
	"path/filepath"
	"slices"
)

// runWrites copies TPC-H's lineitem from format to format. DuckDB reads back what both engines wrote.
func runWrites(o *options) error {
	d, _, err := loadTPC(o, "tpch")
	if err != nil {
		return err
	}
	lineitem := d.tables[slices.IndexFunc(d.tables, func(t table) bool { return t.name == "lineitem" })]
	s := suite{name: "write"}
	s.setup[hq] = []string{"SET parquet.compression=SNAPPY"}
	for _, format := range []string{"text", "parquet"} {
		files, err := d.files(o, format)
		if err != nil {
			return err
		}
		t, directory := lineitem.named("from_"+format), filepath.Join(files, "lineitem")
		s.setup[hq] = append(s.setup[hq], t.inHQ(format, directory))
		s.setup[duck] = append(s.setup[duck], t.inDuckDB(format, directory))
	}
	add := func(name string, target table, format, delimiter string) *benchCase {
		c := benchCase{name: name, outputs: [engineCount]string{filepath.Join(o.scratch, name, "hq"), filepath.Join(o.scratch, name, "duckdb")}}
		c.readBack = func(directory string) string {
			return fmt.Sprintf("SELECT count(*), sum(hash(%s)) FROM %s", spell("%s::%s", lineitem.columns), target.reader(format, directory, delimiter))
		}
		s.cases = append(s.cases, c)
		return &s.cases[len(s.cases)-1]
	}
	parquet, text := fileFormats["parquet"].copyOptions, fileFormats["text"].copyOptions

	byMode := table{name: "by_mode", dividers: []column{{"l_shipmode", "VARCHAR"}}}
	byMode.columns = slices.DeleteFunc(slices.Clone(lineitem.columns), func(c column) bool { return c == byMode.dividers[0] })
	c := add("text-to-partitions", byMode, "parquet", "")
	s.setup[hq] = append(s.setup[hq], byMode.inHQ("parquet", c.outputs[hq]))
	c.sql[hq] = "INSERT OVERWRITE TABLE by_mode PARTITION (l_shipmode) SELECT " + spell("%[1]s", byMode.columns) + ", l_shipmode FROM from_text"
	c.sql[duck] = copyStatement("from_text", c.outputs[duck], parquet+", partition_by (l_shipmode)")

	// DuckDB, like hq, may write a file for each thread.
	c = add("parquet-to-parquet", lineitem, "parquet", "")
	s.setup[hq] = append(s.setup[hq], lineitem.inHQ("parquet", c.outputs[hq]))
	c.sql[hq] = "INSERT OVERWRITE TABLE lineitem SELECT * FROM from_parquet"
	c.sql[duck] = copyStatement("from_parquet", c.outputs[duck], parquet+", per_thread_output")

	c = add("export-to-text", lineitem, "text", "|")
	c.sql[hq] = "INSERT OVERWRITE LOCAL DIRECTORY " + hiveString(c.outputs[hq]) + " " + hiveDelimited + "SELECT * FROM from_parquet"
	c.sql[duck] = copyStatement("from_parquet", c.outputs[duck], text+", per_thread_output")

	c = add("print-all", lineitem, "text", `\t`)
	c.prints, c.sql[hq] = true, "SELECT * FROM from_parquet"
	c.sql[duck] = "COPY from_parquet TO " + printTarget + ` (format csv, delim '\t', header false, quote '', use_tmp_file false)`
	return s.run(o)
}
