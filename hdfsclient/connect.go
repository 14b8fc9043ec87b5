// Package hdfsclient is HDFS as a vfs.FS. It wraps github.com/colinmarc/hdfs, and adds what that
// lacks: timeouts, retries across a failover, a rename that does not replace, the true length of
// a file that is still open, and a way round a Seek that returns the wrong block's bytes.
package hdfsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"hq/internal/vfs"
)

const (
	defaultPort = "8020"
	// poolSize is how many calls can be at the namenode at once: a client makes one at a time.
	poolSize = 8

	dialTimeout     = 20 * time.Second
	namenodeTimeout = 2 * time.Minute
	// A datanode may be silent this long. A writer's connection also waits while its query computes.
	readSilence  = 30 * time.Second
	writeSilence = 10 * time.Minute
	// patience is how long a call is repeated while the namenode fails over or leaves safe mode.
	patience = 45 * time.Second
)

// An FS is one HDFS. It connects on first use, and is safe for concurrent use.
type FS struct {
	authority string // the one spelling of it
	conf      hadoopconf.HadoopConf
	options   hdfs.ClientOptions
	umask     fs.FileMode

	pool    [poolSize]slot
	writers slot
	reached atomic.Bool // a namenode has answered
}

// A slot is a client that connects on first use.
type slot struct {
	busy     atomic.Int32
	mu       sync.Mutex
	client   *hdfs.Client
	defaults hdfs.ServerDefaults
}

// Dial is the vfs.Dialer of the scheme "hdfs". authority is a host, a nameservice of the Hadoop
// configuration in HADOOP_CONF_DIR or HADOOP_HOME, or "" for that configuration's fs.defaultFS.
func Dial(_ context.Context, authority string) (vfs.FS, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("cannot read the Hadoop configuration: %w", err)
	}
	return New(authority, conf)
}

// New is Dial with a given Hadoop configuration.
func New(authority string, conf map[string]string) (*FS, error) {
	if authority == "" {
		scheme, fallback, _ := vfs.Split(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]))
		if authority = fallback; scheme != "hdfs" || authority == "" {
			return nil, errors.New("the location names no namenode, and fs.defaultFS is not an HDFS")
		}
	}
	if strings.EqualFold(conf["hadoop.security.authentication"], "kerberos") {
		return nil, errors.New("the cluster needs Kerberos, which is not supported")
	}
	umask, err := strconv.ParseUint(cmp.Or(conf["fs.permissions.umask-mode"], "022"), 8, 9)
	if err != nil {
		return nil, fmt.Errorf("fs.permissions.umask-mode must be octal: %w", err)
	}
	f := &FS{authority: authority, conf: conf, options: hdfs.ClientOptionsFromConf(conf), umask: fs.FileMode(umask)}
	if f.options.Addresses = f.conf.NamenodesForNameservice(authority); len(f.options.Addresses) == 0 {
		if _, _, err := net.SplitHostPort(authority); err != nil {
			authority += ":" + defaultPort
		}
		f.authority, f.options.Addresses = strings.ToLower(authority), []string{authority}
	}
	f.options.User = vfs.User()
	f.options.NamenodeDialFunc = (&net.Dialer{Timeout: dialTimeout}).DialContext
	f.options.NamenodeReadTimeout, f.options.NamenodeWriteTimeout = namenodeTimeout, namenodeTimeout
	return f, nil
}

// Close ends the connections to the namenode.
func (f *FS) Close() error {
	errs := []error{f.writers.close()}
	for i := range f.pool {
		errs = append(errs, f.pool[i].close())
	}
	return errors.Join(errs...)
}

func (s *slot) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	client := s.client
	if s.client = nil; client == nil {
		return nil
	}
	return client.Close()
}

func (f *FS) connect(s *slot) (*hdfs.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	options := f.options
	if options.DatanodeDialFunc = datanodeDialer(readSilence); s == &f.writers {
		options.DatanodeDialFunc = datanodeDialer(writeSilence)
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	if s.defaults, err = client.ServerDefaults(); err != nil { // the client caches them without a lock
		return nil, errors.Join(err, client.Close())
	}
	f.reached.Store(true)
	s.client = client
	return client, nil
}

// idlest prefers the first slots, so that a quiet process makes one connection.
func (f *FS) idlest() *slot {
	best := &f.pool[0]
	for i := range f.pool {
		if f.pool[i].busy.Load() < best.busy.Load() {
			best = &f.pool[i]
		}
	}
	return best
}

// call runs work, and repeats it while it fails in a way that a failover explains. work must cope
// with an earlier attempt that took effect though its reply was lost.
func (f *FS) call(ctx context.Context, s *slot, op, loc string, work func(client *hdfs.Client, again bool) error) error {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	start, again := time.Now(), false
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		client, err := f.connect(s)
		if err == nil {
			err, again = work(client, again), true
		}
		if err == nil {
			return nil
		}
		// A lone namenode that was never reached is more likely a wrong address than a restart.
		if !passing(err) || time.Since(start) > patience || !f.reached.Load() && len(f.options.Addresses) == 1 {
			return translate(op, loc, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// passing reports whether an error is one of the connection, or of a namenode that is not ready.
func passing(err error) bool {
	if remote, ok := errors.AsType[remoteError](err); ok {
		name := remote.Exception()
		return strings.HasSuffix(name, "SafeModeException") || strings.HasSuffix(name, "RetriableException") || strings.HasSuffix(name, "StandbyException")
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || strings.HasSuffix(err.Error(), "EOF") || strings.Contains(err.Error(), "no available namenodes")
}

// A remoteError is an exception that the namenode threw.
type remoteError interface {
	error
	hdfs.Error
}

func translate(op, loc string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if remote, ok := errors.AsType[remoteError](err); ok {
		message, _, _ := strings.Cut(remote.Message(), "\n") // the rest is a Java stack
		switch name := remote.Exception(); {
		case strings.HasSuffix(name, "FileNotFoundException"):
			err = fs.ErrNotExist
		case strings.HasSuffix(name, "AccessControlException"):
			err = fs.ErrPermission
		case strings.HasSuffix(name, "PathIsNotEmptyDirectoryException"):
			err = syscall.ENOTEMPTY
		case strings.HasSuffix(name, "ParentNotDirectoryException"):
			err = vfs.ErrNotDir
		case strings.Contains(message, "can't be moved") && strings.Contains(message, "encryption zone"):
			err = vfs.ErrCrossDevice
		default:
			err = fmt.Errorf("%s: %s", name[strings.LastIndexByte(name, '.')+1:], message)
		}
	}
	return &fs.PathError{Op: op, Path: loc, Err: err}
}

func datanodeDialer(silence time.Duration) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{Conn: conn, silence: silence}, nil
	}
}

// A watchedConn fails a read or write that makes no progress, so that the next replica is tried.
type watchedConn struct {
	net.Conn
	silence time.Duration
	limit   atomic.Pointer[time.Time] // the caller's own deadline
}

func (c *watchedConn) SetDeadline(limit time.Time) error {
	c.limit.Store(&limit)
	return nil
}

func (c *watchedConn) deadline() time.Time {
	deadline := time.Now().Add(c.silence)
	if limit := c.limit.Load(); limit != nil && !limit.IsZero() && limit.Before(deadline) {
		return *limit
	}
	return deadline
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(c.deadline()); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(c.deadline()); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
