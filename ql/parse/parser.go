package parse

import (
	"fmt"
	"strings"

	"hq/internal/fault"
)

// The limits of a statement. Within them, parsing takes linear time and memory.
const (
	// MaxStatementBytes is the longest statement, after substitution; it is Hive's default too.
	MaxStatementBytes = 10 << 20
	// MaxNesting is how deeply parentheses, calls, subqueries and types may nest.
	MaxNesting = 1000
	// MaxHeight bounds the height of a tree, and so the recursion of whatever walks it. Each
	// operator of a chain such as a + b + c, and each join, adds one. AND, OR, || and UNION do not.
	MaxHeight = 10000
)

// Options are the settings that change the grammar.
type Options struct {
	// DoubleQuotedNames makes "x" a name and not a string (hive.support.quoted.identifiers=standard).
	DoubleQuotedNames bool
	// Parameters are the constants that the ? of the statement stand for, in order.
	Parameters []Literal
}

// Parse parses one statement, which may end with a semicolon. An error is of kind fault.Parse, or
// fault.Semantic for HiveQL that hq does not support, and has a place.
func Parse(text string, options Options) (Statement, error) {
	if command, ok, err := parseCommand(text); ok {
		if err == nil && len(options.Parameters) > 0 {
			return nil, fault.Errorf(fault.Semantic, "a command such as SET takes no parameters")
		}
		return command, err
	}
	return parseAll(text, options, func(p *parser) Statement {
		statement := p.statement()
		p.accept(";")
		return statement
	})
}

// ParseQuery parses a query, such as the text of a view.
func ParseQuery(text string) (*Query, error) { return parseAll(text, Options{}, (*parser).query) }

// ParseExpr parses an expression, such as the text of a constraint.
func ParseExpr(text string) (Expr, error) { return parseAll(text, Options{}, (*parser).expr) }

func parseAll[T any](text string, options Options, rule func(*parser) T) (T, error) {
	var none T
	if len(text) > MaxStatementBytes {
		return none, errTooLong()
	}
	tokens, err := tokenize(text, options)
	if err != nil {
		return none, err
	}
	p := &parser{src: text, tokens: tokens, parameters: options.Parameters}
	result := rule(p)
	if p.token().kind != endToken {
		p.syntaxError("missing EOF at %s near %s", p.quote(p.token()), p.quote(p.previous()))
	}
	if p.used < len(p.parameters) {
		p.fail(fault.Semantic, p.here(), "the statement has %d parameter markers, and was given %d values", p.used, len(p.parameters))
	}
	if p.err != nil {
		return none, p.err
	}
	return result, nil
}

func errTooLong() error {
	return fault.Errorf(fault.Parse, "the statement is longer than the limit of %d MB", MaxStatementBytes>>20)
}

// A parser descends recursively and never backtracks. The first error is kept, and moves the parser
// to the end token, where every loop stops; so rules return no errors, and never return nil.
type parser struct {
	src    string
	tokens []token
	i      int
	err    error

	parameters []Literal
	used       int // how many of them

	tried      []string // the keywords that would have been accepted at token i
	afterAlias int      // the token that follows the latest alias written without AS
	depth      int      // of rules that nest
	height     int      // of the tallest tree finished at this depth
}

func (p *parser) token() *token     { return &p.tokens[p.i] }
func (p *parser) previous() *token  { return &p.tokens[max(p.i-1, 0)] }
func (p *parser) peek(n int) *token { return &p.tokens[min(p.i+n, len(p.tokens)-1)] }
func (p *parser) here() At          { return At{p.token().pos()} }

// afterParentheses returns the token after the ")" that matches the current "(".
func (p *parser) afterParentheses() *token { return p.peek(int(p.token().partner) + 1 - p.i) }

func (p *parser) source(t *token) string { return p.src[t.start:t.end] }

// sourceFrom returns the text from the token at index first to the last one consumed.
func (p *parser) sourceFrom(first int) string {
	if p.i <= first {
		return ""
	}
	p.refuseParameters(first)
	return p.src[p.tokens[first].start:p.previous().end]
}

