package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// An interruption is the cause of a run's cancellation.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return i.signal.String() }

// signals turns a process's signals into cancellations. A first one cancels the run, which then cleans
// up; a second exits at once. In the shell, Ctrl+C does neither.
type signals struct {
	statement atomic.Pointer[context.CancelFunc] // the shell's latest
}

func catchSignals(cancelRun context.CancelCauseFunc) *signals {
	// With SIGPIPE caught, a write to a closed pipe returns an error, and the statement can clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	caught := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(caught, s)
		}
	}
	s := &signals{}
	go func() {
		cancelRun(interruption{s.awaitEnd(caught)})
		fmt.Fprintln(os.Stderr, "Interrupting. Press Ctrl+C again to exit without cleaning up.")
		os.Exit(exitSignal + int((<-caught).(syscall.Signal)))
	}()
	return s
}

func (s *signals) awaitEnd(caught <-chan os.Signal) syscall.Signal {
	for {
		next := (<-caught).(syscall.Signal)
		cancel := s.statement.Load()
		if next != syscall.SIGINT || cancel == nil {
			return next
		}
		(*cancel)()
	}
}

// interruptible returns a context that Ctrl+C cancels from now on, in place of the run. s may be nil.
func (s *signals) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if s != nil {
		s.statement.Store(&cancel)
	}
	return ctx, cancel
}
