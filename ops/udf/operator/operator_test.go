package operator

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"hq/vector"
	"hq/vector/types"
)

func TestNumberKeysOrderIntegersAndDoublesExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	near := func() int64 {
		return []int64{0, 1 << 53, -1 << 53, 1 << 62, math.MaxInt64}[r.IntN(5)] + r.Int64N(2200) - 1100
	}
	for range 20000 {
		x, y := near(), near()
		if integerKey(x).Cmp(integerKey(y)) != cmp.Compare(x, y) {
			t.Fatalf("%d and %d are out of order", x, y)
		}
		f := float64(y) / float64(1+r.IntN(2))
		if integerKey(x).Cmp(doubleKey(f)) != new(big.Float).SetInt64(x).Cmp(big.NewFloat(f)) {
			t.Fatalf("%d and %v are out of order", x, f)
		}
	}
	for text, want := range map[string]bool{"12": true, " -12 ": true, "10": true, "12.00": true, "12.50": false, "12.05": false, "1e2": false, "": false} {
		if _, got := parseWhole([]byte(text)); got != want {
			t.Errorf("whether %q is whole: got %v", text, got)
		}
	}
}

func TestRemainderIsMathMod(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	draw := func() float64 {
		return []float64{float64(r.IntN(40)-20) / 10, r.NormFloat64() * math.Pow10(r.IntN(40)-20), math.Inf(1), math.NaN()}[r.IntN(20)%19%4]
	}
	for range 50000 {
		a, b := draw(), draw()
		if got, want := remainder(a, b), math.Mod(a, b); math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Fatalf("%v %% %v: got %v, want %v", a, b, got, want)
		}
	}
}

func TestListsOfAnyLengthFindJustTheirItems(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	draw := func(typ *types.Type, n int) *vector.Vector {
		v := vector.New(typ)
		for range n {
			x := r.Int64N(60)
			text := strings.Repeat("a", int(x/5)) + []string{"", "\x00", "b", "\x00a", "baaaaaaaa"}[x%5]
			f := []float64{math.NaN(), math.Copysign(0, -1), 0, float64(x)}[min(x, 3)]
			v.AppendValue(types.Value{Int: x << 58, Float: f, Wide: types.Time(x/3, x%3), Str: text})
		}
		return v
	}
	for _, typ := range []*types.Type{types.BigInt, types.Double, types.Timestamp, types.String} {
		for count := range 40 {
			items, rows := draw(typ, count), draw(typ, 130)
			var found vector.Bitmap
			found.Fill(rows.N)
			finder(items)(rows, found)
			for i := range rows.N {
				want := false
				for k := range items.N {
					want = want || vector.Compare(rows, i, items, k) == 0
				}
				if found.Has(i) != want {
					t.Fatalf("%+v among %d items of %s: got %v", rows.Value(i), count, typ, !want)
				}
			}
		}
	}
}
