// Package conformance replays Hive's recorded answers against hq, in process. README.md describes
// the case files.
package conformance

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// A record is one statement and what hq must do with it.
type record struct {
	line   int
	sql    string
	kind   string
	rows   []string
	lacked string // the feature that a record of the kind "lacks" needs
}

var mark = regexp.MustCompile(`^==== hq (statement ok|statement error|query|query rowsort|lacks): (.+)$`)

func readRecords(t *testing.T, path string) (records []record) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text)+"\n", "\n")
	for i := 0; i < len(lines); i++ {
		if lines[i] == "" || lines[i][0] == '#' {
			continue
		}
		size := slices.Index(lines[i:], "")
		r, ok := parseRecord(lines[i : i+size])
		if r.line = i + 1; !ok {
			t.Fatalf("%s:%d: malformed record", path, r.line)
		}
		records = append(records, r)
		i += size
	}
	return records
}

func parseRecord(lines []string) (r record, ok bool) {
	var marked []string
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "==== hq") }); i > 0 {
		lines, marked = lines[:i], lines[i:]
	}
	if i := slices.Index(lines, "----"); i > 0 {
		lines, r.rows = lines[:i], lines[i+1:]
	}
	r.kind, r.sql = lines[0], strings.Join(lines[1:], "\n")
	ok = r.sql != "" && slices.Contains([]string{"statement ok", "statement error", "query", "query rowsort"}, r.kind)
	if marked != nil {
		match := mark.FindStringSubmatch(marked[0])
		if match == nil {
			return r, false
		}
		r.kind, r.lacked, r.rows = match[1], match[2], marked[1:]
	}
	return r, ok
}

var varying = regexp.MustCompile(`^(CreateTime:|Owner:|Detailed Table Information|[\t ']*transient_lastDdlTime).*`)

// normalize gives a printed row the form that it has in a case file.
func normalize(row string, places *strings.Replacer) string {
	row = places.Replace(strings.ReplaceAll(row, "file:///", "file:/"))
	row = varying.ReplaceAllString(row, "${1}$${varies}")
	var escaped strings.Builder
	for row != "" {
		c, size := utf8.DecodeRuneInString(row)
		if c == utf8.RuneError && size == 1 || c < ' ' && c != '\t' || c == 0x7f || row == " " {
			fmt.Fprintf(&escaped, `\x%02x`, row[0])
		} else {
			escaped.WriteString(row[:size])
		}
		row = row[size:]
	}
	fields := strings.Split(escaped.String(), "\t")
	for i, field := range fields {
		if field == "" {
			fields[i] = "(empty)"
		}
	}
	return strings.Join(fields, "\t")
}