func (p *parser) advance() {
	p.i = min(p.i+1, len(p.tokens)-1)
	p.tried = p.tried[:0]
}

// at reports whether the next tokens are the given keywords or symbols.
func (p *parser) at(keys ...string) bool {
	for n, key := range keys {
		if p.peek(n).key != key {
			if n == 0 {
				p.tried = append(p.tried, key)
			}
			return false
		}
	}
	return true
}

// accept consumes the given tokens if they are all next.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	for range keys {
		p.advance()
	}
	return true
}

// acceptAny consumes and returns one of keys, or returns "".
func (p *parser) acceptAny(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		p.expectAny(key)
	}
}

func (p *parser) expectAny(keys ...string) string {
	key := p.acceptAny(keys...)
	if key == "" {
		p.mismatched(strings.ToUpper(strings.Join(keys, " or ")))
	}
	return key
}

// clause consumes first and then demands rest, or reports that first is not next.
func (p *parser) clause(first string, rest ...string) bool {
	if !p.accept(first) {
		return false
	}
	p.expect(rest...)
	return true
}

// list parses one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// parenthesized parses a list in parentheses.
func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// enter starts a rule that can contain itself. Use it as: defer p.leave(p.enter()).
func (p *parser) enter() (outerHeight int) {
	if p.depth++; p.depth > MaxNesting {
		p.fail(fault.Parse, p.here(), "the statement nests deeper than the limit of %d levels", MaxNesting)
	}
	outerHeight, p.height = p.height, 0
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.depth--
	p.height = max(outerHeight, p.height+1)
}

// grow counts a node that a loop puts on top of the tree so far.
func (p *parser) grow() {
	if p.height++; p.height > MaxHeight {
		p.fail(fault.Parse, p.here(), "a chain of operators or joins is longer than the limit of %d", MaxHeight)
	}
}

func (p *parser) fail(kind fault.Kind, at At, format string, args ...any) {
	if p.err == nil {
		p.err = fault.At(kind, at.Pos, format, args...)
	}
	p.i = len(p.tokens) - 1
}

// unsupported refuses a feature by name.
func (p *parser) unsupported(at At, feature string) {
	p.fail(fault.Semantic, at, "%s is not supported by hq", feature)
}

func (p *parser) syntaxError(format string, args ...any) {
	if p.err == nil {
		p.fail(fault.Parse, p.here(), "%s%s", fmt.Sprintf(format, args...), p.suggestion())
	}
}

func (p *parser) unrecognized(rule string) {
	p.syntaxError("cannot recognize input near %s %s %s in %s",
		p.quote(p.token()), p.quote(p.peek(1)), p.quote(p.peek(2)), rule)
}

func (p *parser) mismatched(wanted string) {
	p.syntaxError("mismatched input %s expecting %s near %s", p.quote(p.token()), wanted, p.quote(p.previous()))
}

func (p *parser) quote(t *token) string {
	if t.kind == endToken {
		return "'<EOF>'"
	}
	line, _, _ := strings.Cut(p.source(t), "\n")
	return fmt.Sprintf("'%.60s'", line)
}

// suggestion names a keyword near the offending word. A misspelt clause is often taken for an
// alias, so that the error is found one token late.
func (p *parser) suggestion() string {
	if p.afterAlias == p.i && p.i > 0 {
		if hint := didYouMeanKeyword(p.previous(), keywordsAfterAlias[:]); hint != "" {
			return hint
		}
	}
	return didYouMeanKeyword(p.token(), p.tried)
}

func didYouMeanKeyword(t *token, keywords []string) string {
	if t.kind != wordToken || isReserved(t.key) {
		return ""
	}
	var candidates []string
	for _, keyword := range keywords {
		if isWordByte(keyword[0]) {
			candidates = append(candidates, strings.ToUpper(keyword))
		}
	}
	return fault.DidYouMean(t.key, candidates)
}
