package hs2

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/hs2/auth"
	"hq/ql"
)

func TestSessionsKeepApart(t *testing.T) {
	s := startServer(t)
	one, other := dial(t, s).open(), dial(t, s)
	one.want("create database sales")
	one.want("create temporary table scrap as select 1 as n")
	one.want("set hivevar:x=one")
	wantError(t, other.tryOpen(map[string]string{"use:database": "sales`; drop database `sales"}), "SemanticException")
	other.check(other.tryOpen(map[string]string{"use:database": "sales", "set:hivevar:x": "other"}))
	one.want("select current_database(), '${x}', n from scrap", "default|one|1")
	other.want("select current_database(), '${x}'", "sales|other")
	other.want("show tables in default")
}

func TestHandlesServeOnlyTheirOwner(t *testing.T) {
	s := startServer(t)
	ann, bob := dialHTTP(t, s, "ann").open(), dialHTTP(t, s, "bob")
	h := ann.start("select 1")
	bob.session = ann.session
	_, err := bob.submit(api.TExecuteStatementReq{Statement: "select 1"})
	wantError(t, err, "Invalid SessionHandle")
	wantError(t, failure(must(bob.CloseSession(context.Background(), &api.TCloseSessionReq{SessionHandle: ann.session})).Status), "Invalid SessionHandle")
	_, err = bob.fetch(api.TFetchResultsReq{OperationHandle: h})
	wantError(t, err, "Invalid OperationHandle")
	wantError(t, failure(must(bob.CloseOperation(context.Background(), &api.TCloseOperationReq{OperationHandle: h})).Status), "Invalid OperationHandle")
	_, err = ann.fetch(api.TFetchResultsReq{OperationHandle: &api.TOperationHandle{OperationId: &api.THandleIdentifier{GUID: h.OperationId.GUID, Secret: []byte{}}}})
	wantError(t, err, "Invalid OperationHandle")
	if rows := dialHTTP(t, s, "ann").rest(h, 10); len(rows) != 1 {
		t.Errorf("on another connection, the owner gets %q", rows)
	}
}

func TestADroppedConnectionEndsItsStatement(t *testing.T) {
	s := startServer(t)
	for _, async := range []bool{false, true} {
		p := dial(t, s).open()
		must(p.conn.Write(message("ExecuteStatement", &api.TCLIServiceExecuteStatementArgs{
			Req: &api.TExecuteStatementReq{SessionHandle: p.session, Statement: endless, RunAsync: async},
		})))
		eventually(func() bool { return s.counts() == [3]int{1, 1, 1} })
		p.conn.Close()
		eventually(func() bool { return s.counts() == [3]int{} && s.connections.Load() == 0 })
	}
	p := dialHTTP(t, s, "ann").open()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		eventually(func() bool { return s.counts()[2] == 1 })
		cancel()
	}()
	_, err := p.ExecuteStatement(ctx, &api.TExecuteStatementReq{SessionHandle: p.session, Statement: endless})
	wantError(t, err, "canceled")
	eventually(func() bool { return s.counts() == [3]int{1, 0, 0} })
}

func TestWhatIsIdleIsFreed(t *testing.T) {
	s := startServer(t, "hive.server2.idle.operation.timeout", "40ms")
	p := dial(t, s).open()
	working := p.start(endless)
	abandoned := p.start(numbers(100_000_000))
	eventually(func() bool { return s.counts() == [3]int{1, 1, 1} })
	_, err := p.fetch(api.TFetchResultsReq{OperationHandle: abandoned})
	wantError(t, err, "went unread for too long")
	p.close(working)

	s = startServer(t, "hive.server2.idle.session.timeout", "40ms")
	p = dialHTTP(t, s, "ann").open()
	eventually(func() bool { return s.counts() == [3]int{} })
	_, err = p.submit(api.TExecuteStatementReq{Statement: "select 1"})
	wantError(t, err, "idle for too long")
}

func TestLimits(t *testing.T) {
	s := startServer(t, "hq.server.max.connections", "2", "hq.server.max.statements", "1", "hive.server2.thrift.max.message.size", "100KB")
	one, other := dial(t, s).open(), dial(t, s).open()
	if _, err := dial(t, s).conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a third connection gets %v", err)
	}
	if resp, err := http.Get("http://" + s.HTTPAddr()); err == nil {
		resp.Body.Close()
		t.Error("a third connection, over HTTP, is answered")
	}
	wantError(t, dial(t, startServer(t, "hq.server.max.connections", "1")).open().tryOpen(nil), "hq.server.max.connections")

	h := one.start(endless)
	_, err := other.submit(api.TExecuteStatementReq{Statement: "select 1"})
	wantError(t, err, "hq.server.max.statements")
	one.close(h)
	eventually(func() bool { return s.counts()[2] == 0 })
	for range maxOperations {
		other.start("set x=1")
	}
	_, err = other.submit(api.TExecuteStatementReq{Statement: "select 1"})
	wantError(t, err, "close some")

	one.want("select length('"+strings.Repeat("x", 90<<10)+"')", "92160")
	_, err = one.ExecuteStatement(context.Background(), &api.TExecuteStatementReq{SessionHandle: one.session, Statement: strings.Repeat(" ", 20<<20)})
	wantError(t, err, "hive.server2.thrift.max.message.size")
	half := strings.Repeat("x", 60<<10)
	for want, args := range map[string]thrift.TStruct{
		"(102400 bytes)":        &api.TCLIServiceOpenSessionArgs{Req: &api.TOpenSessionReq{Username: new(half + half)}},
		"max.message.size":      &api.TCLIServiceOpenSessionArgs{Req: &api.TOpenSessionReq{Username: &half, Password: &half}},
		"and the limit is 1000": &api.TCLIServiceGetTablesArgs{Req: &api.TGetTablesReq{SessionHandle: one.session, TableTypes: make([]string, maxElements+1)}},
	} {
		_, isOpen := args.(*api.TCLIServiceOpenSessionArgs)
		request, _ := s.readRequest(context.Background(), bufio.NewReader(bytes.NewReader(message(either(isOpen, "OpenSession", "GetTables"), args))))
		wantError(t, request.refusal, want)
	}
}

