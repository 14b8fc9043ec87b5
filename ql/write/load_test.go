package write_test

import (
	"os"
	"testing"
	"time"

	"hq/internal/vfs"
)

// The rows, and that the source stays, are what Hive 4.1 gave.
func TestLoadSortsRowsIntoPartitions(t *testing.T) {
	p := start(t, "CREATE TABLE p (n int) PARTITIONED BY (k string, j string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
		"hive.exec.dynamic.partition.mode", "strict")
	p.put("in/a.txt", "1,a,x\n2,b,y\n")
	p.put("in/b.txt", "3,a,\\N\n")
	p.put("other", "4,b,y\n")
	const rows = "; SELECT * FROM p ORDER BY n"
	p.want("LOAD DATA INPATH '$root/in' INTO TABLE p"+rows, "1,a,x 2,b,y 3,a,__HIVE_DEFAULT_PARTITION__")
	p.want("LOAD DATA LOCAL INPATH '$root/oth*' OVERWRITE INTO TABLE p"+rows, "1,a,x 3,a,__HIVE_DEFAULT_PARTITION__ 4,b,y")
	p.wantTree("in", "a.txt", "b.txt")
	p.wantError("LOAD DATA INPATH '$root/in' INTO TABLE p PARTITION (k='a')", "partition column j")
	p.wantError("LOAD DATA INPATH '$root/none' OVERWRITE INTO TABLE p", "No files matching")
	p.wantError("LOAD DATA INPATH '$root/warehouse/p/k=a/j=x' OVERWRITE INTO TABLE p", "source of the LOAD")
	p.wantError("INSERT INTO p VALUES (5, 'a', 'b')", "strict mode")
	p.want("SHOW TABLES", "p")
}

// A file that is named as a bucket's need not hold that bucket's rows.
func TestLoadHashesRowsIntoBuckets(t *testing.T) {
	p := start(t, `CREATE TABLE b (n int) PARTITIONED BY (k string) CLUSTERED BY (n) SORTED BY (n DESC) INTO 2 BUCKETS
		TBLPROPERTIES ('bucketing_version'='1')`)
	p.put("in/000000_0", "1\n2\n3\n4\n")
	p.want("LOAD DATA INPATH '$root/in' INTO TABLE b PARTITION (k='a'); SELECT substr(INPUT__FILE__NAME, -3), * FROM b",
		"0_0,4,a 0_0,2,a 1_0,3,a 1_0,1,a")
}

func TestLoadReadsSubdirectories(t *testing.T) {
	p := start(t, "CREATE TABLE t (n int); CREATE TABLE p (n int) PARTITIONED BY (k int)")
	for name, text := range map[string]string{"in/a": "1\n", "in/sub/b": "2\n", "in/sub/deep/c": "3\n", "in/_hidden/d": "9\n", "keyed/k=1/a": "4\n"} {
		p.put(name, text)
	}
	p.run("LOAD DATA LOCAL INPATH '$root/in' INTO TABLE t; LOAD DATA INPATH '$root/in' OVERWRITE INTO TABLE p PARTITION (k=5)")
	p.want("SELECT sum(n) FROM t", "6")
	p.want("SELECT sum(n * k) FROM p", "30")
	p.wantTree("in", "_hidden/d", "a", "sub/b", "sub/deep/c")
	p.wantError("LOAD DATA INPATH '$root/keyed' INTO TABLE p", "takes no partition values from directories")
	p.wantError("LOAD DATA INPATH '$root/w*' OVERWRITE INTO TABLE t", "both the source")
}

// A copy that keeps times can give a new file the name, size and time of the one that it replaces.
func TestQueryOutlastsTheLoadOfATwin(t *testing.T) {
	p := start(t, "CREATE TABLE t (n int)")
	for path, content := range map[string]string{"warehouse/t/file": "1\n", "incoming/file": "2\n"} {
		p.put(path, content)
		check(t, os.Chtimes(vfs.Path(vfs.Join(p.root, path)), time.Time{}, time.Unix(1e9, 0)))
	}
	query := p.mustPrepare(rowsOfT)
	p.want("LOAD DATA INPATH '$root/incoming' OVERWRITE INTO TABLE t;"+rowsOfT, "2")
	if rows, err := query.finish(); rows != "1" {
		t.Errorf("got %q, %v", rows, err)
	}
}
