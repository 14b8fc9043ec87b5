package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"hq/hdfsclient/rpc"
	"hq/internal/vfs"
)

const (
	// readSilence is how long a datanode may be silent before the next replica is tried.
	readSilence = 30 * time.Second
	readTries   = 4
)

// A file holds no connection: each read makes its own, so that many can run at once.
type file struct {
	fs     *FS
	ctx    context.Context
	loc    string
	size   int64
	blocks []block
	inode  string // for a file that only WebHDFS can read, a path that stays its own
}

// Open implements vfs.FS. The file's blocks are looked up now, so it can still be read after a rename.
func (f *FS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	opened := &file{fs: f, ctx: ctx, loc: loc}
	err := opened.lookUp()
	if err == nil && opened.size < size {
		err = vfs.ErrShrunk
	}
	if err != nil {
		return nil, translate("open", loc, err)
	}
	return opened, nil
}

func (f *file) lookUp() error {
	located, err := f.fs.locate(f.ctx, f.loc)
	if err != nil {
		return err
	}
	if located.Get(blocksErasureCoded) != nil || located.Get(blocksEncryption) != nil {
		status, err := f.fs.status(f.ctx, f.loc)
		f.size, f.inode = status.Int(statusLength), fmt.Sprint("/.reserved/.inodes/", status.Int(statusFileID))
		if err == nil && located.Get(blocksLast) != nil && located.Int(blocksLastIsComplete) == 0 {
			return errors.New("reading an erasure-coded or encrypted file that is still being written is not supported")
		}
		return err
	}
	if f.blocks, err = f.fs.blocksOf(f.ctx, located); len(f.blocks) > 0 {
		f.size = f.blocks[len(f.blocks)-1].end
	}
	if err == nil && f.size < located.Int(blocksLength) {
		return errors.New("the namenode lists too few of its blocks")
	}
	return err
}

func (f *file) Size() int64 { return f.size }

func (f *file) Close() error { return nil }

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	return vfs.ReadWithin(p, offset, f.size, func(p []byte) error {
		select {
		case f.fs.reads <- struct{}{}:
			defer func() { <-f.fs.reads }()
			return translate("read", f.loc, f.read(p, offset))
		case <-f.ctx.Done():
			return translate("read", f.loc, context.Cause(f.ctx))
		}
	})
}

// read fills p. When every replica of a block has failed, it asks where they are now.
func (f *file) read(p []byte, offset int64) (err error) {
	first := sort.Search(len(f.blocks), func(i int) bool { return f.blocks[i].end > offset })
	last := sort.Search(len(f.blocks), func(i int) bool { return f.blocks[i].start >= offset+int64(len(p)) })
	blocks := f.blocks[first:last]
	for try := 1; ; try++ {
		if f.inode != "" {
			err = f.fs.readThroughWeb(f.ctx, f.inode, p, offset)
		} else {
			err = f.fs.readBlocks(f.ctx, blocks, p, offset)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the datanode's reply was cut short")
		}
		if err == nil || try == readTries {
			return err
		}
		if err := rpc.Sleep(f.ctx, time.Duration(try*try)*100*time.Millisecond); err != nil {
			return err
		}
		blocks = f.relocate(blocks)
	}
}

// relocate returns the same blocks with new replicas and tokens, if the file at the location still has them.
func (f *file) relocate(blocks []block) []block {
	f.fs.kept.Delete("getDataEncryptionKey")
	located, _ := f.fs.locate(f.ctx, f.loc) // else the old replicas are tried again
	blocks = slices.Clone(blocks)
	for each := range located.All(blocksList) {
		now := blockOf(each)
		if i := slices.IndexFunc(blocks, func(b block) bool { return b.start == now.start && b.id() == now.id() }); i >= 0 {
			blocks[i].located = each
		}
	}
	return blocks
}

// readBlocks has the library read a stretch. The library asks a datanode for all the rest of a block,
// so it is shown a file that ends with the stretch. It seeks only before its first read: after one,
// its Seek takes an offset in the file for one in the block, and can return the wrong bytes.
func (f *FS) readBlocks(ctx context.Context, blocks []block, p []byte, offset int64) error {
	end := offset + int64(len(p))
	status := rpc.Message{}.WithInt(statusKind, kindFile).WithText(statusName, "").WithInt(statusLength, end).
		With(statusPermission, permission(0)).WithText(statusOwner, "").WithText(statusGroup, "").
		WithInt(statusModified, 0).WithInt(statusAccessed, 0)
	located := rpc.Message{}.WithInt(blocksLength, end).WithInt(blocksOpen, 0).WithInt(blocksLastIsComplete, 1)
	for _, b := range blocks {
		located = append(located, rpc.Message{}.With(blocksList, b.until(end))...)
	}
	s := &session{fs: f, silence: readSilence, reuses: len(blocks) == 1}
	s.dials.Store(int64(8 * len(blocks)))
	s.answer = func(_ context.Context, method string, _ rpc.Message) (rpc.Message, error) {
		switch method {
		case "getFileInfo":
			return rpc.Message{}.With(1, status), nil
		case "getBlockLocations":
			return rpc.Message{}.With(1, located), nil
		}
		return nil, nil // a reader has no lease to renew
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	defer s.end()
	reader, err := s.client.Open("/")
	if err == nil {
		_, err = reader.ReadAt(p, offset)
		_ = reader.Close() // it was only read
	}
	if err == nil && s.broke.Load() { // the library keeps the part of a packet that came, unchecked
		err = io.ErrUnexpectedEOF
	} else if err == nil {
		s.recycle()
	}
	return s.explain(err)
}
