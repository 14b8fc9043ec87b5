package ops

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// numbers is a source of the integers from zero up, in morsels of three batches. It fails in morsel failing.
func numbers(morsels, batchRows, failing int, read *atomic.Int64) Source {
	return Morsels(morsels, func() ReadMorsel {
		b := vector.NewBatch([]*types.Type{types.BigInt})
		return func(morsel int, push Push) error {
			if read.Add(1); morsel == failing {
				return errBadMorsel
			}
			for batch := range 3 {
				b.Reset()
				for ; b.N < batchRows; b.N++ {
					b.Cols[0].AppendInt(int64((morsel*3+batch)*batchRows + b.N))
				}
				runtime.Gosched()
				if err := push(b); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

var errBadMorsel = errors.New("bad morsel")

func runFlow(ctx context.Context, source Source, sink Sink, operators ...Operator) error {
	flow := NewFlow(ctx, sink, 4)
	if err := flow.Run(source, operators); err != nil {
		return err
	}
	return flow.Close()
}

func into(got *[]int64) Sink {
	return Stream(func(b *vector.Batch) error {
		*got = append(*got, b.Cols[0].Ints...)
		return nil
	})
}

func wantSequence(t *testing.T, got []int64, from, n int) {
	t.Helper()
	for i, x := range got {
		if x != int64(from+i) {
			t.Fatalf("row %d is %d", i, x)
		}
	}
	if len(got) != n {
		t.Fatalf("got %d rows, want %d", len(got), n)
	}
}

func TestAStreamGetsTheRowsBeforeAnErrorInOrder(t *testing.T) {
	var got []int64
	if err := runFlow(t.Context(), numbers(500, 7, 400, new(atomic.Int64)), into(&got)); !errors.Is(err, errBadMorsel) {
		t.Errorf("got %v", err)
	}
	wantSequence(t, got, 0, 400*21)
}

func TestALimitStopsItsSourceAndHidesLaterErrors(t *testing.T) {
	for range 50 {
		var got []int64
		var read atomic.Int64
		limit := Limit(5, 37, func(sink Sink) error { return runFlow(t.Context(), numbers(1e6, 7, 2, &read), sink) })
		if err := runFlow(t.Context(), limit, into(&got)); err != nil || read.Load() == 1e6 {
			t.Fatalf("read %d morsels, and got %v", read.Load(), err)
		}
		wantSequence(t, got, 5, 37)
	}
}

func TestASlowClientHoldsTheWorkersBack(t *testing.T) {
	const batchRows = 1 << 15
	var read atomic.Int64
	var delivered, ahead int64
	err := runFlow(t.Context(), numbers(200, batchRows, -1, &read), Stream(func(*vector.Batch) error {
		for range 200 {
			runtime.Gosched()
		}
		delivered++
		ahead = max(ahead, read.Load()-delivered/3)
		return nil
	}))
	if most := int64(windowBytes/(3*8*batchRows) + 8); err != nil || ahead > most {
		t.Errorf("the workers were %d morsels ahead, over %d; error %v", ahead, most, err)
	}
}

// recorder is a sink that keeps what each of its parts got.
type recorder struct {
	order Order
	mu    sync.Mutex
	parts []*[]int64
}

func (r *recorder) Order() Order { return r.order }

func (r *recorder) NewLocal(ctx context.Context) (LocalSink, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = append(r.parts, new([]int64))
	return into(r.parts[len(r.parts)-1]).NewLocal(ctx)
}

func TestOrderedAtFirst(t *testing.T) {
	sink := &recorder{order: OrderedAtFirst}
	if err := runFlow(t.Context(), numbers(1000, 100, -1, new(atomic.Int64)), sink); err != nil {
		t.Fatal(err)
	}
	wantSequence(t, (*sink.parts[0])[:orderedRows], 0, orderedRows)
	var all []int64
	for _, part := range sink.parts {
		all = append(all, *part...)
	}
	slices.Sort(all)
	wantSequence(t, all, 0, 300000)
}

// meeting is a sink whose first part is slow, until a second has come.
type meeting struct{ parts atomic.Int64 }

func (m *meeting) Order() Order { return OrderedAtFirst }

func (m *meeting) NewLocal(context.Context) (LocalSink, error) {
	m.parts.Add(1)
	return stream(func(*vector.Batch) error {
		for i := 0; i < 100 && m.parts.Load() == 1; i++ {
			runtime.Gosched()
		}
		return nil
	}), nil
}

func TestASlowSinkStillGetsEveryWorkerAfterTheFirstRows(t *testing.T) {
	sink := new(meeting)
	if err := runFlow(t.Context(), numbers(3000, 1000, -1, new(atomic.Int64)), sink); err != nil || sink.parts.Load() < 2 {
		t.Errorf("the sink had %d parts; error %v", sink.parts.Load(), err)
	}
}

func TestCancellingAndPanicsEndAFlow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := runFlow(ctx, numbers(1e9, 1, -1, new(atomic.Int64)), Stream(func(*vector.Batch) error {
		cancel()
		return nil
	}))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled, got %v", err)
	}
	err = runFlow(t.Context(), numbers(1e9, 1, -1, new(atomic.Int64)), Stream(func(*vector.Batch) error { panic("boom") }))
	if fault.KindOf(err) != fault.Internal {
		t.Errorf("after a panic, got %v", err)
	}
}

// slow is an operator that is worth relaying batches to. It counts its workers, and fails at one value.
type slow struct {
	workers *atomic.Int64
	failing int64
}

func (s slow) Start(next Push) (Push, error) {
	s.workers.Add(1)
	return func(b *vector.Batch) error {
		time.Sleep(4 * relayedTime)
		if slices.Contains(b.Cols[0].Ints, s.failing) {
			return errBadMorsel
		}
		return next(b)
	}, nil
}

func TestALongMorselIsSharedInOrder(t *testing.T) {
	const rows = 600 * 512
	for _, failing := range []int64{-1, 300 * 512, 301 * 512, 302 * 512} {
		empty := Serial(func(Push) error { return nil })
		long := Chain([]Source{OneMorsel(t.Context(), numbers(200, 512, -1, new(atomic.Int64)), 1), empty, empty})
		var got []int64
		op := slow{new(atomic.Int64), failing}
		flow := NewFlow(t.Context(), into(&got), 4)
		err := flow.Run(long, []Operator{op})
		if failing < 0 && err == nil { // the rows of a later pipeline still follow
			err = flow.Run(Serial(func(push Push) error {
				return push(&vector.Batch{Cols: []*vector.Vector{vector.Of(types.BigInt, types.Value{Int: rows})}, N: 1})
			}), nil)
			wantSequence(t, got, 0, rows+1)
		} else {
			wantSequence(t, got, 0, int(failing))
		}
		if errors.Is(err, errBadMorsel) != (failing >= 0) || op.workers.Load() < 2 {
			t.Errorf("failing at %d: got %v from %d workers", failing, err, op.workers.Load())
		}
	}
}
