package ql_test

import (
	"testing"

	"hq/formats/formattest"
)

func TestATablesPropertiesWinOverItsSerDes(t *testing.T) {
	f, _ := withFiles(t, "t/a", "1,2|3\x014\n")
	f.run("CREATE EXTERNAL TABLE t (a string, b string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${d}/t' TBLPROPERTIES ('field.delim'=',')")
	f.want("SELECT a FROM t", "1\n")
	f.want("ALTER TABLE t SET TBLPROPERTIES ('field.delim'='1'); SELECT a FROM t", "1,2|3\n") // a number is a byte's code
}

// Hive's DeprecatedLzoTextInputFormat would skip the files that do not end in .lzo.
func TestADirectoryMayMixCodecs(t *testing.T) {
	load := func(path string) string { return string(formattest.Load(t, path)) }
	f, _ := withFiles(t, "t/a.lzo", load("../formats/text/testdata/stored.lzo"), "t/a.lzo.index", "\x00\x00\x00\x00\x00\x00\x00\x26",
		"t/b", "plain\n", "t/c.gz", gzipped(t, "gzip\n"), "t/d.snappy", "\x00\x00\x00\x02\x00\x00\x00\x04\x02\x04s\n")
	f.want(`CREATE EXTERNAL TABLE t (s string) STORED AS INPUTFORMAT 'com.hadoop.mapred.DeprecatedLzoTextInputFormat'
		OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat' LOCATION '${d}/t'; SELECT * FROM t`, "x\nplain\ngzip\ns\n")
}

func TestOnlyAPathFindsCompressionByContent(t *testing.T) {
	f, _ := withFiles(t, "packed/a", gzipped(t, `[{"n":1},{"n":2}]`), "plain/a.gz", "n\n3\n")
	f.want("SELECT sum(n) FROM '${d}/packed'; SELECT n FROM '${d}/plain'", "3\n3\n")
	f.want("CREATE EXTERNAL TABLE packed (s string) LOCATION '${d}/packed'; SELECT ascii(s) FROM packed LIMIT 1", "31\n")
	f.wantError("CREATE EXTERNAL TABLE plain (s string) LOCATION '${d}/plain'; SELECT * FROM plain", "a.gz")
}

func TestStaleStatisticsAnswerNothing(t *testing.T) {
	f := newFixture(t)
	f.run("SET hive.compute.query.using.stats=true; CREATE TABLE t (n int); INSERT INTO t VALUES (1); ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
	addFiles(t, f.warehouse, "t/from_another_engine", "7\n")
	f.want("SELECT count(*), max(n) FROM t; SELECT count(*) FROM t; SELECT n FROM t WHERE n = 7", "2\t7\n2\n7\n")
	f.want("ALTER TABLE t SET TBLPROPERTIES ('numRows'='0'); SELECT count(*) FROM t", "2\n")
}
