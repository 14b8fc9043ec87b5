package mem

import "sync"

// ballastBytes is how much garbage may gather before the first collection.
const ballastBytes = 48 << 20

var ballast []byte

// CalmCollector makes the garbage collector treat the heap as larger than it is, by memory that is never
// touched. Otherwise a query that starts from a small heap is collected many times on its way up.
// Unlike a change of GOGC it costs a bounded amount, and leaves alone what the program has chosen.
var CalmCollector = sync.OnceFunc(func() { ballast = make([]byte, ballastBytes) })
