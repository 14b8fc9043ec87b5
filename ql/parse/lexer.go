package parse

import (
	"strings"
	"unicode/utf8"

	"hq/internal/fault"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a name in backticks
	stringToken
	numberToken
	symbolToken
)

type token struct {
	key        string // what the grammar matches: a word in lower case, or a symbol; else ""
	start, end int32  // bytes of the source
	line, col  int32
	partner    int32 // for "(", the index of its ")" or of the end token
	kind       tokenKind
	opensQuery bool // for "(", whether it holds a query rather than an expression or a join
}

func (t *token) pos() fault.Pos { return fault.Pos{Line: int(t.line), Col: int(t.col)} }

// symbols lists longer spellings before their prefixes.
var symbols = [...]struct{ text, key string }{
	{",", ","}, {"(", "("}, {")", ")"}, {".", "."}, {"<=>", "<=>"}, {"<=", "<="}, {"<>", "<>"}, {"<", "<"},
	{">=", ">="}, {">", ">"}, {"==", "="}, {"=", "="}, {"!=", "<>"}, {"!", "not"}, {"||", "||"}, {"|", "|"},
	{"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"}, {"%", "%"}, {"&", "&"}, {"^", "^"}, {"~", "~"},
	{"[", "["}, {"]", "]"}, {":", ":"}, {";", ";"}, {"?", "?"},
	{"$elem$", "$elem$"}, {"$key$", "$key$"}, {"$value$", "$value$"},
}

type lexer struct {
	src       string
	options   Options
	offset    int
	line, col int32
}

// tokenize returns the tokens of src, the last of which is the end token.
func tokenize(src string, options Options) ([]token, error) {
	l := lexer{src: src, options: options, line: 1}
	tokens := make([]token, 0, len(src)/4+2)
	for {
		t, err := l.next()
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, t)
		if t.kind == endToken {
			pairParentheses(tokens)
			return tokens, nil
		}
	}
}

func (l *lexer) moveTo(offset int) {
	for _, r := range l.src[l.offset:offset] {
		l.col++
		if r == '\n' {
			l.line, l.col = l.line+1, 0
		}
	}
	l.offset = offset
}

func (l *lexer) next() (token, error) {
	l.moveTo(skipBlanks(l.src, l.offset))
	t := token{start: int32(l.offset), line: l.line, col: l.col}
	rest := l.src[l.offset:]
	var size int
	switch {
	case rest == "":
	case isQuote(rest[0]):
		var closed bool
		if size, closed = quotedSize(rest); !closed {
			return t, fault.At(fault.Parse, t.pos(), "the %c that opens here is never closed", rest[0])
		}
		t.kind = stringToken
		if rest[0] == '`' || rest[0] == '"' && l.options.DoubleQuotedNames {
			t.kind = quotedToken
		}
	case isWordByte(rest[0]):
		// The longest match wins, so 1e3 and 1L are numbers, and 1st is a name.
		t.kind, size = numberToken, numberSize(rest)
		if word := wordSize(rest); word > size {
			t.kind, size, t.key = wordToken, word, strings.ToLower(rest[:word])
		}
	default:
		t.kind = symbolToken
		if t.key, size = symbolAt(rest); size == 0 {
			return t, badCharacter(t.pos(), rest)
		}
	}
	l.moveTo(l.offset + size)
	t.end = int32(l.offset)
	return t, nil
}

func symbolAt(text string) (key string, size int) {
	if strings.HasPrefix(text, "/*") {
		return "", 0 // a closed comment would have been skipped
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol.text) {
			return symbol.key, len(symbol.text)
		}
	}
	return "", 0
}

func badCharacter(pos fault.Pos, text string) error {
	if strings.HasPrefix(text, "/*") {
		return fault.At(fault.Parse, pos, "the comment that opens here is never closed")
	}
	if size := variableSize(text); size > 0 {
		return fault.At(fault.Parse, pos, "the variable %s is not set", text[:size])
	}
	r, _ := utf8.DecodeRuneInString(text)
	return fault.At(fault.Parse, pos, "character %q not supported here", r)
}

// pairParentheses decides in one pass what each "(" holds, so that the parser never backtracks.
func pairParentheses(tokens []token) {
	last := len(tokens) - 1
	var closers []int32
	for i := last; i >= 0; i-- {
		switch t := &tokens[i]; t.key {
		case ")":
			closers = append(closers, int32(i))
		case "(":
			t.partner = int32(last)
			if n := len(closers); n > 0 {
				t.partner, closers = closers[n-1], closers[:n-1]
			}
			switch inner := &tokens[i+1]; inner.key {
			case "select", "with", "from":
				t.opensQuery = true
			case "values":
				t.opensQuery = tokens[i+2].key == "("
			case "(":
				t.opensQuery = inner.opensQuery && continuesQuery(tokens[min(int(inner.partner)+1, last)].key)
			}
		}
	}
}

func continuesQuery(key string) bool {
	switch key {
	case ")", "union", "intersect", "except", "minus", "order", "sort", "cluster", "distribute", "limit":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isQuote(c byte) bool { return c == '\'' || c == '"' || c == '`' }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isWordByte(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' }

func skipWhile(text string, i int, matches func(byte) bool) int {
	for i < len(text) && matches(text[i]) {
		i++
	}
	return i
}

func wordSize(text string) int { return skipWhile(text, 0, isWordByte) }

// numberSize returns the length of the number, with its suffix, at the start of text, or 0.
func numberSize(text string) int {
	digits := skipWhile(text, 0, isDigit)
	if digits == 0 {
		return 0
	}
	size := digits
	if size < len(text) && text[size] == '.' {
		size = skipWhile(text, size+1, isDigit)
	}
	if size+1 < len(text) && text[size]|0x20 == 'e' {
		exponent := size + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if end := skipWhile(text, exponent, isDigit); end > exponent {
			size = end
		}
	}
	switch suffix := strings.ToLower(text[size : size+wordSize(text[size:])]); suffix {
	case "d", "bd":
		return size + len(suffix)
	case "l", "s", "y":
		if size == digits {
			return size + 1
		}
	}
	return size
}

// quotedSize returns the length of the string or quoted name at the start of text.
func quotedSize(text string) (size int, closed bool) {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote != '`':
			i++
		case text[i] != quote:
		case quote == '`' && i+1 < len(text) && text[i+1] == '`':
			i++
		default:
			return i + 1, true
		}
	}
	return len(text), false
}

// commentEnd returns where the comment that starts at text[i] ends, or i if none starts there.
// A line's comment leaves its line break. As in Hive's CLI, # starts one only first on a line.
func commentEnd(text string, i int) int {
	switch rest := text[i:]; {
	case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "#") && startsLine(text, i):
		return skipWhile(text, i, func(c byte) bool { return c != '\n' })
	case strings.HasPrefix(rest, "/*"):
		if n := strings.Index(rest[2:], "*/"); n >= 0 {
			return i + n + 4
		}
	}
	return i
}

func startsLine(text string, i int) bool {
	before := strings.TrimRight(text[:i], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// skipBlanks returns the offset of the first byte from i on that is not space or comment.
func skipBlanks(text string, i int) int {
	for {
		i = skipWhile(text, i, isSpace)
		end := commentEnd(text, i)
		if end == i {
			return i
		}
		i = end
	}
}
