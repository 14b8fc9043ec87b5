package serde_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/formats/formattest"
	"hq/formats/sequencefile"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

// table returns a text table whose separators are , ; = and then Hive's own.
func table(columns string, properties ...string) *formattest.Table {
	properties = append([]string{"field.delim", ",", "collection.delim", ";", "mapkey.delim", "="}, properties...)
	return formattest.NewTable(text.Format{SerDe: serde.Simple{}}, columns, properties...)
}

func read(t *testing.T, table *formattest.Table, content string) *vector.Batch {
	return table.ReadBatch(t, formattest.NewFile("f", []byte(content)))
}

func printed(b *vector.Batch) string {
	return strings.NewReplacer("\t", "|", "\n", " / ").Replace(strings.TrimSuffix(string(serde.NewPrinter(b.Types(), time.UTC).AppendRows(nil, b)), "\n"))
}

func TestDelimitedText(t *testing.T) {
	const escape, rest = "escape.delim", "serialization.last.column.takes.rest"
	for _, c := range []struct {
		table         *formattest.Table
		content, want string
	}{
		{table("a:int,b:int,c:int"), "1,2\n1,2,3,4\n\n,\\N,3", "1|2|NULL / 1|2|3 / NULL|NULL|NULL / NULL|NULL|3"},
		{table("a:int,b:boolean,s:string"), "AB,1,\n3000000000,TRUE,\\N\n1.9,,x", "NULL|NULL| / NULL|true|NULL / 1|NULL|x"},
		{table("a:int,s:string", rest, "true"), "1,a,b\n2", "1|a,b / 2|NULL"},
		{table("a:struct<x:int,y:string>,b:int", rest, "true"), "1;a;b,2", `{"x":1,"y":"a;b"}|2`},
		{table("a:int,b:int", "serialization.null.format", "-1"), "100000000,1000000000\n-1,-10", "100000000|1000000000 / NULL|-10"},
		{table("a:string,b:string", escape, `\`), `a\,b,c\\` + "\n" + `\\,\N` + "\n" + `x\y,z\`, `a,b|c\ / \|NULL / xy|z\`},
		{table("a:array<string>", escape, `\`), `a\;b;c\nd`, `["a;b","c\nd"]`},
		{table("a:string,b:string", "field.delim", "9"), "a\tb", "a|b"},
		{table("a:string,b:string", "field.delim", "-2"), "a\xfeb", "a|b"},
		{formattest.NewTable(text.Format{SerDe: serde.Simple{}}, "a:array<int>,b:int", "serialization.format", "|", "colelction.delim", "#"), "1#2|3", "[1,2]|3"},
		{table("m:map<int,string>"), "2=a;1=b=c;2=d;x=e;\\N=f;3\n\n\\N", `{2:"a",1:"b=c",3:null} / {} / NULL`},
		{table("u:uniontype<int,array<int>>"), "0;7\n1;1=2\n0;\\N\n2;1\n0", "{0:7} / {1:[1,2]} / {0:null} / NULL / NULL"},
		{table("d:date", "serialization.null.format", "1900-01-01"), strings.Repeat("1900-01-01\n", 6) + "1900-1-01", strings.Repeat("NULL / ", 6) + "1900-01-01"},
		{table("t:timestamp", "timestamp.formats", `millis,iso8601,rfc1123,MMM d\, yyyy`, "field.delim", "|"),
			"-100000001.9\n2020-03-04T05:06:07+08:00\nTue, 3 Jun 2008 11:05:30 GMT\nMar 4, 2020\n2020-03-04 05:06:07",
			"1969-12-30 20:13:19.999 / 2020-03-03 21:06:07 / 2008-06-03 11:05:30 / 2020-03-04 00:00:00 / 2020-03-04 05:06:07"},
		{table("v:varchar(2),c:char(3)"), "中文字,a\na,abcd", "中文|a   / a|abc"},
		{table("b:binary"), "aGk=\naGk\nhi!", "hi / hi / hi!"},
		{table("b:binary", "hive.serialization.decode.binary.as.base64", "false"), "aGk=", "aGk="},
		{table("a:string,b:string", "field.delim", "|", "serialization.encoding", "GBK"), "\xd6\xd0\x96||x", "中東|x"},
		{table("a:string", "serialization.encoding", "windows-1252"), "\x80", "€"},
		{table("a:string", "serialization.encoding", "ISO-8859-1"), "caf\xe9", "café"},
		{table("a:string"), "a\xffb\xe4\xb8\n\xc3(", "a\uFFFDb\uFFFD / \uFFFD("},
		{table("d:decimal(38,2)"), "10000000000000000\n1.005\nx", "10000000000000000.00 / 1.01 / NULL"},
		{table("a:array<decimal(5,2)>,d:array<date>,c:array<char(2)>"), "1.50;2,2020-01-02,\"", `[1.5,2]|["2020-01-02"]|["\" "]`},
	} {
		if got := printed(read(t, c.table, c.content)); got != c.want {
			t.Errorf("%q as %v:\n got %s\nwant %s", c.content, c.table.Storage, got, c.want)
		}
	}
}

func TestBadPropertiesAreReported(t *testing.T) {
	long := table("a:string,b:string", "field.delim", "||")
	if got := printed(read(t, long, "a||b")); got != "a|" || len(long.Warnings) != 1 {
		t.Error(got, long.Warnings)
	}
	deep := "a:" + strings.Repeat("array<", 8) + "int" + strings.Repeat(">", 8)
	for want, table := range map[string]*formattest.Table{"UTF-16": table("a:string", "serialization.encoding", "UTF-16"), "nesting": table(deep)} {
		if _, err := table.Read(formattest.NewFile("f", []byte("1")), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if got := printed(read(t, table(deep, "hive.serialization.extend.nesting.levels", "true"), "1\x0b2")); got != "[[[[[[[[1,2]]]]]]]]" {
		t.Error(got)
	}
}

func TestNumbersAgreeWithTheirTypesParser(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	fields := strings.Fields("padding_for_the_kernel 127 128 -128 -129 32768 2147483647 2147483648 -2147483648 -0 -0.0 .5 -.5 5. 16777217 9007199254740993")
	for range 5000 {
		digits := []byte(fmt.Sprintf("%0*d", r.IntN(6), r.Uint64()>>r.IntN(64)))
		if r.IntN(2) == 0 {
			digits = slices.Insert(digits, r.IntN(len(digits)+1), '.')
		}
		fields = append(fields, "-"[:r.IntN(2)]+string(digits))
	}
	for _, name := range strings.Fields("tinyint smallint int bigint float double decimal(1,0) decimal(5,5) decimal(9,2) decimal(18,0) decimal(18,17) decimal(19,15) decimal(38,0) decimal(38,10) decimal(38,30)") {
		for _, fields := range [][]string{fields, slices.DeleteFunc(slices.Clone(fields), func(f string) bool { return len(f) > 3 })} {
			col := read(t, table("n:"+name), strings.Join(fields, "\n")).Cols[0]
			for i, field := range fields {
				want, ok := types.ParseValue(col.Type, field)
				if got := col.Value(i); got.Null == ok || ok && !got.Same(want) {
					t.Fatalf("%q as %s: got %v, want %v", field, name, got, want)
				}
			}
		}
	}
}

// remainderFilter passes the rows whose column is not a multiple of a number, and counts those that it sees.
type remainderFilter struct{ column, divisor, seen int }

func (f *remainderFilter) Columns() []int                     { return []int{f.column} }
func (f *remainderFilter) MayMatch([]formats.Statistics) bool { return true }

func (f *remainderFilter) Select(b *vector.Batch, keep *vector.Bitmap) error {
	keep.Clear(b.N)
	f.seen += b.N
	for i, x := range b.Cols[f.column].Ints {
		if x%int64(f.divisor) != 0 {
			keep.Add(i)
		}
	}
	return nil
}

func TestFiltersComeBeforeOtherColumns(t *testing.T) {
	var content strings.Builder
	var want []string
	for i := range 5000 {
		fmt.Fprintf(&content, "%d;x,%d,s%d,%d\n", i, i, i, i)
		if i%2 != 0 && i%3 != 0 && i%5 != 0 {
			want = append(want, fmt.Sprintf(`s%d|%d|[%d,null]`, i, i, i))
		}
	}
	const columns = "list:array<int>,a:int,s:string,b:bigint"
	rows := read(t, table(columns), content.String())
	for _, table := range []*formattest.Table{table(columns), formattest.NewTable(sequencefile.Format{SerDe: serde.Binary{}}, columns)} {
		_, file, err := table.Write(rows)
		if err != nil {
			t.Fatal(err)
		}
		options, second := table.ReadOptions(), &remainderFilter{column: 3, divisor: 3}
		options.Columns, options.Outputs = []int{2, 3, 0, 1}, 3
		options.Filters = []formats.Filter{&remainderFilter{column: 1, divisor: 2}, second, &remainderFilter{column: 1, divisor: 5}}
		reader, _ := table.Format.NewReader(options)
		var got []string
		err = reader.Read(formattest.NewFile("f", file), 0, int64(len(file)), func(b *vector.Batch) error {
			got = append(got, printed(&vector.Batch{Cols: b.Cols[:3], N: b.N}))
			return nil
		})
		if err != nil || strings.Join(got, " / ") != strings.Join(want, " / ") || second.seen != 2500 {
			t.Errorf("%T: the second filter saw %d rows; %v; %.200s", table.Format, second.seen, err, got)
		}
	}
}

func TestTheTallyHasTheFirstNulledValue(t *testing.T) {
	content := strings.Repeat("1,2,\\N\n,,\n", 1500) + "1,2,3;x\ny,2.5e,3\n"
	reader, _ := text.Format{SerDe: serde.Simple{}}.NewStreamReader(table("a:int,b:double,c:array<int>").ReadOptions())
	err := reader.ReadStream("f", strings.NewReader(content), func(*vector.Batch) error { return nil })
	want := formats.Tally{Records: 3002, Nulled: 3, FirstNulled: formats.BadValue{Record: 3000, Column: 2, Text: "x"}}
	if got := reader.Tally(); err != nil || got != want {
		t.Error(got, err)
	}
}

func TestARunningScanAllocatesNothing(t *testing.T) {
	content := formattest.Load(t, "../../conformance/fixtures/alltypes/text/000000_0")
	file := formattest.NewFile("f", slices.Repeat(content, 400))
	options := formattest.NewTable(nil, formattest.AllTypes).ReadOptions()
	options.Columns = slices.Delete(options.Columns, 5, 7) // extreme floats go to strconv
	options.Outputs -= 2
	reader, _ := text.Format{SerDe: serde.Simple{}}.NewReader(options)
	rows := 0
	emit := func(b *vector.Batch) error { rows += b.N; return nil }
	if n := testing.AllocsPerRun(2, func() { _ = reader.Read(file, 0, file.Size(), emit) }); n > 0 || rows != 3*3200 {
		t.Errorf("%v allocations for %d rows", n, rows)
	}
}

func TestSeparatorsInValuesAreEscapedOrRefused(t *testing.T) {
	source := func(columns, content string) *vector.Batch {
		return read(t, formattest.NewTable(text.Format{SerDe: serde.Simple{}}, columns, "escape.delim", "#"), content)
	}
	escaped := []string{"escape.delim", `\`}
	for _, c := range []struct {
		columns, content string
		properties       []string
		want             string // the file, or part of the error
	}{
		{"id:int,s:string", "1\x01a,b", nil, "column s holds the separator ','"},
		{"s:string", "a#nb", nil, `column s holds the separator '\n'`},
		{"s:char(9)", "a#rb", nil, `column s holds the separator '\r'`},
		{"a:array<string>", "x;y", nil, "column a holds the separator ';'"},
		{"m:map<string,string>", "k=1\x03v", nil, "column m holds the separator '='"},
		{"a:array<int>,b:int", "1\x022", []string{"collection.delim", ","}, "column a holds the separator ','"},
		{"t:timestamp", "2020-01-02 03:04:05", append(escaped, "field.delim", " "), "column t holds the separator ' '"},
		{"id:int,s:string", "1\x01😀", []string{"serialization.encoding", "GBK"}, "column s cannot be written in the table's encoding"},
		{"id:int,s:string", "1\x01中", []string{"serialization.encoding", "GBK"}, "1,\xd6\xd0\n"},
		{"s:string,m:map<string,string>", "a;b=c\x01k\x03v=1", nil, "a;b=c,k=v=1\n"},
		{"id:int,s:string", "1\x01a,b", []string{"serialization.last.column.takes.rest", "true"}, "1,a,b\n"},
		{"s:string,a:array<string>", `a,b#n\` + "\x01x;y\x02#r", escaped, `a\,b\n\\,x\;y;\r` + "\n"},
		{"b:binary,c:char(3),n:int", "aGk=\x01a", nil, `aGk,a  ,\N` + "\n"},
	} {
		table, rows := table(c.columns, c.properties...), source(c.columns, c.content)
		name, content, err := table.Write(rows)
		switch {
		case err != nil && strings.Contains(err.Error(), c.want):
		case err != nil || string(content) != c.want:
			t.Errorf("%q: got %q, %v; want %q", c.content, content, err, c.want)
		default:
			table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows))
		}
	}
}

