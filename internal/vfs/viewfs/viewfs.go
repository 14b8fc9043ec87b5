// Package viewfs is Hadoop's ViewFileSystem: a table of mounts that joins several file systems in one tree.
package viewfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hq/internal/vfs"
)

// An FS is one mount table. It is safe for concurrent use.
type FS struct {
	targets vfs.FS
	mounts  map[string]string // locations, by path; that of "/" takes what no other does
}

// New returns the mount table that a Hadoop configuration has for an authority. targets reaches what is mounted.
func New(authority string, conf map[string]string, targets vfs.FS) (*FS, error) {
	prefix := "fs.viewfs.mounttable." + cmp.Or(authority, conf["fs.viewfs.mounttable.default.name.key"], "default") + ".link"
	f := &FS{targets: targets, mounts: map[string]string{}}
	for key, value := range conf {
		kind, isLink := strings.CutPrefix(key, prefix)
		if !isLink {
			continue
		}
		point, isPlain := strings.CutPrefix(kind, ".")
		if kind == "Fallback" || kind == "MergeSlash" {
			point = "/"
		} else if !isPlain {
			return nil, fmt.Errorf("%s: mounts of that kind are not supported", key)
		}
		target, err := vfs.Qualify(strings.TrimSpace(value), vfs.LocalFS)
		if err != nil || strings.HasPrefix(target, "viewfs:") {
			return nil, fmt.Errorf("%s is %q, which cannot be mounted", key, value)
		}
		f.mounts[path.Clean("/"+point)] = target
	}
	if len(f.mounts) == 0 {
		return nil, fmt.Errorf("the Hadoop configuration has no mounts, %s.*", prefix)
	}
	return f, nil
}

// errFixed is why a mount, or a directory on the way to one, cannot be changed.
var errFixed = fmt.Errorf("it belongs to the mount table: %w", fs.ErrPermission)

// target returns where a location is stored.
func (f *FS) target(loc string) (string, error) {
	full := vfs.Path(loc)
	for point := full; ; point = path.Dir(point) {
		if target, ok := f.mounts[point]; ok && vfs.IsObjectStore(target) {
			return "", fmt.Errorf("%s: a mount of S3 is not supported; name %s itself", loc, target)
		} else if ok {
			below, _ := vfs.Rel(point, full)
			return vfs.Join(target, below), nil
		}
		if point == path.Dir(point) {
			return "", &fs.PathError{Op: "find the mount of", Path: loc, Err: fs.ErrNotExist}
		}
	}
}

// changeable is target for what is to be removed or renamed.
func (f *FS) changeable(loc string) (string, error) {
	if _, isMount := f.mounts[vfs.Path(loc)]; isMount || len(f.below(loc)) > 0 {
		return "", &fs.PathError{Op: "change", Path: loc, Err: errFixed}
	}
	return f.target(loc)
}

// below returns the names in a directory that are mounts or lead to some, sorted.
func (f *FS) below(dir string) (names []string) {
	for point := range f.mounts {
		if rest, _ := vfs.Rel(vfs.Path(dir), point); rest != "" && vfs.Contains(vfs.Path(dir), point) {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func ask[T any](ctx context.Context, f *FS, loc string, method func(context.Context, string) (T, error)) (none T, err error) {
	if loc, err = f.target(loc); err != nil {
		return none, err
	}
	return method(ctx, loc)
}

// Open implements vfs.FS.
func (f *FS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	return ask(ctx, f, loc, func(ctx context.Context, loc string) (vfs.File, error) { return f.targets.Open(ctx, loc, size) })
}

// List implements vfs.FS.
func (f *FS) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	entries, err := ask(ctx, f, dir, f.targets.List)
	names := f.below(dir)
	if len(names) == 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entries, err
	}
	entries = slices.DeleteFunc(entries, func(e vfs.Entry) bool { return slices.Contains(names, e.Name) })
	for _, name := range names {
		entries = append(entries, vfs.Entry{Name: name, Dir: true})
	}
	vfs.SortEntries(entries)
	return entries, nil
}

// Stat implements vfs.FS.
func (f *FS) Stat(ctx context.Context, loc string) (entry vfs.Entry, err error) {
	if entry.Dir = len(f.below(loc)) > 0; !entry.Dir {
		entry, err = ask(ctx, f, loc, f.targets.Stat)
	}
	entry.Name = vfs.Base(loc)
	return entry, err
}

// Create implements vfs.FS.
func (f *FS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	return ask(ctx, f, loc, f.targets.Create)
}

// MkdirAll implements vfs.FS.
func (f *FS) MkdirAll(ctx context.Context, dir string) error {
	if len(f.below(dir)) > 0 {
		return nil
	}
	target, err := f.target(dir)
	if err != nil {
		return err
	}
	return f.targets.MkdirAll(ctx, target)
}

// Rename implements vfs.FS. It works between two mounts of one file system.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	from, fromErr := f.changeable(from)
	to, toErr := f.changeable(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	return f.targets.Rename(ctx, from, to)
}

// Remove implements vfs.FS.
func (f *FS) Remove(ctx context.Context, loc string) error {
	target, err := f.changeable(loc)
	if err != nil {
		return err
	}
	return f.targets.Remove(ctx, target)
}

// RemoveAll implements vfs.FS.
func (f *FS) RemoveAll(ctx context.Context, loc string) error {
	target, err := f.changeable(loc)
	if err != nil {
		return err
	}
	return f.targets.RemoveAll(ctx, target)
}

// Sync implements vfs.FS.
func (f *FS) Sync(ctx context.Context, locs []string) error {
	var targets []string
	for _, loc := range locs {
		if target, err := f.target(loc); err == nil { // else it is only in the table
			targets = append(targets, target)
		}
	}
	return f.targets.Sync(ctx, targets)
}

// Resolve implements vfs.FS. It returns a location of what is mounted, if anything is.
func (f *FS) Resolve(ctx context.Context, loc string) (string, error) {
	if target, err := f.target(loc); err == nil {
		return f.targets.Resolve(ctx, target)
	}
	return loc, nil
}

// TryLock implements vfs.FS.
func (f *FS) TryLock(ctx context.Context, loc string) (io.Closer, error) {
	return ask(ctx, f, loc, f.targets.TryLock)
}

// Trash implements vfs.FS. As in Hadoop, it is that of the file system that is mounted.
func (f *FS) Trash(ctx context.Context, loc string) (string, error) {
	return ask(ctx, f, loc, f.targets.Trash)
}
