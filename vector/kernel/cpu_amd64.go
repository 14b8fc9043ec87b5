//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// useAVX2 is the one switch for the generated kernels, which may also use BMI1, BMI2 and POPCNT.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
