package text_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"hq/formats"
	"hq/formats/formattest"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/conf"
	"hq/vector"
)

const fixtures = "../../conformance/fixtures/"

var format = text.Format{SerDe: serde.Simple{}}

var linePattern = regexp.MustCompile(`([^\r\n]*)(\r\n|\r|\n|$)`)

// wantedLines is a plain model of a table of whole lines with their offsets.
func wantedLines(content string, headers, footers int) (rows []string) {
	for _, match := range linePattern.FindAllStringSubmatchIndex(content, -1) {
		if line := content[match[2]:match[3]]; match[1] > match[0] {
			if match[0] == 0 {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			rows = append(rows, fmt.Sprintf("%s|%d", line, match[0]))
		}
	}
	rows = rows[min(headers, len(rows)):]
	return rows[:max(0, len(rows)-footers)]
}

func checkLines(t *testing.T, content string, headers, footers, batchRows int, pieceSizes ...int64) {
	table := formattest.NewTable(format, "line:string", "serialization.last.column.takes.rest", "true", "serialization.null.format", "\n",
		"skip.header.line.count", strconv.Itoa(headers), "skip.footer.line.count", strconv.Itoa(footers))
	table.Offsets, table.Settings = true, conf.Of("hq.batch.rows", strconv.Itoa(batchRows))
	name := fmt.Sprintf("%.100q less %d and %d", content, headers, footers)
	table.WantRows(t, formattest.NewFile(name, []byte(content)), wantedLines(content, headers, footers), pieceSizes...)
}

func TestEachLineBelongsToOnePiece(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	parts := []string{"\n", "\r", "\r\n", "a", "bc", "\uFEFF", strings.Repeat("x", 70)}
	for range 600 {
		var content strings.Builder
		for range 1 + r.IntN(30) {
			content.WriteString(parts[r.IntN(len(parts))])
		}
		checkLines(t, content.String(), r.IntN(2)*r.IntN(4), r.IntN(2)*r.IntN(4), 1+r.IntN(5), 1, 2, 3, 17, 64, 1+r.Int64N(200))
	}
}

func TestLinesCrossWindows(t *testing.T) {
	long := strings.Repeat("y", 3*serde.WindowBytes)
	for _, content := range []string{strings.Repeat("1\r\n", 150_000), "a\n" + long + "\r\nb\n" + long} {
		checkLines(t, content, 0, 0, 2048, 100_003)
		checkLines(t, content, 1, 2, 2048, 100_003)
	}
}

type countingFile struct {
	formats.File
	bytes int
}

func (f *countingFile) ReadAt(p []byte, offset int64) (int, error) {
	f.bytes += len(p)
	return f.File.ReadAt(p, offset)
}

func TestThePiecesOfALongLineReadItOnlyOnce(t *testing.T) {
	const size = 4 << 20
	f := &countingFile{File: formattest.NewFile("long", bytes.Repeat([]byte("x"), size))}
	if rows, err := formattest.NewTable(format, "n:int").Read(f, 64<<10); len(rows) != 1 || err != nil || f.bytes > 3*size {
		t.Errorf("%d rows from %d bytes read, %v", len(rows), f.bytes, err)
	}
}

func TestAnotherLineTerminator(t *testing.T) {
	table := formattest.NewTable(format, "s:string")
	table.Settings = conf.Of("textinputformat.record.delimiter", ";")
	table.WantRows(t, formattest.NewFile("f", []byte("a\r\nb;;c")), []string{"a\r\nb", "", "c"}, 1, 2)
	table.Settings = conf.Of("textinputformat.record.delimiter", ";;")
	if _, err := table.Read(formattest.NewFile("f", []byte("a")), 0); err == nil {
		t.Error("a terminator of two bytes was taken")
	}
}

func TestAStreamMayComeInDrops(t *testing.T) {
	reader, err := format.NewStreamReader(formattest.NewTable(format, "k:string,n:int", "field.delim", "\t").ReadOptions())
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	err = reader.ReadStream("script", iotest.OneByteReader(strings.NewReader("a\t1\r\nb\t2")), func(b *vector.Batch) error {
		rows = append(rows, formattest.Spell(b)...)
		return nil
	})
	if err != nil || !slices.Equal(rows, []string{"a|1", "b|2"}) {
		t.Error(rows, err)
	}
}

func TestDamagedCompressedFilesFail(t *testing.T) {
	table := formattest.NewTable(format, formattest.AllTypes)
	want, _ := table.Read(formattest.NewFile("plain", formattest.Load(t, fixtures+"alltypes/text/000000_0")), 0)
	names, _ := filepath.Glob(fixtures + "alltypes/text_*/*")
	if len(names) < 5 || len(want) != 8 {
		t.Fatal(names, want)
	}
	for _, name := range names {
		content := formattest.Load(t, name)
		table.WantRows(t, formattest.NewFile(name, content), want, 17)
		hasChecksum := !strings.HasSuffix(name, ".snappy") && !strings.HasSuffix(name, ".lz4")
		table.CheckDamage(t, name, content, func(rows []string, truncated bool) bool {
			return slices.Equal(rows, want) || !truncated && !hasChecksum
		})
	}
}

func TestWritingGivesHivesBytes(t *testing.T) {
	want := formattest.Load(t, fixtures+"big/text/000000_0")
	table := formattest.NewTable(format, formattest.Big)
	if _, got, err := table.Write(table.ReadBatch(t, formattest.NewFile("f", want))); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d bytes, want %d: %v", len(got), len(want), err)
	}
}

func TestWrittenFilesHaveTheirHeadersFootersAndCodec(t *testing.T) {
	plain := formattest.NewTable(format, "id:int,name:string", "field.delim", ",")
	batch := plain.ReadBatch(t, formattest.NewFile("f", []byte("1,a\n2,b\n")))
	table := formattest.NewTable(format, "id:int,name:string", "field.delim", ",", "skip.header.line.count", "2", "skip.footer.line.count", "1")
	if _, got, err := table.Write(batch); string(got) != "id,name\n\n1,a\n2,b\n\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	for class, extension := range map[string]string{"Default": ".deflate", "Gzip": ".gz", "BZip2": ".bz2", "Snappy": ".snappy", "Lz4": ".lz4", "ZStandard": ".zst"} {
		table.Settings = conf.Of("hive.exec.compress.output", "true", "mapred.output.compression.codec", "org.apache.hadoop.io.compress."+class+"Codec")
		for _, batches := range [][]*vector.Batch{nil, {batch, batch}} {
			name, content, err := table.Write(batches...)
			if err != nil || name != "000000_0"+extension {
				t.Fatal(name, err)
			}
			table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(batches...), 5)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("\uFEFFa\rb\r\nc\n\nd", uint8(1), uint8(1), uint8(2))
	f.Fuzz(func(t *testing.T, content string, headers, footers, pieceSize uint8) {
		if content != "" {
			checkLines(t, content, int(headers%4), int(footers%4), 3, int64(pieceSize))
		}
	})
}
