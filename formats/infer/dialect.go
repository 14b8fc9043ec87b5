package infer

import (
	"bytes"
	"cmp"
	"slices"

	"hq/formats/serde"
)

// separators are those that are looked for. The comma is last, since it is the likeliest in a value.
const separators = "\x01\t;|,"

// announcedSeparator returns the separator of the first line that Excel understands, such as "sep=;".
func (h *head) announcedSeparator() (byte, bool) {
	line := bytes.TrimRight(h.text[:afterLine(h.text, 0)], "\r\n")
	if len(line) > len(`""`) && line[0] == '"' {
		line = bytes.Trim(line, `"`)
	}
	if rest, ok := bytes.CutPrefix(line, []byte("sep=")); ok && len(rest) == 1 && rest[0] != '"' && rest[0] != 0 {
		return rest[0], true
	}
	return 0, false
}

// A trial is a way to cut a head into rows.
type trial struct {
	dialect   serde.Quoting
	rows      []row
	malformed int
	width     int // the usual number of fields
	regular   int // rows of that width
}

// findDialect returns the dialect under which most rows have the same number of fields. It keeps
// what the given options say of it.
func (h *head) findDialect(o options, given map[string]string) serde.Quoting {
	if _, fixed := given[separatorOption]; fixed {
		return h.try(o, given, o.dialect.Separator).dialect
	} else if announced, ok := h.announcedSeparator(); ok {
		return h.try(o, given, announced).dialect
	}
	best := h.try(o, given, noSeparator)
	for _, separator := range []byte(separators) {
		if bytes.IndexByte(h.text, separator) < 0 || separator == o.dialect.Quote || separator == o.dialect.Escape {
			continue
		}
		if t := h.try(o, given, separator); t.isTable() && (best.width <= 1 || t.beats(best)) {
			best = t
		}
	}
	return best.dialect
}

// try cuts the head with a separator, and with the first way of quoting that leaves no field malformed.
func (h *head) try(o options, given map[string]string, separator byte) trial {
	standard := o.dialect
	standard.Separator = separator
	_, quoteFixed := given[quoteOption]
	_, escapeFixed := given[escapeOption]
	if separator == '\x01' && !quoteFixed { // Hive's own text has no quotes
		standard.Quote = 0
	}
	t := h.cut(standard, o.skip)
	if escaping := standard; !escapeFixed && standard.Quote != 0 && bytes.Contains(h.text, []byte{'\\', standard.Quote}) {
		escaping.Escape = '\\'
		if other := h.cut(escaping, o.skip); other.malformed < t.malformed {
			t = other
		}
	}
	// Programs that write tabs or lines seldom quote; with commas, a malformed quote is an error.
	if plain := standard; t.malformed > 0 && !quoteFixed && separator != ',' && separator != ';' {
		plain.Quote = 0
		if other := h.cut(plain, o.skip); other.regular == len(other.rows) {
			t = other
		}
	}
	return t
}

func (h *head) cut(dialect serde.Quoting, skip int) trial {
	t := trial{dialect: dialect}
	t.rows, t.malformed = h.rows(dialect, skip, mostHeadRows)
	divided := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return len(r.cells) == 1 && dialect.Separator != noSeparator })
	t.width, t.regular = commonest(divided, func(r row) int { return len(r.cells) })
	return t
}

// isTable reports whether the separator parts most rows from the first regular one on, and whether
// those outweigh the lines above, unless they are all regular.
func (t trial) isTable() bool {
	first := slices.IndexFunc(t.rows, func(r row) bool { return len(r.cells) == t.width })
	if t.width <= 1 || first < 0 {
		return false
	}
	divided := 0
	for _, r := range t.rows[first:] {
		if len(r.cells) > 1 {
			divided++
		}
	}
	rest := len(t.rows) - first
	switch {
	case first == 0:
		return 2*divided > rest
	case t.regular == 1: // one line of a list may well hold a comma
		return false
	}
	return 4*t.regular >= 3*rest || 2*t.regular > len(t.rows)
}

func (t trial) beats(other trial) bool {
	return cmp.Or(
		cmp.Compare(min(other.malformed, 1), min(t.malformed, 1)),
		cmp.Compare(t.regular, other.regular),
		cmp.Compare(t.valueShare(), other.valueShare()),
	) > 0
}

// valueShare returns the share of cells that are numbers or dates, which the wrong separator cuts or joins.
func (t trial) valueShare() float64 {
	values, cells := 0, 0
	for _, r := range t.rows {
		for _, cell := range r.cells {
			if cells++; isValue(cell) {
				values++
			}
		}
	}
	return float64(values) / float64(max(1, cells))
}
