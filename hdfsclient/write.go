package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hq/internal/vfs"
)

type writer struct {
	ctx context.Context
	loc string
	out *hdfs.FileWriter
}

// Create implements vfs.FS.
func (f *FS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	w := &writer{ctx: ctx, loc: loc}
	err := f.call(ctx, &f.writers, "create", loc, func(client *hdfs.Client, again bool) error {
		path, defaults := vfs.Path(loc), f.writers.defaults
		parent, err := client.Stat(vfs.Path(vfs.Dir(loc)))
		if err != nil {
			return err
		}
		if parent.Sys().(*hdfs.FileStatus).GetEcPolicy() != nil {
			return errErasureCoded
		}
		if again { // an empty file is what an attempt whose reply was lost has left
			if info, err := client.Stat(path); err == nil && !info.IsDir() && info.Size() == 0 {
				_ = client.Remove(path)
			}
		}
		replicas, err := f.number("dfs.replication", int64(defaults.Replication))
		blockSize, sizeErr := f.number("dfs.blocksize", defaults.BlockSize)
		if err = errors.Join(err, sizeErr); err == nil {
			w.out, err = client.CreateFile(path, int(replicas), blockSize, 0o666&^f.umask)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// number returns a setting of the client's configuration, such as "3" or "128m", or else the server's.
func (f *FS) number(name string, fallback int64) (int64, error) {
	text := strings.ToLower(strings.TrimSpace(f.conf[name]))
	if text == "" {
		return fallback, nil
	}
	power := 1 + strings.IndexByte("kmg", text[len(text)-1])
	n, err := strconv.ParseInt(text[:len(text)-min(power, 1)], 10, 48)
	if err != nil {
		return 0, fmt.Errorf("%s in the Hadoop configuration: %w", name, err)
	}
	return n << (10 * power), nil
}

// Write fails for good when a datanode does: the library cannot tell the namenode of a new pipeline.
func (w *writer) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // the library would start a block, and leave it empty
	}
	n, err := w.out.Write(p)
	if err != nil {
		return n, translate("write", w.loc, err)
	}
	return n, nil
}

// Close syncs the last block to the datanodes' disks, and waits until the namenode has the whole file.
func (w *writer) Close() error {
	syncErr := w.out.Sync()
	err, start := w.out.Close(), time.Now()
	for pause := time.Millisecond; hdfs.IsErrReplicating(err) && time.Since(start) < patience; pause = min(2*pause, time.Second) {
		if err := sleep(w.ctx, pause); err != nil {
			return &fs.PathError{Op: "close", Path: w.loc, Err: err}
		}
		err = w.out.Close()
	}
	if err = errors.Join(syncErr, err); err != nil {
		return translate("close", w.loc, err)
	}
	return nil
}
