package s3fs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

func (b bucket) put(ctx context.Context, key string, data []byte) error {
	_, err := b.s3.PutObject(ctx, &s3.PutObjectInput{
		Bucket: b.name, Key: &key, Body: bytes.NewReader(data),
		ACL: b.acl, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.encryptionKey,
	})
	return err
}

// An upload makes an object of parts. Nothing shows until it is finished.
type upload struct {
	bucket
	key   string
	id    *string
	parts []*types.CompletedPart
	calls errgroup.Group
}

func (b bucket) startUpload(ctx context.Context, key string, inFlight int) (*upload, error) {
	reply, err := b.s3.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: b.name, Key: &key, ACL: b.acl, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.encryptionKey,
	})
	if err != nil {
		return nil, err
	}
	u := &upload{bucket: b, key: key, id: reply.UploadId}
	u.calls.SetLimit(inFlight)
	return u, nil
}

// add sends the next part in the background. send returns its ETag.
func (u *upload) add(send func(number *int32) (*string, error)) {
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.calls.Go(func() (err error) {
		part.ETag, err = send(part.PartNumber)
		return err
	})
}

// finish makes the object, or else deletes the parts, which would be billed unseen.
func (u *upload) finish(ctx context.Context) error {
	err := u.calls.Wait()
	if err == nil {
		whole := new(types.CompletedMultipartUpload)
		for _, part := range u.parts {
			whole.Parts = append(whole.Parts, *part)
		}
		_, err = u.s3.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: u.name, Key: &u.key, UploadId: u.id, MultipartUpload: whole})
	}
	if err != nil {
		_, _ = u.s3.AbortMultipartUpload(context.WithoutCancel(ctx), &s3.AbortMultipartUploadInput{Bucket: u.name, Key: &u.key, UploadId: u.id})
	}
	return err
}

// copy has the store copy one version of an object.
func (b bucket) copy(ctx context.Context, from types.Object, key string) error {
	size := aws.ToInt64(from.Size)
	source := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(*b.name + "/" + aws.ToString(from.Key)))
	if isMark(from) {
		return b.put(ctx, key, nil)
	}
	if size <= b.largestCopy {
		_, err := b.s3.CopyObject(ctx, &s3.CopyObjectInput{
			Bucket: b.name, Key: &key, CopySource: &source, CopySourceIfMatch: from.ETag,
			ACL: b.acl, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.encryptionKey,
		})
		return err
	}
	u, err := b.startUpload(ctx, key, callsInFlight)
	if err != nil {
		return err
	}
	for start := int64(0); start < size; start += b.largestCopy {
		u.add(func(number *int32) (*string, error) {
			reply, err := b.s3.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: b.name, Key: &key, UploadId: u.id, PartNumber: number, CopySource: &source, CopySourceIfMatch: from.ETag,
				CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", start, min(start+b.largestCopy, size)-1)),
			})
			if err != nil {
				return nil, err
			}
			return cmp.Or(reply.CopyPartResult, new(types.CopyPartResult)).ETag, nil
		})
	}
	return u.finish(ctx)
}

// A writer fills one part while it sends another. A small file takes one call.
type writer struct {
	fs     *FS
	ctx    context.Context
	stop   context.CancelCauseFunc // with the first failure
	loc    string
	part   []byte
	upload *upload
}

// Create implements vfs.FS.
func (f *FS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	if err := f.do(ctx, "create", loc, func(b bucket) error { return b.vacant(ctx, keyOf(loc)) }); err != nil {
		return nil, err
	}
	w := &writer{fs: f, loc: loc}
	w.ctx, w.stop = context.WithCancelCause(ctx)
	return w, nil
}

// partSize doubles with each thousand parts, since an object may have only ten thousand.
func (w *writer) partSize() int {
	if w.upload == nil {
		return int(w.fs.partBytes)
	}
	return int(min(w.fs.partBytes<<(len(w.upload.parts)/1000), 1<<30))
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.part) == w.partSize() {
			if err := w.fs.do(w.ctx, "write", w.loc, w.sendPart); err != nil {
				w.stop(err)
				return len(p) - len(rest), err
			}
			w.part = make([]byte, 0, w.partSize())
		}
		n := min(len(rest), w.partSize()-len(w.part))
		w.part, rest = append(w.part, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (w *writer) sendPart(b bucket) (err error) {
	if w.upload == nil {
		if w.upload, err = b.startUpload(w.ctx, keyOf(w.loc), 1); err != nil {
			return err
		}
	}
	u, data := w.upload, w.part
	u.add(func(number *int32) (*string, error) {
		reply, err := b.s3.UploadPart(w.ctx, &s3.UploadPartInput{Bucket: b.name, Key: &u.key, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(data)})
		if err != nil {
			w.stop(err)
			return nil, err
		}
		return reply.ETag, nil
	})
	return context.Cause(w.ctx)
}

func (w *writer) Close() error {
	defer w.stop(fs.ErrClosed)
	return w.fs.do(w.ctx, "write", w.loc, func(b bucket) error {
		if w.upload == nil {
			return b.put(w.ctx, keyOf(w.loc), w.part)
		}
		return cmp.Or(w.sendPart(b), w.upload.finish(w.ctx))
	})
}
