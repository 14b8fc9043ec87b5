package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"hq/formats"
	"hq/internal/conf"
	"hq/ql"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/vector/mem"
)

// runHiveQL runs a statement and prints its rows. OK and the header wait for the first row, or for
// success, so that a statement that fails early prints neither.
func (r *runner) runHiveQL(ctx context.Context, text string) error {
	start, command := time.Now(), parse.IsCommand(text)
	if r.ownsProcess {
		mem.LimitHeap(r.session.MemoryLimit())
	}
	var header []string
	started := command // as in Hive, a command prints nothing but its rows
	begin := func() error {
		if started {
			return nil
		}
		started = true
		r.status("OK")
		if header == nil || !r.session.Enabled(conf.PrintHeader) {
			return nil
		}
		return r.write([]byte(strings.Join(header, "\t") + "\n"))
	}
	summary, err := r.session.Execute(ctx, text, ql.Output{
		Columns: func(columns []formats.Column) error {
			header = catalog.Names(columns)
			return nil
		},
		Text: func(lines []byte) error { return errors.Join(begin(), r.write(lines)) },
		Warn: r.warn,
	})
	if err != nil || command {
		return err
	}
	err = begin()
	taken := fmt.Sprintf("Time taken: %.3f seconds", time.Since(start).Seconds())
	if summary.Rows > 0 {
		taken += fmt.Sprintf(", Fetched: %d row(s)", summary.Rows)
	}
	r.status(taken)
	return err
}

func (r *runner) write(text []byte) error {
	// A user's wide pipes share a quota, so a small result does not take one.
	if len(text) > 32<<10 {
		r.widened.Do(func() { widenPipe(r.Out) })
	}
	if _, err := r.Out.Write(text); err != nil {
		r.outErr = fmt.Errorf("could not write to standard output: %w", err)
	}
	return r.outErr
}

func (r *runner) status(message string) {
	if !r.silent {
		r.message(message)
	}
}

func (r *runner) warn(message string) { r.message("WARNING: " + message) }

// message prints a line to standard error. Workers may warn while another prints OK.
func (r *runner) message(text string) {
	r.errMu.Lock()
	defer r.errMu.Unlock()
	fmt.Fprintln(r.Err, text)
}

// A place is where a statement starts in a script. The file of -e is "".
type place struct {
	file string
	line int
}

// report prints a failure: the FAILED line that tools read, then the place for people.
func (r *runner) report(err error, at place) {
	r.message("FAILED: " + err.Error())
	if failure, ok := errors.AsType[*ql.Error](err); ok && failure.Line > 0 {
		if lines := strings.Split(failure.Statement, "\n"); failure.Line <= len(lines) {
			r.message(excerpt(lines[failure.Line-1], failure.Column))
		}
		at.line += failure.Line - 1
	}
	if at.file != "" {
		r.message(fmt.Sprintf("  at line %d of %s", at.line, at.file))
	}
}

// excerpt returns the part of a line around a column, over a line that points at the column.
func excerpt(line string, column int) string {
	const reach = 50
	runes := []rune(strings.TrimRight(line, " "))
	column = min(column, len(runes))
	from, to := max(column-reach, 0), min(column+reach, len(runes))
	text, pointer := []rune("  "), "  "
	if from > 0 {
		text, pointer = []rune("  ..."), "     "
	}
	for i, c := range runes[from:to] {
		if unicode.IsControl(c) {
			c = ' '
		}
		text = append(text, c)
		if from+i < column {
			pointer += strings.Repeat(" ", cells(c))
		}
	}
	if to < len(runes) {
		text = append(text, []rune("...")...)
	}
	return string(text) + "\n" + pointer + "^"
}

// cells returns how many columns of a terminal a character takes.
func cells(c rune) int {
	if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
