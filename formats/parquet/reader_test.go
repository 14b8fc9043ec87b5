package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	peer "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// peerFile returns the file that parquet-go writes of the rows. Its pages have checksums and an index.
func peerFile[T any](t testing.TB, rows []T, options ...peer.WriterOption) []byte {
	t.Helper()
	var out bytes.Buffer
	w := peer.NewGenericWriter[T](&out, options...)
	if _, err := w.Write(rows); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// edited returns a file with changes to its footer.
func edited(t testing.TB, data []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	start := len(data) - trailerSize - int(binary.LittleEndian.Uint32(data[len(data)-trailerSize:]))
	metadata, _, err := new(format.FooterDecoder).Decode(data[start:])
	if err != nil {
		t.Fatal(err)
	}
	edit(metadata)
	encoded, err := thrift.Marshal(&thrift.CompactProtocol{}, metadata)
	if err != nil {
		t.Fatal(err)
	}
	return append(binary.LittleEndian.AppendUint32(append(data[:start:start], encoded...), uint32(len(encoded))), magic...)
}

func wantPrinted(t *testing.T, data []byte, options *formats.ReadOptions, want string) {
	t.Helper()
	if got := printed(t, data, options); got != want {
		t.Errorf("%v: got %s, want %s", options.Storage.Columns, got, want)
	}
}

type encodedRow struct {
	ID       int32   `parquet:"id,delta"`
	Delta    *int64  `parquet:"delta,optional"`
	Prefixed string  `parquet:"prefixed,delta"`
	Lengths  *string `parquet:"lengths,optional"`
	Coded    string  `parquet:"coded,dict"`
	Split    float64 `parquet:"split,split"`
	List     []int64 `parquet:"list,list"`
}

var encodedColumns = []string{"id int", "delta bigint", "prefixed string", "lengths string", "coded string", "split double", "list array<bigint>"}

func encodedRows(r *rand.Rand, n int) (theirs []encodedRow, ours [][]types.Value) {
	for i := range n {
		row := encodedRow{ID: int32(i), Prefixed: fmt.Sprint("key", i/3), Coded: fmt.Sprint("c", i%5), Split: r.Float64()}
		values := []types.Value{{Int: int64(i)}, types.Null, {Str: row.Prefixed}, types.Null, {Str: row.Coded}, {Float: row.Split}, {}}
		if r.IntN(5) > 0 {
			row.Delta, row.Lengths = new(int64(r.Uint64())>>r.IntN(64)), new(strings.Repeat("x", r.IntN(9)))
			values[1], values[3] = types.Value{Int: *row.Delta}, types.Value{Str: *row.Lengths}
		}
		for range r.IntN(4) {
			row.List = append(row.List, r.Int64N(100))
			values[6].Elems = append(values[6].Elems, types.Value{Int: row.List[len(row.List)-1]})
		}
		theirs, ours = append(theirs, row), append(ours, values)
	}
	return theirs, ours
}

func TestSkippingWithinPagesOfEveryEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	theirs, ours := encodedRows(r, 6000)
	storage := table(t, encodedColumns...)
	for version, compression := range map[int]peer.WriterOption{1: peer.Compression(&peer.Brotli), 2: peer.Compression(&peer.Snappy)} {
		data := peerFile(t, theirs, compression, peer.DataPageVersion(version), peer.PageBufferSize(3000), peer.MaxRowsPerRowGroup(4000))
		wantRows(t, mustScan(t, data, allColumns(storage, 2048)), ours)
		checkRandomFilters(t, r, data, storage, ours, 40)
	}
}

// spoiled returns a file in which the last byte of some pages is changed, so that loading one fails its checksum.
func spoiled(t *testing.T, data []byte, spoil func(column int, from, to int64) bool) []byte {
	t.Helper()
	file, err := peer.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	data, first, count := bytes.Clone(data), int64(0), 0
	for _, group := range file.RowGroups() {
		for column, chunk := range group.ColumnChunks() {
			index, _ := chunk.OffsetIndex()
			for p := range index.NumPages() {
				end := group.NumRows()
				if p+1 < index.NumPages() {
					end = index.FirstRowIndex(p + 1)
				}
				if spoil(column, first+index.FirstRowIndex(p), first+end) {
					data[index.Offset(p)+index.CompressedPageSize(p)-1] ^= 0xff
					count++
				}
			}
		}
		first += group.NumRows()
	}
	if count == 0 {
		t.Fatal("no page was spoiled")
	}
	return data
}

