package s3fs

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
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"hq/internal/vfs"
)

// prefixOf returns what the keys in a directory start with. An empty object of that name marks the directory.
func prefixOf(key string) string { return strings.TrimPrefix(key+"/", "/") }

func missing(err error) bool { return errors.Is(meaning(err), fs.ErrNotExist) }

// head describes an object.
func (b bucket) head(ctx context.Context, key string) (types.Object, error) {
	if key == "" {
		return types.Object{}, fs.ErrNotExist
	}
	reply, err := b.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &key})
	if err != nil {
		return types.Object{}, err
	}
	// Some stores have real directories, and describe them as objects.
	if strings.HasSuffix(aws.ToString(reply.ContentType), "directory") && aws.ToInt64(reply.ContentLength) == 0 {
		return types.Object{}, fs.ErrNotExist
	}
	return types.Object{Key: &key, Size: reply.ContentLength, LastModified: reply.LastModified, ETag: reply.ETag}, nil
}

// walk calls visit with each page of the keys in a directory: all below it, or with a delimiter its own.
func (b bucket) walk(ctx context.Context, key string, delimiter *string, visit func(*s3.ListObjectsV2Output)) error {
	request := &s3.ListObjectsV2Input{Bucket: b.name, Prefix: new(prefixOf(key)), Delimiter: delimiter, MaxKeys: new(int32(b.pageKeys))}
	for {
		page, err := b.s3.ListObjectsV2(ctx, request)
		if err != nil {
			return err
		}
		if visit(page); !aws.ToBool(page.IsTruncated) {
			return nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(request.ContinuationToken) {
			return errors.New("the store cut the listing short, and does not say where it goes on")
		}
		request.ContinuationToken = page.NextContinuationToken
	}
}

func (b bucket) tree(ctx context.Context, key string) (objects []types.Object, err error) {
	err = b.walk(ctx, key, nil, func(page *s3.ListObjectsV2Output) { objects = append(objects, page.Contents...) })
	return objects, err
}

// peek reports whether there is a directory, and whether it holds anything.
func (b bucket) peek(ctx context.Context, key string) (exists, full bool, err error) {
	prefix := prefixOf(key)
	page, err := b.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix, Delimiter: new("/"), MaxKeys: new(int32(2))})
	if err != nil {
		return false, false, err
	}
	full = len(page.CommonPrefixes) > 0 || aws.ToBool(page.IsTruncated) ||
		slices.ContainsFunc(page.Contents, func(o types.Object) bool { return aws.ToString(o.Key) != prefix })
	return full || len(page.Contents) > 0 || key == "", full, nil
}

func entryOf(o types.Object) vfs.Entry {
	// A listing may have milliseconds, which the reply to a HEAD lacks.
	return vfs.Entry{Name: path.Base(aws.ToString(o.Key)), Size: aws.ToInt64(o.Size), ModTime: aws.ToTime(o.LastModified).Truncate(time.Second)}
}

func (b bucket) stat(ctx context.Context, key string) (vfs.Entry, error) {
	object, err := b.head(ctx, key)
	if !missing(err) {
		return entryOf(object), err
	}
	exists, _, err := b.peek(ctx, key)
	if err == nil && !exists {
		err = fs.ErrNotExist
	}
	return vfs.Entry{Name: key[strings.LastIndexByte(key, '/')+1:], Dir: true}, err
}

// Stat implements vfs.FS.
func (f *FS) Stat(ctx context.Context, loc string) (entry vfs.Entry, err error) {
	err = f.do(ctx, "stat", loc, func(b bucket) (err error) {
		entry, err = b.stat(ctx, keyOf(loc))
		return err
	})
	return entry, err
}

// List implements vfs.FS.
func (f *FS) List(ctx context.Context, dir string) (entries []vfs.Entry, err error) {
	err = f.do(ctx, "list", dir, func(b bucket) (err error) {
		entries, err = b.list(ctx, keyOf(dir))
		return err
	})
	return entries, err
}

