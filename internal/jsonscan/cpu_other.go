//go:build !amd64 || purego

package jsonscan

const useAVX2 = false

func fillAVX2(*byte, int, *byte, int, int, int) (int, int) { panic("unreachable") }
