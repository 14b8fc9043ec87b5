package ppr_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/ql"
	"hq/ql/parse"
)

// The partition a=1/b=x holds a broken link, so whatever lists it fails.
func TestAPrunedDirectoryIsNeverListed(t *testing.T) {
	dir := t.TempDir()
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir, "hive.log.dir": t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()
	run := func(script string) (string, error) {
		var printed strings.Builder
		out := ql.Output{Text: func(lines []byte) error {
			printed.Write(lines)
			return nil
		}}
		for statement := range parse.Split(script) {
			if _, err := session.Execute(t.Context(), statement.Text, out); err != nil {
				return "", err
			}
		}
		return printed.String(), nil
	}
	if _, err := run(`create table t (n int) partitioned by (a int, b string);
		insert into t partition (a, b) values (10, 1, 'x'), (20, 2, 'x'), (30, 1, 'y'), (40, null, null)`); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("nowhere", filepath.Join(dir, "t/a=1/b=x/link")); err != nil {
		t.Fatal(err)
	}
	if _, err := run("select * from t"); err == nil || !strings.Contains(err.Error(), "a=1/b=x/link") {
		t.Fatalf("listing the partition gave %v", err)
	}
	for query, want := range map[string]string{
		"select n from t where a = 2":                                         "20\n",
		"select n from t where concat(b, a) in ('x2', 'y1')":                  "30\n20\n",
		"select n from t where a is null and b is null":                       "40\n",
		"select n from t where a = 2 and n > 0 or b = 'y' and n > 99":         "20\n",
		"select n from t where not (a < 2 or n = 0)":                          "20\n",
		"select sum(n) from (select n, a + 1 as c from t) s where c = 3":      "20\n",
		"select l.n from t l join t r on l.b = r.b and l.a = 2 where r.a > 1": "20\n",
	} {
		if got, err := run(query); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
		}
	}
}
