package yarn

import (
	"context"
	"io"
	"sync/atomic"

	"hq/inputformat"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

// storedFiles returns the files that a Receive of a stage's rows reads.
type storedFiles func(*plan.Node) []inputformat.Piece

// forSplit returns the tree of a mapper as the task for one split of a leaf runs it: without the
// other branches of the unions above that leaf. It changes nothing of the tree.
func forSplit(root, leaf *plan.Node, split inputformat.Split, whole map[int][]inputformat.Piece) (*plan.Node, storedFiles) {
	own := algebra.Node(leaf.Op, leaf.Out)
	if scan, ok := leaf.Op.(*plan.Scan); ok {
		own.Op = narrowed(scan, split)
	}
	return replaceLeaf(root, leaf, own), func(n *plan.Node) []inputformat.Piece {
		if n == own {
			return split
		}
		return whole[storedBy(n)]
	}
}

// replaceLeaf returns nil if leaf is not below n.
func replaceLeaf(n, leaf, with *plan.Node) *plan.Node {
	if n == leaf {
		return with
	}
	for i, in := range n.In {
		if in = replaceLeaf(in, leaf, with); in == nil {
			continue
		}
		if _, ok := n.Op.(*plan.Union); ok {
			return algebra.Node(n.Op, n.Out, in)
		}
		changed := algebra.Node(n.Op, n.Out, append([]*plan.Node(nil), n.In...)...)
		changed.In[i] = in
		return changed
	}
	return nil
}

// receiver returns an exec.Env.Receive. Only a reducer has an inbox.
func receiver(env inputformat.Env, stored storedFiles, shuffled *inbox) func(context.Context, *plan.Node, func(ops.Source) error) error {
	return func(ctx context.Context, n *plan.Node, read func(ops.Source) error) error {
		if storedBy(n) > 0 {
			return readStored(ctx, env, stored(n), expr.Types(n.Out), read)
		}
		return read(shuffled.rows(n.Op.(*plan.Receive).Tag, expr.Types(n.Out)))
	}
}

// A taskFS counts the bytes of files, and finds those that have been moved since the statement began.
type taskFS struct {
	vfs.FS
	moved         map[string]string
	read, written atomic.Int64
}

func (f *taskFS) Open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	if place, ok := f.moved[loc]; ok {
		loc = place
	}
	file, err := f.FS.Open(ctx, loc, size)
	if err != nil {
		return nil, err
	}
	return countedFile{file, &f.read}, nil
}

func (f *taskFS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	file, err := f.FS.Create(ctx, loc)
	if err != nil {
		return nil, err
	}
	return countedWriter{file, &f.written}, nil
}

type countedFile struct {
	vfs.File
	bytes *atomic.Int64
}

func (f countedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	f.bytes.Add(int64(n))
	return n, err
}

type countedWriter struct {
	io.WriteCloser
	bytes *atomic.Int64
}

func (w countedWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.WriteCloser.Write(p)
}
