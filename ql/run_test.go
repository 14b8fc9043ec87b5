package ql_test

import (
	"regexp"
	"testing"
)

// numbers makes a table of the integers below 30,000, each with a long name.
const numbers = `create table numbers stored as parquet as
	select i, concat('a name of some length ', i) name from (select posexplode(split(space(29999), ' ')) as (i, blank)) t;`

func TestAJoinPrunesThePartitionsOfItsProbeSide(t *testing.T) {
	f := newFixture(t)
	f.run(t5 + "create table wanted (city string); insert into wanted values ('cq'), (NULL), ('nowhere')")
	f.wantLines("explain analyze select id from t_5 left semi join wanted w on t_5.city = w.city", "partitions: 2", "records read: 6")
	f.want("select count(*), count(w.city) from t_5 left join wanted w on t_5.city = w.city", "10\t6\n")
}

func TestAJoinFiltersTheScanOfItsProbeSide(t *testing.T) {
	f := newFixture(t)
	plan := f.run(numbers + "explain analyze select name from numbers where i in (select explode(array(7, 20000, NULL)) limit 3)")
	if !regexp.MustCompile(`columns: .*name.*\n +rows: 2\n`).MatchString(plan) {
		t.Errorf("the scan did not yield two rows:\n%s", plan)
	}
}

func TestAJoinOnFewStringsFiltersTheScanOfItsProbeSide(t *testing.T) {
	f := newFixture(t)
	query := "select i from numbers where name in (select explode(array('a name of some length 7', 'none', NULL)) limit 3)"
	if plan := f.run(numbers + "explain analyze " + query); !regexp.MustCompile(`columns: .*name.*\n +rows: 1\n`).MatchString(plan) {
		t.Errorf("the scan did not yield one row:\n%s", plan)
	}
	f.want(query, "7\n")
}

func TestASortWithALimitBoundsItsScan(t *testing.T) {
	f := newFixture(t)
	f.run(numbers + "set hq.threads=1; create table gaps stored as parquet as select if(i = 25000, NULL, i) i, name from numbers")
	if plan := f.run("explain analyze select name from gaps order by i limit 3"); !regexp.MustCompile(`columns: .*name.*\n +rows: 2048\n`).MatchString(plan) {
		t.Errorf("the scan did not stop yielding after one batch:\n%s", plan)
	}
	for query, want := range map[string]string{
		"select i from gaps order by i nulls first limit 2":     "NULL\n0\n",
		"select i from gaps order by i desc nulls last limit 2": "29999\n29998\n",
		"select i from gaps order by name desc limit 1, 2":      "9998\n9997\n",
		// Were rows of gaps dropped, their partners would come with NULLs, and first.
		"select g.i, n.i from gaps g right join numbers n on g.name = n.name order by g.i nulls first, n.i limit 2": "NULL\t25000\n0\t0\n",
	} {
		f.want(query, want)
	}
}

func TestASeededRandSeesTheRowsThatALaterOperatorDrops(t *testing.T) {
	f := newFixture(t)
	const drawn = "(select i, name, rand(1) r from numbers) t"
	want := f.run(numbers + "select max(if(i = 9999, r, NULL)) from " + drawn)
	f.want("select r from "+drawn+" order by name desc limit 1", want)
	f.want("select r from "+drawn+" where i in (select explode(array(9999)) limit 1)", want)
}

func TestOperatorsSpillAndGiveTheSameAnswers(t *testing.T) {
	f := newFixture(t)
	f.run(numbers + "set hq.memory.limit=1MB")
	for query, want := range map[string]string{
		"select count(distinct name) from numbers":                                                            "30000\n",
		"select count(*), sum(a.i) from numbers a full join numbers b on a.name = b.name":                     "30000\t449985000\n",
		"select i from numbers order by name desc limit 29998, 2":                                             "1\n0\n",
		"select sum(n) from (select row_number() over (partition by i % 100 order by name) n from numbers) t": "4515000\n",
	} {
		f.want(query, want)
		if plan := f.run("explain analyze " + query); !regexp.MustCompile(`spills: [1-9]`).MatchString(plan) {
			t.Errorf("%s did not spill:\n%s", query, plan)
		}
	}
}
