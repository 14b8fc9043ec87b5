package yarn

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"hq/hdfsclient"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// A statement's scratch directory has what it ships, and for each stage a directory with the job, its
// input and output, and these two.
func rowsDir(stageDir string) string     { return vfs.Join(stageDir, "rows") }
func failuresDir(stageDir string) string { return vfs.Join(stageDir, "failures") }

const (
	scratchPrefix = "hq-query-"
	// HDFS has no lock that ends with its process. So a statement changes its directory now and then,
	// and removes those that have long been left alone.
	touchInterval, abandonedAfter = time.Hour, 24 * time.Hour
)

// makeScratch makes a directory that only the user can enter. It returns its location, and what removes it.
func (q *query) makeScratch(ctx context.Context) (dir string, remove func() error, err error) {
	name := scratchPrefix + rand.Text()[:16]
	if q.sharesDisk() {
		path, err := filepath.Abs(filepath.Join(vfs.ScratchRoot(conf.ScratchDir.Get(q.settings())), name))
		if err == nil {
			err = vfs.MakeScratch(path)
		}
		return vfs.FromPath(path), func() error { return vfs.RemoveScratch(path) }, err
	}
	root := "/user/" + q.User() + "/.hq/scratch"
	if chosen := conf.JobScratchDir.Get(q.settings()); chosen != "" {
		root = strings.TrimRight(chosen, "/") + "/" + q.User()
	}
	fs := q.Own
	if root, err = vfs.Qualify(root, conf.DefaultFS.Get(q.settings())); err == nil && vfs.IsLocal(root) {
		err = fault.Errorf(fault.Semantic, "tasks cannot reach %s", root)
	}
	if err == nil {
		err = fs.MkdirAll(ctx, root)
	}
	if dir = vfs.Join(root, name); err == nil {
		sweep(ctx, fs, root)
		err = fs.MkdirAll(hdfsclient.Private(ctx), dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a scratch directory (see %s): %w", conf.JobScratchDir.Name(), err)
	}
	stop := every(touchInterval, func() {
		// Only a day of failures would matter, and the jobs would fail first.
		_ = vfs.WriteFile(ctx, fs, vfs.Join(dir, "alive-"+rand.Text()), nil)
		_, _ = q.Snapshot.Moved(ctx, q.files(nil)) // which keeps it from going stale
	})
	return dir, func() error {
		stop()
		return fs.RemoveAll(context.WithoutCancel(ctx), dir)
	}, nil
}

// sweep removes what killed clients have left. What it cannot remove waits for the next sweep.
func sweep(ctx context.Context, fs vfs.FS, root string) {
	entries, _ := fs.List(ctx, root)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, scratchPrefix) && !entry.ModTime.IsZero() && time.Since(entry.ModTime) > abandonedAfter {
			_ = fs.RemoveAll(ctx, vfs.Join(root, entry.Name))
		}
	}
}

// binary returns the location of the hq that tasks run.
func (e *Env) binary() (string, error) {
	if chosen := conf.YarnBinary.Get(e.settings()); chosen != "" {
		return vfs.Qualify(chosen, vfs.LocalFS)
	}
	if info, ok := debug.ReadBuildInfo(); !ok || info.Path != "hq/cmd/hq" {
		return "", fault.Errorf(fault.Environment, "this program is not the hq command, so %s must name one for tasks to run", conf.YarnBinary.Name())
	}
	path, err := os.Executable()
	return vfs.FromPath(path), err
}

// ship copies local files into the scratch directory, each under its own name in a directory of its
// own. It returns their paths below filesName.
func (q *query) ship(ctx context.Context, kind string, paths []string) (names []string, err error) {
	for i, path := range paths {
		name := fmt.Sprintf("%s-%d/%s", kind, i, filepath.Base(path))
		to := vfs.Join(vfs.Join(q.scratch, filesName), name)
		if err = q.Own.MkdirAll(ctx, vfs.Dir(to)); err == nil {
			err = vfs.Copy(ctx, q.Own, vfs.FromPath(path), to)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot send %s to the tasks: %w", path, err)
		}
		names = append(names, name)
	}
	return names, nil
}
