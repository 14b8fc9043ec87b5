package ql_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/ql"
)

// withFiles returns a fixture in which ${d} is a directory of files, given as alternating names and texts.
func withFiles(t *testing.T, files ...string) (*fixture, string) {
	f, dir := newFixture(t), filepath.Join(t.TempDir(), "my data [1]")
	check(t, f.Set("hivevar:d", dir))
	addFiles(t, dir, files...)
	return f, dir
}

func addFiles(t *testing.T, dir string, files ...string) {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
}

func (f *fixture) wantColumns(what, want string) {
	f.t.Helper()
	described, _, _ := strings.Cut(f.run("DESCRIBE "+what), "#")
	if got := strings.Join(strings.Fields(described), " "); got != want {
		f.t.Errorf("DESCRIBE %s\n got %s\nwant %s", what, got, want)
	}
}

func (f *fixture) wantWarning(statement, want string) {
	f.t.Helper()
	var warnings string
	_, err := f.Execute(f.t.Context(), statement, ql.Output{Warn: func(message string) { warnings += message }})
	if err != nil || !strings.Contains(warnings, want) {
		f.t.Errorf("%s\n got %v and the warnings %q\nwant %q", statement, err, warnings, want)
	}
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	check(t, err)
	check(t, w.Close())
	return packed.String()
}

func visits(t *testing.T) []string {
	return []string{
		"visits/dt=2024-01-01/hour=09/a.csv", "id,City Name\n1,Rome\n2,Oslo\n",
		"visits/dt=2024-01-01/hour=10/b.csv.gz", gzipped(t, "City Name,id,dt\nRome,3,x\n"),
		"visits/dt=2024-01-02/hour=09/deep/c.txt", "id\n4\n",
		"visits/_SUCCESS", "no data", "visits/.staging/dt=2024-01-03/d.csv", "id\n5\n",
	}
}

func TestDirectoryAsTable(t *testing.T) {
	f, _ := withFiles(t, visits(t)...)
	f.wantColumns("'${d}/visits/'", "id bigint city name string dt date hour string")
	f.want("SELECT * FROM '${d}/visits'", "1\tRome\t2024-01-01\t09\n2\tOslo\t2024-01-01\t09\n3\tRome\t2024-01-01\t10\n4\tNULL\t2024-01-02\t09\n")
	f.want("SELECT visits.id FROM '${d}/visits' WHERE hour = 9 AND `city name` IS NULL", "4\n")
	f.want("SELECT a.id, b.id FROM '${d}/visits' a JOIN '${d}/visits' b ON a.`city name` = b.`city name` AND a.id < b.id", "1\t3\n")
	f.want("SELECT id, BLOCK__OFFSET__INSIDE__FILE FROM '${d}/visits/dt=2024-01-01/hour=09/a.csv' TABLESAMPLE (1 ROWS)", "1\t13\n")
	if plan := f.run("EXPLAIN ANALYZE SELECT id FROM '${d}/visits' WHERE dt > '2024-01-01'"); !strings.Contains(plan, "files: 1") {
		t.Errorf("not pruned:\n%s", plan)
	}
	f.want("CREATE VIEW v AS SELECT * FROM '${d}/visits'; CREATE TABLE c STORED AS ORC AS SELECT * FROM v; SELECT sum(id) FROM c", "10\n")
}

func TestGlobAsTable(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	addFiles(t, dir, append(visits(t), "mixed/top.csv", "n\n1\n", "mixed/k=1/a.csv", "n\n2\n", "mixed/k=1/j=a%2Fb/a.csv", "n\n3\n")...)
	check(t, f.Set("hivevar:d", dir))
	f.want("SELECT id, hour FROM '${d}/visits/*/*/*.csv*'", "1\t09\n2\t09\n3\t10\n")
	f.want("SELECT count(*) FROM '${d}/visits/*'", "4\n")
	f.want("SELECT * FROM '${d}/visits/dt=2024-01-01/hour={10,11}'", "Rome\t3\tx\t10\n")
	f.want("SELECT n, k, j FROM '${d}/mixed' WHERE k IS NULL OR j = 'a/b' ORDER BY n", "1\tNULL\t__HIVE_DEFAULT_PARTITION__\n3\t1\ta/b\n")
	f.want("SELECT sum(n) FROM '${d}/mixed'", "6\n")
	f.wantError("CREATE EXTERNAL TABLE t LIKE FILE '${d}/visits/*'", "a glob cannot be the location")
}

