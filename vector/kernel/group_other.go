//go:build !amd64 || purego

package kernel

// These are never called, since useAVX2 is false.

func multiplyAddAVX2([]uint32, uint32, []uint32) { panic("no AVX2") }

func sumByGroupAVX2(*[4]int64, []int64, []uint32, uint64, int64) uint64 { panic("no AVX2") }
