package yarn_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/conformance/generate"
	"hq/ql"
)

// manyTasks gives small tables several map tasks and reducers.
const manyTasks = "SET mapreduce.input.fileinputformat.split.maxsize=1500; SET mapreduce.job.reduces=3; SET hive.auto.convert.join=false;"

func TestJoinsOnOneKeyShareAShuffle(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.leftJoinTables()
	s.agree(leftJoins(2, 3, 4, 6, 5), 1) // all are broadcast
	s.run(manyTasks)
	for _, optimizer := range []string{"on", "off"} {
		s.run("SET hq.optimizer=" + optimizer)
		for at := range 5 {
			order := []int{2, 3, 4, 5}
			rand.New(rand.NewPCG(1, uint64(at))).Shuffle(4, func(i, j int) { order[i], order[j] = order[j], order[i] })
			s.agree(leftJoins(append(order[:at:at], append([]int{6}, order[at:]...)...)...), 2)
		}
	}
}

func TestNumberOfJobs(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.leftJoinTables()
	s.run(manyTasks)
	const joined = " FROM ljn1 a JOIN ljn2 b ON a.k1 = b.k1 "
	for query, jobs := range map[string]int{
		"SELECT v1 + 1 FROM ljn1 WHERE v1 > 5 LIMIT 7":                                                                   0,
		"SELECT count(*) FROM (SELECT explode(array(1,2)))t":                                                             0,
		"SELECT * FROM ljn1 ORDER BY v1 DESC":                                                                            1,
		"SELECT k2, sum(v1) FROM ljn1 GROUP BY k2 ORDER BY 1":                                                            1,
		"SELECT count(DISTINCT k1), sum(DISTINCT k1) FROM ljn1":                                                          1,
		"SELECT k2, count(DISTINCT k1), count(DISTINCT v1 % 5), avg(v1), collect_list(v1) FROM ljn1 GROUP BY k2":         1,
		"SELECT k2, count(DISTINCT k1), count(*) FROM ljn1 WHERE v1 < 0 GROUP BY k2 WITH ROLLUP":                         1,
		"SELECT k2, count(DISTINCT k1), count(*) FROM ljn1 GROUP BY k2 WITH ROLLUP":                                      1,
		"SELECT k1, count(*) FROM (SELECT k1 FROM ljn1 UNION ALL SELECT k1 FROM ljn2 UNION ALL SELECT 5L) t GROUP BY k1": 1,

		"SELECT b.k1, k2, count(*)" + joined + "GROUP BY b.k1, k2":                                                   1,
		"SELECT k2, count(*)" + joined + "GROUP BY k2":                                                               2,
		"SELECT v1, v2, sum(v1) OVER (PARTITION BY b.k1)" + joined:                                                   1,
		"SELECT v1, v2, sum(v1) OVER (PARTITION BY v2)" + joined:                                                     2,
		"SELECT v1, n FROM ljn1 a JOIN (SELECT k1, count(*) n FROM ljn2 GROUP BY k1) b ON a.k1 = b.k1":               1,
		"SELECT v1 FROM ljn1 WHERE k1 NOT IN (SELECT k1 FROM ljn2 WHERE k1 > 0) AND v1 > (SELECT avg(v3) FROM ljn3)": 1,

		// The NULLs that an outer join makes are in every reducer: fit for a join, but not for a grouping.
		"SELECT v1, v2, v3 FROM ljn1 a FULL JOIN ljn2 b ON a.k1 = b.k1 FULL JOIN ljn3 c ON b.k1 = c.k1": 1,
		"SELECT v1, v2, v3 FROM ljn1 a LEFT JOIN ljn2 b ON a.k1 = b.k1 JOIN ljn3 c ON b.k1 <=> c.k1":    2,
		"SELECT b.k1, count(*) FROM ljn1 a LEFT JOIN ljn2 b ON a.k1 = b.k1 GROUP BY b.k1":               2,
		"SELECT v2, v3 FROM ljn2 b FULL JOIN ljn3 c ON b.k1 < c.k1 - 140":                               1,
		"SELECT count(*) FROM (SELECT v1 FROM ljn1 DISTRIBUTE BY rand()) t":                             2,
	} {
		s.agree(query, jobs)
	}
}

