package conf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/vector/types"
)

// compatName is the key that selects presets.
const compatName = "hq.compat"

// A declaration is one row of the table of settings.
type declaration struct {
	name     string
	oldNames []string
	kind     string // the type, as the reference page shows it
	fallback string
	presets  map[string]string // the default under a value of hq.compat
	text     string
	check    func(string) error
}

// declared is complete once the package is initialised.
var declared []*declaration

func find(name string) *declaration {
	for _, d := range declared {
		if d.name == name || slices.Contains(d.oldNames, name) {
			return d
		}
	}
	return nil
}

func currentName(name string) string {
	if d := find(name); d != nil {
		return d.name
	}
	return name
}

func declaredNames() []string {
	names := make([]string, len(declared))
	for i, d := range declared {
		names[i] = d.name
	}
	return names
}

// A Key is a declared setting whose values are of type T.
type Key[T any] struct {
	*declaration
	parse func(string) (T, error)
}

// Name returns the key's current name.
func (k Key[T]) Name() string { return k.name }

// Get returns the value in force. It parses text, so call it once per statement, not per batch.
func (k Key[T]) Get(s *Settings) T {
	value, _ := k.parse(strings.TrimSpace(s.text(k.declaration))) // Set has checked it
	return value
}

// IsSet reports whether the key was given a value, by SET or by the site.
func (k Key[T]) IsSet(s *Settings) bool {
	_, ok := s.given(k.name)
	return ok
}

// formerly adds other names for the same setting.
func (k Key[T]) formerly(names ...string) Key[T] {
	k.oldNames = names
	return k
}

// preset gives the key another default under some values of hq.compat.
func (k Key[T]) preset(value string, versions ...string) Key[T] {
	if k.presets == nil {
		k.presets = map[string]string{}
	}
	for _, version := range versions {
		k.presets[version] = value
	}
	return k
}

func declare[T any](name, kind, fallback, text string, parse func(string) (T, error)) Key[T] {
	d := &declaration{name: name, kind: kind, fallback: fallback, text: text}
	d.check = func(value string) error {
		_, err := parse(value)
		return err
	}
	declared = append(declared, d)
	return Key[T]{d, parse}
}

func stringKey(name, fallback, text string) Key[string] {
	return declare(name, "text", fallback, text, func(value string) (string, error) { return value, nil })
}

// zoneKey declares the name of a time zone.
func zoneKey(name, fallback, text string) Key[string] {
	key := stringKey(name, fallback, text)
	key.check = func(value string) error {
		_, err := types.LoadZone(value)
		return err
	}
	return key
}

func boolKey(name, fallback, text string) Key[bool] {
	return declare(name, "boolean", fallback, text, func(value string) (bool, error) {
		switch strings.ToLower(value) {
		case "true", "on":
			return true, nil
		case "false", "off":
			return false, nil
		}
		return false, errors.New("expected true or false")
	})
}

func intKey(name, fallback string, least, most int, text string) Key[int] {
	return declare(name, "integer", fallback, text, func(value string) (int, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("expected an integer from %d to %d", least, most)
		}
		return n, nil
	})
}

// choiceKey declares a key whose value is one of choices. It ignores case, and Get returns the
// spelling in choices.
func choiceKey(name, fallback string, choices []string, text string) Key[string] {
	list := strings.Join(choices, ", ")
	return declare(name, list, fallback, text, func(value string) (string, error) {
		for _, choice := range choices {
			if strings.EqualFold(value, choice) {
				return choice, nil
			}
		}
		return "", fmt.Errorf("expected one of %s", list)
	})
}

// durationKey declares a time such as 600s, 5m or 200ms. A bare number counts seconds.
func durationKey(name, fallback, text string) Key[time.Duration] {
	return declare(name, "time", fallback, text, func(value string) (time.Duration, error) {
		unit := strings.TrimLeft(value, "0123456789")
		n, err := strconv.ParseInt(value[:len(value)-len(unit)], 10, 32)
		unit = strings.ToLower(strings.TrimSpace(unit))
		for _, known := range []struct {
			short, long string
			size        time.Duration
		}{{"", "sec", time.Second}, {"s", "sec", time.Second}, {"ms", "msec", time.Millisecond}, {"m", "min", time.Minute}, {"h", "hour", time.Hour}} {
			if err == nil && (unit == known.short || strings.HasPrefix(unit, known.long)) && n <= int64(math.MaxInt64/known.size) {
				return time.Duration(n) * known.size, nil
			}
		}
		return 0, errors.New("expected a time such as 200ms, 600s or 5m")
	})
}

// sizeKey declares a number of bytes. The empty value is 0.
func sizeKey(name, fallback, text string) Key[int64] {
	return declare(name, "size", fallback, text, parseSize)
}

// parseSize reads sizes such as 512MB or 1.5g. Units are powers of 1024, as in HiveConf.toSizeBytes.
func parseSize(value string) (int64, error) {
	if value == "" {
		return 0, nil
	}
	lower := strings.ToLower(value)
	unit := strings.TrimLeft(lower, "0123456789.")
	digits := lower[:len(lower)-len(unit)]
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && unit == "" {
		return n, nil
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(unit), "ib"), "b")
	power := slices.Index([]string{"", "k", "m", "g", "t", "p"}, prefix)
	n, err := strconv.ParseFloat(digits, 64)
	bytes := math.Ldexp(n, 10*power)
	if err != nil || power < 0 || bytes >= math.MaxInt64 {
		return 0, errors.New("expected a size such as 65536, 512MB or 2GB")
	}
	return int64(bytes), nil
}