func TestPathsThatAreRefused(t *testing.T) {
	f, _ := withFiles(t, "a.csv", "n\n1\n", "empty/a", "", "acid/delta_0000001_0000001_0000/000000_0", "1", "lake/_delta_log/0.json", "{}",
		"ice/metadata/v1.metadata.json", "{}", "rc", "RCF\x01\x00")
	for path, want := range map[string]string{
		"'${d}/nothing'": "no file or directory matches", "'${d}/empty'": "holds no data", "'${d}/acid'": "transactional",
		"'${d}/lake'": "Delta Lake", "'${d}/ice'": "Iceberg", "'${d}/rc'": "does not record its columns", "'-'": "no standard input",
		"'${d}/a.csv' ('seperator'=';')": "separator", "'${d}/a.csv' ('type.m'='int')": "names no column",
		"'${d}/a.csv' ('format'='parquet')": "a.csv: not a Parquet file", "'${d}/a.csv' ('format'='json', 'skip'='1')": "does not apply",
		"'${d}/a.csv' ('format'='xml')": "the option 'format'", "'${d}/a.csv' ('type.n'='binary')": "cannot be read as binary",
	} {
		f.wantError("SELECT * FROM "+path, want)
	}
	f.wantError("CREATE TABLE t LIKE FILE '${d}/a.csv'", "must be EXTERNAL")
}

func TestColumnarFilesAreMatchedByName(t *testing.T) {
	for _, format := range []string{"parquet", "orc", "avro"} {
		f, dir := withFiles(t)
		write := func(name, query string) {
			f.run(fmt.Sprintf("DROP TABLE IF EXISTS w; CREATE EXTERNAL TABLE w STORED AS %s LOCATION '${d}/t/%s' AS %s", format, name, query))
		}
		write("k=1", "SELECT 1 a, 'x' b, named_struct('p', 1) s")
		write("k=2", "SELECT 5000000000 a, date '2024-01-31' c, named_struct('q', array(1.5d)) s")
		f.wantColumns("'${d}/t'", "a bigint b string s struct<p:int,q:array<double>> c date k bigint")
		const rows = "1\tx\t{\"p\":1,\"q\":null}\tNULL\t1\n5000000000\tNULL\t{\"p\":null,\"q\":[1.5]}\t2024-01-31\t2\n"
		f.want("SELECT * FROM '${d}/t'", rows)
		f.want("CREATE EXTERNAL TABLE kept LIKE FILE '${d}/t'; SELECT * FROM kept", rows)

		write("k=3", "SELECT 'text' a, 1 added")
		f.wantError("SELECT * FROM '${d}/t'", "column a is string, and in")
		f.wantError("MSCK REPAIR TABLE kept; SELECT a FROM kept", "does not fit the bigint")
		f.wantWarning("SELECT b FROM kept", `"added" is in the data`)

		check(t, os.RemoveAll(filepath.Join(dir, "t/k=3")))
		addFiles(t, dir, "t/k=4/junk", "not columnar")
		f.want("SELECT a FROM '${d}/t' WHERE k = 1", "1\n")
		f.wantError("SELECT a FROM '${d}/t'", "junk")
	}
}

func TestLikeFileKeepsWhatWasFound(t *testing.T) {
	f, dir := withFiles(t, append(visits(t), "one/a.csv", "Title\nday;sum\n13/01/2024;1,5\n")...)
	f.want("CREATE EXTERNAL TABLE v LIKE FILE '${d}/visits'; SHOW PARTITIONS v", "dt=2024-01-01/hour=09\ndt=2024-01-01/hour=10\ndt=2024-01-02/hour=09\n")
	f.anotherSession().want("SELECT * FROM v", f.run("SELECT * FROM '${d}/visits'"))
	f.wantError("INSERT INTO v SELECT * FROM v", "can only be read")

	// Alone, the later file would be ambiguous.
	f.run("CREATE EXTERNAL TABLE one LIKE FILE '${d}/one'; CREATE EXTERNAL TABLE single LIKE FILE '${d}/one/a.csv'")
	addFiles(t, dir, "one/a.csv", "sum;day\n1.234;01/02/2024\n")
	f.want("SELECT * FROM one UNION SELECT * FROM single", "2024-02-01\t1234.0\n")
	f.want("DROP TABLE one;"+f.run("SHOW CREATE TABLE one")+"; SELECT * FROM one", "2024-02-01\t1234.0\n")
	f.want("DROP TABLE v; SELECT count(*) FROM '${d}/visits'", "4\n")
}