func TestBroadcasts(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.leftJoinTables()
	f := func(settings, query string, jobs, reducers int) {
		t.Helper()
		s.run(manyTasks + settings)
		if s.agree(query, jobs); s.number(`number of reducers: (\d+)`) != reducers {
			t.Errorf("%s %s:\n%s", settings, query, s.run("EXPLAIN "+query))
		}
	}
	const onlyLjn2 = "SET hive.auto.convert.join=true; SET hive.mapjoin.smalltable.filesize=1000"
	f(onlyLjn2, "SELECT v1, v2 FROM ljn1 a LEFT JOIN ljn2 b ON a.k1 = b.k1", 1, 0)
	f(onlyLjn2, "SELECT v1, v2 FROM ljn2 b RIGHT JOIN ljn1 a ON a.k1 = b.k1", 1, 0)
	f(onlyLjn2, "SELECT v1, v2 FROM ljn2 b LEFT JOIN ljn1 a ON a.k1 = b.k1", 1, 3)
	f(onlyLjn2, "SELECT v1, v2 FROM ljn2 b FULL JOIN ljn1 a ON a.k1 = b.k1", 1, 3)
	// Which groups come first may differ between tasks, so one job chooses for all.
	f(onlyLjn2, "SELECT v1 FROM ljn1 a JOIN (SELECT k1 FROM ljn2 GROUP BY k1 LIMIT 100) b ON a.k1 = b.k1", 3, 3)
	f("", "SELECT v1, v2 FROM ljn1 a JOIN ljn2 b ON a.k1 = b.k1", 1, 3)
	f("", "SELECT /*+ MAPJOIN(b) */ v1, v2 FROM ljn1 a JOIN ljn2 b ON a.k1 = b.k1", 1, 0)
	f("", "SELECT /*+ mapjoin( x, A ) */ v1, v2 FROM ljn1 a JOIN ljn2 b ON a.k1 = b.k1", 2, 0) // too large for each task to filter
}

func TestReducers(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.table("t", "k int", 1, 1000, func(i int) string { return fmt.Sprintf("%03d", i%100) }) // 4,000 bytes
	for _, c := range []struct {
		setting string
		want    int
	}{{"hq.threads=2", 1}, {"hive.exec.reducers.bytes.per.reducer=900", 5}, {"hive.exec.reducers.max=4", 4}, {"mapred.reduce.tasks=7", 7}} {
		s.run("SET " + c.setting)
		s.agree("SELECT k, count(*) FROM t GROUP BY k", 1)
		s.wantStatus(fmt.Sprintf("number of reducers: %d\n", c.want))
	}
}

func TestLittleIsShuffled(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.table("t", "k int, v int", 4, 8000, func(i int) string { return fmt.Sprintf("%d,%04d", i%5, i*7919%8000) })
	s.run("SET mapreduce.input.fileinputformat.split.maxsize=14000")
	s.agree("SELECT k, avg(v) FROM t GROUP BY k", 1)
	s.wantStatus("number of mappers: 4;", "records read=8000, rows shuffled=20\n")
	s.agree("SELECT k FROM t ORDER BY v DESC LIMIT 3", 1)
	s.wantStatus("rows shuffled=12\n")
}

func TestHotKeyIsSpread(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.table("facts", "k int, v int", 8, 8000, func(i int) string { return fmt.Sprintf("%d,%d", max(0, i*7919%1000-800), i) })
	s.table("names", "k int, name string", 1, 150, func(i int) string { return fmt.Sprintf("%d,n%d", i%100, i) })
	s.run(manyTasks + "SET mapreduce.input.fileinputformat.split.maxsize=4000; SET mapreduce.job.reduces=4")
	const on = " ON f.k = n.k"
	for _, join := range []string{"facts f JOIN names n", "facts f LEFT JOIN names n", "names n RIGHT JOIN facts f", "names n LEFT JOIN facts f", "facts f FULL JOIN names n"} {
		s.agree("SELECT f.k, v, name FROM "+join+on, 1)
	}
	s.agree("SELECT v FROM facts f LEFT SEMI JOIN names n"+on, 1)
	s.agree("SELECT name FROM names n LEFT SEMI JOIN facts f"+on, 1)
	s.agree("SELECT f.k, count(name), max(name) FROM facts f LEFT JOIN names n"+on+" GROUP BY f.k", 2)
	s.agree("SELECT v, name, sum(v) OVER (PARTITION BY f.k) FROM facts f JOIN names n"+on, 1)

	// Each reducer writes a file.
	s.run("CREATE TABLE joined AS SELECT f.k, v, name FROM facts f LEFT JOIN names n" + on)
	if got := s.run("SELECT count(DISTINCT INPUT__FILE__NAME) FROM joined WHERE k = 0"); got != "4\n" {
		t.Errorf("the hot key went to %s reducers", got)
	}
}