func TestRowsInAnyEncodingReadBack(t *testing.T) {
	const scalars = "a:bigint,b:double,c:decimal(30,2),d:timestamp,e:string,f:date,g:binary,h:decimal(9,3),i:interval_day_time," +
		"j:interval_year_month,k:array<int>,l:struct<x:double,y:array<date>>,m:uniontype<int,string>"
	for _, table := range []*formattest.Table{
		table(scalars, "serialization.null.format", "nil"), table(scalars, "escape.delim", "\x00"),
		formattest.NewTable(sequencefile.Format{SerDe: serde.Binary{}}, scalars+",n:map<int,array<string>>"),
	} {
		source := vectortest.New(1, 1000)
		var batches []*vector.Batch
		for range 40 {
			batch := source.Batch(table.Types(), 1+source.IntN(50))
			batches = append(batches, batch, batch) // again, for the dictionaries that a writer keeps
		}
		name, content, err := table.Write(batches...)
		if err != nil {
			t.Fatal(err)
		}
		got, want := vectortest.Rows(table.ReadBatch(t, formattest.NewFile(name, content))), vectortest.Rows(batches...)
		if len(got) != len(want) {
			t.Fatalf("%T: %d rows, want %d", table.Format, len(got), len(want))
		}
		for i := range want {
			for c, column := range table.Storage.Columns {
				if g, w := got[i].Elems[c], want[i].Elems[c]; !g.Same(w) && !isAmbiguous(column.Type, w) {
					t.Fatalf("%T, column %s: got %v, want %v", table.Format, column.Name, g, w)
				}
			}
		}
	}
}

