package write_test

import (
	"slices"
	"testing"

	"hq/internal/vfs/faultfs"
)

func TestRefusedBranchLeavesEveryTarget(t *testing.T) {
	p := start(t, twoTables)
	p.wantError("FROM t INSERT OVERWRITE TABLE t SELECT n WHERE n = 1 INSERT OVERWRITE DIRECTORY '$root/warehouse' SELECT n", "will not delete")
	p.run("ALTER TABLE p SET TBLPROPERTIES ('immutable'='true')")
	p.wantError("FROM t INSERT OVERWRITE TABLE t SELECT n WHERE n = 1 INSERT INTO p SELECT n, 'a' WHERE n = 2", "immutable")
	p.want(rowsOfBoth, "1,a 1,t 2,b 2,t")
}

// A table and a directory cannot take effect in one step, so the one that the rows come from is last.
func TestRowsLeaveOnlyOnceTheyHaveArrived(t *testing.T) {
	const setUp = "CREATE EXTERNAL TABLE t (n int) LOCATION '$root/t'; CREATE EXTERNAL TABLE dir (n int) LOCATION '$root/dir';"
	for _, c := range []struct{ fill, move string }{
		{"t", "FROM t INSERT OVERWRITE TABLE t SELECT n WHERE n = 1 INSERT OVERWRITE DIRECTORY '$root/dir' SELECT n WHERE n = 2"},
		{"dir", "FROM dir INSERT OVERWRITE DIRECTORY '$root/dir' SELECT n WHERE n = 1 INSERT INTO t SELECT n WHERE n = 2"},
	} {
		root := localRoot(t)
		first := newProcess(t, root)
		first.run(setUp + "INSERT INTO " + c.fill + " VALUES (1), (2)")
		check(t, first.warehouse.Close())
		restore := copyRoot(t, root)
		for n, done := 0, false; !done; n++ {
			victim, next := newProcess(t, root), newProcess(t, root)
			victim.fs.Reset(faultfs.CrashAt(n))
			_, _ = victim.try(c.move)
			done = len(victim.fs.Calls()) <= n
			next.want("CREATE TABLE bystander (n int); SELECT n FROM t UNION SELECT n FROM dir ORDER BY n", "1 2")
			check(t, victim.warehouse.Close())
			check(t, next.warehouse.Close())
			restore()
		}
	}
}

func TestDirectoryWithinAnotherTarget(t *testing.T) {
	p := start(t, twoTables)
	p.wantError("FROM t INSERT OVERWRITE DIRECTORY '$root/out/inner' SELECT n INSERT OVERWRITE DIRECTORY '$root/out' SELECT n", "also writes")
}

func TestQueryOutlastsAnExchange(t *testing.T) {
	p := start(t, twoTables+"; CREATE TABLE q LIKE p")
	query := p.mustPrepare(rowsOfP)
	p.run("ALTER TABLE q EXCHANGE PARTITION (k='a') WITH TABLE p")
	if rows, err := query.finish(); err != nil || compact(rows) != "1,a 2,b" {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestDropKeepsAPartitionThatLiesInAnotherTable(t *testing.T) {
	p := start(t, twoTables+"; CREATE TABLE q LIKE p; ALTER TABLE q ADD PARTITION (k='a') LOCATION '$root/warehouse/p/k=a' PARTITION (k='b') LOCATION '$root/warehouse/p/k=b'")
	p.want("ALTER TABLE q DROP PARTITION (k='a'); DROP TABLE q;"+rowsOfP, "1,a 2,b")
}

// The expected values follow SemanticAnalyzer.checkImmutableTable and checkExternalTable, MoveTask,
// Utilities.getFileExtension and TruncateTableAnalyzer.
func TestSwitchesOfWrites(t *testing.T) {
	p := start(t, "CREATE TABLE t (n int) TBLPROPERTIES ('immutable'='true'); INSERT INTO t VALUES (1)")
	p.wantError("INSERT INTO t VALUES (2)", "non-empty immutable table")
	p.want("INSERT OVERWRITE TABLE t VALUES (3); SELECT n FROM t", "3")

	p = start(t, twoTables, "hive.error.on.empty.partition", "true", "hive.output.file.extension", ".csv")
	p.wantError("INSERT INTO p SELECT n, 'a' FROM t WHERE n > 5", "creates no partitions")
	p.wantError("TRUNCATE TABLE p PARTITION (k='z')", "Partition not found")
	p.wantTree("warehouse/t", "000000_0.csv", "000000_0_copy_1.csv")

	p = start(t, "CREATE EXTERNAL TABLE t (n int)", "hive.insert.into.external.tables", "false")
	p.wantError("INSERT INTO t VALUES (1)", "external table is not allowed")

	p = start(t, twoTables, "hive.output.file.extension", ".csv", "hive.exec.compress.output", "true")
	if p.want(rowsOfT, "1 2"); !slices.Contains(p.tree("warehouse/t"), "000000_0.csv.deflate") {
		t.Errorf("the files are %q", p.tree("warehouse/t"))
	}
}

// The expected values follow StorageFormat, RCFileStorageFormatDescriptor and SemanticAnalyzer.validateAndAddDefaultProperties.
func TestSwitchesOfNewTables(t *testing.T) {
	const columnar = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"
	p := start(t, "CREATE TABLE t (n int) TBLPROPERTIES ('b'='own'); CREATE EXTERNAL TABLE e (n int)",
		"hive.default.fileformat.managed", "RCfile", "hive.default.rcfile.serde", columnar,
		"hive.table.parameters.default", "a=1,b=2", "hive.external.table.purge.default", "true")
	managed, err := p.session.Table(t.Context(), "default", "t")
	check(t, err)
	external, err := p.session.Table(t.Context(), "default", "e")
	check(t, err)
	if managed.Storage.SerDe != columnar || managed.Properties["a"] != "1" || managed.Properties["b"] != "own" {
		t.Errorf("t has %s and %v", managed.Storage.SerDe, managed.Properties)
	}
	if external.Storage.SerDe == columnar || !external.OwnsData() {
		t.Errorf("e has %s and %v", external.Storage.SerDe, external.Properties)
	}
}
