package serde

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"hq/formats"
	"hq/internal/fault"
	"hq/vector/types"
)

// Simple is LazySimpleSerDe: delimited text, with a separator of one byte for each level of nesting.
type Simple struct{}

// Textual implements SerDe.
func (Simple) Textual() bool { return true }

// A syntax is what the properties of a table say of its text (LazySerDeParameters).
type syntax struct {
	separators []byte // by level; fields are level zero
	null       string
	neverNull  bool // no text means NULL
	padded     bool // Base64 without its padding is other text
	takesRest  bool // the last field of a row or struct holds whatever follows
	escaped    bool
	escape     byte
	escapeCRLF bool
	base64     bool
	charset    *charset // nil for UTF-8
}

func newSyntax(env formats.Env, properties map[string]string) (*syntax, error) {
	flag := func(name string) bool { return strings.EqualFold(properties[name], "true") }
	s := &syntax{
		separators: defaultSeparators(),
		null:       `\N`,
		takesRest:  flag("serialization.last.column.takes.rest"),
		escapeCRLF: flag("serialization.escape.crlf"),
		base64:     true,
	}
	s.separators[0] = byteProperty(env, properties, 1, "field.delim", "serialization.format")
	s.separators[1] = byteProperty(env, properties, 2, "collection.delim", "colelction.delim") // so Hive 1 and 2 spell it
	s.separators[2] = byteProperty(env, properties, 3, "mapkey.delim")
	switch {
	case flag("hive.serialization.extend.additional.nesting.levels"):
	case flag("hive.serialization.extend.nesting.levels"):
		s.separators = s.separators[:24]
	default:
		s.separators = s.separators[:8]
	}
	if null, ok := properties["serialization.null.format"]; ok {
		s.null = null
	}
	if _, s.escaped = properties["escape.delim"]; s.escaped {
		s.escape = byteProperty(env, properties, '\\', "escape.delim")
	}
	if text, ok := properties["hive.serialization.decode.binary.as.base64"]; ok {
		s.base64 = strings.EqualFold(text, "true")
	}
	var err error
	s.charset, err = findCharset(properties["serialization.encoding"])
	return s, err
}

// defaultSeparators returns the control bytes that are neither white space nor ESC, and then the high bytes.
func defaultSeparators() []byte {
	var separators []byte
	for c := 1; c < 256; c++ {
		if c >= 128 || c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c)) {
			separators = append(separators, byte(c))
		}
	}
	return separators
}

// byteProperty reads the first of the named properties that is set, as LazyUtils.getByte does: a
// number is a byte's code, and of other text only the first character counts.
func byteProperty(env formats.Env, properties map[string]string, fallback byte, names ...string) byte {
	for _, name := range names {
		text, ok := properties[name]
		if !ok {
			continue
		}
		if code, err := strconv.ParseInt(text, 10, 8); err == nil {
			return byte(code)
		}
		if text == "" {
			break
		}
		c := text[0]
		if first, size := utf8.DecodeRuneInString(text); size > 1 {
			c = byte(first)
		}
		if len(text) > 1 {
			env.Warn(fmt.Sprintf("%s is %q, but a delimiter is one byte: only %s counts", name, text, showByte(c)))
		}
		return c
	}
	return fallback
}

// showByte spells a byte as a HiveQL literal.
func showByte(c byte) string {
	switch {
	case c == '\t' || c == '\n' || c == '\r' || ' ' <= c && c <= '~':
		return strconv.QuoteRune(rune(c))
	default:
		return fmt.Sprintf(`'\%03o'`, c)
	}
}

// levels returns how many separators a value of t uses.
func levels(t *types.Type) int {
	inner := 0
	for _, elem := range t.Elems {
		inner = max(inner, levels(elem))
	}
	return ownLevels(t) + inner
}

func ownLevels(t *types.Type) int {
	switch {
	case t.Kind == types.KindMap:
		return 2
	case t.IsNested():
		return 1
	}
	return 0
}

func (s *syntax) checkNesting(column formats.Column) error {
	if need := levels(column.Type); need >= len(s.separators) {
		return fault.Errorf(fault.Semantic, "column %s needs %d levels of nesting, and this text table has separators for %d; "+
			"the SerDe property hive.serialization.extend.additional.nesting.levels=true gives it %d",
			column.Name, need, len(s.separators)-1, len(defaultSeparators())-1)
	}
	return nil
}
