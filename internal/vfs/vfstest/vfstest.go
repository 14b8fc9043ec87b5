// Package vfstest checks that a file system keeps the contract of vfs.FS.
package vfstest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	"hq/internal/vfs"
)

// Check tests fsys in dir, an empty directory.
func Check(t *testing.T, fsys vfs.FS, dir string) {
	ctx := t.Context()
	want := func(what string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
	const odd = "k=a%2Fb ?#中+"
	sub, file := vfs.Join(dir, odd), vfs.Join(dir, "b")
	want("MkdirAll", fsys.MkdirAll(ctx, sub+"/deep"), nil)
	want("MkdirAll again", fsys.MkdirAll(ctx, sub), nil)
	want("Create", vfs.WriteFile(ctx, fsys, file, []byte("0123456789")), nil)
	want("Create an empty file", vfs.WriteFile(ctx, fsys, dir+"/.a", nil), nil)
	want("Create again", vfs.WriteFile(ctx, fsys, file, nil), fs.ErrExist)
	objects := vfs.IsObjectStore(dir)
	if !objects {
		want("Create without a parent", vfs.WriteFile(ctx, fsys, dir+"/no/c", nil), fs.ErrNotExist)
		want("Rename without a parent", fsys.Rename(ctx, file, dir+"/no/b"), fs.ErrNotExist)
	}
	want("Sync", fsys.Sync(ctx, []string{file, dir}), nil)

	entries, err := fsys.List(ctx, dir)
	want("List", err, nil)
	listed := ""
	for _, entry := range entries {
		listed += fmt.Sprintf("[%s %t %d]", entry.Name, entry.Dir, entry.Size)
	}
	if listed != "[.a false 0][b false 10]["+odd+" true 0]" {
		t.Fatalf("listed %s", listed)
	}
	_, err = fsys.List(ctx, file)
	want("List a file", err, vfs.ErrNotDir)
	_, err = fsys.List(ctx, dir+"/no")
	want("List nothing", err, fs.ErrNotExist)
	_, err = fsys.Open(ctx, dir+"/no", vfs.UnknownSize)
	want("Open nothing", err, fs.ErrNotExist)

	for _, size := range []int64{10, vfs.UnknownSize, 11} {
		buffer, n := make([]byte, 8), 0
		opened, err := fsys.Open(ctx, file, size)
		if err == nil {
			n, err = opened.ReadAt(buffer, 7)
			want("Close", opened.Close(), nil)
		}
		if size == 11 {
			want("ReadAt in a file that is shorter than listed", err, vfs.ErrShrunk)
		} else if want("ReadAt over the end", err, io.EOF); string(buffer[:n]) != "789" || opened.Size() != 10 {
			t.Fatalf("read %q of %d bytes", buffer[:n], opened.Size())
		}
	}

	want("Rename onto a file", fsys.Rename(ctx, file, dir+"/.a"), fs.ErrExist)
	want("Rename onto an empty directory", fsys.Rename(ctx, file, sub+"/deep"), fs.ErrExist)
	want("Rename nothing", fsys.Rename(ctx, dir+"/no", dir+"/other"), fs.ErrNotExist)
	want("Rename", fsys.Rename(ctx, file, sub+"/c"), nil)
	// A commit knows its files by size and time.
	if moved, err := fsys.Stat(ctx, sub+"/c"); err != nil || moved.Name != "c" || moved.Size != 10 || !objects && !moved.ModTime.Equal(entries[1].ModTime) {
		t.Fatalf("%v became %v, %v", entries[1], moved, err)
	}

	want("Remove a full directory", fsys.Remove(ctx, sub), fs.ErrExist)
	want("Remove an empty directory", fsys.Remove(ctx, sub+"/deep"), nil)
	want("Remove nothing", fsys.Remove(ctx, file), fs.ErrNotExist)
	want("RemoveAll", fsys.RemoveAll(ctx, sub), nil)
	want("RemoveAll again", fsys.RemoveAll(ctx, sub), nil)
	_, err = fsys.Stat(ctx, sub)
	want("Stat nothing", err, fs.ErrNotExist)
}
