//go:build !amd64 || purego

package kernel

func unpackBigEndianAVX2(*int64, *byte, int, int, *[3][8]uint32, uint64) { panic("unreachable") }
func zigzagVarintsAVX2(*int64, int, *byte, int) (int, int)               { panic("unreachable") }
func narrowIntsAVX2(*uint32, *int64, int, *[8]uint32)                    { panic("unreachable") }
