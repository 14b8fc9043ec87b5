package hs2

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const morselTime = 10 * time.Millisecond

// read takes some morsels as a statement does, in the time of a synctest bubble, and returns how many it got.
func read(ctx context.Context, all *turns, user string, morsels int) (done int) {
	k := &ticket{user: user}
	defer all.leave(k)
	for ; done < morsels && all.await(ctx, k) == nil && ctx.Err() == nil; done++ {
		time.Sleep(morselTime)
	}
	return done
}

func TestTurnsAreFair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := newTurns(1)
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Second)
		defer cancel()
		var readers sync.WaitGroup
		users := []string{"bob", "ann", "ann", "ann", "ann"}
		got := make([]int, len(users))
		for i, user := range users {
			readers.Go(func() { got[i] = read(ctx, all, user, 1e9) })
		}
		time.Sleep(time.Second)
		start := time.Now()
		if read(ctx, all, "ann", 5); time.Since(start) != 5*morselTime {
			t.Errorf("a short statement took %v", time.Since(start))
		}
		readers.Wait()
		// Of the 10,000 morsels that one reader has time for, each user gets half.
		for i, want := range []int{5000, 1250, 1250, 1250, 1250} {
			if got[i] < want*8/10 || got[i] > want*12/10 {
				t.Errorf("the statements read %v morsels", got)
			}
		}
		if all.free != 1 || len(all.served)+len(all.waiting) > 0 {
			t.Errorf("left over: %+v", all)
		}
	})
}

func TestAStatementThatStallsHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all, stalled := newTurns(1), &ticket{user: "ann"}
		for range 2 {
			must(0, all.await(context.Background(), stalled))
			time.Sleep(turnLength)
		}
		start := time.Now()
		if read(context.Background(), all, "bob", 100); time.Since(start) != 100*morselTime {
			t.Errorf("alone, a long statement took %v", time.Since(start))
		}
	})
}
