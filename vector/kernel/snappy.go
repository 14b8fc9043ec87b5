package kernel

import "encoding/binary"

//go:generate go run ./gen/snappy -out snappy_amd64.s -stubs snappy_amd64.go -pkg kernel

const (
	snappyBytes = 1024 // of input in a window
	snappyAhead = 32   // a window is parsed this much further, for the second of a pair of elements
	// snappySlack is the most that the vector code touches beyond the start of a pair or the end of a window.
	snappySlack = 96
)

// A snappyWindow describes some bytes of input, each as if it were a tag. It has an array each for the
// step to the next tag, the step to the one after, the length, and the two bytes of the offset.
type snappyWindow [5 * (snappyBytes + 2*snappyAhead)]byte

// Unsnappy decompresses a raw Snappy block of exactly len(dst) bytes. It reports false, and leaves
// anything in dst, if the block is not that or if the CPU lacks AVX2: a general decoder then gives the
// result or the error. It is made for columns, whose many short elements defeat branch prediction.
func Unsnappy(dst, src []byte) bool {
	size, s := binary.Uvarint(src)
	if !useAVX2 || s <= 0 || size != uint64(len(dst)) {
		return false
	}
	var window snappyWindow
	d, start, end := 0, 0, 0 // window describes src from start up to end
	for s < len(src) {
		if s < len(src)-snappySlack && d < len(dst)-snappySlack {
			if s >= end {
				start, end = s, min(s+snappyBytes, len(src)-snappySlack)
				snappyParseAVX2(&window[0], &src[start], end-start+snappyAhead)
				snappyPairAVX2(&window[0], end-start)
			}
			s, d = snappyRunAVX2(&window[0], &src[start], s-start, end-start, &dst[0], d, len(dst)-snappySlack)
			if s += start; s >= end {
				continue
			}
		}
		var ok bool
		if s, d, ok = snappyElement(dst, src, s, d); !ok {
			return false
		}
	}
	return d == len(dst)
}

// snappyElement carries out the element at src[s], with every check, and returns the positions after it.
func snappyElement(dst, src []byte, s, d int) (int, int, bool) {
	tag, following := int(src[s]), LoadWord(src, s+1)
	length := 1 + tag>>2
	var offset int
	switch tag & 3 {
	case 0:
		if extra := length - 60; extra > 0 {
			length, s = 1+int(following&(1<<(8*extra)-1)), s+extra
		}
		if s++; length > len(src)-s || length > len(dst)-d {
			return s, d, false
		}
		return s + length, d + copy(dst[d:], src[s:s+length]), true
	case 1:
		length, offset, s = 4+tag>>2&7, tag>>5<<8|int(byte(following)), s+2
	case 2:
		offset, s = int(uint16(following)), s+3
	default:
		offset, s = int(uint32(following)), s+5
	}
	if s > len(src) || offset == 0 || offset > d || length > len(dst)-d {
		return s, d, false
	}
	for from, end := d-offset, d+length; d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
	return s, d, true
}
