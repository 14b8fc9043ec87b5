// Package conf holds the settings of a session.
//
// The settings that hq obeys are declared once, in keys.go, as typed keys:
//
//	if conf.PrintHeader.Get(settings) { ... }
//
// Any other key can be set and read back, as in Hive.
package conf

import (
	"maps"
	"strings"

	"hq/internal/fault"
)

// Settings maps keys to the values that were set. The zero value, and for reading a nil pointer,
// hold only defaults. Many goroutines may read one Settings while none changes it; a statement
// runs on a clone of its session's.
type Settings struct {
	values map[string]string // declared keys are stored under their current name
}

// New returns Settings that hold only defaults.
func New() *Settings { return &Settings{} }

// Of returns Settings made from alternating keys and values. It panics on an invalid value,
// so it is for constants only.
func Of(pairs ...string) *Settings {
	s := New()
	for i := 0; i < len(pairs); i += 2 {
		if err := s.Set(pairs[i], pairs[i+1]); err != nil {
			panic(err)
		}
	}
	return s
}

// Set gives a key a value. It refuses a value that does not suit a declared key, and an
// undeclared key in hq's own namespace, which can only be a slip.
func (s *Settings) Set(name, value string) error {
	if d := find(name); d != nil {
		if err := d.check(strings.TrimSpace(value)); err != nil {
			return fault.Errorf(fault.Semantic, "Invalid value '%s' for %s: %w", value, name, err)
		}
		name = d.name
	} else if strings.HasPrefix(name, "hq.") {
		return fault.Errorf(fault.Semantic, "Unknown setting %s%s", name, fault.DidYouMean(name, declaredNames()))
	}
	if s.values == nil {
		s.values = map[string]string{}
	}
	s.values[name] = value
	return nil
}

// Unset returns a key to its default.
func (s *Settings) Unset(name string) {
	delete(s.values, currentName(name))
}

// Lookup returns the value of a key: the one that was set, else the default of a declared key.
func (s *Settings) Lookup(name string) (value string, ok bool) {
	if d := find(name); d != nil {
		return s.text(d), true
	}
	return s.Explicit(name)
}

// Explicit returns the value that a key was given, and ignores defaults.
func (s *Settings) Explicit(name string) (value string, ok bool) {
	if s == nil {
		return "", false
	}
	value, ok = s.values[currentName(name)]
	return value, ok
}

// Changed returns a new map of the keys that were set. Setting each on New rebuilds s.
func (s *Settings) Changed() map[string]string {
	changed := map[string]string{}
	if s != nil {
		maps.Copy(changed, s.values)
	}
	return changed
}

// All returns a new map of every declared key and every key that was set.
func (s *Settings) All() map[string]string {
	all := s.Changed()
	for _, d := range declared {
		all[d.name] = s.text(d)
	}
	return all
}

// Clone returns a copy that shares nothing with s.
func (s *Settings) Clone() *Settings { return &Settings{values: s.Changed()} }

// text returns the value in force for a declared key.
func (s *Settings) text(d *declaration) string {
	if s == nil {
		return d.fallback
	}
	if value, ok := s.values[d.name]; ok {
		return value
	}
	if value, ok := d.presets[strings.TrimSpace(s.values[compatName])]; ok {
		return value
	}
	return d.fallback
}
