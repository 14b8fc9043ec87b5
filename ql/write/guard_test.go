package write_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/internal/vfs"
)

// guarded returns a process whose home, working directory and tables all lie in the test's own directory.
func guarded(t *testing.T) *process {
	p := start(t, `
		CREATE DATABASE db LOCATION '$root/databases/db';
		CREATE EXTERNAL TABLE neighbour (n int) LOCATION '$root/data/neighbour';
		INSERT INTO neighbour VALUES (1)`)
	for _, dir := range []string{"people/ann", "jobs/nightly", "databases/db", "warehouse"} {
		p.put(dir+"/precious", "1\n")
	}
	t.Setenv("HOME", vfs.Path(p.root)+"/people/ann")
	t.Chdir(vfs.Path(p.root) + "/jobs/nightly")
	check(t, os.Symlink("data", vfs.Path(p.root)+"/link"))
	return p
}

func (p *process) files() []string {
	return slices.DeleteFunc(p.tree(""), func(path string) bool { return strings.Contains(path, "/.hq/") })
}

func TestGuardRefusesPreciousDirectories(t *testing.T) {
	p := guarded(t)
	before := p.files()
	for dir, why := range map[string]string{
		"people/ann": "home directory", "people/": "home directory", "warehouse": "warehouse", "warehouse/.hq": "catalog",
		"databases/db": "database db", "databases": "database db", "data/": "table default.neighbour",
		"link": "table default.neighbour", "data/neighbour/..": "table default.neighbour", "": "will not delete",
	} {
		at := "'$root/" + dir + "'"
		p.wantError("INSERT OVERWRITE DIRECTORY "+at+" SELECT 1", why)
		p.wantError("CREATE TABLE t (n int) LOCATION "+at+"; INSERT OVERWRITE TABLE t SELECT 1", why)
		p.wantError("TRUNCATE TABLE t", why)
		p.wantError("LOAD DATA LOCAL INPATH '$root/jobs/nightly/precious' OVERWRITE INTO TABLE t", "will not delete")
		p.warnings = nil
		p.run("DROP TABLE t PURGE; CREATE TABLE t (n int) PARTITIONED BY (k int); ALTER TABLE t ADD PARTITION (k=1) LOCATION " + at)
		p.wantError("INSERT OVERWRITE TABLE t VALUES (1, 1)", "will not delete")
		p.run("ALTER TABLE t DROP PARTITION (k=1) PURGE; ALTER TABLE t ADD PARTITION (k=1) LOCATION " + at + "; DROP TABLE t")
		if after := p.files(); !slices.Equal(after, before) || len(p.warnings) != 3 {
			t.Fatalf("with %s the files became %q, and the warnings were %q", at, after, p.warnings)
		}
	}
	p.wantError("INSERT OVERWRITE LOCAL DIRECTORY '.' SELECT 1", "working directory")
	p.wantError("INSERT OVERWRITE LOCAL DIRECTORY '..' SELECT 1", "working directory")
}

func TestDropSparesWhatIsNotOnlyTheTables(t *testing.T) {
	p := guarded(t)
	p.want("CREATE TABLE twin (n int) LOCATION '$root/link/neighbour'; DROP TABLE twin; SELECT * FROM neighbour", "1")
	p.run("CREATE EXTERNAL TABLE db.e AS SELECT 1; CREATE TABLE db.m AS SELECT 1; DROP DATABASE db CASCADE; DROP TABLE neighbour")
	p.wantTree("databases/db", "e/000000_0", "precious")
	p.wantTree("data", "neighbour/000000_0")

	p.run("CREATE TABLE kept AS SELECT 1; ALTER TABLE kept SET TBLPROPERTIES ('EXTERNAL'='TRUE'); DROP TABLE kept")
	p.wantTree("warehouse/kept", "000000_0")
	p.run("CREATE EXTERNAL TABLE purged TBLPROPERTIES ('external.table.purge'='true') AS SELECT 1; DROP TABLE purged")
	p.wantTree("warehouse/purged")
}

func TestPartitionCannotTakeItsSiblings(t *testing.T) {
	p := start(t, "CREATE TABLE p (n int) PARTITIONED BY (y int, m int); INSERT INTO p VALUES (1, 1, 1)")
	for _, dir := range []string{"$root/warehouse/p/", "y=1/"} {
		p.run("ALTER TABLE p ADD PARTITION (y=2, m=2) LOCATION '" + dir + "'")
		p.wantError("INSERT OVERWRITE TABLE p VALUES (2, 2, 2)", "holds other partitions")
		p.want("ALTER TABLE p DROP PARTITION (y=2); SELECT * FROM p", "1,1,1")
	}
}

