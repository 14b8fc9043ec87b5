package java_test

import (
	"os"
	"strings"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/ql"
)

// The node has a JDK and Hadoop, and is sent Hive's jar and the user's. All kinds share one job, since each takes long to start.
func TestClusterRunsEveryKind(t *testing.T) {
	if os.Getenv("HQ_TEST_YARN") == "" {
		t.Skip(`no YARN: run eval "$(.ci/cluster up yarn)" first`)
	}
	binary, err := os.Executable()
	check(t, err)
	root, h := clustertest.HDFS(t), release(t, hive4)
	t.Setenv("HIVE_HOME", h.home(t))
	u := newUser(t, hive{jar: h.jar}, "hq.conf.dir", "", "hq.threads", "1", "hq.yarn.binary", binary,
		"hive.metastore.warehouse.dir", root+"/warehouse", "hive.exec.scratchdir", root+"/scratch")
	u.run(read(t, "declare.sql") + "CREATE TABLE numbers AS SELECT n, concat('k', n % 3) k FROM (SELECT series(1000)) t")
	want := u.run(`SELECT concat(k, '+'), count(*), avg(p + 1), avg(CAST(n AS decimal(9,2)))
		FROM numbers LATERAL VIEW posexplode(split(space(CAST(n % 4 AS int)), ' ')) x AS p, blank WHERE p < n % 4 GROUP BY k ORDER BY k`)

	var got, status strings.Builder
	u.run("SET hq.engine=yarn")
	_, err = u.Execute(t.Context(), `SELECT following_value(same(k)) f, count(*), mean(i), hive_avg(CAST(n AS decimal(9,2)))
		FROM numbers LATERAL VIEW series(n % 4) x AS i, half GROUP BY following_value(same(k)) ORDER BY f`, ql.Output{
		Text:   func(lines []byte) error { _, err := got.Write(lines); return err },
		Status: func(line string) { status.WriteString(line + "\n") },
	})
	if err != nil || !strings.Contains(status.String(), "number of reducers: 1") {
		t.Fatalf("%v\n%s", err, &status)
	}
	sameLines(t, got.String(), want)
}

// home returns a directory that serves as HIVE_HOME. Hadoop's jars are not in it.
func (h hive) home(t *testing.T) string {
	dir := t.TempDir()
	hiveExec, _, _ := strings.Cut(h.classPath, ":")
	check(t, os.Mkdir(dir+"/lib", 0o700))
	check(t, os.Symlink(hiveExec, dir+"/lib/hive-exec.jar"))
	return dir
}
