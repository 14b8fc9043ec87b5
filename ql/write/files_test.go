package write_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
)

func TestEmptyResults(t *testing.T) {
	p := start(t, twoTables)
	p.want("INSERT OVERWRITE TABLE p SELECT * FROM p WHERE n > 5;"+rowsOfP, "1,a 2,b")
	p.want("INSERT OVERWRITE TABLE p PARTITION (k='a') SELECT n FROM t WHERE n > 5;"+rowsOfP, "2,b")
	p.want("INSERT INTO p PARTITION (k='c') SELECT n FROM t WHERE n > 5; SHOW PARTITIONS p", "k=a k=b k=c")
	p.want("INSERT OVERWRITE TABLE t SELECT n FROM t WHERE n > 5;"+rowsOfT, "")
	p.run("INSERT OVERWRITE DIRECTORY '$root/out' SELECT * FROM t; CREATE TABLE c AS SELECT * FROM t")
	p.wantTree("out", "000000_0")
	p.wantTree("warehouse/p", "k=a/", "k=b/000000_0", "k=c/")
	p.want("SELECT count(*) FROM c", "0")
}

func TestOverwriteClearsWhatHadoopLeft(t *testing.T) {
	p := start(t, "CREATE TABLE t (n int)")
	for _, name := range []string{".000000_0.crc", "_SUCCESS", "HIVE_UNION_SUBDIR_1/000000_0", "_temporary/part"} {
		p.put("warehouse/t/"+name, "7\n")
	}
	p.run("INSERT OVERWRITE TABLE t VALUES (1)")
	p.wantTree("warehouse/t", "000000_0", "_temporary/part")
}

func TestMissingDirectoryCanBeOverwritten(t *testing.T) {
	p := start(t, twoTables)
	check(t, p.fs.RemoveAll(t.Context(), p.root+"/warehouse/p"))
	p.want("INSERT OVERWRITE TABLE p PARTITION (k='a') VALUES (3); SELECT * FROM p", "3,a")
}

func TestFailedCreateLeavesNothing(t *testing.T) {
	p := start(t, twoTables)
	p.wantError("CREATE TABLE c AS SELECT n, cast(assert_true(n < 2) AS int) AS checked FROM t", "")
	p.want("SHOW TABLES", "p t")
	if found, _ := vfs.Exists(t.Context(), p.fs, p.root+"/warehouse/c"); found {
		t.Error("the directory of the table is left")
	}
}

func TestCreateReplacesWhatADroppedTableLeft(t *testing.T) {
	p := start(t, "CREATE EXTERNAL TABLE e PARTITIONED BY (k) AS SELECT 1 n, 'a' k UNION ALL SELECT 2, 'b'; DROP TABLE e")
	p.want("CREATE EXTERNAL TABLE e PARTITIONED BY (k) AS SELECT 3 n, 'a' k; SELECT * FROM e", "3,a")
	p.wantTree("warehouse/e", "k=a/000000_0")
	p.wantError("CREATE TABLE f LOCATION '$root/warehouse/e' AS SELECT 1", "non-empty directory")
}

func TestWritesKeepAPartitionReadable(t *testing.T) {
	p := start(t, `CREATE TABLE p (n int) PARTITIONED BY (k string) STORED AS PARQUET;
		INSERT INTO p VALUES (1, 'a'), (2, 'b');
		ALTER TABLE p ADD COLUMNS (s string); ALTER TABLE p CHANGE n n bigint; ALTER TABLE p SET FILEFORMAT TEXTFILE`)
	p.want("INSERT OVERWRITE TABLE p VALUES (3, 'x', 'a'); INSERT INTO p VALUES (5000000000, 'y', 'b'); SELECT * FROM p ORDER BY n",
		"2,NULL,b 3,x,a 5000000000,y,b")
}

func TestWriteFindsThePartitionOfItsValue(t *testing.T) {
	p := start(t, "CREATE EXTERNAL TABLE p (n int) PARTITIONED BY (hour int) LOCATION '$root/p'")
	p.put("p/Hour=06/old", "1\n")
	p.want("MSCK REPAIR TABLE p; INSERT INTO p PARTITION (hour='006') VALUES (2); INSERT INTO p VALUES (3, 6); SHOW PARTITIONS p", "hour=6")
	p.wantTree("p", "Hour=06/000000_0", "Hour=06/000000_0_copy_1", "Hour=06/old")

	p.run("CREATE TABLE s (n int) PARTITIONED BY (hour string); INSERT INTO s VALUES (1, '06'); ALTER TABLE s PARTITION COLUMN (hour int)")
	p.want("INSERT OVERWRITE TABLE s VALUES (2, 6); SELECT * FROM s", "2,6")
}

