package hs2

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/formats"
	"hq/ql"
	"hq/ql/parse"
	"hq/vector"
	"hq/vector/types"
)

const (
	// longPoll is how long a call waits for news. JDBC asks again at once, and never sleeps.
	longPoll = 5 * time.Second
	// progressPoll is the same for a client that shows progress.
	progressPoll = 200 * time.Millisecond
	// fetchLinger is how long a fetch that has some rows waits for the rest.
	fetchLinger = time.Second
	// maxShownBytes is how much of a statement, error or plan is kept for show.
	maxShownBytes = 32 << 10
	// fetchLog is the fetchType that asks for the log.
	fetchLog = 1
)

func (s *Server) executeStatement(ctx context.Context, from *caller, req *api.TExecuteStatementReq) (reply, error) {
	work := job{
		kind:    api.TOperationType_EXECUTE_STATEMENT,
		timeout: time.Duration(min(req.QueryTimeout, math.MaxInt32)) * time.Second,
		run: func(ctx context.Context, session *ql.Session, out ql.Output) error {
			_, err := session.Execute(ctx, req.Statement, out)
			return err
		},
	}
	// A SET must outlast its statement, and its value may be a secret.
	if !parse.IsCommand(req.Statement) {
		work.text, work.overlay = shown(req.Statement), req.ConfOverlay
	}
	return s.start(ctx, from, req.SessionHandle, work, req.RunAsync)
}

// shown returns a copy of the start of a text, in UTF-8.
func shown(text string) string {
	if len(text) > maxShownBytes {
		text = text[:maxShownBytes] + "..."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// start submits a job, and waits until it has settled. If the client will poll, it waits only for what
// Hive knows after compiling: whether there is an error, or else a result.
func (s *Server) start(ctx context.Context, from *caller, h *api.TSessionHandle, work job, polled bool) (reply, error) {
	o, err := s.submit(from, h, work)
	if err != nil {
		return nil, err
	}
	defer o.leave()
	o.mu.Lock()
	if polled {
		o.await(ctx, longPoll, func() bool { return o.planned || o.settled() })
	} else {
		o.await(ctx, 0, o.settled)
	}
	// A client that polls learns of a failure while running from the status, as it does from Hive.
	if !polled || !o.planned {
		err = o.err
	}
	hasResult := o.columns != nil || !o.planned && !o.settled() && isSelect(o.text)
	o.mu.Unlock()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		s.close(o)
		return nil, err
	}
	// The replies to the metadata calls have the same fields.
	return &api.TExecuteStatementResp{
		Status:          success(),
		OperationHandle: &api.TOperationHandle{OperationId: o.identifier(), OperationType: o.kind, HasResultSet: hasResult},
	}, nil
}

// isSelect is for a statement that is slow to compile. PyHive believes the handle, and not the later status.
func isSelect(text string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimLeft(parse.StripComments(text), "( \t\r\n")), "select")
}

func (s *Server) close(o *operation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(o)
}

// withOperation calls f for the operation of a handle, under that operation's lock.
func (s *Server) withOperation(from *caller, h *api.TOperationHandle, f func(o *operation) (reply, error)) (reply, error) {
	o, err := s.enter(from, h)
	if err != nil {
		return nil, err
	}
	defer o.leave()
	o.mu.Lock()
	defer o.mu.Unlock()
	return f(o)
}

func (s *Server) getOperationStatus(ctx context.Context, from *caller, req *api.TGetOperationStatusReq) (reply, error) {
	return s.withOperation(from, req.OperationHandle, func(o *operation) (reply, error) {
		resp := &api.TGetOperationStatusResp{Status: success(), NumModifiedRows: new(int64(-1))}
		if req.GetGetProgressUpdate() {
			o.await(ctx, progressPoll, o.settled)
			resp.ProgressUpdateResponse = o.progress()
		} else {
			o.await(ctx, longPoll, o.settled)
		}
		resp.OperationState, resp.OperationStarted = new(o.state()), new(o.submitted.UnixMilli())
		if o.planned || o.settled() {
			resp.HasResultSet = new(o.columns != nil)
		}
		if !o.ended.IsZero() {
			resp.OperationCompleted = new(o.ended.UnixMilli())
		}
		if o.err != nil {
			failure := failureStatus(o.err)
			resp.SqlState, resp.ErrorCode, resp.ErrorMessage = failure.SqlState, failure.ErrorCode, failure.ErrorMessage
		}
		return resp, nil
	})
}

