package status

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

//go:embed style.css
var style string

// markup is HTML. No string converts to it by itself but a constant.
type markup string

// A page is one response. It does without html/template, whose use of reflection would make the
// linker keep every method of every type.
type page struct {
	user string
	now  time.Time
	body strings.Builder
}

// add writes a constant with %s for each of values, which it escapes for text or a quoted attribute.
func (p *page) add(template markup, values ...any) {
	for i, value := range values {
		values[i] = html.EscapeString(strings.ToValidUTF8(fmt.Sprint(value), "\uFFFD"))
	}
	fmt.Fprintf(&p.body, string(template), values...)
}

func (p *page) send(w http.ResponseWriter, status int) {
	sum := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "+
		"style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><style>%s</style>%s</html>`, style, &p.body)
}

func (p *page) header(title string, s Snapshot, live bool) {
	p.add(`<title>%s</title>`, title)
	if live {
		p.add(`<meta http-equiv="refresh" content="5">`)
	}
	p.add(`<header><h1><a href="/">hq</a></h1><span>%s</span><span>signed in as %s</span></header>`, s.Version, p.user)
}

func (p *page) fact(name string, value any) { p.add(`<div><dt>%s</dt><dd>%s</dd></div>`, name, value) }

// table writes a heading, and count rows by row.
func (p *page) table(title string, columns []string, count int, row func(i int)) {
	p.add(`<h2>%s</h2>`, title)
	if count == 0 {
		p.add(`<p class="none">None.</p>`)
		return
	}
	p.add(`<table><tr>`)
	for _, name := range columns {
		p.add(`<th>%s</th>`, name)
	}
	for i := range count {
		p.add(`</tr><tr>`)
		row(i)
	}
	p.add(`</tr></table>`)
}

func (p *page) overview(_ *http.Request, s Snapshot) int {
	active := slices.DeleteFunc(slices.Clone(s.Queries), func(q Query) bool { return !q.active() })
	recent := slices.DeleteFunc(s.Queries, Query.active)
	p.header("hq", s, len(active) > 0)
	p.add(`<dl>`)
	if s.Draining {
		p.fact("State", "draining")
	}
	p.fact("Up for", duration(p.now.Sub(s.Started)))
	p.fact("Connections", s.Connections)
	p.fact("Memory", fmt.Sprintf("%d of %d MB", s.MemoryUsed>>20, s.MemoryLimit>>20))
	p.fact("Queries finished", s.Totals.Finished)
	p.fact("Failed", s.Totals.Failed)
	p.add(`</dl>`)
	p.queries("Your running queries", active)
	p.queries("Your recent queries", recent)
	p.table("Your sessions", []string{"Session", "From", "Database", "Opened", "Idle for"}, len(s.Sessions), func(i int) {
		session := s.Sessions[i]
		p.add(`<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td>`, session.ID, session.Address, session.Database,
			session.Opened.Format(time.DateTime), duration(p.now.Sub(session.LastUsed)))
	})
	return http.StatusOK
}

// summaryRunes is how much of a statement a list shows.
const summaryRunes = 160

func (p *page) queries(title string, queries []Query) {
	p.table(title, []string{"Query", "State", "Submitted", "Time", "Rows", "Statement"}, len(queries), func(i int) {
		q := queries[i]
		p.add(`<td><a href="/query/%s">%s</a></td><td class="%s">%[3]s`, url.PathEscape(q.ID), q.ID, q.State)
		if q.State == Running {
			p.add(` <progress value="%s"></progress>`, fmt.Sprintf("%.3f", q.Progress))
		}
		summary := fmt.Sprintf("%.*s", summaryRunes, q.Text)
		if len(summary) < len(q.Text) {
			summary += "…"
		}
		p.add(`</td><td>%s</td><td>%s</td><td>%s</td><td class="text"><code>%s</code></td>`,
			q.Submitted.Format(time.DateTime), p.between(q.Submitted, q.Ended), q.Rows, summary)
	})
}

func (p *page) query(r *http.Request, s Snapshot) int {
	at := slices.IndexFunc(s.Queries, func(q Query) bool { return q.ID == r.PathValue("id") })
	if at < 0 {
		p.header("No such query", s, false)
		p.add(`<p>You have no such query, or it is no longer kept.</p>`)
		return http.StatusNotFound
	}
	q := s.Queries[at]
	p.header("Query "+q.ID, s, q.active())
	p.add(`<dl><div><dt>State</dt><dd class="%s">%[1]s</dd></div>`, q.State)
	p.fact("Query", q.ID)
	p.fact("Session", q.Session)
	p.fact("Submitted", q.Submitted.Format(time.DateTime))
	if !q.Started.IsZero() {
		p.fact("Waited", p.between(q.Submitted, q.Started))
		p.fact("Ran", p.between(q.Started, q.Ended))
	}
	p.fact("Rows", q.Rows)
	p.add(`</dl>`)
	p.text("Statement", q.Text)
	p.text("Error", q.Error)
	p.table("Timings", []string{"Phase", "Time"}, len(q.Timings), func(i int) {
		p.add(`<td>%s</td><td class="text">%s</td>`, q.Timings[i].Name, duration(q.Timings[i].Took))
	})
	p.text("Plan", q.Plan)
	return http.StatusOK
}

func (p *page) text(title, text string) {
	if text != "" {
		p.add(`<h2>%s</h2><pre>%s</pre>`, title, text)
	}
}

// between returns the time from one moment to another, or to now if that has not come.
func (p *page) between(from, to time.Time) string {
	if to.IsZero() {
		to = p.now
	}
	return duration(to.Sub(from))
}

func duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}
