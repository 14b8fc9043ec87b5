package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/colinmarc/hdfs/v2"

	"hq/internal/vfs"
)

func (f *FS) simple(ctx context.Context, op, loc string, work func(client *hdfs.Client, path string) error) error {
	return f.call(ctx, f.idlest(), op, loc, func(client *hdfs.Client, _ bool) error { return work(client, vfs.Path(loc)) })
}

func entryOf(info fs.FileInfo) vfs.Entry {
	return vfs.Entry{Name: info.Name(), Dir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime()}
}

// List implements vfs.FS.
func (f *FS) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	var infos []fs.FileInfo
	err := f.simple(ctx, "list", dir, func(client *hdfs.Client, path string) error {
		handle, err := client.Open(path)
		if err != nil {
			return err
		}
		if !handle.Stat().IsDir() {
			return vfs.ErrNotDir
		}
		infos, err = handle.Readdir(0)
		return err
	})
	if err != nil {
		return nil, err
	}
	entries := make([]vfs.Entry, len(infos))
	for i, info := range infos {
		// A file that is still open lists as empty until its first block is full, and a scan skips
		// empty files. For the others, Open finds the true length.
		if entries[i] = entryOf(info); !info.IsDir() && info.Size() == 0 && !vfs.Hidden(info.Name()) {
			if entries[i].Size, err = f.visibleSize(ctx, vfs.Join(dir, info.Name())); err != nil {
				return nil, err
			}
		}
	}
	vfs.SortEntries(entries)
	return entries, nil
}

func (f *FS) visibleSize(ctx context.Context, loc string) (int64, error) {
	file, err := f.Open(ctx, loc, vfs.UnknownSize)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errErasureCoded) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return file.Size(), file.Close()
}

// Stat implements vfs.FS.
func (f *FS) Stat(ctx context.Context, loc string) (entry vfs.Entry, err error) {
	err = f.simple(ctx, "stat", loc, func(client *hdfs.Client, path string) error {
		info, err := client.Stat(path)
		if err == nil {
			entry = entryOf(info)
		}
		return err
	})
	return entry, err
}

// MkdirAll implements vfs.FS.
func (f *FS) MkdirAll(ctx context.Context, dir string) error {
	return f.simple(ctx, "mkdir", dir, func(client *hdfs.Client, path string) error { return client.MkdirAll(path, 0o777&^f.umask) })
}

// Rename implements vfs.FS. The library's rename replaces its target, so the name is checked first.
// hq renames only under a table's lock; a file that another engine makes between the two calls is lost.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	return f.call(ctx, f.idlest(), "rename", from+" to "+to, func(client *hdfs.Client, again bool) error {
		_, err := client.Stat(vfs.Path(to))
		if errors.Is(err, fs.ErrNotExist) {
			return client.Rename(vfs.Path(from), vfs.Path(to))
		} else if err != nil {
			return err
		}
		if again {
			if _, err := client.Stat(vfs.Path(from)); errors.Is(err, fs.ErrNotExist) {
				return nil
			}
		}
		return fs.ErrExist
	})
}

// Remove implements vfs.FS.
func (f *FS) Remove(ctx context.Context, loc string) error {
	return f.simple(ctx, "remove", loc, (*hdfs.Client).Remove)
}

// RemoveAll implements vfs.FS.
func (f *FS) RemoveAll(ctx context.Context, loc string) error {
	return f.simple(ctx, "remove", loc, (*hdfs.Client).RemoveAll)
}

// Sync implements vfs.FS. There is nothing left to do: closing a file syncs it, and the namenode
// logs each change before it replies.
func (f *FS) Sync(context.Context, []string) error { return nil }

// Resolve implements vfs.FS. Hadoop keeps symbolic links turned off.
func (f *FS) Resolve(_ context.Context, loc string) (string, error) {
	return vfs.Compose("hdfs", f.authority, vfs.Path(loc)), nil
}

// TryLock implements vfs.FS by refusing: a warehouse keeps its locks beside its catalog, on a local disk.
func (f *FS) TryLock(_ context.Context, loc string) (io.Closer, error) {
	return nil, fmt.Errorf("%s: a lock on HDFS: %w", loc, errors.ErrUnsupported)
}

// Trash implements vfs.FS. As in Hadoop, either the namenode or the client's configuration can turn it on.
func (f *FS) Trash(ctx context.Context, loc string) (string, error) {
	s := f.idlest()
	if err := f.call(ctx, s, "connect", loc, func(*hdfs.Client, bool) error { return nil }); err != nil {
		return "", err
	}
	if minutes, _ := strconv.ParseFloat(f.conf["fs.trash.interval"], 64); minutes <= 0 && s.defaults.TrashInterval <= 0 {
		return "", nil
	}
	return vfs.Qualify(".Trash/Current", loc)
}
