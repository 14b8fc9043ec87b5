//go:build !amd64 || purego

package kernel

func unpackGroupsAVX2(*uint32, *byte, int, int) uint32          { panic("unreachable") }
func keepCodesSmallAVX2(*uint64, *uint32, int, *uint64, uint32) { panic("unreachable") }
func keepCodesAVX2(*uint64, *uint32, int, *uint64, uint32)      { panic("unreachable") }
