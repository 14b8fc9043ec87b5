package kernel

import "encoding/binary"

//go:generate go run ./gen/unpack -out unpack_amd64.s -stubs unpack_amd64.go -pkg kernel

const (
	maxVectorWidth = 25 // a wider value may straddle five bytes, which one lane cannot hold
	groupOverread  = 32 // the vector loop reads no further than this from the start of a group
)

// UnpackBits fills dst with integers of width bits, from 0 to 32, that src packs from the lowest bit
// of its first byte on, and returns the largest. Bits beyond the end of src count as zero.
func UnpackBits(dst []uint32, src []byte, width int) uint32 {
	groups := len(dst) >> 3
	if !useAVX2 || width > maxVectorWidth || width == 0 || groups == 0 || len(src) < groupOverread {
		return unpackBitsGo(dst, src, width)
	}
	if (groups-1)*width+groupOverread > len(src) {
		groups = (len(src)-groupOverread)/width + 1
	}
	largest := unpackGroupsAVX2(&dst[0], &src[0], groups, width)
	if rest := dst[groups<<3:]; len(rest) > 0 {
		largest = max(largest, unpackBitsGo(rest, src[groups*width:], width))
	}
	return largest
}

func unpackBitsGo(dst []uint32, src []byte, width int) uint32 {
	var largest uint32
	mask := uint64(1)<<width - 1
	for i := range dst {
		bit := i * width
		dst[i] = uint32(LoadWord(src, bit>>3) >> (bit & 7) & mask)
		largest = max(largest, dst[i])
	}
	return largest
}

// LoadWord returns the little-endian word at an offset of src. Bytes beyond the end count as zero.
func LoadWord(src []byte, offset int) uint64 {
	if offset+8 <= len(src) {
		return binary.LittleEndian.Uint64(src[offset:])
	}
	var word uint64
	for i := len(src) - 1; i >= offset; i-- {
		word = word<<8 | uint64(src[i])
	}
	return word
}

// Spread fills dst with filler where gaps has a 1 bit, and with the values of src in turn elsewhere.
// gaps has a bit for each row of dst. src holds the values, and is at least as long as dst.
func Spread(dst, src []uint32, gaps []uint64, filler uint32) {
	src = src[:len(dst)]
	if words := len(dst) >> 6; useAVX2 && words > 0 {
		_ = gaps[words-1]
		used := spreadAVX2(&dst[0], &src[0], &gaps[0], 8*words, filler)
		dst, src, gaps = dst[words<<6:], src[used:], gaps[words:]
	}
	spreadGo(dst, src, gaps, filler)
}

func spreadGo(dst, src []uint32, gaps []uint64, filler uint32) {
	used := 0
	for i := range dst {
		gap := uint32(gaps[i>>6] >> (i & 63) & 1)
		dst[i] = src[used]&(gap-1) | filler&-gap
		used += int(1 - gap)
	}
}

// WidenInt32s fills dst with the signed little-endian integers of four bytes that src holds.
func WidenInt32s(dst []int64, src []byte) {
	src = src[:4*len(dst)]
	if groups := len(dst) >> 3; useAVX2 && groups > 0 {
		widenInt32sAVX2(&dst[0], &src[0], groups)
		dst, src = dst[groups<<3:], src[groups<<5:]
	}
	widenInt32sGo(dst, src)
}

func widenInt32sGo(dst []int64, src []byte) {
	for i := range dst {
		dst[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
	}
}

// runRoom is the most that the vector loop stores for one short run.
const runRoom = 72

// ShortRuns decodes the leading runs of src that are a byte of twice a count, from 1 to 63, and a
// little-endian value of size bytes, at most four. It stops some way before the end of src, and always
// before that of dst, whose rest it may overwrite. It returns the values and bytes done, and the largest value.
func ShortRuns(dst []uint32, src []byte, size int) (n, used int, largest uint32) {
	room, end, mask := len(dst)-runRoom, len(src)-4, uint32(1<<(8*size)-1)
	if useAVX2 && room > 0 && end > 0 {
		return shortRunsAVX2(&dst[0], room, &src[0], end, size, mask)
	}
	return shortRunsGo(dst, src, size, mask)
}

func shortRunsGo(dst []uint32, src []byte, size int, mask uint32) (n, used int, largest uint32) {
	for n < len(dst)-runRoom && used < len(src)-4 && src[used]&0x81 == 0 && src[used] > 0 {
		count, x := int(src[used]>>1), binary.LittleEndian.Uint32(src[used+1:])&mask
		Fill(dst[n:n+count], x)
		n, used, largest = n+count, used+1+size, max(largest, x)
	}
	return n, used, largest
}
