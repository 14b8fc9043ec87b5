package java_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnswersAreHives(t *testing.T) {
	for name, c := range map[string]struct {
		compiled, run int
		settings      []string
	}{
		"4.1":                 {hive4, hive4, nil},
		"2.3":                 {hive2, hive2, nil},
		"in tasks":            {hive4, hive4, []string{"hq.engine", "yarn", "hq.debug.yarn.runner", "inprocess", "hive.fetch.task.conversion", "none"}},
		"2.3 on 4.1, shipped": {hive2, hive4, []string{"hq.debug.ship.plans", "true", "hq.batch.rows", "2", "hq.optimizer", "off"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, hive{release(t, c.run).classPath, release(t, c.compiled).jar}, c.settings...)
			sameLines(t, u.run(read(t, "declare.sql")+read(t, "answers.sql")), read(t, "answers.txt"))
		})
	}
}

func TestTimestampWithLocalZone(t *testing.T) {
	const query = "SELECT spell(x), same(x) FROM (SELECT CAST(TIMESTAMP '2024-02-29 12:00:00' AS timestamp with local time zone) x) t"
	declared(t, "hive.local.time.zone", "Asia/Shanghai").want(query,
		"timestamp with local time zone \"2024-02-29 12:00:00.0 Asia/Shanghai\"\t2024-02-29 12:00:00.0 Asia/Shanghai")
}

// numbers has 60,000 rows in several files. In Parquet, k is a dictionary.
const numbers = `CREATE TABLE numbers (n bigint, k string) STORED AS PARQUET;
	INSERT INTO numbers SELECT n, concat('k', n % 3) FROM (SELECT series(20000)) t;
	INSERT INTO numbers SELECT n + 20000, concat('k', n % 3) FROM (SELECT series(20000)) t;
	INSERT INTO numbers SELECT n + 40000, concat('k', n % 3) FROM (SELECT series(20000)) t;`

func TestManyRowsAgreeWithBuiltInFunctions(t *testing.T) {
	u := declared(t, "mapreduce.input.fileinputformat.split.maxsize", "1000")
	u.run(numbers)
	same := func(java, builtIn string) {
		t.Helper()
		u.want(java, strings.TrimSpace(u.run(builtIn)))
	}
	same("SELECT sum(following_value(n)), max(following_value(k)) FROM numbers", "SELECT sum(n + 1), max(concat(k, '+')) FROM numbers")
	same("SELECT count(*), sum(following_value(x.n)) FROM numbers LATERAL VIEW series(n % 4) x", "SELECT sum(n % 4), sum((n % 4) * (n % 4 + 3) DIV 2) FROM numbers")
	u.want("SELECT count(DISTINCT r), max(r) FROM (SELECT row_sequence() r FROM numbers) t", "60000\t60000")
	u.want("SELECT count_rows(n) FROM numbers; SELECT count_rows(n) FROM numbers WHERE n < 0", "60000\n0")
	u.want("SELECT * FROM (SELECT series(1000000000000)) t LIMIT 1; SELECT following_value(1)", "1\t0.5\n2")
	same("SELECT sum(n * r) FROM (SELECT n, old_rank(k) r FROM (SELECT * FROM numbers DISTRIBUTE BY k SORT BY k, n DESC) s) t",
		"SELECT sum(n * r) FROM (SELECT n, row_number() OVER (PARTITION BY k ORDER BY n DESC) r FROM numbers) t")
	u.want("SELECT max(old_rank(k)) FROM numbers WHERE k = 'k1' AND n <= 30", "10")
	same("SELECT sum(m) FROM (SELECT mean(n) OVER (PARTITION BY k ORDER BY n ROWS 3 PRECEDING) m FROM numbers) t",
		"SELECT sum(m) FROM (SELECT avg(n) OVER (PARTITION BY k ORDER BY n ROWS 3 PRECEDING) m FROM numbers) t")

	const grouped = "SELECT count(*), sum(hash(g, m, j)) FROM (SELECT n % 25000 g, mean(n) m, join_all(n, '-') j FROM numbers GROUP BY n % 25000) t"
	builtIn := strings.NewReplacer("mean", "avg", "join_all(n, '-')", "concat_ws('-', collect_list(CAST(n AS string)))").Replace(grouped)
	want := strings.TrimSpace(u.run(builtIn))
	u.want(grouped, want)
	u.want("SET hq.memory.limit=1MB;"+grouped, want)
	if profile := u.run("EXPLAIN ANALYZE " + grouped); !strings.Contains(profile, "spilled") {
		t.Errorf("nothing spilled:\n%s", profile)
	}
}

