package hs2

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops"
	"hq/ql"
	"hq/vector"
	"hq/vector/types"
)

const (
	// maxOperations is the most operations that a session may leave open.
	maxOperations = 1000
	// maxLogLines is the most lines in the log of an operation.
	maxLogLines = 1000
	// lastCallPatience is how long a server that drains waits for the calls that follow the end of a result.
	lastCallPatience = 2 * time.Second
)

// A job is the work of an operation.
type job struct {
	kind    api.TOperationType
	text    string // for show; "" if it is not to be shown
	overlay map[string]string
	timeout time.Duration
	run     func(ctx context.Context, session *ql.Session, out ql.Output) error
}

// An operation is a job, from its submission until the client closes it.
type operation struct {
	handle
	job
	id        string // for show
	session   *session
	submitted time.Time
	cancel    context.CancelCauseFunc
	monitor   ql.Monitor
	ticket    ticket
	behind    atomic.Bool // its result was full at the last change

	mu             sync.Mutex
	changed        chan struct{} // closed at the next change; nil if nobody waits
	started, ended time.Time
	planned        bool             // its plan runs
	columns        []formats.Column // nil unless it has a result
	result         result
	err            error // why it failed, or why its result is gone
	clock          clock
	log            []string
	logRead        int
	calls          int // that the client is in
	lastUsed       time.Time
}

// submit starts an operation, and counts the caller as in a call to it.
func (s *Server) submit(from *caller, h *api.TSessionHandle, work job) (*operation, error) {
	session, err := s.findSession(from, h)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refuses(session); err != nil {
		s.totals.Rejected++
		return nil, err
	}
	s.submitted++
	o := &operation{
		handle: newHandle(from.user), job: work, session: session, submitted: time.Now(), calls: 1,
		id:     fmt.Sprintf("hq_%s_%d", s.started.UTC().Format("20060102150405"), s.submitted),
		ticket: ticket{user: session.owner}, result: result{memory: s.engine.Budget().Reserve()},
	}
	var ctx context.Context
	ctx, o.cancel = context.WithCancelCause(s.ctx)
	s.operations[o.key()], session.operations[o], s.running[o] = o, true, true
	session.running.Go(func() {
		err := s.execute(ctx, o)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		o.cancel(nil)
		s.turns.leave(&o.ticket)
		s.retire(o, err)
	})
	return o, nil
}

func (s *Server) refuses(session *session) error {
	switch {
	case s.sessions[session.key()] == nil:
		return errNoSession
	case s.draining:
		return errDraining
	case len(s.running) >= s.limits.statements:
		return fmt.Errorf("the server is busy with as many statements as %s allows (%d); try again later", conf.MaxStatements.Name(), s.limits.statements)
	case len(session.operations) >= maxOperations:
		return fmt.Errorf("the session has left %d statements or results open, which is the limit; close some", maxOperations)
	}
	return nil
}

