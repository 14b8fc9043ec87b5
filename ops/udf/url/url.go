// Package url holds the functions that take URLs apart, by the rules of java.net.URL.
package url

import (
	"bytes"
	"net/netip"
	"slices"

	"hq/internal/javaregex"
	"hq/ops/udf"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "parse_url", Usage: "parse_url(url, part[, key])",
			Doc: "A part of a URL: HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE or USERINFO; with QUERY and a key, that parameter's value. " +
				"NULL unless the protocol is one that Java knows: http, https, ftp, file, jar, jrt or mailto.",
			Examples: udf.Examples("parse_url('https://example.com:81/a?x=1&y=2', 'HOST')", "example.com",
				"parse_url('https://example.com:81/a?x=1&y=2', 'QUERY', 'y')", "2"),
			Bind: bindParse},
		{Name: "parse_url_tuple", Kind: udf.Table, Usage: "parse_url_tuple(url, part1, part2, ...)",
			Doc:      "One row with parts of a URL, named as for parse_url. `QUERY:key` is a parameter.",
			Examples: udf.Examples("parse_url_tuple('http://example.com/a?x=1', 'PATH', 'QUERY:x', 'REF')", "/a\t1\tNULL"), Bind: bindTuple},
	}
}

// A parser holds the parts of the URL that it last read. A part that is absent is nil.
type parser struct {
	protocol, authority, userInfo, host, path, query, ref []byte

	uncut bool // path still holds the query and the reference

	keys *udf.Compiler[*javaregex.Regexp]
}

func newParser(c *udf.Call, keyArgument int) *parser {
	return &parser{keys: udf.NewCompiler(c, keyArgument, func(key string) (*javaregex.Regexp, error) {
		return javaregex.Compile("(&|^)" + key + "=([^&]*)") // UDFParseUrl quotes nothing, and scripts use that
	})}
}

func bindParse(c *udf.Call) error {
	if err := c.Optional(types.String, 2, types.String, types.String, types.String); err != nil {
		return err
	}
	p := newParser(c, 2)
	if len(c.Args) == 2 {
		return udf.BinaryText(c, func(dst, url, part []byte) ([]byte, bool) {
			if !p.parse(url) {
				return nil, false
			}
			return p.appendPart(dst, part)
		})
	}
	return udf.TernaryText(c, func(dst, url, part, key []byte) ([]byte, bool) {
		if string(part) != "QUERY" || !p.parse(url) {
			return nil, false
		}
		return p.appendParameter(dst, key)
	})
}

func bindTuple(c *udf.Call) error {
	p := newParser(c, len(c.Args))
	return udf.Tuple(c, p.parse, func(dst []byte, _ int, part []byte) ([]byte, bool) {
		if key, found := bytes.CutPrefix(part, []byte("QUERY:")); found {
			return p.appendParameter(dst, key)
		}
		return p.appendPart(dst, part)
	})
}

// cut divides s at the first separator; what comes after is nil if there is none.
func cut(s []byte, separator byte) (before, after []byte) {
	if at := bytes.IndexByte(s, separator); at >= 0 {
		return s[:at], s[at+1:]
	}
	return s, nil
}

func (p *parser) parse(url []byte) bool { return p.parsePlain(url) || p.parseAny(url) }

// inPlainHost marks the bytes that mean nothing special in an authority.
var inPlainHost = func() (set [256]bool) {
	for c := range set {
		set[c] = !mayBeSyntax(byte(c)) || c == '.'
	}
	return set
}()

// parsePlain takes the usual URL, of HTTP and a bare host. It leaves the rest to be cut when it is wanted.
func (p *parser) parsePlain(url []byte) bool {
	start := len("http://")
	if len(url) <= start+1 || url[len(url)-1] <= ' ' {
		return false
	}
	if string(url[:len("https://")]) == "https://" {
		start++
	} else if string(url[:len("http://")]) != "http://" {
		return false
	}
	end := start
	for end < len(url) && inPlainHost[url[end]] {
		end++
	}
	if end == start || end < len(url) && url[end] != '/' && url[end] != '?' {
		return false
	}
	p.protocol, p.authority, p.userInfo, p.host = url[:start-len("://")], url[start:end], nil, url[start:end]
	p.path, p.uncut = url[end:], true
	return true
}