func TestSmallOutputsAreOneFileEach(t *testing.T) {
	p := start(t, "CREATE TABLE source AS SELECT i FROM "+numbers(300_000), "mapreduce.input.fileinputformat.split.maxsize", "100000")
	p.run("CREATE TABLE copy AS SELECT * FROM source; CREATE TABLE p PARTITIONED BY (k) AS SELECT i, i % 3 k FROM source")
	p.wantTree("warehouse/copy", "000000_0")
	p.wantTree("warehouse/p", "k=0/000000_0", "k=1/000000_0", "k=2/000000_0")
	p.want("SELECT count(*), count(DISTINCT i), sum(i % 3 - k) FROM p", "300000,300000,0")
}

func TestOrderReachesTheFiles(t *testing.T) {
	p := start(t, "CREATE TABLE source AS SELECT i FROM "+numbers(100_000), "hq.memory.limit", "8MB")
	p.run("CREATE TABLE p PARTITIONED BY (k) AS SELECT i, i % 100 k FROM source ORDER BY i DESC")
	for _, k := range []int{0, 99} {
		var want strings.Builder
		for i := 99_900 + k; i >= 0; i -= 100 {
			fmt.Fprintln(&want, i)
		}
		if got, err := os.ReadFile(fmt.Sprintf("%s/warehouse/p/k=%d/000000_0", vfs.Path(p.root), k)); string(got) != want.String() {
			t.Errorf("partition %d is out of order (%v)", k, err)
		}
	}
}

func TestTenThousandPartitionsFitSmallLimits(t *testing.T) {
	p := start(t, "CREATE TABLE p (i int, pad string) PARTITIONED BY (k int); CREATE TABLE source AS SELECT i FROM "+numbers(200_000),
		"hq.memory.limit", "8MB", "hive.exec.max.dynamic.partitions", "10000", "mapreduce.input.fileinputformat.split.maxsize", "100000")
	var open, most atomic.Int64
	p.fs.Reset(func(_ int, call faultfs.Call) error {
		switch call.Op {
		case "Create":
			most.Store(max(most.Load(), open.Add(1)))
		case "Close":
			open.Add(-1)
		}
		return nil
	})
	s := p.mustPrepare("INSERT INTO p SELECT i, repeat('x', 60), i % 10000 FROM source")
	s.wantRows("")
	if files := len(p.tree("warehouse/p")); files != 10_000 || most.Load() > 100 || s.env.Memory.Peak() < 1<<20 {
		t.Errorf("got %d files, at most %d open at once, and %d bytes reserved", files, most.Load(), s.env.Memory.Peak())
	}
	p.want("SELECT count(*), count(DISTINCT i), sum(abs(i % 10000 - k)) FROM p", "200000,200000,0")
	p.wantError("INSERT INTO p SELECT i, '', i FROM source", "hive.exec.max.dynamic.partitions")
}

// The buckets are those that Hive 4.1 gave the same rows.
func TestBuckets(t *testing.T) {
	for version, want := range map[string]string{
		"1": "0_0,NULL 1_0,40000 1_0,6 2_0,8 2_0,3 2_0,1 5_0,7 5_0,-2",
		"2": "1_0,8 1_0,7 1_0,6 1_0,3 1_0,NULL 2_0,1 2_0,-2 6_0,40000",
	} {
		p := start(t, `CREATE TABLE b (n int, s string) CLUSTERED BY (n, s) SORTED BY (n DESC) INTO 7 BUCKETS TBLPROPERTIES ('bucketing_version'='`+version+`');
			INSERT INTO b VALUES (1, 'a'), (-2, '中'), (3, NULL), (NULL, ''), (40000, 'longer text'), (6, 'f'), (7, 'g'), (8, 'h')`)
		p.want("SELECT substr(INPUT__FILE__NAME, -3), n FROM b", want)
		if p.run("INSERT INTO b VALUES (1, 'a')"); !strings.Contains(strings.Join(p.tree("warehouse/b"), " "), "_0_copy_1") {
			t.Errorf("the second insert left %q", p.tree("warehouse/b"))
		}
	}
}

func (p *process) described(statement string, names ...string) (values []string) {
	p.t.Helper()
	printed, err := p.mustPrepare(statement).finish()
	check(p.t, err)
	for _, name := range names {
		value := "none"
		for line := range strings.Lines(printed) {
			if cells := strings.Fields(line); len(cells) == 2 && cells[0] == name {
				value = cells[1]
			}
		}
		values = append(values, value)
	}
	return values
}

