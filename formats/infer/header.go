package infer

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"hq/internal/fault"
)

// A verdict says whether a row is a header.
type verdict uint8

const (
	unknown verdict = iota // it is words above words
	isHeader
	isData
	mixed
)

// judge compares the first row with the columns of values below it.
func judge(rows []row) verdict {
	var names, values, years int
	for c, cell := range rows[0].cells {
		typed, allYears := typedColumn(rows[1:], c)
		switch value := isValue(cell); {
		case len(cell) > 0 && !value && typed && !isAbsent(cell), typed && isTime(cell) && !hasTimes(rows[1:], c):
			names++
		case !value || !typed && len(rows) > 1:
		case typed && isYear(cell) && !allYears:
			years++
		default:
			values++
		}
	}
	if years == 1 && names == 0 { // one alone may be any number
		values++
	}
	switch {
	case names > values || values == 0 && years > 1:
		return isHeader
	case names > 0:
		return mixed
	case values > 0:
		return isData
	}
	return unknown
}

// typedColumn reports whether most cells of a column are values, and whether all of those are years.
func typedColumn(rows []row, c int) (typed, allYears bool) {
	values, words, years := 0, 0, 0
	for _, r := range rows[:min(len(rows), leastHeadLines)] {
		switch cell := r.cell(c); {
		case isAbsent(cell):
		case !isValue(cell):
			words++
		case isYear(cell):
			values, years = values+1, years+1
		default:
			values++
		}
	}
	return values > 0 && values >= words, years == values
}

func hasTimes(rows []row, c int) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return isTime(r.cell(c)) })
}

func isYear(cell []byte) bool {
	return len(cell) == len("2000") && (bytes.HasPrefix(cell, []byte("19")) || bytes.HasPrefix(cell, []byte("20"))) && isDigits(cell)
}

func isDigits(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// A layout is where the table lies in one file.
type layout struct {
	rows []row // of the head
	top  int   // the header among them, or else the first row of data
	rule *row  // the dashes below the header, which are not among rows
}

// findLayout passes over what stands above the table. header is the option, which may be unset.
func (h *head) findLayout(o options) layout {
	skip := o.skip
	if _, announced := h.announcedSeparator(); announced && skip == unset {
		skip = 1
	}
	rows, _ := h.rows(o.dialect, skip, leastHeadLines+max(o.header, 0))
	l := layout{rows: rows}
	if o.skip != unset || len(rows) == 0 {
		return h.withoutRule(l, o)
	}
	usual, _ := commonest(rows, func(r row) int { return r.extent })
	for l.top < len(rows)-1 && isComment(rows[l.top], usual) {
		l.top++
	}
	if o.header != 0 {
		l.top += findHeader(rows[l.top:])
	}
	return h.withoutRule(l, o)
}

// withoutRule takes out the line that psql, sqlcmd and Markdown put below a header.
func (h *head) withoutRule(l layout, o options) layout {
	if below := l.top + 1; below < len(l.rows) && (o.header == unset || o.header == 1) {
		if r := l.rows[below]; bytes.Contains(h.source(r), []byte("---")) && len(bytes.Trim(h.source(r), "-+: "+separators)) == 0 {
			l.rule, l.rows = &r, slices.Delete(l.rows, below, below+1)
		}
	}
	return l
}

// isComment tells a comment from a header such as "#,name" or "# id,name", and from the colour #ff0000.
func isComment(r row, usual int) bool {
	first := r.cells[0]
	if usual == 1 {
		return bytes.HasPrefix(first, []byte("# "))
	}
	return bytes.HasPrefix(first, []byte("#")) && len(r.cells) != usual && r.filled == 1
}

// findHeader returns the first row that spans the table, unless one just below has more names and is surely a header.
func findHeader(rows []row) int {
	divided := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return len(r.cells) == 1 })
	usual, _ := commonest(divided, func(r row) int { return r.extent })
	most := 0
	for _, r := range rows {
		if r.extent <= usual || usual == 0 {
			most = max(most, r.filled)
		}
	}
	top := max(0, slices.IndexFunc(rows, func(r row) bool { return len(r.cells) >= usual && 2*r.filled > most }))
	const reach = 10
	for next := top + 1; next < min(len(rows)-1, top+reach) && (distinct(rows[top]) < most || most == 1); next++ {
		// In a file of one column, only an empty line sets a title apart.
		better := distinct(rows[next]) > distinct(rows[top]) || most == 1 && next == top+1 && rows[top].end < rows[next].start
		if better && !slices.ContainsFunc(rows[next].cells, isNoName) && judge(rows[next:]) == isHeader {
			return next
		}
	}
	return top
}

func isNoName(cell []byte) bool { return isValue(cell) && !isYear(cell) }

