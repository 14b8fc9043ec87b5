package ddl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// likePattern compiles a pattern of LIKE. For names it also ignores case, takes '|' between
// alternatives, and takes '*' for '%', which is all that Hive knew before version 4.
func likePattern(pattern string, forNames bool) *regexp.Regexp {
	var out strings.Builder
	escaped := false
	for _, c := range pattern {
		switch {
		case escaped:
			out.WriteString(regexp.QuoteMeta(string(c)))
			escaped = false
		case c == '\\':
			escaped = true
		case c == '%' || c == '*' && forNames:
			out.WriteString(".*")
		case c == '_':
			out.WriteByte('.')
		case c == '|' && forNames:
			out.WriteByte('|')
		default:
			out.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	flags := "(?s)"
	if forNames {
		flags = "(?is)"
	}
	return regexp.MustCompile(flags + "^(?:" + out.String() + ")$")
}

// Matching returns the names that the pattern of a SHOW statement picks. A nil pattern picks all.
func Matching(pattern *string, names []string) []string {
	if pattern == nil {
		return names
	}
	re := likePattern(strings.TrimSpace(*pattern), true)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !re.MatchString(name) })
}

// escape writes control characters as Java source does, and puts a backslash before each of quoted.
// With ascii it also writes other scripts as \uXXXX.
func escape(s, quoted string, ascii bool) string {
	var out strings.Builder
	for _, c := range s {
		switch short := strings.IndexRune("\b\t\n\f\r", c); {
		case short >= 0:
			out.WriteString(`\` + "btnfr"[short:short+1])
		case strings.ContainsRune(quoted, c):
			out.WriteString(`\` + string(c))
		case c < ' ' || ascii && c > 0x7f:
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, `\u%04X`, unit)
			}
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// quoteText returns a string literal (HiveStringUtils.escapeHiveCommand).
func quoteText(s string) string { return "'" + escape(s, `'\;`, false) + "'" }

// escapeControls keeps a value on one line and in one cell (HiveStringUtils.escapeJava).
func escapeControls(s string) string { return escape(s, `"\`, false) }

// javaList and javaMap print as Java's collections do.
func javaList(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func javaMap(m map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, key+"="+m[key])
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func mapped[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// cellWidth is ShowUtils.ALIGNMENT.
const cellWidth = 20

func pad(s string) string {
	return s + strings.Repeat(" ", max(0, cellWidth-len(utf16.Encode([]rune(s)))))
}

// A sheet is text in the layout of DESCRIBE.
type sheet struct{ strings.Builder }

// row writes padded cells. The further lines of the last one go below it.
func (s *sheet) row(cells ...string) {
	indent := ""
	for _, cell := range cells[:len(cells)-1] {
		s.WriteString(pad(cell) + "\t")
		indent += strings.Repeat(" ", len(pad(cell))) + "\t"
	}
	s.lines(cells[len(cells)-1], indent)
}

// field writes a name and its value.
func (s *sheet) field(name, value string) {
	s.WriteString(pad(name) + "\t")
	s.lines(value, "\t"+strings.Repeat(" ", len(pad(name)))+"\t")
}

func (s *sheet) lines(value, indent string) {
	for i, line := range strings.Split(strings.TrimRight(strings.ReplaceAll(value, "\r", "\n"), "\n"), "\n") {
		if i > 0 {
			s.WriteString(indent)
		}
		s.WriteString(pad(line) + "\n")
	}
}

func (s *sheet) heading(title string) { s.WriteString("\n# " + title + "\n") }

// parameters writes properties below a title, unless there are none.
func (s *sheet) parameters(title string, values map[string]string, ascii bool) {
	if len(values) > 0 {
		s.WriteString(title + "\n")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.WriteByte('\t')
		s.field(key, escape(values[key], `"\`, ascii))
	}
}
