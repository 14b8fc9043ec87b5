package check

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

// inDirectory makes a directory of files the working one, and returns an engine whose warehouse is in it.
func inDirectory(t *testing.T, files map[string]string) *ql.Engine {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir + "/warehouse", "hive.log.dir": t.TempDir(), "hq.conf.dir": dir})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

// wantFindings takes a pattern for each finding, as file:line: message.
func wantFindings(t *testing.T, files map[string]string, want ...string) {
	t.Helper()
	report, err := Scripts(t.Context(), inDirectory(t, files), []string{"."}, Options{Variables: map[string]string{"given": "nosuch"}})
	must(t, err)
	var got strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&got, "%s:%d: %s\n", f.File, f.Line, f.Message)
		if f.Unchecked != strings.HasPrefix(f.Message, "not checked") {
			t.Errorf("%+v is of the wrong kind", f)
		}
	}
	if !regexp.MustCompile(`^` + strings.Join(append(want, ""), `.*\n`) + `$`).MatchString(got.String()) {
		t.Errorf("got\n%swant\n%s", &got, strings.Join(want, "\n"))
	}
	if left, _ := filepath.Glob("[wr]a*"); len(left) > 0 {
		t.Errorf("something ran, and made %s", left)
	}
}

func TestRefusals(t *testing.T) {
	wantFindings(t, map[string]string{
		"a/macros.hql": "create temporary macro twice(x int) 2 * x; create function db.own as 'com.example.Own'",
		".git/x.sql":   "nonsense",
		"notes.txt":    "nonsense",
		"b.sql": "\ufeff" + strings.ReplaceAll(`create table t (a int); !touch ran; source other.sql; -- it's fine;
			update t set a = 1;
			select twice(a), grouping(a), db.own(a),
			  (select max(frobnicate(b)) over () from u) from t;
			select * form t;
			create table u (a int) stored as orc tblproperties ('transactional' = 'true');
			create table v (a int)
			  row format serde 'com.example.Own';
			create table w stored as ${given} as select 1;
			set hq.threads=many;
			dfs -setfacl x /;
			add archive a.zip`, "\n", "\r\n"),
	},
		"b.sql:2: UPDATE is not supported", "b.sql:4: .*frobnicate", "b.sql:5: missing EOF at 'form'", "b.sql:6: .*transactional",
		"b.sql:8: .*com.example.Own", "b.sql:9: .*(?i:nosuch)", "b.sql:10: .*hq.threads", "b.sql:11: dfs -setfacl", "b.sql:12: ADD ARCHIVE")
}

func TestVariablesMayBeUnset(t *testing.T) {
	wantFindings(t, map[string]string{"a.sql": `set hq.threads=${n}; set hivevar:db=${db}; use ${db};
		create table ${db}.t_${x} (${columns}, b ${type}) clustered by (b) into ${n} buckets stored as ${format} location ${path} tblproperties (${p});
		insert overwrite table t partition (dt = ${dt}, h = '${h}') select ${f}(a), a${n} from u ${sample} where a > ${hiveconf:low} limit ${n};
		create view v as ${query};
		set hivevar:known=merge;
		${known} into t;
		select ${a} from t where where;
		alter table t ${action};`,
	}, "a.sql:6: MERGE", "a.sql:7: cannot recognize input near 'where'", `a.sql:8: not checked, since the syntax depends on \$\{action\}`)
}

func TestHiveQLInShellScripts(t *testing.T) {
	wantFindings(t, map[string]string{
		"other.sh":  `mysql -e "update t set a = 1"`,
		"broken.sh": `hive -e "`,
		"job": `#!/usr/bin/env bash
hive=/opt/hive/bin/hive
first="
select get_json_object(a, '\$.b'), \"x\" from t_$1 where dt = '$(date +%F)';
delete from t;"
second='select nosuch(1);'
text="update nothing"
echo -e "update hive" "$text"
mysql -h "$hive_host" -e "update t set a = 1"
nohup $hive -S -e "$first$second"
n=$(beeline -u "$url" -e "use $db; grant all on t to user u")
hive <<END
select '$text';
merge into t;
END
start="insert into t"
hive -e "$start select 1"
`,
	}, "broken.sh:1: not checked", "job:5: DELETE", "job:6: .*nosuch", "job:11: GRANT", "job:14: MERGE")
}

func TestWarehouse(t *testing.T) {
	session := inDirectory(t, map[string]string{"bad/0": "not Parquet, though long enough"}).NewSession()
	defer session.Close()
	for statement := range parse.Split(`create database d; create table d.fine (a int) partitioned by (p int);
		create external table bad (a int) stored as parquet location 'file:${system:user.dir}/bad';
		create table d.alien (a int) stored as inputformat 'org.apache.x.In' outputformat 'org.apache.x.Out';
		create table gone (a int); create view stale as select * from gone; create view sound as select * from d.fine;
		drop table gone; set hive.mapred.mode=strict`) {
		_, err := session.Execute(t.Context(), statement.Text, ql.Output{})
		must(t, err)
	}
	var got strings.Builder
	tried, err := Warehouse(t.Context(), session, func(name string, err error) error {
		fmt.Fprintln(&got, name, err)
		return nil
	})
	want := regexp.MustCompile(`^d.alien .*org.apache.x.In.*\ndefault.bad .*bad/0.*\ndefault.stale .*gone.*\n$`)
	if err != nil || tried != 5 || !want.MatchString(got.String()) {
		t.Errorf("tried %d, %v:\n%s", tried, err, &got)
	}
}

// The first partition of each table is sound, and so is the first of the faulty storage, which is empty.
func TestWarehouseTriesEachStorage(t *testing.T) {
	for change, want := range map[string]string{
		"set serdeproperties ('field.delim'=',')":              "",
		"set serde 'org.apache.x.SerDe'":                       "org.apache.x.SerDe",
		"set fileformat parquet":                               "p=3/",
		"set serdeproperties ('serialization.encoding'='x-y')": `"x-y"`,
	} {
		session := inDirectory(t, nil).NewSession()
		defer session.Close()
		for statement := range parse.Split(fmt.Sprintf(`create table t (a string) partitioned by (p int);
			insert into t partition (p) values ('a', 1), ('not Parquet, though long enough', 3), ('b', 4); alter table t add partition (p=2);
			alter table t partition (p=2) %s; alter table t partition (p=3) %[1]s`, change)) {
			_, err := session.Execute(t.Context(), statement.Text, ql.Output{})
			must(t, err)
		}
		var got string
		_, err := Warehouse(t.Context(), session, func(_ string, err error) error {
			got = err.Error()
			return nil
		})
		if err != nil || (got == "") != (want == "") || !strings.Contains(got, want) || want != "" && !strings.HasPrefix(got, "in the 2 partition(s) stored as p=2 is") {
			t.Errorf("%s: got %q, %v", change, got, err)
		}
	}
}

func FuzzScripts(f *testing.F) {
	f.Add("a=\"select ${x} from ${\"; hive -e \"$a;$a $b\" <<'E'\nlimit ${n}\nE\n")
	engine, err := ql.Open(map[string]string{"hq.conf.dir": f.TempDir()})
	must(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "script")
		for _, extension := range []string{".sh", ".sql"} {
			must(t, os.WriteFile(path+extension, []byte(text), 0o600))
		}
		_, err := Scripts(t.Context(), engine, []string{filepath.Dir(path)}, Options{})
		must(t, err)
	})
}