func distinct(r row) int {
	seen := map[string]bool{"": true}
	for _, cell := range r.cells {
		seen[string(cell)] = true
	}
	return len(seen) - 1
}

// repeatsBelow reports whether a cell of the first row recurs in its column, as names do not.
func repeatsBelow(rows []row) bool {
	return slices.ContainsFunc(rows[1:], func(r row) bool {
		same := 0
		for c, cell := range rows[0].cells {
			if len(cell) > 0 && bytes.Equal(cell, r.cell(c)) {
				same++
			}
		}
		return same > 0 && (same < rows[0].filled || same == 1) // a header is repeated whole where files were joined
	})
}

// isProse reports whether a row has an address, or is one long line such as that of a log.
func isProse(r row) bool {
	const longestName = 40
	isAddress := func(cell []byte) bool {
		_, domain, _ := bytes.Cut(cell[min(1, len(cell)):], []byte("@"))
		return !bytes.Contains(cell, []byte(" ")) && (bytes.Contains(domain, []byte(".")) || bytes.Contains(cell, []byte("://")))
	}
	return len(r.cells) == 1 && len(r.cells[0]) > longestName || slices.ContainsFunc(r.cells, isAddress)
}

// namesOf returns the names of a header's columns: in lower case, and each different.
func namesOf(header row) []string {
	names := make([]string, len(header.cells))
	taken, repeats := map[string]bool{}, map[string]int{}
	for c, cell := range header.cells {
		name := columnName(string(cell))
		if name == "" {
			name = positionalName(c)
		}
		for names[c] = name; taken[names[c]]; names[c] = name + "_" + strconv.Itoa(repeats[name]) {
			repeats[name]++
		}
		taken[names[c]] = true
	}
	return names
}

// columnName returns the name of the column that has a heading.
func columnName(heading string) string {
	return strings.ToLower(strings.Join(strings.Fields(heading), " "))
}

func positionalName(c int) string { return "_c" + strconv.Itoa(c) }

// vote says whether a file has a header.
func (h *head) vote(l layout) (verdict, error) {
	rows := l.rows[l.top:]
	switch v := judge(rows); {
	case l.rule != nil:
		return isHeader, nil
	case v == mixed:
		return v, fault.Corrupt(h.file, -1, "line %d, %.60q, may be a header or a row; the option 'header', 'true' or 'false', settles it",
			h.line(rows[0]), h.source(rows[0]))
	case v == unknown && (repeatsBelow(rows) || isProse(rows[0])):
		return isData, nil
	default:
		return v, nil
	}
}

// checkFirstRow refuses a first row of data that looks like a title, units or a second header.
func (h *head) checkFirstRow(l layout, o options) error {
	rows := l.rows[min(l.top+o.header, len(l.rows)):]
	if len(rows) < 2 {
		return nil
	}
	first, line := rows[0], h.line(rows[0])
	usual, _ := commonest(rows[1:], func(r row) int { return r.extent })
	onlyWords, v := !slices.ContainsFunc(first.cells, isValue), judge(rows)
	switch {
	case o.header == 0 && (len(first.cells) < usual && onlyWords || 2*first.filled <= usual && (v == isHeader || v == mixed)):
		return fault.Corrupt(h.file, -1, "line %d, %.60q, has fewer fields than the rows below it. If it is a title, the option 'skip'='%[1]d' "+
			"leaves it out; if the file has one column, 'separator'='' says so; if it is a row, 'header'='false'", line, h.source(first))
	case o.header > 0 && len(rows) > 2 && onlyWords && v == isHeader:
		return fault.Corrupt(h.file, -1, "line %d, %.60q, has words where the rows below it have numbers or dates. If it holds the names of the "+
			"columns, the option 'skip'='%d' says so; if units, 'header'='2'; if it is a row, 'header'='true'", line, h.source(first), line-1)
	}
	return nil
}

// A body is what the head of a file says of its rows of data.
type body struct {
	above  int // lines
	trims  bool
	header string // the line of names, if it is no row where it recurs
}

func (h *head) findBody(l layout, o options) body {
	b := body{above: h.linesAbove(l, o), trims: h.trims(l, o)}
	if o.header > 0 && len(l.rows) > 0 && l.rows[l.top].filled > 1 { // one name alone may well be a value too
		b.header = string(h.source(l.rows[l.top]))
	}
	return b
}

// linesAbove returns how many lines precede the first row of data.
func (h *head) linesAbove(l layout, o options) int {
	switch last := min(l.top+o.header, len(l.rows)) - 1; {
	case l.rule != nil:
		return h.line(*l.rule)
	case last >= 0:
		return countLines(bytes.TrimRight(h.text[:l.rows[last].end], "\r\n")) + 1
	case len(l.rows) > 0:
		return h.line(l.rows[0]) - 1
	}
	return max(o.skip, 0)
}
