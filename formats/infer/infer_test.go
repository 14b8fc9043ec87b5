package infer_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/formats/formattest"
	"hq/formats/infer"
	"hq/internal/conf"
	"hq/internal/fault"
)

// find infers a table from files. options alternate names and values.
func find(texts []string, options ...string) (*formattest.Table, []formats.File, error) {
	table := &formattest.Table{Format: infer.CSV{}, Settings: conf.New()}
	var files []formats.File
	for i, text := range texts {
		files = append(files, formattest.NewFile(fmt.Sprint("file", i), []byte(text)))
	}
	sample := infer.Sample{
		Env:   formats.NewEnv(table.Settings, time.UTC, func(message string) { table.Warnings = append(table.Warnings, message) }),
		Files: len(files), Options: map[string]string{},
		With: func(i int, use func(formats.File) error) error { return use(files[i]) },
	}
	for pair := range slices.Chunk(options, 2) {
		sample.Options[pair[0]] = pair[1]
	}
	format, err := infer.TextFormat(files[0], sample.Options)
	if err != nil {
		return nil, nil, err
	}
	findTable := infer.CSVTable
	if format == "json" {
		table.Format, findTable = infer.JSON{}, infer.JSONTable
	}
	found, err := findTable(sample)
	if err != nil {
		return nil, nil, err
	}
	table.Storage = &formats.Storage{Columns: found.Columns, Properties: found.Properties}
	return table, files, nil
}

// read returns the columns and then the rows of some files, a line each.
func read(texts []string, pieceSize int64, options ...string) (text string, warnings []string, err error) {
	table, files, err := find(texts, options...)
	if err != nil {
		return "", nil, err
	}
	var columns []string
	for _, column := range table.Storage.Columns {
		columns = append(columns, column.Name+":"+column.Type.String())
	}
	lines := []string{strings.Join(columns, " ")}
	for _, f := range files {
		rows, err := table.Read(f, pieceSize)
		if err != nil {
			return "", nil, err
		}
		lines = append(lines, rows...)
	}
	return strings.Join(lines, "\n"), table.Warnings, nil
}

const plain = "id:bigint name:string price:double\n1|Ann|1.5\n2|Bob|1234.25"

