package kernel

import (
	"math/bits"
	"slices"
	"sync"
)

//go:generate go run ./gen/packed -out packed_amd64.s -stubs packed_amd64.go -pkg kernel

const (
	topBits      = 0x8080808080808080
	varintStep   = 64 // the bytes, and so the most values, that the vector loop takes at once
	varintMargin = varintStep + 8
)

// laneLayouts has, for each width, the bytes of a half group that go in each of eight lanes, and how
// far each lane is then shifted up and down.
var laneLayouts = sync.OnceValue(func() *[33][3][8]uint32 {
	layouts := new([33][3][8]uint32)
	for width := range uint32(33) {
		for lane := range uint32(8) {
			bit := lane*width - lane/4*(width/2*8)
			layout := &layouts[width]
			layout[0][lane], layout[1][lane], layout[2][lane] = bit/8*0x01010101+0x00010203, bit%8, 32-width
		}
	}
	return layouts
})

// Unzigzag returns the signed integer that has its sign in the lowest bit of x.
func Unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// UnpackBigEndian fills dst with integers of width bits, from 1 to 56 or else 64, that src packs from
// the highest bit of its first byte on. Bits beyond the end of src count as zero.
func UnpackBigEndian(dst []int64, src []byte, width int, zigzag bool) {
	fitsLane := width <= maxVectorWidth || width == 32 && zigzag
	if groups := len(dst) >> 3; useAVX2 && fitsLane && groups > 0 && len(src) >= groupOverread {
		if (groups-1)*width+groupOverread > len(src) {
			groups = (len(src)-groupOverread)/width + 1
		}
		unpackBigEndianAVX2(&dst[0], &src[0], groups, width, &laneLayouts()[width], Bit(zigzag))
		dst, src = dst[groups<<3:], src[groups*width:]
	}
	unpackBigEndianGo(dst, src, width, zigzag)
}

func unpackBigEndianGo(dst []int64, src []byte, width int, zigzag bool) {
	sign := Bit(zigzag) & 1
	for i := range dst {
		bit := i * width
		x := bits.ReverseBytes64(LoadWord(src, bit>>3)) << (bit & 7) >> ((64 - width) & 63)
		dst[i] = int64(x>>sign) ^ -int64(x&sign)
	}
}

// ZigzagVarints decodes signed varints until dst is full, or the next has over eight bytes or does not
// end within src. It returns how many it decoded, and their bytes. The rest of dst holds anything.
func ZigzagVarints(dst []int64, src []byte) (values, used int) {
	if useAVX2 && len(dst) >= varintStep && len(src) >= varintMargin {
		values, used = zigzagVarintsAVX2(&dst[0], len(dst), &src[0], len(src))
	}
	more, further := zigzagVarintsGo(dst[values:], src[used:])
	return values + more, used + further
}

func zigzagVarintsGo(dst []int64, src []byte) (values, used int) {
	for i := range dst {
		x := LoadWord(src, used)
		ends := ^x & topBits
		size := bits.TrailingZeros64(ends)>>3 + 1
		if ends == 0 || used+size > len(src) {
			return i, used
		}
		x &= (ends ^ (ends - 1)) &^ topBits
		x = x&0x007f007f007f007f | x&0x7f007f007f007f00>>1
		x = x&0x00003fff00003fff | x&0x3fff00003fff0000>>2
		dst[i], used = Unzigzag(x&0x0fffffff|x>>32<<28), used+size
	}
	return len(dst), used
}

// NarrowInts sets dst to the low halves of src, and returns the largest of them.
func NarrowInts(dst []uint32, src []int64) uint32 {
	if !useAVX2 || len(dst) < 8 {
		return narrowIntsGo(dst, src)
	}
	var lanes [8]uint32
	done := len(src[:len(dst)]) &^ 7
	narrowIntsAVX2(&dst[0], &src[0], done>>3, &lanes)
	return max(slices.Max(lanes[:]), narrowIntsGo(dst[done:], src[done:]))
}

func narrowIntsGo(dst []uint32, src []int64) (largest uint32) {
	for i, x := range src[:len(dst)] {
		dst[i], largest = uint32(x), max(largest, uint32(x))
	}
	return largest
}
