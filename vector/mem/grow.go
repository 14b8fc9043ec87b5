package mem

import (
	"sync/atomic"
	"unsafe"
)

const (
	// hugeBytes is the size from which a slice asks for huge pages of its own.
	hugeBytes = 2 << 20
	// adviceBytes is the size from which a slice asks for them in its part of the heap.
	adviceBytes = 4 << 10
	// heapStep is how much Go's heap grows by at least, upwards and aligned.
	heapStep = 4 << 20
)

// advisedUpTo is the end of the highest step of the heap that was given huge pages.
var advisedUpTo atomic.Uintptr

// adviseAround asks for huge pages under a large slice, and under the new step of the heap that a
// smaller one lies in, where its like will follow.
func adviseAround(start, size uintptr) {
	end := (start + size + heapStep - 1) &^ (heapStep - 1)
	if upTo := advisedUpTo.Load(); end > upTo && calmed.Load() {
		advisedUpTo.Store(end)
		start &^= heapStep - 1
		adviseHuge(start, end-start)
	} else if size >= hugeBytes {
		adviseHuge(start, size)
	}
}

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
	if size := uintptr(capacity) * unsafe.Sizeof(elem); size >= adviceBytes {
		adviseAround(uintptr(unsafe.Pointer(unsafe.SliceData(grown))), size)
	}
	copy(grown, s)
	return grown
}

// Make is make, with huge pages under a large slice.
func Make[E any](n int) []E { return move([]E(nil), n)[:n] }
