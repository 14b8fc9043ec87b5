package ddl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"hq/ql"
	"hq/ql/ddl"
	"hq/ql/parse"
)

// The printed shapes are tested against Hive's recordings, in conformance/cases/ddl.

type session struct {
	*ql.Session
	t       *testing.T
	scratch string
}

func open(t *testing.T, script string) session {
	t.Helper()
	scratch := t.TempDir()
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": t.TempDir(), "hive.log.dir": t.TempDir(), "hq.scratch.dir": scratch})
	if err != nil {
		t.Fatal(err)
	}
	s := session{engine.NewSession(), t, scratch}
	t.Cleanup(func() { _, _ = s.Close(), engine.Close() })
	s.run(script)
	return s
}

func (s session) try(script string) (string, error) {
	var printed strings.Builder
	for statement := range parse.Split(script) {
		printed.Reset()
		_, err := s.Execute(s.t.Context(), statement.Text, ql.Output{Text: func(lines []byte) error {
			_, err := printed.Write(lines)
			return err
		}})
		if err != nil {
			return "", err
		}
	}
	return printed.String(), nil
}

func (s session) run(script string) string {
	s.t.Helper()
	printed, err := s.try(script)
	if err != nil {
		s.t.Fatalf("%s: %v", script, err)
	}
	return printed
}

func (s session) want(script, words string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.run(script)), " "); got != words {
		s.t.Errorf("%s\n got: %s\nwant: %s", script, got, words)
	}
}

func TestShowCreateTableMakesTheSameTable(t *testing.T) {
	s := open(t, "CREATE TABLE parent (id int, PRIMARY KEY (id) DISABLE);"+
		"CREATE EXTERNAL TABLE t (`a``b` int NOT NULL, s struct<`x y`:int, m:map<string,array<date>>> COMMENT 'it\\'s; \\\\ \\n', d int DEFAULT 5, "+
		"CONSTRAINT positive CHECK (d > 0), CONSTRAINT f FOREIGN KEY (d) REFERENCES parent(id) DISABLE RELY) "+
		"PARTITIONED BY (k date) CLUSTERED BY (d) SORTED BY (d) INTO 2 BUCKETS SKEWED BY (d) ON (1, 2) "+
		"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\002' ESCAPED BY '\\\\' TBLPROPERTIES ('a\\'b'='中')")
	timeless := func(text string) string {
		return regexp.MustCompile(`(?m)^.*(transient_|last_modified).*\n`).ReplaceAllString(text, "")
	}
	first := s.run("SHOW CREATE TABLE t")
	again := s.run("DROP TABLE t;" + strings.Replace(first, ")\nALTER", ");\nALTER", 1) + "SHOW CREATE TABLE t")
	if timeless(again) != timeless(first) || strings.Count(first, "CONSTRAINT") != 4 {
		t.Errorf("got\n%s\nfrom\n%s", again, first)
	}
}

// The texts are Hive 4.1's, except that Hive also puts aliases in backticks. Here ' stands for a backtick.
func TestExpandedViews(t *testing.T) {
	s := open(t, `CREATE TABLE t (a int, b string, s struct<x:int>); CREATE TABLE u (a int, c int); CREATE VIEW below AS SELECT c FROM u;
		INSERT INTO t SELECT 2, 'b', named_struct('x', 7); INSERT INTO u VALUES (2, 3); CREATE DATABASE other`)
	for query, want := range map[string]string{
		"select * from t":     "select 't'.'a', 't'.'b', 't'.'s' from 'default'.'t'",
		"select c from below": "select 'below'.'c' from 'default'.'below'",
		"select U.c as CC, s.x, x.s.x y, u.* from t x join default.u on x.a = u.a where b in (select b from t where a > 1) order by CC": "" +
			"select 'u'.'c' as CC, 'x'.'s'.'x', 'x'.'s'.'x' y, 'u'.'a', 'u'.'c' from 'default'.'t' x join 'default'.'u' on 'x'.'a' = 'u'.'a' " +
			"where 'x'.'b' in (select 't'.'b' from 'default'.'t' where 't'.'a' > 1) order by CC",
		"with w as (select a, upper(b) from t) select * from w": "with w as (select 't'.'a', upper('t'.'b') from 'default'.'t') select 'w'.'a', 'w'.'_c1' from w",
	} {
		shown := s.run("USE default; CREATE OR REPLACE VIEW v AS " + query + "; SHOW CREATE TABLE v")
		if want = strings.ReplaceAll("CREATE VIEW 'v' AS "+want+"\n", "'", "`"); shown != want {
			t.Errorf("got  %swant %s", shown, want)
		}
		if here, there := s.run("SELECT * FROM v"), s.run("USE other; DROP VIEW v;"+shown+"; SELECT * FROM v"); here != there || here == "" {
			t.Errorf("%s gives %q, and made again in another database %q", query, here, there)
		}
	}
}

