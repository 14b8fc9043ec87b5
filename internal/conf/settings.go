// Package conf holds the settings of a session.
//
// The settings that hq obeys are declared once, as typed keys:
//
//	if conf.PrintHeader.Get(settings) { ... }
//
// Any other key can be set and read back, as in Hive. Below what is set lies the cluster's
// configuration, a Site, and below that the defaults.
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
	site   *Site
	server string // the version of the Metastore, which is the default of hq.compat

	confined bool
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
	if s.confined && !clientMaySet(name) {
		return Refusal("setting " + name)
	}
	if d := find(name); d != nil {
		if err := d.check(strings.TrimSpace(value)); err != nil {
			return fault.Errorf(fault.Semantic, "Invalid value '%s' for %s: %w", value, name, err)
		}
		name = d.name
	} else if strings.HasPrefix(name, "hq.") {
		return fault.Errorf(fault.Semantic, "Unknown setting %s%s", name, fault.DidYouMean(name, declaredNames()))
	}
	s.store(name, value)
	return nil
}

func (s *Settings) store(name, value string) {
	if s.values == nil {
		s.values = map[string]string{}
	}
	s.values[name] = value
}

// Unset returns a key to its default.
func (s *Settings) Unset(name string) {
	delete(s.values, currentName(name))
}

// Lookup returns the value of a key: the one that was set, else the site's, else the default of a
// declared key. A secret has none.
func (s *Settings) Lookup(name string) (value string, ok bool) {
	if d := find(name); d != nil {
		return s.text(d), true
	}
	if s.IsSecret(name) {
		return "", false
	}
	return s.given(name)
}

// given returns the value that was set, else the site's.
func (s *Settings) given(name string) (value string, ok bool) {
	if value, ok = s.Explicit(name); ok {
		return value, true
	}
	if p := s.Site().lookup(currentName(name)); p != nil {
		return p.value, true
	}
	return "", false
}

// FollowsServer reports whether a key's default depends on the Metastore's version.
func FollowsServer(name string) bool {
	d := find(name)
	return d != nil && (d.name == compatName || d.presets != nil)
}

// FollowServer makes a Metastore's version, such as "3.1", the default of hq.compat. "" undoes that.
func (s *Settings) FollowServer(version string) { s.server = version }

// Explicit returns the value that a key was given, and ignores defaults.
func (s *Settings) Explicit(name string) (value string, ok bool) {
	if s == nil {
		return "", false
	}
	value, ok = s.values[currentName(name)]
	return value, ok
}

// Changed returns a new map of the keys that were set, secrets included.
func (s *Settings) Changed() map[string]string {
	changed := map[string]string{}
	if s != nil {
		maps.Copy(changed, s.values)
	}
	return changed
}

// Portable returns a new map, free of secrets, of the keys that were set and of the declared keys
// that the cluster decides. Setting each on New gives every declared key its value in s.
func (s *Settings) Portable() map[string]string {
	portable := s.Changed()
	maps.DeleteFunc(portable, func(name, _ string) bool { return s.IsSecret(name) })
	for _, d := range declared {
		if s.Site().lookup(d.name) != nil || d.name == compatName && s != nil && s.server != "" {
			portable[d.name] = s.text(d)
		}
	}
	return portable
}

// All returns a new map of every key that Lookup knows.
func (s *Settings) All() map[string]string {
	all := s.Properties()
	maps.DeleteFunc(all, func(name, _ string) bool { return s.IsSecret(name) })
	maps.Copy(all, s.Portable())
	for _, d := range declared {
		all[d.name] = s.text(d)
	}
	return all
}

// Clone returns a copy that can be changed apart from s.
func (s *Settings) Clone() *Settings {
	if s == nil {
		return New()
	}
	return &Settings{values: s.Changed(), site: s.site, server: s.server, confined: s.confined}
}

// text returns the value in force for a declared key.
func (s *Settings) text(d *declaration) string {
	if s == nil {
		return d.fallback
	}
	if value, ok := s.values[d.name]; ok {
		return value
	}
	if p := s.site.lookup(d.name); p != nil && !p.secret {
		return p.value
	}
	if d.name == compatName && s.server != "" {
		return s.server
	}
	if d.presets != nil {
		if value, ok := d.presets[strings.TrimSpace(s.text(find(compatName)))]; ok {
			return value
		}
	}
	return d.fallback
}
