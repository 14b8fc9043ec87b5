package kernel

import "bytes"

//go:generate go run ./gen/search -out search_amd64.s -stubs search_amd64.go -pkg kernel

// Index is bytes.Index, made for long data and a short needle. It tests the needle's first and last
// bytes at 32 places at once, and compares the rest only where both agree.
func Index(data, needle []byte) int {
	from, last := 0, len(needle)-1
	// Data that is full of near misses is left to the library, which bounds its time.
	for misses := 0; useAVX2 && last > 0 && misses <= 8+from/len(needle); misses++ {
		places := (len(data) - from - last) &^ 31
		if places <= 0 {
			break
		}
		at := findPairAVX2(data[from:from+places], uint32(needle[0]), uint32(needle[last]), last)
		if from += at; at == places {
			break
		}
		if bytes.HasPrefix(data[from:], needle) {
			return from
		}
		from++
	}
	if len(data)-from <= last {
		return -1
	}
	if at := bytes.Index(data[from:], needle); at >= 0 {
		return from + at
	}
	return -1
}
