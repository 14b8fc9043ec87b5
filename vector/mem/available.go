package mem

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// DefaultLimit returns the budget of a process that was given none: 60% of the memory of the machine
// or, if that is less, of its container. The rest is for buffers and the garbage collector.
var DefaultLimit = sync.OnceValue(func() int64 {
	available := physical()
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file) // a missing file, like "max", is no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			available = min(available, limit)
		}
	}
	return available / 10 * 6
})
