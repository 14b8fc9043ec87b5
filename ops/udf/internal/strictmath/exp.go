// Package strictmath computes the elementary functions to the same last bit as Java's StrictMath, which
// Hive calls. That class is specified by the algorithms and coefficients of Sun's fdlibm. Go's own
// functions often round the other way, which would show in the printed digits.
package strictmath

import "math"

const (
	ln2High = 6.93147180369123816490e-01
	ln2Low  = 1.90821492927058770002e-10
)

// The functions poly3 to poly6 return a + x*b + x*x*c and so on. The conversions forbid a fused multiply-add.

func poly3(x, a, b, c float64) float64       { return a + float64(x*(b+float64(x*c))) }
func poly4(x, a, b, c, d float64) float64    { return poly3(x, a, b, c+float64(x*d)) }
func poly5(x, a, b, c, d, e float64) float64 { return poly3(x, a, b, poly3(x, c, d, e)) }
func poly6(x, a, b, c, d, e, f float64) float64 {
	return poly3(x, a, b, poly3(x, c, d, e+float64(x*f)))
}

// scale returns x, which is near 1, times 2 to the power of k.
func scale(x float64, k int) float64 {
	if k < -1000 || k > 1000 {
		return math.Ldexp(x, k)
	}
	return x * math.Float64frombits(uint64(1023+k)<<52)
}

// highWord returns the upper 32 bits of |x|, by which the algorithms choose their ranges.
func highWord(x float64) int32 { return int32(math.Float64bits(x)>>32) & math.MaxInt32 }

func fromHighWord(high int32) float64 { return math.Float64frombits(uint64(high) << 32) }

// head returns x without its lower 32 bits, so that a product of two heads is exact.
func head(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32) }

// expTail returns r - r*r*P(r*r), the heart of exp(r) for a small r.
func expTail(r float64) float64 {
	t := r * r
	return r - t*poly5(t, 1.66666666666666019037e-01, -2.77777777770155933842e-03, 6.61375632143793436117e-05,
		-1.65339022054652515390e-06, 4.13813679705723846039e-08)
}

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	high := highWord(x)
	switch {
	case math.IsNaN(x) || x > 7.09782712893383973096e+02 || x < -7.45133219101941108420e+02:
		return math.Exp(2 * x)
	case high < 0x3e300000:
		return 1 + x
	case high <= 0x3fd62e42:
		c := expTail(x)
		return 1 - (x*c/(c-2) - x)
	}
	k := math.Trunc(math.Log2E*x + math.Copysign(0.5, x))
	if high < 0x3ff0a2b2 {
		k = math.Copysign(1, x)
	}
	upper, lower := x-k*ln2High, k*ln2Low
	r := upper - lower
	c := expTail(r)
	return scale(1-((lower-r*c/(2-c))-upper), int(k))
}

// split returns the mantissa, from 1 up to 2, and the exponent of a positive x.
func split(x float64) (float64, int) {
	const mantissaBits, one = 52, 1023
	bias := one
	if x < 0x1p-1022 {
		x, bias = x*0x1p54, one+54
	}
	bits := math.Float64bits(x)
	return math.Float64frombits(bits&(1<<mantissaBits-1) | one<<mantissaBits), int(bits>>mantissaBits) - bias
}

func isOrdinaryPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !isOrdinaryPositive(x) {
		return math.Log(x)
	}
	m, exponent := split(x)
	top := highWord(m) & 0xfffff
	halve := (top + 0x95f64) >> 20 // 1 above the square root of 2; no branch, since data is on either side at random
	f, k := m*fromHighWord(0x3ff00000-halve<<20)-1, float64(exponent+int(halve))
	if (top+2)&0xfffff < 3 {
		r := f * f * (0.5 - 0.33333333333333333*f)
		return k*ln2High - ((r - k*ln2Low) - f)
	}
	s := f / (2 + f)
	z := s * s
	w := z * z
	r := z*poly4(w, 6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01) +
		w*poly3(w, 3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)
	if (top-0x6147a)|(0x6b851-top) > 0 {
		half := 0.5 * f * f
		return k*ln2High - ((half - (s*(half+r) + k*ln2Low)) - f)
	}
	return k*ln2High - ((s*(f-r) - k*ln2Low) - f)
}

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 {
	if !isOrdinaryPositive(x) {
		return math.Log(x)
	}
	m, exponent := split(x)
	if exponent < 0 {
		m, exponent = m/2, exponent+1
	}
	k := float64(exponent)
	return k*3.69423907715893078616e-13 + 4.34294481903251816668e-01*Log(m) + k*3.01029995663611771306e-01
}

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	size := math.Abs(x)
	switch {
	case y == 0:
		return 1
	case math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == 2:
		return x * x
	case y == -1:
		return 1 / x
	case !isOrdinaryPositive(size) || size == 1 || y == 1 || y == 0.5 || math.Abs(y) > 1<<31 || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	logHead, logTail := log2(size)
	result := exp2(head(y)*logHead, (y-head(y))*logHead+y*logTail)
	if x < 0 && int64(y)&1 != 0 {
		return -result
	}
	return result
}

