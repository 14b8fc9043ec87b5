package render

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"hq/formats"
	"hq/formats/serde"
	"hq/internal/cli/screen"
	"hq/ql/catalog"
	"hq/vector/types"
)

// A layout is the text that a format puts around values.
type layout struct {
	head, foot []byte
	fields     []field
	after      string // each row
	notFirst   int    // how many bytes the first row leaves off its start
	null       string
}

type field struct {
	before string
	escape escaper // nil if no value of the column needs it
}

// An escaper appends a value so that it stays one value.
type escaper func(dst, text []byte) []byte

func newLayout(o Options, columns []formats.Column) layout {
	switch o.Format {
	case Hive:
		l := separated(columns, "", "\t", "\n", o.Null, nil)
		if o.Header {
			l.head = []byte(strings.Join(catalog.Names(columns), "\t") + "\n")
		}
		return l
	case Table: // for box, which finds the cells again by the tabs and line breaks that none holds
		return separated(columns, "", "\t", "\n", o.Null, screen.AppendVisible)
	case Vertical:
		return verticalLayout(o, columns)
	case JSON:
		return jsonLayout(columns)
	case Markdown:
		l := separated(columns, "| ", " | ", " |\n", o.Null, appendMarkdown)
		l.head = l.heading(columns, appendMarkdown)
		for _, column := range columns {
			if l.head = append(l.head, "|---"...); column.Type.IsNumeric() {
				l.head = append(l.head, ':')
			}
		}
		l.head = append(l.head, "|\n"...)
		return l
	}
	return delimitedLayout(o, columns)
}

// separated is a layout with the same text between all fields.
func separated(columns []formats.Column, first, between, last, null string, escape escaper) layout {
	l := layout{fields: make([]field, len(columns)), after: last, null: null}
	for c, column := range columns {
		if l.fields[c].before = between; c == 0 {
			l.fields[c].before = first
		}
		if !column.Type.IsNumeric() && column.Type.Kind != types.KindBoolean {
			l.fields[c].escape = escape
		}
	}
	return l
}

// heading returns the names of the columns, laid out as a row.
func (l *layout) heading(columns []formats.Column, escape escaper) (line []byte) {
	for c, column := range columns {
		line = escape(append(line, l.fields[c].before...), []byte(column.Name))
	}
	return append(line, l.after...)
}

func verticalLayout(o Options, columns []formats.Column) layout {
	l := separated(columns, "", "\n", "\n\n", o.Null, screen.AppendVisible)
	names, widest := visibleNames(columns), 0
	for _, name := range names {
		widest = max(widest, screen.Width(name))
	}
	for c, name := range names {
		l.fields[c].before += string(pad(name, widest+2-screen.Width(name)))
	}
	return l
}

func visibleNames(columns []formats.Column) [][]byte {
	names := make([][]byte, len(columns))
	for c, column := range columns {
		names[c] = screen.AppendVisible(nil, []byte(column.Name))
	}
	return names
}

func delimitedLayout(o Options, columns []formats.Column) layout {
	delimiter := o.Delimiter
	switch o.Format {
	case CSV:
		delimiter = ','
	case TSV:
		delimiter = '\t'
	}
	escape := quoter(delimiter, o, len(columns))
	l := separated(columns, "", string([]byte{delimiter}), "\n", o.Null, escape)
	if !strings.ContainsRune(",\t|;", rune(delimiter)) { // it may be part of a number
		for c := range l.fields {
			l.fields[c].escape = escape
		}
	}
	if o.Header {
		l.head = l.heading(columns, escape)
	}
	return l
}

// quoter returns an escaper that quotes as RFC 4180 does. It also quotes text that looks like NULL.
func quoter(delimiter byte, o Options, columns int) escaper {
	if o.SparingQuotes && columns == 1 {
		return func(dst, text []byte) []byte { return append(dst, text...) }
	}
	var special [256]bool
	special[delimiter], special['\n'], special['\r'], special['"'] = true, true, true, !o.SparingQuotes
	return func(dst, text []byte) []byte {
		needed := len(text) > 0 && text[0] == '"' || !o.SparingQuotes && (string(text) == o.Null || len(text) == 0 && columns == 1)
		for _, c := range text {
			needed = needed || special[c]
		}
		if !needed {
			return append(dst, text...)
		}
		dst = append(dst, '"')
		for _, c := range text {
			if dst = append(dst, c); c == '"' {
				dst = append(dst, c)
			}
		}
		return append(dst, '"')
	}
}

// jsonLayout is that of Beeline's JSONOutputFormat.
func jsonLayout(columns []formats.Column) layout {
	l := separated(columns, ",\n{", ",", "}", "null", appendJSON)
	l.head, l.foot, l.notFirst = []byte(`{"resultset":[`), []byte("\n]}\n"), len(",")
	for c, column := range columns {
		l.fields[c].before += string(appendJSON(nil, []byte(column.Name))) + ":"
		if column.Type.IsFloating() {
			l.fields[c].escape = appendJSONFloat
		}
	}
	return l
}

func appendJSON(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	return serde.AppendJSONString(dst, text)
}

// appendJSONFloat quotes NaN and the infinities, for which JSON has no number.
func appendJSONFloat(dst, text []byte) []byte {
	if text[len(text)-1] > '9' {
		return appendJSON(dst, text)
	}
	return append(dst, text...)
}

// appendMarkdown escapes what would end a cell, or start emphasis, code, a link or HTML.
func appendMarkdown(dst, text []byte) []byte {
	for {
		at := bytes.IndexAny(text, "\\|`*_~[]<>&$\n")
		if at < 0 {
			return screen.AppendVisible(dst, text)
		}
		if dst = screen.AppendVisible(dst, text[:at]); text[at] == '\n' {
			dst = append(dst, "<br>"...)
		} else {
			dst = append(dst, '\\', text[at])
		}
		text = text[at+1:]
	}
}