func TestHivesLikeFileTakesOnlyColumns(t *testing.T) {
	f, _ := withFiles(t)
	f.run("INSERT OVERWRITE DIRECTORY '${d}' STORED AS PARQUET SELECT 1Y, 2.50, map('k', array(timestamp '2024-01-31 10:00:00')), cast('b' AS binary)")
	f.want("CREATE TABLE t LIKE FILE PARQUET '${d}' PARTITIONED BY (p int) STORED AS ORC; SELECT count(*) FROM t", "0\n")
	f.wantColumns("t", "_col0 tinyint _col1 decimal(2,1) _col2 map<string,array<timestamp>> _col3 binary p int")
	f.run("CREATE TABLE file (n int); CREATE TABLE u LIKE file LOCATION '${d}/u'")
}

func TestLateValuesOfAPath(t *testing.T) {
	rows := strings.Repeat("1,some text that makes the file larger\n", 150_000)
	f, _ := withFiles(t, "t.csv", "n,s\n"+rows+"1.5,x\n"+rows+rows, "na.csv", "n,s\n1,a\nn/a,b\n")
	f.wantError("SELECT sum(n) FROM '${d}/t.csv'", `line 150002: "1.5" does not fit column n`)
	f.want("SELECT sum(n) FROM '${d}/t.csv' ('sample'='all')", "450001.5\n")
	f.wantWarning("SELECT sum(n) FROM '${d}/na.csv'", `"n/a"`)
}

func TestStandardInputAsTable(t *testing.T) {
	f := newFixture(t)
	f.OfferInput(strings.NewReader(`{"n":1}` + "\n" + `{"n":2}`))
	f.want("SELECT sum(stdin.n) FROM '-'; SELECT count(*) FROM '/dev/stdin'", "3\n2\n")
}

func TestGuestReadsOnlyPathsWithinItsRoots(t *testing.T) {
	h := newHouse(t, nil)
	addFiles(t, h.dir, "shared/a.csv", "n\n1\n")
	check(t, os.MkdirAll(h.dir+"/shared/links", 0o777))
	check(t, os.Symlink(h.dir+"/private/secret", h.dir+"/shared/links/secret"))
	guest := h.guest("ann", true)
	guest.want("SELECT n FROM '${dir}/shared/*.csv'", "1\n")
	for _, path := range []string{"private/secret", "private", "*/secret", "shared/../private/s*", "shared/links/secret"} {
		for _, statement := range []string{"SELECT * FROM", "DESCRIBE", "CREATE EXTERNAL TABLE t LIKE FILE"} {
			guest.wantError(statement+" '${dir}/"+path+"'", outside)
		}
	}
	guest.wantError("SELECT * FROM '/dev/stdin'", "no standard input")
}

// Each file is described, and is then read in those types.
func TestCorpusByPath(t *testing.T) {
	f := newFixture(t)
	for _, format := range []string{"parquet", "orc", "sequencefile"} {
		files, _ := filepath.Glob("../../shared/corpus/" + format + "/*." + format)
		if len(files) == 0 {
			t.Skip("the corpus is not at ../shared/corpus")
		}
		for _, file := range files {
			if _, err := f.try("SELECT * FROM '" + file + "' LIMIT 100"); err != nil && filepath.Base(file) != "zero.orc" {
				t.Error(err)
			}
		}
	}
	// The types that parquet-testing documents.
	f.wantColumns("'../../shared/corpus/parquet/nested_maps.snappy.parquet'", "a map<string,map<int,boolean>> b int c double")
	f.wantColumns("'../../shared/corpus/parquet/old_list_structure.parquet'", "a array<array<int>>")
	f.want("SELECT * FROM '../../shared/corpus/parquet/delta_byte_array.parquet'", f.run("SELECT * FROM '../../shared/corpus/parquet/delta_byte_array_expect.csv' ('type'='string')"))
}

func TestRemotePaths(t *testing.T) {
	onEachFileSystem(t, func(f *fixture, _ string) {
		for format, n := range map[string]string{"textfile": "`_c0`", "parquet": "`_col0`", "orc": "`_col0`"} {
			for k := range 2 {
				f.run(fmt.Sprintf("INSERT OVERWRITE DIRECTORY '${dir}/%s/k=%d' STORED AS %[1]s %[3]s", format, k, hashedRows(70_000)))
			}
			f.want("SELECT count(*), sum("+n+") FROM '${dir}/"+format+"' WHERE k = 1", "70000\t2449965000\n")
			f.want("SELECT count(*), max(k) FROM '${dir}/"+format+"/*/*'", "140000\t1\n")
			f.want(fmt.Sprintf("CREATE EXTERNAL TABLE t_%s LIKE FILE '${dir}/%[1]s'; SELECT count(*) FROM t_%[1]s", format), "140000\n")
		}
	})
}