// execute runs the job of an operation once its session is free.
func (s *Server) execute(ctx context.Context, o *operation) (err error) {
	defer fault.Recover(&err)
	session := o.session
	select {
	case session.busy <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	restore, err := session.ql.Overlay(o.overlay)
	release := sync.OnceFunc(func() {
		restore()
		s.mu.Lock()
		session.database = session.ql.Database()
		s.mu.Unlock()
		<-session.busy
	})
	defer release()
	if err != nil {
		return err
	}
	settings := session.ql.Settings()
	zone, err := types.LoadZone(conf.TimeZone.Get(settings))
	if err != nil {
		return err
	}
	o.update(func() {
		o.started = time.Now()
		o.clock.start(shortest(o.timeout, conf.QueryTimeout.Get(settings), s.limits.query), o.cancel)
		if o.text != "" {
			o.note("INFO", "Executing command(queryId="+o.id+"): "+o.text)
		}
	})
	// Workers that are ahead of their turn at the gate wait for the client too, and so hold back little.
	ctx = ops.WithPace(ctx, func(ctx context.Context) error {
		if err := o.awaitRoom(ctx); err != nil {
			return err
		}
		return s.turns.await(ctx, &o.ticket)
	})
	return o.run(ctx, session.ql, s.output(ctx, o, types.NewZone(zone), release))
}

// output returns what takes the yield of an operation. A query releases its session as soon as it
// runs, since a client may keep one result open while it runs another statement.
func (s *Server) output(ctx context.Context, o *operation, zone *types.Zone, release func()) ql.Output {
	var rows *encoder
	return ql.Output{
		Monitor: &o.monitor,
		Warn:    func(message string) { o.update(func() { o.note("WARN", message) }) },
		Status:  func(line string) { o.update(func() { o.note("INFO", line) }) },
		Columns: func(columns []formats.Column) error {
			rows = newEncoder(columns, zone)
			o.update(func() { o.columns = columns })
			return nil
		},
		Started: func() {
			if rows != nil {
				release()
			}
			o.update(func() { o.planned = true })
		},
		Batch: func(b *vector.Batch) error {
			if err := o.awaitRoom(ctx); err != nil || b.N == 0 {
				return err
			}
			encoded := rows.encode(b)
			o.update(func() {
				if o.err == nil {
					o.result.add(encoded)
				}
			})
			return nil
		},
	}
}

// awaitRoom holds a statement back while its client is behind.
func (o *operation) awaitRoom(ctx context.Context) error {
	if !o.behind.Load() {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.await(ctx, 0, func() bool { return !o.result.full() })
	return context.Cause(ctx)
}

// update makes a change under the lock, and wakes those who wait for one.
func (o *operation) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	o.announce()
}

func (o *operation) announce() {
	o.behind.Store(o.result.full())
	o.clock.run(o.ended.IsZero() && !o.result.full())
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// await waits until ready, or the end of ctx, or for a limit unless that is zero. The caller holds the lock.
func (o *operation) await(ctx context.Context, limit time.Duration, ready func() bool) {
	if limit > 0 && !ready() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	for !ready() && ctx.Err() == nil {
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		o.mu.Lock()
	}
}

// note adds a line to the log, in the form that Beeline shows. The caller holds the lock.
func (o *operation) note(level, text string) {
	if len(o.log) < maxLogLines {
		o.log = append(o.log, fmt.Sprintf("%-5s : %s", level, text))
	}
}

// end records how the job ended. The caller holds the lock.
func (o *operation) end(err error) {
	o.ended = time.Now()
	o.lastUsed = o.ended
	if err != nil {
		o.fail(err)
		o.note("ERROR", failureStatus(err).GetErrorMessage())
	} else if o.text != "" {
		o.note("INFO", fmt.Sprintf("Completed executing command(queryId=%s); Time taken: %.3f seconds", o.id, o.ended.Sub(o.started).Seconds()))
	}
}

// fail frees the result, so that no part of one can pass for the whole. The caller holds the lock.
func (o *operation) fail(err error) {
	o.err = err
	o.result.discard()
}

// settled reports whether a client need wait no longer. As for a fetch task of Hive, a query is
// finished when it has rows to give, and may yet fail in a fetch. The caller holds the lock.
func (o *operation) settled() bool { return !o.ended.IsZero() || o.result.added > 0 }

// state returns the state that the client sees. The caller holds the lock.
func (o *operation) state() api.TOperationState {
	switch {
	case o.err != nil:
		return stateAfter(o.err)
	case o.settled():
		return api.TOperationState_FINISHED_STATE
	case o.started.IsZero():
		return api.TOperationState_PENDING_STATE
	}
	return api.TOperationState_RUNNING_STATE
}

// idleFor returns how long the operation has waited for its client, or zero if it does not.
func (o *operation) idleFor() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.calls > 0 || !o.settled() {
		return 0
	}
	return time.Since(o.lastUsed)
}

// delivered reports whether the client has had all that the operation will give.
func (o *operation) delivered() bool {
	if o.idleFor() < lastCallPatience {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.result.unread() == 0
}

var errNoOperation = errors.New("Invalid OperationHandle: the statement was closed, or its result went unread for too long") //nolint:staticcheck // clients look for Hive's words

// enter finds an operation, and counts the caller as in a call to it until leave.
func (s *Server) enter(from *caller, h *api.TOperationHandle) (*operation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.operations[string(h.OperationId.GUID)]
	if o == nil || !o.admits(from, h.OperationId) {
		return nil, errNoOperation
	}
	o.session.lastUsed = time.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls++
	return o, nil
}

func (o *operation) leave() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls--
	o.lastUsed = time.Now()
}

// forget closes an operation. The caller holds the server's lock.
func (s *Server) forget(o *operation) {
	delete(s.operations, o.key())
	delete(o.session.operations, o)
	o.cancel(errCancelled)
	o.update(func() { o.fail(errCancelled) })
}

// A clock ends an operation that has run for too long. It stands still while the client is behind.
type clock struct {
	timer *time.Timer // nil if there is no limit
	left  time.Duration
	since time.Time // zero while it stands still
}

func (c *clock) start(limit time.Duration, cancel context.CancelCauseFunc) {
	if limit > 0 {
		c.left, c.since = limit, time.Now()
		c.timer = time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w after %g seconds", errTimedOut, limit.Seconds())) })
	}
}

func (c *clock) run(on bool) {
	switch {
	case c.timer == nil || on != c.since.IsZero():
	case on:
		c.since = time.Now()
		c.timer.Reset(c.left)
	default:
		c.timer.Stop()
		c.left, c.since = c.left-time.Since(c.since), time.Time{}
	}
}
