package yarn_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hq/ql"
	"hq/ql/parse"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A session runs statements, and keeps the status lines of the last.
type session struct {
	*testing.T
	engine   *ql.Engine
	inner    *ql.Session
	dir      string
	status   []string
	warnings []string
	onStatus func(line string)
}

// open returns a session whose jobs, once a test asks for them, run in this process.
func open(t *testing.T, overrides map[string]string) *session {
	s := &session{T: t, dir: t.TempDir()}
	settings := map[string]string{
		"hive.metastore.warehouse.dir": filepath.Join(s.dir, "warehouse"), "hive.log.dir": s.dir, "hq.scratch.dir": t.TempDir(),
		"hq.conf.dir": s.dir, "hq.debug.yarn.runner": "inprocess",
	}
	maps.Copy(settings, overrides)
	var err error
	s.engine, err = ql.Open(settings)
	must(t, err)
	s.inner = s.engine.NewSession()
	t.Cleanup(func() {
		must(t, s.inner.Close())
		must(t, s.engine.Close())
		if left, _ := filepath.Glob(settings["hq.scratch.dir"] + "/*/*"); len(left) > 0 {
			t.Errorf("the scratch directory still has %v", left)
		}
	})
	return s
}

// confined makes s the session of a server's client.
func (s *session) confined() *session {
	confinement, err := s.engine.Confine(s.Context())
	must(s, err)
	must(s, s.inner.Close())
	s.inner, err = confinement.NewSession("ana", false)
	must(s, err)
	return s
}

func (s *session) try(ctx context.Context, script string) (string, error) {
	var rows strings.Builder
	for statement := range parse.Split(script) {
		s.status, s.warnings = nil, nil
		rows.Reset()
		_, err := s.inner.Execute(ctx, statement.Text, ql.Output{
			Text: func(lines []byte) error {
				rows.Write(lines)
				return nil
			},
			Warn: func(message string) { s.warnings = append(s.warnings, message) },
			Status: func(line string) {
				if s.status = append(s.status, line); s.onStatus != nil {
					s.onStatus(line)
				}
			},
		})
		if err != nil {
			return "", err
		}
	}
	return rows.String(), nil
}

// run returns the rows of a script's last statement.
func (s *session) run(script string) string {
	s.Helper()
	rows, err := s.try(s.Context(), script)
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, strings.Join(s.status, "\n"))
	}
	return rows
}

func sorted(rows string) string { return strings.Join(slices.Sorted(strings.Lines(rows)), "") }

// agree runs a query in this process and then as jobs, of which it must take so many.
func (s *session) agree(query string, jobs int) {
	s.Helper()
	want, got := s.run("SET hq.engine=local; "+query), s.run("SET hq.engine=yarn; "+query)
	if !strings.Contains(query, "ORDER BY") {
		want, got = sorted(want), sorted(got)
	}
	if got != want || want == "" {
		s.Errorf("%s\n got %.400q\nwant %.400q", query, got, want)
	}
	if total := s.number(`Total jobs = (\d+)`); total != jobs {
		s.Errorf("%s\ntook %d jobs, and not %d:\n%s", query, total, jobs, s.run("EXPLAIN "+query))
	}
}

// number returns the first match in the status lines, or zero.
func (s *session) number(pattern string) (n int) {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(strings.Join(s.status, "\n")); found != nil {
		n, _ = strconv.Atoi(found[1])
	}
	return n
}

func (s *session) wantStatus(patterns ...string) {
	s.Helper()
	inOrder(s.T, strings.Join(s.status, "\n"), patterns...)
}

func inOrder(t *testing.T, text string, patterns ...string) {
	t.Helper()
	rest := text
	for _, pattern := range patterns {
		at := regexp.MustCompile(pattern).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("no %q in its place in:\n%s", pattern, text)
		}
		rest = rest[at[1]:]
	}
}

func (s *session) wantError(script, text string) {
	s.Helper()
	if _, err := s.try(s.Context(), script); err == nil || !strings.Contains(err.Error(), text) {
		s.Errorf("%s: got %v, and want an error with %q", script, err, text)
	}
}

// table loads a text table of so many files and rows.
func (s *session) table(name, columns string, files, rows int, row func(i int) string) {
	s.Helper()
	dir := s.TempDir()
	for file := range files {
		var text strings.Builder
		for i := file * rows / files; i < (file+1)*rows/files; i++ {
			text.WriteString(row(i) + "\n")
		}
		must(s, os.WriteFile(filepath.Join(dir, fmt.Sprint("part-", file)), []byte(text.String()), 0o600))
	}
	s.run(fmt.Sprintf("CREATE TABLE %s (%s) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','; LOAD DATA LOCAL INPATH '%s' INTO TABLE %[1]s", name, columns, dir))
}

// orNull spells every so many values as NULL.
func orNull(i, every int, value any) string {
	if i%every == 0 {
		return `\N`
	}
	return fmt.Sprint(value)
}

// leftJoinTables makes ljn1 to ljn6, of which the last has the other key.
func (s *session) leftJoinTables() {
	s.table("ljn1", "k1 bigint, k2 string, v1 int", 2, 300, func(i int) string {
		return fmt.Sprintf("%s,%s,%d", orNull(i, 17, i%200), orNull(i, 13, fmt.Sprint("k", i%40)), i)
	})
	for n := 2; n <= 5; n++ {
		s.table(fmt.Sprint("ljn", n), fmt.Sprintf("k1 bigint, v%d int", n), 1, 90, func(i int) string { return fmt.Sprintf("%s,%d", orNull(i, 11, i*n%160), i) })
	}
	s.table("ljn6", "k2 string, v6 int", 1, 30, func(i int) string { return fmt.Sprintf("%s,%d", orNull(i, 7, fmt.Sprint("k", i%25)), i) })
}

// leftJoins returns the join of ljn1 to the others, in the given order.
func leftJoins(order ...int) string {
	query := "SELECT v1, v2, v3, v4, v5, v6 FROM ljn1 a"
	for _, n := range order {
		query += fmt.Sprintf(" LEFT JOIN ljn%d t%[1]d ON a.k%d = t%[1]d.k%[2]d", n, 1+n/6)
	}
	return query
}
