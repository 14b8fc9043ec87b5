package text_test

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hq/formats"
	"hq/formats/formattest"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
)

func csvTable(properties ...string) *formattest.Table {
	return formattest.NewTable(text.NewCSV(), "a:string,b:string,c:string", properties...)
}

func file(content string) *formattest.File { return formattest.NewFile("the-file", []byte(content)) }

// wantFailure checks that a file fails, and is named, however it is cut.
func wantFailure(t *testing.T, table *formattest.Table, content, want string, pieceSizes ...int64) {
	t.Helper()
	for _, size := range append([]int64{0}, pieceSizes...) {
		if _, err := table.Read(file(content), size); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "the-file") {
			t.Errorf("%.60q in pieces of %d: got %v, want %s", content, size, err, want)
		}
	}
}

// The values are those of Hive 4.1.
func TestCSVFollowsOpenCSV(t *testing.T) {
	var content string
	var want []string
	for pair := range slices.Chunk([]string{
		`1,a"b"c,x`, `1|a"b"c|x`,
		`2, "a" ,x`, `2|a" |x`,
		`3,  "a,b",x`, `3|a,b|x`,
		`4,"a"b,x`, `4|a"b|x`,
		`5,a\\b\,c,x`, `5|a\b,c|x`,
		`6,"a\\b\c",x`, `6|a\bc|x`,
		``, `NULL|NULL|NULL`,
		`7,""a"",x`, `7|"a"|x`,
		`8,"a" "b",x`, `8|a" "b|x`,
		`9,abc"",x`, `9|abc"|x`,
		`,"",""""`, `||"`,
		`"a"b,c,d`, `ab|c|d`,
		`a"b",c,d`, `ab|c|d`,
		`10,a\"b,x\`, `10|a"b|x`,
		`11,\"a,"\""`, `11|"a|"`,
		`12,"  "x"",y`, `12|x"|y`,
		`13,""  ""z,y`, `13|"  "z|y`,
	}, 2) {
		content, want = content+pair[0]+"\n", append(want, pair[1])
	}
	csvTable().WantRows(t, file(content), want, 1, 7)
}

func randomRows(r *rand.Rand, parts ...string) (rows [][]string) {
	for range 1 + r.IntN(12) {
		row := make([]string, 3)
		for c := range row {
			for range r.IntN(4) {
				row[c] += parts[r.IntN(len(parts))]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func joined(rows [][]string) (lines []string) {
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return lines
}

func TestQuotedLineEndsAreOneRowHoweverCut(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 1500 {
		rows := randomRows(r, "\n", "\n", "\r\n", `"`, ",", " ", "a", strings.Repeat("x", 70))
		headers := r.IntN(2)
		content := bytes.NewBufferString(strings.Repeat("5\" title\n", headers))
		if err := csv.NewWriter(content).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		table := csvTable("skip.header.line.count", strconv.Itoa(headers))
		table.Settings = conf.Of("hq.batch.rows", strconv.Itoa(1+r.IntN(5)))
		table.WantRows(t, formattest.NewFile(strconv.Quote(content.String())+"/f", content.Bytes()), joined(rows), 1+r.Int64N(5), 17, 1+r.Int64N(300))
	}
}

func TestLongQuotedFields(t *testing.T) {
	lines := strings.Repeat("looks,like,a row\n", (serde.MaxQuotedLines-100)/17)
	plain := strings.Repeat("x,y,z\n", serde.MaxQuotedLines/5)
	want := slices.Concat(slices.Repeat([]string{"x|y|z"}, len(plain)/6), []string{"1|" + lines + "|2", "3|4|5"})
	csvTable().WantRows(t, file(plain+"1,\""+lines+"\",2\n3,4,5\n"), want, 700_001)
	wantFailure(t, csvTable(), "a\n1,\""+lines+lines+"\",2\n", "line 2: a quote is not closed", 700_001)
}

func TestRowsDroppedBeforeAnyColumnKeepTheirEscapes(t *testing.T) {
	table := csvTable()
	table.Offsets = true
	options := table.ReadOptions()
	options.Filters = []formats.Filter{notSecond{}}
	reader, err := table.Format.NewReader(options)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	f := file("a\n\"\\\"\"\n\"b,c\",d\n")
	err = reader.Read(f, 0, f.Size(), func(b *vector.Batch) error {
		rows = append(rows, formattest.Spell(b)...)
		return nil
	})
	if want := []string{"a|NULL|NULL|0", "b,c|d|NULL|7"}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q, %v; want %q", rows, err, want)
	}
}

// notSecond is a filter on the offset that drops the second row of a batch.
type notSecond struct{ formats.Filter }

func (notSecond) Columns() []int { return []int{3} }

func (notSecond) Select(b *vector.Batch, keep *vector.Bitmap) error {
	keep.Fill(b.N)
	keep.Remove(1)
	return nil
}

func TestStrayQuotesFailWithTheirLine(t *testing.T) {
	wantFailure(t, csvTable(), "a,b\r\n\"c\nd\",e\nf,\"g\nh\n", "line 4: a quote is not closed", 1, 5)
	wantFailure(t, csvTable(), "a\n5\" pipe,1\n6\" pipe,2\n", "line 2: a quote in the middle of a field", 1, 5)
	wantFailure(t, csvTable(), "1,\"a\n2,\"b\n", "line 1: a quote is not closed", 1, 5)
	wantFailure(t, csvTable("serialization.encoding", "GBK"), "a\n1,\"a\nb\"\n", "line 2: a quote does not close on its line")
}

func TestCSVReadsWhatItWrote(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, properties := range [][]string{
		nil, {"applyQuotesToAll", "false", "skip.header.line.count", "1"}, {"quoteChar", "'", "separatorChar", "\t"},
		{"escapeChar", "#"}, {"serialization.encoding", "latin1"},
	} {
		for range 100 {
			table := csvTable(properties...)
			rows, batch := randomRows(r, "\n", "\r", `"`, `'`, `\`, "#", ",", "\t", " ", "é"), vector.NewBatch(table.Types())
			for _, row := range rows {
				for c, value := range row {
					batch.Cols[c].AppendValue(types.Value{Str: value})
				}
			}
			batch.N = len(rows)
			_, content, err := table.Write(batch)
			if err != nil {
				t.Fatal(err)
			}
			table.WantRows(t, formattest.NewFile(strconv.Quote(string(content))+"/f", content), joined(rows), 3)
		}
	}
}

// checkAnyCut checks that a file fails in pieces if it fails whole, and otherwise gives the same rows.
func checkAnyCut(t *testing.T, table *formattest.Table, name string, content []byte, pieceSize uint8) {
	f := formattest.NewFile(name, content)
	whole, wholeErr := table.Read(f, 0)
	cut, cutErr := table.Read(f, int64(pieceSize))
	if wholeErr != nil && !strings.Contains(wholeErr.Error(), name) {
		t.Errorf("the error does not name the file: %v", wholeErr)
	}
	if (wholeErr == nil) != (cutErr == nil) || wholeErr == nil && !slices.Equal(whole, cut) {
		t.Errorf("whole: %q, %v; cut: %q, %v", whole, wholeErr, cut, cutErr)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("1,\"a\n\"\"b\",\\\"\r\n\",\n\",x\n"), uint8(3))
	f.Fuzz(func(t *testing.T, content []byte, pieceSize uint8) {
		checkAnyCut(t, csvTable(), "fuzzed", content, pieceSize)
	})
}
