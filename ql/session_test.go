package ql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"hq/formats"
	"hq/ql"
	"hq/ql/parse"
	"hq/vector"
)

// A fixture is a session on an empty warehouse, in which ${fixtures} is conformance/fixtures.
type fixture struct {
	*ql.Session
	t                 *testing.T
	engine            *ql.Engine
	warehouse, logDir string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, warehouse: filepath.Join(t.TempDir(), "warehouse"), logDir: filepath.Join(t.TempDir(), "log")}
	var err error
	f.engine, err = ql.Open(map[string]string{"hive.metastore.warehouse.dir": f.warehouse, "hive.log.dir": f.logDir})
	check(t, err)
	t.Cleanup(func() { check(t, f.engine.Close()) })
	return f.anotherSession()
}

func (f *fixture) anotherSession() *fixture {
	other := *f
	other.Session = f.engine.NewSession()
	f.t.Cleanup(func() { check(f.t, other.Close()) })
	fixtures, err := filepath.Abs("../conformance/fixtures")
	check(f.t, errors.Join(err, other.Set("hivevar:fixtures", fixtures)))
	return &other
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a script, and returns what it printed.
func (f *fixture) try(script string) (string, error) {
	var printed strings.Builder
	out := ql.Output{Text: func(lines []byte) error {
		printed.Write(lines)
		return nil
	}}
	for statement := range parse.Split(script) {
		if _, err := f.Execute(f.t.Context(), statement.Text, out); err != nil {
			return "", err
		}
	}
	return printed.String(), nil
}

func (f *fixture) run(script string) string {
	f.t.Helper()
	printed, err := f.try(script)
	check(f.t, err)
	return printed
}

func (f *fixture) want(script, want string) {
	f.t.Helper()
	if got := f.run(script); got != want {
		f.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func (f *fixture) wantError(script, want string) {
	f.t.Helper()
	if _, err := f.try(script); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Errorf("%s\n got %v\nwant an error with %q", script, err, want)
	}
}

func Example() {
	dir, _ := os.MkdirTemp("", "hq-example-")
	defer os.RemoveAll(dir)
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir, "hive.log.dir": dir})
	if err != nil {
		panic(err)
	}
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()

	summary, err := session.Execute(context.Background(), "SELECT n * n AS square FROM (SELECT explode(array(2, 3)) n) t", ql.Output{
		Columns: func(columns []formats.Column) error {
			fmt.Println(columns[0].Name, columns[0].Type)
			return nil
		},
		Batch: func(b *vector.Batch) error {
			for row := range b.N {
				fmt.Println(b.Cols[0].Value(row).Int)
			}
			return nil
		},
	})
	fmt.Println(summary.Rows, "rows,", err)
	// Output:
	// square int
	// 4
	// 9
	// 2 rows, <nil>
}

func TestAQueryWithoutTablesLeavesTheWarehouseAlone(t *testing.T) {
	f := newFixture(t)
	f.want("select 1", "1\n")
	check(t, f.Close())
	if _, err := os.Stat(f.warehouse); !os.IsNotExist(err) {
		t.Errorf("the warehouse was made: %v", err)
	}
}

func TestMetadataComesAsPlainCells(t *testing.T) {
	f := newFixture(t)
	f.run("create table t (a int comment 'why')")
	var cells []string
	_, err := f.Execute(t.Context(), "describe t", ql.Output{Batch: func(b *vector.Batch) error {
		for _, column := range b.Cols {
			cells = append(cells, column.Value(0).Str)
		}
		return nil
	}})
	if err != nil || !slices.Equal(cells, []string{"a", "int", "why"}) {
		t.Errorf("got %q, %v", cells, err)
	}
}

func TestTheCallerCanStopAQuery(t *testing.T) {
	const endless = "select 1 from (select explode(split(space(99999), ' ')) x) a lateral view explode(split(space(99999), ' ')) b as y"
	f := newFixture(t)
	enough := errors.New("enough")
	if _, err := f.Execute(t.Context(), endless, ql.Output{Batch: func(*vector.Batch) error { return enough }}); !errors.Is(err, enough) {
		t.Errorf("got %v, want the callback's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := f.Execute(ctx, endless, ql.Output{Batch: func(*vector.Batch) error {
		cancel()
		return nil
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	f.want("select 2", "2\n")
}

func TestAnUnsetVariableCannotDestroyData(t *testing.T) {
	f := newFixture(t)
	f.run("create table t (dt string); insert into t values ('a')")
	f.wantError("insert overwrite table t select * from t where dt = '${dt}'", "${dt} is not set")
	f.wantError("set hivevar:dt=${hiveconf:day}; insert overwrite table t select * from t where dt = '${dt}'", "${hiveconf:day} is not set")
	f.want("insert overwrite table t -- ${note}\n select * from t; select dt, '${x}' from t", "a\t${x}\n")
	f.want("set hive.variable.substitute=false; insert overwrite table t select '${dt}'; select * from t", "${dt}\n")
}

func TestSetAndReset(t *testing.T) {
	f := newFixture(t)
	f.want("set a = 1, '2'; set hivevar:v=3; set hq.threads=1; set a; set v; reset a; set a; set hq.threads",
		"a=1, '2'\nv=3\na is undefined\nhq.threads=1\n")
	f.want("set hive.log.dir=x; reset; set", "hive.log.dir="+f.logDir+"\nhive.metastore.warehouse.dir="+f.warehouse+"\n"+
		f.run("set hivevar:fixtures")+"hivevar:v=3\n")
	f.wantError("set env:A=1", "can not be set")
	f.wantError("set hivevar:gone", "undefined")
	f.wantError("set hive.local.time.zone=Mars/Olympus", "Mars/Olympus")
}

func TestAddedFilesReachScripts(t *testing.T) {
	f := newFixture(t)
	path := filepath.Join(t.TempDir(), "lookup.txt")
	check(t, os.WriteFile(path, []byte("found\n"), 0o600))
	f.want("add jar /no/such.jar; add file "+path+"; list files", path+"\n")
	f.want("select transform (1) using 'sh -c \"cat - lookup.txt\"' as line", "1\nfound\n")
	f.want("delete file "+path+"; list files; list jars", "/no/such.jar\n")
	f.wantError("add file /no/such.py", "/no/such.py")
}

func TestSessionsShareOnlyTheCatalog(t *testing.T) {
	f := newFixture(t)
	f.run("create table shared (n int)")
	var running sync.WaitGroup
	for n := range 4 {
		session := f.anotherSession()
		running.Go(func() {
			got, err := session.try(fmt.Sprintf(`create temporary macro m() %d; create temporary table own as select m() n;
				insert into shared select * from own; select * from own`, n))
			if err != nil || got != fmt.Sprintln(n) {
				t.Errorf("session %d got %q, %v", n, got, err)
			}
		})
	}
	running.Wait()
	f.want("select n from shared order by n; show tables", "0\n1\n2\n3\nshared\n")
}
