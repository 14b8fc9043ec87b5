package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hq/hdfsclient/rpc"
	"hq/internal/vfs"
)

const (
	// writeSilence is long, because the connection to a datanode also waits while its query computes.
	writeSilence = 10 * time.Minute
	// leaseRenewal is well within the minute after which another client may take the file.
	leaseRenewal = 20 * time.Second
	// A datanode that took a connection this recently is trusted with a block.
	trustFor = 2 * time.Second
)

type writer struct {
	session
	loc string
	out *hdfs.FileWriter

	// Of the library's calls, which come one at a time.
	renewed time.Time
	shunned rpc.Message // the fields of addBlock that exclude datanodes
}

// Create implements vfs.FS.
func (f *FS) Create(ctx context.Context, loc string) (io.WriteCloser, error) {
	const defaultBlockSize, defaultReplicas = 1, 4
	reply, err := f.ask(ctx, "getServerDefaults", nil)
	replicas, replicasErr := vfs.ParseNumber("dfs.replication", f.conf["dfs.replication"], reply.Get(1).Int(defaultReplicas))
	blockSize, sizeErr := vfs.ParseNumber("dfs.blocksize", f.conf["dfs.blocksize"], reply.Get(1).Int(defaultBlockSize))
	w := &writer{session: session{fs: f, silence: writeSilence}, loc: loc, renewed: time.Now()}
	w.answer = w.relay
	w.dials.Store(math.MaxInt64)
	if err = errors.Join(err, replicasErr, sizeErr); err == nil {
		err = w.start(ctx)
	}
	if err != nil {
		return nil, translate("create", loc, err)
	}
	if w.out, err = w.client.CreateFile(vfs.Path(loc), int(replicas), blockSize, fs.FileMode(0o666&^f.umask)); err != nil {
		defer w.end()
		return nil, translate("create", loc, w.explain(err))
	}
	return w, nil
}

// relay passes a call of the library on to the namenode, amended.
func (w *writer) relay(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	switch method {
	case "create":
		// The file is replicated even in an erasure-coded directory. With no version of encryption
		// on offer, a zone refuses it. Below a default ACL the mode without the umask counts.
		const flags, encryptions, unmasked = 4, 8, 9
		const create, shouldReplicate = 0x01, 0x80
		request = request.WithInt(flags, create|shouldReplicate).Without(encryptions).With(unmasked, permission(0o666))
	case "addBlock":
		return w.addBlock(ctx, request)
	case "renewLease": // asked for every second
		if time.Since(w.renewed) > leaseRenewal {
			w.renewed = time.Now()
			_, _ = w.fs.rpc.Call(ctx, method, request) // if the lease is lost, a later call says so
		}
		return nil, nil
	}
	return w.fs.rpc.Call(ctx, method, request)
}

// addBlock asks for a new block until all its datanodes can be reached. The namenode offers a dead
// one for ten minutes, and the library cannot drop one from a pipeline.
func (w *writer) addBlock(ctx context.Context, request rpc.Message) (rpc.Message, error) {
	const path, client, excluded, fileID = 1, 2, 4, 5
	for {
		reply, err := w.fs.rpc.Call(ctx, "addBlock", append(request[:len(request):len(request)], w.shunned...))
		if err != nil {
			return nil, err
		}
		before := len(w.shunned)
		for node := range reply.Get(1).All(blockReplicas) {
			if !w.fs.reaches(ctx, w.fs.address(node, false)) {
				w.shunned = w.shunned.With(excluded, node)
			}
		}
		if len(w.shunned) == before {
			return reply, nil
		}
		abandon := rpc.Message{}.With(1, reply.Get(1).Get(blockIdentity)).With(2, request.Get(path)).With(3, request.Get(client))
		if _, err := w.fs.rpc.Call(ctx, "abandonBlock", abandon.WithInt(4, request.Int(fileID))); err != nil {
			return nil, err
		}
	}
}

func (f *FS) reaches(ctx context.Context, address string) bool {
	if last, ok := f.reachable.Load(address); ok && time.Since(last.(time.Time)) < trustFor {
		return true
	}
	conn, err := f.dial(ctx, "tcp", address)
	if err != nil {
		return false
	}
	f.reachable.Store(address, time.Now())
	return conn.Close() == nil
}

// Write fails for good when a datanode does in the middle of a block.
func (w *writer) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil // the library would start a block, and leave it empty
	}
	n, err := w.out.Write(p)
	return n, w.fail("write", err)
}

func (w *writer) fail(op string, err error) error {
	if err != nil {
		w.fs.reachable.Clear()
	}
	return translate(op, w.loc, w.explain(err))
}

// Close syncs the last block to the datanodes' disks, and waits until the namenode has the whole file.
func (w *writer) Close() error {
	defer w.end()
	err := w.out.Sync()
	if err != nil {
		_ = w.out.Close() // it ends the library's goroutines
		return w.fail("close", err)
	}
	err = w.out.Close()
	for pause, start := time.Millisecond, time.Now(); hdfs.IsErrReplicating(err); pause = min(2*pause, time.Second) {
		if time.Since(start) > patience || rpc.Sleep(w.ctx, pause) != nil {
			return w.fail("close", fmt.Errorf("too few datanodes have reported its last block: %v", err)) //nolint:errorlint // its path is not wanted
		}
		err = w.out.Close()
	}
	return w.fail("close", err)
}
