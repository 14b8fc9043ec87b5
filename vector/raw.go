package vector

import (
	"unsafe"

	"hq/vector/types"
)

// fixed lists the elements that hold no pointers and no padding.
type fixed interface {
	byte | int64 | uint64 | float64 | types.Int128 | Span
}

// rawBytes returns the memory of s. Every CPU that hq supports is little-endian.
func rawBytes[T fixed](s []T) []byte {
	var elem T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(elem)))
}
