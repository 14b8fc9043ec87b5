// Package faultfs wraps a file system for tests: it records every call, and fails any chosen one.
package faultfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"hq/internal/vfs"
)

// ErrInjected is the cause of the failures that FailCall and CrashAt ask for.
var ErrInjected = errors.New("injected fault")

// A Call is one recorded call. Op is the name of a method of vfs.FS, or Read, Write or Close.
// Only the Close of a written file counts.
type Call struct{ Op, Loc string }

// A Rule decides the fate of call number n, counted from 0. It may be called concurrently, and may
// block. An error that it returns is the call's error, and the call is not made.
type Rule func(n int, call Call) error

// FailCall fails call number n alone.
func FailCall(n int) Rule {
	return func(i int, _ Call) error {
		if i == n {
			return ErrInjected
		}
		return nil
	}
}

// CrashAt fails call number n and all later ones, which leaves the files as a killed process would.
func CrashAt(n int) Rule {
	return func(i int, _ Call) error {
		if i >= n {
			return ErrInjected
		}
		return nil
	}
}

// An FS records and fails the calls to another. It is safe for concurrent use.
type FS struct {
	inner vfs.FS

	mu    sync.Mutex
	rule  Rule
	calls []Call
}

// New wraps inner. No call fails until Reset gives a rule.
func New(inner vfs.FS) *FS { return &FS{inner: inner} }

// Reset forgets the calls so far and applies rule, which may be nil, to those that follow.
func (f *FS) Reset(rule Rule) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rule, f.calls = rule, nil
}

// Calls returns the calls so far, in order.
func (f *FS) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Locations returns the sorted, distinct locations that op was called on.
func (f *FS) Locations(op string) []string {
	var locs []string
	for _, call := range f.Calls() {
		if call.Op == op {
			locs = append(locs, call.Loc)
		}
	}
	slices.Sort(locs)
	return slices.Compact(locs)
}

// Step records a call and returns its injected error, if any. Tests call it to put calls to
// something else, such as a catalog, in the same sequence.
func (f *FS) Step(op, loc string) error {
	f.mu.Lock()
	n, rule := len(f.calls), f.rule
	f.calls = append(f.calls, Call{op, loc})
	f.mu.Unlock()
	if rule != nil {
		if err := rule(n, Call{op, loc}); err != nil {
			return &fs.PathError{Op: strings.ToLower(op), Path: loc, Err: err}
		}
	}
	return nil
}

func ask[T any](ctx context.Context, f *FS, op, loc string, method func(context.Context, string) (T, error)) (T, error) {
	if err := f.Step(op, loc); err != nil {
		var none T
		return none, err
	}
	return method(ctx, loc)
}

func (f *FS) tell(op, loc string, call func() error) error {
	if err := f.Step(op, loc); err != nil {
		return err
	}
	return call()
}

type file struct {
	vfs.File
	fs  *FS
	loc string
}

func (r file) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.fs.Step("Read", r.loc); err != nil {
		return 0, err
	}
	return r.File.ReadAt(p, offset)
}

// Open implements vfs.FS.
func (f *FS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	if err := f.Step("Open", loc); err != nil {
		return nil, err
	}
	inner, err := f.inner.Open(ctx, loc, size)
	if err != nil {
		return nil, err
	}
	return file{inner, f, loc}, nil
}

type writer struct {
	inner io.WriteCloser
	fs    *FS
	loc   string
}

// Write, when it fails, still writes the first half, as a full disk would.
func (w writer) Write(p []byte) (int, error) {
	if injected := w.fs.Step("Write", w.loc); injected != nil {
		n, err := w.inner.Write(p[:len(p)/2])
		return n, errors.Join(injected, err)
	}
	return w.inner.Write(p)
}

func (w writer) Close() error { return errors.Join(w.fs.Step("Close", w.loc), w.inner.Close()) }

// Create implements vfs.FS.
func (f *FS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	inner, err := ask(ctx, f, "Create", loc, f.inner.Create)
	if err != nil {
		return nil, err
	}
	return writer{inner, f, loc}, nil
}

// List implements vfs.FS.
func (f *FS) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	return ask(ctx, f, "List", dir, f.inner.List)
}

// Stat implements vfs.FS.
func (f *FS) Stat(ctx context.Context, loc string) (vfs.Entry, error) {
	return ask(ctx, f, "Stat", loc, f.inner.Stat)
}

// MkdirAll implements vfs.FS.
func (f *FS) MkdirAll(ctx context.Context, dir string) error {
	return f.tell("MkdirAll", dir, func() error { return f.inner.MkdirAll(ctx, dir) })
}

// Rename implements vfs.FS. The recorded location is the new name.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	return f.tell("Rename", to, func() error { return f.inner.Rename(ctx, from, to) })
}

// Remove implements vfs.FS.
func (f *FS) Remove(ctx context.Context, loc string) error {
	return f.tell("Remove", loc, func() error { return f.inner.Remove(ctx, loc) })
}

// RemoveAll implements vfs.FS.
func (f *FS) RemoveAll(ctx context.Context, loc string) error {
	return f.tell("RemoveAll", loc, func() error { return f.inner.RemoveAll(ctx, loc) })
}

// Sync implements vfs.FS. The recorded location is all of locs, one a line.
func (f *FS) Sync(ctx context.Context, locs []string) error {
	return f.tell("Sync", strings.Join(locs, "\n"), func() error { return f.inner.Sync(ctx, locs) })
}

// Resolve implements vfs.FS.
func (f *FS) Resolve(ctx context.Context, loc string) (string, error) {
	return ask(ctx, f, "Resolve", loc, f.inner.Resolve)
}

// TryLock implements vfs.FS.
func (f *FS) TryLock(ctx context.Context, loc string) (io.Closer, error) {
	return ask(ctx, f, "TryLock", loc, f.inner.TryLock)
}

// Trash implements vfs.FS.
func (f *FS) Trash(ctx context.Context, loc string) (string, error) {
	return ask(ctx, f, "Trash", loc, f.inner.Trash)
}
