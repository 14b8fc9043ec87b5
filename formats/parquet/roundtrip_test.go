package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	peer "github.com/parquet-go/parquet-go"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

var everyType = []string{
	"id int", "b boolean", "ti tinyint", "si smallint", "bi bigint", "f float", "d double", "d2 decimal(2,1)",
	"d9 decimal(9,2)", "d18 decimal(18,4)", "d19 decimal(19,0)", "d38 decimal(38,10)", "s string", "vc varchar(100)",
	"bin binary", "dt date", "ts timestamp", "arr array<int>", "m map<string,decimal(30,2)>", "st struct<a:boolean,b:string>",
	"deep array<struct<k:string,v:map<int,array<double>>>>",
}

// randomValue returns one of about variety values of a type, or NULL with the given chance.
func randomValue(r *rand.Rand, t *types.Type, variety int, nulls float64) types.Value {
	if r.Float64() < nulls {
		return types.Null
	}
	var v types.Value
	x := int64(uint64(r.IntN(variety)) * 0x9e3779b97f4a7c15)
	switch t.Kind {
	case types.KindBoolean:
		v.Int = x >> 40 & 1
	case types.KindFloat, types.KindDouble:
		v.Float = float64(float32(x>>40) / 8)
	case types.KindDecimal:
		_, rest := types.Product(x, 1+x>>3&-(x&1)).QuoRem(types.WidePow10(t.Precision))
		v = types.DecimalValue(t, rest)
	case types.KindString, types.KindVarchar, types.KindBinary:
		v.Str = strings.Repeat(fmt.Sprint("é", uint64(x)>>(x&63)), int(x>>8&3))
	case types.KindDate:
		v.Int = types.MinDate + types.FloorMod(x, types.MaxDate-types.MinDate)
	case types.KindTimestamp:
		v.Wide = types.Time(types.FloorMod(x, 250e9)-12e9, types.FloorMod(x, 1e9))
	case types.KindStruct:
		for _, field := range t.Elems {
			v.Elems = append(v.Elems, randomValue(r, field, variety, nulls))
		}
	case types.KindArray, types.KindMap:
		for range r.IntN(4) {
			if t.Kind == types.KindMap {
				v.Elems = append(v.Elems, randomValue(r, t.Elems[0], variety, 0))
			}
			v.Elems = append(v.Elems, randomValue(r, t.Elems[len(t.Elems)-1], variety, nulls))
		}
	default:
		v.Int = types.Wrap(t.Kind, x)
	}
	return v
}

// randomRows returns rows whose first column counts them.
func randomRows(r *rand.Rand, storage *formats.Storage, n, variety int, nulls float64) [][]types.Value {
	rows := make([][]types.Value, n)
	for i := range rows {
		rows[i] = []types.Value{{Int: int64(i)}}
		for _, column := range storage.Columns[1:] {
			rows[i] = append(rows[i], randomValue(r, column.Type, variety, nulls))
		}
	}
	return rows
}

// randomFilter keeps about a given share of the values of a column, or else stretches of the row numbers.
func randomFilter(r *rand.Rand, storage *formats.Storage) *rowFilter {
	column, share, salt := r.IntN(len(storage.Columns)), []uint64{0, 2, 50, 98, 100}[r.IntN(5)], r.Uint64()
	if stretch := int64(1) << r.IntN(16); r.IntN(3) == 0 {
		return where(0, func(v types.Value) bool { return v.Int/stretch%3 == 1 })
	}
	return where(column, func(v types.Value) bool {
		key := salt + uint64(v.Int) + v.Wide.Lo + math.Float64bits(v.Float)>>30 + uint64(len(v.Str)+len(v.Elems))
		return key*0x9e3779b97f4a7c15>>32%100 < share
	})
}

