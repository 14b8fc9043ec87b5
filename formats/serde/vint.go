package serde

import "math/bits"

// Hadoop's variable-length integers (WritableUtils) take one byte from -112 to 127. For other values
// the first byte gives the sign and the count of the big-endian bytes that follow, which hold the
// value or, if it is negative, its complement.

// AppendVInt appends x as a variable-length integer.
func AppendVInt(dst []byte, x int64) []byte {
	if -112 <= x && x <= 127 {
		return append(dst, byte(x))
	}
	first := -112
	if x < 0 {
		x, first = ^x, -120
	}
	n := (bits.Len64(uint64(x)) + 7) / 8
	dst = append(dst, byte(first-n))
	for n--; n >= 0; n-- {
		dst = append(dst, byte(x>>(8*n)))
	}
	return dst
}

// VIntSize returns the length of the variable-length integer that starts with a byte.
func VIntSize(first byte) int {
	switch c := int(int8(first)); {
	case c >= -112:
		return 1
	case c >= -120:
		return -111 - c
	default:
		return -119 - c
	}
}

// ReadVInt returns the variable-length integer at the start of b, and its length, which is zero if b is too short.
func ReadVInt(b []byte) (x int64, size int) {
	if len(b) == 0 {
		return 0, 0
	}
	switch size = VIntSize(b[0]); {
	case size == 1:
		return int64(int8(b[0])), 1
	case size > len(b):
		return 0, 0
	}
	for _, c := range b[1:size] {
		x = x<<8 | int64(c)
	}
	if int8(b[0]) < -120 {
		x = ^x
	}
	return x, size
}

// AppendSized appends b after its length, as Hadoop's Text writes itself.
func AppendSized[S string | []byte](dst []byte, b S) []byte {
	return append(AppendVInt(dst, int64(len(b))), b...)
}
