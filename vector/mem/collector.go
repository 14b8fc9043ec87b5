package mem

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// ballastBytes is how much garbage may gather before the first collection.
const ballastBytes = 48 << 20

var (
	ballast = sync.OnceValue(func() []byte { return make([]byte, ballastBytes) })
	calmed  atomic.Bool
)

// CalmCollector makes the garbage collector treat the heap as larger than it is, by memory that is never
// touched. Otherwise a query that starts from a small heap is collected many times on its way up.
// Unlike a change of GOGC it costs a bounded amount, and leaves alone what the program has chosen.
func CalmCollector() {
	ballast()
	calmed.Store(true)
}

// LimitHeap has the garbage collector work harder as the heap nears what a budget of limit bytes needs,
// where it would otherwise let the heap double. It is for a program's main package, and yields to GOMEMLIMIT.
func LimitHeap(limit int64) {
	const buffersPerCore = 32 << 20 // those of readers and writers, which no budget counts
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit + limit/8 + ballastBytes + buffersPerCore*int64(runtime.GOMAXPROCS(0)))
	}
}
