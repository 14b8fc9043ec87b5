package write_test

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
)

const twoTables = `
	CREATE TABLE t (n int);
	INSERT INTO t VALUES (1); INSERT INTO t VALUES (2);
	CREATE TABLE p (n int) PARTITIONED BY (k string);
	INSERT INTO p VALUES (1, 'a'), (2, 'b')`

const (
	rowsOfT    = "SELECT n FROM t ORDER BY n"
	rowsOfP    = "SELECT n, k FROM p ORDER BY n"
	rowsOfBoth = "SELECT n, k FROM p UNION ALL SELECT n, 't' FROM t ORDER BY 1, 2"
	absent     = "no table"
)

// A kind of write, with what a query gives before and after it.
type writeCase struct{ name, setUp, write, query, old, new string }

var writeCases = []writeCase{
	{"append", "", "INSERT INTO t VALUES (3)", rowsOfT, "1 2", "1 2 3"},
	{"overwrite from itself", "", "INSERT OVERWRITE TABLE t SELECT n + 10 FROM t", rowsOfT, "1 2", "11 12"},
	{"dynamic append", "", "INSERT INTO p VALUES (3, 'a'), (4, 'c')", rowsOfP, "1,a 2,b", "1,a 2,b 3,a 4,c"},
	{"dynamic overwrite", "", "INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, 'b'), (5, 'c')", rowsOfP, "1,a 2,b", "3,a 4,b 5,c"},
	{
		"overwrite in a new format", "ALTER TABLE p SET FILEFORMAT SEQUENCEFILE",
		"INSERT OVERWRITE TABLE p PARTITION (k='a') VALUES (3)", rowsOfP, "1,a 2,b", "2,b 3,a",
	},
	{
		"overwrite outside the table", "ALTER TABLE p ADD PARTITION (k='x') LOCATION '$root/outside'",
		"INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, 'x')", rowsOfP, "1,a 2,b 9,x", "2,b 3,a 4,x",
	},
	{
		"multi-insert", "", "FROM t INSERT OVERWRITE TABLE p PARTITION (k='a') SELECT n + 2 INSERT INTO p PARTITION (k='c') SELECT n + 4",
		rowsOfP, "1,a 2,b", "2,b 3,a 4,a 5,c 6,c",
	},
	{
		"multi-insert that moves rows on", "", "FROM t INSERT OVERWRITE TABLE t SELECT n WHERE n = 1 INSERT INTO p SELECT n + 1, 'c' WHERE n = 2",
		rowsOfBoth, "1,a 1,t 2,b 2,t", "1,a 1,t 2,b 3,c",
	},
	{
		"multi-insert that swaps rows", "",
		"FROM (SELECT n, 't' k FROM t UNION ALL SELECT n + 2, k FROM p) u " +
			"INSERT OVERWRITE TABLE t SELECT n WHERE k <> 't' INSERT OVERWRITE TABLE p SELECT n + 4, 'a' WHERE k = 't'",
		rowsOfBoth, "1,a 1,t 2,b 2,t", "2,b 3,t 4,t 5,a 6,a",
	},
	{
		"exchange partition", "CREATE TABLE q LIKE p", "ALTER TABLE q EXCHANGE PARTITION (k='a') WITH TABLE p",
		"SELECT n, 'p' FROM p UNION ALL SELECT n, 'q' FROM q ORDER BY n", "1,p 2,p", "1,q 2,p",
	},
	{"create as select", "", "CREATE TABLE c PARTITIONED BY (k) AS SELECT * FROM p", "SELECT * FROM c ORDER BY n", absent, "1,a 2,b"},
	{"load local", "", "LOAD DATA LOCAL INPATH '$local/outside' INTO TABLE t", rowsOfT, "1 2", "1 2 9"},
	{
		"load", "CREATE EXTERNAL TABLE source (n int) LOCATION '$root/outside'", "LOAD DATA INPATH '$root/outside' OVERWRITE INTO TABLE t",
		rowsOfT, "1 2", "9",
	},
	{"load as an insert", "", "LOAD DATA INPATH '$root/outside' INTO TABLE p", rowsOfP, "1,a 2,b", "1,a 2,b 9,__HIVE_DEFAULT_PARTITION__"},
	{"truncate", "", "TRUNCATE TABLE p", rowsOfP, "1,a 2,b", ""},
	{"drop partitions", "", "ALTER TABLE p DROP PARTITION (k > '0')", rowsOfP, "1,a 2,b", ""},
	{"rename partition", "", "ALTER TABLE p PARTITION (k='a') RENAME TO PARTITION (k='z')", rowsOfP, "1,a 2,b", "1,z 2,b"},
	{"rename table", "", "ALTER TABLE p RENAME TO q", rowsOfP, "1,a 2,b", absent},
	{"drop table", "", "DROP TABLE p", rowsOfP, "1,a 2,b", absent},
}

