package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/hdfsclient/rpc"
	"hq/internal/vfs"
)

// The fields of HdfsFileStatusProto.
const (
	statusKind, statusName, statusLength           = 1, 2, 3
	statusPermission, statusOwner, statusGroup     = 4, 5, 6
	statusModified, statusAccessed, statusReplicas = 7, 8, 10
	statusLocations, statusFileID                  = 12, 13

	kindDirectory, kindFile = 1, 2
)

// about starts a request, nearly all of which have the path first.
func about(loc string) rpc.Message { return rpc.Message{}.WithText(1, vfs.Path(loc)) }

func permission(mode int64) rpc.Message { return rpc.Message{}.WithInt(1, mode) }

func entryOf(status rpc.Message) vfs.Entry {
	const sticky = 0o1000
	bits := status.Get(statusPermission).Int(1)
	access := &vfs.Access{
		Mode: fs.FileMode(bits).Perm(), Owner: status.Text(statusOwner), Group: status.Text(statusGroup), Replicas: int(status.Int(statusReplicas)),
	}
	if bits&sticky != 0 {
		access.Mode |= fs.ModeSticky
	}
	return vfs.Entry{
		Name: status.Text(statusName), Dir: status.Int(statusKind) == kindDirectory, Size: status.Int(statusLength),
		ModTime: time.UnixMilli(status.Int(statusModified)), Access: access,
	}
}

// List implements vfs.FS.
func (f *FS) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	var entries []vfs.Entry
	for after, more := "", true; more; after = entries[len(entries)-1].Name {
		var page []vfs.Entry
		var err error
		if page, more, err = f.listPage(ctx, dir, after); err != nil {
			return nil, translate("list", dir, err)
		}
		if entries = append(entries, page...); len(page) == 0 {
			break
		}
	}
	vfs.SortEntries(entries)
	return entries, nil
}

// listPage returns the entries after a name, and whether more follow.
//
// A file that is still open lists as empty until its first block is full, and a scan skips empty
// files, so their true length is found here. For the others, Open finds it.
func (f *FS) listPage(ctx context.Context, dir, after string) (page []vfs.Entry, more bool, err error) {
	maybeOpen := func(e vfs.Entry) bool { return !e.Dir && e.Size == 0 && !vfs.Hidden(e.Name) }
	for withBlocks := range int64(2) {
		reply, err := f.rpc.Call(ctx, "getListing", about(dir).WithText(2, after).WithInt(3, withBlocks))
		if err != nil {
			return nil, false, err
		}
		listing := reply.Get(1)
		if listing == nil {
			return nil, false, fs.ErrNotExist
		}
		page, more = page[:0], listing.Int(2) > 0
		for status := range listing.All(1) {
			entry := entryOf(status)
			if entry.Name == "" { // a file lists as itself
				return nil, false, vfs.ErrNotDir
			}
			if maybeOpen(entry) && status.Get(statusLocations).Int(blocksOpen) != 0 {
				if entry.Size, err = f.visibleSize(ctx, vfs.Join(dir, entry.Name)); err != nil {
					return nil, false, err
				}
			}
			page = append(page, entry)
		}
		if !slices.ContainsFunc(page, maybeOpen) {
			break
		}
	}
	return page, more, nil
}

func (f *FS) visibleSize(ctx context.Context, loc string) (int64, error) {
	file, err := f.Open(ctx, loc, vfs.UnknownSize)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("a file is still being written: %w", err)
	}
	return file.Size(), file.Close()
}

func (f *FS) status(ctx context.Context, loc string) (rpc.Message, error) {
	reply, err := f.rpc.Call(ctx, "getFileInfo", about(loc))
	if err == nil && reply.Get(1) == nil {
		err = fs.ErrNotExist
	}
	return reply.Get(1), err
}

// Stat implements vfs.FS.
func (f *FS) Stat(ctx context.Context, loc string) (vfs.Entry, error) {
	status, err := f.status(ctx, loc)
	if err != nil {
		return vfs.Entry{}, translate("stat", loc, err)
	}
	entry := entryOf(status)
	entry.Name = vfs.Base(loc)
	return entry, nil
}

// MkdirAll implements vfs.FS. Below a default ACL the namenode takes the mode without the umask.
func (f *FS) MkdirAll(ctx context.Context, dir string) error {
	mode := int64(0o777)
	if strings.Contains(dir, "/.Trash/") || strings.Contains(dir, "/.hq/trash/") || isPrivate(ctx) {
		mode = 0o700 // the files may have been private only by their old directory
	}
	_, err := f.rpc.Call(ctx, "mkdirs", about(dir).With(2, permission(mode&^f.umask)).WithInt(3, 1).With(4, permission(mode)))
	return translate("mkdir", dir, err)
}

// Rename implements vfs.FS.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	_, err := f.rpc.Call(ctx, "rename2", about(from).WithText(2, vfs.Path(to)).WithInt(3, 0))
	return translate("rename", from+" to "+to, err)
}

// Remove implements vfs.FS.
func (f *FS) Remove(ctx context.Context, loc string) error {
	reply, err := f.rpc.Call(ctx, "delete", about(loc).WithInt(2, 0))
	if err == nil && reply.Int(1) == 0 {
		err = fs.ErrNotExist
	}
	return translate("remove", loc, err)
}

// RemoveAll implements vfs.FS.
func (f *FS) RemoveAll(ctx context.Context, loc string) error {
	_, err := f.rpc.Call(ctx, "delete", about(loc).WithInt(2, 1))
	return translate("remove", loc, err)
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

// Trash implements vfs.FS. As in Hadoop, either the namenode or the client's configuration can turn
// it on. An encryption zone has one of its own in any case, since no file can leave it.
func (f *FS) Trash(ctx context.Context, loc string) (string, error) {
	const trashInterval = 7
	scheme, authority, _ := vfs.Split(loc)
	reply, err := f.rpc.Call(ctx, "getEZForPath", about(loc))
	if zone := reply.Get(1); zone != nil {
		return vfs.Join(vfs.Compose(scheme, authority, zone.Text(2)), ".Trash/"+f.user+"/Current"), nil
	}
	if err == nil || rpc.Threw(err, "AccessControlException") || rpc.Threw(err, "FileNotFoundException") {
		reply, err = f.ask(ctx, "getServerDefaults", nil)
	}
	minutes, _ := strconv.ParseFloat(f.conf["fs.trash.interval"], 64)
	if err != nil || minutes <= 0 && reply.Get(1).Int(trashInterval) <= 0 {
		return "", translate("find the trash of", loc, err)
	}
	return vfs.Compose(scheme, authority, "/user/"+f.user+"/.Trash/Current"), nil
}
