package metastore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/internal/vfs"
	"hq/ql"
	"hq/ql/catalog/metastore/metastoretest"
)

func TestAQuerySeesOnlyCommittedWrites(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, server metastoretest.Server) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		client, dir, name := server.Client(t), t.TempDir(), fmt.Sprint("transactional_", os.Getpid())
		switch server.Version {
		case "2.3":
			if _, err := client.BeginReading(t.Context()); err == nil || !strings.Contains(err.Error(), "Hive 2") {
				t.Errorf("got %v", err)
			}
			return
		case "4.1":
			t.Skip("the jars of Hive 4.1 hold no schema for its transactions")
		}
		drop, err := client.MakeInsertOnly(t.Context(), name, vfs.FromPath(dir))
		must(err)
		defer func() { must(drop()) }()
		var ends []func(commit bool) error
		for write := 1; write <= 4; write++ {
			end, err := client.BeginWrite(t.Context(), name)
			must(err)
			ends = append(ends, end)
			delta := filepath.Join(dir, fmt.Sprintf("delta_%07d_%07[1]d_0000", write))
			must(os.Mkdir(delta, 0o755))
			must(os.WriteFile(filepath.Join(delta, "000000_0"), fmt.Appendln(nil, write), 0o644))
		}
		engine, err := ql.Open(map[string]string{"hq.conf.dir": server.Dir, "hive.log.dir": t.TempDir()})
		must(err)
		defer engine.Close()
		session := engine.NewSession()
		defer session.Close()
		run := func(statement string) (printed string, err error) {
			_, err = session.Execute(t.Context(), statement, ql.Output{Text: func(lines []byte) error {
				printed += string(lines)
				return nil
			}})
			return printed, err
		}
		want := func(rows string) {
			t.Helper()
			got, err := run("SELECT a.n FROM " + name + " a JOIN " + name + " b ON a.n = b.n ORDER BY 1")
			if must(err); got != rows {
				t.Errorf("got %q, want %q", got, rows)
			}
		}
		want("")
		must(ends[0](true))
		must(ends[1](false))
		must(ends[3](true))
		want("1\n4\n")
		must(ends[2](true))
		want("1\n3\n4\n")
		for _, change := range []string{"INSERT INTO %s VALUES (5)", "TRUNCATE TABLE %s", "DROP TABLE %s"} {
			if _, err := run(fmt.Sprintf(change, name)); err == nil || !strings.Contains(err.Error(), "transactional (ACID)") {
				t.Errorf("%s: got %v", change, err)
			}
		}
		must(client.CheckNoReading(t.Context()))
	})
}
