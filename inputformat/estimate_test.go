package inputformat

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// encoded returns a file of the fixture's format, with the rows that row gives.
func (f *fixture) encoded(rows int, row func(int) []types.Value) string {
	entry, err := f.env.Formats.entry(f.storage)
	if err != nil {
		f.Fatal(err)
	}
	var file bytes.Buffer
	env := formats.NewEnv(f.env.Call.Settings, f.env.Call.Zone, f.env.Warn)
	writer, err := entry.Format.(formats.WritableFormat).NewWriter(&file, &formats.WriteOptions{Env: env, Storage: f.storage})
	if err != nil {
		f.Fatal(err)
	}
	b := &vector.Batch{}
	for _, column := range f.storage.Columns {
		b.Cols = append(b.Cols, vector.New(column.Type))
	}
	for i := 0; i < rows && err == nil; i++ {
		for c, value := range row(i) {
			b.Cols[c].AppendValue(value)
		}
		if b.N++; b.N == vector.BatchRows || i == rows-1 {
			err = writer.Write(b)
			b.Reset()
		}
	}
	if err != nil || writer.Close() != nil {
		f.Fatal("cannot write: ", err)
	}
	return file.String()
}

func TestEstimatesAreNearTheTruth(t *testing.T) {
	const columns, rows = "id:bigint,day:int,city:string,rare:int", 60_000
	for _, format := range []string{"textfile", "sequencefile", "parquet", "orc"} {
		f := newFixture(t, columns)
		f.storage = storageOf(format, columns)
		for file := range 3 {
			f.part(fmt.Sprint(file), "f", f.encoded(rows/3, func(i int) []types.Value {
				id := int64(file*rows/3 + i)
				return []types.Value{{Int: id}, {Int: id / 600}, {Str: fmt.Sprint("city", id*7%40)}, {Int: 1, Null: id%4 != 0}}
			}))
		}
		f.column(FromPartition, 0, types.String)
		e := new(Estimates).Of(t.Context(), f.env, f.spec)
		for name, pair := range map[string][2]float64{
			"rows": {e.Rows, rows}, "ids": {e.Columns[0].Distinct, rows}, "last id": {e.Columns[0].High, rows},
			"days": {e.Columns[1].Distinct, 100}, "cities": {e.Columns[2].Distinct, 40}, "NULLs": {e.Columns[3].NullShare, 0.75},
			"partitions": {e.Columns[4].Distinct, 3},
		} {
			if math.Abs(pair[0]/pair[1]-1) > 0.25 {
				t.Errorf("%s: %s: got %v, want about %v", format, name, pair[0], pair[1])
			}
		}
	}
}

func TestEstimatesReadLittleAndOnlyOnce(t *testing.T) {
	f := newFixture(t, "s:string")
	for _, name := range numbers(10) {
		f.part(name, "f", strings.Repeat("123456789\n", 100_000))
	}
	var estimates Estimates
	rows := estimates.Of(t.Context(), f.env, f.spec).Rows
	reads := len(f.fs.Locations("Read"))
	if rows < 950_000 || rows > 1_050_000 || len(f.fs.Locations("List")) > 3 || reads > 3*(sampleClumps+2) {
		t.Error(rows, f.fs.Calls())
	}
	if again := estimates.Of(t.Context(), f.env, f.spec).Rows; again != rows || len(f.fs.Locations("Read")) > reads {
		t.Error("the second estimate is", again, "after", f.fs.Calls())
	}
	f.spec.Parts = nil
	f.part("0", "f", "1\n2\n")
	if rows := estimates.Of(t.Context(), f.env, f.spec).Rows; rows != 2 {
		t.Error("a rewritten file has", rows, "rows")
	}
}

func TestExtremesComeFromFooters(t *testing.T) {
	for _, format := range []string{"parquet", "orc"} {
		f := newFixture(t, "n:int,none:date")
		f.storage, f.spec.Extremes = storageOf(format, "n:int,none:date"), true
		f.part("a", "f", f.encoded(100, func(i int) []types.Value { return []types.Value{{Int: int64(i*37%100 - 5)}, types.Null} }), "g", f.encoded(0, nil))
		f.want("-5|NULL", "94|NULL")

		f = newFixture(t, "s:string") // whose bounds may have been cut short
		f.storage, f.spec.Extremes = storageOf(format, "s:string"), true
		f.part("a", "f", f.encoded(3, func(i int) []types.Value { return []types.Value{{Str: fmt.Sprint(i)}} }))
		f.want("0", "1", "2")
	}
}

func TestExtremesOfPartitionColumnsTakeOneRowOfEach(t *testing.T) {
	f := newFixture(t, "s:string")
	f.spec.Columns, f.spec.Extremes = nil, true
	f.column(FromPartition, 0, types.String)
	f.spec.Properties = map[string]string{"skip.header.line.count": "1"}
	f.part("a", "1", "header\n", "2", "header\nx\ny\n", "3", "header\nz\n")
	f.part("b", "1", "header\n")
	f.part("c", "1", "header\nx\n")
	f.want("a", "c")
	if slices.ContainsFunc(f.fs.Locations("Open"), func(name string) bool { return strings.HasSuffix(name, "a/3") }) {
		t.Error(f.fs.Calls())
	}
}