// The buffers of all groups are more than the JVM's heap.
func TestBuffersLeaveAFullHeap(t *testing.T) {
	u := declared(t, "hq.java.options", "-Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1")
	u.want(`SELECT count(*), sum(length(j)) FROM (SELECT join_all(repeat('x', CAST(998 + n % 1 AS int)), '') j FROM (SELECT series(90000)) s GROUP BY n % 3000) t`, "3000\t90000000")
}

func TestFunctionsSeeAddedFilesAndSettings(t *testing.T) {
	u := declared(t)
	check(t, os.WriteFile(filepath.Join(u.dir, "words"), []byte("a\nb\n"), 0o600))
	u.want("ADD FILE ${dir}/words; SET example.setting=on; SELECT look('./words')", "on [a, b]")
	u.refuses("DELETE FILE ${dir}/words; SELECT look('words')", "NoSuchFileException: words")
}

func TestPermanentFunctionsOutliveTheirSession(t *testing.T) {
	h := release(t, hive4)
	u := newUser(t, h)
	u.run(`CREATE DATABASE d; USE d; CREATE FUNCTION f AS 'example.Functions$Next' USING JAR '${jar}';
		CREATE FUNCTION upper AS 'example.Functions$Next' USING JAR '${jar}'; CREATE VIEW v AS SELECT f(1) x`)
	u.want("SELECT upper('a')", "a+")
	u = u.with(u.engine.NewSession(), h)
	u.want("SELECT x, d.f(2) FROM d.v; LIST JARS; USE d; SELECT f(3), upper('a')", "2\t3\n"+h.jar+"\n4\tA")
	u.want("DESCRIBE FUNCTION EXTENDED f",
		"f(x) - what follows x\nExample:\n  > SELECT f(1);\nFunction class:example.Functions$Next\nFunction type:PERSISTENT\nResource:"+h.jar)
}

func TestJarsAreFoundAsHiveFindsThem(t *testing.T) {
	h, home := release(t, hive4), t.TempDir()
	hiveExec, others, _ := strings.Cut(h.classPath, ":")
	for dir, jar := range map[string]string{"lib": hiveExec, "auxlib": h.jar, "bin": ""} {
		check(t, os.Mkdir(filepath.Join(home, dir), 0o700))
		if jar != "" {
			check(t, os.Symlink(jar, filepath.Join(home, dir, filepath.Base(jar))))
		}
	}
	check(t, os.WriteFile(home+"/bin/hadoop", []byte("#!/bin/sh\necho '"+others+"'\n"), 0o700))
	t.Setenv("HIVE_HOME", home)
	t.Setenv("HADOOP_HOME", home)
	newUser(t, hive{}).want("CREATE TEMPORARY FUNCTION f AS 'example.Functions$Next'; SELECT f(1)", "2")
}

func TestGuestsUseOnlyListedJars(t *testing.T) {
	h, other := release(t, hive4), release(t, hive2).jar
	owner := newUser(t, h, "hq.server.java.jars", h.jar, "hq.conf.dir", t.TempDir())
	owner.run(`CREATE FUNCTION listed AS 'example.Functions$Next' USING JAR '${jar}';
		CREATE FUNCTION unlisted AS 'example.Functions$Next' USING JAR '` + other + `';
		CREATE FUNCTION of_hive AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect'`)
	u := owner.guest(h)
	u.want("ADD JAR ${jar}; CREATE TEMPORARY FUNCTION f AS 'example.Functions$Next'; SELECT f(1), listed(2)", "2\t3")
	for _, statement := range []string{
		"ADD JAR " + other, "SELECT unlisted(1)", "DESCRIBE FUNCTION unlisted", "DROP FUNCTION listed",
		"CREATE FUNCTION g AS 'example.Functions$Next'",
		"CREATE TEMPORARY FUNCTION g AS 'example.Functions$Next' USING JAR '" + other + "'",
		"CREATE TEMPORARY FUNCTION g AS 'example.Functions$Next' USING FILE '${jar}'",
		"CREATE TEMPORARY FUNCTION g AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect'",
		"SELECT reflect('java.lang.Long', 'reverse', 1L)",
		"SET hq.java.options=-Xmx1g", "SET hq.java.classpath=/", "SET hq.server.java.jars=" + other, "SET hive.aux.jars.path=" + other,
	} {
		u.refuses(statement, "Permission denied")
	}
	u.refuses("SELECT of_hive('java.lang.Long', 'reverse', 1L)", "not in a jar that this server allows")
}

func (u *user) guest(h hive) *user {
	confinement, err := u.engine.Confine(u.Context())
	check(u.T, err)
	session, err := confinement.NewSession("ana", false)
	check(u.T, err)
	return u.with(session, h)
}