func (c writeCase) prepare(t *testing.T, root string) writeCase {
	p, local := newProcess(t, root), root
	p.put("outside/file", "9\n")
	if !vfs.IsLocal(root) {
		local = localRoot(t)
		newProcess(t, local).put("outside/file", "9\n")
	}
	p.run(twoTables + ";" + c.setUp)
	check(t, p.warehouse.Close())
	c.write = strings.ReplaceAll(c.write, "$local", local)
	return c
}

func (p *process) observe(query string) string {
	p.t.Helper()
	rows, err := p.try(query)
	if err != nil && strings.Contains(err.Error(), "Table not found") {
		return absent
	}
	check(p.t, err)
	return rows
}

// survive runs the write under a rule, and checks what a new process then finds. It reports whether
// the rule failed any call.
func (c writeCase) survive(t *testing.T, root string, n int, rule faultfs.Rule, crash bool) bool {
	victim := newProcess(t, root)
	defer victim.warehouse.Close()
	victim.fs.Reset(rule)
	_, failure := victim.try(c.write)
	calls := victim.fs.Calls()
	if n >= len(calls) {
		check(t, failure)
	}
	where := fmt.Sprintf("after call %d, %v", n, calls[min(n, len(calls)-1)])

	next := newProcess(t, root)
	defer next.warehouse.Close()
	got := next.observe(c.query)
	// A lone failure has a known outcome. After a crash, the commit may have taken effect unreported.
	if got != c.new && failure == nil || got != c.old && failure != nil && (!crash || got != c.new) {
		t.Fatalf("%s, with the error %v, the rows are %q; want %q or %q", where, failure, got, c.old, c.new)
	}
	if i := slices.IndexFunc(next.fs.Calls(), changesFiles); i >= 0 {
		t.Fatalf("%s, a reader called %v", where, next.fs.Calls()[i])
	}

	next.run("CREATE TABLE bystander (n int)") // any writer cleans up
	if after := next.observe(c.query); after != got || len(next.warnings) > 0 {
		t.Fatalf("%s, cleaning up changed %q to %q, and warned %q", where, got, after, next.warnings)
	}
	for _, path := range next.tree("") {
		if strings.Contains(path, ".hive-staging") || strings.Contains(path, "/writes/2") {
			t.Fatalf("%s, %s is left", where, path)
		}
	}
	if got == c.old {
		if c.name == "load" {
			next.want("SELECT * FROM source", "9")
		}
		next.run(c.write)
		got = next.observe(c.query)
	}
	if got != c.new {
		t.Fatalf("%s, writing again gave %q, want %q", where, got, c.new)
	}
	if c.name == "rename table" {
		next.want("SELECT n, k FROM q ORDER BY n", c.old)
	}
	return n < len(calls)
}

func changesFiles(call faultfs.Call) bool {
	return !slices.Contains([]string{"Open", "Read", "List", "Stat"}, call.Op) && !strings.HasPrefix(call.Op, "catalog.") || call.Op == "catalog.reply"
}

var faults = []struct {
	name  string
	rule  func(n int) faultfs.Rule
	crash bool
}{{"fail", faultfs.FailCall, false}, {"crash", faultfs.CrashAt, true}}

func TestEveryCallOfEveryWriteFailsAndCrashes(t *testing.T) {
	for _, c := range writeCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			root := localRoot(t)
			c := c.prepare(t, root)
			restore := copyRoot(t, root)
			for _, fault := range faults {
				n := 0
				for ; c.survive(t, root, n, fault.rule(n), fault.crash); n++ {
					restore()
				}
				if restore(); n < 20 {
					t.Errorf("only %d calls were seen", n)
				}
			}
		})
	}
}

// The undoing of a dead commit can die too.
func TestCrashWhileRecovering(t *testing.T) {
	root := localRoot(t)
	c := writeCases[3].prepare(t, root)
	newProcess(t, root).dieBefore("catalog.Update", c.write)
	for n := range 200 {
		sweeper := newProcess(t, root)
		sweeper.fs.Reset(faultfs.CrashAt(n))
		_, err := sweeper.try("ALTER TABLE p TOUCH")
		newProcess(t, root).want(c.query, c.old)
		if err == nil {
			sweeper.fs.Reset(nil)
			sweeper.wantTree("warehouse/p", "k=a/000000_0", "k=b/000000_0")
			return
		}
	}
	t.Error("the recovery never finished")
}