var examples = []struct {
	name, text, want, warning string
	options                   []string
}{
	{name: "plain", text: "id,name,price\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain},
	{name: "Excel", text: "\ufeffID,Name ,Price\r\n1,Ann,1.50\r\n2,Bob,\"1,234.25\"\r\n,,\r\n,,", want: plain},
	{name: "German", text: "id;name;price\r1;Ann;1,5\r\r2;Bob;1.234,25\r", want: plain},
	{name: "announced", text: "sep=|\nid|name|price|\n1|Ann|1.5|\n2|Bob|1234.25|\n", want: plain},
	{name: "tabs", text: "id\tname\tprice\n1\tAnn\t1.5\n  \n2\tBob\t1.23425e3\n", want: plain},
	{name: "padded", text: "id, name, price\n1, \"Ann\" , 1.5\n 2, Bob , 1234.25 \n", want: plain},
	{name: "all quoted", text: `"id","name","price"` + "\n" + `"1","Ann","1.5"` + "\n" + `"","",""` + "\n" + `"2","Bob","1234.25"`, want: plain},
	{name: "comments", text: "# made by a tool\n# version 2\nid,name,price\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain},
	{name: "title", text: "Sales, 2024\n\nid,name,price\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain, warning: "start on line 3"},
	{name: "padded title", text: "Sales,,\nBy,Ann,\n,,\nid,name,price\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain, warning: "start on line 4"},
	{name: "groups", text: "Who,Who,What\nid,name,price\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain, warning: "start on line 2"},
	{name: "units", text: "id,name,price\n,,EUR\n1,Ann,1.5\n2,Bob,1234.25\n", want: plain, options: []string{"header", "2"}},
	{name: "totals", text: "id,name,price\n1,Ann,1.5\n2,Bob,1234.25\nTotal,,1235.75\n\n,,\n", want: plain, options: []string{"footer", "1"}},
	{name: "spaces", text: "a b\nid name price\n1 Ann 1.5\n2 Bob 1234.25", want: plain, options: []string{"separator", " ", "skip", "1"}},
	{name: "no header", text: "1,Ann,\n2,,x\n", want: "_c0:bigint _c1:string _c2:string\n1|Ann|NULL\n2|NULL|x"},
	{name: "dbgen", text: "1|Ann|\n2|Bob|\n", want: "_c0:bigint _c1:string\n1|Ann\n2|Bob"},
	{name: "decimal commas alone", text: "1,5;2,5\n3,25;4,0\n", want: "_c0:double _c1:double\n1.5|2.5\n3.25|4.0"},
	{name: "Hive's text", text: "\"a\x01\\N\nb\x01c\n", want: "_c0:string _c1:string\n\"a|NULL\nb|c"},
	{name: "only words", text: "name,city\nAnn,Rome\n", want: "name:string city:string\nAnn|Rome", warning: "taken for the header"},
	{name: "repeated words", text: "Ann,Rome\nBob,Rome\n", want: "_c0:string _c1:string\nAnn|Rome\nBob|Rome"},
	{name: "addresses", text: "Ann,a@x.org\nBob,b@x.org\n", want: "_c0:string _c1:string\nAnn|a@x.org\nBob|b@x.org"},
	{name: "log", text: "INFO the server has started, and waits for clients\nWARN stop\n", want: "_c0:string\nINFO the server has started, and waits for clients\nWARN stop"},
	{name: "years", text: "land,2019,2020\nPT,1,2\n", want: "land:string 2019:bigint 2020:bigint\nPT|1|2"},
	{name: "days", text: "land,1/22/20,1/23/20\nPT,1,2\n", want: "land:string 1/22/20:bigint 1/23/20:bigint\nPT|1|2"},
	{name: "title of one column", text: "Report\n\nn\n1\n2\n", want: "n:bigint\n1\n2", warning: "start on line 3"},
	{name: "odd names", text: ",a,A,,b\n0,1,2,3,4\n", want: "_c0:bigint a:bigint a_1:bigint _c3:bigint b:bigint\n0|1|2|3|4"},
	{name: "header alone", text: "a,b\n", want: "a:string b:string"},
	{name: "one column", text: "n\n1\n\"\"\n\n3\n", want: "n:bigint\n1\nNULL\n3"},
	{name: "list", text: "Ann\nSmith, Bob\nCy\n", want: "_c0:string\nAnn\nSmith, Bob\nCy", options: []string{"header", "false"}},
	{name: "short rows", text: "a,b,c\n1,2,3\n4\n5,6\n", want: "a:bigint b:bigint c:bigint\n1|2|3\n4|NULL|NULL\n5|6|NULL"},
	{name: "quotes", text: "n,s\n1,\"a,\r\n\"\"b\"\"\n\"\n2,5\" disk\n3,\" c \"\n", want: "n:bigint s:string\n1|a,\r\n\"b\"\n\n2|5\" disk\n3| c "},
	{name: "stray before open", text: "n,a,b\n1,5\",\"x\ny\"\n2,6\",z\n", want: "n:bigint a:string b:string\n1|5\"|x\ny\n2|6\"|z"},
	{name: "Spark", text: "n,s\n1,\"a \\\"b\\\", c\\\\\"\n2,C:\\dir\n", want: "n:bigint s:string\n1|a \"b\", c\\\n2|C:\\dir"},
	{name: "backslash", text: "n,s\n1,\"C:\\\"\n2,x\n", want: "n:bigint s:string\n1|C:\\\n2|x"},
	{name: "unquoted tabs", text: "n\ts\n1\t\"Hi\" she said\n2\t\"x\n", want: "n:bigint s:string\n1|\"Hi\" she said\n2|\"x"},
	{name: "blanks kept", text: "n,s\n 1, a \n", want: "n:bigint s:string\n1| a ", options: []string{"trim", "false"}},
	{name: "some blanks", text: "n,s,t\n 1, a,x\n2,b ,y\n ,c, \n", want: "n:bigint s:string t:string\n1| a|x\n2|b |y\nNULL|c| "},
	{name: "CHAR columns", text: "1,a  ,x \n2,bc ,y \n", want: "_c0:bigint _c1:string _c2:string\n1|a  |x \n2|bc |y "},
	{name: "blanks dropped", text: "n,s,t\n1, a,x\n2,b ,y\n", want: "n:bigint s:string t:string\n1|a|x\n2|b|y", options: []string{"trim", "true"}},
	{name: "padding kept", text: "n, s\n1, a\n", want: "n:bigint s:string\n1| a", options: []string{"trim", "false"}},
	{name: "typed without a header", text: "1, a, x\n2, b,\n", want: "_c0:bigint _c1:string _c2:string\n1|a|x\n2|b|NULL"},
	{name: "typed below a header", text: "id,name,price\n1, Ann, 1.5\n2, Bob, 1234.25\n", want: plain},
	{name: "bars", text: "id | name | price\n1 | Ann | 1.5\n2 | Bob | 1234.25\n", want: plain},
	{name: "aligned", text: "id,name ,price\n1 ,Ann  ,1.5\n2 ,Bob  ,1234.25\n", want: plain},
	{name: "joined files", text: "id,name,price\r\n1,Ann,1.5\r\n\ufeffid,name,price\r\n2,Bob,1234.25\r\nid,name,price\r\n", want: plain},
	{name: "psql", text: " id | name |  price\n----+------+--------\n  1 | Ann  |     1.5\n  2 | Bob  | 1234.25\n(2 rows)\n\n", want: plain, options: []string{"footer", "1"}},
	{name: "sqlcmd", text: "name,city\n----,----\nAnn,Rome\n", want: "name:string city:string\nAnn|Rome"},
	{name: "name as a value", text: "s\ns\n", want: "s:string\ns", options: []string{"header", "true"}},
	{name: "indented", text: "  s,n\n  a,1\n", want: "s:string n:bigint\na|1"},
	{name: "blanks end lines", text: "n,s \r\n1,a \r\n", want: "n:bigint s:string\n1|a"},
	{name: "brackets", text: "[1],[INFO] a\n[2],[WARN] b\n", want: "_c0:string _c1:string\n[1]|[INFO] a\n[2]|[WARN] b", options: []string{"header", "false"}},
	{name: "codes", text: "zip,tel,ip\n10001,+4930123456,192.168.100.200\n02134,+4930123457,192.168.100.201\n",
		want: "zip:string tel:string ip:string\n10001|+4930123456|192.168.100.200\n02134|+4930123457|192.168.100.201"},
	{name: "long numbers", text: "a,b,c\n9223372036854775807,9223372036854775808,0.12345678901234567891\n",
		want: "a:bigint b:decimal(38,0) c:decimal(38,20)\n9223372036854775807|9223372036854775808|0.12345678901234567891"},
	{name: "absent", text: "n,x,s\nNA,NaN,NA\n1,-inf,null\nnull,2,\\N\n", want: "n:bigint x:double s:string\nNULL|NaN|NA\n1|-Infinity|null\nNULL|2.0|NULL"},
	{name: "own null", text: "n\n-999\n1\n", want: "n:bigint\nNULL\n1", options: []string{"null", "-999"}},
	{name: "declared", text: "a,b\n007,1.255\n", want: "a:int b:decimal(5,2)\n7|1.26", options: []string{"type.a", "int", "type.b", "decimal(5,2)"}},
	{name: "dirty", text: "n\n1\n2\n3\nabout 4\n5\n", want: "n:string\n1\n2\n3\nabout 4\n5", warning: `"about 4"`},
	{name: "money", text: "n,p\n1,$1.50\n", want: "n:bigint p:string\n1|$1.50", warning: `"$1.50"`},
	{name: "dates", text: "a,b,c,ok\n01/02/2024,13/02/2024,2024-01-31,TRUE\n03/04/2024,1/2/2024,2024-01-31T10:00Z,false\n",
		want: "a:date b:date c:timestamp ok:boolean\n2024-02-01|2024-02-13|2024-01-31 00:00:00|true\n2024-04-03|2024-02-01|2024-01-31 10:00:00|false"},
	{name: "told dates", text: "a\n01/02/2024\n", want: "a:date\n2024-01-02", options: []string{"dates", "mdy"}},
	{name: "short years", text: "n,a\n1,1/2/24\n", want: "n:bigint a:string\n1|1/2/24", warning: `"1/2/24"`},
	{name: "told short years", text: "a\n1/2/24\n", want: "a:date\n2024-01-02", options: []string{"dates", "mdy", "type.a", "date"}},
	{name: "thousands by a neighbour", text: "a;b\n1.234;0,5\n", want: "a:bigint b:double\n1234|0.5"},
	{name: "told decimal", text: "a;b\n1,234;x\n", want: "a:double b:string\n1.234|x", options: []string{"decimal", ","}},
	{name: "windows-1252", text: "n,s\n1,caf\xe9\n", want: "n:bigint s:string\n1|café", options: []string{"encoding", "windows-1252"}},
	{name: "UTF-16", text: "\xff\xfen\x00\t\x00s\x00\n\x001\x00\t\x00\xe9\x00", want: "n:bigint s:string\n1|é", options: []string{"encoding", "UTF-16"}},
	{name: "JSON", text: "\ufeff{\"ID\":1,\"name\":\"Ann\",\"price\":1.5}\r\n\r\n{\"price\":1234.25,\"name\":\"Bob\",\"id\":2},\n", want: plain},
	{name: "JSON array", text: `[{"id":1,"name":"Ann","price":1.5},{"id":2,"name":"Bob","price":1234.25}]`, want: plain},
	{name: "JSON pages", text: "\ufeff[]\r\n[{\"id\":1,\"name\":\"Ann\",\"price\":1.5}][\r\n {\r\n\t\"id\": 2,\"name\":\"Bob\",\"price\":1234.25\r\n }\r\n]", want: plain},
	{name: "JSON objects", text: "{\"id\":1,\"name\":\"Ann\",\"price\":1.5}\n{\n  \"id\": 2,\n  \"name\": \"Bob\",\n  \"price\": 1234.25\n}\n", want: plain},
	{name: "JSON joined", text: `{"s":"}\\"}{"s":"\"{["}null`, want: "s:string\n}\\\n\"{[\nNULL"},
	{name: "JSON envelope", text: "{\n \"data\": [\n  {\"a\": 1}\n ]\n}", want: "data:array<struct<a:bigint>>\n[[1]]"},
	{name: "marked UTF-16", text: "\xfe\xff\x00[\x00{\x00\"\x00s\x00\"\x00:\x00\"\x00\xe9\x00\"\x00}\x00]", want: "s:string\né"},
	{name: "JSON scalars", text: `{"zip":"02134","n":"1","d":"31\/01\/2024","x":NaN,"m":1.50}` + "\n" + `{"n":"2","d":"","x":1,"m":"a","late":true,"none":null}`,
		want: "zip:string n:string d:date x:double m:string late:boolean none:string\n02134|1|2024-01-31|NaN|1.50|NULL|NULL\nNULL|2|NULL|1.0|a|true|NULL"},
	// RFC 8259, section 6: the point of a number starts its fraction.
	{name: "JSON numbers", text: `{"a":1.234,"e":10e5}` + "\n" + `{"a":"1,5","e":2}`, want: "a:string e:double\n1.234|1000000.0\n1,5|2.0", warning: "some a comma"},
	{name: "JSON own null", text: `{"s":"NA","n":"NA","m":{"1":"NA"}}` + "\n" + `{"s":"x","n":1,"m":{"NA":"y"}}`,
		want: "s:string n:bigint m:map<string,string>\nNULL|NULL|[1,NULL]\nx|1|[NA,y]", options: []string{"null", "NA"}},
	{name: "JSON nesting", text: `{"s":{"a":1},"l":[],"m":{"1":2},"v":[1]}` + "\n" + `{"s":{"B":[1.5]},"l":[{"k":true}],"m":{"X":3},"v":{"a":1}}`,
		want: "s:struct<a:bigint,b:array<double>> l:array<struct<k:boolean>> m:map<string,bigint> v:string\n" +
			`[1,NULL]|[]|[1,2]|[1]` + "\n" + `[NULL,[1.5]]|[[true]]|[X,3]|{"a":1}`},
}

func TestExamplesAtEverySplitSize(t *testing.T) {
	for _, c := range examples {
		for size := range int64(len(c.text)) {
			got, warnings, err := read([]string{c.text}, size, c.options...)
			if warned := strings.Join(warnings, "\n"); err != nil || got != c.want || !strings.Contains(warned, c.warning) || c.warning == "" && warned != "" {
				t.Errorf("%s in pieces of %d:\n got %q, %v, warnings %q\nwant %q", c.name, size, got, err, warnings, c.want)
				break
			}
		}
	}
}

func TestWhatIsAmbiguousOrBrokenIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"n,d\n1,01/02/2024\n":                    `"01/02/2024" may have the day or the month first; the option 'dates'`,
		"n;x\n1;1.234\n":                         `"1.234" may have a decimal mark or a thousands separator; the option 'decimal'`,
		"n,x\n1,\"1,234\"\n":                     "the option 'decimal'",
		"n,x\n1,2\n3,4\nTotal,6\n":               "'footer'='1'",
		"n,x\n1,2\n3,4\n5,6\nSource: us\n":       "'footer'='1'",
		"n,x\n,kg\n1,2\n3,4\n":                   "'header'='2'",
		"Report\n1,2\n3,4\n":                     "'skip'='1'",
		"Report,,\n1,a,2\n3,b,4\n":               "'skip'='1'",
		"a,7\n1,2\n3,4\n":                        "the option 'header'",
		"a,b\n1,2\n3,4\n5,6,7\n":                 "line 4: the row has more than 2 fields",
		"a,b\n1,2\n3,\"x\n4,y\n":                 "line 3: a quote is not closed",
		"a,b\n1,2\n3,\"x\"y\n":                   "line 3: text follows the closing quote",
		"a,b\n1,caf\xe9\n":                       "line 2 is not UTF-8",
		"a\x00,\x00b\x00":                        "'encoding'",
		"[\n{\"a\":1},\n{\"a\":2}\n":             "line 1: the file ends within the array",
		"[\r\n{\"a\":1},\r\n{\"a\":\r\n":         "line 3: the file ends within the row",
		"[{\"a\":1},\n{\"a\":1 2}]":              "row 2, which starts on line 2",
		"[{\"a\":1}]\n]":                         "line 2: ']' closes nothing",
		"[\n{\"a\":\"x\n\"}]":                    "line 2: a string is not closed",
		"{\"a\":1\n{\"a\":2}\n":                  "line 1: the row that starts here is not whole JSON",
		"[1, 2]\n":                               `"1" is not a JSON object`,
		"[[1,2],\n[3,4]]":                        `"[1,2]" is not a JSON object`,
		"[" + strings.Repeat("1,", 1<<15) + "1]": `"1" is not a JSON object`,
		"PK\x03\x04":                             "ZIP archive",
		"\xfd7zXZ\x00":                           "compressed with xz",
		"{\"a\":1}\n{\"a\":":                     "line 2",
		"{\"a\":1,\"A\":2}":                      "occurs twice",
		"{\"d\":\"01/02/2024\"}\n{\"a\":1}":      "the option 'dates'",
	} {
		if got, _, err := read([]string{text}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestALateNumberOfJSONKeepsItsPoint(t *testing.T) {
	table, _, err := find([]string{`{"a":"1.234,5"} {"a":7}`})
	if err != nil {
		t.Fatal(err)
	}
	late := formattest.NewFile("late", []byte(`{"a":1.234} {"a":"1.234"} {"a":10e5}`))
	table.WantRows(t, late, []string{"1.234", "1234.0", "1000000.0"}, 0)
}

func TestColumnsAreMatchedByName(t *testing.T) {
	for _, texts := range [][]string{
		{"a,b\n1,x\n", "Title\n\nc,A\ntrue,2.5\n", "\n"},
		{`{"a":1,"b":"x"}`, `{"c":true,"A":2.5}`},
	} {
		const want = "a:double b:string c:boolean\n1.0|x|NULL\n2.5|NULL|true"
		if got, _, err := read(texts, 0); got != want {
			t.Errorf("%q: got %q, %v", texts, got, err)
		}
	}
	for want, texts := range map[string][]string{"separated by": {"a,b\n1,2", "a;b\n1;2"}, "no header": {"a,b\n1,2", "3,4\n5,6"}} {
		if _, _, err := read(texts, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", texts, err)
		}
	}
}

// Each value stands amid others, so that it meets the kernels as well as the slow path.
func TestLateValuesNeverPassSilently(t *testing.T) {
	for usual, late := range map[string][]string{
		"12":         {"1.5", "007", "-01", "x", "1,234", "1.000", "9223372036854775808", "1e-30", "NaN", "+4930123456"},
		"1.5":        {"01.5", "1,5", "1,234", "1.5d", "1e999"},
		"1,5":        {"1.5", "1.25"},
		"2024-01-31": {"2024-01-31 10:00", "2024-02-30", "01/02/2024", "2024-01-31x", "1.2.10"},
		"true":       {"1", "yes"},
	} {
		for _, value := range late {
			for _, form := range [][2]string{{"n;v\n", "1;%s\n"}, {"n;v\n", "1;\"%s\"\n"}} {
				rows := strings.Repeat(fmt.Sprintf(form[1], usual), 20)
				table, _, err := find([]string{form[0] + rows})
				if err != nil {
					t.Fatal(err)
				}
				_, err = table.Read(formattest.NewFile("late", []byte(form[0]+rows+fmt.Sprintf(form[1], value)+rows)), 0)
				if want := fmt.Sprintf("line 22: %q does not fit column v", value); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%s after %s: got %v", value, usual, err)
				}
			}
		}
	}
	table, _, _ := find([]string{`{"n":1,"s":{"a":[1]}}`})
	for _, line := range []string{`{"n":1.5}`, `{"n":"x"}`, `{"n":true}`, `{"n":[1]}`, `{"s":1}`, `{"s":{"a":[0.5]}}`} {
		if _, err := table.Read(formattest.NewFile("late", []byte(line)), 0); err == nil || !strings.Contains(err.Error(), "'sample'='all'") {
			t.Errorf("%s: got %v", line, err)
		}
	}
	if _, err := table.Read(formattest.NewFile("late", []byte(`{"new":1,"s":{"inner":2}}`)), 0); err != nil || len(table.Warnings) != 2 {
		t.Errorf("new keys: got %v and the warnings %q", err, table.Warnings)
	}
}

// encoding/csv writes the files, whose values are full of what misleads a reader that starts among them.
func TestQuotedLinesAtEverySplitSize(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	parts := []string{"\n", "\n", `"`, ",", "a", " ", "\n1,x,y\n", `","`, "\\", strings.Repeat("b", 70)}
	for range 40 {
		var file strings.Builder
		w, want := csv.NewWriter(&file), []string{}
		records := [][]string{{"n", "a", "b"}}
		for n := range 1 + random.IntN(8) {
			record := []string{fmt.Sprint(n), "", ""}
			for c := 1; c < len(record); c++ {
				for range 1 + random.IntN(4) {
					record[c] += parts[random.IntN(len(parts))]
				}
			}
			records, want = append(records, record), append(want, strings.Join(record, "|"))
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		table, files, err := find([]string{file.String()}, "trim", "false")
		if err != nil {
			t.Fatalf("%q: %v", file.String(), err)
		}
		for size := range int64(file.Len()) {
			if got, err := table.Read(files[0], size); !slices.Equal(got, want) {
				t.Fatalf("%q in pieces of %d:\n got %q, %v\nwant %q", file.String(), size, got, err, want)
			}
		}
	}
}

// checkAnyText wants an error to be the data's, a sample to fit its own types, and no outcome to depend
// on where the file is cut.
func checkAnyText(t *testing.T, text string, pieceSize int64) {
	whole, _, err := read([]string{text}, 0)
	if kind := fault.KindOf(err); err != nil && kind != fault.Data && kind != fault.Semantic {
		t.Fatalf("%q: %v", text, err)
	}
	if err != nil && strings.Contains(err.Error(), "'sample'='all'") && len(text) < 1<<20 {
		t.Errorf("%q: a value of the sample is refused: %v", text, err)
	}
	if cut, _, cutErr := read([]string{text}, pieceSize); cut != whole {
		t.Errorf("%q\nwhole: %q, %v\nin pieces of %d: %q, %v", text, whole, err, pieceSize, cut, cutErr)
	}
}

func TestRandomTables(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	values := []string{
		"", " ", "1", "-0", "+5", "007", "1.5", "1,5", "1.234", "1,234", "1.234,5", "1,234.5", "1 234,5", "1'234", "(1.5)", "1e3", "1e999", "1E-400", ".5",
		"12345678901234567890", "0.12345678901234567890", "1.50000000000000000000000", "NaN", "NA", "null", `\N`, "true", "x", "#", "\ufeff",
		"2024-01-31", "31.01.2024", "13/01/2024", "1/13/2024", "1/2/2024", "1/2/24", "2024-01-31 10:00", `"`, `""`, `\"`, "\n", "\r", "\t",
	}
	for range 1500 {
		separator, isJSON, width := pick(",", ";", "\t"), random.IntN(4) == 0, 1+random.IntN(3)
		some := []string{pick(values...), pick(values...), pick(values...)}
		var lines []string
		if !isJSON {
			lines = append(lines, strings.Join([]string{"a", "b", "c"}[:width], separator))
		}
		for range 1 + random.IntN(4) {
			var cells []string
			for c := range width {
				value := pick(some[c], some[c], pick(some...))
				if isJSON {
					value = pick(strconv.Quote(value), value)
					cells = append(cells, fmt.Sprintf(`"k%d":`+pick("%s", "%s", "%s", "[%s]", `{"f":%s}`), c, value))
				} else {
					cells = append(cells, pick(value, `"`+value+`"`))
				}
			}
			if isJSON {
				lines = append(lines, "{"+strings.Join(cells, ",")+"}")
			} else {
				lines = append(lines, strings.Join(cells, separator))
			}
		}
		text := strings.Join(lines, pick("\n", "\r\n"))
		if isJSON {
			text = pick(text, text, "["+strings.Join(lines, ",")+"]")
		}
		checkAnyText(t, text, 1+random.Int64N(9))
	}
}

func FuzzInference(f *testing.F) {
	for _, c := range examples {
		f.Add(c.text, uint8(7))
	}
	for _, extension := range signed {
		f.Add(compress(f, extension, examples[0].text), uint8(7))
		f.Add(compress(f, extension, `[{"a":1}]`), uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if text != "" && !expandsFar(text) {
			checkAnyText(t, text, max(int64(size), int64(len(text)/64)))
		}
	})
}
