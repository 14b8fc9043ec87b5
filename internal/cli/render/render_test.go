package render

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

func text(s string) types.Value  { return types.Value{Str: s} }
func number(n int64) types.Value { return types.Value{Int: n} }

// printed prints columns a row at a time.
func printed(t *testing.T, o Options, names []string, vectors ...*vector.Vector) string {
	t.Helper()
	all := &vector.Batch{Cols: vectors, N: vectors[0].N}
	var columns []formats.Column
	for c, v := range vectors {
		columns = append(columns, formats.Column{Name: names[c], Type: v.Type})
	}
	var out strings.Builder
	result := New(o, columns, time.UTC, func(b []byte) error { out.Write(b); return nil })
	encode := result.NewEncoder()
	for row := range all.N {
		b := vector.NewBatch(all.Types())
		b.AppendRange(all, row, row+1)
		if err := result.Write(encode(nil, b)); err != nil {
			t.Fatal(err)
		}
	}
	if err := result.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func options(format string) Options {
	return Options{Format: format, Header: true, Null: "NULL", Delimiter: '|', MaxColumnWidth: 50}
}

func TestFormats(t *testing.T) {
	ids := vector.Of(types.Int, number(1), types.Null, number(-30))
	names := vector.Of(types.String, text("北京e\u0301"), text("a|b,\"c\"\n"), text("\x1b[2J<i>"))
	for format, want := range map[string]string{
		Table: `
+-------+-------------+
|  id   |    name     |
+-------+-------------+
| 1     | 北京é       |
| NULL  | a|b,"c"\n   |
| -30   | \x1b[2J<i>  |
+-------+-------------+
`,
		Vertical: "\nid    1\nname  北京é\n\nid    NULL\nname  a|b,\"c\"\\n\n\nid    -30\nname  \\x1b[2J<i>\n\n",
		CSV:      "\nid,name\n1,北京é\nNULL,\"a|b,\"\"c\"\"\n\"\n-30,\x1b[2J<i>\n",
		Hive:     "\nid\tname\n1\t北京é\nNULL\ta|b,\"c\"\n\n-30\t\x1b[2J<i>\n",
		JSON: `
{"resultset":[
{"id":1,"name":"北京é"},
{"id":null,"name":"a|b,\"c\"\n"},
{"id":-30,"name":"\u001b[2J<i>"}
]}
`,
		Markdown: `
| id | name |
|---:|---|
| 1 | 北京é |
| NULL | a\|b,"c"<br> |
| -30 | \x1b\[2J\<i\> |
`,
	} {
		want = strings.ReplaceAll(want[1:], "\u00e9", "e\u0301")
		if got := printed(t, options(format), []string{"id", "name"}, ids, names); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[string]string{
		Table: "+----+\n| a  |\n+----+\n+----+\n", Vertical: "", TSV: "a\n", JSON: "{\"resultset\":[\n]}\n",
	} {
		if got := printed(t, options(format), []string{"a"}, vector.New(types.Int)); got != want {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

func TestALaterBlockWidensTheTable(t *testing.T) {
	v := vector.New(types.String)
	for range blockRows {
		v.AppendBytes([]byte("x"))
	}
	v.AppendBytes([]byte("wider"))
	const end = "| x  |\n+--------+\n|   a    |\n+--------+\n| wider  |\n+--------+\n"
	if got := printed(t, options(Table), []string{"a"}, v); !strings.HasSuffix(got, end) {
		t.Errorf("it ends in\n%s", got[len(got)-len(end):])
	}
}

func TestOtherReadersGetTheTextBack(t *testing.T) {
	alphabet := []string{",", "\t", "|", "\"", "\n", "\\", "NULL", "中", " ", "\x00", "{", "\u2028"}
	random := rand.New(rand.NewPCG(1, 2))
	v := vector.New(types.String)
	for range 500 {
		var value []byte
		for range random.IntN(5) {
			value = append(value, alphabet[random.IntN(len(alphabet))]...)
		}
		v.AppendBytes(value)
	}
	const name = "a,\"\t|"
	for format, comma := range map[string]rune{CSV: ',', TSV: '\t', DSV: '|'} {
		for _, vectors := range [][]*vector.Vector{{v}, {v, v}} {
			reader := csv.NewReader(strings.NewReader(printed(t, options(format), []string{name, "b"}, vectors...)))
			reader.Comma = comma
			records, err := reader.ReadAll()
			if err != nil || len(records) != v.N+1 || records[0][0] != name {
				t.Fatalf("%s: %d records, %v", format, len(records), err)
			}
			for row, record := range records[1:] {
				if record[0] != string(v.Bytes(row)) {
					t.Errorf("%s: got %q, want %q", format, record, v.Bytes(row))
				}
			}
		}
	}
	var document struct{ Resultset []map[string]string }
	if err := json.Unmarshal([]byte(printed(t, options(JSON), []string{name}, v)), &document); err != nil || len(document.Resultset) != v.N {
		t.Fatal(err)
	}
	for row, object := range document.Resultset {
		if object[name] != string(v.Bytes(row)) {
			t.Errorf("json: got %q, want %q", object, v.Bytes(row))
		}
	}
}

func TestJSONHasNoBareNaNOrBrokenUTF8(t *testing.T) {
	floats := vector.Of(types.Double, types.Value{Float: math.NaN()}, types.Value{Float: math.Inf(-1)}, types.Value{Float: 1e20})
	got := printed(t, options(JSON), []string{"x", "b"}, floats, vector.Of(types.Binary, text("\xff"), text(""), types.Null))
	if want := "{\"resultset\":[\n{\"x\":\"NaN\",\"b\":\"\ufffd\"},\n{\"x\":\"-Infinity\",\"b\":\"\"},\n{\"x\":1.0E20,\"b\":null}\n]}\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSparingQuotesLeaveWhatBeelinePrintsWell(t *testing.T) {
	o := options(TSV)
	o.Header, o.SparingQuotes = false, true
	v := vector.Of(types.String, text(`["a"]`), text("a\tb"))
	if got := printed(t, o, []string{"a", "b"}, v, v); got != "[\"a\"]\t[\"a\"]\n\"a\tb\"\t\"a\tb\"\n" {
		t.Errorf("got %q", got)
	}
	if got := printed(t, o, []string{"a"}, v); got != "[\"a\"]\na\tb\n" {
		t.Errorf("got %q", got)
	}
}
