package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackBitsAgreesWithSingleBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := range 33 {
		for range 30 {
			want := make([]uint32, 1+random.IntN(300))
			src := make([]byte, (len(want)*width+7)/8+random.IntN(2)*40)
			for i := range want {
				want[i] = uint32(random.Uint64() & (1<<width - 1))
				for b := range width {
					src[(i*width+b)/8] |= byte(want[i]>>b&1) << ((i*width + b) % 8)
				}
			}
			for name, unpack := range map[string]func([]uint32, []byte, int) uint32{"chosen": UnpackBits, "twin": unpackBitsGo} {
				got := make([]uint32, len(want))
				if largest := unpack(got, src, width); !slices.Equal(got, want) || largest != slices.Max(want) {
					t.Fatalf("%s, width %d: got %v with largest %d, want %v", name, width, got, largest, want)
				}
			}
		}
	}
}
