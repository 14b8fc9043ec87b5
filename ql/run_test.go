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
