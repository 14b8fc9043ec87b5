package parquet

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// A memFile is a file in memory that counts its reads.
type memFile struct {
	*bytes.Reader
	reads, bytesRead int
}

func newFile(data []byte) *memFile { return &memFile{Reader: bytes.NewReader(data)} }

func (f *memFile) Name() string { return "file:/t/sample.parquet" }

func (f *memFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads, f.bytesRead = f.reads+1, f.bytesRead+len(p)
	return f.Reader.ReadAt(p, offset)
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// table returns the storage of columns that are spelled "name type".
func table(t testing.TB, columns ...string) *formats.Storage {
	t.Helper()
	storage := &formats.Storage{Properties: map[string]string{}}
	for _, column := range columns {
		space := strings.LastIndexByte(strings.TrimSuffix(column, " with local time zone"), ' ')
		columnType, err := types.Parse(column[space+1:])
		if err != nil {
			t.Fatal(err)
		}
		storage.Columns = append(storage.Columns, formats.Column{Name: column[:space], Type: columnType})
	}
	return storage
}

func testEnv(batchRows int) formats.Env {
	return formats.Env{Zone: time.UTC, BatchRows: batchRows, Setting: func(name string) string {
		return map[string]string{"hive.parquet.timestamp.skip.conversion": "true"}[name]
	}}
}

func allColumns(storage *formats.Storage, batchRows int, filters ...formats.Filter) *formats.ReadOptions {
	options := &formats.ReadOptions{Env: testEnv(batchRows), Storage: storage, Outputs: len(storage.Columns), Filters: filters}
	for c := range storage.Columns {
		options.Columns = append(options.Columns, c)
	}
	return options
}

// scan returns the rows of a file, read in pieces of the given size.
func scan(f formats.File, options *formats.ReadOptions, piece int64) ([][]types.Value, error) {
	r, err := Format{}.NewReader(options)
	var rows [][]types.Value
	for start := int64(0); start < f.Size() && err == nil; start += piece {
		err = r.Read(f, start, start+piece, func(b *vector.Batch) error {
			if b.N == 0 || b.N > options.BatchRows {
				panic("a batch is empty or too large")
			}
			for i := range b.N {
				row := make([]types.Value, options.Outputs)
				for c := range row {
					if b.Cols[c].N != b.N {
						panic("a column is not as long as its batch")
					}
					row[c] = b.Cols[c].Value(i)
				}
				rows = append(rows, row)
			}
			return nil
		})
	}
	return rows, err
}

func mustScan(t testing.TB, data []byte, options *formats.ReadOptions) [][]types.Value {
	t.Helper()
	rows, err := scan(newFile(data), options, int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// printed returns the rows of a file as text: values joined by "|", and rows by " ".
func printed(t testing.TB, data []byte, options *formats.ReadOptions) string {
	t.Helper()
	var lines []string
	for _, row := range mustScan(t, data, options) {
		var values []string
		for c, value := range row {
			values = append(values, show(options.Storage.Columns[c].Type, value))
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return strings.Join(lines, " ")
}

func show(t *types.Type, v types.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case !t.IsNested():
		return string(types.AppendValue(nil, t, v))
	}
	var parts []string
	for i, elem := range v.Elems {
		parts = append(parts, show(t.Elems[i%len(t.Elems)], elem))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// write returns a file of the rows, written by hq in batches.
func write(t testing.TB, storage *formats.Storage, rows [][]types.Value, batchRows int) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := Format{}.NewWriter(&out, &formats.WriteOptions{Env: testEnv(batchRows), Storage: storage})
	for from := 0; from < len(rows) && err == nil; from += batchRows {
		b := &vector.Batch{N: min(batchRows, len(rows)-from)}
		for c, column := range storage.Columns {
			b.Cols = append(b.Cols, vector.New(column.Type))
			for _, row := range rows[from : from+b.N] {
				b.Cols[c].AppendValue(row[c])
			}
		}
		err = w.Write(b)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func wantRows(t testing.TB, got, want [][]types.Value) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		for c := range want[i] {
			if !got[i][c].Same(want[i][c]) {
				t.Fatalf("row %d, column %d: got %+v, want %+v", i, c, got[i][c], want[i][c])
			}
		}
	}
}

// A rowFilter tests one column row by row, and gives statistics to mayMatch if it has one.
type rowFilter struct {
	column   int
	passes   func(types.Value) (bool, error)
	mayMatch func(formats.Statistics) bool
	seen     int // values
}

func (f *rowFilter) Columns() []int { return []int{f.column} }

func (f *rowFilter) MayMatch(stats []formats.Statistics) bool {
	return f.mayMatch == nil || f.mayMatch(stats[0])
}

func (f *rowFilter) Select(b *vector.Batch, keep *vector.Bitmap) error {
	keep.Clear(b.N)
	f.seen += b.N
	for i := range b.N {
		ok, err := f.passes(b.Cols[f.column].Value(i))
		if err != nil {
			return err
		}
		if ok {
			keep.Add(i)
		}
	}
	return nil
}

func where(column int, passes func(types.Value) bool) *rowFilter {
	return &rowFilter{column: column, passes: func(v types.Value) (bool, error) { return passes(v), nil }}
}

// same returns a filter for one value, perhaps NULL, that believes all that statistics say.
func same(column int, t *types.Type, sought types.Value) *rowFilter {
	f := where(column, sought.Same)
	f.mayMatch = func(s formats.Statistics) bool {
		if sought.Null {
			return !s.NoNulls
		}
		v := vector.Of(t, s.Min, sought, s.Max)
		outside := s.HasRange && !math.IsNaN(sought.Float) && (vector.Compare(v, 0, v, 1) > 0 || vector.Compare(v, 1, v, 2) > 0)
		return !s.AllNull && !outside && (s.MayContain == nil || s.MayContain(sought))
	}
	return f
}
