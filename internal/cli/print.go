package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"hq/formats"
	"hq/internal/cli/render"
	"hq/internal/conf"
	"hq/ql"
	"hq/ql/parse"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// runHiveQL runs a statement and prints its rows. OK waits for the first row, or for success, so that a
// statement that fails early prints none.
func (r *runner) runHiveQL(ctx context.Context, text string) error {
	if r.signals != nil {
		mem.LimitHeap(r.session.MemoryLimit())
	}
	start, options := time.Now(), r.renderOptions()
	// In Hive's CLI a command, such as SET, prints nothing but its rows.
	bare := parse.IsCommand(text) && r.program != asBeeline
	if bare && options.Format == render.Hive {
		options.Header = false
	}
	p := &printer{runner: r, style: options, begin: sync.OnceFunc(func() {
		if !bare && options.Format == render.Hive {
			r.status("OK")
		}
	})}
	summary, err := r.executeWatched(ctx, text, p.output())
	if err = p.end(err); err == nil && !bare {
		r.status(r.timeTaken(summary, p.result != nil, time.Since(start)))
	}
	return err
}

func (r *runner) executeWatched(ctx context.Context, text string, out ql.Output) (ql.Summary, error) {
	switch {
	case r.quiet() || !r.hasRoomForBar():
	case r.remote != nil:
		defer r.showProgress(r.remote.Progress)()
	default:
		out.Monitor = new(ql.Monitor)
		defer r.showProgress(out.Monitor.Progress)()
	}
	return r.execute(ctx, text, out)
}

// A printer takes the result of one statement to standard output.
type printer struct {
	*runner
	style  render.Options
	begin  func()
	result *render.Result // nil if the statement has none
}

func (p *printer) output() ql.Output {
	out := ql.Output{Columns: p.columns, Text: p.rows, Warn: p.warn, Status: p.jobStatus}
	newEncoder := func() render.Encoder { return p.result.NewEncoder() }
	switch {
	case p.remote != nil:
		encoder := sync.OnceValue(newEncoder)
		var encoded []byte
		out.Batch = func(b *vector.Batch) error {
			encoded = encoder()(encoded[:0], b)
			return p.rows(encoded)
		}
	case !p.style.IsPlain(): // the session's own text also pads DESCRIBE as Hive does
		out.NewEncoder = newEncoder
	}
	return out
}

func (p *printer) columns(columns []formats.Column) error {
	zone, err := types.LoadZone(p.setting(conf.TimeZone))
	if err != nil {
		zone = time.UTC // only SET runs under a zone that is wrong
	}
	p.result = render.New(p.style, columns, zone, p.write)
	return nil
}

func (p *printer) rows(encoded []byte) error {
	p.begin()
	return p.result.Write(encoded)
}

// end takes the statement's error, and returns the first of it and its own.
func (p *printer) end(err error) error {
	switch {
	case err == nil:
		if p.begin(); p.result != nil {
			return p.result.Close()
		}
	case p.result != nil && p.outErr == nil:
		return cmp.Or(err, p.result.Abandon())
	}
	return err
}

func (r *runner) timeTaken(summary ql.Summary, hasResult bool, took time.Duration) string {
	seconds := fmt.Sprintf("%.3f seconds", took.Seconds())
	switch {
	case r.program != asBeeline && summary.Rows == 0:
		return "Time taken: " + seconds
	case r.program != asBeeline:
		return fmt.Sprintf("Time taken: %s, Fetched: %d row(s)", seconds, summary.Rows)
	case !hasResult:
		return "No rows affected (" + seconds + ")"
	case summary.Rows == 0:
		return "No rows selected (" + seconds + ")"
	}
	return fmt.Sprintf("%s selected (%s)", count(int(summary.Rows), "row"), seconds)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (r *runner) quiet() bool { return r.silent || r.initializing }

func (r *runner) status(message string) {
	if !r.quiet() {
		r.message(message)
	}
}

// jobStatus prints a line about a job on a cluster. Those lines take the place of the bar.
func (r *runner) jobStatus(line string) {
	r.barOff.Store(true)
	r.status(line)
}

func (r *runner) setting(key conf.Key[string]) string {
	value, _ := r.session.Get(key.Name())
	return value
}

var errEnough = errors.New("enough rows")

// firstColumn returns the first values of a statement that yields strings. It is empty after a failure.
func (r *runner) firstColumn(ctx context.Context, statement string) (values []string) {
	const most = 100000
	_, _ = r.execute(ctx, statement, ql.Output{Batch: func(b *vector.Batch) error {
		for row := range b.N {
			values = append(values, b.Cols[0].Value(row).Str)
		}
		if len(values) > most {
			return errEnough
		}
		return nil
	}})
	return values
}