func TestWhatIsRefusedLeavesTheConnectionOpen(t *testing.T) {
	p := dial(t, startServer(t)).open()
	ctx := context.Background()
	_, err := p.Client_().Call(ctx, "GetLog", &api.TCLIServiceCloseSessionArgs{Req: &api.TCloseSessionReq{SessionHandle: p.session}}, &api.TCLIServiceCloseSessionResult{})
	wantError(t, err, "Invalid method name: 'GetLog'")
	wantError(t, failure(must(p.GetDelegationToken(ctx, &api.TGetDelegationTokenReq{SessionHandle: p.session})).Status), "delegation tokens")
	wantError(t, failure(must(p.GetInfo(ctx, &api.TGetInfoReq{SessionHandle: p.session, InfoType: api.TGetInfoType_CLI_INTEGRITY})).Status), "not supported")
	wantError(t, failure(must(p.OpenSession(ctx, &api.TOpenSessionReq{ClientProtocol: oldestProtocol - 1})).Status), "older than Hive 0.13")
	p.want("select 1", "1")
}

func TestShutdownDrains(t *testing.T) {
	s := startServer(t)
	p := dial(t, s).open()
	h := p.start("select n, space(200) from (" + numbers(50_000) + ") t")
	stopped := make(chan error)
	go func() { stopped <- s.Shutdown(context.Background()) }()
	eventually(func() bool { return s.snapshot().Draining })
	wantError(t, dial(t, s).tryOpen(nil), "shutting down")
	_, err := p.submit(api.TExecuteStatementReq{Statement: "select 1"})
	wantError(t, err, "shutting down")
	if rows := p.rest(h, 10_000); len(rows) != 50_000 {
		t.Errorf("got %d rows", len(rows))
	}
	p.check(<-stopped)
	if conn, err := net.Dial("tcp", s.Addr()); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
}

func TestAPortInUseIsNamed(t *testing.T) {
	s := startServer(t)
	settings := s.engine.Settings().Changed()
	_, settings["hive.server2.thrift.http.port"], _ = net.SplitHostPort(s.Addr())
	engine := must(ql.Open(settings))
	defer engine.Close()
	wantError(t, Serve(context.Background(), engine, io.Discard), "hive.server2.thrift.http.port")
}

func message(method string, args thrift.TStruct) []byte {
	buffer := thrift.NewTMemoryBuffer()
	out := thrift.NewTBinaryProtocolConf(buffer, nil)
	must(0, thrift.NewTStandardClient(out, out).Send(context.Background(), out, 1, method, args))
	return buffer.Bytes()
}

// FuzzRequest checks that any bytes get one well-formed answer, and that no call panics.
func FuzzRequest(f *testing.F) {
	id := &api.THandleIdentifier{GUID: make([]byte, 16), Secret: make([]byte, 16)}
	h, pattern := &api.TSessionHandle{SessionId: id}, api.TPatternOrIdentifier(`d_f%\`)
	f.Add(message("OpenSession", &api.TCLIServiceOpenSessionArgs{Req: &api.TOpenSessionReq{ClientProtocol: 9, Configuration: map[string]string{"use:database": "x"}}}))
	f.Add(message("GetTables", &api.TCLIServiceGetTablesArgs{Req: &api.TGetTablesReq{SessionHandle: h, SchemaName: &pattern, TableTypes: []string{"VIEW"}}}))
	f.Add(message("GetFunctions", &api.TCLIServiceGetFunctionsArgs{Req: &api.TGetFunctionsReq{SessionHandle: h, FunctionName: "\xff%"}}))
	f.Add(message("FetchResults", &api.TCLIServiceFetchResultsArgs{Req: &api.TFetchResultsReq{OperationHandle: &api.TOperationHandle{OperationId: id}}}))
	f.Add([]byte("\x80\x01\x00\x01\x00\x00\x00\x07GetInfo\x00\x00\x00\x01\x00"))
	s, ctx := startServer(f), context.Background()
	f.Fuzz(func(t *testing.T, data []byte) {
		from := &caller{}
		inner, _, err := s.guard.NewSession(ctx, "", auth.Request{})
		must(0, errors.Join(err, s.admit(newSession(handle{}, "", from, inner))))
		defer s.abandon(func(*session) bool { return true })
		request, _ := s.readRequest(ctx, bufio.NewReader(bytes.NewReader(data)))
		if request.name == "ExecuteStatement" {
			return // the parser has a target of its own
		}
		var reply bytes.Buffer
		if request.answer(ctx, from, &reply); bytes.Contains(reply.Bytes(), []byte("runtime error")) && !bytes.Contains(data, []byte("runtime error")) {
			t.Fatalf("%q", reply.Bytes())
		}
		in := thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: &reply}, nil)
		_, _, _, err = in.ReadMessageBegin(ctx)
		if err = errors.Join(err, in.Skip(ctx, thrift.STRUCT)); err != nil || reply.Len() > 0 {
			t.Fatalf("the answer has %d bytes left over: %v", reply.Len(), err)
		}
	})
}
