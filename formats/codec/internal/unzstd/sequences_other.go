//go:build !amd64 || purego

package unzstd

func runNarrow(*int, *byte, int, *byte, int, *byte, int) { panic("unreachable") }
func runWide(*int, *byte, int, *byte, int, *byte, int)   { panic("unreachable") }
