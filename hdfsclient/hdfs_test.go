package hdfsclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hq/hdfsclient/rpc"
	"hq/internal/conf"
	"hq/internal/sasl"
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

// connect returns a new client of the test cluster, with some keys changed.
func connect(t *testing.T, pairs ...string) *FS {
	cluster := os.Getenv("HQ_TEST_HDFS")
	if cluster == "" {
		t.Skip(`no HDFS: run eval "$(.ci/cluster up)" first`)
	}
	site, err := conf.LoadSite([]string{os.Getenv("HADOOP_CONF_DIR")})
	check(t, err)
	settings, login := conf.Of(pairs...), sasl.NewLogin("", "")
	check(t, settings.UseSite(site))
	_, authority, _ := vfs.Split(cluster)
	f, err := New(authority, settings.Properties(), login)
	check(t, err)
	t.Cleanup(func() { f.Close(); login.Close() })
	return f
}

// onCluster returns the test cluster, and a new directory on it.
func onCluster(t *testing.T, pairs ...string) (*FS, string) {
	f, dir := connect(t, pairs...), os.Getenv("HQ_TEST_HDFS")+"/tests/"+rand.Text()
	check(t, f.MkdirAll(t.Context(), dir))
	t.Cleanup(func() { check(t, f.RemoveAll(context.Background(), dir)) })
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

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that says %q", err, words)
	}
}

func TestContract(t *testing.T) {
	f, dir := onCluster(t)
	vfstest.Check(t, f, dir)
}

func TestListingOfManyPages(t *testing.T) {
	f, dir := onCluster(t)
	for i := range 230 { // the cluster gives 100 at a time
		check(t, f.MkdirAll(t.Context(), fmt.Sprintf("%s/%03d", dir, i)))
	}
	if entries, err := f.List(t.Context(), dir); err != nil || len(entries) != 230 || entries[229].Name != "229" {
		t.Errorf("listed %d, %v", len(entries), err)
	}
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
			for range 60 {
				offset := max(0, random.IntN(6)*blockSize+random.IntN(140)-70)
				wantBytes(t, file, data, offset, random.IntN(min(len(data)-offset, 1<<random.IntN(16))))
			}
		})
	}
	readers.Wait()
}

func TestReadsShareAConnection(t *testing.T) {
	f, dir := onCluster(t, "dfs.replication", "1")
	if f.secure {
		t.Skip("a connection under SASL serves one read")
	}
	data := noise(blockSize - 100)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", data))
	file, err := f.Open(t.Context(), dir+"/a", vfs.UnknownSize)
	check(t, err)
	dial, dials := f.dial, 0
	f.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		dials++
		conn, err := dial(ctx, network, address)
		return timeoutWatch{conn, t}, err
	}
	for i := range 100 {
		wantBytes(t, file, data, i*128, 1+i*i%3000)
	}
	if dials > 50 { // one, but for pauses
		t.Errorf("100 reads took %d connections", dials)
	}
	for _, conns := range f.idle.conns {
		for _, conn := range conns {
			conn.Close()
		}
	}
	wantBytes(t, file, data, 0, len(data))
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
	}

	cutOff := connect(t)
	_, err = cutOff.Stat(t.Context(), dir)
	check(t, err)
	cutOff.dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no route") }
	_, err = cutOff.Open(t.Context(), dir+"/log", vfs.UnknownSize)
	wantError(t, err, "/log: the file is being written")
	check(t, w.Close())
}

func TestBlockWithoutAReplicaIsEmpty(t *testing.T) {
	f, dir := onCluster(t)
	w, err := f.Create(t.Context(), dir+"/log")
	check(t, err)
	defer w.Close()
	w.(*writer).dials.Store(0)
	if _, err := w.Write([]byte("never sent")); err == nil {
		t.Fatal("the write reached a datanode")
	}
	if entries, err := f.List(t.Context(), dir); err != nil || entries[0].Size != 0 {
		t.Errorf("listed %v, %v", entries, err)
	}
}

// A hookedConn lets a test see, and spoil, each read.
type hookedConn struct {
	net.Conn
	hook func(p []byte) error
}

func (c hookedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), 4096)])
	if err := c.hook(p[:n]); err != nil {
		return 0, err
	}
	return n, err
}

// hook applies to the connections that f makes from now on.
func hook(f *FS, each func(p []byte) error) {
	dial := f.dial
	f.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return hookedConn{conn, each}, err
	}
}

