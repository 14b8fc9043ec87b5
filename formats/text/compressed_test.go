package text_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"

	"hq/formats/formattest"
	"hq/vector"
)

// The files under testdata are from lzop 1.04. Each but stored.lzo holds the first lines of numbered.
func numbered(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%d,the same words", i%700))
	}
	return lines
}

func TestLZO(t *testing.T) {
	table := formattest.NewTable(format, "line:string")
	small, stored := formattest.Load(t, "testdata/small.lzo"), formattest.Load(t, "testdata/stored.lzo")
	all := slices.Concat(formattest.Load(t, "testdata/blocks.lzo"), stored, small)
	table.WantRows(t, formattest.NewFile("a.lzo", all), slices.Concat(numbered(40_000), []string{"x"}, numbered(40)), 1000)
	table.WantRows(t, formattest.NewFile("a.lzo.index", make([]byte, 8)), nil)
	table.CheckDamage(t, "a.lzo", small, func(rows []string, truncated bool) bool { return !truncated && slices.Equal(rows, numbered(40)) })

	const headerSize, blockHeadSize = 38, 12 // two lengths, as in Hadoop's framing, and a checksum
	framed := slices.Concat(small[headerSize:headerSize+8], small[headerSize+blockHeadSize:][:binary.BigEndian.Uint32(small[headerSize+4:])])
	table.WantRows(t, formattest.NewFile("a.lzo_deflate", framed), numbered(40))
}

// bzip2Streams compresses each text as a stream of blocks of 100 KB.
func bzip2Streams(t testing.TB, texts ...string) []byte {
	var packed bytes.Buffer
	for _, text := range texts {
		w, err := bzip2.NewWriter(&packed, &bzip2.WriterConfig{Level: 1})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
	}
	return packed.Bytes()
}

func TestBzip2BlocksAreSharedAmongPieces(t *testing.T) {
	table, lines := formattest.NewTable(format, "line:string"), numbered(30_000)
	f := formattest.NewFile("a.bz2", bzip2Streams(t, strings.Join(lines, "\r\n")))
	table.WantRows(t, f, lines, 101, 1500)

	reader, err := format.NewReader(table.ReadOptions())
	if err != nil {
		t.Fatal(err)
	}
	rows := 0
	if err := reader.Read(f, f.Size()/2, f.Size(), func(b *vector.Batch) error { rows += b.N; return nil }); err != nil || rows < len(lines)/4 {
		t.Errorf("the second half has %d rows: %v", rows, err)
	}
	formattest.NewTable(format, "line:string", "skip.header.line.count", "2").WantRows(t, f, lines[2:], 1500)
	formattest.NewTable(format, "line:string", "skip.footer.line.count", "2").WantRows(t, f, lines[:len(lines)-2], 1500)
}

func TestBzip2StreamsEndAnywhereInALine(t *testing.T) {
	r, parts := rand.New(rand.NewPCG(4, 4)), []string{"\n", "\r", "\r\n", "a", "bc"}
	table := formattest.NewTable(format, "line:string")
	for range 150 {
		texts := make([]string, 1+r.IntN(5))
		for i := range texts {
			for range r.IntN(4) {
				texts[i] += parts[r.IntN(len(parts))]
			}
		}
		want, err := table.Read(file(strings.Join(texts, "")), 0)
		if err != nil {
			t.Fatal(err)
		}
		table.WantRows(t, formattest.NewFile(fmt.Sprintf("%q.bz2", texts), bzip2Streams(t, texts...)), want, 1, 1+r.Int64N(80))
	}
}

func TestDamagedBzip2FailsInPieces(t *testing.T) {
	table, first := formattest.NewTable(format, "line:string"), len(bzip2Streams(t, "one\ntw"))
	good, want := bzip2Streams(t, "one\ntw", "o\nthree\n"), []string{"one", "two", "three"}
	for at := 1; at < len(good); at++ {
		changed := slices.Clone(good)
		changed[at] ^= 1 << (at % 8)
		if rows, err := table.Read(formattest.NewFile("a.bz2", changed), 7); err == nil && !slices.Equal(rows, want) {
			t.Errorf("changed at %d: %q", at, rows)
		}
		if _, err := table.Read(formattest.NewFile("a.bz2", good[:at]), 7); at != first && (err == nil || !strings.Contains(err.Error(), "a.bz2")) {
			t.Errorf("truncated at %d: %v", at, err)
		}
	}
}

func FuzzCompressed(f *testing.F) {
	f.Add(formattest.Load(f, "testdata/small.lzo"), uint8(0), uint8(0))
	f.Add([]byte("\x00\x00\x00\x02\x00\x00\x00\x06\x13x\n\x11\x00\x00"), uint8(1), uint8(0))
	f.Add(bzip2Streams(f, "one\ntw", "o\n"), uint8(2), uint8(9))
	f.Fuzz(func(t *testing.T, content []byte, kind, pieceSize uint8) {
		name := "fuzzed" + []string{".lzo", ".lzo_deflate", ".bz2"}[kind%3]
		if _, err := formattest.NewTable(format, "n:int").Read(formattest.NewFile(name, content), int64(pieceSize)); err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
