// Package vfs is the one way from hq to a file system.
//
// Every name is a location: a URI as Hive prints it, such as file:/a/b or hdfs://host:8020/a.
// A location is never percent-decoded and has no query or fragment, because partition directories
// hold literal '%', '?' and '#'. [Qualify] makes one from what a user typed.
package vfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// An FS is a file system. Its methods are safe for concurrent use. Their errors name the location,
// and match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those apply.
type FS interface {
	// Open opens a file for reading. size is its length as listed, which saves a call, or
	// UnknownSize. Cancelling ctx may interrupt the file's reads.
	Open(ctx context.Context, loc string, size int64) (File, error)
	// List returns the entries of a directory, hidden ones included, sorted by name. Symbolic links
	// are followed. Listing a file fails with ErrNotDir.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Stat describes one file or directory.
	Stat(ctx context.Context, loc string) (Entry, error)

	// Create makes a new file in an existing directory. It fails if the name is taken.
	// Writes are not buffered. The file is complete once Close has returned nil.
	Create(ctx context.Context, loc string) (io.WriteCloser, error)
	// MkdirAll makes a directory and any missing parents.
	MkdirAll(ctx context.Context, dir string) error
	// Rename moves a file or directory in one step, into an existing directory. It fails if the new
	// name is taken, and with ErrCrossDevice if the two are on different file systems.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty directory.
	Remove(ctx context.Context, loc string) error
	// RemoveAll deletes a tree, which need not exist. It does not follow symbolic links.
	RemoveAll(ctx context.Context, loc string) error
	// Sync makes closed files, and the entries of directories, survive a loss of power.
	Sync(ctx context.Context, locs []string) error

	// Resolve returns the one spelling of a location that all its aliases share: symbolic links are
	// followed and default ports filled in. The location need not exist.
	Resolve(ctx context.Context, loc string) (string, error)
	// TryLock takes an exclusive lock named by a file, which it makes if need be, or fails with
	// ErrLocked. The lock lasts until it is closed or its process dies. Only the holder may remove the file.
	TryLock(ctx context.Context, loc string) (io.Closer, error)
	// Trash returns the file system's own trash directory for loc, or "" if it keeps none.
	Trash(ctx context.Context, loc string) (string, error)
}

// A File is open for reading. ReadAt is safe for concurrent use, and returns io.EOF with a short
// count at Size, or ErrShrunk if the bytes end sooner. A File must be closed: nothing else releases it.
type File interface {
	io.ReaderAt
	io.Closer
	// Size returns the length that the file had when it was listed or opened.
	Size() int64
}

// An Entry describes a file or a directory.
type Entry struct {
	Name    string // the last element of its location
	Dir     bool
	Size    int64     // of a file
	ModTime time.Time // List may leave it zero for a directory
	Access  *Access   // nil except on HDFS
}

// Access is what `dfs -ls` shows of an entry besides its size and time.
type Access struct {
	Mode         fs.FileMode
	Owner, Group string
	Replicas     int
}

// UnknownSize tells Open to find the file's length itself.
const UnknownSize = -1

// Errors that callers tell apart with errors.Is.
var (
	ErrNotDir      = errors.New("not a directory")
	ErrCrossDevice = errors.New("on different file systems")
	ErrLocked      = errors.New("locked by another writer")
	ErrShrunk      = errors.New("the file became shorter while it was being read")
)

// Hidden reports whether a name is one that Hive does not read as data
// (FileUtils.HIDDEN_FILES_PATH_FILTER).
func Hidden(name string) bool {
	return name != "" && (name[0] == '_' || name[0] == '.')
}