func TestLostRepliesAreSurvived(t *testing.T) {
	_, dir := onCluster(t)
	f, ctx := connect(t), t.Context()
	var lose atomic.Bool
	hook(f, func([]byte) error {
		if lose.Swap(false) {
			return io.EOF
		}
		return nil
	})
	check(t, vfs.WriteFile(ctx, f, dir+"/a", []byte("data")))
	for _, step := range []func() error{
		func() error { return vfs.WriteFile(ctx, f, dir+"/b", []byte("data")) },
		func() error { return f.Rename(ctx, dir+"/b", dir+"/c") },
		func() error { return f.Remove(ctx, dir+"/a") },
	} {
		lose.Store(true)
		check(t, step())
	}
	if got, err := vfs.ReadFile(ctx, f, dir+"/c"); string(got) != "data" || lose.Load() {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBrokenDatanodesGiveNoWrongBytes(t *testing.T) {
	f, dir := onCluster(t)
	data := noise(3 * blockSize)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", data))
	file, err := f.Open(t.Context(), dir+"/a", vfs.UnknownSize)
	check(t, err)
	var faults atomic.Int64
	var breaks, broken atomic.Bool
	hook(f, func(p []byte) error {
		if broken.Swap(false) { // within the packet that has the wrong byte
			return io.ErrUnexpectedEOF
		}
		if len(p) >= 1000 && faults.Add(-1) >= 0 {
			p[len(p)/2]++
			broken.Store(breaks.Load())
		}
		return nil
	})
	for _, mode := range []bool{false, true} {
		breaks.Store(mode)
		faults.Store(1)
		wantBytes(t, file, data, 0, len(data))
		faults.Store(1 << 40)
		_, err = file.ReadAt(make([]byte, len(data)), 0)
		if wantError(t, err, dir+"/a"); errors.Is(err, io.EOF) {
			t.Errorf("%v looks like the end of the file", err)
		}
	}
}

// A timeoutWatch fails the test if a read is left to time out.
type timeoutWatch struct {
	net.Conn
	t *testing.T
}

func (c timeoutWatch) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Error("a read waited for its deadline")
	}
	return n, err
}

