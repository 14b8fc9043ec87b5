package strictmath

import (
	"math"
	"math/big"
	"sync"
)

const (
	halfPi     = 1.57079632679489655800e+00
	halfPiTail = 6.12323399573676603587e-17
)

// reduce returns x less a multiple of π/2, as a value within π/4 and its tail, and that multiple modulo 4.
func reduce(x float64) (y, tail float64, quadrant int) {
	high := highWord(x)
	switch {
	case high <= 0x3fe921fb:
		return x, 0, 0
	case high >= 0x7ff00000:
		return math.NaN(), 0, 0
	case x < 0:
		y, tail, quadrant = reduce(-x)
		return -y, -tail, -quadrant & 3
	case high > 0x413921fb:
		return reduceHuge(x)
	}
	// π/2 in three pieces of 33 bits. A later piece is needed only when the earlier ones cancel much of x.
	n := math.Floor(x*6.36619772367581382433e-01 + 0.5)
	r, w := x-n*1.57079632673412561417e+00, n*6.07710050650619224932e-11
	for _, piece := range [...]struct {
		lostBits    int32
		value, tail float64
	}{{16, 6.07710050630396597660e-11, 2.02226624879595063154e-21}, {49, 2.02226624871116645580e-21, 8.47842766036889956997e-32}} {
		if n < 32 && high != highWord(n*halfPi) || high>>20-highWord(r-w)>>20 <= piece.lostBits {
			break
		}
		before := r
		r -= n * piece.value
		w = n*piece.tail - ((before - r) - n*piece.value)
	}
	y = r - w
	return y, (r - y) - w, int(n) & 3
}

// exactBits is enough precision to reduce the largest float64.
const exactBits = 1280

// exactHalfPi is π/2 by Machin's formula.
var exactHalfPi = sync.OnceValue(func() *big.Float {
	arccot := func(scale, x int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Lsh(big.NewInt(scale*x), exactBits)
		for n := int64(1); power.Sign() != 0; n += 2 {
			power.Quo(power, big.NewInt(-x*x))
			sum.Sub(sum, new(big.Int).Quo(power, big.NewInt(n)))
		}
		return sum
	}
	scaled := new(big.Float).SetInt(new(big.Int).Sub(arccot(8, 5), arccot(2, 239)))
	return scaled.SetMantExp(scaled, -exactBits)
})

func reduceHuge(x float64) (y, tail float64, quadrant int) {
	precise := func() *big.Float { return new(big.Float).SetPrec(exactBits) }
	turns := precise().Quo(big.NewFloat(x), exactHalfPi())
	n, _ := turns.Add(turns, big.NewFloat(0.5)).Int(nil)
	rest := precise().Sub(big.NewFloat(x), precise().Mul(precise().SetInt(n), exactHalfPi()))
	y, _ = rest.Float64()
	tail, _ = rest.Sub(rest, big.NewFloat(y)).Float64()
	return y, tail, int(n.Bit(0) | n.Bit(1)<<1)
}

func smallSin(x, tail float64) float64 {
	const first = -1.66666666666666324348e-01
	z := x * x
	v := z * x
	r := poly5(z, 8.33333333332248946124e-03, -1.98412698298579493134e-04, 2.75573137070700676789e-06,
		-2.50507602534068634195e-08, 1.58969099521155010221e-10)
	switch {
	case highWord(x) < 0x3e400000:
		return x
	case tail == 0:
		return x + v*(first+z*r)
	}
	return x - ((z*(0.5*tail-v*r) - tail) - v*first)
}

func smallCos(x, tail float64) float64 {
	z := x * x
	r := z * poly6(z, 4.16666666666666019037e-02, -1.38888888888741095749e-03, 2.48015872894767294178e-05,
		-2.75573143513906633035e-07, 2.08757232129817482790e-09, -1.13596475577881948265e-11)
	var shift float64 // moved from one term to the other, so that both stay exact
	if high := highWord(x); high > 0x3fe90000 {
		shift = 0.28125
	} else if high >= 0x3fd33333 {
		shift = fromHighWord(high - 0x200000)
	}
	return (1 - shift) - ((0.5*z - shift) - (z*r - x*tail))
}

func sine(y, tail float64, quadrant int) float64 {
	f := smallSin
	if quadrant&1 != 0 {
		f = smallCos
	}
	return float64(1-quadrant&2) * f(y, tail)
}

// Sin returns the sine of x.
func Sin(x float64) float64 { return sine(reduce(x)) }

