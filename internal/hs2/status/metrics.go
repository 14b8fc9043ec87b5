package status

import (
	"fmt"
	"runtime"
	"strings"
)

// metrics returns Prometheus's text format. Its client library would add 2.7 MB for these few lines.
func metrics(s Snapshot) string {
	var out strings.Builder
	family := func(name, kind, help string) {
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	single := func(name, kind, help string, value any) {
		family(name, kind, help)
		fmt.Fprintln(&out, name, value)
	}
	states := map[State]int{}
	for _, q := range s.Queries {
		states[q.State]++
	}
	single("hq_start_time_seconds", "gauge", "When the server started, in Unix time.", s.Started.Unix())
	single("hq_connections", "gauge", "Open connections.", s.Connections)
	single("hq_sessions", "gauge", "Open sessions.", len(s.Sessions))
	single("hq_sessions_opened_total", "counter", "Sessions opened.", s.Totals.Sessions)
	single("hq_logins_failed_total", "counter", "Logins refused.", s.Totals.FailedLogins)
	single("hq_queries_queued", "gauge", "Queries that wait for a turn.", states[Queued])
	single("hq_queries_running", "gauge", "Queries that run.", states[Running])
	family("hq_queries_total", "counter", "Queries that have ended, by outcome.")
	const outcome = "hq_queries_total{outcome=%q} %d\n"
	fmt.Fprintf(&out, outcome, Finished, s.Totals.Finished)
	fmt.Fprintf(&out, outcome, Failed, s.Totals.Failed)
	fmt.Fprintf(&out, outcome, Cancelled, s.Totals.Cancelled)
	fmt.Fprintf(&out, outcome, "rejected", s.Totals.Rejected)
	single("hq_query_seconds_total", "counter", "Time that ended queries took.", s.Totals.QueryTime.Seconds())
	single("hq_result_rows_total", "counter", "Rows of results.", s.Totals.Rows)
	single("hq_memory_used_bytes", "gauge", "Memory that the objects on the heap take.", s.MemoryUsed)
	single("hq_memory_limit_bytes", "gauge", "Memory that operators may hold.", s.MemoryLimit)
	single("go_goroutines", "gauge", "Goroutines.", runtime.NumGoroutine())
	return out.String()
}
