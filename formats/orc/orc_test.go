package orc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hq/formats"
	"hq/formats/formattest"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

func readInts(t *testing.T, encoded []byte, coding runCoding, signed bool, n int) []int64 {
	t.Helper()
	var f file
	check(t, f.Open(newFile(encoded)))
	var r runReader
	r.startBytes(&f, extent{0, f.Size})
	r.coding, r.signed = coding, signed
	values := make([]int64, n)
	check(t, r.read(values[:n/3]))
	check(t, r.read(values[n/3:]))
	if err := r.read(make([]int64, 1)); !errors.Is(err, errShortStream) {
		t.Fatalf("beyond the end: %v", err)
	}
	return values
}

// The examples of the ORC specification.
func TestRuns(t *testing.T) {
	f := func(coding runCoding, encoded string, want ...int64) {
		t.Helper()
		if got := readInts(t, []byte(encoded), coding, false, len(want)); !slices.Equal(got, want) {
			t.Errorf("% x: got %v, want %v", encoded, got, want)
		}
	}
	f(byteRuns, "\x61\x00", make([]int64, 100)...)
	f(byteRuns, "\xfe\x44\x45", 0x44, 0x45)
	f(runsV1, "\x61\x00\x07", slices.Repeat([]int64{7}, 100)...)
	f(runsV1, "\xfb\x02\x03\x06\x07\x0b", 2, 3, 6, 7, 11)
	f(runsV2, "\x0a\x27\x10", 10000, 10000, 10000, 10000, 10000)
	f(runsV2, "\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef", 23713, 43806, 57005, 48879)
	f(runsV2, "\x8e\x13\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\x64\x6e\x78\x82\x8c\x96\xa0\xaa\xb4\xbe\xfc\xe8",
		2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090, 2100, 2110, 2120, 2130, 2140, 2150, 2160, 2170, 2180, 2190)
	f(runsV2, "\xc6\x09\x02\x02\x22\x42\x42\x46", 2, 3, 5, 7, 11, 13, 17, 19, 23, 29)
}

func TestRunsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		var values []int64
		for range 1 + random.IntN(4) {
			shift, shape, x := random.IntN(64), random.IntN(4), int64(random.Uint64())>>random.IntN(64)
			for range 1 + random.IntN(700) {
				step := int64(random.Uint64()) >> shift
				x = [...]int64{x, x + 3, x + max(step, -step), step}[shape]
				values = append(values, x)
			}
		}
		signed := round%2 == 0
		if got := readInts(t, appendIntRuns(nil, values, signed), runsV2, signed, len(values)); !slices.Equal(got, values) {
			t.Fatalf("round %d: got %v, want %v", round, got, values)
		}
	}
}

const everyType = formattest.AllTypes + ",u:uniontype<int,array<string>>,ss:struct<s:struct<d:decimal(30,3),t:timestamp>>"

func TestRoundTripAtEverySplitSize(t *testing.T) {
	for seed, codec := range []string{"NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD", "NONE"} {
		table := newTable(everyType, "orc.compress", codec, "orc.compress.size", fmt.Sprint(40+300*seed), "orc.bloom.filter.columns", "*",
			"orc.row.index.stride", fmt.Sprint(13+20*seed), "orc.stripe.row.count", "333")
		check(t, table.Settings.Set(conf.BatchRows.Name(), fmt.Sprint(3+seed*seed*9)))
		random := vectortest.New(uint64(seed), 3<<(2*seed))
		batches := []*vector.Batch{randomBatch(random, table.Types(), 1), randomBatch(random, table.Types(), 500), randomBatch(random, table.Types(), 300)}
		content := write(t, table, batches...)
		table.WantRows(t, newFile(content), formattest.Spell(batches...), 1, 3, 1000, 4097)
		checkFilters(t, table, content, table.ReadBatch(t, newFile(content)))
	}
}

func TestNoRows(t *testing.T) {
	table := newTable(everyType)
	table.WantRows(t, newFile(write(t, table)), nil, 1)
	table.WantRows(t, newFile([]byte(magic)), nil, 1)
}

