package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"hq/internal/conf"
	"hq/internal/vfs"
)

// discard takes "old" away in one step, since a reader may be looking in it.
func (e *Env) discard(ctx context.Context, s *staging) error {
	if vfs.IsObjectStore(s.Dir) {
		return e.discardObjects(ctx, s)
	}
	if s.Trash != "" {
		fsys := e.Warehouse.own()
		err := fsys.MkdirAll(ctx, vfs.Dir(s.Trash))
		if err == nil {
			err = fsys.Rename(ctx, s.oldDir(), s.Trash)
		}
		if errors.Is(err, vfs.ErrCrossDevice) || errors.Is(err, fs.ErrExist) {
			if err = fsys.RemoveAll(ctx, s.Trash); err == nil { // the start of a copy that was cut short
				err = vfs.Copy(ctx, fsys, s.oldDir(), s.Trash)
			}
		} else if err == nil {
			return e.emptyTrash(ctx, s.Trash)
		}
		if err != nil {
			return trashError(err)
		}
	}
	return e.Warehouse.FS.Rename(ctx, s.oldDir(), vfs.Join(s.Dir, "gone"))
}

func trashError(err error) error {
	return fmt.Errorf("cannot move replaced files to the trash (%s=0 deletes them instead): %w", conf.TrashHours.Name(), err)
}

// ownTrash returns hq's trash for a location: the warehouse's, or one in the user's home on a remote file system.
func (e *Env) ownTrash(loc string) (string, error) {
	if vfs.IsLocal(loc) {
		return e.Warehouse.trashDir(), nil
	}
	user := cmp.Or(conf.ProxyUser.Get(e.Call.Settings), vfs.User())
	return vfs.Qualify("/user/"+user+"/"+vfs.StateName+"/trash", loc)
}

// trashFor returns where files taken from dir go: below a new entry of the trash, under their old path.
func (e *Env) trashFor(ctx context.Context, dir, entry string) (string, error) {
	root, err := e.Warehouse.FS.Trash(ctx, dir)
	if err == nil && root == "" {
		if conf.TrashHours.Get(e.Call.Settings) == 0 {
			return "", nil
		}
		root, err = e.ownTrash(dir)
	}
	return vfs.Join(vfs.Join(root, entry), strings.TrimPrefix(vfs.Path(dir), "/")), err
}

// emptyTrash deletes the expired entries of hq's trash on the file system of loc.
func (e *Env) emptyTrash(ctx context.Context, loc string) error {
	hours := conf.TrashHours.Get(e.Call.Settings)
	root, err := e.ownTrash(loc)
	if err != nil || hours == 0 { // one statement that skips the trash does not empty it
		return err
	}
	entries, err := vfs.ListIfExists(ctx, e.Warehouse.own(), root)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		stamp, _, _ := strings.Cut(entry.Name, "-")
		if made, err := time.Parse(idTime, stamp); err == nil && time.Since(made) > time.Duration(hours)*time.Hour {
			if err := e.Warehouse.own().RemoveAll(ctx, vfs.Join(root, entry.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}
