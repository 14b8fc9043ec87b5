package inflate

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/flate"

	"hq/formats/codec/internal/codectest"
)

func compress(framing Framing, level int, data []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch framing {
	case Bare:
		w, _ = flate.NewWriter(&packed, level)
	case Zlib:
		w, _ = zlib.NewWriterLevel(&packed, level)
	default:
		z, _ := gzip.NewWriterLevel(&packed, level)
		if len(data)%2 == 0 {
			z.Name, z.Comment, z.Extra = "name", "comment", data[:min(len(data), 3000)]
		}
		w = z
	}
	w.Write(data) //nolint:errcheck // a Buffer cannot fail
	w.Close()
	return packed.Bytes()
}

// both decompresses src as a block of up to size bytes and as a stream, and checks that the two agree.
func both(t *testing.T, r *Reader, src []byte, framing Framing, size int) ([]byte, error) {
	t.Helper()
	dst := codectest.Fenced(t, size)
	n, err := Decompress(dst, src, framing)
	var streamed []byte
	streamErr := r.Reset(iotest.HalfReader(bytes.NewReader(src)), framing)
	if streamErr == nil {
		streamed, streamErr = io.ReadAll(io.LimitReader(r, int64(size)+1))
	}
	if !errors.Is(err, ErrTooLong) && (!errors.Is(err, streamErr) || !bytes.Equal(dst[:n], streamed)) {
		t.Fatalf("a block gives %d bytes and %v, but a stream %d and %v", n, err, len(streamed), streamErr)
	}
	return dst[:n], err
}

func TestReadsWhatTheLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var r Reader
	for i := range 240 {
		framing, level := Framing(i%3), []int{flate.HuffmanOnly, flate.NoCompression, 1, 4}[i%4]
		data := codectest.Sample(random, random.IntN(1<<random.IntN(21)))
		packed := compress(framing, level, data)
		cut := packed[:random.IntN(len(packed))]
		if got, err := both(t, &r, cut, framing, len(data)); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(data, got) {
			t.Fatalf("case %d, cut short: got %v, or other bytes", i, err)
		}
		if framing != Bare {
			damaged := bytes.Clone(packed)
			damaged[random.IntN(len(packed))] ^= 1 << random.IntN(8)
			if got, err := both(t, &r, damaged, framing, len(data)); err == nil && !bytes.Equal(got, data) {
				t.Fatalf("case %d: damage went unnoticed", i)
			}
			packed, data = bytes.Repeat(packed, 2), bytes.Repeat(data, 2)
		}
		if got, err := both(t, &r, packed, framing, len(data)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("case %d: got %v, or other bytes", i, err)
		}
		if _, err := both(t, &r, packed, framing, len(data)/2); len(data) > 0 && !errors.Is(err, ErrTooLong) {
			t.Fatalf("case %d, with half the room: got %v", i, err)
		}
	}
}

func TestWhatFollowsAMemberMustBeOne(t *testing.T) {
	for _, framing := range []Framing{Zlib, Gzip} {
		if _, err := both(t, new(Reader), append(compress(framing, 1, []byte("a")), "and more besides"...), framing, 100); err == nil {
			t.Errorf("framing %d passed over the rest", framing)
		}
	}
}

func FuzzAgreesWithTheLibrary(f *testing.F) {
	const size = 1 << 14
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(compress(Bare, 6, codectest.Sample(random, random.IntN(1000))))
	}
	var r Reader
	f.Fuzz(func(t *testing.T, src []byte) {
		got, err := both(t, &r, src, Bare, size)
		want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(src)), size+1))
		if len(want) <= size && ((err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want)) {
			t.Errorf("%x: got %v, where the library gives %v or other bytes", src, err, wantErr)
		}
		_, _ = both(t, &r, append([]byte{0x1F, 0x8B, 8}, src...), Gzip, size)
	})
}
