package conf

import (
	"strings"
	"testing"
)

func TestDeclarationsAreSound(t *testing.T) {
	for _, d := range declared {
		for _, name := range append([]string{d.name}, d.oldNames...) {
			if find(name) != d {
				t.Errorf("%s is declared twice", name)
			}
		}
		if err := d.check(d.fallback); err != nil {
			t.Errorf("default of %s: %v", d.name, err)
		}
		for version, value := range d.presets {
			if d.check(value) != nil || Compat.check(version) != nil {
				t.Errorf("%s has a bad preset %s for %s", d.name, value, version)
			}
		}
	}
}

func TestOldAndNewNamesAreOneSetting(t *testing.T) {
	s := Of(SplitMaxSize.Name(), "5", "mapred.max.split.size", "17")
	if got := SplitMaxSize.Get(s); got != 17 {
		t.Errorf("got %d, want the later value, 17", got)
	}
	s.Unset("mapred.max.split.size")
	if SplitMaxSize.IsSet(s) || SplitMaxSize.Get(s) != SplitMaxSize.Get(nil) {
		t.Error("Unset did not restore the default")
	}
}

func TestCompatOnlyPresets(t *testing.T) {
	if !NullsLast.Get(nil) || NullsLast.Get(Of("hq.compat", "2.3")) {
		t.Error("NULL sorts last in 4.1 and first in 2.3")
	}
	if !NullsLast.Get(Of(NullsLast.Name(), "true", "hq.compat", "2.3")) {
		t.Error("the preset overrode an explicit value")
	}
}

func TestSetChecksDeclaredKeysAndKeepsOthers(t *testing.T) {
	s := New()
	for _, c := range [][3]string{
		{"hive.fetch.task.conversion", "most", "one of none, minimal, more"},
		{"hq.batch.rows", "0", "from 1 to"},
		{"hq.memory.limit", "lots", "a size"},
		{"hq.memory.limit", "99999999999PB", "a size"},
		{"hq.optimizer", "maybe", "true or false"},
		{"hq.thread", "1", "Did you mean 'hq.threads'?"},
	} {
		if err := s.Set(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("Set(%s, %s) = %v, want %q", c[0], c[1], err, c[2])
		}
	}
	clone := s.Clone()
	if err := clone.Set("my.key", "'a, b'"); err != nil {
		t.Fatal(err)
	}
	if got, _ := clone.Lookup("my.key"); got != "'a, b'" || len(s.Changed()) != 0 {
		t.Errorf("the clone holds %q and the original %v", got, s.Changed())
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"": 0, "17": 17, "512MB": 512 << 20, "1.5g": 3 << 29, "2 KiB": 2048, "3b": 3} {
		if got, err := parseSize(text); got != want || err != nil {
			t.Errorf("parseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}
