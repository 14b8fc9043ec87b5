// Package hs2 is a server of HiveServer2's protocol, TCLIService. docs/server.md describes it.
//
// A transport hands each request to dispatch, which calls a method of Server. A statement is an
// operation: a goroutine that encodes rows into a bounded buffer, from which the client fetches.
package hs2

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hq/internal/conf"
	"hq/internal/hs2/auth"
	"hq/internal/hs2/status"
	"hq/ql"
	"hq/vector/mem"
)

// A Server serves the sessions of one engine. It is safe for concurrent use.
type Server struct {
	engine  *ql.Engine
	guard   *auth.Guard
	limits  limits
	methods map[string]method
	turns   *turns
	started time.Time

	binary, web, status net.Listener // nil if switched off
	webServers          []*http.Server
	connections         atomic.Int64

	ctx     context.Context // ends when the server has drained
	stop    context.CancelFunc
	serving sync.WaitGroup // listeners, binary connections and the reaper
	closing sync.WaitGroup // sessions that are not yet wholly closed

	// mu guards what follows, and is taken before the lock of an operation.
	mu         sync.Mutex
	draining   bool
	sessions   map[string]*session   // by GUID
	operations map[string]*operation // likewise
	running    map[*operation]bool   // even if closed
	submitted  int64
	recent     []status.Query
	totals     status.Totals
}

type limits struct {
	messageBytes               int64
	connections, statements    int
	query                      time.Duration
	idleSession, idleOperation time.Duration
	closeOnDisconnect          bool
}

func limitsOf(settings *conf.Settings) limits {
	return limits{
		messageBytes:      min(max(conf.MaxMessageSize.Get(settings), 1<<10), 1<<30),
		connections:       conf.MaxConnections.Get(settings),
		statements:        conf.MaxStatements.Get(settings),
		query:             conf.QueryTimeout.Get(settings),
		idleSession:       conf.IdleSessionTimeout.Get(settings),
		idleOperation:     conf.IdleOperationTimeout.Get(settings),
		closeOnDisconnect: conf.CloseOnDisconnect.Get(settings),
	}
}

// Serve runs a server in this process until ctx ends, and then drains it.
func Serve(ctx context.Context, engine *ql.Engine, messages io.Writer) error {
	s, err := Start(engine)
	if err != nil {
		return err
	}
	mem.LimitHeap(engine.Budget().Limit())
	s.announce(messages)
	<-ctx.Done()
	patience := conf.DrainTimeout.Get(engine.Settings())
	fmt.Fprintf(messages, "Waiting up to %s for statements to end.\n", patience)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return s.Shutdown(ctx)
}

// Start starts a server with the engine's settings. Shut it down before closing the engine.
func Start(engine *ql.Engine) (*Server, error) {
	guard, err := auth.Open(engine)
	if err != nil {
		return nil, err
	}
	settings := engine.Settings()
	s := &Server{
		engine: engine, guard: guard, limits: limitsOf(settings), started: time.Now(),
		turns:    newTurns(conf.LongStatements.Get(settings)),
		sessions: map[string]*session{}, operations: map[string]*operation{}, running: map[*operation]bool{},
	}
	s.methods = s.methodTable()
	s.ctx, s.stop = context.WithCancel(context.Background())
	if err := s.listen(settings); err != nil {
		return nil, errors.Join(err, s.Shutdown(context.Background()))
	}
	s.serving.Go(s.reap)
	return s, nil
}

func (s *Server) announce(messages io.Writer) {
	options, scheme := "", "http"
	if s.guard.TLS() {
		options, scheme = ";ssl=true", "https"
	}
	fmt.Fprintf(messages, "Login: %s\n", s.guard.Describe())
	if s.status != nil {
		fmt.Fprintf(messages, "Status page: %s://%s/\n", scheme, s.status.Addr())
	}
	if s.web != nil {
		path := conf.ServerHTTPPath.Get(s.engine.Settings())
		fmt.Fprintf(messages, "Listening on jdbc:hive2://%s/default;transportMode=http;httpPath=%s%s\n", s.HTTPAddr(), path, options)
	}
	if s.binary != nil {
		fmt.Fprintf(messages, "Listening on jdbc:hive2://%s/default%s\n", s.Addr(), options)
	}
}

// Addr returns the host and port of the binary transport, or "" if that is off.
func (s *Server) Addr() string { return address(s.binary) }

// HTTPAddr returns the host and port of the HTTP transport, or "" if that is off.
func (s *Server) HTTPAddr() string { return address(s.web) }

func address(listener net.Listener) string {
	if listener == nil {
		return ""
	}
	return listener.Addr().String()
}

// Shutdown refuses new sessions and statements, and waits until the others have ended and their
// results are read, or until ctx ends. Then it cancels what is left, and closes everything.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil && !s.drained(); {
		<-tick
	}
	s.stop()
	var err error
	if s.binary != nil {
		err = s.binary.Close()
	}
	for _, server := range s.webServers {
		err = errors.Join(err, server.Close())
	}
	for _, session := range s.findSessions(func(*session) bool { return true }) {
		err = errors.Join(err, s.endSession(session))
	}
	s.serving.Wait()
	s.closing.Wait()
	return err
}

func (s *Server) drained() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range s.operations {
		if !o.delivered() {
			return false
		}
	}
	return len(s.running) == 0
}

// reap frees idle sessions and abandoned results until the server stops.
func (s *Server) reap() {
	period := shortest(time.Minute, s.limits.idleSession/4, s.limits.idleOperation/4)
	for tick := time.Tick(period); ; {
		select {
		case <-s.ctx.Done():
			return
		case <-tick:
		}
		s.mu.Lock()
		for _, o := range s.operations {
			if idle := o.idleFor(); idle == 0 {
				o.session.lastUsed = time.Now()
			} else if s.limits.idleOperation > 0 && idle > s.limits.idleOperation {
				s.forget(o)
			}
		}
		s.mu.Unlock()
		s.abandon(func(session *session) bool {
			return s.limits.idleSession > 0 && time.Since(session.lastUsed) > s.limits.idleSession
		})
	}
}

// findSessions returns the sessions for which chosen, which is called under the lock, is true.
func (s *Server) findSessions(chosen func(*session) bool) []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(s.sessions)), func(session *session) bool { return !chosen(session) })
}

// abandon closes sessions whose clients are gone.
func (s *Server) abandon(chosen func(*session) bool) {
	for _, session := range s.findSessions(chosen) {
		_ = s.endSession(session) // nobody is left to tell, and scratch files are swept later
	}
}

// shortest returns the least of the limits that are positive, or else zero.
func shortest(limits ...time.Duration) (least time.Duration) {
	for _, limit := range limits {
		if limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return least
}
