package write

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"time"

	"hq/internal/vfs"
)

// sweep cleans up after dead writers: it undoes their unfinished commits and removes their staging
// directories. Every writer does so first. What it cannot clean stops only writers of the same table.
func (e *Env) sweep(ctx context.Context) {
	entries, err := vfs.ListIfExists(ctx, e.Warehouse.own(), e.Warehouse.leasesDir())
	previous := ""
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name, "."); id != previous {
			previous = id
			err = errors.Join(err, e.sweepLease(ctx, id))
		}
	}
	if err == nil {
		err = e.expire(ctx)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, fs.ErrPermission) { // another user's leavings are that user's to sweep
		e.Warnf("cannot clean up after an earlier write: %v", err)
	}
}

func (e *Env) sweepLease(ctx context.Context, id string) (err error) {
	dead := &lease{env: e, id: id}
	if dead.lock, err = tryLock(ctx, e.Warehouse.own(), dead.location("")); errors.Is(err, vfs.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer dead.abandon()
	entries, err := e.Warehouse.own().List(ctx, e.Warehouse.leasesDir())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name, id+"."); ok {
			if err := e.sweepNote(ctx, dead.location("."+suffix)); errors.Is(err, vfs.ErrLocked) {
				return nil // a live writer is at that table, and a later sweep can come back
			} else if err != nil {
				return err
			}
		}
	}
	return dead.release(ctx)
}

func (e *Env) sweepNote(ctx context.Context, note string) error {
	fsys := e.Warehouse.own()
	data, err := vfs.ReadFile(ctx, fsys, note)
	if err != nil {
		return err
	}
	// A note that was cut short has no directory yet.
	if s := new(staging); json.Unmarshal(data, s) == nil && strings.HasPrefix(vfs.Base(s.Dir), stagingPrefix) {
		held, err := tryLock(ctx, fsys, e.Warehouse.lockLocation(s.Subject))
		if err != nil {
			return err
		}
		_, err = e.settle(ctx, s.Subject)
		held.release(ctx)
		if err == nil {
			err = e.dispose(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return fsys.Remove(ctx, note)
}

// expire deletes, once an hour, the records that no reader can need and the old entries of the trash.
// It runs only after a sweep that left no commit unfinished.
func (e *Env) expire(ctx context.Context) error {
	w := e.Warehouse
	marker := vfs.Join(w.state, "expired")
	last, err := w.own().Stat(ctx, marker)
	if err == nil && time.Since(last.ModTime) < time.Hour {
		return nil
	}
	records, err := vfs.ListIfExists(ctx, w.own(), w.journalDir())
	if err != nil || len(records) == 0 {
		return err
	}
	for _, entry := range records {
		if time.Since(entry.ModTime) > retention {
			if err := e.expireRecord(ctx, vfs.Join(w.journalDir(), entry.Name)); err != nil {
				return err
			}
		}
	}
	if err := w.own().RemoveAll(ctx, marker); err != nil {
		return err
	}
	if err := vfs.WriteFile(ctx, w.own(), marker, nil); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return e.emptyTrash(ctx, w.state)
}

// expireRecord keeps a record that has not taken effect: its writer may only be stopped.
func (e *Env) expireRecord(ctx context.Context, loc string) error {
	data, err := vfs.ReadFile(ctx, e.Warehouse.own(), loc)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var r struct{ Subject subject }
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil || r.Subject.Directory != "" {
		return err
	}
	t, err := r.Subject.lookup(ctx, e.Catalog)
	if err != nil || t != nil && loc == e.Warehouse.recordLocation(r.Subject, t.Commit+1) {
		return err
	}
	return e.Warehouse.own().RemoveAll(ctx, loc)
}
