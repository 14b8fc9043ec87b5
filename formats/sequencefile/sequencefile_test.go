package sequencefile_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/formats/formattest"
	"hq/formats/sequencefile"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/conf"
	"hq/vector"
)

const fixtures = "../../conformance/fixtures/"

var (
	textRows   = sequencefile.Format{SerDe: serde.Simple{}}
	binaryRows = sequencefile.Format{SerDe: serde.Binary{}}
)

// sameAsText returns the rows that Hive wrote to every table in a folder of fixtures.
func sameAsText(t testing.TB, folder, columns string) *vector.Batch {
	table := formattest.NewTable(text.Format{SerDe: serde.Simple{}}, columns)
	return table.ReadBatch(t, formattest.NewFile("text", formattest.Load(t, fixtures+folder+"/text/000000_0")))
}

func files(t testing.TB, pattern string, least int) []string {
	names, _ := filepath.Glob(pattern)
	if len(names) < least {
		t.Fatalf("%s matches only %v", pattern, names)
	}
	return names
}

func allTypesTable(name string) *formattest.Table {
	if strings.Contains(name, "lazybinary") {
		return formattest.NewTable(binaryRows, formattest.AllTypes)
	}
	return formattest.NewTable(textRows, formattest.AllTypes)
}

func TestPublicCorpus(t *testing.T) {
	names, _ := filepath.Glob("../../../shared/corpus/sequencefile/*.sequencefile")
	if len(names) == 0 {
		t.Skip("../shared/corpus/sequencefile is absent")
	}
	for _, name := range names {
		file := formattest.NewFile(name, formattest.Load(t, name))
		formattest.NewTable(textRows, "value:string").WantRows(t, file, []string{"Practice", "Hope"}, 1, 17, 100)
	}
}

func TestEachRowAndItsOffsetBelongToOnePiece(t *testing.T) {
	want := formattest.Spell(sameAsText(t, "big", formattest.Big))
	for _, name := range files(t, fixtures+"big/seq_*/000000_0", 8) {
		table, file := formattest.NewTable(textRows, formattest.Big), formattest.NewFile(name, formattest.Load(t, name))
		table.WantRows(t, file, want)
		table.Offsets = true
		withOffsets, _ := table.Read(file, 0)
		table.Settings = conf.Of("hq.batch.rows", "7")
		table.WantRows(t, file, withOffsets, 17, 50_000)
	}
}

func TestDamagedFilesFail(t *testing.T) {
	want := formattest.Spell(sameAsText(t, "alltypes", formattest.AllTypes))
	for _, name := range files(t, fixtures+"alltypes/seq_*/000000_0", 12) {
		t.Run(filepath.Base(filepath.Dir(name)), func(t *testing.T) {
			t.Parallel()
			table, content := allTypesTable(name), formattest.Load(t, name)
			table.WantRows(t, formattest.NewFile(name, content), want, 1, 17)
			hasChecksum := strings.Contains(name, "zip") || strings.Contains(name, "deflate")
			cleanCuts := 0 // between records, or after a marker, where nothing tells that more followed
			table.CheckDamage(t, name, content, func(rows []string, truncated bool) bool {
				if truncated {
					cleanCuts++
					return slices.Equal(rows, want[:len(rows)]) && cleanCuts <= len(want)
				}
				return slices.Equal(rows, want) || !hasChecksum && len(rows) == len(want)
			})
		})
	}
}

func TestWritingGivesHivesBytes(t *testing.T) {
	const markerEnd = 0x60
	name := fixtures + "alltypes/seq_lazybinary/000000_0"
	table, want := allTypesTable(name), formattest.Load(t, name)
	_, got, err := table.Write(table.ReadBatch(t, formattest.NewFile(name, want)))
	if err != nil {
		t.Fatal(err)
	}
	if copy(got[markerEnd-16:markerEnd], want[markerEnd-16:]); !bytes.Equal(got, want) {
		t.Errorf(" got %x\nwant %x", got, want)
	}
}

func TestWrittenFilesReadBackInPieces(t *testing.T) {
	batch := sameAsText(t, "big", formattest.Big)
	for _, c := range []struct {
		format      sequencefile.Format
		unit, codec string
		batches     int
	}{
		{textRows, "NONE", "Gzip", 1}, {binaryRows, "NONE", "Gzip", 1}, {textRows, "RECORD", "Default", 1}, {binaryRows, "RECORD", "Snappy", 1},
		{textRows, "BLOCK", "Lz4", 3}, {binaryRows, "BLOCK", "ZStandard", 1}, {textRows, "BLOCK", "Gzip", 0},
	} {
		table, batches := formattest.NewTable(c.format, formattest.Big), slices.Repeat([]*vector.Batch{batch}, c.batches)
		table.Settings = conf.Of("hive.exec.compress.output", "true", "mapred.output.compression.type", c.unit,
			"mapred.output.compression.codec", "org.apache.hadoop.io.compress."+c.codec+"Codec")
		name, content, err := table.Write(batches...)
		if err != nil || bytes.Contains(content, []byte(c.codec+"Codec")) != (c.unit != "NONE") {
			t.Fatal(c, err)
		}
		table.WantRows(t, formattest.NewFile(name+c.unit+c.codec, content), formattest.Spell(batches...), 1000)
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	good := formattest.Load(t, fixtures+"alltypes/seq_block_lz4/000000_0")
	for want, content := range map[string][]byte{
		"not a SequenceFile": []byte("1,a\n2,b\n"),
		"LzoCodec":           bytes.Replace(good, []byte("Lz4Codec"), []byte("LzoCodec"), 1),
		"io.Tree":            bytes.Replace(good, []byte("io.Text"), []byte("io.Tree"), 1),
	} {
		if _, err := allTypesTable("").Read(formattest.NewFile("f", content), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, table := range []string{"none", "lazybinary", "block_lz4", "record_snappy"} {
		f.Add(formattest.Load(f, fixtures+"alltypes/seq_"+table+"/000000_0"), table == "lazybinary", uint8(17))
	}
	f.Fuzz(func(t *testing.T, content []byte, binary bool, pieceSize uint8) {
		table := formattest.NewTable(textRows, formattest.AllTypes)
		if binary {
			table.Format = binaryRows
		}
		if _, err := table.Read(formattest.NewFile("fuzzed", content), int64(pieceSize)); err != nil && !strings.Contains(err.Error(), "fuzzed") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
