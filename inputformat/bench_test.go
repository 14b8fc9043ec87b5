package inputformat

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/formats/formattest"
	"hq/internal/vfs"
	"hq/vector"
	"hq/vector/types"
)

// The benchmarks use one worker, and rows shaped like those of TPC-H's lineitem.
const (
	itemColumns = "ok:bigint,pk:bigint,sk:bigint,line:int,quantity:decimal(15,2),price:decimal(15,2),discount:decimal(15,2),tax:decimal(15,2)," +
		"flag:string,status:string,shipped:date,promised:date,received:date,instruction:string,mode:string,comment:string"
	itemRows = 400_000
)

func items(b *testing.B) *vector.Batch {
	r := rand.New(rand.NewPCG(1, 1))
	date := func() []byte { return types.AppendDate(nil, 8036+r.Int64N(2500)) }
	var text []byte
	for i := range itemRows {
		text = fmt.Appendf(text, "%d,%d,%d,%d,%d.00,%d.%02d,0.%02d,0.%02d,%c,%c,%s,%s,%s,%s,%s,%s\n",
			1e6+i, r.IntN(2e5), r.IntN(1e4), r.IntN(7), 1+r.IntN(50), 900+r.IntN(1e5), r.IntN(100), r.IntN(11), r.IntN(9),
			"ANR"[r.IntN(3)], "OF"[r.IntN(2)], date(), date(), date(),
			"DELIVER IN PERSON"[r.IntN(12):], "REG AIR"[r.IntN(5):], strings.Repeat("c", 10+r.IntN(34)))
	}
	return tableOf(storageOf("textfile", itemColumns)).ReadBatch(b, formattest.NewFile("items", text))
}

func tableOf(storage *formats.Storage) *formattest.Table {
	format, _ := NewRegistry().Lookup(storage)
	return &formattest.Table{Format: format, Storage: storage}
}

func (f *fixture) benchmark(b *testing.B, units int, unit string) {
	f.env.FS, f.env.Threads = vfs.Local{}, 1
	least := time.Hour
	for b.Loop() {
		start := time.Now()
		if err := f.run(b.Context(), func(*vector.Batch) error { return nil }); err != nil {
			b.Fatal(err)
		}
		least = min(least, time.Since(start))
	}
	b.ReportMetric(float64(least)/float64(units), "least-ns/"+unit)
}

func BenchmarkScan(b *testing.B) {
	rows := items(b)
	for _, format := range []string{"textfile", "sequencefile"} {
		f := newFixture(b, itemColumns)
		f.storage = storageOf(format, itemColumns)
		_, content, err := tableOf(f.storage).Write(rows)
		if err != nil {
			b.Fatal(err)
		}
		f.part("a", "f", string(content))
		all := f.spec.Columns
		run := func(name string, outputs int, columns []int, filters ...string) {
			f.spec.Columns, f.spec.Outputs, f.spec.Filters = nil, outputs, nil
			for _, c := range columns {
				f.spec.Columns = append(f.spec.Columns, all[c])
			}
			for _, filter := range filters {
				words := strings.Fields(filter)
				f.filter(slices.IndexFunc(columns, func(c int) bool { return f.storage.Columns[c].Name == words[0] }), words[1], words[2])
			}
			b.Run(format+"/"+name, func(b *testing.B) { f.benchmark(b, itemRows, "row") })
		}
		run("count", 0, nil)
		run("selective", 2, []int{5, 6, 4, 10}, "shipped >= 1994-01-01", "shipped < 1995-01-01", "discount >= 0.05", "discount <= 0.07", "quantity < 24")
		run("wide", 6, []int{4, 5, 6, 7, 8, 9, 10}, "shipped <= 1998-09-02")
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	const files = 2000
	f := newFixture(b, "a:int,b:string")
	f.column(FromPartition, 0, types.String)
	for _, name := range numbers(files) {
		f.part(name, "000000_0", strings.Repeat("12345,some text\n", 50))
	}
	f.benchmark(b, files, "file")
}

func BenchmarkWrite(b *testing.B) {
	rows := vector.NewBatch(tableOf(storageOf("textfile", itemColumns)).Types())
	rows.AppendRange(items(b), 0, vector.BatchRows)
	for _, name := range []string{"textfile", "sequencefile"} {
		b.Run(name, func(b *testing.B) {
			table := tableOf(storageOf(name, itemColumns))
			writer, err := table.Format.(formats.WritableFormat).NewWriter(io.Discard, &formats.WriteOptions{Env: table.ReadOptions().Env, Storage: table.Storage})
			least := time.Hour
			for err == nil && b.Loop() {
				start := time.Now()
				err = writer.Write(rows)
				least = min(least, time.Since(start))
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(least)/float64(rows.N), "least-ns/row")
		})
	}
}
