package unzstd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hq/formats/codec/internal/codectest"
	"hq/vector/kernel"
)

var reference, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<24))

func decompress(t *testing.T, frames []byte, size int) ([]byte, bool) {
	dst := codectest.Fenced(t, size)
	n, ok := Decompress(dst, frames)
	return dst[:n], ok
}

func checkRoundTrip(t *testing.T, frames, data []byte) {
	t.Helper()
	for _, room := range []int{0, 100} {
		if got, ok := decompress(t, frames, len(data)+room); ok != kernel.Accelerated() || ok && !bytes.Equal(got, data) {
			t.Fatalf("%d bytes, with room for %d more: got %v, or other bytes", len(data), room, ok)
		}
	}
	if _, ok := decompress(t, frames, len(data)/2); ok && len(data) > 0 {
		t.Fatalf("%d bytes fitted in half as many", len(data))
	}
}

func TestAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, level := range []zstd.EncoderLevel{zstd.SpeedFastest, zstd.SpeedDefault, zstd.SpeedBetterCompression} {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(level == zstd.SpeedDefault),
			zstd.WithZeroFrames(true), zstd.WithEncoderConcurrency(1))
		for range 100 {
			data := codectest.Sample(random, random.IntN(1<<random.IntN(20)))
			frame := encoder.EncodeAll(data, nil)
			checkRoundTrip(t, frame, data)
			checkRoundTrip(t, bytes.Repeat(frame, 2), bytes.Repeat(data, 2))
			if _, ok := decompress(t, frame[:random.IntN(len(frame))], len(data)); ok {
				t.Fatal("a frame that was cut short was taken")
			}
			for range 8 {
				damaged := bytes.Clone(frame)
				damaged[random.IntN(len(frame))] ^= 1 << random.IntN(8)
				want, err := reference.DecodeAll(damaged, nil)
				// The library also minds the size of the window, in the sixth byte.
				if got, ok := decompress(t, damaged, len(data)); ok && damaged[5] == frame[5] && (err != nil || !bytes.Equal(got, want)) {
					t.Fatalf("took %x, for which the library gives %v or other bytes", damaged, err)
				}
			}
		}
	}
}

func TestReadsWhatTheToolWrites(t *testing.T) {
	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip("there is no zstd command")
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 30 {
		data := codectest.Sample(random, random.IntN(1<<(8+random.IntN(12))))
		tool := exec.Command("zstd", "-c", "--single-thread", fmt.Sprint("--size-hint=", len(data)), []string{"--fast=3", "-1", "-3", "-7", "-13"}[i%5])
		tool.Stdin = bytes.NewReader(data)
		frame, err := tool.Output()
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, frame, data)
	}
}

func FuzzDecompress(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderCRC(false))
	for range 20 {
		f.Add(encoder.EncodeAll(codectest.Sample(random, 600), nil))
	}
	f.Fuzz(func(t *testing.T, frames []byte) {
		got, ok := decompress(t, frames, 1<<13)
		if want, err := reference.DecodeAll(frames, nil); ok && err == nil && !bytes.Equal(got, want) {
			t.Errorf("the library gives other bytes for %x", frames)
		}
	})
}
