package kernel

import (
	"encoding/binary"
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

func TestSpreadAgreesWithSingleRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		n, share := random.IntN(400), random.IntN(11)
		var src, want []uint32
		gaps := make([]uint64, (n+63)/64)
		for i := range n {
			if random.IntN(10) < share {
				gaps[i/64] |= 1 << (i % 64)
				want = append(want, 7)
			} else {
				x := random.Uint32()
				src, want = append(src, x), append(want, x)
			}
		}
		src = append(src, make([]uint32, n-len(src))...)
		for name, spread := range map[string]func([]uint32, []uint32, []uint64, uint32){"chosen": Spread, "twin": spreadGo} {
			got := make([]uint32, n)
			if spread(got, src, gaps, 7); !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
	}
}

func TestWidenInt32sKeepsSigns(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var src []byte
	var want []int64
	for range 40 {
		x := random.Uint32()
		src, want = binary.LittleEndian.AppendUint32(src, x), append(want, int64(int32(x)))
		for name, widen := range map[string]func([]int64, []byte){"chosen": WidenInt32s, "twin": widenInt32sGo} {
			got := make([]int64, len(want))
			if widen(got, src); !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", name, got, want)
			}
		}
	}
}

func TestShortRunsAgreesWithTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for range 500 {
		size := random.IntN(5)
		mask := uint32(1<<(8*size) - 1)
		var src []byte
		var all []uint32
		for range random.IntN(30) {
			count, x := 1+random.IntN(63), random.Uint32()&mask
			src = binary.LittleEndian.AppendUint32(append(src, byte(2*count)), x)[:len(src)+1+size]
			all = append(all, slices.Repeat([]uint32{x}, count)...)
		}
		src = append(src, []byte{0, 3, 0x80}[random.IntN(3)], 2, 2, 2, 2)[:len(src)+random.IntN(6)]
		room := random.IntN(1000)
		got := make([]uint32, room+1)
		n, used, largest := ShortRuns(got[:room], src, size)
		wantN, wantUsed, wantLargest := shortRunsGo(make([]uint32, room), src, size, mask)
		if n != wantN || used != wantUsed || largest != wantLargest || !slices.Equal(got[:n], all[:n]) || got[room] != 0 {
			t.Fatalf("%x: got %d values from %d bytes, want %d from %d", src, n, used, wantN, wantUsed)
		}
	}
}
