package text_test

import (
	"encoding/json"
	"strings"
	"testing"

	"hq/formats/formattest"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/vector"
	"hq/vector/types"
)

var (
	hiveJSON  = text.Format{SerDe: serde.JSON{}}
	openXJSON = text.Format{SerDe: serde.JSON{OpenX: true}}
	multi     = text.Format{SerDe: serde.MultiDelimit{}}
	regex     = text.Format{SerDe: serde.Regex{}}
)

// wantLines takes lines, each followed by its row.
func wantLines(t *testing.T, table *formattest.Table, pairs ...string) {
	t.Helper()
	var content string
	var want []string
	for i := 0; i < len(pairs); i += 2 {
		content, want = content+pairs[i]+"\n", append(want, pairs[i+1])
	}
	table.WantRows(t, file(content), want, 1, 50)
}

// The values are those of Hive 4.1, but for the NULLs in place of a made-up or wrapped one.
func TestJSONScalars(t *testing.T) {
	wantLines(t, formattest.NewTable(hiveJSON, "i:int,s:string,b:boolean,d:double,dc:decimal(9,2)"),
		`{"i":1.9,"s":1.50,"b":"x","d":"x","dc":"x"}`, "1|1.5|NULL|NULL|NULL",
		`{"i":"12","s":1e3,"b":0,"d":"NaN","dc":1e2}`, "12|1E+3|false|NaN|100.00",
		`{"i":true,"s":{"a": 1.0, "b":[1, "\u00e9\n\u0001\u001f"]},"d":true}`, `1|{"a":1,"b":[1,"é\n\u0001\u001F"]}|NULL|1.0|NULL`,
		`{"i":3000000000,"s":100.0,"b":1.5} x`, "NULL|1E+2|true|NULL|NULL",
		`{"i":"x","s":-0,"I":4,"_col3":7}`, "4|0|NULL|7.0|NULL",
		`null`, "NULL|NULL|NULL|NULL|NULL",
		`{"i":1e2,"s":0.00000001}`, "100|1E-8|NULL|NULL|NULL",
		`{"s":"\\N"}`, `NULL|\N|NULL|NULL|NULL`)
}

func TestJSONNestedValuesMoveWithinOneShape(t *testing.T) {
	table := formattest.NewTable(hiveJSON, "s:string,l:array<struct<x:array<int>>>,m:map<int,string>")
	line := func(s, x string) string {
		return `{"s":"` + s + `","l":[{"X":[` + x + `]},null],"m":{"1":"a","2":"` + s + `","01":"b"}}`
	}
	row := func(s, x string) string { return s + "|[[[" + x + "]],NULL]|[1,b,2," + s + "]" }
	wantLines(t, table, line("a", "1"), row("a", "1"), line("longer", "12345"), row("longer", "12345"), line("", "7"), row("", "7"))
}

func TestJSONFailuresNameTheLine(t *testing.T) {
	table := formattest.NewTable(hiveJSON, "i:int,l:array<int>")
	wantFailure(t, table, "{}\n{}\n{\"i\":1\n", "line 3: ", 1, 4)
	wantFailure(t, table, "{}\n\n{}\n", "line 2: the line is empty", 1)
	wantFailure(t, table, "{}\n{\"l\":3}\n", "line 2: column l needs array<int>", 1)
	wantFailure(t, table, "{}\n{\"i\":[3]}\n", "line 2: column i needs int", 1)
	wantFailure(t, formattest.NewTable(hiveJSON, "i:int", "text.ignore.extra.fields", "false"), `{"j":1}`, `line 1: the table has no place for the key "j"`)
	wantLines(t, formattest.NewTable(hiveJSON, "i:int", "text.null.empty.line", "true"), "", "NULL")
}

