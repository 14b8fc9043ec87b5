//go:build !amd64 || purego

package kernel

// Without AVX2 these are never called: they only let the callers compile.

const noAVX2 = "kernel: AVX2 is not in use"

func intsInRangeAVX2([]uint64, []int64, int64, int64)         { panic(noAVX2) }
func floatsInRangeAVX2([]uint64, []float64, float64, float64) { panic(noAVX2) }
func equalIntsAVX2(_ []uint64, _, _ []int64)                  { panic(noAVX2) }
func greaterIntsAVX2(_ []uint64, _, _ []int64)                { panic(noAVX2) }
func lookUpSmallAVX2([]uint64, []uint32, *[4]uint64)          { panic(noAVX2) }
func lookUpLargeAVX2([]uint64, []uint32, []uint64, uint32)    { panic(noAVX2) }
func setBitsAVX2([]uint32, []uint64) int                      { panic(noAVX2) }
func addIntsAVX2(_, _, _ []int64) bool                        { panic(noAVX2) }
func subtractIntsAVX2(_, _, _ []int64) bool                   { panic(noAVX2) }
func multiplySmallIntsAVX2(_, _, _ []int64) bool              { panic(noAVX2) }
func addFloatsAVX2(_, _, _ []float64)                         { panic(noAVX2) }
func subtractFloatsAVX2(_, _, _ []float64)                    { panic(noAVX2) }
func multiplyFloatsAVX2(_, _, _ []float64)                    { panic(noAVX2) }
