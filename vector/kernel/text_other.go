//go:build !amd64 || purego

package kernel

// These are never called, since useAVX2 is false.

func markByteAVX2([]uint64, []byte, byte) { panic("no AVX2") }

func findEitherAVX2([]uint32, []byte, byte, byte) (int, int) { panic("no AVX2") }

func nextFieldsAVX2([]textSpan, []uint32, []textSpan, []uint64, int) { panic("no AVX2") }

func plainNumbersAVX2([]int64, []uint8, []byte, []textSpan, *[4]int64) { panic("no AVX2") }

func adjacentFieldsAVX2([]textSpan, []uint32, []textSpan, []uint64) int { panic("no AVX2") }

func plainDatesAVX2([]int64, []byte, []textSpan) { panic("no AVX2") }

func joinFieldsAVX2([]byte, []TextColumn, int, int, byte) { panic("no AVX2") }