func TestCancellationEndsAWait(t *testing.T) {
	f, dir := onCluster(t)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", []byte("data")))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer silent.Close()
	for _, stalled := range []*FS{connect(t), f} { // at the namenode, and at a datanode
		ctx, cancel := context.WithCancel(t.Context())
		stalled.dial = func(context.Context, string, string) (net.Conn, error) {
			time.AfterFunc(20*time.Millisecond, cancel)
			conn, err := net.Dial("tcp", silent.Addr().String())
			return timeoutWatch{conn, t}, err
		}
		if _, err := vfs.ReadFile(ctx, stalled, dir+"/a"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestErasureCodedAndEncryptedFiles(t *testing.T) {
	var numbers []byte
	for i := range 500_000 {
		numbers = fmt.Appendln(numbers, i)
	}
	for _, name := range []string{"/encrypted", "/coded"} {
		t.Run(name, func(t *testing.T) {
			f, dir, ctx := connect(t), os.Getenv("HQ_TEST_HDFS")+name, t.Context()
			if name == "/coded" && len(f.namenodes) == 1 {
				t.Skip("erasure coding needs the three datanodes of `.ci/cluster up warehouse`")
			}
			file, err := f.Open(ctx, dir+"/numbers", int64(len(numbers)))
			check(t, err)
			wantBytes(t, file, numbers, 0, len(numbers))
			wantBytes(t, file, numbers, 1<<20-3, 1<<20+7)

			loc := dir + "/" + rand.Text()
			if err = vfs.WriteFile(ctx, f, loc, numbers[:blockSize+1]); name == "/encrypted" {
				wantError(t, err, "encryption zone is not supported")
				if trash, err := f.Trash(ctx, dir+"/numbers"); trash != dir+"/.Trash/"+f.user+"/Current" {
					t.Errorf("the trash is %q, %v", trash, err)
				}
				return
			}
			check(t, err)
			file, err = f.Open(ctx, loc, vfs.UnknownSize)
			check(t, err)
			wantBytes(t, file, numbers, 0, blockSize+1)
			check(t, f.Remove(ctx, loc))
		})
	}
}

func TestUmaskAndTrash(t *testing.T) {
	f, dir := onCluster(t, "fs.permissions.umask-mode", "u=rwx,g=rx,o=", "dfs.replication", "1")
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", nil))
	for loc, want := range map[string]vfs.Access{dir: {Mode: 0o750}, dir + "/a": {Mode: 0o640, Replicas: 1}} {
		entry, err := f.Stat(t.Context(), loc)
		check(t, err)
		if want.Owner, want.Group = f.user, "supergroup"; *entry.Access != want {
			t.Errorf("%s has %v, want %v", loc, *entry.Access, want)
		}
	}
	check(t, f.MkdirAll(t.Context(), dir+"/.Trash/Current/x"))
	if entry, err := f.Stat(t.Context(), dir+"/.Trash/Current/x"); err != nil || entry.Access.Mode != 0o700 {
		t.Errorf("a directory in a trash has %v, %v", entry.Access, err)
	}
	if trash, err := f.Trash(t.Context(), dir+"/not/yet"); err != nil || trash != os.Getenv("HQ_TEST_HDFS")+"/user/"+f.user+"/.Trash/Current" {
		t.Errorf("the trash is %q, %v", trash, err)
	}
}

func TestProxyUserIsDeniedInTheNamenodesWords(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "hq")
	t.Setenv("HADOOP_PROXY_USER", "stranger")
	f, root := connect(t), os.Getenv("HQ_TEST_HDFS")
	_, err := f.List(t.Context(), root+"/private")
	if wantError(t, err, `Permission denied: user=stranger, access=READ_EXECUTE, inode="/private"`); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("%v is no permission error", err)
	}
	loc := root + "/tmp/" + rand.Text()
	check(t, vfs.WriteFile(t.Context(), f, loc, []byte("mine")))
	if entry, err := f.Stat(t.Context(), loc); err != nil || entry.Access.Owner != "stranger" {
		t.Errorf("got %v, %v", entry.Access, err)
	}
	_, err = vfs.ReadFile(t.Context(), f, root+"/encrypted/numbers")
	check(t, errors.Join(err, f.Remove(t.Context(), loc)))
}

func TestDelegationTokens(t *testing.T) {
	if !connect(t).secure {
		t.Skip("the cluster has no Kerberos")
	}
	_, err := connect(t, "hadoop.security.authentication", "simple").Stat(t.Context(), "/")
	wantError(t, err, "needs Kerberos")
	for _, form := range []string{"writable", "protobuf"} {
		t.Run(form, func(t *testing.T) {
			t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
			t.Setenv("HADOOP_TOKEN_FILE_LOCATION", filepath.Join(os.Getenv("HADOOP_CONF_DIR"), "tokens."+form))
			f, dir := onCluster(t)
			vfstest.Check(t, f, dir)
			if _, err := vfs.ReadFile(t.Context(), f, "/encrypted/numbers"); err != nil || f.user != "hdfs" {
				t.Errorf("as %s: %v", f.user, err)
			}
		})
	}
}

func TestWrongAddressFailsWithoutRetries(t *testing.T) {
	f, err := New("wrong.invalid", nil, nil)
	check(t, err)
	defer f.Close()
	var dials atomic.Int32
	f.dial = func(context.Context, string, string) (net.Conn, error) {
		dials.Add(1)
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}
	const loc = "hdfs://wrong.invalid/a"
	_, err = f.List(t.Context(), loc)
	if wantError(t, err, loc+": no server is available (wrong.invalid:8020: dial: connection refused)"); dials.Load() != 1 {
		t.Errorf("dialled %d times", dials.Load())
	}
}

func TestNamenodes(t *testing.T) {
	conf := map[string]string{
		"fs.defaultFS": "hdfs://prod", "dfs.nameservices": "old, prod", "dfs.ha.namenodes.prod": "a, b", "dfs.namenode.rpc-address.old": "o.invalid",
		"dfs.namenode.rpc-address.prod.a": "a.invalid:1", "dfs.namenode.rpc-address.prod.b": "b.invalid:1",
	}
	const prod = "prod [{a.invalid:1 .prod.a} {b.invalid:1 .prod.b}]"
	for authority, want := range map[string]string{
		"": prod, "prod": prod, "B.invalid:1": prod, "old": "old [{o.invalid:8020 .old}]", "c.invalid": "c.invalid:8020 [{c.invalid:8020 }]",
	} {
		f, err := New(authority, conf, nil) // it does not connect
		check(t, err)
		if got := fmt.Sprint(f.authority, " ", f.namenodes); got != want {
			t.Errorf("%q is %s", authority, got)
		}
	}
	_, err := New("", nil, nil)
	wantError(t, err, "names no namenode")
	_, err = New("prod", map[string]string{"fs.permissions.umask-mode": "u+q"}, nil)
	wantError(t, err, "umask-mode")
}

func FuzzTokenFile(f *testing.F) {
	token := rpc.Message{}.WithText(tokenIdentifier, "\x00\x03ana").WithText(tokenService, "ha-hdfs:prod")
	f.Add([]byte(append(rpc.Message("HDTS\x01"), rpc.Frame(rpc.Message{}.With(1, rpc.Message{}.With(2, token)))[4:]...)))
	f.Add(append(append([]byte("HDTS\x00\x01\x01a"), writableToken(token)...), 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		tokens, _ := parseTokens(data)
		for _, token := range tokens {
			if owner := tokenOwner(token); owner != vfs.User() && !bytes.Contains(data, []byte(owner)) {
				t.Errorf("the owner %q is not in the file", owner)
			}
		}
	})
}
