package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"hq/vector"
	"hq/vector/kernel"
)

var errShortPage = errors.New("the page ends before its last value")

// A hybrid decodes Parquet's mix of repeated and bit-packed runs, which holds levels and dictionary codes.
type hybrid struct {
	data  []byte // what follows the current run
	width int

	left   int    // values left in the current run
	packed []byte // a packed run's bytes and all after them; nil in a repeated run
	next   int    // the position in a packed run
	value  uint32 // of a repeated run
}

func (h *hybrid) reset(data []byte, width int) { *h = hybrid{data: data, width: width} }

// resetPacked starts on data that is a single packed run with no header.
func (h *hybrid) resetPacked(data []byte, width int) {
	*h = hybrid{width: width, packed: data, left: len(data) * 8 / width}
}

// startRun makes sure that the current run has a value left.
func (h *hybrid) startRun() error {
	for h.left == 0 {
		header, n := binary.Uvarint(h.data)
		if n <= 0 || header >= 1<<32 {
			return errShortPage
		}
		data, count := h.data[n:], int(header>>1)
		if header&1 == 0 || h.width == 0 {
			size := (h.width + 7) >> 3
			if size > len(data) {
				return errShortPage
			}
			h.value = uint32(kernel.LoadWord(data, 0) & (1<<(8*size) - 1))
			h.left, h.packed, h.data = count<<(3*(header&1)), nil, data[size:]
			continue
		}
		size := count * h.width
		h.left, h.packed, h.next = count*8, data, 0
		if size > len(data) { // a writer may leave out the padding of the last group
			size, h.left = len(data), len(data)*8/h.width
		}
		h.data = data[size:]
	}
	return nil
}

// repeats reports whether the next n values are all x, as far as a single run shows.
func (h *hybrid) repeats(x uint32, n int) bool {
	return h.startRun() == nil && h.packed == nil && h.value == x && h.left >= n
}

// read fills dst, and returns its largest value.
func (h *hybrid) read(dst []uint32) (uint32, error) {
	var largest uint32
	for len(dst) > 0 {
		if h.left == 0 {
			// DuckDB makes a run of any four equal values, so a clustered column is little but short runs.
			n, used, most := kernel.ShortRuns(dst, h.data, (h.width+7)>>3)
			dst, h.data, largest = dst[n:], h.data[used:], max(largest, most)
		}
		if err := h.startRun(); err != nil {
			return 0, err
		}
		n := min(len(dst), h.left)
		switch within := h.next & 7; {
		case h.packed == nil:
			kernel.Fill(dst[:n], h.value)
			largest = max(largest, h.value)
		case within == 0:
			largest = max(largest, kernel.UnpackBits(dst[:n], h.packed[h.next>>3*h.width:], h.width))
		default:
			var group [8]uint32
			kernel.UnpackBits(group[:], h.packed[h.next>>3*h.width:], h.width)
			n = min(n, 8-within)
			for i, x := range group[within : within+n] {
				dst[i], largest = x, max(largest, x)
			}
		}
		dst, h.left, h.next = dst[n:], h.left-n, h.next+n
	}
	return largest, nil
}

// shortRepeat is the longest run whose header is a single byte.
const shortRepeat = 63

// readZeros makes zeros the set of the next n values, of one bit each, that are 0.
func (h *hybrid) readZeros(zeros *vector.Bitmap, n int) error {
	zeros.Clear(n)
	for done := 0; done < n; {
		// Short runs of ones, as between scattered NULLs, need no more than counting.
		for data := h.data; h.left == 0 && n-done > shortRepeat && len(data) >= 2 && data[0]&0x81 == 0 && data[1] == 1; data = h.data {
			done, h.data = done+int(data[0]>>1), data[2:]
		}
		if err := h.startRun(); err != nil {
			return err
		}
		count := min(n-done, h.left)
		if h.packed != nil || h.value == 0 {
			h.markZeros(*zeros, done, count)
		} else if h.value > 1 {
			return errLevel
		}
		done, h.left, h.next = done+count, h.left-count, h.next+count
	}
	return nil
}

func (h *hybrid) markZeros(zeros vector.Bitmap, at, count int) {
	for from := h.next; count > 0; {
		n := min(count, 56)
		word := uint64(1)<<(n&63) - 1
		if h.packed != nil {
			word &^= kernel.LoadWord(h.packed, from>>3) >> (from & 7)
		}
		zeros[at>>6] |= word << (at & 63)
		zeros[(at+n-1)>>6] |= word >> 1 >> (63 - at&63)
		at, from, count = at+n, from+n, count-n
	}
}

// skip passes over n values.
func (h *hybrid) skip(n int) error {
	for n > 0 {
		if err := h.startRun(); err != nil {
			return err
		}
		count := min(n, h.left)
		n, h.left, h.next = n-count, h.left-count, h.next+count
	}
	return nil
}

// levelWidth returns the bits that hold levels up to the given one.
func levelWidth(level uint32) int { return bits.Len32(level) }

// reorderLevels rewrites the deprecated BIT_PACKED encoding of n levels, which starts at the highest
// bit, as a packed run.
func reorderLevels(src []byte, n, width int) []byte {
	dst := make([]byte, len(src))
	for i := range n {
		for b := range width {
			from, to := i*width+b, i*width+width-1-b
			dst[to>>3] |= src[from>>3] >> (7 - from&7) & 1 << (to & 7)
		}
	}
	return dst
}

// minRepeat is the shortest repetition that is written as a run. Shorter ones save few bytes, and
// slow a reader down.
const minRepeat = 32

// appendHybrid appends the encoding of values of width bits.
func appendHybrid[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	start := 0 // of the values that wait to be packed, which must come in groups of eight
	for i := 0; i+minRepeat <= len(values); {
		end, x := i+1, values[i]
		if values[i+minRepeat-1] == x {
			for end < len(values) && values[end] == x {
				end++
			}
		}
		if end-i < minRepeat {
			i += 8
			continue
		}
		dst = appendRepeated(appendPackedRun(dst, values[start:i], width), uint32(x), end-i, width)
		start, i = end, end
	}
	return appendPackedRun(dst, values[start:], width)
}

func appendRepeated(dst []byte, x uint32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, x)[:len(dst)+(width+7)>>3]
}

func appendPackedRun[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	return appendPacked(binary.AppendUvarint(dst, uint64(len(values)+7)>>3<<1|1), values, width)
}

// appendPacked appends the values in width bits each, padded to a whole group of eight.
func appendPacked[T uint8 | uint32 | int64](dst []byte, values []T, width int) []byte {
	at, end := len(dst), len(dst)+(len(values)+7)>>3*width
	dst = append(dst, make([]byte, end+8-at)...)
	var word uint64
	filled := 0
	for _, x := range values {
		word |= uint64(x) << (filled & 63)
		if filled += width; filled >= 32 {
			binary.LittleEndian.PutUint32(dst[at:], uint32(word))
			word, filled, at = word>>32, filled-32, at+4
		}
	}
	binary.LittleEndian.PutUint32(dst[at:], uint32(word))
	return dst[:end]
}
