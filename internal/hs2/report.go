package hs2

import (
	"runtime/metrics"
	"slices"
	"strings"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/hs2/status"
)

// recentQueries is how many statements that have ended the status page keeps.
const recentQueries = 100

// retire ends an operation, and moves it from those that run to the recent ones.
func (s *Server) retire(o *operation, err error) {
	plan := o.plan()
	s.mu.Lock()
	defer s.mu.Unlock()
	o.update(func() { o.end(err) })
	delete(s.running, o)
	o.session.lastUsed = o.ended
	if o.text == "" {
		return
	}
	q := o.report(plan)
	switch {
	case err == nil: // even if it was closed since
		q.State, q.Progress = status.Finished, 1
		s.totals.Finished++
	case stateAfter(err) == api.TOperationState_CANCELED_STATE:
		q.State = status.Cancelled
		s.totals.Cancelled++
	default:
		q.State, q.Error = status.Failed, shown(err.Error())
		s.totals.Failed++
	}
	s.totals.Rows += q.Rows
	s.totals.QueryTime += q.Ended.Sub(q.Submitted)
	s.recent = append(s.recent[max(len(s.recent)+1-recentQueries, 0):], q)
}

func (o *operation) plan() string { return shown(strings.Join(o.monitor.Plan(), "\n")) }

// report describes an operation as if it were running.
func (o *operation) report(plan string) status.Query {
	o.mu.Lock()
	defer o.mu.Unlock()
	q := status.Query{
		ID: o.id, Session: o.session.id, User: o.session.owner, Text: o.text, State: status.Running, Plan: plan,
		Submitted: o.submitted, Started: o.started, Ended: o.ended, Rows: o.result.added, Progress: o.monitor.Progress().Fraction,
	}
	for _, timing := range o.monitor.Timings() {
		q.Timings = append(q.Timings, status.Timing(timing))
	}
	return q
}

func (s *Server) snapshot() status.Snapshot {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := status.Snapshot{
		Version: "hq, for HiveQL as of Hive " + hiveVersion, Started: s.started, Draining: s.draining, Connections: int(s.connections.Load()),
		MemoryUsed: int64(heap[0].Value.Uint64()), MemoryLimit: s.engine.Budget().Limit(),
		Queries: slices.Clone(s.recent), Totals: s.totals,
	}
	snapshot.Totals.FailedLogins = s.guard.FailedLogins()
	for _, open := range s.sessions {
		snapshot.Sessions = append(snapshot.Sessions, status.Session{
			ID: open.id, User: open.owner, Address: open.opener.address, Database: open.database, Opened: open.opened, LastUsed: open.lastUsed,
		})
	}
	for o := range s.running {
		if o.text == "" {
			continue
		}
		q := o.report(o.plan())
		if q.Started.IsZero() || s.turns.isWaiting(&o.ticket) {
			q.State = status.Queued
		}
		snapshot.Queries = append(snapshot.Queries, q)
	}
	return snapshot
}
