//go:build !amd64 || purego

package strictmath

// There is no assembly here, so it is given no values, and never called.

func inWholeFours(int) int { return 0 }

var (
	expAVX2, logAVX2, atanAVX2, sinhAVX2, coshAVX2, tanhAVX2 func(dst, xs []float64)
	powAVX2                                                  func(dst, xs, ys []float64)
)