func TestPagesThatAreNeverLoaded(t *testing.T) {
	type row struct {
		ID    int64  `parquet:"id,plain"`
		Even  int32  `parquet:"even,plain"`
		Coded string `parquet:"coded,dict"`
	}
	var rows []row
	for i := range 9000 {
		rows = append(rows, row{ID: int64(i), Even: int32(i * 7919 % 9000 * 2), Coded: fmt.Sprint("c", i%5*2)})
	}
	data := peerFile(t, rows, peer.PageBufferSize(2000), peer.MaxRowsPerRowGroup(3000), peer.BloomFilters(peer.SplitBlockFilter(40, "even")))
	storage := table(t, "id bigint", "even int", "coded string")
	f := func(why string, spoil func(column int, from, to int64) bool, filter *rowFilter, want string) {
		t.Run(why, func(t *testing.T) {
			data := spoiled(t, data, spoil)
			wantPrinted(t, data, allColumns(storage, 1024, filter), want)
			if _, err := scan(newFile(data), allColumns(storage, 1024), math.MaxInt32); err == nil || !strings.Contains(err.Error(), "checksum") {
				t.Errorf("a scan of all rows gave %v", err)
			}
		})
	}
	every := func(int, int64, int64) bool { return true }
	elsewhere := func(_ int, from, to int64) bool { return to <= 4500 || from > 4500 }
	f("statistics", every, same(0, types.BigInt, types.Value{Int: 9000}), "")
	f("page index", elsewhere, same(0, types.BigInt, types.Value{Int: 4500}), "4500|9000|c0")
	f("Bloom filter", every, same(1, types.Int, types.Value{Int: 9001}), "")
	f("dictionary", every, where(2, func(v types.Value) bool { return v.Str == "c3" }), "")
	f("no row passes", func(column int, from, to int64) bool { return column > 0 && elsewhere(column, from, to) },
		where(0, func(v types.Value) bool { return v.Int == 4500 }), "4500|9000|c0")

	found := same(1, types.Int, types.Value{Int: 9000})
	wantPrinted(t, data, allColumns(storage, 1024, found), "4500|9000|c0")
	wide := table(t, "even decimal(30,0)")
	wantPrinted(t, data, allColumns(wide, 1024, same(0, wide.Columns[0].Type, types.Value{Wide: types.Widen(9000)})), "9000")
	coded := where(2, func(v types.Value) bool { return v.Str == "c2" })
	if n := len(mustScan(t, data, allColumns(storage, 1024, coded))); n != 1800 || coded.seen != 3*5+1 {
		t.Errorf("%d rows passed, and the filter saw %d values instead of each dictionary and NULL", n, coded.seen)
	}
}

func TestFilterFailsOnlyOnRowsThatReachIt(t *testing.T) {
	storage := table(t, "id int", "s string")
	var rows [][]types.Value
	for i := range 100 {
		rows = append(rows, []types.Value{{Int: int64(i)}, {Str: []string{"good", "bad"}[i/99]}})
	}
	data, errBad := write(t, storage, rows, 100), errors.New("bad")
	picky := &rowFilter{column: 1, passes: func(v types.Value) (bool, error) { return true, map[string]error{"bad": errBad}[v.Str] }}
	wantPrinted(t, data, allColumns(storage, 100, where(0, func(v types.Value) bool { return v.Int < 2 }), picky), "0|good 1|good")
	if _, err := scan(newFile(data), allColumns(storage, 100, picky), math.MaxInt32); !errors.Is(err, errBad) {
		t.Errorf("got %v", err)
	}
}

