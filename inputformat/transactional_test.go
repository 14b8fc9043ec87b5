package inputformat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/inputformat/acid"
	"hq/internal/conf"
	"hq/internal/vfs"
)

const transactionalTables = "../conformance/fixtures/transactional/"

// transactional returns a scan of directories of Hive's tables, with the transactions that its Metastore had in the end.
func transactional(t *testing.T, format, columns string, writes acid.IDs, dirs ...string) *fixture {
	f := newFixture(t, "unused:int")
	f.spec.Columns, f.storage = nil, storageOf(format, columns)
	f.storage.Properties = nil
	for c, column := range f.storage.Columns {
		f.column(FromFile, c, column.Type)
	}
	for _, dir := range dirs {
		if err := os.CopyFS(filepath.Join(f.dir, filepath.Base(dir)), os.DirFS(transactionalTables+dir)); err != nil {
			t.Fatal(err)
		}
		f.part(filepath.Base(dir))
	}
	f.spec.Properties = map[string]string{"transactional": "true"}
	f.spec.Snapshot = &acid.Snapshot{Transactions: acid.IDs{High: 30, Open: []int64{22, 23}, Aborted: []int64{10, 12, 21}}, Writes: writes}
	return f
}

// wantSet checks the rows in any order, at several sizes of split and batch.
func (f *fixture) wantSet(want string) {
	f.Helper()
	for _, sizes := range [][2]string{{"1000000", "2048"}, {"100", "1"}, {"3", "2"}} {
		f.env.Call.Settings = conf.Of(conf.SplitMaxSize.Name(), sizes[0], conf.BatchRows.Name(), sizes[1])
		rows, err := f.rows()
		if slices.Sort(rows); err != nil || strings.Join(rows, " ") != want {
			f.Errorf("sizes %v: got %q, %v; want %s", sizes, rows, err, want)
		}
	}
}

func TestFullTransactionalTable(t *testing.T) {
	writes := acid.IDs{High: 11, Open: []int64{9}, Aborted: []int64{6, 8}}
	f := transactional(t, "orc", "id:int,name:string,added:int", writes, "changed")
	f.wantSet("10|ten|100 1|ONE|NULL 2|TWO|NULL 4|four|NULL 5|five|NULL 7|SEVEN|NULL 8|eight|80 9|nine|90")
	f.spec.Snapshot.Writes.High = 10
	f.wantSet("10|ten|100 1|ONE|NULL 2|TWO|NULL 4|four|NULL 5|five|NULL 6|six|NULL 7|SEVEN|NULL 8|eight|NULL")

	// The rest follow from the statements: the same before the compactions are visible, and part of a compacted delta.
	f.spec.Outputs, f.spec.Snapshot.Transactions.High = 2, 5
	f.wantSet("10|ten 1|ONE 2|TWO 4|four 5|five 6|six 7|SEVEN 8|eight")
	f.spec.Snapshot.Writes.High = 2
	f.wantSet("1|one 2|TWO 3|three 4|four 5|five 6|six")
	f.spec.Snapshot.Writes.High, f.spec.Snapshot.Transactions.High = 4, 30
	f.wantSet("1|one 2|TWO 4|four 5|five 6|six 7|seven 8|eight")

	f.spec.Snapshot.Writes = acid.IDs{High: 11, Aborted: []int64{6, 8}} // the open update commits
	f.filter(0, "<", "7")
	f.filter(1, "<>", "four")
	f.wantSet("1|ONE 2|TWO 5|open")
	f.spec.Outputs = 0
	f.wantSet("  ")
}

func TestFilesFromBeforeATableWasTransactional(t *testing.T) {
	f := transactional(t, "orc", "id:int,name:string", acid.IDs{High: 10000002}, "converted")
	f.wantSet("1|one 1|one 2|two 3|three 4|four")
	f.spec.Snapshot.Writes.High = 10000000
	f.wantSet("1|one 2|two 3|three 4|four 5|five")
}

func TestInsertOnlyTable(t *testing.T) {
	f := transactional(t, "textfile", "id:int,name:string", acid.IDs{High: 6, Open: []int64{5}, Aborted: []int64{4}}, "appended/k=1", "appended/k=2")
	if _, err := f.rows(); err == nil || !strings.Contains(err.Error(), "TextInputFormat") {
		t.Errorf("as a full table: got %v", err)
	}
	f.spec.Properties["transactional_properties"] = "insert_only"
	f.spec.Parts = append(f.spec.Parts, Part{Location: vfs.FromPath(f.dir + "/absent"), Storage: f.storage})
	f.wantSet("1|one 3|three 5|five 6|six 7|seven")
}

func TestADamagedDeletionFailsTheScan(t *testing.T) {
	const name = "delete_delta_10000002_10000002_0000/bucket_00000_0"
	plain, err := os.ReadFile(transactionalTables + "converted/000000_0")
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"not ORC", string(plain)} {
		f := transactional(t, "orc", "id:int,name:string", acid.IDs{High: 10000002}, "converted")
		f.part("converted", name, content)
		if _, err := f.rows(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v", err)
		}
	}
}

// Hive 2 kept updates and deletions in the same deltas as rows, and the Metastore has no writes for them.
func TestDeltasOfHive2AreRefused(t *testing.T) {
	f := transactional(t, "orc", "id:int,name:string,n:int", acid.IDs{High: 4}, "../acid/deltas")
	if _, err := f.rows(); err == nil || !strings.Contains(err.Error(), "Hive 2") {
		t.Errorf("got %v", err)
	}
}
