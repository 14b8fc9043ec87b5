package ppr

import (
	"strconv"
	"strings"
)

// DefaultPartition stands in a partition's name for NULL and for the empty string.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// needsEscape lists the bytes of FileUtils.escapePathName. Space and '+' are not among them.
func needsEscape(c byte) bool {
	return c < ' ' || c == 0x7f || strings.IndexByte("\"#%'*/:=?\\{[]^", c) >= 0
}

// AppendEscaped appends a key or value as it is spelt in a partition's name. The result holds no
// slash, so with its "key=" before it, it is always one new element of a path.
func AppendEscaped[S string | []byte](dst []byte, s S) []byte {
	if len(s) == 0 {
		return append(dst, DefaultPartition...)
	}
	const hex = "0123456789ABCDEF"
	for i := range len(s) {
		if c := s[i]; needsEscape(c) {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// Unescape decodes each %XX once. Any other '%' stands for itself.
func Unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				out.WriteRune(rune(code)) // FileUtils.unescapePathName makes a character, not a byte
				i += 2
				continue
			}
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// MakeName returns the name of a partition, such as "dt=2024-01-05/k=a%2Fb". There may be fewer
// values than keys, which gives a prefix.
func MakeName(keys, values []string) string {
	var name []byte
	for i, value := range values {
		if i > 0 {
			name = append(name, '/')
		}
		name = append(AppendEscaped(name, strings.ToLower(keys[i])), '=')
		name = AppendEscaped(name, value)
	}
	return string(name)
}

// AppendValues appends the decoded values in a partition's name. NULL stays DefaultPartition.
// It allocates only for a value with an escape.
func AppendValues(dst []string, name string) []string {
	for element := range strings.SplitSeq(name, "/") {
		_, value, _ := strings.Cut(element, "=")
		dst = append(dst, Unescape(value))
	}
	return dst
}

// ParseElement decodes one directory name, such as "Year=2024", into a lower-case key and a value.
// ok is false if the name does not have that form.
func ParseElement(element string) (key, value string, ok bool) {
	key, value, _ = strings.Cut(element, "=")
	if key == "" || value == "" {
		return "", "", false
	}
	return strings.ToLower(Unescape(key)), Unescape(value), true
}
