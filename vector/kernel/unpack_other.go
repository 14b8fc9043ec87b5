//go:build !amd64 || purego

package kernel

func unpackGroupsAVX2(*uint32, *byte, int, int) uint32 { panic("unreachable") }
