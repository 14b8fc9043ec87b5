package order

import (
	"math/bits"
	"slices"
)

// insertionItems is the size up to which an insertion sort beats a radix pass.
const insertionItems = 24

// sortItems sorts by word, stably, from the highest bits in which the words differ. spare is at least as long.
func sortItems(items, spare []item) {
	if len(items) <= insertionItems {
		for i := 1; i < len(items); i++ {
			it, at := items[i], i
			for ; at > 0 && items[at-1].word > it.word; at-- {
				items[at] = items[at-1]
			}
			items[at] = it
		}
		return
	}
	if slices.IsSortedFunc(items, compareItems) {
		return
	}
	low, high := items[0].word, items[0].word
	for _, it := range items {
		low, high = min(low, it.word), max(high, it.word)
	}
	shift := max(0, bits.Len64(high-low)-8)
	var ends [256]int
	for _, it := range items {
		ends[byte((it.word-low)>>shift)]++
	}
	at := 0
	for digit, count := range ends {
		ends[digit] = at
		at += count
	}
	for _, it := range items {
		digit := byte((it.word - low) >> shift)
		spare[ends[digit]] = it
		ends[digit]++
	}
	copy(items, spare)
	if shift == 0 {
		return
	}
	start := 0
	for _, end := range ends {
		if end-start > 1 {
			sortItems(items[start:end], spare)
		}
		start = end
	}
}
