package parquet

import (
	"encoding/binary"
	"math"
	"unsafe"
)

func littleEndian() bool { return binary.NativeEndian.Uint16([]byte{1, 0}) == 1 }

// intsOf returns plain INT64 values without copying them, where the machine's byte order allows.
func intsOf(data []byte) []int64 {
	if littleEndian() {
		return inPlace[int64](data)
	}
	ints := make([]int64, len(data)/8)
	for i := range ints {
		ints[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return ints
}

// floatsOf is intsOf for DOUBLE.
func floatsOf(data []byte) []float64 {
	if littleEndian() {
		return inPlace[float64](data)
	}
	floats := make([]float64, len(data)/8)
	for i := range floats {
		floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return floats
}

func inPlace[T int64 | float64](data []byte) []T {
	if len(data) < 8 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/8)
}
