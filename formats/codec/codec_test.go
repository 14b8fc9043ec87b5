package codec

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

func compress(t testing.TB, c *Codec, members ...[]byte) []byte {
	var out bytes.Buffer
	w, err := c.NewCompressor()
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range members {
		w.Reset(&out)
		if _, err := w.Write(member); err != nil {
			t.Fatal(err)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

func byExtension(t testing.TB, name string) *Codec {
	c, err := ByExtension(name)
	if c == nil {
		t.Fatalf("%s: no codec: %v", name, err)
	}
	return c
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

func TestHivesFilesDecompress(t *testing.T) {
	want, err := os.ReadFile("../../conformance/fixtures/big/text/000000_0")
	files, _ := filepath.Glob("../../conformance/fixtures/big/text_*/*")
	if err != nil || len(files) < 4 {
		t.Fatal(files, err)
	}
	var d Decompressor
	for _, name := range files {
		content, _ := os.ReadFile(name)
		if got, err := d.Append(byExtension(t, name), nil, content, 1<<20); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
		if _, err := d.Append(byExtension(t, name), nil, content, 1000); err == nil {
			t.Errorf("%s: the limit was ignored", name)
		}
	}
}

func TestMembersAreConcatenated(t *testing.T) {
	members := [][]byte{noise(writtenBlock + 1), nil}
	for range 200 {
		members = append(members, []byte("a line\n"))
	}
	var d Decompressor
	for i := range writable() {
		r, err := d.Open(&codecs[i], bytes.NewReader(compress(t, &codecs[i], members...)))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, bytes.Join(members, nil)) {
			t.Errorf("%s: %d bytes, %v", codecs[i].Class, len(got), err)
		}
	}
}

func TestEveryTruncationFails(t *testing.T) {
	var d Decompressor
	for i := range writable() {
		content := compress(t, &codecs[i], []byte(strings.Repeat("some text, ", 20)))
		for n := 1; n < len(content); n++ {
			if got, err := d.Append(&codecs[i], nil, content[:n], 1<<20); err == nil {
				t.Errorf("%s: %d of %d bytes gave %d and no error", codecs[i].Class, n, len(content), len(got))
			}
		}
	}
}

func TestTheUsualToolsReadWhatIsWritten(t *testing.T) {
	want := []byte(strings.Repeat("some text\n", 1000))
	for extension, tool := range map[string]string{".gz": "gzip", ".bz2": "bzip2", ".zst": "zstd"} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skip(err)
			}
			command := exec.Command(tool, "-dc")
			command.Stdin = bytes.NewReader(compress(t, byExtension(t, extension), want))
			if got, err := command.Output(); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes, %v", len(got), err)
			}
		})
	}
}

func TestBlocksYieldExactlyTheirSize(t *testing.T) {
	want := append(noise(100), make([]byte, 2*writtenBlock)...)
	rawLZ4 := make([]byte, lz4.CompressBlockBound(len(want)))
	n, _ := lz4.CompressBlock(want, rawLZ4, nil)
	for name, c := range map[string]struct {
		block Block
		src   []byte
	}{
		"snappy":     {SnappyBlock, snappy.Encode(nil, want)},
		"lz4":        {LZ4Block, rawLZ4[:n]},
		"hadoop lz4": {HadoopLZ4Block, compress(t, byExtension(t, ".lz4"), want)},
		"zstd":       {ZstdBlock, compress(t, byExtension(t, ".zst"), want[:9], want[9:])},
		"gzip":       {GzipBlock, compress(t, byExtension(t, ".gz"), want[:9], want[9:])},
	} {
		dst := make([]byte, len(want)+1)
		if err := c.block(dst[:len(want)], c.src); err != nil || !bytes.Equal(dst[:len(want)], want) {
			t.Errorf("%s: %v", name, err)
		}
		if c.block(dst, c.src) == nil || c.block(dst[:len(want)-1], c.src) == nil || c.block(dst[:len(want)], c.src[:len(c.src)-1]) == nil {
			t.Errorf("%s took a wrong size", name)
		}
	}
}

func TestUnknownCodecsAreRefusedByName(t *testing.T) {
	if _, err := ByClass("com.example.Codec"); err == nil || !strings.Contains(err.Error(), "com.example.Codec") {
		t.Error(err)
	}
	if _, err := ByExtension("file:/t/a.xz"); err == nil || !strings.Contains(err.Error(), "file:/t/a.xz") {
		t.Error(err)
	}
	if c, err := ByExtension("file:/t.gz/000000_0"); c != nil || err != nil {
		t.Error(c, err)
	}
}

func FuzzDecompress(f *testing.F) {
	for i := range writable() {
		f.Add(uint8(i), compress(f, &codecs[i], []byte("one, one, one, one"), []byte("two")))
	}
	var d Decompressor
	f.Fuzz(func(t *testing.T, which uint8, src []byte) {
		c := &codecs[int(which)%len(codecs)]
		got, err := d.Append(c, nil, src, 1<<20)
		if c.Extension != ".lz4" || err != nil {
			return
		}
		block := make([]byte, len(got))
		if err := HadoopLZ4Block(block, src); err != nil || !bytes.Equal(block, got) {
			t.Errorf("the stream gives %q, and the block %q, %v", got, block, err)
		}
	})
}

// writable returns the codecs that can make their own test data. They come first.
func writable() []Codec {
	return codecs[:slices.IndexFunc(codecs[:], func(c Codec) bool { return c.newCompressor == nil })]
}

func TestAnAbandonedStreamLeavesNothingBehind(t *testing.T) {
	for i := range writable() {
		c, d := &codecs[i], new(Decompressor)
		r, err := d.Open(c, bytes.NewReader(compress(t, c, []byte("abandoned"))))
		if err == nil {
			_, err = r.Read(make([]byte, 1))
		}
		if got, nextErr := d.Append(c, nil, compress(t, c, []byte("next")), 100); err != nil || nextErr != nil || string(got) != "next" {
			t.Errorf("%s: got %q, %v, %v", c.Class, got, err, nextErr)
		}
	}
}