func TestLongListsAndStrings(t *testing.T) {
	table := newTable("a:array<string>,s:string")
	long := types.Value{Elems: make([]types.Value, 3*piece)}
	for i := range long.Elems {
		long.Elems[i] = types.Value{Str: fmt.Sprint(i % 1000), Null: i%7 == 0}
	}
	text := types.Value{Str: strings.Repeat("é0123456", 100_000)}
	b := &vector.Batch{N: 2, Cols: []*vector.Vector{vector.Of(table.Types()[0], long, long), vector.Of(types.String, text, types.Value{})}}
	content := write(t, table, b)
	table.WantRows(t, newFile(content), formattest.Spell(b))
	checkFilters(t, table, content, b)
}

func TestTheLastSecondOf1969(t *testing.T) {
	table := newTable("t:timestamp", "orc.row.index.stride", "2")
	b := batchOf(t, table, []string{"1969-12-31 22:59:59.5"}, []string{"1969-12-31 23:59:58.5"}, []string{"1969-12-31 23:59:59.999"},
		[]string{"1969-12-31 22:59:59.001"}, []string{"1969-12-31 21:59:59.5"}, []string{"1969-12-31 23:59:59.000999"})
	table.WantRows(t, newFile(write(t, table, b)), formattest.Spell(b), 1)

	table = newTable("t:timestamp with local time zone")
	if _, _, err := table.Write(batchOf(t, table, []string{"1969-12-31 23:59:59.5"})); !errors.Is(err, errLastSecond) || !strings.Contains(err.Error(), "column t: ") {
		t.Errorf("got %v", err)
	}
}

func TestSkipping(t *testing.T) {
	table := newTable("rising:int,mixed:bigint,text:string,word:string,note:string",
		"orc.row.index.stride", "100", "orc.stripe.row.count", "1000", "orc.bloom.filter.columns", "mixed, TEXT", "orc.bloom.filter.fpp", "1e-6")
	var rows [][]string
	for i := range 3000 {
		mixed := fmt.Sprint(i * 7919 % 3000)
		rows = append(rows, []string{fmt.Sprint(i), mixed, "a longer text " + mixed, [...]string{"a", "z"}[i%2], "NULL"})
	}
	content := write(t, table, batchOf(t, table, rows...))
	f := func(column int, value types.Value, wantRows, wantSeen int) {
		t.Helper()
		filter := &equal{column: column, typ: table.Types()[column], value: value}
		got, err := filtered(table, content, filter)
		if check(t, err); len(got) != wantRows || filter.seen != wantSeen {
			t.Errorf("column %d: got %d rows of %d seen, want %d of %d", column, len(got), filter.seen, wantRows, wantSeen)
		}
	}
	f(0, types.Value{Int: 1234}, 1, 100)
	f(0, types.Null, 0, 0)
	f(1, types.Value{Int: 1234}, 1, 100)
	f(2, types.Value{Str: "a longer text 1234"}, 1, 100)
	f(3, types.Value{Str: "m"}, 0, 1+3*3) // NULL, and then each dictionary with its NULL
	f(4, types.Value{Str: "m"}, 0, 0)
}

// A countedFile counts its reads.
type countedFile struct {
	formats.File
	reads int
}

func (f *countedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads++
	return f.File.ReadAt(p, offset)
}

func TestCountingReadsOnlyTheTail(t *testing.T) {
	table := newTable("d:double", "orc.compress", "NONE", "orc.stripe.row.count", "10000")
	f := &countedFile{File: newFile(write(t, table, vectortest.New(1, 100).Batch(table.Types(), 100_000)))}
	table.Storage.Columns = nil
	if rows := table.ReadBatch(t, f).N; rows != 100_000 || f.reads != 1 {
		t.Errorf("got %d rows in %d reads", rows, f.reads)
	}
}

