package java_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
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
	root, h, declarations := clustertest.HDFS(t), release(t, hive4), read(t, "declare.sql")
	u := newUser(t, h.onlyHere(t), "hq.java.home", "jdk", "hq.conf.dir", "", "hq.threads", "1", "hq.yarn.binary", binary,
		"hive.metastore.warehouse.dir", root+"/warehouse", "hive.exec.scratchdir", root+"/scratch")
	u.run(declarations + "CREATE TABLE numbers AS SELECT n, concat('k', n % 3) k FROM (SELECT series(1000)) t")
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

// onlyHere moves to a directory that holds the jars, and the JDK as "jdk". A container finds neither by those relative paths.
func (h hive) onlyHere(t *testing.T) hive {
	javac, err := exec.LookPath("javac")
	check(t, err)
	javac, err = filepath.EvalSymlinks(javac)
	check(t, err)
	t.Chdir(t.TempDir())
	check(t, os.Symlink(filepath.Dir(filepath.Dir(javac)), "jdk"))
	for _, jar := range filepath.SplitList(h.classPath) {
		if err := os.Symlink(jar, filepath.Base(jar)); !errors.Is(err, fs.ErrExist) {
			check(t, err)
		}
	}
	return hive{classPath: "*", jar: h.jar}
}
