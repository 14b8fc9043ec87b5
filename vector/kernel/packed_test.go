package kernel

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackBigEndianAgreesWithSingleBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= 64; width += 1 + 7*int(Bit(width >= 32)) {
		for round := range 30 {
			want, zigzag := make([]int64, 1+random.IntN(300)), round%2 == 0
			src := make([]byte, (len(want)*width+7)/8+random.IntN(2)*40)
			for i := range want {
				x := random.Uint64() >> (64 - width)
				for b := range width {
					src[(i*width+b)/8] |= byte(x>>(width-1-b)&1) << (7 - (i*width+b)%8)
				}
				if want[i] = int64(x); zigzag {
					want[i], _ = binary.Varint(binary.AppendUvarint(nil, x))
				}
			}
			for name, unpack := range map[string]func([]int64, []byte, int, bool){"chosen": UnpackBigEndian, "twin": unpackBigEndianGo} {
				got := make([]int64, len(want))
				if unpack(got, src, width, zigzag); !slices.Equal(got, want) {
					t.Fatalf("%s, width %d: got %v, want %v", name, width, got, want)
				}
			}
		}
	}
}

func TestZigzagVarintsAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 1000 {
		var want []int64
		var src []byte
		for range random.IntN(400) {
			want = append(want, int64(random.Uint64())>>(63-random.IntN(1+round%56)))
			src = binary.AppendVarint(src, want[len(want)-1])
		}
		size := len(src)
		if src = append(src, 0x80); round%2 == 0 { // what follows is cut short, or too long
			src = append(binary.AppendVarint(src, 1<<50), make([]byte, 100)...)
		}
		for name, decode := range map[string]func([]int64, []byte) (int, int){"chosen": ZigzagVarints, "twin": zigzagVarintsGo} {
			for _, room := range []int{len(want), len(want) + 200} {
				got := make([]int64, room)
				if n, used := decode(got, src); !slices.Equal(got[:n], want) || used != size {
					t.Fatalf("%s: got %v from %d bytes, want %v from %d", name, got[:n], used, want, size)
				}
			}
		}
	}
}

func TestNarrowInts(t *testing.T) {
	for n := 1; n < 50; n++ {
		src, want, got := make([]int64, n), make([]uint32, n), make([]uint32, n)
		for i := range src {
			want[i] = uint32(i+n) * 0x9e3779b9
			src[i] = int64(i)<<32 | int64(want[i])
		}
		if largest := NarrowInts(got, src); !slices.Equal(got, want) || largest != slices.Max(want) {
			t.Fatalf("got %v with largest %d, want %v", got, largest, want)
		}
	}
}
