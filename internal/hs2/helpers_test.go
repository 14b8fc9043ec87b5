package hs2

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/conf"
	"hq/ql"
)

// endless runs until it is cancelled, and gives no row before then.
const endless = `select count(*) from (select posexplode(split(space(99999), ' ')) as (a, x)) l,
	(select posexplode(split(space(99999), ' ')) as (b, y)) m, (select posexplode(split(space(99999), ' ')) as (c, z)) r`

// numbers is a query of the integers below n, which is a multiple of 1,000, in no set order.
func numbers(n int) string {
	return fmt.Sprintf(`select a * 1000 + b as n from (select posexplode(split(space(%d), ' ')) as (a, x)) l
		lateral view posexplode(split(space(999), ' ')) r as b, y`, n/1000-1)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startServer starts a server of both transports, without passwords unless the pairs of settings say otherwise.
func startServer(t testing.TB, pairs ...string) *Server {
	t.Helper()
	dir := t.TempDir()
	settings := map[string]string{
		"hive.server2.authentication": "NONE", "hq.server.writers": "*", "hive.server2.transport.mode": "all",
		"hive.server2.thrift.port": "0", "hive.server2.thrift.http.port": "0", "hive.server2.webui.port": "0",
		"hive.metastore.warehouse.dir": filepath.Join(dir, "warehouse"), "hive.log.dir": filepath.Join(dir, "log"),
		"hq.server.password.file": filepath.Join(dir, "password"), "hq.scratch.dir": t.TempDir(), conf.SiteDir.Name(): t.TempDir(),
	}
	for i := 0; i < len(pairs); i += 2 {
		settings[pairs[i]] = pairs[i+1]
	}
	engine := must(ql.Open(settings))
	s := must(Start(engine))
	t.Cleanup(func() {
		if s.ctx.Err() == nil {
			now, cancel := context.WithCancel(context.Background())
			cancel()
			if err := s.Shutdown(now); err != nil {
				t.Error(err)
			}
		}
		if budget := engine.Budget(); !budget.Reserve().TryResize(budget.Limit() &^ (1<<16 - 1)) {
			t.Error("some of the memory budget was never given back")
		}
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// A peer is a session of the generated client, which shares no encoding code with the server.
type peer struct {
	*api.TCLIServiceClient
	t       testing.TB
	conn    net.Conn // nil over HTTP
	session *api.TSessionHandle
}

func dial(t testing.TB, s *Server) *peer {
	conn := must(net.Dial("tcp", s.Addr()))
	t.Cleanup(func() { conn.Close() })
	return newPeer(t, thrift.NewStreamTransportRW(conn), conn)
}

func dialHTTP(t *testing.T, s *Server, user string) *peer {
	transport := must(thrift.NewTHttpClient("http://" + user + ":x@" + s.HTTPAddr() + "/cliservice"))
	t.Cleanup(func() { transport.Close() })
	return newPeer(t, transport, nil)
}

func newPeer(t testing.TB, transport thrift.TTransport, conn net.Conn) *peer {
	protocol := thrift.NewTBinaryProtocolConf(transport, nil)
	return &peer{TCLIServiceClient: api.NewTCLIServiceClientProtocol(transport, protocol, protocol), t: t, conn: conn}
}

func failure(status *api.TStatus) error {
	if status.StatusCode == api.TStatusCode_SUCCESS_STATUS {
		return nil
	}
	return errors.New(status.GetSqlState() + " " + status.GetErrorMessage())
}

func (p *peer) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) tryOpen(configuration map[string]string) error {
	resp := must(p.OpenSession(context.Background(), &api.TOpenSessionReq{ClientProtocol: newestProtocol, Configuration: maps.Clone(configuration)}))
	p.session = resp.SessionHandle
	return failure(resp.Status)
}

func (p *peer) open() *peer {
	p.t.Helper()
	p.check(p.tryOpen(nil))
	return p
}

func (p *peer) submit(req api.TExecuteStatementReq) (*api.TOperationHandle, error) {
	req.SessionHandle = p.session
	resp := must(p.ExecuteStatement(context.Background(), &req))
	return resp.OperationHandle, failure(resp.Status)
}

func (p *peer) start(statement string) *api.TOperationHandle {
	p.t.Helper()
	h, err := p.submit(api.TExecuteStatementReq{Statement: statement, RunAsync: true})
	p.check(err)
	return h
}

// outcome polls until the operation neither waits nor runs.
func (p *peer) outcome(h *api.TOperationHandle) api.TOperationState {
	p.t.Helper()
	for {
		resp := must(p.GetOperationStatus(context.Background(), &api.TGetOperationStatusReq{OperationHandle: h}))
		p.check(failure(resp.Status))
		if state := resp.GetOperationState(); state != api.TOperationState_RUNNING_STATE && state != api.TOperationState_PENDING_STATE {
			return state
		}
	}
}

func (p *peer) fetch(req api.TFetchResultsReq) ([]string, error) {
	resp := must(p.FetchResults(context.Background(), &req))
	if err := failure(resp.Status); err != nil {
		return nil, err
	}
	var rows []string
	for c, column := range resp.Results.Columns {
		for i, cell := range cells(column) {
			if c == 0 {
				rows = append(rows, cell)
			} else {
				rows[i] += "|" + cell
			}
		}
	}
	return rows, nil
}

func cells(c *api.TColumn) []string {
	switch {
	case c.BoolVal != nil:
		return spell(c.BoolVal.Values, c.BoolVal.Nulls)
	case c.ByteVal != nil:
		return spell(c.ByteVal.Values, c.ByteVal.Nulls)
	case c.I16Val != nil:
		return spell(c.I16Val.Values, c.I16Val.Nulls)
	case c.I32Val != nil:
		return spell(c.I32Val.Values, c.I32Val.Nulls)
	case c.I64Val != nil:
		return spell(c.I64Val.Values, c.I64Val.Nulls)
	case c.DoubleVal != nil:
		return spell(c.DoubleVal.Values, c.DoubleVal.Nulls)
	case c.BinaryVal != nil:
		return spell(c.BinaryVal.Values, c.BinaryVal.Nulls)
	}
	return spell(c.StringVal.Values, c.StringVal.Nulls)
}

func spell[T any](values []T, nulls []byte) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		if texts[i] = fmt.Sprint(value); i/8 < len(nulls) && nulls[i/8]>>(i%8)&1 == 1 {
			texts[i] = "NULL"
		}
	}
	return texts
}

// rest fetches until a batch is empty.
func (p *peer) rest(h *api.TOperationHandle, atATime int64) (all []string) {
	p.t.Helper()
	for {
		rows, err := p.fetch(api.TFetchResultsReq{OperationHandle: h, MaxRows: atATime})
		if p.check(err); len(rows) == 0 {
			return all
		}
		if int64(len(rows)) > atATime {
			p.t.Fatalf("asked for %d rows, and got %d", atATime, len(rows))
		}
		all = append(all, rows...)
	}
}

func (p *peer) close(h *api.TOperationHandle) {
	p.t.Helper()
	p.check(failure(must(p.CloseOperation(context.Background(), &api.TCloseOperationReq{OperationHandle: h})).Status))
}

// want runs a statement, and compares its rows.
func (p *peer) want(statement string, want ...string) {
	p.t.Helper()
	h := p.start(statement)
	if got := p.rest(h, 100); strings.Join(got, "\n") != strings.Join(want, "\n") {
		p.t.Errorf("%s: got %q, want %q", statement, got, want)
	}
	p.close(h)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// eventually waits until something is so. If it never is, the test times out.
func eventually(isSo func() bool) {
	for !isSo() {
		time.Sleep(2 * time.Millisecond)
	}
}

// counts returns how many sessions, open operations and running ones a server has.
func (s *Server) counts() [3]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return [3]int{len(s.sessions), len(s.operations), len(s.running)}
}

func (s *Server) operationOf(h *api.TOperationHandle) *operation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.operations[string(h.OperationId.GUID)]
}

// waitsForClient reports whether an operation's buffer is full.
func (o *operation) waitsForClient() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.result.full()
}
