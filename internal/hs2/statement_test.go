package hs2

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/hs2/status"
)

func TestValuesOnBothTransports(t *testing.T) {
	s := startServer(t)
	for _, p := range []*peer{dial(t, s).open(), dialHTTP(t, s, "ann").open()} {
		p.want("select true, -2Y, -300S, -70000, 5000000000, cast(0.1 as float), 0.25D, unhex('00ff'), null", "true|-2|-300|-70000|5000000000|0.1|0.25|[0 255]|NULL")
		p.want("select cast(1.5 as decimal(38,2)), cast('a' as char(3)), date '2024-02-29', map(1, array('x')), cast(unhex('61e4b8') as string)",
			"1.50|a  |2024-02-29|{1:[\"x\"]}|a\uFFFD")
		p.check(p.tryOpen(map[string]string{"set:hiveconf:hive.local.time.zone": "Asia/Shanghai"}))
		p.want("select cast('2024-01-01 00:00:00 UTC' as timestamp with local time zone)", "2024-01-01 08:00:00.0 Asia/Shanghai")
	}
}

func TestAnyFetchSizeGivesTheSameRows(t *testing.T) {
	p := dial(t, startServer(t)).open()
	var want []string
	for n := range 5000 {
		number, text := strconv.Itoa(n), strings.Repeat("é", n%4)
		want = append(want, either(n%7 == 0, "NULL", number)+"|"+either(n%61 == 60, "NULL", text)+"|k")
	}
	for _, size := range []int64{3, 64, 1000, 2049, 100_000} {
		h := p.start("select if(n % 7 = 0, null, n), if(n % 61 = 60, null, repeat('é', n % 4)), 'k' from (" + numbers(5000) + ") t")
		if !slices.Equal(p.rest(h, size), want) {
			t.Errorf("fetching %d at a time gives other rows", size)
		}
		last := must(p.FetchResults(context.Background(), &api.TFetchResultsReq{OperationHandle: h, MaxRows: size}))
		if len(last.Results.Columns) != 3 || last.Results.StartRowOffset != 5000 || last.GetHasMoreRows() {
			t.Errorf("the batch after the end is %v", last)
		}
	}
}

func TestAQueryWaitsForItsClientAndLeavesTheSessionFree(t *testing.T) {
	s := startServer(t)
	p := dial(t, s).open()
	const rows = 40_000
	p.want("create table big as select n, space(500) as pad from (" + numbers(rows) + ") t")
	h, err := p.submit(api.TExecuteStatementReq{Statement: "select n, pad, current_database() from big", QueryTimeout: 3600})
	p.check(err)
	o := s.operationOf(h)
	eventually(o.waitsForClient)
	p.want("create database other")
	p.want("use other")
	p.want("set hive.local.time.zone=Asia/Tokyo")
	p.want("select count(*) from default.big", strconv.Itoa(rows))
	o.update(func() {
		if o.result.held > 2*bufferBytes || o.result.added == rows || !o.clock.since.IsZero() {
			t.Errorf("the query ran on: %d rows, %d bytes, clock %v", o.result.added, o.result.held, o.clock)
		}
	})
	got := p.rest(h, 7000)
	for n, row := range got {
		if row != fmt.Sprintf("%d|%500s|default", n, "") {
			t.Fatalf("row %d is %q", n, row)
		}
	}
	if len(got) != rows {
		t.Errorf("got %d rows", len(got))
	}
	_, err = p.fetch(api.TFetchResultsReq{OperationHandle: h, Orientation: api.TFetchOrientation_FETCH_FIRST})
	wantError(t, err, "FETCH_FIRST cannot go back")
	_, err = p.fetch(api.TFetchResultsReq{OperationHandle: h, Orientation: api.TFetchOrientation_FETCH_PRIOR})
	wantError(t, err, "FETCH_PRIOR is not supported")
}