// Cos returns the cosine of x.
func Cos(x float64) float64 {
	y, tail, quadrant := reduce(x)
	return sine(y, tail, quadrant+1)
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	y, tail, quadrant := reduce(x)
	odd, sign := quadrant&1 != 0, math.Copysign(1, y)
	nearEdge := highWord(y) >= 0x3fe59428
	switch {
	case highWord(y) < 0x3e300000 && odd:
		return negativeReciprocal(y, tail)
	case highWord(y) < 0x3e300000:
		return y
	case nearEdge:
		y, tail = (halfPi/2-sign*y)+(halfPiTail/2-sign*tail), 0
	}
	z := y * y
	w, s := z*z, z*y
	r := poly6(w, 1.33333333333201242699e-01, 2.18694882948595424599e-02, 3.59207910759131235356e-03,
		5.88041240820264096874e-04, 7.81794442939557092300e-05, -1.85586374855275456654e-05)
	v := z * poly6(w, 5.39682539762260521377e-02, 8.86323982359930005737e-03, 1.45620945432529025516e-03,
		2.46463134818469906812e-04, 7.14072491382608190305e-05, 2.59073051863633712884e-05)
	r = tail + z*(s*(r+v)+tail)
	r += 3.33333333333334091986e-01 * s
	w = y + r
	switch {
	case nearEdge:
		v = float64(1 - 2*(quadrant&1))
		return sign * (v - 2*(y-(w*w/(w+v)-r)))
	case odd:
		return negativeReciprocal(y, r)
	}
	return w
}

// negativeReciprocal returns -1/(x+tail).
func negativeReciprocal(x, tail float64) float64 {
	z, a := head(x+tail), -1/(x+tail)
	t := head(a)
	return t + a*((1+t*z)+t*(tail-(z-x)))
}

// arcRatio returns (asin(x) - x)/x for t = x*x.
func arcRatio(t float64) float64 {
	return t * poly6(t, 1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
		-4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05) /
		poly5(t, 1, -2.40339491173441421878e+00, 2.02094576023350569471e+00, -6.88283971605453293030e-01, 7.70381505559019352791e-02)
}

// Asin returns the arcsine of x.
func Asin(x float64) float64 {
	if math.Abs(x) < 0.5 {
		return x + x*arcRatio(x*x)
	}
	t := (1 - math.Abs(x)) * 0.5
	s, r := math.Sqrt(t), arcRatio(t)
	if highWord(x) >= 0x3fef3333 {
		return math.Copysign(halfPi-(2*(s+s*r)-halfPiTail), x)
	}
	w := head(s)
	c := (t - w*w) / (s + w)
	return math.Copysign(halfPi/2-((2*s*r-(halfPiTail-2*c))-(halfPi/2-2*w)), x)
}

// Acos returns the arccosine of x.
func Acos(x float64) float64 {
	t := (1 - math.Abs(x)) * 0.5
	s := math.Sqrt(t)
	switch {
	case x == 1:
		return 0
	case math.Abs(x) < 0.5:
		return halfPi - (x - (halfPiTail - x*arcRatio(x*x)))
	case x < 0:
		return math.Pi - 2*(s+(arcRatio(t)*s-halfPiTail))
	}
	w := head(s)
	return 2 * (w + (arcRatio(t)*s + (t-w*w)/(s+w)))
}

// Atan returns the arctangent of x.
func Atan(x float64) float64 {
	// The result is a known angle, with its tail, plus the arctangent of a small y.
	var angle, tail, y float64
	switch size := math.Abs(x); {
	case size < 0.4375:
		y = size
	case size < 0.6875:
		angle, tail, y = 4.63647609000806093515e-01, 2.26987774529616870924e-17, (2*size-1)/(2+size)
	case size < 1.1875:
		angle, tail, y = halfPi/2, halfPiTail/2, (size-1)/(size+1)
	case size < 2.4375:
		angle, tail, y = 9.82793723247329054082e-01, 1.39033110312309984516e-17, (size-1.5)/(1+1.5*size)
	default:
		angle, tail, y = halfPi, halfPiTail, -1/size
	}
	z := y * y
	w := z * z
	series := z*poly6(w, 3.33333333333329318027e-01, 1.42857142725034663711e-01, 9.09088713343650656196e-02,
		6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02) +
		w*poly5(w, -1.99999999998764832476e-01, -1.11111104054623557880e-01, -7.69187620504482999495e-02,
			-5.83357013379057348645e-02, -3.65315727442169155270e-02)
	return math.Copysign(angle-((y*series-tail)-y), x)
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	if !isOrdinaryPositive(math.Abs(x)) || !isOrdinaryPositive(math.Abs(y)) {
		return math.Atan2(y, x)
	}
	angle := Atan(math.Abs(y / x))
	if x < 0 {
		angle = math.Pi - (angle - 2*halfPiTail)
	}
	return math.Copysign(angle, y)
}
