package parquet

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	peer "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

var errEnough = errors.New("enough rows")

// survive reads any bytes as a file, touching every value, and returns the rows; or -1 after an error, which must name the file.
func survive(t *testing.T, data []byte, options *formats.ReadOptions) int {
	r, _ := Format{}.NewReader(options)
	file, rows := newFile(data), 0
	err := r.Read(file, 0, file.Size(), func(b *vector.Batch) error {
		b.Clone()
		if rows += b.N; rows > 100_000 {
			return errEnough
		}
		return nil
	})
	if err == nil || errors.Is(err, errEnough) {
		return rows
	}
	if fault.KindOf(err) != fault.Data || !strings.HasPrefix(err.Error(), file.Name()) {
		t.Fatalf("the error does not blame the file: %v", err)
	}
	return -1
}

// damageable returns small files, and the columns that read any of them.
func damageable(t testing.TB) ([][]byte, *formats.Storage) {
	theirs, _ := encodedRows(rand.New(rand.NewPCG(1, 2)), 40)
	files := fixtures(t)
	for version := 1; version <= 2; version++ {
		data := peerFile(t, theirs, peer.DataPageVersion(version), peer.BloomFilters(peer.SplitBlockFilter(10, "id")))
		files = append(files, data)
	}
	return files, table(t, slices.Concat(fixtureColumns, encodedColumns[1:])...)
}

// probes are ways to read a file: all of it, and through filters that use statistics, dictionaries and skipping.
func probes(storage *formats.Storage) []*formats.ReadOptions {
	return []*formats.ReadOptions{
		allColumns(storage, 2048),
		allColumns(storage, 3, same(0, types.Int, types.Value{Int: 7}), where(6, func(v types.Value) bool { return v.Str != "" || v.Null })),
	}
}

func TestDamagedFilesFailByName(t *testing.T) {
	files, storage := damageable(t)
	r := rand.New(rand.NewPCG(11, 12))
	var before, after runtime.MemStats
	for _, data := range files {
		rows := survive(t, data, probes(storage)[0])
		if rows <= 0 {
			t.Fatal("the undamaged file does not read")
		}
		for range 400 {
			if survive(t, data[:1+r.IntN(len(data)-1)], probes(storage)[0]) >= 0 {
				t.Fatal("a truncated file was read")
			}
			damaged := bytes.Clone(data)
			at := r.IntN(len(data))
			copy(damaged[at:], [][]byte{{byte(r.Uint32())}, {data[at] ^ 1<<r.IntN(8)}, {0xfe, 0xff, 0xff, 0xff, 0x07}}[r.IntN(3)])
			runtime.ReadMemStats(&before)
			if got := survive(t, damaged, probes(storage)[0]); got >= 0 && got != rows {
				t.Fatalf("damage at offset %d gave %d rows of %d", at, got, rows)
			}
			survive(t, damaged, probes(storage)[1])
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Fatalf("damage at offset %d cost %d bytes", at, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func TestClaimedSizeIsTestedBeforeItIsAllocated(t *testing.T) {
	zeros := make([]byte, 6<<20)
	for compression, compress := range map[format.CompressionCodec]compressor{
		format.Zstd: zstdCodec.Encode, format.Brotli: peer.Brotli.Encode, format.Gzip: gzipCodec.Encode,
	} {
		src, _ := compress(nil, zeros)
		if got, err := decompress(compression, nil, src, len(zeros)); err != nil || !bytes.Equal(got, zeros) {
			t.Errorf("%v: got %d bytes and %v", compression, len(got), err)
		}
		if got, err := decompress(compression, nil, src, math.MaxInt32); err == nil || cap(got) > 0 {
			t.Errorf("%v: got %d bytes and %v", compression, cap(got), err)
		}
	}
}

type failingFile struct{ *memFile }

func (failingFile) ReadAt([]byte, int64) (int, error) { return 0, errEnough }

func TestFailedReadIsNotTheFilesFault(t *testing.T) {
	_, err := scan(failingFile{newFile(fixtures(t)[0])}, allColumns(table(t, "id int"), 10), math.MaxInt32)
	if !errors.Is(err, errEnough) || fault.KindOf(err) != fault.Environment {
		t.Errorf("got %v", err)
	}
}

func FuzzReader(f *testing.F) {
	files, storage := damageable(f)
	for _, data := range files {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, options := range probes(storage) {
			survive(t, data, options)
		}
	})
}

// FuzzValues reaches the decoders without the need to get past a page's header and checksum.
func FuzzValues(f *testing.F) {
	for _, encoding := range []format.Encoding{format.Plain, format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray, format.ByteStreamSplit} {
		f.Add(byte(encoding), []byte{0x80, 1, 4, 3, 0, 2, 1, 0, 0, 0, 1, 0, 0, 0, 0x80, 1, 4, 3, 2, 0, 0, 0, 0, 0, 'a', 'b', 'c', 'd'})
	}
	f.Fuzz(func(t *testing.T, encoding byte, data []byte) {
		for physical, size := range map[format.Type]int{format.Int32: 4, format.Int64: 8, format.ByteArray: 0, format.FixedLenByteArray: 3} {
			var d valueDecoder
			err := d.reset(format.Encoding(encoding), physical, size, data)
			for n := 0; n < 40 && err == nil; n++ {
				var s *stored
				if s, err = d.read(n); err != nil {
					break
				}
				outside := func(span vector.Span) bool { return int(span.Off)+int(span.Len) > len(s.data) }
				if size > 0 && len(s.data) != n*size || size == 0 && (len(s.spans) != n || slices.ContainsFunc(s.spans, outside)) {
					t.Fatalf("%d values of %v take %d bytes, in the spans %v", n, physical, len(s.data), s.spans)
				}
			}
		}
		var h hybrid
		h.reset(data, int(encoding%33))
		codes := make([]uint32, 13)
		for range 40 {
			if largest, err := h.read(codes); err == nil && largest != slices.Max(codes) {
				t.Fatalf("the largest of %v is not %d", codes, largest)
			}
		}
	})
}
