// Package status serves the server's status page, its health and its metrics.
package status

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"
)

// A Snapshot is the state of the server at one moment. It belongs to the caller that asked for it.
type Snapshot struct {
	Version                 string
	Started                 time.Time
	Draining                bool
	Connections             int
	MemoryUsed, MemoryLimit int64
	Sessions                []Session // of all users, in any order
	Queries                 []Query   // queued, running and recent; likewise
	Totals                  Totals
}

// A Session is an open session. Its ID is for show, and gives no access to it.
type Session struct {
	ID, User, Address, Database string
	Opened, LastUsed            time.Time
}

// A State is how far a query has come.
type State string

// The states of a query.
const (
	Queued    State = "queued"
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Query is one statement.
type Query struct {
	ID, Session, User, Text   string
	State                     State
	Submitted, Started, Ended time.Time // zero until reached
	Rows                      int64
	Progress                  float64 // from 0 to 1
	Error, Plan               string
	Timings                   []Timing
}

// A Timing is how long one phase of a query took.
type Timing struct {
	Name string
	Took time.Duration
}

// Totals count from the server's start.
type Totals struct {
	Sessions, Finished, Failed, Cancelled, Rejected, Rows, FailedLogins int64
	QueryTime                                                           time.Duration
}

// Handler serves /health and /metrics to anyone, since they hold only totals. The pages, / and
// /query/ID, pass protect, and show only what belongs to the request's user.
func Handler(snapshot func() Snapshot, protect func(http.Handler) http.Handler, user func(context.Context) string) http.Handler {
	private := func(show func(*page, *http.Request, Snapshot) int) http.Handler {
		return protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p := &page{user: user(r.Context()), now: time.Now()}
			p.send(w, show(p, r, snapshot().of(p.user)))
		}))
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", private((*page).overview))
	mux.Handle("GET /query/{id}", private((*page).query))
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if snapshot().Draining {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // the client may be gone
	})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, metrics(snapshot()))
	})
	return mux
}

// of returns what one user may see, newest first.
func (s Snapshot) of(user string) Snapshot {
	s.Sessions = slices.DeleteFunc(slices.Clone(s.Sessions), func(s Session) bool { return s.User != user })
	s.Queries = slices.DeleteFunc(slices.Clone(s.Queries), func(q Query) bool { return q.User != user })
	slices.SortStableFunc(s.Sessions, func(a, b Session) int { return b.Opened.Compare(a.Opened) })
	slices.SortStableFunc(s.Queries, func(a, b Query) int { return b.Submitted.Compare(a.Submitted) })
	return s
}

func (q Query) active() bool { return q.State == Queued || q.State == Running }
