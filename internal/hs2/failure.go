package hs2

import (
	"context"
	"errors"
	"strings"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/fault"
	"hq/ql"
)

// The causes for which the server ends an operation.
var (
	errCancelled = errors.New("Query was cancelled") //nolint:staticcheck // Hive's words
	errTimedOut  = errors.New("Query timed out")     //nolint:staticcheck // likewise
)

func success() *api.TStatus { return &api.TStatus{StatusCode: api.TStatusCode_SUCCESS_STATUS} }

// statusOnly is the reply to a call that has nothing more to say. Every reply has the status as its first field.
func statusOnly(status *api.TStatus) reply { return &api.TCloseSessionResp{Status: status} }

// failureReply returns the reply of a method that failed, with the other fields that it requires.
func failureReply(method string, err error) reply {
	status := failureStatus(err)
	switch method {
	case "OpenSession":
		return &api.TOpenSessionResp{Status: status, ServerProtocolVersion: newestProtocol}
	case "GetInfo":
		return &api.TGetInfoResp{Status: status, InfoValue: &api.TGetInfoValue{StringValue: new("")}}
	case "GetQueryId":
		return &api.TGetQueryIdResp{}
	}
	return statusOnly(status)
}

// stateAfter returns the state of an operation that ended with an error.
func stateAfter(err error) api.TOperationState {
	switch {
	case errors.Is(err, errTimedOut):
		return api.TOperationState_TIMEDOUT_STATE
	case errors.Is(err, errCancelled), errors.Is(err, context.Canceled):
		return api.TOperationState_CANCELED_STATE
	}
	return api.TOperationState_ERROR_STATE
}

// failureStatus words an error as Hive does, with the SQLSTATE and the code of its ErrorMsg.
func failureStatus(err error) *api.TStatus {
	message, state, code := err.Error(), "08S01", int32(1)
	_, ofStatement := errors.AsType[*ql.Error](err)
	switch kind := fault.KindOf(err); {
	case stateAfter(err) == api.TOperationState_CANCELED_STATE:
		message, state = errCancelled.Error(), "HY008"
	case errors.Is(err, errTimedOut):
		state = "HYT00"
	case !ofStatement:
		state = "HY000"
	case kind == fault.Parse, kind == fault.Semantic:
		state, code = compileFailure(message)
		message = "Error while compiling statement: FAILED: " + message
	default:
		message = "Error while processing statement: FAILED: " + message
	}
	message = strings.ToValidUTF8(message, "\uFFFD")
	return &api.TStatus{StatusCode: api.TStatusCode_ERROR_STATUS, SqlState: &state, ErrorCode: &code, ErrorMessage: &message}
}

// compileFailure knows an error by its words, as ErrorMsg.getErrorMsg does.
func compileFailure(message string) (state string, code int32) {
	switch {
	case strings.Contains(message, "Table not found"):
		return "42S02", 10001
	case strings.Contains(message, "Invalid table alias or column reference"):
		return "42000", 10004
	}
	return "42000", 40000
}
