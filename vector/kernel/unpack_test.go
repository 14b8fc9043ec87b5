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

func TestKeepCodesAgreesWithSingleBits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := func(n int) []uint64 {
		s := make([]uint64, n)
		for i := range s {
			s[i] = random.Uint64()
		}
		return s
	}
	for range 300 {
		set, codes := words(1+random.IntN(9)), make([]uint32, random.IntN(400))
		start := words((len(codes) + 63) / 64)
		want := slices.Clone(start)
		for i := range codes {
			codes[i] = uint32(random.IntN(64 * len(set)))
			if set[codes[i]/64]>>(codes[i]%64)&1 == 0 {
				want[i/64] &^= 1 << (i % 64)
			}
		}
		for name, keep := range map[string]func([]uint64, []uint32, []uint64){"chosen": KeepCodes, "twin": keepCodesGo} {
			got := slices.Clone(start)
			if keep(got, codes, set); !slices.Equal(got, want) {
				t.Fatalf("%s: %d codes in %d words: got %x, want %x", name, len(codes), len(set), got, want)
			}
		}
	}
}