func TestBadStatisticsAreIgnored(t *testing.T) {
	f := func(column string, values []types.Value, edit func(*format.FileMetaData, *format.Statistics)) {
		t.Helper()
		storage := table(t, column)
		var rows [][]types.Value
		for _, v := range values {
			rows = append(rows, []types.Value{v})
		}
		data := edited(t, write(t, storage, rows, 10), func(m *format.FileMetaData) { edit(m, &m.RowGroups[0].Columns[0].MetaData.Statistics) })
		wantRows(t, mustScan(t, data, allColumns(storage, 10, same(0, storage.Columns[0].Type, values[0]))), rows[:1])
	}
	signedOrder := []types.Value{{Str: "z"}, {Str: "a"}, {Str: "b"}}
	f("s string", signedOrder, func(_ *format.FileMetaData, s *format.Statistics) {
		*s = format.Statistics{Min: []byte("a"), Max: []byte("b")}
	})
	f("s string", signedOrder, func(m *format.FileMetaData, s *format.Statistics) { m.ColumnOrders, s.MaxValue = nil, []byte("b") })
	f("c char(3)", []types.Value{{Str: "a"}}, func(_ *format.FileMetaData, s *format.Statistics) {
		s.MinValue, s.MaxValue = []byte("a\x01"), []byte("a\x02")
	})
	f("d decimal(2,0)", []types.Value{{Int: 5}}, func(m *format.FileMetaData, s *format.Statistics) {
		m.CreatedBy, s.MinValue, s.MaxValue = "parquet-cpp version 1.5.1", []byte{1}, []byte{2}
	})
	f("d double", []types.Value{{Float: 1}}, func(_ *format.FileMetaData, s *format.Statistics) {
		s.MinValue = binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.NaN()))
		s.MaxValue = s.MinValue
	})
	f("i int", []types.Value{{Int: 5}}, func(_ *format.FileMetaData, s *format.Statistics) { s.MinValue = []byte{9, 0, 0, 0} })
	f("i int", []types.Value{{Int: 5}}, func(_ *format.FileMetaData, s *format.Statistics) { s.MaxValue = []byte{1} })
	f("i int", []types.Value{types.Null, {Int: 5}}, func(_ *format.FileMetaData, s *format.Statistics) { *s = format.Statistics{} })
}

func TestConversions(t *testing.T) {
	f := func(from, values, to, want string) {
		t.Helper()
		stored, declared := table(t, "x "+from), table(t, "x "+to)
		var rows [][]types.Value
		for text := range strings.SplitSeq(values, ",") {
			value, _ := types.ParseValue(stored.Columns[0].Type, text)
			rows = append(rows, []types.Value{value})
		}
		data := write(t, stored, rows, 10)
		wantPrinted(t, data, allColumns(declared, 10), want)
		// The statistics are converted too.
		for _, row := range mustScan(t, data, allColumns(declared, 10)) {
			if len(mustScan(t, data, allColumns(declared, 10, same(0, declared.Columns[0].Type, row[0])))) == 0 {
				t.Errorf("%s as %s: statistics lose %+v", from, to, row[0])
			}
		}
	}
	f("int", "7,10,-300", "string", "7 10 -300")
	f("int", "7,-300", "tinyint", "7 NULL")
	f("int", "7,16777217", "double", "7.0 1.6777217E7")
	f("int", "7,1000", "decimal(5,2)", "7.00 NULL")
	f("bigint", "7,-9223372036854775808", "decimal(38,0)", "7 -9223372036854775808")
	f("decimal(9,4)", "12.3400,0.005,1000", "decimal(5,2)", "12.34 0.01 NULL")
	f("decimal(9,2)", "-12.34", "decimal(30,2)", "-12.34")
	f("decimal(30,2)", "12.00,12.5", "int", "12 NULL")
	f("double", "2,2.5,1e30", "bigint", "2 NULL NULL")
	f("double", "0.1,1e300", "float", "0.1 NULL")
	f("float", "0.5", "double", "0.5")
	f("string", "abcdef,a  ,é中文字", "varchar(3)", "abc a   é中文")
	f("string", "12,x,3", "int", "12 NULL 3")
	f("date", "2020-02-29", "timestamp", "2020-02-29 00:00:00")
	f("timestamp", "2020-02-29 12:00:00", "date", "2020-02-29")
	f("boolean", "true,false", "string", "true false")
}

func TestUnsignedNumbersWiden(t *testing.T) {
	type row struct {
		A uint32 `parquet:"a"`
		B uint64 `parquet:"b"`
	}
	data := peerFile(t, []row{{1, 2}, {math.MaxUint32, math.MaxUint64}})
	wantPrinted(t, data, allColumns(table(t, "a bigint", "b decimal(20,0)"), 10), "1|2 4294967295|18446744073709551615")
	wantPrinted(t, data, allColumns(table(t, "a int", "b bigint"), 10), "1|2 NULL|NULL")
}

