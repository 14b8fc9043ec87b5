package hdfsclient

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hq/internal/vfs"
)

var errErasureCoded = errors.New("erasure coding is not supported")

const (
	// skipLimit is the longest gap that is read and thrown away. A seek costs a new connection.
	skipLimit = 256 << 10
	// pieceBytes must arrive within pieceTime. That also ends the library's endless redialling of a
	// datanode that keeps closing its connection.
	pieceBytes = 4 << 20
	pieceTime  = 2 * time.Minute
	readTries  = 3
)

// A file keeps one stream open between reads, which take turns.
type file struct {
	ctx  context.Context
	loc  string
	size int64

	mu       sync.Mutex
	reader   *hdfs.FileReader
	position int64 // of the stream, or negative after a failure
}

// Open implements vfs.FS. The file's blocks are looked up now, so it can still be read after a rename.
func (f *FS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	opened := &file{ctx: ctx, loc: loc}
	err := f.simple(ctx, "open", loc, func(client *hdfs.Client, path string) (err error) {
		if opened.reader, err = client.Open(path); err != nil {
			return err
		}
		if opened.size, err = visibleLength(opened.reader); err == nil && opened.size < size {
			return vfs.ErrShrunk
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// visibleLength looks a file's blocks up, and returns its length with the flushed bytes of a block
// that is still being written.
//
// The library asks the datanode for those, but only of the blocks within the length that the
// namenode lists, and keeps the answer to itself. So the listed length is raised for the look-up,
// and the answer is found as the furthest offset that Seek accepts.
func visibleLength(reader *hdfs.FileReader) (int64, error) {
	info := reader.Stat()
	status, listed := info.Sys().(*hdfs.FileStatus), info.Size()
	if status.GetEcPolicy() != nil {
		return 0, errErasureCoded
	}
	*status.Length = math.MaxInt64 / 2
	_, err := reader.Read(nil)
	*status.Length = uint64(listed)
	// A writer that died before it sent its block's first byte left no replica, and DFSInputStream
	// takes that block for empty.
	if remote, ok := errors.AsType[remoteError](err); ok && strings.HasSuffix(remote.Exception(), "ReplicaNotFoundException") {
		if listed == 0 {
			return 0, nil
		}
		_, err = reader.Read(nil)
	}
	if err != nil {
		return 0, err
	}
	beyond := func(extra int) bool {
		_, err := reader.Seek(listed+int64(extra)+1, io.SeekStart)
		return err != nil
	}
	length := listed
	if !beyond(0) {
		length += int64(sort.Search(math.MaxInt64/4, beyond))
		*status.Length = uint64(length)
	}
	_, err = reader.Seek(0, io.SeekStart)
	return length, err
}

func (f *file) Size() int64 { return f.size }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	done, failures := 0, 0
	for done < len(p) {
		at := offset + int64(done)
		if at >= f.size {
			return done, io.EOF
		}
		piece := p[done:][:min(int64(len(p)-done), f.size-at, pieceBytes)]
		err := context.Cause(f.ctx)
		if err == nil {
			err = f.readPiece(piece, at)
		}
		if err == nil {
			done += len(piece)
			continue
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the datanode's reply was cut short")
		}
		if f.position, failures = -1, failures+1; failures == readTries || sleep(f.ctx, 200*time.Millisecond) != nil {
			return done, translate("read", f.loc, err)
		}
	}
	return done, nil
}

func (f *file) readPiece(p []byte, offset int64) error {
	_ = f.reader.SetDeadline(time.Now().Add(pieceTime)) // a watchedConn takes any deadline
	if err := f.moveTo(offset); err != nil {
		return err
	}
	_, err := io.ReadFull(f.reader, p)
	f.position = offset + int64(len(p))
	return err
}

// moveTo never seeks while a stream is open. The library's Seek then tries to skip within the
// block, but takes an offset in the file for one in the block, and so can land in the wrong place
// with no error. A seek to the end of the file always closes the stream.
func (f *file) moveTo(offset int64) error {
	if gap := offset - f.position; f.position > 0 && 0 <= gap && gap <= skipLimit {
		_, err := io.CopyN(io.Discard, f.reader, gap)
		return err
	}
	if _, err := f.reader.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	_, err := f.reader.Seek(offset, io.SeekStart)
	return err
}

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reader.Close(); err != nil {
		return &fs.PathError{Op: "close", Path: f.loc, Err: err}
	}
	return nil
}
