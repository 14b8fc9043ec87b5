package mem

import "unsafe"

// hugeBytes is the size from which a slice asks for huge pages.
const hugeBytes = 2 << 20

// Grow returns s with room for n more elements. It at least doubles a slice that it must move, where
// append adds a quarter, and asks for huge pages under a large one: page faults and copying are
// otherwise most of the cost of a table that grows.
func Grow[S ~[]E, E any](s S, n int) S {
	if n <= cap(s)-len(s) {
		return s
	}
	return move(s, len(s)+max(n, len(s)))
}

func move[S ~[]E, E any](s S, capacity int) S {
	grown := make(S, len(s), capacity)
	var elem E
	if size := capacity * int(unsafe.Sizeof(elem)); size >= hugeBytes {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(grown))), size))
	}
	copy(grown, s)
	return grown
}

// Make is make, with huge pages under a large slice.
func Make[E any](n int) []E { return move([]E(nil), n)[:n] }