func TestOpenXProperties(t *testing.T) {
	wantLines(t, formattest.NewTable(openXJSON, "ts:timestamp,a_b:int,m:map<string,int>",
		"mapping.ts", "timestamp", "dots.in.keys", "true", "ignore.malformed.json", "true"),
		`{"Timestamp":1454612111000,"a.b":1,"m":{"K":2}}`, "2016-02-04 18:55:11|1|[k,2]",
		`{"timestamp":1454612111.5,"m":3}`, "2016-02-04 18:55:11.5|NULL|NULL",
		`{"timestamp":"2016-02-04T18:55:11Z"}`, "2016-02-04 18:55:11|NULL|NULL",
		`{"a.b":1,`, "NULL|NULL|NULL")
	wantLines(t, formattest.NewTable(openXJSON, "a:int,b:int", "case.insensitive", "false", "mapping.b", "A"), `{"a":1,"A":2}`, "1|2")
}

func TestWrittenRowsReadBack(t *testing.T) {
	source := formattest.NewTable(format, formattest.AllTypes)
	rows := source.ReadBatch(t, formattest.NewFile("f", formattest.Load(t, fixtures+"alltypes/text/000000_0")))
	for _, table := range []*formattest.Table{
		formattest.NewTable(hiveJSON, formattest.AllTypes), formattest.NewTable(multi, formattest.AllTypes, "field.delim", "~中~"),
	} {
		name, content, err := table.Write(rows)
		if err != nil {
			t.Fatal(err)
		}
		table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows), 1, 100)
		for line := range strings.Lines(string(content)) {
			if table.Format == hiveJSON && !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
	}
}

func TestMultiDelimit(t *testing.T) {
	table := formattest.NewTable(multi, "a:string,b:string", "field.delim", "||")
	wantLines(t, table, "a\x01b|||c", "a\x01b||c", "||", "|", "a|", "a||NULL", "||||x", "|")
	for _, value := range []string{"a||b", "a|", "a\nb"} {
		column := vector.Of(types.String, types.Value{Str: value})
		if _, _, err := table.Write(&vector.Batch{N: 1, Cols: []*vector.Vector{column, column}}); err == nil || !strings.Contains(err.Error(), "column a") {
			t.Errorf("writing %q: %v", value, err)
		}
	}
}

func TestRegex(t *testing.T) {
	wantLines(t, formattest.NewTable(regex, "n:int,s:string,b:boolean", "input.regex", `(\S+)(?: (.+))?;(.*)`),
		`1 \N;TRUE`, `1|\N|true`, "1.5;yes", "NULL|NULL|false", "no match", "NULL|NULL|NULL")
	if _, err := formattest.NewTable(regex, "n:int", "input.regex", "(a)(b)").Read(file("ab"), 0); err == nil || !strings.Contains(err.Error(), "2 groups") {
		t.Errorf("got %v", err)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"i":1,"s":{"a":[1.0e1]},"m":{"a\n":1,"a\n":2},"deep":[{"k":"\u00e9","v":{"x":[1]}}],"ts":1.5,"bin":"eA=="}`+"\n{}\n"), uint8(9), false)
	f.Fuzz(func(t *testing.T, content []byte, pieceSize uint8, openX bool) {
		checkAnyCut(t, formattest.NewTable(text.Format{SerDe: serde.JSON{OpenX: openX}}, formattest.AllTypes, "ignore.malformed.json", "true"), "fuzzed", content, pieceSize)
	})
}

func FuzzMultiDelimitAndRegex(f *testing.F) {
	f.Add([]byte("1::a\x02b::c\\::\n:::\n"), uint8(2))
	f.Fuzz(func(t *testing.T, content []byte, pieceSize uint8) {
		checkAnyCut(t, formattest.NewTable(multi, "a:int,b:array<string>,c:char(2)", "field.delim", "::", "escape.delim", `\`), "fuzzed", content, pieceSize)
		checkAnyCut(t, formattest.NewTable(regex, "a:int,b:date,c:char(2)", "input.regex", "(.*?):(.)?:(.*)"), "fuzzed", content, pieceSize)
	})
}
