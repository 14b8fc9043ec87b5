package hdfsclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"hq/internal/vfs"
	"hq/internal/vfs/vfstest"
)

const blockSize = 16384 // of the test cluster

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onCluster returns the test cluster, and a new directory on it.
func onCluster(t *testing.T) (*FS, string) {
	cluster := os.Getenv("HQ_TEST_HDFS")
	if cluster == "" {
		t.Skip(`no HDFS: run eval "$(.ci/cluster up)" first`)
	}
	_, authority, _ := vfs.Split(cluster)
	f, err := New(authority, nil)
	check(t, err)
	dir := cluster + "/tests/" + rand.Text()
	check(t, f.MkdirAll(t.Context(), dir))
	t.Cleanup(func() { check(t, errors.Join(f.RemoveAll(context.Background(), dir), f.Close())) })
	return f, dir
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func wantBytes(t *testing.T, file vfs.File, data []byte, offset, size int) {
	t.Helper()
	got := make([]byte, size)
	if n, err := file.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got[:n], data[offset:offset+size]) {
		t.Errorf("wrong bytes at %d, %d long (%v)", offset, size, err)
	}
}

func TestContract(t *testing.T) {
	f, dir := onCluster(t)
	vfstest.Check(t, f, dir)
}

func TestSeeksAcrossBlocks(t *testing.T) {
	f, dir := onCluster(t)
	data := noise(5*blockSize + 77)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", data))
	file, err := f.Open(t.Context(), dir+"/a", int64(len(data)))
	check(t, err)
	defer file.Close()
	check(t, f.Rename(t.Context(), dir+"/a", dir+"/moved"))

	// The library's own Seek returns the bytes of block 2 for the second of these.
	wantBytes(t, file, data, 2*blockSize+100, 50)
	wantBytes(t, file, data, 200, 50)

	var readers sync.WaitGroup
	for seed := range uint64(3) {
		readers.Go(func() {
			random := mathrand.New(mathrand.NewPCG(seed, 1))
			for range 100 {
				offset := max(0, random.IntN(6)*blockSize+random.IntN(140)-70)
				wantBytes(t, file, data, offset, random.IntN(min(len(data)-offset, 1<<random.IntN(16))))
			}
		})
	}
	readers.Wait()
}

func TestFilesThatEndOnABlockBoundary(t *testing.T) {
	f, dir := onCluster(t)
	for _, size := range []int{0, blockSize, 2 * blockSize} {
		loc, data := dir+"/"+rand.Text(), noise(size)
		check(t, vfs.WriteFile(t.Context(), f, loc, data))
		if got, err := vfs.ReadFile(t.Context(), f, loc); err != nil || !bytes.Equal(got, data) {
			t.Errorf("a file of %d bytes read back as %d (%v)", size, len(got), err)
		}
	}
}

func TestFlushedBytesOfAnOpenFileAreRead(t *testing.T) {
	f, dir := onCluster(t)
	w, err := f.Create(t.Context(), dir+"/log")
	check(t, err)
	data, written := noise(2*blockSize+300), 0
	for _, size := range []int{100, blockSize + 5, len(data)} {
		_, err := w.Write(data[written:size])
		check(t, errors.Join(err, w.(*writer).out.Sync()))
		written = size
		entries, err := f.List(t.Context(), dir)
		check(t, err)
		file, err := f.Open(t.Context(), dir+"/log", entries[0].Size)
		check(t, err)
		if entries[0].Size == 0 || file.Size() != int64(size) {
			t.Fatalf("%d bytes were flushed; listed %d, opened %d", size, entries[0].Size, file.Size())
		}
		wantBytes(t, file, data, size-50, 50)
		wantBytes(t, file, data, 0, size)
		check(t, file.Close())
	}
	check(t, w.Close())
}

