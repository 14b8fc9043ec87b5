package ops

import (
	"cmp"
	"sync"
	"sync/atomic"

	"hq/internal/fault"
)

// Parallel runs task(0) to task(n-1) on at most the given number of workers, and returns the first error.
func Parallel(workers, n int, task func(i int) error) error {
	errs := make([]error, max(1, min(workers, n)))
	var next atomic.Int64
	work := func(err *error) {
		defer fault.Recover(err)
		for i := int(next.Add(1)) - 1; i < n && *err == nil; i = int(next.Add(1)) - 1 {
			*err = task(i)
		}
	}
	var others sync.WaitGroup
	for w := 1; w < len(errs); w++ {
		others.Go(func() { work(&errs[w]) })
	}
	work(&errs[0])
	others.Wait()
	return cmp.Or(errs...)
}
