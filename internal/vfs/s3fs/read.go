package s3fs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hq/internal/vfs"
)

// smallFile is the most bytes that Open fetches at once, rather than spend a call on asking about them.
const smallFile = 1 << 20

// A file is one version of an object.
type file struct {
	fs      *FS
	ctx     context.Context
	loc     string
	size    int64
	version *string
	content []byte // of a small file
}

// Open implements vfs.FS.
func (f *FS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	opened := &file{fs: f, ctx: ctx, loc: loc}
	err := f.do(ctx, "open", loc, func(b bucket) error {
		if 0 < size && size <= smallFile {
			content := make([]byte, size)
			if err := opened.get(b, content, 0); err != nil || opened.size == size {
				opened.content = content
				return err
			}
			return nil // it is longer than it was listed
		}
		object, err := b.head(ctx, keyOf(loc))
		if opened.size, opened.version = aws.ToInt64(object.Size), object.ETag; err == nil && opened.size < size {
			return vfs.ErrShrunk
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (f *file) Size() int64 { return f.size }

func (f *file) Close() error { return nil }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	return vfs.ReadWithin(p, offset, f.size, func(p []byte) error {
		if f.content != nil {
			copy(p, f.content[offset:])
			return nil
		}
		return f.fs.do(f.ctx, "read", f.loc, func(b bucket) error { return f.get(b, p, offset) })
	})
}

// get fills p. The SDK repeats a call that fails, but not one whose reply breaks off.
func (f *file) get(b bucket, p []byte, offset int64) error {
	for try := 1; ; try++ {
		n, broke, err := f.getOnce(b, p, offset)
		if !broke || f.ctx.Err() != nil {
			return err
		}
		if try == int(b.attempts) {
			return fmt.Errorf("the store's reply keeps breaking off (%v)", err) //nolint:errorlint // io.EOF would mean the end of the file
		}
		p, offset = p[n:], offset+int64(n)
	}
}

// getOnce takes the version and the size from the reply, unless they are known.
func (f *file) getOnce(b bucket, p []byte, offset int64) (n int, broke bool, err error) {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	stretch := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	reply, err := b.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: new(keyOf(f.loc)), Range: new("bytes=" + stretch), IfMatch: f.version})
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return 0, false, vfs.ErrShrunk
	} else if err != nil {
		return 0, false, err
	}
	defer reply.Body.Close() //nolint:errcheck // only read
	sent, whole, _ := strings.Cut(strings.TrimPrefix(aws.ToString(reply.ContentRange), "bytes "), "/")
	size, err := strconv.ParseInt(whole, 10, 64)
	switch {
	case err == nil && size < offset+int64(len(p)):
		return 0, false, vfs.ErrShrunk
	case err != nil || sent != stretch:
		return 0, false, errors.New("the store did not send the range of bytes that was asked for")
	case f.size == 0:
		f.size, f.version = size, reply.ETag
	}
	defer time.AfterFunc(silence+time.Duration(len(p)>>20)*time.Second, cancel).Stop()
	n, err = io.ReadFull(reply.Body, p)
	return n, err != nil, err
}