func TestBlockWithoutAReplicaIsEmpty(t *testing.T) {
	f, dir := onCluster(t)
	options := f.options
	options.DatanodeDialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("the writer died") }
	client, err := hdfs.NewClient(options)
	check(t, err)
	defer client.Close()
	w, err := client.Create(vfs.Path(dir) + "/log")
	check(t, err)
	if _, err := w.Write([]byte("never sent")); err == nil {
		t.Fatal("the write reached a datanode")
	}
	if entries, err := f.List(t.Context(), dir); err != nil || entries[0].Size != 0 {
		t.Errorf("listed %v, %v", entries, err)
	}
}

// A lossyConn drops one reply, after the namenode has acted on the request.
type lossyConn struct {
	net.Conn
	method *atomic.Pointer[string]
	doomed bool
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if method := c.method.Load(); method != nil && bytes.Contains(p, []byte(*method)) {
		c.doomed = c.method.CompareAndSwap(method, nil)
	}
	return c.Conn.Write(p)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.doomed {
		return 0, io.EOF
	}
	return n, err
}

func TestLostRepliesAreSurvived(t *testing.T) {
	for _, lost := range []string{"rename2", "create"} {
		t.Run(lost, func(t *testing.T) {
			t.Parallel()
			f, dir := onCluster(t)
			check(t, f.Close())
			var method atomic.Pointer[string]
			method.Store(&lost)
			dial := f.options.NamenodeDialFunc
			f.options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				return &lossyConn{Conn: conn, method: &method}, err
			}
			check(t, vfs.WriteFile(t.Context(), f, dir+"/a", []byte("data")))
			check(t, f.Rename(t.Context(), dir+"/a", dir+"/b"))
			if got, err := vfs.ReadFile(t.Context(), f, dir+"/b"); string(got) != "data" || method.Load() != nil {
				t.Errorf("got %q, %v; reply lost: %t", got, err, method.Load() == nil)
			}
		})
	}
}

func TestPermissionsAndTrash(t *testing.T) {
	f, dir := onCluster(t)
	if trash, err := f.Trash(t.Context(), dir); err != nil || !strings.HasSuffix(trash, "/user/"+vfs.User()+"/.Trash/Current") {
		t.Errorf("the trash is %q, %v", trash, err)
	}
	t.Setenv("HADOOP_USER_NAME", "stranger")
	other, err := New(f.authority, nil)
	check(t, err)
	defer other.Close()
	if err := other.MkdirAll(t.Context(), dir+"/theirs"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v, want a permission error", err)
	}
}

func TestWrongAddressFailsWithoutRetries(t *testing.T) {
	f, err := New("wrong.invalid", nil)
	check(t, err)
	defer f.Close()
	dials := 0
	f.options.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) {
		dials++
		return nil, errors.New("connection refused")
	}
	const loc = "hdfs://wrong.invalid/a"
	if _, err := f.List(t.Context(), loc); err == nil || !strings.Contains(err.Error(), loc) || errors.Is(err, fs.ErrNotExist) || dials != 1 {
		t.Errorf("got %v after %d dials", err, dials)
	}
}

func TestConfiguration(t *testing.T) {
	conf := map[string]string{
		"fs.defaultFS": "hdfs://prod", "dfs.nameservices": "prod", "dfs.ha.namenodes.prod": "a,b", "dfs.blocksize": "128m",
		"dfs.namenode.rpc-address.prod.a": "a.invalid:1", "dfs.namenode.rpc-address.prod.b": "b.invalid:1",
	}
	for authority, want := range map[string]string{"": "a.invalid:1 b.invalid:1", "prod": "a.invalid:1 b.invalid:1", "c.invalid": "c.invalid:8020"} {
		f, err := New(authority, conf) // it does not connect
		check(t, err)
		size, err := f.number("dfs.blocksize", 0)
		if got := strings.Join(f.options.Addresses, " "); got != want || size != 128<<20 {
			t.Errorf("%q has the namenodes %s and blocks of %d (%v)", authority, got, size, err)
		}
	}
	if _, err := New("", nil); err == nil {
		t.Error("a location without a namenode was accepted")
	}
	if _, err := New("prod", map[string]string{"hadoop.security.authentication": "kerberos"}); err == nil || !strings.Contains(err.Error(), "Kerberos") {
		t.Errorf("got %v, want a refusal of Kerberos", err)
	}
}
