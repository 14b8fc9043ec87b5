//go:build !amd64 || purego

package kernel

func snappyParseAVX2(*byte, *byte, int)                                { panic("unreachable") }
func snappyPairAVX2(*byte, int)                                        { panic("unreachable") }
func snappyRunAVX2(*byte, *byte, int, int, *byte, int, int) (int, int) { panic("unreachable") }