func TestLoadCannotDeleteItsSource(t *testing.T) {
	p := start(t, twoTables)
	for _, source := range []string{"LOCAL INPATH '$root/warehouse/t/000000_0'", "INPATH '$root/warehouse/t'"} {
		p.wantError("LOAD DATA "+source+" OVERWRITE INTO TABLE t", "source of the LOAD")
	}
	p.want(rowsOfT, "1 2")
}

func TestPartitionValuesStayInsideTheTable(t *testing.T) {
	p := start(t, `CREATE TABLE p (n int) PARTITIONED BY (k string);
		INSERT INTO p VALUES (1, '../x'), (2, '..'), (3, '/etc'), (4, 'a\nb'), (5, ''), (6, NULL);
		INSERT INTO p PARTITION (k='../../y') VALUES (7)`)
	p.wantTree("warehouse/p", "k=%2Fetc/000000_0", "k=../000000_0", "k=..%2F..%2Fy/000000_0", "k=..%2Fx/000000_0",
		"k=__HIVE_DEFAULT_PARTITION__/000000_0", "k=a%0Ab/000000_0")
	p.want("SELECT k FROM p WHERE n IN (1, 7) ORDER BY n", "../x ../../y")
	p.wantError("CREATE TABLE `../t` (n int)", "")
	p.wantError("CREATE DATABASE `a/b`", "not a valid object name")
}

func (p *process) trashed() (paths []string) {
	for _, path := range p.tree("warehouse/.hq/trash") {
		_, rest, _ := strings.Cut(path, vfs.Path(p.root)+"/warehouse/")
		paths = append(paths, rest)
	}
	slices.Sort(paths)
	return paths
}

func TestTrash(t *testing.T) {
	p := start(t, twoTables+"; CREATE TABLE quick TBLPROPERTIES ('auto.purge'='true') AS SELECT 1")
	p.run("TRUNCATE TABLE quick; ALTER TABLE p DROP PARTITION (k='b') PURGE; INSERT OVERWRITE TABLE p VALUES (3, 'a'); DROP TABLE t")
	if got, want := p.trashed(), []string{"p/k=a/000000_0", "t/000000_0", "t/000000_0_copy_1"}; !slices.Equal(got, want) {
		t.Errorf("the trash holds %q, want %q", got, want)
	}

	stamp := func(age time.Duration) string {
		return "warehouse/.hq/trash/" + time.Now().Add(-age).UTC().Format("20060102T150405") + "-X-0"
	}
	old, recent := stamp(25*time.Hour), stamp(23*time.Hour)
	p.put(old+"/file", "")
	p.put(recent+"/file", "")
	p.run("DROP TABLE p")
	p.wantTree(old)
	p.wantTree(recent, "file")
}

func TestOldRecordsExpire(t *testing.T) {
	p := start(t, twoTables)
	state := vfs.Path(p.root) + "/warehouse/.hq/"
	long := time.Now().Add(-100 * time.Hour)
	for _, path := range p.tree("warehouse/.hq") {
		check(t, os.Chtimes(state+path, long, long))
	}
	if p.run("INSERT INTO t VALUES (3)"); len(p.tree("warehouse/.hq/journal")) != 1 {
		t.Errorf("the journal holds %q", p.tree("warehouse/.hq/journal"))
	}
	p.want(rowsOfT, "1 2 3")
}

func TestHDFSUsesItsOwnTrash(t *testing.T) {
	p := newProcess(t, hdfsRoot(t))
	p.run(twoTables)
	reader := p.mustPrepare(rowsOfP)
	p.want("INSERT OVERWRITE TABLE p VALUES (3, 'a');"+rowsOfP, "2,b 3,a")
	reader.wantRows("1,a 2,b")
	trash, err := vfs.Qualify(".Trash/Current/*"+vfs.Path(p.root)+"/warehouse/p/k=a/*", p.root)
	check(t, err)
	if found, err := vfs.Glob(t.Context(), p.fs, trash); len(found) != 1 {
		t.Errorf("%s matches %q, %v", trash, found, err)
	}
}

func TestTableAcrossFileSystems(t *testing.T) {
	remote := hdfsRoot(t)
	p := start(t, twoTables+"; ALTER TABLE p ADD PARTITION (k='far') LOCATION '"+remote+"/far'")
	p.put("in/file", "7\n")
	p.run("INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, 'far'); LOAD DATA INPATH '$root/in' INTO TABLE p PARTITION (k='far')")
	p.want(rowsOfP, "2,b 3,a 4,far 7,far")
	p.wantTree("in")
	p.run("DROP TABLE p")
	if left, err := p.fs.List(t.Context(), remote); err != nil || len(left) > 0 {
		t.Errorf("%v is left, %v", left, err)
	}
}
