package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// StateName is the directory in which hq keeps a catalog, a journal or a trash.
const StateName = ".hq"

// ErrOutside is the cause of whatever a Confined refuses. It matches fs.ErrPermission.
var ErrOutside = fmt.Errorf("%w: the location is outside the warehouse and the roots in hq.server.roots", fs.ErrPermission)

// An Allowed is a tree that a Confined reaches.
type Allowed struct {
	Named, Resolved string // its two spellings, as configured and as FS.Resolve gives it
}

// A Confined is the FS that reaches only some trees of another, and no StateName below them.
//
// A location is judged by its text, so that nothing is asked about one outside, and again once its
// links are resolved. A local call then goes through os.Root, so a link that appears meanwhile
// cannot lead it out. It is safe for concurrent use.
type Confined struct {
	inner FS

	mu    sync.RWMutex
	roots []Allowed
}

// Confine returns the part of inner that lies in roots.
func Confine(inner FS, roots []Allowed) *Confined {
	return &Confined{inner: inner, roots: slices.Clone(roots)}
}

// Admit adds a tree, which need not exist yet.
func (c *Confined) Admit(ctx context.Context, dir string) error {
	resolved, err := c.inner.Resolve(ctx, dir)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.roots = append(c.roots, Allowed{dir, resolved})
	}
	return err
}

func (c *Confined) allowed() []Allowed {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.roots
}

// A place is a location that was found to be allowed.
type place struct {
	resolved   string
	root, rest string // of a local one: the path of its root, and its own from there
}

func (p place) local() bool { return p.root != "" }

func outside(loc string) error { return fmt.Errorf("%s: %w", loc, ErrOutside) }

// below returns the path from root to loc, unless that passes a StateName. Some disks ignore case.
func below(root, loc string) (string, bool) {
	rest, ok := Rel(root, loc)
	for name := range strings.SplitSeq(rest, "/") {
		ok = ok && name != ".." && !strings.EqualFold(name, StateName)
	}
	return rest, ok
}

func (c *Confined) names(loc string) bool {
	return slices.ContainsFunc(c.allowed(), func(root Allowed) bool {
		_, named := below(root.Named, loc)
		_, resolved := below(root.Resolved, loc)
		return named || resolved
	})
}

// locate judges what loc leads to.
func (c *Confined) locate(ctx context.Context, loc string) (place, error) {
	if !c.names(loc) {
		return place{}, outside(loc)
	}
	resolved, err := c.inner.Resolve(ctx, loc)
	if err != nil {
		return place{}, err
	}
	// Of nested roots the outermost serves: the path to an inner one could be changed from within it.
	var found place
	for _, root := range c.allowed() {
		rest, ok := below(root.Resolved, resolved)
		if ok && (found.resolved == "" || len(rest) > len(found.rest)) {
			if found = (place{resolved: resolved, rest: rest}); IsLocal(resolved) {
				found.root = Path(root.Resolved)
			}
		}
	}
	if found.resolved == "" {
		return place{}, outside(loc)
	}
	found.rest = path.Clean(found.rest)
	return found, nil
}

// locateEntry judges a name that is to be made, moved or removed, and so does not follow a link of
// that name. A root, and what holds one, is no such name.
func (c *Confined) locateEntry(ctx context.Context, loc string) (place, error) {
	if !c.names(loc) || !c.names(Dir(loc)) {
		return place{}, outside(loc)
	}
	p, err := c.locate(ctx, Dir(loc))
	if err != nil {
		return place{}, err
	}
	p.resolved, p.rest = Join(p.resolved, Base(loc)), path.Join(p.rest, Base(loc))
	if slices.ContainsFunc(c.allowed(), func(root Allowed) bool { return Contains(p.resolved, root.Resolved) }) {
		return place{}, fmt.Errorf("%s is or holds a root of the server: %w", loc, fs.ErrPermission)
	}
	return p, nil
}

func (p place) within(call func(*os.Root) error) error {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	return errors.Join(call(root), root.Close())
}

// open is an opener for this one place.
func (p place) open(_ string, flags int) (fd int, err error) {
	err = p.within(func(root *os.Root) error {
		file, err := root.OpenFile(p.rest, flags, 0o666)
		if err != nil {
			return err
		}
		fd, err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		return errors.Join(err, file.Close())
	})
	return fd, err
}

func (p place) stat(loc string) (entry Entry, err error) {
	err = p.within(func(root *os.Root) error {
		info, err := root.Stat(p.rest)
		if err != nil {
			return err
		}
		if entry = (Entry{Name: Base(loc), Dir: info.IsDir(), ModTime: info.ModTime()}); !entry.Dir {
			entry.Size = info.Size()
		}
		return nil
	})
	return entry, localError("stat", loc, err)
}

