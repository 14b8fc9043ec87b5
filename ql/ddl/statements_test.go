package ddl_test

import (
	"strings"
	"testing"
)

// Each script starts from the same two tables, and ends in a statement that shows what it did.
func TestStatementsOfANightlyJob(t *testing.T) {
	const (
		tables = `CREATE TABLE t (n int, s string); INSERT INTO t VALUES (1, 'a'), (2, 'b');
			CREATE TABLE p (n int) PARTITIONED BY (d string, k string); INSERT INTO p PARTITION (d='x', k='a') VALUES (9);`
		rowsOfP = "; SELECT * FROM p ORDER BY n"
		// Partition 1 has no directory, and directory 2 has no partition.
		outside = "CREATE EXTERNAL TABLE e (n int) PARTITIONED BY (k int) LOCATION '$dir'; ALTER TABLE e ADD PARTITION (k=1);" +
			"dfs -rm -r $dir/k=1; INSERT OVERWRITE DIRECTORY '$dir/k=2' SELECT 5;"
	)
	for name, c := range map[string]struct{ script, words string }{
		"mixed partitions":     {"INSERT OVERWRITE TABLE p PARTITION (d='x', k) SELECT * FROM t" + rowsOfP, "1 x a 2 x b"},
		"dynamic partitions":   {"INSERT INTO p PARTITION (d, k) SELECT n, s, s FROM t" + rowsOfP, "1 a a 2 b b 9 x a"},
		"column list":          {"INSERT INTO t (s) VALUES ('c'); INSERT INTO t (s, n) SELECT 'd', 4; SELECT * FROM t WHERE s > 'b' ORDER BY s", "NULL c 4 d"},
		"if not exists":        {"INSERT OVERWRITE TABLE p PARTITION (d='x', k='a') IF NOT EXISTS SELECT 1; INSERT OVERWRITE TABLE p PARTITION (d='x', k='b') IF NOT EXISTS SELECT 2" + rowsOfP, "2 x b 9 x a"},
		"multi-insert":         {"FROM t INSERT OVERWRITE TABLE t SELECT n + 5, s INSERT INTO p SELECT n, s, s WHERE n = 1; SELECT * FROM t, p WHERE d = s", "6 a 1 a a"},
		"with":                 {"WITH w AS (SELECT max(n) n FROM t) INSERT INTO p PARTITION (d='x', k='a') SELECT n FROM w" + rowsOfP, "2 x a 9 x a"},
		"create as select":     {"CREATE TABLE c PARTITIONED BY (s) STORED AS PARQUET AS SELECT * FROM t; SHOW PARTITIONS c", "s=a s=b"},
		"create like":          {"CREATE TABLE c LIKE p; INSERT INTO c SELECT * FROM p; SHOW PARTITIONS c", "d=x/k=a"},
		"temporary table":      {"CREATE TEMPORARY TABLE t AS SELECT 7 n; DROP TABLE t; SELECT sum(n) FROM t", "3"},
		"local directory":      {"INSERT OVERWRITE LOCAL DIRECTORY '$dir' SELECT * FROM t; LOAD DATA LOCAL INPATH '$dir' INTO TABLE t; SELECT sum(n) FROM t", "6"},
		"truncate a partition": {"INSERT INTO p VALUES (1, 'y', 'a'); TRUNCATE TABLE p PARTITION (d='x')" + rowsOfP, "1 y a"},
		"alter database":       {"CREATE DATABASE o; ALTER DATABASE o SET DBPROPERTIES ('a'='b'); ALTER DATABASE o SET OWNER USER ann; ALTER DATABASE o SET LOCATION '$dir'; ALTER TABLE t RENAME TO o.u; SELECT sum(n) FROM o.u", "3"},
		"cascade":              {"ALTER TABLE p ADD COLUMNS (m int) CASCADE; ALTER TABLE p CHANGE n z string CASCADE; SELECT concat(z, '!'), m FROM p", "9! NULL"},
		"replace columns":      {"ALTER TABLE t REPLACE COLUMNS (z bigint); SELECT * FROM t ORDER BY z", "1 2"},
		"properties":           {"ALTER TABLE t SET TBLPROPERTIES ('a'='b', 'c'='d'); ALTER TABLE t UNSET TBLPROPERTIES ('c'); ALTER TABLE t SET SERDEPROPERTIES ('serialization.null.format'='a'); SELECT s FROM t ORDER BY n", "NULL b"},
		"rename a partition":   {"ALTER TABLE p PARTITION (d='x', k='a') RENAME TO PARTITION (d='../y', k='b')" + rowsOfP, "9 ../y b"},
		"move a partition":     {"INSERT OVERWRITE DIRECTORY '$dir' SELECT 5; ALTER TABLE p PARTITION (d='x', k='a') SET LOCATION '$dir'" + rowsOfP, "5 x a"},
		"exchange a partition": {"CREATE TABLE c LIKE p; ALTER TABLE c EXCHANGE PARTITION (d='x', k='a') WITH TABLE p; SELECT * FROM c UNION ALL SELECT * FROM p", "9 x a"},
		"alter view":           {"CREATE VIEW v AS SELECT 1; ALTER VIEW v AS SELECT max(n) FROM t; ALTER VIEW v SET TBLPROPERTIES ('a'='b'); ALTER VIEW v RENAME TO w; SELECT * FROM w", "2"},
		"msck add":             {outside + "MSCK REPAIR TABLE e ADD PARTITIONS; SHOW PARTITIONS e", "k=1 k=2"},
		"msck drop":            {outside + "MSCK REPAIR TABLE e DROP PARTITIONS; SHOW PARTITIONS e", ""},
		"msck sync":            {outside + "MSCK REPAIR TABLE e SYNC PARTITIONS; SELECT * FROM e", "5 2"},
		"constraints":          {"ALTER TABLE t ADD CONSTRAINT pk PRIMARY KEY (n) DISABLE NOVALIDATE; INSERT INTO t VALUES (1, 'a'); ALTER TABLE t DROP CONSTRAINT pk; SELECT count(*) FROM t", "3"},
		"analyze":              {"ANALYZE TABLE p PARTITION (d, k) COMPUTE STATISTICS; ANALYZE TABLE t COMPUTE STATISTICS NOSCAN; ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS n; SELECT count(*) FROM t", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			open(t, tables).want(strings.ReplaceAll(c.script, "$dir", t.TempDir()), c.words)
		})
	}
	s := open(t, tables)
	for word, statement := range map[string]string{
		"UPDATE": "UPDATE t SET n = 1", "DELETE": "DELETE FROM t", "MERGE": "MERGE INTO t USING p ON t.n = p.n WHEN MATCHED THEN DELETE",
	} {
		if _, err := s.try(statement); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%s: got %v, want a refusal by name", statement, err)
		}
	}
}
