package java_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The tests up to TestFailuresAreClear need no Java.

const ascii = "CREATE TEMPORARY FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.UDFAscii';"

func TestStatementsStartNoJVM(t *testing.T) {
	u := newUser(t, hive{}, "hq.java.home", "/nowhere")
	u.want(ascii+`ADD JAR /nowhere/hive-hcatalog-core.jar; ADD JAR ivy://a:b:1; RELOAD; RELOAD FUNCTIONS; CREATE DATABASE d;
		CREATE FUNCTION d.f AS 'org.apache.hadoop.hive.ql.udf.UDFAscii'; DROP FUNCTION f; DROP FUNCTION nothing;
		SHOW FUNCTIONS LIKE 'f|d.f'; SELECT reflect('java.lang.Math', 'max', 1, 2)`, "d.f\nf\n2")
	for statement, want := range map[string]string{
		"CREATE FUNCTION d.f AS 'org.apache.hadoop.hive.X'":                     "Function f already exists",
		"CREATE FUNCTION e.f AS 'org.apache.hadoop.hive.X'":                     "Database does not exist: e",
		"CREATE FUNCTION g AS 'a b'":                                            "not the name of a class",
		"CREATE FUNCTION g AS 'G' USING JAR '/nowhere/g.jar'":                   "/nowhere/g.jar",
		"CREATE FUNCTION g AS 'G' USING ARCHIVE '/nowhere/g.zip'":               "ARCHIVE is not supported",
		"CREATE TEMPORARY FUNCTION g AS 'G'":                                    "/nowhere/hive-hcatalog-core.jar",
		"DROP TEMPORARY FUNCTION upper":                                         "Cannot drop native function upper",
		"SET hive.exec.drop.ignorenonexistent=false; DROP TEMPORARY FUNCTION g": "Invalid function g",
		"DROP DATABASE d": "One or more functions exist",
		"SELECT e.f(1)":   "Invalid function e.f",
		"SELECT f('a')":   "Java is needed, and there is none in /nowhere",
		"SELECT reflect('java.lang.Long', 'reverse', 1L)": "Java is needed",
	} {
		u.refuses(statement, want)
	}
	u.want("DROP DATABASE d CASCADE; DROP TEMPORARY FUNCTION f; SHOW FUNCTIONS LIKE 'f|d.f'", "")
	u.guest(hive{}).refuses(ascii, "hq.server.java.jars lists no jar")
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	home := t.TempDir()
	check(t, os.Mkdir(home+"/bin", 0o700))
	check(t, os.WriteFile(home+"/bin/java", []byte("#!/bin/sh\n"), 0o700))
	for _, name := range []string{"HIVE_HOME", "HADOOP_HOME", "JAVA_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, home)
	}
	u := newUser(t, hive{})
	u.refuses(ascii+"SELECT f('a')", "no hive-exec jar was found: set HIVE_HOME")
	check(t, os.WriteFile(home+"/hive-exec.jar", nil, 0o600))
	u.refuses("SET hq.java.classpath="+home+"/*; SELECT f('a')", "no hadoop-common jar was found: set HADOOP_HOME")
	check(t, os.WriteFile(home+"/hadoop-common.jar", nil, 0o600))
	u.refuses("SELECT f('a')", "a JDK is needed")
	check(t, os.WriteFile(home+"/bin/javac", []byte("#!/bin/sh\necho too old; exit 1\n"), 0o700))
	u.refuses("SELECT f('a')", "cannot compile hq's bridge", "too old")
	check(t, os.WriteFile(home+"/bin/javac", []byte("#!/bin/sh\n"), 0o700))
	u.refuses("SELECT f('a')", "the JVM ended (exit status 0)")
}

