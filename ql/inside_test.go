package ql_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// t5 has five partitions under its location, and one elsewhere.
const t5 = `create external table t_5 (id int) partitioned by (dt date, city string) location '${fixtures}/scenarios/t_5';
	msck repair table t_5;
	alter table t_5 add partition (dt='2016-05-28', city='cq') location '${fixtures}/scenarios/t_1';`

// wantLines checks that a script prints each of lines, at any indentation.
func (f *fixture) wantLines(script string, lines ...string) {
	f.t.Helper()
	printed := f.run(script)
	for _, line := range lines {
		if !strings.Contains(printed, " "+line+"\n") {
			f.t.Errorf("%s: no line %q in\n%s", script, line, printed)
		}
	}
}

func TestSmallPartitionsPoolIntoOneSplit(t *testing.T) {
	f := newFixture(t)
	f.wantLines(t5+"explain analyze select * from t_5 order by id", "partitions: 6", "files: 6", "splits: 1")
	f.wantLines("set mapred.max.split.size=2; explain analyze select * from t_5 where dt = '2015-05-30'", "partitions: 5", "splits: 5")
}

func TestPartitionsOfDifferentFormatsShareNoSplit(t *testing.T) {
	newFixture(t).wantLines(`create table t (a int) partitioned by (p int); insert into t partition (p) values (1, 1), (2, 2);
		alter table t set fileformat sequencefile; insert into t partition (p = 3) values (3);
		explain analyze select * from t`, "files: 3", "splits: 2")
}

func TestEachFetchSettingGivesItsPlan(t *testing.T) {
	f := newFixture(t)
	f.run(t5)
	for query, fetchedUnder := range map[string][]string{
		"select * from t_5 where city = 'cq' limit 2":            {"minimal", "more"},
		"select id + 1, input__file__name from t_5 where id > 1": {"more"},
		"select count(*) from t_5":                               nil,
	} {
		rows := f.run(query)
		for _, setting := range []string{"none", "minimal", "more"} {
			plan := f.run("set hive.fetch.task.conversion=" + setting + "; explain " + query)
			if fetched := !strings.Contains(plan, "Stage-1"); fetched != slices.Contains(fetchedUnder, setting) {
				t.Errorf("%s under %s:\n%s", query, setting, plan)
			}
			f.want(query, rows)
		}
	}
}

func TestWordCountCounters(t *testing.T) {
	newFixture(t).wantLines(`create external table docs (line string) location '${fixtures}/scenarios/wordcount';
		explain analyze select word, count(*) from docs lateral view explode(split(line, ' ')) t as word group by word`,
		"records read: 5", "partial aggregate input: 17", "groups: 16")
}

func TestExplainChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.run(`create table t (a int); insert into t values (1); explain analyze insert overwrite table t select 2;
		explain drop table t; explain analyze create table u as select * from t`)
	f.want("select * from t; show tables", "1\nt\n")
}

var perfEntry = regexp.MustCompile(`<(/?)PERFLOG method=(\S+)( start=\d+ end=\d+ duration=\d+)? from=hq>`)

// perfTree returns the PERFLOG pairs of a log, as name(children).
func perfTree(t *testing.T, log string) string {
	var open []string
	var tree strings.Builder
	for _, entry := range perfEntry.FindAllStringSubmatch(log, -1) {
		if entry[1] == "" {
			open = append(open, entry[2])
			tree.WriteString(entry[2] + "(")
			continue
		}
		if len(open) == 0 || open[len(open)-1] != entry[2] || entry[3] == "" {
			t.Fatalf("%s does not close the innermost of %v", entry[0], open)
		}
		open = open[:len(open)-1]
		tree.WriteString(")")
	}
	return tree.String()
}

func TestPerflogPairsNest(t *testing.T) {
	f := newFixture(t)
	f.run(t5)
	path := filepath.Join(f.logDir, "hive.log")
	for query, want := range map[string]string{
		"select count(*) from t_5 where city = 'cq'": "Driver.run(TimeToSubmit(compile(parse()semanticAnalyze(partition-retrieving())))" +
			"Driver.execute(runTasks(getSplits()))releaseLocks())",
		"selec": "Driver.run(TimeToSubmit(compile(parse()))releaseLocks())",
	} {
		check(t, os.Remove(path))
		_, queryErr := f.try(query)
		log, err := os.ReadFile(path)
		check(t, err)
		if got := perfTree(t, string(log)); got != want {
			t.Errorf("%s (%v)\n got %s\nwant %s", query, queryErr, got, want)
		}
	}
}

func TestTheLogIsPrivateAndBounded(t *testing.T) {
	f := newFixture(t)
	path := filepath.Join(f.logDir, "hive.log")
	f.run("select 1")
	check(t, os.Truncate(path, 9<<20))
	f.run("set hivevar:password=hunter2; select '${password}', '" + strings.Repeat("long", 10_000) + "'")
	log, err := os.ReadFile(path)
	check(t, err)
	if len(log) > 10_000 || strings.Contains(string(log), "hunter2") {
		t.Errorf("the log has %d bytes, or the secret", len(log))
	}
	for _, name := range []string{f.logDir, path, path + ".1"} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is missing or open to others: %v", name, err)
		}
	}
}
