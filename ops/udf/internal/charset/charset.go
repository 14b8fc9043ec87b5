// Package charset converts between UTF-8 and the character sets that Java knows by name.
package charset

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// A Charset converts to and from one character set. It belongs to one goroutine.
type Charset struct {
	encoder, decoder transform.Transformer
	isUTF8           bool
	replacement      []byte // U+FFFD in the set, if it has it
}

// Named returns the character set with an IANA name, or one of Java's common aliases.
func Named(name string) (*Charset, error) {
	canonical := strings.ToUpper(strings.ReplaceAll(name, "_", "-"))
	canonical = strings.NewReplacer("UTF8", "UTF-8", "UTF16", "UTF-16", "UTF32", "UTF-32", "ISO8859", "ISO-8859", "CP125", "WINDOWS-125").Replace(canonical)
	if alias, found := map[string]string{"ASCII": "US-ASCII", "GB2312": "GBK", "SJIS": "SHIFT_JIS", "SHIFT-JIS": "SHIFT_JIS"}[canonical]; found {
		canonical = alias
	}
	var set encoding.Encoding
	switch canonical {
	case "UTF-32", "UTF-32BE":
		set = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "UTF-32LE":
		set = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	default:
		if set, _ = ianaindex.IANA.Encoding(canonical); set == nil {
			set, _ = ianaindex.IANA.Encoding(name)
		}
	}
	if set == nil {
		return nil, fmt.Errorf("unsupported character set %q", name)
	}
	c := &Charset{encoder: set.NewEncoder(), decoder: set.NewDecoder(), isUTF8: set == unicode.UTF8}
	if encoded, err := set.NewEncoder().Bytes([]byte(replacement)); err == nil {
		c.replacement = bytes.TrimPrefix(encoded, []byte("\xfe\xff"))
	}
	return c, nil
}

const replacement = string(utf8.RuneError)

// AppendEncoded appends the UTF-8 text s in the character set. It writes a question mark for each
// character that the set lacks, and then returns false.
func (c *Charset) AppendEncoded(dst, s []byte) ([]byte, bool) {
	if len(s) == 0 || c.isUTF8 && utf8.Valid(s) {
		return append(dst, s...), true
	}
	for exact := true; ; exact = false {
		var done int
		var err error
		if dst, done, err = transform.Append(c.encoder, dst, s); err == nil {
			return dst, exact
		}
		_, size := utf8.DecodeRune(s[done:])
		dst, s = append(dst, '?'), s[done+size:]
	}
}

// AppendDecoded appends s, which is in the character set, as UTF-8. It writes U+FFFD for each
// malformed sequence, and then returns false.
func (c *Charset) AppendDecoded(dst, s []byte) ([]byte, bool) {
	if c.isUTF8 && utf8.Valid(s) {
		return append(dst, s...), true
	}
	start := len(dst)
	dst, _, err := transform.Append(c.decoder, dst, s)
	replaced := bytes.Count(dst[start:], []byte(replacement))
	return dst, err == nil && (replaced == 0 || c.replacement != nil && replaced <= bytes.Count(s, c.replacement))
}