func (p *parser) cutPath() {
	if p.uncut {
		p.path, p.ref = cut(p.path, '#')
		p.path, p.query = cut(p.path, '?')
		p.uncut = false
	}
}

func (p *parser) parseAny(url []byte) bool {
	*p = parser{keys: p.keys}
	if url = types.TrimControl(url); len(url) >= 4 && url[3] == ':' && bytes.EqualFold(url[:3], []byte("url")) {
		url = url[4:]
	}
	protocol, rest := cut(url, ':')
	known := []string{"http", "https", "ftp", "file", "jar", "jrt", "mailto"}
	index := slices.IndexFunc(known, func(name string) bool { return len(name) == len(protocol) && bytes.EqualFold(protocol, []byte(name)) })
	if rest == nil || index < 0 {
		return false
	}
	p.protocol, p.host = protocol, rest[:0]
	rest, p.ref = cut(rest, '#')
	p.path, p.query = cut(rest, '?')
	switch {
	case known[index] == "jar":
		return bytes.Contains(rest, []byte("!/"))
	case known[index] == "mailto":
		return len(rest) > 0
	case !bytes.HasPrefix(p.path, []byte("//")) || bytes.HasPrefix(p.path, []byte("////")):
		return true
	}
	p.authority, _ = cut(p.path[2:], '/')
	p.path = p.path[2+len(p.authority):]
	return p.parseAuthority()
}

func (p *parser) parseAuthority() bool {
	address := p.authority
	if user, rest := cut(address, '@'); bytes.IndexByte(rest, '@') >= 0 {
		return true // Java finds neither a user nor a host
	} else if rest != nil {
		p.userInfo, address = user, rest
	}
	var port []byte
	if p.host, port = cut(address, ':'); len(address) > 0 && address[0] == '[' {
		literal, rest := cut(address[1:], ']')
		if ip, err := netip.ParseAddr(string(literal)); rest == nil || err != nil || !ip.Is6() || len(rest) > 0 && rest[0] != ':' {
			return false
		}
		p.host, port = address[:len(literal)+2], rest[min(1, len(rest)):]
	} else if slices.ContainsFunc(p.host, isForbiddenInHost) {
		return false
	}
	number, valid := types.ParseInteger(types.KindInt, port)
	return len(port) == 0 || valid && number >= -1
}

func isForbiddenInHost(c byte) bool {
	return c < ' ' || c == 0x7f || c == '[' || c == ']'
}

func (p *parser) appendPart(dst, name []byte) ([]byte, bool) {
	if string(name) == "HOST" {
		return append(dst, p.host...), p.host != nil
	}
	p.cutPath()
	var part []byte
	switch string(name) {
	case "PROTOCOL":
		for _, letter := range p.protocol {
			dst = append(dst, letter|0x20)
		}
		return dst, true
	case "FILE":
		if dst = append(dst, p.path...); p.query != nil {
			dst = append(append(dst, '?'), p.query...)
		}
		return dst, true
	case "PATH":
		part = p.path
	case "QUERY":
		part = p.query
	case "REF":
		part = p.ref
	case "AUTHORITY":
		part = p.authority
	case "USERINFO":
		part = p.userInfo
	}
	return append(dst, part...), part != nil
}

func (p *parser) appendParameter(dst, key []byte) ([]byte, bool) {
	if p.cutPath(); p.query == nil {
		return nil, false
	}
	if slices.ContainsFunc(key, mayBeSyntax) {
		re, ok := p.keys.Get(key)
		if !ok || !re.Find(p.query) {
			return nil, false
		}
		from, to := re.Group(2)
		if from < 0 {
			return nil, false
		}
		return append(dst, p.query[from:to]...), true
	}
	for rest := p.query; rest != nil; {
		var parameter []byte
		parameter, rest = cut(rest, '&')
		if len(parameter) > len(key) && parameter[len(key)] == '=' && bytes.HasPrefix(parameter, key) {
			return append(dst, parameter[len(key)+1:]...), true
		}
	}
	return nil, false
}

func mayBeSyntax(c byte) bool { return c != '_' && c != '-' && c-'0' >= 10 && (c|0x20)-'a' >= 26 }