// Sums of floats round by how the rows are divided, so the queries that have them are left out.
func TestGeneratedQueries(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	declarations, err := generate.WriteTables(s.dir)
	must(t, err)
	s.run(strings.Join(declarations, ";\n"))
	count, compared := 200, 0
	for i := range count {
		query := generate.Query(11, i)
		want, err := s.try(t.Context(), "SET hq.engine=local; "+query)
		if err != nil {
			continue
		}
		s.run(fmt.Sprintf("SET hq.engine=yarn; SET mapreduce.input.fileinputformat.split.maxsize=200; SET mapreduce.job.reduces=%d;"+
			"SET hive.auto.convert.join=%t; SET hq.optimizer=%t", 2+i%4, i%3 == 0, i%5 > 0))
		if got := s.run(query); sorted(got) != sorted(want) {
			t.Errorf("%d: %s\n got %.300q\nwant %.300q", i, query, sorted(got), sorted(want))
		}
		compared++
	}
	if compared < count/2 {
		t.Errorf("only %d queries ran", compared)
	}
}

func TestWritesUnderRepeatedAttempts(t *testing.T) {
	t.Parallel()
	s := open(t, map[string]string{"hq.debug.yarn.runner": "unreliable"})
	s.leftJoinTables()
	s.run(manyTasks)
	f := func(write, read string) {
		t.Helper()
		var rows [2]string
		for i, engine := range []string{"local", "yarn"} {
			s.run("SET hq.engine=" + engine + "; DROP TABLE IF EXISTS w; DROP TABLE IF EXISTS x;" + write)
			if jobs := s.number(`Total jobs = (\d+)`); jobs < i {
				t.Errorf("%s started no job", write)
			}
			rows[i] = s.run("SET hq.engine=local; " + read)
		}
		if rows[0] != rows[1] || rows[0] == "" {
			t.Errorf("%s\n got %.300q\nwant %.300q", write, rows[1], rows[0])
		}
	}
	const all = "SELECT * FROM w ORDER BY v1"
	f("CREATE TABLE w STORED AS PARQUET AS SELECT * FROM ljn1", all)
	f("CREATE TABLE w AS SELECT * FROM ljn1; INSERT OVERWRITE TABLE w SELECT k1, max(k2), min(v1) FROM w GROUP BY k1", all)
	f("CREATE TABLE w (v1 int) PARTITIONED BY (k2 string); INSERT INTO w SELECT v1, k2 FROM ljn1 DISTRIBUTE BY k2", all)
	f("CREATE TABLE w AS SELECT * FROM ljn1 ORDER BY v1 DESC", "SELECT * FROM w")
	f("CREATE TABLE w (k1 bigint, v1 int) CLUSTERED BY (k1) SORTED BY (v1 DESC) INTO 5 BUCKETS; INSERT INTO w SELECT k1, v1 FROM ljn1",
		"SELECT INPUT__FILE__NAME, * FROM w")
	f("CREATE TABLE w (v1 int); CREATE TABLE x (n int); FROM ljn1 INSERT INTO w SELECT v1 INSERT INTO x SELECT count(*) GROUP BY k2",
		"SELECT v1, s FROM w, (SELECT sum(n * n) s FROM x) x ORDER BY v1")
	s.run("SET hq.engine=yarn; DROP TABLE w; CREATE TABLE w AS SELECT * FROM ljn1")
	inOrder(t, s.run("DESCRIBE FORMATTED w"), `numRows\s+300\s`)

	// One task fails when the others have staged their files.
	s.wantError("INSERT OVERWRITE TABLE w SELECT k1, k2, v1 FROM ljn1 WHERE assert_true(v1 <> 5) IS NULL", "Stage-1 failed: attempt_")
	if hidden, _ := filepath.Glob(s.dir + "/warehouse/w/.*"); s.run("SELECT count(*) FROM w") != "300\n" || len(hidden) > 0 {
		t.Errorf("the failed write changed the table, or left %v", hidden)
	}
	s.wantError("SET hive.exec.max.dynamic.partitions=200; CREATE TABLE p (k2 string) PARTITIONED BY (v1 int); INSERT INTO p SELECT k2, v1 FROM ljn1",
		"more than 200 dynamic partitions")
}

