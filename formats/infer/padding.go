package infer

import (
	"slices"
	"unicode/utf8"
)

// trims reports whether the blanks around a file's values are layout, as in "a, b, c". Where only some
// values have them, they are data, as RFC 4180 has it.
func (h *head) trims(l layout, o options) bool {
	if o.trim != nil {
		return *o.trim
	}
	rows := l.rows[l.top:]
	if len(rows) == 0 {
		return false
	}
	p := padding{h.text, o.dialect.Separator}
	if o.header == 0 {
		return p.followsSeparators(rows, 1)
	}
	header, padded := rows[0], 0
	for _, at := range header.separators {
		if p.isBlank(at-1) || p.isBlank(at+1) {
			padded++
		}
	}
	indented := func(r row) bool { return p.isBlank(r.start) }
	trailing := func(r row) bool { return p.isBlank(r.start + len(h.source(r)) - 1) }
	return 2*padded > len(header.separators) || padded > 0 && p.isAligned(rows) ||
		all(rows, indented) || all(rows, trailing) || p.followsSeparators(rows[1:], 2)
}

func all(rows []row, has func(row) bool) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return !has(r) })
}

// A padding looks for blanks in the text of a head.
type padding struct {
	text      []byte
	separator byte
}

func (p padding) isBlank(at int) bool {
	return at >= 0 && at < len(p.text) && p.text[at] != p.separator && (p.text[at] == ' ' || p.text[at] == '\t')
}

// followsSeparators reports whether a blank follows nine in ten of the separators that a value follows,
// and no fewer than least.
func (p padding) followsSeparators(rows []row, least int) bool {
	padded, separators := 0, 0
	for _, r := range rows {
		for c, at := range r.separators {
			if len(r.cells[c+1]) == 0 {
				continue
			}
			if separators++; p.isBlank(at + 1) {
				padded++
			}
		}
	}
	return padded >= least && 10*padded >= 9*separators
}

// isAligned reports whether the separators of all rows stand below one another.
func (p padding) isAligned(rows []row) bool {
	places := func(r row) (found []int) {
		from := r.start
		for _, at := range r.separators {
			found, from = append(found, utf8.RuneCount(p.text[from:at])), at
		}
		return found
	}
	first := places(rows[0])
	return all(rows[1:], func(r row) bool { return slices.Equal(places(r), first) })
}
