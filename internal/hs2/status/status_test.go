package status

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const tag = `"><img src=x>`

func example() Snapshot {
	now := time.Now()
	return Snapshot{
		Version: tag, Started: now, Connections: 3, Totals: Totals{Finished: 7, Rejected: 2, QueryTime: 1500 * time.Millisecond},
		Sessions: []Session{{ID: tag, User: "ana" + tag, Address: tag, Database: tag}, {ID: "of-bo", User: "bo"}},
		Queries: []Query{
			{ID: "1", Session: tag, User: "ana" + tag, Text: "first" + tag, State: Failed, Submitted: now, Started: now, Error: tag, Plan: tag, Timings: []Timing{{tag, time.Second}}},
			{ID: "2" + tag, User: "ana" + tag, Text: "second %s", State: Running, Submitted: now},
			{ID: "3", User: "bo", Text: "of-bo", State: Queued},
		},
	}
}

// get asks as a user, or with "" as someone who has not logged in.
func get(s Snapshot, user, path string) (int, string) {
	protect := func(next http.Handler) http.Handler {
		if user == "" {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		}
		return next
	}
	response := httptest.NewRecorder()
	Handler(func() Snapshot { return s }, protect, func(context.Context) string { return user }).ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func TestPagesShowOnlyTheUsersOwnAsText(t *testing.T) {
	for _, c := range []struct {
		user, path string
		code       int
		want       string
	}{
		{"ana" + tag, "/", 200, "second %s"},
		{"ana" + tag, "/query/1", 200, "first&#34;&gt;&lt;img src=x&gt;"},
		{"ana" + tag, "/query/3", 404, "no such query"},
		{"cy", "/", 200, "None."},
		{"", "/", 401, ""},
		{"", "/query/3", 401, ""},
		{"", "/health", 200, "ok"},
		{"", "/metrics", 200, "# TYPE hq_connections gauge\nhq_connections 3\n"},
		{"", "/metrics", 200, "hq_queries_queued 1\n"},
		{"", "/metrics", 200, `hq_queries_total{outcome="rejected"} 2` + "\n"},
		{"", "/metrics", 200, "hq_query_seconds_total 1.5\n"},
	} {
		code, body := get(example(), c.user, c.path)
		if code != c.code || !strings.Contains(body, c.want) || strings.Contains(body, "<img") || strings.Contains(body, "of-bo") || strings.Contains(body, "%!") {
			t.Errorf("%+v: got %d\n%s", c, code, body)
		}
	}
}

func TestHealthFailsWhileDraining(t *testing.T) {
	if code, _ := get(Snapshot{Draining: true}, "", "/health"); code != http.StatusServiceUnavailable {
		t.Errorf("got %d", code)
	}
}
