package java_test

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"hq/internal/cli"
	"hq/internal/conf"
	"hq/ql"
	"hq/ql/parse"
	"hq/ql/yarn"
)

// asHQ, in the environment, makes the test binary run as hq.
const asHQ = "HQ_TEST_RUN_CLI"

var scratch string

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == yarn.TaskCommand {
		os.Exit(yarn.Main())
	}
	if os.Getenv(asHQ) != "" || len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main())
	}
	var err error
	if scratch, err = os.MkdirTemp("", "hq-java-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return string(text)
}

// A hive is one release's jars, and testdata/Functions.java compiled against them.
type hive struct{ classPath, jar string }

const (
	hive4 = iota
	hive2
)

var releases = [...]func() (hive, error){
	sync.OnceValues(func() (hive, error) { return compile(hive4) }),
	sync.OnceValues(func() (hive, error) { return compile(hive2) }),
}

func release(t testing.TB, which int) hive {
	if os.Getenv("HQ_TEST_HIVE_JARS") == "" {
		t.Skip(`needs a JDK and Hive's jars: eval "$(.ci/hive-jars)"`)
	}
	h, err := releases[which]()
	check(t, err)
	return h
}

func compile(which int) (hive, error) {
	classes := filepath.Join(scratch, fmt.Sprint("functions", which))
	h := hive{classPath: strings.Split(os.Getenv("HQ_TEST_HIVE_JARS"), ",")[which], jar: classes + ".jar"}
	javac := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", h.classPath, "-d", classes, "testdata/Functions.java")
	if printed, err := javac.CombinedOutput(); err != nil {
		return h, fmt.Errorf("%w: %s", err, printed)
	}
	file, err := os.Create(h.jar)
	if err != nil {
		return h, err
	}
	archive := zip.NewWriter(file)
	return h, errors.Join(archive.AddFS(os.DirFS(classes)), archive.Close(), file.Close())
}

// settings are those of a new warehouse in dir, and of a JVM that starts quickly.
func (h hive) settings(t testing.TB, dir string, pairs ...string) map[string]string {
	t.Setenv("XDG_DATA_HOME", dir)
	return conf.Of(append([]string{
		"hive.metastore.warehouse.dir", dir + "/warehouse", "hive.log.dir", dir, "hq.scratch.dir", dir, "hq.conf.dir", dir,
		"hq.java.classpath", h.classPath, "hq.java.options", "-Xmx128m -XX:+UseSerialGC -XX:TieredStopAtLevel=1", "hq.threads", "3",
	}, pairs...)...).Changed()
}

type user struct {
	*testing.T
	*ql.Session
	engine *ql.Engine
	dir    string
}

// newUser returns a session in which ${jar} holds the functions.
func newUser(t *testing.T, h hive, pairs ...string) *user {
	u := &user{T: t, dir: t.TempDir()}
	var err error
	u.engine, err = ql.Open(h.settings(t, u.dir, pairs...))
	check(t, err)
	t.Cleanup(func() { check(t, u.engine.Close()) })
	return u.with(u.engine.NewSession(), h)
}

func (u user) with(session *ql.Session, h hive) *user {
	u.Session = session
	u.Cleanup(func() { check(u.T, session.Close()) })
	data, _ := filepath.Abs("testdata/rows.txt")
	check(u.T, errors.Join(u.Set("hivevar:jar", h.jar), u.Set("hivevar:data", data), u.Set("hivevar:dir", u.dir)))
	return &u
}

// declared is newUser on Hive 4.1 with the functions created.
func declared(t *testing.T, pairs ...string) *user {
	u := newUser(t, release(t, hive4), pairs...)
	u.run(read(t, "declare.sql"))
	return u
}

func (u *user) try(ctx context.Context, script string) (string, error) {
	var printed []byte
	for statement := range parse.Split(script) {
		_, err := u.Execute(ctx, statement.Text, ql.Output{Text: func(lines []byte) error {
			printed = append(printed, lines...)
			return nil
		}})
		if err != nil {
			return "", err
		}
	}
	return string(printed), nil
}

func (u *user) run(script string) string {
	u.Helper()
	printed, err := u.try(u.Context(), script)
	check(u.T, err)
	return printed
}

func (u *user) want(script, want string) {
	u.Helper()
	if got := strings.TrimSuffix(u.run(script), "\n"); got != want {
		u.Errorf("%s\ngot  %s\nwant %s", script, got, want)
	}
}

func (u *user) refuses(script string, parts ...string) {
	u.Helper()
	_, err := u.try(u.Context(), script)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			u.Errorf("%s\ngave %v\nwant %s", script, err, part)
		}
	}
}

func sameLines(t testing.TB, got, want string) {
	t.Helper()
	a, b := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("line %d:\ngot  %s\nwant %s", i+1, a[i], b[i])
		}
	}
	if len(a) != len(b) {
		t.Fatalf("got %d lines, want %d", len(a), len(b))
	}
}
