package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGroupKernelsAgreeWithTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 70 {
		values, groups, codes := make([]int64, n), make([]uint32, n), make([]uint32, n)
		for i := range values {
			values[i], groups[i], codes[i] = random.Int64N(1<<46)-1<<45, random.Uint32N(9), random.Uint32N(300)
		}
		var want [4]int64
		sumByGroupGo(&want, values, groups, 4, 0)
		if got, exact := SumByGroup(values, groups, 4); got != want || !exact {
			t.Errorf("SumByGroup of %d rows = %v, %v; want %v", n, got, exact, want)
		}
		if n > 0 {
			values[random.IntN(n)] = -1 << 47
			if _, exact := SumByGroup(values, groups, 4); exact {
				t.Errorf("SumByGroup of %d rows vouches for a huge value", n)
			}
		}

		got := slices.Clone(groups)
		MultiplyAdd(got, 300, codes)
		if multiplyAddGo(groups, 300, codes); !slices.Equal(got, groups) {
			t.Errorf("MultiplyAdd of %d rows = %v, want %v", n, got, groups)
		}
	}
}

func TestLookup(t *testing.T) {
	got := make([]uint32, 5)
	if all := Lookup(got, []uint32{1, 4, 16}, []uint32{1, 1, 0, 1, 2}); all != 21 || !slices.Equal(got, []uint32{4, 4, 1, 4, 16}) {
		t.Errorf("got %v and %d", got, all)
	}
}
