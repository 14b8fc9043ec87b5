// Package formattest helps to test a file format, in hq or outside it.
package formattest

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
)

// A File is a formats.File in memory.
type File struct {
	*bytes.Reader
	name string
}

// NewFile returns a file with the given content.
func NewFile(name string, content []byte) *File { return &File{bytes.NewReader(content), name} }

// Name implements formats.File.
func (f *File) Name() string { return f.name }

// Load returns the content of a local file.
func Load(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// A Table is a format with its columns and options.
type Table struct {
	Format   formats.Format
	Storage  *formats.Storage
	Settings *conf.Settings
	Offsets  bool // whether a read adds formats.OffsetColumn after the table's columns
	Warnings []string
}

// NewTable returns a table of columns such as "id:int,tags:array<string>", and of properties given
// as alternating names and values. It panics if the columns are malformed.
func NewTable(format formats.Format, columns string, properties ...string) *Table {
	row, err := types.Parse("struct<" + columns + ">")
	if err != nil {
		panic(err)
	}
	storage := &formats.Storage{Properties: map[string]string{}}
	for c, t := range row.Elems {
		storage.Columns = append(storage.Columns, formats.Column{Name: row.Names[c], Type: t})
	}
	for pair := range slices.Chunk(properties, 2) {
		storage.Properties[pair[0]] = pair[1]
	}
	return &Table{Format: format, Storage: storage, Settings: conf.New()}
}

// Types returns the types of the columns.
func (t *Table) Types() (columns []*types.Type) {
	for _, column := range t.Storage.Columns {
		columns = append(columns, column.Type)
	}
	return columns
}

func (t *Table) env() formats.Env {
	return formats.NewEnv(t.Settings, time.UTC, func(message string) { t.Warnings = append(t.Warnings, message) })
}

// ReadOptions returns the options that read every column.
func (t *Table) ReadOptions() *formats.ReadOptions {
	options := &formats.ReadOptions{Env: t.env(), Storage: t.Storage}
	for c := range t.Storage.Columns {
		options.Columns = append(options.Columns, c)
	}
	if t.Offsets {
		options.Columns = append(options.Columns, formats.OffsetColumn)
	}
	options.Outputs = len(options.Columns)
	return options
}

// Read returns the rows of a file as Spell gives them. It reads pieces of the given size, or if that is zero, one piece.
func (t *Table) Read(f formats.File, pieceSize int64) ([]string, error) {
	reader, err := t.Format.NewReader(t.ReadOptions())
	if err != nil {
		return nil, err
	}
	return t.read(reader, f, pieceSize)
}

func (t *Table) read(reader formats.Reader, f formats.File, pieceSize int64) (rows []string, err error) {
	batchRows := conf.BatchRows.Get(t.Settings)
	if pieceSize == 0 {
		pieceSize = f.Size()
	}
	for start := int64(0); start < f.Size() && err == nil; start += pieceSize {
		err = reader.Read(f, start, min(start+pieceSize, f.Size()), func(b *vector.Batch) error {
			if b.N == 0 || b.N > batchRows {
				return fmt.Errorf("a batch has %d rows", b.N)
			}
			rows = append(rows, Spell(b)...)
			return nil
		})
	}
	return rows, err
}

// Write returns a file of the batches. The format must be a formats.WritableFormat.
func (t *Table) Write(batches ...*vector.Batch) (name string, content []byte, err error) {
	format, options := t.Format.(formats.WritableFormat), &formats.WriteOptions{Env: t.env(), Storage: t.Storage}
	extension, err := format.Extension(options)
	if err != nil {
		return "", nil, err
	}
	var file bytes.Buffer
	writer, err := format.NewWriter(&file, options)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = writer.Write(batches[i])
	}
	if err == nil {
		err = writer.Close()
	}
	return "000000_0" + extension, file.Bytes(), err
}

// Spell returns each row of the batches as text, with "|" between the values.
func Spell(batches ...*vector.Batch) (rows []string) {
	for _, b := range batches {
		for i := range b.N {
			values := make([]string, len(b.Cols))
			for c, col := range b.Cols {
				values[c] = string(types.AppendValue(nil, col.Type, col.Value(i)))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
	}
	return rows
}

// WantRows fails the test unless a file gives the wanted rows, when it is read whole and in pieces of each size.
func (t *Table) WantRows(test testing.TB, f formats.File, want []string, pieceSizes ...int64) {
	test.Helper()
	for _, size := range append([]int64{0}, pieceSizes...) {
		got, err := t.Read(f, size)
		if err != nil {
			test.Fatalf("%s in pieces of %d: %v", f.Name(), size, err)
		}
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		if same < max(len(got), len(want)) {
			test.Fatalf("%s in pieces of %d: %d rows, want %d; from row %d:\n got %.300q\nwant %.300q", f.Name(), size,
				len(got), len(want), same, got[same:min(same+3, len(got))], want[same:min(same+3, len(want))])
		}
	}
}

// CheckDamage reads every truncation of a file, and the file with each byte changed in turn. An error
// must name the file. Where there is none, accept must approve of the rows.
func (t *Table) CheckDamage(test testing.TB, name string, content []byte, accept func(rows []string, truncated bool) bool) {
	test.Helper()
	reader, err := t.Format.NewReader(t.ReadOptions())
	if err != nil {
		test.Fatal(err)
	}
	check := func(damaged []byte, at int) {
		rows, err := t.read(reader, NewFile(name, damaged), 0)
		truncated := len(damaged) < len(content)
		if err != nil && !strings.Contains(err.Error(), name) || err == nil && !accept(rows, truncated) {
			test.Fatalf("%s damaged at byte %d (truncated: %t): %d rows, error %v", name, at, truncated, len(rows), err)
		}
	}
	for at := range content {
		if at > 0 {
			check(content[:at], at)
		}
		changed := slices.Clone(content)
		changed[at] ^= 1 << (at % 8)
		check(changed, at)
	}
}

// The columns of Hive's files under conformance/fixtures/alltypes and conformance/fixtures/big.
const (
	AllTypes = "id:int,ti:tinyint,si:smallint,i:int,bi:bigint,f:float,d:double,d9:decimal(9,2),d18:decimal(18,4)," +
		"d38:decimal(38,10),b:boolean,s:string,vc:varchar(10),c:char(5),bin:binary,dt:date,ts:timestamp,arr:array<int>," +
		"m:map<string,int>,st:struct<a:int,b:string>,deep:array<struct<k:string,v:map<string,array<int>>>>"
	Big = "id:int,grp:int,word:string,amount:decimal(9,2),day:date,note:string"
)

// ReadBatch returns all the rows of a file in one batch.
func (t *Table) ReadBatch(test testing.TB, f formats.File) *vector.Batch {
	test.Helper()
	all := vector.NewBatch(t.Types())
	reader, err := t.Format.NewReader(t.ReadOptions())
	if err == nil {
		err = reader.Read(f, 0, f.Size(), func(b *vector.Batch) error {
			all.AppendRange(b, 0, b.N)
			return nil
		})
	}
	if err != nil {
		test.Fatal(err)
	}
	return all
}
