package yarn_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
)

var binary string // the hq that tasks run

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hq-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "binary")
	os.Setenv("XDG_DATA_HOME", dir) // for the catalogs of warehouses on HDFS
	m.Run()
}

var buildBinary = sync.OnceValue(func() error {
	if output, err := exec.Command("go", "build", "-o", binary, "hq/cmd/hq").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

// onCluster returns a session whose tables are on HDFS, and whose jobs run on YARN.
func onCluster(t *testing.T) *session {
	if os.Getenv("HQ_TEST_YARN") == "" {
		t.Skip(`no YARN: run eval "$(.ci/cluster up yarn)" first`)
	}
	t.Parallel()
	must(t, buildBinary())
	root, files := clustertest.HDFS(t), clustertest.Router(t)
	t.Cleanup(func() {
		if left, _ := vfs.Glob(context.Background(), files, root+"/scratch/*/*"); len(left) > 0 {
			t.Errorf("the scratch directory still has %v", left)
		}
	})
	s := open(t, map[string]string{
		"hq.conf.dir": "", "hq.debug.yarn.runner": "hadoop", "hq.yarn.binary": binary,
		"hive.metastore.warehouse.dir": root + "/warehouse", "hive.exec.scratchdir": root + "/scratch",
	})
	s.onStatus = func(line string) {
		if !strings.HasPrefix(line, "Launching Job 1") {
			return
		}
		dirs, _ := vfs.Glob(t.Context(), files, root+"/scratch/*/*")
		if entry, err := files.Stat(t.Context(), strings.Join(dirs, ",")); err != nil || entry.Access.Mode != 0o700 {
			t.Errorf("the scratch directory %v is not private: %v", dirs, err)
		}
	}
	return s
}

// askHadoop runs a command of "mapred job" on the last statement's first job.
func (s *session) askHadoop(command string, args ...string) string {
	id := regexp.MustCompile(`job_\w+`).FindString(strings.Join(s.status, "\n"))
	answer, err := exec.Command(os.Getenv("HADOOP_HOME")+"/bin/mapred", append([]string{"job", command, id}, args...)...).Output()
	must(s, err)
	return string(answer)
}

// killer adds a program that copies its input, but for the first time that it is run under a name:
// then it kills its task's hq, once that has had its output for a moment. It returns a check that it has done so.
func (s *session) killer(names ...string) (check func()) {
	script := filepath.Join(s.TempDir(), "cat-or-kill")
	must(s, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\ncat\nif [ -n \"$mapreduce_task_id\" ] && mkdir '%s.'$1 2>/dev/null; then sleep 1; kill -KILL $PPID; fi\n", script), 0o600))
	s.run("ADD FILE " + script)
	return func() {
		for _, name := range names {
			_, err := os.Stat(script + "." + name)
			must(s, err)
		}
	}
}

func TestClusterOrderBy(t *testing.T) {
	s := onCluster(t)
	s.run("CREATE TABLE t_5 (id int) PARTITIONED BY (dt date, city string)")
	partitions, err := filepath.Glob("../../conformance/fixtures/scenarios/t_5/dt=2015-05-30/city=*")
	must(t, err)
	for _, dir := range partitions {
		s.run(fmt.Sprintf("LOAD DATA LOCAL INPATH '%s' INTO TABLE t_5 PARTITION (dt='2015-05-30', city='%s')", dir, dir[len(dir)-2:]))
	}
	s.run("SET mapreduce.job.queuename=reports")
	s.agree("SELECT * FROM t_5 ORDER BY id, dt", 1)
	s.wantStatus(`Starting Job = job_\w+, Tracking URL = http://`, `Kill Command = \S+mapred job  -kill job_`, "number of mappers: 1; number of reducers: 1",
		"Stage-1 map = 0%,  reduce = 0%", "Stage-1 map = 100%,  reduce = 100%", "CPU milliseconds=",
		`Cumulative CPU: [\d.]+ sec   HDFS Read: [1-9]\d* HDFS Write: [1-9]\d* SUCCESS`)
	if counter := s.askHadoop("-counter", "hq", "records read"); counter != s.run("SET hq.engine=local; SELECT count(*) FROM t_5") {
		t.Errorf("Hadoop's counter of records is %q", counter)
	}
}

func TestClusterWordCountWithAKilledMapper(t *testing.T) {
	s := onCluster(t)
	s.table("docs", "line string", 1, 5000, func(i int) string { return fmt.Sprintf("w%d w%d the", i%50, i*i%700) })
	defer s.killer("map")()
	s.run("SET mapreduce.job.reduces=2")
	s.agree(`SELECT word, count(1) FROM (SELECT explode(split(line, ' ')) AS word FROM (SELECT TRANSFORM(line) USING 'cat-or-kill map' AS line FROM docs) d) w
		GROUP BY word ORDER BY word`, 1)
}

func TestClusterFiveLeftJoins(t *testing.T) {
	s := onCluster(t)
	s.leftJoinTables()
	s.run("SET hive.auto.convert.join=false")
	s.agree(leftJoins(2, 3, 4, 6, 5), 2)
}

func TestClusterDynamicPartitionsWithAKilledReducer(t *testing.T) {
	s := onCluster(t)
	s.table("raw", "n int, day int", 1, 30_000, func(i int) string { return fmt.Sprintf("%d,%d", i, i%7) })
	defer s.killer("reduce")()
	s.run(`CREATE TABLE days (n int) PARTITIONED BY (day int) STORED AS PARQUET; INSERT INTO days VALUES (-1, 3);
		SET hq.engine=yarn; SET mapreduce.job.reduces=2;
		INSERT OVERWRITE TABLE days SELECT TRANSFORM(n, day) USING 'cat-or-kill reduce' AS (n int, day int) FROM (SELECT * FROM raw DISTRIBUTE BY day) r`)
	s.wantStatus("Total jobs = 1", "number of reducers: 2")
	if s.run("SET hq.engine=local; SELECT * FROM days ORDER BY n") != s.run("SELECT * FROM raw") {
		t.Error("the rows differ")
	}
}

func TestClusterReportsATasksError(t *testing.T) {
	s := onCluster(t)
	s.run("CREATE TABLE t AS SELECT 1 AS n; SET hq.engine=yarn")
	s.wantError("SELECT count(*) FROM t WHERE assert_true(n = 2) IS NULL", "assertion failed")
	s.wantStatus("Ended Job = job_.* with errors", " FAIL\n")
	s.wantError("SET mapreduce.job.queuename=none; SELECT count(*) FROM t", "unknown queue")
}

func TestClusterCancelInAServersSession(t *testing.T) {
	s := onCluster(t)
	s.run("CREATE TABLE t AS SELECT 1 AS n")
	settings := map[string]string{"hq.engine": "yarn", "hq.conf.dir": "", "hq.debug.yarn.runner": "hadoop"}
	for _, name := range []string{"hq.yarn.binary", "hive.metastore.warehouse.dir", "hive.exec.scratchdir"} {
		settings[name] = strings.TrimPrefix(strings.TrimSpace(s.run("SET "+name)), name+"=")
	}
	guest := open(t, settings).confined()
	ctx, cancel := context.WithCancel(t.Context())
	guest.onStatus = func(line string) {
		if strings.HasPrefix(line, "Starting Job") {
			cancel()
		}
	}
	if _, err := guest.try(ctx, "SELECT count(*) FROM t"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	inOrder(t, guest.askHadoop("-status"), "Job state: KILLED")
}

// The stand-in's tasks are enough to show that the client passes rows both ways.
func TestClusterWithLocalTables(t *testing.T) {
	s := onCluster(t)
	s.leftJoinTables()
	s.run("SET hq.debug.yarn.runner=unreliable; CREATE TEMPORARY TABLE here AS SELECT * FROM ljn2")
	s.agree("SELECT count(*) FROM here", 0)
	s.agree("SELECT v1, v2 FROM ljn1 a JOIN here b ON a.k1 = b.k1", 1)
	s.run("INSERT INTO here SELECT k1, max(v3) FROM ljn3 GROUP BY k1")
	s.wantStatus("Total jobs = 1")
	if got, want := s.run("SELECT count(*) - 90 FROM here"), s.run("SELECT count(DISTINCT nvl(k1, -1)) FROM ljn3"); got != want {
		t.Errorf("got %q rows, and want %q", got, want)
	}
}