func TestColumnsMatchByPositionOrName(t *testing.T) {
	f := func(stored, declared, want string) {
		t.Helper()
		from := newTable(stored)
		content := write(t, from, batchOf(t, from, []string{"1", "2", "3"}))
		newTable(declared).WantRows(t, newFile(content), []string{want})
	}
	f("_col0:int,_col1:int,_col2:int", "a:int,b:int", "1|2")
	f("_col0:int,_col1:int,_col2:int", "_col1:int,_col0:int", "1|2")
	f("a:int,b:int,c:int", "a:int,renamed:int,c:int,added:int", "1|2|3|NULL")
	f("a:int,b:int,c:int", "b:int,c:int,d:int", "1|2|3")
	f("a:int,b:int,c:int", "b:int,a:int,other:int", "2|1|NULL")
	f("a:int,b:int,c:int", "a:int,c:int", "1|3")
	f("a:int,b:int,c:int", "first:int,a:int,b:int,c:int", "NULL|1|2|3")

	content := formattest.Load(t, fixtures+"alltypes/orc_zlib/000000_0")
	declared := strings.Replace(formattest.AllTypes, "struct<a:int,b:string>", "struct<b:string,added:int,a:string>", 1)
	rows, err := newTable(declared).Read(newFile(content), 0)
	if check(t, err); !strings.Contains(rows[0], "|[seven,NULL,7]|") {
		t.Errorf("got %s", rows[0])
	}
}

// What Hive 4.1 reads from a column whose type has changed.
func TestConversions(t *testing.T) {
	f := func(from, values string, toAndWant ...string) {
		t.Helper()
		stored := newTable("c:" + from)
		content := write(t, stored, batchOf(t, stored, slices.Collect(slices.Chunk(strings.Split(values, "|"), 1))...))
		for pair := range slices.Chunk(toAndWant, 2) {
			table := newTable("c:" + pair[0])
			got, err := table.Read(newFile(content), 0)
			if err != nil {
				got = []string{err.Error()[strings.LastIndex(err.Error(), ", ")+2:]}
			} else {
				checkFilters(t, table, content, table.ReadBatch(t, newFile(content)))
			}
			if strings.Join(got, "|") != pair[1] {
				t.Errorf("%s as %s: got %q, want %s", from, pair[0], got, pair[1])
			}
		}
	}
	f("bigint", "300|5000000000|1", "tinyint", "NULL|NULL|1", "int", "300|NULL|1", "float", "300.0|5.0E9|1.0", "char(4)", "300 |5000|1   ",
		"decimal(12,1)", "300.0|5000000000.0|1.0", "boolean", "true|true|true", "date", "which cannot be read as date",
		"timestamp", "1970-01-01 00:05:00|2128-06-11 08:53:20|1970-01-01 00:00:01", "array<int>", "which cannot be read as array<int>")
	f("double", "1.7|-1e20|1e10", "int", "1|NULL|NULL", "float", "1.7|-1.0E20|1.0E10", "string", "1.7|-1.0E20|1.0E10",
		"decimal(12,1)", "1.7|NULL|10000000000.0", "boolean", "true|NULL|true", "timestamp", "1970-01-01 00:00:01.7|NULL|2286-11-20 17:46:40")
	f("float", "0.1|74.72", "int", "0|74", "string", "0.10000000149011612|74.72000122070312", "boolean", "false|true",
		"decimal(12,1)", "0.1|74.7", "timestamp", "1970-01-01 00:00:00.1|1970-01-01 00:01:14.72")
	f("string", "12.7|true|2020-01-02", "int", "NULL|NULL|NULL", "double", "12.7|NULL|NULL", "char(4)", "12.7|true|2020",
		"decimal(12,1)", "12.7|NULL|NULL", "boolean", "NULL|NULL|NULL", "timestamp", "NULL|NULL|NULL", "date", "NULL|NULL|2020-01-02")
	f("timestamp", "2020-01-02 03:04:05.678|1500-01-01 00:00:00", "int", "1577934245|NULL", "double", "1.577934245678E9|-1.48317696E10",
		"decimal(12,1)", "1577934245.7|-14831769600.0", "string", "2020-01-02 03:04:05.678|1500-01-01 00:00:00", "date", "2020-01-02|1500-01-01")
	f("date", "2020-01-02|1500-01-02", "string", "2020-01-02|1500-01-02", "timestamp", "2020-01-02 00:00:00|1500-01-02 00:00:00")
	f("decimal(9,2)", "2.5|-300.1|0", "tinyint", "2|NULL|0", "double", "2.5|-300.1|0.0", "string", "2.5|-300.1|0", "boolean", "true|true|false",
		"decimal(12,1)", "2.5|-300.1|0.0", "timestamp", "1970-01-01 00:00:02.5|1969-12-31 23:54:59.9|1970-01-01 00:00:00")
	// These follow from the rounding of decimals, and pass from 64 bits to 128 within a batch.
	f("decimal(20,2)", "1.25|-99999999999999.99|NULL|999999999999999999.99|7", "decimal(2,1)", "1.3|NULL|NULL|NULL|7.0",
		"decimal(26,8)", "1.25000000|-99999999999999.99000000|NULL|999999999999999999.99000000|7.00000000")
	f("boolean", "true|false", "int", "1|0", "double", "1.0|0.0", "string", "TRUE|FALSE", "decimal(12,1)", "1.0|0.0")
	f("binary", "ab||1", "string", "61 62||31", "char(4)", "61 6|    |31  ")
	f("char(5)", "ab|12|", "int", "NULL|12|NULL", "string", "ab|12|", "boolean", "NULL|true|NULL", "binary", "ab   |12   |     ")
}