func TestStatistics(t *testing.T) {
	p := start(t, "CREATE TABLE t (n int, s string, d decimal(30,2)); INSERT INTO t VALUES (5, 'abc', 1.5), (NULL, 'a', -2); INSERT INTO t VALUES (-1, NULL, 7)")
	want := func(statement, names, values string) {
		t.Helper()
		if got := strings.Join(p.described(statement, strings.Fields(names)...), " "); got != values {
			t.Errorf("%s: %s are %s, want %s", statement, names, got, values)
		}
	}
	want("DESCRIBE FORMATTED t", "numRows numFiles", "3 2")
	want("DESCRIBE FORMATTED t n", "min max num_nulls distinct_count", "-1 5 1 none")
	want("DESCRIBE FORMATTED t s", "max_col_len num_nulls", "3 1")
	want("DESCRIBE FORMATTED t d", "min max", "-2 7")

	p.put("warehouse/t/from_another_engine", "9\n9\n")
	p.want("SELECT count(*) FROM t", "5")
	p.run("INSERT INTO t VALUES (1, '', 0)")
	want("DESCRIBE FORMATTED t", "numRows numFiles", "none 4")
	want("DESCRIBE FORMATTED t n", "max", "none")
	p.run("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
	want("DESCRIBE FORMATTED t", "numRows", "6")
	want("DESCRIBE FORMATTED t n", "min max num_nulls distinct_count", "-1 9 1 4")
	p.run("TRUNCATE TABLE t")
	want("DESCRIBE FORMATTED t", "numRows totalSize", "0 0")

	p.run("CREATE TABLE p (n int) PARTITIONED BY (k date); INSERT INTO p VALUES (1, '2020-01-01'), (2, NULL), (3, NULL); ANALYZE TABLE p COMPUTE STATISTICS FOR COLUMNS")
	want("DESCRIBE FORMATTED p", "numRows numPartitions", "3 2")
	want("DESCRIBE FORMATTED p PARTITION (k='2020-01-01')", "numRows", "1")
	want("DESCRIBE FORMATTED p n", "min max", "1 3")
}

func TestValuesThatTextCannotHoldFailBeforeTheCommit(t *testing.T) {
	p := start(t, "CREATE TABLE t (s string) TBLPROPERTIES ('skip.header.line.count'='1'); INSERT INTO t VALUES ('kept')")
	p.wantError(`INSERT OVERWRITE TABLE t VALUES ('a\nb')`, "column s")
	p.want("SELECT * FROM t", "kept")
}

func TestLoad(t *testing.T) {
	p := start(t, twoTables+"; CREATE TABLE q (n int) STORED AS PARQUET; INSERT INTO q VALUES (1)")
	for _, name := range []string{"a.txt", "b.txt", "c.csv", "_SUCCESS", "d.txt._COPYING_", "sub/e.txt"} {
		p.put("in/"+name, "7\n")
	}
	p.wantError("LOAD DATA INPATH '$root/in/*.none' INTO TABLE t", "No files matching")
	p.wantError("LOAD DATA INPATH '$root/in/a.txt' INTO TABLE q", "does not match the file format")
	p.wantError("LOAD DATA INPATH '$root/warehouse/q' INTO TABLE t", "does not match the file format")
	p.wantError("LOAD DATA INPATH '$root/in/a.txt' INTO TABLE p PARTITION (k)", "partition column k")
	p.run("LOAD DATA LOCAL INPATH '$root/in/a.txt' INTO TABLE p PARTITION (k='c'); LOAD DATA INPATH '$root/in/*.{txt,csv}*' INTO TABLE p PARTITION (k='c')")
	p.wantTree("warehouse/p/k=c", "a.txt", "a_copy_1.txt", "b.txt", "c.csv")
	p.wantTree("in", "_SUCCESS", "d.txt._COPYING_", "sub/e.txt")
}

// Renames into the trash, or out of a source, fail across devices.
func TestOtherDevices(t *testing.T) {
	p := start(t, twoTables)
	p.put("in/file", "7\n")
	p.fs.Reset(func(_ int, call faultfs.Call) error {
		if call.Op == "Rename" && (strings.Contains(call.Loc, "/trash/") || strings.Contains(call.Loc, "/new/")) {
			return vfs.ErrCrossDevice
		}
		return nil
	})
	p.want("LOAD DATA INPATH '$root/in' OVERWRITE INTO TABLE t;"+rowsOfT, "7")
	p.wantTree("in")
	p.wantTree("warehouse/t", "file")
	if got := p.trashed(); len(got) != 2 {
		t.Errorf("the trash holds %q", got)
	}
}

func TestUnsupportedTargetsAreRefusedByName(t *testing.T) {
	p := start(t, "CREATE TABLE o (n int) PARTITIONED BY (k int) STORED AS INPUTFORMAT 'x.OwnInputFormat' OUTPUTFORMAT 'x.OwnOutputFormat'; CREATE VIEW v AS SELECT 1; CREATE TABLE i (n int) TBLPROPERTIES ('table_type'='ICEBERG')")
	p.wantError("INSERT INTO o SELECT 1, 1 WHERE false", "OwnInputFormat")
	p.wantError("INSERT INTO v VALUES (1)", "view")
	p.wantError("INSERT INTO i VALUES (1)", "Iceberg")
	p.wantError("CREATE TABLE a (n int) STORED AS ORC TBLPROPERTIES ('transactional'='true')", "transactional")
}
