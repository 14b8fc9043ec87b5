package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	peer "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"hq/formats/columnar"
	"hq/vector"
)

// nearSnappy compresses 64 KB at a time, as Google's library does.
type nearSnappy struct{ snappy.Codec }

func (*nearSnappy) Encode(dst, src []byte) ([]byte, error) {
	dst = binary.AppendUvarint(dst[:0], uint64(len(src)))
	for part := range slices.Chunk(src, snappyHistory) {
		block := s2.EncodeSnappy(nil, part)
		_, n := binary.Uvarint(block)
		dst = append(dst, block[n:]...)
	}
	return dst, nil
}

func TestHugePageIsReadInPieces(t *testing.T) {
	type row struct {
		S *string `parquet:"s,optional,plain"`
	}
	rows := make([]row, 20_000)
	for i := range rows {
		if i%7 > 0 {
			rows[i].S = new(fmt.Sprintf("%x%1000d", uint64(i)*0x9e3779b97f4a7c15, i))
		}
	}
	for i, compression := range []compress.Codec{&peer.Uncompressed, &nearSnappy{}, &peer.Gzip, &peer.Zstd} {
		file := newFile(peerFile(t, rows, peer.Compression(compression), peer.PageBufferSize(1<<30), peer.DataPageVersion(1+i/2)))
		r, _ := Format{}.NewReader(allColumns(table(t, "s string"), 500))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		left := rows
		err := r.Read(file, 0, file.Size(), func(b *vector.Batch) error {
			for i, want := range left[:b.N] {
				if v := b.Cols[0]; v.IsNull(i) != (want.S == nil) || want.S != nil && string(v.Bytes(i)) != *want.S {
					return fmt.Errorf("row %d differs", len(rows)-len(left)+i)
				}
			}
			left = left[b.N:]
			return nil
		})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err != nil || len(left) > 0 || used > hugePage {
			t.Errorf("%v: got %v, with %d rows left, in %d bytes", compression, err, len(left), used)
		}
	}
}

func readSnappyStream(block []byte, size int) ([]byte, error) {
	whole := section{source: &columnar.Source{}, end: int64(len(block))}
	if err := whole.source.Open(newFile(block)); err != nil {
		return nil, err
	}
	return io.ReadAll(&snappyStream{whole: whole, in: whole, size: size})
}

func TestSnappyStream(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	// grow adds noise, and copies from up to a given distance back.
	grow := func(data []byte, size, noise, reach int) []byte {
		for len(data) < size {
			for range 1 + r.IntN(noise) {
				data = append(data, byte(r.Uint32()))
			}
			from := len(data) - 1 - r.IntN(min(reach, len(data)))
			data = append(data, data[from:min(from+r.IntN(100), len(data))]...)
		}
		return data
	}
	near := grow(nil, 2<<20, 20, 60_000)
	for name, data := range map[string][]byte{
		"near": near, "long literals": grow(nil, 2<<20, 1<<20, 100), "far": append(slices.Clone(near), near[1<<20:]...),
	} {
		cut, _ := new(nearSnappy).Encode(nil, data)
		for _, block := range [][]byte{cut, s2.EncodeSnappyBetter(nil, data)} {
			if got, err := readSnappyStream(block, len(data)); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s: got %d bytes of %d, and %v", name, len(got), len(data), err)
			}
			if _, err := readSnappyStream(block[:len(block)-1], len(data)); err == nil {
				t.Errorf("%s: a truncated block was read", name)
			}
		}
	}
}

func FuzzSnappyStream(f *testing.F) {
	f.Add(s2.EncodeSnappy(nil, bytes.Repeat([]byte("some text "), 30)))
	f.Fuzz(func(t *testing.T, block []byte) {
		size, _ := binary.Uvarint(block)
		if size == 0 || size > 1<<20 {
			return
		}
		if got, err := readSnappyStream(block, int(size)); err == nil {
			if want, err := s2.Decode(nil, block); err == nil && !bytes.Equal(got, want) {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}
