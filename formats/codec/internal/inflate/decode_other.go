//go:build !amd64 || purego

package inflate

func decodeAVX2(*uint32, *uint32, *byte, int, int, *byte, int, int) (int, int) { panic("unreachable") }
