package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// heapSlack is how much the heap may have grown at the end: the status page keeps recent queries,
// and the runtime its goroutines.
const heapSlack = 4 << 20

// soak fails at the first wrong answer or unexpected error, or if the process does not return to
// where it was after one client had done everything once.
func soak(s *site) error {
	if err := warmUp(s); err != nil {
		return err
	}
	time.Sleep(time.Second) // for the server to see that client go
	start := measure()

	var mu sync.Mutex
	took := map[string][]time.Duration{}
	group, ctx := errgroup.WithContext(context.Background())
	end := time.Now().Add(*duration)
	for seed := range *clients {
		group.Go(func() error {
			return newUser(s, seed).run(ctx, end, func(action string, d time.Duration) {
				mu.Lock()
				defer mu.Unlock()
				took[action] = append(took[action], d)
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	printTimes(took)
	clear(took)

	now := measure()
	for tries := 0; !now.within(start) && tries < 30; tries++ {
		time.Sleep(time.Second)
		now = measure()
	}
	fmt.Printf("at the start: %v\nat the end:   %v\n", start, now)
	if !now.within(start) {
		return errors.Join(errors.New("the server did not return to its start"), pprof.Lookup("goroutine").WriteTo(os.Stderr, 1))
	}
	return nil
}

func warmUp(s *site) error {
	ctx, first := context.Background(), newUser(s, 0)
	defer first.disconnect()
	for table, n := range map[string]int{"events": manyEvents, "few": fewEvents} {
		create, err := s.writeEvents(table, n)
		if err == nil {
			err = first.want(ctx, create)
		}
		if err != nil {
			return err
		}
	}
	for _, a := range actions {
		if err := a.do(first, ctx); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
	}
	return nil
}

func (u *user) run(ctx context.Context, end time.Time, record func(action string, took time.Duration)) error {
	defer u.disconnect()
	for {
		time.Sleep(time.Duration(u.random.Int64N(2*int64(*think) + 1)))
		if time.Now().After(end) || ctx.Err() != nil {
			return nil
		}
		a, start := pick(u.random), time.Now()
		if err := a.do(u, ctx); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
		record(a.name, time.Since(start))
	}
}

func pick(random *rand.Rand) action {
	left := random.IntN(100)
	for _, a := range actions[1:] {
		if left -= a.percent; left < 0 {
			return a
		}
	}
	return actions[0]
}

func printTimes(took map[string][]time.Duration) {
	total := 0
	fmt.Printf("%-16s %8s %12s %12s\n", "action", "count", "median", "99th")
	for _, name := range slices.Sorted(maps.Keys(took)) {
		times := slices.Sorted(slices.Values(took[name]))
		total += len(times)
		fmt.Printf("%-16s %8d %12v %12v\n", name, len(times), times[len(times)/2].Round(time.Microsecond), times[len(times)*99/100].Round(time.Microsecond))
	}
	fmt.Printf("%d clients, %v: %d actions, %d statements, no wrong answer\n", *clients, *duration, total, statements.Load())
}

// A footprint is what the process holds. Files are counted only on Linux.
type footprint struct {
	goroutines, files int
	heap              uint64
}

func measure() footprint {
	runtime.GC() // a pool is emptied by the second
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	return footprint{runtime.NumGoroutine(), len(files), memory.HeapAlloc}
}

func (f footprint) within(start footprint) bool {
	return f.goroutines <= start.goroutines && f.heap <= start.heap+heapSlack
}

func (f footprint) String() string {
	return fmt.Sprintf("%d goroutines, %d open files, %.1f MB of live heap", f.goroutines, f.files, float64(f.heap)/(1<<20))
}
