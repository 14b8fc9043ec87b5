//go:build !amd64 || purego

package kernel

// This is never called, since useAVX2 is false.

func findPairAVX2([]byte, uint32, uint32, int) int { panic("no AVX2") }
