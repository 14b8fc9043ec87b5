package ddl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAvroSchemaDecidesTheColumns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.avsc")
	publish := func(fields string) {
		if err := os.WriteFile(path, []byte(`{"type":"record","name":"r","fields":[`+fields+`]}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	publish(`{"name":"userId","doc":"who","type":"int"}`)
	s := open(t, "CREATE TABLE plain (stale string) STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='"+path+"');"+
		"CREATE TABLE t PARTITIONED BY (k int) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.avro.AvroSerDe' "+
		"WITH SERDEPROPERTIES ('avro.schema.url'='"+path+"') STORED AS AVRO; INSERT INTO t VALUES (7, 1)")
	s.want("DESCRIBE plain", "userid int who")

	publish(`{"name":"added","type":"int","default":0},{"name":"userId","type":"long"}`)
	s.want("DESCRIBE plain", "added int userid bigint")
	s.want("INSERT INTO t VALUES (5, 8, 1), (6, 9, 2); SELECT * FROM t ORDER BY userid", "0 7 1 5 8 1 6 9 2")

	s.run(`ALTER TABLE t SET SERDEPROPERTIES ('avro.schema.literal'='{"type":"record","name":"r","fields":[{"name":"userId","type":"double"}]}')`)
	s.want("SELECT * FROM t ORDER BY userid", "7.0 1 8.0 1 9.0 2")

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := s.try("SELECT * FROM plain"); err == nil || !strings.Contains(err.Error(), "t.avsc") {
		t.Errorf("got %v", err)
	}
	s.run("DROP TABLE plain")
}

func TestAvroWidensSmallIntegers(t *testing.T) {
	s := open(t, "CREATE TABLE t STORED AS AVRO AS SELECT 1Y AS a, named_struct('x', 2S) AS s")
	s.want("DESCRIBE t", "a int s struct<x:int>")
	s.want("INSERT INTO t SELECT 1000, named_struct('x', 100000); SELECT a, s.x FROM t ORDER BY a", "1 2 1000 100000")
}

func TestCSVColumnsAreStringsToQueriesAlone(t *testing.T) {
	s := open(t, "CREATE TABLE t (a int, b date) PARTITIONED BY (k int) CLUSTERED BY (a) INTO 2 BUCKETS "+
		"ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'; INSERT INTO t VALUES ('007', 'soon', 1), (10, NULL, 1);"+
		"INSERT INTO t VALUES (9, 'a\\nb', 1); ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
	s.want("SELECT a, length(b) FROM t ORDER BY a", "007 4 10 0 9 3")
	if shown := s.run("SHOW CREATE TABLE t"); !strings.Contains(shown, "`a` int") {
		t.Errorf("got %s", shown)
	}
}