func TestColumnsByNameOrPosition(t *testing.T) {
	data := write(t, table(t, "userId int", "st struct<Left:int,Right:string>"),
		[][]types.Value{{{Int: 1}, {Elems: []types.Value{{Int: 2}, {Str: "r"}}}}, {{Int: 3}, types.Null}}, 10)
	wantPrinted(t, data, allColumns(table(t, "st struct<right:string,new:array<int>,left:bigint>", "absent date", "userid int"), 10),
		"[r,NULL,2]|NULL|1 NULL|NULL|3")
	wantPrinted(t, data, allColumns(table(t, "st struct<new:int>"), 10), "[NULL] NULL")
	renamed := table(t, "a int", "b struct<x:int,y:string>", "c int")
	wantPrinted(t, data, allColumns(renamed, 10), "NULL|NULL|NULL NULL|NULL|NULL")
	renamed.Properties["parquet.column.index.access"] = "true"
	wantPrinted(t, data, allColumns(renamed, 10), "1|[2,r]|NULL 3|NULL|NULL")

	// The columns of a path are those of all its files, in no one file's order.
	merged := table(t, "other int", "userid int")
	merged.Properties["parquet.column.index.access"], merged.Properties[formats.InferredProperty] = "true", formats.FromAllFiles
	wantPrinted(t, data, allColumns(merged, 10), "NULL|1 NULL|3")
}

func TestLegacyListShapes(t *testing.T) {
	data := write(t, table(t, "a array<int>"), [][]types.Value{{{Elems: []types.Value{{Int: 1}, types.Null}}}, {{}}, {types.Null}}, 10)
	for _, name := range []string{"bag", "list", "array", "a_tuple"} {
		data := edited(t, data, func(m *format.FileMetaData) { m.Schema[2].Name = name })
		wantPrinted(t, data, allColumns(table(t, "a array<int>"), 10), "[1,NULL] [] NULL")
		wantPrinted(t, data, allColumns(table(t, "a array<struct<array_element:int>>"), 10), "[[1],[NULL]] [] NULL")
	}
}

func TestBitPackedLevels(t *testing.T) {
	// The example of Parquet's specification: 0 to 7 in three bits each.
	var h hybrid
	h.resetPacked(reorderLevels([]byte{0b00000101, 0b00111001, 0b01110111}, 8, 3), 3)
	got := make([]uint32, 8)
	if _, err := h.read(got); err != nil || fmt.Sprint(got) != "[0 1 2 3 4 5 6 7]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRefusedTypes(t *testing.T) {
	data := write(t, table(t, "x bigint", "d decimal(38,0)", "a array<int>"), [][]types.Value{{{}, {}, {}}}, 10)
	f := func(column string, edit func(m *format.FileMetaData), want string) {
		t.Helper()
		_, err := scan(newFile(edited(t, data, edit)), allColumns(table(t, column), 10), math.MaxInt32)
		if err == nil || !strings.HasPrefix(err.Error(), "file:/t/sample.parquet: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", column, err, want)
		}
	}
	asIs := func(*format.FileMetaData) {}
	f("x timestamp", asIs, "column x is INT64 in the file, which cannot be read as timestamp")
	f("x array<int>", asIs, "cannot be read as array<int>")
	f("a int", asIs, "column a is group (LIST)")
	f("a struct<b:int>", asIs, "cannot be read as struct<b:int>")
	f("x string", func(m *format.FileMetaData) { m.Schema[1].ConvertedType.Set(deprecated.TimeMicros) }, "INT64 (TIME)")
	f("d decimal(38,0)", func(m *format.FileMetaData) { m.Schema[2].LogicalType.Value = &format.DecimalType{Precision: 39} }, "DECIMAL(39,0)")
	f("x bigint", func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = format.LZO }, "LZO page: this codec is not supported")
}

