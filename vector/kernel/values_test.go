package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

var rowCounts = []int{0, 1, 15, 16, 63, 64, 65, 200, 2048}

func drawn[T any](n int, draw func() T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = draw()
	}
	return x
}

func edgyInt(r *rand.Rand) int64 {
	edges := []int64{0, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, 1 << 32}
	return edges[r.IntN(len(edges))] + r.Int64N(5) - 2
}

func edgyFloat(r *rand.Rand) float64 {
	edges := []float64{0, math.Copysign(0, -1), 1, -1.5, math.NaN(), math.Inf(1), math.Inf(-1), 1e300}
	return edges[r.IntN(len(edges))]
}

// checkVerdicts checks a kernel and its Go twin against the definition of each row's verdict.
func checkVerdicts(t *testing.T, name string, n int, want func(i int) bool, kernels ...func(dst []uint64)) {
	t.Helper()
	expected := make([]uint64, (n+63)/64)
	for i := range n {
		expected[i/64] |= Bit(want(i)) << (i % 64)
	}
	for k, kernel := range kernels {
		got := slices.Repeat([]uint64{0xAAAA}, len(expected))
		if kernel(got); !slices.Equal(got, expected) {
			t.Fatalf("%s, form %d, %d rows: got %x, want %x", name, k, n, got, expected)
		}
	}
}

func TestComparisonsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, n := range slices.Repeat(rowCounts, 40) {
		a, b := drawn(n, func() int64 { return edgyInt(r) }), drawn(n, func() int64 { return edgyInt(r) })
		low, high := edgyInt(r), edgyInt(r)
		checkVerdicts(t, "IntsInRange", n, func(i int) bool { return low <= a[i] && a[i] <= high },
			func(dst []uint64) { IntsInRange(dst, a, low, high) })
		checkVerdicts(t, "IntsInRange of all", n, func(int) bool { return true },
			func(dst []uint64) { IntsInRange(dst, a, math.MinInt64, math.MaxInt64) })
		low, high = min(low, high), max(low, high)
		checkVerdicts(t, "intsInRangeGo", n, func(i int) bool { return low <= a[i] && a[i] <= high },
			func(dst []uint64) { intsInRangeGo(dst, a, low, high) })
		checkVerdicts(t, "EqualInts", n, func(i int) bool { return a[i] == b[i] },
			func(dst []uint64) { EqualInts(dst, a, b) }, func(dst []uint64) { equalIntsGo(dst, a, b) })
		checkVerdicts(t, "GreaterInts", n, func(i int) bool { return a[i] > b[i] },
			func(dst []uint64) { GreaterInts(dst, a, b) }, func(dst []uint64) { greaterIntsGo(dst, a, b) })

		f, from, to := drawn(n, func() float64 { return edgyFloat(r) }), edgyFloat(r), edgyFloat(r)
		checkVerdicts(t, "FloatsInRange", n, func(i int) bool { return from <= f[i] && f[i] <= to },
			func(dst []uint64) { FloatsInRange(dst, f, from, to) }, func(dst []uint64) { floatsInRangeGo(dst, f, from, to) })

		table := drawn(1+r.IntN(9), r.Uint64)
		codes := drawn(n, func() uint32 { return r.Uint32N(uint32(64 * len(table))) })
		checkVerdicts(t, "LookUpBits", n, func(i int) bool { return table[codes[i]/64]>>(codes[i]%64)&1 != 0 },
			func(dst []uint64) { LookUpBits(dst, codes, table) }, func(dst []uint64) { lookUpBitsGo(dst, codes, table) })
	}
}

func TestIntegerArithmeticWrapsAndReportsOverflow(t *testing.T) {
	type kernel func(dst, a, b []int64) bool
	operations := []struct {
		exact   func(z, x, y *big.Int) *big.Int
		wrapped func(x, y int64) int64
		kernels []kernel
	}{
		{(*big.Int).Add, func(x, y int64) int64 { return x + y }, []kernel{AddInts, addIntsGo}},
		{(*big.Int).Sub, func(x, y int64) int64 { return x - y }, []kernel{SubtractInts, subtractIntsGo}},
		{(*big.Int).Mul, func(x, y int64) int64 { return x * y }, []kernel{MultiplyInts, multiplyIntsGo}},
	}
	r := rand.New(rand.NewPCG(2, 2))
	small := func() int64 { return int64(int32(r.Uint32())) }
	for _, n := range slices.Repeat(rowCounts[1:8], 100) {
		a, b, odd := drawn(n, small), drawn(n, small), r.IntN(n)
		a[odd], b[odd] = edgyInt(r), edgyInt(r)
		for o, operation := range operations {
			wantExact := operation.exact(new(big.Int), big.NewInt(a[odd]), big.NewInt(b[odd])).IsInt64()
			for _, kernel := range operation.kernels {
				dst := make([]int64, n)
				if exact := kernel(dst, a, b); exact != wantExact {
					t.Fatalf("operation %d on %d and %d: exact is %v", o, a[odd], b[odd], exact)
				}
				for i, got := range dst {
					if got != operation.wrapped(a[i], b[i]) {
						t.Fatalf("operation %d on %d and %d: got %d", o, a[i], b[i], got)
					}
				}
			}
		}
	}
}

func TestFloatArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, n := range rowCounts {
		a, b := drawn(n, r.NormFloat64), drawn(n, r.NormFloat64)
		sums, differences, products := make([]float64, n), make([]float64, n), make([]float64, n)
		AddFloats(sums, a, b)
		SubtractFloats(differences, a, b)
		MultiplyFloats(products, a, b)
		for i := range n {
			if sums[i] != a[i]+b[i] || differences[i] != a[i]-b[i] || products[i] != a[i]*b[i] {
				t.Fatalf("row %d of %d: got %v, %v and %v", i, n, sums[i], differences[i], products[i])
			}
		}
	}
}

func TestSetBitsGatherAndFill(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, n := range rowCounts {
		bitmap := drawn(n, func() uint64 { return []uint64{0, math.MaxUint64, r.Uint64(), 1 << r.IntN(64)}[r.IntN(4)] })
		var want []uint32
		for i := range uint32(64 * n) {
			if bitmap[i/64]>>(i%64)&1 != 0 {
				want = append(want, i)
			}
		}
		for _, kernel := range []func([]uint32, []uint64) int{SetBits, setBitsGo} {
			got := make([]uint32, 64*n)
			if got = got[:kernel(got, bitmap)]; !slices.Equal(got, want) {
				t.Fatalf("SetBits of %d words: got %v, want %v", n, got, want)
			}
		}
		src, dst := drawn(64*n, r.Int64), make([]int64, len(want))
		Gather(dst, src, want)
		if !slices.EqualFunc(dst, want, func(x int64, row uint32) bool { return x == src[row] }) {
			t.Fatalf("Gather of %d rows is wrong", len(want))
		}
		if Fill(dst, 7); !slices.Equal(dst, slices.Repeat([]int64{7}, len(dst))) {
			t.Fatalf("Fill of %d rows is wrong", len(dst))
		}
	}
}
