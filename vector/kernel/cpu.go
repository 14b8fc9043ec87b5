package kernel

// Accelerated reports whether the AVX2 kernels are in use.
func Accelerated() bool { return useAVX2 }