func TestZonesAndCalendars(t *testing.T) {
	storage := table(t, "ts timestamp", "d date")
	row := func(timestamp, date string) []types.Value {
		ts, _ := types.ParseValue(types.Timestamp, timestamp)
		d, _ := types.ParseValue(types.Date, date)
		return []types.Value{ts, d}
	}
	// What is stored for the Julian 0001-01-01, which is the Gregorian 0000-12-30.
	rows := [][]types.Value{row("2020-06-01 01:00:00", "2020-06-01"), row("0001-01-01 01:00:00", "0001-01-01")}
	rows[1][1].Int -= 2
	data := write(t, storage, rows, 10)
	shanghai, _ := time.LoadLocation("Asia/Shanghai")
	f := func(createdBy string, session *time.Location, want string, marks ...string) {
		t.Helper()
		options := allColumns(storage, 10)
		options.Zone = session
		data := edited(t, data, func(m *format.FileMetaData) {
			m.CreatedBy, m.KeyValueMetadata = createdBy, nil
			for _, mark := range marks {
				key, value, _ := strings.Cut(mark, "=")
				m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: key, Value: value})
			}
		})
		wantPrinted(t, data, options, "2020-06-01 "+want)
		oldest := mustScan(t, data, options)[1]
		options.Filters = []formats.Filter{same(1, types.Date, oldest[1])}
		wantRows(t, mustScan(t, data, options), [][]types.Value{oldest})
	}
	const hive = "parquet-mr version 1.15.1"
	f(hive, time.UTC, "09:00:00|2020-06-01 0001-01-01 09:05:43|0001-01-01", "writer.time.zone=Asia/Shanghai")
	f(hive, shanghai, "09:00:00|2020-06-01 0001-01-01 09:00:00|0001-01-01")
	f(hive, shanghai, "01:00:00|2020-06-01 0001-01-01 01:00:00|0000-12-30", "writer.time.zone=UTC", "writer.date.proleptic=true")
	f("impala version 3", shanghai, "01:00:00|2020-06-01 0000-12-30 01:00:00|0000-12-30")
	f(hive, time.UTC, "01:00:00|2020-06-01 0000-12-30 01:00:00|0000-12-30", "org.apache.spark.version=3.5.5")
	f(hive, time.UTC, "01:00:00|2020-06-01 0001-01-01 01:00:00|0001-01-01",
		"org.apache.spark.version=3.5.5", "org.apache.spark.legacyDateTime=", "org.apache.spark.legacyINT96=")

	type instants struct {
		Instant int64 `parquet:"instant,timestamp(millisecond:utc)"`
		Local   int64 `parquet:"local,timestamp(microsecond:local)"`
	}
	options := allColumns(table(t, "instant timestamp", "local timestamp"), 10)
	options.Zone = shanghai
	wantPrinted(t, peerFile(t, []instants{{-1, -1}}), options, "1970-01-01 07:59:59.999|1969-12-31 23:59:59.999999")
}

func TestShapesOfVectors(t *testing.T) {
	storage := table(t, "s string", "coded decimal(30,2)", "plain decimal(30,2)")
	var rows [][]types.Value
	for i := range 100 {
		rows = append(rows, []types.Value{{Str: "text"}, {Wide: types.Widen(-5)}, {Wide: types.Widen(int64(i))}})
	}
	r, _ := Format{}.NewReader(allColumns(storage, 60))
	file := newFile(write(t, storage, rows, 100))
	var ids []uint64
	err := r.Read(file, 0, file.Size(), func(b *vector.Batch) error {
		if b.Cols[0].Enc != vector.Dictionary || b.Cols[1].Enc != vector.Narrow || b.Cols[2].Enc != vector.Narrow {
			t.Errorf("got the encodings %d, %d and %d", b.Cols[0].Enc, b.Cols[1].Enc, b.Cols[2].Enc)
		}
		ids = append(ids, b.Cols[0].BaseID)
		return nil
	})
	if err != nil || len(ids) != 2 || ids[0] == 0 || ids[0] != ids[1] || file.reads != 1 {
		t.Errorf("got the error %v and the BaseIDs %v, in %d reads", err, ids, file.reads)
	}
}

func TestRunningScanAllocatesNothing(t *testing.T) {
	storage := table(t, everyType...)
	storage.Properties["parquet.compression"] = "snappy"
	data := write(t, storage, randomRows(rand.New(rand.NewPCG(1, 1)), storage, 300, 100, 0.1), 100)
	r, _ := Format{}.NewReader(allColumns(storage, 100))
	files := []formats.File{newFile(data), newFile(data)}
	allocations := testing.AllocsPerRun(5, func() {
		for _, file := range files {
			if err := r.Read(file, 0, file.Size(), func(*vector.Batch) error { return nil }); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// fixtureColumns are those of the files that Hive and Spark wrote in conformance/fixtures/alltypes.
var fixtureColumns = []string{
	"id int", "ti tinyint", "f float", "d9 decimal(9,2)", "d38 decimal(38,10)", "b boolean", "s string", "c char(5)", "dt date",
	"ts timestamp", "arr array<int>", "m map<string,int>", "st struct<a:int,b:string>", "deep array<struct<k:string,v:map<string,array<int>>>>",
}

func fixtures(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("../../conformance/fixtures/alltypes/parquet_*/[0p]*")
	for _, path := range paths {
		files = append(files, load(t, path))
	}
	if len(files) == 0 {
		t.Fatal("the fixtures are missing")
	}
	return files
}