// progress fills the nine columns of Beeline's table, which were made for the vertices of Tez. A
// statement that is too quick to have an estimate shows none. The caller holds the lock.
func (o *operation) progress() *api.TProgressUpdateResp {
	update := &api.TProgressUpdateResp{Status: api.TJobExecutionStatus_NOT_AVAILABLE, StartTime: o.submitted.UnixMilli()}
	p := o.monitor.Progress()
	if p.Fraction == 0 {
		return update
	}
	update.Status = api.TJobExecutionStatus_IN_PROGRESS
	if !o.ended.IsZero() && o.err == nil {
		update.Status, p.Fraction, p.Left = api.TJobExecutionStatus_COMPLETE, 1, 0
	}
	state := strings.TrimSuffix(o.state().String(), "_STATE")
	update.HeaderNames = []string{"STATUS", "MB READ", "RECORDS", "", "TIME LEFT", "", "", "", ""}
	update.Rows = [][]string{{
		fmt.Sprintf("%16s", state), strconv.FormatInt(p.Bytes>>20, 10), strconv.FormatInt(p.Records, 10), "",
		p.Left.Round(time.Second).String(), "", "", "", "",
	}}
	update.ProgressedPercentage, update.FooterSummary = p.Fraction, "INPUT"
	return update
}

func (s *Server) getQueryID(_ context.Context, from *caller, req *api.TGetQueryIdReq) (reply, error) {
	return s.withOperation(from, req.OperationHandle, func(o *operation) (reply, error) {
		return &api.TGetQueryIdResp{QueryId: o.id}, nil
	})
}

func (s *Server) getResultSetMetadata(ctx context.Context, from *caller, req *api.TGetResultSetMetadataReq) (reply, error) {
	return s.withOperation(from, req.OperationHandle, func(o *operation) (reply, error) {
		o.await(ctx, 0, func() bool { return o.columns != nil || o.planned || o.settled() })
		return &api.TGetResultSetMetadataResp{Status: success(), Schema: schemaOf(o.columns)}, cmp.Or(o.err, ctx.Err())
	})
}

func (s *Server) fetchResults(ctx context.Context, from *caller, req *api.TFetchResultsReq) (reply, error) {
	first := req.Orientation == api.TFetchOrientation_FETCH_FIRST
	if !first && req.Orientation != api.TFetchOrientation_FETCH_NEXT {
		return nil, fmt.Errorf("%s is not supported by hq, only FETCH_NEXT and FETCH_FIRST", req.Orientation)
	}
	rows := req.MaxRows
	if rows <= 0 {
		rows = defaultFetchRows
	}
	return s.withOperation(from, req.OperationHandle, func(o *operation) (reply, error) {
		if req.FetchType == fetchLog {
			return o.fetchLog(first, rows), nil
		}
		return o.fetchRows(ctx, first, rows)
	})
}

// fetchRows is empty only at the end, since that is how clients know it. The caller holds the lock.
func (o *operation) fetchRows(ctx context.Context, first bool, rows int64) (reply, error) {
	r := &o.result
	if first && o.err == nil {
		if err := r.rewind(); err != nil {
			return nil, err
		}
	}
	o.await(ctx, fetchLinger, func() bool { return !o.ended.IsZero() || r.unread() >= rows || r.full() })
	o.await(ctx, 0, func() bool { return !o.ended.IsZero() || r.unread() > 0 })
	if err := cmp.Or(o.err, ctx.Err()); err != nil {
		return nil, err
	}
	set := &rowSet{columns: o.columns}
	r.take(set, rows)
	set.more = r.unread() > 0 || o.ended.IsZero()
	o.announce()
	return set, nil
}

// fetchLog returns the next lines of the log, as one column. The caller holds the lock.
func (o *operation) fetchLog(first bool, rows int64) reply {
	if first {
		o.logRead = 0
	}
	lines := vector.New(types.String)
	for ; o.logRead < len(o.log) && int64(lines.N) < rows; o.logRead++ {
		lines.AppendBytes([]byte(o.log[o.logRead]))
	}
	set := &rowSet{columns: []formats.Column{{Type: types.String}}, rows: lines.N}
	if lines.N > 0 {
		encoded := newEncoder(set.columns, nil).encode(&vector.Batch{Cols: []*vector.Vector{lines}, N: lines.N})
		set.stretches = []stretch{{encoded, 0, lines.N}}
	}
	return set
}

// cancelOperation leaves the outcome to the statement: a write that has committed stays finished.
func (s *Server) cancelOperation(_ context.Context, from *caller, req *api.TCancelOperationReq) (reply, error) {
	return s.withOperation(from, req.OperationHandle, func(o *operation) (reply, error) {
		o.cancel(errCancelled)
		return statusOnly(success()), nil
	})
}

func (s *Server) closeOperation(_ context.Context, from *caller, req *api.TCloseOperationReq) (reply, error) {
	o, err := s.enter(from, req.OperationHandle)
	if err != nil {
		return nil, err
	}
	defer o.leave()
	s.close(o)
	return statusOnly(success()), nil
}
