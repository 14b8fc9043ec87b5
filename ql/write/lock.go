package write

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"hq/internal/vfs"
)

// A lock is held on one of the warehouse's lock files.
type lock struct {
	fsys vfs.FS
	loc  string
	held io.Closer
}

// tryLock fails with vfs.ErrLocked if another holds the lock.
func tryLock(ctx context.Context, fsys vfs.FS, loc string) (*lock, error) {
	held, err := fsys.TryLock(ctx, loc)
	if errors.Is(err, fs.ErrNotExist) {
		if err = fsys.MkdirAll(ctx, vfs.Dir(loc)); err == nil {
			held, err = fsys.TryLock(ctx, loc)
		}
	}
	if err != nil {
		return nil, err
	}
	return &lock{fsys, loc, held}, nil
}

// release removes the lock's file, and gives the lock up.
func (l *lock) release(ctx context.Context) {
	_ = l.fsys.Remove(ctx, l.loc) // one that stays is used again
	l.abandon()
}

// abandon gives the lock up and leaves its file, as a process that dies does.
func (l *lock) abandon() { _ = l.held.Close() }

func (w *Warehouse) lockLocation(s subject) string { return vfs.Join(w.locksDir(), s.key()) }

// lock waits for a subject's lock, which is held only for the length of a commit.
func (e *Env) lock(ctx context.Context, s subject) (*lock, error) {
	const patience = 10 * time.Second
	loc, start, warned := e.Warehouse.lockLocation(s), time.Now(), false
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		held, err := tryLock(ctx, e.Warehouse.own(), loc)
		if !errors.Is(err, vfs.ErrLocked) {
			return held, err
		}
		if !warned && time.Since(start) > patience {
			warned = true
			e.Warnf("waiting for another process to finish its commit (it holds %s)", loc)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