func TestFailuresAreClear(t *testing.T) {
	u := declared(t)
	u.run("CREATE TABLE t (s string); CREATE TEMPORARY FUNCTION helper AS 'example.Functions'")
	jvm := u.run("SELECT trouble('pid')")
	u.refuses("INSERT INTO t SELECT trouble(IF(n = 5000, 'throw', 'ok')) FROM (SELECT series(5000)) s",
		"trouble (example.Functions$Trouble): java.lang.IllegalStateException: no luck\n\tat example.Functions$Trouble.evaluate(Functions.java:")
	u.want("SELECT count(*) FROM t; SELECT trouble('print')", "0\nprint")
	if log, _ := os.ReadFile(filepath.Join(u.dir, "hive.log")); !strings.Contains(string(log), "chatter -1") {
		t.Errorf("hive.log lacks what the function printed")
	}
	for statement, want := range map[string]string{
		"SELECT trouble('recurse')":                       "StackOverflowError",
		"SELECT trouble(array(1))":                        "No matching method",
		"SELECT spell(1, 2)":                              "takes one argument",
		"SELECT helper()":                                 "does not implement UDF",
		"SELECT series(-1)":                               "a negative end",
		"SELECT series(1), 2":                             "UDTF's are not supported",
		"SELECT mean(DISTINCT 1) OVER ()":                 "DISTINCT is not supported",
		"SELECT mean(1) WITHIN GROUP (ORDER BY 1)":        "WITHIN GROUP is not supported",
		"SELECT reflect2('a', 'nothing')":                 "nothing",
		"CREATE TEMPORARY FUNCTION g AS 'example.Absent'": "Class example.Absent not found",
	} {
		u.refuses(statement, want)
	}
	u.want("SELECT trouble('pid')", strings.TrimSpace(jvm))

	u.refuses("SELECT trouble('exit')", "the JVM ended (exit status 7)", "last words")
	u.refuses("SELECT trouble('hoard')", "ran out of memory; raise -Xmx in hq.java.options")
	next := u.run("SELECT trouble('pid')")
	u.refuses("SET hq.java.options=-Xmx1k; SELECT trouble('ok')", "the JVM ended", "heap")
	check(t, u.Close())
	awaitGone(t, jvm+next)
	if left, _ := filepath.Glob(u.dir + "/hq-scratch-*/*"); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func await(t *testing.T, what string, done func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// awaitHang returns the ids of the JVM and of the program that trouble('hang path') has started.
func awaitHang(t *testing.T, path string) string {
	var ids []byte
	await(t, "the function to run", func() bool {
		ids, _ = os.ReadFile(path)
		return len(ids) > 0
	})
	return string(ids)
}

func awaitGone(t *testing.T, ids string) {
	for id := range strings.FieldsSeq(ids) {
		pid, err := strconv.Atoi(id)
		check(t, err)
		await(t, "the end of process "+id, func() bool {
			status, _ := os.ReadFile("/proc/" + id + "/stat") // an orphan stays a zombie where nothing reaps it
			return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) || strings.Contains(string(status), ") Z ")
		})
	}
}

func TestCancelEndsTheJVM(t *testing.T) {
	u := declared(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := u.try(ctx, "SELECT trouble('hang ${dir}/ids')")
		ended <- err
	}()
	ids := awaitHang(t, u.dir+"/ids")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the query gave %v", err)
	}
	awaitGone(t, ids)
	u.want("SELECT trouble('ok')", "ok")
}

func TestAKilledHQLeavesNoProcess(t *testing.T) {
	h, dir := release(t, hive4), t.TempDir()
	hq := exec.Command(os.Args[0], "--hivevar", "jar="+h.jar, "-e", read(t, "declare.sql")+"SELECT trouble('hang "+dir+"/ids')")
	for name, value := range h.settings(t, dir) {
		hq.Args = append(hq.Args, "--hiveconf", name+"="+value)
	}
	hq.Env = append(os.Environ(), asHQ+"=1")
	check(t, hq.Start())
	t.Cleanup(func() { _ = hq.Process.Kill() })
	ids := awaitHang(t, dir+"/ids")
	check(t, hq.Process.Kill())
	_ = hq.Wait() // it was killed
	awaitGone(t, ids)
}
