package parquet

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/vector/types"
)

const corpusDir = "../../../shared/corpus/parquet"

func corpusFile(t testing.TB, name string) []byte {
	t.Helper()
	if _, err := os.Stat(corpusDir); err != nil {
		t.Skip("the files of apache/parquet-testing are not at " + corpusDir)
	}
	return load(t, filepath.Join(corpusDir, name))
}

// render spells a value as testdata/corpus.py does.
func render(t *types.Type, v types.Value) string {
	switch {
	case v.Null:
		return "N"
	case t.IsNested():
		text := "["
		for i, elem := range v.Elems {
			text += render(t.Elems[i%len(t.Elems)], elem) + ","
		}
		return text + "]"
	case t.Kind == types.KindTimestamp:
		return fmt.Sprintf("%d.%d", v.Wide.Hi, v.Wide.Lo)
	case t.IsFloating() && math.IsNaN(v.Float):
		return "nan"
	case t.IsFloating():
		return fmt.Sprintf("%016x", math.Float64bits(v.Float))
	case t.Layout() == types.LayoutBytes:
		return fmt.Sprintf("%x", v.Str)
	case t.Kind == types.KindDecimal:
		return show(t, v)
	}
	return fmt.Sprint(v.Int)
}

func TestCorpusReadsAsInPyarrow(t *testing.T) {
	covered := []string{"incorrect_map_schema.parquet", "int96_from_spark.parquet"}
	for line := range strings.Lines(string(load(t, "testdata/corpus.tsv"))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		covered = append(covered, fields[0])
		data := corpusFile(t, fields[0])
		t.Run(fields[0], func(t *testing.T) {
			storage := table(t, fields[3:]...)
			var rows [][]types.Value
			for _, batchRows := range []int{3, 2048} {
				rows = mustScan(t, data, allColumns(storage, batchRows))
				digest := sha256.New()
				for _, row := range rows {
					for c, value := range row {
						fmt.Fprint(digest, render(storage.Columns[c].Type, value), ",")
					}
					fmt.Fprintln(digest)
				}
				if got, want := fmt.Sprintf("%d %x", len(rows), digest.Sum(nil)), fields[1]+" "+fields[2]; got != want {
					t.Fatalf("batches of %d: got rows and digest %s, want %s", batchRows, got, want)
				}
			}
			// A filter that statistics can decide must lose no row to them, whoever wrote them.
			for c, column := range storage.Columns[:min(len(storage.Columns), 14)] {
				if len(rows) == 0 || column.Type.IsNested() {
					continue
				}
				for _, sought := range []types.Value{rows[0][c], rows[len(rows)*2/3][c], rows[len(rows)-1][c]} {
					want := slices.DeleteFunc(slices.Clone(rows), func(row []types.Value) bool { return !row[c].Same(sought) })
					wantRows(t, mustScan(t, data, allColumns(storage, 100, same(c, column.Type, sought))), want)
				}
			}
		})
	}
	all, _ := filepath.Glob(filepath.Join(corpusDir, "*.parquet"))
	for _, path := range all {
		if !slices.Contains(covered, filepath.Base(path)) {
			t.Errorf("%s is not in testdata/corpus.tsv", path)
		}
	}
}

func TestCorpusBeyondPyarrow(t *testing.T) {
	f := func(name, column, want string) {
		t.Helper()
		if got := printed(t, corpusFile(t, name), allColumns(table(t, column), 2048)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	// As DuckDB reads it.
	f("incorrect_map_schema.parquet", "my_map map<string,string>", "[parent,another,name,report]")
	f("map_no_value.parquet", "my_map_no_v map<int,string>", "[1,NULL,2,NULL,3,NULL] [4,NULL,5,NULL,6,NULL] [7,NULL,8,NULL,9,NULL]")

	// The microseconds that the notes of apache/parquet-testing give for this file.
	var want [][]types.Value
	for _, micros := range []int64{1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, 0, 9089380393200000000} {
		want = append(want, []types.Value{{Null: micros == 0, Wide: types.Time(micros/1e6, micros%1e6*1000)}})
	}
	wantRows(t, mustScan(t, corpusFile(t, "int96_from_spark.parquet"), allColumns(table(t, "a timestamp"), 2048)), want)
}
