package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Local is the FS of this machine. It reads through bare descriptors: an os.File costs a finalizer
// and four more system calls, which is most of the work of reading a small file.
type Local struct{}

func localError(op, loc string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	switch {
	case errors.Is(err, unix.ENOTDIR):
		err = ErrNotDir
	case errors.Is(err, unix.EXDEV):
		err = ErrCrossDevice
	case errors.Is(err, unix.ENAMETOOLONG):
		err = fmt.Errorf("%w, so the %w", err, fs.ErrNotExist)
	}
	return &fs.PathError{Op: op, Path: loc, Err: err}
}

// restart repeats a system call that a signal interrupted, as happens on network file systems.
func restart(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// An opener returns a new descriptor of a location. Local and Confined differ only in theirs.
type opener func(loc string, flags int) (fd int, err error)

func openDescriptor(loc string, flags int) (fd int, err error) {
	err = restart(func() error {
		fd, err = unix.Open(Path(loc), flags|unix.O_CLOEXEC, 0o666)
		return err
	})
	return fd, err
}

type localFile struct {
	fd   atomic.Int32 // -1 once closed, so that a second Close cannot hit another file's descriptor
	size int64
	loc  string
}

// Open implements FS.
func (Local) Open(_ context.Context, loc string, size int64) (File, error) {
	return opener(openDescriptor).file(loc, size)
}

func (open opener) file(loc string, size int64) (File, error) {
	fd, err := open(loc, unix.O_RDONLY|unix.O_NONBLOCK) // a named pipe must not hang a scan
	if err != nil {
		return nil, localError("open", loc, err)
	}
	if size < 0 {
		var stat unix.Stat_t
		if err := restart(func() error { return unix.Fstat(fd, &stat) }); err != nil {
			return nil, localError("open", loc, errors.Join(err, unix.Close(fd)))
		}
		size = stat.Size
	}
	file := &localFile{size: size, loc: loc}
	file.fd.Store(int32(fd))
	return file, nil
}

func (f *localFile) Size() int64 { return f.size }

func (f *localFile) ReadAt(p []byte, offset int64) (int, error) {
	done := 0
	for done < len(p) {
		if offset+int64(done) >= f.size {
			return done, io.EOF
		}
		n, err := unix.Pread(int(f.fd.Load()), p[done:min(int64(len(p)), f.size-offset)], offset+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return done, localError("read", f.loc, err)
		case n == 0:
			return done, localError("read", f.loc, ErrShrunk)
		}
		done += n
	}
	return done, nil
}

func (f *localFile) Close() error {
	return localError("close", f.loc, unix.Close(int(f.fd.Swap(-1))))
}

func entryOf(name string, stat *unix.Stat_t) Entry {
	entry := Entry{Name: name, Dir: stat.Mode&unix.S_IFMT == unix.S_IFDIR, ModTime: time.Unix(stat.Mtim.Unix())}
	if !entry.Dir {
		entry.Size = stat.Size
	}
	return entry
}

// List implements FS.
func (l Local) List(ctx context.Context, dir string) ([]Entry, error) {
	return opener(openDescriptor).list(ctx, dir, l)
}

// list asks links what each symbolic link leads to.
func (open opener) list(ctx context.Context, dir string, links FS) ([]Entry, error) {
	fd, err := open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, localError("list", dir, err)
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	entries, err := readNames(fd)
	if err != nil {
		return nil, localError("list", dir, err)
	}
	kept := entries[:0]
	for _, entry := range entries {
		if !entry.Dir {
			var stat unix.Stat_t
			err := restart(func() error { return unix.Fstatat(fd, entry.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
			if errors.Is(err, unix.ENOENT) {
				continue // it went after its name was read
			}
			if err != nil {
				return nil, localError("list", Join(dir, entry.Name), err)
			}
			if entry = entryOf(entry.Name, &stat); stat.Mode&unix.S_IFMT == unix.S_IFLNK {
				if entry, err = followLink(ctx, links, dir, entry); err != nil {
					return nil, err
				}
			}
		}
		kept = append(kept, entry)
	}
	SortEntries(kept)
	return kept, nil
}

// followLink describes the target of a link. A hidden link is not data, so it may lead anywhere.
func followLink(ctx context.Context, fsys FS, dir string, link Entry) (Entry, error) {
	loc := Join(dir, link.Name)
	target, err := fsys.Stat(ctx, loc)
	switch broken := errors.Is(err, fs.ErrNotExist); {
	case Hidden(link.Name) && (broken || errors.Is(err, ErrOutside)):
		return link, nil
	case broken:
		return link, localError("list", loc, errors.New("broken symbolic link"))
	}
	return target, err
}

// SortEntries puts entries in the order of List.
func SortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// Stat implements FS.
func (Local) Stat(_ context.Context, loc string) (Entry, error) {
	var stat unix.Stat_t
	if err := restart(func() error { return unix.Stat(Path(loc), &stat) }); err != nil {
		return Entry{}, localError("stat", loc, err)
	}
	return entryOf(Base(loc), &stat), nil
}

// writeBehind is how many bytes may wait in memory before the disk is asked to take them, so that
// the Sync before a commit finds little left to do.
const writeBehind = 4 << 20

type localWriter struct {
	fd               int
	loc              string
	written, flushed int64
}

// Create implements FS.
func (Local) Create(_ context.Context, loc string) (io.WriteCloser, error) {
	return opener(openDescriptor).create(loc)
}

func (open opener) create(loc string) (io.WriteCloser, error) {
	fd, err := open(loc, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return nil, localError("create", loc, err)
	}
	return &localWriter{fd: fd, loc: loc}, nil
}

func (w *localWriter) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) {
		n, err := unix.Write(w.fd, p[done:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return done, localError("write", w.loc, err)
		}
		done += n
	}
	if w.written += int64(done); w.written-w.flushed >= writeBehind {
		startWriteback(w.fd, w.flushed, w.written-w.flushed)
		w.flushed = w.written
	}
	return done, nil
}

func (w *localWriter) Close() error {
	fd := w.fd
	w.fd = -1
	return localError("close", w.loc, unix.Close(fd))
}

// MkdirAll implements FS.
func (Local) MkdirAll(_ context.Context, dir string) error {
	if unix.Mkdir(Path(dir), 0o777) == nil {
		return nil
	}
	return localError("mkdir", dir, os.MkdirAll(Path(dir), 0o777))
}

// Rename implements FS.
func (Local) Rename(_ context.Context, from, to string) error {
	return localError("rename", from+" to "+to, restart(func() error { return renameExclusive(unix.AT_FDCWD, Path(from), unix.AT_FDCWD, Path(to)) }))
}

// checkThenRename is for file systems that cannot refuse a taken name in the rename itself.
func checkThenRename(fromDir int, from string, toDir int, to string) error {
	var stat unix.Stat_t
	if unix.Fstatat(toDir, to, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
		return unix.EEXIST
	}
	return unix.Renameat(fromDir, from, toDir, to)
}

// Remove implements FS.
func (Local) Remove(_ context.Context, loc string) error {
	return localError("remove", loc, os.Remove(Path(loc)))
}

// RemoveAll implements FS.
func (Local) RemoveAll(_ context.Context, loc string) error {
	return localError("remove", loc, os.RemoveAll(Path(loc)))
}

// Sync implements FS.
func (Local) Sync(_ context.Context, locs []string) error {
	locs, err := syncDevices(locs)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(16) // a journalling file system serves concurrent requests with one flush
	for _, loc := range locs {
		group.Go(func() error { return syncWith(loc, unix.Fsync) })
	}
	return group.Wait()
}

func syncWith(loc string, sync func(fd int) error) error {
	fd, err := openDescriptor(loc, unix.O_RDONLY)
	if err != nil {
		return localError("sync", loc, err)
	}
	defer unix.Close(fd)                                                                //nolint:errcheck // opened only to be synced
	if err := restart(func() error { return sync(fd) }); !errors.Is(err, unix.EINVAL) { // some file systems cannot sync a directory
		return localError("sync", loc, err)
	}
	return nil
}

// Resolve implements FS.
func (Local) Resolve(_ context.Context, loc string) (string, error) {
	existing, missing := Path(loc), ""
	for {
		resolved, err := filepath.EvalSymlinks(existing)
		if err == nil {
			return FromPath(path.Join(resolved, missing)), nil
		}
		if !errors.Is(err, fs.ErrNotExist) || existing == "/" {
			return "", localError("resolve", loc, err)
		}
		existing, missing = path.Dir(existing), path.Join(path.Base(existing), missing)
	}
}

// TryLock implements FS.
func (Local) TryLock(_ context.Context, loc string) (io.Closer, error) {
	fd, err := openDescriptor(loc, unix.O_RDWR|unix.O_CREAT)
	if err != nil {
		return nil, localError("lock", loc, err)
	}
	err = restart(func() error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) })
	var locked, named unix.Stat_t
	if err == nil {
		err = unix.Fstat(fd, &locked)
	}
	// The last holder may have removed the file after it was opened here.
	if errors.Is(err, unix.EWOULDBLOCK) || err == nil && (unix.Stat(Path(loc), &named) != nil || named.Ino != locked.Ino) {
		err = ErrLocked
	}
	if err != nil {
		return nil, localError("lock", loc, errors.Join(err, unix.Close(fd)))
	}
	return &localWriter{fd: fd, loc: loc}, nil
}

// Trash implements FS. A local disk has no trash that anything would empty.
func (Local) Trash(context.Context, string) (string, error) { return "", nil }
