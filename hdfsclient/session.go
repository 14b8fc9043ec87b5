package hdfsclient

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protowire"

	"hq/hdfsclient/rpc"
)

// A session is a client of the library, made for one read or for one file that is written.
//
// The library takes the session for its connection to a namenode that needs no authentication. So
// its calls gain what package rpc has, and each can be amended, or answered without a round trip.
type session struct {
	net.Conn // nil: with no timeouts set, the library only reads, writes and closes

	fs      *FS
	ctx     context.Context
	cancel  context.CancelFunc
	client  *hdfs.Client
	answer  func(ctx context.Context, method string, request rpc.Message) (rpc.Message, error)
	silence time.Duration // how long a datanode may make no progress
	dials   atomic.Int64  // how many more connections the library may make
	broke   atomic.Bool   // a read from a datanode has failed
	// A read of one block reuses a connection, and holds on to its first until it is known to have gone well.
	reuses bool
	held   *watchedConn

	replies bytes.Buffer // the library makes one call at a time
	mu      sync.Mutex
	failure error // of the last call, which the library would reduce to less
}

// start makes the session's client. The session must then be ended.
func (s *session) start(ctx context.Context) (err error) {
	s.ctx, s.cancel = context.WithCancel(ctx)
	options := s.fs.transfer
	options.Addresses, options.User, options.KerberosClient = []string{s.fs.authority}, s.fs.user, nil
	options.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) { return s, nil }
	options.DatanodeDialFunc = s.dialDatanode
	if s.client, err = hdfs.NewClient(options); err != nil {
		s.cancel()
	}
	return err
}

// end also closes the connections to datanodes, which the library leaves open after some failures.
func (s *session) end() {
	s.cancel()
	_ = s.client.Close() // it only closes the session
}

// explain returns the true cause of an error of the library.
func (s *session) explain(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case err == nil:
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case s.failure != nil:
		return s.failure
	}
	return err
}

// Write takes one whole request, and answers it.
func (s *session) Write(p []byte) (int, error) {
	if bytes.HasPrefix(p, []byte("hrpc")) && binary.BigEndian.Uint32(p) != uint32(len(p)-4) {
		return len(p), nil // the greeting
	}
	request, err := rpc.ReadFrame(bytes.NewReader(p))
	if err != nil {
		return 0, err
	}
	id, method := protowire.DecodeZigZag(uint64(request[0].Int(3))), request[1].Text(1)
	if id < 0 {
		return len(p), nil // it says who the library thinks it is
	}
	var reply rpc.Message
	if method == "getServerDefaults" || method == "getDataEncryptionKey" {
		reply, err = s.fs.ask(s.ctx, method, nil)
	} else {
		reply, err = s.answer(s.ctx, method, request[2])
	}
	header := rpc.Message{}.WithInt(1, id)
	if err == nil {
		s.replies.Write(rpc.Frame(header.WithInt(2, 0), reply))
		return len(p), nil
	}
	s.replies.Write(rpc.Frame(header.WithInt(2, 1)))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	return len(p), nil
}

func (s *session) Read(p []byte) (int, error) { return s.replies.Read(p) }

func (s *session) Close() error { return nil }

func (s *session) dialDatanode(_ context.Context, network, address string) (_ net.Conn, err error) {
	if s.dials.Add(-1) < 0 { // the library would redial for ever
		return nil, errors.New("the datanodes keep closing their connections")
	}
	var conn net.Conn
	if s.reuses {
		conn = s.fs.idle.take(address)
	}
	if conn == nil {
		if conn, err = s.fs.dial(s.ctx, network, address); err != nil {
			return nil, err
		}
		s.fs.reachable.Store(address, time.Now())
	}
	watched := &watchedConn{Conn: conn, address: address, session: s, forget: context.AfterFunc(s.ctx, func() { _ = conn.Close() })}
	if s.reuses {
		s.reuses, s.held = false, watched
	} else if s.held != nil {
		s.held = nil // it failed, and ends with the session
	}
	return watched, nil
}

// recycle is called after a read that succeeded.
func (s *session) recycle() {
	if c := s.held; c != nil && !c.spent && c.forget() {
		s.fs.idle.keep(c.address, c.Conn)
	}
}

// A watchedConn fails a read or write that makes no progress, and ends with its session.
type watchedConn struct {
	net.Conn
	address string
	spent   bool // it cannot serve another read
	session *session
	forget  func() bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.session.silence)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	if err != nil {
		c.session.broke.Store(true)
	}
	if c == c.session.held && string(p[:n]) == emptyPacket {
		c.spent = true // the library reads on into it when all that it wants lies in one chunk
	}
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	if c == c.session.held && bytes.HasPrefix(p, []byte{0xde, 0xad, 0xbe, 0xef}) {
		c.spent = true // SASL starts, and only the library will know its state
	}
	if err := c.SetWriteDeadline(time.Now().Add(c.session.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *watchedConn) Close() error {
	if c == c.session.held {
		return nil
	}
	c.forget()
	return c.Conn.Close()
}