func TestRefusals(t *testing.T) {
	wantError := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	read := func(content []byte) error {
		_, err := newTable("id:int").Read(newFile(content), 0)
		return err
	}
	wantError(read([]byte("1\x01one\n2\x01two\n")), "not an ORC file")
	wantError(read(formattest.Load(t, fixtures+"acid/deltas/delta_0000001_0000001_0000/bucket_00000")), "transactional")
	for name, value := range map[string]string{"orc.compress": "LZO", "orc.compress.size": "0", "orc.stripe.size": "big", "orc.bloom.filter.fpp": "1"} {
		_, _, err := newTable("a:int", "orc.bloom.filter.columns", "a", name, value).Write()
		wantError(err, name+" is")
	}
	_, _, err := newTable("a:array<interval_day_time>").Write()
	wantError(err, "column a: ORC cannot store interval")
}

// ORC has no checksums, so a changed byte may change values, but never the number of rows.
func TestDamage(t *testing.T) {
	for _, name := range []string{"orc_none", "orc_v11", "orc_snappy"} {
		content := formattest.Load(t, fixtures+"alltypes/"+name+"/000000_0")
		newTable(formattest.AllTypes).CheckDamage(t, name, content, func(rows []string, truncated bool) bool {
			return !truncated && len(rows) == 8 || truncated && len(rows) == 0
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"orc_none", "orc_v11", "orc_snappy", "orc_shanghai"} {
		f.Add(formattest.Load(f, fixtures+"alltypes/"+name+"/000000_0"))
	}
	own := newTable(everyType, "orc.compress", "NONE", "orc.row.index.stride", "3", "orc.bloom.filter.columns", "*")
	f.Add(write(f, own, randomBatch(vectortest.New(1, 5), own.Types(), 8)))
	errEnough := errors.New("enough rows")
	f.Fuzz(func(t *testing.T, content []byte) {
		table, _, err := tableOf(content)
		if err != nil || len(table.Storage.Columns) == 0 || slices.ContainsFunc(table.Types(), func(t *types.Type) bool { return t.Check() != nil }) {
			return
		}
		for _, filters := range [][]formats.Filter{nil, {&equal{typ: table.Types()[0], value: types.Value{Int: 2}}}} {
			options := table.ReadOptions()
			options.Filters = filters
			r, err := Format{}.NewReader(options)
			check(t, err)
			err = r.Read(newFile(content), 0, int64(len(content)), func(b *vector.Batch) error {
				if b.Clone(); b.N == options.BatchRows {
					return errEnough
				}
				return nil
			})
			if err != nil && !errors.Is(err, errEnough) && !strings.Contains(err.Error(), "sample.orc") {
				t.Fatalf("the error does not name the file: %v", err)
			}
		}
	})
}
