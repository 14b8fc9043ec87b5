package serde

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hq/internal/fault"
	"hq/vector"
)

// A charset is the value of serialization.encoding. All that hq takes agree with ASCII.
type charset struct {
	name string
	encoding.Encoding
}

// plainName drops what varies between the spellings of a charset's name.
func plainName(name string) string {
	name = strings.NewReplacer("-", "", "_", "", "code page", "", " ", "").Replace(strings.ToLower(name))
	for _, vendor := range []string{"x", "windows", "cp", "ibm", "ms", "iso"} {
		name = strings.TrimPrefix(name, vendor)
	}
	return name
}

// findCharset returns the charset of one of Java's names, or nil for UTF-8.
func findCharset(name string) (*charset, error) {
	plain := plainName(name)
	switch plain {
	case "", "utf8", "usascii", "ascii":
		return nil, nil
	case "gbk", "gb2312", "euccn", "936":
		return &charset{name, simplifiedchinese.GBK}, nil
	case "gb18030":
		return &charset{name, simplifiedchinese.GB18030}, nil
	case "big5", "big5hkscs", "950":
		return &charset{name, traditionalchinese.Big5}, nil
	case "shiftjis", "sjis", "31j", "932":
		return &charset{name, japanese.ShiftJIS}, nil
	case "eucjp":
		return &charset{name, japanese.EUCJP}, nil
	case "euckr", "949":
		return &charset{name, korean.EUCKR}, nil
	case "latin1", "l1":
		plain = "88591"
	case "latin2":
		plain = "88592"
	case "latin9":
		plain = "885915"
	case "tis620":
		plain = "874"
	}
	for _, candidate := range charmap.All {
		table, ok := candidate.(*charmap.Charmap)
		if ok && table.DecodeByte('A') == 'A' && plainName(table.String()) == plain {
			return &charset{name, table}, nil
		}
	}
	return nil, fault.Errorf(fault.Semantic, "serialization.encoding %q is not supported", name)
}

// FindEncoding returns the encoding of whole files that has a name, or nil for UTF-8.
func FindEncoding(name string) (encoding.Encoding, error) {
	if plain := plainName(name); strings.HasPrefix(plain, "utf16") {
		return unicode.UTF16(plain != "utf16be", unicode.UseBOM), nil
	}
	found, err := findCharset(name)
	if err != nil {
		return nil, fault.Errorf(fault.Semantic, "the encoding %q is not supported", name)
	} else if found == nil {
		return nil, nil
	}
	return found.Encoding, nil
}

// A transcoder converts records from one charset to another, in a buffer of its own.
type transcoder struct {
	transformer transform.Transformer
	rows        Rows
}

// convert returns the records converted, each before a line feed. If one fails, the result holds those before it.
func (t *transcoder) convert(data []byte, records []vector.Span) (Rows, error) {
	out, spans := t.rows.Data[:0], t.rows.Spans[:0]
	var err error
	for _, record := range records {
		start, text := len(out), data[record.Off:record.Off+record.Len]
		if !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
			out = append(out, text...)
		} else if out, _, err = transform.Append(t.transformer, out, text); err != nil {
			break
		}
		spans, out = append(spans, between(start, len(out))), append(out, '\n')
	}
	t.rows = Rows{Data: out, Spans: spans}
	return t.rows, err
}

// appendValidUTF8 appends text with U+FFFD for each broken sequence, as Java decodes it: the valid
// start of a sequence counts as one.
func appendValidUTF8(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			for size < len(text) && !utf8.FullRune(text[:size+1]) {
				size++
			}
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}