func TestTasksSeeTheSnapshot(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.run("CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS n; SET hq.engine=yarn")
	other := s.engine.NewSession()
	defer other.Close()
	s.onStatus = func(line string) {
		if strings.HasPrefix(line, "Starting Job") {
			s.onStatus = nil
			if _, err := other.Execute(t.Context(), "INSERT OVERWRITE TABLE t VALUES (7), (8), (9)", ql.Output{}); err != nil {
				t.Error(err)
			}
		}
	}
	if got := s.run("SELECT sum(n) FROM t"); got != "6\n" {
		t.Errorf("got %q", got)
	}
	s.wantStatus("were replaced while it ran")
}

func TestStatusAndExplain(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.leftJoinTables()
	const query = "SELECT k2, count(*) FROM ljn1 a JOIN ljn2 b ON a.k1 = b.k1 GROUP BY k2"
	s.run(manyTasks + "SET hq.engine=yarn;" + query)
	s.wantStatus(`Query ID = \w+_\d{14}_`, "Total jobs = 2", "Launching Job 1 out of 2", "Tracking URL", "Kill Command",
		`Stage-1: number of mappers: \d; number of reducers: 3`, `\d\d,\d\d\d Stage-1 map = 100%,  reduce = 0%`, "Launching Job 2 out of 2",
		`Stage-Stage-1: Map: \d  Reduce: 3   HDFS Read: [1-9]\d* HDFS Write: [1-9]\d* SUCCESS`)
	log, err := os.ReadFile(filepath.Join(s.dir, "hive.log"))
	must(t, err)
	inOrder(t, string(log), "<PERFLOG method=serializePlan")
	inOrder(t, s.run("EXPLAIN "+query), "Stage-1 is a root stage", "Stage-2 depends on stages: Stage-1", "Stage-0 depends on stages: Stage-2",
		"Map Operator Tree:", "table: default.ljn2", "Map-reduce partition columns: k1", "Reduce Operator Tree:", `\n +Join Operator`, "mode: hash",
		"Stage: Stage-2", "rows of: Stage-1", "Map-reduce partition columns: k2", "mode: mergepartial", "Fetch Operator")
	s.wantError("EXPLAIN ANALYZE "+query, "not supported with hq.engine=yarn")
	s.wantError("SET mapreduce.job.queuename=a/b;"+query, "not the name of a queue")
}

func TestTasksWarnAndRunAddedFiles(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.table("t", "n int", 1, 900, func(i int) string { return strings.Replace(fmt.Sprint(i), "888", "eight", 1) })
	script := filepath.Join(s.dir, "odd,name#1.sh")
	must(t, os.WriteFile(script, []byte("#!/bin/sh\ncut -c1\n"), 0o600))
	s.run(manyTasks + "ADD FILE '" + script + "'")
	s.agree(`SELECT d, count(*) FROM (SELECT TRANSFORM(n) USING 'sh odd,name#1.sh' AS d FROM t) u GROUP BY d`, 1)
	if len(s.warnings) != 1 || !strings.Contains(s.warnings[0], `"eight"`) || strings.Contains(s.warnings[0], ", line") {
		t.Errorf("got the warnings %q", s.warnings)
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	s := open(t, nil)
	s.leftJoinTables()
	ctx, cancel := context.WithCancel(t.Context())
	s.onStatus = func(line string) {
		if strings.Contains(line, "map = 100%") {
			cancel()
		}
	}
	if _, err := s.try(ctx, manyTasks+"SET hq.engine=yarn;"+leftJoins(2, 3, 4, 6, 5)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if s.number(`Launching Job (2)`) != 0 {
		t.Error("a job started after the cancel")
	}
}

func TestServerRefusesJobsOnALocalDisk(t *testing.T) {
	t.Parallel()
	s := open(t, map[string]string{"hq.engine": "yarn"})
	s.run("CREATE TABLE t AS SELECT 1 AS n")
	s.confined().wantError("SET mapreduce.job.queuename=reports; SELECT count(*) FROM t", "does not allow jobs on YARN")
}