// openParent returns a descriptor of the directory that holds the place.
func (p place) openParent() (int, error) {
	p.rest = path.Dir(p.rest)
	return p.open("", unix.O_RDONLY|unix.O_DIRECTORY)
}

// Open implements FS.
func (c *Confined) Open(ctx context.Context, loc string, size int64) (File, error) {
	p, err := c.locate(ctx, loc)
	switch {
	case err != nil:
		return nil, err
	case p.local():
		return opener(p.open).file(loc, size)
	}
	return c.inner.Open(ctx, loc, size)
}

// List implements FS.
func (c *Confined) List(ctx context.Context, dir string) (entries []Entry, err error) {
	p, err := c.locate(ctx, dir)
	switch {
	case err != nil:
	case p.local():
		entries, err = opener(p.open).list(ctx, dir, c)
	default:
		entries, err = c.inner.List(ctx, dir)
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return strings.EqualFold(e.Name, StateName) }), err
}

// Stat implements FS. A remote root always exists: MkdirAll below it makes it.
func (c *Confined) Stat(ctx context.Context, loc string) (Entry, error) {
	p, err := c.locate(ctx, loc)
	switch {
	case err != nil:
		return Entry{}, err
	case p.local():
		return p.stat(loc)
	}
	entry, err := c.inner.Stat(ctx, loc)
	if p.rest == "." && errors.Is(err, fs.ErrNotExist) {
		// A prefix on S3 exists only while it holds something, and a writer must not look for its parent.
		return Entry{Name: Base(loc), Dir: true}, nil
	}
	return entry, err
}

// Create implements FS.
func (c *Confined) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	p, err := c.locateEntry(ctx, loc)
	switch {
	case err != nil:
		return nil, err
	case p.local():
		return opener(p.open).create(loc)
	}
	return c.inner.Create(ctx, loc)
}

// MkdirAll implements FS.
func (c *Confined) MkdirAll(ctx context.Context, dir string) error {
	p, err := c.locate(ctx, dir)
	switch {
	case err != nil:
		return err
	case p.local():
		return localError("mkdir", dir, p.within(func(root *os.Root) error { return root.MkdirAll(p.rest, 0o777) }))
	}
	return c.inner.MkdirAll(ctx, dir)
}

// Rename implements FS.
func (c *Confined) Rename(ctx context.Context, from, to string) error {
	source, sourceErr := c.locateEntry(ctx, from)
	target, targetErr := c.locateEntry(ctx, to)
	switch err := errors.Join(sourceErr, targetErr); {
	case err != nil:
		return err
	case !source.local() || !target.local():
		return c.inner.Rename(ctx, from, to)
	}
	return localError("rename", from+" to "+to, source.moveTo(target))
}

func (p place) moveTo(target place) error {
	fromDir, err := p.openParent()
	if err != nil {
		return err
	}
	defer unix.Close(fromDir) //nolint:errcheck // nothing was written
	toDir, err := target.openParent()
	if err != nil {
		return err
	}
	defer unix.Close(toDir) //nolint:errcheck // nothing was written
	return restart(func() error { return renameExclusive(fromDir, path.Base(p.rest), toDir, path.Base(target.rest)) })
}

// Remove implements FS.
func (c *Confined) Remove(ctx context.Context, loc string) error {
	return c.remove(ctx, loc, (*os.Root).Remove, FS.Remove)
}

// RemoveAll implements FS.
func (c *Confined) RemoveAll(ctx context.Context, loc string) error {
	return c.remove(ctx, loc, (*os.Root).RemoveAll, FS.RemoveAll)
}

func (c *Confined) remove(ctx context.Context, loc string, local func(*os.Root, string) error, remote func(FS, context.Context, string) error) error {
	p, err := c.locateEntry(ctx, loc)
	switch {
	case err != nil:
		return err
	case p.local():
		return localError("remove", loc, p.within(func(root *os.Root) error { return local(root, p.rest) }))
	}
	return remote(c.inner, ctx, loc)
}

// Sync implements FS. It neither shows nor changes anything, so it judges locations by their text alone.
func (c *Confined) Sync(ctx context.Context, locs []string) error {
	for _, loc := range locs {
		if !c.names(loc) {
			return outside(loc)
		}
	}
	return c.inner.Sync(ctx, locs)
}

// Resolve implements FS. It is also the way to learn whether a location is allowed.
func (c *Confined) Resolve(ctx context.Context, loc string) (string, error) {
	p, err := c.locate(ctx, loc)
	return p.resolved, err
}

// TryLock implements FS by refusing: locks lie in a StateName.
func (c *Confined) TryLock(_ context.Context, loc string) (io.Closer, error) {
	return nil, outside(loc)
}

// Trash implements FS. The trash itself is most likely out of reach.
func (c *Confined) Trash(ctx context.Context, loc string) (string, error) {
	if _, err := c.locate(ctx, loc); err != nil {
		return "", err
	}
	return c.inner.Trash(ctx, loc)
}