func checkRandomFilters(t *testing.T, r *rand.Rand, data []byte, storage *formats.Storage, rows [][]types.Value, rounds int) {
	t.Helper()
	for range rounds {
		want := slices.Clone(rows)
		var filters []formats.Filter
		for range 1 + r.IntN(3) {
			f := randomFilter(r, storage)
			filters = append(filters, f)
			want = slices.DeleteFunc(want, func(row []types.Value) bool {
				ok, _ := f.passes(row[f.column])
				return !ok
			})
		}
		got, err := scan(newFile(data), allColumns(storage, []int{7, 100, 2048}[r.IntN(3)], filters...), 1+r.Int64N(int64(len(data))))
		if err != nil {
			t.Fatal(err)
		}
		wantRows(t, got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	storage := table(t, everyType...)
	for i, compression := range []string{"", "snappy", "GZIP", "zstd", "lz4_raw", "snappy", "", ""} {
		storage.Properties["parquet.compression"] = compression
		n, variety, nulls := []int{1500, 1500, 300, 300, 300, 1, 0, 200}[i], []int{5, 1 << 40, 100}[i%3], []float64{0, 0.1, 0.6, 1}[i%4]
		rows := randomRows(r, storage, n, variety, nulls)
		data := write(t, storage, rows, 1+r.IntN(700))
		wantRows(t, mustScan(t, data, allColumns(storage, 2048)), rows)
		checkRandomFilters(t, r, data, storage, rows, 15)
	}
}

func TestRoundTripAcrossPagesAndRowGroups(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	storage := table(t, "id int", "s string", "arr array<bigint>")
	storage.Properties["parquet.compression"] = "snappy"
	// The dictionaries are given up in the middle of the first row group.
	rows := randomRows(r, storage, groupRows+9000, 60_000, 0.05)
	data := write(t, storage, rows, 2000)
	wantRows(t, mustScan(t, data, allColumns(storage, 2048)), rows)
	checkRandomFilters(t, r, data, storage, rows, 4)

	options := allColumns(storage, 2048)
	options.Columns, options.Outputs = []int{formats.OffsetColumn}, 1
	offsets, err := scan(newFile(data), options, 1000)
	file, peerErr := peer.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil || peerErr != nil || len(file.RowGroups()) != 2 {
		t.Fatal(err, peerErr)
	}
	var want [][]types.Value
	for _, group := range file.Metadata().RowGroups {
		want = append(want, slices.Repeat([][]types.Value{{{Int: group.FileOffset}}}, int(group.NumRows))...)
	}
	wantRows(t, offsets, want)
}

func TestOutgrownDictionaryKeepsItsLongRepeatedValue(t *testing.T) {
	storage, long := table(t, "id int", "s string"), strings.Repeat("x", 20_000)
	var rows [][]types.Value
	for i := range 700 {
		rows = append(rows, []types.Value{{Int: int64(i)}, {Str: fmt.Sprint(long, max(i, 600))}})
	}
	data := write(t, storage, rows, 10)
	if len(data) > 110*len(long) {
		t.Errorf("101 distinct values take %d bytes", len(data))
	}
	wantRows(t, mustScan(t, data, allColumns(storage, 2048)), rows)
	wantRows(t, mustScan(t, data, allColumns(storage, 2048, same(1, types.String, rows[699][1]))), rows[699:])
}

func TestWriterTakesEveryEncodingOfVector(t *testing.T) {
	storage := table(t, "s string", "d decimal(30,0)", "c int")
	base := vector.Of(types.String, types.Value{Str: "x"}, types.Value{Str: "a longer one"}, types.Value{Str: "z"})
	b := vector.NewBatch([]*types.Type{types.String, storage.Columns[1].Type, types.Int})
	var out bytes.Buffer
	w, _ := Format{}.NewWriter(&out, &formats.WriteOptions{Env: testEnv(2), Storage: storage})
	id := vector.NewBaseID()
	for i, codes := range [][]uint32{{1, 0}, {0, 1}, {2, 1}, {3, 0}} {
		if i == 3 {
			base.AppendNull()
			id = vector.NewBaseID()
		}
		b.N = 2
		b.Cols[0].SetDictionary(base, id, 2)
		copy(b.Cols[0].Codes, codes)
		b.Cols[1].ResizeNarrow(2)
		copy(b.Cols[1].Ints, []int64{-1, int64(i)})
		b.Cols[2].SetConstant(vector.Of(types.Int, types.Value{Null: i == 1, Int: 7}), 0, 2)
		if err := w.Write(b); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	want := "a longer one|-1|7 x|0|7 x|-1|NULL a longer one|1|NULL z|-1|7 a longer one|2|7 NULL|-1|7 x|3|7"
	if got := printed(t, out.Bytes(), allColumns(storage, 2048)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The schema is the one that HiveSchemaConverter gives; the levels follow from Parquet's specification.
func TestPeerReadsWhatIsWritten(t *testing.T) {
	storage := table(t, "d decimal(5,2)", "ts timestamp", "s string", "f double", "a array<int>")
	long := strings.Repeat("é", 20) + "a" + strings.Repeat("é", 20)
	data := write(t, storage, [][]types.Value{
		{{Int: -2}, {Wide: types.Time(86401, 5)}, {Str: long}, {Float: math.NaN()}, {Elems: []types.Value{{Int: 1}, types.Null}}},
		{{Int: 258}, types.Null, {Str: "b"}, {Float: 1}, {}},
		{types.Null, types.Null, types.Null, types.Null, types.Null},
	}, 2)
	file, err := peer.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	wantSchema := "message hive_schema { optional fixed_len_byte_array(3) d (DECIMAL(5,2)); optional int96 ts; optional binary s (STRING); " +
		"optional double f; optional group a (LIST) { repeated group bag { optional int32 array_element (INT(32,true)); } } }"
	if got := strings.Join(strings.Fields(file.Schema().String()), " "); got != wantSchema {
		t.Errorf("got the schema %s", got)
	}
	rows := make([]peer.Row, 4)
	n, _ := file.RowGroups()[0].Rows().ReadRows(rows)
	var got []string
	for _, row := range rows[:n] {
		for _, v := range row {
			if v.Column() != 2 && v.Column() != 3 {
				got = append(got, fmt.Sprintf("%d/%d:%x", v.RepetitionLevel(), v.DefinitionLevel(), v.Bytes()))
			}
		}
	}
	want := "0/1:fffffe 0/1:05ca9a3b000000008d3d2500 0/3:01000000 1/2: 0/1:000102 0/0: 0/1: 0/0: 0/0: 0/0:"
	if strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
	got = nil
	for _, chunk := range file.Metadata().RowGroups[0].Columns {
		stats := chunk.MetaData.Statistics
		got = append(got, fmt.Sprintf("%q..%q/%d", stats.MinValue, stats.MaxValue, stats.NullCount))
	}
	want = `"\xff\xff\xfe".."\x00\x01\x02"/1 ""..""/2 "b".."` + strings.Repeat("é", 20) + `b"/1 ""..""/1 "\x01\x00\x00\x00".."\x01\x00\x00\x00"/3`
	if strings.Join(got, " ") != want {
		t.Errorf("got the statistics %s, want %s", got, want)
	}
}

func TestWriterRefusals(t *testing.T) {
	f := func(column, compression string, value types.Value, want string) {
		t.Helper()
		storage := table(t, column)
		storage.Properties["parquet.compression"] = compression
		w, err := Format{}.NewWriter(io.Discard, &formats.WriteOptions{Env: testEnv(1), Storage: storage})
		if err == nil {
			err = w.Write(&vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(storage.Columns[0].Type, value)}})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", column, err, want)
		}
	}
	f("u array<uniontype<int,string>>", "", types.Null, "column u: Hive's Parquet has no type uniontype<int,string>")
	f("i int", "LZO", types.Null, `parquet.compression is "LZO"`)
	f("m map<int,int>", "", types.Value{Elems: []types.Value{types.Null, {}}}, "column m: Parquet cannot hold a map with a NULL key")
}
