package client

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/beltran/gohive/v2/hiveserver"

	"hq/ql"
	"hq/vector"
)

// Execute runs one statement. Of out it uses Columns, Batch and Warn. Values that travel as text, but
// for decimals, are given as strings. A cancellation stops the statement and keeps the session.
func (c *Client) Execute(ctx context.Context, statement string, out ql.Output) (summary ql.Summary, err error) {
	if err := ctx.Err(); err != nil {
		return summary, err
	}
	var running atomic.Pointer[hiveserver.TOperationHandle]
	returned, markReturned := context.WithCancel(context.Background())
	defer markReturned()
	defer context.AfterFunc(ctx, func() { c.interrupt(returned, running.Load()) })()
	defer c.progress.Store(nil)

	started, err := call(c, c.rpc.ExecuteStatement, &hiveserver.TExecuteStatementReq{SessionHandle: c.session, Statement: statement, RunAsync: true})
	if err != nil {
		return summary, cmp.Or(ctx.Err(), err)
	}
	operation := started.OperationHandle
	if operation == nil {
		return summary, errMalformed
	}
	running.Store(operation)
	hasResult, err := c.await(ctx, operation)
	if err == nil && hasResult {
		summary.Rows, err = c.fetch(ctx, operation, out)
	}
	if out.Warn != nil && ctx.Err() == nil {
		c.passWarnings(operation, out.Warn)
	}
	// This also stops a statement that still runs. One that is done has had its effect, whatever comes of this.
	_, _ = call(c, c.rpc.CloseOperation, &hiveserver.TCloseOperationReq{OperationHandle: operation})
	if err != nil {
		return ql.Summary{}, cmp.Or(ctx.Err(), err)
	}
	return summary, nil
}

// interrupt cancels an operation over another link, since the session's own is waiting for a reply.
// If that brings Execute no nearer to returning, it gives the session up.
func (c *Client) interrupt(returned context.Context, operation *hiveserver.TOperationHandle) {
	ctx, cancel := context.WithTimeout(returned, cancelTimeout)
	defer cancel()
	if operation != nil {
		if second, err := c.dial(ctx); err == nil {
			context.AfterFunc(ctx, second.sever)
			_, _ = second.rpc.CancelOperation(context.Background(), &hiveserver.TCancelOperationReq{OperationHandle: operation})
		}
	}
	if <-ctx.Done(); returned.Err() == nil {
		c.sever()
	}
}

// await returns when an operation has finished.
func (c *Client) await(ctx context.Context, operation *hiveserver.TOperationHandle) (hasResult bool, err error) {
	request := &hiveserver.TGetOperationStatusReq{OperationHandle: operation, GetProgressUpdate: new(true)}
	for start := time.Now(); ctx.Err() == nil; {
		asked := time.Now()
		status, err := call(c, c.rpc.GetOperationStatus, request)
		if err != nil {
			return false, err
		}
		switch state := status.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			return operation.HasResultSet || status.GetHasResultSet(), nil
		case hiveserver.TOperationState_INITIALIZED_STATE, hiveserver.TOperationState_PENDING_STATE, hiveserver.TOperationState_RUNNING_STATE:
		default:
			message := cmp.Or(status.GetErrorMessage(), "the server ended the statement in "+state.String())
			return false, &Error{Message: message, State: status.GetSqlState(), Code: status.GetErrorCode()}
		}
		if update := status.ProgressUpdateResponse; update != nil && update.ProgressedPercentage > 0 {
			done := min(update.ProgressedPercentage, 0.99)
			c.progress.Store(&ql.Progress{Fraction: done, Left: time.Duration(float64(time.Since(start)) * (1 - done) / done)})
		}
		time.Sleep(20*time.Millisecond - time.Since(asked)) // for a server that answers at once
	}
	return false, ctx.Err()
}

func (c *Client) fetch(ctx context.Context, operation *hiveserver.TOperationHandle, out ql.Output) (rows int64, err error) {
	metadata, err := call(c, c.rpc.GetResultSetMetadata, &hiveserver.TGetResultSetMetadataReq{OperationHandle: operation})
	if err != nil {
		return 0, err
	}
	columns, columnTypes := columnsOf(metadata.Schema)
	if len(columns) == 0 {
		return 0, nil
	}
	if out.Columns != nil {
		if err := out.Columns(columns); err != nil {
			return 0, err
		}
	}
	batch := vector.NewBatch(columnTypes)
	for ctx.Err() == nil {
		reply, err := call(c, c.rpc.FetchResults, &hiveserver.TFetchResultsReq{OperationHandle: operation, MaxRows: c.url.fetchSize})
		if err == nil {
			err = decode(reply.Results, batch)
		}
		if err != nil || batch.N == 0 { // Hive's hasMoreRows is always false
			return rows, err
		}
		if rows += int64(batch.N); out.Batch != nil {
			if err := out.Batch(batch); err != nil {
				return rows, err
			}
		}
	}
	return rows, ctx.Err()
}

// passWarnings looks for warnings in an operation's log, which a server need not keep.
func (c *Client) passWarnings(operation *hiveserver.TOperationHandle, warn func(string)) {
	const logRows = 1
	reply, err := call(c, c.rpc.FetchResults, &hiveserver.TFetchResultsReq{OperationHandle: operation, MaxRows: 1000, FetchType: logRows})
	if err != nil || reply.Results == nil || len(reply.Results.Columns) == 0 || reply.Results.Columns[0].StringVal == nil {
		return
	}
	for _, line := range reply.Results.Columns[0].StringVal.Values {
		if level, message, _ := strings.Cut(line, ":"); strings.HasPrefix(level, "WARN") {
			warn(strings.TrimSpace(message))
		}
	}
}