func (b bucket) list(ctx context.Context, key string) (entries []vfs.Entry, err error) {
	prefix, marked, dirs := prefixOf(key), key == "", map[string]bool{}
	err = b.walk(ctx, key, new("/"), func(page *s3.ListObjectsV2Output) {
		for _, common := range page.CommonPrefixes {
			dirs[strings.TrimSuffix(strings.TrimPrefix(aws.ToString(common.Prefix), prefix), "/")] = true
		}
		for _, object := range page.Contents {
			if aws.ToString(object.Key) == prefix {
				marked = true
			} else {
				entries = append(entries, entryOf(object))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if dirs[""] {
		return nil, fmt.Errorf("some keys start with %s/, which is no path", prefix)
	}
	// Some tools mark a directory with an empty object of its very name.
	entries = slices.DeleteFunc(entries, func(e vfs.Entry) bool { return dirs[e.Name] && e.Size == 0 })
	for name := range dirs {
		entries = append(entries, vfs.Entry{Name: name, Dir: true})
	}
	if len(entries) == 0 && !marked {
		if _, err = b.head(ctx, key); err == nil {
			err = vfs.ErrNotDir
		}
	}
	vfs.SortEntries(entries)
	return entries, err
}

// vacant fails if a name is taken.
func (b bucket) vacant(ctx context.Context, key string) error {
	_, err := b.stat(ctx, key)
	if missing(err) {
		return nil
	}
	return cmp.Or(err, fs.ErrExist)
}

// MkdirAll implements vfs.FS.
func (f *FS) MkdirAll(ctx context.Context, dir string) error {
	return f.do(ctx, "mkdir", dir, func(b bucket) error {
		if _, err := b.head(ctx, keyOf(dir)); !missing(err) {
			return cmp.Or(err, vfs.ErrNotDir)
		}
		return b.keep(ctx, keyOf(dir))
	})
}

// keep marks a directory, unless something in it shows that it exists.
func (b bucket) keep(ctx context.Context, key string) error {
	if exists, _, err := b.peek(ctx, key); exists || err != nil {
		return err
	}
	return b.put(ctx, prefixOf(key), nil)
}

// remove deletes the objects of key, and keeps its parent from going with the last of them.
func (b bucket) remove(ctx context.Context, key string, objects []types.Object) error {
	if key == "" {
		return errors.New("hq does not delete a whole bucket")
	}
	// A store that has real directories keeps even an unmarked one until its mark is deleted, and a
	// full one despite that. So every directory's goes, from the inside out.
	levels := make([][]string, 1) // the files, and then the marks by depth
	seen := map[string]bool{}
	for _, object := range objects {
		name := aws.ToString(object.Key)
		if !isMark(object) {
			levels[0] = append(levels[0], name)
		}
		for end := strings.LastIndexByte(name, '/'); end >= len(key) && !seen[name[:end+1]]; end = strings.LastIndexByte(name[:end], '/') {
			mark := name[:end+1]
			depth := strings.Count(mark, "/")
			levels = append(levels, make([][]string, max(depth+1-len(levels), 0))...)
			levels[depth], seen[mark] = append(levels[depth], mark), true
		}
	}
	slices.Reverse(levels[1:])
	for _, keys := range levels {
		if err := inParallel(ctx, keys, b.delete); err != nil {
			return err
		}
	}
	return b.keep(ctx, strings.TrimPrefix(path.Dir("/"+key), "/"))
}

func (b bucket) delete(ctx context.Context, key string) error {
	_, err := b.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &key})
	return err
}

func isMark(o types.Object) bool { return strings.HasSuffix(aws.ToString(o.Key), "/") }

func inParallel[T any](ctx context.Context, items []T, call func(context.Context, T) error) error {
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(callsInFlight)
	for _, item := range items {
		calls.Go(func() error { return call(ctx, item) })
	}
	return calls.Wait()
}

// objects returns a file's object, or else all those of a directory.
func (b bucket) objects(ctx context.Context, key string) ([]types.Object, error) {
	if object, err := b.head(ctx, key); !missing(err) {
		return []types.Object{object}, err
	}
	return b.tree(ctx, key)
}

// Remove implements vfs.FS.
func (f *FS) Remove(ctx context.Context, loc string) error {
	key := keyOf(loc)
	return f.do(ctx, "remove", loc, func(b bucket) error {
		object, err := b.head(ctx, key)
		if missing(err) {
			var exists, full bool
			if exists, full, err = b.peek(ctx, key); full {
				return syscall.ENOTEMPTY
			} else if err == nil && !exists {
				return fs.ErrNotExist
			}
			object.Key = new(prefixOf(key))
		}
		if err != nil {
			return err
		}
		return b.remove(ctx, key, []types.Object{object})
	})
}

// RemoveAll implements vfs.FS.
func (f *FS) RemoveAll(ctx context.Context, loc string) error {
	return f.do(ctx, "remove", loc, func(b bucket) error {
		objects, err := b.objects(ctx, keyOf(loc))
		if err != nil || len(objects) == 0 {
			return err
		}
		return b.remove(ctx, keyOf(loc), objects)
	})
}

// Rename implements vfs.FS. It deletes nothing until everything is copied.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	source, target := keyOf(from), keyOf(to)
	return f.do(ctx, "rename", from+" to "+to, func(b bucket) error {
		objects, err := b.objects(ctx, source)
		switch {
		case err != nil:
			return err
		case len(objects) == 0:
			return fs.ErrNotExist
		case strings.HasPrefix(target, prefixOf(source)):
			return errors.New("a directory cannot move into itself")
		}
		if err := b.vacant(ctx, target); err != nil {
			return err
		}
		err = inParallel(ctx, objects, func(ctx context.Context, o types.Object) error {
			return b.copy(ctx, o, target+strings.TrimPrefix(aws.ToString(o.Key), source))
		})
		if err != nil {
			return err
		}
		return b.remove(ctx, source, objects)
	})
}

// Sync implements vfs.FS. An object is durable once it is stored.
func (f *FS) Sync(context.Context, []string) error { return nil }

// Resolve implements vfs.FS.
func (f *FS) Resolve(_ context.Context, loc string) (string, error) {
	return vfs.Compose("s3a", *f.name, vfs.Path(loc)), nil
}

// TryLock implements vfs.FS by refusing: a warehouse keeps its locks on a local disk.
func (f *FS) TryLock(_ context.Context, loc string) (io.Closer, error) {
	return nil, fmt.Errorf("%s: a lock on S3: %w", loc, errors.ErrUnsupported)
}

// Trash implements vfs.FS. S3 has none.
func (f *FS) Trash(context.Context, string) (string, error) { return "", nil }
