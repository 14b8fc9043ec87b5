package inputformat

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// A file is the formats.File that a format reads. It counts bytes, obeys cancellation, and remembers
// a failed read, which a format could take for corruption or for the end of the data.
type file struct {
	ctx    context.Context
	name   string
	size   int64
	source io.ReaderAt
	closer io.Closer // nil for a file in memory
	// For a remote file that is not in memory.
	ahead  *readAhead
	cancel context.CancelFunc

	bytes  atomic.Int64
	failed atomic.Pointer[error]
}

func openFile(ctx context.Context, fs vfs.FS, name string, size int64) (*file, error) {
	source, err := fs.Open(ctx, name, size)
	if err != nil {
		return nil, err
	}
	return &file{ctx: ctx, name: name, size: source.Size(), source: source, closer: source}, nil
}

// openAhead is openFile for a remote file.
func openAhead(ctx context.Context, fs vfs.FS, name string, size int64) (*file, error) {
	ctx, cancel := context.WithCancel(ctx)
	source, err := fs.Open(ctx, name, size)
	if err != nil {
		cancel()
		return nil, err
	}
	ahead := &readAhead{source: source}
	return &file{ctx: ctx, name: name, size: source.Size(), source: ahead, closer: ahead, ahead: ahead, cancel: cancel}, nil
}

// Expect implements formats.Expecter.
func (f *file) Expect(offset, size int64) {
	if f.ahead != nil {
		f.ahead.expect(offset, size)
	}
}

// fetchFile reads all of a small file into memory.
func fetchFile(ctx context.Context, fs vfs.FS, name string, size int64) (*file, error) {
	f, err := openFile(ctx, fs, name, size)
	if err != nil {
		return nil, err
	}
	defer f.close()
	content := make([]byte, f.size)
	if _, err := f.ReadAt(content, 0); err != nil {
		return nil, err
	}
	return &file{ctx: ctx, name: name, size: f.size, source: bytes.NewReader(content)}, nil
}

func (f *file) Name() string { return f.name }

func (f *file) Size() int64 { return f.size }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, f.fail(err)
	}
	if offset < 0 {
		return 0, fault.Corrupt(f.name, -1, "it refers to the negative offset %d", offset)
	}
	n, err := f.source.ReadAt(p, offset)
	f.bytes.Add(int64(n))
	switch {
	case n == len(p):
		return n, nil
	case offset+int64(n) >= f.size:
		return n, io.EOF
	case err == nil || errors.Is(err, io.EOF):
		err = fault.Errorf(fault.Environment, "%s: %w", f.name, vfs.ErrShrunk)
	}
	return n, f.fail(err)
}

func (f *file) fail(err error) error {
	f.failed.CompareAndSwap(nil, &err)
	return err
}

// explain returns the true cause of how a format's Read ended, with the file's name.
func (f *file) explain(err error) error {
	if failed := f.failed.Load(); failed != nil {
		return *failed
	}
	if _, ours := errors.AsType[*fault.Error](err); err != nil && !ours {
		return fault.Corrupt(f.name, -1, "%w", err)
	}
	return err
}

func (f *file) close() {
	if f != nil && f.cancel != nil {
		f.cancel()
	}
	if f != nil && f.closer != nil {
		_ = f.closer.Close() // it was only read
	}
}