// log2 returns the binary logarithm of x as a head and a tail, together good to about 70 bits.
func log2(x float64) (float64, float64) {
	const (
		factor     = 9.61796693925975554329e-01 // 2/(3 ln 2)
		factorHead = 9.61796700954437255859e-01
		factorTail = -7.02846165095275826516e-09
	)
	m, exponent := split(x)
	centre, centreHead, centreTail, step := 1.0, 0.0, 0.0, int32(0)
	if top := highWord(m) & 0xfffff; top >= 0xbb67a {
		m, exponent = m/2, exponent+1
	} else if top > 0x3988e {
		centre, centreHead, centreTail, step = 1.5, 5.84962487220764160156e-01, 1.35003920212974897128e-08, 1<<18
	}
	u, v := m-centre, 1/(m+centre)
	s := u * v
	sHead := head(s)
	sumHead := fromHighWord((highWord(m)>>1 | 0x20000000) + 0x80000 + step)
	sTail := v * ((u - sHead*sumHead) - sHead*(m-(sumHead-centre)))

	z := s * s
	r := z * z * poly6(z, 5.99999999999994648725e-01, 4.28571428578550184252e-01, 3.33333329818377432918e-01,
		2.72728123808534006489e-01, 2.30660745775561754067e-01, 2.06975017800338417784e-01)
	r += sTail * (sHead + s)
	z = sHead * sHead
	seriesHead := head(3 + z + r)
	u, v = sHead*seriesHead, sTail*seriesHead+(r-((seriesHead-3)-z))*s
	productHead := head(u + v)
	high, low := factorHead*productHead, factorTail*productHead+(v-(productHead-u))*factor+centreTail
	k := float64(exponent)
	total := head(high + low + centreHead + k)
	return total, low - (((total - k) - centreHead) - high)
}

// exp2 returns 2 to the power of high+low.
func exp2(high, low float64) float64 {
	sum, k := high+low, 0.0
	if math.Abs(sum) > 1100 {
		return math.Exp2(sum)
	}
	if highWord(sum) > 0x3fe00000 {
		k = math.Round(sum)
		high -= k
	}
	t := head(low + high)
	u, v := t*6.93147182464599609375e-01, (low-(t-high))*math.Ln2+t*-1.90465429995776804525e-09
	z := u + v
	w, c := v-(z-u), expTail(z)
	return scale(1-((z*c/(c-2)-(w+z*w))-z), int(k))
}

// Cbrt returns the cube root of x.
func Cbrt(x float64) float64 {
	size := math.Abs(x)
	if !isOrdinaryPositive(size) {
		return x
	}
	t := fromHighWord(highWord(size)/3 + 715094163)
	if size < 0x1p-1022 {
		t = fromHighWord(highWord(size*0x1p54)/3 + 696219795)
	}
	s := 19.0/35 + t*t/size*t
	t *= 5.0/14 + 45.0/28/(s+99.0/70+-864.0/1225/s)
	t = fromHighWord(highWord(t) + 1)
	r := size / (t * t)
	return math.Copysign(t+t*((r-t)/(t+t+r)), x)
}

// hugeHalfExp returns exp(x)/2 for an x of at least 22, without overflowing early.
func hugeHalfExp(x float64) float64 {
	if highWord(x) < 0x40862e42 {
		return 0.5 * Exp(x)
	}
	w := Exp(0.5 * x)
	return 0.5 * w * w
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	t := math.Expm1(size)
	switch {
	case highWord(x) < 0x3e300000:
		return x
	case size < 1:
		return math.Copysign(0.5, x) * (2*t - t*t/(t+1))
	case size < 22:
		return math.Copysign(0.5, x) * (t + t/(t+1))
	}
	return math.Copysign(hugeHalfExp(size), x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case highWord(x) < 0x3fd62e43:
		t := math.Expm1(size)
		return 1 + t*t/((1+t)+(1+t))
	case size < 22:
		t := Exp(size)
		return 0.5*t + 0.5/t
	}
	return hugeHalfExp(size)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size >= 22:
		return math.Copysign(1, x)
	case size >= 1:
		return math.Copysign(1-2/(math.Expm1(2*size)+2), x)
	}
	t := math.Expm1(-2 * size)
	return math.Copysign(-t/(t+2), x)
}