func TestLongColumnsOfFewNumbersArePrintedRight(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	columns := []*types.Type{types.BigInt, types.Date, types.Decimal(9, 2)}
	printer := serde.NewPrinter(columns, time.UTC)
	for round := range 120 {
		b := vector.NewBatch(columns)
		for b.N = 0; b.N < 1000; b.N++ {
			x := r.Int64N(int64(1+round*90)) - 50 // the range grows, and in the end is too wide
			b.Cols[0].AppendInt(math.MaxInt64 - 50 - x)
			b.Cols[1].AppendInt(x)
			b.Cols[2].AppendValue(types.Value{Int: x, Null: round%7 == 0 && x == 0})
		}
		if got, want := string(printer.AppendRows(nil, b)), strings.Join(formattest.Spell(b), "\n"); got != strings.ReplaceAll(want, "|", "\t")+"\n" {
			t.Fatalf("round %d: got %.200q, want %.200q", round, got, want)
		}
	}
}

// isAmbiguous reports whether Hive's encodings spell v as they do another value: a map with a NULL
// key, or a list or struct whose whole text is that of NULL.
func isAmbiguous(t *types.Type, v types.Value) bool {
	for e, elem := range v.Elems {
		switch t.Kind {
		case types.KindMap:
			if e%2 == 0 && elem.Null {
				return true
			}
		case types.KindArray:
			return len(v.Elems) == 1 && elem.Null
		case types.KindStruct:
			if isAmbiguous(t.Elems[e], elem) {
				return true
			}
		}
	}
	return false
}

// FuzzSimple checks that whatever is read can be written, and then reads the same.
func FuzzSimple(f *testing.F) {
	f.Add(formattest.Load(f, "../../conformance/fixtures/alltypes/text/000000_0"), true)
	f.Fuzz(func(t *testing.T, content []byte, escaped bool) {
		table := formattest.NewTable(text.Format{SerDe: serde.Simple{}}, formattest.AllTypes+",u:uniontype<int,array<string>>")
		if escaped {
			table.Storage.Properties["escape.delim"] = `\`
		}
		rows := table.ReadBatch(t, formattest.NewFile("f", content))
		table.Format = sequencefile.Format{SerDe: serde.Binary{}}
		name, written, err := table.Write(rows)
		if err != nil {
			t.Fatal(err)
		}
		table.WantRows(t, formattest.NewFile(name, written), formattest.Spell(rows))
	})
}
