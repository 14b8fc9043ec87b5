package strictmath

//go:generate go run ./gen -out batch_amd64.s -pkg strictmath

import "math"

// The functions of this file set dst[i] from xs[i], to the same bits as those of one value. The slices
// have one length and do not overlap. They first take four ordinary values at a time, where the
// processor can, and leave NaN in place of every result that they have yet to compute.

// Exps is Exp for many values.
func Exps(dst, xs []float64) {
	inFours(expAVX2, dst, xs)
	complete(Exp, dst, xs)
}

// Logs is Log for many values.
func Logs(dst, xs []float64) {
	inFours(logAVX2, dst, xs)
	complete(Log, dst, xs)
}

// Atans is Atan for many values.
func Atans(dst, xs []float64) {
	inFours(atanAVX2, dst, xs)
	complete(Atan, dst, xs)
}

// Sinhs is Sinh for many values.
func Sinhs(dst, xs []float64) {
	inFours(sinhAVX2, dst, xs)
	complete(Sinh, dst, xs)
}

// Coshs is Cosh for many values.
func Coshs(dst, xs []float64) {
	inFours(coshAVX2, dst, xs)
	complete(Cosh, dst, xs)
}

// Tanhs is Tanh for many values.
func Tanhs(dst, xs []float64) {
	inFours(tanhAVX2, dst, xs)
	complete(Tanh, dst, xs)
}

// Powers is Pow for many pairs.
func Powers(dst, xs, ys []float64) {
	done := 0
	if n := inWholeFours(len(dst)); n > 0 && (ys[0] != 2 || ys[n-1] != 2) { // squares need no logarithms
		powAVX2(dst[:n], xs[:n], ys[:n])
		done = n
	}
	for i, result := range dst {
		if i >= done || math.IsNaN(result) {
			dst[i] = Pow(xs[i], ys[i])
		}
	}
}

func inFours(kernel func(dst, xs []float64), dst, xs []float64) {
	n := inWholeFours(len(dst))
	if n > 0 {
		kernel(dst[:n], xs[:n])
	}
	for i := n; i < len(dst); i++ {
		dst[i] = math.NaN()
	}
}

func complete(f func(float64) float64, dst, xs []float64) {
	for i, result := range dst {
		if math.IsNaN(result) {
			dst[i] = f(xs[i])
		}
	}
}
