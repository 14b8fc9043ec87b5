package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path"
	"strings"
)

// User returns the name that hq acts under, found as Hadoop finds it without Kerberos.
func User() string {
	return cmp.Or(os.Getenv("HADOOP_PROXY_USER"), RealUser())
}

// RealUser is User, unless hq acts for another.
func RealUser() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "anonymous"
}

// Exists reports whether there is a file or directory at loc.
func Exists(ctx context.Context, fsys FS, loc string) (bool, error) {
	_, err := fsys.Stat(ctx, loc)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// ListIfExists is List, except that a missing directory is empty.
func ListIfExists(ctx context.Context, fsys FS, dir string) ([]Entry, error) {
	entries, err := fsys.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// ReadFile returns the whole of a file.
func ReadFile(ctx context.Context, fsys FS, loc string) ([]byte, error) {
	file, err := fsys.Open(ctx, loc, UnknownSize)
	if err != nil {
		return nil, err
	}
	data := make([]byte, file.Size())
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data)
	return data, errors.Join(err, file.Close())
}

// WriteFile makes a new file that holds data.
func WriteFile(ctx context.Context, fsys FS, loc string, data []byte) error {
	w, err := fsys.Create(ctx, loc)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}

// Copy copies a file or a tree to a new name, and syncs the copy.
func Copy(ctx context.Context, fsys FS, from, to string) error {
	entry, err := fsys.Stat(ctx, from)
	if err != nil {
		return err
	}
	var made []string
	if err := copyEntry(ctx, fsys, entry, from, to, &made); err != nil {
		return err
	}
	return fsys.Sync(ctx, made)
}

func copyEntry(ctx context.Context, fsys FS, entry Entry, from, to string, made *[]string) error {
	*made = append(*made, to)
	if !entry.Dir {
		return copyFile(ctx, fsys, from, to, entry.Size)
	}
	children, err := fsys.List(ctx, from)
	if err != nil {
		return err
	}
	if err := fsys.MkdirAll(ctx, to); err != nil {
		return err
	}
	for _, child := range children {
		if err := copyEntry(ctx, fsys, child, Join(from, child.Name), Join(to, child.Name), made); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(ctx context.Context, fsys FS, from, to string, size int64) error {
	source, err := fsys.Open(ctx, from, size)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // only read
	target, err := fsys.Create(ctx, to)
	if err != nil {
		return err
	}
	size = source.Size()
	buffer := make([]byte, min(size, 4<<20))
	for done := int64(0); done < size && err == nil; done += int64(len(buffer)) {
		piece := buffer[:min(int64(len(buffer)), size-done)]
		if _, err = source.ReadAt(piece, done); err == nil {
			_, err = target.Write(piece)
		}
		err = errors.Join(err, ctx.Err())
	}
	return errors.Join(err, target.Close())
}

// Glob returns the locations that match a pattern in Hadoop's syntax: * ? [a-z] {a,b}.
// A location that exists matches only itself.
func Glob(ctx context.Context, fsys FS, pattern string) ([]string, error) {
	if found, err := Exists(ctx, fsys, pattern); found || err != nil {
		return []string{pattern}, err
	}
	parent := Dir(pattern)
	if parent == pattern || !strings.ContainsAny(Path(pattern), "*?[{") {
		return nil, nil
	}
	dirs, err := Glob(ctx, fsys, parent)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, dir := range dirs {
		entries, err := ListIfExists(ctx, fsys, dir)
		if err != nil && !errors.Is(err, ErrNotDir) {
			return nil, err
		}
		for _, entry := range entries {
			if matchName(Base(pattern), entry.Name) {
				matches = append(matches, Join(dir, entry.Name))
			}
		}
	}
	return matches, nil
}

func matchName(pattern, name string) bool {
	head, rest, opened := strings.Cut(pattern, "{")
	choices, tail, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a malformed pattern matches nothing
		return matched
	}
	for choice := range strings.SplitSeq(choices, ",") {
		if matchName(head+choice+tail, name) {
			return true
		}
	}
	return false
}
