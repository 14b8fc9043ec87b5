package ql

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/parse"
)

// The namespaces of variables, as they prefix a name.
const (
	hivevarPrefix  = "hivevar:"
	hiveconfPrefix = "hiveconf:"
	systemPrefix   = "system:"
	envPrefix      = "env:"
)

// cutNamespace splits a name after its namespace, which is "" if it has none.
func cutNamespace(name string) (namespace, key string) {
	for _, prefix := range [...]string{hivevarPrefix, hiveconfPrefix, systemPrefix, envPrefix} {
		if key, ok := strings.CutPrefix(name, prefix); ok {
			return prefix, key
		}
	}
	return "", name
}

// Set does what SET name=value does: name is a setting, or starts with hiveconf:, hivevar: or system:.
// The value is taken as it is.
func (s *Session) Set(name, value string) error {
	switch namespace, key := cutNamespace(name); {
	case key == "":
		return fault.Errorf(fault.Semantic, "SET needs a name before the =")
	case namespace == envPrefix:
		return fault.Errorf(fault.Semantic, "env:* variables can not be set")
	case namespace == hivevarPrefix, namespace == systemPrefix:
		s.variables[name] = value
		return nil
	case s.guest != nil && conf.Inert(key):
		s.variables[hiveconfPrefix+key] = value
		return nil
	default:
		s.ownFiles.notice(key)
		return s.settings.Set(key, value)
	}
}

// Get returns what SET name shows: a setting, or a variable of any namespace.
func (s *Session) Get(name string) (value string, ok bool) {
	if value, ok := s.variable(hiveconfPrefix + name); ok {
		return value, true
	}
	return s.variable(name)
}

// Enabled reports whether a boolean setting is on.
func (s *Session) Enabled(key conf.Key[bool]) bool { return key.Get(s.settings) }

// Substitute returns text with the values of its variables, as Execute would see it.
func (s *Session) Substitute(text string) (string, error) {
	text, _, err := s.substitute(text)
	return text, err
}

func (s *Session) substitute(text string) (result, unset string, err error) {
	if !conf.Substitute.Get(s.settings) {
		return text, "", nil
	}
	var refusal error
	result, unset, err = parse.Substitute(text, conf.SubstituteDepth.Get(s.settings), func(name string) (string, bool) {
		refusal = cmp.Or(refusal, s.checkReadable(name))
		return s.variable(name)
	})
	return result, unset, cmp.Or(refusal, err)
}

// variable returns the value of ${name}.
func (s *Session) variable(name string) (string, bool) {
	if s.guest != nil {
		return s.guestVariable(name)
	}
	switch namespace, key := cutNamespace(name); namespace {
	case envPrefix:
		return os.LookupEnv(key)
	case hiveconfPrefix:
		return s.settings.Lookup(key)
	case systemPrefix:
		if value, ok := s.variables[name]; ok {
			return value, true
		}
		return s.systemProperty(key)
	default:
		value, ok := s.variables[hivevarPrefix+key]
		return value, ok
	}
}

// systemProperty stands in for the JVM's properties, to which Hive's CLI adds each --hiveconf.
func (s *Session) systemProperty(key string) (string, bool) {
	switch key {
	case "user.name":
		return vfs.User(), true
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	case "java.io.tmpdir":
		return os.TempDir(), true
	}
	if s.engine.settings.IsSecret(key) {
		return "", false
	}
	return s.engine.settings.Explicit(key)
}

func (s *Session) runSet(set *parse.Set, out *delivery) error {
	switch {
	case set.Assign:
		return s.Set(set.Key, set.Value)
	case set.Key == "":
		return out.lines("set", s.listSettings(set.All))
	}
	if err := s.checkReadable(set.Key); err != nil {
		return err
	}
	if namespace, key := cutNamespace(set.Key); s.settings.IsSecret(key) || namespace != hivevarPrefix && !s.settings.Shows(key) && !conf.Inert(key) {
		return out.lines("set", []string{set.Key + " is a hidden config"})
	}
	if value, ok := s.Get(set.Key); ok {
		return out.lines("set", []string{set.Key + "=" + value})
	}
	if namespace, _ := cutNamespace(set.Key); namespace != "" {
		return fault.Errorf(fault.Semantic, "%s is undefined", set.Key)
	}
	return out.lines("set", []string{set.Key + " is undefined"})
}

func (s *Session) listSettings(withDefaults bool) []string {
	values := s.settings.Portable()
	if withDefaults {
		values = s.settings.All()
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return !s.settings.Shows(name) })
	for name, value := range s.variables {
		values[strings.TrimPrefix(name, hiveconfPrefix)] = value
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, name+"="+values[name])
	}
	return lines
}

// reset returns the named settings, or all, to what the session started with. Variables stay.
func (s *Session) reset(keys []string) {
	starting := s.startingSettings()
	s.ownFiles.stale = s.ownFiles.router != nil
	if len(keys) == 0 {
		s.settings = starting
		maps.DeleteFunc(s.variables, func(name, _ string) bool { return strings.HasPrefix(name, hiveconfPrefix) })
	}
	for _, key := range keys {
		s.settings.Restore(key, starting)
		delete(s.variables, hiveconfPrefix+key)
	}
}
