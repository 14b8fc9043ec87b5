package hs2

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/conf"
	"hq/internal/hs2/auth"
	"hq/ql"
	"hq/ql/parse"
)

const (
	// oldestProtocol is the first that sends columns, not rows. It came with Hive 0.13.
	oldestProtocol = api.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6
	newestProtocol = api.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10
	// defaultFetchRows is what the server advises JDBC to fetch at a time.
	defaultFetchRows = 10_000
	// hiveVersion is the release whose answers hq gives. Tools choose their dialect by it.
	hiveVersion = "4.1.0"
	// extraKeywords are those of HiveQL that ODBC lacks, which tools colour and complete.
	extraKeywords = "ANALYZE,ARRAY,BIGINT,BINARY,BOOLEAN,BUCKETS,CLUSTER,CLUSTERED,COMMENT,CUBE,DATABASE,DATABASES,DELIMITED," +
		"DISTRIBUTE,EXPLAIN,EXTENDED,FOLLOWING,FORMATTED,FUNCTION,GROUPING,IF,LATERAL,LIMIT,LOAD,LOCATION,MACRO,MAP,MSCK,OVER," +
		"OVERWRITE,PARTITION,PARTITIONED,PARTITIONS,PRECEDING,QUALIFY,RANGE,REGEXP,RENAME,RLIKE,ROLLUP,SEMI,SERDE,SHOW,SORT,STORED," +
		"STRING,STRUCT,TABLES,TABLESAMPLE,TBLPROPERTIES,TINYINT,TRUNCATE,UNBOUNDED,UNIONTYPE,USE,WINDOW"
)

var errDraining = errors.New("the server is shutting down, and takes no new sessions or statements")

// A handle names a session or an operation. It is of use only to the user who got it.
type handle struct {
	guid, secret [16]byte
	user         string
}

func newHandle(user string) handle {
	h := handle{user: user}
	rand.Read(h.guid[:])
	rand.Read(h.secret[:])
	return h
}

func (h *handle) key() string { return string(h.guid[:]) }

func (h *handle) identifier() *api.THandleIdentifier {
	return &api.THandleIdentifier{GUID: h.guid[:], Secret: h.secret[:]}
}

func (h *handle) admits(from *caller, id *api.THandleIdentifier) bool {
	return subtle.ConstantTimeCompare(h.secret[:], id.Secret) == 1 && h.user == from.user
}

// A session is a ql.Session and its operations.
type session struct {
	handle
	id      string // for show
	owner   string
	opener  *caller
	opened  time.Time
	ql      *ql.Session
	busy    chan struct{}  // full while an operation uses ql
	running sync.WaitGroup // operations

	// The server's lock guards these.
	operations map[*operation]bool
	database   string
	lastUsed   time.Time
}

func newSession(h handle, owner string, opener *caller, inner *ql.Session) *session {
	return &session{
		handle: h, owner: owner, opener: opener, opened: time.Now(), lastUsed: time.Now(),
		ql: inner, database: inner.Database(), busy: make(chan struct{}, 1), operations: map[*operation]bool{},
	}
}

func (s *Server) openSession(ctx context.Context, from *caller, req *api.TOpenSessionReq) (reply, error) {
	if req.ClientProtocol < oldestProtocol {
		return nil, errors.New("clients older than Hive 0.13 (protocol V6) are not supported by hq")
	}
	inner, owner, err := s.guard.NewSession(ctx, from.user, auth.Request{User: req.GetUsername(), Settings: req.Configuration})
	if err != nil {
		return nil, err
	}
	if database := req.Configuration["use:database"]; database != "" && database != inner.Database() {
		_, err = inner.Execute(ctx, "USE "+parse.QuoteName(database), ql.Output{})
	}
	opened := newSession(newHandle(from.user), owner, from, inner)
	if err == nil {
		err = s.admit(opened)
	}
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return &api.TOpenSessionResp{
		Status:                success(),
		ServerProtocolVersion: min(req.ClientProtocol, newestProtocol),
		SessionHandle:         &api.TSessionHandle{SessionId: opened.identifier()},
		Configuration:         map[string]string{"hive.server2.thrift.resultset.default.fetch.size": strconv.Itoa(defaultFetchRows)},
	}, nil
}

func (s *Server) admit(opened *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining {
		return errDraining
	}
	if len(s.sessions) >= s.limits.connections {
		return fmt.Errorf("the server has as many sessions as %s allows (%d)", conf.MaxConnections.Name(), s.limits.connections)
	}
	s.totals.Sessions++
	opened.id = strconv.FormatInt(s.totals.Sessions, 10)
	s.sessions[opened.key()] = opened
	s.closing.Add(1)
	return nil
}

var errNoSession = errors.New("Invalid SessionHandle: the session was closed, or was idle for too long") //nolint:staticcheck // clients look for Hive's words

func (s *Server) findSession(from *caller, h *api.TSessionHandle) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.sessions[string(h.SessionId.GUID)]
	if found == nil || !found.admits(from, h.SessionId) {
		return nil, errNoSession
	}
	found.lastUsed = time.Now()
	return found, nil
}

func (s *Server) closeSession(_ context.Context, from *caller, req *api.TCloseSessionReq) (reply, error) {
	found, err := s.findSession(from, req.SessionHandle)
	if err != nil {
		return nil, err
	}
	return statusOnly(success()), s.endSession(found)
}

// endSession cancels the operations of a session, waits for them, and drops its temporary tables.
func (s *Server) endSession(ended *session) error {
	s.mu.Lock()
	open := s.sessions[ended.key()] != nil
	delete(s.sessions, ended.key())
	for o := range ended.operations {
		s.forget(o)
	}
	s.mu.Unlock()
	if !open {
		return nil
	}
	defer s.closing.Done()
	ended.running.Wait()
	return ended.ql.Close()
}

func (s *Server) setClientInfo(_ context.Context, from *caller, req *api.TSetClientInfoReq) (reply, error) {
	_, err := s.findSession(from, req.SessionHandle)
	return statusOnly(success()), err
}

func (s *Server) getInfo(_ context.Context, from *caller, req *api.TGetInfoReq) (reply, error) {
	found, err := s.findSession(from, req.SessionHandle)
	if err != nil {
		return nil, err
	}
	value := &api.TGetInfoValue{}
	switch req.InfoType {
	case api.TGetInfoType_CLI_SERVER_NAME:
		value.StringValue = new("Hive")
	case api.TGetInfoType_CLI_DBMS_NAME:
		value.StringValue = new("Apache Hive")
	case api.TGetInfoType_CLI_DBMS_VER:
		value.StringValue = new(hiveVersion)
	case api.TGetInfoType_CLI_USER_NAME:
		value.StringValue = &found.owner
	case api.TGetInfoType_CLI_ODBC_KEYWORDS:
		value.StringValue = new(extraKeywords)
	case api.TGetInfoType_CLI_MAX_COLUMN_NAME_LEN, api.TGetInfoType_CLI_MAX_SCHEMA_NAME_LEN, api.TGetInfoType_CLI_MAX_TABLE_NAME_LEN:
		value.LenValue = new(int64(128))
	default:
		return nil, fmt.Errorf("GetInfo of type %d is not supported by hq", req.InfoType)
	}
	return &api.TGetInfoResp{Status: success(), InfoValue: value}, nil
}