func TestAResultStreamsThroughASmallBudget(t *testing.T) {
	p := dial(t, startServer(t, "hq.memory.limit", "512KB")).open()
	if got := p.rest(p.start("select n, space(200) from ("+numbers(20_000)+") t"), 5000); len(got) != 20_000 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestAResultThatFailsNeverSeemsComplete(t *testing.T) {
	s := startServer(t)
	p := dial(t, s).open()
	for _, cancelled := range []bool{false, true} {
		h := p.start("select space(500), assert_true(n < 30000) from (" + numbers(40_000) + ") t")
		if eventually(s.operationOf(h).waitsForClient); cancelled {
			must(p.CancelOperation(context.Background(), &api.TCancelOperationReq{OperationHandle: h}))
		}
		rows, err := []string{""}, error(nil)
		for len(rows) > 0 {
			rows, err = p.fetch(api.TFetchResultsReq{OperationHandle: h, MaxRows: 5000})
		}
		wantError(t, err, either(cancelled, "HY008 Query was cancelled", "08S01 Error while processing statement: FAILED: "))
	}
}

func TestCancelAndTimeOuts(t *testing.T) {
	s := startServer(t)
	p := dial(t, s).open()
	h := p.start(endless)
	dial(t, s).open().want("select 1", "1")
	must(p.CancelOperation(context.Background(), &api.TCancelOperationReq{OperationHandle: h}))
	if state := p.outcome(h); state != api.TOperationState_CANCELED_STATE {
		t.Errorf("a cancelled query is %v", state)
	}
	_, err := p.submit(api.TExecuteStatementReq{Statement: endless, QueryTimeout: 1})
	wantError(t, err, "HYT00 Query timed out after 1 seconds")
	_, err = p.submit(api.TExecuteStatementReq{Statement: endless, ConfOverlay: map[string]string{"hive.query.timeout.seconds": "50ms"}})
	wantError(t, err, "timed out after 0.05 seconds")
	p.want("set hive.query.timeout.seconds", "hive.query.timeout.seconds=0s")

	strict := dial(t, startServer(t, "hive.query.timeout.seconds", "50ms"))
	strict.check(strict.tryOpen(map[string]string{"hive.query.timeout.seconds": "0"}))
	_, err = strict.submit(api.TExecuteStatementReq{Statement: endless})
	wantError(t, err, "timed out after 0.05 seconds")
}

func TestAQueryThatDropsAllItsRowsCanBeStopped(t *testing.T) {
	p := dial(t, startServer(t)).open()
	p.want("create table many as " + numbers(1_000_000))
	for _, statement := range []string{
		`select 1 from (select '' s) t lateral view explode(split(space(999999 + length(s)), ' ')) u as a
			lateral view explode(split(space(999999 + length(s)), ' ')) v as b where a <> b`,
		"select 1 from many a, many b where md5(string(a.n + b.n)) = ''",
		"select 1 from many a left semi join many b on md5(string(a.n + b.n)) = ''",
	} {
		_, err := p.submit(api.TExecuteStatementReq{Statement: statement, ConfOverlay: map[string]string{"hive.query.timeout.seconds": "500ms"}})
		wantError(t, err, "timed out")
	}
}

func TestLongStatementsQueueAndShortOnesDoNot(t *testing.T) {
	s := startServer(t, "hq.server.long.statements", "1")
	p := dial(t, s).open()
	for range 10 {
		p.start(endless)
	}
	eventually(func() bool {
		return len(slices.DeleteFunc(s.snapshot().Queries, func(q status.Query) bool { return q.State != status.Queued })) == 9
	})
	p.want("select 1", "1")
}

func TestLogsAndTheStatusPage(t *testing.T) {
	s := startServer(t)
	p := dialHTTP(t, s, "ann").open()
	p.want("create table words as select 'x' as w")
	p.want("alter table words replace columns (w string, other int)")
	p.want("set hivevar:secret=hunter2")
	h := p.start("select w from words")
	p.rest(h, 10)
	logs := api.TFetchResultsReq{OperationHandle: h, FetchType: fetchLog, MaxRows: 10}
	lines := must(p.fetch(logs))
	if len(lines) != 2 || !strings.HasSuffix(lines[0], "): select w from words") || !strings.HasPrefix(lines[1], "INFO  : Completed executing") {
		t.Errorf("the log is %q", lines)
	}
	if again := must(p.fetch(logs)); len(again) > 0 {
		t.Errorf("the log is given twice: %q", again)
	}
	if logs.Orientation = api.TFetchOrientation_FETCH_FIRST; !slices.Equal(must(p.fetch(logs)), lines) {
		t.Error("FETCH_FIRST does not give the log again")
	}
	_, err := p.submit(api.TExecuteStatementReq{Statement: "select * from absent", RunAsync: true})
	wantError(t, err, "42S02 Error while compiling statement: FAILED: SemanticException")
	p.start(endless)

	snapshot := s.snapshot()
	var states []status.State
	for _, q := range snapshot.Queries {
		states = append(states, q.State)
	}
	if !slices.Equal(states, []status.State{status.Finished, status.Finished, status.Finished, status.Failed, status.Running}) {
		t.Fatalf("the queries are %+v", snapshot.Queries)
	}
	if q := snapshot.Queries[2]; q.User != "ann" || q.Rows != 1 || !strings.Contains(q.Plan, "words") || len(q.Timings) == 0 {
		t.Errorf("the query is %+v", q)
	}
	if strings.Contains(fmt.Sprint(snapshot), "hunter2") || snapshot.Totals.Finished != 3 || snapshot.Totals.Failed != 1 {
		t.Errorf("the snapshot is %+v", snapshot)
	}
}

func TestProgress(t *testing.T) {
	s := startServer(t, "hq.threads", "1")
	p := dial(t, s).open()
	p.want("create table big as select space(500) as pad from (" + numbers(40_000) + ") t")
	h := p.start("select * from big")
	eventually(s.operationOf(h).waitsForClient)
	var update *api.TProgressUpdateResp
	poll := func() bool {
		update = must(p.GetOperationStatus(context.Background(), &api.TGetOperationStatusReq{OperationHandle: h, GetProgressUpdate: new(true)})).ProgressUpdateResponse
		return update.Status != api.TJobExecutionStatus_NOT_AVAILABLE
	}
	// The buffer holds a fifth of the table. Hive's InPlaceUpdate formats nine cells.
	if eventually(poll); update.ProgressedPercentage < 0.1 || update.ProgressedPercentage > 0.4 || len(update.HeaderNames) != 9 || len(update.Rows[0]) != 9 {
		t.Errorf("at the start, the progress is %v", update)
	}
	p.rest(h, 10_000)
	if poll(); update.ProgressedPercentage != 1 || update.Rows[0][2] != "40000" {
		t.Errorf("at the end, the progress is %v", update)
	}
}

// dbt runs it before it makes any table. The outcomes are Hive's.
func TestDropMaterializedViewLeavesOtherTablesAlone(t *testing.T) {
	p := dial(t, startServer(t)).open()
	p.want("create table dept (n int)")
	p.want("drop materialized view absent")
	p.want("drop materialized view if exists dept")
	_, err := p.submit(api.TExecuteStatementReq{Statement: "drop materialized view dept"})
	wantError(t, err, "Cannot drop a base table")
	p.want("show tables", "dept")
}

func BenchmarkSmallQuery(b *testing.B) {
	p := dial(b, startServer(b)).open()
	p.want("create table dept as select 10 as deptno, 'ACCOUNTING' as dname")
	for b.Loop() {
		p.want("select dname from dept where deptno = 10", "ACCOUNTING")
	}
}
