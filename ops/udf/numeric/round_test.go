package numeric

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

// exactly rounds x to so many digits with fractions of any size.
func exactly(x *big.Rat, digits int, m mode) float64 {
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(digits))
	scaled := new(big.Rat).Mul(x, unit)
	whole, rest := new(big.Int).QuoRem(scaled.Num(), scaled.Denom(), new(big.Int))
	order := new(big.Int).Lsh(rest, 1).CmpAbs(scaled.Denom())
	if m != towardZero && (order > 0 || order == 0 && (m == halfUp || whole.Bit(0) == 1)) {
		whole.Add(whole, big.NewInt(int64(x.Sign())))
	}
	f, _ := scaled.Quo(scaled.SetInt(whole), unit).Float64()
	return f
}

func TestDoublesRoundAsBigDecimalDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		x := []float64{float64(r.IntN(200000)-100000) / math.Pow10(r.IntN(7)), r.NormFloat64() * math.Pow10(r.IntN(30)-12)}[r.IntN(2)]
		digits, m := r.IntN(14)-4, mode(r.IntN(3))
		printed, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
		if got, want := roundPrinted(x, digits, m), exactly(printed, digits, m); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%v to %d digits in mode %d: got %v, want %v", x, digits, m, got, want)
		}
		if got, want := truncateExactly(x, digits), exactly(new(big.Rat).SetFloat64(x), digits, towardZero); got != want {
			t.Fatalf("%v cut to %d digits: got %v, want %v", x, digits, got, want)
		}
	}
}
