//go:build !amd64 || purego

package kernel

func unpackGroupsAVX2(*uint32, *byte, int, int) uint32                       { panic("unreachable") }
func spreadAVX2(*uint32, *uint32, *uint64, int, uint32) int                  { panic("unreachable") }
func widenInt32sAVX2(*int64, *byte, int)                                     { panic("unreachable") }
func shortRunsAVX2(*uint32, int, *byte, int, int, uint32) (int, int, uint32) { panic("unreachable") }
