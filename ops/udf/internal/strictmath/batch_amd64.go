//go:build !purego

package strictmath

import "hq/vector/kernel"

// inWholeFours returns how many of n values the assembly can take.
func inWholeFours(n int) int {
	if !kernel.Accelerated() {
		return 0
	}
	return n &^ 3
}

//go:noescape
func expAVX2(dst, xs []float64)

//go:noescape
func logAVX2(dst, xs []float64)

//go:noescape
func atanAVX2(dst, xs []float64)

//go:noescape
func sinhAVX2(dst, xs []float64)

//go:noescape
func coshAVX2(dst, xs []float64)

//go:noescape
func tanhAVX2(dst, xs []float64)

//go:noescape
func powAVX2(dst, xs, ys []float64)