func TestPartitionsArePickedByValue(t *testing.T) {
	s := open(t, `CREATE TABLE p (n int) PARTITIONED BY (h int, k string);
		INSERT INTO p VALUES (1, 9, 'a'), (2, 10, 'a/b'), (3, 100, 'c'), (4, NULL, 'c')`)
	s.want("SHOW PARTITIONS p PARTITION (k='a/b')", "h=10/k=a%2Fb")
	s.want("SHOW PARTITIONS p WHERE h > 9 ORDER BY h DESC LIMIT 1", "h=100/k=c")
	s.want("ALTER TABLE p DROP PARTITION (h <= 10); SHOW PARTITIONS p", "h=100/k=c h=__HIVE_DEFAULT_PARTITION__/k=c")
	s.want("ALTER TABLE p DROP PARTITION (h <> '__HIVE_DEFAULT_PARTITION__'); SELECT n FROM p", "4")
}

func TestRefusals(t *testing.T) {
	s := open(t, `CREATE TABLE t (a int, b string) CLUSTERED BY (a) INTO 2 BUCKETS; CREATE TABLE p (a int) PARTITIONED BY (k int);
		CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT * FROM v; CREATE TEMPORARY TABLE scratch (a int)`)
	for statement, want := range map[string]string{
		"ALTER VIEW v AS SELECT * FROM w":                                  "Recursive view",
		"CREATE VIEW x AS SELECT * FROM scratch":                           "temporary table",
		"ALTER TABLE t CHANGE b b int":                                     "incompatible",
		"ALTER TABLE t REPLACE COLUMNS (c int)":                            "clustered",
		"ALTER TABLE t RENAME TO p":                                        "already exists",
		"ALTER TABLE p ADD PARTITION (k='x')":                              "cannot be converted to int",
		"ALTER TABLE p ADD PARTITION (kk=1)":                               "not a partition column",
		"ALTER TABLE p ADD PARTITION (k=1) PARTITION (k=01)":               "already exists",
		"ALTER TABLE p PARTITION (k=1) SET LOCATION 'elsewhere'":           "Partition not found",
		"ALTER TABLE t SET TBLPROPERTIES ('transactional'='true')":         "transactional",
		"ALTER TABLE t SET SERDE 'com.example.Misspelt'":                   "Cannot validate serde",
		"CREATE TABLE x (a int) LOCATION 'nofs://bucket.invalid/x'":        `"nofs" is not supported`,
		"CREATE TABLE x (a int) CLUSTERED BY (a) INTO 0 BUCKETS":           "buckets",
		"CREATE TABLE x (a int, FOREIGN KEY (a) REFERENCES t(no) DISABLE)": "not a column",
	} {
		if _, err := s.try(statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	s.want("SHOW TABLES", "p scratch t v w")
	s.want("SHOW PARTITIONS p", "")
	s.want("ADD JAR /no/such.jar; CREATE TABLE x (a int) ROW FORMAT SERDE 'com.example.Own'; DESCRIBE x", "a int")
}

func TestTemporaryTablesArePrivateAndEnd(t *testing.T) {
	s := open(t, "CREATE TEMPORARY TABLE a AS SELECT 1; CREATE TEMPORARY TABLE b (n int) PARTITIONED BY (k int); INSERT INTO b VALUES (1, 2)")
	s.want("ALTER TABLE b RENAME TO c; INSERT OVERWRITE TABLE c SELECT n + 1, k FROM c; DROP TABLE a; SELECT * FROM c", "2 2")
	entries, err := os.ReadDir(s.scratch)
	if err != nil || len(entries) != 1 {
		t.Fatalf("the scratch directory holds %v, %v", entries, err)
	}
	if info, err := entries[0].Info(); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("others can enter %v (%v)", info, err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(s.scratch); len(entries) > 0 {
		t.Errorf("%v is left", entries)
	}
}

func FuzzMatching(f *testing.F) {
	f.Add(`a*|%b_\`, "a\xff(")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if either := "*|" + pattern; len(ddl.Matching(&either, []string{name})) != 1 {
			t.Errorf("%q does not match %q", either, name)
		}
	})
}
