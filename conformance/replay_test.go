package conformance

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/internal/cli"
)

// No answer may depend on these settings.
var variants = []struct{ name, setting string }{
	{"default", "hq.optimizer=on"},
	{"3-row-batches", "hq.batch.rows=3"},
	{"17-byte-splits", "mapreduce.input.fileinputformat.split.maxsize=17"},
	{"one-thread", "hq.threads=1"},
	{"no-optimizer", "hq.optimizer=off"},
	{"shipped-plans", "hq.debug.ship.plans=true"},
	{"4MB-of-memory", "hq.memory.limit=4MB"},
	{"spilling", "hq.debug.spill=true"},
	{"jobs", "hq.engine=yarn hq.debug.yarn.runner=inprocess hive.fetch.task.conversion=none"},
	{"shuffle-joins", "hq.engine=yarn hq.debug.yarn.runner=unreliable hive.auto.convert.join=false"},
}

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Setenv("TZ", "UTC")
	os.Setenv("LC_ALL", "C.UTF-8")
	m.Run()
}

// TestReplay has a subtest for each variant and file: go test ./conformance -run Replay/default/joins
func TestReplay(t *testing.T) {
	files, err := filepath.Glob("cases/*/*.test")
	if err != nil || len(files) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	for _, variant := range variants {
		t.Run(variant.name, func(t *testing.T) {
			for _, file := range files {
				t.Run(strings.TrimPrefix(file, "cases/"), func(t *testing.T) {
					if strings.HasSuffix(file, "/reducers.test") && strings.Contains(variant.setting, "hq.engine=yarn") {
						t.Skip("its marks are for one process; jobs have several reducers")
					}
					t.Parallel()
					replay(t, file, variant.setting)
				})
			}
		})
	}
}

// An outcome is what one statement printed.
type outcome struct{ stdout, stderr string }

// A conversation is the standard input of a run. hq reads more only once it has run all that it
// has, so what it printed between two records belongs to the first.
type conversation struct {
	records        []record
	sent           int
	unread         strings.Reader
	stdout, stderr bytes.Buffer
	outcomes       []outcome
}

func (c *conversation) Read(p []byte) (int, error) {
	if c.unread.Len() == 0 {
		if c.sent > len(c.outcomes) {
			c.outcomes = append(c.outcomes, outcome{c.stdout.String(), c.stderr.String()})
			c.stdout.Reset()
			c.stderr.Reset()
		}
		if c.sent == len(c.records) {
			return 0, io.EOF
		}
		c.unread.Reset(c.records[c.sent].sql + "\n;\n")
		c.sent++
	}
	return c.unread.Read(p)
}

func realDir(t *testing.T, dir string) string {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func replay(t *testing.T, file, setting string) {
	replayIn(t, realDir(t, t.TempDir()), file, setting)
}

func replayIn(t *testing.T, warehouse, file, settings string) {
	scratch, fixtures := realDir(t, t.TempDir()), realDir(t, "fixtures")
	c := &conversation{records: readRecords(t, file)}
	args := []string{
		"-S", "-i", os.DevNull, "--hiveconf", "hive.cli.errors.ignore=true",
		"--hiveconf", "hive.metastore.warehouse.dir=" + warehouse, "--hiveconf", "hive.log.dir=" + t.TempDir(),
		"--hivevar", "fixtures=" + fixtures, "--hivevar", "tmp=" + scratch,
	}
	for _, setting := range strings.Fields(settings) {
		args = append(args, "--hiveconf", setting)
	}
	code := cli.Run(t.Context(), args, cli.Streams{In: c, Out: &c.stdout, Err: &c.stderr})
	if code != 0 || len(c.outcomes) != len(c.records) {
		t.Fatalf("exit code %d after %d of %d records: %s", code, len(c.outcomes), len(c.records), &c.stderr)
	}
	j := judge{
		places:  strings.NewReplacer(warehouse, "${warehouse}", scratch, "${tmp}", fixtures, "${fixtures}"),
		refused: map[string]bool{},
	}
	for i, r := range c.records {
		if problem := j.problem(r, c.outcomes[i]); problem != "" {
			t.Errorf("%s:%d: %s\n%s", file, r.line, r.sql, problem)
		}
	}
}

// A judge compares the outcomes of one file with its records.
type judge struct {
	places  *strings.Replacer
	refused map[string]bool // the features that have been refused by name
}

func (j *judge) problem(r record, got outcome) string {
	_, failure, failed := strings.Cut("\n"+got.stderr, "\nFAILED:")
	failure, _, _ = strings.Cut(failure, "\n")
	switch wantsError := r.kind == "statement error" || r.kind == "lacks"; {
	case strings.Contains(failure, "a bug in hq"), failed && !wantsError:
		return "expected no such error: " + got.stderr
	case wantsError && !failed:
		return "expected an error, got none"
	case r.kind == "lacks":
		j.refused[r.lacked] = j.refused[r.lacked] || strings.Contains(strings.ToLower(failure), strings.ToLower(r.lacked))
		if !j.refused[r.lacked] {
			return fmt.Sprintf("expected a refusal of %s, got%s", r.lacked, failure)
		}
	case strings.HasPrefix(r.kind, "query"):
		return j.compareRows(r, got.stdout)
	}
	return ""
}

func (j *judge) compareRows(r record, stdout string) string {
	var got []string
	for line := range strings.Lines(stdout) {
		got = append(got, normalize(strings.TrimSuffix(line, "\n"), j.places))
	}
	want := slices.Clone(r.rows)
	if r.kind == "query rowsort" {
		slices.Sort(got)
		slices.Sort(want)
	}
	if slices.Equal(got, want) {
		return ""
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	const shown = 4
	return fmt.Sprintf("expected %d rows, got %d; from row %d:\nexpected: %q\n     got: %q", len(want), len(got), same+1,
		want[same:min(same+shown, len(want))], got[same:min(same+shown, len(got))])
}

func TestJudgeCanFail(t *testing.T) {
	j := judge{places: strings.NewReplacer(), refused: map[string]bool{}}
	failed := outcome{stderr: "FAILED: no\n"}
	for i, c := range []struct {
		record
		outcome
	}{
		{record{kind: "statement ok"}, failed},
		{record{kind: "statement error"}, outcome{}},
		{record{kind: "statement error"}, outcome{stderr: "FAILED: internal error (a bug in hq)"}},
		{record{kind: "lacks", lacked: "ORC"}, failed},
		{record{kind: "query", rows: []string{"1", "2"}}, outcome{stdout: "2\n1\n"}},
		{record{kind: "query rowsort", rows: []string{"1"}}, outcome{stdout: "1\n1\n"}},
	} {
		if j.problem(c.record, c.outcome) == "" {
			t.Errorf("case %d passed", i)
		}
	}
}