func TestDeadCommitIsNoConflict(t *testing.T) {
	p := start(t, twoTables)
	p.dieBefore("catalog.Update", "INSERT OVERWRITE TABLE p VALUES (3, 'a')")
	p.want("INSERT OVERWRITE TABLE p SELECT n * 10, k FROM p;"+rowsOfP, "10,a 20,b")
	p.dieBefore("catalog.Update", "ALTER TABLE p DROP PARTITION (k='a')")
	p.want("INSERT OVERWRITE TABLE p SELECT n + 1, k FROM p;"+rowsOfP, "11,a 21,b")
}

// dieBefore runs a statement as a process that is killed just before its first call of a kind.
func (p *process) dieBefore(op, statement string) {
	p.t.Helper()
	p.fs.Reset(func(n int, _ faultfs.Call) error {
		if slices.ContainsFunc(p.fs.Calls()[:n+1], func(call faultfs.Call) bool { return call.Op == op }) {
			return faultfs.ErrInjected
		}
		return nil
	})
	p.wantError(statement, "injected")
	p.fs.Reset(nil)
}

func TestCancelAtEveryCall(t *testing.T) {
	root := localRoot(t)
	c := writeCases[3].prepare(t, root)
	for n, done := 0, false; !done; n++ {
		p := newProcess(t, root)
		ctx, cancel := context.WithCancel(t.Context())
		p.fs.Reset(func(i int, _ faultfs.Call) error {
			if i == n {
				cancel()
			}
			return nil
		})
		s, err := p.prepare(ctx, c.write)
		if err == nil {
			_, err = s.finish()
		}
		cancel()
		if done = err == nil; done {
			p.want(c.query, c.new)
		} else {
			p.want(c.query, c.old)
			p.wantTree("warehouse/p", "k=a/000000_0", "k=b/000000_0")
		}
	}
}

func TestDeadOverwriteOfADirectoryIsUndone(t *testing.T) {
	const export = "INSERT OVERWRITE DIRECTORY '$root/out' SELECT 2"
	for n, done := 0, false; !done; n++ {
		p := newProcess(t, localRoot(t))
		p.put("out/old", "1\n")
		p.fs.Reset(faultfs.CrashAt(n))
		_, err := p.try(export)
		done = len(p.fs.Calls()) <= n

		next := newProcess(t, p.root)
		next.run("CREATE TABLE bystander (n int)")
		if err == nil {
			next.wantTree("out", "000000_0")
		} else {
			next.wantTree("out", "old")
		}
	}
}

func TestDataIsSyncedBeforeItIsPublished(t *testing.T) {
	p := start(t, twoTables)
	p.fs.Reset(nil)
	p.run("INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, 'c')")
	synced, published := map[string]bool{}, map[string]bool{}
	var staged []string
	for _, call := range p.fs.Calls() {
		switch {
		case call.Op == "Create" && strings.Contains(call.Loc, "/new/"):
			staged = append(staged, call.Loc)
		case call.Op == "Sync":
			for loc := range strings.SplitSeq(call.Loc, "\n") {
				synced[loc] = true
				delete(published, loc)
			}
		case call.Op == "Rename" && strings.HasSuffix(call.Loc, "/000000_0"):
			published[vfs.Dir(call.Loc)] = true
			if len(staged) != 2 || !synced[staged[0]] || !synced[staged[1]] || !synced[p.root+"/warehouse/.hq/journal"] {
				t.Fatalf("%s was renamed before the files %q and the journal were synced", call.Loc, staged)
			}
		case call.Op == "catalog.Update":
			if len(published) > 0 || !synced[p.root+"/warehouse/p/k=c"] || !synced[p.root+"/warehouse/p"] {
				t.Fatalf("the catalog changed before these directories were synced: %v", published)
			}
			return
		}
	}
	t.Error("the catalog was not changed")
}

// What makes a rename fail for good must not also stop the commit's undoing, and so all later writes.
func TestLastingFailureDoesNotBlockTheTable(t *testing.T) {
	p := start(t, twoTables)
	p.fs.Reset(func(_ int, call faultfs.Call) error {
		if strings.Contains(call.Loc, "/p/k=c") && changesFiles(call) {
			return fs.ErrPermission
		}
		return nil
	})
	p.wantError("INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, 'c')", "permission denied")
	p.wantError("INSERT OVERWRITE TABLE p VALUES (3, 'a'), (4, '"+strings.Repeat("x", 300)+"')", "too long")
	p.want("INSERT INTO p VALUES (5, 'a');"+rowsOfP, "1,a 2,b 5,a")
}
