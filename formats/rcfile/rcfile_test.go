package rcfile_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"hq/formats/formattest"
	"hq/formats/rcfile"
	"hq/formats/serde"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
)

const fixtures = "../../conformance/fixtures/"

// Hive's answers for its own files are in conformance/cases/formats.

func newTable(fixture, columns string) *formattest.Table {
	if strings.Contains(fixture, "binary") {
		return formattest.NewTable(rcfile.Format{SerDe: serde.Binary{}}, columns)
	}
	return formattest.NewTable(rcfile.Format{SerDe: serde.Simple{}}, columns)
}

func load(t testing.TB, fixture string) []byte {
	return formattest.Load(t, fixtures+fixture+"/000000_0")
}

func TestEachRowBelongsToOnePiece(t *testing.T) {
	for _, fixture := range []string{"big/rcfile_text", "big/rcfile_binary_deflate"} {
		table, f := newTable(fixture, formattest.Big), formattest.NewFile(fixture, load(t, fixture))
		want := formattest.Spell(table.ReadBatch(t, f))
		if len(want) != 12_000 {
			t.Fatalf("%s has %d rows", fixture, len(want))
		}
		table.Settings = conf.Of("hq.batch.rows", "300")
		table.WantRows(t, f, want, 19, 4096, 31_701, 50_000)
	}
}

func TestReadsWhatItWrote(t *testing.T) {
	for _, fixture := range []string{"alltypes/rcfile_text", "alltypes/rcfile_binary"} {
		for _, compressed := range []string{"false", "true"} {
			table := newTable(fixture, formattest.AllTypes)
			rows := table.ReadBatch(t, formattest.NewFile(fixture, load(t, fixture)))
			table.Settings = conf.Of("hive.exec.compress.output", compressed)
			name, content, err := table.Write(rows, rows)
			if err != nil {
				t.Fatal(err)
			}
			table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows, rows), 1, 100)
		}
	}
}

func TestManyGroups(t *testing.T) {
	table := newTable("binary", "s:string")
	long := &vector.Batch{N: 2, Cols: []*vector.Vector{vector.Of(types.String, types.Value{Str: strings.Repeat("x", 3<<20)}, types.Value{})}}
	batches := slices.Repeat([]*vector.Batch{long}, 5)
	name, content, err := table.Write(batches...)
	if err != nil {
		t.Fatal(err)
	}
	table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(batches...), 1<<20)
	if _, content, err = table.Write(); err != nil {
		t.Fatal(err)
	}
	table.WantRows(t, formattest.NewFile(name, content), nil, 1)
}

func TestValuesThatWouldReadAsNullAreRefused(t *testing.T) {
	for _, column := range []string{"c:varchar(3)", "c:binary"} {
		table := newTable("binary", column)
		if _, _, err := table.Write(&vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(table.Types()[0], types.Value{})}}); err == nil || !strings.Contains(err.Error(), "column c") {
			t.Errorf("%s: %v", column, err)
		}
	}
}

func TestBzip2IsNotWritten(t *testing.T) {
	table := newTable("text", "a:int")
	table.Settings = conf.Of("hive.exec.compress.output", "true", conf.OutputCodec.Name(), "org.apache.hadoop.io.compress.BZip2Codec")
	if _, _, err := table.Write(); err == nil || !strings.Contains(err.Error(), "BZip2Codec") {
		t.Errorf("got %v", err)
	}
}

func TestHeaderOfOldHive(t *testing.T) {
	const class = "org.apache.hadoop.hive.ql.io.RCFile$"
	table, content := newTable("text", formattest.AllTypes), load(t, "alltypes/rcfile_text")
	old := serde.AppendSized(serde.AppendSized([]byte("SEQ\x06"), class+"KeyBuffer"), class+"ValueBuffer")
	old = append(append(old, 0), bytes.TrimPrefix(content, []byte("RCF\x01"))...)
	table.WantRows(t, formattest.NewFile("old", old), formattest.Spell(table.ReadBatch(t, formattest.NewFile("new", content))), 50)
}

func TestDamage(t *testing.T) {
	for _, fixture := range []string{"rcfile_text", "rcfile_binary", "rcfile_binary_deflate", "rcfile_text_snappy"} {
		table, content := newTable(fixture, formattest.AllTypes), load(t, "alltypes/"+fixture)
		want := formattest.Spell(table.ReadBatch(t, formattest.NewFile(fixture, content)))
		table.CheckDamage(t, fixture, content, func(rows []string, truncated bool) bool {
			if truncated {
				return len(rows) == 0 // just after the header
			}
			return len(rows) == len(want) && (!strings.Contains(fixture, "deflate") || slices.Equal(rows, want))
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, fixture := range []string{"rcfile_text", "rcfile_binary", "rcfile_binary_snappy"} {
		f.Add(load(f, "alltypes/"+fixture), fixture, uint8(0))
	}
	enough := errors.New("fuzzed: a few bytes may hold billions of NULLs")
	f.Fuzz(func(t *testing.T, content []byte, serDe string, start uint8) {
		table, rows := newTable(serDe, formattest.AllTypes), 0
		reader, err := table.Format.NewReader(table.ReadOptions())
		if err != nil {
			t.Fatal(err)
		}
		err = reader.Read(formattest.NewFile("fuzzed", content), int64(start), int64(len(content)), func(b *vector.Batch) error {
			if rows += len(formattest.Spell(b)); rows > 10_000 {
				return enough
			}
			return nil
		})
		if err != nil && !strings.Contains(err.Error(), "fuzzed") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
