package write

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// An object store has no rename: it copies one file, which then has a new time, and deletes the
// first. This file makes a commit of steps that are whole there too.

// adapt rewrites the moves that are on an object store. A directory's becomes one for each of its
// files. A new file gets a name that no other ever has, and so needs no time to tell it apart.
func (r *record) adapt(ctx context.Context, fsys vfs.FS, leaseID string) error {
	var removed []move
	for _, m := range r.Removed {
		if m.Copied = vfs.IsObjectStore(m.From); !m.Copied || !m.Dir {
			removed = append(removed, m)
			continue
		}
		moves, err := unfold(ctx, fsys, m)
		if err != nil {
			return err
		}
		for _, each := range moves {
			if each.Dir {
				r.Vacated, r.Holders = append(r.Vacated, each.From), append(r.Holders, each.To)
			} else {
				removed = append(removed, each)
			}
		}
	}
	r.Removed = removed
	_, unique, _ := strings.Cut(leaseID, "-")
	for i := range r.Added {
		if m := &r.Added[i]; vfs.IsObjectStore(m.To) {
			// Hive takes a bucket from what precedes the first dot, and a codec from what follows the last.
			stem, extension := splitName(m.To)
			m.Copied, m.To = true, stem+".hq"+strings.ToLower(unique)+extension
		}
	}
	return nil
}

// unfold returns the move of a directory and those of everything below it, parents first.
func unfold(ctx context.Context, fsys vfs.FS, dir move) (moves []move, err error) {
	var mu sync.Mutex
	for level := []move{dir}; len(level) > 0 && err == nil; {
		moves = append(moves, level...)
		dirs := slices.DeleteFunc(level, func(m move) bool { return !m.Dir })
		level = nil
		err = inParallel(dirs, func(parent move) error {
			entries, err := vfs.ListIfExists(ctx, fsys, parent.From)
			mu.Lock()
			defer mu.Unlock()
			for _, entry := range entries {
				m := moveOf(entry, vfs.Join(parent.From, entry.Name), vfs.Join(parent.To, entry.Name))
				if m.Copied = true; parent.Trash != "" {
					m.Trash = vfs.Join(parent.Trash, entry.Name)
				}
				level = append(level, m)
			}
			return err
		})
	}
	return moves, err
}

// removeEmpty removes directories, given parents first. One stays if something else has put a file
// in it, which counts as ErrExist.
func removeEmpty(ctx context.Context, fsys vfs.FS, dirs []string) error {
	for _, dir := range slices.Backward(dirs) {
		if err := excuse(ctx, fsys, dir, fsys.Remove(ctx, dir)); err != nil {
			return err
		}
	}
	return nil
}

// dropCopy undoes a move that stopped between its copy and its delete. A copy that is bound for the trash may stay.
func (m move) dropCopy(ctx context.Context, fsys vfs.FS) error {
	original, err := fsys.Stat(ctx, m.From)
	if err == nil && m.is(original) && m.Trash == "" {
		err = fsys.Remove(ctx, m.To)
	}
	return excuse(ctx, fsys, m.To, err)
}

// discardObjects is discard on an object store, where it may be taken up again after any step.
func (e *Env) discardObjects(ctx context.Context, s *staging) error {
	if s.Trash == "" {
		return nil
	}
	fsys := e.Warehouse.own()
	moves, err := unfold(ctx, fsys, move{From: s.oldDir(), To: s.Trash, Dir: true})
	if err == nil {
		err = inParallel(slices.DeleteFunc(moves, func(m move) bool { return m.Dir }), func(m move) error {
			if err := fsys.Rename(ctx, m.From, m.To); !errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		})
	}
	if err != nil {
		return trashError(err)
	}
	return e.emptyTrash(ctx, s.Trash)
}

// A followedFile is an object that is opened again wherever a commit has taken it.
type followedFile struct {
	reopen func() (vfs.File, error)
	size   int64

	mu   sync.Mutex
	file vfs.File
}

func (f *followedFile) Size() int64 { return f.size }

func (f *followedFile) Close() error { return f.file.Close() }

func (f *followedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	var stale vfs.File
	for range 4 { // it moves to the staging directory, and from there on or back
		if stale, err = f.current(stale); err != nil {
			return 0, err
		}
		if n, err = stale.ReadAt(p, offset); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return n, err
}

func (f *followedFile) current(stale vfs.File) (vfs.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == stale {
		moved, err := f.reopen()
		if err != nil {
			return nil, err
		}
		f.file = moved // an object holds nothing that must be closed
	}
	return f.file, nil
}

func (s snapshotFS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	file, err := s.open(ctx, loc, size)
	if err != nil || !vfs.IsObjectStore(loc) {
		return file, err
	}
	return &followedFile{file: file, size: file.Size(), reopen: func() (vfs.File, error) {
		if later, err := s.refresh(ctx); err != nil || len(later.places(loc)) == 0 {
			// Whatever has the name now is another engine's file.
			return nil, cmp.Or(err, fault.Errorf(fault.Environment, "%s was deleted or replaced while it was being read", loc))
		}
		return s.open(ctx, loc, file.Size())
	}}, nil
}
