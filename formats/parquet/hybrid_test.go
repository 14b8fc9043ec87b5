package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"hq/vector"
)

// Writers differ in where they start a run, so the runs here have any length and order.
func TestHybridReadsAnyRuns(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 16))
	for round := range 600 {
		width := []int{1, round % 33}[round%2]
		value := func() uint32 { return uint32(r.Uint64() & (1<<width - 1)) }
		var data []byte
		var want []uint32
		for range 60 {
			if n := 1 + r.IntN(1<<r.IntN(9)); r.IntN(4) > 0 {
				x := value()
				data, want = appendRepeated(data, x, n, width), append(want, slices.Repeat([]uint32{x}, n)...)
			} else {
				from := len(want)
				for range (n + 7) &^ 7 {
					want = append(want, value())
				}
				data = appendPackedRun(data, want[from:], width)
			}
		}
		var h hybrid
		h.reset(data, width)
		for len(want) > 0 {
			n := 1 + r.IntN(min(len(want), 1<<r.IntN(11)))
			checkHybridStep(t, &h, want[:n], r.IntN(3))
			want = want[n:]
		}
		if h.skip(1) == nil {
			t.Fatal("a value was read beyond the end")
		}
	}
}

func checkHybridStep(t *testing.T, h *hybrid, want []uint32, way int) {
	switch {
	case way == 0:
		if err := h.skip(len(want)); err != nil {
			t.Fatal(err)
		}
	case way == 1 && h.width == 1:
		var got, zeros vector.Bitmap
		zeros.Clear(len(want))
		for i, x := range want {
			if x == 0 {
				zeros.Add(i)
			}
		}
		if err := h.readZeros(&got, len(want)); err != nil || !slices.Equal(got, zeros) {
			t.Fatalf("got %x and %v, want %x", got, err, zeros)
		}
	default:
		got := make([]uint32, len(want))
		if largest, err := h.read(got); err != nil || !slices.Equal(got, want) || largest != slices.Max(want) {
			t.Fatalf("width %d: got %v, %d and %v, want %v", h.width, got, largest, err, want)
		}
	}
}
