package hs2

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"hq/internal/conf"
	"hq/internal/hs2/auth"
	"hq/internal/hs2/status"
)

const (
	// transferPatience is how long one request or reply may take to cross the network.
	transferPatience = 5 * time.Minute
	// headerPatience is how long an HTTP client has for its headers, which hold its login.
	headerPatience = 20 * time.Second
	// watchAfter is how long a call lasts before the server starts to watch for its client's going away.
	watchAfter = 50 * time.Millisecond
	// keptReplyBytes is the largest buffer that a connection keeps between replies.
	keptReplyBytes = 1 << 20
	// statusConnections is the most connections to the status page.
	statusConnections = 100
)

// A caller is the client that made a call. A binary connection has one for all of its calls.
type caller struct {
	user, address string
}

func (s *Server) listen(settings *conf.Settings) error {
	var err error
	open := func(key conf.Key[int]) net.Listener {
		listener, failure := s.guard.Listen(key.Get(settings))
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", key.Name(), failure))
		}
		return listener
	}
	mode := conf.TransportMode.Get(settings)
	if mode != "http" {
		if s.binary = open(conf.ServerPort); s.binary != nil {
			s.serving.Go(s.accept)
		}
	}
	if mode != "binary" {
		s.web = open(conf.ServerHTTPPort)
		handler := s.guard.HTTP(s.thriftHandler(conf.ServerHTTPPath.Get(settings)))
		s.serveHTTP(s.web, handler, gauge{&s.connections, s.limits.connections})
	}
	if conf.StatusPort.Get(settings) > 0 {
		s.status = open(conf.StatusPort)
		s.serveHTTP(s.status, status.Handler(s.snapshot, s.guard.HTTP, auth.User), newGauge(statusConnections))
	}
	return err
}

func (s *Server) accept() {
	connections := gauge{&s.connections, s.limits.connections}
	for s.ctx.Err() == nil {
		raw, err := s.binary.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of file descriptors, or stopping
			continue
		}
		admitted := connections.enter()
		s.serving.Go(func() {
			defer connections.leave()
			defer raw.Close()
			if admitted {
				s.serveConnection(raw)
			}
		})
	}
}

func (s *Server) serveConnection(raw net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { raw.Close() })
	conn, err := s.guard.Accept(raw)
	if err != nil {
		return
	}
	from := &caller{user: conn.User, address: raw.RemoteAddr().String()}
	if s.limits.closeOnDisconnect {
		defer s.abandon(func(session *session) bool { return session.opener == from })
	}
	c := &connection{raw: raw, in: bufio.NewReader(conn), out: conn, gone: cancel}
	for c.exchange(ctx, s, from) == nil {
	}
}

// A connection is one of the binary transport, after its login.
type connection struct {
	raw   net.Conn
	in    *bufio.Reader
	out   io.Writer
	gone  func()
	reply bytes.Buffer
}

// exchange waits for a request and answers it. An error ends the connection.
func (c *connection) exchange(ctx context.Context, s *Server, from *caller) error {
	// A deadline can only fail to be set on a closed connection, which the next read finds.
	_ = c.raw.SetReadDeadline(deadline(s.limits.idleSession))
	if _, err := c.in.Peek(1); err != nil {
		return err
	}
	_ = c.raw.SetReadDeadline(deadline(transferPatience))
	request, err := s.readRequest(ctx, c.in)
	if err != nil {
		return errors.Join(err, c.refuse(ctx, request))
	}

	watched := make(chan struct{})
	watch := time.AfterFunc(watchAfter, func() {
		defer close(watched)
		if _, err := c.in.Peek(1); err != nil {
			c.gone()
		}
	})
	_ = c.raw.SetReadDeadline(time.Time{})
	request.answer(ctx, from, &c.reply)
	watching := !watch.Stop()
	if err := c.send(); err != nil {
		return err
	}
	if watching { // until the next request
		_ = c.raw.SetReadDeadline(deadline(s.limits.idleSession))
		<-watched
	}
	return ctx.Err()
}

// send writes the reply, and keeps its memory unless that is much.
func (c *connection) send() error {
	_ = c.raw.SetWriteDeadline(deadline(transferPatience))
	_, err := c.out.Write(c.reply.Bytes())
	if c.reply.Reset(); c.reply.Cap() > keptReplyBytes {
		c.reply = bytes.Buffer{}
	}
	return err
}

// refuse answers a request that could not be read. It takes what the client is still sending, since to
// close with that unread would reset the connection before the client has seen why.
func (c *connection) refuse(ctx context.Context, request *request) error {
	request.answer(ctx, nil, &c.reply)
	err := c.send()
	if err == nil {
		_ = c.raw.SetReadDeadline(deadline(lastCallPatience))
		_, err = io.Copy(io.Discard, c.raw)
	}
	return err
}

// deadline returns the end of a limit that starts now. Zero is none.
func deadline(limit time.Duration) time.Time {
	if limit == 0 {
		return time.Time{}
	}
	return time.Now().Add(limit)
}

// serveHTTP serves a listener, unless that is nil, until the server stops.
func (s *Server) serveHTTP(listener net.Listener, handler http.Handler, connections gauge) {
	if listener == nil {
		return
	}
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerPatience,
		ReadTimeout:       transferPatience,
		IdleTimeout:       transferPatience,
		MaxHeaderBytes:    128 << 10, // a Kerberos ticket can take half of that
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ErrorLog:          log.New(io.Discard, "", 0), // anyone can fail a handshake
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew && !connections.enter() {
				conn.Close()
			} else if state == http.StateClosed {
				connections.leave()
			}
		},
	}
	s.webServers = append(s.webServers, server)
	s.serving.Go(func() { _ = server.Serve(listener) }) // which returns only once it is closed
}

func (s *Server) thriftHandler(path string) http.Handler {
	path = strings.Trim(path, "/")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || strings.Trim(r.URL.Path, "/") != path {
			http.Error(w, "Thrift requests are posted to /"+path, http.StatusNotFound)
			return
		}
		request, err := s.readRequest(r.Context(), bufio.NewReader(r.Body))
		if err == nil {
			// Only at the end of the body does net/http watch for the client's going away.
			_, _ = io.CopyN(io.Discard, r.Body, 1)
		}
		var reply bytes.Buffer
		request.answer(r.Context(), &caller{user: auth.User(r.Context()), address: r.RemoteAddr}, &reply)
		w.Header().Set("Content-Type", "application/x-thrift")
		w.Header().Set("Content-Length", strconv.Itoa(reply.Len()))
		_ = http.NewResponseController(w).SetWriteDeadline(deadline(transferPatience))
		_, _ = w.Write(reply.Bytes()) // the client may be gone
	})
}

// A gauge counts connections against a limit.
type gauge struct {
	count *atomic.Int64
	limit int
}

func newGauge(limit int) gauge { return gauge{new(atomic.Int64), limit} }

// enter counts a connection until leave, and reports whether it is within the limit.
func (g gauge) enter() bool { return g.count.Add(1) <= int64(g.limit) }

func (g gauge) leave() { g.count.Add(-1) }
