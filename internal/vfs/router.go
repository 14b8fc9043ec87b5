package vfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"hq/internal/fault"
)

// A Dialer connects to the file system at an authority, such as "host:8020". If the result is an
// io.Closer, it is closed with the Router.
type Dialer func(ctx context.Context, authority string) (FS, error)

// A Router is the FS that sends each call to the file system its location names. It connects on
// first use. It is safe for concurrent use.
type Router struct {
	dialers map[string]Dialer

	mu        sync.Mutex
	connected map[[2]string]FS // by scheme and authority
}

// NewRouter returns a Router for local files and the given schemes.
func NewRouter(dialers map[string]Dialer) *Router {
	return &Router{dialers: dialers, connected: map[[2]string]FS{}}
}

// Close ends every connection.
func (r *Router) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for _, fsys := range r.connected {
		if closer, ok := fsys.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	clear(r.connected)
	return errors.Join(errs...)
}

func (r *Router) route(ctx context.Context, loc string) (FS, error) {
	if IsLocal(loc) {
		return Local{}, nil
	}
	scheme, authority, _ := Split(loc)
	dial, ok := r.dialers[scheme]
	if !ok {
		return nil, fault.Errorf(fault.Semantic, "%s: the file system %q is not supported", loc, scheme)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]string{scheme, authority}
	if fsys, ok := r.connected[key]; ok {
		return fsys, nil
	}
	fsys, err := dial(ctx, authority)
	if err != nil {
		return nil, &fs.PathError{Op: "connect", Path: loc, Err: err}
	}
	r.connected[key] = fsys
	return fsys, nil
}

func ask[T any](ctx context.Context, r *Router, loc string, method func(FS, context.Context, string) (T, error)) (T, error) {
	fsys, err := r.route(ctx, loc)
	if err != nil {
		var none T
		return none, err
	}
	return method(fsys, ctx, loc)
}

func (r *Router) tell(ctx context.Context, loc string, method func(FS, context.Context, string) error) error {
	fsys, err := r.route(ctx, loc)
	if err != nil {
		return err
	}
	return method(fsys, ctx, loc)
}

// Open implements FS.
func (r *Router) Open(ctx context.Context, loc string, size int64) (File, error) {
	fsys, err := r.route(ctx, loc)
	if err != nil {
		return nil, err
	}
	return fsys.Open(ctx, loc, size)
}

// List implements FS.
func (r *Router) List(ctx context.Context, dir string) ([]Entry, error) {
	return ask(ctx, r, dir, FS.List)
}

// Stat implements FS.
func (r *Router) Stat(ctx context.Context, loc string) (Entry, error) {
	return ask(ctx, r, loc, FS.Stat)
}

// Create implements FS.
func (r *Router) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	return ask(ctx, r, loc, FS.Create)
}

// MkdirAll implements FS.
func (r *Router) MkdirAll(ctx context.Context, dir string) error {
	return r.tell(ctx, dir, FS.MkdirAll)
}

// Rename implements FS.
func (r *Router) Rename(ctx context.Context, from, to string) error {
	source, err := r.route(ctx, from)
	if err != nil {
		return err
	}
	target, err := r.route(ctx, to)
	if err != nil {
		return err
	}
	if source == target {
		return source.Rename(ctx, from, to)
	}
	// The two may be aliases of one file system, or one a mount of the other.
	fromDir, fromErr := source.Resolve(ctx, Dir(from))
	toDir, toErr := target.Resolve(ctx, Dir(to))
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	if Root(fromDir) == Root(toDir) {
		return r.Rename(ctx, Join(fromDir, Base(from)), Join(toDir, Base(to)))
	}
	return &fs.PathError{Op: "rename", Path: from + " to " + to, Err: ErrCrossDevice}
}

// Remove implements FS.
func (r *Router) Remove(ctx context.Context, loc string) error { return r.tell(ctx, loc, FS.Remove) }

// RemoveAll implements FS.
func (r *Router) RemoveAll(ctx context.Context, loc string) error {
	return r.tell(ctx, loc, FS.RemoveAll)
}

// Sync implements FS.
func (r *Router) Sync(ctx context.Context, locs []string) error {
	groups := map[FS][]string{}
	for _, loc := range locs {
		fsys, err := r.route(ctx, loc)
		if err != nil {
			return err
		}
		groups[fsys] = append(groups[fsys], loc)
	}
	for fsys, group := range groups {
		if err := fsys.Sync(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// Resolve implements FS.
func (r *Router) Resolve(ctx context.Context, loc string) (string, error) {
	return ask(ctx, r, loc, FS.Resolve)
}

// TryLock implements FS.
func (r *Router) TryLock(ctx context.Context, loc string) (io.Closer, error) {
	return ask(ctx, r, loc, FS.TryLock)
}

// Trash implements FS.
func (r *Router) Trash(ctx context.Context, loc string) (string, error) {
	return ask(ctx, r, loc, FS.Trash)
}
