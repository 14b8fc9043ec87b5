package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A scratch directory lasts no longer than its process needs it. The process holds the lock of a
// file beside it, so one whose lock is free belongs to the dead.

const scratchLockSuffix = ".lock"

// scratchLocks holds this process's locks, as io.Closers by the path of their directory.
var scratchLocks sync.Map

// ScratchRoot returns the path that holds this user's scratch directories in dir, which may be
// shared with other users, or "" for the system's temporary directory.
func ScratchRoot(dir string) string {
	if dir == "" {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "hq-scratch-"+strconv.Itoa(os.Geteuid()))
}

// MakeScratch makes a directory at path, which must be a new name in a ScratchRoot. It stays until
// RemoveScratch, or until a SweepScratch after this process has ended. All three are safe for concurrent use.
func MakeScratch(path string) error {
	root := filepath.Dir(path)
	SweepScratch(root)
	lock, err := lockScratch(path)
	// A sweep can take the new lock file, or the empty root, for something that was left.
	for tries := 0; tries < 1000 && (errors.Is(err, ErrLocked) || errors.Is(err, fs.ErrNotExist)); tries++ {
		time.Sleep(time.Millisecond)
		lock, err = lockScratch(path)
	}
	if err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return errors.Join(err, lock.Close())
	}
	scratchLocks.Store(path, lock)
	return nil
}

func lockScratch(path string) (io.Closer, error) {
	root := filepath.Dir(path)
	if err := os.MkdirAll(root, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(root); err != nil {
		return nil, err
	}
	return Local{}.TryLock(context.Background(), FromPath(path+scratchLockSuffix))
}

// checkPrivate refuses a root that someone else made: its name is easy to guess.
func checkPrivate(root string) error {
	info, err := os.Lstat(root)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a directory of this user's alone: remove it, or set hq.scratch.dir", root)
	}
	return nil
}

// RemoveScratch removes a directory that this process made with MakeScratch, and does nothing to any other.
func RemoveScratch(path string) error {
	held, _ := scratchLocks.LoadAndDelete(path)
	if lock, ok := held.(io.Closer); ok {
		return removeLocked(path, lock)
	}
	return nil
}

func removeLocked(path string, lock io.Closer) error {
	err := os.RemoveAll(path)
	if err == nil {
		err = os.Remove(path + scratchLockSuffix)
	}
	_ = syscall.Rmdir(filepath.Dir(path)) // if this was the last
	return errors.Join(err, lock.Close())
}

// SweepScratch removes the directories of dead processes from a ScratchRoot. What it cannot remove
// is left for the next sweep.
func SweepScratch(root string) {
	if checkPrivate(root) != nil {
		return
	}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), scratchLockSuffix)
		if !ok || name == "" || name[0] == '.' {
			continue
		}
		path := filepath.Join(root, name)
		if lock, err := (Local{}).TryLock(context.Background(), FromPath(path+scratchLockSuffix)); err == nil {
			_ = removeLocked(path, lock)
		}
	}
}
