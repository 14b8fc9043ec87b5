// Package generate makes random HiveQL from a seed: expressions that call every function of the
// registry, and queries. Command compare runs them on hq and on Hive; the tests of this package
// check laws that need no reference.
package generate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A column takes its values in turn, so columns with lists of different lengths meet in many ways.
type column struct{ name, typ, values string }

type table struct {
	name    string
	rows    int
	columns []column
}

// EdgeTable is the table that expressions read. Its column id numbers the rows.
const EdgeTable = "edges"

var tables = []table{
	{EdgeTable, 24, []column{
		{"b", "boolean", `true|false|\N|true|false`},
		{"ti", "tinyint", `0|1|-1|127|-128|7|\N|-3|64`},
		{"si", "smallint", `1|0|-300|32767|\N|-32768|12|255`},
		{"i", "int", `0|1|-1|2147483647|-2147483648|\N|70000|10|-25|3|1600000000`},
		{"n", "int", `2|0|1|-1|3|5|-2|\N|10|4|16|-7|40`},
		{"bi", "bigint", `1|0|-1|9223372036854775807|5000000000|-9223372036854775808|1024|\N|-15|16777217`},
		{"f", "float", `0.0|1.0|-1.5|2.5|0.1|3.4028235E38|1.0E-5|123.456|\N|NaN|16777216|-0.5`},
		{"d", "double", `1.0|0.0|-1.5|0.1|1.0E100|2.5|-1.0E-7|12345.678|0.5|\N|NaN|Infinity|-0.0|1.0E7|3.0E9|-99.995|0.001`},
		{"d9", "decimal(9,2)", `0|1|-1.5|2.55|-0.05|9999999.99|\N|123.45|-9999999.99|0.5|100`},
		{"d18", "decimal(18,6)", `3|0.000001|-2.5|999999999999.999999|0|\N|1234.5675`},
		// Hive turns a decimal with more than 20 whole digits into NULL on its way to most functions.
		{"d38", "decimal(38,10)", `1|0|-1.5|1234567890123456.7890123456|-0.0000000001|\N|3.1415926536|99999999999999999999.99|250`},
		{"s", "string", `hello world||\N|  padded  |中文字符串|MiXeD cAsE|a,b,,c,|abcabcabc|Ünïcödé|100%_sure.|` +
			`a😀b|a|k1:v1,k2:v2|Straße İ|true|4142|it's "q"|aGk=|www.a.org`},
		{"p", "string", `o|a||,|字|bc| |\N|.|A|abc`},
		{"ns", "string", `1|0|-1|12| 7|1.5|-2.50|1e3|abc||\N|2147483648|0x1F|+3|1.|.5|NaN|1d|00012|-0|128|1,000|9 `},
		{"ds", "string", `2021-08-09|2020-02-29 12:34:56|1969-12-31 23:59:59.5|2021-1-3|2021-02-30|\N||20210809|` +
			`2021-08-09T10:11:12|2021-12-31 10:11|junk|1582-10-10| 2000-01-31 |2021/08/09|9999-12-31 23:59:59|2016-01-31x`},
		{"js", "string", `{"a":1,"b":{"c":[1,2,{"d":"x"}]}}|{"a":"é\u00e9\n","b":null}|[{"a":1.50},{"a":[true]},3]|{"a":1e3, "A":2}|` +
			`{"a":|\N||{"a":[[1,2],[3]],"b":[{"c":1},{"c":2}]}|{'a':1}|{"a":{},"b":[]} x|{"a":1,"a":12345678901234567890}`},
		{"url", "string", `http://a.org/p/q.php?k1=v1&k2=v%202#ref|https://u:pw@h.io:8080|ftp://h/a b?k1|a.org/p|\N||` +
			`HTTP://[::1]:80/?xk1=1&k1=&k1=2|hdfs://nn/x|file:/tmp/a#`},
		{"c", "char(5)", `ab||abcde|\N|12|中文| a`},
		{"v", "varchar(8)", `ab |hello|\N||12.5|ab|2020-1-2|é`},
		{"x", "binary", `YWJj|AAEC|\N|5Lit|QQ==|MTI=`},
		{"dt", "date", `1970-01-01|1969-12-31|2000-02-29|2016-01-31|2020-12-31|2021-01-03|\N|2038-01-19|1900-03-01|9999-12-31|2021-08-09`},
		{"ts", "timestamp", `1970-01-01 00:00:00|1969-12-31 23:59:59.5|2000-02-29 12:34:56.789|2016-01-31 01:02:03.000000004|` +
			`\N|2020-12-31 23:59:59.999999999|2021-03-14 02:30:00|2021-11-07 01:30:00|1950-06-15 18:30:00|2021-08-09 00:00:00`},
		{"ai", "array<int>", `3,1,2||\N|5,\N,5|9|1,1,2,0`},
		{"sa", "array<string>", `a,b|\N|中,,文|z||b,\N,a,b|o`},
		{"m", "map<string,int>", `a:1,o:2|\N|z:\N|k:7|b:2,a:1,c:3`},
	}},
	{"t1", 14, smallColumns(`1|2|2|3|\N|5|1|0|\N`, `a|b|\N|c|a|`, `1.5|\N|2|-0.25|10|1.5|0`)},
	{"t2", 9, smallColumns(`2|2|3|4|\N|5|0`, `b|x|\N|a|b`, `2|3.75|\N|1.5`)},
	{"t3", 5, smallColumns(`1|2|3|3|7`, `a|b|c|a|z`, `1|2|3|4|5`)},
}

// smallColumns are those of the tables that queries read, whose few values make joins match.
func smallColumns(keys, texts, amounts string) []column {
	return []column{
		{"k", "int", keys},
		{"g", "int", `0|1|\N|1`},
		{"s", "string", texts},
		{"amount", "decimal(6,2)", amounts},
		{"list", "array<int>", `1,2||3|\N|2,\N,2`},
	}
}

// WriteTables writes the data under dir, and returns the statements that declare the tables.
func WriteTables(dir string) ([]string, error) {
	var statements []string
	for _, t := range tables {
		location := filepath.Join(dir, t.name)
		if err := os.MkdirAll(location, 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(location, "rows"), []byte(t.text()), 0o600); err != nil {
			return nil, err
		}
		statements = append(statements, t.declaration(location))
	}
	return statements, nil
}

func (t table) text() string {
	var text strings.Builder
	for row := range t.rows {
		fmt.Fprint(&text, row+1)
		for _, c := range t.columns {
			values := strings.Split(c.values, "|")
			text.WriteString("\t" + values[row%len(values)])
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (t table) declaration(location string) string {
	columns := []string{"id int"}
	for _, c := range t.columns {
		columns = append(columns, c.name+" "+c.typ)
	}
	return fmt.Sprintf(`CREATE EXTERNAL TABLE %s (%s) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' `+
		`COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':' LOCATION %q`,
		t.name, strings.Join(columns, ", "), location)
}
