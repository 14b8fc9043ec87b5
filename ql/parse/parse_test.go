package parse

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"hq/internal/fault"
)

// dump spells a tree without its places and zero fields.
func dump(node any) string {
	switch n := node.(type) {
	case *Ident:
		return n.Name
	case *Literal:
		return []string{"null", "bool:", "s:", "", "y:", "sh:", "l:", "dec:", "d:", "date:", "ts:", "tz:"}[n.Kind] + n.Text
	case *Call:
		if !n.Distinct && !n.IgnoreNulls && n.Over == nil && n.WithinGroup == nil {
			return n.Name + "(" + strings.Trim(dump(n.Args), "[]") + ")"
		}
	case fmt.Stringer:
		return n.String()
	}
	v := reflect.Indirect(reflect.ValueOf(node))
	var parts []string
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "At" && !value.IsZero() {
				parts = append(parts, field.Name+"="+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v.Interface())
}

var expressions = [][2]string{
	// Precedence is that of Hive 4's IdentifiersParser.g.
	{"a or b and not c = d or e", "or(a and(b not(=(c d))) e)"},
	{"-a ^ b * c + d || e & f | g", "|(&(concat(+(*(^(negative(a) b) c) d) e) f) g)"},
	{"a - b - c div 2", "-(-(a b) div(c 2))"},
	{"a = b is not null", "isnotnull(=(a b))"},
	{"a < b == c > d", "=(<(a b) >(c d))"},
	{"a not between 1 and 2 and !b", "and(not(between(a 1 2)) not(b))"},
	{"a is distinct from b is true", "istrue(not(<=>(a b)))"},
	{"a not regexp 'x' or a like any ('p', 'q')", "or(not(rlike(a s:x)) likeany(a s:p s:q))"},
	{"(a, b) in ((1, 2))", "in(struct(a b) struct(1 2))"},
	{"split(S, ',')[0].F", "Field{X=Index{X=split(s s:,) Index=0} Name=f}"},
	{"array(1Y, 2s, 3L, 4BD, 5.0, 6d, 7e-1, 1st, _c0)", "array(y:1 sh:2 l:3 dec:4 dec:5.0 d:6 d:7e-1 1st _c0)"},
	{`'a\tb' "\101\u4e2d\ud83d\ude00\%\d\;"`, "s:a\tbA中😀\\%d;"},
	{"`a``B`", "a`b"},
	{"date + date '2020-01-02' + 30 days", "+(+(date date:2020-01-02) Interval{Value=30 Unit=day})"},
	{"interval '1-2' year to month", "Interval{Value=s:1-2 Unit=year to month}"},
	{"interval (n) hours", "Interval{Value=n Unit=hour}"},
	{"extract(week from d) + floor(t to day)", "+(weekofyear(d) floor_day(t))"},
	{"substring(s from 1 for 2)", "substring(s 1 2)"},
	{"trim(leading 'x' from s) || trim(both)", "concat(ltrim(s s:x) trim(both))"},
	{"hash(t.*) + count(*)", "+(hash(Star{Table=t}) count(Star{}))"},
	{"count(distinct(a))", "Call{Name=count Args=[a] Distinct=true}"},
	{"cast(a as map<int, array<struct<X : decimal(9, 2) comment 'c'>>>)", "Cast{X=a Type=map<int,array<struct<x:decimal(9,2)>>>}"},
	{"case a when 1 then 2 else null end", "Case{Operand=a Whens=[When{Cond=1 Result=2}] Else=null}"},
	{"lag(a) ignore nulls over (w rows 2 preceding)",
		"Call{Name=lag Args=[a] IgnoreNulls=true Over=Window{Base=w Frame=Frame{Start=Bound{Kind=1 Offset=2} End=Bound{Kind=2}}}}"},
	{"((select 1) + 1)", "+(Subquery{Query=Query{Body=Select{Items=[SelectItem{Expr=1}]}}} 1)"},
	{"a > all (select 1)", "Quantified{X=a Op=> All=true Query=Query{Body=Select{Items=[SelectItem{Expr=1}]}}}"},
}

func TestExpressions(t *testing.T) {
	for _, c := range expressions {
		if e, err := ParseExpr(c[0]); err != nil || dump(e) != c[1] {
			t.Errorf("%s\n got %s, %v\nwant %s", c[0], dump([]Expr{e}), err, c[1])
		}
	}
}

// statements holds a statement, then parts of its dump.
var statements = [][]string{
	{"select a rank, b year, c `limit` from `d.t` date limit 2, 3", "Alias=rank", "Alias=year", "Alias=limit", "Name=d.t Alias=date", "Offset=2 Count=3"},
	{"select a from t sort by (a desc, b) limit 1 offset 5", "SortBy=[SortKey{Expr=a Desc=true} SortKey{Expr=b}]", "Offset=5 Count=1"},
	{"select 1 from t group by (a + 1) * 2, b with cube", "Kind=2 Keys=[*(+(a 1) 2) b]"},
	{"select 1 from t group by (a, b) grouping sets ((a, b), (a) + 1, ())", "Keys=[a b] Sets=[[a b] [+(a 1)] []]"},
	{"select 1 union all select 2 union all select 3 intersect (select 4 limit 1) order by 1", "SetOp{Op=1 Inputs=[SetOp{All=true", "OrderBy"},
	{"select * from ((select 1) a join b using (x)) left anti join c", "Join{Kind=6 Left=Join{Left=Derived", "Using=[x]"},
	{"select * from ((select 1) union (select 2)) u (n)", "Body=SetOp", "Alias=u Columns=[n]"},
	{"select 1 from t tablesample (10K) s lateral view outer explode(m) v as k, w", "Kind=3 Count=10240", "Outer=true", "Columns=[k w]"},
	{"select transform (a) row format delimited fields terminated by ',' using 'cat' as x int, y from t",
		"Script=cat", "Key=field.delim Value=,", "[ColumnDef{Name=x Type=int} ColumnDef{Name=y}]"},
	{"from (from t map a using 'cat' as k cluster by k) m reduce k using 'cat'", "ClusterBy=[k]", "Alias=m"},
	{"select /*+ mapjoin(t) */ a from t qualify a = 1", "From=Table{Name=t} Qualify==(a 1)"},
	{"with w as (select 1) from w insert overwrite table t partition (a = -1, b) select * insert into u (c) select 2",
		"Column=a Op== Value=-1} PartitionValue{Column=b}", "Name=u Columns=[c]"},
	{`select transform (a) using 'tr \t x'`, `Script=tr \t x`},
	{"insert into t (select 1)", "TableTarget{Name=t} Query"},
	{"insert overwrite local directory '/x' stored as parquet select 1", "Local=true Path=/x FileFormat=FileFormat{Name=parquet}"},
	{"create external table t (a int not null disable comment 'c', primary key (a) rely) partitioned by (date string) " +
		"clustered by (a) sorted by (a desc) into 2 buckets", "Comment=c", "Kind=3 Columns=[a]}", "Enabled=true Rely=true", "Name=date", "Count=2"},
	{"create view v (a) as select  1 -- end", "Text=select  1}"},
	{"alter table t drop if exists partition (a < 3), partition (a = 'x') purge", "Op=< Value=3", "IfExists=true Purge=true"},
	{"alter table t partition (a = 1) change c d bigint after e cascade", "Old=c New=ColumnDef{Name=d Type=bigint} After=e Cascade=true"},
	{"msck repair table t sync partitions", "Repair=true Add=true Drop=true"},
	{"desc formatted d.t partition (a = 1) c.$elem$", "Column=[c $elem$] Formatted=true"},
	{"describe extended", "Describe{Table=extended}"},
	{"create function d.F as 'a.B' using jar 'x', file 'y'", "Class=a.B"},
	{"drop temporary function if exists f", "Temporary=true IfExists=true"},
	{"describe function extended !=", "Name=!= Extended=true"},
	{"show tables in d 'a*'", "Kind=1 Database=d Pattern=a*"},
	{"explain analyze table t compute statistics", "Explain{Statement=Analyze{"},
	{`SET a.b = 'x, y' \; z;`, "Key=a.b Value='x, y' ; z Assign=true"},
	{"set role=admin", "Key=role Value=admin"},
	{"set time  zone Europe/Paris", "Key=hive.local.time.zone Value=Europe/Paris Assign=true"},
	{"add JARS /a/*.jar b", "Verb=add Kind=jar Paths=[/a/*.jar b]"},
}

func TestStatements(t *testing.T) {
	for _, c := range statements {
		s, err := Parse(c[0], Options{})
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		for _, part := range c[1:] {
			if !strings.Contains(dump(s), part) {
				t.Errorf("%s\n got %s\nwant in it %s", c[0], dump(s), part)
			}
		}
	}
}

func TestViewTextReadsBackWithoutItsOptions(t *testing.T) {
	s, err := Parse(`create view v as select "a b", 'c' from "t"`, Options{DoubleQuotedNames: true})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.(*CreateView).Text, "select `a b`, 'c' from `t`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for _, c := range []struct {
		text string
		kind fault.Kind
		want string
	}{
		{"selec 1", fault.Parse, "line 1:0 cannot recognize input near 'selec' '1' '<EOF>' in statement. Did you mean 'SELECT'?"},
		{"select * form t", fault.Parse, "line 1:9 missing EOF at 'form' near '*'. Did you mean 'FROM'?"},
		{"select a\nfrom t wher a = 1", fault.Parse, "line 2:12 missing EOF at 'a' near 'wher'. Did you mean 'WHERE'?"},
		{"select '中', from t", fault.Parse, "line 1:12 cannot recognize input near 'from' 't' '<EOF>' in expression"},
		{"select a from t order a", fault.Parse, "line 1:22 mismatched input 'a' expecting BY near 'order'"},
		{"create table t (a strng)", fault.Parse, "Did you mean 'STRING'?"},
		{"select 'a", fault.Parse, "line 1:7 the ' that opens here is never closed"},
		{"select 1 /* a", fault.Parse, "line 1:9 the comment that opens here is never closed"},
		{"select ${x}", fault.Parse, "line 1:7 the variable ${x} is not set"},
		{"select 1，2", fault.Parse, "line 1:8 character '，' not supported here"},
		{"select 1; select 2", fault.Parse, "missing EOF at 'select'"},
		{"select cast(1 as decimal(5, 6))", fault.Semantic, "line 1:28 Decimal scale 6 out of allowed range [0, 5]"},
		{"create table t (a int) location ''", fault.Semantic, "empty string"},
		{"\n update t set a = 1", fault.Semantic, "line 2:1 UPDATE is not supported"},
		{"explain merge into t", fault.Semantic, "line 1:8 MERGE is not supported"},
		{"delete from t", fault.Semantic, "DELETE is not supported"},
		{"compile /*", fault.Semantic, "COMPILE is not supported"},
		{"create temporary function d.f as 'C'", fault.Semantic, "cannot be created with a qualified name"},
		{"select 1 from a natural join b", fault.Semantic, "NATURAL JOIN is not supported"},
		{"create table t (a int) stored by 'H'", fault.Semantic, "STORED BY"},
	} {
		_, err := Parse(c.text, Options{})
		if err == nil || fault.KindOf(err) != c.kind || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestGeneratedStatementsStayFlat(t *testing.T) {
	const n = MaxHeight + 1
	for _, text := range []string{
		"select a in (" + strings.Repeat("1, ", n) + "1)",
		"select " + strings.Repeat("a = 1 or b = 2 and c or ", n) + "d",
		"select " + strings.Repeat("a + 1 as b, ", n) + "1",
		strings.Repeat("select 1 from a join b union all ", n) + "select 1",
		"select " + strings.Repeat("(", MaxNesting-10) + "1" + strings.Repeat(")", MaxNesting-10),
		"select " + strings.Repeat("a + ", 2000) + "1",
	} {
		if _, err := Parse(text, Options{}); err != nil {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

func TestLimitsAreRefused(t *testing.T) {
	const n = 2 * MaxHeight
	chain := strings.Repeat(" + 1", MaxHeight/2)
	for _, text := range []string{
		"select " + strings.Repeat("(", n),
		"select " + strings.Repeat("- ", n) + "1",
		"select " + strings.Repeat("not ", n) + "a",
		"select " + strings.Repeat("f(", n),
		"select a" + strings.Repeat("[0]", n),
		"select (((1" + chain + ")" + chain + ")" + chain + ")",
		strings.Repeat("select * from (", n),
		strings.Repeat("with a as (", n),
		"select * from " + strings.Repeat("(", n),
		"select * from t" + strings.Repeat(", t", n),
		"select 1" + strings.Repeat(" union select 1 union all select 1", n/2),
		"create table t (a " + strings.Repeat("array<", n),
		"select '" + strings.Repeat("a", MaxStatementBytes) + "'",
	} {
		if _, err := Parse(text, Options{}); err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%.40s: got %v, want a refusal that names the limit", text, err)
		}
	}
}

func checkParse(t *testing.T, text string) {
	s, err := Parse(text, Options{DoubleQuotedNames: len(text)%2 == 0})
	if kind := fault.KindOf(err); (s == nil) == (err == nil) || err != nil && kind != fault.Parse && kind != fault.Semantic {
		t.Fatalf("%q: got %v, %v", text, s, err)
	}
	if view, ok := s.(*CreateView); ok {
		if q, err := ParseQuery(view.Text); err != nil || dump(q) != dump(view.Query) {
			t.Fatalf("%q: the view's text does not read back: %v", text, err)
		}
	}
}

func TestEveryPrefixParsesOrFailsCleanly(t *testing.T) {
	for _, c := range statements {
		for end := range c[0] {
			checkParse(t, c[0][:end])
		}
	}
	for _, c := range expressions {
		for end := range c[0] {
			checkParse(t, "create view v as select "+c[0][:end])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range statements {
		f.Add(c[0])
	}
	for _, c := range expressions {
		f.Add("create view v as select " + c[0])
	}
	f.Fuzz(checkParse)
}
