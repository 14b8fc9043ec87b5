package parse

import (
	"iter"
	"strings"
)

// A ScriptStatement is one statement of a script.
type ScriptStatement struct {
	Text   string // from its first token, without the semicolon
	Offset int    // of Text in the script
	Line   int    // on which Text starts, from 1
	Ended  bool   // whether it would be the same if the script went on
}

// Split yields the statements of a script, and skips empty ones. A semicolon in a string, a quoted
// name or a comment, or after a backslash, does not end a statement. A shell command, which starts
// with !, also ends with its line, and !connect only there.
func Split(script string) iter.Seq[ScriptStatement] {
	return func(yield func(ScriptStatement) bool) {
		line, counted := 1, 0
		for start := skipBlanks(script, 0); start < len(script); {
			line += strings.Count(script[counted:start], "\n")
			counted = start
			end := start + scan(script[start:], true, func(int, int) {})
			text := strings.TrimRight(script[start:end], " \t\r\n")
			ended := end < len(script)
			if ended && IsCommand(text) && strings.ContainsAny(text, "'\"`") {
				ended = strings.Contains(script[end:], "\n") // until then, a quote may yet be closed
			}
			if text != "" && !yield(ScriptStatement{Text: text, Offset: start, Line: line, Ended: ended}) {
				return
			}
			start = skipBlanks(script, min(end+1, len(script)))
		}
	}
}

// StripComments returns one statement without its comments. What remains keeps its line and column.
func StripComments(statement string) string {
	var out strings.Builder
	copied := 0
	blank := func(start, end int) {
		out.WriteString(statement[copied:start])
		for _, r := range statement[start:end] {
			if r != '\n' {
				r = ' '
			}
			out.WriteRune(r)
		}
		copied = end
	}
	first := skipBlanks(statement, 0)
	blank(0, first)
	scan(statement[first:], false, func(start, end int) { blank(first+start, first+end) })
	return strings.TrimRight(out.String()+statement[copied:], " \t\r\n")
}

// scan walks the statement at the start of text, and calls comment with the bounds of each comment.
// It returns where the statement ends, if toSemicolon is set.
func scan(text string, toSemicolon bool, comment func(start, end int)) int {
	shell, command := strings.HasPrefix(text, "!"), IsCommand(text)
	if shell {
		text = text[:shellLineSize(text)]
		if startsWithWords(text[1:], "connect") {
			return len(text) // a JDBC URL holds semicolons
		}
	}
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == ';' && toSemicolon:
			return i
		case c == '\\':
			i += 2
		case isQuote(c):
			size, closed := quotedSize(text[i:])
			if command && (!closed || holdsStatements(text[i:i+size])) {
				size = 1 // the apostrophe in SET note=it's must not swallow the script
			}
			i += size
		case shell || command && c == '/':
			i++
		default:
			end := commentEnd(text, i)
			if end > i {
				comment(i, end)
			} else if strings.HasPrefix(text[i:], "/*") {
				return len(text) // never closed
			}
			i = max(end, i+1)
		}
	}
	return len(text)
}

func holdsStatements(quoted string) bool {
	return strings.Contains(quoted, ";") && strings.Contains(quoted, "\n")
}

// shellLineSize returns the length of the first line, with the lines that a backslash joins to it.
func shellLineSize(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}
