package cli

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"hq/internal/cli/screen"
	"hq/internal/fault"
	"hq/internal/hs2/client"
	"hq/ql"
)

// A place is where a statement starts in a script. The file of -e, and of the shell, is "".
type place struct {
	file string
	line int
}

// report prints a failure: the line that tools read, then the place for people. Airflow takes the last
// line but one for the error, so under another name hq leaves the excerpt out.
func (r *runner) report(err error, at place) {
	r.message(r.failureLine(err))
	if failure, ok := errors.AsType[*ql.Error](err); ok && failure.Line > 0 {
		if lines := strings.Split(failure.Statement, "\n"); failure.Line <= len(lines) && r.program == asHQ {
			r.message(excerpt(lines[failure.Line-1], failure.Column))
		}
		at.line += failure.Line - 1
	}
	if at.file != "" {
		r.message(fmt.Sprintf("  at line %d of %s", at.line, at.file))
	}
}

func (r *runner) failureLine(err error) string {
	remote, isRemote := errors.AsType[*client.Error](err)
	switch kind := fault.KindOf(err); {
	case isRemote:
		return fmt.Sprintf("Error: %v (state=%s,code=%d)", err, remote.State, remote.Code)
	case r.program != asBeeline:
		return "FAILED: " + err.Error()
	case kind == fault.Parse, kind == fault.Semantic:
		return fmt.Sprintf("Error: Error while compiling statement: FAILED: %v (state=42000,code=40000)", err)
	}
	return fmt.Sprintf("Error: Error while processing statement: FAILED: %v (state=08S01,code=1)", err)
}

// excerpt returns the part of a line around a column, over a line that points at the column.
func excerpt(line string, column int) string {
	const reach = 50
	runes := []rune(strings.TrimRight(line, " "))
	for i, c := range runes {
		if unicode.IsControl(c) {
			runes[i] = ' '
		}
	}
	column = min(column, len(runes))
	from, to := max(column-reach, 0), min(column+reach, len(runes))
	before, after := string(runes[from:column]), string(runes[column:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(runes) {
		after += "..."
	}
	return "  " + before + after + "\n  " + strings.Repeat(" ", screen.Width([]byte(before))) + "^"
}
