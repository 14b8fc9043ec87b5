package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hq/internal/fault"
)

// parseXML never quotes the file in an error: the text at the fault may be a password.
func parseXML(data []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, ascii io.Reader) (io.Reader, error) { return ascii, nil }
	root := new(element)
	if err := decoder.Decode(root); err != nil && !errors.Is(err, io.EOF) {
		line, _ := decoder.InputPos()
		return nil, fmt.Errorf("line %d is not well-formed XML in UTF-8", line)
	}
	return root, nil
}

// Limits of expansion. Hadoop's own is 20 substitutions.
const (
	maxVariableDepth = 20
	maxValueBytes    = 1 << 20
)

// expand replaces the variables in every value. One that takes in a secret becomes a secret.
func (s *Site) expand() error {
	done := map[*property]bool{} // false while it is being expanded
	var resolve func(p *property, depth int) bool
	resolve = func(p *property, depth int) bool {
		if finished, begun := done[p]; begun || depth > maxVariableDepth {
			return finished
		}
		done[p] = false
		p.value = substitute(p.value, func(name string) (string, bool) {
			if value, ok := processVariable(name); ok {
				p.secret = p.secret || secretName(name)
				return value, true
			}
			other := s.properties[currentName(name)]
			if other == nil || !resolve(other, depth+1) {
				return "", false
			}
			p.secret = p.secret || other.secret
			return other.value, true
		})
		done[p] = true
		return true
	}
	for name, p := range s.properties {
		if resolve(p, 0); len(p.value) > maxValueBytes {
			return fault.Errorf(fault.Environment, "%s: the value of %s is over %d bytes long", p.file, name, maxValueBytes)
		}
		p.secret = p.secret || holdsPassword(p.value)
	}
	return nil
}

// substitute replaces each ${name} that lookup knows, innermost first, and leaves the others as text.
func substitute(text string, lookup func(string) (string, bool)) string {
	if !strings.Contains(text, "${") {
		return text
	}
	var out []byte
	var open []int
	for i := 0; i < len(text) && len(out) <= maxValueBytes; i++ {
		if strings.HasPrefix(text[i:], "${") && len(open) < maxVariableDepth {
			open = append(open, len(out))
		}
		out = append(out, text[i])
		if text[i] != '}' || len(open) == 0 {
			continue
		}
		start := open[len(open)-1]
		open = open[:len(open)-1]
		if value, ok := lookup(string(out[start+2 : len(out)-1])); ok {
			out = append(out[:start], value...)
		}
	}
	return string(out)
}

// processVariable knows Hadoop's env.NAME, env.NAME-DEFAULT and env.NAME:-DEFAULT, Hive's env:NAME
// and system:NAME, and the JVM's properties that site files use.
func processVariable(name string) (string, bool) {
	if strings.HasPrefix(name, "env.") || strings.HasPrefix(name, "env:") {
		variable, fallback, hasFallback := strings.Cut(name[len("env."):], "-")
		variable, evenIfEmpty := strings.CutSuffix(variable, ":")
		value, ok := os.LookupEnv(variable)
		if hasFallback && (!ok || evenIfEmpty && value == "") {
			return fallback, true
		}
		return value, ok
	}
	switch strings.TrimPrefix(name, "system:") {
	case "user.name":
		if current, err := user.Current(); err == nil {
			return current.Username, true
		}
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "java.io.tmpdir":
		return os.TempDir(), true
	}
	return "", false
}

// secretName goes by the words of Hadoop's hadoop.security.sensitive-config-keys, and more.
func secretName(name string) bool {
	name = strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(name))
	return strings.HasSuffix(name, ".token") || strings.HasSuffix(name, ".pass") || slices.ContainsFunc([]string{
		"password", "passwd", "pswd", "pwd", "passphrase", "secret", "credential", "access.key", "accesskey", "account.key",
		"encryption.key", "private.key", "api.key", "apikey", "sas.", "zk.auth",
	}, func(word string) bool { return strings.Contains(name, word) })
}

var passwordInText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(password|passwd|pwd|secret|token)\w*\s*=|://[^/@\s]*:[^@\s]*@|jdbc:oracle:\w+:[^@]+@`)
})

// holdsPassword spots one in a JDBC URL, in options of a JVM, or in front of a host.
func holdsPassword(value string) bool {
	return strings.ContainsAny(value, "=@") && passwordInText().MatchString(value)
}

// markSecrets also follows the site's own lists: Hive's of prefixes, and Hadoop's of patterns.
func (s *Site) markSecrets() {
	items := func(name string) []string {
		if p := s.lookup(name); p != nil {
			return strings.FieldsFunc(p.value, func(c rune) bool { return c == ',' || c <= ' ' })
		}
		return nil
	}
	prefixes := items("hive.conf.hidden.list")
	var patterns []*regexp.Regexp
	for _, text := range items("hadoop.security.sensitive-config-keys") {
		if pattern, err := regexp.Compile(text); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	for name, p := range s.properties {
		p.secret = secretName(name) && find(name) == nil || holdsPassword(p.value) ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
	}
}

// IsSecret reports whether a key's value must not be shown: one of the site's secrets, or a
// credential of a file system or the Metastore that was set. A user's own keys are never hidden.
func (s *Settings) IsSecret(name string) bool {
	if p := s.Site().lookup(currentName(name)); p != nil && p.secret {
		return true
	}
	_, set := s.Explicit(name)
	return set && secretName(name) && slices.ContainsFunc([]string{"fs.", "dfs.", "hadoop.", "hive.", "javax.jdo.", "ssl."},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
