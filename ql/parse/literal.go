package parse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape decodes the inside of a string literal as BaseSemanticAnalyzer.unescapeSQLString does.
func unescape(body string) string {
	if !strings.Contains(body, `\`) {
		return body
	}
	out := make([]byte, 0, len(body))
	for body != "" {
		plain, rest, _ := strings.Cut(body, `\`)
		out = append(out, plain...)
		if rest == "" {
			break
		}
		var size int
		out, size = appendEscape(out, rest)
		body = rest[size:]
	}
	return string(out)
}

// appendEscape decodes the escape that follows a backslash, and returns its length.
func appendEscape(out []byte, text string) ([]byte, int) {
	if unit, ok := utf16Escape(text); ok {
		after, _ := strings.CutPrefix(text[5:], `\`)
		if low, ok := utf16Escape(after); ok && len(after) < len(text[5:]) {
			if r := utf16.DecodeRune(unit, low); r != utf8.RuneError {
				return utf8.AppendRune(out, r), 11
			}
		}
		if utf16.IsSurrogate(unit) {
			unit = '?' // Java's encoding of half a pair
		}
		return utf8.AppendRune(out, unit), 5
	}
	if len(text) >= 3 {
		if code, err := strconv.ParseUint(text[:3], 8, 7); err == nil {
			return append(out, byte(code)), 3
		}
	}
	if i := strings.IndexByte("0bnrtZ", text[0]); i >= 0 {
		return append(out, "\x00\b\n\r\t\x1a"[i]), 1
	}
	if text[0] == '%' || text[0] == '_' {
		out = append(out, '\\') // kept for LIKE
	}
	return append(out, text[0]), 1
}

func utf16Escape(text string) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(unit), err == nil
}

var numberSuffixes = [...]struct {
	text string
	kind LiteralKind
}{{"bd", DecimalLiteral}, {"d", DoubleLiteral}, {"l", BigIntLiteral}, {"s", SmallIntLiteral}, {"y", TinyIntLiteral}}

func classifyNumber(text string) (LiteralKind, string) {
	text = strings.ToLower(text)
	for _, suffix := range numberSuffixes {
		if digits, ok := strings.CutSuffix(text, suffix.text); ok {
			return suffix.kind, digits
		}
	}
	switch {
	case strings.Contains(text, "e"):
		return DoubleLiteral, text
	case strings.Contains(text, "."):
		return DecimalLiteral, text
	}
	return IntegerLiteral, text
}

// literal parses a constant, or returns nil if there is none here.
func (p *parser) literal() *Literal {
	lit := &Literal{At: p.here()}
	switch t := p.token(); {
	case t.kind == numberToken:
		lit.Kind, lit.Text = classifyNumber(p.source(t))
		p.advance()
	case t.kind == stringToken:
		lit.Kind, lit.Text = StringLiteral, p.adjacentStrings()
	case t.key == "?":
		return p.parameter()
	case t.key == "null":
		p.advance()
	case t.key == "true", t.key == "false":
		lit.Kind, lit.Text = BooleanLiteral, t.key
		p.advance()
	case p.peek(1).kind != stringToken:
		return nil
	case p.accept("date"):
		lit.Kind, lit.Text = DateLiteral, p.string()
	case p.accept("timestamp"):
		lit.Kind, lit.Text = TimestampLiteral, p.string()
	case p.accept("timestamplocaltz"):
		lit.Kind, lit.Text = TimestampTZLiteral, p.string()
	default:
		return nil
	}
	return lit
}

func (p *parser) adjacentStrings() string {
	var text strings.Builder
	for p.token().kind == stringToken {
		text.WriteString(p.string())
	}
	return text.String()
}

// signedLiteral parses a constant where no expression is allowed.
func (p *parser) signedLiteral() *Literal {
	negative := p.peek(1).kind == numberToken && p.accept("-")
	lit := p.literal()
	if lit == nil {
		p.unrecognized("constant")
		return &Literal{}
	}
	if negative {
		lit.Text = "-" + lit.Text
	}
	return lit
}

func (p *parser) string() string { return unescape(p.rawString()) }

// rawString parses a string and leaves its escapes as they were written.
func (p *parser) rawString() string {
	t := p.token()
	if t.kind != stringToken {
		p.mismatched("StringLiteral")
		return ""
	}
	p.advance()
	return p.src[t.start+1 : t.end-1]
}

// count parses a whole number that is not negative.
func (p *parser) count() int64 {
	if p.token().key == "?" {
		return p.countParameter()
	}
	n, err := strconv.ParseInt(p.source(p.token()), 10, 64)
	if err != nil {
		p.mismatched("Number")
		return 0
	}
	p.advance()
	return n
}
